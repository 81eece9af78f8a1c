//! The names under which a symbol is used, and the files in which it can be.

use symtrail_index::File;
use symtrail_index::facts::{Class, DeclId, Expr, Flags, Kind, Modules};

use super::{Navigator, Place};
use crate::error::Result;
use crate::resolve::{Def, Located, Mention, Resolution, Unit};

const MAX_NAMES: usize = 16;

pub(super) struct Spellings<'r> {
    /// Its own first, and then those that it is passed on as.
    pub(super) names: Vec<&'r str>,
    /// For a default export, which any name may import: what the importers' paths end with.
    pub(super) stems: Vec<&'r str>,
    /// All of those words.
    pub(super) mentions: Vec<Mention>,
    /// The declarations that are this symbol.
    pub(super) defs: Vec<Def<'r>>,
}

impl<'r> Spellings<'r> {
    /// The text is far cheaper to read than the facts are.
    pub(super) fn are_in(&self, file: &File<'_>) -> Result<bool> {
        self.mentions.iter().try_fold(false, |is_found, word| Ok(is_found || word.is_in(file)?))
    }

    pub(super) fn is_meant_by(&self, resolution: &Resolution<'r>) -> bool {
        matches!(resolution, Resolution::Defined(defs) if defs.iter().any(|def| self.defs.contains(def)))
    }
}

impl<'r> Navigator<'r> {
    /// `defs` are the symbol that is used as `name`, or none if it is not known.
    pub(super) fn spellings(
        &self,
        name: &'r str,
        defs: impl Iterator<Item = Def<'r>>,
    ) -> Result<Spellings<'r>> {
        let mut spellings =
            Spellings { names: vec![name], stems: Vec::new(), mentions: Vec::new(), defs: Vec::new() };
        for def in defs {
            spellings.defs.extend(Vec::from_iter(
                self.resolver.twins(def).iter().filter(|twin| !spellings.defs.contains(twin)).copied(),
            ));
        }
        if let Some(&first) = spellings.defs.first().filter(|first| !first.is(Flags::LOCAL)) {
            // Where a call of a type does not name its constructor, that has a name of its own.
            if first.is_constructor() && !first.unit.dialect.names_constructors {
                spellings.names.push(first.name());
            }
            self.add_other_names(first, &mut spellings)?;
        }
        let words = spellings.names.iter().chain(&spellings.stems).filter(|word| !word.is_empty());
        spellings.mentions = words.map(|word| Mention::of(word)).collect::<Result<_>>()?;
        Ok(spellings)
    }

    fn add_other_names(&self, first: Def<'r>, spellings: &mut Spellings<'r>) -> Result<()> {
        let (mut units, mut next) = (vec![first.unit], 0);
        loop {
            for unit in units.drain(..) {
                let passed_on = self.imports_of(unit, spellings).into_iter().filter(|import| {
                    !import.is(Flags::LOCAL)
                        && (unit.dialect.modules != Modules::Node || import.is(Flags::EXPORT_ONLY))
                });
                for name in passed_on.map(Def::name).chain(first.is(Flags::EXPORT_ONLY).then(|| first.name()))
                {
                    let stem = Place::from(unit.def(DeclId::FILE)).name();
                    let (list, word) = if matches!(name, "default" | "=") {
                        (&mut spellings.stems, stem)
                    } else {
                        (&mut spellings.names, name)
                    };
                    if !list.contains(&word) && list.len() < MAX_NAMES && !word.is_empty() && word != "_" {
                        list.push(word);
                    }
                }
            }
            let tree = Some(first.unit.located.tree);
            let files = match spellings.names.get(next) {
                Some(name) => self.resolver.declaring(None, &[Class::Renamed], name, first.unit).to_vec(),
                None => match spellings.stems.get(next - spellings.names.len()) {
                    Some(stem) => self.resolver.sources.mentioning(tree, &Mention::of(stem)?)?,
                    None => return Ok(()),
                },
            };
            units = files
                .into_iter()
                .filter(|located| self.is_kin(located, first.unit))
                .take(256)
                .map(|located| self.read(located))
                .collect::<Result<_>>()?;
            next += 1;
        }
    }

    /// The imports of `unit` that bring the symbol in, or pass it on.
    pub(super) fn imports_of(&self, unit: &'r Unit<'r>, spellings: &Spellings<'r>) -> Vec<Def<'r>> {
        let may_be_it =
            |import: &Def<'r>| match unit.facts.last_name(import.value).map(|name| unit.spelling(name)) {
                Some(name) => {
                    spellings.names.contains(&name) || name == "default" && !spellings.stems.is_empty()
                }
                None => matches!(unit.facts[import.value], Expr::Decl(_)) || !spellings.stems.is_empty(),
            };
        let imports =
            unit.defs().filter(|def| def.kind == Kind::Import && !def.name.is_empty()).filter(may_be_it);
        imports.filter(|import| spellings.is_meant_by(&self.resolver.resolve(unit, import.value))).collect()
    }

    /// Whether the code of a file can refer to that of `unit`. Without a grammar, their extensions decide.
    pub(super) fn is_kin(&self, located: &Located<'r>, unit: &Unit<'r>) -> bool {
        let extension = |path: &'r str| path.rsplit_once('.').map(|(_, extension)| extension);
        match self.resolver.sources.dialect(&located.file) {
            Some(dialect) => dialect.family == unit.dialect.family,
            None if unit.grammar.is_none() => extension(located.file.path) == extension(unit.path()),
            None => extension(located.file.path).is_some_and(|own| unit.dialect.guests.contains(&own)),
        }
    }
}
