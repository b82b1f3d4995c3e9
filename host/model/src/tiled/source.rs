//! Tiles as a solution in the user's own coordinates, which differ from theirs along an unbounded axis.

use hcpinn_problem::expr::{Derivative, Interval, Program};
use hcpinn_problem::points::Points;
use hcpinn_problem::{Axis, Lowering, Problem};

use super::corrections::{Correction, stages};
use super::separated::Amounts;
use super::{Elements, Jets, Node, Tiled};
use crate::formula::{Grid, Resolution, Source, Terms, Tile, affine_factors};
use crate::on_mesh::MeshFormula;

#[derive(Clone, Copy)]
pub struct OnTiles<'a> {
    pub tiled: &'a Tiled,
    pub axes: &'a [Axis],
}

pub struct TileReader {
    jets: Jets,
    /// With an unbounded axis: from a row of the jets, and the point itself, to the terms.
    restored: Option<Program>,
    /// On a mesh, this reads them.
    on_mesh: Option<MeshFormula>,
    /// From the inputs: the functions of time in the values that are held, if building those in is affine.
    held_in_time: Option<Program>,
}

impl TileReader {
    /// `jets` reads terms of the `lowered` problem.
    pub fn new(
        problem: &Problem,
        lowered: &Problem,
        terms: Terms,
        jets: fn(&Problem, Terms) -> Jets,
    ) -> Self {
        let graph = problem.graph();
        if problem.domain.mesh().is_some() {
            let on_mesh = Some(MeshFormula::new(graph, &graph.coordinates_and(0, &terms)));
            return Self {
                jets: Jets::uncorrected(lowered, terms),
                restored: None,
                on_mesh,
                held_in_time: None,
            };
        } else if !problem.is_unbounded() {
            let held_in_time = held_in_time(lowered);
            return Self {
                jets: jets(lowered, terms),
                restored: None,
                on_mesh: None,
                held_in_time,
            };
        }
        let inputs = problem.domain.dimension();
        let lowering = Lowering::of(problem);
        let beyond = Vec::from_iter((0..inputs).map(|axis| (axis, graph.input(2 * inputs + axis))));
        let roots = Vec::from_iter(terms.into_iter().map(|(unknown, derivative)| {
            let growth =
                graph.placed(graph.derivative(lowering.growth[unknown], derivative), &beyond);
            graph.add(growth, lowering.remainder(graph, unknown, derivative))
        }));
        let needed = graph.derivatives_in(&roots);
        let mut columns = graph.coordinates_and(2 * inputs, &needed);
        columns.extend(beyond.iter().map(|held| held.1));
        Self {
            restored: Some(graph.compile(&roots, &columns)),
            jets: jets(lowered, needed),
            on_mesh: None,
            held_in_time: None,
        }
    }
}

/// A sum of fields takes only the corrections of a value. On a line, an integral is quick without this.
fn held_in_time(problem: &Problem) -> Option<Program> {
    let (graph, domain) = (problem.graph(), &problem.domain);
    let time = domain.time().filter(|_| domain.coordinates() > 2)?;
    let of_values =
        stages(problem).into_iter().flatten().filter(|it| it.order == 0 && it.plane.axis != time);
    let on_its_plane =
        |it: Correction| graph.restrict(it.mismatch, it.plane.axis, it.plane.position);
    let factors = affine_factors(graph, domain, &Vec::from_iter(of_values.map(on_its_plane)))?;
    Some(graph.compile(&factors, &graph.coordinates(domain.dimension())))
}

