//! The unknowns and their derivatives, anywhere on the tiles.

use hcpinn_algebra::Matrix;
use hcpinn_problem::expr::{Derivative, Graph, Program};
use hcpinn_problem::ids::{Id, UnknownId};
use hcpinn_problem::points::Points;
use hcpinn_problem::{Axis, Domain, Problem};

use super::corrections::{Correction, stages};
use super::family::{Contraction, Family, Scale, piece_of};
use super::{Elements, Tiled};
use crate::formula::{Grid, Terms};

/// Some derivatives of a problem's unknowns, ready to be read off any tiles of that problem.
pub struct Jets {
    plan: Plan,
    pub(super) unknowns: usize,
    /// Of the ranged parameters.
    ranged: Vec<Axis>,
    domain: Domain,
}

/// The derivatives after some stages of corrections.
pub(super) struct Plan {
    pub wanted: Terms,
    /// The same before the last of those stages, and what that stage adds.
    pub last: Option<(Box<Plan>, Vec<Step>)>,
}

pub(super) struct Step {
    pub correction: Correction,
    /// For each wanted derivative, the mismatch's along the plane. From a point, its side, and `needed`.
    pub mismatches: Program,
    pub needed: Plan,
}

impl Plan {
    fn new(graph: &Graph, inputs: usize, stages: &[Vec<Correction>], wanted: Terms) -> Self {
        let Some((last, earlier)) = stages.split_last() else { return Self { wanted, last: None } };
        let step = |correction: &Correction| {
            let along_plane = |&(unknown, derivative): &(UnknownId, Derivative)| {
                let mut axes = derivative.axes().filter(|&axis| axis != correction.plane.axis);
                let found =
                    axes.try_fold(correction.mismatch, |so_far, axis| graph.along(so_far, axis));
                found
                    .filter(|_| unknown == correction.unknown)
                    .map_or(graph.constant(0.0), |root| graph.one_sided(root, inputs))
            };
            let roots = Vec::from_iter(wanted.iter().map(along_plane));
            let needed = graph.derivatives_in(&roots);
            let mismatches = graph.compile(&roots, &graph.coordinates_and(2 * inputs, &needed));
            Step {
                correction: correction.clone(),
                mismatches,
                needed: Self::new(graph, inputs, earlier, needed),
            }
        };
        let steps = last
            .iter()
            .filter(|correction| wanted.iter().any(|found| found.0 == correction.unknown))
            .map(step)
            .collect();
        Self {
            last: Some((Box::new(Self::new(graph, inputs, earlier, wanted.clone())), steps)),
            wanted,
        }
    }
}

impl Jets {
    pub fn new(problem: &Problem, wanted: Terms) -> Self {
        let domain = &problem.domain;
        let stages = stages(problem);
        Self {
            plan: Plan::new(problem.graph(), domain.dimension(), &stages, wanted),
            unknowns: problem.unknowns().len(),
            ranged: domain.axes[domain.coordinates()..].to_vec(),
            domain: domain.clone(),
        }
    }

    /// Without the corrections, on tiles that hold one value of each ranged parameter.
    pub fn uncorrected(problem: &Problem, wanted: Terms) -> Self {
        Self {
            plan: Plan { wanted, last: None },
            unknowns: problem.unknowns().len(),
            ranged: Vec::new(),
            domain: problem.domain.clone(),
        }
    }

    /// A row for each point: the point, the same moved just into its patch, and the wanted derivatives.
    pub fn rows(&self, tiled: &Tiled, points: &Points) -> Points {
        let reader = self.reader(tiled);
        reader.rows(&self.plan, points, &reader.locate(points))
    }

    /// The same, for grids that each lie in one patch.
    pub fn rows_on_grids(&self, tiled: &Tiled, grids: &[&Grid]) -> Points {
        let inputs = tiled.degrees.len();
        if !tiled.breaks.is_empty() || tiled.separated.is_some() || self.plan.reads_far() {
            return self.rows(tiled, &Grid::points(grids, inputs));
        }
        let reader = self.reader(tiled);
        let middles = Points::new(inputs, grids.iter().flat_map(|grid| grid.middle()).collect());
        reader.rows_on_grids(&self.plan, grids, &reader.locate(&middles))
    }

    fn reader<'a>(&'a self, tiled: &'a Tiled) -> Reader<'a> {
        let families = tiled.degrees.iter().map(|&degree| Family::new(degree));
        Reader { jets: self, tiled, families: families.collect() }
    }
}

pub(super) struct Reader<'a> {
    pub jets: &'a Jets,
    pub tiled: &'a Tiled,
    pub families: Vec<Family>,
}

