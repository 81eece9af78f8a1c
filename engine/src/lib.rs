//! Answers questions about one snapshot.
//!
//! Every question is asked through a [`View`], which holds the repositories that the caller may
//! see. The engine is synchronous, and knows no network, user, protocol, terminal or environment.

mod budget;
mod error;
pub mod files;
mod pattern;
mod query;
pub mod refs;
mod search;
pub mod suggest;
mod view;

pub use budget::Budget;
pub use error::{Error, Result};
pub use query::{Count, PatternType, Query, parse_duration};
pub use search::{Coverage, Hit, Line, Page, Render, Rest, Search, Work};
pub use view::{Scope, View};
