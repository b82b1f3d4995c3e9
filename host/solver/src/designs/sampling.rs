//! Solves designs until polynomials in the ranges predict others that they were not made from.

use std::f64::consts::PI;

use hcpinn_algebra::random::Random;
use hcpinn_model::designs::{Interpolant, Interpolants};
use hcpinn_model::{Verdict, error_scale};
use hcpinn_problem::expr::Interval;
use hcpinn_problem::{Designs, Problem};
use rayon::prelude::*;

use super::{Quiet, crossings, sparse};
use crate::solve::on_tiles;
use crate::verdict::MISSED_TOLERANCE;
use crate::{Measure, Observer};

struct Effort {
    /// The relative error that is aimed at.
    goal: f64,
    /// That of each design, where the usual is not right.
    tolerance: Option<f64>,
    /// Where solves are costly, most take this one. What that leaves out is smooth and small, so a few better solves supply it.
    rough: Option<f64>,
    most_designs: f64,
    held_out: usize,
    /// So many are in memory at once, or eight times as many rough ones.
    at_once: usize,
}

/// By the number of coordinates.
const EFFORTS: [Effort; 3] = [
    Effort {
        goal: 1e-7,
        tolerance: None,
        rough: None,
        most_designs: 1000.0,
        held_out: 16,
        at_once: 256,
    },
    Effort {
        goal: 2e-6,
        tolerance: Some(5e-7),
        rough: None,
        most_designs: 250.0,
        held_out: 8,
        at_once: 16,
    },
    Effort {
        goal: 1e-3,
        tolerance: Some(2e-4),
        rough: Some(3e-3),
        most_designs: 320.0,
        held_out: 4,
        at_once: 2,
    },
];
/// The error is taken to be this many times what is seen of it, and that many more for each range: a few designs see less of more corners.
const MARGIN: [f64; 2] = [2.5, 0.4];
/// A rougher polynomial has this share of the designs. The two are compared at so many places.
const ROUGHER: f64 = 0.7;
const COMPARED: usize = 400;

/// A failure is traced by so many halvings, with solves to this tolerance.
const HALVINGS: usize = 8;
const ROUGHEST: f64 = 1e-2;

/// What is kept of one design.
pub struct Sample {
    pub place: Vec<f64>,
    pub terms: Vec<Measure>,
    /// Whether its errors are larger than the model's, as they are corrected.
    pub is_rough: bool,
    /// Of its fields.
    pub error: f64,
    pub against_exact: Option<f64>,
    pub warnings: Vec<String>,
}

pub struct Sampled {
    pub interpolants: Interpolants,
    /// The designs that were held out, and then those of the products.
    pub samples: Vec<Sample>,
    /// For each term, its absolute error and what that counts against.
    pub errors: Vec<[f64; 2]>,
    /// For each round: the designs so far, and the largest relative error.
    pub rounds: Vec<(usize, f64)>,
    /// Why a design has no solution.
    pub failure: Option<String>,
}

/// They crowd towards the ends of the ranges, where polynomials are worst.
pub fn places(ranges: usize, count: usize, seed: u64) -> Vec<Vec<f64>> {
    let mut random = Random::new(seed);
    let columns = Vec::from_iter((0..ranges).map(|_| {
        let mut column = Vec::from_iter(
            (0..count)
                .map(|at| libm::cos(PI * (at as f64 + 0.5 + random.within(0.4)) / count as f64)),
        );
        random.shuffle(&mut column);
        column
    }));
    // With one range, its ends are nodes.
    let is_a_corner = |at: usize| ranges > 1 && at.is_multiple_of(3);
    (0..count)
        .map(|at| {
            columns
                .iter()
                .map(|column| if is_a_corner(at) { column[at].signum() } else { column[at] })
                .collect()
        })
        .collect()
}

