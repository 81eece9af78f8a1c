//! Puts a search's items, its count and its notes together, in each layout.

use serde_json::{Map, Value, json};

use super::printer::{Layout, Style};
use crate::paging::heading;

const TIMED_OUT: &str =
    "the search ran out of time, so there may be more; narrow it, or raise the limit with timeout:";

pub struct Answer {
    /// What is left to print.
    pub body: String,
    /// What a layout without a heading could not say.
    pub remarks: Vec<String>,
    pub has_matches: bool,
    pub timed_out: bool,
}

/// All that an answer says besides its items.
#[derive(Default)]
pub(super) struct Frame {
    pub(super) summary: String,
    /// The same in JSON.
    pub(super) totals: Value,
    pub(super) next_cursor: Option<String>,
    pub(super) notes: Vec<String>,
    pub(super) timed_out: bool,
}

impl Answer {
    pub(super) fn nothing(style: Style, notes: Vec<String>) -> Self {
        let totals = json!({"total_files": 0, "total_is_exact": true});
        let frame = Frame { summary: "no matches".to_owned(), totals, notes, ..Frame::default() };
        frame.around(String::new(), style)
    }
}

impl Frame {
    /// In JSON, each of `items` starts with a comma.
    pub(super) fn around(mut self, mut items: String, style: Style) -> Answer {
        let has_matches = !items.is_empty();
        self.notes.extend(self.timed_out.then(|| TIMED_OUT.to_owned()));
        match style.layout {
            Layout::Text => items.insert_str(
                0,
                &heading(&self.summary, self.next_cursor.as_deref(), &std::mem::take(&mut self.notes)),
            ),
            Layout::Grep if self.next_cursor.is_some() => {
                self.notes.insert(0, format!("{}; --all shows every match", self.summary))
            }
            Layout::Grep => {}
            Layout::Json => items.replace_range(..usize::from(has_matches), JSON_START),
        }
        self.end(items, has_matches, style)
    }

    /// Ends an answer whose items were written as they came.
    pub(super) fn after(mut self, has_matches: bool, style: Style) -> Answer {
        self.notes.extend(self.timed_out.then(|| TIMED_OUT.to_owned()));
        let start = if style.layout == Layout::Json && !has_matches { JSON_START } else { "" };
        self.end(start.to_owned(), has_matches, style)
    }

    fn end(self, mut body: String, has_matches: bool, style: Style) -> Answer {
        let Self { totals, next_cursor, mut notes, timed_out, .. } = self;
        if style.layout == Layout::Json {
            let mut rest = if let Value::Object(totals) = totals { totals } else { Map::new() };
            rest.extend(next_cursor.map(|cursor| ("next_cursor".to_owned(), cursor.into())));
            rest.extend((!notes.is_empty()).then(|| ("notes".to_owned(), std::mem::take(&mut notes).into())));
            body += &format!("],{}\n", &Value::Object(rest).to_string()[1..]);
        }
        Answer { body, remarks: notes, has_matches, timed_out }
    }
}

pub(super) const JSON_START: &str = "{\"items\":[";
