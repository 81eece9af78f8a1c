//! What is known of repositories besides their files.

use std::str::FromStr;

use globset::{GlobBuilder, GlobMatcher};

use crate::error::{Error, Result};
use crate::suggest::choice;

/// A repository's visibility on its code host. It says nothing of who may read it here.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Visibility {
    Private,
    Internal,
    Public,
}

/// What is not said is: no fork, not archived, and private.
#[derive(Clone, Copy, Default)]
pub struct Labels {
    pub fork: Option<bool>,
    pub archived: Option<bool>,
    pub visibility: Option<Visibility>,
}

#[derive(Default)]
pub struct Catalog {
    rules: Vec<(GlobMatcher, Labels)>,
}

impl FromStr for Visibility {
    type Err = Error;

    fn from_str(given: &str) -> Result<Self> {
        choice(
            "visibility",
            given,
            &[("private", Self::Private), ("internal", Self::Internal), ("public", Self::Public)],
        )
    }
}

impl Catalog {
    /// Labels the repositories whose name, or an end of it, matches `glob`. A later rule outranks an earlier.
    pub fn add(&mut self, glob: &str, labels: Labels) -> Result<()> {
        let built =
            GlobBuilder::new(&format!("**/{}", glob.trim_matches('/'))).case_insensitive(true).build();
        let built = built
            .map_err(|error| Error::Request(format!("{glob:?} is not a valid glob: {}", error.kind())))?;
        self.rules.push((built.compile_matcher(), labels));
        Ok(())
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.rules.is_empty()
    }

    pub fn labels(&self, name: &str) -> Labels {
        let applying = self.rules.iter().filter(|(glob, _)| glob.is_match(name));
        applying.fold(Labels::default(), |earlier, (_, later)| Labels {
            fork: later.fork.or(earlier.fork),
            archived: later.archived.or(earlier.archived),
            visibility: later.visibility.or(earlier.visibility),
        })
    }
}
