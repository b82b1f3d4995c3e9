//! The values of the nonlocal terms at a system's points.

use hcpinn_model::formula::{Setting, Source};
use hcpinn_model::tiled::{OnTiles, TileReader, Tiled};
use hcpinn_problem::expr::Interval;
use hcpinn_problem::points::Points;

use super::system::{ByBlock, System};
use crate::ranges::Instance;
use crate::refinement::{Slab, assemble};
use crate::statement::{NonlocalTerm, Relations};
use crate::weights::Weights;

/// What reading the unknowns at one point counts as, beside ten multiply-adds for each weight.
const WORK_A_POINT: usize = 8000;

/// Of an integral, beside the tolerance.
const ACCURACY: f64 = 1e-3;

/// For each block, each such term at each point.
pub type Values = ByBlock<Vec<Vec<f64>>>;

/// The slabs before one, for one instance.
pub struct Past {
    tiled: Tiled,
    axis: usize,
    /// The time before the slab and the rest, in the user's coordinate.
    before: Interval,
    since: Interval,
    /// What the memories have gathered.
    settled: Values,
}

impl Past {
    pub fn new(
        system: &System,
        earlier: &[Slab],
        index: usize,
        instance: &Instance,
    ) -> Option<Self> {
        let statement = system.statement;
        let last = earlier.last().filter(|_| statement.is_nonlocal())?;
        let axis = statement.evolution?.axis;
        let span = system.layout.bounds[axis];
        let is_forward = last.layout.bounds[axis].high == span.low;
        let start =
            statement.written.axes[axis].of_tiles(if is_forward { span.low } else { span.high });
        let [below, above] =
            [f64::NEG_INFINITY, f64::INFINITY].map(|end| Interval::of([start, end]));
        let (before, since) = if is_forward { (below, above) } else { (above, below) };
        let slabs = earlier.iter().map(|slab| (&slab.layout, slab.weights[index].concat()));
        let tiled = assemble(statement, slabs.collect(), &system.basis.degrees);
        let source = SoFar { system, present: &tiled, past: None };
        let settled =
            of_each_term(system, instance, &source, |term| term.is_a_memory.then_some(before));
        Some(Self { tiled, axis, before, since, settled })
    }
}

/// Empty lists if there are no such terms.
pub fn values(
    system: &System,
    instance: &Instance,
    past: Option<&Past>,
    weights: &Weights,
) -> Values {
    if !system.statement.is_nonlocal() {
        return system.blocks.each.iter().map(|blocks| vec![Vec::new(); blocks.len()]).collect();
    }
    let present =
        assemble(system.statement, vec![(system.layout, weights.concat())], &system.basis.degrees);
    let window = |term: &NonlocalTerm| {
        Some(past.filter(|_| term.is_a_memory).map_or(Interval::ANY, |past| past.since))
    };
    let mut values =
        of_each_term(system, instance, &SoFar { system, present: &present, past }, window);
    let settled = past.iter().flat_map(|past| past.settled.iter().flatten().flatten().flatten());
    values
        .iter_mut()
        .flatten()
        .flatten()
        .flatten()
        .zip(settled)
        .for_each(|(value, settled)| *value += settled);
    values
}

/// A term with no window is zero. All the blocks of some relations go together, so that what they share is found once.
fn of_each_term(
    system: &System,
    instance: &Instance,
    source: &SoFar,
    window: impl Fn(&NonlocalTerm) -> Option<Interval>,
) -> Values {
    let statement = system.statement;
    let domain = &statement.written;
    let setting = Setting {
        domain,
        fitted: &instance.fitted,
        tolerance: ACCURACY * system.tolerance,
        is_check: system.is_check,
    };
    let mut values: Values =
        system.blocks.each.iter().map(|blocks| vec![Vec::new(); blocks.len()]).collect();
    for relations in statement.all_relations().filter(|relations| !relations.nonlocal.is_empty()) {
        let is_chosen = |other: &Relations| std::ptr::eq(other, relations);
        let mut points = Points::new(domain.dimension(), Vec::new());
        for block in system.blocks.each.iter().flatten().filter(|block| is_chosen(block.relations))
        {
            let located = &block.located.points;
            points.append(&Points::from_fn(
                domain.dimension(),
                block.sample.count(),
                |index, axis| match located.get(axis) {
                    Some(places) => domain.axes[axis].of_tiles(places[index]),
                    None => instance.ranged[axis - located.len()],
                },
            ));
        }
        for term in &relations.nonlocal {
            let found = window(term).map_or(vec![0.0; points.count()], |window| {
                term.part.evaluate(source, setting, &points, window)
            });
            let mut found = found.into_iter();
            let each = system.blocks.each.iter().flatten().zip(values.iter_mut().flatten());
            for (block, terms) in each.filter(|(block, _)| is_chosen(block.relations)) {
                terms.push(found.by_ref().take(block.sample.count()).collect());
            }
        }
    }
    values
}

/// The solution as it stands.
struct SoFar<'a> {
    system: &'a System<'a>,
    present: &'a Tiled,
    past: Option<&'a Past>,
}

impl<'a> SoFar<'a> {
    fn on(&self, tiled: &'a Tiled) -> OnTiles<'a> {
        OnTiles { tiled, axes: &self.system.statement.written.axes }
    }
}

impl Source for SoFar<'_> {
    type Reader = TileReader;

    fn rows(&self, reader: &TileReader, points: &Points) -> Points {
        self.system
            .work
            .add((points.count() * (WORK_A_POINT + 10 * self.present.functions())) as f64);
        // One solve can take minutes of integrals. Values that are no numbers end them, and the solve with them.
        if self.system.watcher.is_interrupted() {
            let width = self.on(self.present).rows(reader, &points.part(0..0)).dimension();
            return Points::new(width, vec![f64::NAN; width * points.count()]);
        }
        let Some(past) = self.past else { return self.on(self.present).rows(reader, points) };
        let is_past = |index: usize| past.before.contains(points.point(index)[past.axis]);
        let both = [(self.present, false), (&past.tiled, true)].map(|(tiled, side)| {
            self.on(tiled).rows(reader, &points.filter(|index| is_past(index) == side))
        });
        let mut each = both.each_ref().map(Points::iter);
        let rows = (0..points.count()).filter_map(|index| each[usize::from(is_past(index))].next());
        Points::new(both[0].dimension(), rows.flatten().copied().collect())
    }

    fn cuts(&self, axis: usize, region: &[Interval]) -> Vec<f64> {
        let mut cuts = self.on(self.present).cuts(axis, region);
        if let Some(past) = self.past.filter(|past| {
            region[past.axis].low.max(past.before.low)
                <= region[past.axis].high.min(past.before.high)
        }) {
            cuts.extend(self.on(&past.tiled).cuts(axis, region));
            cuts.extend(
                [past.since.low, past.since.high].into_iter().filter(|_| axis == past.axis),
            );
        }
        cuts
    }
}
