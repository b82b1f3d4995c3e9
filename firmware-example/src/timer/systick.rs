//! Times work by SysTick, which every Cortex-M4 has.

use cortex_m::peripheral::SYST;
use cortex_m::peripheral::syst::SystClkSource;

const MOST_TICKS: u32 = 0xff_ffff;

pub struct Timer(SYST);

impl Timer {
    /// The processor's clock on the mps2-an386.
    pub const MEGAHERTZ: u64 = 25;

    pub fn start() -> Option<Self> {
        let mut timer = cortex_m::Peripherals::take()?.SYST;
        timer.set_clock_source(SystClkSource::Core);
        timer.set_reload(MOST_TICKS);
        timer.clear_current();
        timer.enable_counter();
        Some(Self(timer))
    }

    pub fn ticks(&mut self, work: &mut dyn FnMut()) -> u32 {
        let before = self.0.cvr.read();
        work();
        before.wrapping_sub(self.0.cvr.read()) & MOST_TICKS
    }
}
