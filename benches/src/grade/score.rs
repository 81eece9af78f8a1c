use std::fmt;

#[derive(Clone, Copy)]
pub(crate) struct Verdict {
    /// Whether the repository defines the symbol.
    pub(crate) is_defined: bool,
    pub(crate) is_claimed: bool,
    /// Which of the claimed lines is right, if any is.
    pub(crate) rank: Option<usize>,
}

#[derive(Default)]
pub(crate) struct Score {
    pub(crate) defined: u32,
    claims: u32,
    right: u32,
    first: u32,
}

impl Score {
    pub(crate) fn add(&mut self, verdict: Verdict) {
        self.defined += u32::from(verdict.is_defined);
        self.claims += u32::from(verdict.is_claimed);
        self.right += u32::from(verdict.rank.is_some());
        self.first += u32::from(verdict.rank == Some(0));
    }

    pub(crate) fn first_share(&self) -> f64 {
        f64::from(self.first) / f64::from(self.right)
    }

    fn figures(&self) -> [f64; 2] {
        [self.claims, self.defined].map(|whole| f64::from(self.right) / f64::from(whole))
    }

    pub(crate) fn mean<'a>(scores: impl ExactSizeIterator<Item = &'a Self> + Clone) -> String {
        let mean = |index: usize| {
            scores.clone().map(|score| score.figures()[index]).sum::<f64>() / scores.len() as f64
        };
        format!("{:.3}, {:.3}", mean(0), mean(1))
    }
}

impl fmt::Display for Score {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&Self::mean([self].into_iter()))
    }
}
