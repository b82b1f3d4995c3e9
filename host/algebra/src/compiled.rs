//! Has the large routines compiled here, for `f32` and `f64`.
//!
//! A generic function is compiled anew in each crate and each test that calls it, for every
//! instruction set. One that `compiled!` defines is compiled once, with this crate's optimisation.

/// A function's two instances, between which `Float::run` chooses.
pub trait Compiled {
    type Arguments<'a, T: 'static>;
    type Output<T>;

    fn single(arguments: Self::Arguments<'_, f32>) -> Self::Output<f32>;
    fn double(arguments: Self::Arguments<'_, f64>) -> Self::Output<f64>;
}

macro_rules! compiled {
    (fn $name:ident<$a:lifetime, $t:ident>($($argument:ident: $type:ty),*) -> $output:ty $body:block) => {
        #[inline(always)]
        #[allow(unused_parens, reason = "a lone argument is in no tuple, which would cost a copy")]
        fn $name<$a, $t: Float>($($argument: $type),*) -> $output {
            struct Instances;

            impl $crate::compiled::Compiled for Instances {
                type Arguments<$a, $t: 'static> = ($($type),*);
                type Output<$t> = $output;

                fn single(($($argument),*): Self::Arguments<'_, f32>) -> Self::Output<f32> $body
                fn double(($($argument),*): Self::Arguments<'_, f64>) -> Self::Output<f64> $body
            }

            $t::run::<Instances>(($($argument),*))
        }
    };
}
