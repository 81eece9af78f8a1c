//! One page of the best files.

use std::ops::ControlFlow;
use std::time::Duration;

use serde_json::json;
use symtrail_engine::{Budget, Hit, Line, Render, Result, Search, View, files};

use super::printer::{Layout, Printer, Style};
use super::{CONTEXT_LINES, MAX_LINES, PATTERN_TYPE, QUERY, REPO, Request, TOOL, notes};
use crate::cursor::{Cursors, Position};
use crate::paging::heading;
use crate::text::counted;

/// The time for showing what was found, once finding it has used up the time limit.
const GRACE: Duration = Duration::from_secs(2);
const MAX_CONTEXT_LINES: usize = 20;
/// No file takes fewer bytes of a reply.
const MIN_FILE_BYTES: usize = 8;
/// The most that one line takes in any layout, with its place.
const MAX_LINE_BYTES: usize = 1 << 10;

pub struct Answer {
    /// What is left to print.
    pub body: String,
    /// What a layout without a heading could not say.
    pub remarks: Vec<String>,
    pub has_matches: bool,
    pub timed_out: bool,
}

impl Request<'_> {
    /// The best files, in at most `max_bytes` besides the heading.
    pub fn page(
        &self,
        view: &View<'_>,
        budget: Budget<'_>,
        style: Style,
        max_bytes: usize,
    ) -> Result<Answer> {
        let (search, args) = (self.search(view)?, self.args);
        let question = [Some(TOOL.name), args.text(&QUERY), args.text(&REPO), args.text(&PATTERN_TYPE)];
        let cursors = Cursors { question: &question, repos: search.repos() };
        let mut notes = Vec::new();
        let start = cursors.start(args, &mut notes)?.item;
        let budget = self.timed(budget);
        let page = search.ranked(start, self.limit().min(max_bytes / MIN_FILE_BYTES), budget)?;

        let budget = budget.extended(GRACE);
        let (mut printed, mut used, mut cut) = (Vec::with_capacity(page.hits.len()), 0, 0);
        for hit in &page.hits {
            let printer = self.print(&search, hit, budget, style, max_bytes)?;
            let section = printed
                .iter()
                .find(|(_, other, _): &&(usize, &Hit<'_>, String)| other.repo.id == hit.repo.id);
            let section = section.map(|(section, ..)| *section);
            used += printer.out.len() + if section.is_none() { hit.repo.name.len() + 10 } else { 0 };
            if used > max_bytes && !printed.is_empty() {
                break;
            }
            cut += u64::from(printer.is_cut);
            printed.push((section.unwrap_or(printed.len()), hit, printer.out));
        }
        printed.sort_by_key(|(section, ..)| *section);
        let mut items = String::with_capacity(used);
        for section in printed.chunk_by(|left, right| left.0 == right.0) {
            Printer::repo_heading(style, section[0].1.repo, &mut items);
            items.extend(section.iter().map(|(.., text)| text.as_str()));
        }

        let (shown, end) = (printed.len(), start + printed.len());
        let next_cursor =
            (end < page.found && !page.timed_out).then(|| cursors.at(Position { item: end, within: 0 }));
        if cut > 0 {
            notes.push(format!(
                "not all lines are shown of {}; `search --all` shows them",
                counted(cut, "file")
            ));
        }
        if page.timed_out {
            notes.push("the search ran out of time, so there may be more; narrow it, or raise the limit with timeout:".to_owned());
        }
        notes.extend(notes::about(&search, page.found == 0 && page.is_complete));
        let summary = match (page.found, page.is_complete) {
            (0, true) => "no matches".to_owned(),
            (found, true) if found == shown => counted(found as u64, "file"),
            (found, true) => format!("{shown} of {}", counted(found as u64, "file")),
            (found, false) => format!("{shown} of at least {}", counted(found as u64, "file")),
        };
        let mut answer =
            Answer { body: items, remarks: Vec::new(), has_matches: shown > 0, timed_out: page.timed_out };
        match style.layout {
            Layout::Text => answer.body.insert_str(0, &heading(&summary, next_cursor.as_deref(), &notes)),
            Layout::Grep => {
                answer.remarks = next_cursor
                    .map(|_| format!("{summary}; --all shows every match"))
                    .into_iter()
                    .chain(notes)
                    .collect()
            }
            Layout::Json => {
                let items = answer.body.get(1..).unwrap_or_default();
                answer.body = format!(
                    "{{\"items\":[{items}{}",
                    json_ending(page.found, page.is_complete, next_cursor, &notes)
                );
            }
        }
        Ok(answer)
    }

    fn print<'s>(
        &self,
        search: &Search<'s>,
        hit: &Hit<'s>,
        budget: Budget<'_>,
        style: Style,
        max_bytes: usize,
    ) -> Result<Printer> {
        let context = self.args.number(&CONTEXT_LINES).unwrap_or_default().min(MAX_CONTEXT_LINES) as u32;
        let mut excerpt = Excerpt {
            printer: Printer::new(style),
            hit,
            last: 0,
            room: max_bytes - MAX_LINE_BYTES,
            dropped: 0,
        };
        let (mut context_until, mut outcome) = (0, Ok(()));
        let mut rest =
            search.lines(hit, self.args.number(&MAX_LINES).unwrap_or_default(), budget, &mut |line| {
                if context > 0 && outcome.is_ok() {
                    outcome = excerpt
                        .context(0, context_until.min(line.number - 1))
                        .and_then(|()| excerpt.context(line.number.saturating_sub(context), line.number - 1));
                    context_until = line.number + context;
                }
                excerpt.line(line);
            })?;
        outcome.and_then(|()| excerpt.context(0, context_until))?;
        if excerpt.last == 0 {
            excerpt.printer.path(hit.repo, &hit.file);
        }
        rest.lines += excerpt.dropped;
        excerpt.printer.rest(rest);
        Ok(excerpt.printer)
    }
}

/// The lines of one file, as far as they fit a reply.
struct Excerpt<'h, 'a> {
    printer: Printer,
    hit: &'h Hit<'a>,
    last: u32,
    room: usize,
    dropped: usize,
}

impl Excerpt<'_, '_> {
    fn line(&mut self, line: Line<'_>) {
        if self.printer.out.len() >= self.room {
            self.dropped += usize::from(!line.matches.is_empty());
        } else {
            let is_first = std::mem::replace(&mut self.last, line.number) == 0;
            self.printer.line(self.hit.repo, &self.hit.file, line, is_first);
        }
    }

    /// Prints those of lines `first` to `last` that come after what is printed.
    fn context(&mut self, first: u32, last: u32) -> Result<()> {
        let first = first.max(self.last + 1);
        if first > last || self.printer.out.len() >= self.room {
            return Ok(());
        }
        files::read_lines(&self.hit.file, first, |number, text| {
            self.line(Line { number, text, matches: &[] });
            if number < last { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        })
    }
}

/// What follows the last item of a JSON answer.
pub(super) fn json_ending(
    files: usize,
    is_complete: bool,
    next_cursor: Option<String>,
    notes: &[String],
) -> String {
    let mut rest = json!({"total_files": files, "total_is_exact": is_complete});
    if let Some(cursor) = next_cursor {
        rest["next_cursor"] = cursor.into();
    }
    if !notes.is_empty() {
        rest["notes"] = notes.into();
    }
    format!("],{}\n", &rest.to_string()[1..])
}
