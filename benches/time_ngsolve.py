#!/usr/bin/env python3
"""Time NGSolve on a whole part, and print one JSON line.

time_ngsolve.py solve PART THREADS ERROR    with the setting that is kept here for that error
time_ngsolve.py search PART                 find the quickest setting for each error; minutes

The time is that of the spaces, the assembly with static condensation, the sparse Cholesky
factorisation and the solve. Meshing and reading the outputs are not counted.
"""

import itertools
import json
import math
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import astuple, dataclass, replace
from typing import Any

import ngsolve as ng
import numpy as np
from netgen import meshing, occ
from parts import ERRORS, REFERENCES

Point = tuple[float, ...]
# Its material, and its lowest and highest corners. A later one covers an earlier one.
Block = tuple[str, Point, Point]
# The space, the bilinear form, the linear one, and what reads the outputs from a solution.
Forms = tuple[Any, Any, Any, Callable[[Any], dict[str, float]]]


@dataclass
class Part:
    blocks: list[Block]
    # Ways to grade its mesh. Each has, along each axis, the planes in which singular edges lie.
    gradings: list[list[list[float]]]
    # The name of a face, from its middle and the materials beside it.
    name_face: Callable[[Point, set[str]], str]
    forms: Callable[[Any, int], Forms]
    # The width of its narrowest feature. A search starts from there.
    feature: float

    def material_at(self, point: Point) -> str | None:
        inside = [
            material
            for material, low, high in self.blocks
            if all(a < x < b for a, x, b in zip(low, point, high, strict=True))
        ]
        return inside[-1] if inside else None

    def face_at(self, middle: Point) -> str:
        steps = itertools.product((-1e-8, 1e-8), repeat=len(middle))
        sides = {self.material_at(tuple(np.add(middle, step))) for step in steps}
        return self.name_face(middle, {side or "void" for side in sides})


@dataclass
class Setting:
    # "grid": boxes that are `size` wide at the graded planes, and grow by `growth` from there.
    # "hp": Netgen's simplices of up to `size`, with `levels` of geometric refinement at the edges.
    kind: str
    grading: int
    order: int
    size: float
    growth: float
    levels: int = 0


def grid_line(part: Part, axis: int, setting: Setting) -> list[float]:
    planes = sorted({corner[axis] for _, *corners in part.blocks for corner in corners})
    places, graded = set(planes), part.gradings[setting.grading][axis]
    for low, high in itertools.pairwise(planes):
        ends = [(end, way) for end, way in ((low, 1), (high, -1)) if end in graded]
        step = setting.size
        while ends and step < 0.7 * (high - low) / len(ends):
            places.update(end + way * step for end, way in ends)
            step *= setting.growth
    return sorted(places)


def graded_grid(part: Part, setting: Setting) -> Any:
    dimension = len(part.gradings[0])
    lines = [grid_line(part, axis, setting) for axis in range(dimension)]
    mesh = meshing.Mesh(dim=dimension)
    nodes: dict[tuple[int, ...], Any] = {}
    regions: dict[tuple[str, int], int] = {}
    loop = [(0, 0), (1, 0), (1, 1), (0, 1)]
    brick = [(*xy, z) for z in (1, 0) for xy in loop]
    shapes: dict[int, Any] = {1: [(0,), (1,)], 2: loop, 3: brick}

    def place(index: Any) -> Point:
        return tuple(
            np.interp(at, range(len(line)), line) for at, line in zip(index, lines, strict=True)
        )

    def add(name: str, corners: list[tuple[int, ...]]) -> None:
        size = int(math.log2(len(corners)))
        for corner in corners:
            if corner not in nodes:
                nodes[corner] = mesh.Add(meshing.MeshPoint(meshing.Pnt(*(*place(corner), 0)[:3])))
        if (name, size) not in regions:
            regions[name, size] = mesh.AddRegion(name, dim=size)
        vertices, index = [nodes[corner] for corner in corners], regions[name, size]
        if size == 1:
            mesh.Add(meshing.Element1D(vertices, index=index))
        else:
            mesh.Add((meshing.Element2D if size == 2 else meshing.Element3D)(index, vertices))

    faces = set()
    for cell in itertools.product(*(range(len(line) - 1) for line in lines)):
        if material := part.material_at(place(np.add(cell, 0.5))):
            add(material, [tuple(np.add(cell, corner)) for corner in shapes[dimension]])
            for axis, end in itertools.product(range(dimension), (0, 1)):
                corners = ((*c[:axis], end, *c[axis:]) for c in shapes[dimension - 1])
                faces.add(tuple(tuple(np.add(cell, corner)) for corner in corners))
    for face in sorted(faces):
        if name := part.face_at(place(np.mean(face, axis=0))):
            add(name, list(face))
    return ng.Mesh(mesh)


