//! One visitor for the languages that have symbols and scopes, but neither types nor imports.
//!
//! Such a language is a table from its nodes to [`Rule`]s. A variable has no known value, so `x.foo`
//! never finds a `foo` that merely happens to be in the same file.

use symtrail_index::facts::{ClassScope, DeclId, Dialect, ExprId, Flags, Kind, Modules, Space, Span};

use crate::tree::Node;
use crate::walker::{UNKNOWN, Walker};

/// What a node is. Unless it says otherwise, the children that a rule does not name are visited too.
pub(super) enum Rule<'t> {
    Plain,
    /// Nothing in it is visited.
    Ignored,
    /// It is worth what this child is.
    Same(Node<'t>),
    /// It has a scope of its own.
    Block,
    This,
    Name(Space),
    /// A name whose meaning lies elsewhere: part of an import, the label of an argument.
    Foreign,
    /// Its identifiers are a type's dotted name.
    Path,
    /// The receiver, which may be absent, and the name. Nothing else is visited.
    Member(Node<'t>, Node<'t>, Space),
    /// The callee. The other children are arguments.
    Call(Node<'t>),
    /// A call by its receiver and name. Without a receiver, the name is one in scope.
    Send(Node<'t>, Node<'t>),
    /// The children that pass are supertypes of the type around it.
    Bases(fn(Node<'_>) -> bool),
    /// The name of the namespace that holds the rest of the file.
    Package(Node<'t>),
    /// A type or module with its name and body.
    Type(Kind, Node<'t>, Node<'t>),
    /// Its name and body. A closure has no name.
    Function(Node<'t>, Node<'t>),
    Constructor(Node<'t>, Node<'t>),
    /// A closure in which `this` is something else.
    Rebound,
    /// A function that is put into a table: the table, the name and the body.
    Attached(Node<'t>, Node<'t>, Node<'t>),
    /// It is the name of a declaration of that extent, after which a local comes into view.
    Declared(Kind, Node<'t>),
    /// It is the name of a constructor's parameter, of that extent, that is also a field.
    Promoted(Node<'t>),
    /// It is the name of a variable that comes into view after that other node.
    Bound(Node<'t>),
    /// It is a name that its first assignment, of that extent, declares.
    Assigned(Home, Node<'t>),
}

/// Where an assignment declares its variable.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Home {
    Function,
    Type,
    File,
}

/// For a language whose methods name the members of their type without a receiver.
pub(super) const fn with_implicit_this(name: &'static str) -> Dialect {
    Dialect { class_scope: ClassScope::Methods, ..Dialect::named(name, Modules::Unknown) }
}

pub(super) fn visit<'t>(w: &mut Walker<'_>, node: Node<'t>, rule: fn(Node<'t>) -> Rule<'t>) -> ExprId {
    if is_being_declared(w, node) {
        return UNKNOWN;
    }
    let others = |taken: [Node<'t>; 2]| node.children().filter(move |child| !taken.contains(child));
    match rule(node) {
        Rule::Plain => return w.children(node),
        Rule::Ignored => {}
        Rule::Same(inner) => return w.same_as(node, inner, UNKNOWN),
        Rule::Block => return w.block(node),
        Rule::This if is_rebound(w) => {}
        Rule::This => return w.this(),
        Rule::Name(space) => return w.name(node, space),
        Rule::Foreign => return w.member(UNKNOWN, node, Space::Any),
        Rule::Path => return path(w, node),
        Rule::Member(of, name, space) => return member(w, of, name, space),
        Rule::Call(callee) => {
            let function = w.visit(callee);
            return w.call(function, others([callee; 2]));
        }
        Rule::Send(of, name) => {
            let method =
                if of.exists() { member(w, of, name, Space::Method) } else { w.name(name, Space::Method) };
            return w.call(method, others([of, name]));
        }
        Rule::Bases(is_base) => {
            let is_base = |child: &Node<'_>| is_base(*child);
            let bases = w.each(node.children().filter(is_base), UNKNOWN);
            w.each(node.children().filter(|child| !is_base(child)), UNKNOWN);
            if !w.facts[w.parent].kind.is_callable() {
                w.extend(w.parent, &bases);
            }
        }
        Rule::Package(name) => {
            let id = w.declare(Kind::Module, name, Span { start: node.start(), end: w.text.len() as u32 });
            w.mark(id, Flags::UNLISTED);
            (w.facts[id].body, w.parent) = (node.end(), id);
        }
        Rule::Type(kind, name, body) => {
            let id = w.declare(kind, name, node);
            w.mark(id, Flags::OPEN.when(node.is("companion_object")));
            if kind == Kind::Extension {
                w.facts[id].ty = w.name(name, Space::Type);
            }
            w.members(id, body, |w| _ = w.children(node));
            end_signature(w, id, body);
        }
        Rule::Function(name, body) => {
            let kind = if name.exists() { w.function_kind() } else { Kind::Function };
            function(w, kind, node, name, body);
        }
        Rule::Rebound => {
            let id = w.declare(Kind::Function, node.absent(), node);
            w.mark(id, Flags::RECEIVER);
            w.function(id, node.absent(), UNKNOWN, |w| w.children(node));
        }
        Rule::Constructor(name, body) => function(w, Kind::Constructor, node, name, body),
        Rule::Attached(table, name, body) => {
            let id = w.declare(Kind::Extension, table, extent(node, name));
            w.members(id, node.absent(), |w| function(w, Kind::Method, node, name, body));
        }
        Rule::Declared(kind, extent) => declare(w, kind, node, extent.span()),
        Rule::Promoted(extent) => {
            declare_in(w, w.enclosing_type().unwrap_or(w.parent), Kind::Field, node.span(), extent.span());
            declare(w, Kind::Parameter, node, extent.span());
        }
        Rule::Bound(last) => declare(w, Kind::Variable, node, Span { start: node.start(), end: last.end() }),
        Rule::Assigned(home, extent) => assign(w, home, node, extent),
    }
    UNKNOWN
}

fn is_rebound(w: &Walker<'_>) -> bool {
    let mut functions = w.facts.ancestry(w.parent).take_while(|&id| !w.facts[id].kind.has_members());
    functions.any(|id| w.facts[id].is(Flags::RECEIVER))
}

fn is_being_declared(w: &Walker<'_>, name: Node<'_>) -> bool {
    w.facts[w.parent].name == name.span()
}

fn member(w: &mut Walker<'_>, of: Node<'_>, name: Node<'_>, space: Space) -> ExprId {
    let of = w.visit(of);
    let is_word = name.children().next().is_none() && !is_being_declared(w, name);
    if is_word { w.member(of, name, space) } else { w.visit(name) }
}

fn path(w: &mut Walker<'_>, node: Node<'_>) -> ExprId {
    let mut named = None;
    for part in node.children() {
        match named {
            _ if !part.kind().ends_with("identifier") => _ = w.visit(part),
            Some(outer) => named = Some(w.member(outer, part, Space::Type)),
            None => named = Some(w.name(part, Space::Type)),
        }
    }
    named.unwrap_or_default()
}

/// A function that is assigned to its name starts with that assignment.
fn extent(function: Node<'_>, name: Node<'_>) -> Span {
    let whole = name.ancestors().find(|outer| outer.span().contains(function.start())).unwrap_or(function);
    Span { start: whole.start(), end: function.end() }
}

fn function(w: &mut Walker<'_>, kind: Kind, node: Node<'_>, name: Node<'_>, body: Node<'_>) {
    let id = w.declare(kind, name, extent(node, name));
    w.function(id, node.absent(), UNKNOWN, |w| w.children(node));
    end_signature(w, id, body);
}

/// Where no brace opens a body, its first comments would otherwise count as signature.
fn end_signature(w: &mut Walker<'_>, id: DeclId, body: Node<'_>) {
    if let Some(last) =
        body.parent().tokens().take_while(|&token| token != body).filter(|token| !token.is("=")).last()
    {
        w.facts[id].body = last.end();
    }
}

fn declare(w: &mut Walker<'_>, kind: Kind, name: Node<'_>, extent: Span) {
    // The sign of a symbol, as in `attr_reader :name`, is no part of the name.
    let span = Span { start: name.start() + u32::from(name.text().starts_with(':')), end: name.end() };
    let id = match kind {
        Kind::TypeParameter => w.type_parameter(span, name),
        Kind::Parameter => {
            w.scope(w.block.unwrap_or(w.facts[w.parent].extent), |w| w.declare(kind, span, extent))
        }
        Kind::Variable if w.function_kind() == Kind::Method => w.declare(Kind::Field, span, extent),
        _ => w.declare_from(kind, span, extent, extent.end),
    };
    w.assigned.insert((w.parent.0, w.spelling(span)), id);
}

fn declare_in(w: &mut Walker<'_>, owner: DeclId, kind: Kind, name: Span, extent: Span) {
    let block = w.block.take();
    let id = w.under(owner, |w| w.declare(kind, name, extent));
    w.block = block;
    w.assigned.insert((owner.0, w.spelling(name)), id);
}

fn assign(w: &mut Walker<'_>, home: Home, name: Node<'_>, extent: Node<'_>) {
    // A closure shares the variables of the function around it.
    let is_home = |id: &DeclId| match home {
        Home::Function => !w.facts[*id].name.is_empty(),
        Home::Type => !w.facts[*id].kind.is_callable(),
        Home::File => false,
    };
    let owner = w.facts.ancestry(w.parent).find(is_home).unwrap_or(DeclId::FILE);
    let mut scopes = w.facts.ancestry(w.parent).take_while(|&id| id >= owner);
    let is_declared = scopes.any(|scope| w.assigned.contains_key(&(scope.0, w.spelling(name.span()))));
    drop(scopes);
    match home {
        _ if is_declared => _ = w.name(name, Space::Field),
        Home::Function => declare(w, Kind::Variable, name, extent.span()),
        Home::Type => declare_in(w, owner, Kind::Field, name.span(), extent.span()),
        Home::File => declare_in(w, owner, Kind::Variable, name.span(), extent.span()),
    }
}
