//! C and C++: a file sees what its headers declare, and the linker joins prototypes to definitions.
//!
//! No include paths are known, so a header is found by the end of its path. Headers are read
//! breadth first, and in C only until the name is found.

use std::cell::RefCell;
use std::cmp::Reverse;
use std::rc::Rc;

use foldhash::HashMap;
use symtrail_index::facts::{Class, DeclId, Flags, Kind, Overloads, Space};
use symtrail_index::{DocId, SegmentId, file_name};

use super::{folder_of, join, nearness};
use crate::resolve::members::best_fitting;
use crate::resolve::memo::Cache;
use crate::resolve::scopes::Asked;
use crate::resolve::value::{Meaning, Value};
use crate::resolve::{Def, Located, Resolver, Unit};

const MAX_HEADERS: usize = 4000;
const MAX_AUDIENCE: usize = 200;
/// Of the files that define a prototype's name, as each processor's folder may, the nearest are read.
const MAX_LINKED: usize = 24;
const SOURCE_EXTENSIONS: [&str; 6] = [".c", ".cc", ".cpp", ".cxx", ".c++", ".cu"];

const SYSTEM_HEADERS: &str = "assert ctype dirent dlfcn errno fcntl float getopt inttypes limits locale malloc math poll pthread \
    setjmp signal stdarg stdatomic stdbool stddef stdint stdio stdlib string strings time unistd wchar windows";

type FileKey = (usize, SegmentId, DocId);

#[derive(Default)]
pub(super) struct Known<'r> {
    ending_with: Cache<(usize, String), &'r [Located<'r>]>,
    direct: Cache<FileKey, &'r [(Located<'r>, bool)]>,
    reaches: Cache<u32, Rc<RefCell<Reach<'r>>>>,
}

/// The headers that one file has been found to include so far.
#[derive(Default)]
struct Reach<'r> {
    /// How many includes lead to each.
    distances: HashMap<FileKey, u32>,
    /// Those whose own includes are next to be read.
    frontier: Vec<Located<'r>>,
    depth: u32,
}

fn key(located: &Located<'_>) -> FileKey {
    (located.tree, located.file.segment_id, located.file.id)
}

fn without_outermost(namespace: &str) -> &str {
    namespace.split_once('.').map_or("", |(_, inner)| inner)
}

pub(crate) fn is_header(path: &str) -> bool {
    !SOURCE_EXTENSIONS.iter().any(|extension| path.ends_with(extension))
}

