//! A filter's value is a regex, unless it is plainly a glob. Then it becomes one, which the index can use.

use regex_syntax::escape;

pub(super) fn or_regex(value: &str) -> String {
    let is_regex = |inner: &&str| inner.contains(['\\', '^', '$', '|']);
    if let Some(regex) = value.strip_prefix('/').and_then(|rest| rest.strip_suffix('/')).filter(is_regex) {
        regex.to_owned()
    } else if is_glob(value) {
        as_regex(value)
    } else if let Some(rest) = value.strip_prefix("./") {
        format!("^{rest}")
    } else {
        // Paths are stored without the slash before their first folder.
        value.strip_prefix('/').map_or(value.to_owned(), |rest| format!("(?:^|/){rest}"))
    }
}

/// As a regex, `*.go` is an error, and `src/*` and `test_*` mean what nobody wants.
fn is_glob(value: &str) -> bool {
    let is_wildcard = |(at, _)| !value[..at].ends_with(['.', ']']);
    let is_choice = |rest: &str| {
        rest.split_once('}').is_some_and(|(list, _)| list.contains(',') && list.contains(char::is_alphabetic))
    };
    let has_regex_syntax = value.contains(['\\', '^', '$', '|', '(', '+']);
    value.starts_with('*')
        || value.contains("**")
        || (!has_regex_syntax
            && (value.match_indices('*').any(is_wildcard) || value.split('{').skip(1).any(is_choice)))
}

/// It matches whole names at any depth, and all that is in a matching folder. A leading slash anchors it.
pub(super) fn as_regex(glob: &str) -> String {
    let anchored = glob.strip_prefix("./").or(glob.strip_prefix('/'));
    let mut regex = if anchored.is_some() { "^" } else { "(?:^|/)" }.to_owned();
    let (mut rest, mut open_lists) = (anchored.unwrap_or(glob), 0);
    while let Some(first) = rest.chars().next() {
        let class =
            rest.strip_prefix('[').and_then(|inner| inner.split_once(']')).map(|(members, _)| members);
        let (len, piece) = match (first, class) {
            _ if rest.starts_with("**/") => (3, "(?:.*/)?".to_owned()),
            _ if rest.starts_with("**") => (2, ".*".to_owned()),
            ('*', _) => (1, "[^/]*".to_owned()),
            ('?', _) => (1, "[^/]".to_owned()),
            // Routes such as `[id]` are common names of folders, so the text itself matches too.
            ('[', Some(members)) if !members.is_empty() => {
                let (sign, listed) = members.strip_prefix('!').map_or(("", members), |listed| ("^", listed));
                (
                    members.len() + 2,
                    format!(r"(?:\[{}\]|[{sign}{}])", escape(members), escape(listed).replace(r"\-", "-")),
                )
            }
            ('{', _) if rest.matches('}').count() > open_lists => {
                open_lists += 1;
                (1, "(?:".to_owned())
            }
            (',', _) if open_lists > 0 => (1, "|".to_owned()),
            ('}', _) if open_lists > 0 => {
                open_lists -= 1;
                (1, ")".to_owned())
            }
            _ => (first.len_utf8(), escape(&rest[..first.len_utf8()])),
        };
        regex += &piece;
        rest = &rest[len..];
    }
    if glob.ends_with('/') { regex } else { regex + "(?:$|/)" }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn globs_and_regexes_are_told_apart() {
        for (value, matching, other) in [
            ("*.go", "a/b.go", "a/b.gox"),
            ("src/**/x", "app/src/x", "src/a/xy"),
            ("src/*.rs", "src/a.rs", "src/a/b.rs"),
            ("/src/**", "src/a/b", "app/src/a"),
            ("test_*.py", "a/test_b.py", "a/latest_b.py"),
            ("*.{ts,tsx}", "a.tsx", "a.js"),
            ("*.[ch]", "a.h", "a.o"),
            ("*.test.*", "a.test.ts", "a.test"),
            ("app/[id]/*", "app/[id]/a", "app/x/a"),
            ("./src/net", "src/net/a", "app/src/net/a"),
            ("/src/", "src/a", "mysrc/a"),
            (r"/\.rs$/", "a.rs", "a.rsx"),
            ("src/.*rs", "src/a/b.rs", "lib/b.rs"),
            (r"\w*\.go$", "a.go", "a.gox"),
            ("v[0-9]*/a{1,2}", "v1/aa", "v1/b"),
        ] {
            let regex = regex::Regex::new(&or_regex(value)).unwrap();
            assert!(regex.is_match(matching) && !regex.is_match(other), "{value} became {regex}");
        }
    }
}
