//! TypeScript, TSX and JavaScript, whose grammars name their nodes alike.

mod declarations;
mod modules;
mod types;

use memchr::memmem;
use symtrail_index::facts::{Dialect, Expr, ExprId, Flags, Kind, Modules, Space, Span};

use super::{Language, Prelude};
use crate::tree::Node;
use crate::walker::{UNKNOWN, Walker};

const fn dialect(name: &'static str) -> Dialect {
    Dialect {
        family: "JavaScript",
        names_constructors: true,
        manifests: &["package.json"],
        guests: &["vue", "svelte", "astro"],
        is_duck_typed: true,
        ..Dialect::named(name, Modules::Node)
    }
}

pub(super) static TYPESCRIPT: Language = Language::new(
    dialect("TypeScript"),
    &["ts", "mts", "cts"],
    || tree_sitter_typescript::LANGUAGE_TYPESCRIPT.into(),
    visit,
)
.with_prelude(&PRELUDE)
.read_with(read);
pub(super) static TSX: Language =
    Language::new(dialect("TSX"), &["tsx"], || tree_sitter_typescript::LANGUAGE_TSX.into(), visit)
        .with_prelude(&PRELUDE)
        .read_with(read);
pub(super) static JAVASCRIPT: Language = Language::new(
    dialect("JavaScript"),
    &["js", "jsx", "mjs", "cjs"],
    || tree_sitter_javascript::LANGUAGE.into(),
    visit,
)
.run_by(&["node"])
.with_prelude(&PRELUDE);
static PRELUDE: Prelude = Prelude::new(&TYPESCRIPT, include_str!("prelude.txt"));

/// Mends what the grammar lacks: `export type *`, `in` and `out` before a type parameter, and a
/// generic call signature that only a line break parts from the one before.
fn read(w: &mut Walker<'_>) {
    let (text, mut source) = (w.text, w.text.as_bytes().to_vec());
    let before = |at: usize| text[..at].trim_end();
    for word in ["type *", "out ", "in "] {
        for at in memmem::find_iter(text.as_bytes(), word) {
            let rest = &text[at + word.len()..];
            let is_modifier = match word {
                "type *" => before(at).ends_with("export"),
                _ => {
                    (before(at).ends_with(['<', ',', '/'])
                        || text[..at].ends_with("  ")
                        || before(at).ends_with(" in")
                        || before(at).ends_with("<in"))
                        && (rest.starts_with(char::is_uppercase) || rest.starts_with("out "))
                }
            };
            if is_modifier {
                source[at..at + word.len() - 1].fill(b' ');
            }
        }
    }
    for at in memmem::find_iter(text.as_bytes(), "  <").filter(|_| std::ptr::eq(w.language, &TYPESCRIPT)) {
        let mut code = before(at);
        let starts_line = text[code.len()..at].contains('\n');
        while let Some((earlier, _)) =
            code.rsplit_once('\n').filter(|(_, line)| line.trim_start().starts_with(['/', '*']))
        {
            code = earlier.trim_end();
        }
        if starts_line
            && !code.ends_with("=>")
            && code.ends_with(|last: char| last.is_alphanumeric() || ">]}".contains(last))
        {
            source[at] = b';';
        }
    }
    w.read(&source);
}

