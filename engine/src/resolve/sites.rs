//! What the resolver says of one use of a name.

use symtrail_index::facts::{Expr, ExprId, Flags, Kind, Modules, Overloads, Space};

use super::calls::Call;
use super::value::{Meaning, Value};
use super::{Def, Resolver, Unit};

#[derive(Clone, PartialEq)]
pub(crate) enum Resolution<'r> {
    /// Never empty. Definitions come before declarations.
    Defined(Vec<Def<'r>>),
    /// From this package, which the index does not hold. The language's own has no name.
    Outside {
        package: &'r str,
        name: &'r str,
    },
    Unknown,
}

impl<'r> Resolver<'r> {
    pub(crate) fn resolve(&self, unit: &'r Unit<'r>, site: ExprId) -> Resolution<'r> {
        self.evaluate_from_the_start(unit, site);
        let found = match self.meaning(unit, site) {
            Meaning::Found(found) => found,
            Meaning::Value(Value::Outside(outside)) => {
                return Resolution::Outside { package: outside.package, name: outside.name };
            }
            Meaning::Value(value) => {
                return self
                    .module_definition(value, unit)
                    .map_or(Resolution::Unknown, |def| Resolution::Defined(vec![def]));
            }
            Meaning::Missing => return Resolution::Unknown,
        };
        let first = found[0].def;
        if first.is(Flags::REFINED) {
            return match unit.facts[first.value] {
                Expr::Decl(id) => Resolution::Defined(vec![unit.def(id)]),
                _ => self.step(|| Some(self.resolve(unit, first.value))).unwrap_or(Resolution::Unknown),
            };
        }
        let call = || Call::of(unit, unit.call_of(site)?);
        let tells_overloads =
            unit.dialect.overloads != Overloads::None || unit.dialect.modules == Modules::Crates;
        let mut defs: Vec<Def<'r>> = Vec::new();
        if first.kind.is_type()
            && unit.dialect.names_constructors
            && let Some(call) = call()
        {
            let instance = self.instance(self.value_of(Meaning::Found(found)));
            let constructors = self.best_overloads(self.constructors(instance, unit), call).iter();
            defs.extend(
                constructors.map(|constructor| constructor.def).filter(|def| def.kind == Kind::Constructor),
            );
        }
        let chosen = match (found.len() > 1 && tells_overloads).then(call).flatten() {
            Some(call) => self.best_overloads(found, call),
            None => found,
        };
        defs.extend(chosen.iter().map(|found| found.def));
        defs.retain(|def| !def.unit.is_prelude);
        if defs.is_empty() {
            return Resolution::Outside { package: "", name: first.name() };
        }
        let mut whole: Vec<Def<'r>> = Vec::new();
        for def in defs {
            whole.extend(Vec::from_iter(
                self.definitions_of(def).into_iter().filter(|def| !whole.contains(def)),
            ));
        }
        // A prototype that stands in for a system's header, where there is none, is not what is meant.
        let is_stand_in = |def: &Def<'r>| {
            def.is(Flags::FORWARD) && def.is(Flags::CONDITIONAL) && def.kind == Kind::Function
        };
        if whole.iter().all(is_stand_in) { Resolution::Unknown } else { Resolution::Defined(whole) }
    }

    /// Whether the place where `site` is looked for is known, and lacks it.
    pub(crate) fn is_missing(&self, unit: &'r Unit<'r>, site: ExprId) -> bool {
        matches!(self.meaning(unit, site), Meaning::Missing)
    }

    /// `def`, after what it is only the declaration of.
    pub(crate) fn definitions_of(&self, def: Def<'r>) -> Vec<Def<'r>> {
        match def.unit.dialect.modules {
            Modules::Includes if def.is(Flags::FORWARD) => {
                let definitions = self
                    .twins(def)
                    .iter()
                    .filter(|&&twin| !twin.is(Flags::FORWARD) && self.is_same_overload(twin, def));
                definitions.copied().chain([def]).collect()
            }
            Modules::Folders if def.kind == Kind::Module => {
                let first = self.package_clause(def.unit.located.tree, super::folder_of(def.unit.path()));
                vec![first.filter(|first| first.name() == def.name()).unwrap_or(def)]
            }
            _ => self.follow(def, Space::Any).found().iter().map(|found| found.def).collect(),
        }
    }

    /// A long chain of calls is evaluated link by link, so that no evaluation goes deep.
    fn evaluate_from_the_start(&self, unit: &'r Unit<'r>, site: ExprId) {
        const LINKS_AT_ONCE: usize = 16;
        let receiver = |&expr: &ExprId| match unit.facts[expr] {
            Expr::Member(_, _, of) | Expr::Call(of, _) | Expr::Apply(of, _) | Expr::Through(_, of) => {
                Some(of)
            }
            _ => None,
        };
        let chain = std::iter::successors(Some(site), receiver)
            .take_while(|&expr| !self.values.has(&(unit.id, expr)));
        let links: Vec<ExprId> = chain.step_by(LINKS_AT_ONCE).skip(1).collect();
        links.into_iter().rev().for_each(|link| _ = self.value(unit, link));
    }
}
