#!/usr/bin/env python3
"""Count the instructions of exports on an emulated Cortex-M4F and Cortex-M0, beside their peers.

    pip install emlearn==0.23.2 setuptools pymor scipy
    benches/chip.py [CASE ...]

Each program is built for a largest error of 1e-3, which is then measured against the closed form.
emlearn runs the export's own network, without A and B; it has no tanh in integers. The table and
the polynomial are spared the scaling of their inputs and result. Each figure is less that of a
program that does nothing. It needs the tools that tests/run installs.

A device's export is set beside the cheapest ladder that is as close on the device's log, in kelvin.
"""

import ctypes
import itertools
import json
import re
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import chip_ladders
import chip_peers
import emlearn.net
import numpy as np
import scipy.signal
from chip_peers import ONE, Array, Function
from pymor.core.logger import set_log_levels
from pymor.models.iosys import LTIModel
from pymor.reductors.bt import BTReductor

ROOT = Path(__file__).resolve().parent.parent
CHIP = ROOT / "tests/chip"
WORK = ROOT / "target/chip"
HCPINN = ROOT / "target/release/hcpinn"
GOAL = 1e-3
# The M4F's board runs the M0's instructions too.
CORES = ["-mcpu=cortex-m4 -mfloat-abi=hard", "-mcpu=cortex-m0"]
GCC = "arm-none-eabi-gcc -mthumb -O2 -nostartfiles --specs=nosys.specs"
SECTIONS = "-ffunction-sections -fdata-sections -Wl,--gc-sections"
QEMU = "qemu-system-arm -M mps2-an386 -display none -icount shift=0 -semihosting -kernel"
VALUE = "model_eval(in, out)"
STEP = "model_step(state, in, out)"
NOTHING = "int model_eval(const int *in, int *out) { *out = *in; return 0; }\n"
COUNTED_POINTS = 256
CHECKED_POINTS = 20_000


def fin(x: Array, m: Array, bi: Array) -> Array:
    return (m * np.cosh(m - m * x) + bi * np.sinh(m - m * x)) / (m * np.cosh(m) + bi * np.sinh(m))


def heat(m: Array, bi: Array) -> Array:
    return m * (m * np.tanh(m) + bi) / (m + bi * np.tanh(m))


def reactor(x: Array, pe: Array, da: Array, bi: Array) -> Array:
    p, q = ((pe + sign * np.sqrt(pe**2 + 4 * da)) / 2 for sign in (1, -1))
    ends = (p + bi) * np.exp(q * x) - (q + bi) * np.exp(q + p * (x - 1))
    return ends / (p + bi - (q + bi) * np.exp(q - p))


# Each one's problem, the flags of its export, and its closed form.
CASES: dict[str, tuple[str, list[str], Callable[..., Array]]] = {
    "heat": ("examples/fin_design.toml", ["--output", "heat"], heat),
    "fin": ("examples/fin_design.toml", [], fin),
    "reactor": ("tests/reference/hard/reactor.toml", [], reactor),
}


class Program(NamedTuple):
    name: str
    sources: list[str]
    # As it takes them, in floats or in integers.
    points: Any
    call: str = VALUE
    error: float | None = None


def run(*call: object) -> subprocess.CompletedProcess[str]:
    done = subprocess.run(list(map(str, call)), cwd=WORK, capture_output=True, text=True)
    if done.returncode != 0:
        raise SystemExit(done.stderr)
    return done


def written(name: str, source: str) -> list[str]:
    (WORK / name).write_text(source)
    return [name]


def cost(program: Program, core: str) -> Array:
    """Instructions, and bytes of flash."""
    points = program.points[-COUNTED_POINTS:]
    rows = ",".join("{" + ",".join(map(str, row)) + "}" for row in points)
    number = "float" if points.dtype == np.float32 else "int"
    declaration = f"typedef {number} Number; static const Number points[][{points.shape[1]}]"
    written("points.h", f"{declaration} = {{{rows}}};\n")
    driver = [ROOT / "benches/count.c", CHIP / "board.c", "-T", CHIP / "board.ld", f"-I{CHIP}"]
    flags = [*f"{GCC} {core} {SECTIONS} -I. -o count.elf".split(), f"-DCALL={program.call}"]
    run(*flags, *driver, *program.sources, "-lm")
    text, data = map(int, run("arm-none-eabi-size", "count.elf").stdout.split()[6:8])
    return np.array([int(run(*QEMU.split(), "count.elf").stderr), text + data])


