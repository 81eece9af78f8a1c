//! Who a caller is, and which repositories that user may see.

mod grants;
mod tokens;
mod users;

use std::collections::HashMap;
use std::fs::File;
use std::io::Write;
use std::path::PathBuf;
use std::sync::Mutex;

pub use grants::Level;
use sqlx::AnyPool;
use symtrail_index::{IoContext, Layout};
pub use tokens::{Caller, Token, TokenScope};
pub use users::User;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Request(String),
    #[error(transparent)]
    Open(#[from] symtrail_state::Error),
    #[error("the database failed: {0}")]
    Sql(#[from] sqlx::Error),
    #[error(transparent)]
    Files(#[from] symtrail_index::Error),
    #[error("the system gave no random bytes: {0}")]
    Random(getrandom::Error),
}

pub struct Access {
    database: AnyPool,
    /// Grows by a byte with each change, which tells servers at once to forget what they know.
    signal: PathBuf,
    known_callers: Mutex<HashMap<tokens::Hash, tokens::Known>>,
}

impl Access {
    pub async fn open(layout: &Layout) -> Result<Self> {
        layout.create()?;
        let database = symtrail_state::open(&layout.database()).await?;
        Ok(Self { database, signal: layout.locks().join("access"), known_callers: Mutex::default() })
    }

    /// Records that something has happened, and says whether this is the first time.
    pub async fn is_first(&self, milestone: &str) -> Result<bool> {
        let insert = sqlx::query("INSERT INTO milestones (name) VALUES ($1) ON CONFLICT DO NOTHING");
        Ok(insert.bind(milestone).execute(&self.database).await?.rows_affected() == 1)
    }

    fn signal_change(&self) -> Result<()> {
        let file = File::options().create(true).append(true).open(&self.signal);
        Ok(file.and_then(|mut file| file.write_all(b".")).during("write", &self.signal)?)
    }
}

fn random_bytes<const N: usize>() -> Result<[u8; N]> {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).map_err(Error::Random)?;
    Ok(bytes)
}

/// Finds the one of `all` whose name is `given`.
fn named<T: Copy>(what: &str, given: &str, all: &[T], name: fn(T) -> &'static str) -> Result<T> {
    all.iter().copied().find(|&value| name(value) == given).ok_or_else(|| {
        let hint = symtrail_engine::suggest::hint(given, all.iter().copied().map(name));
        Error::Request(format!("{given:?} is not a {what}{hint}"))
    })
}
