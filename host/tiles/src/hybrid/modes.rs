//! The lowest modes of a symmetric problem (K − μB)u = 0, by shifting and inverting with a restarted block Krylov method.
//!
//! K − σB has a Cholesky factor only if no eigenvalue lies below the shift σ, so none is missed there.

use hcpinn_algebra::random::Random;
use hcpinn_algebra::{Matrix, add_scaled, dot, eigenvalues, norm};
use hcpinn_problem::expr::Derivative;
use rayon::prelude::*;

use super::cell::{Cell, Setting};
use super::frontal::Factors;
use super::legendre::times;
use super::space::Mass;
use super::stiffness::stiffness;
use super::system::System;
use crate::policy::hp::{BLOCKS, GUARDS};
use crate::policy::shifts;
use crate::ranges::Instance;
use crate::statement::SpectralBounds;
use crate::weights::{Weights, add_weights};
use crate::work::Ending;

/// With nothing known, the shift lies this share of the spectrum's scale below its floor. A slender part bends far more easily than that scale says.
const FIRST_DEPTH: f64 = 1e-5;
/// With eigenvalues known, it lies this share of their spread below the first. Each failure multiplies either by that.
const DEPTH: f64 = 0.1;
const DEEPER: f64 = 8.0;
const MOST_SHIFTS: usize = 14;
const MOST_STEPS: usize = 80;
/// A vector with less than this share of its length left adds nothing to the space.
const DEPENDENT: f64 = 1e-11;

/// A form is symmetric if its matrix's upper triangle gives it to this share.
const SYMMETRIC: f64 = 1e-10;

/// One cell's B: for each pair of unknowns, the tested one first.
type Masses = Vec<(usize, usize, Mass)>;

/// T = (K − σB)⁻¹B, which is symmetric in the product that B gives.
struct Operator<'a> {
    system: &'a System<'a>,
    masses: Vec<Masses>,
    factors: Factors,
    shift: f64,
}

/// A function of unit length, and T of it.
struct Pair {
    function: Weights,
    image: Weights,
}

/// The wanted modes and the guards, lowest first. `starts` go with the `known` eigenvalues, if there are any.
pub fn lowest_modes(
    system: &System,
    bounds: &SpectralBounds,
    mut starts: Vec<Weights>,
    known: &[f64],
) -> Result<(Vec<Weights>, Vec<f64>), Ending> {
    let operator = Operator::new(system, bounds, known)?;
    let (followed, mut random) = (bounds.count + GUARDS, Random::new(0));
    // A fresh one can hold a mode that the coarser elements had in a later place.
    let fresh = (followed + 1).saturating_sub(starts.len()).max(1);
    let noise = Vec::from_iter((0..fresh).map(|_| operator.noise(&mut random)));
    starts.extend(operator.of_each(&noise));
    let aim = shifts::aim(system.task.tolerance);
    let mut space = Vec::new();
    for _ in 0..MOST_STEPS {
        let before = space.len();
        operator.extend(&mut space, starts);
        let (ritz, values) = operator.ritz(&space, followed + 1).ok_or(Ending::Stalled)?;
        let residuals = ritz.iter().zip(&values).map(|(pair, value)| {
            let polynomials =
                pair.image.iter().zip(&pair.function).map(|(it, of)| it[..of.len()].to_vec());
            let mut residual = Vec::from_iter(polynomials);
            add_weights(&mut residual, -value, &pair.function);
            (operator.length(&residual) / value, residual)
        });
        // A guard need only show where it lies.
        let aims = (0..).map(|mode| if mode < bounds.count { aim } else { aim.sqrt() });
        let unsettled = residuals.take(followed).zip(aims).filter(|((size, _), aim)| size > aim);
        starts = unsettled.map(|((_, residual), _)| residual).collect();
        if (starts.is_empty() || space.len() == before) && ritz.len() >= followed {
            let eigenvalue = |value: &f64| bounds.direction * (operator.shift + 1.0 / value);
            let mode = |(pair, value): (Pair, &f64)| scaled(1.0 / value, pair.image);
            let modes = ritz.into_iter().zip(&values).map(mode).take(followed).collect();
            return Ok((modes, values[..followed].iter().map(eigenvalue).collect()));
        }
        (!system.task.watcher.is_interrupted()).then_some(()).ok_or(Ending::Interrupted)?;
        if space.len() + starts.len() > BLOCKS * followed {
            space = ritz;
        }
    }
    Err(Ending::Stalled)
}