def print_row(program: Program) -> None:
    nothing = Program("", written("nothing.c", NOTHING), program.points)
    is_rust = any(source.endswith(".a") for source in program.sources)
    cores = [] if not program.sources else CORES[:1] if is_rust else CORES
    cells = [f"{n:,}" for core in cores for n in cost(program, core) - cost(nothing, core)]
    error = f"{program.error:.1e}" if program.error else ""
    print(f"| {program.name} | {error} | {' | '.join((cells + [''] * 4)[:4])} |", flush=True)


LIBRARIES = itertools.count()


def on_the_host(sources: Sequence[str], points: Any) -> Array:
    library = WORK / f"host{next(LIBRARIES)}.so"
    run("cc", "-O1", "-shared", "-fPIC", *sources, "-lm", "-o", library)
    evaluate = ctypes.CDLL(str(library)).model_eval
    values = np.zeros((len(points), 1), points.dtype)
    for point, value in zip(points, values, strict=True):
        evaluate(point.ctypes, value.ctypes)
    return values[:, 0].astype(np.float64)


@cache
def solved(problem: str) -> str:
    run(HCPINN, "solve", ROOT / problem, "--out", Path(problem).stem)
    return f"{Path(problem).stem}/model.safetensors"


def export(problem: str, to: str, *flags: object) -> Any:
    call = [HCPINN, "export", solved(problem), "--to", to, "--out", to, "--json", *flags]
    return json.loads(run(*call).stdout)


def emlearn_sources() -> list[str]:
    tables = re.findall(
        r"_weights_0_\d+\[(\d+)\]\S* = {(.*?)};", (WORK / "c/model.c").read_text(), re.S
    )
    layers = [
        np.array(re.findall(r"([-+.e\d]+)f", text), float).reshape(int(rows), -1)
        for rows, text in tables
    ]
    activations = ["tanh"] * (len(layers) - 1) + ["identity"]
    weights, biases = [layer[:, 1:].T for layer in layers], [layer[:, 0] for layer in layers]
    code = emlearn.net.c_generate_net_loadable(activations, weights, biases, "net")
    call = f"*out = net_regress1(in, {len(weights[0])});"
    code += f"int model_eval(const float *in, float *out) {{ {call} return 0; }}\n"
    return [f"-I{emlearn.includedir}", *written("emlearn.c", code)]


def rust_library() -> list[str]:
    target = "thumbv7em-none-eabihf"
    dependency = f"hcpinn-core = {{ path = '{ROOT / 'core'}', default-features = false }}\n"
    written("rust/Cargo.toml", (CHIP / "Cargo.toml.in").read_text() + dependency)
    written("rust/real.rs", "type Real = f32;\n")
    shutil.copy(CHIP / "shim.rs", WORK / "rust")
    run("cargo", "build", "--release", "--manifest-path", "rust/Cargo.toml", "--target", target)
    return [f"rust/target/{target}/release/libshim.a"]


def peers(function: Function, shares: Array) -> Iterator[Program]:
    expected = function(shares)
    kinds = [
        ("table", chip_peers.table, chip_peers.table_at),
        ("polynomial", chip_peers.polynomial, chip_peers.polynomial_at),
    ]
    for (kind, write, at), unit in itertools.product(kinds, [1, ONE]):
        points = shares.astype(np.float32) if unit == 1 else np.rint(shares * ONE).astype(np.int32)

        def errors(sizes: list[int], at: Callable[..., Array] = at) -> Array:
            return at(function, sizes, shares) - expected

        form = "f32" if unit == 1 else "16 bits"
        program = Program(f"{kind}, {form}: over a million numbers", [], points)
        # Rounding takes its part of the goal.
        for left in (1.0, 0.8, 0.6):
            if not (sizes := chip_peers.smallest(errors, shares.shape[1], left * GOAL)):
                break
            sources = written("peer.c", write(function, sizes, unit == ONE))
            error = np.abs(on_the_host(sources, points) / unit - expected).max()
            name = f"{kind}, {'×'.join(map(str, sizes))}, {form}"
            program = Program(name, sources, points, error=error)
            if error <= GOAL:
                break
        yield program


