//! Where an eigenproblem's spectrum lies, as far as its coefficients show.

mod dispersion;
mod wavenumbers;

use std::f64::consts::PI;

use hcpinn_problem::expr::{Derivative, Expr, Interval, Leaf};
use hcpinn_problem::ids::{Id, UnknownId};
use hcpinn_problem::points::Points;
use hcpinn_problem::{Condition, EIGENVALUE, Form, Problem, Role, Site, sampling};

use crate::features::resolving_boxes;
use crate::geometry::OFF_CENTRE;
use dispersion::Dispersion;
use wavenumbers::{AXES, Wavenumbers};

/// The coefficients are read at so many even points, and once in each narrow feature.
const SAMPLES: usize = 512;
/// Where nothing proves the floor, eigenvalues are looked for at least this many times their spread below.
const LEAST_DEPTH: f64 = 1e3;
/// A drift is balanced where the modes grow by e to a power within these: under it there is no need, and above it their squares overflow.
const BALANCED: std::ops::Range<f64> = 8.0..250.0;

#[derive(Clone, Copy)]
pub struct SpectralBounds {
    pub count: usize,
    /// 1 if the eigenvalues rise with the waves of their modes, and −1 if they fall.
    pub direction: f64,
    /// About the size of the gaps between the first few.
    pub scale: f64,
    /// The eigenvalues times the direction should all be above this.
    pub floor: f64,
    /// Whether they are real, and the maximum principle proves that floor.
    pub is_sturm_liouville: bool,
    /// Whether they have no end on either side.
    pub is_two_sided: bool,
    /// Whether some of a system's unknowns can be zero in a mode, as their equations hold no others.
    pub is_reducible: bool,
    /// How far below 0 the layers at the borders could take an eigenvalue.
    pub depth_of_layers: f64,
    /// The rate at which every mode grows along each axis. Beside that growth, they are nearly orthogonal.
    pub drift: [f64; AXES],
    pub wavenumbers: Wavenumbers,
}

/// What a relation, A − μB, makes of the longest wave at some points.
struct Symbol {
    of_derivatives: Vec<f64>,
    of_the_value: Vec<f64>,
    of_the_eigenvalue: Vec<f64>,
}

impl Symbol {
    /// For one unknown, terms of odd order are left out. For all, each term counts by its size.
    fn of(problem: &Problem, relation: Expr, only: Option<UnknownId>, points: &Points) -> Self {
        let graph = problem.graph();
        let sum = |is_counted: &dyn Fn(Derivative) -> bool, part: &dyn Fn(Expr) -> Expr| {
            let terms =
                graph.derivatives_in(&[relation]).into_iter().filter(|term| is_counted(term.1));
            let terms = terms.map(|(unknown, derivative)| {
                let wave: f64 =
                    derivative.axes().map(|axis| PI / problem.domain.axes[axis].length()).product();
                let term = graph
                    .scale(wave, part(graph.partial(relation, Leaf::Unknown(unknown, derivative))));
                let is_even = derivative.axes().all(|axis| derivative.order_along(axis) % 2 == 0);
                match only {
                    None => graph.unary(hcpinn_core::Unary::Abs, term),
                    Some(only) => graph.scale(
                        f64::from(only == unknown && is_even)
                            * if derivative.order() == 2 { -1.0 } else { 1.0 },
                        term,
                    ),
                }
            });
            graph.values(graph.sum(terms), points)
        };
        let of_a = |slope| graph.without(slope, |leaf| leaf == EIGENVALUE);
        Self {
            of_derivatives: sum(&|derivative| derivative.order() > 0, &of_a),
            of_the_value: sum(&|derivative| derivative.order() == 0, &of_a),
            of_the_eigenvalue: sum(&|_| true, &|slope| graph.neg(graph.partial(slope, EIGENVALUE))),
        }
    }

    fn ratios(&self, of: &[f64]) -> impl Iterator<Item = f64> {
        of.iter().zip(&self.of_the_eigenvalue).map(|(a, b)| a / b).filter(|ratio| ratio.is_finite())
    }
}