def refined_simplices(part: Part, setting: Setting) -> Any:
    dimension = len(part.gradings[0])
    pieces: list[tuple[str, Any]] = []
    for material, low, high in part.blocks:
        if dimension == 3:
            block = occ.Box(low, high)
        else:
            block = occ.MoveTo(*low).Rectangle(*np.subtract(high, low)).Face()
        pieces = [(name, piece - block) for name, piece in pieces] + [(material, block)]
    for name, piece in pieces:
        (piece.solids if dimension == 3 else piece.faces).name = name
    shape = occ.Glue([piece for _, piece in pieces])
    for face in shape.faces if dimension == 3 else shape.edges:
        # The middle of a face with a hole may lie in the hole, so this is just inside a corner.
        corners = [np.array(tuple(vertex.p)[:dimension]) for vertex in face.vertices]
        low, high = np.min(corners, axis=0), np.max(corners, axis=0)
        corner = min(corners, key=tuple)
        face.name = part.face_at(tuple(corner + 1e-4 * (high - low))) or "inner"
    for edge in shape.edges if dimension == 3 else shape.vertices:
        middle = tuple(edge.center if dimension == 3 else edge.p)
        along_each = zip(middle, part.gradings[setting.grading], strict=False)
        if sum(np.isclose(at, planes).any() for at, planes in along_each) > 1:
            edge.hpref = 1
            edge.vertices.hpref = 1
    mesh = ng.Mesh(
        occ.OCCGeometry(shape, dim=dimension).GenerateMesh(
            maxh=setting.size, grading=0.9, segmentsperedge=0.3
        )
    )
    if setting.levels:
        mesh.RefineHP(setting.levels, 1 / setting.growth)
    return mesh


def mean(field: Any, region: Any) -> float:
    mesh = region.mesh
    return float(
        ng.Integrate(field, mesh, definedon=region, order=12)
        / ng.Integrate(1, mesh, definedon=region)
    )


def conduction(
    mesh: Any, order: int, conductivities: dict[str, float], films: dict[str, tuple[float, float]]
) -> tuple[Any, Any, Any]:
    """Each film has its coefficient, and the temperature beyond it."""
    space = ng.H1(mesh, order=order)
    u, v = space.TnT()
    form = mesh.MaterialCF(conductivities) * ng.grad(u) * ng.grad(v) * ng.dx
    load = ng.LinearForm(space)
    for name, (film, beyond) in films.items():
        form += film * u * v * ng.ds(name)
        if beyond:
            load += film * beyond * v * ng.ds(name)
    return space, form, load


def roof(mesh: Any, order: int) -> Forms:
    conductivities = {"insulation": 0.029, "concrete": 1.15, "wood": 0.12, "aluminium": 230}
    films = {"room": (1 / 0.11, 20.0), "sky": (1 / 0.06, 0.0)}

    def outputs(T: Any) -> dict[str, float]:
        flow = 0.5 * mean((20 - T) / 0.11, mesh.Boundaries("room"))
        return {"flow": flow, "coldest": T(mesh(0, 0))}

    return *conduction(mesh, order, conductivities, films), outputs


