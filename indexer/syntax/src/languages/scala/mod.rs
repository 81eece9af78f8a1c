use symtrail_index::facts::{Dialect, Kind, Space};

use super::Language;
use super::outlined::{self, Rule};
use crate::tree::Node;

const DIALECT: Dialect = Dialect { family: "Java", ..outlined::with_implicit_this("Scala") };
pub(super) static SCALA: Language = Language::new(
    DIALECT,
    &["scala", "sc", "sbt"],
    || tree_sitter_scala::LANGUAGE.into(),
    |w, node, _| outlined::visit(w, node, rule),
)
.run_by(&["scala"]);

fn rule(node: Node<'_>) -> Rule<'_> {
    let (name, body) = (node.field("name"), node.field("body"));
    match node.kind() {
        "identifier" => identifier(node),
        "type_identifier" => Rule::Name(Space::Type),
        "field_expression" | "stable_identifier" => Rule::Member(node.first(), node.last(), Space::Value),
        "stable_type_identifier" | "projected_type" => Rule::Member(node.first(), node.last(), Space::Type),
        "generic_type" | "generic_function" | "applied_constructor_type" => Rule::Same(node.first()),
        "call_expression" => Rule::Call(node.first()),
        "package_clause" if !body.exists() => Rule::Package(name),
        "package_clause" | "package_object" => Rule::Type(Kind::Module, name, body),
        "class_definition" | "object_definition" => Rule::Type(Kind::Class, name, body),
        "instance_expression" if node.has("template_body") => {
            Rule::Type(Kind::Class, name, node.child("template_body"))
        }
        "trait_definition" => Rule::Type(Kind::Interface, name, body),
        "enum_definition" => Rule::Type(Kind::Enum, name, body),
        "simple_enum_case" | "full_enum_case" => Rule::Type(Kind::Variant, name, body),
        "type_definition" => Rule::Type(Kind::Alias, name, body),
        "extends_clause" => Rule::Bases(|base| base.role() == "type"),
        "function_definition" if name.text() == "this" => Rule::Constructor(name, body),
        "function_definition" | "function_declaration" | "given_definition" | "lambda_expression" => {
            Rule::Function(name, body)
        }
        "block" | "indented_block" | "case_clause" | "for_expression" | "colon_argument" => Rule::Block,
        "end_marker" | "access_qualifier" => Rule::Ignored,
        _ => Rule::Plain,
    }
}

fn identifier(node: Node<'_>) -> Rule<'_> {
    let (parent, role) = (node.parent(), node.role());
    match parent.kind() {
        _ if node.text() == "this" => Rule::This,
        "class_parameter" if role == "name" => Rule::Declared(Kind::Field, parent),
        "parameter" | "binding" if role == "name" => Rule::Declared(Kind::Parameter, parent),
        "lambda_expression" | "colon_argument" if matches!(role, "parameters" | "lambda_start") => {
            Rule::Declared(Kind::Parameter, node)
        }
        "type_parameters" | "covariant_type_parameter" | "contravariant_type_parameter" => {
            Rule::Declared(Kind::TypeParameter, node)
        }
        "val_declaration" | "var_declaration" => Rule::Declared(Kind::Variable, parent),
        "assignment_expression" if role == "left" && parent.parent().is("arguments") => Rule::Foreign,
        "import_declaration"
        | "export_declaration"
        | "namespace_selectors"
        | "arrow_renamed_identifier"
        | "as_renamed_identifier" => Rule::Foreign,
        _ if role == "operator" => Rule::Foreign,
        _ => binding(node).unwrap_or(Rule::Name(Space::Value)),
    }
}

/// In a pattern, a name that starts with a capital is a constant to compare with.
fn binding(node: Node<'_>) -> Option<Rule<'_>> {
    let is_pattern = |outer: &Node<'_>| outer.kind().ends_with("_pattern") || outer.is("identifiers");
    let whole = node.ancestors().take_while(is_pattern).last().unwrap_or(node);
    let (holder, is_new) = (whole.parent(), node.text().starts_with(char::is_lowercase));
    match holder.kind() {
        "val_definition" | "var_definition" if whole.role() == "pattern" && (is_new || whole == node) => {
            Some(Rule::Declared(Kind::Variable, holder))
        }
        "enumerator" if holder.first() == whole && is_new => Some(Rule::Declared(Kind::Variable, holder)),
        "case_clause" if whole.role() == "pattern" && is_new => Some(Rule::Declared(Kind::Variable, node)),
        _ => None,
    }
}
