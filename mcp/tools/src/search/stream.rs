//! Every match, written out as it is found.

use std::ops::ControlFlow;
use std::ptr;

use serde_json::json;
use symtrail_engine::{Error, Result, Select};

use super::answer::{Answer, Frame, JSON_START};
use super::printer::{Layout, Printer};
use super::{Attempt, Output};

impl Attempt<'_> {
    pub(super) fn stream(
        mut self,
        write: &mut (impl FnMut(&str) -> ControlFlow<()> + Send),
    ) -> Result<Option<Answer>> {
        let (style, only_paths) = (self.style, self.output == Output::Of(Select::Files));
        let (mut files, mut named) = (0, None);
        let streamed = self.search.stream(
            self.budget,
            || Printer::new(style, only_paths),
            |printer| {
                let ends =
                    printer.sections.iter().skip(1).map(|(start, _)| *start).chain([printer.out.len()]);
                for (&(start, tree), end) in printer.sections.iter().zip(ends) {
                    let (mut heading, mut text) = (String::new(), &printer.out[start..end]);
                    match named.replace(tree) {
                        None if style.layout == Layout::Json => {
                            (heading, text) = (JSON_START.to_owned(), &text[1..])
                        }
                        Some(last) if ptr::eq(last, tree) => {}
                        _ => Printer::heading(style, tree, &mut heading),
                    }
                    write(&heading)?;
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
        let totals = json!({"total_files": files, "total_is_exact": !timed_out});
        self.notes.extend(super::notes::failures(self.search));
        let frame = Frame { totals, notes: self.notes, timed_out, ..Frame::default() };
        Ok((named.is_some() || timed_out).then(|| frame.after(named.is_some(), style)))
    }
}
