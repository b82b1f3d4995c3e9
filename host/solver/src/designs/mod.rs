//! Solves a problem whose designs are each a problem of their own: over ranges, or fitted to data.

mod columns;
mod crossings;
mod errors;
mod fitting;
mod goals;
mod samples;
mod sampling;
mod sparse;

pub use columns::AnyColumns;

use std::sync::Arc;

use hcpinn_core::Unary;
use hcpinn_model::designs::Interpolants;
use hcpinn_model::{Kind, Model, Verdict};
use hcpinn_problem::error::{Error, Result};
use hcpinn_problem::expr::Interval;
use hcpinn_problem::points::Points;
use hcpinn_problem::{Designs, Problem, sampling::centre};

use crate::method::MOST_TILED_COORDINATES;
use crate::observer::{INTERRUPTED, Unobserved};
use crate::trial::Trial;
use crate::verdict::Judgement;
use crate::verdict::rule::Evidence;
use crate::{Course, Field, Measure, Measured, Observer, Record, Results, Solution};
use hcpinn_tiles::Statement;
use samples::Sampler;
use sampling::Sampled;

/// The outputs are looked at in so many designs, and the given parts of the equations in so many.
const LOOKED_AT: usize = 240;
const SEARCHED: usize = 20_000;
/// A given part that the designs miss by this share of its range has a feature that they do not see.
const UNSEEN: f64 = 0.1;

pub struct PreparedDesigns<'a> {
    problem: &'a Problem,
    designs: &'a Arc<Designs>,
    measurements: Vec<Measured>,
}

/// Passes on an interruption, and nothing of one design's progress.
struct Quiet<'a>(&'a dyn Observer);

impl Observer for Quiet<'_> {
    fn is_interrupted(&self) -> bool {
        self.0.is_interrupted()
    }
}

impl<'a> PreparedDesigns<'a> {
    pub fn new(
        problem: &'a Problem,
        designs: &'a Arc<Designs>,
        measurements: Vec<Measured>,
    ) -> Result<Self> {
        let first = designs.design(&[designs.middle(), designs.guesses()].concat())?;
        if let Some(key) = first.keys_for_one_network().first() {
            return Err(Error::input(format!(
                "`{key}` asks for one network, and each of this problem's designs is solved apart"
            ))
            .help("remove it; `export --output` makes the network for a chip"));
        }
        if first.domain.axes.iter().filter(|axis| axis.is_spatial()).count()
            > MOST_TILED_COORDINATES
        {
            return Err(Error::input("each of this problem's designs is solved apart, which needs at most three coordinates of space").help("give each dimension one value, and at most six parameters a range"));
        }
        Trial::build(&first)?;
        Statement::new(&first)?;
        Ok(Self { problem, designs, measurements })
    }

    pub fn solve(self, observer: &dyn Observer) -> Solution {
        let Self { problem, designs, measurements } = self;
        let mut solution = match designs.ranges.is_empty() {
            true => fitting::fit(designs, measurements, observer),
            false => Self::over_ranges(problem, designs, observer),
        };
        solution.model.assessment = Some(solution.judgement.assessment());
        solution.model.warnings = solution.warnings().map(String::from).collect();
        solution
    }

