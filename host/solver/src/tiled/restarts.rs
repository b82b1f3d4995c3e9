//! Looks for a deeper minimum of the misfit than the one that the guesses led to, on rough tiles.
//!
//! In time, it fits the earliest rows first and takes in more by doubling, as a short record has few minima. Then it scans
//! values around the guesses, and descends from those whose misfit one Gauss–Newton step would make least.

use hcpinn_algebra::random::Random;
use hcpinn_algebra::{root_mean_square, spread};
use hcpinn_problem::format::rounded;
use hcpinn_problem::sampling;

use super::Run;
use super::fitting::{Fitting, NEAR};
use crate::verdict::pattern::Pattern;
use crate::{Field, Measured};

/// The scan reaches this many times each guess, and as small a share of it.
const REACH: f64 = 8.0;
/// For each parameter.
const SCANNED: usize = 128;
const DESCENTS: usize = 6;
const MOST_MESHES: usize = 4;
/// In multiply-adds: about three seconds on two cores, or up to twenty where a solve is costly.
const WORK: [f64; 2] = [4e10, 2.6e11];
/// No solve may take more than one of so many shares of that, and none counts as less than this.
const SHARES: f64 = 30.0;
const LEAST_WORK: f64 = 4e7;
/// Two minima are as deep if their χ² differ by less.
const TIE: f64 = 4.0;
/// The first tiles cannot tell misfits apart that are under this share of the spread.
const ROUGH: f64 = 1e-4;
/// They are the same if their solutions differ by less than this share of their spread, as for ±w in w².
const SAME: f64 = 0.1;

#[derive(Default)]
pub struct Outcome {
    pub better: Option<Vec<f64>>,
    /// Says which other values fit as well as the best, with another solution.
    pub rival: Option<String>,
}

struct Minimum {
    values: Vec<f64>,
    /// The sum of the squares that the fit makes least.
    cost: f64,
    is_suspect: bool,
    /// Each measured unknown, all over the domain.
    solution: Vec<Vec<f64>>,
}

struct Search<'a> {
    run: &'a Run<'a>,
    guesses: Vec<f64>,
    work_left: f64,
    work_a_solve: f64,
    minima: Vec<Minimum>,
}

impl Run<'_> {
    /// From the present values. If the misfit there is only noise, it tries nothing but the signs.
    pub(super) fn search_for_other_minima(&self) -> Outcome {
        if !self.problem.functions.is_empty() || self.objection.is_some() {
            return Outcome::default();
        }
        let first = self.minimum();

        let work = (SHARES * self.refinement.work.spent()).clamp(WORK[0], WORK[1]);
        let mut search = Search {
            run: self,
            guesses: self.problem.fitted_values(),
            work_left: work,
            work_a_solve: work / SHARES,
            minima: vec![first],
        };
        if !search.is_done() {
            search.explore();
        }
        search.try_the_signs_of_the_guesses();
        search.outcome()
    }

    /// Values that fit better than these, for a network to start from.
    pub fn better_than(&mut self, values: Vec<f64>) -> Option<Vec<f64>> {
        self.start_from(values);
        self.step();
        self.search_for_other_minima().better
    }

    fn minimum(&self) -> Minimum {
        let model = self.model();
        let patterns =
            Vec::from_iter(self.measurements.iter().map(|measured| Pattern::of(measured, &&model)));
        let cost: f64 = patterns.iter().map(|pattern| pattern.misfit * pattern.misfit).sum();
        let points = sampling::held_out(&self.problem.domain, 256);
        let of_unknown = |measured: &Measured| {
            Field::values(&&model, model.problem.graph().unknown(measured.unknown), &points)
        };
        Minimum {
            values: self.refinement.fitted.clone(),
            cost: if cost.is_nan() { f64::INFINITY } else { cost },
            is_suspect: cost.is_nan() || patterns.iter().any(Pattern::is_suspect),
            solution: self.measurements.iter().map(of_unknown).collect(),
        }
    }
}

