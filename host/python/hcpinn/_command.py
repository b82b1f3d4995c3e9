"""Runs a command in a process of its own.

The command then reads the flags itself, and Ctrl-C can end it at any moment.
"""

import csv
import json
import os
import subprocess
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._errors import CheckError, InputError, SurroundingsError, warn
from ._native import Opened
from ._tables import named_csv

_ERRORS = {1: CheckError, 2: InputError}
_WARNING = "warning: "


def export(model: Opened, options: Mapping[str, Any]) -> dict[str, Any]:
    with TemporaryDirectory() as folder:
        text = _run("export", model, {**options, "json": True}, folder)
    summary: dict[str, Any] = json.loads(text)
    return summary


def follow(model: Opened, log: Any, options: Mapping[str, Any]) -> dict[str, NDArray[np.float64]]:
    with TemporaryDirectory() as folder:
        path = log
        if not isinstance(log, str | os.PathLike):
            path = Path(folder, "log")
            path.write_bytes(named_csv(log, "log"))
        header, *rows = _run("eval", model, {**options, "signals": path}, folder).splitlines()
    columns = np.loadtxt(rows, delimiter=",", ndmin=2, unpack=True)
    return dict(zip(next(csv.reader([header])), columns, strict=True))


def _run(command: str, model: Opened, options: Mapping[str, Any], folder: str) -> str:
    path = os.path.join(folder, "model.safetensors")
    model.save(path)
    return printed(command, path, options, hidden=folder + os.sep)


def printed(
    command: str,
    subject: str | os.PathLike[str] | None,
    options: Mapping[str, Any],
    hidden: str = "",
) -> str:
    """Its standard output. Its errors are raised and its warnings passed on, without `hidden`."""
    last = [] if subject is None else ["--", os.fspath(subject)]
    finished = subprocess.run(
        [sys.executable, "-m", "hcpinn", command, *_flags(options), *last],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        # This package may have been found through a change to `sys.path`.
        env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
    )
    told = finished.stderr.replace(hidden, "").splitlines()
    warn(line.removeprefix(_WARNING) for line in told if line.startswith(_WARNING))
    if finished.returncode:
        message = "\n".join(line for line in told if not line.startswith(_WARNING))
        message = message or f"error: `{command}` ended with the code {finished.returncode}"
        raise _ERRORS.get(finished.returncode, SurroundingsError)(message)
    return finished.stdout


def _flags(options: Mapping[str, Any]) -> Iterator[str]:
    for name, value in options.items():
        flag = "--" + name.replace("_", "-")
        if isinstance(value, Mapping):
            value = [f"{key}={entry}" for key, entry in value.items()]
        for each in value if isinstance(value, list | tuple) else [value]:
            if each is True:
                yield flag
            elif each is not None and each is not False:
                yield f"{flag}={os.fspath(each) if isinstance(each, os.PathLike) else each}"
