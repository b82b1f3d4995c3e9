//! Support for the unit tests.

use hcpinn_problem::Problem;
use hcpinn_problem::error::Source;

use crate::trial::Trial;

pub fn built(text: &str, overrides: &[String]) -> (Problem, Trial) {
    let problem = Problem::parse(&Source::new("test", text), overrides);
    let problem = problem.unwrap_or_else(|error| panic!("{error}"));
    let trial = Trial::build(&problem).unwrap_or_else(|error| panic!("{error}"));
    (problem, trial)
}
