//! Prints the instructions that fast math saves on each function, which `export` reports from.

#![cfg_attr(target_os = "none", no_std, no_main)]

#[cfg(target_os = "none")]
#[cortex_m_rt::entry]
fn main() -> ! {
    use core::fmt::Write;
    use core::hint::black_box;

    use hcpinn_core::Unary::*;
    use hcpinn_core::{Binary, Math};
    use hcpinn_firmware::Board;

    const SAMPLES: u8 = 100;

    /// The mean over arguments spread from 0 to `end`.
    fn saving(board: &mut dyn Board, end: f32, function: &dyn Fn(Math, f32) -> f32) -> i32 {
        let [exact, fast] = [Math::Exact, Math::Fast].map(|math| {
            let arguments =
                (0..SAMPLES).map(|sample| end * (f32::from(sample) + 0.5) / f32::from(SAMPLES));
            board.instructions(&mut || {
                arguments.clone().for_each(|x| _ = black_box(function(black_box(math), x)))
            })
        });
        (exact as i32 - fast as i32) / i32::from(SAMPLES)
    }

    hcpinn_firmware::board::Emulated::run(|board| {
        for function in [Sin, Cos, Tan, Asin, Acos, Atan, Log, Sqrt] {
            let end = if matches!(function, Asin | Acos) { 1.0 } else { 3.0 };
            let saved = saving(board, end, &|math, x| function.apply_with(math, x));
            writeln!(board, "{function:?},{saved}")?;
        }
        [Binary::Power, Binary::Atan2].into_iter().try_for_each(|function| {
            let saved = saving(board, 3.0, &|math, x| function.apply_with(math, x, black_box(1.5)));
            writeln!(board, "{function:?},{saved}")
        })
    })
}

#[cfg(not(target_os = "none"))]
fn main() {
    eprintln!("This is firmware: build it for thumbv6m-none-eabi or thumbv7em-none-eabihf.");
}
