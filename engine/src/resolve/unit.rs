//! A file with its facts, and the small indexes over them that are built when first needed.

use std::borrow::Cow;
use std::cell::{Cell, OnceCell};
use std::cmp::Reverse;
use std::hash::{BuildHasher, Hash, Hasher};
use std::ops::Deref;
use std::sync::Arc;

use foldhash::HashMap;
use foldhash::fast::FixedState;
use symtrail_index::facts::{
    Decl, DeclId, Dialect, Expr, ExprId, Facts, Flags, Grammar, Kind, Outcome, Span,
};
use symtrail_index::{File, Tier};

use super::{Located, Sources};
use crate::Tree;
use crate::error::Result;

/// Until a file is asked for more names than this, a scan is cheaper than an index.
const SCANS: u32 = 12;

pub(crate) struct Unit<'r> {
    pub(crate) id: u32,
    pub(crate) located: Located<'r>,
    pub(crate) tree: &'r Tree<'r>,
    pub(crate) text: Cow<'static, str>,
    pub(crate) facts: Arc<Facts>,
    pub(crate) dialect: &'static Dialect,
    pub(crate) grammar: Option<Grammar>,
    /// None if no parser has seen it.
    pub(crate) outcome: Option<Outcome>,
    /// A prelude is no file. Its place is that of the file that first needed it.
    pub(crate) is_prelude: bool,
    indexes: Indexes,
}

#[derive(Default)]
struct Indexes {
    scans: Cell<u32>,
    by_name: OnceCell<Vec<(u64, DeclId)>>,
    globs: OnceCell<Vec<DeclId>>,
    /// By their start, each with the index of the one that it lies in.
    nesting: OnceCell<Vec<(Span, DeclId, u32)>>,
    calls: OnceCell<HashMap<ExprId, ExprId>>,
    sites: OnceCell<Vec<(Span, ExprId)>>,
    line_starts: OnceCell<Vec<u32>>,
}

/// A declaration in its file.
#[derive(Clone, Copy)]
pub(crate) struct Def<'r> {
    pub(crate) unit: &'r Unit<'r>,
    pub(crate) id: DeclId,
}

impl<'r> Unit<'r> {
    pub(super) fn read(sources: &Sources<'r>, located: Located<'r>, id: u32) -> Result<Self> {
        sources.budget.check()?;
        let (text, (head, facts)) = (located.file.text()?, sources.facts(&located.file)?.unzip());
        let grammar = head.as_ref().map(|head| head.grammar).or_else(|| located.file.grammar(sources.parser));
        Ok(Self {
            id,
            located,
            tree: &sources.trees[located.tree],
            facts: Arc::new(facts.flatten().unwrap_or_else(|| Facts::empty(text.len()))),
            text: text.into(),
            dialect: grammar.map_or(&Dialect::NOT_CODE, |grammar| sources.parser.dialect(grammar)),
            grammar,
            outcome: head.map(|head| head.outcome),
            is_prelude: false,
            indexes: Indexes::default(),
        })
    }

    pub(super) fn prelude(&self, text: &'static str, facts: Arc<Facts>, id: u32) -> Self {
        Self { id, text: text.into(), facts, is_prelude: true, indexes: Indexes::default(), ..*self }
    }

