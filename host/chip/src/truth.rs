//! What an export follows: some unknowns or outputs of a model, as functions of the inputs that they depend on.

use hcpinn_core::Math;
use hcpinn_model::{Assessment, Columns, Model};
use hcpinn_problem::error::{Error, Result, Text, quoted_list};
use hcpinn_problem::expr::Expr;
use hcpinn_problem::format::rounded;
use hcpinn_problem::points::Points;
use hcpinn_problem::sampling;
use hcpinn_solver::Field;

/// An output's derivatives are differences over this share of each range.
const DIFFERENCE: f64 = 1e-3;
/// A table's error goes by the curvature over this share.
const CELL: f64 = 1.0 / 64.0;

pub struct Truth<'a> {
    pub model: &'a Model,
    pub names: Vec<String>,
    pub roots: Vec<Expr>,
    /// Among the model's.
    pub inputs: Vec<usize>,
    is_the_unknowns: bool,
}

/// The places of some names among those known, in the order of the latter. With none, of all.
pub fn chosen(wanted: &[String], known: &[String]) -> Result<Vec<usize>> {
    let wanted = if wanted.is_empty() { known } else { wanted };
    let is_part = |name: &str, whole: &str| {
        name == whole || ["re", "im"].iter().any(|part| name == format!("{part}({whole})"))
    };
    if let Some(stray) =
        wanted.iter().find(|wanted| !known.iter().any(|name| is_part(name, wanted)))
    {
        let names = || known.iter().map(String::as_str);
        let error = Text::standalone("--output", stray)
            .place
            .error(format!("the model has no output `{stray}`"));
        return Err(error.suggest(
            stray,
            names(),
            format!(
                "choose from {}; for another, name it under [outputs] and solve again",
                quoted_list(names())
            ),
        ));
    }
    Ok((0..known.len())
        .filter(|&index| wanted.iter().any(|wanted| is_part(&known[index], wanted)))
        .collect())
}

impl<'a> Truth<'a> {
    /// With no names, of the unknowns.
    pub fn new(model: &'a Model, wanted: &[String]) -> Result<Self> {
        let problem = &model.problem;
        let unknowns = problem
            .unknowns()
            .entries()
            .map(|(id, name)| (name.clone(), problem.graph().unknown(id)));
        let (known, roots): (Vec<_>, Vec<_>) =
            unknowns.chain(problem.outputs.iter().cloned()).unzip();
        let places = chosen(if wanted.is_empty() { problem.unknowns() } else { wanted }, &known)?;
        let roots = Vec::from_iter(places.iter().map(|&place| roots[place]));
        let matters =
            |axis: &usize| roots.iter().any(|&root| problem.inputs_of(root).contains(axis));
        let truth = Self {
            model,
            names: places.iter().map(|&place| known[place].clone()).collect(),
            inputs: (0..problem.domain.dimension()).filter(matters).collect(),
            is_the_unknowns: places.iter().copied().eq(0..problem.unknowns().len()),
            roots,
        };
        if truth.inputs.is_empty() {
            let value = truth.values(&sampling::centre(&problem.domain))[0];
            return Err(Error::input(format!("`{}` depends on no input: it is just {}", truth.names[0], rounded(value, 12)))
                .help("give a range to each parameter that it should depend on, as in `k = [0.5, 4]`, and solve again"));
        }
        Ok(truth)
    }

    /// Point by point, at points of the model's whole domain.
    pub fn values(&self, points: &Points) -> Vec<f64> {
        Columns::<f64>::compile(self.model, self.model.problem.graph(), &self.roots, Math::Exact)
            .evaluate(points)
    }

    pub fn projected(&self, points: &Points) -> Points {
        Points::from_fn(self.inputs.len(), points.count(), |index, input| {
            points.point(index)[self.inputs[input]]
        })
    }

    /// So many points, or fewer where each costs an integral over an area.
    pub fn affordable(&self, count: usize) -> usize {
        let nesting = self
            .roots
            .iter()
            .map(|&root| self.model.problem.graph().nesting(root))
            .max()
            .unwrap_or(0);
        (count / [1, 4, 40, 200][nesting.min(3)]).max(8)
    }

    /// For each point and root: its value, its gradient and its Hessian.
    pub fn jets(&self, points: &Points) -> Vec<f64> {
        if self.is_the_unknowns {
            return Columns::<f64>::jet(self.model, 2, Math::Exact).evaluate(points);
        }
        let inputs = 0..self.inputs.len();
        let at = |moves: &[(usize, f64)]| self.values(&self.moved(points, moves, DIFFERENCE));
        let unit = |input: usize| {
            2.0 * DIFFERENCE * self.model.problem.domain.axes[self.inputs[input]].length()
        };
        let difference = |high: Vec<f64>, low: Vec<f64>, input| {
            Vec::from_iter(high.iter().zip(low).map(|(high, low)| (high - low) / unit(input)))
        };
        let slope = |i, first: &[(usize, f64)]| {
            difference(at(&[first, &[(i, 1.0)]].concat()), at(&[first, &[(i, -1.0)]].concat()), i)
        };
        let pairs = inputs.clone().flat_map(|i| inputs.clone().map(move |j| (i, j)));
        let second =
            pairs.map(|(i, j)| difference(slope(i, &[(j, 1.0)]), slope(i, &[(j, -1.0)]), j));
        let all = Vec::from_iter(
            [at(&[])].into_iter().chain(inputs.clone().map(|i| slope(i, &[]))).chain(second),
        );
        (0..all[0].len()).flat_map(|index| all.iter().map(move |entries| entries[index])).collect()
    }

