//! Reads the files of an update, from wherever they are, into a batch.

use symtrail_git::{EntryKind, ObjectId, Repository};
use symtrail_index::grams::Inverter;
use symtrail_index::{Batch, Content, ContentId, FileKind, FilePath, MAX_FILE_BYTES, NewDoc, Repo, Snapshot};

use crate::error::{Error, Result};
use crate::folder::digest_share;
use crate::update::Item;

/// A file and a link to its text share an object id, so the kind is mixed in.
pub(crate) fn content_id(object: ObjectId, kind: EntryKind) -> ContentId {
    let mut id = ContentId::default();
    id.0[..object.as_bytes().len()].copy_from_slice(object.as_bytes());
    id.0[31] ^= kind as u8;
    id
}

/// Returns the batch, and its share of a folder's digest.
pub(crate) fn read(
    snapshot: &Snapshot,
    repo: &Repo,
    items: &[Item],
    inverter: &mut Inverter,
) -> Result<(Batch, u128)> {
    // A handle for each batch, because the pages of a mapped pack count as ours until it is closed.
    let git_dir = snapshot.layout().git_dir(repo).filter(|_| matches!(items, [Item::Git { .. }, ..]));
    let git = git_dir.map(|path| Repository::open(&path)).transpose()?;
    let (mut buffer, mut digest) = (Vec::new(), 0u128);
    let batch = Batch::build(inverter, |add| {
        for item in items {
            add(match item {
                Item::Stored { segment, doc, .. } => snapshot.segment(*segment)?.export(*doc)?,
                Item::Folder(file) => {
                    let (id, content) = file.read(&mut buffer);
                    digest = digest.wrapping_add(digest_share(file.path.as_str(), id));
                    NewDoc {
                        path: file.path.clone(),
                        id,
                        content,
                        defers_language: repo.uncommitted.is_some(),
                    }
                }
                &Item::Git { ref path, kind, id, size } => {
                    let git = git.as_ref().expect("an update's items are all of one kind");
                    let content = match kind {
                        EntryKind::Submodule => {
                            Content::described(FileKind::Submodule, size, &id.to_string())
                        }
                        _ if size > MAX_FILE_BYTES => Content::described(FileKind::TooLarge, size, ""),
                        EntryKind::Symlink => {
                            let target = FilePath::from_bytes(git.blob(id, &mut buffer)?);
                            Content::described(FileKind::Symlink, size, target.as_str())
                        }
                        EntryKind::File => Content::decode(git.blob(id, &mut buffer)?),
                    };
                    NewDoc { path: path.clone(), id: content_id(id, kind), content, defers_language: false }
                }
            });
        }
        Ok::<_, Error>(())
    })?;
    Ok((batch, digest))
}
