"""What a firmware engineer writes in place of an export: a multilinear table, or a polynomial.

Each is C with the export's `model_eval`, and takes inputs from 0 to 1. In integers those are counts
of 2^-15, and so is the result, over the largest value. `smallest` sizes one for an error.
"""

import itertools
import math
from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np
from numpy.polynomial import chebyshev
from numpy.typing import NDArray

Array = NDArray[np.float64]
# Of a row for each point in the unit box.
Function = Callable[[Array], Array]
ONE = 1 << 15
# More floats would not fit the board's 4 MB of flash.
MOST_NUMBERS = 1_000_000


def on_grid(function: Function, axes: Sequence[Array]) -> Array:
    places = np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1)
    return function(places.reshape(-1, len(axes))).reshape(places.shape[:-1])


def source(numbers: Array, stored: str, lines: Sequence[str]) -> str:
    number = "float" if stored == "float" else "int32_t"
    literals = (f"{x:.9e}f" if stored == "float" else f"{x:.0f}" for x in numbers.flat)
    body = "\n".join(lines).replace("NUMBER", number)
    return (
        f"#include <stdint.h>\nstatic const {stored} numbers[] = {{{','.join(literals)}}};\n"
        f"int model_eval(const {number} *in, {number} *out) {{\n{body}\nreturn 0;\n}}\n"
    )


def table(function: Function, sizes: Sequence[int], in_integers: bool) -> str:
    values = on_grid(function, [np.linspace(0, 1, size) for size in sizes])
    strides = [math.prod(sizes[axis + 1 :]) for axis in range(len(sizes))]
    lines = [f"const {'int16_t' if in_integers else 'float'} *at = numbers;"]
    for k, (size, stride) in enumerate(zip(sizes, strides, strict=True)):
        whole, unit = (f"x{k} >> 15", ONE) if in_integers else (f"(int)x{k}", 1)
        lines += [
            f"NUMBER x{k} = in[{k}] * {size - 1}; int i{k} = {whole};",
            f"i{k} = i{k} < 0 ? 0 : i{k} > {size - 2} ? {size - 2} : i{k};",
            f"x{k} -= i{k} * {unit}; at += i{k} * {stride};",
        ]
    names = (f"v{count}" for count in itertools.count())

    def between(axis: int, offset: int) -> str:
        if axis == len(sizes):
            return f"at[{offset}]"
        low, high = between(axis + 1, offset), between(axis + 1, offset + strides[axis])
        name, change = next(names), f"({high} - {low}) * x{axis}"
        lines.append(f"NUMBER {name} = {low} + ({change}{' >> 15' if in_integers else ''});")
        return name

    lines.append(f"*out = {between(0, 0)};")
    if in_integers:
        return source(np.clip(values * ONE, -ONE, ONE - 1), "int16_t", lines)
    return source(values, "float", lines)


def series(function: Function, sizes: Sequence[int]) -> Array:
    """Chebyshev's, cut short, which is nearly the best polynomial."""
    nodes = [chebyshev.chebpts1(size + 4) for size in sizes]
    numbers = on_grid(function, [(axis + 1) / 2 for axis in nodes])
    bases = (chebyshev.chebvander(axis, len(axis) - 5) for axis in nodes)
    return along_each_axis((np.linalg.pinv(basis).astype(np.float64) for basis in bases), numbers)


def along_each_axis(matrices: Iterable[Array], numbers: Array) -> Array:
    for axis, matrix in enumerate(matrices):
        numbers = np.moveaxis(np.tensordot(matrix, numbers, (1, axis)), 0, axis)
    return numbers


def to_powers(size: int) -> Array:
    powers = (chebyshev.cheb2poly(row) for row in np.eye(size))
    return np.array([np.pad(row, (0, size - len(row))) for row in powers]).T


def polynomial(function: Function, sizes: Sequence[int], in_integers: bool) -> str:
    """By Horner's rule; in integers by Clenshaw's, whose coefficients stay small."""
    numbers = series(function, sizes)
    numbers = np.flip(numbers if in_integers else along_each_axis(map(to_powers, sizes), numbers))

    def along(k: int) -> Iterator[str]:
        yield f"NUMBER sum{k} = 0, last{k} = 0, before{k} = 0;"
        yield f"for (int i{k} = 0; i{k} < {sizes[k]}; i{k}++) {{"
        yield from along(k + 1) if k + 1 < len(sizes) else [f"NUMBER sum{k + 1} = *next++;"]
        if in_integers:
            yield f"before{k} = last{k}; last{k} = sum{k};"
            yield f"sum{k} = sum{k + 1} + ((x{k} * last{k} + 4096) >> 13) - before{k}; }}"
            yield f"sum{k} -= (x{k} * last{k} + 8192) >> 14;"
        else:
            yield f"sum{k} = sum{k} * x{k} + sum{k + 1}; }}"

    centred = "in[{0}] - 16384" if in_integers else "2 * in[{0}] - 1"
    lines = [f"const NUMBER x{k} = {centred.format(k)};" for k in range(len(sizes))]
    lines += [f"const {'int16_t' if in_integers else 'float'} *next = numbers;", *along(0)]
    lines.append("*out = sum0;")
    if in_integers:
        return source(numbers * ONE, "int16_t", lines)
    return source(numbers, "float", lines)


def table_at(function: Function, sizes: Sequence[int], points: Array) -> Array:
    cells = np.array(sizes) - 1
    first = np.minimum(np.floor(points * cells), cells - 1)
    share = points * cells - first
    return np.sum(
        [
            np.where(corner, share, 1 - share).prod(axis=1) * function((first + corner) / cells)
            for corner in itertools.product([0, 1], repeat=len(sizes))
        ],
        axis=0,
    )


def polynomial_at(function: Function, sizes: Sequence[int], points: Array) -> Array:
    bases = [chebyshev.chebvander(2 * x - 1, n - 1) for x, n in zip(points.T, sizes, strict=True)]
    values = np.tensordot(bases[0], series(function, sizes), 1)
    for basis in bases[1:]:
        values = np.einsum("pk,pk...->p...", basis, values)
    return values


def smallest(errors: Callable[[list[int]], Array], inputs: int, goal: float) -> list[int] | None:
    """Grows the axis that does most for the largest errors, until all are under the goal."""
    sizes = [2] * inputs

    def gain(grown: list[int]) -> float:
        before, after = (np.linalg.norm(errors(shape), 8) for shape in (sizes, grown))
        return math.log(before / after) / math.log(math.prod(grown) / math.prod(sizes))

    while np.abs(errors(sizes)).max() > goal:
        grown = (
            [size + (1 + size // 16) * (k == axis) for k, size in enumerate(sizes)]
            for axis in range(inputs)
        )
        sizes = max(grown, key=gain)
        if math.prod(sizes) > MOST_NUMBERS:
            return None
    return sizes
