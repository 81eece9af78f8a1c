use symtrail_index::facts::{Dialect, Kind, Space};

use super::Language;
use super::outlined::{self, Rule};
use crate::tree::Node;

const DIALECT: Dialect = Dialect { family: "Java", ..outlined::with_implicit_this("Kotlin") };
pub(super) static KOTLIN: Language = Language::new(
    DIALECT,
    &["kt", "kts"],
    || tree_sitter_kotlin_ng::LANGUAGE.into(),
    |w, node, _| outlined::visit(w, node, rule),
)
.read_with(|w| w.read_or_mended(with_members_ended));

/// The grammar fails on a member that its class's brace follows on the same line.
fn with_members_ended(text: &str) -> Vec<u8> {
    let mut source = text.as_bytes().to_vec();
    for (at, _) in text.match_indices(" }") {
        if !text[..at].ends_with([' ', '\t', '\n', '{', ';', ',']) {
            source[at] = b';';
        }
    }
    source
}

/// Whether `call` hands its block a receiver.
fn is_scope_function(call: Node<'_>) -> bool {
    let callee = call.first().filter(|inner| inner.is("call_expression")).first().or(call.first());
    let name = callee.filter(|callee| callee.is("navigation_expression")).last().or(callee);
    call.is("call_expression") && matches!(name.text(), "apply" | "run" | "with")
}

fn rule(node: Node<'_>) -> Rule<'_> {
    let class = |kind| {
        Rule::Type(kind, node.field("name"), node.child("class_body").or(node.child("enum_class_body")))
    };
    match node.kind() {
        "identifier" => identifier(node),
        "this_expression" if !node.has("identifier") => Rule::This,
        "this_expression" => Rule::Ignored,
        "user_type" => Rule::Path,
        "navigation_expression" => Rule::Member(node.first(), node.last(), Space::Value),
        "call_expression" => Rule::Call(node.first()),
        "package_header" => Rule::Package(node.first()),
        "class_declaration" if node.has("interface") => class(Kind::Interface),
        "class_declaration" if node.child("modifiers").says("enum") => class(Kind::Enum),
        "class_declaration" | "object_declaration" | "companion_object" | "object_literal" => {
            class(Kind::Class)
        }
        "enum_entry" => Rule::Type(Kind::Variant, node.child("identifier"), node.child("class_body")),
        "type_alias" => Rule::Type(Kind::Alias, node.field("type"), node.absent()),
        "delegation_specifier" => Rule::Bases(|base| !base.is("annotation")),
        "constructor_invocation" | "explicit_delegation" => Rule::Same(node.first()),
        "lambda_literal" if is_scope_function(node.parent().parent()) => Rule::Rebound,
        "function_declaration" | "anonymous_function" | "getter" | "setter" | "lambda_literal" => {
            Rule::Function(node.field("name"), node.child("function_body"))
        }
        "secondary_constructor" => Rule::Constructor(node.child("constructor"), node.child("block")),
        "block" | "for_statement" | "catch_block" | "when_expression" => Rule::Block,
        _ => Rule::Plain,
    }
}

fn identifier(node: Node<'_>) -> Rule<'_> {
    let (parent, is_first) = (node.parent(), node.parent().child("identifier") == node);
    match parent.kind() {
        "variable_declaration" if is_first => {
            let declaration = parent.parent().filter(|outer| outer.is("property_declaration"));
            let kind =
                if declaration.child("modifiers").says("const") { Kind::Constant } else { Kind::Variable };
            Rule::Declared(kind, declaration.or(parent))
        }
        "class_parameter" if is_first && (parent.has("val") || parent.has("var")) => {
            Rule::Declared(Kind::Field, parent)
        }
        "parameter" if parent.parent().is("function_type_parameters") => Rule::Ignored,
        "class_parameter" | "parameter" | "catch_block" | "setter" if is_first => {
            Rule::Declared(Kind::Parameter, node)
        }
        "type_parameter" => Rule::Declared(Kind::TypeParameter, node),
        "value_argument" if parent.has("=") && is_first => Rule::Foreign,
        "infix_expression" if parent.nth(1) == node => Rule::Foreign,
        "callable_reference" if parent.first() != node => Rule::Foreign,
        "qualified_identifier" | "import" => Rule::Foreign,
        _ if node.role() == "label" || matches!(node.text(), "true" | "false" | "null") => Rule::Ignored,
        _ => Rule::Name(Space::Value),
    }
}
