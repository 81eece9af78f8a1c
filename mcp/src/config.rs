//! `symtrail.toml`.

use std::path::Path;
use std::time::Duration;
use std::{fs, io};

use anyhow::{Context, Result, bail};
use serde::Deserialize;
use symtrail_engine::{Catalog, Labels, suggest};
use symtrail_index::{Content, Layout};

const KEYS: [&str; 5] = ["listen", "poll_interval", "allowed_hosts", "overlay_cache_mb", "repos"];
const REPO_KEYS: [&str; 4] = ["name", "fork", "archived", "visibility"];
const SHORTEST_POLL: Duration = Duration::from_millis(100);

pub(crate) struct Config {
    pub(crate) listen: String,
    pub(crate) poll_interval: Duration,
    /// Host names under which the server may be reached, besides addresses and `localhost`.
    pub(crate) allowed_hosts: Vec<String>,
    pub(crate) overlay_cache_bytes: u64,
    pub(crate) catalog: Catalog,
}

#[derive(Deserialize)]
struct Written {
    listen: Option<String>,
    poll_interval: Option<toml::Value>,
    #[serde(default)]
    allowed_hosts: Vec<String>,
    overlay_cache_mb: Option<u32>,
    #[serde(default)]
    repos: Vec<WrittenRepo>,
}

#[derive(Deserialize)]
struct WrittenRepo {
    name: String,
    fork: Option<bool>,
    archived: Option<bool>,
    visibility: Option<String>,
}

impl Config {
    pub(crate) fn load(given: Option<&Path>, layout: &Layout) -> Result<Self> {
        let path = given.map_or_else(|| layout.root().join("symtrail.toml"), Path::to_owned);
        let bytes = match fs::read(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound && given.is_none() => Vec::new(),
            read => read.with_context(|| format!("cannot read {}", path.display()))?,
        };
        Self::parse(&bytes).with_context(|| format!("in {}", path.display()))
    }

    fn parse(bytes: &[u8]) -> Result<Self> {
        let content = Content::decode(bytes);
        if content.text.is_empty() && content.kind != symtrail_index::FileKind::Text {
            bail!("this is not a text file; save it as UTF-8");
        }
        let table: toml::Table = content.text.parse()?;
        check_keys(&table, &KEYS)?;
        let repos = table.get("repos").and_then(toml::Value::as_array).into_iter().flatten();
        repos.filter_map(toml::Value::as_table).try_for_each(|repo| check_keys(repo, &REPO_KEYS))?;
        let written: Written = toml::from_str(&content.text)?;
        if let Some(url) = written.allowed_hosts.iter().find(|host| host.contains('/')) {
            bail!("allowed_hosts takes host names, such as \"code.example.com\", and not {url:?}");
        }
        let mut catalog = Catalog::default();
        for WrittenRepo { name, fork, archived, visibility } in written.repos {
            let visibility = visibility.map(|name| name.trim().parse()).transpose()?;
            catalog.add(name.trim(), Labels { fork, archived, visibility })?;
        }
        Ok(Self {
            catalog,
            overlay_cache_bytes: u64::from(written.overlay_cache_mb.unwrap_or(4000)) * 1_000_000,
            listen: written.listen.unwrap_or_else(|| "127.0.0.1:7480".to_owned()),
            poll_interval: written.poll_interval.map_or(Ok(Duration::from_secs(60)), interval)?,
            allowed_hosts: written.allowed_hosts,
        })
    }
}

fn check_keys(table: &toml::Table, known: &[&str]) -> Result<()> {
    match table.keys().find(|key| !known.contains(&key.as_str())) {
        Some(unknown) => {
            bail!("there is no setting {unknown:?}{}", suggest::hint(unknown, known.iter().copied()))
        }
        None => Ok(()),
    }
}

fn interval(value: toml::Value) -> Result<Duration> {
    let time = match value {
        toml::Value::Integer(seconds) => u64::try_from(seconds).ok().map(Duration::from_secs),
        toml::Value::String(text) => symtrail_engine::parse_duration(&text),
        _ => None,
    };
    time.filter(|time| *time >= SHORTEST_POLL)
        .context("poll_interval takes a time from 100ms up, such as \"30s\" or \"5m\"")
}