fn median(symbols: &[Symbol]) -> Option<f64> {
    let mut ratios = Vec::from_iter(
        symbols
            .iter()
            .flat_map(|symbol| symbol.ratios(&symbol.of_derivatives))
            .filter(|&ratio| ratio != 0.0),
    );
    ratios.sort_by(f64::total_cmp);
    ratios.get(ratios.len() / 2).copied()
}

/// Each equation's, in the unknown that stands in the same place.
fn diagonal(problem: &Problem, points: &Points) -> Vec<Symbol> {
    let each = problem.residuals.iter().zip(UnknownId::all(problem.residuals.len()));
    each.map(|(&equation, unknown)| Symbol::of(problem, equation, Some(unknown), points)).collect()
}

/// The eigenvalue of the longest wave, with each term of the equations and the conditions counted by its size.
fn size_of_longest_wave(problem: &Problem, points: &Points) -> Option<f64> {
    let equations = problem.residuals.iter().map(|&root| Symbol::of(problem, root, None, points));
    let conditions = problem.conditions.iter().map(|set| {
        Symbol::of(problem, set.mismatch, None, &sampling::on_site(&problem.domain, &set.site))
    });
    median(&Vec::from_iter(equations.chain(conditions)))
}

/// What the terms with no derivative add to the eigenvalues, times the direction.
fn potential(problem: &Problem, direction: f64, points: &Points) -> Vec<f64> {
    let symbols = diagonal(problem, points);
    let ratios = symbols.iter().flat_map(|symbol| symbol.ratios(&symbol.of_the_value));
    ratios.map(|ratio| direction * ratio).collect()
}

impl SpectralBounds {
    pub fn of(problem: &Problem) -> Option<Self> {
        let count = problem.modes.as_ref()?.count;
        let even = sampling::held_out(&problem.domain, SAMPLES);
        let mut with_features = even.clone();
        for bounds in resolving_boxes(problem) {
            let inside = bounds.iter().map(|span| span.low + OFF_CENTRE * span.width());
            with_features.extend(&Vec::from_iter(inside));
        }
        let by_size = || size_of_longest_wave(problem, &even);
        let signed = median(&diagonal(problem, &even)).or_else(by_size).unwrap_or(1.0);
        let orders = problem.residuals.iter().map(|&root| problem.graph().highest_order(root));
        let order = orders.max().unwrap_or(0);
        // Terms of different orders can cancel on the longest wave.
        let scale = signed.abs().max(by_size().filter(|_| order > 2).unwrap_or(0.0));
        let dispersion = Dispersion::of(problem, scale);
        let direction = dispersion.direction().unwrap_or(signed.signum());
        let is_elliptic = problem.unknowns().len() == 1 && dispersion.direction().is_some();
        let of_waves = is_elliptic.then(|| dispersion.floor(direction));
        let lows = potential(problem, direction, &with_features).into_iter().chain(of_waves);
        let is_second_order = is_elliptic && order == 2;
        let mut bounds = Self {
            count,
            direction,
            scale,
            floor: lows.reduce(f64::min).unwrap_or(0.0),
            is_sturm_liouville: is_second_order && has_real_eigenvalues(problem),
            is_two_sided: dispersion.is_two_sided(),
            is_reducible: is_reducible(problem),
            depth_of_layers: 0.0,
            drift: [0.0; AXES],
            wavenumbers: Wavenumbers::default(),
        };
        bounds.add_wells(problem, potential(problem, direction, &even), order);
        bounds.add_waves(problem, &dispersion, is_second_order);
        for set in
            problem.conditions.iter().filter(|set| !(is_second_order && only_drains(problem, set)))
        {
            let steepness = dispersion.steepest_layer(problem, set);
            bounds.wavenumbers.add_layer(&set.site, steepness);
            bounds.depth_of_layers =
                bounds.depth_of_layers.max(dispersion.size_at(2.0 * steepness));
            bounds.is_sturm_liouville = false;
        }
        Some(bounds)
    }

    /// A mode dies away beside a well as fast as that is deep, below the potential's median.
    fn add_wells(&mut self, problem: &Problem, mut levels: Vec<f64>, order: usize) {
        levels.sort_by(f64::total_cmp);
        let depth = levels.get(levels.len() / 2).map_or(0.0, |usual| (usual - self.floor).max(0.0));
        for (tail, range) in self.wavenumbers.tails.iter_mut().zip(&problem.domain.axes) {
            *tail = PI / range.length() * libm::pow(depth / self.scale, 1.0 / order.max(1) as f64);
        }
    }

