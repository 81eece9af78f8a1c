//! What binds variables to the parts of a value: patterns, loops and queries. A pattern *expects* its subject.

use symtrail_index::facts::{ExprId, Space};

use super::{declarations, element, operand};
use crate::tree::Node;
use crate::walker::{UNKNOWN, Walker};

pub(super) fn visit(w: &mut Walker<'_>, node: Node<'_>, subject: ExprId) -> ExprId {
    match node.kind() {
        "is_pattern_expression" => {
            let subject = operand(w, node.field("expression"), UNKNOWN);
            w.expecting(node.field("pattern"), subject);
            return w.literal("bool");
        }
        "switch_statement" | "switch_expression" => return switch(w, node, subject),
        "query_expression" => return w.scope(node, |w| query(w, node)),
        "declaration_expression"
        | "declaration_pattern"
        | "var_pattern"
        | "recursive_pattern"
        | "list_pattern"
        | "catch_declaration" => return binding(w, node, subject),
        "and_pattern" | "or_pattern" | "negated_pattern" | "parenthesized_pattern" => {
            w.each(node.children(), subject);
        }
        "property_pattern_clause" => {
            for part in node.children() {
                let value = property(w, subject, part.first().filter(|_| part.has(":")));
                w.expecting(part.last(), value);
            }
        }
        "positional_pattern_clause" | "parenthesized_variable_designation" => {
            for (index, part) in node.children().enumerate() {
                let value = w.nth(subject, index);
                match part.kind() {
                    "identifier" => bind(w, part, UNKNOWN, value),
                    "subpattern" => _ = w.expecting(part.last(), value),
                    _ => _ = w.expecting(part, value),
                }
            }
        }
        "foreach_statement" => w.scope(node, |w| {
            let (ty, source) = (w.field(node, "type"), operand(w, node.field("right"), UNKNOWN));
            let item = element(w, source);
            match node.field("left") {
                name if name.is("identifier") => _ = w.variable(name, node.field("body").start(), ty, item),
                parts => _ = w.expecting(parts, item),
            }
            w.field(node, "body");
        }),
        _ => declarations::visit(w, node),
    }
    UNKNOWN
}

/// Whether the left side of an assignment declares variables.
pub(super) fn declares(target: Node<'_>) -> bool {
    target.is("declaration_expression")
        || target.all("argument").any(|part| part.has("declaration_expression"))
}

fn bind(w: &mut Walker<'_>, name: Node<'_>, ty: ExprId, value: ExprId) {
    if name.is("identifier") && w.block.is_some() {
        w.variable(name, name.end(), ty, value);
    }
}

/// `Type { parts } name`, of which each piece may be missing.
fn binding(w: &mut Walker<'_>, node: Node<'_>, subject: ExprId) -> ExprId {
    let (ty, name) = (w.field(node, "type"), node.field("name"));
    let declared = w.instance(ty);
    let whole = declared.or(subject);
    let inner = if node.is("list_pattern") { element(w, whole) } else { whole };
    w.each(node.children().filter(|part| part.role().is_empty()), inner);
    bind(w, name, ty, subject);
    declared
}

/// `A.B` in `{ A.B: pattern }`.
fn property(w: &mut Walker<'_>, subject: ExprId, path: Node<'_>) -> ExprId {
    let of = match path.field("expression") {
        outer if outer.exists() => w.deeper(|w| property(w, subject, outer)),
        _ => subject,
    };
    w.member(of, path.field("name").or(path), Space::Value)
}

fn switch(w: &mut Walker<'_>, node: Node<'_>, expected: ExprId) -> ExprId {
    let first = node.field("value").or(node.tokens().next().unwrap_or(node.absent()));
    let (subject, mut results) = (operand(w, first, UNKNOWN), Vec::new());
    for arm in node.all("switch_expression_arm") {
        w.scope(arm, |w| {
            w.expecting(arm.first(), subject);
            w.visit(arm.child("when_clause"));
            results.push(w.expecting(arm.last(), expected));
        });
    }
    w.scope(node, |w| w.each(node.field("body").children().flat_map(Node::children), subject));
    w.either(&results)
}

fn query(w: &mut Walker<'_>, node: Node<'_>) -> ExprId {
    let mut result = UNKNOWN;
    for clause in node.children() {
        let (name, mut operands) =
            (clause.field("name"), clause.children().filter(|part| part.role().is_empty()));
        let mut next = |w: &mut Walker<'_>| operands.next().map_or(UNKNOWN, |operand| w.visit(operand));
        match clause.kind() {
            "from_clause" | "join_clause" | "let_clause" => {
                let (ty, source) = (w.field(clause, "type"), next(w));
                let value = if clause.is("let_clause") { source } else { element(w, source) };
                bind(w, name, ty, value);
                w.each(operands.filter(|part| !part.is("join_into_clause")), UNKNOWN);
                let group = w.holding("IEnumerable", &[value]);
                bind(w, clause.child("join_into_clause").field("name"), UNKNOWN, group);
            }
            "select_clause" => result = next(w),
            "group_clause" => {
                let (item, key) = (next(w), next(w));
                result = w.holding("IGrouping", &[key, item]);
            }
            // The name after `into`.
            "identifier" => bind(w, clause, UNKNOWN, result),
            _ => _ = w.visit(clause),
        }
    }
    w.holding("IEnumerable", &[result])
}
