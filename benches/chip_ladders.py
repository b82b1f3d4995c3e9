"""What an engineer would write in place of a device's export: resistances and capacities."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import scipy.sparse as sparse
from chip_peers import Array
from scipy.sparse.linalg import splu

RADIUS = 0.013
CELL_VOLUME = np.pi * RADIUS**2 * 0.065

# Crank and Nicolson's steps by Thomas's algorithm, with the coefficients of each step's start.
CELL = """#include <math.h>
enum { N = @NODES, SUBSTEPS = @SUBSTEPS };
static const float volume[N] = {@VOLUMES}, link[N + 1] = {@LINKS};

/* The state is each node's rise above 25 degrees, and then the charge that is used. */
int model_step(float *T, const float *in, float *out) {
    const float dt = 5.0f / SUBSTEPS, air = in[2] + 273.15f, blown = 8 + 70 * powf(in[1], 0.8f);
    for (int step = 0; step < SUBSTEPS; step++) {
        const float used = in[0] * dt / 18000, empty = 0.1f + T[N] + used / 2;
        const float skin = T[N - 1] + 298.15f;
        const float h = 0.013f * (blown + 4.536e-8f * (skin * skin + air * air) * (skin + air));
        float mean = 0, heat, upper[N], half[N], above = 0, before = 0;
        for (int k = 0; k < N; k++) mean += volume[k] * T[k];
        heat = in[0] * in[0] * @OHMS * (1 + 0.5f * empty * empty);
        if (!@AT_EACH_NODE) heat *= expf(2000 / (mean * @OVER_THE_AREA + 298.15f) - 6.708033f);
        for (int k = 0; k < N; k++) {
            const float stored = volume[k] * (2 * 2.3e6f / dt), cooled = k == N - 1 ? h : 0;
            const float own = @AT_EACH_NODE ? expf(2000 / (T[k] + 298.15f) - 6.708033f) : 1;
            const float pivot = 1 / (stored + cooled + link[k + 1] + link[k] * (1 - above));
            const float load = stored * T[k] + volume[k] * heat * own + cooled * (in[2] - 25);
            above = upper[k] = link[k + 1] * pivot;
            before = half[k] = (load + link[k] * before) * pivot;
        }
        for (int k = N - 1; k >= 0; k--) {
            before = half[k] + upper[k] * before;
            T[k] = 2 * before - T[k];
        }
        T[N] += used;
    }
    out[0] = T[0] + 25, out[1] = T[N - 1] + 25, out[2] = 90 - 100 * T[N];
    return 0;
}
"""


def rings(nodes: int) -> tuple[Array, Array]:
    """A cell's volumes and conductances, per radian and length. They are closer at its skin."""
    shares = np.linspace(0, 1, nodes)
    places = RADIUS * shares * (1.5 - shares / 2)
    borders = np.r_[0, (places[1:] + places[:-1]) / 2, RADIUS]
    return np.diff(borders**2) / 2, 0.6 * borders[1:-1] / np.diff(places)


def fan_cell(nodes: int, substeps: int, at_each_node: bool) -> str:
    """As C. The resistance is of each node's temperature, or of their mean."""
    volumes, links = rings(nodes)
    values = {
        "NODES": nodes,
        "SUBSTEPS": substeps,
        "AT_EACH_NODE": int(at_each_node),
        "VOLUMES": ", ".join(f"{volume:e}f" for volume in volumes),
        "LINKS": ", ".join(f"{link:e}f" for link in [0, *links, 0]),
        "OHMS": f"{0.02 / CELL_VOLUME:e}f",
        "OVER_THE_AREA": f"{1 / volumes.sum():e}f",
    }
    source = CELL
    for key, value in values.items():
        source = source.replace(f"@{key}", str(value))
    return source


def linear_cell(nodes: int) -> tuple[Array, Array, Array]:
    """A, B and C of examples/cell.toml, for the rise above its start."""
    volumes, links = rings(nodes)
    a = (
        np.diag(links, 1)
        + np.diag(links, -1)
        - np.diag(np.r_[0, links] + np.r_[links, 40 * RADIUS])
    )
    b = np.c_[volumes / CELL_VOLUME, np.r_[np.zeros(nodes - 1), 40 * RADIUS]]
    return a / np.c_[2.3e6 * volumes], b / np.c_[2.3e6 * volumes], np.eye(nodes)[[0, -1]]


def power_module(division: int, log: Array) -> tuple[int, int, Array]:
    """The nodes and the links of a grid on half of it, and its outputs after each row."""

    def lines(ends: list[float], least: float) -> Array:
        each = [
            np.linspace(a, b, division * max(1, round((b - a) / least)) + 1)[1:]
            for a, b in pairwise(ends)
        ]
        return 1e-3 * np.concatenate([ends[:1], *each])

    edges = [
        lines([0, 5, 11, 15, 21, 30], 4),
        lines([0, 7, 10], 4),
        lines([0, 3, 3.4, 3.7, 3.9], 3),
    ]
    x, y, z = np.meshgrid(*((it[1:] + it[:-1]) / 2 for it in edges), indexing="ij")
    widths = np.meshgrid(*map(np.diff, edges), indexing="ij")
    volume = np.prod(widths, axis=0)
    dies = [(z > 0.0037) & (y > 0.007) & (abs(x - middle) < 0.003) for middle in (0.008, 0.018)]
    kinds = [dies[0] | dies[1], z > 0.0037, (z > 0.003) & (z < 0.0034)]
    k, c = np.select(kinds, [130, 1e-9, 24], 390), np.select(kinds, [1.63e6, 1, 3e6], 3.45e6)
    index = np.arange(x.size).reshape(x.shape)
    halves = [width**2 / (2 * k * volume) for width in widths]
    conducted, links = sparse.csc_array((x.size, x.size)), 0
    for axis, half in enumerate(halves):
        low, high = (
            index.take(np.arange(x.shape[axis] - 1) + side, axis).ravel() for side in (0, 1)
        )
        across = sparse.eye_array(x.size, format="csr")
        across = across[low] - across[high]
        conductances = 1 / (half.ravel()[low] + half.ravel()[high])
        conducted += across.T @ sparse.diags_array(conductances) @ across
        links += int((conductances > 1e-8).sum())
    means = np.array([(die * volume).ravel() / volume[die].sum() for die in dies])
    top = np.where(z < 0.0037, z, 0)
    probe = np.argmin(abs(x - 0.027) + abs(y - 0.01) + 1e3 * abs(top - top.max()))

    def outputs() -> Iterator[list[float]]:
        stored, flow, now = (c * volume).ravel() / 0.0025, None, np.full(x.size, 40.0)
        for _, current, duty, held, water in log[:-1]:
            if held != flow:
                flow, film = held, widths[0] * widths[1] * (2000 + 6000 * held**0.8)
                cooled = ((z == z.min()) / (1 / film + halves[2])).ravel()
                factors = splu(sparse.csc_array(conducted + sparse.diags_array(stored + cooled)))
            for _ in range(4):
                watts = (
                    np.array([duty, 1 - duty]) * current**2 * 0.005 * (0.9 + 0.004 * means @ now)
                )
                now = 2 * factors.solve(stored * now + watts @ means + cooled * water) - now
            yield [*means @ now, now[probe]]

    return int((k > 1).sum()), links, np.array(list(outputs()))