def programs(problem: str, flags: list[str], exact: Callable[..., Array]) -> Iterator[Program]:
    smallest = partial(export, problem, "c", "--smallest", "--max-error", GOAL, *flags)
    summary = smallest()
    low, high = (np.array([axis[end] for axis in summary["inputs"]]) for end in ("low", "high"))
    # A quarter of the coordinates lie on a face.
    shares = np.random.default_rng(0).uniform(-1 / 6, 7 / 6, (CHECKED_POINTS, len(low))).clip(0, 1)
    places = low + shares * (high - low)
    values = exact(*places.T)
    scale = min(np.abs(values).max(), np.ptp(values))

    def error(points: Any, unit: float) -> float:
        return np.abs(on_the_host(["c/model.c"], points) / unit - values).max() / scale

    ours = ["c/model.c"]
    points = places.astype(np.float32)
    yield Program(
        f"export, {summary['weights']} weights, f32", ours, points, error=error(points, 1)
    )
    yield Program("with its gradient", ours, points, "model_gradient(in, out, out + 1)")
    yield Program(
        "with its Hessian too", ours, points, "model_derivatives(in, out, out + 1, out + 9)"
    )
    yield Program("emlearn, the same network", emlearn_sources(), points)
    export(problem, "rust", "--smallest", "--max-error", GOAL, *flags)
    yield Program("export to Rust", rust_library(), points)
    summary = smallest("--precision", "fixed")
    *scales, unit = summary["scales"].values()
    points = np.rint(places * scales).astype(np.int32)
    name = f"export, {summary['weights']} weights, fixed"
    yield Program(name, ours, points, error=error(points, unit))
    # Less their offset, the peers' values fit in 16 bits.
    least = values.min()
    yield from peers(lambda at: (exact(*(low + at * (high - low)).T) - least) / scale, shares)


def table(path: str) -> Array:
    return np.loadtxt(ROOT / path, delimiter=",", skiprows=1)


def error_on_the_log(sources: Sequence[str], device: str, has_a_start: bool) -> float:
    """Of the temperatures, which are the first two outputs."""
    library = WORK / f"host{next(LIBRARIES)}.so"
    run("cc", "-O1", "-shared", "-fPIC", *sources, "-lm", "-o", library)
    model, state = ctypes.CDLL(str(library)), np.zeros(512, np.float32)
    if has_a_start:
        model.model_start(state.ctypes)
    log = table(f"{device}.signals.csv")[:-1, 1:].astype(np.float32)
    found = np.zeros((len(log), 8), np.float32)
    for signals, outputs in zip(log, found, strict=True):
        model.model_step(state.ctypes, signals.ctypes, outputs.ctypes)
    return float(np.abs(found[:, :2] - table(f"{device}.answer.csv")[1:, 1:3]).max())


def device_export(device: str, step: float) -> Program:
    summary = export(f"{device}.toml", "c", "--step", step)
    points = table(f"{device}.signals.csv")[:, 1:].astype(np.float32)
    error = error_on_the_log(["c/model.c"], device, has_a_start=True)
    return Program(f"export, {summary['states']} states", ["c/model.c"], points, STEP, error)


def fan_cell() -> Iterator[Program]:
    device = "tests/reference/devices/fan_cell"
    yield (ours := device_export(device, 5))
    ladders: list[Program] = []
    for substeps, at_each_node in itertools.product([1, 2, 3, 4, 6, 9, 14], [False, True]):
        for nodes in [6, 8, 10, 12, 15, 18, 22, 27, 33, 40]:
            source = chip_ladders.fan_cell(nodes, substeps, at_each_node)
            sources = written(f"ladder{len(ladders)}.c", source)
            error = error_on_the_log(sources, device, has_a_start=False)
            if error <= (ours.error or 0):
                name = f"ladder, {nodes} nodes, {substeps} substeps"
                ladders.append(Program(name, sources, ours.points, STEP, error))
                break
    none = Program("no ladder is as close", [], ours.points)
    yield min(ladders, key=lambda ladder: cost(ladder, CORES[0])[0], default=none)


