//! Times work by the nRF51's TIMER0. That chip has no SysTick, though QEMU gives it one.

#![allow(unsafe_code)]

const TIMER0: usize = 0x4000_8000;
const TIMER_MODE: u32 = 0;
const THIRTY_TWO_BITS: u32 = 3;

/// By their offsets.
enum Register {
    Start = 0x000,
    Capture = 0x040,
    Mode = 0x504,
    BitMode = 0x508,
    Prescaler = 0x510,
    Captured = 0x540,
}

impl Register {
    fn address(self) -> *mut u32 {
        core::ptr::with_exposed_provenance_mut(TIMER0 + self as usize)
    }

    fn write(self, value: u32) {
        // SAFETY: it is a register of TIMER0, which nothing else here uses.
        unsafe { self.address().write_volatile(value) }
    }

    fn read(self) -> u32 {
        // SAFETY: as above.
        unsafe { self.address().read_volatile() }
    }
}

pub struct Timer(());

impl Timer {
    /// The processor's clock, which the timer follows with no prescaler.
    pub const MEGAHERTZ: u64 = 16;

    pub fn start() -> Option<Self> {
        Register::Mode.write(TIMER_MODE);
        Register::BitMode.write(THIRTY_TWO_BITS);
        Register::Prescaler.write(0);
        Register::Start.write(1);
        Some(Self(()))
    }

    pub fn ticks(&mut self, work: &mut dyn FnMut()) -> u32 {
        let before = now();
        work();
        now().wrapping_sub(before)
    }
}

fn now() -> u32 {
    Register::Capture.write(1);
    Register::Captured.read()
}
