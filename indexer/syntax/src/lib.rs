//! Text in, facts out.
//!
//! tree-sitter parses a file, and the language's visitor reduces the tree to declarations and
//! expressions with the shared [`walker`]. A grammar's scanner is C that can loop or overflow its
//! stack, so users' files are only ever parsed in worker processes.

mod extract;
mod languages;
mod manifests;
mod pool;
mod structural;
mod tree;
mod walker;
mod worker;

pub use pool::Workers;
pub use worker::serve;
