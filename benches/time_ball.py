#!/usr/bin/env python3
"""Race DeepXDE on Poisson's equation in a ball of ten dimensions, and print one JSON line.

    time_ball.py [ADAM_STEPS LBFGS_STEPS]

DeepXDE follows the recipe of its own examples: three tanh layers of 20 in f32, Adam at 1e-3 for
2,000 steps, and then L-BFGS for up to 1,000. It gets hcpinn's 2,500 points and its boundary
function. hcpinn then runs with ever smaller tolerances, until its error is no larger. Both use one
thread, and times are CPU seconds: DeepXDE's without its import, and hcpinn's for the whole command.
HCPINN_BINARY names a binary in place of the release build.
Needs: pip install deepxde torch
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import torch

os.environ["DDE_BACKEND"] = "pytorch"
import deepxde as dde  # noqa: E402

ROOT = Path(__file__).resolve().parent.parent
PROBLEM = ROOT / "tests/reference/ten_ball.toml"
HCPINN = os.environ.get("HCPINN_BINARY", ROOT / "target/release/hcpinn")
COORDINATES = 10


def parts(at: Any) -> tuple[Any, Any, Any]:
    """The problem file's x1, s and q."""
    return at[:, :1], at.sum(1, keepdim=True) / 2, (at * at).sum(1, keepdim=True)


def residual(at: Any, u: Any) -> Any:
    x, s, q = parts(at)
    with_cosine = (20 + 4 * s + 1.5 * (1 - q)) * torch.cos(2 * x)
    source = torch.exp(s) * (with_cosine + (2 * (1 - q) - 8 * x) * torch.sin(2 * x))
    return sum(dde.grad.hessian(u, at, i=axis, j=axis) for axis in range(COORDINATES)) + source


def deepxde(adam_steps: int, lbfgs_steps: int) -> dict[str, float]:
    torch.set_num_threads(1)
    dde.config.set_random_seed(0)
    started = time.process_time()
    ball = dde.geometry.Hypersphere([0] * COORDINATES, 1)
    net = dde.nn.FNN([COORDINATES, 20, 20, 20, 1], "tanh", "Glorot normal")
    net.apply_output_transform(lambda at, free: (1 - parts(at)[2]) * free)
    model = dde.Model(dde.data.PDE(ball, residual, [], 2500, train_distribution="pseudo"), net)
    model.compile("adam", lr=1e-3, verbose=0)
    model.train(iterations=adam_steps, verbose=0)
    dde.optimizers.config.set_LBFGS_options(maxiter=lbfgs_steps)
    model.compile("L-BFGS", verbose=0)
    model.train(verbose=0)
    seconds = time.process_time() - started
    points = ball.random_points(4096)
    x, s, q = parts(torch.from_numpy(points))
    exact = ((1 - q) * torch.exp(s) * torch.cos(2 * x)).numpy()
    error = dde.metrics.l2_relative_error(exact, model.predict(points))
    return {"seconds": seconds, "relative_l2_error": float(error)}


def hcpinn(tolerance: float) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as out:
        flags = f"--json --threads 1 --set training.tolerance={tolerance}".split()
        before = os.times()
        done = subprocess.run([HCPINN, "solve", PROBLEM, "--out", out, *flags], capture_output=True)
        after = os.times()
    seconds = after.children_user + after.children_system
    return {
        "seconds": seconds - before.children_user - before.children_system,
        "relative_l2_error": json.loads(done.stdout)["relative_l2_error"],
        "tolerance": tolerance,
    }


def main() -> None:
    adam_steps, lbfgs_steps = map(int, sys.argv[1:] or (2000, 1000))
    theirs = deepxde(adam_steps, lbfgs_steps)
    runs = (hcpinn(10.0**-digits) for digits in range(3, 10))
    ours = next(run for run in runs if run["relative_l2_error"] <= theirs["relative_l2_error"])
    ratio = theirs["seconds"] / ours["seconds"]
    print(json.dumps({"deepxde": theirs, "hcpinn": ours, "times_as_fast": ratio}))


if __name__ == "__main__":
    main()
