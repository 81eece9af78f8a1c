//! Macros are not expanded. Their arguments are parsed as code where they are valid as such.

use symtrail_index::facts::{Expr, ExprId, Space, Span};

use super::path;
use crate::tree::Node;
use crate::walker::{UNKNOWN, Walker};

/// Each level parses all that it holds again.
const MAX_REPARSED_BYTES: u32 = 64 << 10;
const FORMATTING: [&str; 6] = ["format", "print", "write", "panic", "assert", "anyhow"];

pub(super) fn invocation(w: &mut Walker<'_>, node: Node<'_>, expected: ExprId) -> ExprId {
    let (name, arguments) = (node.field("macro"), node.child("token_tree"));
    let callee = path(w, name, Space::Macro);
    w.derive(callee, |callee| Expr::Call(callee, Default::default()));
    let name = name.field("name").or(name).text();
    if FORMATTING.iter().any(|word| name.contains(word))
        || matches!(name, "bail" | "debug" | "info" | "warn" | "error")
    {
        captures(w, arguments.child("string_literal"));
    }
    let inner = Span { start: arguments.start() + 1, end: arguments.end().saturating_sub(1) };
    let mut first = UNKNOWN;
    if arguments.first().exists() && !reparse(w, name, arguments, inner, expected, &mut first) {
        tokens(w, arguments);
    }
    match name {
        "vec" => w.holding("Vec", &[first]),
        "format" => w.literal("String"),
        "dbg" | "pin" => first,
        "try" | "ready" | "tri" => w.invoke(first, &["unwrap"]),
        _ => UNKNOWN,
    }
}

/// Tries the arguments as a list of expressions, as a value and a pattern, and as statements.
fn reparse(
    w: &mut Walker<'_>,
    name: &str,
    arguments: Node<'_>,
    inner: Span,
    expected: ExprId,
    first: &mut ExprId,
) -> bool {
    if inner.len() > MAX_REPARSED_BYTES {
        return false;
    }
    let comma = arguments.child(",");
    if name.ends_with("matches")
        && comma.exists()
        && let Some(value) = w.reparse("(", Span { end: comma.start(), ..inner }, ");")
        && let Some(arm) = w.reparse("match(){", Span { start: comma.end(), ..inner }, "=>()}")
    {
        w.visit(value.root());
        w.visit(arm.root());
    } else if let Some(list) = w.reparse("[", inner, "];") {
        let list = list.root().first().first();
        let expected = if name == "vec" { w.invoke(expected, &["index"]) } else { UNKNOWN };
        *first = w.same_as(list, list.first(), expected);
    } else if let Some(items) = w.reparse("", inner, "\n;") {
        w.visit(items.root());
    } else {
        return false;
    }
    true
}

/// The variables that a format string names.
fn captures(w: &mut Walker<'_>, string: Node<'_>) {
    let text = string.text();
    for (brace, _) in text.match_indices('{').filter(|&(brace, _)| !text[..brace].ends_with(['{', 'u'])) {
        let rest = &text[brace + 1..];
        let len = rest.find(|letter: char| !letter.is_alphanumeric() && letter != '_').unwrap_or(0);
        if rest[len..].starts_with(['}', ':']) && !rest.starts_with(char::is_numeric) {
            let start = string.start() + brace as u32 + 1;
            w.name(Span { start, end: start + len as u32 }, Space::Value);
        }
    }
}

/// For what is not valid as code: paths are followed, and each other name stands alone.
pub(super) fn tokens(w: &mut Walker<'_>, tree: Node<'_>) {
    let all: Vec<Node<'_>> = tree.tokens().collect();
    let mut last = UNKNOWN;
    for (index, &token) in all.iter().enumerate() {
        let (before, after) = (
            w.spelling(Span { start: 0, end: token.start() }).trim_end(),
            w.text[token.end() as usize..].trim_start(),
        );
        let is_called = all.get(index + 1).is_some_and(|next| next.text().starts_with('('));
        let space = match after.as_bytes() {
            [b'!', next, ..] if *next != b'=' => Space::Macro,
            [b':', b':', ..] => Space::Type,
            _ => Space::Any,
        };
        last = match token.kind() {
            "token_tree" | "token_repetition" => {
                w.deeper(|w| tokens(w, token));
                w.derive(last, |callee| Expr::Call(callee, Default::default()))
            }
            "identifier" if before.ends_with("::") => w.member(last, token, space),
            "identifier" if before.ends_with('.') && !before.ends_with("..") => {
                w.member(last, token, if is_called { Space::Method } else { Space::Field })
            }
            "identifier" if after.starts_with(':') && space == Space::Any => {
                w.member(UNKNOWN, token, Space::Field)
            }
            "self" if space == Space::Any => w.name(token, Space::Value),
            "identifier" | "crate" | "self" | "super" | "metavariable" => path(w, token, space),
            "::" | "." => last,
            _ => UNKNOWN,
        };
    }
}

/// The traits that a `derive` implements. Each name is also a use of a macro.
pub(super) fn derived(w: &mut Walker<'_>, attribute: Node<'_>) -> Vec<ExprId> {
    let (mut traits, mut module) = (Vec::new(), None);
    for name in attribute
        .filter(|attribute| attribute.first().text() == "derive")
        .field("arguments")
        .all("identifier")
    {
        let (of, is_module) = (module.take(), w.text[name.end() as usize..].starts_with(':'));
        let mut site = |space| match of {
            Some(of) => w.member(of, name, space),
            None => w.name(name, space),
        };
        if is_module {
            module = Some(site(Space::Type));
        } else {
            site(Space::Macro);
            traits.push(site(Space::Trait));
        }
    }
    traits
}
