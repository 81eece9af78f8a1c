//! Type parameters: what they are given, what arguments show them to be, and putting that in.

use symtrail_index::facts::{Expr, ExprId, Flags, Kind, Space};

use super::value::{Bindings, Found, Outside, Value};
use super::{Def, Resolver, Unit};

pub(super) type Inferred<'r> = Vec<(Option<Def<'r>>, Value<'r>)>;

fn bound<'r>(bindings: &[(Option<Def<'r>>, Value<'r>)], key: Option<Def<'r>>) -> Option<Value<'r>> {
    bindings.iter().find(|(known, _)| *known == key).map(|(_, value)| *value)
}

impl<'r> Resolver<'r> {
    pub(super) fn applied(&self, unit: &'r Unit<'r>, generic: ExprId, arguments: &[ExprId]) -> Value<'r> {
        let given = |def: Def<'r>, earlier: Bindings<'r>| {
            let (mut parameters, mut bindings) = (self.type_parameters(def).into_iter(), Vec::new());
            for &argument in arguments {
                let parameter = match unit.facts[argument] {
                    Expr::Named(name, _) => {
                        let found = self
                            .member(Value::Object(def, &[]), unit.spelling(name), Space::Type, unit)
                            .found();
                        found.first().map(|found| found.def)
                    }
                    _ => parameters.next(),
                };
                let value = self.typed(unit, argument);
                bindings
                    .extend(parameter.filter(|_| value.is_known()).map(|parameter| (Some(parameter), value)));
            }
            for parameter in
                parameters.filter(|parameter| parameter.value.is_known() && !def.kind.is_callable())
            {
                let default = self.substitute(
                    self.typed(parameter.unit, parameter.value),
                    self.keep_all(bindings.iter().copied()),
                );
                bindings.extend(default.is_known().then_some((Some(parameter), default)));
            }
            self.keep_all(bindings.into_iter().chain(earlier.iter().copied()))
        };
        if unit.facts[generic].used_name().is_some()
            && let [Found { def, bindings, .. }, ..] = *self.meaning(unit, generic).found()
            && def.kind == Kind::Alias
            && def.bases().is_empty()
        {
            return self.substitute(self.declared(def), given(def, bindings));
        }
        match self.value(unit, generic) {
            Value::Type(Value::Object(def, bindings)) => {
                self.type_of(Value::Object(*def, given(*def, bindings)))
            }
            Value::Function(overloads) => Value::Function(self.keep_all(
                overloads.iter().map(|found| Found { bindings: given(found.def, found.bindings), ..*found }),
            )),
            Value::Outside(outside) => {
                // By convention, a library's `FxHashMap` or `ImmutableList` works like the standard one.
                let last_word =
                    outside.name.rfind(char::is_uppercase).map_or("", |start| &outside.name[start..]);
                if let [Found { def, .. }] =
                    *self.in_prelude(self.keep_text(&format!("__Like{last_word}")), Space::Type, unit).found()
                {
                    let bindings = given(def, &[]);
                    return if def.kind == Kind::Alias {
                        self.substitute(self.declared(def), bindings)
                    } else {
                        self.type_of(Value::Object(def, bindings))
                    };
                }
                let is_closed = outside.is_closed
                    && arguments.iter().all(|&argument| self.is_foreign(self.typed(unit, argument)));
                Value::Outside(self.keep(Outside { is_closed, ..*outside }))
            }
            other => other,
        }
    }

    /// Whether no type of the index can come out of `value`.
    pub(super) fn is_foreign(&self, value: Value<'r>) -> bool {
        match value {
            Value::Outside(outside) => outside.is_closed,
            Value::Object(def, bindings) => {
                def.unit.is_prelude
                    && bindings.is_empty()
                    && def.in_signature(Kind::TypeParameter).next().is_none()
            }
            _ => false,
        }
    }

    /// Python's are those that a class's bases mention.
    fn type_parameters(&self, def: Def<'r>) -> Vec<Def<'r>> {
        let mut parameters: Vec<Def<'r>> = def.in_signature(Kind::TypeParameter).collect();
        if parameters.is_empty() && def.kind == Kind::Class {
            for &base in def.bases().iter().rev() {
                let Expr::Apply(_, arguments) = def.unit.facts[base] else { continue };
                for &argument in &def.unit.facts[arguments] {
                    match self.typed(def.unit, argument) {
                        Value::Object(found, _)
                            if found.is_type_parameter() && !parameters.contains(&found) =>
                        {
                            parameters.push(found)
                        }
                        _ => {}
                    }
                }
            }
        }
        parameters
    }

    /// An instance of `def` in which each type parameter stands for itself.
    pub(super) fn generic_instance(&self, def: Def<'r>) -> Value<'r> {
        let own = |parameter| (Some(parameter), Value::Object(parameter, &[]));
        Value::Object(def, self.keep_all(self.type_parameters(def).into_iter().map(own)))
    }

    pub(super) fn substitute(&self, value: Value<'r>, bindings: Bindings<'r>) -> Value<'r> {
        if bindings.is_empty() {
            return value;
        }
        let each = |values: &'r [Value<'r>]| values.iter().map(|&value| self.substitute(value, bindings));
        self.step(|| match value {
            Value::Object(def, _) if def.is_type_parameter() => bound(bindings, Some(def)).unwrap_or(value),
            // A type without a name of its own uses the parameters of what it is written in.
            Value::Object(def, own) if def.name.is_empty() || def.is(Flags::LOCAL) => {
                Value::Object(def, self.composed(own, bindings))
            }
            Value::Object(def, own) => Value::Object(def, self.mapped(own, bindings)),
            Value::Function(overloads) => Value::Function(
                self.keep_all(
                    overloads
                        .iter()
                        .map(|found| Found { bindings: self.composed(found.bindings, bindings), ..*found }),
                ),
            ),
            Value::Type(inner) => self.type_of(self.substitute(*inner, bindings)),
            Value::Tuple(values) => Value::Tuple(self.keep_all(each(values))),
            Value::Both(values) => Value::Both(self.keep_all(each(values))),
            Value::Either(values) => self.either(each(values)),
            Value::This(inner) => bound(bindings, None)
                .unwrap_or_else(|| Value::This(self.keep(self.substitute(*inner, bindings)))),
            Value::Pending(of, name, unit) => match self.substitute(*of, bindings) {
                of if of.is_symbolic() => Value::Pending(self.keep(of), name, unit),
                of => self.projected(of, name, unit),
            },
            _ => value,
        })
    }

    fn mapped(&self, own: Bindings<'r>, outer: Bindings<'r>) -> Bindings<'r> {
        self.keep_all(own.iter().map(|&(key, value)| (key, self.substitute(value, outer))))
    }

    /// `own` in terms of `outer`, and then the rest of `outer`.
    pub(super) fn composed(&self, own: Bindings<'r>, outer: Bindings<'r>) -> Bindings<'r> {
        if own.is_empty() {
            return outer;
        }
        let rest = outer.iter().filter(|(key, _)| bound(own, *key).is_none());
        self.keep_all(self.mapped(own, outer).iter().chain(rest).copied())
    }

    /// Learns what the type parameters in `wanted` are, from a value that was `given` for it.
    pub(super) fn infer(
        &self,
        wanted: Value<'r>,
        given: Value<'r>,
        inferred: &mut Inferred<'r>,
        from: &'r Unit<'r>,
    ) {
        self.step(|| match (wanted, given) {
            (_, Value::Unknown) => {}
            (Value::Object(parameter, _), _) if bound(inferred, Some(parameter)).is_some() => {}
            (Value::Object(parameter, _), _) if parameter.is_type_parameter() => {
                inferred.push((Some(parameter), given));
                for &base in parameter.bases() {
                    self.infer(self.typed(parameter.unit, base), given, inferred, from);
                }
            }
            (Value::Either(all) | Value::Both(all), _) => {
                // A bare parameter would take anything, so it comes last.
                let (bare, shaped): (Vec<Value<'r>>, _) = all.iter().partition(|wanted| wanted.is_symbolic());
                shaped.into_iter().chain(bare).for_each(|wanted| self.infer(wanted, given, inferred, from));
            }
            (_, Value::This(_) | Value::Pending(..)) => {
                self.infer(wanted, self.settled(given), inferred, from)
            }
            (_, Value::Either(all) | Value::Both(all)) => {
                all.iter().for_each(|&given| self.infer(wanted, given, inferred, from))
            }
            (Value::Type(wanted), _) => self.infer(*wanted, self.instance(given), inferred, from),
            (Value::Tuple(wanted), Value::Tuple(given)) => {
                wanted
                    .iter()
                    .zip(given)
                    .for_each(|(&wanted, &given)| self.infer(wanted, given, inferred, from));
            }
            (Value::Object(def, arguments), _) => {
                if let Some(known) = self.seen_as(given, def, from).filter(|_| !def.name.is_empty()) {
                    for &(key, argument) in arguments {
                        self.infer(argument, bound(known, key).unwrap_or_default(), inferred, from);
                    }
                } else if let Some(signature) = self.signatures(wanted, from).first() {
                    let result = self.returned(signature);
                    let is_open = result.is_symbolic()
                        || !matches!(result, Value::Unknown | Value::Outside(_) | Value::Object(_, []));
                    if is_open {
                        let first = self.signatures(given, from).first();
                        self.infer(
                            result,
                            first.map_or_else(|| self.instance(given), |first| self.returned(first)),
                            inferred,
                            from,
                        );
                    }
                }
            }
            _ => {}
        });
    }
}
