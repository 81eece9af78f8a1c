mod attributes;
mod declarations;
mod directives;
mod members;
mod names;
mod patterns;

use symtrail_index::facts::{
    ClassScope, Dialect, Expr, ExprId, Flags, Kind, Modules, Overloads, Space, Span,
};

use super::{Language, Prelude};
use crate::tree::Node;
use crate::walker::{UNKNOWN, Walker};

const DIALECT: Dialect = Dialect {
    class_scope: ClassScope::Methods,
    overloads: Overloads::Inherited,
    standard_packages: &["System"],
    guests: &["cshtml", "razor"],
    root_type: Some("Object"),
    has_closed_libraries: true,
    names_constructors: true,
    tells_types_by_arity: true,
    capitalises_only_types: false,
    manifests: &["*.csproj"],
    names_arguments: true,
    ..Dialect::named("C#", Modules::Namespaces)
};
pub(super) static CSHARP: Language =
    Language::new(DIALECT, &["cs", "csx"], || tree_sitter_c_sharp::LANGUAGE.into(), visit)
        .with_prelude(&PRELUDE)
        .read_with(directives::read);
static PRELUDE: Prelude = Prelude::new(&CSHARP, include_str!("prelude.txt"));

fn visit(w: &mut Walker<'_>, node: Node<'_>, expected: ExprId) -> ExprId {
    match node.kind() {
        "identifier" | "generic_name" | "qualified_name" | "alias_qualified_name" => names::visit(w, node),
        "predefined_type" => match node.text() {
            "string" => w.builtin("String"),
            "object" => w.builtin("Object"),
            _ => w.add(Expr::Builtin(node.span())),
        },
        "array_type" => {
            let element = w.same_as(node, node.field("type"), UNKNOWN);
            w.container("__Array", &[element])
        }
        "tuple_type" => tuple_type(w, node),
        "member_access_expression" => {
            let of = operand(w, node.field("expression"), UNKNOWN);
            names::simple(w, Some(of), node.field("name"), Space::Value)
        }
        // The first step after `?` visits what stands before it.
        "conditional_access_expression" => w.visit(node.last()),
        "member_binding_expression" => {
            let of = tested(w, node);
            names::simple(w, Some(of), node.field("name"), Space::Value)
        }
        "element_binding_expression" => {
            let of = tested(w, node).or(expected);
            indexed(w, of, node)
        }
        "element_access_expression" => {
            let of = operand(w, node.field("expression"), UNKNOWN);
            indexed(w, of, node.field("subscript"))
        }
        "invocation_expression" => {
            let callee = w.field(node, "function");
            w.call(callee, node.field("arguments").children())
        }
        "argument" | "attribute_argument" => argument(w, node, expected),
        "object_creation_expression" | "implicit_object_creation_expression" => creation(w, node, expected),
        "anonymous_object_creation_expression" => anonymous_object(w, node),
        "array_creation_expression"
        | "stackalloc_expression"
        | "default_expression"
        | "cast_expression"
        | "as_expression" => {
            let written = node.field("type").or(node.field("right"));
            let ty = w.visit(written);
            let value = w.instance(ty);
            w.each(node.children().filter(|&child| child != written), value);
            value
        }
        "implicit_array_creation_expression" => {
            let items = w.each(node.first().children(), UNKNOWN);
            w.holding("__Array", &items[..items.len().min(1)])
        }
        "initializer_expression" | "collection_expression" | "with_expression" => {
            initializer(w, node, expected)
        }
        "tuple_expression" => {
            let part = |(index, part)| {
                let expected = w.nth(expected, index);
                w.expecting(part, expected)
            };
            let parts: Vec<ExprId> = node.children().enumerate().map(part).collect();
            w.tuple(&parts)
        }
        "lambda_expression" | "anonymous_method_expression" => {
            w.closure(node, node.field("body").or(node.child("block")), expected, |w| {
                members::parameters(w, node.fields("parameters").last().unwrap_or(node.absent()));
                w.field(node, "type")
            })
        }
        "await_expression" => {
            let task = w.visit(node.first());
            w.through(task, "__awaited")
        }
        "assignment_expression" if patterns::declares(node.field("left")) => {
            let value = w.field(node, "right");
            w.expecting(node.field("left"), value);
            value
        }
        "assignment_expression" => w.assignment(node.field("left"), node.field("right")),
        "conditional_expression" => w.one_of(node, &["consequence", "alternative"], expected),
        "binary_expression" => binary(w, node),
        "parenthesized_expression"
        | "prefix_unary_expression"
        | "postfix_unary_expression"
        | "checked_expression"
        | "ref_expression"
        | "arrow_expression_clause"
        | "collection_element"
        | "expression_element"
        | "nullable_type"
        | "pointer_type"
        | "ref_type"
        | "scoped_type" => w.same_as(node, node.last(), expected),
        "typeof_expression" => valued(w, node, "Type"),
        "string_literal"
        | "verbatim_string_literal"
        | "raw_string_literal"
        | "interpolated_string_expression" => valued(w, node, "String"),
        "boolean_literal" | "is_expression" => valued(w, node, "bool"),
        "character_literal" => w.literal("char"),
        "null_literal" => w.literal("null"),
        "integer_literal" => w.literal(if node.text().ends_with(['l', 'L']) { "long" } else { "int" }),
        "real_literal" => w.literal(match node.text().bytes().last() {
            Some(b'f' | b'F') => "float",
            Some(b'm' | b'M') => "decimal",
            _ => "double",
        }),
        "return_statement" => w.returns(node.first()),
        "labeled_statement" => w.visit(node.last()),
        "break_statement" | "continue_statement" => UNKNOWN,
        "block" | "for_statement" | "using_statement" | "fixed_statement" | "catch_clause" => w.block(node),
        "global_statement" => w.scope(Span::from(0..w.text.len()), |w| w.children(node)),
        _ => patterns::visit(w, node, expected),
    }
}

