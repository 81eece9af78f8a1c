//! Everything that touches git. No gix type leaves this crate.

mod checkout;
mod error;
pub mod mirror;
mod refs;
mod remote_url;
mod repository;
mod revision;
mod shared;
mod tree;

pub use checkout::{Checkout, Suspects};
pub use error::{Error, Result};
pub use refs::{Head, Ref, RefKind};
pub use remote_url::RemoteUrl;
pub use repository::{ObjectId, Repository};
pub use revision::Resolution;
pub use tree::{Change, Entry, EntryKind};
