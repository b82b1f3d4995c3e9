"""An exception for each of the command's exit codes, and its warnings."""

import sys
import warnings
from collections.abc import Iterable
from types import FrameType


class Error(Exception):
    """Any of hcpinn's errors. Its text is what the command would print."""

    __module__ = "hcpinn"


class CheckError(Error):
    """The work ran, and missed a bound such as `max_error`. The command exits with 1."""

    __module__ = "hcpinn"


class InputError(Error, ValueError):
    """The input or the call is wrong. The command exits with 2."""

    __module__ = "hcpinn"


class SurroundingsError(Error, OSError):
    """The surroundings failed, as with a full disk. The command exits with 3."""

    __module__ = "hcpinn"


class ResultWarning(UserWarning):
    """What the command would warn of, a verdict of `failed`, or a solve that was cut short."""

    __module__ = "hcpinn"


def refusal(cause: str, fix: str) -> InputError:
    """An error in the command's form."""
    return InputError(f"error: {cause}\n  = help: {fix}")


def quoted(names: Iterable[object]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def warn(messages: Iterable[str]) -> None:
    """Warns at the user's line, however deep in this package the call is."""
    level = 1
    frame: FrameType | None = sys._getframe()
    while frame and frame.f_globals.get("__package__") == __package__:
        level += 1
        frame = frame.f_back
    for message in messages:
        warnings.warn(message, ResultWarning, stacklevel=level)
