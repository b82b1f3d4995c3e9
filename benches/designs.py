#!/usr/bin/env python3
"""Time a family of heat sinks beside NGSolve, and size two families' exports beside their peers.

    pip install ngsolve==6.2.2608 numpy
    benches/designs.py [BINARY]

NGSolve solves designs at Leja points, on the mesh that was quickest for 1e-4, and a polynomial in
the logarithms interpolates those. Its time counts only the assembly and the solves, of as few
designs as reach hcpinn's error on the eight reference designs.
"""

import itertools
import json
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any

import ngsolve as ng
import numpy as np
import time_ngsolve as peer
from chip_peers import Array
from compare import HCPINN, ROOT, processor, timed

FOLDER = ROOT / "tests/reference/designs"
BINARY = sys.argv[1] if sys.argv[1:] else HCPINN
GOALS = {"conductance": 2e-3, "resistance": 1e-3}
THREADS = 2
HIGHEST_DEGREE = 7


def run(*arguments: object) -> str:
    return subprocess.check_output([BINARY, *map(str, arguments)], text=True)


def polynomials(values: Array, ends: Array, degree: int) -> Array:
    """Chebyshev's, in order up to a total degree."""
    places = 2 * (values - ends[0]) / (ends[1] - ends[0]) - 1
    along = np.polynomial.chebyshev.chebvander(places, degree)
    count = values.shape[1]
    chosen = itertools.combinations_with_replacement(range(count + 1), degree)
    orders = sorted((np.bincount(it, minlength=count + 1)[:count] for it in chosen), key=sum)
    return np.array([along[:, range(count), it].prod(axis=1) for it in orders]).T


def leja_points(candidates: Array, ends: Array, degree: int) -> Array:
    """Each is where the next polynomial is largest, of those that vanish at the earlier ones."""
    columns, chosen = polynomials(candidates, ends, degree), []
    for column in range(columns.shape[1]):
        chosen.append(best := int(np.abs(columns[:, column]).argmax()))
        columns -= np.outer(columns[:, column] / columns[best, column], columns[best])
    return candidates[chosen]


def by_ngsolve(height: float, thickness: float, k: float, h: float) -> tuple[float, float]:
    """Its resistance, and the seconds."""

    def forms(mesh: Any, order: int) -> peer.Forms:
        space, form, load = peer.conduction(mesh, order, {"metal": k}, {"air": (h, 0.0)})
        load += space.TestFunction() / 0.012**2 * ng.ds("heater")
        return space, form, load, lambda T: {"resistance": peer.mean(T, mesh.Boundaries("heater"))}

    usual = peer.PARTS["heat_sink"]
    levels = {0: 0, 0.004: thickness, 0.029: thickness + height}
    blocks = [(name, *((*it[:2], levels[it[2]]) for it in ends)) for name, *ends in usual.blocks]
    gradings = [[x, y, [levels[it] for it in z]] for x, y, z in usual.gradings]
    part = replace(usual, blocks=blocks, gradings=gradings, forms=forms)  # type: ignore[arg-type]
    setting = peer.QUICKEST["heat_sink", 1e-4]
    outputs, figures = peer.solve(part, peer.graded_grid(part, setting), setting.order)
    return outputs["resistance"], figures["seconds"]


def race(model: Path, seconds: float, ends: Array) -> None:
    answer = FOLDER / "sink_design.answer.csv"
    expected = np.loadtxt(answer, delimiter=",", skiprows=1)
    printed = run("eval", model, "--at", answer, "--column", "resistance").splitlines()
    error = np.abs(
        np.loadtxt(printed, delimiter=",", skiprows=1)[:, -1] / expected[:, -1] - 1
    ).max()
    print(f"hcpinn: {seconds:.0f} s, and an error of {error:.1e}")
    logs, found = np.log(ends), np.empty((0, 2))
    shares = np.random.default_rng(0).beta(0.3, 0.3, (20_000, 4))
    designs = leja_points(logs[0] + shares * (logs[1] - logs[0]), logs, HIGHEST_DEGREE)
    for degree in range(2, HIGHEST_DEGREE + 1):
        at_the_answer = polynomials(np.log(expected[:, :4]), logs, degree)
        chosen = designs[: at_the_answer.shape[1]]
        found = np.r_[found, [by_ngsolve(*np.exp(it)) for it in chosen[len(found) :]]]
        amounts = np.linalg.solve(polynomials(chosen, logs, degree), np.log(found[:, 0]))
        theirs = np.abs(np.exp(at_the_answer @ amounts) / expected[:, -1] - 1).max()
        print(
            f"NGSolve: {found[:, 1].sum():.0f} s for {len(found)} designs, and {theirs:.1e}",
            flush=True,
        )
        if theirs <= error:
            break


def sizes(model: Path, output: str) -> Array:
    """Prints them, and returns the ends of the ranges."""
    flags = [
        "--smallest",
        "--max-error",
        GOALS[output],
        "--output",
        output,
        "--out",
        model.parent / "c",
    ]
    summary = json.loads(run("export", model, "--to", "c", "--json", *flags))
    print(f"export: {summary['weights']} weights, {summary['bytes']['flash']:,} B of flash")
    print(f"table: {summary['table_bytes']:,} B")
    names = ",".join(axis["name"] for axis in summary["inputs"])
    ends = np.array([[axis[end] for axis in summary["inputs"]] for end in ("low", "high")])
    shares = np.random.default_rng(0).uniform(-0.2, 1.2, (6000, ends.shape[1])).clip(0, 1)
    designs, file = ends[0] + shares * (ends[1] - ends[0]), model.parent / "designs.csv"
    np.savetxt(file, designs, delimiter=",", header=names, comments="")
    printed = run("eval", model, "--at", file, "--column", output).splitlines()
    values = np.loadtxt(printed, delimiter=",", skiprows=1)[:, -1]
    kinds: list[Any] = [("", np.array, np.array), (" in logarithms", np.log, np.exp)]
    for kind, there, back in kinds:
        for degree in range(1, 13):
            if (columns := polynomials(there(designs), there(ends), degree)).shape[1] > 2000:
                print(f"polynomial{kind}: over 2,000 numbers")
                break
            fitted = back(columns @ np.linalg.lstsq(columns, there(values))[0])
            if np.abs(fitted - values).max() <= GOALS[output] * np.ptp(values):
                print(f"polynomial{kind}: {columns.shape[1]} numbers, {4 * columns.shape[1]:,} B")
                break
    return ends


def main() -> None:
    ng.ngsglobals.msg_level = 0
    ng.SetNumThreads(THREADS)
    print(f"{processor()}, {THREADS} threads")
    for name, output in [("finned_wall", "conductance"), ("sink_design", "resistance")]:
        with tempfile.TemporaryDirectory() as folder:
            call = ["solve", FOLDER / f"{name}.toml", "--out", folder, f"--threads={THREADS}"]
            seconds = timed(BINARY, *call)
            print(f"\n{name}, solved in {seconds:.0f} s", flush=True)
            ends = sizes(Path(folder, "model.safetensors"), output)
            if name == "sink_design":
                race(Path(folder, "model.safetensors"), seconds, ends)


if __name__ == "__main__":
    main()
