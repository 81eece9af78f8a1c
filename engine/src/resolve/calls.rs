//! What a call returns, and what it expects.

use symtrail_index::facts::{ClassScope, Expr, ExprId, Flags, Kind, Modules, Space};

use super::generics::Inferred;
use super::value::{Found, Meaning, Outside, Value};
use super::{Def, Resolver, Unit};

/// The members through which an object can be called.
const CALL_METHODS: [&str; 2] = ["__call__", "operator()"];

#[derive(Clone, Copy)]
pub(super) struct Call<'r> {
    pub(super) unit: &'r Unit<'r>,
    pub(super) arguments: &'r [ExprId],
    callee: ExprId,
    is_new: bool,
}

impl<'r> Call<'r> {
    pub(super) fn of(unit: &'r Unit<'r>, expr: ExprId) -> Option<Self> {
        let (Expr::Call(callee, arguments) | Expr::New(callee, arguments)) = unit.facts[expr] else {
            return None;
        };
        Some(Self {
            unit,
            callee,
            arguments: &unit.facts[arguments],
            is_new: matches!(unit.facts[expr], Expr::New(..)),
        })
    }

    /// The parameter that takes the argument at `index`.
    pub(super) fn parameter(&self, parameters: &[Def<'r>], index: usize) -> Option<Def<'r>> {
        match self.unit.facts[self.arguments[index]] {
            Expr::Named(name, _) => {
                parameters.iter().find(|parameter| parameter.name() == self.unit.spelling(name))
            }
            _ => parameters
                .iter()
                .take(index)
                .find(|earlier| earlier.is(Flags::VARIADIC))
                .or(parameters.get(index)),
        }
        .copied()
    }
}

impl<'r> Found<'r> {
    /// Those that take arguments. A type without a constructor takes its fields.
    pub(super) fn parameters(&self) -> Vec<Def<'r>> {
        if !self.def.kind.is_callable() {
            return self.def.children().filter(|child| child.kind == Kind::Field).collect();
        }
        let is_taken = |parameter: &Def<'r>| {
            parameter.is(Flags::RECEIVER) && (self.is_bound || parameter.name() == "this")
        };
        self.def.in_signature(Kind::Parameter).filter(|parameter| !is_taken(parameter)).collect()
    }
}

