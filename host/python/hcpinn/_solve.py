"""Solves a problem."""

import json
import os
from collections.abc import Mapping
from numbers import Real
from typing import Any

from ._errors import refusal, warn
from ._model import Model, Run, checked_threads
from ._native import Opened, Solving
from ._problem import Writer
from ._watch import watch


def solve(
    problem: str | os.PathLike[str] | Mapping[str, Any],
    *,
    set: Mapping[str, Any] | None = None,
    data: Any = None,
    weights: Model | str | os.PathLike[str] | None = None,
    effort: float | None = None,
    max_memory: str | None = None,
    max_seconds: float | None = None,
    threads: int | None = None,
    progress: bool | None = None,
) -> Model:
    """Solves as `hcpinn solve` does, but writes no files. Other threads run meanwhile.

    It returns a model whatever the verdict, with a warning if that is `failed`. On Ctrl-C it
    returns the best model so far; another, a second or more later, raises `KeyboardInterrupt`.

    Args:
        problem: The path of a problem file, or a dict with the file's keys. Where the file has
            the path of a CSV file, a dict may have a DataFrame or a dict of arrays.
        set: Overrides keys, as in `{"training.seed": 1, "conditions.x = 0": "u = 2"}`.
        data: Measurements, or the path of a CSV file, in place of the problem's `data`.
        weights: A model to go on from, or the path of one or of a PyTorch state dict.
        effort: Allows this many times the usual work.
        max_memory: What the solve may take, such as `"6G"`. Default: `"2G"`.
        max_seconds: Ends after this long as Ctrl-C does.
        threads: Default: all cores. The bits are the same for any number.
        progress: Whether to show it. Default: on a terminal and in a notebook.

    Raises:
        InputError: With the message that the command prints.
    """
    if not isinstance(problem, str | os.PathLike | Mapping):
        fix = "give the path of a problem file, or a dict with its keys"
        raise refusal(f"the problem is a `{type(problem).__name__}`", fix)
    if isinstance(problem, str) and "\n" in problem:
        fix = "for the text of a problem file, give `tomllib.loads(text)`"
        raise refusal("the problem is several lines of text, not a path", fix)
    if not isinstance(set, Mapping | None):
        raise refusal("`set` is not a dict", 'write it like `set={"training.seed": 1}`')
    if not isinstance(weights, Model | str | os.PathLike | None):
        fix = "give a model, or the path of one or of a state dict in a safetensors file"
        raise refusal(f"`weights` is a `{type(weights).__name__}`", fix)
    if max_seconds is not None and not (isinstance(max_seconds, Real) and max_seconds > 0):
        raise refusal(f"`max_seconds` is {max_seconds!r}", "give a number above zero")

    if isinstance(data, str | os.PathLike) and not isinstance(problem, Mapping):
        # As a key of the file, it would be looked for in that file's folder.
        data = os.path.abspath(data)
    writer = Writer()
    given = {"data": data, "training.effort": effort, "training.max_memory": max_memory}
    overrides = {**(set or {}), **{key: value for key, value in given.items() if value is not None}}
    solving = Solving(
        path=None if isinstance(problem, Mapping) else problem,
        text=writer.file(problem) if isinstance(problem, Mapping) else "",
        overrides=[writer.assignment(key, value) for key, value in overrides.items()],
        tables=writer.tables,
        weights=weights._opened.file() if isinstance(weights, Model) else weights,
        max_seconds=max_seconds,
        threads=checked_threads(threads),
    )
    file, summary, report, was_interrupted = watch(solving, progress)
    run = Run(json.loads(summary), report, was_interrupted)
    model = Model(Opened(("model.safetensors", file)), run, threads)
    # The command's word for an interrupt says that the model was saved, and here it was not.
    warn(text for text in model.summary["warnings"] if not text.startswith("interrupted"))
    if was_interrupted:
        warn([f"interrupted; this is the best model so far, and its verdict is `{model.verdict}`"])
    elif model.verdict == "failed":
        warn([f"the verdict is `failed`; {model.summary['advice']}"])
    return model
