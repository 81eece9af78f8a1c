//! Runs the cases in `testdata/navigation`, whose README says how they are written.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use serde_json::Value;
use symtrail_testing::Tree;

use crate::program::Program;

const DEFAULT_REPO: &str = "app";

/// Repository, path, line and column.
type Position = (String, String, u64, u64);

#[derive(Default)]
struct Case {
    title: String,
    repos: BTreeMap<String, Vec<(String, String)>>,
    /// Each marker's position, the name there, and its label.
    markers: Vec<(Position, String, String)>,
    transcripts: Vec<String>,
}

fn cases(markdown: &str) -> Vec<Case> {
    let (mut cases, mut lines) = (Vec::<Case>::new(), markdown.lines());
    while let Some(line) = lines.next() {
        if let Some(title) = line.strip_prefix("## ") {
            cases.push(Case { title: title.to_owned(), ..Case::default() });
        } else if let Some(info) = line.strip_prefix("```") {
            let (case, block) = (cases.last_mut().unwrap(), lines.by_ref().take_while(|line| *line != "```"));
            match info.split_once(' ') {
                Some((_, place)) => case.add_file(place, block),
                None => case.transcripts.push(block.map(|line| format!("{line}\n")).collect()),
            }
        }
    }
    cases
}

impl Case {
    fn add_file<'a>(&mut self, place: &str, lines: impl Iterator<Item = &'a str>) {
        let ((repo, path), mut text) =
            (place.split_once(':').unwrap_or((DEFAULT_REPO, place)), String::new());
        for (number, line) in (1..).zip(lines) {
            let (mut parts, start) = (line.split('«'), text.len());
            text += parts.next().unwrap();
            for (label, rest) in parts.map(|part| part.split_once('»').unwrap()) {
                let position =
                    (repo.to_owned(), path.to_owned(), number, text[start..].chars().count() as u64 + 1);
                let name =
                    rest.split(|letter: char| !letter.is_alphanumeric() && letter != '_').next().unwrap();
                self.markers.push((position, name.to_owned(), label.to_owned()));
                text += rest;
            }
            text.push('\n');
        }
        self.repos.entry(repo.to_owned()).or_default().push((path.to_owned(), text));
    }

    fn marked(&self, label: &str) -> BTreeSet<Position> {
        self.markers
            .iter()
            .filter(|(.., labels)| labels.split(',').any(|own| own == label))
            .map(|(position, ..)| position.clone())
            .collect()
    }

    /// What is wrong, if anything.
    fn check(&self) -> Vec<String> {
        let trees: Vec<Tree> = self.repos.iter().map(|(name, files)| Tree::committed(name, files)).collect();
        let (program, mut faults) = (Program::with(&Vec::from_iter(&trees)), Vec::new());
        let ask = |tool: &str, (repo, path, line, column): &Position| {
            let arguments = [
                format!("repo={repo}"),
                format!("path={path}"),
                format!("line={line}"),
                format!("column={column}"),
            ];
            program.json(&[&["call", tool][..], &arguments.each_ref().map(String::as_str)].concat())
        };
        for (position, _, labels) in &self.markers {
            let mut fault = |what: &str, answer: &Value| {
                faults.push(format!("{}: «{labels}» at {position:?} {what}: {answer}", self.title))
            };
            if let Some(label) = labels.strip_prefix('=') {
                let (answer, uses) = (ask("find_references", position), self.marked(label));
                let listed = places(&answer, "resolved");
                let is_of_another = |(other, _, own): &(Position, String, String)| {
                    listed.contains(other) && !uses.contains(other) && !own.starts_with('=')
                };
                if !uses.is_subset(&listed) || self.markers.iter().any(is_of_another) {
                    fault("has other references", &answer);
                }
                continue;
            }
            let answer = ask("go_to_definition", position);
            let is_right = match (labels.as_str(), labels.strip_prefix('!')) {
                ("?", _) => answer["outside"].is_null() && places(&answer, "resolved").is_empty(),
                (_, Some(package)) => answer["outside"] == package,
                _ => {
                    places(&answer, "resolved")
                        == labels.split(',').flat_map(|label| self.marked(&format!("={label}"))).collect()
                }
            };
            if !is_right {
                fault("has another definition", &answer);
            }
        }
        for exchange in self.transcripts.iter().flat_map(|transcript| transcript.split("$ ").skip(1)) {
            let (command, expected) = exchange.split_once('\n').unwrap();
            let words: Vec<&str> = command
                .split('\'')
                .enumerate()
                .flat_map(
                    |(index, part)| {
                        if index % 2 == 1 { vec![part] } else { part.split_whitespace().collect() }
                    },
                )
                .collect();
            let outcome = program.run(&words[1..]);
            let printed = without_commits(&(outcome.out + &outcome.err));
            faults.extend(
                (printed != expected).then(|| format!("{}: {command} printed\n{printed}", self.title)),
            );
        }
        assert!(!self.markers.is_empty() || !self.transcripts.is_empty(), "{} checks nothing", self.title);
        faults
    }
}

fn places(answer: &Value, evidence: &str) -> BTreeSet<Position> {
    let items = answer["items"].as_array().unwrap().iter().filter(|item| item["evidence"] == evidence);
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    items
        .map(|item| {
            (
                text(&item["repo"]),
                text(&item["path"]),
                item["line"].as_u64().unwrap(),
                item["column"].as_u64().unwrap(),
            )
        })
        .collect()
}

fn without_commits(text: &str) -> String {
    let plain = |line: &str| match line.rsplit_once(" @") {
        Some((repo, commit)) if commit.len() == 7 => format!("{repo}\n"),
        _ => format!("{line}\n"),
    };
    text.lines().map(plain).collect()
}

#[test]
fn every_case_holds() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../testdata/navigation");
    let mut files: Vec<_> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    files.retain(|path| !path.ends_with("README.md"));
    assert!(!files.is_empty());
    let check = |path: &Path| {
        let faults =
            cases(&fs::read_to_string(path).unwrap()).iter().flat_map(Case::check).collect::<Vec<_>>();
        faults
            .into_iter()
            .map(|fault| format!("{}: {fault}\n", path.file_name().unwrap().display()))
            .collect::<String>()
    };
    let faults: String = std::thread::scope(|scope| {
        let running: Vec<_> = files.iter().map(|path| scope.spawn(|| check(path))).collect();
        running.into_iter().map(|thread| thread.join().unwrap()).collect()
    });
    assert!(faults.is_empty(), "{faults}");
}
