//! Finds the grams of each block.
//!
//! One table has a word for every possible gram, and each of 64 consecutive blocks owns one bit of
//! it. So the inner loop is one OR for each character, and a gram that all 64 share is listed once.

use std::ops::Range;

use memmap2::MmapMut;

use super::alphabet::{ASCII_SYMBOLS, LINE_FEED, RUN_CLASSES, RUN_POWERS, SYMBOLS, capital_mark, symbol};
use crate::id_set::set_bits;

const KEYS: usize = SYMBOLS * SYMBOLS * SYMBOLS;
/// The number of grams that share a first symbol.
pub(super) const TAILS: usize = SYMBOLS * SYMBOLS;
const ONE_IN_EACH_BYTE: u64 = u64::from_le_bytes([1; 8]);

/// For each symbol, 0x7f in the byte of every run class that it belongs to.
const RUN_MASKS: [u64; SYMBOLS] = {
    let mut masks = [0; SYMBOLS];
    let mut index = 0;
    while index < SYMBOLS * RUN_CLASSES.len() {
        let (symbol, class) = (index % SYMBOLS, index / SYMBOLS);
        masks[symbol] |= ((RUN_CLASSES[class].0 >> symbol) as u64 & 1) * (0x7f << (class * 8));
        index += 1;
    }
    masks
};

/// The grams of up to 64 consecutive ids, grouped by first symbol.
pub(crate) struct Run {
    /// The id that bit 0 of a mask stands for.
    pub(crate) base: u32,
    starts: [u32; SYMBOLS + 1],
    tails: Vec<u16>,
    masks: Vec<u64>,
}

impl Run {
    /// The grams that start with `first`: their other two symbols, and the ids that hold them.
    pub(super) fn grams(&self, first: usize) -> impl Iterator<Item = (usize, u64)> {
        let range: Range<usize> = self.starts[first] as usize..self.starts[first + 1] as usize;
        self.tails[range.clone()].iter().map(|&tail| usize::from(tail)).zip(self.masks[range].iter().copied())
    }

    pub(crate) fn memory(&self) -> usize {
        size_of::<Self>() + size_of_val(&*self.tails) + size_of_val(&*self.masks)
    }
}

/// Working memory for inversion. It is costly to make, so each thread should reuse one.
pub struct Inverter {
    /// A word for each of the `KEYS` grams.
    table: MmapMut,
    touched: Vec<u32>,
    base: u32,
    runs: Vec<Run>,
}

impl Default for Inverter {
    fn default() -> Self {
        let table = MmapMut::map_anon(size_of::<[u64; KEYS]>()).expect("out of memory");
        // Each character goes to another page of the table, and the processor remembers only so many.
        #[cfg(target_os = "linux")]
        let _ = table.advise(memmap2::Advice::HugePage);
        Self { table, touched: Vec::new(), base: 0, runs: Vec::new() }
    }
}

impl Inverter {
    /// Records the grams of `lines`, which end with LF, under `id`. Ids must not decrease.
    pub(crate) fn add(&mut self, id: u32, lines: &str) {
        if id - self.base >= 64 {
            self.close_run();
            self.base = id;
        }
        let bit = 1 << (id - self.base);
        if lines.is_ascii() {
            self.add_symbols(bit, lines.bytes().map(|byte| ASCII_SYMBOLS[usize::from(byte & 0x7f)]));
        } else {
            self.add_symbols(bit, lines.chars().map(symbol));
        }
        self.add_capitals(bit, lines.as_bytes());
    }

    /// Returns what was added, and starts again from id 0.
    pub(crate) fn take(&mut self) -> Vec<Run> {
        self.close_run();
        self.base = 0;
        std::mem::take(&mut self.runs)
    }

    #[inline]
    fn add_symbols(&mut self, bit: u64, symbols: impl Iterator<Item = u8>) {
        let mut record = self.recorder(bit);
        let mut key = usize::from(LINE_FEED) * (SYMBOLS + 1);
        let (mut run_lengths, mut lengths_seen) = (0, 0);
        for symbol in symbols.map(|symbol| usize::from(symbol) % SYMBOLS) {
            key = (key * SYMBOLS + symbol) % KEYS;
            record(key);
            // A counter that wraps at 128 has shown every lower bit by then.
            run_lengths = (run_lengths + ONE_IN_EACH_BYTE) & RUN_MASKS[symbol];
            lengths_seen |= run_lengths;
        }
        for (class, seen) in lengths_seen.to_le_bytes().into_iter().enumerate() {
            RUN_POWERS
                .filter(|power| seen >> power != 0)
                .for_each(|power| record(class * SYMBOLS + power as usize));
        }
    }

    fn add_capitals(&mut self, bit: u64, text: &[u8]) {
        let mut record = self.recorder(bit);
        for (start, chunk) in (0..).step_by(64).zip(text.chunks(64)) {
            // A test of each byte would be a branch that cannot be predicted.
            let capitals =
                chunk.iter().enumerate().map(|(at, byte)| u64::from(byte.is_ascii_uppercase()) << at);
            set_bits(capitals.fold(0, |all, one| all | one))
                .filter_map(|at| capital_mark(&text[start + at as usize..]))
                .for_each(&mut record);
        }
    }

    #[inline]
    fn recorder(&mut self, bit: u64) -> impl FnMut(usize) {
        let (table, touched) = (words(&mut self.table), &mut self.touched);
        move |key| {
            if table[key] == 0 {
                touched.push(key as u32);
            }
            table[key] |= bit;
        }
    }

    fn close_run(&mut self) {
        let table = words(&mut self.table);
        // Dropping the grams that span two lines here keeps a branch out of the inner loop.
        self.touched.retain(|&key| {
            let spans_lines = key as usize / SYMBOLS % SYMBOLS == usize::from(LINE_FEED);
            if spans_lines {
                table[key as usize] = 0;
            }
            !spans_lines
        });
        if self.touched.is_empty() {
            return;
        }
        let mut starts = [0; SYMBOLS + 1];
        self.touched.iter().for_each(|&key| starts[key as usize / TAILS + 1] += 1);
        (0..SYMBOLS).for_each(|first| starts[first + 1] += starts[first]);
        let mut run = Run {
            base: self.base,
            starts,
            tails: vec![0; self.touched.len()],
            masks: vec![0; self.touched.len()],
        };
        for key in self.touched.drain(..).map(|key| key as usize) {
            let slot = &mut starts[key / TAILS];
            run.tails[*slot as usize] = (key % TAILS) as u16;
            run.masks[*slot as usize] = std::mem::take(&mut table[key]);
            *slot += 1;
        }
        self.runs.push(run);
    }
}

fn words(table: &mut MmapMut) -> &mut [u64; KEYS] {
    bytemuck::from_bytes_mut(table)
}
