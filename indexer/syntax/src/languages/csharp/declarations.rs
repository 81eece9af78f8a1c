//! Namespaces, imports and types.

use symtrail_index::facts::{DeclId, Expr, Flags, Kind, Space, Span};

use super::{attributes, members, names};
use crate::tree::Node;
use crate::walker::{UNKNOWN, Walker};

pub(super) fn visit(w: &mut Walker<'_>, node: Node<'_>) {
    match node.kind() {
        "namespace_declaration" | "file_scoped_namespace_declaration" => namespace(w, node),
        "using_directive" => {
            let root = w.add(Expr::Root);
            let target = names::path(w, Some(root), node.last(), Space::Type);
            let id = w.import(node.field("name"), node, target);
            w.mark(id, Flags::GLOBAL.when(node.has("global")));
        }
        "extern_alias_directive" => {}
        "attribute" => attributes::visit(w, node),
        "struct_declaration" => class(w, Kind::Struct, node),
        "record_declaration" if node.has("struct") => class(w, Kind::Struct, node),
        "class_declaration" | "record_declaration" => class(w, Kind::Class, node),
        "interface_declaration" => class(w, Kind::Interface, node),
        "enum_declaration" => class(w, Kind::Enum, node),
        "delegate_declaration" => {
            let id = declare(w, Kind::Alias, node.field("name"), node);
            w.members(id, node.absent(), |w| {
                type_parameters(w, node);
                let signature = w.signature(node.field("parameters"), |w| {
                    members::parameters(w, node.field("parameters"));
                    w.field(node, "type")
                });
                let base = w.builtin("Delegate");
                w.extend(id, &[signature, base]);
            });
        }
        _ => members::visit(w, node),
    }
}

/// Its attributes are no part of its signature.
pub(super) fn declare(w: &mut Walker<'_>, kind: Kind, name: Node<'_>, node: Node<'_>) -> DeclId {
    w.each(node.all("attribute_list"), UNKNOWN);
    let id = w.declare(kind, name, without_attributes(node));
    // A member that names its interface is only reached through that.
    let flags = Flags::STATIC.when(node.says("static"))
        | Flags::PRIVATE.when(node.says("private") && !node.says("protected"))
        | Flags::PARTIAL.when(node.says("partial"))
        | Flags::SPECIAL.when(node.has("explicit_interface_specifier") || node.has("~"))
        | Flags::TEST.when(attributes::mark_a_test(node));
    w.mark(id, flags);
    w.visit(node.child("explicit_interface_specifier"));
    id
}

pub(super) fn without_attributes(node: Node<'_>) -> Span {
    let first = node.tokens().find(|token| !token.is("attribute_list")).unwrap_or(node);
    Span { start: first.start(), end: node.end() }
}

fn namespace(w: &mut Walker<'_>, node: Node<'_>) {
    let (outer, name) = (w.parent, node.field("name"));
    let end = if node.field("body").exists() { node.end() } else { w.text.len() as u32 };
    let qualifiers = std::iter::successors(Some(name), |name| Some(name.field("qualifier")));
    let paths: Vec<Node<'_>> = qualifiers.take_while(|path| path.exists()).collect();
    for &path in paths.iter().rev() {
        let id = w.declare(Kind::Module, path.field("name").or(path), Span { start: node.start(), end });
        w.mark(id, Flags::UNLISTED.when(path != name));
        (w.facts[id].body, w.parent) = (name.end(), id);
    }
    w.each(node.children().filter(|&child| child != name), UNKNOWN);
    if node.field("body").exists() {
        w.parent = outer;
    }
}

fn class(w: &mut Walker<'_>, kind: Kind, node: Node<'_>) {
    let (id, body) = (declare(w, kind, node.field("name"), node), node.field("body"));
    w.members(id, body, |w| {
        type_parameters(w, node);
        primary_constructor(w, node);
        for base in node.child("base_list").children().filter(|_| kind != Kind::Enum) {
            let ty = if base.is("argument_list") { UNKNOWN } else { w.visit(base.field("type").or(base)) };
            w.extend(id, &[ty]);
            let arguments = base.child("argument_list").or(base.filter(|base| base.is("argument_list")));
            if arguments.exists() {
                let parent = w.facts[w.facts[id].bases].first().copied().unwrap_or_default();
                w.scope(arguments, |w| w.construct(parent, arguments.children()));
            }
        }
        // `T?` is read as `T`, which therefore has the members of both.
        if matches!(kind, Kind::Struct | Kind::Enum) {
            let own = w.add(Expr::Decl(id));
            let nullable = w.container("Nullable", &[own]);
            w.extend(id, &[nullable]);
        }
        w.children(body);
    });
    attributes::export_short_name(w, id);
}

/// A record's parameters are also its properties. Those of other types are in scope throughout.
fn primary_constructor(w: &mut Walker<'_>, node: Node<'_>) {
    let (list, is_record) = (node.child("parameter_list"), node.is("record_declaration"));
    if !list.exists() {
        return;
    }
    let components = list.all("parameter").filter(|_| is_record);
    let properties: Vec<DeclId> = components
        .map(|part| w.declare(Kind::Property, part.field("name"), without_attributes(part)))
        .collect();
    let id = w.declare(Kind::Constructor, node.field("name"), list);
    w.mark(id, Flags::UNLISTED);
    w.function(id, node.absent(), UNKNOWN, |w| {
        let (parameters, scope) =
            (members::parameters(w, list), if is_record { node.child("base_list") } else { node });
        for (index, parameter) in parameters.into_iter().enumerate() {
            w.show(parameter, scope.span());
            if let Some(&property) = properties.get(index) {
                w.facts[property].ty = w.facts[parameter].ty;
            }
        }
        UNKNOWN
    });
}

pub(super) fn type_parameters(w: &mut Walker<'_>, node: Node<'_>) {
    let declared = node.child("type_parameter_list").children();
    let ids: Vec<DeclId> =
        declared.map(|parameter| w.type_parameter(parameter.field("name"), parameter)).collect();
    for clause in node.all("type_parameter_constraints_clause") {
        w.name(clause.first(), Space::Type);
        let bounds =
            w.each(clause.all("type_parameter_constraint").map(|bound| bound.field("type")), UNKNOWN);
        if let Some(&id) = ids.iter().find(|&&id| w.spelling(w.facts[id].name) == clause.first().text()) {
            w.extend(id, &bounds);
        }
    }
}
