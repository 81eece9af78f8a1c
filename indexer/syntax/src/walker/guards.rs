//! Tests such as `x instanceof A`, after which a variable is known to have a narrower type.

use symtrail_index::facts::{Decl, DeclId, ExprId, Flags, Kind, Span};

use super::Walker;
use crate::tree::Node;

impl Walker<'_> {
    /// Within `visible`, the variable that `name` spells and `variable` evaluates to has the type `ty`.
    pub(crate) fn refine(&mut self, name: Node<'_>, variable: ExprId, ty: ExprId, visible: Span) {
        if ty.is_known() && variable.is_known() && name.is("identifier") && visible.start < visible.end {
            let (id, refined) = (
                DeclId(self.facts.decls.len() as u32),
                Decl::new(Kind::Variable, name.span(), name.span(), self.parent),
            );
            self.facts.decls.push(Decl { flags: Flags::REFINED, ty, value: variable, ..refined });
            self.show(id, visible);
        }
    }

    /// Refines the variable wherever `test` is known to have held.
    pub(crate) fn guard(&mut self, test: Node<'_>, name: Node<'_>, variable: ExprId, ty: ExprId) {
        let (mut condition, mut holds) = (test, true);
        let mut visible = Span { start: test.end(), end: test.end() };
        loop {
            let outer = condition.parent();
            match (outer.kind(), outer.field("operator").text()) {
                ("parenthesized_expression", _) => {}
                ("not_operator", _) | (_, "!") => holds = !holds,
                (_, "&&" | "and") if holds => visible.end = outer.end(),
                (_, "||" | "or") if !holds => visible.end = outer.end(),
                ("assert_statement", _) if holds => break visible.end = outer.parent().end(),
                ("conditional_expression", _) if condition == outer.nth(1) => {
                    break visible = if holds { outer.first() } else { outer.last() }.span();
                }
                _ if condition.role() == "condition" => {
                    let consequence = outer.field("consequence").or(outer.field("body"));
                    if holds {
                        break visible.end = consequence.end();
                    }
                    self.refine(name, variable, ty, visible);
                    let rest = if outer.is("if_statement") { outer.parent() } else { outer };
                    break visible = Span { start: consequence.end(), end: rest.end() };
                }
                _ => break,
            }
            condition = outer;
        }
        self.refine(name, variable, ty, visible);
    }
}
