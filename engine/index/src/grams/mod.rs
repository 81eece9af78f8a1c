//! Trigram postings without positions.
//!
//! Each character maps to one of 128 symbols, which folds ASCII case. A gram is three symbols in a
//! row, where a line has an LF on both sides; grams with LF in the middle are left out, so that a
//! gram belongs to one line and hence to one block. Grams whose first symbol is 0 are marks for
//! what trigrams cannot tell: long runs of a class of characters, and capitals.
//!
//! A [`Plan`] says which grams a match needs. It only narrows: every candidate is then matched.

mod alphabet;
mod dictionary;
mod evaluate;
mod invert;
mod plan;
mod postings;

pub use alphabet::SymbolSet;
pub(crate) use dictionary::{GramIndex, GramSections};
pub use invert::Inverter;
pub(crate) use invert::Run;
pub use plan::{Gram, Plan};
