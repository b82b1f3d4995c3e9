//! Each tile's share of the error, from its jumps and from the decay of its weights.
//!
//! The error has a local part, which is what a tile's polynomial cannot hold, and a part that spreads from
//! there through the whole solid. That one goes as the energy of the first, and dominates beside an edge.

use hcpinn_algebra::{add_scaled, dot, norm};
use rayon::prelude::*;

use super::cell::{Cell, Evaluated, squared};
use super::element::Outline;
use super::legendre::{count, degree_of};
use super::side::Normal;
use super::surface::Law;
use crate::policy::hp::{self, CellError, Direction};
use crate::statement::{Nature, WeakForm};
use crate::weights::{Spread, worse};

/// An unknown counts as changing by at least this share of its size across the solid. Its slopes could else be all rounding.
const LEVEL: f64 = 1e-4;

/// Products of weights under this share of the squares of the highest count for little.
const NOISE: f64 = 1e-3;

/// For each unknown on one tile. Each energy is given with the flux's coefficient and without it, since
/// a poor conductor holds little energy, but as much of the unknown's range as any other.
#[derive(Clone, Default)]
pub struct Energies {
    of_the_solution: Vec<[f64; 2]>,
    of_the_jumps: Vec<[f64; 2]>,
    stiffness: Vec<Vec<f64>>,
    unit_stiffness: Vec<f64>,
    /// The root mean square of the largest jump at a join.
    largest_jumps: Vec<f64>,
    /// Whether its value is held on two faces that meet, in a problem in time.
    is_cornered: Vec<bool>,
}

impl Energies {
    pub fn of(form: &WeakForm, cell: &Cell, found: &Evaluated) -> Self {
        let (volume, defect) = (cell.element.volume, defect(cell));
        let of_unknown = |unknown: usize| {
            if !form.has_faces(unknown) {
                return ([0.0; 2], [0.0; 2]);
            }
            let both = [&found.stiffness[unknown], &found.unit_stiffness];
            // From the flux, since a rotation has a gradient but no energy. A pressure's level would swamp that.
            let each = found.fluxes[unknown].iter().zip(both[0]);
            let squares = match form.pressures().next() {
                Some(_) => {
                    Vec::from_iter(found.gradients[unknown].iter().map(|part| squared(part)))
                }
                None => {
                    each.map(|(flux, stiffness)| squared(flux) / (stiffness * stiffness)).collect()
                }
            };
            let jumps = Vec::from_iter(
                (0..cell.sides.len()).map(|side| squared_jump(cell, found, side, unknown)),
            );
            let of_the_solution = |stiffness: &Vec<f64>| volume * dot(stiffness, &squares);
            let of_the_jumps = |stiffness: &Vec<f64>| {
                let each = cell.sides.iter().zip(&jumps);
                volume * each.map(|(side, jump)| cell.penalty(side, stiffness) * jump).sum::<f64>()
                    + defect * of_the_solution(stiffness)
            };
            (both.map(of_the_solution), both.map(of_the_jumps))
        };
        let (of_the_solution, of_the_jumps) = (0..found.stiffness.len()).map(of_unknown).unzip();
        let largest_jump = |unknown: usize| {
            let at_joins =
                cell.sides.iter().zip(&found.jumps).filter(|(side, _)| !side.columns.is_empty());
            at_joins
                .flat_map(|(_, jumps)| &jumps[unknown])
                .map(|jump| norm(jump))
                .fold(0.0, f64::max)
        };
        let largest_jumps = (0..found.stiffness.len()).map(largest_jump).collect();
        let (stiffness, unit_stiffness) = (found.stiffness.clone(), found.unit_stiffness.clone());
        let is_cornered = |unknown: usize| {
            let holds = |laws: &[Law]| matches!(laws.get(unknown), Some(Law::Value(_)));
            let held = cell.sides.iter().zip(&found.laws).filter(|(_, laws)| holds(laws));
            let axes = Vec::from_iter(
                held.filter_map(|(side, _)| side.squares.iter().position(|&it| it == 1.0)),
            );
            form.timetable.is_some()
                && matches!(cell.element.outline, Outline::Box)
                && axes.iter().any(|&it| it != axes[0])
        };
        let is_cornered = (0..found.stiffness.len()).map(is_cornered).collect();
        Self {
            of_the_solution,
            of_the_jumps,
            largest_jumps,
            is_cornered,
            stiffness,
            unit_stiffness,
        }
    }

