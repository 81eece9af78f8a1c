//! Checks that the programs give the same answers.

use std::collections::BTreeSet;
use std::process::Command;

use anyhow::Result;

use crate::process;

/// Symtrail clips a longer line, so only its place is compared.
const LONGEST_WHOLE_LINE: usize = 1900;

/// The matching files in the output of `--format grep`, as `repo:path`.
pub(crate) fn files(mut command: Command) -> Result<BTreeSet<String>> {
    Ok(output(&mut command)?
        .lines()
        .map(|line| line.splitn(3, ':').take(2).collect::<Vec<_>>().join(":"))
        .collect())
}

/// The matching lines as `path:line:text`, from output that has `fields` fields before the path.
pub(crate) fn lines(command: &mut Command, fields: usize) -> Result<BTreeSet<String>> {
    let line = |line: &str| {
        let mut parts = line.splitn(fields + 3, ':').skip(fields);
        let (path, number, text) = (parts.next()?, parts.next()?, parts.next()?);
        Some(format!("{path}:{number}:{}", if text.len() > LONGEST_WHOLE_LINE { "" } else { text }))
    };
    Ok(output(command)?.lines().filter_map(line).collect())
}

/// Prints how two answers differ, and returns whether they are equal.
pub(crate) fn compare(query: &str, ours: &BTreeSet<String>, theirs: &BTreeSet<String>) -> bool {
    for (who, extra) in [("Symtrail", ours.difference(theirs)), ("the peer", theirs.difference(ours))] {
        if let Some(example) = extra.clone().next() {
            eprintln!("{query}: only {who} has {}, such as {example:?}", extra.count());
        }
    }
    ours == theirs
}

fn output(command: &mut Command) -> Result<String> {
    let mut bytes = Vec::new();
    process::search(command, &mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
