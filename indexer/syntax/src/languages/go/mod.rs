//! Go. Pointers are left out of types, since a selector sees through them.

mod declarations;

use symtrail_index::facts::{Dialect, Expr, ExprId, Modules, Space, Span};

use super::{Language, Prelude};
use crate::tree::Node;
use crate::walker::{UNKNOWN, Walker};

const DIALECT: Dialect = Dialect {
    is_structural: true,
    predeclared: "_ any append bool byte cap clear close comparable complex complex64 complex128 copy delete error \
        false float32 float64 imag int int8 int16 int32 int64 iota len make max min new nil panic print println \
        real recover rune string true uint uint8 uint16 uint32 uint64 uintptr",
    capitalises_only_types: false,
    manifests: &["go.mod"],
    standard_packages: &["sync", "slices", "maps", "iter"],
    has_closed_libraries: true,
    ..Dialect::named("Go", Modules::Folders)
};
pub(super) static GO: Language =
    Language::new(DIALECT, &["go"], || tree_sitter_go::LANGUAGE.into(), visit).with_prelude(&PRELUDE);
static PRELUDE: Prelude = Prelude::new(&GO, include_str!("prelude.txt"));

fn visit(w: &mut Walker<'_>, node: Node<'_>, expected: ExprId) -> ExprId {
    match node.kind() {
        "identifier" if node.text() != "_" => w.name(node, Space::Any),
        "type_identifier" | "package_identifier" if node.text() != "_" => w.name(node, Space::Type),
        "selector_expression" => w.access(node, ["operand", "field"], Space::Any),
        "qualified_type" => w.access(node, ["package", "name"], Space::Any),
        "call_expression" => call(w, node),
        "composite_literal" => {
            let ty = w.field(node, "type");
            let value = w.instance(ty);
            literal(w, node.field("body"), node.field("type"), value)
        }
        "func_literal" => w.closure(node, node.field("body"), UNKNOWN, |w| declarations::signature(w, node)),
        "unary_expression" if node.field("operator").is("<-") => {
            let channel = w.field(node, "operand");
            w.implied(channel, "__element")
        }
        "index_expression" => {
            let container = w.same_as(node, node.field("operand"), UNKNOWN);
            w.implied(container, "__element")
        }
        "type_assertion_expression" | "type_conversion_expression" => {
            let ty = w.same_as(node, node.field("type"), UNKNOWN);
            w.instance(ty)
        }
        "unary_expression"
        | "slice_expression"
        | "parenthesized_expression"
        | "binary_expression"
        | "pointer_type"
        | "parenthesized_type"
        | "type_elem"
        | "type_constraint"
        | "negated_type" => w.same_as(node, node.first(), expected),
        "interpreted_string_literal" | "raw_string_literal" => w.literal("string"),

        "generic_type" | "type_instantiation_expression" => {
            let generic = w.field(node, "type");
            let arguments = w.each(
                node.field("type_arguments").or(node).children().filter(|child| child.role() != "type"),
                UNKNOWN,
            );
            w.apply(generic, &arguments)
        }
        "slice_type" | "array_type" | "implicit_length_array_type" => {
            let element = w.same_as(node, node.field("element"), UNKNOWN);
            w.container("__slice", &[element])
        }
        "map_type" | "channel_type" => {
            let value = w.field(node, "value");
            let key = w.field(node, "key").or(value);
            w.container("__map", &[key, value])
        }
        "function_type" => w.signature(node, |w| declarations::signature(w, node)),
        "struct_type" | "interface_type" => {
            let id = w.declare(declarations::kind_of(node), Span::default(), node);
            w.members(id, node, |w| declarations::members(w, id, node))
        }

        "block"
        | "if_statement"
        | "for_statement"
        | "expression_switch_statement"
        | "expression_case"
        | "default_case"
        | "communication_case" => w.block(node),
        "short_var_declaration" | "receive_statement" if node.has(":=") => {
            let names = node.field("left").children();
            let values = declarations::values(w, node.field("right"), names.clone().count());
            names.zip(values).for_each(|(name, value)| define(w, name, node.end(), value));
            UNKNOWN
        }
        "range_clause" if node.has(":=") => {
            let container = w.field(node, "right");
            for (name, part) in node.field("left").children().zip(["__key", "__element"]) {
                let value = w.implied(container, part);
                w.variable(name, node.end(), UNKNOWN, value);
            }
            UNKNOWN
        }
        "type_switch_statement" => w.scope(node, |w| type_switch(w, node)),
        _ => declarations::visit(w, node),
    }
}

/// `:=` assigns to a variable that its own block has declared already.
fn define(w: &mut Walker<'_>, name: Node<'_>, from: u32, value: ExprId) {
    let block = w.block.unwrap_or_default().start;
    if w.assigned.contains_key(&(block, name.text())) {
        w.visit(name);
    } else {
        let id = w.variable(name, from, UNKNOWN, value);
        w.assigned.insert((block, w.spelling(name.span())), id);
    }
}

fn call(w: &mut Walker<'_>, node: Node<'_>) -> ExprId {
    let (function, arguments) = (node.field("function"), node.field("arguments"));
    match function.text() {
        "make" | "new" => {
            let ty = w.same_as(arguments, arguments.first(), UNKNOWN);
            w.instance(ty)
        }
        "append" => w.same_as(arguments, arguments.first(), UNKNOWN),
        _ => {
            let mut callee = UNKNOWN;
            if function.is("index_expression") {
                // It is a generic function with its type, or else an element.
                let (operand, index) = (w.field(function, "operand"), w.field(function, "index"));
                let applied = w.apply(operand, &[index]);
                callee = w.through(applied, "__element");
            }
            let callee = if callee.is_known() { callee } else { w.visit(function) };
            let callee = w.apply_to(callee, node.field("type_arguments"));
            w.call(callee, arguments.children())
        }
    }
}

/// The braces of a composite literal. `ty` is its type as written, if it is.
fn literal(w: &mut Walker<'_>, body: Node<'_>, ty: Node<'_>, value: ExprId) -> ExprId {
    let inner_type = ty.field("element").or(ty.field("value"));
    let element = w.implied(value, "__element");
    for item in body.children() {
        let (key, mut expected) = (item.field("key").first(), element);
        if key.is("identifier") && !inner_type.exists() {
            expected = w.member(value, key, Space::Case);
        } else if key.is("literal_value") {
            let key_value = w.implied(value, "__key");
            w.deeper(|w| literal(w, key, ty.field("key"), key_value));
        } else {
            w.visit(key);
        }
        match item.field("value").or(item).first() {
            inner if inner.is("literal_value") => w.deeper(|w| literal(w, inner, inner_type, expected)),
            inner => w.visit(inner),
        };
    }
    value
}

fn type_switch(w: &mut Walker<'_>, node: Node<'_>) -> ExprId {
    w.field(node, "initializer");
    let (name, value) = (node.field("alias").first(), w.field(node, "value"));
    let variable = w.variable(name, node.field("value").end(), UNKNOWN, value);
    let variable = w.add(Expr::Decl(variable));
    for case in node.children().filter(|child| child.kind().ends_with("_case")) {
        if let [ty] = w.each(case.fields("type"), UNKNOWN)[..] {
            w.refine(name, variable, ty, case.span());
        }
        w.scope(case, |w| w.visit(case.child("statement_list")));
    }
    UNKNOWN
}
