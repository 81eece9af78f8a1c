//! Rust. References are left out of types, since a method call sees through them.

mod items;
mod macros;
mod patterns;

use symtrail_index::facts::{Dialect, Expr, ExprId, Flags, Modules, Space, Span};

use super::{Language, Prelude};
use crate::tree::Node;
use crate::walker::{UNKNOWN, Walker};

const DIALECT: Dialect = Dialect {
    standard_packages: &["std", "core", "alloc"],
    root_type: Some("__Any"),
    forwarder: Some("deref"),
    predeclared: "Some None Ok Err self Self drop size_of size_of_val align_of align_of_val",
    manifests: &["Cargo.toml"],
    ..Dialect::named("Rust", Modules::Crates)
};
pub(super) static RUST: Language =
    Language::new(DIALECT, &["rs"], || tree_sitter_rust::LANGUAGE.into(), visit).with_prelude(&PRELUDE);
static PRELUDE: Prelude = Prelude::new(&RUST, include_str!("prelude.txt"));

fn visit(w: &mut Walker<'_>, node: Node<'_>, expected: ExprId) -> ExprId {
    match node.kind() {
        "identifier" | "scoped_identifier" | "self" => path(w, node, Space::Value),
        "type_identifier" | "scoped_type_identifier" | "primitive_type" => path(w, node, Space::Type),
        "field_expression" => {
            let (of, field) = (w.field(node, "value"), node.field("field"));
            match field.text().parse() {
                Ok(index) => w.nth(of, index),
                _ if node.role() == "function" => w.member(of, field, Space::Method),
                _ => w.member(of, field, Space::Field),
            }
        }
        "generic_function" | "generic_type" | "generic_type_with_turbofish" => {
            let generic = w.visit(node.first());
            let arguments =
                node.field("type_arguments").children().filter(|argument| !argument.is("lifetime"));
            let arguments = w.each(arguments, UNKNOWN);
            w.apply(generic, &arguments)
        }
        "call_expression" => {
            let callee = w.field(node, "function");
            let call = w.call(callee, node.field("arguments").children());
            // What these return is decided by where it goes.
            let is_inferred = [".into", "Default::default", ".collect"]
                .iter()
                .any(|end| node.first().text().ends_with(end));
            if is_inferred { w.either(&[expected, call]) } else { call }
        }
        "struct_expression" => structure(w, node),
        "closure_expression" => w.closure(node, node.field("body"), expected, |w| items::signature(w, node)),
        "try_expression" => {
            let inner = w.visit(node.first());
            w.invoke(inner, &["unwrap"])
        }
        "await_expression" => {
            let future = w.visit(node.first());
            w.through(future, "__awaited")
        }
        "index_expression" => {
            let container = w.same_as(node, node.first(), UNKNOWN);
            if node.last().is("range_expression") { container } else { w.invoke(container, &["index"]) }
        }
        "type_cast_expression" => {
            let ty = w.same_as(node, node.field("type"), UNKNOWN);
            w.instance(ty)
        }
        "tuple_expression" | "tuple_type" => {
            let item = |(index, item)| {
                let expected = w.nth(expected, index);
                w.expecting(item, expected)
            };
            let items: Vec<ExprId> = node.children().enumerate().map(item).collect();
            w.tuple(&items)
        }
        "array_expression" => {
            let element = w.same_as(node, node.first(), UNKNOWN);
            w.holding("__Slice", &[element])
        }
        "range_expression" => {
            let bound = w.same_as(node, node.first(), UNKNOWN);
            w.holding("Range", &[bound])
        }
        "string_literal" | "raw_string_literal" => w.literal("str"),
        "char_literal" => w.literal("char"),
        "boolean_literal" => w.literal("bool"),
        "assignment_expression" => {
            w.assignment(node.field("left"), node.field("right"));
            UNKNOWN
        }
        "return_expression" => w.returns(node.first()),
        "binary_expression" if node.says("|") || node.says("+") => w.same_as(node, node.first(), expected),
        "reference_expression"
        | "unary_expression"
        | "parenthesized_expression"
        | "unsafe_block"
        | "async_block"
        | "const_block"
        | "else_clause"
        | "reference_type"
        | "pointer_type"
        | "abstract_type"
        | "dynamic_type"
        | "bracketed_type"
        | "higher_ranked_trait_bound" => w.same_as(node, node.last(), expected),
        "expression_statement" if !node.has(";") => w.expecting(node.first(), expected),
        "block" => w.scope(node, |w| w.same_as(node, node.last(), expected)),
        "if_expression" | "while_expression" => {
            let (condition, body) =
                (node.field("condition"), node.field("consequence").or(node.field("body")));
            let value = w.scope(Span { start: condition.start(), end: body.end() }, |w| {
                w.visit(condition);
                w.expecting(body, expected)
            });
            let otherwise = w.expecting(node.field("alternative"), expected);
            w.either(&[value, otherwise])
        }
        "let_declaration" | "let_condition" | "for_expression" | "match_expression" => {
            patterns::visit(w, node, expected)
        }
        "macro_invocation" => macros::invocation(w, node, expected),

        "array_type" => {
            let element = w.same_as(node, node.field("element"), UNKNOWN);
            w.container("__Slice", &[element])
        }
        "bounded_type" | "qualified_type" => {
            let parts = w.each(node.children(), UNKNOWN);
            w.both(&parts)
        }
        "type_binding" => {
            let ty = w.field(node, "type");
            w.add(Expr::Named(node.field("name").span(), ty))
        }
        "function_type" => w.signature(node, |w| {
            for parameter in node.field("parameters").children() {
                let ty = w.visit(if parameter.is("parameter") { parameter.field("type") } else { parameter });
                w.parameter(Span::default(), parameter, ty, Flags::NONE);
            }
            w.field(node, "return_type")
        }),
        "lifetime" | "label" | "attribute_item" | "inner_attribute_item" => UNKNOWN,
        "visibility_modifier" => path(w, node.first(), Space::Type),
        _ => items::visit(w, node),
    }
}

