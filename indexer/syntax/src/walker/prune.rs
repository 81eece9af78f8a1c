//! Drops the expressions that no site or declaration depends on, which are about half.

use symtrail_index::facts::{Expr, ExprId, Facts, List};

pub(super) fn prune(facts: &mut Facts, text_len: usize) {
    let is_site = |expr: &Expr| expr.used_name().is_some_and(|name| name.range().start < text_len);
    let mut pending: Vec<ExprId> = vec![ExprId::UNKNOWN];
    for id in facts.expr_ids() {
        // A call tells which overload its site means, and so do type arguments.
        let is_call = matches!(facts[id], Expr::Call(..) | Expr::New(..) | Expr::Apply(..));
        pending.extend((is_call || is_site(&facts[id])).then_some(id));
    }
    for decl in &facts.decls {
        pending.extend([decl.ty, decl.value].iter().chain(&facts[decl.bases]));
    }
    let mut is_kept = vec![false; facts.exprs.len()];
    while let Some(id) = pending.pop() {
        if !std::mem::replace(&mut is_kept[id.0 as usize], true) {
            let mut expr = facts[id];
            let (_, _, operands, list) = expr.parts();
            pending.extend(operands.into_iter().flatten().map(|id| *id));
            pending.extend(list.map_or(&[][..], |list| &facts[*list]));
        }
    }

    let counted =
        |count: &mut u32, &is_kept: &bool| Some(std::mem::replace(count, *count + u32::from(is_kept)));
    let new_ids: Vec<ExprId> = is_kept.iter().scan(0, counted).map(ExprId).collect();
    let renumber = |id: &mut ExprId| *id = new_ids[id.0 as usize];
    let (old_lists, mut lists) = (std::mem::take(&mut facts.lists), Vec::new());
    let mut relist = |list: &mut List| {
        let items = &old_lists[list.start as usize..][..list.len as usize];
        list.start = if items.is_empty() { 0 } else { lists.len() as u32 };
        lists.extend(items.iter().map(|id| new_ids[id.0 as usize]));
    };
    for decl in &mut facts.decls {
        [&mut decl.ty, &mut decl.value].into_iter().for_each(renumber);
        relist(&mut decl.bases);
    }
    let mut is_kept = is_kept.into_iter();
    facts.exprs.retain(|_| is_kept.next() == Some(true));
    for expr in &mut facts.exprs {
        let (_, _, operands, list) = expr.parts();
        operands.into_iter().flatten().for_each(renumber);
        list.into_iter().for_each(&mut relist);
    }
    facts.lists = lists;
}
