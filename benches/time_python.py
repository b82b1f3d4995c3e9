#!/usr/bin/env python3
"""Compare the CPU time of a million points from Python with that in Rust.

    time_python.py [THREADS]

Rust's time is that of the evaluator alone, on points that are in memory in its own layout. Python's
is that of the whole call, with its checks. Each is the least of several rounds, taken in turn.
Needs: pip install ./host/python
"""

import json
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import hcpinn
import numpy as np

ROOT = Path(__file__).parent.parent
POINTS = 1_000_000
ROUNDS = 5
TIMES = 3
# One network, its slope, a few tiles, many, and a shape.
CASES = [("fin", "u"), ("fin", "u_x"), ("oscillator", "u"), ("burgers", "u"), ("drum", "u")]


def build() -> str:
    cargo = "cargo build --release -p hcpinn-benches --bin eval --message-format=json".split()
    lines = subprocess.check_output(cargo, cwd=ROOT, text=True).splitlines()
    return next(path for line in lines if (path := json.loads(line).get("executable")))


def seconds_of(*arguments: object) -> float:
    def spent() -> float:
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    before = spent()
    subprocess.run(list(map(str, arguments)), check=True)
    return spent() - before


def compare(binary: str, example: str, column: str, threads: int, folder: Path) -> None:
    model = hcpinn.solve(ROOT / "examples" / f"{example}.toml", threads=threads)
    # The middle 70% of each range lies within the drum.
    shares = np.random.default_rng(0).uniform(0.15, 0.85, (len(model.inputs), POINTS))
    ranges = model.inputs.values()
    inputs = [low + (high - low) * share for (low, high), share in zip(ranges, shares, strict=True)]
    model.save(folder / "model")
    np.stack(inputs, axis=1).tofile(folder / "points")
    in_rust = binary, folder / "model", column, folder / "points", threads
    starts, wholes, pythons = [], [], []
    for _ in range(ROUNDS):
        starts.append(seconds_of(*in_rust, 0))
        wholes.append(seconds_of(*in_rust, TIMES))
        started = time.process_time()
        for _ in range(TIMES):
            model.eval(column, *inputs)
        pythons.append(time.process_time() - started)
    rust = 1e3 * (min(wholes) - min(starts)) / TIMES
    python = 1e3 * min(pythons) / TIMES
    print(f"| `{example}`, `{column}` | {rust:.0f} ms | {python:.0f} ms | {python / rust:.2f} |")


def main() -> None:
    threads = int(sys.argv[1]) if sys.argv[1:] else 1
    binary = build()
    print("| a million points | Rust | Python | ratio |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for example, column in CASES:
            compare(binary, example, column, threads, Path(folder))


if __name__ == "__main__":
    main()
