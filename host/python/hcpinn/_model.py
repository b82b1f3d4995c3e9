"""A solution as a function."""

from __future__ import annotations

import html
import json
import math
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from numbers import Integral
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._command import export, follow
from ._errors import quoted, refusal, warn
from ._native import Opened
from ._points import Points, by_name
from ._tables import named_csv

MOST_THREADS = 1024
OUTSIDE = ("clamp", "extrapolate")
SETTLED = (
    "this is where the solution settles with its signals held for ever; "
    "for its course in time, use `follow`"
)


class Kernels(NamedTuple):
    """The neural tangent kernels of the network, of the trial function and of the residual."""

    kn: NDArray[np.float64]
    kt: NDArray[np.float64]
    kr: NDArray[np.float64]


@dataclass
class Run:
    """What a solve knows beyond the model's file."""

    summary: dict[str, Any] | None = None
    report: str | None = None
    was_interrupted: bool = False


class Model:
    """A solution, from `solve` or `load`. Call it to evaluate its unknowns.

    It can be pickled, and used from several threads at once.
    """

    __module__ = "hcpinn"

    def __init__(self, opened: Opened, run: Run, threads: int | None) -> None:
        self._opened = opened
        self._run = run
        self._threads = threads
        self._column = lru_cache(maxsize=64)(opened.column)

    @property
    def inputs(self) -> dict[str, tuple[float, float]]:
        """The range of each coordinate, and then of each ranged parameter."""
        return dict(self._opened.inputs())

    @property
    def unknowns(self) -> list[str]:
        """Their names."""
        return self._opened.unknowns()

    @property
    def summary(self) -> dict[str, Any]:
        """The keys of summary.json. A model that was loaded has those that its file can give."""
        if self._run.summary is None:
            self._run.summary = json.loads(self._opened.summary(self._threads))
        return self._run.summary

    @property
    def verdict(self) -> Literal["converged", "approximate", "failed"]:
        """Whether the evidence puts the error under 1e-4, under 5e-2, or neither."""
        verdict: Literal["converged", "approximate", "failed"] = self.summary["verdict"]
        return verdict

    @property
    def interrupted(self) -> bool:
        """Whether Ctrl-C or `max_seconds` ended the solve that returned this model."""
        return self._run.was_interrupted

    @property
    def outputs(self) -> dict[str, float]:
        """Each output that depends on no input. `eval` gives the others."""
        outputs = self.summary.get("outputs", {})
        return {name: math.nan if value is None else value for name, value in outputs.items()}

    @property
    def eigenvalues(self) -> NDArray[np.float64]:
        """In ascending order, with repeats. See `mode`."""
        return np.array(self.summary.get("eigenvalues", []), np.float64)

    @property
    def fitted(self) -> dict[str, float]:
        """Each parameter that was fitted to `data`. `summary` has their standard errors."""
        return {name: fit["value"] for name, fit in self.summary["fitted"].items()}

    def __call__(self, /, *in_order: ArrayLike, **inputs: ArrayLike) -> Any:
        """The unknown at these points, or for a system a dict of them. See `eval`."""
        values = self._evaluate(self.unknowns, in_order, inputs)
        return values[0] if len(values) == 1 else dict(zip(self.unknowns, values, strict=True))

    def eval(self, column: str, /, *in_order: ArrayLike, **inputs: ArrayLike) -> Any:
        """Any expression in the solution, such as `-k*u_x`, an output, or `residual`.

        The inputs go by name, or in the order of `inputs`. They broadcast together, and the result
        has their shape and their mask. It is complex if the expression is. An input that the
        expression does not depend on may be left out.

        Outside the domain or a range the result is NaN, with a warning, unless `outside` is
        `"clamp"` or `"extrapolate"`.
        """
        if not isinstance(column, str):
            fix = 'name one, as in `model.eval("u_x", x=0.5)`'
            raise refusal(f"the column is a `{type(column).__name__}`, not an expression", fix)
        return self._evaluate([column], in_order, inputs)[0]

    def _evaluate(
        self, expressions: Sequence[str], in_order: Sequence[Any], inputs: dict[str, Any]
    ) -> list[Any]:
        if self._opened.has_signals():
            warn([SETTLED])
        warn(self._opened.warnings())
        names = list(self.inputs)
        # A name that the problem declares wins over this keyword.
        outside = None if "outside" in names else inputs.pop("outside", None)
        if outside is not None and not (isinstance(outside, str) and outside in OUTSIDE):
            raise refusal(f"`outside` is {outside!r}", f"choose from {quoted(OUTSIDE)}")
        given = by_name(names, in_order, inputs)
        results = []
        first_of_kind: dict[int, str] = {}
        for column in map(self._column, expressions):
            points = Points(names, given, column.stand_ins())
            values = np.empty(points.count, np.complex128 if column.is_complex() else np.float64)
            for part, coordinates in points.parts():
                found, warnings = column.evaluate(coordinates, outside, self._threads)
                values[part] = np.frombuffer(found, values.dtype)
                new = {kind: warning for kind, warning in enumerate(warnings) if warning}
                first_of_kind = new | first_of_kind
            results.append(points.shaped(values))
        warn(first_of_kind.values())
        return results

    def follow(self, log: Any, /, **flags: object) -> dict[str, NDArray[np.float64]]:
        """For a problem with signals: `t` and each output, at each row of a log.

        Args:
            log: A DataFrame, a dict of arrays, or the path of a CSV file, with `t` and each signal.
                Each row is held until the next, and the first is the problem's start.
            flags: Those of `hcpinn eval --signals`, as for `export`. With an export's `step` and
                `precision`, the values are the chip's.
        """
        return follow(self._opened, log, {"threads": self._threads} | flags)

    def mode(self, number: int) -> Model:
        """One mode of an eigenproblem, counted from 1, as a model of its own."""
        if not _is_whole(number) or not 0 <= number < 1 << 32:
            raise refusal(f"the model has no mode {number!r}", "count them from 1")
        return Model(self._opened.mode(number), Run(), self._threads)

    def kernels(self, /, *in_order: ArrayLike, **inputs: ArrayLike) -> Kernels:
        """Kn, Kt and Kr at these points, flattened, or with no inputs at the training points.

        A system has a row for each point and unknown. For tiles, they are the kernels of the
        network that an export would fit to them.
        """
        return Kernels(*self._kernels(in_order, inputs)[:3])

    def depth_kernel(self, /, *in_order: ArrayLike, **inputs: ArrayLike) -> NDArray[np.float64]:
        """Kd, the depth-induced kernel of a network with shortcuts, at points as for `kernels`."""
        found = self._kernels(in_order, inputs)[3:]
        if not found:
            raise refusal("this model's network has no shortcuts", "set `network.shortcuts`")
        return found[0]

    def _kernels(
        self, in_order: Sequence[ArrayLike], inputs: Mapping[str, ArrayLike]
    ) -> list[NDArray[np.float64]]:
        table = None
        if in_order or inputs:
            names = list(self.inputs)
            points = Points(names, by_name(names, in_order, inputs), [None] * len(names))
            table = "<points>", named_csv(dict(zip(names, points.columns, strict=True)), "points")
        entries = [np.frombuffer(buffer) for buffer in self._opened.kernels(table, self._threads)]
        return [kernel.reshape(math.isqrt(kernel.size), -1).copy() for kernel in entries]

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the `model.safetensors` that `load` and the command read."""
        self._opened.save(path)

    def save_report(self, path: str | os.PathLike[str]) -> None:
        """Writes the `report.html` of the solve that returned this model."""
        if self._run.report is None:
            fix = "save the report from the model that `solve` returns"
            raise refusal("a model that was loaded, or one mode of a model, has no report", fix)
        Path(path).write_bytes(self._run.report.encode())

    def export(
        self,
        to: Literal["c", "rust", "blob", "state-space", "fmu"],
        *,
        name: str | None = None,
        out: str | os.PathLike[str] | None = None,
        precision: Literal["f32", "f64", "fixed"] | None = None,
        math: Literal["exact", "fast"] | None = None,
        max_error: float | Mapping[str, float] | None = None,
        smallest: bool = False,
        output: str | Sequence[str] | None = None,
        standalone: bool = False,
        step: float | None = None,
        outside: Literal["clamp", "extrapolate"] | None = None,
        project: Literal["cmake", "arduino", "cargo"] | None = None,
        at: Mapping[str, float] | None = None,
        allow_failed: bool = False,
        **flags: object,
    ) -> dict[str, Any]:
        """Writes the model for a microcontroller, and returns the export's summary.json.

        Each keyword is a flag of `hcpinn export`, with `_` for `-`.

        Args:
            to: C99, a `no_std` Rust module, or bytes for `hcpinn-core`; or for a simulator, a
                state space or an FMU.
            name: Of the files, and the prefix of the functions. Default `model`.
            out: The folder. Default `out/model-export`.
            precision: Default `f32`; `fixed` uses only integers.
            math: `fast` has elementary functions of two or three digits.
            max_error: The largest error against the true solution, over the smaller of each
                output's size and its range; or a dict of outputs and their bounds, in their own
                units. Above it, nothing is written and `CheckError` is raised.
            smallest: Finds the cheapest network that meets `max_error`.
            output: Exports these outputs in place of the unknowns.
            standalone: Writes Rust that does not need `hcpinn-core`.
            step: For a problem with signals, writes a function that advances by this time.
            outside: What it gives outside its ranges, in place of NaN.
            project: Makes the folder a library of that kind.
            at: For a state space, the signals whose settled state it is about.
            allow_failed: Writes it even if the verdict is `failed`, or the export's own error is
                above 5e-2. Without this, both raise `CheckError`.
        """
        options = {
            "to": to,
            "name": name,
            "out": out,
            "precision": precision,
            "math": math,
            "max_error": max_error,
            "smallest": smallest,
            "output": output,
            "standalone": standalone,
            "step": step,
            "outside": outside,
            "project": project,
            "at": at,
            "allow_failed": allow_failed,
            "threads": self._threads,
        }
        return export(self._opened, options | flags)

    def __repr__(self) -> str:
        error = self.summary["estimated_error"]
        estimate = "" if error is None else f", estimated error {error:.1e}"
        function = f"{', '.join(self.unknowns)} of {', '.join(self.inputs)}"
        return f"<hcpinn.Model {function}: {self.verdict}{estimate}>"

    def _repr_html_(self) -> str:
        results = [*self.outputs.items(), *self.fitted.items()]
        lines = [repr(self), *(f"{name} = {value:.8g}" for name, value in results)]
        if self.eigenvalues.size:
            lines.append("eigenvalues = " + ", ".join(f"{value:.8g}" for value in self.eigenvalues))
        text = html.escape("\n".join(lines))
        return f"<pre>{text}</pre>{self._opened.picture(self._threads) or ''}"

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickled, (self._opened.file(), self._run, self._threads)


def load(path: str | os.PathLike[str], *, threads: int | None = None) -> Model:
    """Opens a model that `Model.save` or `hcpinn solve` wrote.

    Args:
        path: A `model.safetensors`.
        threads: How many the model may use. Default: all cores. The bits are the same for any.
    """
    return Model(Opened(os.fsdecode(path)), Run(), checked_threads(threads))


def checked_threads(threads: int | None) -> int | None:
    if threads is not None and not (_is_whole(threads) and 1 <= threads <= MOST_THREADS):
        raise refusal(f"`threads` is {threads!r}", f"give a whole number from 1 to {MOST_THREADS}")
    return threads


def _is_whole(number: object) -> bool:
    return isinstance(number, Integral) and not isinstance(number, bool)


def _unpickled(file: tuple[str, bytes], run: Run, threads: int | None) -> Model:
    return Model(Opened(file), run, threads)
