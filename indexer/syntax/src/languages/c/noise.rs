//! Macros that only decorate a declaration, such as `API` in `class API Db`, derail the parser.
//! They are told by their spelling and their neighbours, recorded as uses, and blanked.

use symtrail_index::facts::{DeclId, Flags};

use super::directives::words;
use super::lexer::{Lexeme, Token, is_keyword, is_primitive, is_specifier};
use crate::walker::Walker;

/// The longest arguments that a decorating macro is taken to have.
const MAX_ARGUMENT_TOKENS: usize = 256;

pub(super) fn is_cpp(text: &str, tokens: &[Token]) -> bool {
    tokens.windows(3).any(|three| {
        let word = |index: usize| &text[three[index].span.range()];
        match (three[0].lexeme, three[1].lexeme, three[2].lexeme) {
            (Lexeme::Word, Lexeme::Mark(b'<'), _) => word(0) == "template",
            (Lexeme::Word, Lexeme::Word, Lexeme::Mark(b'{' | b':') | Lexeme::Word) => {
                matches!(word(0), "namespace" | "class")
            }
            (Lexeme::Word, Lexeme::Mark(b':'), Lexeme::Mark(b':')) => word(0) == "std",
            _ => false,
        }
    })
}

/// The text with nothing but the code's tokens left in it, unless there are none.
pub(super) fn quiet_source(w: &mut Walker<'_>, tokens: &[Token]) -> Option<Vec<u8>> {
    let mut source = vec![b' '; tokens.last()?.span.end as usize + 1];
    let mut scan = Scan { text: w.text, tokens, kept: Vec::new(), function_depth: None, depth: 0 };
    let mut index = 0;
    while let Some(&token) = tokens.get(index) {
        let word = scan.word(index);
        if is_macro(word)
            && let Some(end) = scan.noise_end(index)
        {
            words(w, &tokens[index..end], &[]);
            w.mark(DeclId::FILE, Flags::IN_HIDDEN_NAMESPACE.when(word.contains("NAMESPACE")));
            index = end;
            continue;
        }
        source[token.span.range()].copy_from_slice(&w.text.as_bytes()[token.span.range()]);
        if let Some(end) = scan.loop_end(index) {
            source[end] = b';';
        }
        scan.keep(index);
        index += 1;
    }
    Some(source)
}

fn is_macro(word: &str) -> bool {
    let is_capitals = word.len() > 2 && word.bytes().all(|byte| !byte.is_ascii_lowercase());
    let is_special = matches!(word, "asmlinkage" | "noinline" | "notrace" | "noinstr" | "noinline_for_stack");
    (is_capitals || word.starts_with("__") || is_special) && !is_keyword(word)
}

struct Scan<'a> {
    text: &'a str,
    tokens: &'a [Token],
    kept: Vec<usize>,
    depth: usize,
    /// The depth of braces at which a function's body began.
    function_depth: Option<usize>,
}

