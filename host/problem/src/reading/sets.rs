//! From inequalities to sets: takes `min`, `max` and `abs` apart, and makes surfaces that coincide one.

use hcpinn_core::{Binary, Unary};

use crate::document::Value;
use crate::domain::{Domain, Level, Role, Set, Side, Surface, TOUCHING, sampling};
use crate::error::{Place, Result, Text};
use crate::expr::{Derivative, Expr, Graph, Interval, Leaf, Node};
use crate::format::rounded;
use crate::interfaces::changes;
use crate::points::Points;
use crate::scope::{Clause, Comparison, Scope};

/// With their copies, and with `min`, `max` and `abs` taken apart.
pub(super) const MOST_INEQUALITIES: usize = 4000;
const MOST_CURVED: usize = 400;
/// How many points tell curved surfaces apart.
const PROBES: usize = 16;

/// Each entry of an `inside`.
pub(super) fn read_inside(
    value: &Value,
    scope: &Scope,
    the_box: &Domain,
) -> Result<Vec<(Text, Clause)>> {
    let graph = &scope.graph;
    let read = |entry: &Value| {
        let text = entry.text()?;
        let clause = scope.inequalities(&text)?;
        let is_placed = |level| {
            let varies = |axis: usize| {
                the_box.axes[axis].role != Role::Parameter && graph.varies_along(level, axis)
            };
            graph.is_known(level) && (0..the_box.dimension()).any(varies)
        };
        if !clause.comparisons().into_iter().all(|sides| is_placed(level_of(graph, sides))) {
            let error = text.error("this inequality does not describe a part of the box");
            return Err(error.help("it must hold a coordinate, and no unknown or fitted parameter"));
        }
        Ok((text, clause))
    };
    value.one_or_many().iter().map(read).collect()
}

/// The larger side less the smaller. A root that is compared with a number goes, for its kink at zero.
pub(super) fn level_of(graph: &Graph, &Comparison { smaller, larger, .. }: &Comparison) -> Expr {
    let is_positive = |side| graph.as_constant(side).is_some_and(|value| value > 0.0);
    match (graph.node(smaller), graph.node(larger)) {
        (Node::Unary(Unary::Sqrt, square), _) if is_positive(larger) => {
            graph.sub(graph.mul(larger, larger), square)
        }
        (_, Node::Unary(Unary::Sqrt, square)) if is_positive(smaller) => {
            graph.sub(square, graph.mul(smaller, smaller))
        }
        _ => graph.sub(larger, smaller),
    }
}

/// The larger or the smaller of two branches.
pub(super) struct Kink {
    whole: Expr,
    branches: [Expr; 2],
    takes_the_larger: bool,
}

impl Kink {
    pub fn outermost(graph: &Graph, level: Expr) -> Option<Self> {
        graph.walk(&[level]).into_iter().rev().find_map(|whole| {
            let (branches, takes_the_larger) = match graph.node(whole) {
                Node::Binary(Binary::Min, a, b) => ([a, b], false),
                Node::Binary(Binary::Max, a, b) => ([a, b], true),
                Node::Unary(Unary::Abs, a) => ([a, graph.neg(a)], true),
                _ => return None,
            };
            Some(Self { whole, branches, takes_the_larger })
        })
    }

    fn replaced(&self, graph: &Graph, level: Expr, value: Expr) -> Expr {
        graph.replace(level, |part| (part == self.whole).then_some(value))
    }
}

pub(super) struct Builder<'a> {
    graph: &'a Graph,
    the_box: &'a Domain,
    pub surfaces: Vec<Surface>,
    /// Each curved surface, with some points on it.
    curved: Vec<(usize, Points)>,
    probes: Points,
    inequalities: usize,
}

impl<'a> Builder<'a> {
    pub fn new(graph: &'a Graph, the_box: &'a Domain) -> Self {
        let probes = sampling::in_box(the_box, PROBES);
        Self { graph, the_box, surfaces: Vec::new(), curved: Vec::new(), probes, inequalities: 0 }
    }

    pub fn set(&mut self, clause: &Clause, place: &Place) -> Result<Set> {
        let mut each = |clauses: &[Clause]| {
            clauses.iter().map(|clause| self.set(clause, place)).collect::<Result<Vec<_>>>()
        };
        Ok(match clause {
            Clause::All(clauses) => Set::all(each(clauses)?),
            Clause::Any(clauses) => Set::any(each(clauses)?),
            Clause::Not(clause) => self.set(clause, place)?.complement(),
            Clause::Less(sides) => {
                self.where_positive(level_of(self.graph, sides), &sides.equation, place)?
            }
        })
    }

    fn where_positive(&mut self, level: Expr, name: &str, place: &Place) -> Result<Set> {
        let graph = self.graph;
        self.inequalities += 1;
        if self.inequalities > MOST_INEQUALITIES || self.curved.len() > MOST_CURVED {
            let error = place.error(format!(
                "a part has at most {MOST_INEQUALITIES} inequalities, and {MOST_CURVED} curved surfaces"
            ));
            return Err(error.help("each copy counts, and each branch of `min`, `max` and `abs`; use the part's symmetry, and solve a piece of it"));
        }
        if let Some(kink) = Kink::outermost(graph, level) {
            return self.taken_apart(level, &kink, name, place);
        }
        match Vec::from_iter(graph.leaves(&[level]))[..] {
            [] => Ok(Set::constant(graph.as_constant(level).is_some_and(|value| value > 0.0))),
            [Leaf::Input(axis)] if axis < self.the_box.coordinates() => self.layers(level, axis),
            _ => Ok(self.curved_side(level, name)),
        }
    }

