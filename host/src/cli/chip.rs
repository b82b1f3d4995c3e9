//! The flags that say what a chip computes. `eval` takes them too, and then gives that export's bits.

use clap::Args;
use hcpinn_chip::{Arithmetic, Request};

#[derive(Args)]
pub struct Chip {
    /// The bound on the solution's largest error plus the export's, over the largest value; `export` writes nothing above it, and exits with 1
    #[arg(long, value_name = "E", value_parser = super::positive_number)]
    max_error: Option<f64>,
    /// Fit the cheapest network that meets --max-error
    #[arg(long, requires = "max_error")]
    smallest: bool,
    /// One of [outputs] in place of the unknowns, as a function of the inputs that it still depends on; repeatable
    #[arg(long = "output", value_name = "NAME")]
    outputs: Vec<String>,
    /// For a model with signals: the time for which each step holds them
    #[arg(long, value_name = "DT", value_parser = super::positive_number)]
    step: Option<f64>,
}

impl Chip {
    pub fn request(&self, precision: Arithmetic) -> Request {
        Request {
            precision,
            outputs: self.outputs.clone(),
            smallest: self.smallest,
            max_error: self.max_error,
            step: self.step,
        }
    }
}