impl Sampled {
    pub fn of(problem: &Problem, designs: &Designs, observer: &dyn Observer) -> Self {
        let (effort, count) =
            (&EFFORTS[problem.domain.coordinates().min(3) - 1], designs.ranges.len());
        let bounded = |term: usize| {
            let root = problem
                .scope
                .expression(&hcpinn_problem::error::Text::standalone("", &Designs::name_of(term)))
                .ok();
            problem
                .accuracy
                .iter()
                .filter(move |bound| Some(problem.outputs[bound.0].1) == root)
                .map(|bound| bound.1)
        };
        let goal = |term: usize, scale: f64| {
            bounded(term).fold(problem.training.tolerance.unwrap_or(effort.goal) * scale, f64::min)
        };
        let tolerance = problem
            .training
            .tolerance
            .map(|it| 0.3 * it)
            .or(effort.tolerance.filter(|_| problem.accuracy.is_empty()));
        let most = (effort.most_designs * problem.training.budget.effort) as usize + 3 * count;
        let interpolants = Interpolants {
            terms: vec![None; designs.terms.len()],
            ..sparse::basis_for(&designs.ranges)
        };
        let mut sampled = Self {
            interpolants,
            samples: Vec::new(),
            errors: Vec::new(),
            rounds: Vec::new(),
            failure: None,
        };
        let mut held_out = places(count, effort.held_out + count, 0);
        let on_axes = (0..2 * count).map(|at| {
            Vec::from_iter((0..count).map(|along| f64::from(along == at / 2) * [-1.0, 1.0][at % 2]))
        });
        let ends = Vec::from_iter(on_axes.chain(held_out.iter().take(3 * (count - 1)).cloned()));
        let arrangement = |place: &[f64]| {
            designs
                .design(&sampled.values_at(designs, place))
                .map_or(Vec::new(), |it| crossings::arrangement(&it))
        };
        held_out.extend(crossings::places(&ends, &arrangement));
        let solve = |sampled: &mut Self, places: &[Vec<f64>], rough: Option<f64>| {
            for some in places.chunks(effort.at_once * if rough.is_some() { 8 } else { 1 }) {
                observer.finished(sampled.samples.len(), sampled.samples.len() + some.len());
                let each = some
                    .par_iter()
                    .map(|place| sampled.sample(designs, place, rough.or(tolerance), observer));
                for found in each.collect::<Vec<_>>() {
                    let sample = found
                        .map_err(|cause| {
                            sampled.failure = cause.map(|it| sampled.located(designs, it, observer))
                        })
                        .ok()?;
                    sampled.samples.push(Sample { is_rough: rough.is_some(), ..sample });
                }
            }
            Some(())
        };
        // The middle, and the ends of each range.
        let on_an_axis = |at: usize| {
            Vec::from_iter(
                (0..count).map(|along| if along == at % count { 1 + at / count } else { 0 }),
            )
        };
        let mut next =
            Vec::from_iter([vec![0; count]].into_iter().chain((0..2 * count).map(on_an_axis)));
        let (mut rough, mut corrections) = (None, Vec::new());
        let mut goes_on = solve(&mut sampled, &held_out, None).is_some();
        while goes_on {
            let nodes = Vec::from_iter(
                next.iter().map(|orders| sparse::node_of(&sampled.interpolants, orders)),
            );
            let first = sampled.samples.len();
            goes_on = solve(&mut sampled, &nodes, rough).is_some();
            for sample in &mut sampled.samples[first..] {
                let products = sparse::products(&sampled.interpolants, &sample.place);
                sample.terms.iter_mut().zip(&corrections).for_each(|(term, it)| {
                    term.value += sparse::value(it, &products[..=2 * count])
                });
            }
            let basis = &mut sampled.interpolants;
            basis.orders.extend(next);
            basis.orders.truncate(sampled.samples.len() - held_out.len());
            let known = basis.orders.len();
            if known == 0 {
                break;
            }
            let (changes, excesses) = sampled.interpolate(held_out.len(), &goal);
            sampled.rounds.push((sampled.samples.len(), sampled.error()));
            let batch = (known / 6).max(4).min(most.saturating_sub(known));
            next = sparse::next_orders(
                &sampled.interpolants,
                &changes,
                [batch - batch / 4, batch / 4],
            );
            goes_on &= excesses > 1.0 && !next.is_empty();
            // With one range, the first designs would be most of them.
            if goes_on
                && rough.is_none()
                && count > 1
                && effort.rough.is_some()
                && problem.accuracy.is_empty()
                && goal(0, 1.0) >= effort.goal
            {
                let mut again = Self {
                    samples: Vec::new(),
                    errors: Vec::new(),
                    rounds: Vec::new(),
                    failure: None,
                    interpolants: sampled.interpolants.clone(),
                };
                goes_on = solve(&mut again, &nodes, effort.rough).is_some();
                let at_nodes = Vec::from_iter(
                    nodes.iter().map(|node| sparse::products(&sampled.interpolants, node)),
                );
                let correction =
                    |term: usize| {
                        let each = sampled.samples[first..].iter().zip(&again.samples);
                        sparse::interpolants(
                            &at_nodes,
                            &Vec::from_iter(each.map(|(fine, rough)| {
                                fine.terms[term].value - rough.terms[term].value
                            })),
                        )
                        .swap_remove(0)
                    };
                (rough, corrections) =
                    (effort.rough, (0..designs.terms.len()).map(correction).collect());
                sampled.failure = again.failure;
            }
        }
        let highest = sampled.interpolants.orders.iter().flatten().copied().max().unwrap_or(0);
        sampled.interpolants.nodes.truncate(highest + 1);
        sampled
    }

