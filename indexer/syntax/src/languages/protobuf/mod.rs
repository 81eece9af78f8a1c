use symtrail_index::facts::Kind;

use super::Language;
use super::outlined::{self, Rule};
use crate::tree::Node;

pub(super) static PROTOBUF: Language = Language::new(
    outlined::with_implicit_this("Protobuf"),
    &["proto"],
    || tree_sitter_proto::LANGUAGE.into(),
    |w, node, _| outlined::visit(w, node, rule),
);

fn rule(node: Node<'_>) -> Rule<'_> {
    match node.kind() {
        "package" => Rule::Package(node.first()),
        "message" | "group" => {
            Rule::Type(Kind::Struct, node.child("message_name"), node.child("message_body"))
        }
        "enum" => Rule::Type(Kind::Enum, node.child("enum_name"), node.child("enum_body")),
        "service" => Rule::Type(Kind::Interface, node.child("service_name"), node.child("{")),
        "rpc" => Rule::Function(node.child("rpc_name"), node.child("{")),
        "message_or_enum_type" => Rule::Path,
        "identifier" => match node.parent().kind() {
            "field" | "map_field" | "oneof_field" | "oneof" => Rule::Declared(Kind::Field, node.parent()),
            "enum_field" => Rule::Declared(Kind::Variant, node.parent()),
            _ => Rule::Foreign,
        },
        _ => Rule::Plain,
    }
}
