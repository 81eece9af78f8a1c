use symtrail_index::facts::{Kind, Space};

use super::Language;
use super::outlined::{self, Home, Rule};
use crate::tree::Node;

pub(super) static RUBY: Language = Language::new(
    outlined::with_implicit_this("Ruby"),
    &["rb", "rake", "gemspec", "ru"],
    || tree_sitter_ruby::LANGUAGE.into(),
    |w, node, _| outlined::visit(w, node, rule),
)
.run_by(&["ruby"]);

fn rule(node: Node<'_>) -> Rule<'_> {
    let (name, body, parent) = (node.field("name"), node.field("body").or(node.child("end")), node.parent());
    let is_assigned = (node.role() == "left" && parent.kind().ends_with("assignment"))
        || (node.role() == "pattern" && parent.is("for"))
        || matches!(
            parent.kind(),
            "left_assignment_list"
                | "destructured_left_assignment"
                | "rest_assignment"
                | "exception_variable"
        );
    let assignment = parent.filter(|_| node.role() == "left").or(node);
    match node.kind() {
        "identifier" if is_assigned => Rule::Assigned(Home::Function, assignment),
        "identifier" if parent.kind().ends_with("parameters") || parent.is("destructured_parameter") => {
            Rule::Declared(Kind::Parameter, node)
        }
        "identifier" if parent.kind().ends_with("parameter") && node.role() == "name" => {
            Rule::Declared(Kind::Parameter, parent)
        }
        "constant" if is_assigned => Rule::Declared(Kind::Constant, assignment),
        "instance_variable" | "class_variable" if is_assigned => Rule::Assigned(Home::Type, assignment),
        "global_variable" if is_assigned => Rule::Assigned(Home::File, assignment),
        "identifier" | "constant" | "instance_variable" | "class_variable" | "global_variable" => {
            Rule::Name(Space::Value)
        }
        "simple_symbol" if command(parent).starts_with("attr_") => {
            Rule::Declared(Kind::Property, parent.parent())
        }
        "argument_list" if matches!(command(node), "include" | "prepend" | "extend") => Rule::Bases(|_| true),
        "superclass" => Rule::Bases(|_| true),
        "self" => Rule::This,
        "scope_resolution" => Rule::Member(node.field("scope"), name, Space::Value),
        "call" if node.field("method").is("super") => Rule::Plain,
        "call" => Rule::Send(node.field("receiver"), node.field("method")),
        "class" => Rule::Type(Kind::Class, name.field("name").or(name), body),
        "module" => Rule::Type(Kind::Module, name.field("name").or(name), body),
        "method" | "singleton_method" => Rule::Function(name, body),
        "block" | "do_block" | "lambda" => Rule::Function(node.absent(), body),
        _ => Rule::Plain,
    }
}

/// The method that `arguments` are passed to, if it is called without a receiver.
fn command(arguments: Node<'_>) -> &str {
    arguments.parent().filter(|call| !call.field("receiver").exists()).field("method").text()
}
