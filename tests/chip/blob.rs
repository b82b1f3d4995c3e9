//! Gives a blob the functions of a C export that it has a like of, to measure them.

#![no_std]

use hcpinn_core::{Dual, Number, StoredModel};

// `Real`, `Room`, `INPUTS` and `SCRATCH` are written here by whoever builds this.
include!("real.rs");

static mut ROOM: Room = StoredModel::new();

fn eval<N: Number<Real = Real>>(input: &[N]) -> Option<N> {
    // SAFETY: the board has one thread, and this is the one use.
    let room = unsafe { (&raw mut ROOM).as_mut()? };
    room.load(core::hint::black_box(include_bytes!("model.bin"))).ok()?;
    room.trial(0).ok()?.eval(input, &mut [N::constant(0.0); SCRATCH]).ok()
}

#[unsafe(no_mangle)]
extern "C" fn model_eval(input: &[Real; INPUTS], out: &mut Real) {
    *out = eval(input).unwrap();
}

#[unsafe(no_mangle)]
extern "C" fn model_derivatives(input: &[Real; INPUTS], out: &mut Real) {
    let jet = eval(&Dual::variables(*input)).unwrap();
    *out = core::hint::black_box(jet).value;
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    // SAFETY: it only faults, which ends the emulator with a failure.
    unsafe { core::arch::asm!("udf 0", options(noreturn)) }
}
