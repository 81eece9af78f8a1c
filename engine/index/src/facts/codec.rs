//! Facts on disk: postcard, compressed with LZ4. Each offset and id is first made relative to a near
//! one, so that most take a byte and repeat.

use super::{Facts, List, Span};

impl Facts {
    pub fn encode(mut self) -> Vec<u8> {
        self.shift::<true>();
        lz4_flex::block::compress_prepend_size(&postcard::to_stdvec(&self).expect("facts are plain data"))
    }

    pub fn decode(bytes: &[u8]) -> Option<Self> {
        let mut facts: Self =
            postcard::from_bytes(&lz4_flex::block::decompress_size_prepended(bytes).ok()?).ok()?;
        facts.shift::<false>();
        Some(facts)
    }

    fn shift<const ENCODES: bool>(&mut self) {
        let shift = shift::<ENCODES>;
        let span = |span: &mut Span, base: u32| {
            let start = shift(&mut span.start, base);
            (start, shift(&mut span.end, start))
        };
        let mut next_list = 0;
        let mut list = |list: &mut List| {
            if list.len > 0 {
                next_list = shift(&mut list.start, next_list) + list.len;
            }
        };
        let (mut offset, mut parent, mut expr) = (0, 0, 0);
        for decl in &mut self.decls {
            parent = shift(&mut decl.parent.0, parent);
            let (start, end) = span(&mut decl.extent, offset);
            span(&mut decl.name, start);
            shift(&mut decl.body, end);
            offset = start;
            // No expression is the commonest, and stays zero.
            for id in [&mut decl.ty.0, &mut decl.value.0].into_iter().filter(|id| **id != 0) {
                *id -= u32::from(!ENCODES);
                expr = shift(id, expr);
                *id += u32::from(ENCODES);
            }
            list(&mut decl.bases);
        }
        let (mut offset, mut decl) = (0, 0);
        for (index, expr) in (0..).zip(&mut self.exprs) {
            let (name, declared, operands, items) = expr.parts();
            offset = name.map_or(offset, |name| span(name, offset).1);
            decl = declared.map_or(decl, |id| shift(&mut id.0, decl));
            operands.into_iter().flatten().for_each(|id| _ = shift(&mut id.0, index));
            items.into_iter().for_each(&mut list);
        }
        self.lists.iter_mut().fold(0, |last, id| shift(&mut id.0, last));
    }
}

/// Turns a number into its distance from `base`, or back. Both ways return the number itself.
#[inline]
fn shift<const ENCODES: bool>(number: &mut u32, base: u32) -> u32 {
    if ENCODES {
        let distance = number.wrapping_sub(base) as i32;
        return std::mem::replace(number, ((distance << 1) ^ (distance >> 31)) as u32);
    }
    *number = base.wrapping_add((*number >> 1) ^ (*number & 1).wrapping_neg());
    *number
}
