use symtrail_index::facts::{DeclId, Expr, ExprId, Flags, Kind, Space, Span};

use super::{macros, path, patterns, segment};
use crate::tree::Node;
use crate::walker::{UNKNOWN, Walker};

pub(super) fn visit(w: &mut Walker<'_>, node: Node<'_>) -> ExprId {
    let body = node.field("body");
    w.visit(node.child("visibility_modifier"));
    match node.kind() {
        "use_declaration" => import(w, node.field("argument"), None, node),
        "extern_crate_declaration" => {
            let root = w.add(Expr::Root);
            let target = w.member(root, node.field("name"), Space::Type);
            let id = w.import(node.field("alias").or(node.field("name")), node, target);
            mark_attributes(w, id, node);
        }
        "mod_item" => {
            let id = declare(w, Kind::Module, node);
            if let Some(file) = attributes(node).find(|attribute| attribute.first().text() == "path") {
                w.facts[id].value = w.add(Expr::Module(file.field("value").first().span()));
            }
            w.mark(id, Flags::FORWARD.when(!body.exists()));
            w.members(id, body, |w| _ = w.children(body));
        }
        "function_item" | "function_signature_item" => {
            for attribute in
                attributes(node).filter(|attribute| attribute.first().text().starts_with("proc_macro"))
            {
                w.declare(
                    Kind::Macro,
                    attribute.field("arguments").first().or(node.field("name")),
                    attribute,
                );
            }
            let id = declare(w, w.function_kind(), node);
            w.function(id, body, UNKNOWN, |w| {
                generics(w, node);
                signature(w, node).or(w.builtin("()"))
            });
        }
        "struct_item" | "union_item" | "enum_item" | "enum_variant" | "trait_item" => {
            let kind = match node.kind() {
                "enum_item" => Kind::Enum,
                "enum_variant" => Kind::Variant,
                "trait_item" => Kind::Interface,
                _ => Kind::Struct,
            };
            let id = declare(w, kind, node);
            let traits: Vec<ExprId> =
                attributes(node).flat_map(|attribute| macros::derived(w, attribute)).collect();
            w.extend(id, &traits);
            w.members(id, body, |w| {
                generics(w, node);
                w.inherit(id, node.field("bounds").children());
                w.field(node, "value");
                fields(w, body);
            });
        }
        "impl_item" => implementation(w, node),
        "field_declaration" | "const_item" | "static_item" => {
            let kind = match node.kind() {
                "field_declaration" => Kind::Field,
                "const_item" => Kind::Constant,
                _ => Kind::Variable,
            };
            let (id, ty) = (declare(w, kind, node), w.field(node, "type"));
            w.initialize(id, ty, node.field("value"));
        }
        "type_item" | "associated_type" => {
            let id = declare(w, if node.is("type_item") { Kind::Alias } else { Kind::TypeParameter }, node);
            w.members(id, node.absent(), |w| {
                generics(w, node);
                w.inherit(id, node.field("bounds").children());
                w.facts[id].ty = w.field(node, "type");
            });
        }
        "macro_definition" => {
            let id = declare(w, Kind::Macro, node);
            w.facts[id].body = node.field("name").end();
            node.all("macro_rule").for_each(|rule| macros::tokens(w, rule.field("right")));
        }
        _ => _ = w.children(node),
    }
    UNKNOWN
}

fn attributes(item: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    item.predecessors().take_while(|node| node.is("attribute_item")).map(Node::first)
}

fn declare(w: &mut Walker<'_>, kind: Kind, node: Node<'_>) -> DeclId {
    let id = w.declare(kind, node.field("name"), node);
    mark_attributes(w, id, node);
    id
}

fn mark_attributes(w: &mut Walker<'_>, id: DeclId, node: Node<'_>) {
    let is_test = |attribute: Node<'_>| {
        let (name, condition) = (attribute.first().text(), attribute.field("arguments").text());
        name.ends_with("test")
            || (name == "cfg" && (condition == "(test)" || condition.starts_with("(all(test")))
    };
    let spreads_macros =
        |attribute: Node<'_>| matches!(attribute.first().text(), "macro_export" | "macro_use");
    w.mark(
        id,
        Flags::TEST.when(attributes(node).any(is_test))
            | Flags::EXPORTED.when(attributes(node).any(spreads_macros)),
    );
}

/// A tree of `use`, under the path `prefix`.
fn import(w: &mut Walker<'_>, node: Node<'_>, prefix: Option<(ExprId, Span)>, statement: Node<'_>) {
    w.deeper(|w| match node.kind() {
        "use_list" => node.children().for_each(|item| import(w, item, prefix, statement)),
        "scoped_use_list" => {
            let prefix = match node.field("path") {
                head if head.exists() => under(w, head, prefix, Space::Type),
                _ => (w.add(Expr::Root), Span::default()),
            };
            import(w, node.field("list"), Some(prefix), statement);
        }
        "use_wildcard" => {
            let (target, _) = if node.first().exists() {
                under(w, node.first(), prefix, Space::Type)
            } else {
                prefix.unwrap_or_default()
            };
            w.import_all(statement, target);
        }
        "use_as_clause" => {
            let (target, _) = under(w, node.field("path"), prefix, Space::Any);
            w.import(node.field("alias"), statement, target);
        }
        _ => {
            let (target, name) = under(w, node, prefix, Space::Any);
            w.import(name, statement, target);
        }
    });
}

