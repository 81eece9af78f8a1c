//! The preprocessor's lines. No configuration is known, so all branches of a condition are code,
//! unless they open or close brackets that only one of them may.

use symtrail_index::facts::{Expr, Flags, Kind, Space, Span};

use super::lexer::{Lexeme, Token, is_keyword, tokens};
use crate::walker::{UNKNOWN, Walker};

/// An `#if` that is open.
struct Condition {
    /// Where the tokens of its current branch start.
    start: usize,
    /// How many brackets were open there.
    depth: i32,
    /// Whether the current branch is no code, as after `#if 0`.
    is_dead: bool,
    /// Whether an earlier branch has left the brackets changed.
    is_settled: bool,
    /// Where it starts in the text. None for an include guard.
    offset: Option<u32>,
}

/// Records the directives. Returns the tokens of the code between them, and the text that is conditional.
pub(super) fn code(w: &mut Walker<'_>) -> (Vec<Token>, Vec<Span>) {
    let mut conditional: Vec<Span> = Vec::new();
    let (mut code, mut line, mut conditions, mut depth) =
        (Vec::new(), Vec::new(), Vec::<Condition>::new(), 0);
    let mut all = tokens(w.text).peekable();
    while let Some(token) = all.next() {
        if !token.starts_line || token.lexeme != Lexeme::Mark(b'#') {
            depth += i32::from(matches!(token.lexeme, Lexeme::Mark(b'{' | b'(')))
                - i32::from(matches!(token.lexeme, Lexeme::Mark(b'}' | b')')));
            code.push(token);
            continue;
        }
        line.clear();
        line.extend(std::iter::from_fn(|| all.next_if(|next| !next.starts_line)));
        let Some((first, rest)) = line.split_first() else { continue };
        let directive = w.spelling(first.span);
        let is_zero = matches!(rest, [only] if w.spelling(only.span) == "0");
        match directive {
            "define" => define(w, token, rest),
            "include" | "include_next" | "import" => include(w, rest),
            "if" | "ifdef" | "ifndef" => {
                let is_guard = code.is_empty()
                    && conditions.is_empty()
                    && w.facts.decls.len() == 1
                    && directive != "ifdef";
                let offset = (!is_guard).then_some(token.span.start);
                conditions.push(Condition {
                    start: code.len(),
                    depth,
                    is_dead: is_zero,
                    is_settled: false,
                    offset,
                });
            }
            "else" | "elif" | "elifdef" | "elifndef" | "endif" => {
                let Some(open) = conditions.last_mut() else { continue };
                if open.is_dead || open.is_settled {
                    words(w, &code.split_off(open.start), &[]);
                    depth = open.depth;
                }
                let ends_whole = code
                    .last()
                    .is_none_or(|last| matches!(last.lexeme, Lexeme::Mark(b';' | b'{' | b'}' | b',' | b':')));
                let is_settled =
                    open.is_settled || depth != open.depth || (code.len() > open.start && !ends_whole);
                *open = Condition { start: code.len(), depth, is_dead: is_zero, is_settled, ..*open };
                if let Some(start) =
                    conditions.pop_if(|_| directive == "endif").and_then(|closed| closed.offset)
                {
                    conditional.truncate(conditional.partition_point(|inner| inner.start < start));
                    conditional.push(Span { start, end: token.span.start });
                }
            }
            _ => {}
        }
        if directive.contains("if") || directive == "undef" {
            words(w, rest, &[]);
        }
    }
    (code, conditional)
}

fn include(w: &mut Walker<'_>, rest: &[Token]) {
    if let (Some(first), Some(last)) = (rest.first(), rest.last()) {
        let written = w.spelling(Span { start: first.span.start, end: last.span.end - 1 });
        w.includes.extend(written.starts_with(['"', '<']).then(|| written.to_owned()));
    }
}

fn define(w: &mut Walker<'_>, hash: Token, rest: &[Token]) {
    let Some((name, mut body)) = rest.split_first().filter(|(name, _)| name.lexeme == Lexeme::Word) else {
        return;
    };
    let id = w.declare(
        Kind::Macro,
        name.span,
        Span { start: hash.span.start, end: rest[rest.len() - 1].span.end },
    );
    w.mark(id, Flags::TEXTUAL);
    let mut parameters = &[][..];
    if body.first().is_some_and(|open| open.lexeme == Lexeme::Mark(b'(') && open.span.start == name.span.end)
    {
        (parameters, body) =
            body.split_at(body.iter().position(|token| token.lexeme == Lexeme::Mark(b')')).unwrap_or(0));
        w.facts[id].body = body[0].span.end;
        w.mark(id, Flags::VARIADIC);
    }
    words(w, body, parameters);
}

/// Records the names among tokens that are not parsed, but for those that `parameters` spell.
pub(super) fn words(w: &mut Walker<'_>, tokens: &[Token], parameters: &[Token]) {
    let mut site = UNKNOWN;
    for (index, token) in tokens.iter().enumerate().filter(|(_, token)| token.lexeme == Lexeme::Word) {
        let near = |distance: isize| {
            tokens.get(index.wrapping_add_signed(distance)).map_or("", |near| w.spelling(near.span))
        };
        let word = near(0);
        if is_keyword(word)
            || near(-1) == "#"
            || near(1) == "#"
            || parameters.iter().any(|known| w.spelling(known.span) == word)
        {
            site = UNKNOWN;
            continue;
        }
        let is_called = near(1) == "(";
        let space = if near(1) == ":" && near(2) == ":" { Space::Type } else { Space::Value };
        site = match (near(-2), near(-1)) {
            (":", ":")
                if !near(-3).ends_with(|last: char| last.is_alphanumeric() || "_>".contains(last))
                    || is_keyword(near(-3)) =>
            {
                let root = w.add(Expr::Root);
                w.member(root, token.span, space)
            }
            (":", ":") if near(-3) != ">" => w.member(site, token.span, space),
            (_, ".") | ("-", ">") | (":", ":") => w.member(UNKNOWN, token.span, Space::Value),
            (_, "struct" | "union" | "enum") => w.name(token.span, Space::Tag),
            _ => w.name(token.span, space),
        };
        if is_called {
            w.add(Expr::Call(site, Default::default()));
        }
    }
}
