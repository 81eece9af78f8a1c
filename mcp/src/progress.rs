use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use symtrail_indexer::Progress;

/// A progress bar on standard error. It shows only on a terminal, and clears itself.
pub(crate) struct Bar(ProgressBar);

impl Bar {
    pub(crate) fn new() -> Self {
        let bar = ProgressBar::new_spinner().with_message("looking for changes");
        bar.set_length(0);
        if !bar.is_hidden() {
            bar.enable_steady_tick(Duration::from_millis(100));
        }
        Self(bar)
    }

    fn grow(&self, doing: &str, bytes: u64) {
        if bytes > 0 {
            let template =
                format!("{doing} {{wide_bar}} {{decimal_bytes}} of {{decimal_total_bytes}}, {{eta}} left");
            self.0.set_style(ProgressStyle::with_template(&template).expect("the template is valid"));
            self.0.inc_length(bytes);
        }
    }
}

impl Progress for Bar {
    fn fetching(&self, name: &str) {
        self.0.set_message(format!("fetching {name}"));
    }

    fn planned(&self, bytes: u64) {
        self.grow("indexing", bytes);
    }

    fn parsing(&self, bytes: u64) {
        self.grow("parsing", bytes);
    }

    fn indexed(&self, bytes: u64) {
        self.0.inc(bytes);
    }
}

impl Drop for Bar {
    fn drop(&mut self) {
        self.0.finish_and_clear();
    }
}