def power_module() -> Iterator[Program]:
    device = "tests/reference/devices/power_module"
    yield (ours := device_export(device, 0.02))
    for division in [1, 2, 3, 4]:
        nodes, links, found = chip_ladders.power_module(division, table(f"{device}.signals.csv"))
        error = np.abs(found - table(f"{device}.answer.csv")[1:, 1:])[:, :2].max()
        name = f"grid, {nodes:,} nodes: at least a multiply-add for each of {links:,} links"
        yield Program(name, [], ours.points, error=error)
        if error <= (ours.error or 0):
            break


def watched_cell() -> Iterator[Program]:
    summary = export("examples/watched_cell.toml", "c", "--step", 5)
    points = table("examples/watched_cell.csv")[:COUNTED_POINTS, 1:].astype(np.float32)
    started = "if (!point) model_start(state); "
    name = f"a step and its correction, {summary['states']} states"
    yield Program(
        name, ["c/model.c"], points, f"{started}{STEP}; model_correct(state, in + 3, out)"
    )


def states_by_pymor(error: float) -> Program:
    """The fewest with which its balanced truncation of a fine ladder is as close on the log."""
    log, answer = table("examples/cell.csv"), table("tests/reference/answers/cell.csv")
    set_log_levels({"pymor": "ERROR"})
    reductor = BTReductor(LTIModel.from_matrices(*chip_ladders.linear_cell(800)))
    for states in range(1, 30):
        a, b, c, *_ = reductor.reduce(states, projection="sr").to_abcde_matrices()
        system = (a, b, c, np.zeros((2, 2)))
        _, found, _ = scipy.signal.lsim(system, log[:, 1:] - [0, 25], log[:, 0], interp=False)
        if (found := np.abs(25 + found - answer[:, 1:]).max()) <= error:
            break
    return Program(f"pyMOR, {states} states", [], log, error=found)


def cell() -> Iterator[Program]:
    signals = np.random.default_rng(0).uniform([0, -20], [8, 60], (COUNTED_POINTS, 2))
    for precision in ["f32", "fixed"]:
        summary = export("examples/cell.toml", "c", "--step", 5, "--precision", precision)
        scales = list(summary.get("scales", {}).values())[:2]
        points = (signals * scales).astype(np.int32) if scales else signals.astype(np.float32)
        name = f"a step, {summary['states']} states, {precision}"
        yield Program(name, ["c/model.c"], points, STEP, summary["error"])
    flags = ["--step", 5, "--precision", "f64", "--max-error", 1e-3]
    states = export("examples/cell.toml", "c", *flags)["states"]
    printed = run(
        HCPINN,
        "eval",
        solved("examples/cell.toml"),
        "--signals",
        ROOT / "examples/cell.csv",
        *flags,
    )
    found = np.loadtxt(printed.stdout.splitlines(), delimiter=",", skiprows=1)
    error = np.abs(found - table("tests/reference/answers/cell.csv")).max()
    yield Program(f"for 1e-3, {states} states; in kelvin on its log", [], signals, error=error)
    yield states_by_pymor(error)


DEVICES = {it.__name__: it for it in [cell, fan_cell, power_module, watched_cell]}


def main() -> None:
    shutil.rmtree(WORK, ignore_errors=True)
    WORK.mkdir(parents=True)
    subprocess.run(["cargo", "build", "--release", "--quiet"], cwd=ROOT, check=True)
    for name in sys.argv[1:] or [*CASES, *DEVICES]:
        print(f"\n| {name} | error | M4F: instructions | flash, B | M0: instructions | flash, B |")
        print("|---" * 6 + "|")
        for program in DEVICES[name]() if name in DEVICES else programs(*CASES[name]):
            print_row(program)


if __name__ == "__main__":
    main()
