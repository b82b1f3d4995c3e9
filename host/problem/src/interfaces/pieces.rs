//! Where a problem's expressions change from one piece to the next.

use hcpinn_core::{Binary, Unary};

use crate::domain::{Axis, BorderKind, Domain};
use crate::error::{Error, Result};
use crate::expr::{Derivative, Expr, Graph, Interval, Leaf, Node};
use crate::points::Points;
use crate::problem::Problem;

const MOST_PLANES: usize = 2000;
const MOST_CURVES: usize = 32;
/// How many smooth functions a level is taken apart into.
const MOST_BRANCHES: usize = 64;
/// How many stretches of an axis are searched for one switch's changes.
const MOST_STRETCHES: usize = 200 * MOST_PLANES;

#[derive(Clone, Default)]
pub struct Pieces {
    /// For each coordinate, the places strictly inside its range where something switches, in order.
    pub planes: Vec<Vec<f64>>,
    /// The same for the planes that integrals and maxima are over, or end at. With regions or a union, `planes` has them too.
    pub named_planes: Vec<Vec<f64>>,
    /// The switches of the equations that depend on several coordinates, as levels that change their sign.
    pub curves: Vec<Expr>,
    /// For each ranged parameter, the first value of each piece but the first.
    pub breaks: Vec<Vec<f64>>,
}

impl Pieces {
    pub fn of(problem: &Problem) -> Result<Self> {
        let graph = problem.graph();
        let domain = &problem.domain;
        let mut pieces = Self { planes: vec![Vec::new(); domain.dimension()], ..Self::default() };
        let mut in_equations = graph.switches(&problem.residuals);
        in_equations.extend(graph.switches(&Vec::from_iter(problem.start_values())));
        let mut on_sites = problem.conditions_on_their_sites();
        on_sites.extend(problem.start_values());
        on_sites.extend(problem.contacts.iter().flat_map(|contact| &contact.relations));
        pieces.named_planes = named_planes(problem);
        if let Some(regions) = problem.scope.regions.get() {
            let in_contacts = Vec::from_iter(problem.contacts.iter().flat_map(|it| it.sides));
            in_equations.extend(graph.switches(&in_contacts));
            for (index, surface) in regions.surfaces.list.iter().enumerate() {
                let level = surface.level.expr;
                match surface.plane {
                    Some((axis, at)) if regions.surfaces.axes[axis].open.is_none() => {
                        pieces.planes[axis].push(at);
                        in_equations.remove(&level);
                    }
                    None if in_equations.contains(&level) && !regions.is_interface(index) => {
                        in_equations.remove(&level);
                    }
                    _ => {}
                }
            }
            pieces
                .planes
                .iter_mut()
                .zip(&pieces.named_planes)
                .for_each(|(all, named)| all.extend(named));
        }
        for (origins, argument) in
            graph.searches_in(&[problem.residuals.to_vec(), on_sites.clone()].concat())
        {
            if let Some(axis) = only_input(graph, argument) {
                pieces.planes[axis].extend(rows_along(graph, origins, argument, axis, domain)?);
            }
        }
        for &switch in in_equations.union(&graph.switches(&on_sites)) {
            for level in flat_parts(graph, switch) {
                match (only_input(graph, level), domain.fixed_axes(graph, level).as_deref()) {
                    (Some(axis), _) => {
                        pieces.planes[axis].extend(changes(graph, level, axis, domain)?)
                    }
                    (_, Some([_, _, ..])) if in_equations.contains(&switch) => {
                        pieces.add_curve(graph, level, domain)
                    }
                    _ => {}
                }
            }
        }
        pieces.planes.iter_mut().zip(&domain.axes).for_each(|(planes, axis)| tidy(planes, axis));
        pieces.breaks = pieces.planes.split_off(domain.coordinates());
        if pieces.curves.len() > MOST_CURVES {
            let error =
                Error::input(format!("the equations switch across more than {MOST_CURVES} curves"));
            return Err(error.help("use fewer; a switch in one coordinate alone does not count"));
        }
        Ok(pieces)
    }

