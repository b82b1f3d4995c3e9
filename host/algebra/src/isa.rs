//! Chooses the instruction set at run time, and runs routines on it.

use std::sync::atomic::{AtomicUsize, Ordering};

use super::{Float, Lanes};

/// An instruction set that this processor runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Isa(InstructionSet);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum InstructionSet {
    Scalar,
    #[cfg(target_arch = "x86_64")]
    Avx2,
    #[cfg(target_arch = "x86_64")]
    Avx512,
    #[cfg(target_arch = "aarch64")]
    Neon,
}

/// Slowest first, in the order of the variants.
const SETS: &[(InstructionSet, &str)] = &[
    (InstructionSet::Scalar, "scalar"),
    #[cfg(target_arch = "x86_64")]
    (InstructionSet::Avx2, "avx2"),
    #[cfg(target_arch = "x86_64")]
    (InstructionSet::Avx512, "avx512"),
    #[cfg(target_arch = "aarch64")]
    (InstructionSet::Neon, "neon"),
];

/// An index into `SETS`, or past its end before the first choice.
static CHOSEN: AtomicUsize = AtomicUsize::new(usize::MAX);

impl Isa {
    /// Those that this processor runs, slowest first.
    pub fn available() -> impl Iterator<Item = Self> {
        let is_available = |set: &InstructionSet| match set {
            InstructionSet::Scalar => true,
            #[cfg(target_arch = "x86_64")]
            InstructionSet::Avx2 => {
                is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma")
            }
            #[cfg(target_arch = "x86_64")]
            InstructionSet::Avx512 => is_x86_feature_detected!("avx512f"),
            #[cfg(target_arch = "aarch64")]
            InstructionSet::Neon => std::arch::is_aarch64_feature_detected!("neon"),
        };
        SETS.iter().map(|&(set, _)| set).filter(is_available).map(Self)
    }

    /// The one in use: the fastest, until another is chosen.
    #[inline]
    pub fn current() -> Self {
        match SETS.get(CHOSEN.load(Ordering::Relaxed)) {
            Some(&(set, _)) => Self(set),
            None => Self::choose_fastest(),
        }
    }

    #[cold]
    fn choose_fastest() -> Self {
        let fastest = Self::available().last().unwrap_or(Self(InstructionSet::Scalar));
        fastest.choose();
        fastest
    }

    /// Makes the whole process use this one.
    pub fn choose(self) {
        CHOSEN.store(self.0 as usize, Ordering::Relaxed);
    }

    pub fn name(self) -> &'static str {
        SETS[self.0 as usize].1
    }
}

/// A computation that is written once and compiled for each instruction set.
pub trait Routine<T: Float> {
    type Output;

    /// Must be `#[inline(always)]`.
    fn run<V: Lanes<T>>(self) -> Self::Output;
}

#[inline]
pub fn dispatch<T: Float, K: Routine<T>>(routine: K) -> K::Output {
    match Isa::current().0 {
        InstructionSet::Scalar => run_portable(routine),
        #[cfg(target_arch = "x86_64")]
        // SAFETY: an `Isa` is made only for instructions that were detected.
        InstructionSet::Avx2 => unsafe { run_avx2(routine) },
        #[cfg(target_arch = "x86_64")]
        // SAFETY: as above.
        InstructionSet::Avx512 => unsafe { run_avx512(routine) },
        #[cfg(target_arch = "aarch64")]
        InstructionSet::Neon => routine.run::<T::Neon>(),
    }
}

/// Runs plain loops, which the compiler vectorises for the instruction set with the same bits.
/// The closure must be `#[inline(always)]`.
#[inline]
pub fn vectorised<R>(work: impl FnOnce() -> R) -> R {
    struct Plain<F>(F);

    impl<R, F: FnOnce() -> R> Routine<f64> for Plain<F> {
        type Output = R;

        #[inline(always)]
        fn run<V: Lanes<f64>>(self) -> R {
            self.0()
        }
    }

    dispatch(Plain(work))
}

#[inline(never)]
fn run_portable<T: Float, K: Routine<T>>(routine: K) -> K::Output {
    routine.run::<T::Portable>()
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2,fma")]
fn run_avx2<T: Float, K: Routine<T>>(routine: K) -> K::Output {
    routine.run::<T::Avx2>()
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx512f")]
fn run_avx512<T: Float, K: Routine<T>>(routine: K) -> K::Output {
    routine.run::<T::Avx512>()
}
