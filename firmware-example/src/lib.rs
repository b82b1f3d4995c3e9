//! Surrogates on a microcontroller. All but `board` also runs on a host, with the same bits.

#![no_std]

pub mod bits;
#[cfg(target_os = "none")]
pub mod board;
pub mod device;
#[cfg(target_os = "none")]
#[cfg_attr(target_abi = "eabihf", path = "timer/systick.rs")]
#[cfg_attr(not(target_abi = "eabihf"), path = "timer/nrf51.rs")]
mod timer;

mod cell {
    include!("../model/cell.rs");
}
mod fin {
    include!("../model/fin.rs");
}
mod single {
    include!("../model/single.rs");
}
mod double {
    include!("../model/double.rs");
}

/// Where the text goes, and what counts instructions.
pub trait Board: core::fmt::Write {
    fn instructions(&mut self, work: &mut dyn FnMut()) -> u32;
}
