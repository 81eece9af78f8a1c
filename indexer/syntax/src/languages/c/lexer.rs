//! Just enough of C's lexical rules to tell code from comments, strings and directives.

use memchr::{memchr, memmem};
use symtrail_index::facts::Span;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Lexeme {
    Word,
    Literal,
    Mark(u8),
}

#[derive(Clone, Copy)]
pub(super) struct Token {
    pub(super) lexeme: Lexeme,
    pub(super) span: Span,
    pub(super) starts_line: bool,
}

pub(super) fn tokens(text: &str) -> impl Iterator<Item = Token> {
    let (bytes, mut at) = (text.as_bytes(), 0);
    let is_word = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'$' || !byte.is_ascii();
    std::iter::from_fn(move || {
        let mut starts_line = at == 0;
        loop {
            let (start, rest) = (at, bytes.get(at..)?);
            let run = |is_part: &dyn Fn(usize) -> bool| {
                (1..rest.len()).find(|&index| !is_part(index)).unwrap_or(rest.len())
            };
            let (lexeme, len) = match *rest {
                [] => return None,
                [b'\n', ..] => {
                    starts_line = true;
                    (None, 1)
                }
                [b' ' | b'\t' | b'\r' | b'\x0c', ..] => {
                    (None, rest.iter().take_while(|byte| b" \t\r\x0c".contains(byte)).count())
                }
                [b'\\', b'\n', ..] => (None, 2),
                [b'/', b'/', ..] => (None, memchr(b'\n', rest).unwrap_or(rest.len())),
                [b'/', b'*', ..] => (None, memmem::find(&rest[2..], b"*/").map_or(rest.len(), |end| end + 4)),
                [b'"' | b'\'', ..] => (Some(Lexeme::Literal), quoted_len(rest)),
                [b'0'..=b'9', ..] => {
                    let is_separator = |index: usize| {
                        rest[index] == b'\'' && rest.get(index + 1).is_some_and(u8::is_ascii_hexdigit)
                    };
                    (
                        Some(Lexeme::Literal),
                        run(&|index| is_word(rest[index]) || rest[index] == b'.' || is_separator(index)),
                    )
                }
                [first, ..] if is_word(first) => {
                    let len = rest.iter().take_while(|&&byte| is_word(byte)).count();
                    match raw_string_len(rest, len) {
                        Some(len) => (Some(Lexeme::Literal), len),
                        None => (Some(Lexeme::Word), len),
                    }
                }
                [mark, ..] => (Some(Lexeme::Mark(mark)), 1),
            };
            at += len;
            if let Some(lexeme) = lexeme {
                return Some(Token { lexeme, span: (start..at).into(), starts_line });
            }
        }
    })
}

/// A quote that its line does not close ends with the line.
fn quoted_len(rest: &[u8]) -> usize {
    let mut at = 1;
    while let Some(&byte) = rest.get(at).filter(|&&byte| byte != b'\n') {
        at += if byte == b'\\' { 2 } else { 1 };
        if byte == rest[0] {
            break;
        }
    }
    at.min(rest.len())
}

fn raw_string_len(rest: &[u8], word: usize) -> Option<usize> {
    if rest.get(word) != Some(&b'"') || !matches!(&rest[..word], b"R" | b"LR" | b"uR" | b"UR" | b"u8R") {
        return None;
    }
    let after = &rest[word + 1..];
    let closing = [b")", &after[..after.iter().take(17).position(|&byte| byte == b'(')?], b"\""].concat();
    Some(memmem::find(after, &closing).map_or(rest.len(), |end| word + 1 + end + closing.len()))
}

pub(super) fn is_keyword(word: &str) -> bool {
    is_primitive(word)
        || is_specifier(word)
        || matches!(
            word,
            "const"
                | "volatile"
                | "restrict"
                | "register"
                | "if"
                | "else"
                | "for"
                | "while"
                | "do"
                | "switch"
                | "case"
                | "default"
                | "break"
                | "continue"
                | "return"
                | "goto"
                | "sizeof"
                | "typeof"
                | "defined"
                | "asm"
                | "new"
                | "delete"
                | "throw"
                | "catch"
                | "operator"
                | "namespace"
                | "public"
                | "private"
                | "protected"
                | "final"
                | "override"
                | "noexcept"
                | "mutable"
                | "decltype"
                | "this"
                | "co_return"
                | "co_await"
                | "requires"
                | "__asm__"
                | "__asm"
                | "__volatile__"
                | "__typeof__"
                | "__typeof"
                | "__VA_ARGS__"
        )
}

pub(super) fn is_primitive(word: &str) -> bool {
    matches!(
        word,
        "void"
            | "int"
            | "char"
            | "long"
            | "short"
            | "unsigned"
            | "signed"
            | "float"
            | "double"
            | "bool"
            | "auto"
    )
}

/// The words that start a declaration, and that never follow its type.
pub(super) fn is_specifier(word: &str) -> bool {
    matches!(
        word,
        "static"
            | "extern"
            | "inline"
            | "struct"
            | "union"
            | "enum"
            | "typedef"
            | "class"
            | "template"
            | "typename"
            | "constexpr"
            | "explicit"
            | "virtual"
            | "friend"
            | "using"
    )
}
