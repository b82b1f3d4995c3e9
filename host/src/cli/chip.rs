//! The flags that say what a chip computes. `eval` takes them too, and then gives that export's bits.

use clap::Args;
use hcpinn_chip::{Arithmetic, Beyond, Request};

#[derive(Args)]
pub struct Chip {
    /// The bound on the solution's largest error plus the export's, over the smaller of each output's size and its range; or as in core=0.05, on one output in its own units; repeatable. `export` writes nothing above it, and exits with 1
    #[arg(long, value_name = "[NAME=]E", value_parser = bound)]
    max_error: Vec<Bound>,
    /// Fit the cheapest network that meets --max-error
    #[arg(long, requires = "max_error")]
    smallest: bool,
    /// One of [outputs] in place of the unknowns, as a function of the inputs that it still depends on; repeatable
    #[arg(long = "output", value_name = "NAME")]
    outputs: Vec<String>,
    /// For a model with signals: the time for which each step holds them
    #[arg(long, value_name = "DT", value_parser = super::positive_number)]
    step: Option<f64>,
    /// What to give outside the ranges, in place of NaN. Integers always clamp, and a linear model's steps in floats extrapolate
    #[arg(long, value_name = "HOW", value_parser = super::choices::beyond())]
    outside: Option<Beyond>,
}

#[derive(Clone)]
struct Bound {
    output: Option<String>,
    error: f64,
}

fn bound(text: &str) -> Result<Bound, &'static str> {
    let (output, error) =
        text.rsplit_once('=').map_or((None, text), |(name, error)| (Some(name.trim()), error));
    match super::positive_number(error.trim()) {
        Ok(error) if output != Some("") => Ok(Bound { output: output.map(Into::into), error }),
        _ => Err(
            "give a number above zero, as in `1e-3`; or an output and its bound, as in `core=0.05`",
        ),
    }
}

impl Chip {
    pub fn request(&self, precision: Arithmetic) -> Request {
        let mut request = Request {
            precision,
            outputs: self.outputs.clone(),
            smallest: self.smallest,
            step: self.step,
            outside: self.outside,
            ..Request::default()
        };
        // Every bound holds, so of two on the same thing the tighter counts.
        for Bound { output, error } in self.max_error.iter().cloned() {
            let bound = match output {
                Some(name) => request.max_errors.entry(name).or_insert(error),
                None => request.max_error.get_or_insert(error),
            };
            *bound = bound.min(error);
        }
        request
    }
}
