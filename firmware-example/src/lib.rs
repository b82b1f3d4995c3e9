//! A surrogate on a microcontroller. All but `board` also runs on a host, with the same bits.

#![no_std]

#[cfg(target_os = "none")]
pub mod board;
mod demo;
mod single {
    include!("../model/single.rs");
}
#[cfg(target_os = "none")]
#[cfg_attr(target_abi = "eabihf", path = "timer/systick.rs")]
#[cfg_attr(not(target_abi = "eabihf"), path = "timer/nrf51.rs")]
mod timer;
mod double {
    include!("../model/double.rs");
}

pub use demo::{Board, Memory, POINTS, run};
