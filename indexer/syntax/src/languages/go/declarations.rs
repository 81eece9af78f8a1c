use symtrail_index::facts::{DeclId, Expr, ExprId, Flags, Kind, Span};

use crate::tree::Node;
use crate::walker::{UNKNOWN, Walker};

pub(super) fn visit(w: &mut Walker<'_>, node: Node<'_>) -> ExprId {
    match node.kind() {
        "package_clause" => {
            let id = w.declare(Kind::Module, node.first(), node);
            w.mark(id, Flags::UNLISTED);
        }
        "import_spec" => import(w, node),
        "function_declaration" => function(w, node),
        "method_declaration" => method(w, node),
        "type_spec" | "type_alias" => named_type(w, node),
        "const_declaration" | "var_declaration" => {
            let mut ty = UNKNOWN;
            for spec in node.child("var_spec_list").or(node).children() {
                // A constant without a value repeats the one before.
                if !spec.is("const_spec") || spec.field("value").exists() {
                    ty = w.field(spec, "type");
                }
                let kind = if spec.is("const_spec") { Kind::Constant } else { Kind::Variable };
                let declare = |name: Node<'_>| w.declare_from(kind, name.span(), spec.span(), spec.end());
                let ids: Vec<DeclId> = spec.fields("name").map(declare).collect();
                for (value, id) in values(w, spec.field("value"), ids.len()).into_iter().zip(ids) {
                    (w.facts[id].ty, w.facts[id].value) = (ty, value);
                }
            }
        }
        _ => _ = w.children(node),
    }
    UNKNOWN
}

/// What `count` names get from a list of expressions.
pub(super) fn values(w: &mut Walker<'_>, list: Node<'_>, count: usize) -> Vec<ExprId> {
    let mut values =
        if list.is("expression_list") { w.each(list.children(), UNKNOWN) } else { vec![w.visit(list)] };
    if values.len() == 1 && count > 1 && list.first().is("call_expression") {
        return (0..count).map(|index| w.nth(values[0], index)).collect();
    }
    values.resize(count, UNKNOWN);
    values
}

fn import(w: &mut Walker<'_>, node: Node<'_>) {
    let (path, name) = (node.field("path").first(), node.field("name"));
    let package = w.add(Expr::Module(path.span()));
    match name.kind() {
        "dot" => w.import_all(node, package),
        "" => {
            let name = w.word(usual_name(path.text()));
            w.import(name, node, package)
        }
        _ => w.import(name, node, package),
    };
}

/// What a package at `path` is called by convention. The resolver finds those that break it.
fn usual_name(path: &str) -> &str {
    let is_version = |part: &&str| part.strip_prefix('v').is_some_and(|number| number.parse::<u32>().is_ok());
    let last = path.rsplit('/').find(|part| !is_version(part)).unwrap_or(path);
    last.split(['.', '-']).find(|word| *word != "go").unwrap_or(last)
}

fn function(w: &mut Walker<'_>, node: Node<'_>) {
    let id = w.declare(w.function_kind(), node.field("name"), node);
    w.function(id, node.field("body"), UNKNOWN, |w| {
        let receiver = node.field("receiver").first();
        if receiver.exists() {
            let ty = w.facts[w.facts[id].parent].ty;
            w.parameter(receiver.field("name"), receiver, ty, Flags::RECEIVER);
        }
        type_parameters(w, node);
        signature(w, node)
    });
}

fn method(w: &mut Walker<'_>, node: Node<'_>) {
    let written = node.field("receiver").first().field("type");
    let ty = if written.is("pointer_type") { written.first() } else { written };
    let id = w.declare(Kind::Extension, ty.field("type").or(ty), node);
    w.members(id, node.absent(), |w| {
        ty.field("type_arguments").children().for_each(|name| _ = w.type_parameter(name, name));
        w.facts[id].ty = w.visit(written);
        function(w, node);
    });
}

fn type_parameters(w: &mut Walker<'_>, node: Node<'_>) {
    for group in node.field("type_parameters").children() {
        let bound = w.field(group, "type");
        for name in group.fields("name") {
            let id = w.type_parameter(name, group);
            w.extend(id, &[bound]);
        }
    }
}

pub(super) fn signature(w: &mut Walker<'_>, node: Node<'_>) -> ExprId {
    for group in node.field("parameters").children() {
        let (mut ty, is_variadic) = (w.field(group, "type"), group.has("..."));
        if is_variadic {
            ty = w.container("__slice", &[ty]);
        }
        for name in names(group) {
            let id = w.parameter(name, group, ty, Flags::VARIADIC.when(is_variadic));
            w.assigned.insert((node.field("body").start(), w.spelling(name.span())), id);
        }
    }
    let result = node.field("result");
    if !result.is("parameter_list") {
        return w.visit(result);
    }
    let mut types = Vec::new();
    for group in result.children() {
        let ty = w.field(group, "type");
        for name in names(group) {
            if name.exists() {
                let id = w.variable(name, name.end(), ty, UNKNOWN);
                w.assigned.insert((node.field("body").start(), w.spelling(name.span())), id);
            }
            types.push(ty);
        }
    }
    if let [only] = types[..] { only } else { w.tuple(&types) }
}

/// A group without names still stands for one parameter.
fn names(group: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    [group.field("name")].into_iter().chain(group.fields("name").skip(1))
}

pub(super) fn kind_of(ty: Node<'_>) -> Kind {
    match ty.kind() {
        "struct_type" => Kind::Struct,
        "interface_type" => Kind::Interface,
        _ => Kind::Alias,
    }
}

fn named_type(w: &mut Walker<'_>, node: Node<'_>) {
    let ty = node.field("type");
    let kind = if node.is("type_alias") { Kind::Alias } else { kind_of(ty) };
    let is_alone = !node.parent().has("(");
    let id = w.declare(kind, node.field("name"), if is_alone { node.parent() } else { node });
    let body = ty.child("field_declaration_list").or(ty.child("{"));
    w.members(id, body, |w| {
        type_parameters(w, node);
        match kind {
            Kind::Alias if node.is("type_alias") => w.facts[id].ty = w.visit(ty),
            Kind::Alias => w.inherit(id, [ty].into_iter()),
            _ => members(w, id, ty),
        }
    });
}

pub(super) fn members(w: &mut Walker<'_>, id: DeclId, ty: Node<'_>) {
    for member in ty.child("field_declaration_list").or(ty).children() {
        match member.kind() {
            "method_elem" => function(w, member),
            "field_declaration" => {
                let (written, mut names) =
                    (member.field("type"), Vec::from_iter(member.fields("name").map(Span::from)));
                let ty = w.visit(written);
                if names.is_empty() {
                    let plain = written.field("type").or(written);
                    names.push(plain.field("name").or(plain).span());
                    w.extend(id, &[ty]);
                }
                for name in names {
                    let field = w.declare(Kind::Field, name, member);
                    w.facts[field].ty = ty;
                }
            }
            _ => w.inherit(id, [member].into_iter()),
        }
    }
}