impl Reader<'_> {
    fn locate(&self, points: &Points) -> Vec<usize> {
        let materials = self.tiled.materials.at(points);
        points
            .iter()
            .zip(materials)
            .map(|(point, material)| self.tiled.tiling.locate(point, material))
            .collect()
    }

    fn rows(&self, plan: &Plan, points: &Points, patches: &[usize]) -> Points {
        let values = self.values(plan, points, patches);
        let count = plan.wanted.len();
        let mut rows = Vec::with_capacity(2 * points.count() * points.dimension() + values.len());
        for (index, (point, &patch)) in points.iter().zip(patches).enumerate() {
            rows.extend(point);
            let start = rows.len();
            rows.extend(point);
            self.tiled.tiling.patches[patch].nudge(&mut rows[start..]);
            rows.extend(&values[index * count..][..count]);
        }
        Points::new(2 * points.dimension() + count, rows)
    }

    fn values(&self, plan: &Plan, points: &Points, patches: &[usize]) -> Vec<f64> {
        let Some((before, steps)) = &plan.last else {
            return self.uncorrected(&plan.wanted, points, patches);
        };
        let mut values = self.values(before, points, patches);
        self.applied(steps)
            .for_each(|step| self.correct(step, &plan.wanted, points, patches, &mut values));
        values
    }

    /// The corrections that these tiles take, at points and on grids alike.
    pub(super) fn applied<'s>(&self, steps: &'s [Step]) -> impl Iterator<Item = &'s Step> {
        let (elements, time) = (self.tiled.elements, self.jets.domain.time());
        steps.iter().filter(move |step| match elements {
            Elements::LeastSquares => true,
            Elements::Hybrid | Elements::Volumes | Elements::Fourier => step.correction.order == 0,
            Elements::CutHybrid => Some(step.correction.plane.axis) == time,
        })
    }

    /// Beyond a curve that cuts a patch, its polynomial meets no condition, and what it misses there is no error.
    /// `rows` are those of some points on a plane, each of one of the `patches`.
    pub(super) fn clear_outside_patches(
        &self,
        rows: &Points,
        patches: impl IntoIterator<Item = usize>,
        mismatches: &mut [f64],
    ) {
        let inputs = self.families.len();
        let nudged =
            Points::from_fn(inputs, rows.count(), |index, axis| rows.point(index)[inputs + axis]);
        let classes =
            self.jets.domain.in_shape(&nudged).into_iter().zip(self.tiled.materials.at(&nudged));
        let by_point = mismatches.chunks_mut((mismatches.len() / rows.count().max(1)).max(1));
        for ((mismatches, patch), (is_in, material)) in by_point.zip(patches).zip(classes) {
            if !is_in || material != self.tiled.tiling.patches[patch].material {
                mismatches.fill(0.0);
            }
        }
    }

    fn correct(
        &self,
        step: &Step,
        wanted: &Terms,
        points: &Points,
        patches: &[usize],
        values: &mut [f64],
    ) {
        let Correction { plane, other_end, .. } = &step.correction;
        let patch = |index: usize| &self.tiled.tiling.patches[patches[index]];
        // A patch of a separated solution spans many pieces of time, and the start reaches only through the first piece.
        let reach = self.tiled.separated.as_ref().and_then(|it| it.first_piece_along(plane.axis));
        let is_reached =
            |index: usize| reach.is_none_or(|it| points.point(index)[plane.axis] < it.high);
        let side = |index: usize| {
            plane.side_of(patch(index), points.point(index)).filter(|_| is_reached(index))
        };
        let touching =
            Vec::from_iter((0..points.count()).filter_map(|index| Some((index, side(index)?))));
        if touching.is_empty() {
            return;
        }
        let on_plane = points
            .filter(|index| side(index).is_some())
            .with_coordinate(plane.axis, plane.position);
        let touched = Vec::from_iter(touching.iter().map(|&(index, _)| patches[index]));
        let rows = self.rows(&step.needed, &on_plane, &touched);
        let mut mismatches = step.mismatches.evaluate(&rows);
        if let &Some(position) = other_end {
            let far = on_plane.with_coordinate(plane.axis, position);
            let there =
                step.mismatches.evaluate(&self.rows(&step.needed, &far, &self.locate(&far)));
            mismatches.iter_mut().zip(there).for_each(|(here, there)| *here -= there);
        }
        self.clear_outside_patches(&rows, touched, &mut mismatches);
        for (&(index, side), mismatches) in touching.iter().zip(mismatches.chunks(wanted.len())) {
            let distance = points.point(index)[plane.axis] - plane.position;
            let width = side * reach.unwrap_or(patch(index).bounds[plane.axis]).width();
            for ((value, &(_, derivative)), mismatch) in
                values[index * wanted.len()..].iter_mut().zip(wanted).zip(mismatches)
            {
                // The data may have no slope at a singular point, where the uncorrected slope serves.
                if mismatch.is_finite() && *mismatch != 0.0 {
                    *value -= mismatch
                        * step.correction.profile(
                            distance,
                            width,
                            derivative.order_along(plane.axis),
                        );
                }
            }
        }
    }

    fn uncorrected(&self, wanted: &Terms, points: &Points, patches: &[usize]) -> Vec<f64> {
        if let Some(separated) = &self.tiled.separated {
            return separated.on_tiles(&self.tiled.tiling, wanted, points, patches);
        }
        let tables = Vec::from_iter((0..self.families.len()).map(|axis| {
            let order = wanted.iter().map(|found| found.1.order_along(axis)).max().unwrap_or(0);
            self.table(axis, order, points, patches)
        }));
        let counts = Vec::from_iter(self.families.iter().map(Family::functions));
        let functions = self.tiled.functions();
        let all_counts = self.tiled.counts();
        let firsts = Vec::from_iter(
            points.iter().filter(|_| all_counts != counts).map(|point| self.first_functions(point)),
        );
        let shared = |index: usize| match index.checked_sub(1) {
            Some(last)
                if patches[last] == patches[index] && firsts.get(last) == firsts.get(index) =>
            {
                let pairs = points.point(last).iter().zip(points.point(index));
                Some(pairs.take_while(|(last, this)| last == this).count())
            }
            _ => None,
        };
        let (mut contraction, mut of_piece) = (Contraction::default(), Vec::new());
        let mut values = vec![0.0; points.count() * wanted.len()];
        for (term, &(unknown, derivative)) in wanted.iter().enumerate() {
            for (index, &patch) in patches.iter().enumerate() {
                let mut weights = &self.tiled.weights
                    [(patch * self.jets.unknowns + unknown.position()) * functions..][..functions];
                let shared = shared(index);
                if let Some(firsts) = firsts.get(index) {
                    if shared.is_none() {
                        of_piece.clear();
                        gather(weights, &all_counts, firsts, &counts, &mut of_piece);
                    }
                    weights = &of_piece;
                }
                let factor = |axis: usize, function: usize| {
                    tables[axis].row(derivative.order_along(axis) * counts[axis] + function)[index]
                };
                values[index * wanted.len() + term] =
                    contraction.sum(weights, &counts, shared.unwrap_or(0), factor);
            }
        }
        values
    }

    /// Along each input, where the functions of a point's piece start.
    fn first_functions(&self, point: &[f64]) -> Vec<usize> {
        let coordinates = point.len() - self.tiled.breaks.len();
        let first = |axis: usize| match axis.checked_sub(coordinates) {
            Some(range) => {
                piece_of(&self.tiled.breaks[range], point[axis]) * self.families[axis].functions()
            }
            None => 0,
        };
        (0..point.len()).map(first).collect()
    }

    /// An axis's functions at the points, with their derivatives by that input itself.
    fn table(&self, axis: usize, order: usize, points: &Points, patches: &[usize]) -> Matrix<f64> {
        let (family, values) = (&self.families[axis], points.iter().map(|point| point[axis]));
        if let Some(range) = (axis + self.jets.ranged.len()).checked_sub(points.dimension()) {
            let (breaks, values) = (&self.tiled.breaks[range], Vec::from_iter(values));
            let pieces =
                Scale::of_pieces(&self.jets.ranged[range], breaks, self.tiled.degrees[axis]);
            let scales =
                Vec::from_iter(values.iter().map(|&value| pieces[piece_of(breaks, value)]));
            return family.at_values(&values, &scales, order);
        }
        let in_patch = |(value, &patch): (f64, &usize)| {
            let patch = &self.tiled.tiling.patches[patch];
            (patch.place_of(axis, value), 2.0 / patch.bounds[axis].width())
        };
        let (places, rates): (Vec<_>, Vec<_>) = values.zip(patches).map(in_patch).unzip();
        family.at_rates(&places, &rates, order)
    }
}

/// Copies a block out of a grid of this shape.
fn gather(grid: &[f64], shape: &[usize], firsts: &[usize], counts: &[usize], block: &mut Vec<f64>) {
    if shape == counts {
        return block.extend(grid);
    }
    for part in grid.chunks(grid.len() / shape[0]).skip(firsts[0]).take(counts[0]) {
        gather(part, &shape[1..], &firsts[1..], &counts[1..], block);
    }
}
