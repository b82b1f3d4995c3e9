"""Runs the commands whose results are a folder of files."""

import json
import os
from collections.abc import Iterable, Mapping
from typing import Any, Literal, get_args

from ._command import printed
from ._errors import quoted, refusal
from ._problem import Writer

Command = Literal["solve", "kernel", "advise", "sweep", "study", "depth", "verify"]


def run(
    command: Command,
    subject: str | os.PathLike[str] | None = None,
    /,
    *,
    set: Mapping[str, Any] | None = None,
    vary: Mapping[str, Iterable[Any]] | None = None,
    **flags: object,
) -> dict[str, Any]:
    """Runs a command, which writes its usual files, and returns what it prints with `--json`.

    Args:
        command: Any but `eval` and `export`, which are methods of a `Model`.
        subject: The path of its problem file, model or folder, or the name of its study.
        set: Overrides keys, as for `solve`.
        vary: For `sweep`, the values of each key, as in `{"training.seed": range(8)}`.
        flags: Its other flags, with `_` for `-`, such as `out`, `over` and `seeds`. `True` is the
            bare flag, and a list repeats it.

    Raises:
        Error: Of the class for the command's exit code, with the message that it prints.
    """
    if command not in get_args(Command):
        raise refusal(
            f"`run` has no command {command!r}", f"choose from {quoted(get_args(Command))}"
        )
    if not isinstance(subject, str | os.PathLike | None):
        raise refusal(f"`{command}` was given a `{type(subject).__name__}`", "give a file's path")
    for name, keys in [("set", set), ("vary", vary)]:
        if not isinstance(keys, Mapping | None):
            raise refusal(f"`{name}` is not a dict", "give a dict with keys of the problem file")
    writer = Writer()
    options = {
        "set": [writer.assignment(key, value) for key, value in (set or {}).items()],
        "vary": [writer.variation(key, values) for key, values in (vary or {}).items()],
    }
    if writer.tables:
        raise refusal("`run` takes no arrays in place of a CSV file", "give that file's path")
    summary: dict[str, Any] = json.loads(
        printed(command, subject, flags | options | {"json": True})
    )
    return summary
