//! The first binding of a name in a function, class or file declares it. Later ones are uses.

use symtrail_index::facts::{Decl, DeclId, Expr, ExprId, Flags, Kind, Space, Span};

use super::{annotation, last_name, pair_of};
use crate::tree::Node;
use crate::walker::{UNKNOWN, Walker};

pub(super) fn visit(w: &mut Walker<'_>, node: Node<'_>) -> ExprId {
    match node.kind() {
        "assignment" => return assignment(w, node),
        "named_expression" => {
            let value = w.field(node, "value");
            bind(w, node.field("name"), node, UNKNOWN, value);
            return value;
        }
        "for_statement" => {
            let item = item_of(w, node);
            bind(w, node.field("left"), node.field("right"), UNKNOWN, item);
            w.field(node, "body");
            w.field(node, "alternative");
        }
        "as_pattern" => {
            let is_with = node.ancestors().take(2).any(|outer| outer.is("with_item"));
            let given = w.visit(node.first());
            let value = match (is_with, w.facts[given]) {
                (true, _) if node.ancestors().take(4).any(|outer| outer.has("async")) => {
                    w.invoke(given, &["__aenter__"])
                }
                (true, _) => w.invoke(given, &["__enter__"]),
                (_, Expr::Tuple(classes)) => {
                    let either = w.add(Expr::Either(classes));
                    w.instance(either)
                }
                _ => w.instance(given),
            };
            bind(w, node.field("alias").first().or(node.last()), node, UNKNOWN, value);
        }
        "global_statement" | "nonlocal_statement" => {
            for name in node.children() {
                w.assigned.insert((w.parent.0, w.spelling(name.span())), DeclId::FILE);
                w.visit(name);
            }
        }
        "class_pattern" => {
            let class = dotted(w, node.first());
            let value = w.instance(class);
            for part in node.children().skip(1).map(Node::first) {
                let is_keyword = part.is("keyword_pattern");
                let field = if is_keyword { w.member(value, part.first(), Space::Any) } else { UNKNOWN };
                match if is_keyword { part.nth(1) } else { part } {
                    name if name.is("dotted_name") && !name.has(".") => {
                        bind(w, name.first(), name, UNKNOWN, field)
                    }
                    other => _ = w.visit(other),
                }
            }
            let statement = node.ancestors().nth(3).filter(|outer| outer.is("match_statement"));
            if let Some(subject) = statement.map(|statement| statement.field("subject")) {
                let variable = w.name(subject, Space::Any);
                w.refine(subject, variable, class, node.parent().parent().span());
            }
            return class;
        }
        "case_pattern" => return w.visit(node.first()),
        "dotted_name" if node.has(".") => return dotted(w, node),
        "dotted_name" | "splat_pattern" => bind(w, node.first(), node, UNKNOWN, UNKNOWN),
        _ => _ = w.children(node),
    }
    UNKNOWN
}

fn dotted(w: &mut Walker<'_>, node: Node<'_>) -> ExprId {
    let first = w.name(node.first(), Space::Any);
    node.children().skip(1).fold(first, |of, name| w.member(of, name, Space::Any))
}

fn item_of(w: &mut Walker<'_>, clause: Node<'_>) -> ExprId {
    let iterable = w.field(clause, "right");
    w.invoke(
        iterable,
        if clause.has("async") { &["__aiter__", "__anext__"] } else { &["__iter__", "__next__"] },
    )
}

fn assignment(w: &mut Walker<'_>, node: Node<'_>) -> ExprId {
    let (left, right) = (node.field("left"), node.field("right"));
    let function = right.field("function");
    if left.is("identifier") && matches!(last_name(function), "TypeVar" | "ParamSpec") {
        let id = w.declare(Kind::TypeParameter, left, node);
        w.visit(function);
        for argument in right.field("arguments").children().skip(1) {
            let bound = annotation(w, argument.field("value").or(argument));
            w.extend(id, &[bound]);
        }
        return UNKNOWN;
    }
    if left.text() == "__all__" {
        right.all("string").for_each(|name| _ = w.name(name.child("string_content"), Space::Any));
    }
    let ty = w.field(node, "type");
    let is_alias = node.field("type").text().ends_with("TypeAlias")
        || (w.block.is_none()
            && right.is("subscript")
            && left.text().trim_start_matches('_').starts_with(char::is_uppercase)
            && last_name(right.first()).starts_with(char::is_uppercase)
            && last_name(right.first()).contains(char::is_lowercase));
    let expected = w.instance(ty);
    let value = if is_alias { annotation(w, right) } else { w.expecting(right, expected) };
    bind(w, left, node, ty, value);
    value
}