    /// That of the jumps, or of the degree that would come next if that is more.
    fn of_the_error(&self, cell: &Cell, unknown: usize, tail: &Tail) -> [f64; 2] {
        let of_axis = |(axis, square): (usize, &f64)| {
            let waves = (cell.element.degree + 2) as f64 * 2.0 / cell.element.width(axis);
            cell.element.volume * square * waves * waves
        };
        let slopes = Vec::from_iter(tail.squares.iter().enumerate().map(of_axis));
        let of_the_tail =
            [dot(&slopes, &self.stiffness[unknown]), dot(&slopes, &self.unit_stiffness)];
        [0, 1].map(|kind| of_the_tail[kind].max(self.of_the_jumps[unknown][kind]))
    }
}

/// The mean square of the jump on a side. Where the flux is given on a curved one, it is of the jump that would carry what the
/// polynomial's flux misses. That shows a narrow slit, which one polynomial would else bridge unseen.
fn squared_jump(cell: &Cell, found: &Evaluated, index: usize, unknown: usize) -> f64 {
    let side = &cell.sides[index];
    match (&found.jumps[index][unknown], &side.normal) {
        (Some(jump), _) => squared(jump),
        (None, Normal::Flat(_)) => 0.0,
        (None, Normal::Curved(_)) => {
            let mut missed = cell.outflow(found, index, unknown);
            add_scaled(&mut missed, -1.0, &Cell::normal_flux(side, &found.fluxes[unknown]));
            let penalty = cell.penalty(side, &found.stiffness[unknown]);
            squared(&missed) / (penalty * penalty * (cell.element.degree + 1) as f64)
        }
    }
}

/// The share by which a cut tile's rules miss Gauss's theorem for 1 and the linear functions, as they do if a piece of its boundary is lost.
fn defect(cell: &Cell) -> f64 {
    let element = &cell.element;
    let Outline::Cut = element.outline else { return 0.0 };
    let linear = (1 + element.dimension()).min(element.gradient_count());
    let of_axis = |axis: usize| {
        let mut gaps = vec![0.0; linear];
        add_scaled(
            &mut gaps,
            -2.0 / element.width(axis),
            &element.space.derivatives[axis].row(0)[..linear],
        );
        for (factor, lift) in cell.sides.iter().filter_map(|side| side.lift(axis)) {
            add_scaled(&mut gaps, factor, &lift.row(0)[..linear]);
        }
        norm(&gaps)
    };
    let area: f64 = cell.sides.iter().map(|side| side.share).sum();
    (0..element.dimension()).map(of_axis).sum::<f64>() / area + element.space.rounding()
}

/// What the weights of one unknown on one tile show.
struct Tail {
    decay: f64,
    /// The same from two degrees together, which show it better in a layer that grows from both faces.
    over_two: f64,
    /// The square of what the next degree would add, shared among the axes.
    squares: Vec<f64>,
}

/// A pressure's `weights` end a degree sooner.
fn tail(cell: &Cell, weights: &[f64]) -> Tail {
    let highest = degree_of(cell.element.dimension(), weights.len());
    let mut shells = [0.0; 3];
    let mut squares = vec![0.0; cell.element.dimension()];
    for (index, weight) in cell.element.space.indices.iter().zip(weights) {
        let degree: usize = index.iter().sum();
        let Some(shell) = (degree + 2).checked_sub(highest) else { continue };
        shells[shell] += weight * weight;
        // The degree below the highest speaks only where symmetry leaves that one empty.
        let square = weight * weight * [0.0, 1e-3, 1.0][shell];
        squares
            .iter_mut()
            .zip(index)
            .for_each(|(sum, along)| *sum += square * (along * along) as f64);
    }
    let (decay, tail) = hp::decay_and_tail(shells.map(f64::sqrt));
    let total = squares.iter().sum::<f64>().max(f64::MIN_POSITIVE);
    squares
        .iter_mut()
        .for_each(|square| *square = *square / total * (decay * tail) * (decay * tail));
    Tail { decay, over_two: 1.2 * (shells[2] / shells[0]).sqrt().sqrt().max(0.25), squares }
}

