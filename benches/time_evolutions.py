#!/usr/bin/env python3
"""Time a good classical method on a problem in time or a flow, and print one JSON line.

    time_evolutions.py {quenched_block,pierced_plate,cylinder,gray_scott} THREADS

NGSolve solves the first three, on meshes that are graded by hand, and Fourier modes with ETDRK4
the last. The time is that of the assembly, the factorisations and the steps. Meshing and reading
the solution are not counted. Each setting is the cheapest of a few that reach the target.
"""

import json
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import ngsolve as ng
import numpy as np
from in_time import FORCES
from netgen import occ
from ngsolve.meshes import MakeStructured3DMesh
from scipy import fft
from scipy.interpolate import BarycentricInterpolator

HARD = Path(__file__).resolve().parent.parent / "tests/reference/hard"
# Hairer and Wanner's L-stable SDIRK of the fourth order. Each stage has 1/4 on the diagonal.
STAGES = [
    [],
    [1 / 2],
    [17 / 50, -1 / 25],
    [371 / 1360, -137 / 2720, 15 / 544],
    [25 / 24, -49 / 48, 125 / 16, -85 / 12],
]
# The seconds, and the relative error.
Result = tuple[float, float]


def answer(name: str) -> Any:
    return np.loadtxt(HARD / f"{name}.answer.csv", delimiter=",", skiprows=1)


def relative_error(found: Any, expected: Any) -> float:
    return float(np.linalg.norm(found - expected) / np.linalg.norm(expected))


def steps(space: Any, forms: tuple[Any, Any, Any], stretches: list[tuple[float, int]]) -> Any:
    """From zero, for mass·u' + stiffness·u = load. Each stretch has its step and their number."""
    mass, stiffness = (ng.BilinearForm(form, symmetric=True).Assemble().mat for form in forms[:2])
    load = ng.LinearForm(forms[2]).Assemble().vec
    now, stage, matrix = load.CreateVector(), load.CreateVector(), mass.CreateMatrix()
    now[:] = 0
    rates = [load.CreateVector() for _ in STAGES]
    times, history = [0.0], [now.FV().NumPy().copy()]
    for length, count in stretches:
        matrix.AsVector().data = mass.AsVector() + length / 4 * stiffness.AsVector()
        inverse = matrix.Inverse(space.FreeDofs(), inverse="sparsecholesky")
        for _ in range(count):
            for rate, shares in zip(rates, STAGES, strict=True):
                stage.data = now
                for share, earlier in zip(shares, rates, strict=False):
                    stage.data += length * share * earlier
                rate.data = inverse * (load - stiffness * stage).Evaluate()
            now.data = stage + length / 4 * rates[-1]
            times.append(times[-1] + length)
            history.append(now.FV().NumPy().copy())
    return np.array(times), history


def read(space: Any, stepped: Any, points: Any) -> Any:
    """At some points, whose last column is the time."""
    times, history = stepped
    field, places = ng.GridFunction(space), space.mesh(*points[:, :-1].T)

    def at_step(weights: Any) -> Any:
        field.vec.FV().NumPy()[:] = weights
        return field(places)[:, 0]

    values = np.array([at_step(weights) for weights in history])

    def between(point: int, when: float) -> float:
        first = int(np.clip(np.searchsorted(times, when) - 3, 1, len(times) - 6))
        near = slice(first, first + 6)
        return float(BarycentricInterpolator(times[near], values[near, point])(when))

    return np.array([between(point, when) for point, when in enumerate(points[:, -1])])


