//! What follows a dot.

use symtrail_index::facts::{Flags, Kind, Modules, Overloads, Space};

use super::value::{Bindings, Found, Meaning, Outside, Value};
use super::{Def, Resolver, Unit};

impl<'r> Resolver<'r> {
    /// `from` is the file that asks.
    pub(super) fn member(
        &self,
        of: Value<'r>,
        name: &'r str,
        space: Space,
        from: &'r Unit<'r>,
    ) -> Meaning<'r> {
        self.step(|| match of {
            Value::Unknown => Meaning::default(),
            Value::Outside(outside) => self.outside_member(outside, name, space, from),
            Value::Scope(scope) => self.exported(scope, name, space, from),
            Value::Folder(tree, path) => self.folder_member(tree, path, name, space, from),
            Value::Namespace(path) => self.namespace_member(path, name, space, from),
            Value::Tag(tag) => {
                let whole = self.value_of(self.namespace_member("", tag, Space::Tag, from));
                self.member(self.instance(whole), name, space, from)
            }
            Value::Type(instance) if name == "prototype" => Meaning::Value(*instance),
            Value::Type(instance) => match self.settled(*instance) {
                Value::Object(def, bindings) => self.type_member(
                    Receiver { value: *instance, def, bindings, is_instance: false },
                    name,
                    space,
                    from,
                ),
                other => self.member(other, name, space, from),
            },
            Value::Pending(..) => self.member(self.settled(of), name, space, from),
            Value::Object(..) | Value::This(_) => match self.settled(of) {
                Value::Object(def, bindings) => self
                    .type_member(Receiver { value: of, def, bindings, is_instance: true }, name, space, from)
                    .or_else(|| self.function_member(of, name, from)),
                other => self.member(other, name, space, from),
            },
            Value::Function(overloads) => {
                let own = overloads
                    .first()
                    .map(|first| Value::Object(first.def, &[]))
                    .filter(|_| !name.starts_with("__"));
                let own = own.map_or(Meaning::Missing, |own| {
                    if name == "prototype" {
                        Meaning::Value(own)
                    } else {
                        self.member(own, name, space, from)
                    }
                });
                own.or_else(|| self.function_member(of, name, from))
            }
            Value::Tuple(items) => {
                let list = ["Array", "list"]
                    .into_iter()
                    .find_map(|name| self.in_prelude(name, Space::Type, from).found().first());
                let Some((list, element)) = list
                    .and_then(|list| Some((list.def, list.def.in_signature(Kind::TypeParameter).next()?)))
                else {
                    return Meaning::default();
                };
                self.member(
                    Value::Object(list, self.keep_all([(Some(element), self.either(items.iter().copied()))])),
                    name,
                    space,
                    from,
                )
            }
            Value::Either(all) | Value::Both(all) => {
                self.joint_member(all, matches!(of, Value::Both(_)), name, space, from)
            }
        })
    }

    fn joint_member(
        &self,
        all: &[Value<'r>],
        takes_first: bool,
        name: &'r str,
        space: Space,
        from: &'r Unit<'r>,
    ) -> Meaning<'r> {
        let (mut found, mut values) = (Vec::<Found<'r>>::new(), Vec::new());
        for &value in all {
            match self.member(value, name, space, from) {
                Meaning::Found(own) if takes_first && !own[0].def.unit.is_prelude => {
                    return Meaning::Found(own);
                }
                Meaning::Found(own) => {
                    let is_new = |new: &&Found<'r>| {
                        new.def.unit.is_prelude || found.iter().all(|known| known.def != new.def)
                    };
                    found.extend(Vec::from_iter(own.iter().filter(is_new).copied()));
                }
                Meaning::Value(value) => values.push(value),
                Meaning::Missing => {}
            }
        }
        found.sort_by_key(|found| found.def.unit.is_prelude);
        self.meaning_of(found).or_else(|| match values[..] {
            [] => Meaning::Missing,
            [first @ Value::Outside(_), ..]
                if values.iter().all(|value| matches!(value, Value::Outside(_))) =>
            {
                Meaning::Value(first)
            }
            _ => Meaning::Value(
                self.either(values.into_iter().filter(|value| !matches!(value, Value::Outside(_)))),
            ),
        })
    }

    fn function_member(&self, function: Value<'r>, name: &'r str, from: &'r Unit<'r>) -> Meaning<'r> {
        let signature = || self.signatures(function, from).first();
        match name {
            "__returned" => {
                signature().map_or(Meaning::Missing, |signature| Meaning::Value(self.returned(signature)))
            }
            "__parameters" => Meaning::Value(Value::Tuple(
                self.keep_all((0..4).map(|index| self.parameter_of(function, index, from))),
            )),
            "prototype" => Meaning::Value(self.constructed_by(function, from)),
            "call" | "apply" | "bind" if signature().is_some() => {
                Meaning::Value(self.outside("", name, from))
            }
            _ => Meaning::Missing,
        }
    }

    fn type_member(
        &self,
        receiver: Receiver<'r>,
        name: &'r str,
        space: Space,
        from: &'r Unit<'r>,
    ) -> Meaning<'r> {
        let (def, dialect) = (receiver.def, from.dialect);
        let lineage = self.lineage(def, from);
        let forwarded = || {
            let forwarder = dialect.forwarder.filter(|_| receiver.is_instance);
            let method = forwarder.and_then(|forwarder| {
                self.inherited(receiver, lineage.ancestors, forwarder, Space::Method).found().first()
            });
            method.map_or(Meaning::Missing, |method| self.member(self.returned(method), name, space, from))
        };
        let of_root = || {
            let root =
                dialect.root_type.and_then(|root| self.in_prelude(root, Space::Type, from).found().first());
            root.map_or(Meaning::Missing, |root| {
                self.inherited(receiver, self.lineage(root.def, from).ancestors, name, space)
            })
        };
        let rest = || match lineage.rest {
            // What a type that is outside holds may well be ours.
            Some(Value::Outside(outside))
                if dialect.modules != Modules::Crates || def.is_type_parameter() =>
            {
                Meaning::Value(Value::Outside(self.keep(Outside {
                    name: "",
                    is_path: false,
                    is_closed: false,
                    ..*outside
                })))
            }
            Some(Value::Unknown) if dialect.modules != Modules::Crates => Meaning::default(),
            _ if def.is_type_parameter() && def.unit.is_prelude => Meaning::default(),
            _ if def.unit.is_prelude && !name.starts_with("__") => {
                Meaning::Value(Value::Outside(self.keep(Outside {
                    package: "",
                    name: "",
                    is_path: false,
                    is_closed: self.is_foreign(receiver.value) && dialect.has_closed_libraries,
                })))
            }
            _ => Meaning::Missing,
        };
        let added = || match dialect.modules {
            Modules::Namespaces if receiver.is_instance => {
                self.extension_method(Some(receiver.value), name, from)
            }
            Modules::Crates => self.added_to_outside("*", Some(receiver.value), name, space, from),
            _ => Meaning::Missing,
        };
        self.inherited(receiver, lineage.ancestors, name, space)
            .or_else(forwarded)
            .or_else(of_root)
            .or_else(added)
            .or_else(rest)
    }

    /// The member that `ancestors` themselves declare.
    pub(super) fn inherited(
        &self,
        receiver: Receiver<'r>,
        ancestors: &[Found<'r>],
        name: &'r str,
        space: Space,
    ) -> Meaning<'r> {
        let mut found: Vec<Found<'r>> = Vec::new();
        for ancestor in ancestors {
            let first = found.first().map(|first| first.def);
            let is_implementation = |def: Def<'r>| def.kind == Kind::Extension && !def.bases().is_empty();
            let goes_on = first.is_none_or(|first| match first.unit.dialect.overloads {
                Overloads::Inherited => first.kind.is_callable(),
                _ => {
                    is_implementation(first.parent()) && is_implementation(ancestor.def)
                        || first.is(Flags::ASSIGNED) && !first.ty.is_known()
                }
            });
            if !goes_on {
                break;
            }
            let mut own = self.own_members(ancestor.def, name, space);
            if own.is_empty() || !self.applies(ancestor.def, receiver) {
                continue;
            }
            if own.iter().any(|def| def.is(Flags::STATIC) != receiver.is_instance)
                && ancestor.def.unit.dialect.modules == Modules::Node
            {
                own.retain(|def| def.is(Flags::STATIC) != receiver.is_instance);
            }
            if first.is_some_and(|first| first.is(Flags::ASSIGNED)) {
                if !own[0].ty.is_known() && own[0].kind == Kind::Field {
                    continue;
                }
                found.clear();
            }
            let inherited = self.composed(ancestor.bindings, receiver.bindings).iter().copied();
            let bindings = self.keep_all(
                [(None, receiver.value)].into_iter().chain(inherited.filter(|(key, _)| key.is_some())),
            );
            for def in own {
                let is_bound = receiver.is_instance || def.is(Flags::STATIC);
                match def.kind {
                    Kind::Import => found.extend(self.follow(def, space).found()),
                    _ => found.push(Found { def, bindings, is_bound }),
                }
            }
        }
        self.meaning_of(found)
    }

    /// False for an extension of the same type with other arguments.
    fn applies(&self, ancestor: Def<'r>, receiver: Receiver<'r>) -> bool {
        let target = if ancestor.kind == Kind::Extension {
            self.typed(ancestor.unit, ancestor.ty)
        } else {
            Value::Unknown
        };
        let Value::Object(def, wanted) = target else { return true };
        wanted.iter().all(|(key, wanted)| {
            let given = receiver
                .bindings
                .iter()
                .find(|(known, _)| known == key)
                .map(|(_, given)| self.settled(*given));
            match (*wanted, given) {
                _ if wanted.is_symbolic() => true,
                (Value::Object(wanted, _), Some(Value::Object(given, _))) => {
                    wanted == given || given.is_type_parameter() && !def.unit.is_prelude
                }
                (Value::Outside(wanted), Some(Value::Outside(given))) => wanted.name == given.name,
                (_, None) => !def.unit.is_prelude,
                _ => false,
            }
        })
    }

    /// The declarations of `name` that are directly in `holder`, and that fit best.
    pub(super) fn own_members(&self, holder: Def<'r>, name: &str, space: Space) -> Vec<Def<'r>> {
        let is_inside =
            |def: &Def<'r>| def.parent == holder.id || def.unit.facts.scope_of(def.id) == holder.id;
        let mut own = holder.unit.named(name);
        own.retain(|def| def.id != holder.id && !def.is(Flags::LOCAL) && is_inside(def));
        best_fitting(own, space)
    }
}

/// What stands before the dot.
#[derive(Clone, Copy)]
pub(super) struct Receiver<'r> {
    pub(super) value: Value<'r>,
    pub(super) def: Def<'r>,
    pub(super) bindings: Bindings<'r>,
    /// False if it is the type itself.
    pub(super) is_instance: bool,
}

pub(super) fn best_fitting(mut defs: Vec<Def<'_>>, space: Space) -> Vec<Def<'_>> {
    // A type that is only announced gives way to one that is defined.
    let fit = |def: &Def<'_>| (space.fit(def), !(def.kind.is_type() && def.is(Flags::FORWARD)));
    // A macro that some builds lack hides nothing.
    let is_optional =
        |def: &Def<'_>| def.is(Flags::TEXTUAL) && def.is(Flags::CONDITIONAL) && space != Space::Tag;
    let best = defs.iter().filter(|def| !is_optional(def)).map(fit).max().unwrap_or_default();
    defs.retain(|def| is_optional(def) || best.0 > 0 && fit(def) == best);
    defs.sort_by_key(|def| def.is(Flags::CONDITIONAL));
    defs
}