def iron_bar(mesh: Any, order: int) -> Forms:
    films = {"outside": (10.0, 0.0), "room": (10.0, 1.0)}

    def outputs(T: Any) -> dict[str, float]:
        return {"flow": mean(10 * T, mesh.Boundaries("outside")), "warmest": T(mesh(0.5, 0, 0.5))}

    return *conduction(mesh, order, {"insulation": 0.1, "bar": 50}, films), outputs


def heat_sink(mesh: Any, order: int) -> Forms:
    space, form, load = conduction(mesh, order, {"metal": 170}, {"air": (35.0, 25.0)})
    load += 25 / 0.012**2 * space.TestFunction() * ng.ds("heater")

    def outputs(T: Any) -> dict[str, float]:
        resistance = (mean(T, mesh.Boundaries("heater")) - 25) / 25
        return {"hottest": T(mesh(0.02, 0.02, 0)), "resistance": resistance}

    return space, form, load, outputs


def die_stack(mesh: Any, order: int) -> Forms:
    die = "die|spot"
    space = ng.H1(mesh, order=order, definedon="spreader") * ng.H1(mesh, order=order, definedon=die)
    (low, high), (v, w) = space.TnT()
    form = 390 * ng.grad(low) * ng.grad(v) * ng.dx("spreader") + 8000 * low * v * ng.ds("water")
    form += 130 * ng.grad(high) * ng.grad(w) * ng.dx(die)
    form += (high - low) * (w - v) / 2e-5 * ng.ds("paste")
    load = ng.LinearForm(space)
    load += 8000 * 35 * v * ng.ds("water") + 20 / (0.01 * 0.008 * 0.0005) * w * ng.dx(die)
    load += 20 / (0.003 * 0.003 * 0.0005) * w * ng.dx("spot")

    def outputs(both: Any) -> dict[str, float]:
        T = both.components[1]
        x, y = np.meshgrid(np.linspace(0.01, 0.011, 101), np.linspace(0.017, 0.018, 101))
        top = T(mesh(x.ravel(), y.ravel(), np.full(x.size, 0.0025)))
        return {"hottest": float(top.max()), "die_mean": mean(T, mesh.Materials(die))}

    return space, form, load, outputs


def angle(mesh: Any, order: int) -> Forms:
    space = ng.VectorH1(mesh, order=order, dirichlet="wall")
    u, v = space.TnT()
    strain = ng.Sym(ng.Grad(u))
    stress = 210e9 / 1.3 * (strain + 0.75 * ng.Trace(strain) * ng.Id(3))
    form = ng.InnerProduct(stress, ng.Sym(ng.Grad(v))).Compile() * ng.dx
    load = ng.LinearForm(-1e6 * v[2] * ng.ds("shelf"))
    return space, form, load, lambda u: {"sag": mean(-u[2], mesh.Boundaries("shelf"))}


def on_planes(axis: int, names: dict[float, str]) -> Callable[[Point, set[str]], str]:
    return lambda at, _: next((n for p, n in names.items() if abs(at[axis] - p) < 1e-9), "")


def face_of_iron_bar(at: Point, sides: set[str]) -> str:
    is_in_room = "void" in sides and at[1] > 0.2 - 1e-9
    return "outside" if at[1] < 1e-9 else "room" if is_in_room else ""


def face_of_heat_sink(at: Point, sides: set[str]) -> str:
    if at[2] < 1e-9:
        return "heater" if all(0.014 < x < 0.026 for x in at[:2]) else ""
    return "air" if "void" in sides else ""


def face_of_die_stack(at: Point, sides: set[str]) -> str:
    is_paste = "spreader" in sides and sides & {"die", "spot"}
    return "water" if at[2] < 1e-9 else "paste" if is_paste else ""


def face_of_angle(at: Point, _: set[str]) -> str:
    return "wall" if at[0] < 1e-9 else "shelf" if at[2] > 0.06 - 1e-9 else ""


