#!/usr/bin/env python3
"""Time hcpinn on problems in time and on a flow, beside NGSolve and Fourier modes, in one run.

    benches/in_time.py [--jobs race,scaling] [--python INTERPRETER]

It makes the release build, and without --python it installs the peers under target/peers.
docs/performance.md gives the method.
"""

import argparse
import json
import os
import subprocess
import tempfile
from pathlib import Path

from compare import (
    HCPINN,
    ROOT,
    hard_files,
    hard_solve,
    install,
    print_rows,
    process,
    processor,
    script,
    timed,
)

FORCES = {"drag": 5.57953523, "lift": 0.01061895, "drop": 0.11752017}
TARGETS = {"quenched_block": 2e-5, "pierced_plate": 1e-5, "cylinder": 1e-4, "gray_scott": 1e-5}
TOLERANCES = (1e-3, 3e-4, 1e-4, 3e-5, 1e-5, 3e-6, 1e-6)


def solve(name: str, tolerance: float) -> tuple[float, float]:
    """The seconds that a whole process takes, and the error that it reaches."""
    if name != "cylinder":
        return hard_solve(name, tolerance)
    with tempfile.TemporaryDirectory() as out:
        flags = ["--out", out, f"--set=training.tolerance={tolerance}"]
        seconds = timed(HCPINN, "solve", hard_files(name)[0], *flags)
        outputs = json.loads(Path(out, "summary.json").read_text())["outputs"]
    return seconds, max(abs(outputs[force] / true - 1) for force, true in FORCES.items())


def print_race(python: str) -> None:
    # Threads of OpenBLAS would fight NGSolve's own, and slow it tenfold.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    print(f"\n| work | hcpinn | its error | the peer | its error | ratio |\n|{'---|' * 6}")
    for name, target in TARGETS.items():
        solves = (solve(name, tolerance) for tolerance in TOLERANCES)
        seconds, error = next((it for it in solves if it[1] <= target), (float("inf"), 1.0))
        peer = script(python, "time_evolutions.py", name, os.cpu_count())
        print(
            f"| `{name}` to {target:.0e} | {seconds:.3g} s | {error:.0e} | {peer['seconds']:.3g} s"
            f" | {peer['error']:.0e} | {seconds / peer['seconds']:.2g} |",
            flush=True,
        )


def print_scaling() -> None:
    def over(name: str, span: float, *overrides: str) -> None:
        def figures(times: int) -> tuple[float, float]:
            sets = [f"domain.t=[0,{times * span}]", "training.tolerance=1e-4", *overrides]
            with tempfile.TemporaryDirectory() as out:
                flags = ["--out", out, *(f"--set={it}" for it in sets)]
                return process("solve", hard_files(name)[0], *flags)

        print_rows(1, f"`{name}`", "s MB", figures, 1, 10)

    print("\n| span of time | as it is | ten times as long | ratio |\n|---|---|---|---|")
    over("quenched_block", 600)
    over("pierced_plate", 3, "conditions.large=u_n = 5*sin(2*t) - u")
    over("vortices", 5)


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--jobs", default="race,scaling")
    parser.add_argument("--python")
    arguments = parser.parse_args()
    jobs = arguments.jobs.split(",")
    if unknown := {*jobs} - {"race", "scaling"}:
        parser.error(f"unknown jobs {sorted(unknown)}")
    subprocess.run(["cargo", "build", "--release", "--quiet"], cwd=ROOT, check=True)
    print(f"{processor()}, {os.cpu_count()} threads")
    if "race" in jobs:
        print_race(arguments.python or install(["ngsolve==6.2.2608", "scipy"]))
    if "scaling" in jobs:
        print_scaling()


if __name__ == "__main__":
    main()
