//! Standard error: messages, and progress as a bar on a terminal and as a few plain lines otherwise.

use std::fmt::Display;
use std::io::Write;

use cibp::fit::Run;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

const PLAIN_LINES: u64 = 4;

/// Writes a line, if anyone is still listening.
pub fn say(message: impl Display) {
    let _ = writeln!(std::io::stderr(), "{message}");
}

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
        let widths = run.nets().next().map(|net| net.hidden_widths()).unwrap_or_default();
        self.show_share(
            run.progress(),
            format_args!("the fit: {} sweeps, hidden widths {widths:?}", run.sweeps()),
        );
    }

    pub fn show_share(&mut self, share: f64, task: impl Display) {
        let percent = (100.0 * share) as u64;
        let (message, lines_due) = (format!("{percent}% of {task}"), percent * PLAIN_LINES / 100);
        if self.bar.is_hidden() && lines_due > self.lines_shown {
            self.lines_shown = lines_due;
            say(&message);
        }
        self.bar.set_position(percent);
        self.bar.set_message(message);
    }
}