/// Binds `target` in `statement`, after which it has the value.
fn bind(w: &mut Walker<'_>, target: Node<'_>, statement: Node<'_>, ty: ExprId, value: ExprId) {
    match target.kind() {
        "identifier" => variable(w, target, statement, ty, value),
        "attribute" if is_own_attribute(w, target) => attribute(w, target, ty, value),
        "pattern_list" | "tuple_pattern" | "list_pattern" | "tuple" | "list" => {
            for (index, part) in target.children().enumerate() {
                let value = w.nth(value, index);
                w.deeper(|w| bind(w, part, statement, UNKNOWN, value));
            }
        }
        "list_splat_pattern" => variable(w, target.first(), statement, UNKNOWN, UNKNOWN),
        _ => _ = w.visit(target),
    }
}

fn variable(w: &mut Walker<'_>, name: Node<'_>, statement: Node<'_>, ty: ExprId, value: ExprId) {
    let key = (w.parent.0, w.spelling(name.span()));
    let Some(&first) = w.assigned.get(&key) else {
        let kind = match w.facts[w.parent].kind {
            Kind::Class | Kind::Enum | Kind::Interface => Kind::Field,
            Kind::File if !key.1.contains(char::is_lowercase) => Kind::Constant,
            _ => Kind::Variable,
        };
        let id = w.declare(kind, name, if statement.is("assignment") { statement } else { name });
        (w.facts[id].ty, w.facts[id].value) = (ty, value);
        w.assigned.insert(key, id);
        return;
    };
    let variable = w.visit(name);
    if first != DeclId::FILE && w.block.is_some() {
        // Until its block ends, the variable has just this value.
        let block = statement.ancestors().find(|outer| outer.is("block") || outer.is("for_statement"));
        let (ty, end) = (ty.or(w.type_of(value)), block.map_or(0, Node::end));
        w.refine(name, variable, ty, Span { start: statement.end(), end });
    }
    widen(w, first, ty, value);
}

/// A declaration without a type has any value that it is ever given.
fn widen(w: &mut Walker<'_>, id: DeclId, ty: ExprId, value: ExprId) {
    let Decl { kind, ty: declared, value: earlier, .. } = w.facts[id];
    if !declared.is_known() && matches!(kind, Kind::Variable | Kind::Field | Kind::Constant) {
        (w.facts[id].ty, w.facts[id].value) = (ty, w.either(&[earlier, value]));
    }
}

fn is_own_attribute(w: &Walker<'_>, target: Node<'_>) -> bool {
    let first = w.assigned.get(&(w.parent.0, target.field("object").text()));
    first.is_some_and(|&id| w.facts[id].is(Flags::RECEIVER))
}

fn attribute(w: &mut Walker<'_>, target: Node<'_>, ty: ExprId, value: ExprId) {
    let (class, name) = (w.facts[w.parent].parent, target.field("attribute").span());
    let key = (class.0, w.spelling(name));
    w.visit(target);
    if let Some(&first) = w.assigned.get(&key) {
        return widen(w, first, ty, value);
    }
    let id = DeclId(w.facts.decls.len() as u32);
    w.facts.decls.push(Decl {
        ty,
        value,
        flags: Flags::ASSIGNED,
        ..Decl::new(Kind::Field, name, name, class)
    });
    w.assigned.insert(key, id);
}

pub(super) fn comprehension(w: &mut Walker<'_>, node: Node<'_>) -> ExprId {
    let body = node.field("body");
    for clause in node.children().filter(|&clause| clause != body) {
        if clause.is("for_in_clause") {
            let item = item_of(w, clause);
            own_variables(
                w,
                clause.field("left"),
                item,
                [body.span(), Span { start: clause.end(), end: node.end() }],
            );
        } else {
            w.visit(clause);
        }
    }
    match pair_of(w, body) {
        pair if body.is("pair") => w.holding("dict", &pair),
        [item, _] => w.holding("list", &[item]),
    }
}

/// A comprehension's variables are seen before their clause and after it, but not in it.
fn own_variables(w: &mut Walker<'_>, target: Node<'_>, value: ExprId, visible: [Span; 2]) {
    if target.is("identifier") {
        let id = w.scope(visible[1], |w| w.variable(target, visible[1].start, UNKNOWN, value));
        return w.show(id, visible[0]);
    }
    for (index, part) in target.children().enumerate() {
        let value = w.nth(value, index);
        w.deeper(|w| own_variables(w, part, value, visible));
    }
}
