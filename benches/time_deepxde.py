#!/usr/bin/env python3
"""Time DeepXDE on a hard problem, and print one JSON line.

    time_deepxde.py {burgers,allen_cahn,kdv} ANSWER.csv [SECONDS]

The recipe is that of DeepXDE's own examples: three tanh layers of 20 in f32, Adam at 1e-3, and then
L-BFGS. Those run for many minutes, so here each optimizer stops at half of SECONDS (default 80).
Burgers and Allen-Cahn have the points and conditions of their examples. KdV has no example, so it
takes Burgers' points, and meets its period by features, as DeepXDE's do. The import is not timed.
Needs: pip install deepxde torch
"""

import json
import math
import os
import sys
import time
from typing import Any

import numpy as np
import torch

os.environ["DDE_BACKEND"] = "pytorch"
import deepxde as dde  # noqa: E402

# Between two looks at the clock. L-BFGS keeps its history from one to the next.
STEPS = 100


def burgers(region: Any) -> tuple[Any, Any]:
    def residual(at: Any, u: Any) -> Any:
        u_x, u_t = (dde.grad.jacobian(u, at, j=axis) for axis in (0, 1))
        return u_t + u * u_x - 0.01 / math.pi * dde.grad.hessian(u, at)

    conditions = [
        dde.icbc.DirichletBC(region, lambda _: 0, lambda _, is_on: is_on),
        dde.icbc.IC(region, lambda at: -np.sin(np.pi * at[:, :1]), lambda _, is_on: is_on),
    ]
    return dde.data.TimePDE(region, residual, conditions, 2540, 80, 160), network(2)


def allen_cahn(region: Any) -> tuple[Any, Any]:
    def residual(at: Any, u: Any) -> Any:
        return dde.grad.jacobian(u, at, j=1) - 1e-4 * dde.grad.hessian(u, at) - 5 * (u - u**3)

    # The example holds the ends at -1, from which the periodic solution strays by under 1%.
    def constrained(at: Any, free: Any) -> Any:
        x, t = at.split(1, 1)
        return x * x * torch.cos(math.pi * x) + t * (1 - x * x) * free

    net = network(2)
    net.apply_output_transform(constrained)
    return dde.data.TimePDE(region, residual, [], 8000, 400, 800), net


def kdv(region: Any) -> tuple[Any, Any]:
    def residual(at: Any, u: Any) -> Any:
        u_x, u_t = (dde.grad.jacobian(u, at, j=axis) for axis in (0, 1))
        return u_t + u * u_x + 0.022**2 * dde.grad.hessian(u_x, at)

    def features(at: Any) -> Any:
        x, t = at.split(1, 1)
        return torch.cat([torch.cos(math.pi * x), torch.sin(math.pi * x), t], 1)

    net = network(3)
    net.apply_feature_transform(features)
    net.apply_output_transform(lambda at, free: torch.cos(math.pi * at[:, :1]) + at[:, 1:] * free)
    return dde.data.TimePDE(region, residual, [], 2540, 80, 160), net


def network(inputs: int) -> Any:
    return dde.nn.FNN([inputs, 20, 20, 20, 1], "tanh", "Glorot normal")


def train(model: Any, seconds: float) -> None:
    model.compile("adam", lr=1e-3, verbose=0)
    model.train(iterations=10**9, callbacks=[dde.callbacks.Timer(seconds / 2 / 60)], verbose=0)
    dde.optimizers.config.LBFGS_options.update(iter_per_step=STEPS, fun_per_step=2 * STEPS)
    model.compile("L-BFGS", verbose=0)
    model.train(callbacks=[dde.callbacks.Timer(seconds / 2 / 60)], verbose=0)


def main() -> None:
    name, answer, *limit = sys.argv[1:]
    problem = {"burgers": burgers, "allen_cahn": allen_cahn, "kdv": kdv}[name]
    dde.config.set_random_seed(0)
    started = time.perf_counter()
    region = dde.geometry.GeometryXTime(dde.geometry.Interval(-1, 1), dde.geometry.TimeDomain(0, 1))
    model = dde.Model(*problem(region))
    train(model, float(limit[0]) if limit else 80)
    seconds = time.perf_counter() - started
    table = np.loadtxt(answer, delimiter=",", skiprows=1)
    error = dde.metrics.l2_relative_error(table[:, 2], model.predict(table[:, :2])[:, 0])
    steps = model.train_state.step
    print(json.dumps({"seconds": seconds, "relative_l2_error": float(error), "steps": steps}))


if __name__ == "__main__":
    main()
