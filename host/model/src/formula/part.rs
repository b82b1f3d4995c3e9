//! One nonlocal term of a formula, and which method takes it.

use std::collections::HashMap;

use hcpinn_problem::Domain;
use hcpinn_problem::expr::{Graph, Interval, Nonlocal, Over, Program};
use hcpinn_problem::points::Points;
use rayon::prelude::*;

use super::by_cells::ByCells;
use super::line::{Body, LinePlan};
use super::scan::Scan;
use super::{Formula, Setting, Source, Terms, breaks, column_of, variables};

/// What stands for a point at infinity.
const FARTHEST: f64 = 1e100;

/// A nonlocal term.
pub struct Part<R> {
    pub(super) body: Formula<R>,
    /// As `classes_of_solution` gives them, if there are any.
    pub(super) classes: Option<Formula<R>>,
    /// From a whole point: where it is taken, or the limits.
    pub(super) places: Program,
    /// What else of that point it depends on.
    passed: Vec<usize>,
    /// All of that point that it depends on.
    pub(super) variables: Vec<usize>,
    pub(super) taken: Taken,
    /// If it may go cell by cell, in the place of its lines.
    by_cells: Option<Box<ByCells>>,
}

pub(super) enum Taken {
    At(Vec<usize>),
    Along(Box<LinePlan>),
    Largest(Box<ByCells>),
    Scanned(Box<Scan>),
}

impl<R: Sync> Part<R> {
    pub fn new(
        graph: &Graph,
        domain: &Domain,
        nonlocal: &Nonlocal,
        reader: &dyn Fn(Terms) -> R,
    ) -> Self {
        Self::within(0, graph, domain, nonlocal, reader)
    }

    pub(super) fn within(
        outer_lines: usize,
        graph: &Graph,
        domain: &Domain,
        nonlocal: &Nonlocal,
        reader: &dyn Fn(Terms) -> R,
    ) -> Self {
        if let Over::Mesh(over) = &nonlocal.over {
            // It is the same at any point of space, so it is read at one.
            let corner = domain.axes[..over.dimension].iter().map(|axis| graph.constant(axis.low));
            let (body, over) = (
                graph.over_mesh(nonlocal.body, over.clone()),
                Over::Point(corner.enumerate().collect()),
            );
            return Self::within(outer_lines, graph, domain, &Nonlocal { body, over }, reader);
        }
        let round_the_body = outer_lines + usize::from(matches!(nonlocal.over, Over::Line(_)));
        let inputs = domain.dimension();
        let classes = breaks::classes_of_solution(graph, domain, nonlocal);
        let mut depends_on = graph.passed_into(nonlocal, inputs);
        depends_on
            .extend(nonlocal.places().into_iter().flat_map(|it| graph.variables_of(it, inputs)));
        Self {
            variables: depends_on.into_iter().filter_map(|leaf| column_of(leaf, inputs)).collect(),
            by_cells: ByCells::of_integral(graph, domain, nonlocal).map(Box::new),
            classes: (!classes.is_empty())
                .then(|| Formula::within(round_the_body, graph, domain, &classes, reader)),
            body: Formula::within(round_the_body, graph, domain, &[nonlocal.body], reader),
            places: graph.compile(&nonlocal.places(), &variables(graph, inputs)),
            passed: graph
                .passed_into(nonlocal, inputs)
                .into_iter()
                .filter_map(|leaf| column_of(leaf, inputs))
                .collect(),
            taken: match &nonlocal.over {
                Over::Point(held) => Taken::At(held.iter().map(|held| held.0).collect()),
                Over::Line(line) => Taken::Along(Box::new(LinePlan::new(
                    graph,
                    domain,
                    nonlocal,
                    line,
                    outer_lines,
                ))),
                Over::Search(search) => Taken::Largest(Box::new(ByCells::of_search(
                    graph,
                    domain,
                    nonlocal.body,
                    &search.lines,
                ))),
                Over::Scan(line, sought) => {
                    Taken::Scanned(Box::new(Scan::new(graph, domain, nonlocal, line, *sought)))
                }
                Over::Mesh(_) => unreachable!("it has been read as a value at a point"),
            },
        }
    }

    /// An integral counts only the part of its line that is in the `window`. Points that ask the same are served once.
    pub fn evaluate(
        &self,
        source: &impl Source<Reader = R>,
        setting: Setting,
        points: &Points,
        window: Interval,
    ) -> Vec<f64> {
        let whole = Points::from_fn(self.places.inputs, points.count(), |index, column| {
            setting.variable(points.point(index), column)
        });
        let mut all_places = self.places.evaluate(&whole);
        all_places.iter_mut().for_each(|place| *place = place.clamp(window.low, window.high));
        let mut distinct = Points::new(whole.dimension(), Vec::new());
        let mut places = Vec::new();
        let mut seen = HashMap::new();
        let of_point = |(point, place): (&[f64], &[f64])| {
            let key = Vec::from_iter(
                self.passed
                    .iter()
                    .map(|&column| &point[column])
                    .chain(place)
                    .map(|value| value.to_bits()),
            );
            *seen.entry(key).or_insert_with(|| {
                distinct.extend(point);
                places.extend(place);
                distinct.count() - 1
            })
        };
        let distinct_indices = Vec::from_iter(
            whole.iter().zip(all_places.chunks(self.places.outputs.len())).map(of_point),
        );
        let each = |of: &(dyn Fn(&[f64]) -> f64 + Sync)| -> Vec<f64> {
            (0..distinct.count()).into_par_iter().map(|index| of(distinct.point(index))).collect()
        };
        let by_cells = self
            .by_cells
            .as_ref()
            .filter(|plan| window == Interval::ANY && plan.suits(source, setting.domain));
        let values = match (&self.taken, by_cells) {
            (_, Some(plan)) => each(&|point| self.integral_by_cells(plan, source, setting, point)),
            (Taken::Largest(plan), _) => each(&|point| {
                self.search(plan, source, setting, point)
                    .map_or(f64::NEG_INFINITY, |peak| peak.value)
            }),
            (Taken::At(axes), _) => {
                for (point, place) in distinct.iter_mut().zip(places.chunks(axes.len())) {
                    axes.iter().zip(place).for_each(|(&axis, value): (_, &f64)| {
                        point[axis] = value.clamp(-FARTHEST, FARTHEST)
                    });
                }
                self.body.evaluate(source, setting, &distinct)
            }
            (Taken::Scanned(scan), _) => each(&|point| {
                let body = |points: &Points| self.body.evaluate(source, setting, points);
                let amounts = |points: &Points| source.amounts(self.body.a_reader(), points);
                scan.through(
                    point,
                    (&body, &amounts),
                    &|axis, region| source.cuts(axis, region),
                    setting,
                )
            }),
            (Taken::Along(plan), _) => {
                let body = |points: &Points| self.body.evaluate(source, setting, points);
                self.along(plan, &body, source, setting, &distinct, places.as_chunks().0)
            }
        };
        distinct_indices.into_iter().map(|index| values[index]).collect()
    }

    pub(super) fn along(
        &self,
        plan: &LinePlan,
        body: Body,
        source: &impl Source<Reader = R>,
        setting: Setting,
        points: &Points,
        limits: &[[f64; 2]],
    ) -> Vec<f64> {
        let classes = (self.classes.as_ref())
            .map(|classes| move |points: &Points| classes.evaluate(source, setting, points));
        let classes = classes.as_ref().map(|classes| classes as breaks::Classes);
        plan.evaluate(
            body,
            classes,
            &|axis, region| source.cuts(axis, region),
            setting,
            points,
            limits,
        )
    }
}
