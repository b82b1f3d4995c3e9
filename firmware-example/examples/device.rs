//! The firmware. `cargo m4` and `cargo m0` run it in QEMU.

#![cfg_attr(target_os = "none", no_std, no_main)]

#[cfg(target_os = "none")]
#[cortex_m_rt::entry]
fn main() -> ! {
    hcpinn_firmware::board::Emulated::run(|board| {
        hcpinn_firmware::device::run(board)?;
        board.print_memory()
    })
}

#[cfg(not(target_os = "none"))]
fn main() {
    eprintln!("This is firmware: run it with `cargo m4` or `cargo m0`.");
}
