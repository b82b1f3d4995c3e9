//! The progress bar.

use hcpinn_solver::train::{Observer, Record};
use indicatif::{ProgressBar, ProgressStyle};

use super::{console, interrupt};

/// Draws on standard error, and only if that is a terminal.
pub struct Progress(ProgressBar);

impl Progress {
    /// From here on, Ctrl-C asks training to stop.
    pub fn start(quiet: bool) -> Self {
        if let Err(cause) = interrupt::listen() {
            console::warn(&format!("Ctrl-C will not save the model: {cause}"));
        }
        let bar = if quiet { ProgressBar::hidden() } else { ProgressBar::new(1) };
        let style = ProgressStyle::with_template("{prefix:>6} [{bar:20}] {pos}/{len}  {wide_msg}")
            .expect("the template is fixed");
        Self(bar.with_style(style.progress_chars("=> ")))
    }
}

impl Observer for Progress {
    fn progress(&self, record: &Record, step: usize, most_steps: usize) {
        if self.0.is_hidden() {
            return;
        }
        if step == 1 {
            self.0.set_length(most_steps as u64);
            self.0.set_prefix(record.method.map_or("", |method| method.name()));
        }
        self.0.set_position(step as u64);
        if let Some(residual) = record.holdout_residual {
            self.0
                .set_message(format!("loss {:.1e}  held-out residual {residual:.1e}", record.loss));
        }
    }

    fn finished(&self, done: usize, all: usize) {
        self.0.set_prefix("done");
        self.0.set_length(all as u64);
        self.0.set_position(done as u64);
    }

    fn is_interrupted(&self) -> bool {
        interrupt::is_requested()
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.0.finish_and_clear();
    }
}
