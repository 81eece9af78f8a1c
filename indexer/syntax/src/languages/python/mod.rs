//! Python. Annotations are ordinary expressions, but for the special forms of `typing`.

mod bindings;
mod definitions;

use symtrail_index::facts::{ClassScope, Dialect, ExprId, Flags, Modules, Space, Span};

use super::{Language, Prelude};
use crate::tree::Node;
use crate::walker::{UNKNOWN, Walker};

const DIALECT: Dialect = Dialect {
    class_scope: ClassScope::Body,
    names_arguments: true,
    guests: &["pyx", "pxd"],
    is_duck_typed: true,
    manifests: &["pyproject.toml", "requirements.txt"],
    standard_packages: &[
        "typing",
        "typing_extensions",
        "collections",
        "builtins",
        "copy",
        "functools",
        "queue",
        "weakref",
    ],
    ..Dialect::named("Python", Modules::Python)
};
pub(super) static PYTHON: Language =
    Language::new(DIALECT, &["py", "pyi", "pyw"], || tree_sitter_python::LANGUAGE.into(), visit)
        .run_by(&["python"])
        .with_prelude(&PRELUDE);
static PRELUDE: Prelude = Prelude::new(&PYTHON, include_str!("prelude.txt"));

fn visit(w: &mut Walker<'_>, node: Node<'_>, expected: ExprId) -> ExprId {
    match node.kind() {
        "identifier" => w.name(node, Space::Any),
        "attribute" => w.access(node, ["object", "attribute"], Space::Any),
        "call" => call(w, node),
        "keyword_argument" => w.named_argument(node.field("name"), node.field("value"), expected),
        "type" => annotation(w, node),
        "subscript" => {
            let (of, index) = (w.field(node, "value"), node.field("subscript"));
            let indices = w.each(node.fields("subscript"), UNKNOWN);
            match index.text().parse() {
                Ok(index) => w.nth(of, index),
                _ if index.is("slice") => of,
                _ if last_name(node.field("value")).starts_with(char::is_uppercase) => {
                    let applied = w.apply(of, &indices);
                    w.through(applied, "__getitem__")
                }
                _ => w.invoke(of, &["__getitem__"]),
            }
        }
        "await" => {
            let awaitable = w.visit(node.first());
            w.through(awaitable, "__awaited")
        }
        "parenthesized_expression" => w.same_as(node, node.first(), expected),
        "boolean_operator" | "binary_operator" if matches!(node.field("operator").kind(), "or" | "|") => {
            w.one_of(node, &["left", "right"], expected)
        }
        "boolean_operator" => w.same_as(node, node.field("right"), expected),
        "binary_operator" => w.same_as(node, node.field("left"), expected),
        "conditional_expression" => {
            let values = w.each(node.children(), expected);
            w.either(&values.into_iter().step_by(2).collect::<Vec<_>>())
        }
        "tuple" | "expression_list" => {
            let items = w.each(node.children(), UNKNOWN);
            w.tuple(&items)
        }
        "list" | "set" => {
            let items = w.each(node.children(), UNKNOWN);
            let item = w.either(&items[..items.len().min(4)]);
            w.holding("list", &[item])
        }
        "dictionary" => {
            let pairs: Vec<_> = node.children().map(|pair| pair_of(w, pair)).collect();
            w.holding("dict", &pairs.first().copied().unwrap_or_default())
        }
        "list_comprehension" | "set_comprehension" | "generator_expression" | "dictionary_comprehension" => {
            bindings::comprehension(w, node)
        }
        "string" | "concatenated_string" => {
            w.children(node);
            w.literal("str")
        }
        "lambda" => {
            w.closure(node, node.field("body"), expected, |w| definitions::parameters(w, node, Flags::NONE))
        }
        "return_statement" => w.returns(node.first()),
        "yield" => {
            let value = w.visit(node.first());
            let iterator = if node.has("from") { value } else { w.holding("Iterator", &[value]) };
            w.give(iterator)
        }
        _ => definitions::visit(w, node),
    }
}

fn pair_of(w: &mut Walker<'_>, pair: Node<'_>) -> [ExprId; 2] {
    if pair.is("pair") { [w.field(pair, "key"), w.field(pair, "value")] } else { [w.visit(pair), UNKNOWN] }
}

