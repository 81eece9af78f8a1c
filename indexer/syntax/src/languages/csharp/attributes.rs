//! `[Foo]` means the class `FooAttribute`. That class also exports itself as `Foo`, among the macros,
//! where nothing but an attribute looks.

use symtrail_index::facts::{DeclId, Expr, Flags, Kind, Space, Span};

use super::names;
use crate::tree::Node;
use crate::walker::Walker;

const SUFFIX: &str = "Attribute";
/// Those of xUnit, NUnit and MSTest.
const TESTS: [&str; 9] = [
    "Fact",
    "Theory",
    "Test",
    "TestCase",
    "TestCaseSource",
    "TestFixture",
    "TestClass",
    "TestMethod",
    "DataTestMethod",
];

pub(super) fn visit(w: &mut Walker<'_>, node: Node<'_>) {
    let (name, arguments) = (node.field("name"), node.child("attribute_argument_list").children());
    let ty =
        names::path(w, None, name, if name.text().ends_with(SUFFIX) { Space::Type } else { Space::Macro });
    let attribute = w.instance(ty);
    for setting in arguments.clone().filter(|argument| argument.has("=")) {
        w.member(attribute, setting.field("name"), Space::Value);
        w.visit(setting.last());
    }
    w.construct(ty, arguments.filter(|argument| !argument.has("=")));
}

pub(super) fn export_short_name(w: &mut Walker<'_>, class: DeclId) {
    let name = w.facts[class].name;
    if w.spelling(name).strip_suffix(SUFFIX).is_some_and(|short| !short.is_empty()) {
        let short = Span { end: name.end - SUFFIX.len() as u32, ..name };
        let id = w.declare(Kind::Import, short, short);
        w.facts[id].value = w.add(Expr::Decl(class));
        w.mark(id, Flags::EXPORTED | Flags::EXPORT_ONLY | Flags::SPECIAL);
    }
}

pub(super) fn mark_a_test(declaration: Node<'_>) -> bool {
    declaration.all("attribute_list").flat_map(|list| list.all("attribute")).any(|attribute| {
        let name = attribute.field("name");
        TESTS.contains(&name.field("name").or(name).text().trim_end_matches(SUFFIX))
    })
}
