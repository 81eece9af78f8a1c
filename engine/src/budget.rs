use std::time::{Duration, Instant};

use crate::error::{Error, Result};

/// When long work has to stop.
#[derive(Clone, Copy)]
pub struct Budget<'a> {
    deadline: Option<Instant>,
    pub(crate) is_cancelled: &'a (dyn Fn() -> bool + Sync),
}

impl<'a> Budget<'a> {
    pub const UNLIMITED: Budget<'static> = Budget { deadline: None, is_cancelled: &|| false };

    pub fn until(is_cancelled: &'a (dyn Fn() -> bool + Sync)) -> Self {
        Self { deadline: None, is_cancelled }
    }

    /// The same budget, with its deadline `time` from now.
    pub fn within(self, time: Duration) -> Self {
        Self { deadline: Instant::now().checked_add(time), ..self }
    }

    /// The same budget, with its deadline `time` later.
    pub fn extended(self, time: Duration) -> Self {
        Self { deadline: self.deadline.and_then(|deadline| deadline.checked_add(time)), ..self }
    }

    pub(crate) fn check(&self) -> Result<()> {
        if (self.is_cancelled)() {
            Err(Error::Cancelled)
        } else if self.deadline.is_some_and(|deadline| Instant::now() >= deadline) {
            Err(Error::TimedOut)
        } else {
            Ok(())
        }
    }
}
