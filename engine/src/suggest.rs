//! What to offer for a misspelt name.

use crate::error::Result;
use crate::refuse;

const MAX_SUGGESTIONS: usize = 3;
/// With this few right names, listing them all is the better help.
const MAX_LISTED: usize = 8;
const MIN_SIMILARITY: f64 = 0.6;
/// Edit distance is quadratic, and nobody misspells a name this long.
const MAX_NAME_BYTES: usize = 300;

/// `; did you mean …?`, or the few names that there are, or nothing.
pub fn hint<'a>(given: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let known: Vec<&str> = known.into_iter().collect();
    let nearest = nearest(given, &known);
    if !nearest.is_empty() {
        format!("; did you mean {}?", nearest.join(" or "))
    } else if (1..=MAX_LISTED).contains(&known.len()) {
        format!("; choose from {}", known.join(", "))
    } else {
        String::new()
    }
}

pub(crate) fn choice<T: Copy>(what: &str, given: &str, choices: &[(&str, T)]) -> Result<T> {
    match choices.iter().find(|(name, _)| name.eq_ignore_ascii_case(given)) {
        Some(&(_, value)) => Ok(value),
        None => refuse!("{given:?} is not a {what}{}", hint(given, choices.iter().map(|(name, _)| *name))),
    }
}

fn nearest<'a>(given: &str, known: &[&'a str]) -> Vec<&'a str> {
    let given = given[..given.floor_char_boundary(MAX_NAME_BYTES)].to_lowercase();
    let parts = given.matches('/').count() + 1;
    let similarity = |name: &str| {
        // People type the end of a long name, so that is what is compared.
        let start = name.rmatch_indices('/').nth(parts - 1).map_or(0, |(slash, _)| slash + 1);
        let ending = name[start..].to_lowercase();
        if given.len() > 2 && ending.contains(&given) {
            MIN_SIMILARITY.max(given.len() as f64 / ending.len() as f64)
        } else if ending.len().min(given.len()) * 2 < ending.len().max(given.len()) {
            0.0
        } else {
            strsim::normalized_damerau_levenshtein(&given, &ending)
        }
    };
    let mut scored: Vec<(f64, &str)> = known.iter().map(|&name| (similarity(name), name)).collect();
    scored.retain(|(score, _)| *score >= MIN_SIMILARITY);
    scored.sort_by(|left, right| right.0.total_cmp(&left.0).then(left.1.cmp(right.1)));
    scored.into_iter().take(MAX_SUGGESTIONS).map(|(_, name)| name).collect()
}