FINS = [(round(0.0077 * n, 9), round(0.0077 * n + 0.0015, 9)) for n in range(6)]
ROOTS = [side for fin in FINS for side in fin][1:-1]
PARTS = {
    "roof": Part(
        [
            ("insulation", (0, 0), (0.5, 0.0475)),
            ("concrete", (0, 0.0415), (0.5, 0.0475)),
            ("wood", (0, 0.0365), (0.015, 0.0415)),
            ("aluminium", (0, 0), (0.5, 0.0015)),
            ("aluminium", (0, 0.0015), (0.0015, 0.035)),
            ("aluminium", (0, 0.035), (0.015, 0.0365)),
        ],
        [[[0.0015, 0.015], [0.0015, 0.035, 0.0365, 0.0415]], [[0.015], [0.035, 0.0365, 0.0415]]],
        on_planes(1, {0: "room", 0.0475: "sky"}),
        roof,
        0.005,
    ),
    "iron_bar": Part(
        [("insulation", (0, 0, 0), (1, 0.2, 1)), ("bar", (0.45, 0, 0.475), (0.55, 0.6, 0.525))],
        [[[0.45, 0.55], [0, 0.2], [0.475, 0.525]], [[0.45, 0.55], [0], [0.475, 0.525]]],
        face_of_iron_bar,
        iron_bar,
        0.05,
    ),
    "die_stack": Part(
        [
            ("spreader", (0, 0, 0), (0.03, 0.03, 0.002)),
            ("die", (0.008, 0.012, 0.002), (0.018, 0.02, 0.0025)),
            ("spot", (0.009, 0.016, 0.002), (0.012, 0.019, 0.0025)),
        ],
        [
            [[0.009, 0.012], [0.016, 0.019], [0.002]],
            [[0.008, 0.009, 0.012, 0.018], [0.012, 0.016, 0.019, 0.02], [0.002]],
        ],
        face_of_die_stack,
        die_stack,
        0.002,
    ),
    "heat_sink": Part(
        [
            ("metal", (0, 0, 0), (0.04, 0.04, 0.004)),
            ("metal", (0.014, 0.014, 0), (0.026, 0.026, 0.004)),
            *(("metal", (low, 0, 0.004), (high, 0.04, 0.029)) for low, high in FINS),
        ],
        [[ROOTS, [], [0.004]], [[*ROOTS, 0.014, 0.026], [0.014, 0.026], [0, 0.004]]],
        face_of_heat_sink,
        heat_sink,
        0.003,
    ),
    "angle": Part(
        [("steel", (0, 0, 0), (0.01, 0.04, 0.06)), ("steel", (0.01, 0, 0.05), (0.08, 0.04, 0.06))],
        [[[0, 0.01], [0, 0.04], [0, 0.05, 0.06]], [[0, 0.01], [], [0.05, 0.06]]],
        face_of_angle,
        angle,
        0.01,
    ),
}

# What `search` found. Some are neighbours of its settings, which were tried by hand.
QUICKEST = {
    ("roof", 1e-3): Setting("grid", 1, 4, 0.005, 6),
    ("roof", 1e-4): Setting("grid", 1, 4, 0.0025, 6),
    ("iron_bar", 1e-3): Setting("grid", 1, 3, 0.018, 6),
    ("iron_bar", 1e-4): Setting("grid", 1, 5, 0.013, 6),
    ("die_stack", 1e-3): Setting("hp", 0, 4, 0.04, 4),
    ("die_stack", 1e-4): Setting("hp", 0, 5, 0.08, 10),
    ("heat_sink", 1e-3): Setting("grid", 1, 3, 0.003, 6),
    ("heat_sink", 1e-4): Setting("grid", 1, 5, 0.002, 10),
    ("angle", 1e-3): Setting("grid", 1, 4, 7.8e-5, 6),
}


