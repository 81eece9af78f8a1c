use symtrail_index::facts::{Dialect, Kind, Modules, Space};

use super::Language;
use super::outlined::{self, Home, Rule};
use crate::tree::Node;

pub(super) static LUA: Language = Language::new(
    Dialect::named("Lua", Modules::Unknown),
    &["lua"],
    || tree_sitter_lua::LANGUAGE.into(),
    |w, node, _| outlined::visit(w, node, rule),
)
.run_by(&["lua", "luajit"]);

fn rule(node: Node<'_>) -> Rule<'_> {
    let body = node.field("body").or(node.child("end"));
    match node.kind() {
        "identifier" => identifier(node),
        "dot_index_expression" if names_a_function(node) => {
            Rule::Member(node.first(), node.absent(), Space::Value)
        }
        "dot_index_expression" | "method_index_expression" => {
            Rule::Member(node.first(), node.last(), Space::Value)
        }
        "function_call" => Rule::Call(node.field("name")),
        "function_declaration" | "function_definition" => match name_of(node) {
            name if name.field("table").exists() => Rule::Attached(name.first(), name.last(), body),
            name if name.parent().is("field") => Rule::Attached(node.absent(), name, body),
            name => Rule::Function(name, body),
        },
        "block" | "for_statement" => Rule::Block,
        "attribute" | "goto_statement" | "label_statement" => Rule::Ignored,
        _ => Rule::Plain,
    }
}

fn identifier(node: Node<'_>) -> Rule<'_> {
    let (parent, statement) = (node.parent(), node.parent().parent());
    match parent.kind() {
        _ if names_a_function(node) => Rule::Ignored,
        "parameters" => Rule::Declared(Kind::Parameter, node),
        "for_numeric_clause" if node.role() == "name" => Rule::Declared(Kind::Variable, parent),
        "variable_list" if !statement.is("assignment_statement") => Rule::Declared(Kind::Variable, statement),
        "variable_list" if statement.parent().is("variable_declaration") => {
            Rule::Declared(Kind::Variable, statement.parent())
        }
        "variable_list" => Rule::Assigned(Home::File, statement),
        "field" if node.role() == "name" && !parent.has("[") => Rule::Foreign,
        _ => Rule::Name(Space::Value),
    }
}

/// Also the `a` of `a = function() end`, be that a statement or the field of a table.
fn name_of(function: Node<'_>) -> Node<'_> {
    let holder = function.parent();
    let target = match holder.kind() {
        "field" if !holder.has("[") => holder.field("name"),
        "expression_list" if holder.first() == function => holder.parent().child("variable_list").first(),
        _ => function.absent(),
    };
    function
        .field("name")
        .or(target.filter(|target| target.is("identifier") || target.is("dot_index_expression")))
}

fn names_a_function(name: Node<'_>) -> bool {
    let value = name.parent().field("value").or(name.parent().parent().child("expression_list").first());
    value.is("function_definition") && name_of(value) == name
}
