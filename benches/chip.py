#!/usr/bin/env python3
"""Measure the exports beside emlearn on an emulated Cortex-M4F, with the same weights in f32.

    pip install emlearn==0.23.2 safetensors setuptools
    benches/chip.py

The network is the 2-20-20-1 that `solve` trains for diffusion2d. The exports also evaluate A, B and
the features, which emlearn does not. Each figure is less that of a program that does nothing.
It needs the tools that tests/run installs.
"""

import shutil
import subprocess
from pathlib import Path
from typing import NamedTuple

import emlearn.net
from safetensors.numpy import load_file

ROOT = Path(__file__).resolve().parent.parent
CHIP = ROOT / "tests/chip"
WORK = ROOT / "target/chip"
HCPINN = ROOT / "target/release/hcpinn"
MODEL = "solved/model.safetensors"
TARGET = "thumbv7em-none-eabihf"
GCC = "arm-none-eabi-gcc -mcpu=cortex-m4 -mthumb -mfloat-abi=hard -O2 -nostartfiles"
SECTIONS = "-ffunction-sections -fdata-sections -Wl,--gc-sections --specs=nosys.specs"
QEMU = "qemu-system-arm -M mps2-an386 -display none -icount shift=0 -semihosting -kernel"
NOTHING = "void model_eval(const float *in, float *out) { *out = *in; }\n"


class Cost(NamedTuple):
    instructions: int
    flash: int
    static_ram: int


def run(*call: object) -> subprocess.CompletedProcess[str]:
    done = subprocess.run(list(map(str, call)), cwd=WORK, capture_output=True, text=True)
    if done.returncode != 0:
        raise SystemExit(done.stderr)
    return done


def measure(*sources: str) -> Cost:
    program = [ROOT / "benches/count.c", CHIP / "board.c", "-T", CHIP / "board.ld", f"-I{CHIP}"]
    run(*GCC.split(), *SECTIONS.split(), *program, *sources, "-lm", "-o", "count.elf")
    text, data, bss = map(int, run("arm-none-eabi-size", "count.elf").stdout.split()[6:9])
    return Cost(int(run(*QEMU.split(), "count.elf").stderr), text + data, data + bss)


def emlearn_sources() -> list[str]:
    tensors = load_file(WORK / MODEL)
    weights = [tensors[f"layers.{layer}.weight"].T for layer in range(3)]
    biases = [tensors[f"layers.{layer}.bias"] for layer in range(3)]
    code = emlearn.net.c_generate_net_loadable(["tanh", "tanh", "identity"], weights, biases, "net")
    entry = "void model_eval(const float *in, float *out) { *out = net_regress1(in, 2); }\n"
    (WORK / "emlearn.c").write_text(code + entry)
    return [f"-I{emlearn.includedir}", "emlearn.c"]


def rust_library() -> str:
    run(HCPINN, "export", MODEL, "--to", "rust", "--out", "rust")
    dependency = f"hcpinn-core = {{ path = '{ROOT / 'core'}', default-features = false }}\n"
    (WORK / "rust/Cargo.toml").write_text((CHIP / "Cargo.toml.in").read_text() + dependency)
    (WORK / "rust/real.rs").write_text("type Real = f32;\n")
    shutil.copy(CHIP / "shim.rs", WORK / "rust")
    run("cargo", "build", "--release", "--manifest-path", "rust/Cargo.toml", "--target", TARGET)
    return f"rust/target/{TARGET}/release/libshim.a"


def main() -> None:
    WORK.mkdir(parents=True, exist_ok=True)
    subprocess.run(["cargo", "build", "--release", "--quiet"], cwd=ROOT, check=True)
    run(HCPINN, "solve", ROOT / "examples/diffusion2d.toml", "--out", "solved")
    run(HCPINN, "export", MODEL, "--to", "c", "--out", "c")
    (WORK / "nothing.c").write_text(NOTHING)
    nothing, library = measure("nothing.c"), rust_library()
    programs = {
        "emlearn, value": emlearn_sources(),
        "C export, value": ["c/model.c"],
        "Rust export, value": [library],
        "C export, with gradient and Hessian": ["-DDERIVATIVES", "c/model.c"],
        "Rust export, with gradient and Hessian": ["-DDERIVATIVES", library],
    }
    print("| program | instructions | flash, B | static RAM, B |\n|---|---|---|---|")
    for name, sources in programs.items():
        costs = (ours - base for ours, base in zip(measure(*sources), nothing, strict=True))
        print(f"| {name} | {' | '.join(map(str, costs))} |")


if __name__ == "__main__":
    main()
