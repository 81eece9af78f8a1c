//! Everything that touches git. No gix type leaves this crate.

mod error;
pub mod mirror;
mod refs;
mod remote_url;
mod repository;

pub use error::{Error, Result};
pub use refs::{Head, Ref, RefKind};
pub use remote_url::RemoteUrl;
pub use repository::{Entry, EntryKind, ObjectId, Repository};