impl Source for OnTiles<'_> {
    type Reader = TileReader;

    fn rows(&self, reader: &TileReader, points: &Points) -> Points {
        if let Some(formula) = &reader.on_mesh {
            let terms = Points::new(formula.count(), formula.evaluate(self.tiled, false, points));
            let rows =
                points.iter().zip(terms.iter()).flat_map(|(point, terms)| [point, point, terms]);
            return Points::new(
                2 * points.dimension() + formula.count(),
                rows.flatten().copied().collect(),
            );
        }
        let Some(restored) = &reader.restored else { return reader.jets.rows(self.tiled, points) };
        let inputs = points.dimension();
        let places = Points::from_fn(inputs, points.count(), |index, axis| {
            self.axes[axis].to_tiles(points.point(index)[axis])
        });
        let rows = reader.jets.rows(self.tiled, &places);
        let both = rows.iter().zip(points.iter()).flat_map(|(row, point)| row.iter().chain(point));
        let terms = restored.evaluate(&Points::new(restored.inputs, both.copied().collect()));
        let count = restored.outputs.len();
        Points::from_fn(2 * inputs + count, points.count(), |index, column| match column / inputs {
            0 => points.point(index)[column],
            1 if places.point(index)[column - inputs].abs() == 1.0
                && self.axes[column - inputs].open.is_some() =>
            {
                points.point(index)[column - inputs]
            }
            1 => self.axes[column - inputs].of_tiles(rows.point(index)[column]),
            _ => terms[index * count + column - 2 * inputs],
        })
    }

    fn rows_on_grids(&self, reader: &TileReader, grids: &[&Grid], inputs: usize) -> Points {
        match reader.restored {
            Some(_) => self.rows(reader, &Grid::points(grids, inputs)),
            None => reader.jets.rows_on_grids(self.tiled, grids),
        }
    }

    fn on_mesh(&self) -> Option<&Tiled> {
        self.tiled.mesh.as_ref().map(|_| self.tiled)
    }

    fn resolution(&self) -> Option<Resolution> {
        let in_space =
            self.axes.iter().zip(&self.tiled.degrees).filter(|(axis, _)| axis.is_spatial());
        let degree = in_space.map(|(_, &degree)| degree).max()?;
        let follow_curves = self.tiled.elements == Elements::CutHybrid;
        Some(Resolution {
            patches: self.tiled.tiling.patches.len(),
            follow_curves,
            are_separated: self.tiled.separated.is_some(),
            degree,
        })
    }

    fn tiles(&self, region: &[Interval]) -> Vec<Tile> {
        let (mut pending, mut tiles) = (vec![(0, region.to_vec(), None)], Vec::new());
        while let Some((node, mut bounds, on_a_cut)) = pending.pop() {
            match &self.tiled.tiling.nodes[node] {
                &Node::Cut { axis, at, high } => {
                    let (at, span) = (self.axes[axis].of_tiles(at), bounds[axis]);
                    if span.low >= at {
                        pending.push((
                            high,
                            bounds,
                            on_a_cut.or((span.high == at).then_some(axis)),
                        ));
                        continue;
                    } else if span.high > at {
                        let mut above = bounds.clone();
                        (bounds[axis].high, above[axis].low) = (at, at);
                        pending.push((high, above, on_a_cut));
                    }
                    pending.push((node + 1, bounds, on_a_cut));
                }
                Node::Tile(patches) => match on_a_cut.filter(|_| patches.is_empty()) {
                    // A plane under an empty tile belongs to those below it.
                    Some(axis) => {
                        bounds[axis] = Interval::of([bounds[axis].low.next_down()]);
                        pending.push((0, bounds, None));
                    }
                    // An empty one may hold a sliver of the shape, which a patch beside it serves.
                    None => tiles.push(Tile { bounds, has_an_interface: patches.len() != 1 }),
                },
            }
        }
        tiles
    }

    fn interfaces(&self) -> Option<&Program> {
        let is_bounded = self.axes.iter().all(|axis| axis.open.is_none());
        Some(&self.tiled.materials.0).filter(|levels| is_bounded && levels.tables.is_empty())
    }

    fn amounts(&self, reader: Option<&TileReader>, points: &Points) -> Option<Points> {
        let (separated, time) =
            (self.tiled.separated.as_ref()?, self.axes.iter().position(Axis::is_time)?);
        separated.axis_of_windows(&self.tiled.tiling).is_none().then_some(())?;
        let inputs = Points::from_fn(self.axes.len(), points.count(), |index, axis| {
            points.point(index)[axis]
        });
        // The initial values are built into the first piece of time. Nothing is on a mesh.
        let (held, first_time) = match reader.filter(|_| self.tiled.mesh.is_none()) {
            Some(reader) => (
                reader.held_in_time.as_ref()?.evaluate(&inputs),
                separated.first_piece_along(time)?.high,
            ),
            None => (Vec::new(), f64::NEG_INFINITY),
        };
        let (table, count) =
            (Amounts::new(separated, &inputs, &[]), held.len() / points.count().max(1));
        let unknowns = 0..separated.unknowns.len();
        let width = count + unknowns.clone().map(|unknown| separated.rank(unknown)).sum::<usize>();
        let of_point = |index: usize| {
            let of_fields =
                unknowns.clone().flat_map(|unknown| table.at(index, unknown, Derivative::Value));
            match inputs.point(index)[time] < first_time {
                true => vec![f64::NAN; width],
                false => held[index * count..][..count].iter().copied().chain(of_fields).collect(),
            }
        };
        (width > 0).then(|| Points::new(width, (0..points.count()).flat_map(of_point).collect()))
    }

    fn cuts(&self, along: usize, region: &[Interval]) -> Vec<f64> {
        let mut pending = vec![0];
        let mut found = vec![self.axes[along].whole().low, self.axes[along].whole().high];
        found.extend(
            self.axes[along].open.iter().flat_map(|open| [open.horizons.low, open.horizons.high]),
        );
        let range = (along + self.tiled.breaks.len()).checked_sub(self.axes.len());
        found.extend(range.into_iter().flat_map(|range| &self.tiled.breaks[range]));
        let separated = self.tiled.separated.iter().flat_map(|separated| &separated.along);
        let time = separated.filter(|it| it.input == along && it.axis.is_time());
        found.extend(time.flat_map(|time| &time.breaks));
        while let Some(node) = pending.pop() {
            if let Node::Cut { axis, at, high } = self.tiled.tiling.nodes[node] {
                let at = self.axes[axis].of_tiles(at);
                pending.extend((region[axis].high >= at).then_some(high));
                pending.extend((region[axis].low < at).then_some(node + 1));
                found.extend((axis == along).then_some(at));
            }
        }
        found
    }
}
