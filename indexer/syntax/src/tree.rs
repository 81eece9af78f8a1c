//! A syntax tree, copied into one array. Visitors look at a node's children again and again, and
//! each such step in tree-sitter's own tree costs as much as copying it.

use std::cell::RefCell;

use symtrail_index::facts::Span;

use crate::languages::Language;

const NONE: u32 = u32::MAX;

pub(crate) struct Tree<'s> {
    text: &'s str,
    names: &'static Names,
    nodes: Vec<Entry>,
    pub(crate) has_error: bool,
}

/// A grammar's names for its kinds of nodes and their fields, by id.
pub(crate) struct Names {
    kinds: Vec<(String, bool)>,
    fields: Vec<String>,
}

#[derive(Clone, Copy)]
struct Entry {
    kind: u16,
    field: u16,
    span: Span,
    parent: u32,
    /// The index after its last descendant.
    end: u32,
}

/// A node, or the absence of one, which has no kind, text or children. That lets lookups chain.
#[derive(Clone, Copy)]
pub(crate) struct Node<'t> {
    tree: &'t Tree<'t>,
    index: u32,
}

/// Pieces of a text, put together for the parser.
#[derive(Default)]
pub(crate) struct Excerpt {
    pub(crate) bytes: Vec<u8>,
    /// Where each byte is from.
    pub(crate) places: Vec<u32>,
}

impl Excerpt {
    /// Adds `piece` as the text at `start`, after a space if there is a gap before that.
    pub(crate) fn push(&mut self, piece: &str, start: u32) {
        if let Some(&last) = self.places.last().filter(|&&last| last + 1 != start) {
            self.bytes.push(b' ');
            self.places.push(last);
        }
        self.bytes.extend_from_slice(piece.as_bytes());
        self.places.extend(start..start + piece.len() as u32);
    }
}

impl Names {
    pub(crate) fn of(grammar: &tree_sitter::Language) -> Self {
        let kind = |id| {
            (grammar.node_kind_for_id(id).unwrap_or_default().to_owned(), grammar.node_kind_is_named(id))
        };
        let field = |id| grammar.field_name_for_id(id).unwrap_or_default().to_owned();
        Self {
            kinds: (0..grammar.node_kind_count() as u16).map(kind).collect(),
            fields: (0..=grammar.field_count() as u16).map(field).collect(),
        }
    }
}

impl<'s> Tree<'s> {
    /// Parses `source`. `place` gives the byte of `text` that one of its bytes stands for.
    pub(crate) fn parse(
        language: &'static Language,
        source: &[u8],
        text: &'s str,
        place: impl Fn(usize) -> u32,
    ) -> Self {
        thread_local!(static PARSER: RefCell<tree_sitter::Parser> = RefCell::default());
        let grammar = (language.grammar)();
        let parsed = PARSER.with_borrow_mut(|parser| {
            parser.set_language(&grammar).expect("the grammars fit this version of tree-sitter");
            parser.parse(source, None).expect("nothing cancels a parse")
        });

        let (root, mut cursor, mut parent) = (parsed.root_node(), parsed.walk(), NONE);
        let mut nodes: Vec<Entry> = Vec::with_capacity(root.descendant_count());
        'nodes: loop {
            let (node, index) = (cursor.node(), nodes.len() as u32);
            let bytes = node.byte_range();
            // An extra that is no error is a comment, and an empty node was made up to mend an error.
            if index == 0 || (!bytes.is_empty() && (!node.is_extra() || node.is_error())) {
                let span = Span {
                    start: place(bytes.start),
                    end: (place(bytes.end.max(1) - 1) + 1).min(text.len() as u32),
                };
                let field = cursor.field_id().map_or(0, u16::from);
                nodes.push(Entry { kind: node.kind_id(), field, span, parent, end: index + 1 });
                if cursor.goto_first_child() {
                    parent = index;
                    continue;
                }
            }
            while !cursor.goto_next_sibling() {
                if !cursor.goto_parent() {
                    break 'nodes;
                }
                nodes[parent as usize].end = nodes.len() as u32;
                parent = nodes[parent as usize].parent;
            }
        }
        let names = language.names.get_or_init(|| Names::of(&grammar));
        Self { text, names, nodes, has_error: root.has_error() }
    }

    pub(crate) fn root(&self) -> Node<'_> {
        Node { tree: self, index: 0 }
    }
}

