//! Evaluates the surrogate of a cooling fin, checks it against its equation, and takes its Kr.

use core::array;
use core::fmt;
use core::hint::black_box;

use hcpinn_core::{Dual, JACOBI_SWEEPS, Kernel, Operator, Real, StoredModel, jacobi};
use nalgebra::{SMatrix, SVector};

use crate::{Board, double, single};

pub const POINTS: usize = SIDE * SIDE;
const SIDE: usize = 32;
const KERNEL_POINTS: usize = 6;

const X: usize = single::INPUT_x;
const M: usize = single::INPUT_m;
// `export --to blob` prints the first two. The third is `Trial::kernel_scratch_len`.
const WEIGHTS: usize = 113;
const OPS: usize = 21;
const SCRATCH: usize = 93;

/// Everything large, so that it can be a `static`.
#[derive(Default)]
pub struct Memory {
    single: Room<f32>,
    double: Room<f64>,
}

struct Room<R> {
    model: StoredModel<R, WEIGHTS, OPS>,
    scratch: [Dual<R, 2>; SCRATCH],
    kernel: SMatrix<R, KERNEL_POINTS, KERNEL_POINTS>,
    eigenvalues: SVector<R, KERNEL_POINTS>,
}

impl Memory {
    pub const fn new() -> Self {
        Self { single: Room::new(), double: Room::new() }
    }
}

impl<R: Real> Room<R> {
    const fn new() -> Self {
        let zero = Dual { value: R::ZERO, gradient: [R::ZERO; 2], hessian: [[R::ZERO; 2]; 2] };
        Self {
            model: StoredModel::new(),
            scratch: [zero; SCRATCH],
            kernel: SMatrix::from_array_storage(nalgebra::ArrayStorage(
                [[R::ZERO; KERNEL_POINTS]; KERNEL_POINTS],
            )),
            eigenvalues: SVector::from_array_storage(nalgebra::ArrayStorage([
                [R::ZERO; KERNEL_POINTS]
            ])),
        }
    }
}

impl<R: Real> Default for Room<R> {
    fn default() -> Self {
        Self::new()
    }
}

/// One precision's export, as source and as a blob.
struct Surrogate<R> {
    name: &'static str,
    eval: fn([R; 2]) -> [R; 1],
    derivatives: fn([R; 2]) -> [Dual<R, 2>; 1],
    self_test: fn() -> bool,
    blob: &'static [u8],
    bits: fn(R) -> u64,
}

/// Prints each result as the bits of its floats, and fails if a check does.
pub fn run(board: &mut dyn Board, memory: &mut Memory) -> fmt::Result {
    let single = Surrogate {
        name: "f32",
        eval: single::eval,
        derivatives: single::derivatives,
        self_test: single::self_test,
        blob: include_bytes!("../model/single.bin"),
        bits: |value| value.to_bits().into(),
    };
    let double = Surrogate {
        name: "f64",
        eval: double::eval,
        derivatives: double::derivatives,
        self_test: double::self_test,
        blob: include_bytes!("../model/double.bin"),
        bits: f64::to_bits,
    };
    single.print_points(board)?;
    double.print_points(board)?;
    single.examine(board, &mut memory.single)?;
    double.examine(board, &mut memory.double)
}

fn grid_point<R: Real>(index: usize) -> [R; 2] {
    let steps = [index / SIDE, index % SIDE];
    array::from_fn(|input| {
        let low = double::LOW[input];
        let high = double::HIGH[input];
        R::from_f64(low + (high - low) * steps[input] as f64 / (SIDE - 1) as f64)
    })
}

/// The equation is u_xx = m²·u.
fn residual<R: Real>(point: [R; 2], u: &Dual<R, 2>) -> R {
    u.hessian[X][X] - point[M] * point[M] * u.value
}

/// Its left side less its right, as coefficients at a point.
fn operator<R: Real>(point: [R; 2]) -> Operator<R, 2> {
    let mut operator = Operator {
        value: -point[M] * point[M],
        gradient: [R::ZERO; 2],
        hessian: [[R::ZERO; 2]; 2],
    };
    operator.hessian[X][X] = R::ONE;
    operator
}

impl<R: Real> Surrogate<R> {
    fn print(&self, board: &mut dyn Board, what: &str, values: &[R]) -> fmt::Result {
        write!(board, "{} {what}", self.name)?;
        values.iter().try_for_each(|&value| {
            write!(board, " {:0digits$x}", (self.bits)(value), digits = 2 * size_of::<R>())
        })?;
        writeln!(board)
    }

    /// A line for each point: x, m, u, u_x, u_m, u_xx, u_xm, u_mm and the residual.
    #[inline(never)]
    fn print_points(&self, board: &mut dyn Board) -> fmt::Result {
        (0..POINTS).map(grid_point).try_for_each(|point| {
            let [value] = (self.eval)(point);
            let [u] = (self.derivatives)(point);
            let [[xx, xm], [_, mm]] = u.hessian;
            self.print(
                board,
                "point",
                &[
                    point[X],
                    point[M],
                    value,
                    u.gradient[X],
                    u.gradient[M],
                    xx,
                    xm,
                    mm,
                    residual(point, &u),
                ],
            )
        })
    }

    // Inlined, the frames of both precisions would be on the stack at once.
    #[inline(never)]
    fn examine(&self, board: &mut dyn Board, room: &mut Room<R>) -> fmt::Result {
        let points: [[R; 2]; KERNEL_POINTS] = array::from_fn(|index| grid_point(101 + 163 * index));
        self.check(board, "self-test", (self.self_test)())?;
        self.check(board, "blob loads", room.model.load(self.blob).is_ok())?;
        let trial = room.model.trial(0).map_err(|_| fmt::Error)?;
        let agrees = |&point: &[R; 2]| {
            trial.eval(&Dual::variables(point), &mut room.scratch)
                == Ok((self.derivatives)(point)[0])
        };
        self.check(board, "blob agrees with the source", points.iter().all(agrees))?;

        let mut result = Ok(0);
        let for_spectrum = board.instructions(&mut || {
            let kernel = room.kernel.as_mut_slice();
            let assembled = trial.kernel(
                Kernel::Residual(&points.map(operator)),
                &points,
                kernel,
                &mut room.scratch,
            );
            result = assembled.and_then(|()| {
                jacobi(kernel, room.eigenvalues.as_mut_slice(), None, JACOBI_SWEEPS)
            });
        });
        self.check(board, "Jacobi converges", result.is_ok())?;
        self.print(board, "kernel-points", points.as_flattened())?;
        self.print(board, "eigenvalues", room.eigenvalues.as_slice())?;

        let mut mean_cost = |work: &dyn Fn([R; 2])| {
            board.instructions(&mut || points.iter().copied().for_each(work)) / KERNEL_POINTS as u32
        };
        let for_value = mean_cost(&|point| _ = black_box((self.eval)(black_box(point))));
        let for_derivatives =
            mean_cost(&|point| _ = black_box((self.derivatives)(black_box(point))));
        writeln!(
            board,
            "{} instructions: value {for_value}, with derivatives {for_derivatives}, Kr and its spectrum {for_spectrum}",
            self.name
        )
    }

    fn check(&self, board: &mut dyn Board, what: &str, holds: bool) -> fmt::Result {
        writeln!(board, "{} {what}: {}", self.name, if holds { "ok" } else { "FAILED" })?;
        if holds { Ok(()) } else { Err(fmt::Error) }
    }
}
