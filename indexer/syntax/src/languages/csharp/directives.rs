//! The grammar skips the later branches of an `#if`. With the directives blanked, it reads them all.

use crate::extract::MAX_PARSED_BYTES;
use crate::tree::Tree;
use crate::walker::Walker;

pub(super) fn read(w: &mut Walker<'_>) {
    if w.text.len() > MAX_PARSED_BYTES || !w.text.contains("#if") {
        return w.read_text();
    }
    let tree = Tree::parse(w.language, &without_conditions(w.text, true), w.text, |offset| offset as u32);
    // Branches that hold parts of one declaration are not valid in a row.
    match tree.has_error {
        true => w.read(&without_conditions(w.text, false)),
        false => _ = w.visit(tree.root()),
    }
}

fn without_conditions(text: &str, keeps_later_branches: bool) -> Vec<u8> {
    // For each open `#if`, whether its first branch is over.
    let (mut source, mut open) = (Vec::with_capacity(text.len()), Vec::new());
    let mut later = 0usize;
    for line in text.split_inclusive('\n') {
        let directive =
            line.trim_start_matches([' ', '\t', '\u{feff}']).strip_prefix('#').unwrap_or_default();
        let word = directive.trim_start().split(|letter: char| !letter.is_alphabetic()).next();
        let is_condition = matches!(word, Some("if" | "elif" | "else" | "endif"));
        match (word, open.last_mut()) {
            (Some("if"), _) => open.push(false),
            (Some("elif" | "else"), Some(is_over)) => later += usize::from(!std::mem::replace(is_over, true)),
            (Some("endif"), _) => later -= usize::from(open.pop() == Some(true)),
            _ => {}
        }
        let is_blanked = is_condition || (later > 0 && !keeps_later_branches);
        source.extend(line.bytes().map(|byte| if is_blanked && byte != b'\n' { b' ' } else { byte }));
    }
    source
}
