use symtrail_index::facts::{DeclId, Expr, ExprId, Flags, Kind, Space, Span};

use super::modules;
use crate::tree::Node;
use crate::walker::{UNKNOWN, Walker};

pub(super) fn visit(w: &mut Walker<'_>, node: Node<'_>) -> ExprId {
    let (name, body) = (node.field("name"), node.field("body"));
    match node.kind() {
        "import_statement" => modules::import(w, node),
        "export_statement" => modules::export(w, node),
        "import_alias" => {
            let target = w.visit(node.last());
            w.import(node.first(), node, target);
        }
        "function_declaration" | "generator_function_declaration" | "function_signature" => {
            let id = declare(w, Kind::Function, name.span(), node);
            function(w, id, node, UNKNOWN);
        }
        "class_declaration" | "abstract_class_declaration" | "class" | "interface_declaration" => {
            return class(w, node);
        }
        "method_definition" | "method_signature" | "abstract_method_signature" => {
            let name = key_name(w, name);
            method(w, node, name, UNKNOWN);
        }
        "call_signature" | "construct_signature" => {
            let name = w.word(if node.is("call_signature") { "__call__" } else { "__new__" });
            method(w, node, name, UNKNOWN);
        }
        "public_field_definition" | "field_definition" | "property_signature" | "index_signature" => {
            let name = if node.is("index_signature") {
                w.word("__element")
            } else {
                key_name(w, name.or(node.field("property")))
            };
            node.fields("decorator").for_each(|decorator| _ = w.visit(decorator));
            let id = holder(w, Kind::Field, name, node, UNKNOWN, node.field("value"));
            w.mark(id, Flags::STATIC.when(node.has("static")));
        }
        "lexical_declaration" | "variable_declaration" | "using_declaration" => variables(w, node),
        "type_alias_declaration" => {
            let id = declare(w, Kind::Alias, name.span(), node);
            w.members(id, node.field("value"), |w| {
                type_parameters(w, node);
                w.facts[id].ty = w.field(node, "value");
            });
        }
        "enum_declaration" => {
            let id = declare(w, Kind::Enum, name.span(), node);
            w.members(id, body, |w| {
                for member in body.children() {
                    let name = key_name(w, member.field("name").or(member));
                    let id = w.declare(Kind::Variant, name, member);
                    w.show(id, body.span());
                    w.facts[id].flags = Flags::NONE;
                    w.field(member, "value");
                }
            });
        }
        "internal_module" | "module" => namespace(w, node, name),
        "ambient_declaration" if node.has("global") => {
            let id = w.declare(Kind::Module, Span::default(), node);
            w.mark(id, Flags::OPEN | Flags::GLOBAL);
            w.members(id, node.last(), |w| _ = w.children(node.last()));
        }
        "for_in_statement" | "catch_clause" => w.scope(node, |w| {
            let (source, target) = (w.field(node, "right"), node.field("left").or(node.field("parameter")));
            let element = if node.has("of") { w.implied(source, "__element") } else { UNKNOWN };
            match node.field("kind").exists() || node.is("catch_clause") {
                true => bind(w, target, element, Kind::Variable),
                false => _ = w.visit(target),
            }
            w.visit(body);
        }),
        _ => _ = w.children(node),
    }
    UNKNOWN
}

/// What a module does not export, no other file can import. A namespace in a script is seen by all.
fn declare(w: &mut Walker<'_>, kind: Kind, name: Span, node: Node<'_>) -> DeclId {
    let id = w.declare(kind, name, node);
    mark_private(w, id, node);
    id
}

fn mark_private(w: &mut Walker<'_>, id: DeclId, node: Node<'_>) {
    let is_exported =
        node.ancestors().take(3).any(|outer| outer.is("export_statement") && !outer.has("default"));
    w.mark(id, Flags::PRIVATE.when(w.parent == DeclId::FILE && !is_exported));
}

/// The name that a key spells. One that is computed has none.
pub(super) fn key_name(w: &mut Walker<'_>, key: Node<'_>) -> Span {
    match key.kind() {
        "string" => key.first().span(),
        "computed_property_name" => {
            w.children(key);
            Span::default()
        }
        "spread_element" => Span::default(),
        _ => key.span(),
    }
}

