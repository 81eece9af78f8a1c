use crate::error::{Context, Result};
use crate::repository::{ObjectId, Repository};

pub struct Head {
    /// None if HEAD is detached.
    pub branch: Option<String>,
    /// None if the branch does not exist.
    pub commit: Option<ObjectId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum RefKind {
    Branch,
    /// A checkout's copy of a remote's branch, such as `origin/main`.
    RemoteBranch,
    Tag,
}

pub struct Ref {
    pub kind: RefKind,
    /// Without its `refs/…/` prefix.
    pub name: String,
    /// What the ref points at, through any annotated tags.
    pub target: ObjectId,
}

impl Ref {
    pub fn full_name(&self) -> String {
        let prefix = PREFIXES.iter().find(|(_, kind)| *kind == self.kind).map_or("", |(prefix, _)| prefix);
        format!("{prefix}{}", self.name)
    }
}

pub(crate) const PREFIXES: [(&str, RefKind); 3] = [
    ("refs/heads/", RefKind::Branch),
    ("refs/remotes/", RefKind::RemoteBranch),
    ("refs/tags/", RefKind::Tag),
];

impl Repository {
    pub fn head(&self) -> Result<Head> {
        let mut head = self.0.head().during("read HEAD")?;
        let branch = head.referent_name().map(|name| name.shorten().to_string());
        let commit = head.try_peel_to_id().during("read HEAD")?;
        Ok(Head { branch, commit: commit.map(|id| ObjectId(id.detach())) })
    }

    /// Branches and tags, sorted by kind and name. Like git, this passes over broken refs.
    pub fn refs(&self) -> Result<Vec<Ref>> {
        let all = self.0.references().during("list refs")?;
        let mut refs = Vec::new();
        for mut reference in all.all().during("list refs")?.flatten() {
            let full_name = reference.name().as_bstr().to_string();
            let named =
                PREFIXES.iter().find_map(|&(prefix, kind)| Some((kind, full_name.strip_prefix(prefix)?)));
            if let Some((kind, name)) = named
                && reference.try_id().is_some()
                && let Ok(target) = reference.peel_to_id()
            {
                refs.push(Ref { kind, name: name.to_owned(), target: ObjectId(target.detach()) });
            }
        }
        refs.sort_by(|left, right| (left.kind, &left.name).cmp(&(right.kind, &right.name)));
        Ok(refs)
    }

    /// When a commit was made, in seconds since 1970, if it says so readably.
    pub fn commit_time(&self, commit: ObjectId) -> Option<i64> {
        Some(self.0.find_commit(commit.0).ok()?.time().ok()?.seconds)
    }
}