impl<'r> Resolver<'r> {
    pub(super) fn result(&self, unit: &'r Unit<'r>, expr: ExprId) -> Value<'r> {
        Call::of(unit, expr)
            .map_or(Value::Unknown, |call| self.result_of(self.value(unit, call.callee), call))
    }

    fn result_of(&self, callee: Value<'r>, call: Call<'r>) -> Value<'r> {
        match self.settled(callee) {
            Value::Either(all) => {
                self.either(all.iter().map(|&callee| self.step(|| self.result_of(callee, call))))
            }
            Value::Outside(outside) => {
                let is_type = call.is_new
                    || outside.name.starts_with(char::is_uppercase)
                        && call.unit.dialect.capitalises_only_types;
                let is_closed = outside.is_closed
                    && call
                        .arguments
                        .iter()
                        .all(|&argument| self.is_foreign(self.value(call.unit, argument)));
                match is_type || is_closed {
                    true => Value::Outside(self.keep(Outside {
                        name: if is_type { outside.name } else { "" },
                        is_path: false,
                        is_closed,
                        ..*outside
                    })),
                    false => Value::Unknown,
                }
            }
            Value::Type(&Value::Object(def, bindings)) => match self.chosen(callee, call).first() {
                Some(constructor) => Value::Object(
                    def,
                    self.keep_all(bindings.iter().copied().chain(self.inferred(
                        constructor,
                        call,
                        usize::MAX,
                    ))),
                ),
                None => Value::Object(def, bindings),
            },
            Value::Type(instance) => *instance,
            function @ Value::Function(_) if call.is_new => self.instance(function),
            _ => self.chosen(callee, call).first().map_or(Value::Unknown, |function| {
                let result = self.returned(function);
                if self.is_settled(result) {
                    result
                } else {
                    self.substitute(result, self.keep_all(self.inferred(function, call, usize::MAX)))
                }
            }),
        }
    }

    /// Whether no argument could make it more exact.
    fn is_settled(&self, value: Value<'r>) -> bool {
        match value {
            Value::Object(def, []) => {
                !def.is_type_parameter() && !def.name.is_empty() && !def.is(Flags::LOCAL)
            }
            Value::Unknown | Value::Outside(_) | Value::Tag(_) => true,
            _ => false,
        }
    }

    pub(super) fn returned(&self, function: &Found<'r>) -> Value<'r> {
        let def = function.def;
        self.substitute(
            self.typed(def.unit, def.ty).or_else(|| self.value(def.unit, def.value)),
            function.bindings,
        )
    }

    /// The functions that `call` may run, the likeliest first.
    fn chosen(&self, callee: Value<'r>, call: Call<'r>) -> &'r [Found<'r>] {
        let candidates = match self.settled(callee) {
            Value::Type(instance) => self.constructors(*instance, call.unit),
            Value::Object(..) | Value::Both(_) if call.is_new => {
                match self.member(callee, "__new__", Space::Any, call.unit).found() {
                    [] => self.constructors(callee, call.unit),
                    signatures => signatures,
                }
            }
            _ => self.signatures(callee, call.unit),
        };
        self.best_overloads(candidates, call)
    }

    /// What `new` makes of a value that has a construct signature.
    pub(super) fn constructed_by(&self, value: Value<'r>, from: &'r Unit<'r>) -> Value<'r> {
        self.member(value, "__new__", Space::Any, from)
            .found()
            .first()
            .map_or(Value::Unknown, |signature| self.returned(signature))
    }

    pub(super) fn constructors(&self, instance: Value<'r>, from: &'r Unit<'r>) -> &'r [Found<'r>] {
        let instance = if let Value::Both([first, ..]) = instance { *first } else { instance };
        let Value::Object(def, bindings) = self.settled(instance) else { return &[] };
        for ancestor in self.lineage(def, from).ancestors {
            let name =
                if from.dialect.modules == Modules::Node { "constructor" } else { ancestor.def.name() };
            let mut own = [ancestor.def.unit.named(name), ancestor.def.unit.named("__init__")].concat();
            own.retain(|own| own.parent == ancestor.def.id && own.is_constructor());
            if !own.is_empty() {
                let bindings = self.composed(ancestor.bindings, bindings);
                return self.keep_all(own.into_iter().map(|def| Found { def, bindings, is_bound: true }));
            }
            // A constructor that has the name of its type is not inherited.
            if from.dialect.class_scope == ClassScope::Methods {
                return &[];
            }
        }
        self.keep_all([Found { def, bindings, is_bound: true }])
    }

    /// The ways in which `value` can be called.
    pub(super) fn signatures(&self, value: Value<'r>, from: &'r Unit<'r>) -> &'r [Found<'r>] {
        let first_of = |all: &[Value<'r>]| {
            all.iter()
                .map(|&value| self.step(|| self.signatures(value, from)))
                .find(|found| !found.is_empty())
        };
        let (def, bindings) = match self.settled(value) {
            Value::Function(overloads) => return overloads,
            Value::Either(all) | Value::Both(all) => return first_of(all).unwrap_or_default(),
            Value::Object(def, bindings) => (def, bindings),
            _ => return &[],
        };
        for ancestor in self.lineage(def, from).ancestors {
            let holder = ancestor.def;
            let mut own: Vec<Def<'r>> = match holder.kind {
                Kind::Signature => vec![holder],
                _ => {
                    CALL_METHODS.iter().flat_map(|name| self.own_members(holder, name, Space::Any)).collect()
                }
            };
            if own.is_empty() && holder.kind == Kind::Interface && from.dialect.has_functional_interfaces {
                own.extend(holder.children().find(|method| method.is(Flags::FORWARD)));
            }
            if !own.is_empty() {
                let bindings = self.composed(ancestor.bindings, bindings);
                return self.keep_all(own.into_iter().map(|def| Found { def, bindings, is_bound: true }));
            }
        }
        // A box of a function is as good as the function.
        let forwarder = from
            .dialect
            .forwarder
            .and_then(|name| self.member(value, name, Space::Method, from).found().first());
        let inner = forwarder
            .map(|method| self.returned(method))
            .or(bindings.first().map(|(_, inner)| *inner).filter(|_| def.name() == "__pointer"));
        first_of(inner.as_slice()).unwrap_or_default()
    }

    /// What the arguments say of the type parameters. From `until` on, functions are not looked into.
    fn inferred(&self, function: &Found<'r>, call: Call<'r>, until: usize) -> Inferred<'r> {
        let (parameters, mut inferred) = (function.parameters(), Vec::new());
        for (index, &argument) in call.arguments.iter().enumerate().filter(|&(index, _)| index != until) {
            let wanted = call
                .parameter(&parameters, index)
                .map_or(Value::Unknown, |parameter| self.taken_by(parameter, function, call.unit));
            if !self.is_settled(wanted) {
                match self.value(call.unit, argument) {
                    Value::Function(_) if index > until => {}
                    given => self.infer(wanted, given, &mut inferred, call.unit),
                }
            }
        }
        inferred
    }

    /// What `parameter` takes as one argument.
    pub(super) fn taken_by(&self, parameter: Def<'r>, function: &Found<'r>, from: &'r Unit<'r>) -> Value<'r> {
        match self.substitute(self.typed(parameter.unit, parameter.ty), function.bindings) {
            Value::Object(list, [(_, element), ..])
                if parameter.is(Flags::VARIADIC) && list.unit.is_prelude =>
            {
                *element
            }
            other if parameter.is(Flags::VARIADIC) && from.dialect.modules == Modules::Node => {
                self.value_of(self.member(other, "__element", Space::Any, from))
            }
            other => other,
        }
    }

    pub(super) fn expected(&self, unit: &'r Unit<'r>, expr: ExprId, index: usize) -> Value<'r> {
        let Some(call) = Call::of(unit, expr).filter(|call| index < call.arguments.len()) else {
            return Value::Unknown;
        };
        let callee = self.value(unit, call.callee);
        let of_overload = |function: &Found<'r>| {
            let wanted = self.taken_by(call.parameter(&function.parameters(), index)?, function, unit);
            Some(if self.is_settled(wanted) {
                wanted
            } else {
                self.substitute(wanted, self.keep_all(self.inferred(function, call, index)))
            })
        };
        self.either(self.chosen(callee, call).iter().take(4).filter_map(of_overload))
    }

    pub(super) fn parameter_of(&self, function: Value<'r>, index: usize, from: &'r Unit<'r>) -> Value<'r> {
        let of_signature = |signature: &Found<'r>| {
            let parameters = signature.parameters();
            let parameter =
                parameters.get(index).or(parameters.last().filter(|last| last.is(Flags::VARIADIC)))?;
            Some(self.taken_by(*parameter, signature, from))
        };
        self.signatures(function, from).iter().find_map(of_signature).unwrap_or_default()
    }

    /// The parameter that an argument's name means.
    pub(super) fn labelled(&self, unit: &'r Unit<'r>, expr: ExprId, name: &'r str) -> Meaning<'r> {
        let Some(call) = Call::of(unit, expr) else { return Meaning::default() };
        let callee = self.value(unit, call.callee);
        let named = |function: &Found<'r>| {
            function.parameters().into_iter().find(|parameter| parameter.name() == name)
        };
        match (self.chosen(callee, call), callee) {
            ([first], Value::Type(instance)) if !first.def.kind.is_callable() => {
                self.member(*instance, name, Space::Any, unit)
            }
            (_, Value::Outside(outside)) => {
                Meaning::Value(Value::Outside(self.keep(Outside { name: "", ..*outside })))
            }
            (functions, _) => self.meaning_of(functions.iter().filter_map(named)),
        }
    }
}
