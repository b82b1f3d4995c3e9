#!/usr/bin/env python3
"""Time hcpinn beside its peers in one run, and print how many times as fast it is.

    benches/compare.py [--peers jax,torch,deepxde,scimba] [--jobs step,kernel,depth,solve]

The first call installs the peers under target/peers; --python names an interpreter that has them.
Each round times hcpinn and then each peer, and the table gives the medians over --rounds.
"""

import argparse
import json
import os
import platform
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

BENCHES = Path(__file__).resolve().parent
ROOT = BENCHES.parent
HCPINN = ROOT / "target/release/hcpinn"
CARGO_BENCH = ["cargo", "bench", "--quiet", "--package=hcpinn-benches", "--bench=training"]
PACKAGES = {
    "jax": ["jax", "optax"],
    "torch": ["torch"],
    "deepxde": ["deepxde", "torch"],
    "scimba": ["scimba==1.4.1"],
}
# The dimension, the width, the points along each axis and the precision.
Shape = tuple[int, int, int, str]
STEPS: list[Shape] = [
    (1, 500, 100, "f32"),
    (1, 500, 100, "f64"),
    (2, 500, 20, "f32"),
    (2, 500, 20, "f64"),
    (2, 32, 20, "f64"),
]
KERNELS: list[Shape] = [(1, 500, 100, "f64"), (2, 500, 20, "f64")]


@dataclass
class Race:
    """One piece of work, and a way to time it for hcpinn and for each peer that can do it."""

    work: str
    ours: Callable[[], float]
    theirs: dict[str, Callable[[], float]]


def hcpinn(command: str, dimension: int, *overrides: str) -> tuple[float, Any]:
    """The seconds that a whole process takes on a diffusion example, and its summary."""
    problem = ROOT / f"examples/diffusion{dimension}d.toml"
    with tempfile.TemporaryDirectory() as out:
        call = [str(HCPINN), command, str(problem), "--json", "--out", out]
        started = time.perf_counter()
        done = subprocess.run(call + [f"--set={key}" for key in overrides], capture_output=True)
        seconds = time.perf_counter() - started
    if not done.stdout:
        sys.exit(done.stderr.decode())
    return seconds, json.loads(done.stdout)


def benchmark(job: str, shape: Shape) -> float:
    dimension, width, _, precision = shape
    return criterion(f"{job}/{precision}/{dimension}d-2x{width}")


def criterion(name: str) -> float:
    """The median seconds of one of the benchmarks in training.rs."""
    flags = ["--output-format=bencher", "--warm-up-time=1", "--measurement-time=3"]
    call = [*CARGO_BENCH, "--", "--exact", name, "--sample-size=10", *flags]
    printed = subprocess.run(call, cwd=ROOT, capture_output=True, text=True, check=True).stdout
    return 1e-9 * float(printed.split("bench:")[1].split()[0].replace(",", ""))


def our_solve(error: float) -> float:
    """A whole process, at the loosest tolerance that reaches this error."""
    for tolerance in (100 * error, 30 * error, 10 * error, 3 * error, error):
        seconds, summary = hcpinn("solve", 2, f"training.tolerance={tolerance}")
        if summary["relative_l2_error"] <= error:
            return seconds
    sys.exit(f"hcpinn did not reach {error}")


def script(python: str, name: str, *arguments: object) -> Any:
    call = [python, str(BENCHES / name), *map(str, arguments)]
    done = subprocess.run(call, capture_output=True, text=True)
    if done.returncode != 0:
        sys.exit(f"{' '.join(call)} failed:\n{done.stderr}")
    return json.loads(done.stdout.splitlines()[-1])


def races(python: str) -> Iterator[tuple[str, Race]]:
    def peer(name: str, job: str, shape: Shape) -> float:
        return float(script(python, "time_peers.py", name, job, *shape)["seconds"])

    def scimba(optimizer: str, error: float) -> float:
        reached = script(python, "time_scimba.py", optimizer)["seconds_to_first_reach"]
        return float(reached[f"{error:g}"] or "inf")

    def describe(shape: Shape) -> str:
        return f"{shape[0]}D, 2x{shape[1]}, {shape[2] ** shape[0]} points, {shape[3]}"

    for shape in STEPS:
        names = ("jax", "torch", "deepxde")
        theirs: dict[str, Callable[[], float]] = {n: partial(peer, n, "step", shape) for n in names}
        ours = partial(benchmark, "adam-step", shape)
        yield "step", Race(f"Adam step, {describe(shape)}", ours, theirs)
    for shape in KERNELS:
        theirs = {name: partial(peer, name, "kernel", shape) for name in ("jax", "torch")}
        yield "kernel", Race(f"Kr, {describe(shape)}", partial(benchmark, "kernel", shape), theirs)
    theirs = {"jax": lambda: float(script(python, "time_depth.py", 30, 400, 1000)["seconds"])}
    ours = partial(criterion, "depth-kernel/30x400")
    yield "depth", Race("NTK_d, 30x400, 1,000 and 1,000 images, f64", ours, theirs)
    for optimizer, error in (("eng", 1e-5), ("ratatam-gram", 1e-7), ("ratatam", 1e-9)):
        theirs = {"scimba": partial(scimba, optimizer, error)}
        work = f"diffusion2d to {error:g} (the peer's steps alone)"
        yield "solve", Race(work, partial(our_solve, error), theirs)


def install(peers: list[str]) -> str:
    folder = ROOT / "target/peers"
    packages = [package for peer in peers for package in PACKAGES[peer]]
    subprocess.run([sys.executable, "-m", "venv", folder], check=True)
    subprocess.run([folder / "bin/pip", "install", "--quiet", *packages], check=True)
    return str(folder / "bin/python")


def processor() -> str:
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    names = [line.split(":")[1].strip() for line in lines if line.startswith("model name")]
    return f"{names[0] if names else platform.processor()}, {os.cpu_count()} cores"


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--peers", default=",".join(PACKAGES))
    parser.add_argument("--jobs", default="step,kernel,depth,solve")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--python")
    arguments = parser.parse_args()
    peers = arguments.peers.split(",")
    if unknown := set(peers) - set(PACKAGES):
        parser.error(f"unknown peers {sorted(unknown)}; choose from {list(PACKAGES)}")
    python = arguments.python or install(peers)
    subprocess.run(["cargo", "build", "--release", "--quiet"], cwd=ROOT, check=True)
    subprocess.run([*CARGO_BENCH, "--no-run"], cwd=ROOT, check=True)

    print(f"{processor()}\n\n| work | hcpinn | peer | its time | ratio |\n|---|---|---|---|---|")
    for job, race in races(python):
        theirs = {name: timer for name, timer in race.theirs.items() if name in peers}
        if job not in arguments.jobs.split(",") or not theirs:
            continue
        timers = [race.ours, *theirs.values()]
        rounds = [[timer() for timer in timers] for _ in range(arguments.rounds)]
        ours, *others = map(statistics.median, zip(*rounds, strict=True))
        for name, seconds in zip(theirs, others, strict=True):
            times = f"{1e3 * ours:.3g} ms | {name} | {1e3 * seconds:.4g} ms"
            print(f"| {race.work} | {times} | {seconds / ours:.2f} |", flush=True)


if __name__ == "__main__":
    main()
