use std::collections::BTreeMap;

use serde_json::json;
use symtrail_engine::navigate::{Evidence, Navigator, Place, Reference, References, Subject, Tests, Wanted};
use symtrail_engine::{Result, Tree};

use super::listing::{Item, Listing, described};
use super::position::{self, COLUMN, LINE, PATH, Question, REPO, SCOPE, SYMBOL};
use crate::args::{AFTER, Args, Param, REV};
use crate::cursor::Position;
use crate::registry::{Context, Reply, Tool};
use crate::text::{abridged, counted, listed};

/// How many references are looked for at a time. Cursors count from the start of such a batch.
const BATCH: usize = 100;
const MAX_DEPTH: usize = 5;
/// How many callers have their own callers looked for.
const MAX_FOLLOWED: usize = 100;
const MAX_NAMED: usize = 4;

const INCLUDE_DEFINITION: Param = Param::flag("include_definition", "Also list the definition.");
const TESTS: Param = Param::choice(
    "tests",
    &["include", "exclude", "only"],
    "What to do with uses in tests, inline ones too.",
);
const DEPTH: Param =
    Param::number("depth", 1, Some(1), "From 2: also the callers of the callers, nearest first.");
const LIMIT: Param = Param::number("limit", 1, Some(BATCH), "The most references to list.");

pub(crate) const TOOL: Tool = Tool {
    name: "find_references",
    title: "Find references",
    description: "Lists the uses of a symbol in all repositories, each as `line function: text`, and not those of other \
        symbols with its name. The first line says what the name's other occurrences are.",
    params: &[REPO, REV, PATH, LINE, SYMBOL, COLUMN, SCOPE, INCLUDE_DEFINITION, TESTS, DEPTH, LIMIT, AFTER],
    run,
};

