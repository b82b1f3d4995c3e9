//! Thread pools.

use crate::error::{Error, Result};

/// Room for the deepest expression that the parser allows, even in a debug build.
const STACK_BYTES: usize = 16 << 20;

/// Runs `work` with this many threads. It runs on one of them, so that the thread that hands out
/// tasks takes a share.
pub fn with_threads<R: Send>(threads: usize, work: impl FnOnce() -> Result<R> + Send) -> Result<R> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).stack_size(STACK_BYTES).build();
    let pool = pool.map_err(|cause| {
        Error::surroundings(format!("cannot start {threads} threads: {cause}"))
            .help("try `--threads 1`")
    })?;
    pool.install(work)
}

/// Runs up to `copies` of `work` at once, with the present threads shared among them. Each has a
/// pool of its own, since in a shared one a short wait could start another's long task.
pub fn side_by_side(copies: usize, work: impl Fn() -> Result<()> + Sync) -> Result<()> {
    let threads = rayon::current_num_threads();
    let (copies, work) = (copies.min(threads), &work);
    std::thread::scope(|scope| {
        let start = |copy| scope.spawn(move || with_threads((threads + copy) / copies, work));
        let started: Vec<_> = (0..copies).map(start).collect();
        started.into_iter().try_for_each(|copy| {
            copy.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })
    })
}
