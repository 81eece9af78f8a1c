//! Derives from a regex the grams that every match holds.
//!
//! A regex is summed up as a few *forms*: rows of character sets, with breaks where nothing is known
//! of what lies between. Every match fits one form, so it holds that form's grams. When the forms
//! grow too many, their grams are set aside, and only their two outermost sets at each end are kept
//! to meet their neighbours. Each step only forgets, so the plan never excludes a match.

use regex_syntax::hir::{Class, Hir, HirKind, Look, Repetition};
use symtrail_index::grams::{Plan, SymbolSet};

const MAX_FORMS: usize = 16;
/// More copies than this add no new trigram.
const MAX_COPIES: u32 = 3;
const EDGE: usize = 2;
/// A larger class rules out too little to be worth more forms.
const NARROW_CLASS: u32 = 16;

/// `None` is a break. The two sides of a break may overlap in the text.
type Form = Vec<Option<SymbolSet>>;

#[derive(Clone)]
struct Shape {
    required: Vec<Plan>,
    forms: Vec<Form>,
}

pub(super) fn of(hir: &Hir) -> Plan {
    Shape::of(hir).plan()
}

impl Shape {
    fn of(hir: &Hir) -> Self {
        match hir.kind() {
            HirKind::Literal(literal) => {
                let text = String::from_utf8_lossy(&literal.0);
                Self::row(text.chars().map(|character| Some(SymbolSet::of(character))))
                    .requiring(Plan::capitals(&literal.0))
            }
            HirKind::Class(class) => Self::row([Some(symbols(class))]),
            HirKind::Look(Look::Start | Look::StartLF | Look::EndLF) => {
                Self::row([Some(SymbolSet::LINE_FEED)])
            }
            HirKind::Empty | HirKind::Look(_) => Self::row([]),
            HirKind::Capture(capture) => Self::of(&capture.sub),
            HirKind::Concat(parts) => parts.iter().map(Self::of).fold(Self::row([]), Self::then),
            HirKind::Alternation(arms) => Self::either(arms.iter().map(Self::of).collect()),
            HirKind::Repetition(repetition) => Self::repeated(repetition),
        }
    }

    fn row(sets: impl IntoIterator<Item = Option<SymbolSet>>) -> Self {
        Self { required: Vec::new(), forms: vec![sets.into_iter().collect()] }
    }

    fn requiring(mut self, plan: Plan) -> Self {
        self.required.extend(Some(plan).filter(|plan| *plan != Plan::Anything));
        self
    }

    fn repeated(&Repetition { min, max, ref sub, .. }: &Repetition) -> Self {
        let once = Self::of(sub).bounded();
        let copies = |count| (0..count).fold(Self::row([]), |shape, _| shape.then(once.clone()));
        let mut shape = match max {
            Some(max) if max <= MAX_COPIES => Self::either((min..=max).map(copies).collect()),
            // It starts with so many copies, and it ends with as many.
            _ => {
                let at_least = |count| copies(count).then(Self::row([None])).then(copies(count));
                let is_narrow =
                    matches!(sub.kind(), HirKind::Class(class) if symbols(class).count() <= NARROW_CLASS);
                let some = match min {
                    // Then `\.\d+\.` needs `.1.` or `.12`, and not just any decimal number.
                    1 if is_narrow => Self::either(vec![copies(1), at_least(2)]),
                    _ => at_least(min.clamp(1, MAX_COPIES)),
                };
                if min == 0 { Self::either(vec![Self::row([]), some]) } else { some }
            }
        };
        if let HirKind::Class(class) = sub.kind() {
            shape = shape.requiring(Plan::run(symbols(class), min));
        }
        shape.bounded()
    }

    fn then(mut self, mut next: Self) -> Self {
        let steps: [fn(&mut Self, &mut Self); 4] = [
            |left, _| left.keep_edges(),
            |_, right| right.keep_edges(),
            |left, _| left.forms = vec![vec![None]],
            |_, right| right.forms = vec![vec![None]],
        ];
        for step in steps {
            if self.forms.len() * next.forms.len() > MAX_FORMS {
                step(&mut self, &mut next);
            }
        }
        self.required.append(&mut next.required);
        if let [only] = &next.forms[..] {
            self.forms.iter_mut().for_each(|form| form.extend(only));
        } else {
            self.forms = self
                .forms
                .iter()
                .flat_map(|left| next.forms.iter().map(|right| [&left[..], right].concat()))
                .collect();
        }
        self
    }

    fn either(arms: Vec<Self>) -> Self {
        let is_plain = arms.iter().all(|arm| arm.required.is_empty());
        let required = if is_plain { Vec::new() } else { vec![Plan::any(arms.iter().map(Self::plan))] };
        Self { required, forms: arms.into_iter().flat_map(|arm| arm.forms).collect() }
    }

    /// Keeps nested repetitions from multiplying the size of a shape.
    fn bounded(mut self) -> Self {
        if self.forms.iter().map(Vec::len).sum::<usize>() > MAX_FORMS * MAX_FORMS / 2 {
            self.keep_edges();
        }
        self.required = vec![Plan::all(self.required)];
        self.required.retain(|plan| *plan != Plan::Anything && plan.size() <= MAX_FORMS * MAX_FORMS * 4);
        self
    }

    fn keep_edges(&mut self) {
        self.required.push(self.forms_plan());
        for form in &mut self.forms {
            if form.len() > EDGE || form.contains(&None) {
                let head = form.iter().take(EDGE).take_while(|set| set.is_some()).count();
                let tail = form.iter().rev().take(EDGE).take_while(|set| set.is_some()).count();
                *form = [&form[..head], &[None], &form[form.len() - tail..]].concat();
            }
        }
        self.forms.sort_unstable();
        self.forms.dedup();
    }

    fn plan(&self) -> Plan {
        Plan::all(self.required.iter().cloned().chain([self.forms_plan()]))
    }

    fn forms_plan(&self) -> Plan {
        Plan::any(self.forms.iter().map(|form| {
            let rows =
                form.split(Option::is_none).map(|row| row.iter().flatten().copied().collect::<Vec<_>>());
            Plan::all(rows.map(|row| Plan::sequence(&row)))
        }))
    }
}

fn symbols(class: &Class) -> SymbolSet {
    let ranges: Vec<_> = match class {
        Class::Unicode(class) => class.iter().map(|range| range.start()..=range.end()).collect(),
        Class::Bytes(class) => class.iter().map(|range| range.start().into()..=range.end().into()).collect(),
    };
    SymbolSet::of_ranges(&ranges)
}

#[cfg(test)]
mod tests {
    use crate::pattern::{Options, Pattern};

    #[test]
    fn plans() {
        for (regex, plan) in [
            ("Kmalloc", "all kma llo loc mal"),
            ("(?-i)Mode", "mark mod ode"),
            ("is an", "mark  an is  s a"),
            ("ab", "ab<127>"),
            ("^a$", r"\na\n"),
            ("abc|xyz", "(abc | xyz)"),
            ("(ab){2,}", "aba bab"),
            ("ab?c", "(abc | ac<127>)"),
            (r"abc\w+xyz", "abc bc<89> xyz <89>xy"),
            (r"\d\.\d", "<11>.<11>"),
            ("[0-9a-f]{40}", "run2x32 <16><16><16>"),
            ("a*", "scan"),
        ] {
            assert_eq!(
                format!("{:?}", Pattern::regex(regex, Options::default()).unwrap().plan),
                plan,
                "{regex}"
            );
        }
    }
}