fn run(context: &Context<'_>, args: &Args) -> Result<Reply> {
    let tests = match args.text(&TESTS) {
        Some("exclude") => Tests::Exclude,
        Some("only") => Tests::Only,
        _ => Tests::Include,
    };
    let (depth, limit) =
        (args.number(&DEPTH).unwrap_or(1).min(MAX_DEPTH), args.number(&LIMIT).unwrap_or(BATCH));
    let wanted = Wanted {
        stays_in_repo: args.text(&SCOPE) == Some("repo"),
        includes_definition: args.flag(&INCLUDE_DEFINITION),
        includes_dispatch: depth > 1,
        tests,
    };
    position::ask(context, args, |Question { context, navigator, subject, cursors, mut listing }| {
        let start = cursors.start(args, &mut listing.notes)?;
        let found = navigator.references(&subject, wanted, start.item, BATCH)?;
        let mut all: Vec<(usize, Reference<'_>)> =
            found.list.iter().map(|reference| (1, reference.clone())).collect();
        add_callers(navigator, &subject, wanted, depth, &mut all, &mut listing.notes)?;

        let (summary, is_mixed) =
            (summary(&found, start.item > 0), found.list.iter().any(|one| one.evidence == Evidence::Precise));
        describe(&subject, &found, &mut listing);
        listing.notes.extend(found.overridden.iter().take(MAX_NAMED).map(|method| {
            let name = method.full_name();
            match wanted.includes_dispatch {
                true => format!("calls of {}, which it overrides, are included", abridged(&name)),
                false => {
                    format!("calls of {} can reach it too: symbol=\"{}\"", abridged(&name), method.selector())
                }
            }
        }));
        let mut previous: Option<&(usize, Reference<'_>)> = None;
        for next in all.iter().skip(start.within).take(limit) {
            if !add(&mut listing, next, previous.replace(next), is_mixed) {
                break;
            }
        }
        let end = start.within + listing.len();
        let next = if end < all.len() {
            Some(Position { within: end, ..start })
        } else {
            found.rest.map(|(item, _)| Position { item, within: 0 })
        };
        listing.next_cursor = next.map(|position| cursors.at(position));
        if is_mixed {
            let coverage = coverage(navigator, &found);
            listing.section(&coverage);
            listing.totals.insert("coverage".to_owned(), coverage.into());
        }
        let count = |evidence| found.list.iter().filter(|one| one.evidence == evidence).count();
        let totals = json!({
            "total": found.list.len(),
            "total_is_exact": found.rest.is_none() && start.item == 0,
            "precise": count(Evidence::Precise),
            "resolved": count(Evidence::Resolved),
            "unresolved": count(Evidence::SearchBased),
            "others": found.others,
        });
        listing.totals.extend(totals.as_object().cloned().unwrap_or_default());
        listing.reply(context, navigator, &summary)
    })
}

/// Appends the calls of the functions that hold the references so far, level by level.
fn add_callers<'r>(
    navigator: &Navigator<'r>,
    subject: &Subject<'r>,
    wanted: Wanted,
    depth: usize,
    all: &mut Vec<(usize, Reference<'r>)>,
    notes: &mut Vec<String>,
) -> Result<()> {
    let (mut followed, mut is_cut) = (subject.definitions.clone(), false);
    for level in 1..depth {
        let known = all.iter().filter(|(own, one)| *own == level && one.evidence != Evidence::SearchBased);
        for function in Vec::from_iter(known.filter_map(|(_, one)| one.place.enclosing())) {
            if !followed.contains(&function) && function.kind().is_some_and(|kind| kind.is_callable()) {
                is_cut |= followed.len() > MAX_FOLLOWED;
                if followed.len() <= MAX_FOLLOWED {
                    followed.push(function);
                    let callers = navigator.users(function, wanted)?;
                    is_cut |= callers.rest.is_some();
                    all.extend(callers.list.into_iter().map(|one| (level + 1, one)));
                }
            }
        }
    }
    let files: Vec<Place<'r>> = all.iter().map(|(_, one)| one.place).collect();
    let first_in_file = |place: &Place<'r>| files.iter().position(|other| other.is_in_file_of(place));
    all.sort_by_cached_key(|(level, one)| {
        (
            *level,
            one.evidence == Evidence::SearchBased,
            (*level > 1).then(|| (first_in_file(&one.place), one.place.line())),
        )
    });
    notes.extend(is_cut.then(|| {
        "there are more callers of callers than are listed; ask for those of one function".to_owned()
    }));
    Ok(())
}

fn add<'r>(
    listing: &mut Listing<'r>,
    (depth, reference): &(usize, Reference<'r>),
    previous: Option<&(usize, Reference<'r>)>,
    is_mixed: bool,
) -> bool {
    let Reference { place, evidence, is_call, is_definition, link } = reference;
    let is_guess = *evidence == Evidence::SearchBased;
    let is_same_section = previous
        .map_or((1, false), |(depth, last)| (*depth, last.evidence == Evidence::SearchBased))
        == (*depth, is_guess);
    match (is_same_section, is_guess, depth) {
        (true, ..) => {}
        (_, true, 1) => listing.section("unresolved, with the name alone (search-based):"),
        (_, true, _) => listing.section(&format!("unresolved at depth {depth} (search-based):")),
        (_, false, _) => listing.section(&format!("callers at depth {depth}:")),
    }
    let function = place.enclosing().map(|function| abridged(&function.full_name()).to_owned());
    let item = Item::new(*place, Some(*evidence))
        .with("enclosing", function.clone())
        .with("is_call", *is_call)
        .with("is_definition", is_definition.then_some(true))
        .with("depth", Some(*depth).filter(|&depth| depth > 1))
        .with("version", link.as_ref().map(|link| link.wanted.clone()));
    let mut tags = Vec::from_iter((is_mixed && !is_guess).then(|| evidence.label().to_owned()));
    tags.extend(link.as_ref().map(|link| format!("at version {}", abridged(&link.wanted))));
    let is_shown = is_same_section
        && previous
            .is_some_and(|(_, last)| last.place.is_in_file_of(place) && last.place.line() == place.line());
    let function = function.map(|name| format!(" {name}")).unwrap_or_default();
    let line = if is_shown { String::new() } else { format!("{}{function}: {}", place.line(), item.text) };
    listing.push(
        item,
        &if tags.is_empty() { String::new() } else { format!(" ({})", tags.join(", ")) },
        &line,
    )
}

/// `63 resolved · 2 unresolved, listed below · 195 are Context.header`.
fn summary(found: &References<'_>, is_later_batch: bool) -> String {
    let count = |evidence| found.list.iter().filter(|one| one.evidence == evidence).count();
    let (precise, resolved, unresolved) =
        (count(Evidence::Precise), count(Evidence::Resolved), count(Evidence::SearchBased));
    let mut parts = Vec::from_iter((precise > 0).then(|| format!("{precise} precise")));
    parts.extend((resolved > 0 || precise == 0).then(|| format!("{resolved} resolved")));
    parts.extend((unresolved > 0).then(|| format!("{unresolved} unresolved, listed below")));
    let mut others = Vec::from_iter(&found.others);
    others.sort_by_key(|(_, count)| std::cmp::Reverse(**count));
    let rest: usize = others.iter().skip(MAX_NAMED).map(|(_, count)| **count).sum();
    let are = |count: usize, what: &str| {
        format!("{count} {} {}", if count == 1 { "is" } else { "are" }, abridged(what))
    };
    parts.extend(others.iter().take(MAX_NAMED).map(|(what, count)| are(**count, what)));
    parts.extend((rest > 0).then(|| are(rest, "something else")));
    parts.extend((found.filtered > 0).then(|| format!("{} left out by the argument tests", found.filtered)));
    parts.extend(found.rest.map(|(_, files)| {
        format!("up to {} with the name not read yet", counted(files as u64, "more file"))
    }));
    [if is_later_batch { "in the next files: " } else { "" }, &parts.join(" · ")].concat()
}

/// Says which symbol this is about, and starts with each repository's total if there are several.
fn describe<'r>(subject: &Subject<'r>, found: &References<'r>, listing: &mut Listing<'r>) {
    let name = abridged(subject.name);
    let about = match (subject.definitions.first(), &subject.outside) {
        (_, Some(package)) => {
            format!("{name}, from {}", if package.is_empty() { "a library" } else { abridged(package) })
        }
        (Some(first), _) if subject.evidence != Evidence::SearchBased => {
            let first = subject
                .definitions
                .iter()
                .find(|other| other.kind().is_some_and(|kind| kind.is_type()))
                .unwrap_or(first);
            format!("{} at {}:{}", described(first), first.path(), first.line())
        }
        _ => format!("{name}, which could not be resolved there"),
    };
    listing.section(&format!("uses of {}", crate::text::harmless(&about)));
    let mut totals: BTreeMap<&str, usize> = BTreeMap::new();
    found.list.iter().for_each(|one| *totals.entry(&one.place.tree().name).or_default() += 1);
    if totals.len() > 1 {
        let mut totals = Vec::from_iter(totals);
        totals.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
        let each = totals.iter().map(|(repo, count)| format!("{} {count}", abridged(repo)));
        listing.section(&format!("by repository: {}", listed(each.collect(), 20)));
    }
}

/// Which repositories the answer is precise for.
fn coverage(navigator: &Navigator<'_>, found: &References<'_>) -> String {
    let repos = |holds: &dyn Fn(&Reference<'_>) -> bool, name: &dyn Fn(&Tree<'_>) -> String| {
        let mut names: Vec<String> =
            found.list.iter().filter(|one| holds(one)).map(|one| name(one.place.tree())).collect();
        names.sort_unstable();
        names.dedup();
        names
    };
    let plain = |tree: &Tree<'_>| abridged(&tree.name).to_owned();
    let explained = |tree: &Tree<'_>| {
        format!(
            "{} ({})",
            plain(tree),
            if navigator.has_precise_data(tree) { "files that its index lacks" } else { "no index" }
        )
    };
    let mut parts = vec![format!(
        "precise: {}",
        counted(repos(&|one| one.evidence == Evidence::Precise, &plain).len() as u64, "repository")
    )];
    let lists = [
        ("resolved", repos(&|one| one.evidence == Evidence::Resolved, &explained)),
        ("search-based", repos(&|one| one.evidence == Evidence::SearchBased, &explained)),
        ("linked across versions", repos(&|one| one.link.is_some(), &plain)),
    ];
    parts.extend(
        lists
            .into_iter()
            .filter(|(_, names)| !names.is_empty())
            .map(|(label, names)| format!("{label}: {}", listed(names, MAX_NAMED))),
    );
    format!("Coverage: {}", parts.join(" · "))
}
