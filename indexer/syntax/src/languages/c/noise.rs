//! Macros derail the parser: those that only decorate a declaration, such as `API` in `class API Db`,
//! and those whose arguments are no expressions. They are told by their spelling and their
//! neighbours, recorded as uses, and blanked.

use symtrail_index::facts::{DeclId, Flags, Space};

use super::directives::words;
use super::lexer::{Lexeme, Token, is_keyword, is_primitive, is_specifier};
use crate::tree::Excerpt;
use crate::walker::Walker;

/// The longest arguments that a macro is taken to have.
const MAX_ARGUMENT_TOKENS: usize = 256;
/// The words of which only decorations are named.
const DECORATIONS: [&str; 9] =
    ["INLINE", "CONSTEXPR", "NODISCARD", "DEPRECATED", "NORETURN", "NOTHROW", "UNUSED", "ATTR", "EXPORT"];

pub(super) fn is_cpp(text: &str, tokens: &[Token]) -> bool {
    tokens.windows(3).any(|three| {
        let word = &text[three[0].span.range()];
        match (three[0].lexeme, three[1].lexeme, three[2].lexeme) {
            (Lexeme::Word, Lexeme::Mark(b'<'), _) => word == "template",
            (Lexeme::Word, Lexeme::Word, Lexeme::Mark(b'{' | b':') | Lexeme::Word) => {
                matches!(word, "namespace" | "class")
            }
            (Lexeme::Word, Lexeme::Mark(b':'), Lexeme::Mark(b':')) => word == "std",
            _ => false,
        }
    })
}

/// The code's tokens without the noise. Function bodies are set aside, so that an error in one stays in it.
pub(super) fn quiet_source(w: &mut Walker<'_>, tokens: &[Token]) -> Excerpt {
    let (mut outline, mut body, mut semicolon) = (Excerpt::default(), Excerpt::default(), None);
    let mut scan = Scan {
        text: w.text,
        tokens,
        kept: Vec::new(),
        function_depth: None,
        depth: 0,
        parentheses: Vec::new(),
    };
    let mut index = 0;
    while let Some(&token) = tokens.get(index) {
        let (word, was_in_function) = (scan.word(index), scan.function_depth.is_some());
        let source = if was_in_function { &mut body } else { &mut outline };
        if semicolon.take_if(|end| *end <= index).is_some() {
            source.push(";", tokens[index - 1].span.end - 1);
        }
        if let Some((end, stand_in)) =
            Some(word).filter(|word| !word.is_empty()).and_then(|_| scan.noise(index))
        {
            record(w, &tokens[index..end]);
            source.push(stand_in, token.span.start);
            index = end;
            continue;
        }
        let spelling = scan.spelling(index);
        source.push(spelling, token.span.start);
        semicolon = semicolon.or_else(|| scan.loop_end(index));
        scan.keep(index);
        match (was_in_function, scan.function_depth.is_some()) {
            (false, true) => body.push(spelling, token.span.start),
            (true, false) => {
                outline.push(spelling, token.span.start);
                w.set_aside.insert(body.places[0], std::mem::take(&mut body));
            }
            _ => {}
        }
        index += 1;
    }
    // A body that never ends is no body.
    outline.bytes.extend(body.bytes.iter().skip(1));
    outline.places.extend(body.places.iter().skip(1));
    outline
}

fn record(w: &mut Walker<'_>, noise: &[Token]) {
    let first = w.spelling(noise[0].span);
    w.mark(DeclId::FILE, Flags::IN_HIDDEN_NAMESPACE.when(first.contains("NAMESPACE")));
    let ("struct", [_, tag, _, member]) = (first, noise) else { return words(w, noise, &[]) };
    let ty = w.name(tag.span, Space::Tag);
    let holder = w.instance(ty);
    w.member(holder, member.span, Space::Case);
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
    /// For each parenthesis that is open, whether it follows a name in a function's body.
    parentheses: Vec<bool>,
}