/// What a path means after `prefix`, and its last name.
fn under(w: &mut Walker<'_>, node: Node<'_>, prefix: Option<(ExprId, Span)>, space: Space) -> (ExprId, Span) {
    let name = node.field("name").or(node);
    match prefix {
        None => (path(w, node, if node.is("self") { Space::Type } else { space }), name.span()),
        Some((of, last)) if node.is("self") => (segment(w, of, node, space), last),
        Some((of, _)) if !node.is("scoped_identifier") => (segment(w, of, node, space), name.span()),
        Some(_) => {
            let (of, _) = w.deeper(|w| under(w, node.field("path"), prefix, Space::Type));
            (segment(w, of, name, space), name.span())
        }
    }
}

fn implementation(w: &mut Walker<'_>, node: Node<'_>) {
    let mut target = node.field("type");
    while let Some(inner) =
        ["type", "name", "trait"].iter().map(|role| target.field(role)).find(|inner| inner.exists())
    {
        target = inner;
    }
    let is_parameter =
        node.field("type_parameters").children().any(|known| known.field("name").text() == target.text());
    let name = match target.kind() {
        "array_type" => w.word("__Slice"),
        _ if is_parameter => w.word("*"),
        _ => target.span(),
    };
    let id = w.declare(Kind::Extension, name, node);
    mark_attributes(w, id, node);
    w.members(id, node.field("body"), |w| {
        generics(w, node);
        w.inherit(id, node.fields("trait"));
        w.facts[id].ty = w.field(node, "type");
        w.children(node.field("body"));
    });
}

fn fields(w: &mut Walker<'_>, body: Node<'_>) {
    for (index, ty) in body.fields("type").enumerate() {
        let name = w.word(&index.to_string());
        let id = w.declare(Kind::Field, name, ty);
        w.facts[id].ty = w.visit(ty);
    }
    body.children().filter(|member| member.role() != "type").for_each(|member| _ = w.visit(member));
}

fn generics(w: &mut Walker<'_>, node: Node<'_>) {
    let mut declared = Vec::new();
    for parameter in node.field("type_parameters").children().filter(|node| !node.is("lifetime_parameter")) {
        let id = w.type_parameter(parameter.field("name"), parameter);
        w.inherit(id, parameter.field("bounds").children());
        w.facts[id].value = w.visit(parameter.field("default_type").or(parameter.field("type")));
        declared.push((parameter.field("name").text(), id));
    }
    for predicate in node.child("where_clause").children() {
        w.field(predicate, "left");
        let bounds = w.each(predicate.field("bounds").children(), UNKNOWN);
        let bounded = predicate.field("left").text();
        let of_impl = || {
            let (facts, owner) = (&w.facts, w.facts[w.parent].parent);
            let siblings = facts.decl_ids().skip(owner.0 as usize + 1).take_while(|&id| id < w.parent);
            let mut own = siblings
                .filter(|&id| facts[id].parent == owner)
                .take_while(|&id| facts[id].kind == Kind::TypeParameter);
            own.find(|&id| w.spelling(facts[id].name) == bounded)
        };
        if let Some(id) =
            declared.iter().find(|(name, _)| *name == bounded).map(|(_, id)| *id).or_else(of_impl)
        {
            w.extend(id, &bounds);
        }
    }
}

pub(super) fn signature(w: &mut Walker<'_>, node: Node<'_>) -> ExprId {
    let parameters = node.field("parameters").tokens();
    for parameter in parameters.filter(|node| (node.is_named() || node.is("_")) && !node.is("attribute_item"))
    {
        let is_typed = parameter.is("parameter");
        let pattern = if is_typed { parameter.field("pattern") } else { parameter };
        let ty = if is_typed { w.field(parameter, "type") } else { UNKNOWN };
        if pattern.is("self") || pattern.is("self_parameter") {
            let ty = if is_typed { ty } else { w.this_type() };
            w.parameter(pattern.child("self").or(pattern), parameter, ty, Flags::RECEIVER);
        } else if pattern.is("identifier") {
            w.parameter(pattern, parameter, ty, Flags::NONE);
        } else {
            let id = w.parameter(Span::default(), parameter, ty, Flags::NONE);
            let value = w.add(Expr::Decl(id));
            patterns::bind(w, pattern, value, parameter.end());
        }
    }
    w.field(node, "return_type")
}