def measure(name: str, setting: Setting, repeats: int = 1) -> dict[str, Any]:
    part = PARTS[name]
    mesh = (graded_grid if setting.kind == "grid" else refined_simplices)(part, setting)
    # Netgen's geometric refinement leaves flat elements where some edges meet.
    if min(ng.Integrate(1, mesh, element_wise=True)) <= 0:
        return {"seconds": math.inf, "cpu_seconds": math.inf, "error": math.inf}
    found, figures = solve(part, mesh, setting.order, repeats)
    error = max(abs(found[output] / true - 1) for output, true in REFERENCES[name].items())
    return {**figures, "error": error, "setting": astuple(setting)}


def solve(part: Part, mesh: Any, order: int, repeats: int = 1) -> tuple[Any, dict[str, float]]:
    """Its outputs, and what they cost."""
    seconds, busy = math.inf, math.inf
    for _ in range(repeats):
        started, started_busy = time.perf_counter(), time.process_time()
        with ng.TaskManager():
            space, form, load, outputs = part.forms(mesh, order)
            matrix = ng.BilinearForm(form, condense=True, symmetric=True).Assemble()
            right = load.Assemble().vec
            solution = ng.GridFunction(space)
            right.data += matrix.harmonic_extension_trans * right
            inverse = matrix.mat.Inverse(space.FreeDofs(coupling=True), inverse="sparsecholesky")
            solution.vec.data = inverse * right
            solution.vec.data += matrix.harmonic_extension * solution.vec
            solution.vec.data += matrix.inner_solve * right
        seconds = min(seconds, time.perf_counter() - started)
        busy = min(busy, time.process_time() - started_busy)
    figures = {"seconds": seconds, "cpu_seconds": busy, "unknowns": sum(space.FreeDofs())}
    return outputs(solution), figures


def sequences(part: Part) -> Iterator[list[Setting]]:
    """Each is ever finer, and so ever more costly."""
    for order, grading in itertools.product((4, 3, 5, 2, 6), range(len(part.gradings))):
        for growth in (3, 6):
            sizes = (float(f"{part.feature * 2 ** (1 - n):.2g}") for n in range(10))
            yield [Setting("grid", grading, order, size, growth) for size in sizes]
        for factor, growth in ((20, 4), (20, 7), (3, 5)):
            size = float(f"{factor * part.feature:.2g}")
            yield [Setting("hp", grading, order, size, growth, levels) for levels in range(5)]


def neighbours(setting: Setting) -> Iterator[list[Setting]]:
    """Sequences in smaller steps, round a setting that has done well."""
    for order, growth in itertools.product((setting.order, setting.order + 1), (4, 6, 10)):
        sizes = (float(f"{factor * setting.size:.2g}") for factor in (2, 1.4, 1, 0.7))
        yield [replace(setting, order=order, size=size, growth=growth) for size in sizes]


def search(name: str) -> dict[float, dict[str, Any]]:
    """By the processor time of one thread, which a busy machine disturbs least."""
    best: dict[float, dict[str, Any]] = {error: {"cpu_seconds": 6.0} for error in ERRORS[name]}

    def follow(sequence: list[Setting], goal: float) -> None:
        for setting in sequence:
            found = measure(name, setting)
            print(json.dumps(found), file=sys.stderr, flush=True)
            for error, leader in best.items():
                if found["error"] <= error and found["cpu_seconds"] < leader["cpu_seconds"]:
                    best[error] = found
            if found["error"] <= goal or found["cpu_seconds"] > 0.6 * best[goal]["cpu_seconds"]:
                return

    for sequence in sequences(PARTS[name]):
        follow(sequence, min(best))
    for error in best:
        for sequence in neighbours(Setting(*best[error]["setting"])):
            follow(sequence, error)
    return best


def main() -> None:
    ng.ngsglobals.msg_level = 0
    match sys.argv[1:]:
        case ["solve", name, threads, error]:
            ng.SetNumThreads(int(threads))
            print(json.dumps(measure(name, QUICKEST[name, float(error)], repeats=2)))
        case ["search", name]:
            ng.SetNumThreads(1)
            print(json.dumps(search(name)))
        case _:
            sys.exit(__doc__)


if __name__ == "__main__":
    main()