impl<'a> Scan<'a> {
    fn spelling(&self, index: usize) -> &'a str {
        self.tokens.get(index).and_then(|token| self.text.get(token.span.range())).unwrap_or_default()
    }

    fn word(&self, index: usize) -> &'a str {
        if self.tokens.get(index).is_some_and(|token| token.lexeme == Lexeme::Word) {
            self.spelling(index)
        } else {
            ""
        }
    }

    fn is_name(&self, index: usize) -> bool {
        let word = self.word(index);
        !word.is_empty() && !is_keyword(word)
    }

    /// The token that was kept `distance` tokens ago.
    fn earlier(&self, distance: usize) -> usize {
        self.kept.len().checked_sub(distance).map_or(usize::MAX, |index| self.kept[index])
    }

    fn keep(&mut self, index: usize) {
        match self.tokens[index].lexeme {
            Lexeme::Mark(b'{') => {
                if matches!(self.spelling(self.earlier(1)), ")" | "const" | "noexcept" | "override") {
                    self.function_depth.get_or_insert(self.depth);
                }
                self.depth += 1;
            }
            Lexeme::Mark(b'}') => {
                self.depth = self.depth.saturating_sub(1);
                self.function_depth.take_if(|depth| *depth >= self.depth);
            }
            _ => {}
        }
        self.kept.push(index);
    }

    /// The index after the word at `index` and its arguments.
    fn after_arguments(&self, index: usize) -> Option<usize> {
        let mut open = 0;
        for next in (index + 1..self.tokens.len()).take(MAX_ARGUMENT_TOKENS) {
            match self.tokens[next].lexeme {
                Lexeme::Mark(b'(') => open += 1,
                Lexeme::Mark(b')') if open == 1 => return Some(next + 1),
                Lexeme::Mark(b')') if open > 1 => open -= 1,
                _ if open == 0 => return Some(next),
                _ => {}
            }
        }
        (open == 0).then_some(index + 1)
    }

    fn starts_statement(&self) -> bool {
        matches!(self.spelling(self.earlier(1)), "" | ";" | "{" | "}" | ":")
    }

    /// Where a semicolon makes a statement of a macro that heads a loop.
    fn loop_end(&self, index: usize) -> Option<usize> {
        if self.function_depth.is_none()
            || self.spelling(index + 1) != "("
            || !self.starts_statement()
            || !self.is_name(index)
        {
            return None;
        }
        let end = self.after_arguments(index)?;
        let (close, next) = (self.tokens[end - 1].span.end, self.tokens.get(end)?);
        (matches!(next.lexeme, Lexeme::Word | Lexeme::Mark(b'{')) && next.span.start > close)
            .then_some(close as usize)
    }

    /// The index after the macro at `index`, if it is noise.
    fn noise_end(&self, index: usize) -> Option<usize> {
        let end = self.after_arguments(index)?;
        let (word, has_arguments) = (self.word(index), end > index + 1);
        let (previous, next) = (self.spelling(self.earlier(1)), self.spelling(end));
        let is_reserved = word.starts_with("__");
        let is_type_end = |distance: usize| {
            let earlier = self.earlier(distance);
            self.is_name(earlier) || is_primitive(self.word(earlier))
        };
        let is_noise = match previous {
            _ if matches!(word, "__attribute__" | "__attribute" | "__declspec" | "__extension__") => true,
            "class" | "struct" | "union" | "enum" => {
                let is_head = matches!(self.spelling(end + 1), "{" | ":" | "final")
                    || is_macro(next) && self.is_name(end + 1);
                self.is_name(end) && (is_head || previous == "class" && self.spelling(end + 1) == ";")
            }
            _ if self.function_depth.is_some() && has_arguments => false,
            // Before a declaration's own words.
            _ if is_specifier(next) || is_primitive(next) || next == "~" => {
                !matches!(previous, "(" | "," | "=") || !has_arguments
            }
            _ if next == "const"
                && (self.is_name(end + 1) && self.spelling(end + 2) != ";"
                    || is_primitive(self.word(end + 1))) =>
            {
                true
            }
            // Between a type and its name.
            _ if !has_arguments
                && (is_type_end(1) || previous == "*")
                && self.is_name(end)
                && !is_macro(next) =>
            {
                true
            }
            _ if !has_arguments && is_type_end(1) && (next == "*" || is_macro(next)) && is_reserved => true,
            // After a declarator.
            ")" | "]" | "const" | "noexcept" | "override" | "}"
                if matches!(next, ";" | "{" | "=" | "const" | "override") || is_macro(next) =>
            {
                let follows_function = previous != "const" || self.spelling(self.earlier(2)) == ")";
                let is_cast =
                    previous == ")" && self.spelling(self.earlier(2)) != "(" && self.is_in_initializer();
                follows_function
                    && self.function_depth.is_none()
                    && !is_cast
                    && (previous != "}"
                        || is_reserved
                        || self.tokens[index].starts_line && next != ";" && next != "{")
            }
            _ if self.is_name(self.earlier(1)) && matches!(next, ";" | "=" | "," | ")" | "{") => {
                let is_tag = matches!(self.spelling(self.earlier(2)), "struct" | "union" | "enum");
                !is_tag
                    && (is_type_end(2) || matches!(self.spelling(self.earlier(2)), "*" | ">" | "&"))
                    && (is_reserved || has_arguments)
            }
            // Before a type and its name.
            _ if self.is_name(end)
                && self.declares(end)
                && !(is_reserved && next.starts_with("__") && self.spelling(end + 1) == "*") =>
            {
                true
            }
            // Before a constructor, or on a line of its own.
            _ if self.function_depth.is_none() && (self.starts_statement() || previous == ">") => {
                let is_alone = self.tokens.get(end).is_none_or(|next| next.starts_line);
                let is_constructor = self.is_name(end)
                    && self.spelling(end + 1) == "("
                    && (has_arguments || is_macro(next) || word.contains("CONSTEXPR"));
                is_constructor
                    || next == "operator" && word.contains("CONSTEXPR")
                    || is_alone
                        && (matches!(next, "" | "namespace" | "public" | "private" | "protected")
                            || next == "}" && previous != "{")
            }
            _ => false,
        };
        is_noise.then_some(end)
    }

    /// Whether the name at `index` is a type, with a declarator after it.
    fn declares(&self, index: usize) -> bool {
        match self.spelling(index + 1) {
            "*" | "&" | "<" | "operator" => true,
            ":" => self.spelling(index + 2) == ":" && !self.is_qualified_function(index),
            "(" => {
                self.is_name(index + 2) && self.spelling(index + 3) == ")" && self.spelling(index + 4) == "("
            }
            _ => self.is_name(index + 1) && !self.word(index + 1).starts_with("__"),
        }
    }

    /// `A::b(`, before which a word is the type that it returns.
    fn is_qualified_function(&self, index: usize) -> bool {
        self.spelling(index + 4) == "("
    }

    fn is_in_initializer(&self) -> bool {
        let statement = self.kept.iter().rev().take(MAX_ARGUMENT_TOKENS).map(|&index| self.spelling(index));
        statement
            .take_while(|token| !matches!(*token, ";" | "("))
            .chain([self.spelling(self.earlier(4))])
            .any(|token| token == "=")
    }
}
