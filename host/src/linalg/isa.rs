//! Chooses the instruction set at run time, and runs kernels on it.

use std::sync::atomic::{AtomicUsize, Ordering};

use super::{Float, Lanes};

/// An instruction set that this processor runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Isa(Path);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Path {
    Scalar,
    #[cfg(target_arch = "x86_64")]
    Avx2,
    #[cfg(target_arch = "x86_64")]
    Avx512,
    #[cfg(target_arch = "aarch64")]
    Neon,
}

/// Slowest first, in the order of the variants.
const PATHS: &[(Path, &str)] = &[
    (Path::Scalar, "scalar"),
    #[cfg(target_arch = "x86_64")]
    (Path::Avx2, "avx2"),
    #[cfg(target_arch = "x86_64")]
    (Path::Avx512, "avx512"),
    #[cfg(target_arch = "aarch64")]
    (Path::Neon, "neon"),
];

/// An index into `PATHS`, or past its end before the first choice.
static CHOSEN: AtomicUsize = AtomicUsize::new(usize::MAX);

impl Isa {
    /// Those that this processor runs, slowest first.
    pub fn available() -> impl Iterator<Item = Self> {
        let is_available = |path: &Path| match path {
            Path::Scalar => true,
            #[cfg(target_arch = "x86_64")]
            Path::Avx2 => is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma"),
            #[cfg(target_arch = "x86_64")]
            Path::Avx512 => is_x86_feature_detected!("avx512f"),
            #[cfg(target_arch = "aarch64")]
            Path::Neon => std::arch::is_aarch64_feature_detected!("neon"),
        };
        PATHS.iter().map(|&(path, _)| path).filter(is_available).map(Self)
    }

    /// The one in use: the fastest, until another is chosen.
    #[inline]
    pub fn current() -> Self {
        match PATHS.get(CHOSEN.load(Ordering::Relaxed)) {
            Some(&(path, _)) => Self(path),
            None => Self::choose_fastest(),
        }
    }

    #[cold]
    fn choose_fastest() -> Self {
        let fastest = Self::available().last().unwrap_or(Self(Path::Scalar));
        fastest.choose();
        fastest
    }

    /// Makes the whole process use this one.
    pub fn choose(self) {
        CHOSEN.store(self.0 as usize, Ordering::Relaxed);
    }

    pub fn name(self) -> &'static str {
        PATHS[self.0 as usize].1
    }
}

/// A computation that is written once and compiled for each instruction set.
pub trait Kernel<T: Float> {
    type Output;

    /// Must be `#[inline(always)]`.
    fn run<V: Lanes<T>>(self) -> Self::Output;
}

#[inline]
pub fn dispatch<T: Float, K: Kernel<T>>(kernel: K) -> K::Output {
    match Isa::current().0 {
        Path::Scalar => run_portable(kernel),
        #[cfg(target_arch = "x86_64")]
        // SAFETY: an `Isa` is made only for instructions that were detected.
        Path::Avx2 => unsafe { run_avx2(kernel) },
        #[cfg(target_arch = "x86_64")]
        // SAFETY: as above.
        Path::Avx512 => unsafe { run_avx512(kernel) },
        #[cfg(target_arch = "aarch64")]
        Path::Neon => kernel.run::<T::Neon>(),
    }
}

/// Runs plain loops, which the compiler vectorises for the instruction set with the same bits.
/// The closure must be `#[inline(always)]`.
#[inline]
pub fn vectorised<R>(work: impl FnOnce() -> R) -> R {
    struct Plain<F>(F);

    impl<R, F: FnOnce() -> R> Kernel<f64> for Plain<F> {
        type Output = R;

        #[inline(always)]
        fn run<V: Lanes<f64>>(self) -> R {
            self.0()
        }
    }

    dispatch(Plain(work))
}

#[inline(never)]
fn run_portable<T: Float, K: Kernel<T>>(kernel: K) -> K::Output {
    kernel.run::<T::Portable>()
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2,fma")]
fn run_avx2<T: Float, K: Kernel<T>>(kernel: K) -> K::Output {
    kernel.run::<T::Avx2>()
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx512f")]
fn run_avx512<T: Float, K: Kernel<T>>(kernel: K) -> K::Output {
    kernel.run::<T::Avx512>()
}