/// A name, or names joined by `::`.
fn path(w: &mut Walker<'_>, node: Node<'_>, space: Space) -> ExprId {
    match node.kind() {
        "scoped_identifier" | "scoped_type_identifier" => {
            let of = match node.field("path") {
                head if head.exists() => w.deeper(|w| path(w, head, Space::Type)),
                _ => w.add(Expr::Root),
            };
            segment(w, of, node.field("name"), space)
        }
        "self" if space == Space::Value => w.name(node, space),
        "crate" | "metavariable" if node.text().ends_with("crate") => {
            let root = w.add(Expr::Root);
            w.member(root, Span { start: node.end() - "crate".len() as u32, end: node.end() }, Space::Type)
        }
        "self" | "super" => {
            let module = w.facts.ancestry(w.parent).find(|&id| w.facts[id].kind.is_module());
            let here = module.map_or(UNKNOWN, |module| w.add(Expr::Decl(module)));
            segment(w, here, node, space)
        }
        "identifier" | "type_identifier" if node.text() == "Self" => w.this_type(),
        "identifier" | "type_identifier" | "primitive_type" if node.text() != "_" => w.name(node, space),
        "type_identifier" | "identifier" => UNKNOWN,
        _ => w.visit(node),
    }
}

fn segment(w: &mut Walker<'_>, of: ExprId, name: Node<'_>, space: Space) -> ExprId {
    w.member(of, name, if matches!(name.text(), "self" | "super") { Space::Type } else { space })
}

fn structure(w: &mut Walker<'_>, node: Node<'_>) -> ExprId {
    let ty = path(w, node.field("name"), Space::Type);
    let call = w.derive(ty, |ty| Expr::New(ty, Default::default()));
    let (value, mut fields) = (w.instance(ty), Vec::new());
    for item in node.field("body").children() {
        let name = item.field("field").or(item.child("identifier"));
        match item.kind() {
            "field_initializer" | "shorthand_field_initializer" => {
                let field = w.member(value, name, Space::Field);
                let given = w.expecting(item.field("value").or(name), field);
                fields.push(w.add(Expr::Named(name.span(), given)));
            }
            _ => _ = w.expecting(item.first(), value),
        }
    }
    if call.is_known() {
        w.facts[call] = Expr::New(ty, w.list(&fields));
    }
    call
}
