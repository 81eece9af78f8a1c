use symtrail_index::facts::{Kind, Space};

use super::Language;
use super::outlined::{self, Rule};
use crate::tree::Node;

pub(super) static SWIFT: Language = Language::new(
    outlined::with_implicit_this("Swift"),
    &["swift"],
    || tree_sitter_swift::LANGUAGE.into(),
    |w, node, _| outlined::visit(w, node, rule),
);

fn rule(node: Node<'_>) -> Rule<'_> {
    let (name, body) = (node.field("name"), node.field("body"));
    match node.kind() {
        "simple_identifier" => identifier(node),
        "type_identifier" if node.parent().is("type_parameter") => Rule::Declared(Kind::TypeParameter, node),
        "type_identifier" => Rule::Name(Space::Type),
        "self_expression" => Rule::This,
        "user_type" => Rule::Path,
        "navigation_expression" => {
            Rule::Member(node.first(), node.field("suffix").field("suffix"), Space::Value)
        }
        "call_expression" | "constructor_expression" => Rule::Call(node.first()),
        "class_declaration" | "protocol_declaration" => {
            let kind = match node.field("declaration_kind").kind() {
                "struct" => Kind::Struct,
                "enum" => Kind::Enum,
                "protocol" => Kind::Interface,
                "extension" => Kind::Extension,
                _ => Kind::Class,
            };
            Rule::Type(kind, name, body)
        }
        "typealias_declaration" | "associatedtype_declaration" => {
            Rule::Type(Kind::Alias, name, node.absent())
        }
        "inheritance_specifier" => Rule::Bases(|_| true),
        "function_declaration" | "protocol_function_declaration" | "lambda_literal" => {
            Rule::Function(name, body)
        }
        "init_declaration" => Rule::Constructor(name, body),
        "deinit_declaration" => Rule::Function(node.child("deinit"), body),
        "subscript_declaration" => Rule::Function(node.child("subscript"), node.child("computed_property")),
        "statements" | "if_statement" | "for_statement" | "while_statement" | "switch_entry"
        | "catch_block" | "computed_setter" | "willset_clause" | "didset_clause" => Rule::Block,
        _ => Rule::Plain,
    }
}

fn identifier(node: Node<'_>) -> Rule<'_> {
    let (parent, role) = (node.parent(), node.role());
    let follows_dot =
        parent.tokens().take_while(|&token| token != node).last().is_some_and(|last| last.is("."));
    match parent.kind() {
        _ if role == "external_name" => Rule::Ignored,
        _ if follows_dot => Rule::Foreign,
        "parameter" | "lambda_parameter" if role == "name" => Rule::Declared(Kind::Parameter, parent),
        "computed_setter" | "willset_clause" | "didset_clause" => Rule::Declared(Kind::Parameter, node),
        "enum_entry" if role == "name" => Rule::Declared(Kind::Variant, parent),
        "pattern" => {
            let holder = parent.ancestors().find(|outer| !outer.is("pattern")).unwrap_or(parent);
            let mut patterns = node.ancestors().take_while(|outer| outer.is("pattern"));
            match holder.kind() {
                "property_declaration" | "protocol_property_declaration" => {
                    Rule::Declared(Kind::Variable, holder)
                }
                "for_statement" => Rule::Declared(Kind::Variable, node),
                _ if patterns.any(|pattern| pattern.has("value_binding_pattern")) => {
                    Rule::Declared(Kind::Variable, node)
                }
                _ => Rule::Name(Space::Value),
            }
        }
        // In `if let a = a`, the second is still the outer one.
        _ if role == "bound_identifier" => {
            let mut rest = parent.tokens().skip_while(|&token| token != node).skip(1);
            let value = rest.next().filter(|sign| sign.is("=")).and_then(|_| rest.next());
            Rule::Bound(value.unwrap_or(node))
        }
        "value_argument_label" | "identifier" | "tuple_type_item" | "enum_type_parameters" => Rule::Foreign,
        _ if role == "name" => Rule::Foreign,
        _ => Rule::Name(Space::Value),
    }
}