pub(super) fn is_function(node: Node<'_>) -> bool {
    matches!(node.kind(), "arrow_function" | "function_expression" | "generator_function")
}

/// A plain function has its own `this`: a parameter, the object that it constructs, or anything.
pub(super) fn this(w: &mut Walker<'_>, node: Node<'_>) -> ExprId {
    let owns_this = |outer: &Node<'_>| {
        matches!(
            outer.kind(),
            "function_declaration" | "function_expression" | "method_definition" | "class_body"
        )
    };
    let owner = node.ancestors().find(owns_this).unwrap_or(node.absent());
    if owner.field("parameters").first().field("pattern").is("this") {
        return w.name(node, Space::Value);
    }
    if !owner.kind().starts_with("function")
        || matches!(owner.parent().kind(), "pair" | "assignment_expression")
    {
        return w.this();
    }
    let function = w.facts.ancestry(w.parent).find(|&id| w.facts[id].name == owner.field("name").span());
    function
        .filter(|_| owner.field("name").text().starts_with(char::is_uppercase))
        .map_or(UNKNOWN, |id| w.add(Expr::This(id)))
}

/// A variable or field. One that holds a function and has no type is that function.
pub(super) fn holder(
    w: &mut Walker<'_>,
    kind: Kind,
    name: Span,
    node: Node<'_>,
    expected: ExprId,
    value: Node<'_>,
) -> DeclId {
    let annotation = node.field("type");
    let id = w.declare(kind, name, node);
    let ty = w.under(id, |w| w.visit(annotation));
    if is_function(value) && !annotation.exists() {
        w.facts[id].kind = w.function_kind();
        function(w, id, value, expected);
    } else {
        w.initialize(id, ty, value);
        // `any` must not give way to the value's own type.
        if annotation.exists() {
            w.facts[id].value = UNKNOWN;
        }
    }
    id
}

fn variables(w: &mut Walker<'_>, node: Node<'_>) {
    let kind = if node.has("const") { Kind::Constant } else { Kind::Variable };
    let (outer, function) = (w.block, w.facts.ancestry(w.parent).find(|&id| w.facts[id].kind.is_callable()));
    for declarator in node.all("variable_declarator") {
        let (target, value) = (declarator.field("name"), declarator.field("value"));
        if node.is("variable_declaration") && outer.is_some() {
            w.block = function.map(|function| w.facts[function].extent);
        }
        let mut source = value;
        while matches!(source.kind(), "await_expression" | "member_expression") {
            source = source.first();
        }
        let is_import = matches!(source.field("function").text(), "require" | "import");
        if target.is("identifier") && !is_import {
            let id = holder(w, kind, target.span(), declarator, UNKNOWN, value);
            mark_private(w, id, node);
        } else {
            let ty = w.field(declarator, "type");
            let stated = w.instance(ty);
            let value = w.expecting(value, stated);
            bind(w, target, stated.or(value), if is_import { Kind::Import } else { kind });
        }
        w.block = outer;
    }
}

fn bind(w: &mut Walker<'_>, pattern: Node<'_>, value: ExprId, kind: Kind) {
    w.deeper(|w| match pattern.kind() {
        "identifier" => {
            let id = w.declare(kind, pattern, pattern);
            w.facts[id].value = value;
        }
        "shorthand_property_identifier_pattern" => {
            let id = w.declare(kind, pattern, pattern);
            w.facts[id].value = w.member(value, pattern, Space::Value);
        }
        "pair_pattern" => {
            let name = key_name(w, pattern.field("key"));
            let member = w.member(value, name, Space::Value);
            bind(w, pattern.field("value"), member, kind);
        }
        "array_pattern" => {
            let mut index = 0;
            for part in pattern.tokens() {
                index += usize::from(part.is(","));
                let item = if part.is("rest_pattern") { value } else { w.nth(value, index) };
                bind(w, part, item, kind);
            }
        }
        "object_pattern" | "rest_pattern" => pattern.children().for_each(|part| bind(w, part, value, kind)),
        "assignment_pattern" | "object_assignment_pattern" => {
            bind(w, pattern.field("left"), value, kind);
            w.field(pattern, "right");
        }
        _ => _ = w.visit(pattern),
    });
}

