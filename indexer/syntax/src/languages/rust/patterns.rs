use symtrail_index::facts::{Expr, ExprId, Space};

use super::path;
use crate::tree::Node;
use crate::walker::{UNKNOWN, Walker};

/// The statements that match a value against patterns.
pub(super) fn visit(w: &mut Walker<'_>, node: Node<'_>, expected: ExprId) -> ExprId {
    let (pattern, source) = (node.field("pattern"), node.field("value"));
    let ty = w.field(node, "type");
    let declared = w.instance(ty);
    let value = w.expecting(source, declared);
    match node.kind() {
        "for_expression" => w.scope(node, |w| {
            let item = w.invoke(value, &["into_iter", "next", "unwrap"]);
            bind(w, pattern, item, source.end());
            w.field(node, "body");
        }),
        "match_expression" => {
            let arm = |arm: Node<'_>| {
                w.scope(arm, |w| {
                    let pattern = arm.field("pattern");
                    bind(w, pattern.tokens().next().unwrap_or(pattern), value, arm.start());
                    w.field(pattern, "condition");
                    w.expecting(arm.field("value"), expected)
                })
            };
            let values: Vec<ExprId> = node.field("body").children().map(arm).collect();
            return w.either(&values);
        }
        _ => {
            w.field(node, "alternative");
            // A type with a gap in it says less than the value does.
            let has_gap = node.field("type").text().contains("<_");
            let value = if has_gap { w.either(&[value, declared]) } else { declared.or(value) };
            bind(w, pattern, value, node.end());
        }
    }
    UNKNOWN
}

/// Declares the variables of `pattern`, to be seen from the offset `from`.
pub(super) fn bind(w: &mut Walker<'_>, pattern: Node<'_>, value: ExprId, from: u32) {
    w.deeper(|w| match pattern.kind() {
        "identifier" if !pattern.text().starts_with(char::is_uppercase) => {
            w.variable(pattern, from, UNKNOWN, value);
        }
        "tuple_struct_pattern" | "struct_pattern" | "tuple_pattern" => {
            let space = if pattern.is("struct_pattern") { Space::Type } else { Space::Value };
            let ty = path(w, pattern.field("type"), space);
            let whole = if ty.is_known() { w.add(Expr::As(value, ty)) } else { value };
            let parts =
                pattern.tokens().filter(|part| part.role() != "type" && (part.is_named() || part.is("_")));
            for (index, part) in parts.enumerate() {
                let name = part.filter(|part| part.is("field_pattern")).field("name");
                let value =
                    if name.exists() { w.member(whole, name, Space::Field) } else { w.nth(whole, index) };
                match part.field("pattern") {
                    inner if inner.exists() => bind(w, inner, value, from),
                    _ if name.exists() => _ = w.variable(name, from, UNKNOWN, value),
                    _ => bind(w, part, value, from),
                }
            }
        }
        "slice_pattern" => {
            let element = w.invoke(value, &["index"]);
            pattern.children().for_each(|part| bind(w, part, element, from));
        }
        "or_pattern" | "captured_pattern" | "ref_pattern" | "mut_pattern" | "reference_pattern" => {
            pattern.children().for_each(|part| bind(w, part, value, from));
        }
        _ => _ = w.visit(pattern),
    });
}
