use symtrail_index::facts::{Dialect, Kind, Modules, Space};

use super::Language;
use super::outlined::{self, Home, Rule};
use crate::tree::Node;

pub(super) static PHP: Language = Language::new(
    Dialect::named("PHP", Modules::Unknown),
    &["php", "phtml"],
    || tree_sitter_php::LANGUAGE_PHP.into(),
    |w, node, _| outlined::visit(w, node, rule),
)
.run_by(&["php"]);

fn rule(node: Node<'_>) -> Rule<'_> {
    let (name, body) = (node.field("name"), node.field("body"));
    match node.kind() {
        "variable_name" if node.text() == "$this" => Rule::This,
        "relative_scope" if node.text() != "parent" => Rule::This,
        "name" if node.parent().is("variable_name") => variable(node.parent()),
        "name" => word(node),
        "qualified_name" | "relative_name" => Rule::Member(node.absent(), node.last(), Space::Any),
        "member_access_expression" | "nullsafe_member_access_expression" => {
            Rule::Member(node.field("object"), name, Space::Field)
        }
        "scoped_property_access_expression" => Rule::Member(node.field("scope"), name.first(), Space::Field),
        "class_constant_access_expression" if node.last().text() == "class" => {
            Rule::Member(node.first(), node.absent(), Space::Field)
        }
        "class_constant_access_expression" => Rule::Member(node.first(), node.last(), Space::Field),
        "member_call_expression" | "nullsafe_member_call_expression" | "scoped_call_expression" => {
            Rule::Send(node.first(), name)
        }
        "function_call_expression" | "object_creation_expression" => Rule::Call(node.first()),
        "class_declaration" | "anonymous_class" => Rule::Type(Kind::Class, name, body),
        "interface_declaration" | "trait_declaration" => Rule::Type(Kind::Interface, name, body),
        "enum_declaration" => Rule::Type(Kind::Enum, name, body),
        "enum_case" => Rule::Type(Kind::Variant, name, body),
        "base_clause" | "class_interface_clause" | "use_declaration" => {
            Rule::Bases(|base| !base.is("use_list"))
        }
        "function_definition" | "method_declaration" | "anonymous_function" | "arrow_function" => {
            Rule::Function(name, body)
        }
        "property_hook" => Rule::Function(node.absent(), body),
        "namespace_definition" if body.exists() => Rule::Type(Kind::Module, name, body),
        "namespace_name" | "named_label_statement" | "goto_statement" => Rule::Ignored,
        _ => Rule::Plain,
    }
}

fn word(node: Node<'_>) -> Rule<'_> {
    let parent = node.parent();
    match parent.kind() {
        _ if matches!(node.text(), "self" | "static") => Rule::Ignored,
        "const_element" if parent.first() == node => Rule::Declared(Kind::Constant, parent.parent()),
        "function_call_expression" => Rule::Name(Space::Method),
        "argument" if node.role() == "name" => Rule::Foreign,
        "namespace_use_clause" | "use_as_clause" | "property_hook" => Rule::Foreign,
        "named_type"
        | "base_clause"
        | "class_interface_clause"
        | "use_declaration"
        | "object_creation_expression"
        | "attribute" => Rule::Name(Space::Type),
        _ => Rule::Name(Space::Value),
    }
}

/// A variable's name is what follows its `$`, as it is after `->`.
fn variable(node: Node<'_>) -> Rule<'_> {
    let parent = node.parent().filter(|parent| !parent.is("by_ref")).or(node.parent().parent());
    let is_loop_variable =
        |part: Node<'_>| part.parent().is("foreach_statement") && part.parent().first() != part;
    match parent.kind() {
        "simple_parameter" | "variadic_parameter" => Rule::Declared(Kind::Parameter, parent),
        "property_promotion_parameter" => Rule::Promoted(parent),
        "property_element" => Rule::Declared(Kind::Field, parent.parent()),
        "assignment_expression" | "reference_assignment_expression" if node.role() == "left" => {
            Rule::Assigned(Home::Function, parent)
        }
        "list_literal" | "catch_clause" | "static_variable_declaration" => {
            Rule::Assigned(Home::Function, node)
        }
        "pair" if is_loop_variable(parent) => Rule::Assigned(Home::Function, node),
        "foreach_statement" if parent.first() != node => Rule::Assigned(Home::Function, node),
        _ => Rule::Name(Space::Field),
    }
}