    fn over_ranges(problem: &Problem, designs: &Arc<Designs>, observer: &dyn Observer) -> Solution {
        let sampled = Sampled::of(problem, designs, observer);
        let (mut interpolants, was_interrupted) =
            (sampled.interpolants.clone(), observer.is_interrupted());
        let failure =
            sampled.failure.clone().or_else(|| unseen_feature(problem, designs, &sampled));
        let is_bounded = failure.is_none()
            && (interpolants.orders.len() > 2 * designs.ranges.len()
                || (designs.terms.is_empty() && !was_interrupted));
        let of_fields = sampled.findings().map(|it| it.error).fold(0.0, f64::max);
        let error = if is_bounded { sampled.error().max(of_fields) } else { f64::INFINITY };
        let answers = interpolants.answers(designs).expect("they were read with the problem");
        let mut model = Model::new(answers, Kind::Designs(Box::default()));
        let outputs = outputs(&model, designs, &sampled);
        interpolants.outputs = outputs
            .iter()
            .map(|found| {
                Some(*found).filter(|it| is_bounded && it.iter().all(|number| number.is_finite()))
            })
            .collect();
        model.kind = Kind::Designs(interpolants.into());

        // One warning of each kind will do.
        let mut warnings = Vec::from_iter(was_interrupted.then(|| INTERRUPTED.to_owned()));
        warnings.extend(
            sampled
                .findings()
                .map(|it| &it.warnings)
                .rev()
                .max_by_key(|it| it.len())
                .into_iter()
                .flatten()
                .cloned(),
        );
        let valueless = designs
            .terms
            .iter()
            .zip(&sampled.interpolants.terms)
            .filter(|it| it.1.is_none() && is_bounded);
        warnings.extend(valueless.map(|(term, _)| format!("`{}` has no value in some designs, so it cannot be exported or followed along a range", term.value.trim())));
        let unmet = problem.accuracy.iter().filter(|&&(at, bound)| outputs[at][2] > bound);
        warnings.extend(unmet.map(|&(at, bound)| {
            format!(
                "the output `{}` is known to {:.1e}, and [accuracy] asks for {bound:.1e}",
                problem.outputs[at].0, outputs[at][2]
            )
        }));
        let has_reservation = problem.training.tolerance.is_some_and(|it| error > it)
            || problem.accuracy.iter().any(|&(at, bound)| outputs[at][2] > bound);
        let verdict =
            Evidence { estimated_error: error, holdout_residual: 0.0, has_reservation }.verdict();
        let advice = failure.unwrap_or_else(|| match was_interrupted {
            true => "run it again with more time".into(),
            false => "for more digits, set `training.tolerance` and allow more with `--effort 10`. If an output has a kink, as where a hole meets an edge, end the ranges before it".into(),
        });
        let judgement = Judgement {
            verdict,
            estimated_error: error,
            estimated_max_error: error,
            condition_error: 0.0,
            relative_l2_error: sampled
                .findings()
                .filter_map(|it| it.against_exact)
                .reduce(f64::max),
            fits: Default::default(),
            warnings: Vec::new(),
            advice: (verdict != Verdict::Converged).then_some(advice),
        };
        let measure = |[value, _, error]: [f64; 3]| Measure {
            value,
            error: if is_bounded { error } else { f64::INFINITY },
        };
        let scalars = model
            .problem
            .outputs
            .iter()
            .zip(outputs)
            .filter(|it| model.problem.scalar_outputs().any(|output| output.0 == it.0.0));
        let results = Results {
            outputs: scalars.map(|(output, found)| (output.0.clone(), measure(found))).collect(),
            ..Results::default()
        };
        warnings.extend(results.warnings().chain(crate::results::optima_at_ends(&model)));
        let record = |&(points, error): &(usize, f64)| Record {
            is_tiled: true,
            loss: error * error,
            holdout_residual: Some(error).filter(|it| it.is_finite()),
            points,
            ..Record::default()
        };
        let course = Course {
            history: [&(0, 1.0)].into_iter().chain(&sampled.rounds).map(record).collect(),
            points: sampled.samples.len(),
            loss: error * error,
            holdout_residual: error,
            join_error: 0.0,
            measurements: Vec::new(),
            was_interrupted,
            warnings,
        };
        Solution { model, judgement, course, results, networks: None }
    }
}

/// Points of the whole domain, at these places of the ranges.
fn points(problem: &Problem, designs: &Designs, sampled: &Sampled, places: &[Vec<f64>]) -> Points {
    let sampler = Sampler { designs, basis: &sampled.interpolants, observer: &Unobserved };
    let coordinates = centre(&problem.domain).point(0)[..problem.domain.coordinates()].to_vec();
    Points::new(
        problem.domain.dimension(),
        places
            .iter()
            .flat_map(|place| [coordinates.clone(), sampler.values_at(place)].concat())
            .collect(),
    )
}

