use symtrail_index::facts::{ExprId, Kind, Space, Span};

use super::declarations;
use crate::tree::Node;
use crate::walker::{UNKNOWN, Walker};

pub(super) fn visit(w: &mut Walker<'_>, node: Node<'_>) -> ExprId {
    match node.kind() {
        "type_identifier" => w.name(node, Space::Type),
        "nested_type_identifier" | "nested_identifier" => qualified(w, node),
        "predefined_type" => match node.text() {
            "string" => w.builtin("string"),
            "number" => w.builtin("number"),
            "boolean" => w.builtin("boolean"),
            _ => UNKNOWN,
        },
        "this_type" => w.this_type(),
        "generic_type" => {
            let generic = w.field(node, "name");
            w.apply_to(generic, node.field("type_arguments"))
        }
        "union_type" | "intersection_type" => {
            let (mut parts, mut rest) = (Vec::new(), node);
            while rest.is(node.kind()) && rest.children().count() == 2 {
                parts.push(rest.last());
                rest = rest.first();
            }
            parts.push(if rest.is(node.kind()) { rest.first() } else { rest });
            let parts = w.each(parts.into_iter().rev(), UNKNOWN);
            if node.is("union_type") { w.either(&parts) } else { w.both(&parts) }
        }
        "conditional_type" => w.scope(node, |w| w.one_of(node, &["consequence", "alternative"], UNKNOWN)),
        "infer_type" => {
            let id = w.declare(Kind::TypeParameter, node.first(), node);
            w.inherit(id, node.children().skip(1));
            UNKNOWN
        }
        "array_type" => {
            let element = w.visit(node.first());
            w.container("Array", &[element])
        }
        "tuple_type" => {
            let items = w.each(node.children().map(|item| item.field("type").or(item)), UNKNOWN);
            w.tuple(&items)
        }
        "type_query" | "literal_type" => {
            let value = w.visit(node.first());
            w.type_of(value)
        }
        "template_literal_type" | "index_type_query" => {
            w.children(node);
            w.builtin("string")
        }
        "lookup_type" => {
            let of = w.visit(node.first());
            let (of, key) = (w.instance(of), node.last());
            let member = index(w, of, if key.is("literal_type") { key.first() } else { key });
            w.type_of(member)
        }
        "function_type" | "constructor_type" => w.signature(node, |w| declarations::signature(w, node)),
        "object_type" if node.first().has("mapped_type_clause") => mapped(w, node),
        "object_type" => {
            let id = w.declare(Kind::Interface, Span::default(), node);
            w.members(id, node, |w| _ = w.children(node))
        }
        "type_annotation"
        | "parenthesized_type"
        | "readonly_type"
        | "optional_type"
        | "constraint"
        | "default_type"
        | "opting_type_annotation"
        | "omitting_type_annotation"
        | "adding_type_annotation" => w.visit(node.first()),
        _ => declarations::visit(w, node),
    }
}

fn qualified(w: &mut Walker<'_>, node: Node<'_>) -> ExprId {
    if node.is("identifier") {
        return w.name(node, Space::Type);
    }
    let of = w.deeper(|w| qualified(w, node.first()));
    w.member(of, node.last(), Space::Type)
}

/// `of[key]`.
pub(super) fn index(w: &mut Walker<'_>, of: ExprId, key: Node<'_>) -> ExprId {
    match key.text().parse() {
        Ok(index) => w.nth(of, index),
        _ if key.is("string") => w.member(of, key.first(), Space::Value),
        _ => {
            w.visit(key);
            w.implied(of, "__element")
        }
    }
}

/// One that maps `keyof T` to `T[K]` is taken for `T`, and any other for a record.
fn mapped(w: &mut Walker<'_>, node: Node<'_>) -> ExprId {
    let (signature, clause) = (node.first(), node.first().child("mapped_type_clause"));
    w.scope(node, |w| {
        w.declare(Kind::TypeParameter, clause.field("name"), clause);
        let keys = clause.field("type");
        let source = w.visit(if keys.is("index_type_query") { keys.first() } else { keys });
        w.field(clause, "alias");
        let value = w.field(signature, "type");
        if keys.is("index_type_query") { source } else { w.container("Record", &[source, value]) }
    })
}