    /// The largest of the terms that have values, each over its scale.
    pub fn error(&self) -> f64 {
        let terms = self.errors.iter().zip(&self.interpolants.terms).filter(|it| it.1.is_some());
        terms.map(|([error, scale], _)| error / scale).fold(0.0, f64::max)
    }

    pub fn values_at(&self, designs: &Designs, place: &[f64]) -> Vec<f64> {
        designs
            .ranges
            .iter()
            .zip(place)
            .enumerate()
            .map(|(at, (axis, &place))| self.interpolants.value_at(at, axis, place))
            .collect()
    }

    /// Adds to a cause of failure where that begins, on the way from the middle. A shape may come apart there.
    fn located(
        &self,
        designs: &Designs,
        (mut unsound, cause): (Vec<f64>, String),
        observer: &dyn Observer,
    ) -> String {
        let solves = |place: &[f64]| self.sample(designs, place, Some(ROUGHEST), observer).is_ok();
        let mut sound = vec![0.0; unsound.len()];
        if !solves(&sound) || solves(&unsound) {
            return cause;
        }
        for _ in 0..HALVINGS {
            let between = Vec::from_iter(sound.iter().zip(&unsound).map(|(a, b)| (a + b) / 2.0));
            if solves(&between) { sound = between } else { unsound = between }
        }
        format!(
            "end the ranges before {}, where the designs start to fail; {cause}",
            designs.describe(&self.values_at(designs, &unsound))
        )
    }

    /// Or its place, and why it has no solution. An interrupted one has no such cause.
    fn sample(
        &self,
        designs: &Designs,
        place: &[f64],
        tolerance: Option<f64>,
        observer: &dyn Observer,
    ) -> Result<Sample, Option<(Vec<f64>, String)>> {
        let values = self.values_at(designs, place);
        let with_values = |text: &str| {
            let named = designs.terms.iter().enumerate();
            let text = named.fold(text.to_owned(), |text, (at, term)| {
                text.replace(&Designs::name_of(at), term.value.trim())
            });
            format!("with {}, {text}", designs.describe(&values))
        };
        let failure = |cause: &str| Some((place.to_vec(), with_values(cause)));
        let mut problem = designs.design(&values).map_err(|error| failure(&error.brief()))?;
        problem.training.tolerance = tolerance;
        // The others are only there to be named.
        problem.outputs.drain(..problem.outputs.len() - designs.terms.len());
        observer.check().map_err(|_| None)?;
        let solution =
            on_tiles(&problem, &Quiet(observer)).map_err(|error| failure(&error.brief()))?;
        let judgement = &solution.judgement;
        if solution.course.was_interrupted {
            return Err(None);
        } else if judgement.verdict == Verdict::Failed {
            return Err(failure(judgement.advice.as_deref().unwrap_or("the solve failed")));
        }
        Ok(Sample {
            place: place.to_vec(),
            is_rough: false,
            terms: solution.results.outputs.iter().map(|output| output.1).collect(),
            error: judgement.estimated_error,
            against_exact: judgement.relative_l2_error,
            warnings: solution
                .warnings()
                .filter(|it| !it.starts_with(MISSED_TOLERANCE))
                .map(with_values)
                .collect(),
        })
    }

