//! Makes declarations, and keeps track of what they lie in.

use symtrail_index::facts::{Decl, DeclId, Expr, ExprId, Flags, Kind, Span};

use super::bind::Local;
use super::{UNKNOWN, Walker};
use crate::tree::Node;

/// The function that is being walked.
#[derive(Default)]
pub(super) struct Frame {
    /// The function that its place expects.
    expected: ExprId,
    parameters: u32,
    /// The value that it is expected to return.
    result: ExprId,
    returned: Vec<ExprId>,
}

impl Walker<'_> {
    /// In a block, it can be seen from the block's start.
    pub(crate) fn declare(&mut self, kind: Kind, name: impl Into<Span>, extent: impl Into<Span>) -> DeclId {
        self.declare_from(kind, name.into(), extent.into(), self.block.map_or(0, |block| block.start))
    }

    /// In a block, it can be seen from the offset `from`.
    pub(crate) fn declare_from(&mut self, kind: Kind, name: Span, extent: Span, from: u32) -> DeclId {
        let id = DeclId(self.facts.decls.len() as u32);
        let name = if name.is_empty() { Span { start: extent.start, end: extent.start } } else { name };
        self.facts.decls.push(Decl::new(kind, name, extent, self.parent));
        if let Some(block) = self.block {
            self.show(id, Span { start: from, end: block.end });
        }
        id
    }

    /// Makes `id` a local that can be seen in `visible`.
    pub(crate) fn show(&mut self, id: DeclId, visible: Span) {
        self.facts[id].flags |= Flags::LOCAL;
        self.locals.push(Local { visible, decl: id });
    }

    pub(crate) fn mark(&mut self, id: DeclId, flags: Flags) {
        self.facts[id].flags |= flags;
    }

    pub(crate) fn variable(&mut self, name: Node<'_>, from: u32, ty: ExprId, value: ExprId) -> DeclId {
        let id = self.declare_from(Kind::Variable, name.span(), name.span(), from);
        (self.facts[id].ty, self.facts[id].value) = (ty, value);
        id
    }

    /// Gives `id` its type, and its value from `initializer`.
    pub(crate) fn initialize(&mut self, id: DeclId, ty: ExprId, initializer: Node<'_>) {
        let expected = if initializer.exists() { self.instance(ty) } else { UNKNOWN };
        let value = self.under(id, |walker| walker.expecting(initializer, expected));
        (self.facts[id].ty, self.facts[id].value) = (ty, value);
    }

    pub(crate) fn import(&mut self, name: impl Into<Span>, extent: Node<'_>, target: ExprId) -> DeclId {
        let name: Span = name.into();
        // Only the resolver can tell which names an import of all names brings.
        let block = self.block.take_if(|_| name.is_empty());
        let id = self.declare(Kind::Import, name, extent);
        (self.block, self.facts[id].value) = (self.block.or(block), target);
        id
    }

    pub(crate) fn import_all(&mut self, extent: Node<'_>, target: ExprId) -> DeclId {
        self.import(Span::default(), extent, target)
    }

    pub(crate) fn type_parameter(&mut self, name: impl Into<Span>, extent: Node<'_>) -> DeclId {
        let outer = self.block.replace(self.facts[self.parent].extent);
        let id = self.declare(Kind::TypeParameter, name, extent);
        self.block = outer;
        id
    }

    pub(crate) fn extend(&mut self, id: DeclId, bases: &[ExprId]) {
        let mut all = self.facts[self.facts[id].bases].to_vec();
        all.extend(bases.iter().filter(|base| base.is_known()));
        if all.len() > self.facts[id].bases.len as usize {
            self.facts[id].bases = self.list(&all);
        }
    }

    /// Visits `nodes`, and makes them supertypes or bounds of `id`.
    pub(crate) fn inherit<'t>(&mut self, id: DeclId, nodes: impl Iterator<Item = Node<'t>>) {
        let bases = self.each(nodes, UNKNOWN);
        self.extend(id, &bases);
    }

    /// What `work` declares is part of `id`.
    pub(crate) fn under<T>(&mut self, id: DeclId, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.parent, id);
        let result = work(self);
        self.parent = outer;
        result
    }

    /// What `work` declares are members of `id`, which are in scope within `body`.
    pub(crate) fn members(&mut self, id: DeclId, body: Node<'_>, work: impl FnOnce(&mut Self)) -> ExprId {
        if body.exists() {
            self.facts[id].body = body.start();
        }
        let outer = self.block.take();
        self.under(id, work);
        self.block = outer;
        self.add(Expr::Decl(id))
    }

    /// What `work` declares is local to `extent`.
    pub(crate) fn scope<T>(&mut self, extent: impl Into<Span>, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.block.replace(extent.into());
        let result = work(self);
        self.block = outer;
        result
    }

    pub(crate) fn block(&mut self, node: Node<'_>) -> ExprId {
        self.scope(node, |walker| walker.children(node))
    }

    /// A function is a method if it is a member of a type.
    pub(crate) fn function_kind(&self) -> Kind {
        let parent = self.facts[self.parent].kind;
        let is_member = parent.has_members() || matches!(parent, Kind::Extension | Kind::Variant);
        if is_member && self.block.is_none() { Kind::Method } else { Kind::Function }
    }

    /// Walks the function `id`. `signature` declares its parameters, and gives its declared result.
    pub(crate) fn function(
        &mut self,
        id: DeclId,
        body: Node<'_>,
        expected: ExprId,
        signature: impl FnOnce(&mut Self) -> ExprId,
    ) -> ExprId {
        let outer = std::mem::replace(&mut self.frame, Frame { expected, ..Frame::default() });
        self.under(id, |walker| {
            walker.scope(walker.facts[id].extent, |walker| {
                walker.facts[id].ty = signature(walker);
                if body.exists() {
                    walker.facts[id].body = body.start();
                    walker.frame.result = match walker.facts[id].ty {
                        UNKNOWN => walker.implied(expected, "__returned"),
                        ty => walker.instance(ty),
                    };
                    walker.returns(body);
                }
            });
        });
        let returned = std::mem::replace(&mut self.frame, outer).returned;
        if !self.facts[id].ty.is_known() {
            self.facts[id].value = self.either(&returned);
        }
        self.add(Expr::Decl(id))
    }

    pub(crate) fn closure(
        &mut self,
        node: Node<'_>,
        body: Node<'_>,
        expected: ExprId,
        signature: impl FnOnce(&mut Self) -> ExprId,
    ) -> ExprId {
        let id = self.declare(Kind::Function, Span::default(), node);
        self.function(id, body, expected, signature)
    }

    /// A function type.
    pub(crate) fn signature(
        &mut self,
        node: Node<'_>,
        signature: impl FnOnce(&mut Self) -> ExprId,
    ) -> ExprId {
        let id = self.declare(Kind::Signature, Span::default(), node);
        self.function(id, node.absent(), UNKNOWN, signature)
    }

    /// The next parameter. Without a type, it has that which the function's place expects.
    pub(crate) fn parameter(
        &mut self,
        name: impl Into<Span>,
        extent: Node<'_>,
        ty: ExprId,
        flags: Flags,
    ) -> DeclId {
        let id = self.declare(Kind::Parameter, name, extent);
        (self.facts[id].ty, self.facts[id].flags) = (ty, self.facts[id].flags | flags);
        if !self.facts[id].is(Flags::RECEIVER) {
            let Frame { expected, parameters, .. } = self.frame;
            if !ty.is_known() {
                self.facts[id].value =
                    self.derive(expected, |function| Expr::Parameter(function, parameters));
            }
            self.frame.parameters += 1;
        }
        id
    }

    pub(crate) fn default_value(&mut self, parameter: DeclId, value: Node<'_>) {
        if value.exists() {
            let expected = self.instance(self.facts[parameter].ty);
            let value = self.expecting(value, expected);
            self.facts[parameter].value = self.facts[parameter].value.or(value);
            self.mark(parameter, Flags::OPTIONAL);
        }
    }

    pub(crate) fn returns(&mut self, value: Node<'_>) -> ExprId {
        let value = self.expecting(value, self.frame.result);
        self.give(value)
    }

    /// Notes that the function may return `value`.
    pub(crate) fn give(&mut self, value: ExprId) -> ExprId {
        self.frame.returned.push(value);
        UNKNOWN
    }
}
