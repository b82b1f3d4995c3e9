#!/usr/bin/env python3
"""Time NTK_d from per-sample gradients in JAX; print one JSON line.

    time_depth.py WIDTH DEPTH POINTS

The kernel is that of POINTS training images with themselves and with as many test images, at a
spacing of 2, in f64. The time does not depend on the pixels, and leaves compiling out.
"""

import json
import sys
import time
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

jax.config.update("jax_enable_x64", True)
width, depth, count = map(int, sys.argv[1:])
PIXELS = 784
rng = np.random.default_rng(0)
first, odd, even = (
    jnp.asarray(rng.normal(0, (0.2 / width) ** 0.5, shape))
    for shape in ((width, PIXELS), (depth // 2 - 1, width, width), (depth // 2, width, width))
)
biases = jnp.asarray(rng.normal(0, 0.1**0.5, (depth, width)))
images = jnp.asarray(rng.random((2, count, PIXELS)))


def output(at_shortcuts: Any, x: Any) -> Any:
    def two_layers(z: Any, layers: Any) -> Any:
        w, b, v, c = layers
        z = jnp.tanh(v @ jnp.tanh(w @ z + b) + c)
        return z, z.sum()

    z, tap = two_layers(x, (first, biases[0], at_shortcuts[0], biases[1]))
    _, taps = jax.lax.scan(two_layers, z, (odd, biases[2::2], at_shortcuts[1:], biases[3::2]))
    return (x.sum() + tap + taps.sum()) / (PIXELS + width * depth // 2) ** 0.5


@jax.jit
def kernels(weights: Any, images: Any) -> Any:
    def row(x: Any) -> Any:
        return (weights.swapaxes(1, 2) @ jax.grad(output)(weights, x)).ravel()

    train, test = (jax.lax.map(row, part, batch_size=50) for part in images)
    return train @ train.T, test @ train.T


compiled = kernels.lower(even, images).compile()
started = time.perf_counter()
jax.block_until_ready(compiled(even, images))
print(json.dumps({"seconds": time.perf_counter() - started}))
