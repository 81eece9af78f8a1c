use std::fmt;
use std::ops::{BitAnd, BitOr, RangeInclusive};

use crate::id_set::set_bits;

pub(super) const SYMBOLS: usize = 128;
pub(super) const LINE_FEED: u8 = b'\n';
/// The first symbol of a gram that records a run or a mark. No character maps to it.
pub(super) const MARK: u8 = 0;
const CONTROL: u8 = 1;
const OTHER_DIGIT: u8 = 2;
const OTHER_SPACE: u8 = 3;
/// Other characters are spread over the codes that control characters and capitals leave free.
const BUCKETS: &[u8] =
    b"\x04\x05\x06\x07\x08\x0e\x0f\x10\x11\x12\x13\x14\x15\x16\x17\x18\x19\x1a\x1b\x1c\x1d\
    \x1e\x1fABCDEFGHIJKLMNOPQRSTUVWXYZ\x7f";
/// The two characters outside ASCII that match ASCII letters when case is ignored.
const FOLDED: [(char, u8); 2] = [('\u{212a}', b'k'), ('\u{17f}', b's')];
/// Enough for `\d`. A larger class reaches every bucket anyway.
const LARGEST_LISTED_CLASS: u32 = 1000;

pub(super) const ASCII_SYMBOLS: [u8; SYMBOLS] = {
    let mut symbols = [CONTROL; SYMBOLS];
    let mut byte = 0u8;
    while byte < 127 {
        if matches!(byte, b'\t'..=b'\r' | b' '..) {
            symbols[byte as usize] = byte.to_ascii_lowercase();
        }
        byte += 1;
    }
    symbols
};

pub(super) fn symbol(character: char) -> u8 {
    if character.is_ascii() {
        ASCII_SYMBOLS[character as usize]
    } else if let Some(&(_, letter)) = FOLDED.iter().find(|(folded, _)| *folded == character) {
        letter
    } else if character.is_numeric() {
        OTHER_DIGIT
    } else if character.is_whitespace() {
        OTHER_SPACE
    } else {
        BUCKETS[character as usize % BUCKETS.len()]
    }
}

/// The symbols that may stand at one position of a match.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SymbolSet(pub(super) u128);

const OTHERS: SymbolSet = SymbolSet::listing(BUCKETS).with(SymbolSet::listing(&[OTHER_DIGIT, OTHER_SPACE]));
const DIGITS: SymbolSet = SymbolSet::listing(b"0123456789").with(SymbolSet::listing(&[OTHER_DIGIT]));
const LETTERS: SymbolSet = SymbolSet::listing(b"abcdefghijklmnopqrstuvwxyz").with(OTHERS);
const BLANKS: SymbolSet = SymbolSet::listing(&[b' ', b'\t', 11, 12, b'\r', OTHER_SPACE]);
const IN_LINE: SymbolSet = SymbolSet(SymbolSet::ANY.0 & !SymbolSet::LINE_FEED.0);

/// The classes whose runs are indexed, narrowest first. Eight counters fit one machine word.
pub(super) const RUN_CLASSES: [SymbolSet; 8] = [
    DIGITS,
    BLANKS,
    DIGITS.with(SymbolSet::listing(b"abcdef")),
    LETTERS,
    LETTERS.with(DIGITS),
    LETTERS.with(DIGITS).with(SymbolSet::listing(b"_+/=-")),
    SymbolSet(IN_LINE.0 & !BLANKS.0).with(OTHERS),
    IN_LINE,
];
/// Runs of at least 4, 8, 16, 32 and 64 characters are recorded.
pub(super) const RUN_POWERS: RangeInclusive<u32> = 2..=6;

impl SymbolSet {
    pub const ANY: Self = Self(!(1 << MARK));
    pub const LINE_FEED: Self = Self(1 << LINE_FEED);

    pub fn of(character: char) -> Self {
        Self(1 << symbol(character))
    }

    /// The symbols of a class of characters, or a few more.
    pub fn of_ranges(ranges: &[RangeInclusive<char>]) -> Self {
        let members = || ranges.iter().cloned().flatten();
        let listed =
            |members: &mut dyn Iterator<Item = char>| members.map(Self::of).fold(Self(0), BitOr::bitor);
        let size: u32 = ranges.iter().map(|range| *range.end() as u32 - *range.start() as u32 + 1).sum();
        if size <= LARGEST_LISTED_CLASS {
            return listed(&mut members());
        }
        let folded = FOLDED.map(|(character, _)| character).into_iter();
        let folded = folded.filter(|character| ranges.iter().any(|range| range.contains(character)));
        listed(&mut members().take_while(char::is_ascii).chain(folded)) | OTHERS
    }

    pub(super) const fn listing(symbols: &[u8]) -> Self {
        match symbols {
            [] => Self(0),
            [first, rest @ ..] => Self(1 << *first).with(Self::listing(rest)),
        }
    }

    const fn with(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn count(self) -> u32 {
        self.0.count_ones()
    }

    pub fn includes(self, other: Self) -> bool {
        self & other == other
    }

    pub(super) fn iter(self) -> impl Iterator<Item = u32> {
        set_bits(self.0 as u64).chain(set_bits((self.0 >> 64) as u64).map(|bit| bit + 64))
    }

    /// How many members are less than `symbol`.
    pub(super) fn rank(self, symbol: u32) -> u32 {
        (self.0 & ((1 << symbol) - 1)).count_ones()
    }
}

impl BitOr for SymbolSet {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        self.with(other)
    }
}

impl BitAnd for SymbolSet {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl fmt::Debug for SymbolSet {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let listed = self.iter().map(|symbol| symbol as u8).collect::<Vec<_>>();
        match listed.len() {
            1 => write!(formatter, "{}", listed.escape_ascii()),
            0..=4 => write!(formatter, "[{}]", listed.escape_ascii()),
            count => write!(formatter, "<{count}>"),
        }
    }
}