    /// The axis and the place of each plane that an inequality of the shape has a side in.
    pub fn flat_borders(domain: &Domain, graph: &Graph) -> Result<Vec<(usize, f64)>> {
        let borders = domain.shape.iter().flat_map(|shape| &shape.borders);
        let curves = borders.filter(|border| matches!(border.kind, BorderKind::Curve(_)));
        let mut planes = Vec::new();
        for level in curves.flat_map(|border| flat_parts(graph, border.level())) {
            let Some(axis) = only_input(graph, level) else { continue };
            planes.extend(changes(graph, level, axis, domain)?.into_iter().map(|at| (axis, at)));
        }
        Ok(planes)
    }

    pub fn is_empty(&self) -> bool {
        self.curves.is_empty() && self.planes.iter().chain(&self.breaks).all(Vec::is_empty)
    }

    fn add_curve(&mut self, graph: &Graph, level: Expr, domain: &Domain) {
        if !self.curves.iter().any(|&other| domain.are_one_surface(graph, [level, other])) {
            self.curves.push(level);
        }
    }
}

/// The places at which a function of one input may jump.
pub(super) fn steps_along(problem: &Problem, function: Expr, axis: usize) -> Result<Vec<f64>> {
    let (graph, domain) = (problem.graph(), &problem.domain);
    let mut planes = Vec::new();
    for level in graph.jumps_in(&[function]) {
        planes.extend(changes(graph, level, axis, domain)?);
    }
    for (origins, argument) in graph.searches_in(&[function]) {
        planes.extend(rows_along(graph, origins, argument, axis, domain)?);
    }
    tidy(&mut planes, &domain.axes[axis]);
    Ok(planes)
}

/// Sorts them, makes those that agree to rounding one, and drops those at the ends.
fn tidy(planes: &mut Vec<f64>, axis: &Axis) {
    planes.sort_by(f64::total_cmp);
    planes.dedup_by(|a, b| *a - *b <= axis.slack());
    planes.retain(|&plane| axis.low + axis.slack() < plane && plane < axis.high - axis.slack());
}

/// An output may switch more often than tiles could follow, and is then left to its own quadrature.
fn named_planes(problem: &Problem) -> Vec<Vec<f64>> {
    let (graph, domain) = (problem.graph(), &problem.domain);
    let as_written = problem.scope.domain.get().unwrap_or(domain);
    let mut planes = vec![Vec::new(); domain.coordinates()];
    for level in problem.scope.named_levels().into_iter().flat_map(|it| flat_parts(graph, it)) {
        let axis = only_input(graph, level).filter(|&axis| axis < planes.len());
        if let Some(axis) = axis.filter(|&axis| as_written.axes[axis].open.is_none()) {
            planes[axis].extend(changes(graph, level, axis, domain).unwrap_or_default());
        }
    }
    planes.iter_mut().zip(&domain.axes).for_each(|(planes, axis)| tidy(planes, axis));
    planes
}

fn only_input(graph: &Graph, root: Expr) -> Option<usize> {
    match Vec::from_iter(graph.leaves(&[root]))[..] {
        [Leaf::Input(axis)] => Some(axis),
        _ => None,
    }
}

