//! A solution on one grid, and how it compares with that on the grid before.

use hcpinn_model::tiled::Tiled;
use hcpinn_problem::expr::Interval;

use crate::weights::Spread;
use crate::work::Ending;

pub struct Gridded {
    pub tiled: Tiled,
    /// Along each axis of space.
    pub nodes: Vec<Vec<f64>>,
    /// The relative error that its steps and its storing were chosen for.
    pub aim: f64,
    /// What it may share with a coarser one, so that no difference shows it.
    pub least_error: f64,
    /// The values that each unknown takes, and then each rate that is stepped.
    pub spans: Vec<Interval>,
    /// When and why it ended too soon.
    pub ended: Option<(f64, Ending)>,
}

impl Gridded {
    pub fn points(&self) -> usize {
        self.nodes.iter().map(Vec::len).product()
    }
}

pub struct Level {
    pub solved: Gridded,
    pub work: f64,
    pub spreads: Vec<Spread>,
    /// From the level before, for the worst unknown: in the mean, and at most. It is infinite where there is none to compare with.
    pub difference: f64,
    pub largest_difference: f64,
    pub coarser_aim: f64,
    pub coarser_difference: f64,
    pub worst_place: Vec<f64>,
}
