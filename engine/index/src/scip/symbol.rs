//! SCIP's names: `local ID`, or `SCHEME MANAGER PACKAGE VERSION DESCRIPTORS`.

use std::sync::Arc;

use super::Upload;

/// What indexers write for a project that has no name. Go's is for files outside any module.
const PLACEHOLDERS: [&str; 4] = ["", ".", "_", "command-line-arguments"];

/// Two symbols are equal only at the same version. [`Self::key`] compares across versions.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Symbol(Arc<Parts>);

#[derive(Debug, Default, PartialEq, Eq, Hash)]
struct Parts {
    key: String,
    /// The hash of what the indexer wrote, less the version.
    hash: u32,
    package: String,
    version: String,
    name: String,
    /// The path of a local symbol's document.
    home: Option<String>,
}

impl Symbol {
    /// Reads `text` as the document at `path` of `upload` means it.
    pub(super) fn new(text: &str, upload: &Upload, path: &str) -> Self {
        let mut parts = Parts::of(text);
        if is_local(text) {
            parts.key = format!("{} {path:?} {}", upload.id, parts.key);
            parts.home = Some(path.to_owned());
        } else if parts.package.is_empty() {
            parts.key = format!("{} {:?} {}", upload.repo, upload.root, parts.key);
        }
        Self(Arc::new(parts))
    }

    /// The same in every repository and at every version. But a local symbol's belongs to one
    /// document, and that of a package without a name to one root of one repository.
    pub fn key(&self) -> &str {
        &self.0.key
    }

    pub fn is_local(&self) -> bool {
        self.0.home.is_some()
    }

    /// For a local symbol, the path of the only file in which it can occur.
    pub fn home(&self) -> Option<&str> {
        self.0.home.as_deref()
    }

    /// Empty if it is local, or its package has no name.
    pub fn package(&self) -> &str {
        &self.0.package
    }

    /// Empty if the index gives none.
    pub fn version(&self) -> &str {
        &self.0.version
    }

    /// The last descriptor's name. Empty for a local symbol, which has only a number.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    pub(super) fn hash(&self) -> u32 {
        self.0.hash
    }
}

impl Parts {
    fn of(text: &str) -> Self {
        let mut descriptors = text;
        let [scheme, manager, mut package, mut version] = [(); 4].map(|()| take_until(&mut descriptors, ' '));
        if is_local(text) || descriptors.is_empty() {
            return Self { key: text.to_owned(), hash: super::hash(text), ..Self::default() };
        }
        let key = format!("{scheme} {manager} {package} {descriptors}");
        if PLACEHOLDERS.contains(&package.as_str()) {
            package.clear();
        }
        if version == "." {
            version.clear();
        }
        Self { hash: super::hash(&key), key, package, version, name: last_name(descriptors), home: None }
    }
}

pub(super) fn is_local(text: &str) -> bool {
    text.starts_with("local ")
}

/// What [`Symbol::hash`] gives for any symbol that is written so.
pub(super) fn hash_of(text: &str) -> u32 {
    Parts::of(text).hash
}

/// Takes what precedes `end`, and `end` itself. A doubled one stands for itself.
fn take_until(rest: &mut &str, end: char) -> String {
    let mut taken = String::new();
    loop {
        let (head, tail) = rest.split_once(end).unwrap_or((rest, ""));
        taken.push_str(head);
        *rest = tail;
        let Some(after) = tail.strip_prefix(end) else { return taken };
        taken.push(end);
        *rest = after;
    }
}

/// A descriptor is a name and one of `/#.:!`, or `name(overload).`, `(name)` or `[name]`.
fn last_name(mut rest: &str) -> String {
    let mut name = String::new();
    while !rest.is_empty() {
        rest = rest.strip_prefix(['(', '[']).unwrap_or(rest);
        if let Some(quoted) = rest.strip_prefix('`') {
            rest = quoted;
            name = take_until(&mut rest, '`');
        } else {
            let end = rest.find(['/', '#', '.', ':', '!', '(', ')', ']']).unwrap_or(rest.len());
            (name, rest) = (rest[..end].to_owned(), &rest[end..]);
        }
        rest = match rest.strip_prefix('(') {
            Some(overload) => overload.split_once(").").map_or("", |(_, after)| after),
            None => rest.get(1..).unwrap_or_default(),
        };
    }
    name
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn symbols_are_taken_apart() {
        for (text, expected) in [
            ("scip-go gomod a.b/c v1.2 `a.b/c`/Set#Add().", ["a.b/c", "v1.2", "Add"]),
            ("semanticdb maven my  lib . a/B#put(+1).", ["my lib", "", "put"]),
            ("scip-python python app 1 `a.b`/run().(größe)", ["app", "1", "größe"]),
            ("rust-analyzer cargo app 1 impl#[`Vec<T>`][Debug]", ["app", "1", "Debug"]),
            ("scip-typescript npm . . `a.ts`/`x ``y`` (z)`.", ["", "", "x `y` (z)"]),
            ("local 7", ["", "", ""]),
            ("nonsense", ["", "", ""]),
        ] {
            let Parts { package, version, name, .. } = Parts::of(text);
            assert_eq!([package, version, name], expected, "{text}");
        }
    }
}
