//! Jobs that leave their results in one folder, so that they can be resumed and shared out.

use std::path::Path;
use std::str::FromStr;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use hcpinn_problem::error::{Error, Fault, Result};
use hcpinn_solver::Observer;
use serde_json::json;

use super::Outcome;
use crate::files::Folder;
use crate::threads;

/// Every `count`-th job, starting from the `index`-th, counted from 1.
#[derive(Clone, Copy, Debug)]
pub struct Shard {
    index: usize,
    count: usize,
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> std::result::Result<Self, Self::Err> {
        let numbers = text
            .split_once('/')
            .and_then(|(index, count)| index.trim().parse().ok().zip(count.trim().parse().ok()));
        let numbers = numbers.filter(|&(index, count)| (1..=count).contains(&index));
        numbers
            .map(|(index, count)| Self { index, count })
            .ok_or("write I/N, with I from 1 to N, as in `2/4`")
    }
}

/// Why a batch has no results to go on with.
pub enum Halt {
    /// The rest is other shards' work.
    ShardDone,
    Failed(Error),
}

impl From<Error> for Halt {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

pub trait Job: Sync {
    type Result: Send;

    /// The result that an earlier call left in the folder, if it is whole.
    fn recall(&self, folder: &Path) -> Option<Self::Result>;

    /// Does the work, and leaves its result in the folder.
    fn work(&self, folder: &Path, observer: &dyn Observer) -> Result<Self::Result>;
}

pub struct Batch<'a> {
    pub folder: Folder,
    shard: Option<Shard>,
    observer: &'a dyn Observer,
    recalled: AtomicUsize,
    done: AtomicUsize,
}

impl<'a> Batch<'a> {
    pub fn open(
        out: &Path,
        command: &str,
        outputs: &[&str],
        shard: Option<Shard>,
        observer: &'a dyn Observer,
    ) -> Result<Self> {
        let folder =
            if shard.is_some() { Folder::share } else { Folder::claim }(out, command, outputs)?;
        folder.mark()?;
        Ok(Self { folder, shard, observer, recalled: 0.into(), done: 0.into() })
    }

    /// The jobs' results, in their order. Up to `most_at_once` run side by side, sharing the threads.
    pub fn run<J: Job>(
        &self,
        jobs: &[J],
        most_at_once: usize,
    ) -> std::result::Result<Vec<J::Result>, Halt> {
        let is_ours =
            |index: &usize| self.shard.is_none_or(|shard| index % shard.count + 1 == shard.index);
        let folder = self.folder.path();
        let ours = Vec::from_iter((0..jobs.len()).filter(is_ours));
        let mut results: Vec<_> = ours.iter().map(|&index| jobs[index].recall(folder)).collect();
        let pending: Vec<_> =
            ours.iter().zip(&mut results).filter(|(_, result)| result.is_none()).collect();
        self.recalled.fetch_add(ours.len() - pending.len(), Relaxed);

        let report = || {
            self.observer
                .finished(self.recalled.load(Relaxed) + self.done.load(Relaxed), ours.len())
        };
        let workers = most_at_once.min(pending.len());
        let queue = Mutex::new(pending.into_iter());
        let take = || queue.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
        report();
        threads::side_by_side(workers, || {
            while let Some((&index, result)) = { take().next() } {
                let worked = self
                    .observer
                    .check()
                    .and_then(|()| jobs[index].work(folder, &Silent(self.observer)));
                // After a failure, the other workers finish what they have and take no more.
                *result = Some(worked.inspect_err(|_| take().by_ref().for_each(drop))?);
                self.done.fetch_add(1, Relaxed);
                report();
            }
            Ok(())
        })?;
        if self.shard.is_some() {
            Err(Halt::ShardDone)
        } else {
            Ok(results.into_iter().flatten().collect())
        }
    }

    pub fn tally(&self) -> String {
        format!(
            "{} done now, {} found finished",
            self.done.load(Relaxed),
            self.recalled.load(Relaxed)
        )
    }

    /// How a call ends that has no tables to write.
    pub fn halted(&self, halt: Halt) -> Result<Outcome> {
        match (halt, self.shard) {
            (Halt::Failed(error), _) if error.fault() == Fault::Interrupted => {
                Err(error.help(format!("{}; the same command goes on from there", self.tally())))
            }
            (Halt::Failed(error), _) => Err(error),
            (Halt::ShardDone, shard) => {
                let shard = shard.map(|Shard { index, count }| format!("{index}/{count}"));
                let summary = json!({ "shard": shard, "runs": self.done.load(Relaxed) + self.recalled.load(Relaxed) });
                Ok(Outcome { summary, table: None, tally: self.tally(), warnings: Vec::new() })
            }
        }
    }
}

/// Passes on Ctrl-C, but not the steps of runs that go side by side.
struct Silent<'a>(&'a dyn Observer);

impl Observer for Silent<'_> {
    fn is_interrupted(&self) -> bool {
        self.0.is_interrupted()
    }
}
