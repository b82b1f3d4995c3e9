//! Keeps a panic from the program that this one runs in. The binary aborts before it gets here.

use std::panic::{AssertUnwindSafe, catch_unwind};

use hcpinn_problem::error::{Error, Result};

pub fn as_errors<R>(work: impl FnOnce() -> Result<R>) -> Result<R> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let formatted = panic.downcast_ref::<String>().map(String::as_str);
        let cause = formatted.or(panic.downcast_ref().copied()).unwrap_or("it panicked");
        Err(Error::surroundings(format!("hcpinn has a bug: {cause}"))
            .help("please report it, with the call that led here"))
    })
}

#[cfg(test)]
mod tests {
    use rayon::prelude::*;

    use super::*;
    use crate::threads::with_threads;

    #[test]
    fn a_panic_on_any_thread_becomes_an_error() {
        let work = || {
            (0..64).into_par_iter().for_each(|task| assert!(task != 40, "task {task} broke"));
            Ok(())
        };
        let error = as_errors(|| with_threads(3, work)).unwrap_err().to_string();
        assert!(error.contains("hcpinn has a bug: task 40 broke"), "{error}");
    }
}
