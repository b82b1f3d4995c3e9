//! Shows that a chip gives the host's bits, in both precisions, from source and from a blob.

#![cfg_attr(target_os = "none", no_std, no_main)]

#[cfg(target_os = "none")]
#[cortex_m_rt::entry]
fn main() -> ! {
    static mut MEMORY: hcpinn_firmware::bits::Memory = hcpinn_firmware::bits::Memory::new();

    hcpinn_firmware::board::Emulated::run(|board| {
        hcpinn_firmware::bits::run(board, MEMORY)?;
        board.print_memory()
    })
}

#[cfg(not(target_os = "none"))]
fn main() {
    eprintln!("This is firmware: run it with `cargo m4-bits` or `cargo m0-bits`.");
}
