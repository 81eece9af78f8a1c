use std::str::FromStr;

use symtrail_engine::Scope;
use symtrail_index::RepoId;

use crate::{Access, Error, Result, User, named};

/// Each level includes those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Level {
    None,
    Read,
    Write,
    Admin,
}

impl Level {
    pub fn name(self) -> &'static str {
        match self {
            Self::None => "none",
            Self::Read => "read",
            Self::Write => "write",
            Self::Admin => "admin",
        }
    }
}

impl FromStr for Level {
    type Err = Error;

    fn from_str(given: &str) -> Result<Self> {
        named("level", given, &[Self::None, Self::Read, Self::Write, Self::Admin], Self::name)
    }
}

impl Access {
    /// Sets what a user, or `everyone`, may do with a repository.
    pub async fn grant(&self, name: &str, repo: RepoId, level: Level) -> Result<()> {
        let user = self.grantee(name).await?;
        let change = match level {
            Level::None => sqlx::query("DELETE FROM grants WHERE user_id = $1 AND repo_id = $2")
                .bind(user.id)
                .bind(repo.0),
            _ => sqlx::query(
                "INSERT INTO grants (user_id, repo_id, level) VALUES ($1, $2, $3) \
                 ON CONFLICT (user_id, repo_id) DO UPDATE SET level = excluded.level",
            )
            .bind(user.id)
            .bind(repo.0)
            .bind(level.name()),
        };
        change.execute(&self.database).await?;
        self.signal_change()
    }

    /// Whether `user` has the level `write`, or a higher one.
    pub async fn may_write(&self, user: &User, repo: RepoId) -> Result<bool> {
        if user.is_admin {
            return Ok(true);
        }
        let levels: Vec<String> =
            sqlx::query_scalar("SELECT level FROM grants WHERE user_id IN ($1, $2) AND repo_id = $3")
                .bind(user.id)
                .bind(User::EVERYONE_ID)
                .bind(repo.0)
                .fetch_all(&self.database)
                .await?;
        Ok(levels.iter().any(|level| matches!(level.parse(), Ok(Level::Write | Level::Admin))))
    }

    /// The repositories that `user` may read.
    pub async fn scope(&self, user: &User) -> Result<Scope> {
        if user.is_admin {
            return Ok(Scope::All);
        }
        let granted: Vec<i64> = sqlx::query_scalar("SELECT repo_id FROM grants WHERE user_id IN ($1, $2)")
            .bind(user.id)
            .bind(User::EVERYONE_ID)
            .fetch_all(&self.database)
            .await?;
        Ok(Scope::Only(granted.into_iter().map(RepoId).collect()))
    }
}
