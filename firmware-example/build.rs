//! Gives the linker the board's memory.

use std::path::Path;
use std::{env, fs};

fn main() {
    let memory = match env::var("TARGET").unwrap().as_str() {
        "thumbv6m-none-eabi" => include_str!("memory/microbit.x"),
        "thumbv7em-none-eabihf" => include_str!("memory/mps2-an386.x"),
        _ => return,
    };
    let out = env::var("OUT_DIR").unwrap();
    fs::write(Path::new(&out).join("memory.x"), memory).unwrap();
    println!("cargo::rustc-link-search={out}");
    println!("cargo::rustc-link-arg-examples=-Tlink.x");
}
