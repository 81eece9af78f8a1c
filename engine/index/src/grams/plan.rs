use std::fmt;

use super::alphabet::{MARK, RUN_CLASSES, RUN_POWERS, SYMBOLS, SymbolSet};
use super::marks::{self, FIRST_MARK};

/// Any trigram that has one of the given symbols at each position.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Gram(pub(super) [SymbolSet; 3]);

/// What text must hold for a pattern to match in it.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Plan {
    /// Nothing is known: scan.
    Anything,
    Gram(Gram),
    All(Vec<Plan>),
    Any(Vec<Plan>),
}

impl Plan {
    /// The plan for characters that stand side by side.
    pub fn sequence(positions: &[SymbolSet]) -> Self {
        let grams = |positions: &[SymbolSet]| -> Vec<Self> {
            let indexed =
                positions.array_windows().filter(|[_, middle, _]| !middle.includes(SymbolSet::LINE_FEED));
            indexed.map(|&gram| Self::Gram(Gram(gram))).collect()
        };
        let mut whole = grams(positions);
        if !whole.is_empty() {
            let lower_case = |set: &SymbolSet| match set.count() {
                1 => Some(set.0.ilog2() as u8).filter(|symbol| !symbol.is_ascii_uppercase()),
                _ => None,
            };
            let known: Vec<u8> = positions.iter().map(|set| lower_case(set).unwrap_or(MARK)).collect();
            marks::gaps(&known, |mark| whole.push(Self::mark(mark)));
            return Self::all(whole);
        }
        // Every character of a line has two neighbours, if only the line feeds.
        let mut padded = grams(&[&[SymbolSet::ANY], positions, &[SymbolSet::ANY]].concat());
        padded.pop().unwrap_or(Self::Anything)
    }

    /// The plan for at least `length` characters in a row from `set`.
    pub fn run(set: SymbolSet, length: u32) -> Self {
        let power = length.max(1).ilog2().min(*RUN_POWERS.end());
        match RUN_CLASSES.iter().position(|class| class.includes(set)) {
            Some(class) if RUN_POWERS.contains(&power) => Self::mark(class * SYMBOLS + power as usize),
            _ => Self::Anything,
        }
    }

    /// The plan for the capitals of `text`, which has to match in its own case.
    pub fn capitals(text: &[u8]) -> Self {
        let mut plans = Vec::new();
        marks::capitals(text, |mark| plans.push(Self::mark(mark)));
        Self::all(plans)
    }

    fn mark(tail: usize) -> Self {
        let symbols = [MARK, (tail / SYMBOLS) as u8, (tail % SYMBOLS) as u8];
        Self::Gram(Gram(symbols.map(|symbol| SymbolSet::listing(&[symbol]))))
    }

    pub fn all(plans: impl IntoIterator<Item = Self>) -> Self {
        let mut parts = Vec::new();
        for plan in plans {
            match plan {
                Self::Anything => {}
                Self::All(inner) => parts.extend(inner),
                other => parts.push(other),
            }
        }
        if parts.is_empty() { Self::Anything } else { Self::joined(parts, Self::All) }
    }

    pub fn any(plans: impl IntoIterator<Item = Self>) -> Self {
        let mut parts = Vec::new();
        for plan in plans {
            match plan {
                Self::Anything => return Self::Anything,
                Self::Any(inner) => parts.extend(inner),
                other => parts.push(other),
            }
        }
        Self::joined(parts, Self::Any)
    }

    /// How many grams it names.
    pub fn size(&self) -> usize {
        match self {
            Self::Anything => 0,
            Self::Gram(_) => 1,
            Self::All(parts) | Self::Any(parts) => parts.iter().map(Self::size).sum(),
        }
    }

    fn joined(mut parts: Vec<Self>, join: fn(Vec<Self>) -> Self) -> Self {
        parts.sort_unstable();
        parts.dedup();
        if parts.len() == 1 { parts.remove(0) } else { join(parts) }
    }
}

impl Gram {
    /// How many trigrams this could stand for.
    pub(super) fn width(&self) -> u32 {
        self.0.iter().map(|set| set.count()).product()
    }
}

impl fmt::Debug for Plan {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let list = |parts: &[Self], between| {
            parts.iter().map(|part| format!("{part:?}")).collect::<Vec<_>>().join(between)
        };
        match self {
            Self::Anything => formatter.write_str("scan"),
            Self::Gram(Gram([first, class, power])) if !SymbolSet::ANY.includes(*first) => {
                match class.0.ilog2() as usize {
                    class if class * SYMBOLS >= FIRST_MARK => formatter.write_str("mark"),
                    class => write!(formatter, "run{class}x{}", 1 << power.0.ilog2()),
                }
            }
            Self::Gram(Gram([first, second, third])) => write!(formatter, "{first:?}{second:?}{third:?}"),
            Self::All(parts) => formatter.write_str(&list(parts, " ")),
            Self::Any(parts) => write!(formatter, "({})", list(parts, " | ")),
        }
    }
}
