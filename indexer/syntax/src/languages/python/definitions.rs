use symtrail_index::facts::{DeclId, Expr, ExprId, Flags, Kind, Space, Span};

use super::{annotation, bindings, last_name};
use crate::tree::Node;
use crate::walker::{UNKNOWN, Walker};

pub(super) fn visit(w: &mut Walker<'_>, node: Node<'_>) -> ExprId {
    match node.kind() {
        "import_statement" => node.fields("name").for_each(|item| import(w, item, node)),
        "import_from_statement" => import_from(w, node),
        "future_import_statement" => {}
        "decorated_definition" | "function_definition" | "class_definition" => definition(w, node),
        "type_alias_statement" => {
            let left = node.field("left").first();
            let id = w.declare(Kind::Alias, left.first().or(left), node);
            w.members(id, node.absent(), |w| {
                type_parameters(w, left.child("type_parameter"));
                w.facts[id].ty = w.field(node, "right");
            });
        }
        _ => return bindings::visit(w, node),
    }
    UNKNOWN
}

/// The module that a dotted name means, after `start`. Each of its names is a use.
fn module(w: &mut Walker<'_>, start: ExprId, dotted: Node<'_>) -> Vec<ExprId> {
    let step = |of: &mut ExprId, name| {
        *of = w.member(*of, name, Space::Module);
        Some(*of)
    };
    dotted.children().scan(start, step).collect()
}

fn import(w: &mut Walker<'_>, item: Node<'_>, statement: Node<'_>) {
    let (dotted, alias) = (item.field("name").or(item), item.field("alias"));
    let root = w.add(Expr::Root);
    let steps = module(w, root, dotted);
    let target = if alias.exists() { steps.last() } else { steps.first() };
    w.import(alias.or(dotted.first()), statement, target.copied().unwrap_or_default());
}

fn import_from(w: &mut Walker<'_>, node: Node<'_>) {
    let source = node.field("module_name");
    let dots = source.child("import_prefix");
    let start = w.add(if dots.exists() { Expr::Module(dots.span()) } else { Expr::Root });
    let dotted = if dots.exists() { source.child("dotted_name") } else { source };
    let source = module(w, start, dotted).pop().unwrap_or(start);
    if node.has("wildcard_import") {
        w.import_all(node, source);
    }
    for item in node.fields("name") {
        let name = item.field("name").or(item).first();
        let target = w.member(source, name, Space::Any);
        w.import(item.field("alias").or(name), node, target);
    }
}

fn definition(w: &mut Walker<'_>, whole: Node<'_>) {
    let node = whole.field("definition").or(whole);
    let decorators: Vec<(&str, ExprId)> = whole
        .all("decorator")
        .map(|decorator| (last_name(decorator.first()), w.visit(decorator.first())))
        .collect();
    let is_decorated = |names: &[&str]| decorators.iter().any(|(name, _)| names.contains(name));
    let (name, body) = (node.field("name"), node.field("body"));
    let extent = Span { start: node.start(), end: whole.end() };
    let kind = match w.function_kind() {
        _ if node.is("class_definition") => Kind::Class,
        Kind::Method if is_decorated(&["property", "cached_property", "setter", "deleter"]) => Kind::Property,
        kind => kind,
    };
    let id = w.declare(kind, name, extent);
    w.assigned.insert((w.parent.0, w.spelling(name.span())), id);
    if kind == Kind::Class {
        w.members(id, body, |w| class(w, id, node));
        return;
    }
    let is_static = is_decorated(&["classmethod", "staticmethod"]) || name.text() == "__new__";
    w.mark(id, Flags::STATIC.when(is_static) | Flags::FORWARD.when(is_decorated(&["overload"])));
    let has_receiver = kind != Kind::Function && !is_decorated(&["staticmethod"]);
    let first = Flags::RECEIVER.when(has_receiver) | Flags::STATIC.when(is_static);
    let function = w.function(id, body, UNKNOWN, |w| {
        type_parameters(w, node.field("type_parameters"));
        parameters(w, node, first);
        // The names in its signature are not its own locals.
        w.block = Some(body.span());
        w.field(node, "return_type")
    });
    if kind == Kind::Function && !decorators.is_empty() {
        let decorate = |inner, &(_, decorator): &(&str, ExprId)| {
            let inner = w.list(&[inner]);
            w.derive(decorator, |decorator| Expr::Call(decorator, inner))
        };
        let decorated = decorators.iter().rev().fold(function, decorate);
        w.extend(id, &[decorated]);
    }
}

fn class(w: &mut Walker<'_>, id: DeclId, node: Node<'_>) {
    type_parameters(w, node.field("type_parameters"));
    for base in node.field("superclasses").children() {
        let ty = annotation(w, base);
        if !base.is("keyword_argument") {
            w.extend(id, &[ty]);
        }
    }
    // A method may assign to what the body declares further down.
    let body = node.field("body");
    let is_definition = |statement: &Node<'_>| statement.kind().ends_with("_definition");
    let name_of = |statement: Node<'_>| statement.field("definition").or(statement).field("name").span();
    for name in body.children().filter(is_definition).map(name_of) {
        w.assigned.insert((id.0, w.spelling(name)), DeclId::FILE);
    }
    w.children(body);
}

fn type_parameters(w: &mut Walker<'_>, list: Node<'_>) {
    for parameter in list.children().map(Node::first) {
        let is_bounded = parameter.is("constrained_type");
        let id = w.type_parameter(if is_bounded { parameter.first() } else { parameter }, parameter);
        w.inherit(id, parameter.children().skip(1));
    }
}

/// `first` are the flags of the first parameter.
pub(super) fn parameters(w: &mut Walker<'_>, function: Node<'_>, mut first: Flags) -> ExprId {
    let (whole, body) = (w.block, function.field("body").span());
    for node in function.field("parameters").children().filter(|node| !node.kind().ends_with("separator")) {
        let written = node.field("name").or(node.first().or(node));
        let splat = [node, written].into_iter().find(|node| node.kind().ends_with("splat_pattern"));
        let name = splat.map_or(written, Node::first);
        let (mut ty, mut flags) = (w.field(node, "type"), std::mem::take(&mut first));
        match splat.map(Node::kind) {
            Some("list_splat_pattern") => (ty, flags) = (w.container("list", &[ty]), Flags::VARIADIC),
            Some(_) => (ty, flags) = (w.container("dict", &[UNKNOWN, ty]), Flags::VARIADIC),
            None if flags.has(Flags::RECEIVER) => {
                let this = w.this_type();
                ty = if flags.has(Flags::STATIC) { w.type_of(this) } else { this };
            }
            None => {}
        }
        w.block = Some(body);
        let id = w.parameter(name, node, ty, flags);
        w.block = whole;
        w.assigned.insert((w.parent.0, w.spelling(name.span())), id);
        w.default_value(id, node.field("value"));
    }
    UNKNOWN
}