/// Whether K's upper triangle gives the whole form, and B is symmetric and nowhere negative.
pub fn is_self_adjoint(system: &System, bounds: &SpectralBounds) -> bool {
    let instance = &Instance::of_eigenvalue(0.0);
    let setting = Setting { instance, ..system.setting };
    system.cells.par_iter().all(|cell| {
        let mut random = Random::new(0);
        let weights = Vec::from_iter((0..cell.columns).map(|_| random.within(1.0)));
        let Some(found) = cell.evaluate(setting, &weights) else { return false };
        let (mut matrix, _) = stiffness(cell, &found, setting);
        matrix.mirror_upper();
        let mut residual = cell.residual(setting.form, &weights, &found);
        let size = norm(&residual);
        add_scaled(&mut residual, -1.0, &times(&matrix, &weights));
        norm(&residual) < SYMMETRIC * size && masses(cell, setting, bounds.direction).is_some()
    })
}

fn scaled(factor: f64, mut weights: Weights) -> Weights {
    weights.iter_mut().flatten().for_each(|weight| *weight *= factor);
    weights
}

fn product(a: &Weights, b: &Weights) -> f64 {
    a.iter().zip(b).map(|(a, b)| dot(&a[..a.len().min(b.len())], &b[..a.len().min(b.len())])).sum()
}

/// `None` unless B is symmetric, and nowhere negative along its diagonal.
fn masses(cell: &Cell, setting: Setting, direction: f64) -> Option<Masses> {
    let zeros = vec![0.0; cell.columns];
    let [at_zero, at_one] = [0.0, direction].map(|eigenvalue| {
        let instance = &Instance::of_eigenvalue(eigenvalue);
        cell.evaluate(Setting { instance, ..setting }, &zeros).map(|found| found.equations)
    });
    let (both, space) = ([at_zero?, at_one?], &cell.element.space);
    let density = |tested: usize, unknown: usize| {
        let mut density = vec![0.0; space.places.count()];
        for (equations, sign) in both.iter().zip([1.0, -1.0]) {
            let slopes = equations.slope(equations.source(tested), unknown, Derivative::Value);
            slopes.inspect(|slopes| add_scaled(&mut density, sign * cell.element.volume, slopes));
        }
        density
    };
    let mut masses = Vec::new();
    for (tested, unknown) in
        (0..setting.unknowns).flat_map(|a| (0..setting.unknowns).map(move |b| (a, b)))
    {
        let values = density(tested, unknown);
        let is_sound = if tested == unknown {
            values.iter().all(|&it| it >= 0.0)
        } else {
            values == density(unknown, tested)
        };
        is_sound.then_some(())?;
        if values.iter().any(|&value| value != 0.0) {
            masses.push((tested, unknown, space.mass(&values, [space.functions(); 2])));
        }
    }
    Some(masses)
}

impl<'a> Operator<'a> {
    fn new(system: &'a System<'a>, bounds: &SpectralBounds, known: &[f64]) -> Result<Self, Ending> {
        let SpectralBounds { direction, scale, floor, .. } = *bounds;
        let each = system.cells.par_iter().map(|cell| masses(cell, system.setting, direction));
        let masses = each.collect::<Option<_>>().ok_or(Ending::Stalled)?;
        let (lowest, mut depth) = match known {
            [first, .., last] => {
                (direction * first, (DEPTH * (last - first).abs()).max(1e-3 * FIRST_DEPTH * scale))
            }
            _ => (floor, FIRST_DEPTH * scale),
        };
        let zeros = Vec::from_iter(system.cells.iter().map(|cell| vec![0.0; cell.columns]));
        for _ in 0..MOST_SHIFTS {
            let shift = lowest - depth;
            match system.factor(&Instance::of_eigenvalue(direction * shift), &zeros) {
                Ok(factors) => return Ok(Self { system, masses, factors, shift }),
                Err(Ending::Stalled) => depth *= DEEPER,
                Err(ending) => return Err(ending),
            }
        }
        Err(Ending::Stalled)
    }