pub(super) fn method(w: &mut Walker<'_>, node: Node<'_>, name: Span, expected: ExprId) {
    let kind = match w.spelling(name) {
        "constructor" => Kind::Constructor,
        _ if node.has("get") || node.has("set") => Kind::Property,
        _ => Kind::Method,
    };
    let id = w.declare(kind, name, node);
    w.mark(id, Flags::STATIC.when(node.has("static")));
    function(w, id, node, expected);
}

pub(super) fn function(w: &mut Walker<'_>, id: DeclId, node: Node<'_>, expected: ExprId) -> ExprId {
    w.mark(id, Flags::FORWARD.when(!node.field("body").exists()));
    w.function(id, node.field("body"), expected, |w| signature(w, node))
}

pub(super) fn signature(w: &mut Walker<'_>, node: Node<'_>) -> ExprId {
    type_parameters(w, node);
    for parameter in node.field("parameters").children().chain(node.fields("parameter")) {
        parameter.fields("decorator").for_each(|decorator| _ = w.visit(decorator));
        let pattern = parameter.field("pattern").or(parameter.field("left")).or(parameter);
        let target = if pattern.is("rest_pattern") { pattern.first() } else { pattern };
        let flags = Flags::VARIADIC.when(pattern.is("rest_pattern"))
            | Flags::OPTIONAL.when(parameter.is("optional_parameter"))
            | Flags::RECEIVER.when(target.is("this"));
        let is_plain = target.is("identifier") || target.is("this");
        let ty = w.field(parameter, "type");
        let id = w.parameter(if is_plain { target.span() } else { Span::default() }, parameter, ty, flags);
        w.default_value(id, parameter.field("value").or(parameter.field("right")));
        let value = w.add(Expr::Decl(id));
        if !is_plain {
            bind(w, target, value, Kind::Variable);
        } else if parameter.has("accessibility_modifier") || parameter.has("readonly") {
            let (class, outer) = (w.facts[w.parent].parent, w.block.take());
            let field = w.under(class, |w| w.declare(Kind::Field, target, target));
            (w.block, w.facts[field].value) = (outer, value);
        }
    }
    w.visit(node.field("return_type").or(node.field("type")))
}

fn type_parameters(w: &mut Walker<'_>, node: Node<'_>) {
    for parameter in node.field("type_parameters").children() {
        let id = w.type_parameter(parameter.field("name"), parameter);
        w.under(id, |w| {
            w.inherit(id, parameter.fields("constraint"));
            w.facts[id].value = w.field(parameter, "value");
        });
    }
}

fn class(w: &mut Walker<'_>, node: Node<'_>) -> ExprId {
    let kind = if node.is("interface_declaration") { Kind::Interface } else { Kind::Class };
    node.fields("decorator").for_each(|decorator| _ = w.visit(decorator));
    let name = node.field("name").span();
    let id = if node.is("class") {
        w.scope(node, |w| w.declare(kind, name, node))
    } else {
        declare(w, kind, name, node)
    };
    w.members(id, node.field("body"), |w| {
        type_parameters(w, node);
        for clause in node.child("class_heritage").children().chain(node.all("extends_type_clause")) {
            match clause.kind() {
                "extends_clause" => {
                    let base = w.field(clause, "value");
                    let base = w.apply_to(base, clause.field("type_arguments"));
                    w.extend(id, &[base]);
                }
                "implements_clause" | "extends_type_clause" => w.inherit(id, clause.children()),
                _ => w.inherit(id, [clause].into_iter()),
            }
        }
        // A method may assign to what the body declares further down.
        for member in node.field("body").children() {
            w.assigned
                .insert((id.0, w.spelling(member.field("name").or(member.field("property")).span())), id);
        }
        w.children(node.field("body"));
    })
}

/// `namespace A.B` is one in the other. `declare module "name"` is named by its string.
fn namespace(w: &mut Walker<'_>, node: Node<'_>, mut name: Node<'_>) {
    let (outer, mut names) = ((w.parent, w.block), Vec::new());
    while matches!(name.kind(), "nested_identifier" | "member_expression") {
        names.push(name.last());
        name = name.first();
    }
    for name in [name].into_iter().chain(names.into_iter().rev()) {
        let id = declare(w, Kind::Module, name.span(), node);
        (w.facts[id].body, w.parent, w.block) = (name.end(), id, None);
    }
    w.children(node.field("body"));
    (w.parent, w.block) = outer;
}
