#!/usr/bin/env python3
"""Time NumPy and SciPy, and print one JSON line.

time_classical.py gemm {f32,f64} COLUMNS    OpenBLAS on 500 x 500 x COLUMNS
time_classical.py catenary                  solve_bvp, to an error under 1e-11
time_classical.py diffusion2d               Chebyshev collocation, likewise
"""

import json
import statistics
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.integrate import solve_bvp
from scipy.linalg import solve_sylvester


def timed(work: Callable[[], Any], repeats: int) -> float:
    def once() -> float:
        started = time.perf_counter()
        work()
        return time.perf_counter() - started

    return statistics.median(once() for _ in range(repeats))


def relative_error(found: Any, exact: Any) -> float:
    return float(np.linalg.norm(found - exact) / np.linalg.norm(exact))


def catenary() -> float:
    def slopes(_: Any, u: Any) -> Any:
        return np.vstack([u[1], 2 * np.sqrt(1 + u[1] ** 2)])

    def ends(low: Any, high: Any) -> Any:
        return np.array([low[0] - np.cosh(1) / 2, high[0] - np.cosh(2) / 2])

    mesh, x = np.linspace(-0.5, 1, 10), np.linspace(-0.5, 1, 1001)
    solution = solve_bvp(slopes, ends, mesh, np.ones((2, 10)), tol=1e-8, max_nodes=10**5)
    return relative_error(solution.sol(x)[0], np.cosh(2 * x) / 2)


def diffusion2d() -> float:
    index = np.arange(17)
    x = (1 - np.cos(np.pi * index / 16)) / 2
    weights = (-1.0) ** index * np.where(index % 16 == 0, 2, 1)
    slope = np.outer(weights, 1 / weights) / (x[:, None] - x + np.eye(17))
    slope -= np.diag(slope.sum(1))
    # -laplacian(u) + u, as one operator along each axis.
    along = np.eye(15) / 2 - (slope @ slope)[1:-1, 1:-1]
    mode = np.outer(np.sin(np.pi * x[1:-1]), np.sin(np.pi * x[1:-1]))
    return relative_error(solve_sylvester(along, along.T, (2 * np.pi**2 + 1) * mode), mode)


def main() -> None:
    match sys.argv[1:]:
        case ["gemm", precision, columns]:
            kind = np.float32 if precision == "f32" else np.float64
            random = np.random.default_rng(0).random
            a, b, c = (random((500, int(n))).astype(kind) for n in (500, columns, columns))
            print(json.dumps({"seconds": timed(lambda: np.matmul(a, b, out=c), 300)}))
        case ["catenary" | "diffusion2d" as name]:
            solver = catenary if name == "catenary" else diffusion2d
            if (error := solver()) > 1e-11:
                sys.exit(f"{name} reached only {error}")
            print(json.dumps({"seconds": timed(solver, 20), "relative_l2_error": error}))
        case _:
            sys.exit(__doc__)


if __name__ == "__main__":
    main()
