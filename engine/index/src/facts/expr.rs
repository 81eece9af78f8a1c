//! One small language for the types and values of all languages. A parser reduces each construct
//! to these forms, so that the resolver needs to know no syntax.

use serde::{Deserialize, Serialize};

use super::{Decl, DeclId, Flags, Kind, Span};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ExprId(pub u32);

/// Part of [`super::Facts::lists`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct List {
    pub start: u32,
    pub len: u32,
}

/// Those that have a name in the text are *sites*: the places where a name is used.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Expr {
    Unknown,
    /// A name that no local declares.
    Name(Span, Space),
    Local(Span, DeclId),
    Member(Span, Space, ExprId),
    /// The name of an argument, with its call.
    Label(Span, ExprId),
    /// The member of that name, called if it is a function. What lacks it stays as it is.
    Through(Span, ExprId),
    /// A type of the language itself.
    Builtin(Span),
    /// What an import's path stands for.
    Module(Span),
    /// The outermost namespace.
    Root,
    /// What a declaration's name would evaluate to, if it had one.
    Decl(DeclId),
    /// An instance of the given type, or of a subtype.
    This(DeclId),
    Super(DeclId),
    Call(ExprId, List),
    New(ExprId, List),
    /// A generic type or function with its arguments.
    Apply(ExprId, List),
    /// An argument that is given by name.
    Named(Span, ExprId),
    Instance(ExprId),
    TypeOf(ExprId),
    Tuple(List),
    Either(List),
    Both(List),
    /// A part of a tuple, or else an element.
    Nth(ExprId, u32),
    /// A value, seen as the type or variant that a pattern names.
    As(ExprId, ExprId),
    /// What a call expects as one of its arguments.
    Argument(ExprId, u32),
    /// What a function takes as one of its parameters.
    Parameter(ExprId, u32),
}

/// The kinds of things that a name can mean where it stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Space {
    Any,
    Value,
    /// A type or a module.
    Type,
    /// Where methods and fields are apart, these two tell them.
    Method,
    Field,
    Macro,
    /// What `derive` names, besides a macro.
    Trait,
    /// A member if the value has it, or else a name in scope: a label of a `switch`, a key of a literal.
    Case,
    /// A step in the path of a Python import.
    Module,
    /// What follows `struct` in C.
    Tag,
}

impl ExprId {
    pub const UNKNOWN: Self = Self(0);

    pub fn is_known(self) -> bool {
        self != Self::UNKNOWN
    }

    pub fn or(self, other: Self) -> Self {
        if self.is_known() { self } else { other }
    }
}

impl Expr {
    /// The name that this uses, which may be an implied one.
    #[inline]
    pub fn used_name(&self) -> Option<Span> {
        match *self {
            Self::Name(name, _) | Self::Local(name, _) | Self::Member(name, ..) | Self::Label(name, _) => {
                Some(name)
            }
            _ => None,
        }
    }

    /// Its span, its declaration, the expressions that it is made of, and its list.
    #[inline]
    #[allow(clippy::type_complexity)]
    pub fn parts(
        &mut self,
    ) -> (Option<&mut Span>, Option<&mut DeclId>, [Option<&mut ExprId>; 2], Option<&mut List>) {
        match self {
            Self::Unknown | Self::Root => (None, None, [None, None], None),
            Self::Name(span, _) | Self::Builtin(span) | Self::Module(span) => {
                (Some(span), None, [None, None], None)
            }
            Self::Local(span, decl) => (Some(span), Some(decl), [None, None], None),
            Self::Member(span, _, of)
            | Self::Label(span, of)
            | Self::Through(span, of)
            | Self::Named(span, of) => (Some(span), None, [Some(of), None], None),
            Self::Decl(decl) | Self::This(decl) | Self::Super(decl) => (None, Some(decl), [None, None], None),
            Self::Call(of, list) | Self::New(of, list) | Self::Apply(of, list) => {
                (None, None, [Some(of), None], Some(list))
            }
            Self::Instance(of)
            | Self::TypeOf(of)
            | Self::Nth(of, _)
            | Self::Argument(of, _)
            | Self::Parameter(of, _) => (None, None, [Some(of), None], None),
            Self::Tuple(list) | Self::Either(list) | Self::Both(list) => {
                (None, None, [None, None], Some(list))
            }
            Self::As(of, ty) => (None, None, [Some(of), Some(ty)], None),
        }
    }
}

impl Space {
    /// How well `decl` answers to a name in this space. Zero is not at all, and only the best count.
    pub fn fit(self, decl: &Decl) -> u8 {
        use Kind::{Alias, Constructor, Extension, Import, Interface, Macro, TypeParameter};
        let kind = decl.kind;
        match self {
            _ if matches!(kind, Extension | Constructor) || decl.is(Flags::UNLISTED) => 0,
            // The short name of a C# attribute.
            _ if kind == Import && decl.is(Flags::SPECIAL) => u8::from(self == Self::Macro),
            _ if kind == Import || decl.is(Flags::SPECIAL) => 1,
            Self::Tag => 2 * u8::from(kind.has_members()),
            _ if decl.is(Flags::TEXTUAL) => 3,
            Self::Any | Self::Module => 3,
            Self::Macro => 3 * u8::from(kind == Macro),
            Self::Trait => 3 * u8::from(kind == Interface),
            _ if kind == Macro => 0,
            Self::Type if kind == Alias => 4,
            Self::Type => 3 * u8::from(kind.is_type() || kind.is_module()) + u8::from(kind == Kind::Variant),
            Self::Method => 3 * u8::from(kind.is_callable()),
            Self::Field | Self::Case if kind.is_callable() => 0,
            _ if matches!(kind, Alias | Interface | TypeParameter) => 1,
            Self::Value | Self::Field | Self::Case => 3 - u8::from(kind.is_type() || kind.is_module()),
        }
    }
}
