//! Types and values are written alike, so a name's place tells which it is.

use symtrail_index::facts::{Expr, ExprId, Kind, Space};

use crate::tree::Node;
use crate::walker::{UNKNOWN, Walker};

pub(super) fn visit(w: &mut Walker<'_>, node: Node<'_>) -> ExprId {
    let is_type = matches!(node.role(), "type" | "returns")
        || match node.parent().kind() {
            "type_argument_list" | "base_list" | "explicit_interface_specifier" => true,
            "as_expression" | "is_expression" => node.role() == "right",
            _ => false,
        };
    match node.text() {
        "_" | "dynamic" => UNKNOWN,
        "value" if is_in_setter(node) => {
            let property = w.facts.ancestry(w.parent).find(|&id| w.facts[id].kind == Kind::Property);
            property.map_or(UNKNOWN, |property| w.instance(w.facts[property].ty))
        }
        _ => path(w, None, node, if is_type { Space::Type } else { Space::Value }),
    }
}

/// `A.B<C>.D`. Its first name is a member of `root`, or without one a name in scope.
pub(super) fn path(w: &mut Walker<'_>, root: Option<ExprId>, node: Node<'_>, space: Space) -> ExprId {
    let of = match node.kind() {
        "identifier" | "generic_name" => return simple(w, root, node, space),
        "qualified_name" => w.deeper(|w| path(w, root, node.field("qualifier"), Space::Type)),
        "alias_qualified_name" => w.add(Expr::Root),
        _ => return w.visit(node),
    };
    simple(w, Some(of), node.field("name"), space)
}

/// `A` or `A<B>`. The arguments directly follow the name, where the resolver looks for their number.
pub(super) fn simple(w: &mut Walker<'_>, of: Option<ExprId>, node: Node<'_>, space: Space) -> ExprId {
    let (name, list) = (node.child("identifier").or(node), node.child("type_argument_list"));
    let mut arguments = w.each(list.children(), UNKNOWN);
    if list.exists() && arguments.is_empty() {
        arguments.resize(list.tokens().count() - 1, UNKNOWN);
    }
    let generic = match of {
        Some(of) => w.member(of, name, space),
        None => w.name(name, space),
    };
    w.apply(generic, &arguments)
}

fn is_in_setter(node: Node<'_>) -> bool {
    node.ancestors().any(|outer| outer.is("accessor_declaration") && !outer.says("get"))
}
