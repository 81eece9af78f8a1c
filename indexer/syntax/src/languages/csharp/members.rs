//! Functions, properties, fields and variables.

use symtrail_index::facts::{DeclId, Flags, Kind, Span};

use super::declarations::{declare, type_parameters, without_attributes};
use crate::tree::Node;
use crate::walker::{UNKNOWN, Walker};

pub(super) fn visit(w: &mut Walker<'_>, node: Node<'_>) {
    let name = node.field("name");
    match node.kind() {
        "method_declaration" | "destructor_declaration" => function(w, Kind::Method, name, node),
        "constructor_declaration" if node.says("static") => function(w, Kind::Method, node.absent(), node),
        "constructor_declaration" => function(w, Kind::Constructor, name, node),
        "local_function_statement" => function(w, Kind::Function, name, node),
        "operator_declaration" | "conversion_operator_declaration" => {
            function(w, Kind::Method, node.child("operator"), node)
        }
        "constructor_initializer" => {
            let target = if node.has("base") { w.superclass() } else { w.this() };
            w.construct(target, node.child("argument_list").children());
        }
        "property_declaration" | "event_declaration" => property(w, name, node),
        "indexer_declaration" => property(w, node.child("this"), node),
        "accessor_declaration" => {
            w.each(node.all("attribute_list"), UNKNOWN);
            w.returns(node.field("body"));
        }
        "enum_member_declaration" => {
            declare(w, Kind::Variant, name, node);
            w.field(node, "value");
        }
        "variable_declaration" => variables(w, node),
        _ => _ = w.children(node),
    }
}

fn function(w: &mut Walker<'_>, kind: Kind, name: Node<'_>, node: Node<'_>) {
    let (id, body) = (declare(w, kind, name, node), node.field("body"));
    w.mark(id, Flags::FORWARD.when(!body.exists()));
    w.function(id, body, UNKNOWN, |w| {
        type_parameters(w, node);
        parameters(w, node.field("parameters"));
        w.visit(node.child("constructor_initializer"));
        w.visit(node.field("returns").or(node.field("type")))
    });
}

fn property(w: &mut Walker<'_>, name: Node<'_>, node: Node<'_>) {
    let (id, body) =
        (declare(w, Kind::Property, name, node), node.field("accessors").or(node.field("value")));
    w.function(id, body, UNKNOWN, |w| {
        parameters(w, node.field("parameters"));
        w.field(node, "type")
    });
    let initializer = node.field("value").filter(|value| value != body);
    w.scope(node, |w| w.initialize(id, w.facts[id].ty, initializer));
}

fn variables(w: &mut Walker<'_>, node: Node<'_>) {
    let (ty, statement) = (w.field(node, "type"), node.parent());
    let kind = match w.block {
        _ if statement.says("const") => Kind::Constant,
        Some(_) => Kind::Variable,
        None => Kind::Field,
    };
    let start = if w.block.is_some() { node.start() } else { without_attributes(statement).start };
    for declarator in node.all("variable_declarator") {
        let (name, value) = (declarator.field("name"), declarator.last().filter(|_| declarator.has("=")));
        let id = w.declare_from(kind, name.span(), Span { start, end: declarator.end() }, name.end());
        w.mark(
            id,
            Flags::STATIC.when(statement.says("static")) | Flags::PRIVATE.when(statement.says("private")),
        );
        w.scope(w.block.unwrap_or(declarator.span()), |w| {
            w.initialize(id, ty, value.filter(|value| value != name))
        });
    }
}

pub(super) fn parameters(w: &mut Walker<'_>, list: Node<'_>) -> Vec<DeclId> {
    if list.is("implicit_parameter") {
        return vec![w.parameter(list, list, UNKNOWN, Flags::NONE)];
    }
    let mut ids = Vec::new();
    for parameter in list.all("parameter") {
        w.each(parameter.all("attribute_list"), UNKNOWN);
        let ty = w.field(parameter, "type");
        let flags = (Flags::RECEIVER | Flags::EXPORTED)
            .when(parameter.all("modifier").any(|word| word.text() == "this"))
            | Flags::VARIADIC.when(parameter.says("params"));
        let id = w.parameter(parameter.field("name"), parameter, ty, flags);
        w.default_value(id, parameter.last().filter(|_| parameter.has("=")));
        ids.push(id);
    }
    // The grammar gives `params T[] rest` no node of its own.
    let rest = list.field("name");
    if rest.exists() {
        let ty = w.field(list, "type");
        ids.push(w.parameter(rest, rest, ty, Flags::VARIADIC));
    }
    ids
}