    fn taken_apart(&mut self, level: Expr, kink: &Kink, name: &str, place: &Place) -> Result<Set> {
        let graph = self.graph;
        let [a, b] = kink.branches;
        let mut of_branch =
            |branch| self.where_positive(kink.replaced(graph, level, branch), name, place);
        let (first, second) = (of_branch(a)?, of_branch(b)?);
        let mark = Leaf::Channel(0);
        let slope = graph.partial(kink.replaced(graph, level, graph.leaf(mark)), mark);
        Ok(match graph.as_constant(slope) {
            Some(slope) if (slope > 0.0) == kink.takes_the_larger => Set::any([first, second]),
            Some(_) => Set::all([first, second]),
            None => {
                let lead = if kink.takes_the_larger { graph.sub(a, b) } else { graph.sub(b, a) };
                let takes_first = self.where_positive(lead, name, place)?;
                let otherwise = Set::all([takes_first.complement(), second]);
                Set::any([Set::all([takes_first, first]), otherwise])
            }
        })
    }

    /// Where a level of one coordinate is positive.
    fn layers(&mut self, level: Expr, axis: usize) -> Result<Set> {
        let graph = self.graph;
        if let Some((_, at)) = graph.plane_of(level) {
            let slope = graph.as_constant(graph.derivative(level, Derivative::First(axis)));
            let above = self.above(axis, at);
            return Ok(if slope > Some(0.0) { above } else { above.complement() });
        }
        let range = &self.the_box.axes[axis];
        if range.open.is_some() {
            return Ok(self.curved_side(level, &graph.label(level).unwrap_or_default()));
        }
        let mut ends = changes(graph, level, axis, self.the_box)?;
        ends.extend([range.low, range.high]);
        ends.sort_by(f64::total_cmp);
        let is_positive = |ends: &&[f64]| {
            let middle = graph.restrict(level, axis, (ends[0] + ends[1]) / 2.0);
            graph.as_constant(middle).is_some_and(|value| value > 0.0)
        };
        Ok(Set::any(ends.windows(2).filter(is_positive).map(|ends| {
            Set::all([self.above(axis, ends[0]), self.above(axis, ends[1]).complement()])
        })))
    }

    /// A plane at an end of the box, or beyond it, divides nothing.
    fn above(&mut self, axis: usize, at: f64) -> Set {
        let range = &self.the_box.axes[axis];
        let Interval { low, high } = range.whole();
        if at <= low + range.slack() || at >= high - range.slack() {
            return Set::constant(at <= low + range.slack());
        }
        let is_the_same = |surface: &Surface| {
            surface.plane.is_some_and(|old| old.0 == axis && (old.1 - at).abs() <= range.slack())
        };
        let surface = self.surfaces.iter().position(is_the_same).unwrap_or_else(|| {
            let level = self.graph.sub(self.graph.input(axis), self.graph.constant(at));
            self.surfaces.push(Surface {
                name: format!("{} = {}", range.name, rounded(at, 12)),
                level: Level::new(self.graph, level, self.the_box),
                plane: Some((axis, at)),
                axes: vec![axis],
            });
            self.surfaces.len() - 1
        });
        Set::Side(Side { surface, is_positive: true })
    }

    fn curved_side(&mut self, expr: Expr, name: &str) -> Set {
        let (graph, the_box) = (self.graph, self.the_box);
        let level = Level::new(graph, expr, the_box);
        let mut zeros = self.probes.clone();
        level.project(&mut zeros);
        let misses = level.distances(&zeros);
        let zeros = zeros.filter(|index| misses[index].abs() < TOUCHING);
        let holds = |level: &Level, points: &Points| {
            points.count() > 0 && level.distances(points).iter().all(|miss| miss.abs() < TOUCHING)
        };
        let mut inner = zeros.clone();
        level.step_in(&mut inner, 100.0 * TOUCHING);
        for (surface, on_it) in &self.curved {
            let other = &self.surfaces[*surface].level;
            if holds(other, &zeros.part(0..zeros.count().min(1)))
                && holds(other, &zeros)
                && holds(&level, on_it)
            {
                let is_positive = other.distances(&inner)[0] > 0.0;
                return Set::Side(Side { surface: *surface, is_positive });
            }
        }
        let slopes = graph.values(the_box.steepness(graph, expr), &zeros);
        let steepest = slopes.into_iter().filter(|slope| slope.is_normal()).reduce(f64::max);
        // Never the level as written, so that an `if` across the same surface stays a switch of its own.
        let steepest = steepest.filter(|&slope| slope != 1.0).unwrap_or(1f64.next_up());
        self.curved.push((self.surfaces.len(), zeros));
        self.surfaces.push(Surface {
            name: name.into(),
            level: Level::new(graph, graph.div(expr, graph.constant(steepest)), the_box),
            plane: None,
            axes: (0..the_box.dimension()).filter(|&axis| graph.varies_along(expr, axis)).collect(),
        });
        Set::Side(Side { surface: self.surfaces.len() - 1, is_positive: true })
    }
}
