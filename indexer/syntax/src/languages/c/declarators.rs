//! A declarator wraps a name in the steps that lead from a base type to the name's own.

use symtrail_index::facts::{Expr, ExprId, Flags, Space};

use super::is_cpp;
use crate::tree::Node;
use crate::walker::{UNKNOWN, Walker};

pub(super) struct Declared<'t> {
    pub(super) name: Node<'t>,
    /// For a function, the type that it returns.
    pub(super) ty: ExprId,
    /// The declarator with the parameters, if it declares a function.
    pub(super) function: Node<'t>,
}

fn inner(declarator: Node<'_>) -> Node<'_> {
    match declarator.kind() {
        "parenthesized_declarator"
        | "abstract_parenthesized_declarator"
        | "reference_declarator"
        | "variadic_declarator"
        | "abstract_reference_declarator" => declarator.last(),
        "attributed_declarator" => declarator.first(),
        _ => declarator.field("declarator"),
    }
}

fn is_name(node: Node<'_>) -> bool {
    !node.kind().ends_with("declarator") || node.is("structured_binding_declarator")
}

pub(super) fn unwrap<'t>(w: &mut Walker<'_>, mut declarator: Node<'t>, mut ty: ExprId) -> Declared<'t> {
    let mut function = declarator.absent();
    while !is_name(declarator) {
        let next = inner(declarator);
        match declarator.kind().trim_start_matches("abstract_") {
            "pointer_declarator" | "array_declarator" => {
                w.field(declarator, "size");
                if is_cpp(w) && ty.is_known() {
                    ty = w.container("__pointer", &[ty]);
                }
            }
            "function_declarator"
                if next.exists()
                    && is_name(if next.is("parenthesized_declarator") { next.last() } else { next }) =>
            {
                function = declarator;
            }
            "function_declarator" => ty = w.signature(declarator, |w| signature(w, declarator, ty)),
            _ => {}
        }
        declarator = next;
    }
    Declared { name: declarator, ty, function }
}

/// Declares the parameters, and gives the type that is returned: a trailing one, or else `result`.
pub(super) fn signature(w: &mut Walker<'_>, declarator: Node<'_>, result: ExprId) -> ExprId {
    for parameter in declarator.field("parameters").tokens() {
        if parameter.is("...") || parameter.is("variadic_parameter") {
            w.parameter(parameter.absent(), parameter, UNKNOWN, Flags::VARIADIC);
        } else if parameter.is_named() && parameter.text() != "void" {
            let base = w.field(parameter, "type");
            let written = if parameter.is("identifier") { parameter } else { parameter.field("declarator") };
            let Some(Declared { name, ty, function }) = w.deeper(|w| Some(unwrap(w, written, base))) else {
                break;
            };
            w.visit(function.field("parameters"));
            let id = w.parameter(
                name,
                parameter,
                ty,
                Flags::VARIADIC.when(parameter.kind().starts_with("variadic")),
            );
            w.default_value(id, parameter.field("default_value"));
        }
    }
    w.visit(declarator.child("trailing_return_type").first()).or(result)
}

/// `Db db(path);` reads as a function whose parameters are types, which in a block they are not.
pub(super) fn arguments(w: &mut Walker<'_>, function: Node<'_>) -> Vec<ExprId> {
    let argument = |parameter: Node<'_>| {
        let (written, declarator) = (parameter.field("type"), parameter.field("declarator"));
        let value =
            if written.is("type_identifier") { w.name(written, Space::Value) } else { w.visit(written) };
        w.field(declarator, "size");
        if !declarator.is("abstract_function_declarator") {
            return if declarator.exists() { UNKNOWN } else { value };
        }
        let inner = w.deeper(|w| arguments(w, declarator));
        let inner = w.list(&inner);
        w.derive(value, |callee| Expr::Call(callee, inner))
    };
    function.field("parameters").children().map(argument).collect()
}
