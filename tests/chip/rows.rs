//! Gives a Rust export the functions of the C export that print_rows.c calls.

#![no_std]
#![deny(warnings)]
#![allow(non_upper_case_globals, unused_macros)]

mod model;

macro_rules! values {
    ($Real:ty) => {
        ranges!($Real, model::INPUTS);

        #[unsafe(no_mangle)]
        extern "C" fn model_eval(input: &[$Real; INPUTS], out: &mut [$Real; model::OUTPUTS]) {
            *out = model::eval(*input);
        }
    };
}

macro_rules! gradient {
    ($Real:ty) => {
        ranges!($Real, model::INPUTS);

        #[unsafe(no_mangle)]
        extern "C" fn model_gradient(
            input: &[$Real; INPUTS],
            out: &mut [$Real; model::OUTPUTS],
            gradient: &mut [[$Real; INPUTS]; model::OUTPUTS],
        ) {
            let both = model::gradient(*input);
            (*out, *gradient) = (both.map(|(value, _)| value), both.map(|(_, slopes)| slopes));
        }
    };
}

macro_rules! steps {
    ($Real:ty) => {
        ranges!($Real, model::SIGNALS);

        #[unsafe(no_mangle)]
        extern "C" fn model_start(state: *mut model::State) {
            unsafe { state.write(model::start()) }
        }

        #[unsafe(no_mangle)]
        extern "C" fn model_step(
            state: &mut model::State,
            signals: &[$Real; INPUTS],
            out: &mut [$Real; model::OUTPUTS],
        ) {
            *out = model::step(state, *signals);
        }
    };
}

macro_rules! ranges {
    ($Real:ty, $count:expr) => {
        const INPUTS: usize = $count;

        #[unsafe(no_mangle)]
        static model_low: [$Real; INPUTS] = model::LOW;
        #[unsafe(no_mangle)]
        static model_high: [$Real; INPUTS] = model::HIGH;
    };
}

// Whoever builds this calls one of the first three macros here.
include!("real.rs");

#[unsafe(no_mangle)]
extern "C" fn model_self_test() -> i32 {
    model::self_test().into()
}

/// Nothing defines this, so a program links only if no path in it can panic.
#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    unsafe extern "C" {
        safe fn the_export_can_panic() -> !;
    }
    the_export_can_panic()
}
