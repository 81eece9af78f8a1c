//! How a language differs from others in what its names mean. The resolver is steered by this alone.

use serde::{Deserialize, Serialize};

pub struct Dialect {
    pub name: &'static str,
    /// Files can refer to each other if they agree in this.
    pub family: &'static str,
    pub modules: Modules,
    pub class_scope: ClassScope,
    pub overloads: Overloads,
    /// The packages whose types the prelude describes, all in one scope.
    pub standard_packages: &'static [&'static str],
    /// The prelude's type from which all others inherit.
    pub root_type: Option<&'static str>,
    /// The method to whose result a missing member is passed on.
    pub forwarder: Option<&'static str>,
    /// Whether a type implements each interface whose methods it has.
    pub is_structural: bool,
    /// Whether a library's function returns only the library's types, unless it is handed others.
    pub has_closed_libraries: bool,
    /// Whether calling a type counts as a use of its constructor.
    pub names_constructors: bool,
    /// Whether a call can name the parameters that its arguments are for.
    pub names_arguments: bool,
    /// Whether a closure can stand for an interface that has one abstract method.
    pub has_functional_interfaces: bool,
    /// Whether `A` and `A<T>` are two types.
    pub tells_types_by_arity: bool,
    /// Whether only a type's name starts with a capital, by convention.
    pub capitalises_only_types: bool,
    /// The files that name a package and its dependencies. A `*` stands for their folder's name.
    pub manifests: &'static [&'static str],
    /// The extensions of files that have no grammar, but whose text can name this language's symbols.
    pub guests: &'static [&'static str],
    /// All the values that need no declaration, parted by spaces. Empty if they are not known.
    pub predeclared: &'static str,
    /// Whether a type can implement an interface without saying so, where that cannot be found out.
    pub is_duck_typed: bool,
}

/// How a name in one file reaches another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Modules {
    /// Only by its spelling.
    Unknown,
    /// C and C++: namespaces, of which a file sees what it includes.
    Includes,
    /// Java and C#.
    Namespaces,
    /// Go: a folder is a package.
    Folders,
    Crates,
    Python,
    Node,
}

/// Where a type's members can be named without a receiver.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ClassScope {
    Nowhere,
    /// In its body, but not in its methods.
    Body,
    Methods,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Overloads {
    None,
    /// A subtype's hide those of its supertypes.
    Hiding,
    Inherited,
}

/// Where packages have their names from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Ecosystem {
    Go,
    Cargo,
    Npm,
    Python,
    Maven,
    NuGet,
}

impl Dialect {
    /// That of manifests, and of files without a grammar.
    pub const NOT_CODE: Self = Self::named("", Modules::Unknown);

    pub fn is_code(&self) -> bool {
        !self.name.is_empty()
    }

    pub fn predeclares(&self, name: &str) -> bool {
        self.predeclared.split(' ').any(|known| known == name)
    }

    /// C, as opposed to C++.
    pub fn has_one_namespace(&self) -> bool {
        self.modules == Modules::Includes && self.overloads == Overloads::None
    }

    pub const fn named(name: &'static str, modules: Modules) -> Self {
        Self {
            name,
            family: name,
            modules,
            class_scope: ClassScope::Nowhere,
            overloads: Overloads::None,
            standard_packages: &[],
            root_type: None,
            forwarder: None,
            is_structural: false,
            has_closed_libraries: false,
            names_constructors: false,
            names_arguments: false,
            has_functional_interfaces: false,
            tells_types_by_arity: false,
            capitalises_only_types: true,
            manifests: &[],
            guests: &[],
            predeclared: "",
            is_duck_typed: false,
        }
    }
}