    pub(crate) fn file(&self) -> &File<'r> {
        &self.located.file
    }

    pub(crate) fn path(&self) -> &'r str {
        self.located.file.path
    }

    pub(crate) fn def(&'r self, id: DeclId) -> Def<'r> {
        Def { unit: self, id }
    }

    pub(crate) fn defs(&'r self) -> impl DoubleEndedIterator<Item = Def<'r>> {
        self.facts.decl_ids().map(|id| self.def(id))
    }

    #[inline]
    pub(crate) fn spelling(&self, span: Span) -> &str {
        self.facts.spelling(&self.text, span)
    }

    /// All its declarations of that name, in their order.
    pub(crate) fn named(&'r self, name: &str) -> Vec<Def<'r>> {
        let is_named = |def: &Def<'_>| def.name.len() as usize == name.len() && def.name() == name;
        if self.indexes.scans.replace(self.indexes.scans.get().saturating_add(1)) < SCANS {
            return self.defs().filter(is_named).collect();
        }
        let hash = |name: &str| FixedState::default().hash_one(name);
        let index = self.indexes.by_name.get_or_init(|| {
            let mut index: Vec<_> = self.defs().map(|def| (hash(def.name()), def.id)).collect();
            index.sort_unstable();
            index
        });
        let wanted = hash(name);
        let alike = index[index.partition_point(|(hash, _)| *hash < wanted)..]
            .iter()
            .take_while(|(hash, _)| *hash == wanted);
        alike.map(|(_, id)| self.def(*id)).filter(is_named).collect()
    }

    /// Its imports of all names.
    pub(super) fn globs(&'r self) -> impl Iterator<Item = Def<'r>> {
        let is_glob = |def: &Def<'_>| def.kind == Kind::Import && def.name.is_empty();
        let globs =
            self.indexes.globs.get_or_init(|| self.defs().filter(is_glob).map(|def| def.id).collect());
        globs.iter().map(|&id| self.def(id))
    }

    /// The declarations that hold `offset`, innermost first, without local variables.
    pub(crate) fn enclosing(&'r self, offset: u32) -> impl Iterator<Item = Def<'r>> {
        let nesting = self.indexes.nesting.get_or_init(|| {
            let is_minor = |def: &Def<'_>| match def.kind {
                Kind::Variable | Kind::Constant => def.is(Flags::LOCAL),
                Kind::Parameter | Kind::TypeParameter | Kind::Import => true,
                _ => def.is(Flags::ASSIGNED),
            };
            let mut all: Vec<_> =
                self.defs().filter(|def| !is_minor(def)).map(|def| (def.extent, def.id, 0)).collect();
            all.sort_by_key(|(extent, ..)| (extent.start, Reverse(extent.end)));
            for index in 1..all.len() {
                let mut outer = index - 1;
                while outer > 0 && all[outer].0.end < all[index].0.end {
                    outer = all[outer].2 as usize;
                }
                all[index].2 = outer as u32;
            }
            all
        });
        let last = nesting.partition_point(|(extent, ..)| extent.start <= offset) - 1;
        let outwards =
            std::iter::successors(Some(last), |&index| (index > 0).then(|| nesting[index].2 as usize));
        outwards
            .filter(move |&index| index == 0 || nesting[index].0.contains(offset))
            .map(|index| self.def(nesting[index].1))
    }

    /// The call of which `callee` is the function or type.
    pub(crate) fn call_of(&self, callee: ExprId) -> Option<ExprId> {
        let calls = self.indexes.calls.get_or_init(|| {
            let of_call = |call| match self.facts[call] {
                Expr::Call(callee, _) | Expr::New(callee, _) => Some((self.without_arguments(callee), call)),
                _ => None,
            };
            self.facts.expr_ids().filter_map(of_call).collect()
        });
        calls.get(&callee).copied()
    }

    /// `f` of `f<T>`.
    pub(super) fn without_arguments(&self, expr: ExprId) -> ExprId {
        if let Expr::Apply(generic, _) = self.facts[expr] { generic } else { expr }
    }

    /// The places where it uses a name, in no order.
    pub(crate) fn sites(&self) -> impl Iterator<Item = (Span, ExprId)> {
        let named =
            self.facts.exprs.iter().zip(0..).filter_map(|(expr, id)| Some((expr.used_name()?, ExprId(id))));
        named.filter(|(name, _)| name.range().start < self.text.len())
    }

    /// The sites that start within `span`, in order.
    pub(crate) fn sites_in(&self, span: Span) -> &[(Span, ExprId)] {
        let sites = self.indexes.sites.get_or_init(|| {
            let mut sites: Vec<_> = self.sites().collect();
            sites.sort_by_key(|(name, _)| *name);
            sites
        });
        let before = |offset| sites.partition_point(|(name, _)| name.start < offset);
        &sites[before(span.start)..before(span.end)]
    }

    fn line_starts(&self) -> &[u32] {
        self.indexes.line_starts.get_or_init(|| {
            [0].into_iter()
                .chain(memchr::memchr_iter(b'\n', self.text.as_bytes()).map(|feed| feed as u32 + 1))
                .collect()
        })
    }

    /// Counted from 1.
    pub(crate) fn line_of(&self, offset: u32) -> u32 {
        self.line_starts().partition_point(|&start| start <= offset) as u32
    }

    /// Without its line feed.
    pub(crate) fn line(&self, number: u32) -> Option<Span> {
        let [start, next] = *self.line_starts().get((number as usize).checked_sub(1)?..)?.first_chunk()?;
        Some(Span { start, end: next - 1 })
    }

    pub(crate) fn is_test_at(&'r self, offset: u32) -> bool {
        self.file().doc.tier() == Tier::Test || self.enclosing(offset).any(|def| def.is(Flags::TEST))
    }
}

impl PartialEq for Unit<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl<'r> Def<'r> {
    #[inline]
    pub(crate) fn name(self) -> &'r str {
        self.unit.spelling(self.name)
    }

    pub(crate) fn is_constructor(self) -> bool {
        self.kind == Kind::Constructor || self.kind == Kind::Method && self.name() == "__init__"
    }

    pub(crate) fn parent(self) -> Self {
        self.unit.def(self.parent)
    }

    /// Itself and what it lies in, up to the file.
    pub(crate) fn ancestry(self) -> impl Iterator<Item = Self> {
        self.unit.facts.ancestry(self.id).map(move |id| self.unit.def(id))
    }

    pub(crate) fn children(self) -> impl Iterator<Item = Self> {
        let later = self.unit.defs().skip(self.id.0 as usize + 1);
        later
            .take_while(move |def| def.extent.start < self.extent.end || self.id == DeclId::FILE)
            .filter(move |def| def.parent == self.id)
    }

    /// Its children of that kind that its signature declares.
    pub(super) fn in_signature(self, kind: Kind) -> impl Iterator<Item = Self> {
        let later =
            (self.id.0 + 1..self.unit.facts.decls.len() as u32).map(move |id| self.unit.def(DeclId(id)));
        later
            .take_while(move |def| def.extent.start < self.body)
            .filter(move |def| def.parent == self.id && def.kind == kind)
    }

    /// How many type parameters it has.
    pub(super) fn arity(self) -> usize {
        self.in_signature(Kind::TypeParameter).count()
    }

    pub(crate) fn bases(self) -> &'r [ExprId] {
        &self.unit.facts[self.bases]
    }

    pub(super) fn is_type_parameter(self) -> bool {
        self.kind == Kind::TypeParameter
    }
}

impl Deref for Def<'_> {
    type Target = Decl;

    #[inline]
    fn deref(&self) -> &Decl {
        &self.unit.facts[self.id]
    }
}

impl PartialEq for Def<'_> {
    fn eq(&self, other: &Self) -> bool {
        (self.unit.id, self.id) == (other.unit.id, other.id)
    }
}

impl Eq for Def<'_> {}

impl Hash for Def<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.unit.id, self.id).hash(state);
    }
}
