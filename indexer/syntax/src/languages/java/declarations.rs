use symtrail_index::facts::{DeclId, Expr, ExprId, Flags, Kind, Space, Span};

use super::array_of;
use crate::tree::Node;
use crate::walker::{UNKNOWN, Walker};

pub(super) fn visit(w: &mut Walker<'_>, node: Node<'_>) -> ExprId {
    let (name, body) = (node.field("name"), node.field("body"));
    match node.kind() {
        "package_declaration" => {
            let id =
                w.declare(Kind::Module, node.last(), Span { start: node.start(), end: w.text.len() as u32 });
            w.mark(id, Flags::UNLISTED);
            (w.facts[id].body, w.parent) = (node.end(), id);
        }
        "import_declaration" => {
            let target = w.deeper(|w| {
                imported(w, node.first(), if node.has("static") { Space::Any } else { Space::Type })
            });
            match node.has("asterisk") {
                true => w.import_all(node, target),
                false => w.import(node.first().field("name"), node, target),
            };
        }
        "class_declaration" | "record_declaration" => class(w, Kind::Class, node),
        "interface_declaration" | "annotation_type_declaration" => class(w, Kind::Interface, node),
        "enum_declaration" => class(w, Kind::Enum, node),
        "enum_constant" => {
            let (id, this) = (declare(w, Kind::Variant, name, node), w.this_type());
            w.construct(this, node.field("arguments").children());
            w.members(id, body, |w| _ = w.children(body));
        }
        "method_declaration"
        | "annotation_type_element_declaration"
        | "constructor_declaration"
        | "compact_constructor_declaration" => {
            let kind = if node.field("type").exists() { Kind::Method } else { Kind::Constructor };
            let id = declare(w, kind, name, node);
            w.mark(id, Flags::FORWARD.when(!body.exists()));
            w.function(id, body, UNKNOWN, |w| {
                type_parameters(w, node);
                parameters(w, node);
                w.visit(node.child("throws"));
                w.field(node, "value");
                w.field(node, "type")
            });
        }
        "field_declaration" | "constant_declaration" | "local_variable_declaration" | "resource"
            if node.field("type").exists() =>
        {
            w.visit(node.child("modifiers"));
            let ty = w.field(node, "type");
            let kind = if w.block.is_some() { Kind::Variable } else { Kind::Field };
            for declarator in node.fields("declarator").chain(name.exists().then_some(node)) {
                let name = declarator.field("name").span();
                let id =
                    w.declare_from(kind, name, Span { start: node.start(), end: declarator.end() }, name.end);
                let ty = array_of(w, ty, declarator.field("dimensions").tokens().count() / 2);
                w.initialize(id, ty, declarator.field("value"));
            }
        }
        "enhanced_for_statement" => w.scope(node, |w| {
            let (ty, source) = (w.field(node, "type"), w.field(node, "value"));
            let item = w.invoke(source, &["iterator", "next"]);
            w.variable(name, body.start(), ty, item);
            w.visit(body);
        }),
        "catch_formal_parameter" => {
            let types = w.each(node.child("catch_type").children(), UNKNOWN);
            let ty = w.either(&types);
            w.variable(name, node.end(), ty, UNKNOWN);
        }
        _ => _ = w.children(node),
    }
    UNKNOWN
}

fn imported(w: &mut Walker<'_>, path: Node<'_>, space: Space) -> ExprId {
    let of = match path.field("scope") {
        scope if scope.exists() => w.deeper(|w| imported(w, scope, Space::Type)),
        _ => w.add(Expr::Root),
    };
    w.member(of, path.field("name").or(path), space)
}

fn declare(w: &mut Walker<'_>, kind: Kind, name: Node<'_>, node: Node<'_>) -> DeclId {
    let modifiers = node.child("modifiers");
    // Its annotations are no part of its signature.
    let start = modifiers.children().last().and_then(|last| {
        modifiers.tokens().chain(node.tokens()).find(|token| token.start() >= last.end()).map(Node::start)
    });
    let id = w.declare(kind, name, Span { start: start.unwrap_or(node.start()), end: node.end() });
    w.mark(id, Flags::STATIC.when(modifiers.has("static")) | Flags::PRIVATE.when(modifiers.has("private")));
    w.visit(modifiers);
    id
}

fn class(w: &mut Walker<'_>, kind: Kind, node: Node<'_>) {
    let (id, body) = (declare(w, kind, node.field("name"), node), node.field("body"));
    w.members(id, body, |w| {
        type_parameters(w, node);
        for clause in node.children() {
            match clause.kind() {
                "superclass" => w.inherit(id, clause.children()),
                "super_interfaces" | "extends_interfaces" => w.inherit(id, clause.first().children()),
                "permits" => _ = w.children(clause),
                _ => {}
            }
        }
        if kind == Kind::Enum {
            let own = w.add(Expr::Decl(id));
            let base = w.container("Enum", &[own]);
            w.extend(id, &[base]);
        }
        for component in node.field("parameters").children() {
            let ty = w.field(component, "type");
            for kind in [Kind::Field, Kind::Method] {
                let member = w.declare(kind, component.field("name"), component);
                w.facts[member].ty = ty;
            }
        }
        w.children(body);
    });
}

fn type_parameters(w: &mut Walker<'_>, node: Node<'_>) {
    for parameter in node.field("type_parameters").children() {
        let id = w.type_parameter(parameter.child("type_identifier"), parameter);
        w.inherit(id, parameter.child("type_bound").children());
    }
}

pub(super) fn parameters(w: &mut Walker<'_>, node: Node<'_>) -> ExprId {
    let list = node.field("parameters");
    for parameter in list.children().chain(list.is("identifier").then_some(list)) {
        w.visit(parameter.child("modifiers"));
        if parameter.is("spread_parameter") {
            let written =
                parameter.children().find(|part| !part.is("modifiers")).unwrap_or(parameter.absent());
            let element = w.visit(written);
            let ty = array_of(w, element, 1);
            w.parameter(parameter.last().field("name"), parameter, ty, Flags::VARIADIC);
        } else if !parameter.is("receiver_parameter") {
            let ty = w.field(parameter, "type");
            let ty = array_of(w, ty, parameter.field("dimensions").tokens().count() / 2);
            w.parameter(parameter.field("name").or(parameter), parameter, ty, Flags::NONE);
        }
    }
    UNKNOWN
}

pub(super) fn pattern_variable(w: &mut Walker<'_>, name: Node<'_>, ty: ExprId) -> ExprId {
    if name.is("identifier") && w.block.is_some() {
        w.variable(name, name.end(), ty, UNKNOWN);
    }
    UNKNOWN
}
