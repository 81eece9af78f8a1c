//! Makes expressions. Those that would say nothing come out as unknown.

use symtrail_index::facts::{DeclId, Expr, ExprId, Flags, Kind, List, Space, Span};

use super::{UNKNOWN, Walker};
use crate::tree::Node;

/// A value that could be more things than this is as good as unknown.
const MAX_ALTERNATIVES: usize = 64;

impl Walker<'_> {
    #[inline]
    pub(crate) fn add(&mut self, expr: Expr) -> ExprId {
        self.facts.exprs.push(expr);
        ExprId(self.facts.exprs.len() as u32 - 1)
    }

    /// Adds what `make` makes of `of`, unless that is unknown.
    pub(crate) fn derive(&mut self, of: ExprId, make: impl FnOnce(ExprId) -> Expr) -> ExprId {
        if of.is_known() { self.add(make(of)) } else { UNKNOWN }
    }

    pub(crate) fn list(&mut self, items: &[ExprId]) -> List {
        let start = if items.is_empty() { 0 } else { self.facts.lists.len() as u32 };
        self.facts.lists.extend(items);
        List { start, len: items.len() as u32 }
    }

    /// A name that the text does not spell.
    pub(crate) fn word(&mut self, word: &str) -> Span {
        if let Some(&span) = self.words.get(word) {
            return span;
        }
        let start = self.text.len() + self.facts.words.len();
        self.facts.words.push_str(word);
        *self.words.entry(word.to_owned()).or_insert((start..start + word.len()).into())
    }

    pub(crate) fn name(&mut self, name: impl Into<Span>, space: Space) -> ExprId {
        let name: Span = name.into();
        if name.is_empty() { UNKNOWN } else { self.add(Expr::Name(name, space)) }
    }

    pub(crate) fn member(&mut self, of: ExprId, name: impl Into<Span>, space: Space) -> ExprId {
        let name: Span = name.into();
        if name.is_empty() { UNKNOWN } else { self.add(Expr::Member(name, space, of)) }
    }

    /// `object.name`, from the fields that hold the two.
    pub(crate) fn access(&mut self, node: Node<'_>, [object, name]: [&str; 2], space: Space) -> ExprId {
        let of = self.field(node, object);
        self.member(of, node.field(name), space)
    }

    /// A member that the syntax implies, as a loop implies the elements.
    pub(crate) fn implied(&mut self, of: ExprId, name: &str) -> ExprId {
        let name = if of.is_known() { self.word(name) } else { Span::default() };
        self.member(of, name, Space::Any)
    }

    /// The result of calling each of the implied methods on that of the one before.
    pub(crate) fn invoke(&mut self, of: ExprId, methods: &[&str]) -> ExprId {
        methods.iter().fold(of, |of, method| {
            let method = self.implied(of, method);
            self.derive(method, |method| Expr::Call(method, List::default()))
        })
    }

    pub(crate) fn through(&mut self, of: ExprId, name: &str) -> ExprId {
        if !of.is_known() {
            return UNKNOWN;
        }
        let name = self.word(name);
        self.add(Expr::Through(name, of))
    }

    pub(crate) fn instance(&mut self, ty: ExprId) -> ExprId {
        self.derive(ty, Expr::Instance)
    }

    pub(crate) fn type_of(&mut self, value: ExprId) -> ExprId {
        self.derive(value, Expr::TypeOf)
    }

    pub(crate) fn nth(&mut self, of: ExprId, index: usize) -> ExprId {
        self.derive(of, |of| Expr::Nth(of, index as u32))
    }

    pub(crate) fn builtin(&mut self, name: &'static str) -> ExprId {
        self.builtin_and_instance(name).0
    }

    /// A value of a built-in type.
    pub(crate) fn literal(&mut self, ty: &'static str) -> ExprId {
        self.builtin_and_instance(ty).1
    }

    fn builtin_and_instance(&mut self, name: &'static str) -> (ExprId, ExprId) {
        if let Some(&known) = self.builtins.get(name) {
            return known;
        }
        let word = self.word(name);
        let ty = self.add(Expr::Builtin(word));
        let made = (ty, self.instance(ty));
        *self.builtins.entry(name).or_insert(made)
    }

    pub(crate) fn apply(&mut self, generic: ExprId, arguments: &[ExprId]) -> ExprId {
        if arguments.is_empty() || !generic.is_known() {
            return generic;
        }
        let arguments = self.list(arguments);
        self.add(Expr::Apply(generic, arguments))
    }

    /// `generic`, with the children of `list` as its type arguments.
    pub(crate) fn apply_to(&mut self, generic: ExprId, list: Node<'_>) -> ExprId {
        let arguments = self.each(list.children(), UNKNOWN);
        self.apply(generic, &arguments)
    }

    /// A built-in container of the given types.
    pub(crate) fn container(&mut self, name: &'static str, types: &[ExprId]) -> ExprId {
        let generic = self.builtin(name);
        self.apply(generic, types)
    }

    /// A built-in container that holds the given values.
    pub(crate) fn holding(&mut self, name: &'static str, values: &[ExprId]) -> ExprId {
        let types: Vec<ExprId> = values.iter().map(|&value| self.type_of(value)).collect();
        let ty = self.container(name, &types);
        self.instance(ty)
    }

    pub(crate) fn tuple(&mut self, items: &[ExprId]) -> ExprId {
        let items = self.list(items);
        self.add(Expr::Tuple(items))
    }

    pub(crate) fn either(&mut self, alternatives: &[ExprId]) -> ExprId {
        self.joined(alternatives, Expr::Either)
    }

    pub(crate) fn both(&mut self, parts: &[ExprId]) -> ExprId {
        self.joined(parts, Expr::Both)
    }

    fn joined(&mut self, items: &[ExprId], join: fn(List) -> Expr) -> ExprId {
        let mut items: Vec<ExprId> = items.iter().copied().filter(|item| item.is_known()).collect();
        items.dedup();
        match items[..] {
            [] => UNKNOWN,
            [only] => only,
            _ => {
                let list = self.list(&items[..items.len().min(MAX_ALTERNATIVES)]);
                self.add(join(list))
            }
        }
    }

    /// For a node that is worth one of the children in `roles`.
    pub(crate) fn one_of(&mut self, node: Node<'_>, roles: &[&str], expected: ExprId) -> ExprId {
        let mut values = Vec::new();
        for child in node.children() {
            let counts = roles.contains(&child.role());
            let value = self.expecting(child, if counts { expected } else { UNKNOWN });
            values.extend(counts.then_some(value));
        }
        self.either(&values)
    }

    pub(crate) fn call<'t>(&mut self, callee: ExprId, arguments: impl Iterator<Item = Node<'t>>) -> ExprId {
        self.invocation(callee, arguments, Expr::Call)
    }

    pub(crate) fn construct<'t>(&mut self, ty: ExprId, arguments: impl Iterator<Item = Node<'t>>) -> ExprId {
        self.invocation(ty, arguments, Expr::New)
    }

    fn invocation<'t>(
        &mut self,
        callee: ExprId,
        arguments: impl Iterator<Item = Node<'t>>,
        make: fn(ExprId, List) -> Expr,
    ) -> ExprId {
        let call = self.derive(callee, |callee| make(callee, List::default()));
        let argument = |(index, node)| {
            let expected = self.derive(call, |call| Expr::Argument(call, index));
            self.expecting(node, expected)
        };
        let arguments: Vec<ExprId> = (0..).zip(arguments).map(argument).collect();
        if call.is_known() {
            self.facts[call] = make(callee, self.list(&arguments));
        }
        call
    }

    /// An argument that is passed by name, where its call has said `expected`.
    pub(crate) fn named_argument(&mut self, name: Node<'_>, value: Node<'_>, expected: ExprId) -> ExprId {
        let call = if let Expr::Argument(call, _) = self.facts[expected] { call } else { UNKNOWN };
        self.add(Expr::Label(name.span(), call));
        let value = self.expecting(value, expected);
        self.add(Expr::Named(name.span(), value))
    }

    /// `target = value`, where the target is declared already.
    pub(crate) fn assignment(&mut self, target: Node<'_>, value: Node<'_>) -> ExprId {
        let target = self.visit(target);
        self.expecting(value, target).or(target)
    }

    pub(crate) fn enclosing_type(&self) -> Option<DeclId> {
        self.facts.ancestry(self.parent).find(|&id| {
            let decl = &self.facts[id];
            let holds_methods = !decl.is(Flags::LITERAL) || self.is_in_method_of(id);
            (decl.kind.has_members() && holds_methods) || decl.kind == Kind::Extension
        })
    }

    fn is_in_method_of(&self, owner: DeclId) -> bool {
        let facts = &self.facts;
        facts.ancestry(self.parent).any(|id| facts[id].kind == Kind::Method && facts[id].parent == owner)
    }

    pub(crate) fn this(&mut self) -> ExprId {
        self.enclosing_type().map_or(UNKNOWN, |owner| self.add(Expr::This(owner)))
    }

    pub(crate) fn this_type(&mut self) -> ExprId {
        let this = self.this();
        self.type_of(this)
    }

    pub(crate) fn superclass(&mut self) -> ExprId {
        self.enclosing_type().map_or(UNKNOWN, |owner| self.add(Expr::Super(owner)))
    }
}