/// At a singularity on the high end of an axis, the weights of successive degrees along it have one sign, and at
/// one on the low end they alternate. Either way every other one has the same sign, which a wave's do not.
fn direction(cell: &Cell, weights: &[f64], tail: &Tail, axis: usize) -> Direction {
    let (indices, dimension) =
        (&cell.element.space.indices[..weights.len()], cell.element.dimension());
    let lower = count(dimension, degree_of(dimension, weights.len()) - 1);
    // Of the highest weights with those of so many degrees less.
    let correlation = |fewer: usize| {
        let products = (lower..indices.len()).filter_map(|function| {
            let mut lower = indices[function];
            lower[axis] = lower[axis].checked_sub(fewer).filter(|&left| left > 0)?;
            Some(weights[function] * weights[indices.iter().rposition(|&index| index == lower)?])
        });
        let [sum, sizes] =
            products.fold([0.0; 2], |[sum, sizes], product| [sum + product, sizes + product.abs()]);
        // By symmetry, one of each two may be only rounding, whose sign says nothing.
        sum / sizes.max(NOISE * squared(&weights[lower..])).max(f64::MIN_POSITIVE)
    };
    Direction {
        error: tail.squares[axis],
        leaning: correlation(1),
        is_a_wave: correlation(2) <= 0.0,
    }
}

/// The sums that the cells' errors are made of, over one solution or over those at many times or in many instances. It is by unknown.
pub struct Tally(Vec<OfUnknown>);

#[derive(Clone)]
struct OfUnknown {
    cells: Vec<OfCell>,
    /// The solution's.
    energies: [f64; 2],
    least_stiffness: f64,
}

#[derive(Clone, Default)]
struct OfCell {
    /// The square of what the next degree would add, and the energies of the error.
    square: f64,
    energies: [f64; 2],
    jump: f64,
    is_cornered: bool,
    /// The polynomial that added most to that square, and how much.
    worst: Option<(Vec<f64>, f64)>,
}

impl Tally {
    pub fn new(unknowns: usize, cells: usize) -> Self {
        let cells = vec![OfCell::default(); cells];
        Self(vec![
            OfUnknown { cells, energies: [0.0; 2], least_stiffness: f64::INFINITY };
            unknowns
        ])
    }

    /// One solution, which counts for this share of all, and for that share in the energy of the error.
    pub fn add(
        &mut self,
        [share, in_energy]: [f64; 2],
        form: &WeakForm,
        cells: &[Cell],
        (weights, energies): (&[Vec<f64>], &[Energies]),
    ) {
        for (unknown, sums) in self.0.iter_mut().enumerate() {
            sums.cells.par_iter_mut().zip(cells).with_min_len(16).for_each(|(sums, cell)| {
                let mut polynomial = &weights[cell.index][cell.of_unknown(unknown)];
                if form.natures[unknown] == Nature::Pressure {
                    polynomial = &polynomial[..cell.element.gradient_count()];
                }
                let (tail, energies) = (tail(cell, polynomial), &energies[cell.index]);
                let square = share * tail.squares.iter().sum::<f64>();
                sums.square += square;
                add_scaled(
                    &mut sums.energies,
                    in_energy,
                    &energies.of_the_error(cell, unknown, &tail),
                );
                sums.is_cornered = energies.is_cornered[unknown];
                sums.jump = sums.jump.max(energies.largest_jumps[unknown]);
                if sums.worst.as_ref().is_none_or(|&(_, most)| square > most) {
                    sums.worst = Some((polynomial.to_vec(), square));
                }
            });
            for of_cell in energies {
                add_scaled(&mut sums.energies, share, &of_cell.of_the_solution[unknown]);
                let each = of_cell.stiffness[unknown].iter().zip(&of_cell.unit_stiffness);
                sums.least_stiffness =
                    each.map(|(its, unit)| its / unit).fold(sums.least_stiffness, f64::min);
            }
        }
    }

