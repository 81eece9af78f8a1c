use super::memo::Answer;
use super::{Def, Resolver, Unit};

/// A value with more alternatives than this loses the rest.
const MAX_ALTERNATIVES: usize = 64;

/// What is known of a value, which is mostly its type.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Value<'r> {
    #[default]
    Unknown,
    Outside(&'r Outside<'r>),
    /// A module that one declaration holds whole.
    Scope(Def<'r>),
    /// A folder of a tree, as a package.
    Folder(usize, &'r str),
    /// Dotted names, to which any file may add.
    Namespace(&'r str),
    /// The type whose instances are this.
    Type(&'r Value<'r>),
    Object(Def<'r>, Bindings<'r>),
    /// A C struct, which means whichever the file that looks into it can see.
    Tag(&'r str),
    Function(&'r [Found<'r>]),
    Tuple(&'r [Value<'r>]),
    Either(&'r [Value<'r>]),
    Both(&'r [Value<'r>]),
    /// The receiver of a method, which is at least this.
    This(&'r Value<'r>),
    /// A member of something that a type parameter still stands for. Without a name, an instance of it.
    Pending(&'r Value<'r>, &'r str, &'r Unit<'r>),
}

/// Something that is defined outside the index.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Outside<'r> {
    /// Empty for the language's own.
    pub(super) package: &'r str,
    pub(super) name: &'r str,
    /// Whether it may still be a module.
    pub(super) is_path: bool,
    /// Whether all that comes out of it is from outside too.
    pub(super) is_closed: bool,
}

/// What type parameters stand for. The key None is the receiver. The first of a key counts.
pub(super) type Bindings<'r> = &'r [(Option<Def<'r>>, Value<'r>)];

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Found<'r> {
    pub(super) def: Def<'r>,
    pub(super) bindings: Bindings<'r>,
    /// Whether it was reached through an instance, which its receiver takes.
    pub(super) is_bound: bool,
}

/// What a name turned out to be.
#[derive(Clone, Copy)]
pub(super) enum Meaning<'r> {
    /// Never empty.
    Found(&'r [Found<'r>]),
    /// Something that has no declaration here, or that is unknown.
    Value(Value<'r>),
    /// It is certainly not where it was looked for.
    Missing,
}

impl Default for Meaning<'_> {
    fn default() -> Self {
        Self::Value(Value::Unknown)
    }
}

impl<'r> Meaning<'r> {
    pub(super) fn or_else(self, other: impl FnOnce() -> Self) -> Self {
        if let Self::Missing = self { other() } else { self }
    }

    pub(super) fn found(self) -> &'r [Found<'r>] {
        if let Self::Found(found) = self { found } else { &[] }
    }
}

impl Answer for Meaning<'_> {
    fn is_positive(&self) -> bool {
        matches!(self, Self::Found(_))
    }
}

impl Answer for Value<'_> {
    fn is_positive(&self) -> bool {
        self.is_known()
    }
}

impl<'r> Value<'r> {
    pub(super) fn is_known(self) -> bool {
        !matches!(self, Self::Unknown)
    }

    pub(super) fn or_else(self, other: impl FnOnce() -> Self) -> Self {
        if self.is_known() { self } else { other() }
    }

    /// Whether it may yet be replaced by something more exact.
    pub(super) fn is_symbolic(self) -> bool {
        match self {
            Self::Object(def, _) => def.is_type_parameter(),
            Self::Type(inner) => inner.is_symbolic(),
            Self::This(_) | Self::Pending(..) => true,
            _ => false,
        }
    }
}

impl<'r> From<Def<'r>> for Found<'r> {
    fn from(def: Def<'r>) -> Self {
        Self { def, bindings: &[], is_bound: false }
    }
}

impl<'r> Resolver<'r> {
    pub(super) fn meaning_of(&self, found: impl IntoIterator<Item = impl Into<Found<'r>>>) -> Meaning<'r> {
        match self.keep_all(found.into_iter().map(Into::into)) {
            [] => Meaning::Missing,
            found => Meaning::Found(found),
        }
    }

    /// The alternatives that are known, each once.
    pub(super) fn either(&self, values: impl IntoIterator<Item = Value<'r>>) -> Value<'r> {
        let mut distinct = Vec::new();
        for value in values {
            let alternatives =
                if let Value::Either(inner) = value { inner } else { std::slice::from_ref(&value) };
            for &value in alternatives {
                let is_same = |known: &Value<'r>| match (*known, value) {
                    (Value::Object(known, _), Value::Object(def, _)) => known == def && !def.unit.is_prelude,
                    (Value::Outside(known), Value::Outside(other)) => known == other,
                    _ => false,
                };
                if value.is_known() && distinct.len() < MAX_ALTERNATIVES && !distinct.iter().any(is_same) {
                    distinct.push(value);
                }
            }
        }
        match distinct[..] {
            [] => Value::Unknown,
            [only] => only,
            _ => Value::Either(self.keep_all(distinct)),
        }
    }

    pub(super) fn type_of(&self, value: Value<'r>) -> Value<'r> {
        if value.is_known() { Value::Type(self.keep(value)) } else { value }
    }

    /// A package or a name that the index does not hold.
    pub(super) fn outside(&self, package: &'r str, name: &'r str, from: &Unit<'r>) -> Value<'r> {
        let is_closed = from.dialect.has_closed_libraries;
        Value::Outside(self.keep(Outside { package, name, is_path: !package.is_empty(), is_closed }))
    }
}
