//! What all languages share: it walks a tree with a language's visitor, and collects the facts.
//!
//! A visitor returns the expression for a node. It is told what value the node's place *expects*,
//! which gives a closure its parameters' types, and a literal its fields.

mod bind;
mod declare;
mod exprs;
mod guards;
mod prune;

use foldhash::HashMap;
use symtrail_index::facts::{DeclId, ExprId, Facts, Head, Outcome, Span};

use crate::extract::MAX_PARSED_BYTES;
use crate::languages::{self, Language};
use crate::tree::{Excerpt, Node, Tree};

/// The worker's stack has room for this many levels.
const MAX_DEPTH: u32 = 10_000;

pub(crate) const UNKNOWN: ExprId = ExprId::UNKNOWN;

pub(crate) struct Walker<'s> {
    pub(crate) language: &'static Language,
    pub(crate) text: &'s str,
    pub(crate) facts: Facts,
    pub(crate) includes: Vec<String>,
    /// What new declarations are part of.
    pub(crate) parent: DeclId,
    /// Where new declarations can be seen, if they are local.
    pub(crate) block: Option<Span>,
    /// For languages that declare a variable by assigning to it: those so far, by a number for their scope.
    pub(crate) assigned: HashMap<(u32, &'s str), DeclId>,
    /// Blocks that were left empty for the parser, to be parsed apart, by where they start.
    pub(crate) set_aside: HashMap<u32, Excerpt>,
    frame: declare::Frame,
    locals: Vec<bind::Local>,
    words: HashMap<String, Span>,
    builtins: HashMap<&'static str, (ExprId, ExprId)>,
    depth: u32,
    outcome: Outcome,
}

impl<'s> Walker<'s> {
    pub(crate) fn new(language: &'static Language, text: &'s str) -> Self {
        let (includes, assigned, frame, locals, words, builtins) = Default::default();
        Self {
            language,
            text,
            facts: Facts::empty(text.len()),
            includes,
            parent: DeclId::FILE,
            block: None,
            assigned,
            set_aside: HashMap::default(),
            frame,
            locals,
            words,
            builtins,
            depth: 0,
            outcome: Outcome::Parsed,
        }
    }

    pub(crate) fn read_text(&mut self) {
        self.read(self.text.as_bytes());
    }

    /// Walks `source`, which is the text with parts of it changed in place.
    pub(crate) fn read(&mut self, source: &[u8]) {
        self.read_placed(source, |offset| offset as u32);
    }

    /// Walks the text, or else what `mend` changes it to in place, if only that is valid.
    pub(crate) fn read_or_mended(&mut self, mend: fn(&str) -> Vec<u8>) {
        if self.text.len() > MAX_PARSED_BYTES {
            return self.read_text();
        }
        let (language, text) = (self.language, self.text);
        let parse = |source: &[u8]| Tree::parse(language, source, text, |offset| offset as u32);
        let plain = parse(text.as_bytes());
        let mended = plain.has_error.then(|| parse(&mend(text))).filter(|tree| !tree.has_error);
        self.visit(mended.unwrap_or(plain).root());
    }

    pub(crate) fn read_excerpt(&mut self, excerpt: &Excerpt) {
        self.read_placed(&excerpt.bytes, |offset| excerpt.places.get(offset).copied().unwrap_or_default());
    }

    fn read_placed(&mut self, source: &[u8], place: impl Fn(usize) -> u32) {
        if source.len() > MAX_PARSED_BYTES {
            self.outcome = Outcome::TooLarge;
        } else {
            self.visit(Tree::parse(self.language, source, self.text, place).root());
        }
    }

    /// Parses part of the text anew, between `before` and `after`. None if it is not valid there.
    pub(crate) fn reparse(&self, before: &str, part: Span, after: &str) -> Option<Tree<'s>> {
        let source = [before, self.text.get(part.range())?, after].concat();
        let place =
            |offset: usize| (part.start + offset as u32).saturating_sub(before.len() as u32).min(part.end);
        Some(Tree::parse(self.language, source.as_bytes(), self.text, place)).filter(|tree| !tree.has_error)
    }

    pub(crate) fn finish(mut self) -> Result<(Head, Facts), Outcome> {
        if self.outcome != Outcome::Parsed {
            return Err(self.outcome);
        }
        bind::bind(&mut self.facts, self.text, self.locals);
        prune::prune(&mut self.facts, self.text.len());
        let grammar = languages::grammar_of(self.language);
        Ok((Head { grammar, outcome: self.outcome, includes: self.includes, package: None }, self.facts))
    }

    #[inline]
    pub(crate) fn visit(&mut self, node: Node<'_>) -> ExprId {
        self.expecting(node, UNKNOWN)
    }

    pub(crate) fn expecting(&mut self, node: Node<'_>, expected: ExprId) -> ExprId {
        if !node.is_named() {
            return UNKNOWN;
        }
        self.deeper(|walker| (walker.language.visit)(walker, node, expected))
    }

    /// Every recursion over nodes goes through this, so that none can overflow the stack.
    #[inline]
    pub(crate) fn deeper<T: Default>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        if self.depth >= MAX_DEPTH {
            self.outcome = Outcome::TooDeep;
        }
        if self.outcome != Outcome::Parsed {
            return T::default();
        }
        self.depth += 1;
        let result = work(self);
        self.depth -= 1;
        result
    }

    pub(crate) fn field(&mut self, node: Node<'_>, role: &str) -> ExprId {
        self.visit(node.field(role))
    }

    /// For a node that is worth nothing itself.
    pub(crate) fn children(&mut self, node: Node<'_>) -> ExprId {
        node.children().for_each(|child| _ = self.visit(child));
        UNKNOWN
    }

    /// For a node that is worth what its child `inner` is.
    pub(crate) fn same_as(&mut self, node: Node<'_>, inner: Node<'_>, expected: ExprId) -> ExprId {
        let mut value = UNKNOWN;
        for child in node.children() {
            if child == inner {
                value = self.expecting(child, expected);
            } else {
                self.visit(child);
            }
        }
        value
    }

    pub(crate) fn each<'t>(
        &mut self,
        nodes: impl Iterator<Item = Node<'t>>,
        expected: ExprId,
    ) -> Vec<ExprId> {
        nodes.map(|node| self.expecting(node, expected)).collect()
    }

    pub(crate) fn spelling(&self, span: Span) -> &'s str {
        self.text.get(span.range()).unwrap_or_default()
    }
}
