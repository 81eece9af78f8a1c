//! Chooses among functions of one name: by the number of arguments, and then by their types.

use symtrail_index::facts::{Flags, Overloads};

use super::calls::Call;
use super::value::{Found, Value};
use super::{Def, Resolver, Unit};

const MISMATCH: i32 = -100;
const CONVERTIBLE: i32 = 2;
const EXACT: i32 = 24;
/// Each fits the later ones.
const NUMBERS: [&str; 7] = ["byte", "short", "char", "int", "long", "float", "double"];

impl<'r> Resolver<'r> {
    pub(super) fn best_overloads(&self, candidates: &'r [Found<'r>], call: Call<'r>) -> &'r [Found<'r>] {
        if candidates.len() < 2 {
            return candidates;
        }
        let mut scored: Vec<(i32, Found<'r>)> =
            candidates.iter().filter(|found| takes(found, call)).map(|&found| (0, found)).collect();
        if scored.len() > 1 {
            scored.iter_mut().for_each(|(score, found)| *score = self.score(found, call));
        }
        let Some(best) = scored.iter().map(|(score, _)| *score).max() else { return candidates };
        let mut chosen: Vec<Found<'r>> = Vec::new();
        // In C++ so much converts that only a clear lead decides.
        let margin = if call.unit.dialect.overloads == Overloads::Hiding { EXACT / 3 } else { 0 };
        scored.sort_by_key(|(score, _)| std::cmp::Reverse(*score));
        for (_, found) in scored.into_iter().filter(|(score, _)| *score >= best - margin) {
            let is_overridden = |earlier: &Found<'r>| {
                earlier.def.parent() != found.def.parent() && self.take_the_same(earlier, &found, call.unit)
            };
            if call.unit.dialect.overloads != Overloads::Inherited || !chosen.iter().any(is_overridden) {
                chosen.push(found);
            }
        }
        self.keep_all(chosen)
    }

    fn score(&self, function: &Found<'r>, call: Call<'r>) -> i32 {
        let parameters = function.parameters();
        let of_argument = |(index, &argument)| {
            let Some(parameter) = call.parameter(&parameters, index) else { return 0 };
            let given = self.value(call.unit, argument);
            let fit = self.fit(self.taken_by(parameter, function, call.unit), given, call.unit);
            if parameter.is(Flags::VARIADIC) {
                fit.max(self.fit(self.declared(parameter), given, call.unit))
            } else {
                fit
            }
        };
        let is_variadic = parameters.iter().any(|parameter| parameter.is(Flags::VARIADIC));
        call.arguments.iter().enumerate().map(of_argument).sum::<i32>() - i32::from(is_variadic)
    }

    /// Whether two functions have parameters of the same types, as far as those are known.
    pub(super) fn take_the_same(&self, left: &Found<'r>, right: &Found<'r>, from: &'r Unit<'r>) -> bool {
        let (lefts, rights) = (left.parameters(), right.parameters());
        lefts.len() == rights.len()
            && lefts.into_iter().zip(rights).all(|(one, other)| {
                self.is_same(self.taken_by(one, left, from), self.taken_by(other, right, from))
            })
    }

    pub(super) fn is_same(&self, left: Value<'r>, right: Value<'r>) -> bool {
        match (self.settled(left), self.settled(right)) {
            (Value::Unknown, _) | (_, Value::Unknown) => true,
            (left, right) if left.is_symbolic() || right.is_symbolic() => true,
            (Value::Object(left, lefts), Value::Object(right, rights)) => {
                let are_alike = lefts
                    .iter()
                    .zip(rights)
                    .all(|((_, left), (_, right))| self.step(|| self.is_same(*left, *right)));
                left.name.is_empty() && right.name.is_empty() || left == right && are_alike
            }
            (Value::Outside(left), Value::Outside(right)) => left.name == right.name,
            (Value::Tuple(lefts), Value::Tuple(rights)) => {
                lefts.len() == rights.len()
                    && lefts.iter().zip(rights).all(|(left, right)| self.step(|| self.is_same(*left, *right)))
            }
            (left, right) => std::mem::discriminant(&left) == std::mem::discriminant(&right),
        }
    }

