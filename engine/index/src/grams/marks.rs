//! Hashed grams for the two things that trigrams miss most: case, and which word follows which.
//!
//! A mark is the last two symbols of a gram. It depends only on the few bytes that it is made of, so
//! any text that holds a string has that string's marks. A collision only adds candidates.

use super::alphabet::SYMBOLS;
use crate::id_set::set_bits;

/// Lower second symbols belong to runs, or are the line feed.
pub(super) const FIRST_MARK: usize = 16 * SYMBOLS;
const CHUNK: usize = u64::BITS as usize;

/// A mark for each two capitals, and for the first three bytes of each capitalised word.
#[inline]
pub(super) fn capitals(text: &[u8], mut visit: impl FnMut(usize)) {
    let starts = |byte: u8, next: u8| byte.is_ascii_uppercase() & is_letter(next);
    positions(text, starts, |at| match text[at..] {
        [first, second @ b'A'..=b'Z', ..] => visit(mark([first, second, 0, 0])),
        [first, second, third, ..] => visit(mark([first, second, third, 0])),
        _ => {}
    });
}

/// A mark for each space with two letters on both sides, in any case.
#[inline]
pub(super) fn gaps(text: &[u8], mut visit: impl FnMut(usize)) {
    let ends_word = |byte: u8, next: u8| is_letter(byte) & (next == b' ');
    positions(text, ends_word, |at| {
        if let Some(&[a, b, _, c, d, ..]) = text.get(at.wrapping_sub(1)..)
            && is_letter(a) & is_letter(c) & is_letter(d)
        {
            visit(mark([a, b, c, d].map(|letter| letter | 0x20)));
        }
    });
}

#[inline]
fn is_letter(byte: u8) -> bool {
    (byte | 0x20).is_ascii_lowercase()
}

#[inline]
fn mark(bytes: [u8; 4]) -> usize {
    let hash = u32::from_le_bytes(bytes).wrapping_mul(0x9e37_79b1) as usize >> 16;
    FIRST_MARK + ((hash * (SYMBOLS * SYMBOLS - FIRST_MARK)) >> 16)
}

/// Where `holds` is true of a byte and the next. A branch for each byte could not be predicted.
#[inline]
fn positions(text: &[u8], holds: impl Fn(u8, u8) -> bool, mut visit: impl FnMut(usize)) {
    for start in (0..text.len()).step_by(CHUNK) {
        let mut flags = [0; CHUNK];
        for ((flag, &byte), &next) in flags.iter_mut().zip(&text[start..]).zip(&text[start + 1..]) {
            *flag = u8::from(holds(byte, next));
        }
        // The product gathers the low bits of eight bytes in its top one.
        let gathered = |eight: u64| (eight.wrapping_mul(0x0102_0408_1020_4080) >> 56) as u8;
        let mask = u64::from_le_bytes(bytemuck::cast::<_, [u64; 8]>(flags).map(gathered));
        set_bits(mask).for_each(|at| visit(start + at as usize));
    }
}