impl Search<'_> {
    fn explore(&mut self) {
        self.descend_by_doubling(self.guesses.clone());
        let kept_for_descents = self.work_left / 2.0;
        let mut scanned = Vec::new();
        for values in self.scan() {
            if self.is_done() || self.work_left < kept_for_descents {
                break;
            }
            let predicted = self.with_tiles(self.run.measurements, &values, |run| {
                Fitting::new(run).misfit_after_a_step()
            });
            scanned.extend(
                predicted.filter(|misfit| misfit.is_finite()).map(|misfit| (misfit, values)),
            );
        }
        scanned.sort_by(|a, b| a.0.total_cmp(&b.0));
        for (rank, (_, values)) in scanned.into_iter().take(DESCENTS).enumerate() {
            if !self.is_done() {
                self.descend_and_keep(values.clone());
            }
            if !self.is_done() && rank < DESCENTS / 2 {
                self.descend_by_doubling(values);
            }
        }
    }

    /// Where a sign makes no difference, the guess chooses it.
    fn try_the_signs_of_the_guesses(&mut self) {
        for index in 0..self.guesses.len() {
            let mut values = self.best().values.clone();
            if values[index] * self.guesses[index] < 0.0 {
                values[index] = -values[index];
                self.keep(&values);
            }
        }
    }

    fn is_done(&self) -> bool {
        self.work_left <= 0.0 || !self.best().is_suspect
    }

    /// In turn for each parameter: it alone, evenly in its logarithm; and then all at once, with some signs changed.
    fn scan(&self) -> Vec<Vec<f64>> {
        const GOLDEN: f64 = 0.618_033_988_749_895;
        let count = self.guesses.len();
        let mut random = Random::new(0);
        let moved = |guess: f64, place: f64| match guess {
            0.0 => REACH * place * place.abs(),
            _ => guess * libm::pow(REACH, place),
        };
        let mut all = Vec::new();
        for round in 1..=SCANNED {
            let place = 2.0 * (0.5 + GOLDEN * round as f64).fract() - 1.0;
            for index in 0..count {
                let mut values = self.guesses.clone();
                values[index] = moved(values[index], place);
                all.push(values);
            }
            if count > 1 || round % 4 == 0 {
                let anywhere = |&guess: &f64| {
                    let is_flipped = count == 1 || random.within(1.0) > 0.5;
                    moved(if is_flipped { -guess } else { guess }, random.within(1.0))
                };
                all.push(self.guesses.iter().map(anywhere).collect());
            }
        }
        all
    }

    /// `None` if the problem has no solution at these values, or a costly one.
    fn with_tiles<R>(
        &mut self,
        measurements: &[Measured],
        values: &[f64],
        use_them: impl FnOnce(&Run) -> Option<R>,
    ) -> Option<R> {
        let Run { problem, statement, watcher, .. } = self.run;
        if watcher.0.is_interrupted() {
            self.work_left = 0.0;
            return None;
        }
        let mut run = Run::new(problem, statement, measurements, watcher.0);
        run.start_from(values.to_vec());
        run.refinement.effort = hcpinn_tiles::effort_for(self.work_a_solve);
        run.step();
        let result = run.has_reached(1e-2).then(|| use_them(&run)).flatten();
        self.work_left -= run.refinement.work.spent().max(LEAST_WORK);
        result
    }

    fn descend(&mut self, measurements: &[Measured], mut values: Vec<f64>) -> Vec<f64> {
        for _ in 0..MOST_MESHES {
            let descent = |run: &Run| {
                let fitting = Fitting::new(run);
                let reached = fitting.descend()?.0;
                Some((fitting.change(&values, &reached), reached))
            };
            let Some((change, reached)) = self.with_tiles(measurements, &values, descent) else {
                break;
            };
            values = reached;
            if change < 4.0 * NEAR || self.work_left <= 0.0 {
                break;
            }
        }
        values
    }

    fn keep(&mut self, values: &[f64]) {
        let minimum = self.with_tiles(self.run.measurements, values, |run| Some(run.minimum()));
        self.minima.extend(minimum);
    }

    fn descend_and_keep(&mut self, values: Vec<f64>) {
        let values = self.descend(self.run.measurements, values);
        self.keep(&values);
    }

    fn descend_by_doubling(&mut self, mut values: Vec<f64>) {
        let Run { statement, measurements, .. } = self.run;
        let Some(evolution) = statement.evolution else { return };
        let age = |point: &[f64]| (point[evolution.axis] - evolution.origin).abs();
        let all = measurements.iter().flat_map(|measured| measured.points.iter());
        let mut ages = Vec::from_iter(all.map(age));
        ages.sort_by(f64::total_cmp);
        ages.dedup();
        let mut count = (3 * values.len() + 2).max(ages.len() / 128);
        while count < ages.len() && self.work_left > 0.0 {
            let early = measurements.iter().map(|Measured { unknown, points }| Measured {
                unknown: *unknown,
                points: points.filter(|row| age(points.point(row)) < ages[count]),
            });
            let early = Vec::from_iter(early.filter(|measured| measured.points.count() > 1));
            if !early.is_empty() {
                values = self.descend(&early, values);
            }
            count *= 2;
        }
        self.descend_and_keep(values);
    }

    /// Those that are as deep as the deepest.
    fn deepest(&self) -> impl Iterator<Item = &Minimum> {
        let rows: usize =
            self.run.measurements.iter().map(|measured| measured.points.count()).sum();
        let least = self.minima.iter().map(|minimum| minimum.cost).fold(f64::INFINITY, f64::min);
        self.minima.iter().filter(move |minimum| {
            minimum.cost <= least * (1.0 + TIE / rows as f64) + ROUGH * ROUGH
        })
    }

    /// Of those, the nearest to the guesses.
    fn best(&self) -> &Minimum {
        let distance = |minimum: &Minimum| {
            let each = minimum.values.iter().zip(&self.guesses).zip(&self.run.problem.fitted);
            each.map(|((value, guess), fitted)| (value - guess).abs() / fitted.unit).sum::<f64>()
        };
        self.deepest()
            .min_by(|a, b| distance(a).total_cmp(&distance(b)))
            .expect("one is the deepest")
    }

    fn outcome(&self) -> Outcome {
        let best = self.best();
        let differs = |other: &&Minimum| {
            best.solution.iter().zip(&other.solution).any(|(values, others)| {
                root_mean_square(values.iter().zip(others).map(|(value, other)| value - other))
                    > SAME * spread(values.iter().copied())
            })
        };
        let described = |rival: &Minimum| {
            let each = self.run.problem.fitted.iter().zip(&rival.values);
            let each = each
                .map(|(fitted, &value)| format!("{} = {}", fitted.name.value, rounded(value, 4)));
            format!(
                "the data are fitted as well by {}, with another solution between the rows",
                Vec::from_iter(each).join(", ")
            )
        };
        let first = &self.minima[0];
        let stays = self.deepest().any(|minimum| std::ptr::eq(minimum, first))
            && !differs(&first)
            && first.values.iter().zip(&best.values).all(|(a, b)| a * b >= 0.0);
        Outcome {
            better: (!stays).then(|| best.values.clone()),
            rival: self.deepest().find(differs).map(described),
        }
    }
}
