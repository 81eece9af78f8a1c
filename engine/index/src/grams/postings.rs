//! One gram's ids, read in place.
//!
//! A dense list is a plain bitmap. Any other is packs of 128 ids, each `last id: u32 | bits: u8 |
//! bit-packed gaps`, and then the remaining gaps as varints. The last id lets a reader skip a pack.

use std::ops::Range;

use bitpacking::{BitPacker, BitPacker4x};

use crate::id_set::IdSet;

const PACK: usize = BitPacker4x::BLOCK_LEN;
/// A list is a bitmap if it holds one id in this many. That is a little larger than packs at the
/// threshold, and many times faster to read.
const DENSE_SHARE: u32 = 12;

pub(super) fn is_dense(count: u32, universe: u32) -> bool {
    count as usize >= PACK && count >= universe / DENSE_SHARE
}

pub(super) fn encode(ids: &[u32], universe: u32, out: &mut Vec<u8>) {
    if is_dense(ids.len() as u32, universe) {
        let mut set = IdSet::empty(universe);
        ids.iter().for_each(|&id| set.insert(id));
        return out.extend_from_slice(set.as_bytes());
    }
    let packer = BitPacker4x::new();
    let (packs, rest) = ids.as_chunks::<PACK>();
    let mut previous = None;
    for pack in packs {
        let bits = packer.num_bits_strictly_sorted(previous, pack);
        out.extend_from_slice(&pack[PACK - 1].to_le_bytes());
        out.push(bits);
        let start = out.len();
        out.resize(start + BitPacker4x::compressed_block_size(bits), 0);
        packer.compress_strictly_sorted(previous, pack, &mut out[start..], bits);
        previous = Some(pack[PACK - 1]);
    }
    let mut previous = previous.unwrap_or(0);
    for &id in rest {
        let mut gap = id - previous;
        while gap >= 0x80 {
            out.push(gap as u8 | 0x80);
            gap >>= 7;
        }
        out.push(gap as u8);
        previous = id;
    }
}

/// Adds the list's ids to `found`. It may leave out those that are not in `wanted`.
pub(super) fn decode(bytes: &[u8], count: u32, universe: u32, wanted: Option<&IdSet>, found: &mut IdSet) {
    if is_dense(count, universe) {
        return found.unite_bytes(bytes);
    }
    let is_wanted =
        |ids: Range<u32>| wanted.is_none_or(|wanted| wanted.first_in(ids.start, ids.end).is_some());
    unpack(bytes, count, is_wanted, |ids| ids.iter().for_each(|&id| found.insert(id)));
}

/// Keeps those of `ids`, which ascend, that are in a list that is not dense.
pub(super) fn retain(bytes: &[u8], count: u32, ids: &mut Vec<u32>) {
    let within = |range: Range<u32>| {
        ids[ids.partition_point(|&id| id < range.start)..].iter().take_while(move |&&id| id < range.end)
    };
    let mut kept = Vec::with_capacity(ids.len());
    unpack(
        bytes,
        count,
        |range| within(range).next().is_some(),
        |pack| {
            if let (Some(&first), Some(&last)) = (pack.first(), pack.last()) {
                kept.extend(within(first..last + 1).filter(|id| pack.binary_search(id).is_ok()));
            }
        },
    );
    *ids = kept;
}

/// Passes `visit` the packs whose range of ids is wanted, and then the rest.
fn unpack(
    mut bytes: &[u8],
    count: u32,
    is_wanted: impl Fn(Range<u32>) -> bool,
    mut visit: impl FnMut(&[u32]),
) {
    let packer = BitPacker4x::new();
    let mut previous = None;
    let mut pack = [0; PACK];
    for _ in 0..count as usize / PACK {
        let (last, bits) = (bytemuck::pod_read_unaligned::<u32>(&bytes[..4]), bytes[4]);
        let (packed, rest) = bytes[5..].split_at(BitPacker4x::compressed_block_size(bits));
        if is_wanted(previous.unwrap_or(0)..last + 1) {
            packer.decompress_strictly_sorted(previous, packed, &mut pack, bits);
            visit(&pack);
        }
        (previous, bytes) = (Some(last), rest);
    }
    let (mut id, mut shift, mut len) = (previous.unwrap_or(0), 0, 0);
    for &byte in bytes {
        id += u32::from(byte & 0x7f) << shift;
        pack[len] = id;
        (shift, len) = if byte < 0x80 { (0, len + 1) } else { (shift + 7, len) };
    }
    visit(&pack[..len]);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lists_of_every_density_read_back() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..200 {
            let (universe, spacing) = (random.u32(1..40_000), 1 << random.u32(0..12));
            let ids: Vec<u32> = (0..universe).filter(|_| random.u32(..spacing) == 0).collect();
            let mut bytes = Vec::new();
            encode(&ids, universe, &mut bytes);
            let mut found = IdSet::empty(universe);
            decode(&bytes, ids.len() as u32, universe, None, &mut found);
            assert_eq!(found.iter().collect::<Vec<_>>(), ids);

            let mut wanted = IdSet::empty(universe);
            (0..20).for_each(|_| wanted.insert(random.u32(..universe)));
            let mut skipping = IdSet::empty(universe);
            decode(&bytes, ids.len() as u32, universe, Some(&wanted), &mut skipping);
            skipping.intersect(&wanted);
            found.intersect(&wanted);
            assert_eq!(skipping, found);

            if !is_dense(ids.len() as u32, universe) {
                let mut few: Vec<u32> = wanted.iter().collect();
                retain(&bytes, ids.len() as u32, &mut few);
                assert_eq!(few, found.iter().collect::<Vec<_>>());
            }
        }
    }
}
