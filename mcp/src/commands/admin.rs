//! Users, tokens and grants.

use anyhow::Result;
use symtrail_access::Level;
use symtrail_engine::Scope;

use super::{Shell, Status};
use crate::cli::{TokenCommand, UserCommand};
use crate::output;

pub(super) fn user(shell: &Shell, command: UserCommand) -> Result<Status> {
    shell.require_admin()?;
    report(shell.with_access(async |access, _| match command {
        UserCommand::Create { name, admin } => {
            access.create_user(&name, admin).await?;
            Ok(format!("created {name}\n"))
        }
        UserCommand::List => {
            let users = access.users().await?;
            Ok(users
                .iter()
                .map(|user| format!("{}{}\n", user.name, if user.is_admin { " · admin" } else { "" }))
                .collect())
        }
    }))
}

pub(super) fn token(shell: &Shell, command: TokenCommand) -> Result<Status> {
    if matches!(command, TokenCommand::Revoke { .. }) {
        shell.require_admin()?;
    }
    report(shell.with_access(async |access, user| match command {
        TokenCommand::Create { scopes } => Ok(access.create_token(&user, &scopes).await? + "\n"),
        TokenCommand::List => {
            let mut tokens = access.tokens().await?;
            tokens.retain(|token| shell.user.is_none() || token.user == user.name);
            Ok(tokens
                .iter()
                .map(|token| {
                    format!(
                        "{} · {} · {} · created {}\n",
                        token.id, token.user, token.scopes, token.created_at
                    )
                })
                .collect())
        }
        TokenCommand::Revoke { token } => {
            access.revoke_token(&token).await?;
            Ok("revoked\n".to_owned())
        }
    }))
}

pub(super) fn grant(shell: &Shell, name: &str, repo: &str, level: Level) -> Result<Status> {
    shell.require_admin()?;
    let (id, repo) = shell
        .service
        .read(&Scope::All, |view| view.repo(Some(repo)).map(|repo| (repo.id, repo.name.clone())))?;
    report(shell.with_access(async |access, _| {
        access.grant(name, id, level).await?;
        Ok(format!("{name} · {repo} · {}\n", level.name()))
    }))
}

fn report(outcome: Result<String>) -> Result<Status> {
    output::print(&outcome?)?;
    Ok(Status::Success)
}
