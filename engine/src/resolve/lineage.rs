//! All that gives a type members: itself, its other parts, its extensions and its supertypes.

use symtrail_index::facts::{Class, Flags, Kind, Modules, Overloads, Space};

use super::memo::Answer;
use super::modules::folder_of;
use super::value::{Bindings, Found, Value};
use super::{Def, Resolver, Unit};

const MAX_ANCESTORS: usize = 256;

#[derive(Clone, Copy, Default)]
pub(super) struct Lineage<'r> {
    /// In the order in which they are asked, with bindings in terms of the type's own parameters.
    pub(super) ancestors: &'r [Found<'r>],
    /// A supertype whose members are not known, if there is one. It is outside, or unknown.
    pub(super) rest: Option<Value<'r>>,
}

impl Answer for Lineage<'_> {
    fn is_positive(&self) -> bool {
        false
    }
}

impl<'r> Resolver<'r> {
    /// Extensions count if they are in the type's own tree, or in that of `from`.
    pub(super) fn lineage(&self, def: Def<'r>, from: &'r Unit<'r>) -> Lineage<'r> {
        let lineage = self.recall(&self.lineages, (def, from.located.tree), || {
            let mut own: Vec<Found<'r>> = vec![def.into()];
            if def.kind.has_members() && (def.is(Flags::PARTIAL) || def.unit.dialect.modules == Modules::Node)
            {
                own.extend(
                    self.twins(def)
                        .iter()
                        .filter(|&&twin| twin != def && twin.kind.has_members())
                        .map(|&twin| Found::from(twin)),
                );
            }
            own.extend(self.extensions(def, from));
            own.sort_by_key(|part| part.def.kind == Kind::Extension && !part.def.bases().is_empty());
            let mut bases = Vec::new();
            for Found { def: part, bindings, .. } in own.iter().copied() {
                // A parameter that was given nothing has its default.
                let default = Some(&part.value).filter(|_| part.is_type_parameter());
                let types = part
                    .bases()
                    .iter()
                    .chain(default.filter(|default| default.is_known()))
                    .filter(|_| !part.kind.is_callable());
                bases.extend(types.map(|&base| self.substitute(self.typed(part.unit, base), bindings)));
            }
            bases.extend((def.kind == Kind::Variant).then(|| Value::Object(def.parent(), &[])));
            let mut lineage = Lineage::default();
            bases.into_iter().for_each(|base| self.inherit(base, &mut own, &mut lineage.rest, from));
            Lineage { ancestors: self.keep_all(own), ..lineage }
        });
        // Its bases may need its members, as those of `class A extends B<A.C>` do.
        if lineage.ancestors.is_empty() {
            Lineage { ancestors: self.keep_all([def.into()]), rest: None }
        } else {
            lineage
        }
    }

    fn inherit(
        &self,
        base: Value<'r>,
        ancestors: &mut Vec<Found<'r>>,
        rest: &mut Option<Value<'r>>,
        from: &'r Unit<'r>,
    ) {
        match self.settled(base) {
            Value::Object(def, bindings) => {
                let inherited = self.lineage(def, from);
                *rest = rest.or(inherited.rest).or((def.unit.is_prelude && !def.is_type_parameter())
                    .then(|| self.outside("", def.name(), from)));
                for ancestor in inherited.ancestors.iter().take(MAX_ANCESTORS.saturating_sub(ancestors.len()))
                {
                    // What two supertypes share comes after both.
                    let earlier = ancestors.iter().skip(1).position(|known| known.def == ancestor.def);
                    let earlier = earlier.map(|index| ancestors.remove(index + 1));
                    ancestors.push(earlier.unwrap_or_else(|| Found {
                        bindings: self.composed(ancestor.bindings, bindings),
                        ..*ancestor
                    }));
                }
            }
            Value::Both(all) | Value::Either(all) => {
                all.iter().for_each(|&base| self.step(|| self.inherit(base, ancestors, rest, from)))
            }
            outside @ Value::Outside(_) => *rest = rest.or(Some(outside)),
            _ => *rest = Some(Value::Unknown),
        }
    }

    fn extensions(&self, def: Def<'r>, from: &'r Unit<'r>) -> Vec<Found<'r>> {
        if def.name.is_empty() || def.is_type_parameter() || def.kind == Kind::Variant {
            return Vec::new();
        }
        let mut candidates = def.unit.named(def.name());
        match def.unit.dialect.modules {
            Modules::Crates | Modules::Folders if !def.is(Flags::LOCAL) => {
                let mut trees = vec![def.unit.located.tree, from.located.tree];
                trees.retain(|&tree| !def.unit.is_prelude || tree == from.located.tree);
                trees.dedup();
                let is_near = |path: &str| {
                    def.unit.dialect.modules == Modules::Crates
                        || folder_of(path) == folder_of(def.unit.path())
                };
                let files = trees
                    .into_iter()
                    .flat_map(|tree| self.declaring(Some(tree), &[Class::Extension], def.name(), def.unit));
                let units = files
                    .filter(|located| is_near(located.file.path))
                    .filter_map(|located| self.unit(*located));
                candidates
                    .extend(units.filter(|&unit| unit != def.unit).flat_map(|unit| unit.named(def.name())));
            }
            // What C++ defines apart from its class is declared in it too.
            Modules::Includes => candidates.clear(),
            _ => {}
        }
        let own = self.generic_instance(def);
        let extension = |candidate: Def<'r>| match self.typed(candidate.unit, candidate.ty) {
            target @ Value::Object(extended, _) if extended == def => {
                let mut inferred = Vec::new();
                if let (Value::Object(_, arguments), Value::Object(_, parameters)) = (target, own) {
                    for (key, argument) in arguments {
                        let parameter = parameters
                            .iter()
                            .find(|(parameter, _)| parameter == key)
                            .map(|(_, value)| *value);
                        inferred.extend(match *argument {
                            Value::Object(named, _) if named.is_type_parameter() => {
                                parameter.map(|parameter| (Some(named), parameter))
                            }
                            _ => None,
                        });
                    }
                }
                Some(Found { def: candidate, bindings: self.keep_all(inferred), is_bound: false })
            }
            _ => None,
        };
        candidates
            .into_iter()
            .filter(|candidate| candidate.kind == Kind::Extension)
            .filter_map(extension)
            .collect()
    }

    /// The bindings of `ancestor` in `value`, if that is an instance of it.
    pub(super) fn seen_as(
        &self,
        value: Value<'r>,
        ancestor: Def<'r>,
        from: &'r Unit<'r>,
    ) -> Option<Bindings<'r>> {
        let Value::Object(def, bindings) = self.settled(value) else { return None };
        if def == ancestor {
            return Some(bindings);
        }
        let found = self.lineage(def, from).ancestors.iter().find(|found| found.def == ancestor)?;
        Some(self.composed(found.bindings, bindings))
    }