    /// Returns the largest relative change that each product makes, and the largest ratio of a term's error to what is wanted of it.
    fn interpolate(
        &mut self,
        held_out: usize,
        goal: &dyn Fn(usize, f64) -> f64,
    ) -> (Vec<f64>, f64) {
        let (basis, ranges) = (&self.interpolants, self.interpolants.is_logarithmic.len() as f64);
        let at_samples =
            Vec::from_iter(self.samples.iter().map(|it| sparse::products(basis, &it.place)));
        let elsewhere = Vec::from_iter(
            places(basis.is_logarithmic.len(), COMPARED, 1)
                .iter()
                .map(|it| sparse::products(basis, it)),
        );
        let (all, fewer) =
            (basis.orders.len(), (ROUGHER * basis.orders.len() as f64).ceil() as usize);
        let (mut changes, mut excess) = (vec![0.0_f64; all], 0.0_f64);
        self.errors.clear();
        for term in 0..basis.terms.len() {
            let values = Vec::from_iter(self.samples.iter().map(|it| it.terms[term].value));
            let (span, own) = (
                Interval::of(values.iter().copied()),
                self.samples
                    .iter()
                    .filter(|it| !it.is_rough)
                    .map(|it| it.terms[term].error)
                    .fold(0.0, f64::max),
            );
            // What varies by less than its error is a constant.
            let scale = if span.width() > 4.0 * own {
                error_scale(span)
            } else {
                span.magnitude().max(1e6 * own).max(f64::MIN_POSITIVE)
            };
            // What spans a wide ratio is wanted to the same digits where it is small.
            let is_wide = span.low * span.high > 0.0 && span.width() > span.magnitude() / 2.0;
            let error = |found: &Interpolant, is_relative: bool| {
                let gap = |value: f64, other: f64| {
                    (value - other).abs()
                        * if is_relative { (scale / other.abs()).max(1.0) } else { 1.0 }
                };
                let miss = |count: usize| {
                    let each = at_samples.iter().zip(&values).take(held_out);
                    each.map(|(products, &value)| {
                        gap(sparse::value(found, &products[..count]), value)
                    })
                    .fold(0.0, f64::max)
                };
                let each = elsewhere.iter().map(|products| {
                    gap(sparse::value(found, &products[..fewer]), sparse::value(found, products))
                });
                (MARGIN[0] + MARGIN[1] * ranges)
                    * miss(all).max((miss(all) / miss(fewer)).min(1.0) * each.fold(0.0, f64::max))
            };
            let candidates = sparse::interpolants(&at_samples[held_out..], &values[held_out..])
                .into_iter()
                .map(|found| (error(&found, is_wide), found));
            let best = candidates
                .min_by(|a, b| a.0.total_cmp(&b.0))
                .filter(|_| values.iter().all(|value| value.is_finite()));
            if let Some((error, Interpolant { sign, amounts })) = &best {
                let unit = if *sign == 0.0 { 1.0 } else { span.magnitude() } / scale;
                changes
                    .iter_mut()
                    .zip(amounts)
                    .for_each(|(change, amount)| *change = change.max(unit * amount.abs()));
                excess = excess
                    .max(error / (goal(term, scale) - own).max(own + 1e-13 * span.magnitude()));
            }
            self.errors.push([
                best.as_ref().map_or(f64::INFINITY, |best| error(&best.1, false) + own),
                scale,
            ]);
            self.interpolants.terms[term] = best.map(|best| best.1);
        }
        (changes, excess)
    }
}
