//! Binds names to locals, in one sweep over the text. The innermost local is the one that came into
//! view last.

use foldhash::HashMap;
use symtrail_index::facts::{DeclId, Expr, ExprId, Facts, Flags, Kind, Span};

/// How many locals of one name are looked at for one that fits.
const MAX_SHADOWED: usize = 64;

pub(super) struct Local {
    pub(super) visible: Span,
    pub(super) decl: DeclId,
}

pub(super) fn bind(facts: &mut Facts, text: &str, mut locals: Vec<Local>) {
    let mut sites: Vec<(u32, ExprId)> = facts
        .expr_ids()
        .filter_map(|id| if let Expr::Name(name, _) = facts[id] { Some((name.start, id)) } else { None })
        .collect();
    sites.sort_by_key(|(offset, _)| *offset);
    locals.sort_by_key(|local| local.visible.start);
    let (mut locals, mut in_view) = (locals.iter().peekable(), HashMap::<&str, Vec<&Local>>::default());
    for (offset, id) in sites {
        while let Some(local) = locals.next_if(|local| local.visible.start <= offset) {
            in_view
                .entry(text.get(facts[local.decl].name.range()).unwrap_or_default())
                .or_default()
                .push(local);
        }
        let Expr::Name(name, space) = facts[id] else { continue };
        let Some(namesakes) = text.get(name.range()).and_then(|name| in_view.get_mut(name)) else { continue };
        while namesakes.pop_if(|local| local.visible.end <= offset).is_some() {}
        let fits = |local: &&&Local| {
            let decl = &facts[local.decl];
            let is_own_import = decl.kind == Kind::Import && decl.extent.contains(offset);
            local.visible.contains(offset)
                && space.fit(decl) > 0
                && !is_own_import
                && !decl.is(Flags::EXPORT_ONLY)
        };
        if let Some(local) = namesakes.iter().rev().take(MAX_SHADOWED).find(fits) {
            facts[id] = Expr::Local(name, local.decl);
        }
    }
}
