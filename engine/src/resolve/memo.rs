//! Remembers answers, and ends the evaluations that go round in a circle or on for too long.

use std::cell::RefCell;
use std::hash::Hash;

use foldhash::HashMap;

use super::Resolver;

/// A level takes a few frames, and the smallest stack that calls run on has 2 MiB.
const MAX_DEPTH: u32 = 150;
/// Steps for one question. Sound code needs a few hundred.
const FUEL: u32 = 100_000;

/// An answer that is being worked out is None.
pub(super) struct Memo<K, V>(RefCell<HashMap<K, Option<V>>>);

pub(super) trait Answer: Copy + Default {
    /// Whether it is worth keeping even if part of the way to it was cut short.
    fn is_positive(&self) -> bool;
}

impl<T> Answer for &[T] {
    fn is_positive(&self) -> bool {
        false
    }
}

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(RefCell::default())
    }
}

impl<K: Hash + Eq, V> Memo<K, V> {
    pub(super) fn has(&self, key: &K) -> bool {
        self.0.borrow().contains_key(key)
    }
}

impl Resolver<'_> {
    pub(super) fn recall<K: Hash + Eq + Copy, V: Answer>(
        &self,
        memo: &Memo<K, V>,
        key: K,
        work: impl FnOnce() -> V,
    ) -> V {
        let known = memo.0.borrow().get(&key).copied();
        if let Some(known) = known {
            return known.unwrap_or_else(|| self.cut());
        }
        let cuts = self.cuts.get();
        memo.0.borrow_mut().insert(key, None);
        let answer = self.step(work);
        if self.cuts.get() == cuts || self.depth.get() == 0 || answer.is_positive() {
            memo.0.borrow_mut().insert(key, Some(answer));
        } else {
            memo.0.borrow_mut().remove(&key);
        }
        answer
    }

    /// Every recursion goes through this.
    pub(super) fn step<V: Default>(&self, work: impl FnOnce() -> V) -> V {
        let depth = self.depth.get();
        let fuel = if depth == 0 { FUEL } else { self.fuel.get() };
        if depth >= MAX_DEPTH || fuel == 0 {
            return self.cut();
        }
        self.fuel.set(fuel - 1);
        self.depth.set(depth + 1);
        let answer = work();
        self.depth.set(depth);
        answer
    }

    fn cut<V: Default>(&self) -> V {
        self.cuts.set(self.cuts.get().wrapping_add(1));
        V::default()
    }
}

/// For what cannot lead back to itself.
pub(super) struct Cache<K, V>(RefCell<HashMap<K, V>>);

impl<K, V> Default for Cache<K, V> {
    fn default() -> Self {
        Self(RefCell::default())
    }
}

impl<K: Hash + Eq, V: Clone> Cache<K, V> {
    pub(super) fn get(&self, key: K, work: impl FnOnce() -> V) -> V {
        if let Some(known) = self.0.borrow().get(&key) {
            return known.clone();
        }
        let answer = work();
        self.0.borrow_mut().insert(key, answer.clone());
        answer
    }
}
