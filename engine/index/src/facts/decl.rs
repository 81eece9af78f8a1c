use serde::{Deserialize, Serialize};

use super::{ExprId, List, Span};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct DeclId(pub u32);

/// Anything that gives a name a meaning, or that holds such things. The name may be empty.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Decl {
    pub kind: Kind,
    pub flags: Flags,
    pub parent: DeclId,
    pub name: Span,
    pub extent: Span,
    /// Where the signature ends, and its members come into scope.
    pub body: u32,
    /// The declared type, the type that a function returns, or what an alias or extension stands for.
    pub ty: ExprId,
    /// The initial value, what a function's body returns, what is imported, or a default type.
    pub value: ExprId,
    /// Supertypes and bounds. For a function, it is what its name evaluates to once decorated.
    pub bases: List,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Kind {
    File,
    Module,
    Class,
    Struct,
    Interface,
    Enum,
    Alias,
    TypeParameter,
    Function,
    Method,
    Constructor,
    Macro,
    Variant,
    Field,
    Property,
    Constant,
    Variable,
    Parameter,
    /// Members that are declared apart from their type: a Rust `impl`, a Go receiver, `A::f` in C++.
    Extension,
    /// Without a name, it imports all names.
    Import,
    /// A function type.
    Signature,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Flags(u32);

impl DeclId {
    pub const FILE: Self = Self(0);
}

impl Decl {
    pub fn new(kind: Kind, name: Span, extent: Span, parent: DeclId) -> Self {
        let (flags, ty, value, bases) = Default::default();
        Self { kind, flags, parent, name, extent, body: extent.end, ty, value, bases }
    }

    #[inline]
    pub fn is(&self, flags: Flags) -> bool {
        self.flags.has(flags)
    }
}

impl Flags {
    pub const NONE: Self = Self(0);
    /// The parser has bound all its uses.
    pub const LOCAL: Self = Self(1);
    /// Its definition is elsewhere: a prototype, `mod a;`.
    pub const FORWARD: Self = Self(1 << 1);
    /// Other files cannot name it.
    pub const PRIVATE: Self = Self(1 << 2);
    pub const STATIC: Self = Self(1 << 3);
    /// A macro that replaces any word.
    pub const TEXTUAL: Self = Self(1 << 4);
    /// A parameter that takes what stands before the dot.
    pub const RECEIVER: Self = Self(1 << 5);
    pub const OPTIONAL: Self = Self(1 << 6);
    pub const VARIADIC: Self = Self(1 << 7);
    /// Its members are also those of its parent: a C enum, an inline namespace.
    pub const OPEN: Self = Self(1 << 8);
    /// Its name is only for showing.
    pub const UNLISTED: Self = Self(1 << 9);
    /// Only other files can name it.
    pub const EXPORT_ONLY: Self = Self(1 << 10);
    /// An object literal.
    pub const LITERAL: Self = Self(1 << 11);
    /// The variable that `value` names, where it is known to have the type `ty`.
    pub const REFINED: Self = Self(1 << 12);
    pub const TEST: Self = Self(1 << 13);
    /// More of it may be declared in other files.
    pub const PARTIAL: Self = Self(1 << 14);
    /// It has effect in all files: `global using`, `declare global`.
    pub const GLOBAL: Self = Self(1 << 15);
    /// A file in which a macro opens a namespace.
    pub const IN_HIDDEN_NAMESPACE: Self = Self(1 << 16);
    /// A template's specialisation, which its name alone does not mean.
    pub const SPECIAL: Self = Self(1 << 17);
    /// What reaches further than its kind does: an import, a Rust macro or their module, the receiver of an extension method.
    pub const EXPORTED: Self = Self(1 << 18);
    /// An attribute that an assignment declares, unless a supertype has it.
    pub const ASSIGNED: Self = Self(1 << 19);
    /// It stands under an `#if`, so that some builds lack it.
    pub const CONDITIONAL: Self = Self(1 << 20);

    /// These flags if `holds`, or else none.
    pub fn when(self, holds: bool) -> Self {
        if holds { self } else { Self::NONE }
    }

    /// Whether it has any of `flags`.
    #[inline]
    pub fn has(self, flags: Self) -> bool {
        self.0 & flags.0 != 0
    }
}

impl std::ops::BitOr for Flags {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl std::ops::BitOrAssign for Flags {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

impl Kind {
    /// What users may call the kinds of symbols. The first name of each is the one shown.
    pub const NAMES: [(&str, Self); 23] = [
        ("function", Self::Function),
        ("method", Self::Method),
        ("constructor", Self::Constructor),
        ("class", Self::Class),
        ("struct", Self::Struct),
        ("interface", Self::Interface),
        ("enum", Self::Enum),
        ("alias", Self::Alias),
        ("type-parameter", Self::TypeParameter),
        ("enum-member", Self::Variant),
        ("field", Self::Field),
        ("property", Self::Property),
        ("constant", Self::Constant),
        ("variable", Self::Variable),
        ("macro", Self::Macro),
        ("module", Self::Module),
        ("namespace", Self::Module),
        ("package", Self::Module),
        ("trait", Self::Interface),
        ("protocol", Self::Interface),
        ("typedef", Self::Alias),
        ("variant", Self::Variant),
        ("const", Self::Constant),
    ];

    pub fn label(self) -> &'static str {
        match self {
            Self::File => "module",
            Self::Parameter => "parameter",
            Self::Extension => "extension",
            Self::Import => "import",
            _ => Self::NAMES.iter().find(|(_, kind)| *kind == self).map_or("function", |(name, _)| name),
        }
    }

    pub fn is_type(self) -> bool {
        self.has_members() || matches!(self, Self::Alias | Self::TypeParameter)
    }

    pub fn has_members(self) -> bool {
        matches!(self, Self::Class | Self::Struct | Self::Interface | Self::Enum)
    }

    pub fn is_callable(self) -> bool {
        matches!(self, Self::Function | Self::Method | Self::Constructor | Self::Signature)
    }

    pub fn is_module(self) -> bool {
        matches!(self, Self::File | Self::Module)
    }
}