    /// Points clear of the faces by enough for `jets`.
    pub fn points_for_jets(&self, count: usize) -> Points {
        let domain = &self.model.problem.domain;
        match self.is_the_unknowns {
            true => sampling::held_out_near_faces(domain, count).0,
            false => self.clear_of_faces(
                sampling::held_out(domain, self.affordable(count / 4)),
                2.0 * DIFFERENCE,
            ),
        }
    }

    fn clear_of_faces(&self, mut points: Points, share: f64) -> Points {
        let axes = &self.model.problem.domain.axes;
        for point in points.iter_mut() {
            point
                .iter_mut()
                .zip(axes)
                .for_each(|(x, axis)| *x = x.clamp(axis.at(share), axis.at(1.0 - share)));
        }
        points
    }

    fn moved(&self, points: &Points, moves: &[(usize, f64)], share: f64) -> Points {
        let mut moved = points.clone();
        for &(input, direction) in moves {
            let axis = self.inputs[input];
            let step = direction * share * self.model.problem.domain.axes[axis].length();
            moved.iter_mut().for_each(|point| point[axis] += step);
        }
        moved
    }

    fn largest(&self, values: &[f64]) -> Vec<f64> {
        let sizes = |root: usize| {
            values.iter().skip(root).step_by(self.roots.len()).map(|value| value.abs())
        };
        (0..self.roots.len())
            .map(|root| {
                sizes(root).filter(|size| size.is_finite()).fold(f64::MIN_POSITIVE, f64::max)
            })
            .collect()
    }

    /// What the solution's estimated error makes of the worst root, over its largest value.
    pub fn estimate(&self, assessment: Assessment) -> f64 {
        let problem = &self.model.problem;
        let is_unknown =
            |root: &Expr| problem.unknowns().ids().any(|id| problem.graph().unknown(id) == *root);
        if self.roots.iter().all(is_unknown) {
            return assessment.estimated_max_error;
        }
        let largest = self.largest(
            &self.values(&sampling::held_out_near_faces(&problem.domain, self.affordable(1024)).0),
        );
        let points = sampling::held_out(&problem.domain, 4);
        let responses = hcpinn_solver::responses(self.model, &self.roots, &points);
        let each = responses
            .chunks(points.count())
            .zip(largest)
            .zip(&self.roots)
            .filter(|found| !is_unknown(found.1));
        let gains = each.flat_map(|((responses, largest), _)| {
            responses.iter().map(move |response| response / largest)
        });
        assessment.estimated_max_error * gains.fold(1.0, f64::max)
    }

    /// The entries of an even multilinear table with this error, going by the roots' curvature along each input.
    pub fn table_entries(&self, error: f64, points: &Points) -> f64 {
        let points = self.clear_of_faces(points.clone(), CELL);
        let middle = self.values(&points);
        let largest = self.largest(&middle);
        // What a cell as wide as the whole range would miss at its middle, over the error.
        let bends = Vec::from_iter((0..self.inputs.len()).map(|input| {
            let [below, above] =
                [-1.0, 1.0].map(|side| self.values(&self.moved(&points, &[(input, side)], CELL)));
            let bend = |index: usize| {
                (below[index] - 2.0 * middle[index] + above[index])
                    / (8.0 * CELL * CELL * error * largest[index % largest.len()])
            };
            Vec::from_iter(
                (0..middle.len()).map(bend).map(|bend| if bend.is_finite() { bend } else { 0.0 }),
            )
        }));
        let missed = |cells: &[f64]| {
            let at = |index: usize, sign: f64| {
                bends
                    .iter()
                    .zip(cells)
                    .map(|(bends, cells)| (sign * bends[index]).max(0.0) / (cells * cells))
                    .sum::<f64>()
            };
            (0..middle.len()).map(|index| at(index, 1.0).max(at(index, -1.0))).fold(0.0, f64::max)
        };
        // Each input alone needs at least these.
        let mut cells = Vec::from_iter(
            bends
                .iter()
                .map(|own| own.iter().fold(1.0, |most, bend| bend.abs().sqrt().ceil().max(most))),
        );
        let entries = |cells: &[f64]| cells.iter().map(|cells| cells + 1.0).product::<f64>();
        while missed(&cells) > 1.0 {
            let finer = (0..cells.len()).map(|input| {
                let mut finer = cells.clone();
                finer[input] = (1.03 * finer[input]).ceil();
                finer
            });
            let each = |finer: Vec<f64>| {
                (
                    libm::log(missed(&finer) / missed(&cells))
                        / libm::log(entries(&finer) / entries(&cells)),
                    finer,
                )
            };
            let best =
                finer.map(each).min_by(|a, b| a.0.total_cmp(&b.0)).filter(|best| best.0 < 0.0);
            cells = best.map_or_else(
                || cells.iter().map(|cells| (1.03 * cells).ceil()).collect(),
                |best| best.1,
            );
        }
        entries(&cells) * self.roots.len() as f64
    }

    pub fn column(&self, root: usize, points: &Points) -> Vec<f64> {
        Field::values(&self.model, self.roots[root], points)
    }
}
