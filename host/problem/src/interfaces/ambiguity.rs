//! Refuses to solve what has two meanings, where the one as written is seldom the one meant.
//!
//! A stored model of such a problem still opens, so reading a problem does not check this.

use hcpinn_core::Unary;

use super::jumps::{is_of_the_place, with_stand_ins};
use crate::domain::{Shape, sampling};
use crate::error::{Error, Result, Text};
use crate::expr::{Expr, Geometry, Interval, Leaf};
use crate::format::exact;
use crate::problem::Problem;

/// How many points look for a jump on a surface.
const POINTS: usize = 32;

impl Problem {
    pub fn check_meaning(&self) -> Result<()> {
        self.check_radius()?;
        self.check_seams()?;
        self.check_ends_of_ranges()?;
        self.check_pieces_are_held()?;
        self.written_equations().try_for_each(|(text, residual)| {
            self.check_leading_coefficients(text, self.outside_fluxes(residual))
        })
    }

    fn check_radius(&self) -> Result<()> {
        let table = self.document.table()?.table("domain")?;
        match table.get(Geometry::RADIUS) {
            Some(range) if table.get("geometry").is_none() && self.scope.has_laplacian() => {
                let error = range.error("`laplacian` cannot tell whether `r` is a radius");
                Err(error.help(
                    "add `geometry = \"cylindrical\"` or `\"spherical\"` under [domain], or `\"cartesian\"` if it is none",
                ))
            }
            _ => Ok(()),
        }
    }

    /// Refuses `if(k > 0, 1, 0)` with k from 0. That one value has another solution, which no piece of the range would hold.
    fn check_ends_of_ranges(&self) -> Result<()> {
        let graph = self.graph();
        let relations = self.relations();
        let points = sampling::held_out(&self.domain, POINTS);
        for (axis, range) in self.domain.axes.iter().enumerate().skip(self.domain.coordinates()) {
            for (end, inward) in [(range.low, 1.0), (range.high, -1.0)] {
                let near = end + inward * 4.0 * range.slack();
                let is_thrown = |level: &Expr| {
                    self.is_alone_in(*level, axis)
                        && graph.is_zero(graph.restrict(*level, axis, end))
                };
                let differs = |&relation: &Expr| {
                    let relation = with_stand_ins(graph, relation);
                    is_of_the_place(graph, relation) && {
                        let [at, beside] = [end, near]
                            .map(|it| graph.values(graph.restrict(relation, axis, it), &points));
                        let size = Interval::of(graph.values(relation, &points)).magnitude();
                        at.iter().zip(beside).any(|(at, beside)| (at - beside).abs() > 1e-4 * size)
                    }
                };
                if self.signals.is_none()
                    && graph.jumps_in(&relations).iter().any(is_thrown)
                    && relations.iter().any(differs)
                {
                    let place = format!("{} = {}", range.name, exact(end));
                    let error = Error::input(format!(
                        "the problem switches at {place}, the very end of that range"
                    ));
                    return Err(error.help(
                        "move that end a little, either way, or solve for that one value apart",
                    ));
                }
            }
        }
        Ok(())
    }

    /// Refuses `k*u_xx` and `k*u_xxxx`, with a k that jumps along x.
    fn check_leading_coefficients(&self, equation: &Text, residual: Expr) -> Result<()> {
        let graph = self.graph();
        let terms = graph.derivatives_in(&[residual]);
        for &(unknown, derivative) in &terms {
            let order = derivative.order();
            let Some(axis) = derivative.axes().next() else { continue };
            let is_leading = order.is_multiple_of(2)
                && derivative.order_along(axis) == order
                && self.order_along(unknown, axis) == order
                && self.domain.axes[axis].is_spatial();
            let coefficient = graph.partial(residual, Leaf::Unknown(unknown, derivative));
            if !is_leading || !self.jumps_along(coefficient, axis) {
                continue;
            }
            let u = &self.unknowns()[unknown];
            let x = &self.domain.axes[axis].name;
            let by_x = |times: usize| format!("{u}_{}", x.repeat(times));
            let (term, k) = [by_x(order), format!("laplacian({u})")]
                .into_iter()
                .find_map(|term| Some((term.clone(), factor_before(&equation.value, &term)?)))
                .unwrap_or((by_x(order), "k"));
            let flux = match order {
                _ if term != by_x(order) => format!("div({k}*grad({u}))"),
                2 => format!("diff({k}*{}, {x})", by_x(1)),
                _ => format!("diff({k}*{}, {x}, 2)", by_x(2)),
            };
            let (left, right) = equation.value.split_once('=').unwrap_or((&equation.value, "0"));
            return Err(equation.error(format!("`{k}*{term}` has two meanings, as its coefficient jumps along `{x}`"))
                .help(format!(
                    "between two materials the flux is continuous: write `{flux}` in its place. If the derivatives of `{u}` are continuous instead, divide the equation: `({})/{k} = ({})/{k}`",
                    left.trim(),
                    right.trim()
                )));
        }
        Ok(())
    }

    /// Whether a coefficient differs between the two sides of one of its own switches.
    pub(super) fn jumps_along(&self, coefficient: Expr, axis: usize) -> bool {
        let graph = self.graph();
        // Any values of the unknowns serve.
        let coefficient = graph.substitute(graph.settled(coefficient), |leaf| {
            (!graph.is_given(graph.leaf(leaf))).then(|| graph.constant(0.61))
        });
        let groups = 1..self.domain.mesh().map_or(0, |mesh| mesh.groups.len());
        if groups
            .into_iter()
            .any(|it| self.in_group(coefficient, it) != self.in_group(coefficient, 0))
        {
            return true;
        }
        let mut levels = graph.jumps_in(&[coefficient]);
        levels.retain(|&level| graph.varies_along(level, axis));
        levels.into_iter().any(|level| {
            let starts = sampling::held_out(&self.domain, POINTS);
            let points = Shape::meeting(graph, &self.domain, [level; 2], starts);
            let sign = graph.unary(Unary::Sign, level);
            let [below, above] = [-1.0, 1.0].map(|side| {
                let sided =
                    graph.replace(coefficient, |part| (part == sign).then(|| graph.constant(side)));
                graph.values(sided, &points)
            });
            below.iter().zip(above).any(|(below, above)| (above - below).abs() > 1e-6 * above.abs())
        })
    }
}

/// The name, call or bracket that multiplies a term in the text of an equation.
fn factor_before<'a>(text: &'a str, term: &str) -> Option<&'a str> {
    let before = text[..text.find(term)?].trim_end().strip_suffix('*')?.trim_end();
    let mut depth = 0;
    let is_part = |&(_, letter): &(usize, char)| {
        depth += i32::from(letter == ')');
        let is_within = depth > 0;
        depth -= i32::from(letter == '(');
        is_within || letter.is_alphanumeric() || letter == '_'
    };
    Some(&before[before.char_indices().rev().take_while(is_part).last()?.0..])
}
