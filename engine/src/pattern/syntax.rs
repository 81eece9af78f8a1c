//! From a regex's text to the tree that is matched.

use std::convert::Infallible;

use regex_syntax::ast::{self, Ast, ClassSetItem, Flag};
use regex_syntax::hir::translate::TranslatorBuilder;
use regex_syntax::hir::{
    Class, ClassBytes, ClassBytesRange, ClassUnicode, ClassUnicodeRange, Hir, HirKind, Look, Repetition,
};

use crate::error::{Error, Result};
use crate::refuse;

/// About 20,000 plain characters, or 500 of `\w`, once repetitions are written out.
const MAX_SIZE: u64 = 400_000;
const ATOM_SIZE: u64 = 16;
const MAX_NESTING: u32 = 100;

/// Returns the tree, and whether it has to be matched against whole files.
pub(super) fn parse(text: &str, match_case: bool) -> Result<(Hir, bool)> {
    let invalid = |cause: &dyn std::fmt::Display| {
        let shown = &text[..text.floor_char_boundary(200)];
        Error::Request(format!(
            "the regex `{shown}` is not valid: {cause}; to find that very text, use a literal"
        ))
    };
    let mut parser = ast::parse::ParserBuilder::new().nest_limit(MAX_NESTING).build();
    let tree = parser.parse(text).map_err(|error| invalid(error.kind()))?;
    let mut translator = TranslatorBuilder::new().case_insensitive(!match_case).multi_line(true).build();
    let hir = translator.translate(text, &tree).map_err(|error| invalid(error.kind()))?;
    if size(&hir) > MAX_SIZE {
        refuse!(
            "the pattern is past the size limit of about 20,000 characters, or 500 of `\\w`, with repetitions written out"
        )
    }
    let Ok(spans_lines) = ast::visit(&tree, LineFeedFinder::default());
    let needs_whole_file = spans_lines || hir.properties().look_set().contains_anchor_haystack();
    Ok((if spans_lines { hir } else { within_lines(&hir) }, needs_whole_file))
}

/// A tree that matches just as `hir` does, in ASCII text.
pub(super) fn for_ascii(hir: &Hir) -> Hir {
    map_leaves(hir, &|leaf| match leaf.kind() {
        HirKind::Class(Class::Unicode(class)) => {
            let mut ascii = ClassUnicode::new([ClassUnicodeRange::new('\0', '\x7f')]);
            ascii.intersect(class);
            Hir::class(Class::Unicode(ascii))
        }
        HirKind::Look(look) => Hir::look(match look {
            Look::WordUnicode => Look::WordAscii,
            Look::WordUnicodeNegate => Look::WordAsciiNegate,
            Look::WordStartUnicode => Look::WordStartAscii,
            Look::WordEndUnicode => Look::WordEndAscii,
            Look::WordStartHalfUnicode => Look::WordStartHalfAscii,
            Look::WordEndHalfUnicode => Look::WordEndHalfAscii,
            other => *other,
        }),
        _ => leaf.clone(),
    })
}

pub(super) fn without_looks(hir: &Hir) -> Hir {
    map_leaves(hir, &|leaf| if let HirKind::Look(_) = leaf.kind() { Hir::empty() } else { leaf.clone() })
}

fn within_lines(hir: &Hir) -> Hir {
    map_leaves(hir, &|leaf| match leaf.kind() {
        HirKind::Class(class) => {
            let mut class = class.clone();
            match &mut class {
                Class::Unicode(class) => {
                    class.difference(&ClassUnicode::new([ClassUnicodeRange::new('\n', '\n')]))
                }
                Class::Bytes(class) => {
                    class.difference(&ClassBytes::new([ClassBytesRange::new(b'\n', b'\n')]))
                }
            }
            Hir::class(class)
        }
        // Only a class that leaves nothing else, such as `[^\S\t-\t\v-\u{3000}]`, gets here.
        HirKind::Literal(literal) if literal.0.contains(&b'\n') => Hir::fail(),
        _ => leaf.clone(),
    })
}

/// Rebuilds a tree with other leaves, and without its capture groups.
fn map_leaves(hir: &Hir, map: &impl Fn(&Hir) -> Hir) -> Hir {
    let each = |parts: &[Hir]| parts.iter().map(|part| map_leaves(part, map)).collect();
    match hir.kind() {
        HirKind::Capture(capture) => map_leaves(&capture.sub, map),
        HirKind::Repetition(repeated) => {
            Hir::repetition(Repetition { sub: Box::new(map_leaves(&repeated.sub, map)), ..*repeated })
        }
        HirKind::Concat(parts) => Hir::concat(each(parts)),
        HirKind::Alternation(parts) => Hir::alternation(each(parts)),
        HirKind::Empty | HirKind::Literal(_) | HirKind::Class(_) | HirKind::Look(_) => map(hir),
    }
}

/// Proportional to the size of the compiled regex.
fn size(hir: &Hir) -> u64 {
    let parts = hir.kind().subs().iter().map(size).fold(0, u64::saturating_add);
    match hir.kind() {
        HirKind::Literal(literal) => ATOM_SIZE * literal.0.len() as u64,
        HirKind::Class(Class::Unicode(class)) => ATOM_SIZE + class.ranges().len() as u64,
        HirKind::Repetition(repeated) => {
            parts.saturating_mul(repeated.max.unwrap_or(repeated.min).max(1).into())
        }
        _ => parts.max(ATOM_SIZE),
    }
}

/// Looks for `\n`, outside a negated class, or the flag `s`.
#[derive(Default)]
struct LineFeedFinder {
    found: bool,
    in_negated_class: bool,
}

impl ast::Visitor for LineFeedFinder {
    type Output = bool;
    type Err = Infallible;

    fn finish(self) -> std::result::Result<bool, Infallible> {
        Ok(self.found)
    }

    fn visit_pre(&mut self, node: &Ast) -> std::result::Result<(), Infallible> {
        let sets_s = |flags: &ast::Flags| flags.flag_state(Flag::DotMatchesNewLine) == Some(true);
        match node {
            Ast::Literal(literal) => self.found |= literal.c == '\n',
            Ast::Flags(set) => self.found |= sets_s(&set.flags),
            Ast::Group(group) => self.found |= group.flags().is_some_and(sets_s),
            Ast::ClassBracketed(class) => self.in_negated_class = class.negated,
            _ => {}
        }
        Ok(())
    }

    fn visit_class_set_item_pre(&mut self, item: &ClassSetItem) -> std::result::Result<(), Infallible> {
        self.found |=
            !self.in_negated_class && matches!(item, ClassSetItem::Literal(literal) if literal.c == '\n');
        Ok(())
    }
}