fn visit(w: &mut Walker<'_>, node: Node<'_>, expected: ExprId) -> ExprId {
    match node.kind() {
        "identifier" => w.name(node, Space::Value),
        "member_expression" => w.access(node, ["object", "property"], Space::Value),
        "this" => declarations::this(w, node),
        "super" => w.superclass(),
        "call_expression" => call(w, node),
        "new_expression" => {
            let ty = w.field(node, "constructor");
            let ty = w.apply_to(ty, node.field("type_arguments"));
            w.construct(ty, node.field("arguments").children())
        }
        "instantiation_expression" => {
            let generic = w.visit(node.first());
            w.apply_to(generic, node.field("type_arguments"))
        }
        "arrow_function" | "function_expression" | "generator_function" => {
            let id = w.scope(node, |w| w.declare(Kind::Function, node.field("name"), node));
            declarations::function(w, id, node, expected)
        }
        "object" => object(w, node, expected),
        "array" => {
            let element = w.implied(expected, "__element");
            let items = w.each(node.children(), element);
            if node.parent().text().ends_with("const") {
                return w.tuple(&items);
            }
            let item = w.either(&items[..items.len().min(4)]);
            w.holding("Array", &[item])
        }
        "spread_element" => {
            let spread = w.visit(node.first());
            w.implied(spread, "__element")
        }
        "subscript_expression" => {
            let of = w.field(node, "object");
            types::index(w, of, node.field("index"))
        }
        "await_expression" => {
            let promise = w.expecting(node.first(), expected);
            w.through(promise, "__awaited")
        }
        "as_expression" | "satisfies_expression" | "type_assertion" if node.children().count() == 2 => {
            let (value, ty) = if node.is("type_assertion") {
                (node.last(), node.first().first())
            } else {
                (node.first(), node.last())
            };
            let ty = w.visit(ty);
            let stated = w.instance(ty);
            let value = w.expecting(value, stated);
            if node.is("satisfies_expression") { value } else { stated }
        }
        "parenthesized_expression"
        | "non_null_expression"
        | "as_expression"
        | "sequence_expression"
        | "jsx_expression" => w.same_as(node, node.last(), expected),
        "ternary_expression" => w.one_of(node, &["consequence", "alternative"], expected),
        "binary_expression" => match node.field("operator").kind() {
            "||" | "??" => w.one_of(node, &["left", "right"], expected),
            "&&" => w.same_as(node, node.field("right"), expected),
            "instanceof" => {
                let (variable, ty) = (w.field(node, "left"), w.field(node, "right"));
                w.guard(node, node.field("left"), variable, ty);
                UNKNOWN
            }
            _ => w.children(node),
        },
        "assignment_expression" | "augmented_assignment_expression" => modules::assignment(w, node),
        "shorthand_property_identifier_pattern" => w.name(node, Space::Value),
        "string" | "template_string" => {
            w.children(node);
            w.literal("string")
        }
        "number" => w.literal("number"),
        "true" | "false" => w.literal("boolean"),
        "regex" => w.literal("RegExp"),
        "jsx_opening_element" | "jsx_self_closing_element" | "jsx_closing_element" => element(w, node),
        "return_statement" => w.returns(node.first()),
        "statement_block" | "for_statement" | "switch_body" => w.block(node),
        _ => types::visit(w, node),
    }
}

fn call(w: &mut Walker<'_>, node: Node<'_>) -> ExprId {
    let (function, arguments) = (node.field("function"), node.field("arguments"));
    if matches!(function.text(), "require" | "import") && arguments.first().is("string") {
        return modules::module(w, arguments.first());
    }
    // The grammar reads `await f<T>()` as `(await f)<T>()`.
    let is_awaited = function.is("await_expression");
    let callee = w.visit(if is_awaited { function.first() } else { function });
    let callee = w.apply_to(callee, node.field("type_arguments"));
    let call = match function.kind() {
        "super" => w.construct(callee, arguments.children()),
        _ => w.call(callee, arguments.children()),
    };
    if is_awaited { w.through(call, "__awaited") } else { call }
}

/// Each key declares a property, and is also a use of the one that the place expects.
fn object(w: &mut Walker<'_>, node: Node<'_>, expected: ExprId) -> ExprId {
    let id = w.declare(Kind::Struct, Span::default(), node);
    w.mark(id, Flags::LITERAL);
    let outer = w.block;
    let ty = w.members(id, node, |w| {
        for item in node.children() {
            let key = item.field("key").or(item.field("name")).or(item);
            let (name, value) = (declarations::key_name(w, key), item.field("value"));
            let wanted = if expected.is_known() { w.member(expected, name, Space::Value) } else { UNKNOWN };
            let wanted = if name.is_empty() { w.implied(expected, "__element") } else { wanted };
            match item.kind() {
                "spread_element" => {
                    let spread = w.expecting(item.first(), expected);
                    let spread = w.type_of(spread);
                    w.extend(id, &[spread]);
                }
                "method_definition" => declarations::method(w, item, name, wanted),
                _ if declarations::is_function(value) => {
                    let kind = if value.is("arrow_function") { Kind::Function } else { Kind::Method };
                    let method = w.declare(kind, name, item);
                    declarations::function(w, method, value, wanted);
                }
                _ => {
                    let field = w.declare(Kind::Field, name, item);
                    w.facts[field].value = match item.kind() {
                        "pair" => w.scope(outer.unwrap_or(value.span()), |w| w.expecting(value, wanted)),
                        _ => w.name(item, Space::Value),
                    };
                }
            }
        }
    });
    w.instance(ty)
}

/// A component is called with its attributes as one object.
fn element(w: &mut Walker<'_>, node: Node<'_>) -> ExprId {
    let name = node.field("name");
    let is_component = !name.is("identifier") || !name.text().starts_with(char::is_lowercase);
    let component = if is_component { w.visit(name) } else { UNKNOWN };
    if !node.is("jsx_closing_element") {
        w.derive(component, |component| Expr::Call(component, Default::default()));
    }
    let properties = w.derive(component, |component| Expr::Parameter(component, 0));
    for attribute in node.fields("attribute") {
        if attribute.is("jsx_attribute") {
            let wanted =
                if is_component { w.member(properties, attribute.first(), Space::Value) } else { UNKNOWN };
            w.expecting(attribute.nth(1), wanted);
        } else {
            w.visit(attribute);
        }
    }
    UNKNOWN
}
