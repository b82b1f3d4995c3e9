//! The nonlocal terms that are plain numbers, such as a region's volume or its mean temperature.

use hcpinn_model::formula::{Formula, Setting};
use hcpinn_model::tiled::{Elements, Jets, OnTiles, TileReader, Tiled};
use hcpinn_problem::expr::{Expr, Leaf};
use hcpinn_problem::points::Points;
use hcpinn_problem::{Domain, Problem, sampling};

pub struct Totals {
    pub leaves: Vec<Expr>,
    /// Those that hold an unknown, by their places among all.
    pub of_the_solution: Vec<usize>,
    /// Whether any varies with time, and whether all are linear in the unknowns and hold neither that nor a range.
    pub varies: bool,
    pub superposes: bool,
    formula: Formula<TileReader>,
}

impl Totals {
    /// Those of some relations, if they have any. Or else what keeps their nonlocal terms from being totals.
    pub fn of(problem: &Problem, relations: &[Expr]) -> Result<Option<Self>, &'static str> {
        let (graph, domain) = (problem.graph(), &problem.domain);
        let leaves = Vec::from_iter(graph.nonlocals_in(relations).into_iter().map(|found| found.0));
        let is_fitted = |leaf: &Leaf| matches!(leaf, Leaf::Fitted(_));
        let first_input = leaves.iter().flat_map(|&leaf| problem.inputs_of(leaf)).min();
        let terms = graph.derivatives_in(&graph.with_bodies(&leaves));
        if leaves.is_empty() {
            return Ok(None);
        } else if first_input.is_some_and(|axis| axis < domain.coordinates()) {
            return Err("a nonlocal term that varies from place to place");
        } else if first_input.is_some() && problem.starts.is_empty() {
            return Err("a nonlocal term that varies with a range");
        } else if terms.iter().any(|term| term.1.order_along(domain.coordinates()) > 0) {
            return Err("a nonlocal term that holds a rate");
        } else if graph.reads_along(&leaves, domain.coordinates()) {
            return Err("a nonlocal term that reads other times, or other values of a range");
        } else if domain.mesh().is_some()
            && graph.leaves(&graph.with_bodies(&leaves)).iter().any(is_fitted)
        {
            return Err("a fitted parameter in a nonlocal term");
        }
        let holds_an_unknown =
            |&index: &usize| !graph.derivatives_in(&graph.with_bodies(&[leaves[index]])).is_empty();
        let of_the_solution = (0..leaves.len()).filter(holds_an_unknown).collect();
        let is_ranged =
            |leaf: &Leaf| matches!(*leaf, Leaf::Input(axis) if axis >= domain.coordinates());
        let superposes = graph.is_linear(&leaves)
            && !graph.leaves(&graph.with_bodies(&leaves)).iter().any(is_ranged);
        Ok(Some(Self {
            formula: formula(problem, &leaves),
            leaves,
            of_the_solution,
            varies: first_input.is_some(),
            superposes,
        }))
    }

    /// `tiled` has only the axes of space, and is the solution for these values of the others.
    pub fn values(&self, tiled: Tiled, domain: &Domain, [ranged, fitted]: [&[f64]; 2]) -> Vec<f64> {
        let (tiled, point) = with_all_axes(tiled, domain, ranged);
        let setting = Setting { domain, fitted, tolerance: 0.0, is_check: false };
        self.formula.evaluate(&OnTiles { tiled: &tiled, axes: &domain.axes }, setting, &point)
    }
}

pub fn formula(problem: &Problem, roots: &[Expr]) -> Formula<TileReader> {
    Formula::new(problem.graph(), &problem.domain, roots, &|terms| {
        TileReader::new(problem, problem, terms, Jets::new)
    })
}

/// A solution in space as one that is the same for all values of the other axes, and a point at which those have these values.
pub fn with_all_axes(mut tiled: Tiled, domain: &Domain, ranged: &[f64]) -> (Tiled, Points) {
    let mut point = sampling::centre(domain);
    for (axis, &value) in (domain.coordinates()..).zip(ranged) {
        point = point.with_coordinate(axis, value);
        tiled.degrees.push(0);
        tiled.breaks.push(Vec::new());
    }
    // What is built in would vary with time.
    if !ranged.is_empty() && tiled.mesh.is_none() {
        tiled.elements = Elements::CutHybrid;
    }
    tiled.materials.0.inputs = domain.dimension();
    (tiled, point)
}
