use symtrail_index::facts::{Dialect, Kind, Modules, Space};

use super::Language;
use super::outlined::{self, Home, Rule};
use crate::tree::Node;

pub(super) static BASH: Language = Language::new(
    Dialect::named("Bash", Modules::Unknown),
    &["sh", "bash", "ksh", "bats"],
    || tree_sitter_bash::LANGUAGE.into(),
    |w, node, _| outlined::visit(w, node, rule),
)
.run_by(&["sh", "bash", "dash", "ksh"]);

fn rule(node: Node<'_>) -> Rule<'_> {
    match node.kind() {
        "variable_name" => variable(node),
        "command" => Rule::Call(node.field("name")),
        "command_name" if node.has("word") => Rule::Name(Space::Method),
        "function_definition" => Rule::Function(node.field("name"), node.field("body")),
        _ => Rule::Plain,
    }
}

fn variable(node: Node<'_>) -> Rule<'_> {
    let assignment = node.parent().filter(|parent| parent.is("variable_assignment")).or(node);
    let statement = assignment.parent();
    let is_local = || {
        ["local", "declare", "typeset"].iter().any(|word| statement.has(word))
            && node.ancestors().any(|outer| outer.is("function_definition"))
    };
    match statement.kind() {
        "declaration_command" if is_local() => Rule::Declared(Kind::Variable, assignment),
        // `A=1 program` sets it for that program alone.
        "command" => Rule::Foreign,
        _ if assignment != node || node.role() == "variable" => Rule::Assigned(Home::File, assignment),
        _ => Rule::Name(Space::Field),
    }
}
