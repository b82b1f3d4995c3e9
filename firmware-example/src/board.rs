//! The emulated boards: text by semihosting, instructions by a timer, and the stack's peak.

use core::fmt::{self, Write};

use cortex_m_semihosting::{debug, hio};

use crate::Board;
use crate::timer::Timer;

pub struct Emulated {
    timer: Timer,
    console: hio::HostStream,
    /// Each call on the host is slow, so text goes out a line at a time.
    line: heapless::String<256>,
}

impl Emulated {
    /// Runs a program, and ends the emulator with its outcome.
    pub fn run(program: impl FnOnce(&mut Self) -> fmt::Result) -> ! {
        exit(Self::take().is_some_and(|mut board| program(&mut board).is_ok()))
    }

    fn take() -> Option<Self> {
        let timer = Timer::start()?;
        Some(Self { timer, console: hio::hstdout().ok()?, line: heapless::String::new() })
    }

    /// Prints the RAM in use, and fails if the stack has reached the statics.
    #[allow(unsafe_code)]
    pub fn print_memory(&mut self) -> fmt::Result {
        unsafe extern "C" {
            static _ram_start: u32;
            static _stack_end: u32;
            static _stack_start: u32;
        }
        let ram = &raw const _ram_start;
        let low = &raw const _stack_end;
        let high = &raw const _stack_start;
        // SAFETY: the linker puts the stack between these two, and the start-up code painted it.
        let is_painted = |&word: &usize| unsafe { low.add(word).read_volatile() } == cortex_m_rt::STACK_PAINT_VALUE;
        let spare = 4 * (0..(high.addr() - low.addr()) / 4).take_while(is_painted).count();
        let statics = low.addr() - ram.addr();
        let stack = high.addr() - low.addr() - spare;
        writeln!(self, "bytes of RAM: static {statics}, peak stack {stack}")?;
        if spare > 0 { Ok(()) } else { Err(fmt::Error) }
    }
}

impl Write for Emulated {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.line.write_str(text)?;
        if text.ends_with('\n') {
            self.console.write_str(&self.line)?;
            self.line.clear();
        }
        Ok(())
    }
}

impl Board for Emulated {
    /// QEMU runs an instruction a nanosecond under `-icount shift=0`. On a real chip these are nanoseconds.
    fn instructions(&mut self, work: &mut dyn FnMut()) -> u32 {
        (u64::from(self.timer.ticks(work)) * 1000 / Timer::MEGAHERTZ) as u32
    }
}

fn exit(is_success: bool) -> ! {
    loop {
        debug::exit(if is_success { debug::EXIT_SUCCESS } else { debug::EXIT_FAILURE });
    }
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    exit(false)
}