def quenched_block(order: int = 6, count: int = 13, depths: Any = (0.009, 0.042)) -> Result:
    """The mesh has a line at each of `depths` under each face, where the block is that thick."""
    lines = []
    for side in (0.2, 0.1, 0.06):
        near = [0, *(depth for depth in depths if depth < 0.4 * side)]
        lines.append([*near, side / 2, *(side - depth for depth in reversed(near))])

    def graded(*shares: float) -> tuple[float, ...]:
        each = zip(shares, lines, strict=True)
        return tuple(np.interp(share, np.linspace(0, 1, len(line)), line) for share, line in each)

    nx, ny, nz = (len(line) - 1 for line in lines)
    space = ng.H1(MakeStructured3DMesh(nx=nx, ny=ny, nz=nz, mapping=graded), order=order)
    started = time.perf_counter()
    u, v = space.TnT()
    film = 900 * v * ng.ds
    stiffness = 30 * ng.grad(u) * ng.grad(v) * ng.dx + 900 * u * v * ng.ds
    ends = [0, 0.3, 6, 40, 170, 600]
    stretches = [((b - a) / count, count) for a, b in zip(ends, ends[1:], strict=False)]
    found = steps(space, (3.6e6 * u * v * ng.dx, stiffness, -790 * film), stretches)
    seconds, expected = time.perf_counter() - started, answer("quenched_block")
    return seconds, relative_error(850 + read(space, found, expected[:, :4]), expected[:, 4])


def pierced_plate(order: int = 5, size: float = 1.0, count: int = 6) -> Result:
    plate = occ.MoveTo(-8, -12).Rectangle(16, 24).Face()
    plate.edges.name = "outer"
    large = [(x, y) for x in (-4, 4) for y in (-9, -3, 3, 9)] + [(0, y) for y in (-6, 0, 6)]
    small = [(x, y) for x in (-3.2, 3.2) for y in (-6, 0, 6)]
    for name, radius, centres in (("large", 1, large), ("small", 0.4, small)):
        for centre in centres:
            hole = occ.Circle(centre, radius).Face()
            hole.edges.name = name
            plate -= hole
    mesh = ng.Mesh(occ.OCCGeometry(plate, dim=2).GenerateMesh(maxh=size))
    mesh.Curve(order)
    space = ng.H1(mesh, order=order)
    started = time.perf_counter()
    u, v = space.TnT()
    fluid = mesh.BoundaryCF({"large": 5, "small": 1, "outer": 0.1})
    forms = (u * v * ng.dx, ng.grad(u) * ng.grad(v) * ng.dx + u * v * ng.ds, fluid * v * ng.ds)
    found = steps(space, forms, [(0.1 / count, count), (0.4 / count, count), (0.25, 10)])
    seconds, expected = time.perf_counter() - started, answer("pierced_plate")
    return seconds, relative_error(read(space, found, expected[:, :3]), expected[:, 3])


def cylinder(order: int = 5, size: float = 0.15, round_it: float = 0.01) -> Result:
    channel = occ.Rectangle(2.2, 0.41).Face()
    channel.edges.name = "wall"
    channel.edges.Min(occ.X).name, channel.edges.Max(occ.X).name = "inlet", "outlet"
    body = occ.Circle((0.2, 0.2), 0.05).Face()
    body.edges.name, body.edges.maxh = "body", round_it
    mesh = ng.Mesh(occ.OCCGeometry(channel - body, dim=2).GenerateMesh(maxh=size))
    mesh.Curve(order)
    started = time.perf_counter()
    space = ng.VectorH1(mesh, order=order, dirichlet="wall|inlet|body") * ng.H1(
        mesh, order=order - 1
    )
    (u, p), (v, q) = space.TnT()
    state, probe = ng.GridFunction(space), ng.GridFunction(space)
    flow = state.components[0]
    stokes = 1e-3 * ng.InnerProduct(ng.Grad(u), ng.Grad(v)) - ng.div(u) * q - ng.div(v) * p
    balance = ng.BilinearForm((stokes + ng.Grad(u) * u * v).Compile() * ng.dx, nonassemble=True)
    carried = (ng.Grad(u) * flow + ng.Grad(flow) * u) * v
    jacobian = ng.BilinearForm((stokes + carried).Compile() * ng.dx)
    inflow = ng.CF((1.2 * ng.y * (0.41 - ng.y) / 0.41**2, 0))
    flow.Set(inflow, definedon=mesh.Boundaries("inlet"))
    residual = state.vec.CreateVector()
    balance.Apply(state.vec, residual)
    for _ in range(5):
        inverse = jacobian.Assemble().mat.Inverse(space.FreeDofs(), inverse="umfpack")
        state.vec.data -= inverse * residual
        balance.Apply(state.vec, residual)
    seconds = time.perf_counter() - started

    def forces() -> Iterator[float]:
        for direction in ((1, 0), (0, 1)):
            probe.components[0].Set(direction, definedon=mesh.Boundaries("body"))
            yield -500 * ng.InnerProduct(residual, probe.vec)
        yield state.components[1](mesh(0.15, 0.2)) - state.components[1](mesh(0.25, 0.2))

    each = zip(forces(), FORCES.values(), strict=True)
    return seconds, max(abs(found / true - 1) for found, true in each)


