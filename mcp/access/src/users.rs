use symtrail_engine::suggest;

use crate::{Access, Error, Result, random_bytes};

const MAX_NAME_CHARS: usize = 64;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct User {
    pub(crate) id: i64,
    pub name: String,
    pub is_admin: bool,
}

impl User {
    /// Whoever owns the data directory, and is the first admin.
    pub const OWNER: &str = "owner";
    /// Stands for every signed-in user in a grant.
    pub(crate) const EVERYONE_ID: i64 = 0;

    pub(crate) fn from_row((id, name, is_admin): (i64, String, i64)) -> Self {
        Self { id, name, is_admin: is_admin != 0 }
    }
}

impl Access {
    pub async fn create_user(&self, name: &str, is_admin: bool) -> Result<()> {
        let is_allowed = |character: char| character.is_alphanumeric() || "._-@".contains(character);
        if !name.starts_with(char::is_alphanumeric)
            || !name.chars().all(is_allowed)
            || name.chars().count() > MAX_NAME_CHARS
        {
            return Err(Error::Request(format!(
                "{name:?} cannot be a user's name: use up to {MAX_NAME_CHARS} letters, digits and `._-@`, and start with a letter or digit"
            )));
        }
        let inserted =
            sqlx::query("INSERT INTO users (id, name, is_admin) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING")
                .bind((i64::from_le_bytes(random_bytes()?) & i64::MAX).max(2))
                .bind(name.to_lowercase())
                .bind(i64::from(is_admin))
                .execute(&self.database)
                .await?;
        if inserted.rows_affected() == 0 {
            return Err(Error::Request(format!("the name {name} is taken")));
        }
        Ok(())
    }

    pub async fn users(&self) -> Result<Vec<User>> {
        let mut users = self.grantees().await?;
        users.retain(|user| user.id != User::EVERYONE_ID);
        Ok(users)
    }

    /// Names are the same in any case.
    pub async fn user(&self, name: &str) -> Result<User> {
        find(self.users().await?, name)
    }

    /// A user, or `everyone`.
    pub(crate) async fn grantee(&self, name: &str) -> Result<User> {
        find(self.grantees().await?, name)
    }

    async fn grantees(&self) -> Result<Vec<User>> {
        let rows = sqlx::query_as("SELECT id, name, is_admin FROM users ORDER BY name")
            .fetch_all(&self.database)
            .await?;
        Ok(rows.into_iter().map(User::from_row).collect())
    }
}

fn find(users: Vec<User>, name: &str) -> Result<User> {
    let wanted = name.to_lowercase();
    users.iter().find(|user| user.name == wanted).cloned().ok_or_else(|| {
        let hint = suggest::hint(name, users.iter().map(|user| user.name.as_str()));
        Error::Request(format!("there is no user {name:?}{hint}"))
    })
}
