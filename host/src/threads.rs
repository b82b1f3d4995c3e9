//! Thread pools.

use std::num::NonZero;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Barrier, Mutex};
use std::time::{Duration, Instant};

use hcpinn_problem::error::{Error, Result};
use rayon::Yield;

/// Room for the deepest expression that the parser allows, even in a debug build.
const STACK_BYTES: usize = 16 << 20;

/// How long an idle thread looks for tasks before it is left to sleep between them.
const POLLING_TIME: Duration = Duration::from_millis(50);

pub fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, NonZero::get)
}

/// Runs `work` with this many threads. It runs on one of them, so that the thread that hands out
/// tasks takes a share.
pub fn with_threads<R: Send>(threads: usize, work: impl FnOnce() -> Result<R> + Send) -> Result<R> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).stack_size(STACK_BYTES).build();
    let pool = pool.map_err(|cause| {
        Error::surroundings(format!("cannot start {threads} threads: {cause}"))
            .help("try `--threads 1`")
    })?;
    let work = Mutex::new(Some(work));
    let all_here = Barrier::new(threads);
    let is_done = AtomicBool::new(false);
    let results = pool.broadcast(|_| {
        // A thread that came late could start to wait from within a task, and hold that task up.
        if !all_here.wait().is_leader() {
            stay_awake(&is_done);
            return None;
        }
        let work = work.lock().ok()?.take()?;
        let result = work();
        is_done.store(true, Ordering::Relaxed);
        Some(result)
    });
    results.into_iter().flatten().next().expect("one thread leads")
}

/// Takes tasks while they keep coming. Left to itself, rayon sleeps after microseconds without one,
/// and a small network's tasks are over before it has woken again.
fn stay_awake(is_done: &AtomicBool) {
    let mut last_task = Instant::now();
    while !is_done.load(Ordering::Relaxed) && last_task.elapsed() < POLLING_TIME {
        match rayon::yield_now() {
            Some(Yield::Executed) => last_task = Instant::now(),
            _ => std::thread::yield_now(),
        }
    }
}

/// Runs up to `copies` of `work` at once, with the present threads shared among them. Each has a
/// pool of its own, since in a shared one a short wait could start another's long task.
pub fn side_by_side(copies: usize, work: impl Fn() -> Result<()> + Sync) -> Result<()> {
    let threads = rayon::current_num_threads();
    let copies = copies.min(threads);
    let work = &work;
    std::thread::scope(|scope| {
        let start = |copy| scope.spawn(move || with_threads((threads + copy) / copies, work));
        let started: Vec<_> = (0..copies).map(start).collect();
        started.into_iter().try_for_each(|copy| {
            copy.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })
    })
}
