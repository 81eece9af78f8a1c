//! C and C++. A header is C unless it uses the words of C++.
//!
//! In C, pointers and arrays are left out of types. In C++ they decide overloads, and stay.

mod declarations;
mod declarators;
mod directives;
mod lexer;
mod noise;

use symtrail_index::facts::{ClassScope, Dialect, Expr, ExprId, Flags, Modules, Overloads, Space};

use super::{Language, Prelude};
use crate::tree::Node;
use crate::walker::{UNKNOWN, Walker};

const C_DIALECT: Dialect =
    Dialect { guests: &["inc", "def", "m", "mm", "S", "y", "l"], ..Dialect::named("C", Modules::Includes) };
const CPP_DIALECT: Dialect = Dialect {
    family: "C",
    class_scope: ClassScope::Methods,
    overloads: Overloads::Hiding,
    standard_packages: &["std"],
    names_constructors: true,
    guests: C_DIALECT.guests,
    ..Dialect::named("C++", Modules::Includes)
};
pub(super) static C: Language =
    Language::new(C_DIALECT, &["c", "h"], || tree_sitter_c::LANGUAGE.into(), visit).read_with(read);
pub(super) static CPP: Language = Language::new(
    CPP_DIALECT,
    &["cc", "cpp", "cxx", "c++", "hh", "hpp", "hxx", "h++", "ipp", "inl", "tcc", "cu", "cuh"],
    || tree_sitter_cpp::LANGUAGE.into(),
    visit,
)
.with_prelude(&PRELUDE)
.read_with(read);
static PRELUDE: Prelude = Prelude::new(&CPP, include_str!("prelude.txt"));

/// The preprocessor's lines and the macros that only decorate are taken out before the parser sees them.
fn read(w: &mut Walker<'_>) {
    let (tokens, conditional) = directives::code(w);
    if noise::is_cpp(w.text, &tokens) {
        w.language = &CPP;
    }
    let outline = noise::quiet_source(w, &tokens);
    w.read_excerpt(&outline);
    // The parser may have lost the function that a body belongs to.
    let mut lost = Vec::from_iter(w.set_aside.drain());
    lost.sort_by_key(|(start, _)| *start);
    lost.iter().for_each(|(_, body)| w.read_excerpt(body));
    for decl in w.facts.decls.iter_mut().skip(1).filter(|decl| !decl.is(Flags::LOCAL)) {
        let around = conditional.get(conditional.partition_point(|span| span.end < decl.name.start));
        decl.flags |= Flags::CONDITIONAL.when(around.is_some_and(|span| span.contains(decl.name.start)));
    }
}

fn is_cpp(w: &Walker<'_>) -> bool {
    std::ptr::eq(w.language, &CPP)
}

