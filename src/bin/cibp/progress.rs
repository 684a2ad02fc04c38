//! A bar on a terminal, and a few plain lines otherwise.

use cibp::fit::Run;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

const PLAIN_LINES: u64 = 4;

pub struct Progress {
    bar: ProgressBar,
    lines_shown: u64,
}

impl Progress {
    pub fn new() -> Self {
        let style = ProgressStyle::with_template("{bar:30} {msg}").expect("the template is valid");
        let bar = ProgressBar::new(100).with_style(style).with_finish(ProgressFinish::Abandon);
        Self { bar, lines_shown: 0 }
    }

    pub fn show(&mut self, run: &Run) {
        let percent = (100.0 * run.progress()) as u64;
        let widths = run.nets().next().map(|net| net.hidden_widths()).unwrap_or_default();
        let message = format!("{percent}% of the fit: {} sweeps, hidden widths {widths:?}", run.sweeps());
        let lines_due = percent * PLAIN_LINES / 100;
        if self.bar.is_hidden() && lines_due > self.lines_shown {
            self.lines_shown = lines_due;
            eprintln!("{message}");
        }
        self.bar.set_position(percent);
        self.bar.set_message(message);
    }
}
