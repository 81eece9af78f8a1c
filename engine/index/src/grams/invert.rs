//! Finds the grams of each block.
//!
//! One table has a word for every possible gram, and each of 64 consecutive blocks owns one bit of
//! it. So the inner loop is one OR for each character, and a gram that all 64 share is listed once.

use memmap2::MmapMut;

use super::alphabet::{ASCII_SYMBOLS, LINE_FEED, RUN_CLASSES, RUN_POWERS, SYMBOLS, symbol};
use super::marks;
use super::run::Run;

const KEYS: usize = SYMBOLS * SYMBOLS * SYMBOLS;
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
            marks::gaps(lines.as_bytes(), self.recorder(bit));
        } else {
            let symbols: Vec<u8> = lines.chars().map(symbol).collect();
            self.add_symbols(bit, symbols.iter().copied());
            marks::gaps(&symbols, self.recorder(bit));
        }
        marks::capitals(lines.as_bytes(), self.recorder(bit));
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
        if !self.touched.is_empty() {
            self.runs.push(Run::new(self.base, &self.touched, table));
            self.touched.drain(..).for_each(|key| table[key as usize] = 0);
        }
    }
}

fn words(table: &mut MmapMut) -> &mut [u64; KEYS] {
    bytemuck::from_bytes_mut(table)
}