    /// Raises each cell's error to `weight` times its relative error. Returns the sum of those, for the worst unknown.
    pub fn add_to(
        &self,
        found: &mut [CellError],
        weight: f64,
        form: &WeakForm,
        cells: &[Cell],
        spreads: &[Spread],
    ) -> f64 {
        let mut whole = 0.0;
        let volume: f64 = cells.iter().map(|cell| cell.element.volume).sum();
        let extent = extent(cells);
        for (unknown, (of_unknown, Spread { size, .. })) in self.0.iter().zip(spreads).enumerate() {
            let each = || cells.iter().zip(&of_unknown.cells);
            let local = |(cell, sums): (&Cell, &OfCell)| {
                cell.element.volume / volume * sums.square / (size * size)
            };
            let all_local = each().map(local).sum::<f64>().sqrt().max(f64::MIN_POSITIVE);
            let totals = self.total_energies(cells, &form.coupled[unknown], *size, volume);
            let mut sum = 0.0;
            for ((cell, sums), found) in each().zip(&mut *found) {
                let in_energy = (sums.energies[0] / totals[0]).max(sums.energies[1] / totals[1]);
                // Two held values that disagree have an endless energy, but those faces let little of its error spread.
                let widths = cell.element.patch.bounds.iter().map(|span| span.width());
                let spreading = if sums.is_cornered {
                    widths.fold(f64::INFINITY, f64::min) / extent
                } else {
                    1.0
                };
                let in_energy = spreading * in_energy;
                let error = weight
                    * (local((cell, sums)) / all_local
                        + if form.has_faces(unknown) { in_energy } else { 0.0 });
                sum += error;
                found.jump = found.jump.max(sums.jump / size);
                let Some((polynomial, _)) = sums.worst.as_ref().filter(|_| error > found.error)
                else {
                    continue;
                };
                let tail = tail(cell, polynomial);
                let curved =
                    cell.sides.iter().filter(|it| matches!(it.normal, Normal::Curved(_))).count();
                *found = CellError {
                    error,
                    local: sums.square.sqrt() / size,
                    decay: if form.timetable.is_some() {
                        tail.decay.min(tail.over_two)
                    } else {
                        tail.decay
                    },
                    jump: found.jump,
                    // A layer grows from where the start meets a face, as a singularity lies where two faces meet.
                    surfaces: curved.max(usize::from(form.timetable.is_some())),
                    directions: (0..tail.squares.len())
                        .map(|axis| direction(cell, polynomial, &tail, axis))
                        .collect(),
                };
            }
            whole = worse(whole, sum);
        }
        whole
    }

    /// Those of some unknowns together.
    fn total_energies(
        &self,
        cells: &[Cell],
        coupled: &[usize],
        size: f64,
        volume: f64,
    ) -> [f64; 2] {
        let slope = LEVEL * size / extent(cells);
        let each = || coupled.iter().map(|&unknown| &self.0[unknown]);
        let least_stiffness = each().map(|of| of.least_stiffness).fold(f64::INFINITY, f64::min);
        [(0, least_stiffness), (1, 1.0)].map(|(kind, stiffness)| {
            each().map(|of| of.energies[kind]).sum::<f64>().max(stiffness * slope * slope * volume)
        })
    }
}

/// The longest side of a box round them all.
fn extent(cells: &[Cell]) -> f64 {
    let along = |axis: usize| {
        let spans = cells.iter().map(|cell| cell.element.patch.bounds[axis]);
        spans.reduce(|a, b| a.hull(b)).map_or(0.0, |span| span.width())
    };
    (0..cells[0].element.dimension()).map(along).fold(0.0, f64::max)
}