/// For each output: its least and its largest value, and what the terms' errors could do to it, as a shift or as a wave.
fn outputs(model: &Model, designs: &Arc<Designs>, sampled: &Sampled) -> Vec<[f64; 3]> {
    let basis: &Interpolants = &sampled.interpolants;
    let points = points(
        &model.problem,
        designs,
        sampled,
        &sampling::places(designs.ranges.len(), LOOKED_AT, 2),
    );
    let values = |model: &Model| {
        model.columns(&Vec::from_iter(model.problem.outputs.iter().map(|output| output.1)), &points)
    };
    let found = values(model);
    let mut errors = vec![0.0; found.len()];
    for (term, [error, _]) in sampled.errors.iter().enumerate().filter(|it| it.1[0].is_finite()) {
        let mut largest = vec![0.0_f64; found.len()];
        for (turns, wave) in [(0.0, Unary::Cos), (1.0, Unary::Cos), (1.0, Unary::Sin)] {
            let disturbed = designs.answers(&|graph, ranges, at| {
                let places = basis.places(graph, &designs.ranges, ranges);
                let highest = |along: usize| {
                    basis.orders.iter().map(|orders| orders[along]).max().unwrap_or(0)
                };
                let phase = graph.sum(places.iter().enumerate().map(|(along, &place)| {
                    graph.scale(turns * (highest(along) + 1) as f64, place)
                }));
                graph.add(
                    basis.term(graph, &places, at),
                    graph.scale(if at == term { *error } else { 0.0 }, graph.unary(wave, phase)),
                )
            });
            let moved = values(&Model::new(
                disturbed.expect("they were read with the problem"),
                Kind::Designs(Box::default()),
            ));
            for ((largest, found), moved) in largest.iter_mut().zip(&found).zip(moved) {
                *largest =
                    found.iter().zip(moved).map(|(a, b)| (a - b).abs()).fold(*largest, f64::max);
            }
        }
        errors.iter_mut().zip(largest).for_each(|(error, largest)| *error += largest);
    }
    let each = found.into_iter().zip(errors).zip(&model.problem.outputs).map(
        |((values, error), output)| {
            let span = Interval::of(values.into_iter().filter(|value| value.is_finite()));
            // A search places a smooth optimum to about the root of the rounding.
            let searched = if model.problem.graph().has_a_search(output.1) {
                1e-7 * span.magnitude()
            } else {
                0.0
            };
            if span.low <= span.high {
                [span.low, span.high, error + searched]
            } else {
                [f64::NAN; 3]
            }
        },
    );
    each.collect()
}

/// Two sets of designs can agree, and both step over a narrow peak or a switch. What the problem is given shows those at no cost.
fn unseen_feature(problem: &Problem, designs: &Designs, sampled: &Sampled) -> Option<String> {
    let (basis, parts) = (&sampled.interpolants, designs.given_parts(problem));
    if parts.is_empty() || designs.terms.is_empty() || basis.orders.is_empty() {
        return None;
    }
    let nodes = Vec::from_iter(basis.orders.iter().map(|orders| sparse::node_of(basis, orders)));
    let at_nodes = Vec::from_iter(nodes.iter().map(|node| sparse::products(basis, node)));
    let places = sampling::places(designs.ranges.len(), SEARCHED, 3);
    let given = |root, places: &[Vec<f64>]| {
        problem.graph().values(root, &points(problem, designs, sampled, places))
    };
    let mut each = Vec::from_iter(parts.into_iter().map(|(text, root)| {
        (
            text,
            sparse::interpolants(&at_nodes, &given(root, &nodes)),
            given(root, &places),
            [0.0_f64; 2],
        )
    }));
    for (at, place) in places.iter().enumerate() {
        let products = sparse::products(basis, place);
        for (_, interpolants, values, misses) in &mut each {
            misses.iter_mut().zip(interpolants).for_each(|(miss, found)| {
                *miss = miss.max((sparse::value(found, &products) - values[at]).abs())
            });
        }
    }
    let (text, ..) = each.into_iter().find(|(_, interpolants, values, misses)| {
        let span = Interval::of(values.iter().copied());
        misses[..interpolants.len()]
            .iter()
            .all(|&miss| miss > UNSEEN * span.width() + 1e-9 * span.magnitude())
    })?;
    Some(format!(
        "`{}` has a switch or a narrow feature along the ranges, which the designs do not follow; split the range there, and solve each part",
        text.value.trim()
    ))
}