    /// The supertypes of `def` that the index holds, nearest first, and the extensions that bring them.
    pub(crate) fn ancestors(&self, def: Def<'r>) -> impl Iterator<Item = Def<'r>> + use<'r> {
        self.lineage(def, def.unit).ancestors.iter().map(|found| found.def).filter(|def| !def.unit.is_prelude)
    }

    /// The type that `expr` names, if the index holds it.
    pub(crate) fn named_type(
        &self,
        unit: &'r Unit<'r>,
        expr: symtrail_index::facts::ExprId,
    ) -> Option<Def<'r>> {
        match self.settled(self.typed(unit, expr)) {
            Value::Object(def, _) if !def.unit.is_prelude => Some(def),
            _ => None,
        }
    }

    /// What `name` is in the type `def`, whichever of its ancestors declares it.
    pub(crate) fn members_named(&self, def: Def<'r>, name: &'r str) -> Vec<Def<'r>> {
        let found = self.member(Value::Object(def, &[]), name, Space::Any, def.unit).found();
        found.iter().map(|found| found.def).filter(|def| !def.unit.is_prelude).collect()
    }

    /// Whether `method` could stand in for `other`, by its parameters.
    pub(crate) fn overrides(&self, method: Def<'r>, other: Def<'r>) -> bool {
        let [method, other] = [method, other].map(|def| Found { is_bound: true, ..def.into() });
        let dialect = method.def.unit.dialect;
        let agree_in_results = || self.is_same(self.returned(&method), self.returned(&other));
        match dialect.overloads {
            Overloads::None if !dialect.is_structural => true,
            _ => {
                self.take_the_same(&method, &other, method.def.unit)
                    && (!dialect.is_structural || agree_in_results())
            }
        }
    }

    /// The type that `member` is part of.
    pub(crate) fn owner(&self, member: Def<'r>) -> Option<Def<'r>> {
        match member.parent() {
            _ if member.is(Flags::LOCAL) => None,
            parent if parent.kind == Kind::Extension => self.named_type(parent.unit, parent.ty),
            parent => Some(parent).filter(|parent| parent.kind.has_members() || parent.kind == Kind::Variant),
        }
    }
}
