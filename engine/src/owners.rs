//! CODEOWNERS, as GitHub and GitLab read it: in each section, the last rule that matches a path counts.

use std::ops::ControlFlow;

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};

use crate::error::{Error, Result};
use crate::{Tree, files};

const PLACES: [&str; 5] =
    [".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS", ".gitlab/CODEOWNERS", ".gitea/CODEOWNERS"];

#[derive(Clone, Default)]
pub struct Owners {
    globs: GlobSet,
    /// For each glob, its section and its owners.
    rules: Vec<(String, Vec<String>)>,
}

impl Owners {
    pub fn of(tree: &Tree<'_>) -> Result<Self> {
        let found = PLACES.iter().find_map(|place| tree.snapshot().find(tree, place).transpose());
        let Some(file) = found.transpose()? else { return Ok(Self::default()) };
        let mut lines = Vec::new();
        files::read_lines(&file, 1, |_, line| {
            lines.extend(line.split('\r').map(str::to_owned));
            ControlFlow::Continue(())
        })?;
        Self::parse(&lines)
            .map_err(|_| Error::Request(format!("{} of {} is too large to use", file.path, tree.name)))
    }

    /// As they are written, such as `@acme/net` or an e-mail address.
    pub fn of_path(&self, path: &str) -> Vec<&str> {
        let (mut decided, mut owners) = (Vec::new(), Vec::new());
        for (section, listed) in self.globs.matches(path).into_iter().rev().map(|index| &self.rules[index]) {
            if !decided.contains(&section) {
                decided.push(section);
                owners.extend(listed.iter().map(String::as_str));
            }
        }
        owners.sort_unstable();
        owners.dedup();
        owners
    }

    /// Like the hosts, this passes over a line that it cannot read.
    fn parse(lines: &[String]) -> std::result::Result<Self, globset::Error> {
        let (mut globs, mut rules) = (GlobSetBuilder::new(), Vec::new());
        let (mut section, mut defaults) = (String::new(), Vec::new());
        for line in
            lines.iter().map(|line| line.trim()).filter(|line| !line.is_empty() && !line.starts_with('#'))
        {
            if let Some((name, rest)) = section_heading(line) {
                (section, defaults) = (name.to_lowercase(), owners_in(rest));
                continue;
            }
            let is_end =
                |&(at, character): &(usize, char)| character.is_whitespace() && !line[..at].ends_with('\\');
            let (pattern, rest) =
                line.split_at(line.char_indices().find(is_end).map_or(line.len(), |(at, _)| at));
            let owners = match owners_in(rest) {
                _ if pattern.starts_with('!') => Vec::new(),
                none if none.is_empty() => defaults.clone(),
                owners => owners,
            };
            for glob in as_globs(pattern.trim_start_matches('!')) {
                if let Ok(glob) = GlobBuilder::new(&glob).literal_separator(true).build() {
                    globs.add(glob);
                    rules.push((section.clone(), owners.clone()));
                }
            }
        }
        Ok(Self { globs: globs.build()?, rules })
    }
}

/// `[Name]`, `^[Name]` or `[Name][2]`, and what follows. `[Dd]ocs/` is a pattern.
fn section_heading(line: &str) -> Option<(&str, &str)> {
    let (name, rest) = line.trim_start_matches('^').strip_prefix('[')?.split_once(']')?;
    rest.chars().next().is_none_or(|next| next == '[' || next.is_whitespace()).then_some((name, rest))
}

fn owners_in(text: &str) -> Vec<String> {
    let words = text.split_whitespace().take_while(|word| !word.starts_with('#'));
    words.filter(|word| word.contains('@')).map(str::to_owned).collect()
}

/// A pattern is like one of `.gitignore`, but `docs/*` does not reach into subfolders.
fn as_globs(pattern: &str) -> Vec<String> {
    let name = pattern.trim_end_matches('/');
    let glob =
        if name.contains('/') { name.trim_start_matches('/').to_owned() } else { format!("**/{name}") };
    match pattern {
        "/" | "/**" => vec!["**".to_owned()],
        _ if pattern.ends_with('/') => vec![format!("{glob}/**")],
        _ if pattern.ends_with("/*") => vec![glob],
        _ => vec![format!("{glob}/**"), glob],
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_rule_of_each_section_counts() {
        let text = "* @all\n*.go @go me@example.com # why\n/docs/* @docs\napps/ @apps\n/apps/free\n/a\\ b @spaced\n\
            [Dd]b/ @data\n^[Security][2] @security\n*.pem\n!/test/*.pem\n";
        let owners = Owners::parse(&text.lines().map(str::to_owned).collect::<Vec<_>>()).unwrap();
        for (path, expected) in [
            ("a.rs", "@all"),
            ("x/a.go", "@go me@example.com"),
            ("docs/a.md", "@docs"),
            ("docs/deep/a.md", "@all"),
            ("x/apps/y/a.go", "@apps"),
            ("apps/free/a", ""),
            ("a b/c", "@spaced"),
            ("db/a", "@data"),
            ("key.pem", "@all @security"),
            ("test/key.pem", "@all"),
        ] {
            assert_eq!(owners.of_path(path).join(" "), expected, "{path}");
        }
    }
}
