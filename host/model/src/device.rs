//! A device's reduced model: a few states a, and equations R(a, a′, p) = 0 in them.
//!
//! The inputs p are the signals, the tracked values and then the fitted ones. With some readings z of the states,
//! R = Σ θ(p, z)·A·a + Σ θ(p, z)·M·a′ + Σ f(p, z)·b. One tape gives each θ and f, and all that is observed.

use hcpinn_problem::Problem;
use hcpinn_problem::expr::Program;
use serde::{Deserialize, Serialize};

/// A tracked value starts in the middle of its range, with a standard deviation of this share of the range.
pub const PRIOR_DEVIATION: f64 = 0.25;

#[derive(Clone, Serialize, Deserialize)]
pub struct Device {
    pub reduced: Reduced,
    /// One from coarser elements and fewer fields. Their difference shows the error, on any course of the signals.
    pub rougher: Reduced,
    /// The shortest time after a jump of the signals that it was made and tested for.
    pub briefest: f64,
    /// For each output and then each sensor, the least and the largest value that it took in those tests.
    pub spans: Vec<[f64; 2]>,
    /// Likewise, its estimated largest error. It has none if nothing bounds those.
    pub errors: Vec<f64>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Reduced {
    pub blocks: Vec<Block>,
    pub readings: Vec<Reading>,
    pub terms: Vec<Term>,
    pub loads: Vec<Load>,
    /// The start is a sum of these, each times a function of the inputs.
    pub starts: Vec<Vec<f64>>,
    pub limits: Vec<Limit>,
    /// From the inputs and the readings: the factor of each term, load and start; the least and the largest of what each
    /// limit bounds; and each output and sensor.
    #[serde(with = "crate::stored_tape")]
    pub tape: Program,
}

/// The states of one unknown, which follow those of the one before.
#[derive(Clone, Serialize, Deserialize)]
pub struct Block {
    /// A field's are the amounts of orthonormal fields, of which the first is 1 everywhere.
    pub states: usize,
    pub is_a_field: bool,
    /// What their errors count against.
    pub size: f64,
}

/// A weighted sum of the states, or of their rates.
#[derive(Clone, Serialize, Deserialize)]
pub struct Reading {
    pub is_of_rates: bool,
    pub weights: Vec<f64>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Term {
    pub is_of_rates: bool,
    pub rows: Vec<Vec<f64>>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Load {
    pub weights: Vec<f64>,
    /// If it is one point's share of an integral, the number of that point. Fewer points may do, with other weights.
    pub point: Option<usize>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Limit {
    /// What it bounds, in words.
    pub name: String,
    pub range: [f64; 2],
    /// Whether the problem sets it. Otherwise it is what the signals were seen to do.
    pub is_declared: bool,
}

impl Block {
    /// Its size, or 1 while that is not known.
    pub fn scale(&self) -> f64 {
        if self.size > 0.0 { self.size } else { 1.0 }
    }
}

/// For each state, its block's scale.
pub fn state_scales(blocks: &[Block]) -> Vec<f64> {
    blocks.iter().flat_map(|block| vec![block.scale(); block.states]).collect()
}

impl Reduced {
    pub fn states(&self) -> usize {
        self.blocks.iter().map(|block| block.states).sum()
    }

    pub fn inputs(&self) -> usize {
        self.tape.inputs - self.readings.len()
    }

    /// Each block with its states.
    pub fn ranges(&self) -> impl Iterator<Item = (&Block, std::ops::Range<usize>)> {
        self.blocks.iter().scan(0, |end, block| {
            *end += block.states;
            Some((block, *end - block.states..*end))
        })
    }

    pub fn is_finite(&self) -> bool {
        self.vectors().flatten().all(|entry| entry.is_finite())
    }

    /// Each has an entry for each state.
    fn vectors(&self) -> impl Iterator<Item = &Vec<f64>> {
        let weights = self
            .readings
            .iter()
            .map(|it| &it.weights)
            .chain(self.loads.iter().map(|it| &it.weights));
        weights.chain(&self.starts).chain(self.terms.iter().flat_map(|term| &term.rows))
    }

    fn is_sound(&self, inputs: usize, observed: usize) -> bool {
        const MOST_STATES: usize = 1000;
        let Self { blocks, readings, terms, loads, starts, limits, tape } = self;
        if blocks.is_empty()
            || blocks.iter().any(|block| !(1..=MOST_STATES).contains(&block.states))
        {
            return false;
        }
        self.vectors().all(|vector| vector.len() == self.states())
            && terms.iter().all(|term| term.rows.len() == self.states())
            && loads.iter().all(|load| load.point.is_none_or(|point| point < loads.len()))
            && tape.tape().is_ok()
            && tape.inputs == inputs + readings.len()
            && tape.outputs.len()
                == terms.len() + loads.len() + starts.len() + 2 * limits.len() + observed
    }
}

impl Device {
    pub(crate) fn is_sound(&self, problem: &Problem) -> bool {
        let Some(signals) = &problem.signals else { return false };
        let inputs = signals.noises.len() + signals.drifts.len() + problem.fitted.len();
        let observed = signals.followed.len() + signals.sensors.len();
        [&self.reduced, &self.rougher].iter().all(|it| it.is_sound(inputs, observed))
            && self.spans.len() == observed
            && [0, observed].contains(&self.errors.len())
            && self.briefest > 0.0
    }
}
