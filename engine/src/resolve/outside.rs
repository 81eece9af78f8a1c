//! Members that their type's own declarations do not give: those of libraries, and those that the index adds to any type.

use symtrail_index::facts::{Class, Flags, Kind, Modules, Space};

use super::value::{Found, Meaning, Outside, Value};
use super::{Def, Resolver, Unit};

impl<'r> Resolver<'r> {
    pub(super) fn outside_member(
        &self,
        outside: &'r Outside<'r>,
        name: &'r str,
        space: Space,
        from: &'r Unit<'r>,
    ) -> Meaning<'r> {
        if name == "self" {
            return Meaning::Value(Value::Outside(outside));
        }
        let root = outside.package.split(['.', '/']).next().unwrap_or_default();
        let described = match outside.is_path && from.dialect.standard_packages.contains(&root) {
            true => self.in_prelude(name, space, from),
            false => self.added_to_outside(outside.name, None, name, space, from),
        };
        described.or_else(|| {
            let is_path = outside.is_path && !name.starts_with(char::is_uppercase);
            let package = match from.dialect.modules {
                Modules::Namespaces if is_path => self.keep_text(&format!("{}.{name}", outside.package)),
                _ => outside.package,
            };
            // The member is the library's. What it holds need not be, unless the library is closed.
            match outside.is_closed || outside.is_path || !outside.name.is_empty() {
                true if name.starts_with("__") && !outside.is_closed => Meaning::default(),
                true => Meaning::Value(Value::Outside(self.keep(Outside {
                    package,
                    name: if outside.is_path { name } else { "" },
                    is_path,
                    ..*outside
                }))),
                false => Meaning::default(),
            }
        })
    }

    /// A member that the asking tree adds to the outside type `ty`, or to all types if that is `*`.
    pub(super) fn added_to_outside(
        &self,
        ty: &'r str,
        receiver: Option<Value<'r>>,
        name: &'r str,
        space: Space,
        from: &'r Unit<'r>,
    ) -> Meaning<'r> {
        if from.dialect.modules == Modules::Namespaces {
            return self.extension_method(None, name, from);
        }
        if from.dialect.modules != Modules::Crates || ty.is_empty() || space == Space::Field {
            return Meaning::Missing;
        }
        let files = self.declaring(Some(from.located.tree), &[Class::Extension], ty, from);
        let extensions =
            files.iter().filter_map(|&located| self.unit(located)).flat_map(|unit| unit.named(ty));
        let mut found = Vec::new();
        for extension in extensions.filter(|def| def.kind == Kind::Extension) {
            let applies = match (self.typed(extension.unit, extension.ty), receiver) {
                (Value::Object(parameter, _), Some(receiver)) => {
                    let mut bounds =
                        parameter.bases().iter().filter_map(|&bound| self.named_type(parameter.unit, bound));
                    bounds.all(|bound| self.seen_as(receiver, bound, from).is_some())
                }
                (target, _) => matches!(target, Value::Outside(_)),
            };
            if applies {
                let traits =
                    extension.bases().iter().filter_map(|&base| self.named_type(extension.unit, base));
                // A library's own trait is implemented for its type many times over.
                let is_ours = traits.clone().next().is_some();
                let holders = [extension].into_iter().chain(traits).filter(|_| is_ours);
                found.extend(
                    holders
                        .map(|holder| self.own_members(holder, name, space))
                        .find(|own| !own.is_empty())
                        .unwrap_or_default(),
                );
            }
        }
        found.dedup();
        self.meaning_of(found.into_iter().map(|def| Found { is_bound: space == Space::Method, ..def.into() }))
    }

    /// C#: a static method whose first parameter takes the receiver.
    pub(super) fn extension_method(
        &self,
        receiver: Option<Value<'r>>,
        name: &'r str,
        from: &'r Unit<'r>,
    ) -> Meaning<'r> {
        let files = self.declaring(None, &[Class::Extension], name, from);
        let takes_receiver = |method: &Def<'r>| {
            let first = method.in_signature(Kind::Parameter).next().filter(|first| first.is(Flags::RECEIVER));
            first.is_some_and(|first| match (self.declared(first), receiver) {
                (Value::Object(wanted, _), _) if wanted.is_type_parameter() => true,
                (Value::Object(wanted, _), Some(receiver)) => self.seen_as(receiver, wanted, from).is_some(),
                (Value::Outside(_), receiver) => {
                    receiver.is_none_or(|receiver| match self.settled(receiver) {
                        Value::Object(def, _) => self.lineage(def, from).rest.is_some(),
                        _ => false,
                    })
                }
                _ => false,
            })
        };
        let methods =
            files.iter().filter_map(|&located| self.unit(located)).flat_map(|unit| unit.named(name));
        let bound = |def: Def<'r>| {
            let mut inferred = Vec::new();
            for (first, receiver) in def.in_signature(Kind::Parameter).zip(receiver) {
                self.infer(self.declared(first), receiver, &mut inferred, from);
            }
            Found { def, bindings: self.keep_all(inferred), is_bound: true }
        };
        self.meaning_of(
            methods.filter(takes_receiver).filter(|&method| self.sees_namespace_of(method, from)).map(bound),
        )
    }
}