/// Levels whose zeros hold those of one. `min(x, y) - a` becomes two planes, which tiles can follow exactly.
fn flat_parts(graph: &Graph, level: Expr) -> Vec<Expr> {
    let choices = |part| match graph.node(part) {
        Node::Binary(Binary::Min | Binary::Max, a, b) => Some((part, [a, b])),
        Node::Unary(Unary::Abs, a) => Some((part, [a, graph.neg(a)])),
        _ => None,
    };
    let (mut pending, mut branches) = (vec![level], Vec::new());
    while let Some(root) = pending.pop() {
        let kink = graph.walk(&[root]).into_iter().rev().find_map(choices);
        match kink.filter(|_| only_input(graph, root).is_none()) {
            Some((kink, both)) => pending.extend(
                both.map(|choice| graph.replace(root, |part| (part == kink).then_some(choice))),
            ),
            None => branches.push(root),
        }
        if pending.len() + branches.len() > MOST_BRANCHES {
            return vec![level];
        }
    }
    let has_a_plane = branches.iter().any(|&branch| only_input(graph, branch).is_some());
    if has_a_plane { branches } else { vec![level] }
}

/// Where the argument of a table passes its rows.
fn rows_along(
    graph: &Graph,
    origins: u32,
    argument: Expr,
    axis: usize,
    domain: &Domain,
) -> Result<Vec<f64>> {
    let knots = graph.knots(origins);
    let slope = graph.as_constant(graph.derivative(argument, Derivative::First(axis)));
    if let Some((slope, start)) = slope.zip(graph.as_constant(graph.restrict(argument, axis, 0.0)))
    {
        return Ok(knots.into_iter().map(|knot| (knot - start) / slope).collect());
    }
    // Beyond that many, the tiles close in on the rows that matter.
    let searched = knots.iter().filter(|_| knots.len() <= MOST_PLANES);
    let each = searched.map(|&knot| changes(graph, graph.shift(-knot, argument), axis, domain));
    Ok(each.collect::<Result<Vec<_>>>()?.concat())
}

/// Where a level of one coordinate changes its sign. Bounds on it rule out whole stretches, so a piece of any width is found.
pub(crate) fn changes(
    graph: &Graph,
    level: Expr,
    axis: usize,
    domain: &Domain,
) -> Result<Vec<f64>> {
    let program = graph.compile(&[level], &[graph.input(axis)]);
    let range = &domain.axes[axis];
    let value = |x: f64| program.evaluate(&Points::new(1, vec![x]))[0];
    let mut pending = vec![range.span()];
    let mut found = Vec::new();
    for _ in 0..MOST_STRETCHES {
        let Some(stretch @ Interval { low, high }) = pending.pop() else { return Ok(found) };
        let bounds = program.bounds(&[stretch])[program.outputs[0] as usize];
        let middle = stretch.middle();
        if bounds.low > 0.0 || bounds.high < 0.0 || bounds.width() == 0.0 {
            continue;
        } else if stretch.width() > 1e-7 * range.length() && low < middle && middle < high {
            pending.extend([Interval::of([middle, high]), Interval::of([low, middle])]);
        } else if let Some(root) = root_within(stretch, value) {
            // `a > 1` is false at 1, so that value of a parameter belongs to the piece below.
            let is_below =
                axis >= domain.coordinates() && value(root) == 0.0 && value(root.next_up()) > 0.0;
            found.push(if is_below { root.next_up() } else { root });
        }
        if found.len() > 2 * MOST_PLANES {
            break;
        }
    }
    let switch = graph.label(level).unwrap_or("a switch".into());
    let error = Error::input(format!(
        "{switch} changes more than {MOST_PLANES} times along `{}`",
        range.name
    ));
    Err(error.help("shorten the range, or put the mean in place of what switches so fast"))
}

/// By bisection, to the last bit.
fn root_within(mut stretch: Interval, value: impl Fn(f64) -> f64) -> Option<f64> {
    let sign = |x: f64| Unary::Sign.apply(value(x));
    let first = sign(stretch.low);
    if first == sign(stretch.high) || first.is_nan() {
        return None;
    }
    for _ in 0..100 {
        let middle = stretch.middle();
        *(if sign(middle) == first { &mut stretch.low } else { &mut stretch.high }) = middle;
    }
    Some(if value(stretch.low).abs() < value(stretch.high).abs() {
        stretch.low
    } else {
        stretch.high
    })
}
