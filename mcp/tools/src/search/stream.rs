//! Every match, written out as it is found.

use std::ops::ControlFlow;

use symtrail_engine::{Budget, Error, Result, View};

use super::page::{Answer, json_ending};
use super::printer::{Layout, Printer, Style};
use super::{Request, notes};
use crate::paging::heading;

impl Request<'_> {
    /// Passes the output to `write` in pieces, until that breaks. The answer's body is the last piece.
    pub fn stream(
        &self,
        view: &View<'_>,
        style: Style,
        mut write: impl FnMut(&str) -> ControlFlow<()> + Send,
    ) -> Result<Answer> {
        let search = self.search(view)?;
        let budget =
            self.query.timeout.map_or(Budget::UNLIMITED, |timeout| Budget::UNLIMITED.within(timeout));
        let (mut files, mut unnamed) = (0, search.repos().iter());
        let mut named = None;
        let streamed = search.stream(
            budget,
            || Printer::new(style),
            |printer| {
                let ends =
                    printer.sections.iter().skip(1).map(|(start, _)| *start).chain([printer.out.len()]);
                for (&(start, id), end) in printer.sections.iter().zip(ends) {
                    let mut text = &printer.out[start..end];
                    if named != Some(id) {
                        let mut heading = String::new();
                        if style.layout == Layout::Json && named.is_none() {
                            (heading, text) = ("{\"items\":[".to_owned(), &text[1..]);
                        }
                        unnamed
                            .find(|repo| repo.id == id)
                            .into_iter()
                            .for_each(|repo| Printer::repo_heading(style, repo, &mut heading));
                        named = Some(id);
                        write(&heading)?;
                    }
                    write(text)?;
                }
                files += printer.files;
                ControlFlow::Continue(())
            },
        );
        let timed_out = matches!(streamed, Err(Error::TimedOut));
        if !timed_out {
            streamed?;
        }
        let mut notes = notes::about(&search, named.is_none() && !timed_out);
        notes.extend(timed_out.then(|| Error::TimedOut.to_string()));
        let mut answer =
            Answer { body: String::new(), remarks: Vec::new(), has_matches: named.is_some(), timed_out };
        match style.layout {
            Layout::Text if !answer.has_matches && !timed_out => {
                answer.body = heading("no matches", None, &notes)
            }
            Layout::Text | Layout::Grep => answer.remarks = notes,
            Layout::Json => {
                let start = if answer.has_matches { "" } else { "{\"items\":[" };
                answer.body = start.to_owned() + &json_ending(files, !timed_out, None, &notes);
            }
        }
        Ok(answer)
    }
}