impl<'a> Scan<'a> {
    fn spelling(&self, index: usize) -> &'a str {
        self.tokens.get(index).and_then(|token| self.text.get(token.span.range())).unwrap_or_default()
    }

    fn is(&self, index: usize, lexeme: Lexeme) -> bool {
        self.tokens.get(index).is_some_and(|token| token.lexeme == lexeme)
    }

    fn word(&self, index: usize) -> &'a str {
        if self.is(index, Lexeme::Word) { self.spelling(index) } else { "" }
    }

    fn is_name(&self, index: usize) -> bool {
        self.is(index, Lexeme::Word) && !is_keyword(self.spelling(index))
    }

    fn is_string(&self, index: usize) -> bool {
        self.is(index, Lexeme::Literal) && self.spelling(index).starts_with('"')
    }

    /// The token that was kept `distance` tokens ago.
    fn earlier(&self, distance: usize) -> usize {
        self.kept.len().checked_sub(distance).map_or(usize::MAX, |index| self.kept[index])
    }

    fn before(&self, distance: usize) -> &'a str {
        self.spelling(self.earlier(distance))
    }

    fn ends_type(&self, distance: usize) -> bool {
        self.is_name(self.earlier(distance)) || is_primitive(self.before(distance))
    }

    fn starts_statement(&self) -> bool {
        matches!(self.before(1), "" | ";" | "{" | "}" | ":")
    }

    fn keep(&mut self, index: usize) {
        match self.tokens[index].lexeme {
            Lexeme::Mark(b'{') => {
                if matches!(self.before(1), ")" | "const" | "noexcept" | "override") {
                    self.function_depth.get_or_insert(self.depth);
                }
                self.depth += 1;
            }
            Lexeme::Mark(b'}') => {
                self.depth = self.depth.saturating_sub(1);
                self.function_depth.take_if(|depth| *depth >= self.depth);
            }
            Lexeme::Mark(b'(') => {
                self.parentheses.push(self.is_name(self.earlier(1)) && self.function_depth.is_some())
            }
            Lexeme::Mark(b')') => _ = self.parentheses.pop(),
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

    /// The token before which a semicolon makes a statement of a macro that heads a loop.
    fn loop_end(&self, index: usize) -> Option<usize> {
        if self.function_depth.is_none()
            || !self.is(index + 1, Lexeme::Mark(b'('))
            || !self.starts_statement()
            || !self.is_name(index)
        {
            return None;
        }
        let end = self.after_arguments(index)?;
        matches!(self.tokens.get(end)?.lexeme, Lexeme::Word | Lexeme::Mark(b'{' | b'}')).then_some(end)
    }

    /// If the word at `index` starts noise: the index after that, and what the parser gets in its place.
    fn noise(&self, index: usize) -> Option<(usize, &'static str)> {
        let word = self.word(index);
        // A type among a call's arguments, perhaps with one of its members.
        if word == "struct" && self.parentheses.last() == Some(&true) && self.is_name(index + 1) {
            let has_member =
                self.spelling(index + 2) == "," && self.is_name(index + 3) && self.spelling(index + 4) == ")";
            return matches!(self.spelling(index + 2), "," | ")")
                .then_some((index + if has_member { 4 } else { 2 }, "0"));
        }
        let may_be_statement = self.function_depth.is_none()
            && self.depth == 0
            && self.starts_statement()
            && self.is(index + 1, Lexeme::Mark(b'('));
        if !(is_macro(word) || may_be_statement && self.is_name(index)) {
            return None;
        }
        let end = self.after_arguments(index)?;
        let (has_arguments, next) = (end > index + 1, self.spelling(end));
        match self.before(1) {
            // Outside all braces, a call is a macro's.
            _ if !is_macro(word) => {
                let is_alone = next == ";"
                    || self
                        .tokens
                        .get(end)
                        .is_none_or(|next| next.starts_line && next.lexeme == Lexeme::Word);
                is_alone.then_some((end, ""))
            }
            "if" => Some((index + 1, "")),
            _ if self.is_string(self.earlier(1)) && self.before(2) != "extern" || self.is_string(end) => {
                Some((end, ""))
            }
            "," | "<" if has_arguments && next == ">" && self.function_depth.is_none() => Some((end, "int")),
            _ => self.decorates(index, end).then_some((end, "")),
        }
    }

    /// Whether the macro at `index`, whose arguments end before `end`, only decorates.
    fn decorates(&self, index: usize, end: usize) -> bool {
        let (word, has_arguments) = (self.word(index), end > index + 1);
        let (previous, next) = (self.before(1), self.spelling(end));
        let (is_reserved, is_in_function) = (word.starts_with("__"), self.function_depth.is_some());
        match previous {
            _ if matches!(word, "__attribute__" | "__attribute" | "__declspec" | "__extension__") => true,
            "class" | "struct" | "union" | "enum" => {
                let is_head = matches!(self.spelling(end + 1), "{" | ":" | "final")
                    || is_macro(next) && self.is_name(end + 1);
                self.is_name(end) && (is_head || previous == "class" && self.spelling(end + 1) == ";")
            }
            _ if is_in_function && has_arguments => false,
            // A statement without a semicolon.
            ";" | "{" | "}" | ":"
                if is_in_function
                    && self.tokens.get(end).is_some_and(|next| next.starts_line)
                    && self.tokens[index].starts_line =>
            {
                next == "{" || self.is(end, Lexeme::Word)
            }
            // Before a declaration's own words.
            _ if self.is(end, Lexeme::Word)
                && DECORATIONS.iter().any(|part| word.contains(part))
                && (word.contains('_') || is_reserved)
                && !self.is_declarator(end) =>
            {
                true
            }
            _ if is_specifier(next) || is_primitive(next) || next == "~" => {
                !matches!(previous, "(" | "," | "=") || !has_arguments
            }
            _ if next == "const"
                && (self.is_name(end + 1) && !self.is_declarator(end + 1)
                    || is_primitive(self.word(end + 1))) =>
            {
                true
            }
            // Between a type and its name.
            _ if !has_arguments
                && (self.ends_type(1) || previous == "*")
                && self.is_name(end)
                && !is_macro(next) =>
            {
                true
            }
            _ if !has_arguments
                && self.ends_type(1)
                && (next == "*" && !is_macro(previous) || (next == "*" || is_macro(next)) && is_reserved) =>
            {
                true
            }
            // After a declarator.
            ")" | "]" | "const" | "noexcept" | "override"
                if matches!(next, ";" | "{" | "=" | "const" | "override") || is_macro(next) =>
            {
                let is_cast = previous == ")" && self.before(4) == "=";
                (previous != "const" || self.before(2) == ")") && !is_in_function && !is_cast
            }
            "}" if is_reserved && (matches!(next, ";" | "=") || is_macro(next)) => !is_in_function,
            _ if self.is_name(self.earlier(1)) && matches!(next, ";" | "=" | "," | ")" | "{") => {
                let is_after_type = self.ends_type(2)
                    || matches!(self.before(2), "*" | ">" | "&")
                    || self.before(2) == "const" && self.before(3) == "*";
                is_after_type && (is_reserved || has_arguments || is_primitive(self.before(2)))
            }
            // Before a type and its name. Of two reserved words before a star, the first is the type.
            _ if self.is_name(end) && self.declares(end) => {
                !(is_reserved && next.starts_with("__") && self.spelling(end + 1) == "*")
            }
            // On a line of its own.
            _ if !is_in_function && (self.starts_statement() || previous == ">") => {
                let is_alone = self.tokens.get(end).is_none_or(|next| next.starts_line);
                let is_record = |distance| {
                    matches!(self.before(distance), "struct" | "union" | "class")
                        && self.before(distance + 1) != "enum"
                };
                let ends_part = matches!(next, "" | "namespace" | "public" | "private" | "protected")
                    || next == "}" && (previous != "{" || is_record(2) || is_record(3));
                is_alone && ends_part
                    || self.is(end, Lexeme::Word) && (has_arguments || is_alone && is_macro(next))
            }
            _ => false,
        }
    }

    /// Whether the name at `index` is that of a variable.
    fn is_declarator(&self, index: usize) -> bool {
        matches!(self.spelling(index + 1), ";" | "=" | "," | ")" | "[")
    }

    /// Whether the name at `index` is a type, with a declarator after it.
    fn declares(&self, index: usize) -> bool {
        match self.spelling(index + 1) {
            "*" | "&" | "<" | "operator" => true,
            // Before `A::b(`, a word is the type that it returns.
            ":" => self.spelling(index + 2) == ":" && self.spelling(index + 4) != "(",
            "(" => {
                self.is_name(index + 2) && self.spelling(index + 3) == ")" && self.spelling(index + 4) == "("
            }
            _ => self.is_name(index + 1) && !self.word(index + 1).starts_with("__"),
        }
    }
}
