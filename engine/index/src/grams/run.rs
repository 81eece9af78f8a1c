//! The grams of up to 64 consecutive ids. Runs wait in memory until their segment is finished, so
//! their size decides how large a segment can be.

use super::alphabet::SYMBOLS;

/// The number of grams that share a first symbol.
pub(super) const TAILS: usize = SYMBOLS * SYMBOLS;

pub(crate) struct Run {
    /// The id that bit 0 of a mask stands for.
    pub(crate) base: u32,
    /// Most grams are in at most three ids. Their tail and three bit numbers fit one word.
    rare: ByFirst<u32>,
    /// A tail and a mask.
    common: ByFirst<(u16, [u16; 4])>,
}

struct ByFirst<T> {
    starts: [u32; SYMBOLS + 1],
    grams: Vec<T>,
}

impl Run {
    /// `masks` has the mask of each of `keys`, at that index.
    pub(super) fn new(base: u32, keys: &[u32], masks: &[u64]) -> Self {
        let (mut sorted, mut rare_count) = (vec![0; keys.len()], 0);
        // Rare grams fill it from the front and the others from the back, without a branch.
        for (seen, &key) in keys.iter().enumerate() {
            let is_rare = masks[key as usize].count_ones() <= 3;
            sorted[if is_rare { rare_count } else { keys.len() - 1 - (seen - rare_count) }] = key;
            rare_count += usize::from(is_rare);
        }
        let (rare, common) = sorted.split_at(rare_count);
        let rare = ByFirst::new(rare, |key| {
            let mask = masks[key];
            let (low, high) = (mask.trailing_zeros(), mask.ilog2());
            let middle = (mask & (mask - 1) | 1 << high).trailing_zeros();
            ((key % TAILS) as u32) << 18 | high << 12 | middle << 6 | low
        });
        Self {
            base,
            rare,
            common: ByFirst::new(common, |key| ((key % TAILS) as u16, bytemuck::cast(masks[key]))),
        }
    }

    /// The grams that start with `first`: their other two symbols, and the ids that hold them.
    pub(super) fn grams(&self, first: usize) -> impl Iterator<Item = (usize, u64)> {
        let rare = |&word: &u32| {
            (word as usize >> 18, 1 << (word >> 12 & 63) | 1 << (word >> 6 & 63) | 1 << (word & 63))
        };
        let common = |&(tail, mask): &(u16, [u16; 4])| (usize::from(tail), bytemuck::cast(mask));
        self.rare.of(first).iter().map(rare).chain(self.common.of(first).iter().map(common))
    }

    pub(crate) fn memory(&self) -> usize {
        size_of::<Self>() + size_of_val(&*self.rare.grams) + size_of_val(&*self.common.grams)
    }
}

impl<T: Clone + Default> ByFirst<T> {
    fn new(keys: &[u32], gram: impl Fn(usize) -> T) -> Self {
        let mut starts = [0; SYMBOLS + 1];
        keys.iter().for_each(|&key| starts[key as usize / TAILS + 1] += 1);
        (0..SYMBOLS).for_each(|first| starts[first + 1] += starts[first]);
        let (mut next, mut grams) = (starts, vec![T::default(); keys.len()]);
        for key in keys.iter().map(|&key| key as usize) {
            grams[next[key / TAILS] as usize] = gram(key);
            next[key / TAILS] += 1;
        }
        Self { starts, grams }
    }

    fn of(&self, first: usize) -> &[T] {
        &self.grams[self.starts[first] as usize..self.starts[first + 1] as usize]
    }
}