/// `this` and `base` are keywords, which the walker passes over.
fn operand(w: &mut Walker<'_>, node: Node<'_>, expected: ExprId) -> ExprId {
    match node.kind() {
        "this" => w.this(),
        "base" => w.superclass(),
        _ => w.expecting(node, expected),
    }
}

fn valued(w: &mut Walker<'_>, node: Node<'_>, ty: &'static str) -> ExprId {
    w.children(node);
    w.literal(ty)
}

/// What `foreach` takes out of `sequence`.
fn element(w: &mut Walker<'_>, sequence: ExprId) -> ExprId {
    let enumerator = w.invoke(sequence, &["GetEnumerator"]);
    w.implied(enumerator, "Current")
}

/// The `a` of `a?.b`, given `.b`.
fn tested(w: &mut Walker<'_>, binding: Node<'_>) -> ExprId {
    let access = binding.ancestors().find(|outer| outer.start() < binding.start()).unwrap_or(binding);
    let mut condition = access.field("condition").filter(|_| access.is("conditional_access_expression"));
    // The grammar reads `a + b?.c` as `(a + b)?.c`.
    while condition.is("binary_expression") {
        w.field(condition, "left");
        condition = condition.field("right");
    }
    operand(w, condition, UNKNOWN)
}

/// An indexer is a property by the name of `this`.
fn indexed(w: &mut Walker<'_>, of: ExprId, subscript: Node<'_>) -> ExprId {
    w.children(subscript);
    if subscript.first().has("range_expression") { of } else { w.implied(of, "this") }
}

fn argument(w: &mut Walker<'_>, node: Node<'_>, expected: ExprId) -> ExprId {
    let (name, value) = (node.field("name"), node.tokens().last().unwrap_or(node.absent()));
    match name.exists() && !node.parent().is("tuple_expression") {
        true => w.named_argument(name, value, expected),
        false => operand(w, value, expected),
    }
}

fn creation(w: &mut Walker<'_>, node: Node<'_>, expected: ExprId) -> ExprId {
    let ty = if node.field("type").exists() {
        w.field(node, "type")
    } else {
        // An async method returns what its task holds.
        let target = w.through(expected, "__awaited");
        w.type_of(target)
    };
    let made = w.construct(ty, node.child("argument_list").children());
    let instance = w.instance(ty);
    w.expecting(node.child("initializer_expression"), instance);
    if node.field("type").exists() { made } else { UNKNOWN }
}

/// Braces that set the members of `target`, or give it elements. `with` names its own target.
fn initializer(w: &mut Walker<'_>, node: Node<'_>, mut target: ExprId) -> ExprId {
    let original = node.tokens().next().filter(|_| node.is("with_expression"));
    if let Some(original) = original {
        target = operand(w, original, UNKNOWN);
    }
    let item = element(w, target);
    for part in node.children().filter(|&part| Some(part) != original) {
        if part.is("assignment_expression") || part.is("with_initializer") {
            let place = match part.first() {
                name if name.is("identifier") => w.member(target, name, Space::Value),
                index => w.expecting(index, target),
            };
            w.expecting(part.nth(1), place);
        } else {
            w.expecting(part, item);
        }
    }
    if original.is_some() { target } else { UNKNOWN }
}

fn binary(w: &mut Walker<'_>, node: Node<'_>) -> ExprId {
    let (left, operator) = (w.field(node, "left"), node.field("operator").kind());
    let right = w.expecting(node.field("right"), if operator == "??" { left } else { UNKNOWN });
    match operator {
        "+" if right == w.literal("String") => right,
        "==" | "!=" | "<" | ">" | "<=" | ">=" | "&&" | "||" => w.literal("bool"),
        _ => left.or(right),
    }
}

/// A type without a name, whose fields each have a name, a type and a value.
fn literal_type(w: &mut Walker<'_>, node: Node<'_>, fields: Vec<(Node<'_>, ExprId, ExprId)>) -> ExprId {
    let id = w.declare(Kind::Struct, Span::default(), node);
    w.mark(id, Flags::LITERAL);
    w.members(id, node.absent(), |w| {
        for (name, ty, value) in fields {
            let field = w.declare(Kind::Field, name, name.or(node));
            (w.facts[field].ty, w.facts[field].value) = (ty, value);
        }
    })
}

fn tuple_type(w: &mut Walker<'_>, node: Node<'_>) -> ExprId {
    let fields: Vec<_> =
        node.children().map(|part| (part.field("name"), w.field(part, "type"), UNKNOWN)).collect();
    if fields.iter().any(|(name, ..)| name.exists()) {
        return literal_type(w, node, fields);
    }
    w.tuple(&Vec::from_iter(fields.into_iter().map(|(_, ty, _)| ty)))
}

fn anonymous_object(w: &mut Walker<'_>, node: Node<'_>) -> ExprId {
    let (tokens, mut fields) = (Vec::from_iter(node.tokens()), Vec::new());
    for part in tokens.split(|token| matches!(token.kind(), "{" | "," | "}")) {
        match *part {
            [name, _, value] => fields.push((name, UNKNOWN, w.visit(value))),
            [value] if value.is_named() => {
                // `new { a.B }` has a field B, and the name stays a use of the other B.
                let name = value.field("name").or(value).filter(|name| name.is("identifier"));
                fields.push((name, UNKNOWN, w.visit(value)));
            }
            _ => {}
        }
    }
    let ty = literal_type(w, node, fields);
    w.instance(ty)
}