/// `c` of `a.b.c`.
fn last_name(node: Node<'_>) -> &str {
    node.field("attribute").or(node).text()
}

fn call(w: &mut Walker<'_>, node: Node<'_>) -> ExprId {
    let (function, arguments) = (node.field("function"), node.field("arguments"));
    let callee = w.visit(function);
    match last_name(function) {
        "super" => {
            w.children(arguments);
            w.superclass()
        }
        "next" if function.is("identifier") && !arguments.is("generator_expression") => {
            let iterator = w.same_as(arguments, arguments.first(), UNKNOWN);
            w.invoke(iterator, &["__next__"])
        }
        "cast" if arguments.children().count() == 2 => {
            let ty = annotation(w, arguments.first());
            w.visit(arguments.last());
            w.instance(ty)
        }
        "type" if arguments.children().count() == 1 => {
            let value = w.visit(arguments.first());
            w.type_of(value)
        }
        "isinstance" if arguments.children().count() == 2 => {
            let (variable, classes) = (w.visit(arguments.first()), arguments.last());
            let classes = if classes.is("tuple") {
                w.each(classes.children(), UNKNOWN)
            } else {
                vec![w.visit(classes)]
            };
            let ty = w.either(&classes);
            w.guard(node, arguments.first(), variable, ty);
            UNKNOWN
        }
        _ if arguments.is("generator_expression") => w.call(callee, [arguments].into_iter()),
        _ => w.call(callee, arguments.children()),
    }
}

/// An expression that stands for a type.
fn annotation(w: &mut Walker<'_>, node: Node<'_>) -> ExprId {
    w.deeper(|w| match node.kind() {
        "type" | "parenthesized_expression" => annotation(w, node.first()),
        "string" => {
            let quoted = w.reparse("(", node.child("string_content").span(), ")");
            quoted.map_or(UNKNOWN, |tree| annotation(w, tree.root().first().first()))
        }
        "union_type" | "binary_operator" => {
            let arms: Vec<ExprId> = node.children().map(|arm| annotation(w, arm)).collect();
            w.either(&arms)
        }
        "subscript" => generic(w, node, node.fields("subscript").collect()),
        "generic_type" => generic(w, node, node.last().children().collect()),
        "member_type" => {
            let of = annotation(w, node.first());
            w.member(of, node.last(), Space::Any)
        }
        _ => match (w.visit(node), last_name(node)) {
            (_, "Self") => w.this_type(),
            (_, "Any" | "object" | "Final" | "ClassVar" | "TypeAlias") => UNKNOWN,
            (_, "None") => w.builtin("None"),
            (ty, _) => ty,
        },
    })
}

fn generic(w: &mut Walker<'_>, node: Node<'_>, arguments: Vec<Node<'_>>) -> ExprId {
    let (base, name) = (w.visit(node.first()), last_name(node.first()));
    match (name, &arguments[..]) {
        ("Literal", _) => {
            return w.each(arguments.into_iter(), UNKNOWN).first().map_or(UNKNOWN, |&first| w.type_of(first));
        }
        ("Annotated", [ty, rest @ ..]) => {
            w.each(rest.iter().copied(), UNKNOWN);
            return annotation(w, *ty);
        }
        ("Callable", [parameters, result]) => {
            return w.signature(node, |w| {
                let list = if parameters.is("type") { parameters.first() } else { *parameters };
                w.visit(list.filter(|list| !list.is("list")));
                for parameter in list.filter(|list| list.is("list")).children() {
                    let ty = annotation(w, parameter);
                    w.parameter(Span::default(), parameter, ty, Flags::NONE);
                }
                annotation(w, *result)
            });
        }
        _ => {}
    }
    let types: Vec<ExprId> = arguments.iter().map(|&argument| annotation(w, argument)).collect();
    match name {
        "Optional" | "Union" | "ClassVar" | "Final" | "Required" | "NotRequired" | "InitVar" => {
            w.either(&types)
        }
        "Type" | "type" => w.type_of(types.first().copied().unwrap_or_default()),
        "Tuple" | "tuple" if arguments.last().is_some_and(|last| last.text() == "...") => {
            w.container("list", &types[..1])
        }
        "Tuple" | "tuple" => w.tuple(&types),
        _ => w.apply(base, &types),
    }
}