    /// The drift along each axis, and the shortest wave that a low mode may have.
    fn add_waves(&mut self, problem: &Problem, dispersion: &Dispersion, is_second_order: bool) {
        let domain = &problem.domain;
        for (axis, range) in domain.axes.iter().enumerate().take(AXES) {
            let rate = dispersion::drift(problem, axis);
            let is_balanced = BALANCED.contains(&(rate.abs() * range.length()));
            if is_second_order && range.role != Role::Periodic && is_balanced {
                self.drift[axis] = rate;
                // Where a mode is small, no error shows that would split a tile.
                let half_waves = libm::pow(self.count as f64, 1.0 / domain.coordinates() as f64);
                self.wavenumbers.within[axis] =
                    3.0 * (rate.abs() + PI / range.length() * half_waves);
            } else if !dispersion.is_two_sided() {
                self.wavenumbers.within[axis] =
                    dispersion.shortest_low_wave(axis, self.direction, self.count);
            }
        }
    }

    /// What takes the modes' growth in a drift out of a tile.
    pub fn balance(&self, tile: &[Interval], whole: &[Interval]) -> f64 {
        let each = tile.iter().zip(whole).zip(self.drift);
        let growths = each.map(|((tile, whole), rate)| {
            rate * (tile.low + tile.high - whole.low - whole.high) / 2.0
        });
        libm::exp(-growths.sum::<f64>())
    }

    /// That of eigenvalues which are multiplied by the direction.
    pub fn spread(&self, first: f64, last: f64) -> f64 {
        (last - first).max(0.1 * self.scale)
    }

    /// How far below the last of them another may lie.
    pub fn depth(&self, first: f64, last: f64) -> f64 {
        let to_the_floor = self.scale.max(last - self.floor.min(first));
        match self.is_sturm_liouville {
            true => to_the_floor,
            false => (LEAST_DEPTH * to_the_floor).max(self.depth_of_layers),
        }
    }
}

/// For one equation of second order: the eigenvalue multiplies only the unknown itself, and there is no drift but along a
/// single axis with ends, which a factor takes away.
fn has_real_eigenvalues(problem: &Problem) -> bool {
    let graph = problem.graph();
    let is_a_line =
        problem.domain.coordinates() == 1 && problem.domain.axes[0].role != Role::Periodic;
    problem.derivatives().into_iter().all(|(unknown, derivative)| {
        let slope = |&root: &Expr| graph.partial(root, Leaf::Unknown(unknown, derivative));
        let has_eigenvalue = graph
            .leaves(&Vec::from_iter(problem.residuals.iter().map(slope)))
            .contains(&EIGENVALUE);
        derivative.order() == 0 || (!has_eigenvalue && (is_a_line || derivative.order() == 2))
    })
}

/// Whether some of the equations hold no more unknowns than they are.
fn is_reducible(problem: &Problem) -> bool {
    let held = Vec::from_iter(problem.residuals.iter().map(|&root| {
        let terms = problem.graph().derivatives_in(&[root]).into_iter();
        terms.fold(0u32, |held, term| held | 1 << term.0.position())
    }));
    (1..(1u32 << held.len()) - 1).any(|chosen| {
        let each = held.iter().enumerate().filter(|(equation, _)| chosen >> equation & 1 == 1);
        each.fold(0, |all, (_, held)| all | held).count_ones() <= chosen.count_ones()
    })
}

/// Whether a condition on a second-order equation sets a value, or lets out more where there is more. It then binds no mode.
fn only_drains(problem: &Problem, set: &Condition) -> bool {
    let graph = problem.graph();
    match (set.form, &set.site) {
        _ if graph.leaves(&[set.mismatch]).contains(&EIGENVALUE) => false,
        (Ok(Form { slope: Some((_, h)), .. }), Site::Face(face)) => {
            let values = graph.values(h, &sampling::on_site(&problem.domain, &set.site));
            values.into_iter().all(|h| face.outward() * h >= 0.0)
        }
        _ => graph.highest_order(set.mismatch) == 0,
    }
}