fn visit(w: &mut Walker<'_>, node: Node<'_>, expected: ExprId) -> ExprId {
    match node.kind() {
        "identifier" => w.name(node, Space::Value),
        "type_identifier" | "namespace_identifier" => w.name(node, Space::Type),
        "qualified_identifier" | "template_type" | "template_function" | "nested_namespace_specifier" => {
            qualified(w, node, None, Space::Value)
        }
        "field_expression" => {
            let mut of = w.field(node, "argument");
            if node.has("->") {
                of = operator(w, of, "operator->");
            }
            qualified(w, node.field("field"), Some(of), Space::Value)
        }
        "call_expression" => call(w, node),
        "subscript_expression" => {
            let of = w.same_as(node, node.field("argument"), UNKNOWN);
            operator(w, of, "operator[]")
        }
        "pointer_expression" => {
            let of = w.field(node, "argument");
            match node.has("*") {
                true => operator(w, of, "operator*"),
                false if is_cpp(w) => w.holding("__pointer", &[of]),
                false => of,
            }
        }
        "cast_expression" | "compound_literal_expression" => {
            let ty = w.field(node, "type");
            let value = w.instance(ty);
            if node.is("compound_literal_expression") && is_cpp(w) {
                w.derive(ty, |ty| Expr::New(ty, Default::default()));
            }
            w.expecting(node.field("value"), value);
            value
        }
        "new_expression" => {
            let ty = w.field(node, "type");
            w.field(node, "declarator");
            w.field(node, "placement");
            let made = w.construct(ty, node.field("arguments").children());
            w.holding("__pointer", &[made])
        }
        "initializer_list" => initializer(w, node, expected),
        "offsetof_expression" => {
            let ty = w.field(node, "type");
            let value = w.instance(ty);
            w.member(value, node.field("member"), Space::Value)
        }
        "assignment_expression" => w.assignment(node.field("left"), node.field("right")),
        "conditional_expression" => w.one_of(node, &["consequence", "alternative"], expected),
        "binary_expression" if matches!(node.field("operator").kind(), "+" | "-") => {
            w.same_as(node, node.first(), UNKNOWN)
        }
        "parenthesized_expression"
        | "update_expression"
        | "comma_expression"
        | "dependent_type"
        | "parameter_pack_expansion" => w.same_as(node, node.last(), expected),
        "this" => {
            let this = w.this();
            w.holding("__pointer", &[this])
        }
        "lambda_expression" => {
            w.field(node, "captures");
            w.closure(node, node.field("body"), expected, |w| {
                declarations::template_parameters(w, node.field("template_parameters"));
                declarators::signature(w, node.field("declarator"), UNKNOWN)
            })
        }
        "type_descriptor" => {
            let base = w.field(node, "type");
            declarators::unwrap(w, node.field("declarator"), base).ty
        }
        "decltype" => {
            let value = w.visit(node.first());
            w.type_of(value)
        }
        "primitive_type" | "sized_type_specifier" if is_cpp(w) => w.add(Expr::Builtin(node.span())),
        // The grammar takes these for its own, but they are declared in headers like any others.
        "primitive_type" if node.text().ends_with("_t") || node.text() == "bool" => w.name(node, Space::Type),
        "string_literal" | "concatenated_string" | "raw_string_literal" if is_cpp(w) => {
            w.children(node);
            let letter = w.literal("char");
            w.holding("__pointer", &[letter])
        }
        "number_literal" if is_cpp(w) => w.literal(match node.text() {
            text if !text.contains('.') => "int",
            text if text.ends_with('f') => "float",
            _ => "double",
        }),
        "char_literal" if is_cpp(w) => w.literal("char"),
        "true" | "false" if is_cpp(w) => w.literal("bool"),
        "null" | "true" | "false" if node.text() != "nullptr" => w.name(node, Space::Value),
        "return_statement" => w.returns(node.first()),
        "compound_statement" if let Some(body) = w.set_aside.remove(&node.start()) => {
            w.read_excerpt(&body);
            UNKNOWN
        }
        "compound_statement" | "for_statement" | "if_statement" | "while_statement" | "switch_statement"
        | "catch_clause" => w.block(node),
        "string_literal" | "attribute_specifier" | "attribute_declaration" => UNKNOWN,
        _ => declarations::visit(w, node),
    }
}

fn operator(w: &mut Walker<'_>, of: ExprId, name: &str) -> ExprId {
    if is_cpp(w) { w.through(of, name) } else { of }
}

/// A name with its scopes and template arguments, looked up in `of` if that is given.
fn qualified(w: &mut Walker<'_>, node: Node<'_>, of: Option<ExprId>, space: Space) -> ExprId {
    w.deeper(|w| match (node.kind(), of) {
        ("qualified_identifier" | "nested_namespace_specifier", _) => {
            let scope = match node.first() {
                scope if scope != node.last() => qualified(w, scope, of, Space::Type),
                _ => w.add(Expr::Root),
            };
            qualified(w, node.last(), Some(scope), space)
        }
        ("template_type" | "template_function" | "template_method", _) => {
            let generic = qualified(
                w,
                node.field("name"),
                of,
                if node.is("template_type") { Space::Type } else { space },
            );
            w.apply_to(generic, node.field("arguments"))
        }
        ("dependent_name", _) => qualified(w, node.first(), of, space),
        ("decltype", _) => w.visit(node),
        ("type_identifier", Some(of)) => w.member(of, node, Space::Type),
        ("type_identifier", None) => w.name(node, Space::Type),
        (_, Some(of)) => w.member(of, node, space),
        (_, None) => w.name(node, space),
    })
}

fn call(w: &mut Walker<'_>, node: Node<'_>) -> ExprId {
    let (function, arguments) = (node.field("function"), node.field("arguments"));
    let callee = w.visit(function);
    if !is_cpp(w) {
        w.children(arguments);
        return w.derive(callee, |callee| Expr::Call(callee, Default::default()));
    }
    let call = w.call(callee, arguments.children());
    match w.facts[callee] {
        Expr::Apply(_, types) if function.field("name").text().ends_with("_cast") => {
            w.instance(w.facts[types][0])
        }
        _ => call,
    }
}

fn initializer(w: &mut Walker<'_>, list: Node<'_>, expected: ExprId) -> ExprId {
    for item in list.children() {
        let mut place = expected;
        for designator in item.fields("designator") {
            match designator.kind() {
                "field_designator" => place = w.member(place, designator.first(), Space::Value),
                _ => _ = w.children(designator),
            }
        }
        if !item.is("initializer_pair") {
            place = operator(w, place, "operator[]");
        }
        w.expecting(if item.is("initializer_pair") { item.field("value") } else { item }, place);
    }
    UNKNOWN
}
