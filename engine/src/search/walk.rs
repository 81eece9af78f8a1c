//! Yields matching files with the repositories taking turns: the first of each, then the second.
//!
//! A small search stays on one thread. One that turns out large checks its candidates ahead, in
//! growing waves on all cores, which changes nothing in the order.

use std::collections::VecDeque;

use rayon::prelude::*;

use super::lane::{Lane, Lanes};
use super::verify::Checker;
use super::{Hit, Search};
use crate::error::Result;
use crate::query::Expr;
use crate::{Budget, Tree};

/// About half a millisecond of work, against which waking other threads is cheap.
const SEQUENTIAL_BLOCKS: u64 = 160;
const WAVE_FILES: std::ops::RangeInclusive<usize> = 32..=1024;

pub(super) struct Walk<'s, 'a> {
    budget: Budget<'s>,
    expr: &'s Expr,
    checker: Checker<'s, 'a>,
    lanes: Lanes<'s, 'a>,
    this_round: VecDeque<Runner<'a>>,
    next_round: VecDeque<Runner<'a>>,
    checked: usize,
}

struct Runner<'a> {
    lane: Lane<'a>,
    /// Matches that were found ahead of their turn.
    found: VecDeque<Hit<'a>>,
}

impl<'s, 'a> Walk<'s, 'a> {
    pub(super) fn new(
        search: &'s Search<'a>,
        expr: &'s Expr,
        trees: &'a [Tree<'a>],
        budget: Budget<'s>,
    ) -> Self {
        let (this_round, next_round) = Default::default();
        Self {
            budget,
            expr,
            checker: search.checker(budget),
            lanes: Lanes::new(search, expr, trees),
            this_round,
            next_round,
            checked: 0,
        }
    }

    pub(super) fn next(&mut self) -> Result<Option<Hit<'a>>> {
        loop {
            if self.this_round.is_empty() && !self.open_lane()? {
                std::mem::swap(&mut self.this_round, &mut self.next_round);
            }
            let Some(runner) = self.this_round.front_mut() else { return Ok(None) };
            let mut hit = runner.found.pop_front();
            if hit.is_none() && runner.lane.is_spent() {
                self.this_round.pop_front();
                continue;
            }
            if hit.is_none() && self.checker.blocks_read >= SEQUENTIAL_BLOCKS {
                self.wave()?;
                continue;
            }
            if hit.is_none()
                && let Some(file) = self.lanes.advance(&mut runner.lane)?
            {
                self.checked += 1;
                hit = self.checker.check(self.expr, runner.lane.tree, file)?;
            }
            if hit.is_some() {
                self.next_round.extend(self.this_round.pop_front());
                return Ok(hit);
            }
        }
    }

    fn open_lane(&mut self) -> Result<bool> {
        let opened = self.lanes.open_next()?.map(|lane| Runner { lane, found: VecDeque::new() });
        Ok(opened.map(|runner| self.this_round.push_back(runner)).is_some())
    }

    fn wave(&mut self) -> Result<()> {
        let size = (self.checked / 3).clamp(*WAVE_FILES.start(), *WAVE_FILES.end());
        while self.this_round.len() < size && self.open_lane()? {}
        let runners = self.this_round.iter_mut().chain(&mut self.next_round);
        let mut waiting: Vec<_> =
            runners.filter(|runner| runner.found.is_empty() && !runner.lane.is_spent()).take(size).collect();
        let (share, mut files) = (size / waiting.len(), Vec::with_capacity(size));
        for (index, runner) in waiting.iter_mut().enumerate() {
            for _ in 0..share {
                let Some(file) = self.lanes.advance(&mut runner.lane)? else { break };
                files.push((index, runner.lane.tree, file));
            }
        }
        self.checked += files.len();
        let (search, expr, budget) = (self.checker.search, self.expr, self.budget);
        let hits: Vec<Result<_>> = files
            .into_par_iter()
            .map_init(
                || search.checker(budget),
                |checker, (index, tree, file)| Ok((index, checker.check(expr, tree, file)?)),
            )
            .collect();
        for checked in hits {
            let (index, hit) = checked?;
            waiting[index].found.extend(hit);
        }
        Ok(())
    }
}
