use symtrail_engine::Result;
use symtrail_engine::navigate::{Direction, Evidence, Related};

use super::listing::{Item, described};
use super::position::{self, COLUMN, LINE, PATH, Question, REPO, SCOPE, SYMBOL};
use crate::args::{AFTER, Args, REV};
use crate::cursor::Position;
use crate::paging::LIMIT;
use crate::registry::{Context, Reply, Tool};
use crate::text::{abridged, counted};

pub(crate) const TOOL: Tool = Tool {
    name: "find_implementations",
    title: "Find implementations",
    description: "Lists what implements, extends or overrides an interface, trait, class or method, and what that itself implements.",
    params: &[REPO, REV, PATH, LINE, SYMBOL, COLUMN, SCOPE, LIMIT, AFTER],
    run,
};

fn run(context: &Context<'_>, args: &Args) -> Result<Reply> {
    position::ask(context, args, |Question { context, navigator, subject, cursors, mut listing }| {
        let related = navigator.implementations(&subject, args.text(&SCOPE) == Some("repo"))?;
        let (start, mut section) = (cursors.start(args, &mut listing.notes)?.item, (Direction::Below, false));
        let is_mixed = related.iter().any(|one| one.evidence == Evidence::Precise);
        for &Related { place, direction, evidence } in
            related.iter().skip(start).take(args.number(&LIMIT).unwrap_or_default())
        {
            let is_guess = evidence == Evidence::SearchBased;
            if std::mem::replace(&mut section, (direction, is_guess)) != section {
                listing.section(if is_guess {
                    "with the name alone (search-based):"
                } else {
                    "it implements:"
                });
            }
            let relation = if direction == Direction::Below { "implementation" } else { "implemented" };
            let item = Item::new(place, Some(evidence)).with("relation", relation);
            let tag = if is_mixed && !is_guess { format!(" ({})", evidence.label()) } else { String::new() };
            let owner = if place.full_name() == place.name() && place.kind().is_some() {
                String::new()
            } else {
                format!(" {}", abridged(&place.full_name()))
            };
            let line = format!("{}{owner}: {}", place.line(), item.text);
            if !listing.push(item, &tag, &line) {
                break;
            }
        }
        let end = start + listing.len();
        listing.next_cursor = (end < related.len()).then(|| cursors.at(Position { item: end, within: 0 }));
        listing.totals.insert("total".to_owned(), related.len().into());
        let below = related.iter().filter(|one| one.direction == Direction::Below).count();
        let known = subject.definitions.first().filter(|_| subject.evidence != Evidence::SearchBased);
        let mut summary = format!(
            "{} of {}",
            counted(below as u64, "implementation"),
            known.map_or_else(|| abridged(subject.name).to_owned(), described)
        );
        if related.len() > below {
            summary += &format!(" · it implements {}", related.len() - below);
        }
        if known.is_some_and(|place| place.is_duck_typed()) {
            listing.notes.push(
                "only types that name the interface are listed, not all that have its shape".to_owned(),
            );
        }
        if subject.evidence == Evidence::SearchBased {
            listing.notes.push("the name could not be resolved there; ask at its definition".to_owned());
        }
        listing.reply(context, navigator, &summary)
    })
}