    /// B, which reads and gives only the cells' polynomials.
    fn weighted(&self, function: &Weights) -> Weights {
        let of_cell = |((cell, masses), weights): ((&Cell, &Masses), &Vec<f64>)| {
            let mut sum = vec![0.0; cell.of_unknown(self.system.setting.unknowns).start];
            for (tested, unknown, mass) in masses {
                let (sum, weights) =
                    (&mut sum[cell.of_unknown(*tested)], &weights[cell.of_unknown(*unknown)]);
                match mass {
                    Mass::Constant(density) => add_scaled(sum, *density, weights),
                    Mass::Varying(matrix) => add_scaled(sum, 1.0, &times(matrix, weights)),
                }
            }
            sum
        };
        self.system.cells.iter().zip(&self.masses).zip(function).map(of_cell).collect()
    }

    fn length(&self, function: &Weights) -> f64 {
        product(function, &self.weighted(function)).sqrt()
    }

    fn of_each(&self, functions: &[Weights]) -> Vec<Weights> {
        let loads: Vec<_> = functions.par_iter().map(|function| self.weighted(function)).collect();
        self.system.solve_each(&self.factors, &loads)
    }

    fn noise(&self, random: &mut Random) -> Weights {
        let of_cell = |cell: &Cell| {
            let count = cell.of_unknown(self.system.setting.unknowns).start;
            (0..count).map(|_| random.within(1.0)).collect()
        };
        self.system.cells.iter().map(of_cell).collect()
    }

    /// By Gram and Schmidt's method, twice.
    fn extend(&self, space: &mut Vec<Pair>, candidates: Vec<Weights>) {
        let mut added: Vec<Weights> = Vec::new();
        for mut function in candidates {
            let polynomials = function.iter_mut().zip(&self.system.cells);
            polynomials.for_each(|(it, cell)| {
                it.truncate(cell.of_unknown(self.system.setting.unknowns).start)
            });
            let before = self.length(&function);
            let earlier = Vec::from_iter(space.iter().map(|pair| &pair.function).chain(&added));
            for _ in 0..2 {
                let weighted = self.weighted(&function);
                let shares: Vec<_> =
                    earlier.par_iter().map(|other| product(other, &weighted)).collect();
                earlier
                    .iter()
                    .zip(shares)
                    .for_each(|(other, share)| add_weights(&mut function, -share, other));
            }
            let length = self.length(&function);
            added.extend((length > DEPENDENT * before).then(|| scaled(1.0 / length, function)));
        }
        let images = self.of_each(&added);
        space.extend(
            added.into_iter().zip(images).map(|(function, image)| Pair { function, image }),
        );
    }

    /// Rayleigh and Ritz's functions, with the largest values of T.
    fn ritz(&self, space: &[Pair], count: usize) -> Option<(Vec<Pair>, Vec<f64>)> {
        let row = |pair: &Pair| {
            let weighted = self.weighted(&pair.image);
            Vec::from_iter(space.iter().map(|other| product(&other.function, &weighted)))
        };
        let rows: Vec<_> = space.par_iter().map(row).collect();
        let matrix =
            Matrix::from_fn(rows.len(), rows.len(), |a, b| (rows[a][b] + rows[b][a]) / 2.0);
        let mut axes = Vec::from_iter(
            (0..rows.len()).map(|a| (0..rows.len()).map(|b| f64::from(a == b)).collect()),
        );
        let mut values = eigenvalues(matrix.view(), &mut axes).ok()?;
        values.truncate(count);
        let sum = |mode: usize, part: fn(&Pair) -> &Weights| {
            let mut sum = scaled(axes[0][mode], part(&space[0]).clone());
            space
                .iter()
                .zip(&axes)
                .skip(1)
                .for_each(|(pair, axis)| add_weights(&mut sum, axis[mode], part(pair)));
            sum
        };
        let pair = |mode| Pair {
            function: sum(mode, |it| &it.function),
            image: sum(mode, |it| &it.image),
        };
        Some(((0..values.len()).into_par_iter().map(pair).collect(), values))
    }
}
