//! Ctrl-C, and the other signals that ask a run to stop and save.

use std::error::Error;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use super::{Exit, console};

/// A second Ctrl-C that comes sooner is an echo: `timeout` signals the process and then its group.
const DELIBERATE_AFTER: Duration = Duration::from_secs(1);

static REQUESTED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

pub fn is_requested() -> bool {
    REQUESTED.load(Ordering::Relaxed)
}

/// From here on, a signal only asks to stop, and only a deliberate second Ctrl-C ends the process.
pub fn listen() -> Result<(), Box<dyn Error>> {
    let mut first = None;
    ctrlc::set_handler(move || {
        REQUESTED.store(true, Ordering::Relaxed);
        if first.get_or_insert_with(Instant::now).elapsed() >= DELIBERATE_AFTER {
            console::tell("interrupted twice; stopping without saving");
            std::process::exit(Exit::Interrupted as i32);
        }
    })?;
    // `nohup` ignores SIGHUP, and a handler would undo that.
    #[cfg(unix)]
    for signal in [libc::SIGTERM, libc::SIGHUP].into_iter().filter(|&signal| !is_ignored(signal)) {
        signal_hook::flag::register(signal, REQUESTED.clone())?;
    }
    Ok(())
}

#[cfg(unix)]
#[expect(unsafe_code, reason = "neither std nor the signal crates can ask this")]
fn is_ignored(signal: libc::c_int) -> bool {
    // SAFETY: zeros are a valid `sigaction`, and with no new action the call only fills that in.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action) == 0
            && action.sa_sigaction == libc::SIG_IGN
    }
}
