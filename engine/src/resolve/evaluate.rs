//! From expressions and declarations to values.

use symtrail_index::facts::{DeclId, Expr, ExprId, Flags, Kind, List, Modules, Overloads, Space, Span};

use super::value::{Found, Meaning, Outside, Value};
use super::{Def, Resolver, Unit};

impl<'r> Resolver<'r> {
    pub(super) fn value(&self, unit: &'r Unit<'r>, expr: ExprId) -> Value<'r> {
        if !expr.is_known() {
            return Value::Unknown;
        }
        self.recall(&self.values, (unit.id, expr), || self.evaluate(unit, expr))
    }

    /// A value of the type `expr`.
    pub(super) fn typed(&self, unit: &'r Unit<'r>, expr: ExprId) -> Value<'r> {
        self.instance(self.value(unit, expr))
    }

    /// What the name that `expr` ends with refers to.
    pub(super) fn meaning(&self, unit: &'r Unit<'r>, expr: ExprId) -> Meaning<'r> {
        self.recall(&self.meanings, (unit.id, expr), || {
            self.by_arity(unit, expr, self.meaning_in(unit, expr, None))
        })
    }

    /// In C#, `A` and `A<T>` are two types. Its parser puts type arguments right after their name.
    fn by_arity(&self, unit: &'r Unit<'r>, name: ExprId, meaning: Meaning<'r>) -> Meaning<'r> {
        if meaning.found().len() < 2 || !unit.dialect.tells_types_by_arity {
            return meaning;
        }
        let given = match unit.facts.exprs.get(name.0 as usize + 1) {
            Some(&Expr::Apply(generic, arguments)) if generic == name => arguments.len as usize,
            _ => 0,
        };
        let fits =
            |found: &Found<'r>| found.def.arity() == given || (given == 0 && found.def.kind.is_callable());
        self.meaning_of(meaning.found().iter().copied().filter(fits)).or_else(|| meaning)
    }

    /// An import does not say what kind of thing it means, and takes the `space` of each use.
    pub(super) fn meaning_in(&self, unit: &'r Unit<'r>, expr: ExprId, space: Option<Space>) -> Meaning<'r> {
        let space = |own: Space| space.filter(|_| own == Space::Any).unwrap_or(own);
        match unit.facts[expr] {
            Expr::Name(name, own) => self.lookup(unit, name, space(own)),
            Expr::Local(_, id) | Expr::Decl(id) => self.follow(unit.def(id), Space::Any),
            Expr::Member(name, Space::Case, of) => self.member_or_name(self.value(unit, of), name, unit),
            Expr::Member(name, own, of) => {
                self.member(self.value(unit, of), unit.spelling(name), space(own), unit).or_else(|| {
                    // In C, a macro can stand for a field.
                    let macros = unit
                        .dialect
                        .has_one_namespace()
                        .then(|| self.lookup(unit, name, Space::Value).found());
                    self.meaning_of(
                        macros
                            .unwrap_or_default()
                            .iter()
                            .copied()
                            .filter(|found| found.def.is(Flags::TEXTUAL)),
                    )
                })
            }
            Expr::Label(name, call) => self.labelled(unit, call, unit.spelling(name)),
            Expr::Module(path) => self.module(unit, unit.spelling(path)),
            _ => Meaning::Value(self.value(unit, expr)),
        }
    }

    fn member_or_name(&self, of: Value<'r>, name: Span, unit: &'r Unit<'r>) -> Meaning<'r> {
        match (self.member(of, unit.spelling(name), Space::Case, unit), of) {
            (found @ Meaning::Found(_), _) => found,
            // A key that is named like a variable is still far more often a field.
            (member, Value::Unknown | Value::Outside(_)) if unit.dialect.is_structural => member,
            (member, _) => match self.lookup(unit, name, Space::Field) {
                found @ Meaning::Found(_) => found,
                _ => member,
            },
        }
    }

    /// `def`, or what it stands for if it only passes a name on.
    pub(super) fn follow(&self, def: Def<'r>, space: Space) -> Meaning<'r> {
        match def.kind {
            Kind::Import => {
                let key = (def, "", space, 0);
                self.recall(&self.in_scope, key, || self.meaning_in(def.unit, def.value, Some(space)))
            }
            Kind::Module if def.is(Flags::FORWARD) => match self.module_file(def) {
                Some(file) => self.meaning_of([file.def(DeclId::FILE)]),
                None => self.meaning_of([def]),
            },
            _ => self.meaning_of([def]),
        }
    }

    fn evaluate(&self, unit: &'r Unit<'r>, expr: ExprId) -> Value<'r> {
        let each = |list: List| unit.facts[list].iter().map(|&item: &ExprId| self.value(unit, item));
        match unit.facts[expr] {
            Expr::Unknown | Expr::Label(..) => Value::Unknown,
            Expr::Name(name, Space::Tag) if unit.dialect.overloads == Overloads::None => {
                self.type_of(Value::Tag(unit.spelling(name)))
            }
            Expr::Member(_, Space::Type, _) => self.deferred(unit, expr),
            Expr::Name(..) | Expr::Local(..) | Expr::Member(..) | Expr::Module(_) => {
                self.value_of(self.meaning(unit, expr))
            }
            Expr::Through(name, of) => self.through(self.value(unit, of), unit.spelling(name), unit),
            Expr::Builtin(name) => self.value_of(self.builtin(unit.spelling(name), Space::Type, unit)),
            Expr::Root => Value::Namespace(""),
            Expr::Decl(id) if unit.facts[id].kind.is_callable() && unit.facts[id].kind != Kind::Signature => {
                Value::Function(self.keep_all([unit.def(id).into()]))
            }
            Expr::Decl(id) => self.declared(unit.def(id)),
            Expr::This(id) => self.this(unit.def(id)),
            Expr::Super(id) => {
                let bases = self.settled(self.this(unit.def(id)));
                let Value::Object(def, _) = bases else { return Value::Unknown };
                Value::Both(self.keep_all(def.bases().iter().map(|&base| self.typed(def.unit, base))))
            }
            Expr::Call(..) | Expr::New(..) => self.result(unit, expr),
            Expr::Apply(generic, arguments) => self.applied(unit, generic, &unit.facts[arguments]),
            Expr::Named(_, value) => self.value(unit, value),
            Expr::Instance(ty) => self.typed(unit, ty),
            Expr::TypeOf(value) => self.type_of(self.deferred(unit, value)),
            Expr::Tuple(items) => Value::Tuple(self.keep_all(each(items))),
            Expr::Either(items) => self.either(each(items)),
            Expr::Both(items) => Value::Both(self.keep_all(each(items))),
            Expr::Nth(of, index) => self.nth(self.value(unit, of), index as usize, unit),
            Expr::As(value, ty) => {
                match (self.settled(self.typed(unit, ty)), self.settled(self.value(unit, value))) {
                    (Value::Object(def, _), Value::Object(_, bindings)) => Value::Object(def, bindings),
                    (pattern, _) => pattern,
                }
            }
            Expr::Argument(call, index) => self.expected(unit, call, index as usize),
            Expr::Parameter(function, index) => {
                self.parameter_of(self.value(unit, function), index as usize, unit)
            }
        }
    }

    /// Within a type, a member of a type parameter waits until that is known.
    fn deferred(&self, unit: &'r Unit<'r>, expr: ExprId) -> Value<'r> {
        let Expr::Member(name, _, of) = unit.facts[expr] else { return self.value(unit, expr) };
        match self.step(|| self.deferred(unit, of)) {
            of if of.is_symbolic() => Value::Pending(self.keep(of), unit.spelling(name), unit),
            _ => self.value_of(self.meaning(unit, expr)),
        }
    }

    pub(super) fn this(&self, owner: Def<'r>) -> Value<'r> {
        match if owner.kind == Kind::Extension {
            self.typed(owner.unit, owner.ty)
        } else {
            Value::Object(owner, &[])
        } {
            Value::Unknown => Value::Unknown,
            this => Value::This(self.keep(this)),
        }
    }

    pub(super) fn value_of(&self, meaning: Meaning<'r>) -> Value<'r> {
        let found = match meaning {
            Meaning::Found(found) => found,
            Meaning::Value(value) => return value,
            Meaning::Missing => return Value::Unknown,
        };
        let is_function = |found: &Found<'r>| found.def.kind.is_callable() && found.def.bases().is_empty();
        if found.iter().all(is_function) {
            return Value::Function(found);
        }
        // Declarations that merge are reached through the first.
        let merges = |other: &&Found<'r>| {
            other.def != found[0].def
                && other.def.kind.has_members()
                && other.def.unit == found[0].def.unit
                && other.def.parent == found[0].def.parent
        };
        self.either(found.iter().filter(|other| !merges(other)).map(|found| match is_function(found) {
            true => Value::Function(std::slice::from_ref(found)),
            false => self.substitute(self.declared(found.def), found.bindings),
        }))
    }

    /// What the name of `def` evaluates to, with its type parameters standing for themselves.
    pub(super) fn declared(&self, def: Def<'r>) -> Value<'r> {
        let unit = def.unit;
        self.recall(&self.declared, def, || match def.kind {
            Kind::Module if matches!(unit.dialect.modules, Modules::Includes | Modules::Namespaces) => {
                Value::Namespace(self.namespace_of(def))
            }
            Kind::File | Kind::Module => Value::Scope(def),
            Kind::Import => self.value_of(self.follow(def, Space::Any)),
            Kind::Alias if def.bases().is_empty() => self.type_of(self.typed(unit, def.ty)),
            Kind::Variant if unit.dialect.overloads != Overloads::None => Value::Object(def.parent(), &[]),
            Kind::Variant if def.children().all(|child| child.kind != Kind::Field) => Value::Object(def, &[]),
            kind if kind.is_type() || matches!(kind, Kind::Variant | Kind::Signature) => {
                let whole = if def.is(Flags::FORWARD) { self.twins(def).first().copied() } else { None };
                self.type_of(Value::Object(whole.unwrap_or(def), &[]))
            }
            kind if kind.is_callable() => {
                match def.bases().first().map(|&decorated| self.value(unit, decorated)) {
                    Some(object @ Value::Object(class, _))
                        if class.kind == Kind::Class && !class.unit.is_prelude =>
                    {
                        object
                    }
                    _ => Value::Function(self.keep_all([def.into()])),
                }
            }
            _ => self.typed(unit, def.ty).or_else(|| self.value(unit, def.value)),
        })
    }

    pub(super) fn instance(&self, ty: Value<'r>) -> Value<'r> {
        let each = |types: &'r [Value<'r>]| types.iter().map(|&ty| self.step(|| self.instance(ty)));
        match ty {
            Value::Type(instance) => *instance,
            Value::Tuple(types) => Value::Tuple(self.keep_all(each(types))),
            Value::Both(types) => Value::Both(self.keep_all(each(types))),
            Value::Either(types) => self.either(each(types)),
            Value::Outside(outside) => Value::Outside(self.keep(Outside { is_path: false, ..*outside })),
            Value::Pending(.., unit) => Value::Pending(self.keep(ty), "", unit),
            Value::Object(def, _) if def.kind == Kind::Variant => ty,
            // Where a class is extended or tested for, its name is read as a value.
            Value::Object(def, _) => self.constructed_by(ty, def.unit),
            Value::Function([function, ..]) if function.def.kind == Kind::Function => {
                Value::Object(function.def, &[])
            }
            _ => Value::Unknown,
        }
    }

    /// The most that is known of a value whose place does not wait for a better one.
    pub(super) fn settled(&self, value: Value<'r>) -> Value<'r> {
        match value {
            Value::This(inner) => self.settled(*inner),
            Value::Pending(of, name, unit) => self.step(|| {
                let of = if let Value::Type(inner) = of {
                    self.type_of(self.settled(**inner))
                } else {
                    self.settled(*of)
                };
                self.settled(self.projected(of, name, unit))
            }),
            _ => value,
        }
    }

    /// Takes the step that was pending.
    pub(super) fn projected(&self, of: Value<'r>, name: &'r str, unit: &'r Unit<'r>) -> Value<'r> {
        match name {
            "" => self.instance(of),
            "__awaited" => self.through(of, name, unit),
            _ => self.value_of(self.member(of, name, Space::Any, unit)),
        }
    }

    fn through(&self, of: Value<'r>, name: &'r str, unit: &'r Unit<'r>) -> Value<'r> {
        match self.settled(of) {
            Value::Either(values) => {
                self.either(values.iter().map(|&value| self.step(|| self.through(value, name, unit))))
            }
            Value::Outside(outside) if !outside.is_closed => Value::Unknown,
            Value::Object(..) => match self.member(of, name, Space::Any, unit) {
                // A class's arrow gives a pointer, to which the arrow then applies.
                Meaning::Found([first, ..]) if name == "operator->" && !first.def.unit.is_prelude => {
                    self.step(|| self.through(self.returned(first), name, unit))
                }
                Meaning::Found([first, ..]) if first.def.kind.is_callable() => self.returned(first),
                found @ Meaning::Found(_) => self.value_of(found),
                _ => of,
            },
            _ => of,
        }
    }

    fn nth(&self, of: Value<'r>, index: usize, unit: &'r Unit<'r>) -> Value<'r> {
        match self.settled(of) {
            Value::Tuple(items) => items.get(index).copied().unwrap_or_default(),
            Value::Either(values) => {
                self.either(values.iter().map(|&value| self.step(|| self.nth(value, index, unit))))
            }
            Value::Outside(outside) if outside.is_closed => of,
            Value::Object(def, bindings) => {
                let by_name = |name: &'r str| self.member(of, name, Space::Any, unit).found().first();
                match [self.keep_text(&index.to_string()), "__element", "__getitem__", "index"]
                    .into_iter()
                    .find_map(by_name)
                {
                    Some(found) if found.def.kind.is_callable() => self.returned(found),
                    Some(found) => self.substitute(self.declared(found.def), found.bindings),
                    None => {
                        let field = def.children().filter(|child| child.kind == Kind::Field).nth(index);
                        field.map_or(Value::Unknown, |field| self.substitute(self.declared(field), bindings))
                    }
                }
            }
            _ => Value::Unknown,
        }
    }
}
