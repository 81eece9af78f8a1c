//! `symtrail.toml`.

use std::path::Path;
use std::time::Duration;
use std::{fs, io};

use anyhow::{Context, Result, bail};
use serde::Deserialize;
use symtrail_engine::suggest;
use symtrail_index::{Content, Layout};

const KEYS: [&str; 3] = ["listen", "poll_interval", "allowed_hosts"];
const SHORTEST_POLL: Duration = Duration::from_millis(100);

pub(crate) struct Config {
    pub(crate) listen: String,
    pub(crate) poll_interval: Duration,
    /// Host names under which the server may be reached, besides addresses and `localhost`.
    pub(crate) allowed_hosts: Vec<String>,
}

#[derive(Deserialize)]
struct Written {
    listen: Option<String>,
    poll_interval: Option<toml::Value>,
    #[serde(default)]
    allowed_hosts: Vec<String>,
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
        if let Some(unknown) = table.keys().find(|key| !KEYS.contains(&key.as_str())) {
            bail!("there is no setting {unknown:?}{}", suggest::hint(unknown, KEYS));
        }
        let written: Written = toml::from_str(&content.text)?;
        if let Some(url) = written.allowed_hosts.iter().find(|host| host.contains('/')) {
            bail!("allowed_hosts takes host names, such as \"code.example.com\", and not {url:?}");
        }
        Ok(Self {
            listen: written.listen.unwrap_or_else(|| "127.0.0.1:7480".to_owned()),
            poll_interval: written.poll_interval.map_or(Ok(Duration::from_secs(60)), interval)?,
            allowed_hosts: written.allowed_hosts,
        })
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