    /// How well a `given` value suits a parameter. Zero means that it cannot be told.
    fn fit(&self, wanted: Value<'r>, given: Value<'r>, from: &'r Unit<'r>) -> i32 {
        // C++ converts between types by their constructors.
        let unlike = if from.dialect.overloads == Overloads::Hiding { -CONVERTIBLE } else { MISMATCH };
        let best = |all: &[Value<'r>], fit: &dyn Fn(Value<'r>) -> i32| {
            all.iter().map(|&value| self.step(|| fit(value))).max().unwrap_or(0)
        };
        match (self.settled(wanted), self.settled(given)) {
            (Value::Unknown, _) | (_, Value::Unknown) => 0,
            (Value::Either(all), given) => best(all, &|wanted| self.fit(wanted, given, from)),
            (wanted, Value::Either(all) | Value::Both(all)) => {
                best(all, &|given| self.fit(wanted, given, from))
            }
            (Value::Object(def, _), _)
                if def.is_type_parameter() || Some(def.name()) == from.dialect.root_type =>
            {
                match def
                    .bases()
                    .first()
                    .map(|&bound| self.step(|| self.fit(self.typed(def.unit, bound), given, from)))
                {
                    Some(fit) => fit.min(CONVERTIBLE + 1),
                    None => i32::from(!matches!(given, Value::Outside(outside) if outside.name.is_empty())),
                }
            }
            (wanted @ Value::Object(..), Value::Function(functions)) => match self
                .signatures(wanted, from)
                .first()
            {
                Some(signature) if signature.parameters().len() == functions[0].parameters().len() => EXACT,
                Some(_) if from.dialect.overloads == Overloads::None => EXACT,
                Some(_) => 0,
                None => unlike,
            },
            (Value::Object(def, arguments), Value::Object(own, bindings)) => {
                let lineage = self.lineage(own, from);
                match lineage.ancestors.iter().position(|ancestor| ancestor.def == def) {
                    Some(0) if def.name().starts_with("__") => match (arguments.first(), bindings.first()) {
                        (Some((_, wanted)), Some((_, given))) => {
                            self.step(|| self.fit(*wanted, *given, from)).max(unlike) + 1
                        }
                        _ => 1,
                    },
                    Some(distance) => (EXACT - distance as i32).max(CONVERTIBLE + 2),
                    None if own.is_type_parameter()
                        || own.name.is_empty() && own.bases().is_empty() && !def.unit.is_prelude =>
                    {
                        0
                    }
                    None if lineage.rest.is_some_and(
                        |rest| !matches!(rest, Value::Outside(outside) if outside.package.is_empty()),
                    ) =>
                    {
                        -1
                    }
                    None => unlike,
                }
            }
            (_, Value::Outside(given)) if given.name.is_empty() => {
                -i32::from(given.is_closed && matches!(wanted, Value::Object(def, _) if !def.unit.is_prelude))
            }
            (Value::Outside(wanted), Value::Outside(given)) => {
                let rank = |name: &str| NUMBERS.iter().position(|number| *number == name);
                let is_primitive = |name: &str| name.starts_with(char::is_lowercase);
                match (rank(wanted.name), rank(given.name)) {
                    _ if wanted.name == given.name => EXACT,
                    // A library's subtypes mostly end with their supertype's name.
                    _ if !is_primitive(wanted.name)
                        && !wanted.name.is_empty()
                        && given.name.ends_with(wanted.name) =>
                    {
                        EXACT / 2
                    }
                    (Some(wanted), Some(given)) if wanted > given && wanted != 2 => {
                        EXACT - (wanted - given) as i32
                    }
                    _ if given.name == "null" => {
                        if is_primitive(wanted.name) {
                            MISMATCH
                        } else {
                            1
                        }
                    }
                    _ if wanted.name.to_lowercase().starts_with(given.name)
                        || given.name.to_lowercase().starts_with(wanted.name) =>
                    {
                        CONVERTIBLE
                    }
                    _ if is_primitive(wanted.name) || is_primitive(given.name) => unlike / 2,
                    _ => 0,
                }
            }
            (Value::Object(def, _), Value::Outside(given)) => match given.name {
                "null" => 1,
                name if def.unit.is_prelude && name.ends_with(def.name()) => EXACT / 2,
                name if NUMBERS.contains(&name)
                    && def.unit.is_prelude
                    && self.ancestors_include(def, "Number", from) =>
                {
                    CONVERTIBLE + i32::from(def.name().to_lowercase().starts_with(name))
                }
                name if def.unit.is_prelude && name.starts_with(char::is_uppercase) => -1,
                _ => unlike,
            },
            (Value::Outside(wanted), Value::Object(own, _)) => match self.lineage(own, from).rest {
                Some(Value::Outside(base)) if base.name == wanted.name => EXACT / 2,
                _ if own.unit.is_prelude && own.name().to_lowercase().starts_with(wanted.name) => {
                    CONVERTIBLE + 1
                }
                _ if wanted.name.starts_with(char::is_lowercase)
                    && wanted.package.is_empty()
                    && !own.is_type_parameter() =>
                {
                    unlike - 1
                }
                Some(_) => -1,
                None if own.is_type_parameter() => 0,
                None => unlike,
            },
            _ => 0,
        }
    }

    fn ancestors_include(&self, def: Def<'r>, name: &str, from: &'r Unit<'r>) -> bool {
        self.lineage(def, from).ancestors.iter().any(|ancestor| ancestor.def.name() == name)
    }
}

/// Whether `function` has a parameter for each argument, and is given all that it requires.
fn takes<'r>(function: &Found<'r>, call: Call<'r>) -> bool {
    let parameters = function.parameters();
    let taking: Vec<_> = (0..call.arguments.len()).map(|index| call.parameter(&parameters, index)).collect();
    let is_variadic = parameters.iter().any(|parameter| parameter.is(Flags::VARIADIC));
    let is_given = |parameter: &Def<'r>| {
        parameter.is(Flags::OPTIONAL | Flags::VARIADIC) || taking.contains(&Some(*parameter))
    };
    !function.def.kind.is_callable()
        || parameters.iter().all(is_given) && (is_variadic || !taking.contains(&None))
}
