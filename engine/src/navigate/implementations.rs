//! What implements or extends a type or a method, and what that itself implements.

use foldhash::HashSet;
use symtrail_index::facts::{Class, Flags, Kind};

use super::{Evidence, Navigator, Place, Subject};
use crate::error::Result;
use crate::resolve::{Def, Mention, Resolution};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Direction {
    /// It implements, extends or overrides the subject.
    Below,
    Above,
}

pub struct Related<'r> {
    pub place: Place<'r>,
    pub direction: Direction,
    pub evidence: Evidence,
}

impl<'r> Navigator<'r> {
    pub fn implementations(&self, subject: &Subject<'r>, stays_in_repo: bool) -> Result<Vec<Related<'r>>> {
        let Some(anchor) = subject.origin.or(subject.definitions.first().copied()) else {
            return Ok(Vec::new());
        };
        let (home, mut related) =
            (self.home.unwrap_or(anchor.unit.located.tree), self.precisely_related(subject, anchor)?);
        let tree = stays_in_repo.then_some(home);
        let mut known: HashSet<_> =
            related.iter().map(|one| &one.place).chain(&subject.definitions).map(Place::key).collect();
        let mut add = |place: Place<'r>, direction, evidence| {
            related.extend(known.insert(place.key()).then_some(Related { place, direction, evidence }));
        };
        let def = subject.defs().find(|def| def.kind != Kind::Constructor).map(|def| {
            self.resolver.twins(def).iter().copied().find(|twin| twin.kind.is_type()).unwrap_or(def)
        });
        match def.map(|def| (def, self.resolver.owner(def))) {
            Some((def, _)) if def.kind.is_type() => {
                self.subtypes(def, tree)?
                    .into_iter()
                    .for_each(|(subtype, evidence)| add(subtype.into(), Direction::Below, evidence));
                self.supertypes(def)?
                    .into_iter()
                    .map(Place::from)
                    .chain(self.bases_outside(def))
                    .for_each(|supertype| add(supertype, Direction::Above, Evidence::Resolved));
            }
            Some((member, Some(owner))) => {
                let counterparts = |holder: Def<'r>| {
                    let own = match holder.kind {
                        Kind::Extension => {
                            holder.children().filter(|own| own.name() == member.name()).collect()
                        }
                        _ => self.resolver.members_named(holder, member.name()),
                    };
                    let fits = move |other: &Def<'r>| {
                        !member.kind.is_callable()
                            || other.kind.is_callable() && self.resolver.overrides(*other, member)
                            || other.kind == Kind::Field
                    };
                    own.into_iter().filter(fits).map(|def| {
                        Place::from(self.resolver.definitions_of(def).first().copied().unwrap_or(def))
                    })
                };
                let own = self.resolver.twins(member);
                for (subtype, evidence) in self.subtypes(owner, tree)? {
                    let below = counterparts(subtype)
                        .filter(|place| place.def.is_some_and(|def| !own.contains(&def)));
                    below.for_each(|place| add(place, Direction::Below, evidence));
                }
                let above = self.implemented_traits(member).map_or_else(|| self.supertypes(owner), Ok)?;
                above
                    .into_iter()
                    .flat_map(counterparts)
                    .for_each(|place| add(place, Direction::Above, Evidence::Resolved));
            }
            Some(_) => {}
            None => self
                .naming_as_base(subject, anchor, tree)?
                .into_iter()
                .for_each(|def| add(def.into(), Direction::Below, subject.evidence)),
        }
        related.retain(|one| {
            one.direction == Direction::Above || tree.is_none_or(|tree| one.place.unit.located.tree == tree)
        });
        related.sort_by_key(|Related { place, direction, evidence }| {
            let tree = place.unit.located.tree;
            (
                *direction,
                *evidence == Evidence::SearchBased,
                tree != home,
                tree,
                place.file().order(),
                place.span,
            )
        });
        self.resolver.check()?;
        Ok(related)
    }

    /// A method of a Rust `impl` implements only the trait that this names.
    fn implemented_traits(&self, member: Def<'r>) -> Option<Vec<Def<'r>>> {
        let extension =
            Some(member.parent()).filter(|own| own.kind == Kind::Extension && !own.bases().is_empty())?;
        Some(
            extension
                .bases()
                .iter()
                .filter_map(|&base| self.resolver.named_type(extension.unit, base))
                .collect(),
        )
    }

    /// Whether a call of `general` can run `member`.
    pub(super) fn is_dispatched_to(&self, general: Def<'r>, member: Def<'r>) -> bool {
        let owners = self.resolver.owner(general).zip(self.resolver.owner(member));
        let are_methods = general.kind == Kind::Method && member.kind == Kind::Method;
        let Some((above, owner)) = owners.filter(|(above, owner)| above != owner && are_methods) else {
            return false;
        };
        let is_below = match self.implemented_traits(member) {
            Some(traits) => traits.contains(&above),
            None if owner.unit.dialect.is_structural => {
                above.kind == Kind::Interface && self.satisfies(owner, above)
            }
            None => self.resolver.ancestors(owner).any(|ancestor| ancestor == above),
        };
        is_below && self.resolver.overrides(member, general)
    }

    /// Where a type names the supertypes that a library defines.
    fn bases_outside(&self, def: Def<'r>) -> Vec<Place<'r>> {
        let names = |heir: Def<'r>| {
            let names = heir.bases().iter().filter_map(move |&base| heir.unit.facts.last_name(base));
            names.map(move |name| Place::in_text(heir.unit, name))
        };
        let is_outside = |base: &Place<'r>| matches!(self.resolution(*base), Resolution::Outside { .. });
        let heirs =
            self.resolver.ancestors(def).filter(|&heir| is_heir(heir) && !heir.unit.dialect.is_structural);
        heirs.flat_map(names).filter(is_outside).collect()
    }

    fn precisely_related(&self, subject: &Subject<'r>, anchor: Place<'r>) -> Result<Vec<Related<'r>>> {
        let (Some(precise), mut related) = (&self.precise, Vec::<Related<'r>>::new()) else {
            return Ok(Vec::new());
        };
        let symbols = self.symbols_of(subject)?;
        for (tree, symbol) in self
            .trees()
            .iter()
            .filter(|tree| precise.has_index(tree))
            .flat_map(|tree| symbols.iter().map(move |symbol| (tree, symbol)))
        {
            for (direction, others) in [
                (Direction::Below, precise.implementers(tree, symbol)?),
                (Direction::Above, precise.implemented(tree, symbol)?),
            ] {
                for other in others {
                    for (place, _) in self.defining(&other, anchor.unit)? {
                        let is_new = related.iter().all(|known| known.place != place);
                        related.extend(is_new.then_some(Related {
                            place,
                            direction,
                            evidence: Evidence::Precise,
                        }));
                    }
                }
            }
        }
        Ok(related)
    }

    /// At any remove. In Rust they are the `impl` blocks.
    fn subtypes(&self, def: Def<'r>, tree: Option<usize>) -> Result<Vec<(Def<'r>, Evidence)>> {
        if def.unit.dialect.is_structural {
            return Ok(self
                .having_the_methods_of(def, tree)?
                .into_iter()
                .map(|subtype| (subtype, Evidence::Resolved))
                .collect());
        }
        let (mut found, mut next) = (vec![(def, Evidence::Resolved)], 0);
        let mut known = HashSet::from_iter([(def.unit.id, def.id.0)]);
        while let Some(&(base, evidence)) = found.get(next) {
            next += 1;
            if base.kind == Kind::Extension || base.name.is_empty() {
                continue;
            }
            let spellings = self.spellings(base.name(), [base].into_iter())?;
            let mut files = Vec::new();
            for name in &spellings.names {
                files.extend(self.resolver.declaring(tree, &[Class::Base, Class::Renamed], name, base.unit));
            }
            for stem in &spellings.stems {
                files.extend(
                    self.resolver
                        .sources
                        .mentioning(tree, &Mention::of(stem)?)?
                        .into_iter()
                        .filter(|located| self.is_kin(located, base.unit)),
                );
            }
            for located in files {
                let unit = self.read(located)?;
                for heir in unit.defs().filter(|heir| is_heir(*heir)) {
                    let of_base = |&expr: &_| match self.resolver.named_type(unit, expr) {
                        Some(named) => spellings.defs.contains(&named).then_some(evidence),
                        None => {
                            let name = unit
                                .facts
                                .last_name(expr)
                                .filter(|&name| unit.spelling(name) == base.name())?;
                            (self.resolution(Place::in_text(unit, name)) == Resolution::Unknown)
                                .then_some(Evidence::SearchBased)
                        }
                    };
                    let evidence = heir
                        .bases()
                        .iter()
                        .filter_map(of_base)
                        .min()
                        .filter(|_| known.insert((unit.id, heir.id.0)));
                    found.extend(evidence.map(|evidence| (heir, evidence)));
                }
            }
        }
        Ok(found.split_off(1))
    }

    /// The types whose supertype has the name of a subject that the index does not define.
    fn naming_as_base(
        &self,
        subject: &Subject<'r>,
        anchor: Place<'r>,
        tree: Option<usize>,
    ) -> Result<Vec<Def<'r>>> {
        let mut found = Vec::new();
        for &located in self.resolver.declaring(tree, &[Class::Base], subject.name, anchor.unit) {
            let unit = self.read(located)?;
            let is_it = |&base: &_| {
                let name = unit.facts.last_name(base).filter(|&name| unit.spelling(name) == subject.name);
                name.is_some_and(|name| {
                    !matches!(self.resolution(Place::in_text(unit, name)), Resolution::Defined(_))
                })
            };
            found.extend(unit.defs().filter(|heir| is_heir(*heir) && heir.bases().iter().any(is_it)));
        }
        Ok(found)
    }

    fn supertypes(&self, def: Def<'r>) -> Result<Vec<Def<'r>>> {
        let own = self.resolver.twins(def);
        if !def.unit.dialect.is_structural {
            return Ok(self
                .resolver
                .ancestors(def)
                .filter(|ancestor| ancestor.kind.is_type() && !own.contains(ancestor))
                .collect());
        }
        let mut found = Vec::new();
        for method in self.methods(def) {
            for &located in self.resolver.declaring(None, &[Class::Member], method.name(), def.unit) {
                let holders = self.read(located)?.named(method.name()).into_iter().map(Def::parent);
                let interfaces = holders.filter(|holder| {
                    holder.kind == Kind::Interface && !holder.name.is_empty() && *holder != def
                });
                found.extend(Vec::from_iter(
                    interfaces
                        .filter(|interface| !found.contains(interface) && self.satisfies(def, *interface)),
                ));
            }
        }
        self.add_embedders(&mut found, None, |interface| {
            interface.kind == Kind::Interface && interface != def && self.satisfies(def, interface)
        })?;
        Ok(found)
    }

    /// With those that it has from the types that it embeds.
    fn methods(&self, def: Def<'r>) -> Vec<Def<'r>> {
        self.resolver
            .ancestors(def)
            .flat_map(Def::children)
            .filter(|member| member.kind == Kind::Method)
            .collect()
    }

    fn satisfies(&self, def: Def<'r>, interface: Def<'r>) -> bool {
        let has = |wanted: &Def<'r>| {
            self.resolver
                .members_named(def, wanted.name())
                .iter()
                .any(|&own| own.kind == Kind::Method && self.resolver.overrides(own, *wanted))
        };
        self.methods(interface).iter().all(has)
    }

    /// Only the types that have an interface's rarest method are tried, and those that embed them.
    fn having_the_methods_of(&self, interface: Def<'r>, tree: Option<usize>) -> Result<Vec<Def<'r>>> {
        let declaring =
            |method: &Def<'r>| self.resolver.declaring(tree, &[Class::Member], method.name(), interface.unit);
        let rarest = self.methods(interface).into_iter().min_by_key(|method| declaring(method).len());
        let (Some(rarest), mut found) =
            (rarest.filter(|_| interface.kind == Kind::Interface), vec![interface])
        else {
            return Ok(Vec::new());
        };
        for &located in declaring(&rarest) {
            let owners = self
                .read(located)?
                .named(rarest.name())
                .into_iter()
                .filter_map(|method| self.resolver.owner(method));
            found.extend(Vec::from_iter(
                owners.filter(|owner| !found.contains(owner) && !owner.name.is_empty()),
            ));
        }
        self.add_embedders(&mut found, tree, |_| true)?;
        found.retain(|&def| def != interface && self.satisfies(def, interface));
        Ok(found)
    }

    fn add_embedders(
        &self,
        found: &mut Vec<Def<'r>>,
        tree: Option<usize>,
        is_wanted: impl Fn(Def<'r>) -> bool,
    ) -> Result<()> {
        let mut next = 0;
        while let Some(&embedded) = found.get(next) {
            for &located in self.resolver.declaring(tree, &[Class::Base], embedded.name(), embedded.unit) {
                let unit = self.read(located)?;
                let embeds = |def: &Def<'r>| {
                    def.kind.has_members()
                        && !def.name.is_empty()
                        && def
                            .bases()
                            .iter()
                            .any(|&base| self.resolver.named_type(unit, base) == Some(embedded))
                };
                found.extend(Vec::from_iter(
                    unit.defs().filter(embeds).filter(|&def| !found.contains(&def) && is_wanted(def)),
                ));
            }
            next += 1;
        }
        Ok(())
    }
}

/// Bounds, decorators and spreads are kept like supertypes, but are none.
fn is_heir(def: Def<'_>) -> bool {
    (def.kind.has_members() || def.kind == Kind::Extension) && !def.is(Flags::LITERAL)
}
