use symtrail_index::facts::{DeclId, Expr, ExprId, Flags, Kind, Space, Span};

use super::declarators::{self, Declared};
use super::{is_cpp, qualified};
use crate::tree::Node;
use crate::walker::{UNKNOWN, Walker};

pub(super) fn visit(w: &mut Walker<'_>, node: Node<'_>) -> ExprId {
    match node.kind() {
        "struct_specifier" | "union_specifier" | "class_specifier" | "enum_specifier" => {
            return record(w, node);
        }
        "declaration"
        | "field_declaration"
        | "type_definition"
        | "function_definition"
        | "parameter_declaration" => {
            declaration(w, node);
        }
        "template_declaration" => {
            node.children().filter(|part| part.role() != "parameters").for_each(|part| _ = w.visit(part));
        }
        "alias_declaration" | "concept_definition" => {
            let id = w.declare(Kind::Alias, node.field("name"), whole(node));
            w.members(id, node.absent(), |w| {
                own_template_parameters(w, node);
                w.facts[id].ty = w.visit(node.last());
            });
        }
        "for_range_loop" => w.scope(node, |w| {
            let (base, range) = (w.field(node, "type"), w.field(node, "right"));
            let item = w.invoke(range, &["begin", "operator*"]);
            let Declared { name, ty, .. } = declarators::unwrap(w, node.field("declarator"), base);
            variables(w, name, node.field("right").end(), ty, item);
            w.field(node, "body");
        }),
        "namespace_definition" => namespace(w, node),
        "namespace_alias_definition" | "using_declaration" => {
            let is_all = node.is("using_declaration") && (node.has("namespace") || node.has("enum"));
            let target = qualified(w, node.last(), None, if is_all { Space::Type } else { Space::Any });
            let name = node.field("name").or(split(node.last()).1);
            let id = if is_all { w.import_all(node, target) } else { w.import(name, node, target) };
            w.mark(id, Flags::EXPORTED.when(!is_all && w.block.is_none()));
        }
        "friend_declaration" => {
            let owner = w.facts.ancestry(w.parent).find(|&id| w.facts[id].kind.is_module());
            match node.first().kind() {
                "function_definition" => _ = w.under(owner.unwrap_or(DeclId::FILE), |w| w.children(node)),
                _ => _ = w.block(node),
            }
        }
        "enumerator" => {
            w.declare(Kind::Variant, node.field("name"), node);
            w.field(node, "value");
        }
        "field_initializer" => {
            let this = w.this();
            let is_base = !node.first().is("field_identifier");
            let member = match is_base {
                true => qualified(w, node.first(), None, Space::Type),
                false => w.member(this, node.first(), Space::Case),
            };
            w.call(member, node.last().children());
        }
        _ => _ = w.children(node),
    }
    UNKNOWN
}

