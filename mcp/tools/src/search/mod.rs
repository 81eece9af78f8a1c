//! The `search` tool, and the same search for the shell.

mod notes;
mod page;
mod printer;
mod stream;

use std::time::Duration;

pub use page::Answer;
pub use printer::{Layout, Style};
use symtrail_engine::{Budget, Count, PatternType, Query, Result, Search, View};

use crate::args::{AFTER, Args, Param};
use crate::paging::MAX_ITEM_BYTES;
use crate::registry::{Context, Format, Reply, Tool};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(20);
/// A server lets no caller hold a thread for longer.
const MAX_TOOL_TIMEOUT: Duration = Duration::from_secs(60);

const QUERY: Param =
    Param::text("query", "Patterns and filters, such as `RetryPolicy lang:rust -file:test`.").required();
const REPO: Param = Param::text("repo", "Search only this repository: its name, or a unique end of it.");
const PATTERN_TYPE: Param = Param::choice(
    "pattern_type",
    &PatternType::NAMES,
    "keyword: separate literal terms. regexp: Rust regex syntax. literal: the text as it is. standard: literal, with /regex/ and operators.",
);
const LIMIT: Param = Param::number("limit", 1, Some(30), "The most files to show.");
const MAX_LINES: Param =
    Param::number("max_lines_per_file", 0, Some(10), "The most matching lines to show of each file.");
const CONTEXT_LINES: Param =
    Param::number("context_lines", 0, Some(0), "Lines to show before and after each match.");

pub const TOOL: Tool = Tool {
    name: "search",
    title: "Search code",
    description: "Searches the content and paths of all repositories, best files first. Terms are literals, in any \
        case, and all must occur in one file. `\"a b\"` is a phrase, and `/a.+b/` a regex. Combine them with `and`, \
        `or`, `not` and parentheses. Filters: `repo:REGEX`, `file:REGEX`, `lang:NAME`, `content:TEXT` (a leading `-` \
        negates each), `type:file` (content only), `type:path`, `case:yes`, `word:yes`, `count:N`, `timeout:30s`.",
    params: &[QUERY, REPO, PATTERN_TYPE, LIMIT, MAX_LINES, CONTEXT_LINES, AFTER],
    run,
};

/// A parsed search, ready to run.
pub struct Request<'a> {
    args: &'a Args,
    query: Query,
}

fn run(context: &Context<'_>, args: &Args) -> Result<Reply> {
    let mut request = Request::parse(args)?;
    request.query.timeout = request.query.timeout.map(|timeout| timeout.min(MAX_TOOL_TIMEOUT));
    let layout = if context.format == Format::Json { Layout::Json } else { Layout::Text };
    let style = Style { layout, is_colored: false, is_for_terminal: false };
    Ok(Reply { body: request.page(context.view, context.budget, style, MAX_ITEM_BYTES)?.body })
}

impl<'a> Request<'a> {
    pub fn parse(args: &'a Args) -> Result<Self> {
        let pattern_type = PatternType::parse(args.text(&PATTERN_TYPE).unwrap_or_default())?;
        Ok(Self { args, query: Query::parse(args.text(&QUERY).unwrap_or_default(), pattern_type)? })
    }

    pub fn wants_all(&self) -> bool {
        self.query.count == Some(Count::All)
    }

    fn search<'s>(&'s self, view: &View<'s>) -> Result<Search<'s>> {
        match self.args.text(&REPO) {
            Some(name) => Search::new(&view.narrowed_to(name)?, &self.query),
            None => Search::new(view, &self.query),
        }
    }

    fn limit(&self) -> usize {
        match self.query.count {
            Some(Count::Files(files)) => files,
            Some(Count::All) => usize::MAX,
            None => self.args.number(&LIMIT).unwrap_or_default(),
        }
    }

    fn timed<'b>(&self, budget: Budget<'b>) -> Budget<'b> {
        budget.within(self.query.timeout.unwrap_or(DEFAULT_TIMEOUT))
    }
}