impl<'t> Node<'t> {
    #[inline]
    fn entry(self) -> Option<&'t Entry> {
        self.tree.nodes.get(self.index as usize)
    }

    fn at(self, index: u32) -> Self {
        Self { index, ..self }
    }

    pub(crate) fn absent(self) -> Self {
        self.at(NONE)
    }

    pub(crate) fn exists(self) -> bool {
        self.index != NONE
    }

    pub(crate) fn or(self, other: Self) -> Self {
        if self.exists() { self } else { other }
    }

    pub(crate) fn filter(self, holds: impl FnOnce(Self) -> bool) -> Self {
        if holds(self) { self } else { self.absent() }
    }

    #[inline]
    pub(crate) fn kind(self) -> &'static str {
        let names = self.tree.names;
        self.entry()
            .map_or("", |entry| names.kinds.get(usize::from(entry.kind)).map_or("ERROR", |(kind, _)| kind))
    }

    pub(crate) fn is(self, kind: &str) -> bool {
        self.kind() == kind
    }

    /// Keywords and punctuation are not named.
    #[inline]
    pub(crate) fn is_named(self) -> bool {
        let kinds = &self.tree.names.kinds;
        self.entry()
            .is_some_and(|entry| kinds.get(usize::from(entry.kind)).is_none_or(|(_, is_named)| *is_named))
    }

    /// The field of its parent that it fills.
    #[inline]
    pub(crate) fn role(self) -> &'static str {
        let names = self.tree.names;
        self.entry().map_or("", |entry| &names.fields[usize::from(entry.field)])
    }

    pub(crate) fn span(self) -> Span {
        self.entry().map_or(Span::default(), |entry| entry.span)
    }

    pub(crate) fn start(self) -> u32 {
        self.span().start
    }

    pub(crate) fn end(self) -> u32 {
        self.span().end
    }

    pub(crate) fn text(self) -> &'t str {
        self.tree.text.get(self.span().range()).unwrap_or_default()
    }

    pub(crate) fn parent(self) -> Self {
        self.at(self.entry().map_or(NONE, |entry| entry.parent))
    }

    pub(crate) fn ancestors(self) -> impl Iterator<Item = Self> {
        std::iter::successors(Some(self.parent()), |node| Some(node.parent()))
            .take_while(|node| node.exists())
    }

    /// The siblings before it, nearest first, if they are named.
    pub(crate) fn predecessors(self) -> impl Iterator<Item = Self> {
        let parent = self.parent().index;
        let previous = move |node: &Self| {
            let last =
                node.at(node.index.checked_sub(1).filter(|&index| node.exists() && index != parent)?);
            [last].into_iter().chain(last.ancestors()).find(|node| node.parent().index == parent)
        };
        std::iter::successors(previous(&self), previous).filter(|node| node.is_named())
    }

    /// All children, with keywords and punctuation.
    #[inline]
    pub(crate) fn tokens(self) -> impl Iterator<Item = Self> + Clone {
        let (mut next, end) = self.entry().map_or((0, 0), |entry| (self.index + 1, entry.end));
        std::iter::from_fn(move || {
            let child = (next < end).then(|| self.at(next))?;
            next = self.tree.nodes[next as usize].end;
            Some(child)
        })
    }

    #[inline]
    pub(crate) fn children(self) -> impl Iterator<Item = Self> + Clone {
        self.tokens().filter(|node| node.is_named())
    }

    pub(crate) fn first(self) -> Self {
        self.nth(0)
    }

    pub(crate) fn nth(self, index: usize) -> Self {
        self.children().nth(index).unwrap_or(self.absent())
    }

    pub(crate) fn last(self) -> Self {
        self.children().last().unwrap_or(self.absent())
    }

    #[inline]
    pub(crate) fn field(self, role: &str) -> Self {
        self.tokens().find(|node| node.role() == role).unwrap_or(self.absent())
    }

    pub(crate) fn fields(self, role: &'static str) -> impl Iterator<Item = Self> + Clone {
        self.children().filter(move |node| node.role() == role)
    }

    /// The first child of that kind, which may be a keyword.
    pub(crate) fn child(self, kind: &str) -> Self {
        self.tokens().find(|node| node.is(kind)).unwrap_or(self.absent())
    }

    pub(crate) fn all(self, kind: &'static str) -> impl Iterator<Item = Self> + Clone {
        self.children().filter(move |node| node.is(kind))
    }

    pub(crate) fn has(self, kind: &str) -> bool {
        self.child(kind).exists()
    }

    /// Whether a child is spelt so, as a modifier is.
    pub(crate) fn says(self, word: &str) -> bool {
        self.tokens().any(|node| node.text() == word)
    }
}

impl PartialEq for Node<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.index == other.index
    }
}

impl From<Node<'_>> for Span {
    fn from(node: Node<'_>) -> Self {
        node.span()
    }
}
