//! The declarations that are one symbol: overloads, the parts of a type, a prototype and its definition.

use symtrail_index::facts::{Class, Flags, Kind, Modules, Overloads, Space};

use super::modules::folder_of;
use super::value::{Found, Value};
use super::{Def, Resolver};

impl<'r> Resolver<'r> {
    /// With `def` itself. Definitions come first.
    pub(crate) fn twins(&self, def: Def<'r>) -> &'r [Def<'r>] {
        let twins = self.recall(&self.twins, def, || {
            let mut twins = vec![def];
            if !def.is(Flags::LOCAL) && !def.name.is_empty() {
                let is_twin = |other: &Def<'r>| {
                    other.parent == def.parent && !other.is(Flags::LOCAL) && are_alike(def, *other)
                };
                twins = def.unit.named(def.name());
                twins.retain(|other| *other == def || is_twin(other));
                let elsewhere = self.elsewhere(def).into_iter().filter(|&other| are_alike(def, other));
                twins.extend(Vec::from_iter(elsewhere.filter(|other| !twins.contains(other))));
            }
            twins.sort_by_key(|twin| twin.is(Flags::FORWARD));
            self.keep_all(twins)
        });
        if twins.is_empty() { self.keep_all([def]) } else { twins }
    }

    fn elsewhere(&self, def: Def<'r>) -> Vec<Def<'r>> {
        let (unit, parent) = (def.unit, def.parent());
        let tree = Some(unit.located.tree);
        let namesakes = |classes: &[Class], name: &'r str| {
            let units =
                self.declaring(tree, classes, name, unit).iter().filter_map(|&located| self.unit(located));
            units
                .flat_map(|unit| unit.named(def.name()))
                .filter(|other| !other.is(Flags::LOCAL))
                .collect::<Vec<_>>()
        };
        let has_same_path = |other: &Def<'r>| self.namespace_of(*other) == self.namespace_of(def);
        match unit.dialect.modules {
            _ if unit.is_prelude => Vec::new(),
            Modules::Includes if parent.kind == Kind::Extension => {
                let holder = self.value(unit, parent.ty);
                let declared = match holder {
                    Value::Type(&Value::Object(class, _)) => {
                        class.children().filter(|member| member.name() == def.name()).collect()
                    }
                    _ => Vec::from_iter(
                        self.member(holder, def.name(), Space::Any, unit)
                            .found()
                            .iter()
                            .map(|found| found.def),
                    ),
                };
                let defined = declared.first().map_or(&[][..], |&first| self.twins(first));
                [&declared[..], defined].concat()
            }
            Modules::Includes if def.kind == Kind::Module || def.is(Flags::PRIVATE) => Vec::new(),
            Modules::Includes => {
                let is_apart = |other: &Def<'r>| {
                    let extension = other.parent();
                    extension.kind == Kind::Extension
                        && match self.value(other.unit, extension.ty) {
                            Value::Type(&Value::Object(class, _)) => class == parent,
                            Value::Namespace(path) => path == self.namespace_of(parent),
                            _ => false,
                        }
                };
                let mut twins = if parent.name.is_empty() {
                    Vec::new()
                } else {
                    namesakes(&[Class::Extension], parent.name())
                };
                twins.retain(is_apart);
                if parent.kind.is_module() {
                    twins.extend(self.linked_with(def));
                }
                twins
            }
            Modules::Namespaces if def.is(Flags::PARTIAL) => {
                let mut parts = namesakes(&[Class::Global, Class::Member], def.name());
                parts.retain(|other| other.is(Flags::PARTIAL) && has_same_path(other));
                parts
            }
            Modules::Namespaces if parent.is(Flags::PARTIAL) => self
                .twins(parent)
                .iter()
                .flat_map(|&part| self.own_members(part, def.name(), Space::Any))
                .collect(),
            // Each build of a Go package has one of them.
            Modules::Folders if parent.kind == Kind::File && def.name() != "init" && def.name() != "main" => {
                let found = self.folder_member(
                    unit.located.tree,
                    folder_of(unit.path()),
                    def.name(),
                    Space::Any,
                    unit,
                );
                found.found().iter().map(|found| found.def).collect()
            }
            _ => Vec::new(),
        }
    }

    /// Whether a definition is that of a declaration, and not of another overload.
    pub(super) fn is_same_overload(&self, definition: Def<'r>, declaration: Def<'r>) -> bool {
        let is_overloaded =
            || self.twins(declaration).iter().filter(|twin| !twin.is(Flags::FORWARD)).count() > 1;
        declaration.unit.dialect.overloads == Overloads::None
            || !declaration.kind.is_callable()
            || !is_overloaded()
            || self.take_the_same(&Found::from(definition), &Found::from(declaration), declaration.unit)
    }
}

/// A field and a method of one name are two symbols, but a TypeScript type and its value are one.
fn are_alike(left: Def<'_>, right: Def<'_>) -> bool {
    let is_function = |def: Def<'_>| matches!(def.kind, Kind::Function | Kind::Method | Kind::Constructor);
    let is_variable = |def: Def<'_>| matches!(def.kind, Kind::Field | Kind::Variable | Kind::Constant);
    let is_symbol = !matches!(right.kind, Kind::Import | Kind::Extension) && !right.is(Flags::UNLISTED);
    let differ_in_arity =
        left.unit.dialect.tells_types_by_arity && left.kind.is_type() && left.arity() != right.arity();
    is_symbol
        && !differ_in_arity
        && (left.kind == right.kind
            || is_function(left) && is_function(right)
            || is_variable(left) && is_variable(right)
            || left.kind.has_members() && right.kind.has_members()
            || left.unit.dialect.modules == Modules::Node && left.parent().kind.is_module())
}