/// With the template that it is the subject of.
fn whole(node: Node<'_>) -> Node<'_> {
    node.ancestors().take_while(|outer| outer.is("template_declaration")).last().unwrap_or(node)
}

fn own_template_parameters(w: &mut Walker<'_>, node: Node<'_>) {
    for template in node.ancestors().take_while(|outer| outer.is("template_declaration")) {
        template_parameters(w, template.field("parameters"));
    }
}

pub(super) fn template_parameters(w: &mut Walker<'_>, list: Node<'_>) {
    for mut parameter in list.children() {
        if parameter.is("template_template_parameter_declaration") {
            parameter = parameter.last();
        }
        let name = match parameter.field("type") {
            ty if ty.exists() => {
                let base = w.visit(ty);
                declarators::unwrap(w, parameter.field("declarator"), base).name
            }
            _ => parameter.field("name").or(parameter.first().filter(|name| name.role().is_empty())),
        };
        let id = w.type_parameter(name, parameter);
        w.facts[id].value = w.visit(parameter.field("default_type").or(parameter.field("default_value")));
    }
}

/// The last scope and the last name of `a::b<T>::c`, without template arguments.
fn split(mut name: Node<'_>) -> (Node<'_>, Node<'_>) {
    let mut scope = name.absent();
    while name.is("qualified_identifier") {
        (scope, name) = (name.field("scope"), name.last());
    }
    (
        scope.field("name").or(scope),
        if name.kind().starts_with("template_") { name.field("name") } else { name },
    )
}

/// Declares with `work`, inside the scopes that `written` names if it names any.
fn in_scope_of<T: Default>(
    w: &mut Walker<'_>,
    written: Node<'_>,
    node: Node<'_>,
    work: impl FnOnce(&mut Walker<'_>) -> T,
) -> T {
    let (scope, name) = split(written);
    if !scope.exists() {
        return work(w);
    }
    let (mut owner, mut rest) = (None, written);
    while rest.is("qualified_identifier") {
        owner = Some(qualified(w, rest.field("scope"), owner, Space::Type)).filter(|owner| owner.is_known());
        rest = rest.last();
    }
    let (id, mut result) = (w.declare(Kind::Extension, scope, whole(node)), T::default());
    w.facts[id].ty = owner.unwrap_or_default();
    w.members(id, name, |w| result = work(w));
    result
}

fn record(w: &mut Walker<'_>, node: Node<'_>) -> ExprId {
    let (written, body, holder) = (node.field("name"), node.field("body"), node.parent());
    let is_forward = node.role() != "type"
        || (!holder.field("declarator").exists()
            && holder.kind().ends_with("declaration")
            && !holder.is("parameter_declaration"));
    if !body.exists() && !is_forward {
        return if written.is("type_identifier") { w.name(written, Space::Tag) } else { w.visit(written) };
    }
    let kind = match node.kind() {
        "enum_specifier" => Kind::Enum,
        "class_specifier" => Kind::Class,
        _ => Kind::Struct,
    };
    // In C, a struct inside another is still declared in the file.
    let outer = w.parent;
    if !is_cpp(w) && w.block.is_none() && (written.exists() || kind == Kind::Enum) {
        w.parent = DeclId::FILE;
    }
    let ty = in_scope_of(w, written, node, |w| {
        let shown = if holder.is("type_definition") { holder.field("declarator") } else { node.absent() };
        let name = split(written).1.or(shown.filter(|name| name.is("type_identifier")));
        let id = w.declare(kind, name, whole(node));
        let is_open = if kind == Kind::Enum {
            !node.has("class") && !node.has("struct")
        } else {
            !written.exists() && is_forward
        };
        let is_special = written.is("template_type") || written.last().is("template_type");
        w.mark(
            id,
            Flags::OPEN.when(is_open)
                | Flags::FORWARD.when(!body.exists())
                | Flags::UNLISTED.when(!written.exists())
                | Flags::SPECIAL.when(is_special),
        );
        let block = w.block.filter(|_| kind == Kind::Enum && is_open);
        w.members(id, body, |w| {
            own_template_parameters(w, node);
            if is_special {
                w.visit(written.field("arguments").or(written.last().field("arguments")));
            }
            w.inherit(id, node.child("base_class_clause").children());
            w.field(node, "base");
            w.block = block;
            w.children(body);
        })
    });
    w.parent = outer;
    ty
}

fn declaration(w: &mut Walker<'_>, node: Node<'_>) {
    let (written, is_template) = (node.field("type"), whole(node) != node);
    let base = w.visit(written);
    let base = if written.is("placeholder_type_specifier") { UNKNOWN } else { base };
    let is_typedef = node.is("type_definition");
    let is_static = node.says("static");
    for declarator in node.fields("declarator") {
        let Declared { name, ty, function } = declarators::unwrap(w, declarator, base);
        let function = if name.is("operator_cast") { name.field("declarator") } else { function };
        let initializer = declarator.field("value").or(node.field("default_value")).or(node.field("value"));
        let is_construction = function.exists()
            && is_cpp(w)
            && w.block.is_some()
            && !node.is("function_definition")
            && !is_typedef;
        if function.exists() && !is_construction && !is_typedef {
            in_scope_of(w, name, node, |w| define_function(w, node, name, function, ty));
            continue;
        }
        if name.is("structured_binding_declarator") {
            let value = w.visit(initializer);
            variables(w, name, node.end(), UNKNOWN, value);
            continue;
        }
        in_scope_of(w, name, node, |w| {
            let kind = match w.function_kind() {
                _ if is_typedef => Kind::Alias,
                Kind::Method => Kind::Field,
                _ => Kind::Variable,
            };
            let name = split(name).1;
            let id = w.declare_from(
                kind,
                name.span(),
                Span { start: whole(node).start(), end: declarator.end().max(initializer.end()) },
                name.end(),
            );
            w.mark(
                id,
                Flags::PRIVATE.when(is_static && kind == Kind::Variable)
                    | Flags::FORWARD.when(node.says("extern") && !initializer.exists()),
            );
            if is_template {
                w.under(id, |w| own_template_parameters(w, node));
            }
            w.facts[id].ty = ty;
            if is_typedef && function.exists() {
                w.facts[id].ty = w.signature(function, |w| declarators::signature(w, function, ty));
            } else if is_construction {
                let arguments = declarators::arguments(w, function);
                let arguments = w.list(&arguments);
                w.derive(ty, |ty| Expr::New(ty, arguments));
            } else if initializer.is("argument_list") {
                w.construct(ty, initializer.children());
            } else {
                w.initialize(id, ty, initializer);
                if ty.is_known() {
                    w.facts[id].value = UNKNOWN;
                }
            }
        });
    }
    w.visit(node.child("bitfield_clause"));
}

fn variables(w: &mut Walker<'_>, name: Node<'_>, from: u32, ty: ExprId, value: ExprId) {
    if !name.is("structured_binding_declarator") {
        w.variable(name, from, ty, value);
        return;
    }
    for (index, name) in name.children().enumerate() {
        let part = w.nth(value, index);
        w.variable(name, from, UNKNOWN, part);
    }
}

fn define_function(
    w: &mut Walker<'_>,
    node: Node<'_>,
    written: Node<'_>,
    function: Node<'_>,
    result: ExprId,
) {
    let (name, body) = (split(written).1, node.field("body").or(node.child("try_statement")));
    let has_type = node.field("type").exists();
    let is_macro = !has_type && name.is("identifier") && w.spelling(w.facts[w.parent].name) != name.text();
    if is_macro && is_cpp(w) {
        return test_macro(w, node, name, function);
    }
    let kind = match w.function_kind() {
        Kind::Method if !has_type && name.is("identifier") => Kind::Constructor,
        kind => kind,
    };
    let name = if name.is("operator_cast") {
        Span { start: name.start(), end: function.start() }
    } else {
        name.span()
    };
    let id = w.declare(kind, name, whole(node));
    let is_static = node.says("static");
    let is_defined = node.is("function_definition") && !node.has("pure_virtual_clause");
    w.mark(
        id,
        Flags::FORWARD.when(!is_defined)
            | if kind == Kind::Function { Flags::PRIVATE } else { Flags::STATIC }.when(is_static),
    );
    w.function(id, body, UNKNOWN, |w| {
        own_template_parameters(w, node);
        let result = declarators::signature(w, function, result);
        w.visit(node.child("field_initializer_list"));
        result
    });
}

/// `TEST_F(Fixture, Name) { … }` and its kin define a function, in which a fixture's members are in scope.
fn test_macro(w: &mut Walker<'_>, node: Node<'_>, name: Node<'_>, function: Node<'_>) {
    let callee = w.name(name, Space::Value);
    w.derive(callee, |callee| Expr::Call(callee, Default::default()));
    let (parameters, outer) = (function.field("parameters"), w.parent);
    if !node.is("function_definition") {
        declarators::arguments(w, function);
        return;
    }
    if name.text().ends_with("_F") || name.text().ends_with("_P") {
        let fixture = w.name(parameters.first(), Space::Type);
        let id = w.declare(Kind::Class, Span::default(), node);
        w.extend(id, &[fixture]);
        (w.facts[id].body, w.parent) = (function.end(), id);
    }
    let id = w.declare(Kind::Function, parameters.last(), node);
    w.mark(id, Flags::UNLISTED | Flags::TEST.when(name.text().contains("TEST")));
    w.function(id, node.field("body"), UNKNOWN, |_| UNKNOWN);
    w.parent = outer;
}

fn namespace(w: &mut Walker<'_>, node: Node<'_>) {
    let (outer, mut rest) = (w.parent, node.field("name"));
    loop {
        let is_nested = rest.is("nested_namespace_specifier");
        let id = w.declare(Kind::Module, if is_nested { rest.first() } else { rest }, node);
        w.mark(id, Flags::OPEN.when(node.has("inline") || !rest.exists()));
        (w.facts[id].body, w.parent) = (node.field("body").start(), id);
        if !is_nested {
            break;
        }
        rest = rest.last();
    }
    w.children(node.field("body"));
    w.parent = outer;
}
