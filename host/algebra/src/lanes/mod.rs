//! A line of floats in registers, on each instruction set.

use std::ops::{Add, Div, Mul, Sub};

use hcpinn_core::Real;

/// The bytes in a line: one AVX-512 register, two of AVX2, or four of NEON.
pub const LINE_BYTES: usize = 64;

/// A line of floats. A [`Routine`](super::Routine) gets the type from
/// [`dispatch`](super::dispatch), which has checked that the processor runs it.
///
/// Code that is generic over this must be `#[inline(always)]` and keep its arithmetic out of
/// closures: only what is inlined into `dispatch` is compiled for the instruction set.
pub trait Lanes<T: Real>:
    Copy + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> + Div<Output = Self>
{
    const LINE: usize = LINE_BYTES / size_of::<T>();
    /// How many lines wide a six-row tile of a product can be and still fit the registers.
    const TILE_LINES: usize;

    fn splat(value: T) -> Self;

    /// # Safety
    /// `source` must be readable for a whole line.
    unsafe fn read(source: *const T) -> Self;

    /// # Safety
    /// `target` must be writable for a whole line.
    unsafe fn write(self, target: *mut T);

    /// The first `count` lanes, and zeros in the others.
    ///
    /// # Safety
    /// `source` must be readable for `count` floats, at most a line.
    #[inline(always)]
    unsafe fn read_first(source: *const T, count: usize) -> Self {
        let mut lanes = [T::ZERO; 16];
        // SAFETY: the caller vouches for the source, and the array holds any line.
        unsafe { source.copy_to_nonoverlapping(lanes.as_mut_ptr(), count) };
        Self::load(&lanes, 0)
    }

    /// # Safety
    /// `target` must be writable for `count` floats, at most a line.
    #[inline(always)]
    unsafe fn write_first(self, target: *mut T, count: usize) {
        let mut lanes = [T::ZERO; 16];
        self.store(&mut lanes, 0);
        // SAFETY: the caller vouches for the target, and the array holds any line.
        unsafe { target.copy_from_nonoverlapping(lanes.as_ptr(), count) };
    }

    /// self·factor + addend, rounded once.
    fn mul_add(self, factor: Self, addend: Self) -> Self;

    /// The same for single numbers.
    #[inline(always)]
    fn mul_add_one(number: T, factor: T, addend: T) -> T {
        let mut lanes = [T::ZERO; 16];
        Self::splat(number).mul_add(Self::splat(factor), Self::splat(addend)).store(&mut lanes, 0);
        lanes[0]
    }

    /// The smaller of each pair, or NaN where `other` is NaN.
    fn min(self, other: Self) -> Self;

    /// The larger of each pair, or NaN where `other` is NaN.
    fn max(self, other: Self) -> Self;

    /// Line number `line` of `source`.
    #[inline(always)]
    fn load(source: &[T], line: usize) -> Self {
        let source = &source[line * Self::LINE..][..Self::LINE];
        // SAFETY: the slice is one line long.
        unsafe { Self::read(source.as_ptr()) }
    }

    /// Overwrites line number `line` of `target`.
    #[inline(always)]
    fn store(self, target: &mut [T], line: usize) {
        let target = &mut target[line * Self::LINE..][..Self::LINE];
        // SAFETY: the slice is one line long.
        unsafe { self.write(target.as_mut_ptr()) }
    }

    /// The lanes of both in turn, as two lines.
    #[inline(always)]
    fn interleave(self, other: Self) -> [Self; 2] {
        let mut firsts = [T::ZERO; 16];
        let mut seconds = [T::ZERO; 16];
        let mut both = [T::ZERO; 32];
        self.store(&mut firsts, 0);
        other.store(&mut seconds, 0);
        for lane in 0..Self::LINE {
            (both[2 * lane], both[2 * lane + 1]) = (firsts[lane], seconds[lane]);
        }
        [Self::load(&both, 0), Self::load(&both, 1)]
    }

    /// The sum of the lanes, by folding the upper half onto the lower until one is left.
    #[inline(always)]
    fn sum(self) -> T {
        let mut lanes = [T::ZERO; 16];
        self.store(&mut lanes, 0);
        let mut half = Self::LINE / 2;
        while half > 0 {
            for lane in 0..half {
                lanes[lane] = lanes[lane] + lanes[lane + half];
            }
            half /= 2;
        }
        lanes[0]
    }
}

/// Defines a line as `$count` registers, from the intrinsics that work on one.
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
macro_rules! register_line {
    (
        $name:ident: [$register:ty; $count:literal] of $float:ty, tile $tile_lines:literal,
        $splat:ident $load:ident $store:ident $add:ident $sub:ident $mul:ident $div:ident
        $min:ident $max:ident $mul_add:ident $(, masked $load_some:ident $store_some:ident)?
    ) => {
        #[derive(Clone, Copy)]
        pub struct $name([$register; $count]);

        register_line!(@operator $name, Add add $add, Sub sub $sub, Mul mul $mul, Div div $div);

        impl super::Lanes<$float> for $name {
            const TILE_LINES: usize = $tile_lines;

            #[inline(always)]
            fn splat(value: $float) -> Self {
                // SAFETY: only `dispatch` names this type, after detecting its instructions.
                Self([unsafe { $splat(value) }; $count])
            }

            #[inline(always)]
            unsafe fn read(source: *const $float) -> Self {
                let mut line = Self::splat(0.0);
                for (index, register) in line.0.iter_mut().enumerate() {
                    // SAFETY: the registers make up one line, which the caller vouches for.
                    *register = unsafe { $load(source.cast::<$register>().add(index).cast()) };
                }
                line
            }

            #[inline(always)]
            unsafe fn write(self, target: *mut $float) {
                for (index, register) in self.0.into_iter().enumerate() {
                    // SAFETY: the registers make up one line, which the caller vouches for.
                    unsafe { $store(target.cast::<$register>().add(index).cast(), register) };
                }
            }

            $(#[inline(always)]
            unsafe fn read_first(source: *const $float, count: usize) -> Self {
                // SAFETY: the mask keeps to the floats that the caller vouches for.
                Self([unsafe { $load_some(((1u32 << count) - 1) as _, source) }])
            }

            #[inline(always)]
            unsafe fn write_first(self, target: *mut $float, count: usize) {
                // SAFETY: as above.
                unsafe { $store_some(target, ((1u32 << count) - 1) as _, self.0[0]) }
            })?

            register_line!(@method mul_add(factor, addend) $mul_add);
            register_line!(@method min(other) $min);
            register_line!(@method max(other) $max);
        }
    };
    (@operator $name:ident, $($trait:ident $method:ident $intrinsic:ident),*) => {
        $(impl std::ops::$trait for $name {
            type Output = Self;
            register_line!(@method $method(other) $intrinsic);
        })*
    };
    (@method $method:ident($($argument:ident),*) $intrinsic:ident) => {
        #[inline(always)]
        fn $method(mut self, $($argument: Self),*) -> Self {
            for (index, register) in self.0.iter_mut().enumerate() {
                // SAFETY: a value of this type exists only where its instructions do.
                *register = unsafe { $intrinsic(*register, $($argument.0[index]),*) };
            }
            self
        }
    };
}

#[cfg(target_arch = "aarch64")]
pub mod neon;
pub mod portable;
#[cfg(target_arch = "x86_64")]
pub mod x86;