impl<'r> Resolver<'r> {
    /// What the asking file and its headers declare in the namespace `path`.
    pub(super) fn included(&self, path: &str, asked: Asked<'r>) -> Vec<Def<'r>> {
        let defs = self.included_where(path, asked, |_| true);
        if !defs.is_empty() || path.is_empty() {
            return defs;
        }
        // A macro may have opened the outermost namespace, whose name is then not known.
        self.included_where(without_outermost(path), asked, |def| {
            def.kind != Kind::Import && def.unit.def(DeclId::FILE).is(Flags::IN_HIDDEN_NAMESPACE)
        })
    }

    fn included_where(&self, path: &str, asked: Asked<'r>, counts: fn(&Def<'r>) -> bool) -> Vec<Def<'r>> {
        let Asked { name, space, from, .. } = asked;
        let declared =
            |files: Vec<Located<'r>>| self.declared_at(files, path, name).into_iter().filter(counts);
        let has_more = |def: &Def<'r>| match def.kind {
            _ if def.is(Flags::CONDITIONAL) && def.unit != from => true,
            Kind::Struct | Kind::Enum if space != Space::Tag => true,
            kind if kind.is_type() => def.is(Flags::FORWARD | Flags::SPECIAL),
            kind => kind.is_callable() && from.dialect.overloads != Overloads::None,
        };
        let mut defs = best_fitting(declared(vec![from.located]).collect(), space);
        if !defs.iter().all(has_more) {
            return defs;
        }
        let mut files = self.declaring(None, &Class::SYMBOLS[..3], name, from).to_vec();
        let is_direct = |located: &Located<'r>| {
            self.direct_includes(from.located).iter().any(|(direct, _)| key(direct) == key(located))
        };
        files.retain(|located| {
            key(located) != key(&from.located) && (is_header(located.file.path) || is_direct(located))
        });
        while defs.iter().all(has_more) && !files.is_empty() {
            let nearest = self.take_nearest(from, &mut files);
            if nearest.is_empty() {
                break;
            }
            defs.extend(declared(nearest));
            defs = best_fitting(defs, space);
        }
        defs
    }

    /// The nearest place that opens the namespace `path`.
    pub(super) fn included_namespace(&self, path: &'r str, from: &'r Unit<'r>) -> Option<Def<'r>> {
        let opened_in = |unit: &'r Unit<'r>| {
            unit.defs().find(|def| def.kind == Kind::Module && self.namespace_of(*def) == path)
        };
        opened_in(from).or_else(|| {
            let nearest =
                self.take_nearest(from, &mut self.declaring(None, &[Class::Namespace], path, from).to_vec());
            nearest
                .into_iter()
                .find_map(|located| opened_in(self.unit(located)?))
                .or_else(|| self.namespace_definition(path, from))
        })
    }

    /// Takes from `files` those that `from` includes by the fewest steps, if it includes any.
    fn take_nearest(&self, from: &'r Unit<'r>, files: &mut Vec<Located<'r>>) -> Vec<Located<'r>> {
        let start = || Rc::new(RefCell::new(Reach { frontier: vec![from.located], ..Reach::default() }));
        let reach = self.modules.includes.reaches.get(from.id, start);
        let mut reach = reach.borrow_mut();
        loop {
            let distance = |located: &Located<'r>| reach.distances.get(&key(located)).copied();
            if let Some(nearest) = files.iter().filter_map(distance).min() {
                let mut taken: Vec<_> =
                    files.extract_if(.., |located| distance(located) == Some(nearest)).collect();
                taken.sort_by_key(|located| Reverse(nearness(located.file.path, from.path())));
                return taken;
            }
            if reach.frontier.is_empty() || reach.distances.len() > MAX_HEADERS {
                return Vec::new();
            }
            reach.depth += 1;
            let Reach { distances, frontier, depth } = &mut *reach;
            for header in std::mem::take(frontier) {
                for &(included, is_followed) in self.direct_includes(header) {
                    distances.entry(key(&included)).or_insert_with(|| {
                        frontier.extend(is_followed.then_some(included));
                        *depth
                    });
                }
            }
        }
    }

    /// Where an include fits several headers equally well, all are seen, and the first is followed.
    fn direct_includes(&self, includer: Located<'r>) -> &'r [(Located<'r>, bool)] {
        self.modules.includes.direct.get(key(&includer), || {
            let (own, mut found) = (includer.file.path, Vec::new());
            for written in self
                .or_default(self.sources.head(&includer.file))
                .map(|head| head.includes)
                .unwrap_or_default()
            {
                let (quote, path) = written.split_at(1);
                let beside = (quote == "\"")
                    .then(|| self.or_default(self.sources.find(includer.tree, &join(folder_of(own), path))))
                    .flatten();
                let mut headers = beside.map_or_else(
                    || self.headers_ending_with(includer.tree, path).to_vec(),
                    |beside| vec![beside],
                );
                // `<stdint.h>` is the system's, even if some folder has a stand-in for it.
                let is_standard = path.starts_with("sys/")
                    || SYSTEM_HEADERS.split(' ').any(|name| path.strip_suffix(".h") == Some(name))
                    || !path.contains('.');
                let is_on_a_path = |header: &Located<'r>| {
                    let root = header.file.path.strip_suffix(path).unwrap_or_default();
                    quote == "\""
                        || !is_standard
                        || root == "include/"
                        || own.starts_with(root.trim_end_matches("include/"))
                };
                headers.retain(|header| key(header) != key(&includer) && is_on_a_path(header));
                let rank = |header: &Located<'r>| {
                    (Reverse(nearness(header.file.path, own)), header.file.path.matches('/').count())
                };
                let best = headers.iter().map(rank).min();
                found.extend(
                    headers
                        .into_iter()
                        .filter(|header| Some(rank(header)) == best)
                        .enumerate()
                        .map(|(index, header)| (header, index == 0)),
                );
            }
            self.keep_all(found)
        })
    }

    /// Those of `tree`, or else the public headers of other trees.
    fn headers_ending_with(&self, tree: usize, path: &str) -> &'r [Located<'r>] {
        self.modules.includes.ending_with.get((tree, path.to_owned()), || {
            let path = join("", path);
            let path = path.trim_start_matches("../");
            let among = |tree: Option<usize>, is_root: &dyn Fn(&str) -> bool| {
                let mut files = self.or_default(self.sources.ending_with(tree, path));
                files.retain(|located| located.file.path.strip_suffix(path).is_some_and(is_root));
                files
            };
            let mut headers = among(Some(tree), &|root| root.is_empty() || root.ends_with('/'));
            if headers.is_empty() && self.sources.trees.len() > 1 {
                headers = among(None, &|root| root == "include/");
                headers.truncate(if headers.len() == 1 { 1 } else { 0 });
            }
            self.keep_all(headers)
        })
    }

    /// A name that no header declares in `path`.
    pub(super) fn beyond_includes(&self, path: &'r str, asked: Asked<'r>) -> Meaning<'r> {
        let Asked { name, space, from, .. } = asked;
        if !path.is_empty() {
            let inner = self.keep_text([without_outermost(path), name].join(".").trim_start_matches('.'));
            return self
                .namespace_definition(inner, from)
                .map_or(Meaning::Missing, |_| Meaning::Value(Value::Namespace(inner)));
        }
        // A header may rely on what its includers have included, and any file on a struct that it only points to.
        if is_header(from.path()) || space == Space::Tag {
            let files = self.declaring(Some(from.located.tree), &Class::SYMBOLS[..3], name, from);
            let files: Vec<_> = files
                .iter()
                .copied()
                .filter(|located| space == Space::Tag || is_header(located.file.path))
                .take(3)
                .collect();
            let defs = if files.len() < 3 {
                best_fitting(self.declared_at(files, "", name), space)
            } else {
                Vec::new()
            };
            if defs.iter().all(|def| def.unit == defs[0].unit && nearness(def.unit.path(), from.path()) > 0) {
                return self.followed(defs, asked).or_else(|| self.hidden_namespace(asked));
            }
        }
        self.hidden_namespace(asked)
    }

    /// What stands before `::` and is declared nowhere may be a namespace that a macro opens.
    fn hidden_namespace(&self, Asked { name, from, offset, .. }: Asked<'r>) -> Meaning<'r> {
        let is_scope =
            from.text.get(offset as usize + name.len()..).is_some_and(|rest| rest.starts_with("::"));
        if is_scope && name != "std" { Meaning::Value(Value::Namespace(name)) } else { Meaning::Missing }
    }

    /// The files that can name what `header` declares, unless they are very many: those that include it
    /// at any remove, and the headers that those include, which may rely on it.
    pub(crate) fn audience(&self, header: &'r Unit<'r>) -> Option<Vec<Located<'r>>> {
        let (mut files, mut next) = (vec![header.located], 0);
        while let Some(&included) = files.get(next) {
            let named = self.declaring(None, &[Class::Include], file_name(included.file.path), header);
            if files.len() > MAX_AUDIENCE || named.len() > 4 * MAX_AUDIENCE {
                return None;
            }
            let is_includer = |other: &&Located<'r>| {
                self.direct_includes(**other).iter().any(|(own, _)| key(own) == key(&included))
            };
            files.extend(Vec::from_iter(
                named
                    .iter()
                    .filter(|other| files.iter().all(|known| key(known) != key(other)))
                    .filter(is_includer),
            ));
            next += 1;
        }
        let siblings = files.iter().flat_map(|&file| self.direct_includes(file)).map(|(sibling, _)| *sibling);
        Some(siblings.chain(files.iter().copied()).collect())
    }

    /// The definitions of a prototype, or the prototypes of a definition.
    pub(in crate::resolve) fn linked_with(&self, def: Def<'r>) -> Vec<Def<'r>> {
        let (unit, is_forward) = (def.unit, def.is(Flags::FORWARD));
        let class = match def.kind {
            kind if is_forward && kind.is_type() => Class::Global,
            _ if is_forward => Class::Linked,
            Kind::Function | Kind::Variable => Class::Prototype,
            _ => return Vec::new(),
        };
        let mut files = self.declaring(Some(unit.located.tree), &[class], def.name(), unit).to_vec();
        files.sort_by_key(|other| Reverse(nearness(other.file.path, unit.path())));
        files.truncate(MAX_LINKED);
        let mut others =
            self.declared_at(files, self.namespace_of(unit.def(unit.facts.scope_of(def.id))), def.name());
        others.retain(|other| {
            !other.is(Flags::PRIVATE | Flags::SPECIAL)
                && other.is(Flags::FORWARD) != is_forward
                && other.kind != Kind::Import
        });
        let includes = |source: &'r Unit<'r>, header: &Unit<'r>| {
            source == header || !self.take_nearest(source, &mut vec![header.located]).is_empty()
        };
        let is_paired = |other: &Def<'r>| {
            if is_forward { includes(other.unit, unit) } else { includes(unit, other.unit) }
        };
        if others.iter().any(|other| other.unit != others[0].unit) && others.iter().any(is_paired) {
            others.retain(is_paired);
        }
        others
    }
}
