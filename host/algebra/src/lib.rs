//! Dense linear algebra that gives the same bits on every instruction set and thread count.
//!
//! Two rules keep that promise. Every path works on 64-byte lines with fused multiply-adds, so
//! register width changes no sum. And threads divide the outputs only: each entry of a product is
//! one chain of additions in ascending order, whoever computes it.

#![allow(unsafe_code)]

#[macro_use]
mod compiled;

mod cholesky;
pub mod complex;
mod copy;
mod eigen;
mod float;
mod gauss;
mod gemm;
mod isa;
mod lanczos;
mod lanes;
mod least_squares;
mod levenberg_marquardt;
mod lu;
mod matrix;
mod pivot;
mod qr;
pub mod random;
mod schur;
pub mod similarity;
pub mod statistics;
mod svd;
mod tanh;
mod tile;
mod triangular;
mod tridiagonal;
mod vector;
mod view;

pub use cholesky::{cholesky, cholesky_solve, partial_cholesky, pivoted_cholesky};
pub use eigen::eigenvalues;
pub use float::Float;
pub use gauss::{Rule, gauss, gauss_in_unit};
pub use gemm::{gemm, syrk};
pub use isa::{Isa, Routine, dispatch, vectorised};
pub use lanczos::largest_eigenvalue;
pub use lanes::Lanes;
pub use least_squares::LeastSquares;
pub use levenberg_marquardt::{Attempt, Damping, LevenbergMarquardt, Linearised};
pub use lu::partial_lu;
pub use matrix::Matrix;
pub use qr::Qr;
pub use schur::{all_eigenvalues, eigenvector, orthonormalise, partial_schur};
pub use svd::orthogonalise;
pub use tanh::{tanh, tanh_in_place, tanh_of_each};
pub use tile::{Update, product};
pub use triangular::{invert_upper, solve_upper, solve_upper_transposed};
pub use vector::{add_scaled, dot, dots, mean_square, norm, root_mean_square, spread};
pub use view::{View, ViewMut};
