//! The progress bar.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use hcpinn_problem::format::rounded;
use hcpinn_solver::{Observer, Record, TileProgress};
use indicatif::{ProgressBar, ProgressStyle};

use super::{console, interrupt};

/// Draws on standard error, and only if that is a terminal.
pub struct Progress {
    bar: ProgressBar,
    /// Whether the bar is drawn, or read through `line`.
    is_watched: bool,
    is_stopped: AtomicBool,
    /// When it counts as interrupted.
    deadline: Option<Instant>,
}

impl Progress {
    /// From here on, Ctrl-C asks training to stop.
    pub fn start(quiet: bool) -> Self {
        if let Err(cause) = interrupt::listen() {
            console::warn(&format!("Ctrl-C will not save the model: {cause}"));
        }
        let bar = if quiet { ProgressBar::hidden() } else { ProgressBar::new(1) };
        let style = ProgressStyle::with_template("{prefix:>6} [{bar:20}] {pos}/{len}  {wide_msg}")
            .expect("the template is fixed");
        let is_watched = !bar.is_hidden();
        let bar = bar.with_style(style.progress_chars("=> "));
        Self { bar, is_watched, is_stopped: false.into(), deadline: None }
    }

    /// For a process that is not ours: it draws nothing, and leaves the signals alone.
    pub fn polled() -> Self {
        let bar = ProgressBar::hidden();
        Self { bar, is_watched: true, is_stopped: false.into(), deadline: None }
    }

    /// What the bar would say, or nothing before the first step.
    pub fn line(&self) -> String {
        let bar = &self.bar;
        let line = |all| format!("{} {}/{all}  {}", bar.prefix(), bar.position(), bar.message());
        bar.length().map(line).unwrap_or_default()
    }

    /// Does what Ctrl-C does.
    pub fn stop(&self) {
        self.is_stopped.store(true, Ordering::Relaxed);
    }

    pub fn until(mut self, deadline: Option<Instant>) -> Self {
        self.deadline = deadline;
        self
    }
}

impl Observer for Progress {
    fn progress(&self, record: &Record, step: usize, most_steps: usize) {
        if !self.is_watched {
            return;
        }
        if step == 1 {
            self.bar.set_length(most_steps as u64);
            self.bar.set_prefix(record.method.map_or("", |method| method.name()));
        }
        self.bar.set_position(step as u64);
        if let Some(residual) = record.holdout_residual {
            self.bar
                .set_message(format!("loss {:.1e}  held-out residual {residual:.1e}", record.loss));
        }
    }

    fn tiles(&self, TileProgress { tiles, tolerance, time }: TileProgress) {
        if !self.is_watched {
            return;
        }
        self.bar.set_prefix("tiles");
        let (all, done, reached) = match time {
            Some((time, share)) => {
                (100, (100.0 * share) as u64, format!("reached {}  ", rounded(time, 4)))
            }
            None => (tiles as u64, tiles as u64, String::new()),
        };
        self.bar.set_length(all);
        self.bar.set_position(done);
        self.bar.set_message(format!("{reached}{tiles} tiles  tolerance {tolerance:.0e}"));
    }

    fn finished(&self, done: usize, all: usize) {
        self.bar.set_prefix("done");
        self.bar.set_length(all as u64);
        self.bar.set_position(done as u64);
    }

    fn is_interrupted(&self) -> bool {
        interrupt::is_requested()
            || self.is_stopped.load(Ordering::Relaxed)
            || self.deadline.is_some_and(|deadline| Instant::now() >= deadline)
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}
