//! The large routines, compiled here for `f32` and `f64`.
//!
//! A generic function is compiled anew in each crate and each test that calls it, for every
//! instruction set. Reached through this trait, it is compiled once, with this crate's optimisation.

use super::cholesky::{self, NotPositive};
use super::copy::Transpose;
use super::tanh::Tanh;
use super::tile::Product;
use super::vector::{AddScaled, Dot, Dots};
use super::{Matrix, Qr, Update, View, ViewMut, dispatch, gemm};

macro_rules! compiled {
    ($(fn $name:ident $arguments:tt $(-> $output:ty)? $body:block)*) => {
        pub trait Compiled: Sized {
            $(#[doc(hidden)] fn $name $arguments $(-> $output)?;)*
        }

        impl Compiled for f32 {
            $(fn $name $arguments $(-> $output)? $body)*
        }

        impl Compiled for f64 {
            $(fn $name $arguments $(-> $output)? $body)*
        }
    };
}

compiled! {
    fn run_product(routine: Product<Self>) { dispatch(routine) }
    fn run_transpose(routine: Transpose<Self>) { dispatch(routine) }
    fn run_dot(routine: Dot<Self>) -> Self { dispatch(routine) }
    fn run_dots(routine: Dots<Self>) { dispatch(routine) }
    fn run_add_scaled(routine: AddScaled<Self>) { dispatch(routine) }
    fn run_tanh(routine: Tanh<Self>) { dispatch(routine) }

    fn run_gemm(c: ViewMut<Self>, update: Update, a: View<Self>, b: View<Self>, upper_only: bool) {
        gemm::by_panels(c, update, a, b, upper_only)
    }

    fn run_cholesky(matrix: &mut Matrix<Self>) -> Result<(), NotPositive> {
        cholesky::by_blocks(matrix)
    }

    fn run_qr(qr: &mut Qr<Self>, vectors: View<Self>, tolerance: Option<f64>) {
        qr.run(vectors, tolerance)
    }
}