def gray_scott(points: int = 128, count: int = 430) -> Result:
    """`count` steps lead from each of the answer's times to the next."""
    started, length = time.perf_counter(), 0.4 / count
    x, y = np.meshgrid(*2 * [(2 * np.arange(points) + 1) / points - 1], indexing="ij")
    waves = np.pi * fft.fftfreq(points, 1 / points)
    squares = waves[:, None] ** 2 + waves[None, : points // 2 + 1] ** 2
    linear = length * np.array([-0.2 * squares - 40, -0.1 * squares - 100])
    z = linear[..., None] + np.exp(1j * np.pi * (np.arange(16) + 0.5) / 16)
    grown = np.exp(z)
    half, first, middle, last = (
        length * np.mean(factor, -1).real
        for factor in (
            (np.exp(z / 2) - 1) / z,
            (-4 - z + grown * (4 - 3 * z + z * z)) / z**3,
            2 * (2 + z + grown * (z - 2)) / z**3,
            (-4 - 3 * z - z * z + grown * (4 - z)) / z**3,
        )
    )
    whole_step, half_step = np.exp(linear), np.exp(linear / 2)

    def reaction(modes: Any) -> Any:
        u, v = fft.irfft2(modes)
        made = fft.rfft2(1000 * u * v * v)
        rates = np.array([-made, made])
        rates[0, 0, 0] += 40 * points**2
        return rates

    bumps = [np.exp(-10 * ((x + way * 0.05) ** 2 + (y + way * 0.02) ** 2)) for way in (1, -1)]
    now, history = fft.rfft2(np.array([1 - bumps[0], bumps[1]])), []
    for _ in range(5):
        for _ in range(count):
            at_now = reaction(now)
            a = half_step * now + half * at_now
            at_a = reaction(a)
            at_b = reaction(half_step * now + half * at_a)
            at_c = reaction(half_step * a + half * (2 * at_b - at_now))
            now = whole_step * now + first * at_now + middle * (at_a + at_b) + last * at_c
        history.append(now)
    seconds, expected = time.perf_counter() - started, answer("gray_scott")
    spectra = fft.fft2(fft.irfft2(np.array(history))) / points**2
    along = [np.exp(1j * np.outer(expected[:, axis] - x[0, 0], waves)) for axis in (0, 1)]
    each = zip(*along, np.rint(expected[:, 2] / 0.4).astype(int) - 1, strict=True)
    found = np.array([(spectra[index] @ b @ a).real for a, b, index in each])
    return seconds, max(relative_error(found[:, at], expected[:, 3 + at]) for at in (0, 1))


SOLVES: dict[str, Callable[[], Result]] = {
    "quenched_block": quenched_block,
    "pierced_plate": pierced_plate,
    "cylinder": cylinder,
    "gray_scott": gray_scott,
}


def main() -> None:
    name, threads = sys.argv[1], int(sys.argv[2])
    ng.SetNumThreads(threads)
    # Transforms this small are quickest on one thread, with none of NGSolve's idling beside it.
    with nullcontext() if name == "gray_scott" else ng.TaskManager():
        seconds, error = SOLVES[name]()
    print(json.dumps({"seconds": seconds, "error": error}))


if __name__ == "__main__":
    main()
