"""Waits for a solve, shows its progress, and turns Ctrl-C into a request to stop."""

import shutil
import sys
import time

from ._native import Solving

MILLISECONDS_BETWEEN_LOOKS = 100
# As in the command, a second Ctrl-C that comes sooner is an echo.
DELIBERATE_AFTER_SECONDS = 1


def watch(solving: Solving, shows_progress: bool | None) -> tuple[bytes, str, str, bool]:
    line = _Line(_is_watched() if shows_progress is None else shows_progress)
    first_interrupt = None
    try:
        while True:
            try:
                while (solved := solving.wait(MILLISECONDS_BETWEEN_LOOKS)) is None:
                    line.show(("stopping  " if first_interrupt else "") + solving.progress())
                return solved
            except KeyboardInterrupt:
                solving.stop()
                first_interrupt = first_interrupt or time.monotonic()
                if time.monotonic() - first_interrupt >= DELIBERATE_AFTER_SECONDS:
                    raise
    finally:
        # After any other exception, it must not go on in the background.
        solving.stop()
        line.clear()


def _is_watched() -> bool:
    in_a_notebook = type(sys.stderr).__module__.startswith("ipykernel")
    return in_a_notebook or (sys.stderr is not None and sys.stderr.isatty())


class _Line:
    """One line of standard error that is written over."""

    def __init__(self, is_shown: bool) -> None:
        self._is_shown = is_shown
        self._text = ""

    def show(self, text: str) -> None:
        text = text[: shutil.get_terminal_size().columns - 1].ljust(len(self._text))
        if self._is_shown and text != self._text:
            self._text = text
            print(f"\r{text}", end="", file=sys.stderr, flush=True)

    def clear(self) -> None:
        if self._text:
            print(f"\r{' ' * len(self._text)}\r", end="", file=sys.stderr, flush=True)
