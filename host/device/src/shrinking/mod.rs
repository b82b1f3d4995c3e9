//! Makes a reduced model small enough for a chip: fewer states, fewer points, and modes that a step can integrate exactly.

mod directions;
mod modes;
mod thinning;

pub use modes::Modal;

use hcpinn_model::device::{Reading, Reduced};
use hcpinn_problem::expr::{Expr, Graph, Leaf};

use crate::courses::{Moment, Ranges};
use crate::dense::{self, Rows};
use crate::equations::{self, Equations, Parts, run};
use directions::Direction;

/// So many moments stand for all.
const SAMPLES: usize = 160;

/// A reduced model whose tape is held as expressions, with some moments of its courses.
#[derive(Clone)]
pub struct Draft<'a> {
    pub graph: &'a Graph,
    /// Its own tape is out of date.
    pub reduced: Reduced,
    pub inputs: usize,
    pub parts: Parts,
    pub samples: Vec<Moment>,
}

pub struct Shrinker<'a> {
    whole: Draft<'a>,
    ranges: &'a Ranges,
    /// The most telling first.
    directions: Vec<Direction>,
}

impl Draft<'_> {
    pub fn equations(&self) -> Equations {
        let tape = self.graph.compile(&self.parts.all(), &self.variables());
        Equations::new(self.graph, Reduced { tape, ..self.reduced.clone() })
    }

    fn variables(&self) -> Vec<Expr> {
        self.graph.coordinates(self.inputs + self.reduced.readings.len())
    }

    /// For each root, its value in each sample.
    pub fn values(&self, roots: &[Expr]) -> Rows {
        let program = self.graph.compile(roots, &self.variables());
        let at = |it: &Moment| {
            run(
                &program,
                &equations::variables(&self.reduced.readings, &it.inputs, &it.state, &it.rate),
            )
        };
        dense::transposed(&Vec::from_iter(self.samples.iter().map(at)))
    }

    /// The readings that some roots hold, by their places.
    pub fn readings_in(&self, roots: &[Expr]) -> Vec<usize> {
        equations::readings_in(self.graph, roots, self.inputs)
    }

    fn add_reading(&mut self, reading: Reading) -> Expr {
        self.reduced.readings.push(reading);
        self.graph.input(self.inputs + self.reduced.readings.len() - 1)
    }

    /// With its states the amounts of the `trials`, and its equations those of the `tests`. A state of now has these `amounts`.
    fn project(&mut self, [trials, tests, amounts]: [&[Vec<f64>]; 3]) {
        let Reduced { readings, terms, loads, starts, .. } = &mut self.reduced;
        readings.iter_mut().for_each(|it| it.weights = dense::times(trials, &it.weights));
        loads.iter_mut().for_each(|it| it.weights = dense::times(tests, &it.weights));
        for term in terms {
            term.rows = dense::product(tests, &term.rows)
                .iter()
                .map(|row| dense::times(trials, row))
                .collect();
        }
        let of_samples = self.samples.iter_mut().flat_map(|it| [&mut it.state, &mut it.rate]);
        starts.iter_mut().chain(of_samples).for_each(|state| *state = dense::times(amounts, state));
    }
}

impl<'a> Shrinker<'a> {
    /// It keeps the observed values that have an `allowance`, which is the error that each may have. Each step is the ranges' briefest.
    pub fn new(
        graph: &'a Graph,
        whole: &Equations,
        ranges: &'a Ranges,
        moments: &[&Moment],
        allowances: &[Option<f64>],
    ) -> Self {
        let (reduced, samples) =
            (whole.reduced.clone(), moments.iter().step_by(moments.len() / SAMPLES + 1));
        // What never varies is a constant.
        let fixed = |leaf| match leaf {
            Leaf::Input(at) => ranges
                .inputs
                .get(at)
                .filter(|it| it.width() == 0.0)
                .map(|it| graph.constant(it.low)),
            _ => None,
        };
        let mut parts = Parts::of(graph, &reduced).map(|root| graph.substitute(root, fixed));
        parts.observed = parts
            .observed
            .into_iter()
            .zip(allowances)
            .filter_map(|(root, it)| it.and(Some(root)))
            .collect();
        let whole = Draft {
            graph,
            inputs: reduced.inputs(),
            reduced,
            parts,
            samples: samples.map(|&it| it.clone()).collect(),
        };
        let directions = directions::ranked(
            &whole,
            ranges,
            moments,
            &Vec::from_iter(allowances.iter().flatten().copied()),
        );
        Self { whole, ranges, directions }
    }

    /// The numbers of states that it can have.
    pub fn counts(&self) -> std::ops::RangeInclusive<usize> {
        self.directions.iter().filter(|it| it.is_needed).count()..=self.directions.len()
    }

    /// With so many states. What else it leaves out moves them by about `tolerance` times their sizes.
    pub fn shrunk(&self, count: usize, tolerance: f64, may_extrapolate: bool) -> Option<Modal<'a>> {
        let (mut draft, mut kept) = (self.whole.clone(), Vec::from_iter(&self.directions[..count]));
        kept.sort_by_key(|it| it.block);
        for (at, block) in draft.reduced.blocks.iter_mut().enumerate() {
            block.states = kept.iter().filter(|it| it.block == at).count();
        }
        let (trials, amounts): (Rows, Rows) =
            kept.iter().map(|it| (it.field.clone(), it.amount.clone())).unzip();
        draft.project([&trials, &trials, &amounts]);
        draft.thin_points(tolerance, may_extrapolate);
        draft.thin_extremes(tolerance);
        Modal::new(draft, self.ranges, tolerance)
    }
}
