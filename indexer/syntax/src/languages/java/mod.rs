mod declarations;

use symtrail_index::facts::{ClassScope, Dialect, Expr, ExprId, Kind, Modules, Overloads, Space, Span};

use super::{Language, Prelude};
use crate::tree::Node;
use crate::walker::{UNKNOWN, Walker};

const DIALECT: Dialect = Dialect {
    class_scope: ClassScope::Methods,
    overloads: Overloads::Inherited,
    standard_packages: &["java"],
    guests: &["groovy", "jsp"],
    root_type: Some("Object"),
    has_closed_libraries: true,
    names_constructors: true,
    has_functional_interfaces: true,
    manifests: &["pom.xml", "build.gradle", "build.gradle.kts"],
    ..Dialect::named("Java", Modules::Namespaces)
};
pub(super) static JAVA: Language =
    Language::new(DIALECT, &["java"], || tree_sitter_java::LANGUAGE.into(), visit).with_prelude(&PRELUDE);
static PRELUDE: Prelude = Prelude::new(&JAVA, include_str!("prelude.txt"));

fn visit(w: &mut Walker<'_>, node: Node<'_>, expected: ExprId) -> ExprId {
    match node.kind() {
        "identifier" => w.name(node, Space::Field),
        "type_identifier" if node.text() == "var" => UNKNOWN,
        "type_identifier" => w.name(node, Space::Type),
        "scoped_type_identifier" | "scoped_identifier" => type_name(w, node),
        "this" => w.this(),
        "super" => w.superclass(),
        "field_access" if node.field("field").is("this") => {
            let outer = type_name(w, node.field("object"));
            w.instance(outer)
        }
        "field_access" => w.access(node, ["object", "field"], Space::Field),
        "method_invocation" => {
            let method = match node.field("object").exists() {
                true => w.access(node, ["object", "name"], Space::Method),
                false => w.name(node.field("name"), Space::Method),
            };
            let method = w.apply_to(method, node.field("type_arguments"));
            w.call(method, node.field("arguments").children())
        }
        "method_reference" => {
            let of = w.visit(node.first());
            if node.has("new") { of } else { w.member(of, node.last(), Space::Method) }
        }
        "explicit_constructor_invocation" => {
            let target = w.field(node, "constructor");
            w.construct(target, node.field("arguments").children())
        }
        "object_creation_expression" => creation(w, node),
        "lambda_expression" => {
            w.closure(node, node.field("body"), expected, |w| declarations::parameters(w, node))
        }
        "cast_expression" => {
            let ty = w.field(node, "type");
            let value = w.instance(ty);
            w.expecting(node.field("value"), value);
            value
        }
        "instanceof_expression" => {
            w.field(node, "left");
            let ty = w.visit(node.field("right").or(node.field("pattern")));
            declarations::pattern_variable(w, node.field("name"), ty);
            w.literal("boolean")
        }
        "type_pattern" | "record_pattern_component" => {
            let ty = w.visit(node.first());
            declarations::pattern_variable(w, node.last(), ty)
        }
        "array_access" => {
            let array = w.same_as(node, node.field("array"), UNKNOWN);
            w.implied(array, "__element")
        }
        "array_creation_expression" | "array_type" => {
            let element = w.same_as(node, node.field("type").or(node.field("element")), UNKNOWN);
            let depth = node
                .fields("dimensions")
                .map(|part| part.tokens().filter(|token| token.is("[")).count())
                .sum();
            let array = array_of(w, element, depth);
            if node.is("array_type") { array } else { w.instance(array) }
        }
        "class_literal" => {
            let ty = w.visit(node.first());
            let class = w.container("Class", &[ty]);
            w.instance(class)
        }
        "assignment_expression" => w.assignment(node.field("left"), node.field("right")),
        "ternary_expression" => w.one_of(node, &["consequence", "alternative"], expected),
        "binary_expression" => {
            let operands = w.each(node.children(), UNKNOWN);
            match node.field("operator").kind() {
                "+" if operands.contains(&w.literal("String")) => w.literal("String"),
                "==" | "!=" | "<" | ">" | "<=" | ">=" | "&&" | "||" => w.literal("boolean"),
                _ => operands.first().copied().unwrap_or_default(),
            }
        }
        "parenthesized_expression"
        | "unary_expression"
        | "update_expression"
        | "wildcard"
        | "annotated_type" => w.same_as(node, node.last(), expected),
        "generic_type" => {
            let generic = w.visit(node.first());
            w.apply_to(generic, node.last())
        }
        "integral_type" | "floating_point_type" | "boolean_type" | "void_type" => {
            w.add(Expr::Builtin(node.span()))
        }
        "string_literal" => w.literal("String"),
        "character_literal" => w.literal("char"),
        "true" | "false" => w.literal("boolean"),
        "null_literal" => w.literal("null"),
        "decimal_integer_literal" | "hex_integer_literal" => {
            w.literal(if node.text().ends_with(['l', 'L']) { "long" } else { "int" })
        }
        "decimal_floating_point_literal" => {
            w.literal(if node.text().ends_with(['f', 'F']) { "float" } else { "double" })
        }
        "annotation" | "marker_annotation" => {
            let ty = type_name(w, node.field("name"));
            let annotation = w.instance(ty);
            for argument in node.field("arguments").children() {
                w.member(annotation, argument.field("key"), Space::Method);
                w.visit(argument.field("value").or(argument));
            }
            UNKNOWN
        }
        "switch_expression" => switch(w, node),
        "return_statement" => w.returns(node.first()),
        "labeled_statement" => w.visit(node.last()),
        "break_statement" | "continue_statement" => UNKNOWN,
        "block" | "constructor_body" | "for_statement" | "try_with_resources_statement" | "catch_clause" => {
            w.block(node)
        }
        _ => declarations::visit(w, node),
    }
}

fn type_name(w: &mut Walker<'_>, node: Node<'_>) -> ExprId {
    match node.kind() {
        "identifier" => w.name(node, Space::Type),
        "scoped_type_identifier" | "scoped_identifier" => {
            let of = w.deeper(|w| type_name(w, node.first()));
            w.member(of, node.last(), Space::Type)
        }
        _ => w.visit(node),
    }
}

fn array_of(w: &mut Walker<'_>, element: ExprId, depth: usize) -> ExprId {
    (0..depth).fold(element, |element, _| w.container("__Array", &[element]))
}

fn creation(w: &mut Walker<'_>, node: Node<'_>) -> ExprId {
    let (written, body) = (node.field("type"), node.child("class_body"));
    let ty = match node.first() {
        outer if outer.end() < node.child("new").start() && written.is("type_identifier") => {
            let outer = w.visit(outer);
            w.member(outer, written, Space::Type)
        }
        _ => w.visit(written),
    };
    let made = w.construct(ty, node.field("arguments").children());
    if !body.exists() {
        return made;
    }
    let id = w.declare(Kind::Class, Span::default(), node);
    w.extend(id, &[ty]);
    let class = w.members(id, body, |w| _ = w.children(body));
    w.instance(class)
}

/// A bare name after `case` is a constant of the enum that is switched on, or else any constant.
fn switch(w: &mut Walker<'_>, node: Node<'_>) -> ExprId {
    let subject = w.field(node, "condition");
    w.scope(node, |w| {
        for part in node.field("body").children().flat_map(Node::children) {
            for label in part.children().filter(|_| part.is("switch_label")) {
                match label.is("identifier") {
                    true => w.add(Expr::Member(label.span(), Space::Case, subject)),
                    false => w.visit(label),
                };
            }
            if !part.is("switch_label") {
                w.visit(part);
            }
        }
    });
    UNKNOWN
}
