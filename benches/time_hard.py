#!/usr/bin/env python3
"""Time a good classical method on a hard problem, and print one JSON line.

    time_hard.py {burgers,allen_cahn,kdv,flame_front,many_cycles} ANSWER.csv TARGET

The time is that of the solve alone, at the cheapest resolution that reaches the target, and the
search for that resolution is not counted. The equations in space use Fourier modes with ETDRK4
(Cox and Matthews, 2002, with Kassam and Trefethen's contour means), and the orbit uses DOP853.
"""

import json
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy.fft import irfft, rfft
from scipy.integrate import solve_ivp
from time_classical import relative_error, timed

MOST_POINTS = 8192
MOST_STEPS = 20_480


@dataclass
class Periodic:
    """u_t = linear(k)·u + factor(k)·u^power, mode by mode."""

    low: float
    period: float
    start: Callable[[Any], Any]
    linear: Callable[[Any], Any]
    factor: Callable[[Any], Any]
    power: int


# Burgers' solution is odd, so a period gives its values at the ends.
PERIODIC = {
    "burgers": Periodic(
        -1, 2, lambda x: -np.sin(np.pi * x), lambda k: -0.01 / np.pi * k**2, lambda k: -0.5j * k, 2
    ),
    "allen_cahn": Periodic(
        -1, 2, lambda x: x**2 * np.cos(np.pi * x), lambda k: 5 - 1e-4 * k**2, lambda _: -5, 3
    ),
    "kdv": Periodic(
        -1, 2, lambda x: np.cos(np.pi * x), lambda k: 1j * 0.022**2 * k**3, lambda k: -0.5j * k, 2
    ),
    "flame_front": Periodic(
        0,
        2 * np.pi,
        lambda x: np.cos(x) * (1 + np.sin(x)),
        lambda k: 100 * ((k / 16) ** 2 - (k / 16) ** 4),
        lambda k: -50j * k / 16,
        2,
    ),
}


def march(problem: Periodic, points: int, steps: int) -> Any:
    """The modes at each tenth of the way from t = 0 to 1, which is where the answers are."""
    k = 2 * np.pi / problem.period * np.arange(points // 2 + 1)
    linear, factor = problem.linear(k) / steps, problem.factor(k) / steps
    z = linear[:, None] + np.exp(2j * np.pi * (np.arange(32) + 0.5) / 32)
    grown = np.exp(z)
    half = factor * np.mean((np.exp(z / 2) - 1) / z, 1)
    first = factor * np.mean((-4 - z + grown * (4 - 3 * z + z * z)) / (z * z * z), 1)
    middle = 2 * factor * np.mean((2 + z + grown * (z - 2)) / (z * z * z), 1)
    last = factor * np.mean((-4 - 3 * z - z * z + grown * (4 - z)) / (z * z * z), 1)
    whole_step, half_step = np.exp(linear), np.exp(linear / 2)

    def power(modes: Any) -> Any:
        u = irfft(modes)
        return rfft(u * u if problem.power == 2 else u * u * u)

    now = rfft(problem.start(problem.low + problem.period * np.arange(points) / points))
    history = [now]
    for step in range(1, steps + 1):
        at_now = power(now)
        a = half_step * now + half * at_now
        at_a = power(a)
        at_b = power(half_step * now + half * at_a)
        at_c = power(half_step * a + half * (2 * at_b - at_now))
        now = whole_step * now + first * at_now + middle * (at_a + at_b) + last * at_c
        if 10 * step % steps == 0:
            history.append(now)
    return history


def error_of_modes(problem: Periodic, answer: Any, history: Any) -> float:
    count = len(history[0])
    x, t, u = answer.T
    modes = np.array([history[round(time * (len(history) - 1))] for time in t])
    waves = np.exp(2j * np.pi / problem.period * np.outer(x - problem.low, np.arange(count)))
    weights = np.where(np.arange(count) % (count - 1) == 0, 0.5, 1) / (count - 1)
    return relative_error((modes * waves).real @ weights, u)


def orbit(times: Any, tolerance: float) -> Any:
    def slopes(_: float, u: Any) -> Any:
        return [1.5 * u[0] - u[0] * u[1], u[0] * u[1] - 3 * u[1]]

    return solve_ivp(slopes, (0, 200), [1, 1], "DOP853", times, rtol=tolerance, atol=1e-16).y.T


def cheapest(name: str, answer: Any, target: float) -> Callable[[], Any]:
    def error(points: int, steps: int) -> float:
        return error_of_modes(PERIODIC[name], answer, march(PERIODIC[name], points, steps))

    def counts(unit: int, most: int) -> Iterator[int]:
        each = (unit * first * 2**doublings for doublings in range(12) for first in (2, 3))
        yield from (count for count in each if count <= most)
        sys.exit(f"{name} did not reach {target:g}")

    if name == "many_cycles":
        solves = (partial(orbit, answer[:, 0], 10.0**-digits) for digits in range(6, 14))
        return next(solve for solve in solves if relative_error(solve(), answer[:, 1:]) <= target)
    # The points are chosen with steps to spare, and then the steps.
    points = next(n for n in counts(32, MOST_POINTS) if error(n, MOST_STEPS) <= 0.7 * target)
    steps = next(n for n in counts(20, MOST_STEPS) if error(points, n) <= target)
    return partial(march, PERIODIC[name], points, steps)


def main() -> None:
    name, answer, target = sys.argv[1:]
    # Too few steps blow up, and are passed over.
    with np.errstate(all="ignore"):
        solve = cheapest(name, np.loadtxt(answer, delimiter=",", skiprows=1), float(target))
    print(json.dumps({"seconds": timed(solve, 3)}))


if __name__ == "__main__":
    main()
