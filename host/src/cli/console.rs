//! Standard output and standard error, without the panic of `println!` on a closed pipe.

use std::io::{self, Write};

use crate::error::{Error, Result};

pub fn print(bytes: &[u8]) -> Result<()> {
    let mut output = io::stdout().lock();
    let written = output.write_all(bytes).and_then(|()| output.flush());
    written
        .map_err(|cause| Error::surroundings(format!("cannot write to standard output: {cause}")))
}

/// Writes a line to standard error. If that fails, there is nobody left to tell.
pub fn tell(line: &str) {
    writeln!(io::stderr(), "{line}").ok();
}

pub fn warn(warning: &str) {
    tell(&format!("warning: {warning}"));
}
