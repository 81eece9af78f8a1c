//! Imports and exports, both ECMAScript's and CommonJS's. A file's whole value is its export `=`.

use symtrail_index::facts::{DeclId, Expr, ExprId, Flags, Kind, Space, Span};

use super::declarations;
use crate::tree::Node;
use crate::walker::{UNKNOWN, Walker};

pub(super) fn module(w: &mut Walker<'_>, string: Node<'_>) -> ExprId {
    if string.exists() { w.add(Expr::Module(string.first().span())) } else { UNKNOWN }
}

pub(super) fn import(w: &mut Walker<'_>, node: Node<'_>) {
    let required = node.child("import_require_clause");
    let source = module(w, required.or(node).field("source"));
    for part in node.child("import_clause").or(required).children() {
        match part.kind() {
            "identifier" => {
                let target = if required.exists() { source } else { w.implied(source, "default") };
                w.import(part, node, target);
            }
            "namespace_import" => _ = w.import(part.first(), node, source),
            _ => {
                for item in part.all("import_specifier") {
                    let target = w.member(source, item.field("name"), Space::Any);
                    w.import(item.field("alias").or(item.field("name")), node, target);
                }
            }
        }
    }
}

pub(super) fn export(w: &mut Walker<'_>, node: Node<'_>) {
    let (source, declaration) = (module(w, node.field("source")), node.field("declaration"));
    node.fields("decorator").for_each(|decorator| _ = w.visit(decorator));
    if declaration.exists() {
        let declared = DeclId(w.facts.decls.len() as u32);
        w.visit(declaration);
        if node.has("default") && w.facts.decls.len() > declared.0 as usize {
            let (name, target) = (w.word("default"), w.add(Expr::Decl(declared)));
            export_as(w, name, node, target);
        }
    } else if node.has("default") || node.has("=") {
        let name = w.word(if node.has("=") { "=" } else { "default" });
        export_value(w, name, node, node.last());
    } else if node.has("export_clause") {
        for item in node.child("export_clause").children() {
            let name = item.field("name");
            let target =
                if source.is_known() { w.member(source, name, Space::Any) } else { w.name(name, Space::Any) };
            export_as(w, item.field("alias").or(name).span(), node, target);
        }
    } else if source.is_known() {
        export_as(w, node.child("namespace_export").first().span(), node, source);
    }
}

fn export_as(w: &mut Walker<'_>, name: Span, statement: Node<'_>, target: ExprId) {
    let outer = w.block.take();
    let id = w.import(name, statement, target);
    w.mark(id, Flags::EXPORT_ONLY);
    w.block = outer;
}

fn export_value(w: &mut Walker<'_>, name: Span, statement: Node<'_>, value: Node<'_>) {
    if value.is("identifier") {
        let target = w.name(value, Space::Any);
        return export_as(w, name, statement, target);
    }
    let outer = w.block.take();
    let id = declarations::holder(w, Kind::Variable, name, statement, UNKNOWN, value);
    w.mark(id, Flags::EXPORT_ONLY);
    w.block = outer;
}

/// JavaScript declares exports, methods and fields by assigning to them.
pub(super) fn assignment(w: &mut Walker<'_>, node: Node<'_>) -> ExprId {
    let (left, right) = (node.field("left"), node.field("right"));
    let (object, name) = (left.field("object"), left.field("property"));
    let is_script = w.language.dialect.name == "JavaScript" && node.is("assignment_expression");
    match object.text() {
        _ if !is_script || !name.exists() => return w.assignment(left, right),
        "module" if name.text() == "exports" => {
            let name = w.word("=");
            w.under(DeclId::FILE, |w| export_value(w, name, node, right));
        }
        "exports" | "module.exports" => w.under(DeclId::FILE, |w| export_value(w, name.span(), node, right)),
        "this" => return field(w, node),
        _ if object.field("property").text() == "prototype"
            || (w.block.is_none() && object.is("identifier")) =>
        {
            let owner = if object.is("identifier") { object } else { object.field("object") };
            let id = w.declare(Kind::Extension, owner.field("property").or(owner), node);
            w.facts[id].ty = w.visit(owner);
            w.members(id, right, |w| {
                _ = declarations::holder(w, Kind::Field, name.span(), node, UNKNOWN, right)
            });
        }
        _ => return w.assignment(left, right),
    }
    UNKNOWN
}

fn field(w: &mut Walker<'_>, node: Node<'_>) -> ExprId {
    let (value, name) =
        (w.assignment(node.field("left"), node.field("right")), node.field("left").field("property").span());
    let is_constructor = |id: &DeclId| {
        w.facts[*id].kind == Kind::Function && w.spelling(w.facts[*id].name).starts_with(char::is_uppercase)
    };
    if let Some(owner) = Some(w.parent).filter(is_constructor).or_else(|| w.enclosing_type())
        && w.facts[owner].kind != Kind::Extension
        && !w.assigned.contains_key(&(owner.0, w.spelling(name)))
    {
        let outer = w.block.take();
        let id = w.under(owner, |w| w.declare(Kind::Field, name, name));
        (w.block, w.facts[id].value) = (outer, value);
        w.mark(id, Flags::ASSIGNED);
        w.assigned.insert((owner.0, w.spelling(name)), id);
    }
    value
}
