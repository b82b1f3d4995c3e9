"""Writes a dict as a problem file, so that a mistake in it is shown as one in a file is."""

import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from datetime import date
from numbers import Integral, Real
from typing import Any

import numpy as np

from ._errors import refusal
from ._tables import cell, function_csv, named_csv

Keys = tuple[str, ...]


class Writer:
    """Makes TOML, and sets aside as CSV each table that stands where a file's path would."""

    def __init__(self) -> None:
        self.tables: list[tuple[str, bytes]] = []

    def file(self, problem: Mapping[str, Any]) -> str:
        return "".join(self._lines((), problem))

    def assignment(self, key: str, value: Any) -> str:
        """The argument of a `--set`."""
        keys = _split(_text(key))
        return f"{_dotted(keys)}={self._value(keys, value)}"

    def variation(self, key: str, values: Iterable[Any]) -> str:
        """The argument of a `--vary`."""
        keys = _split(_text(key))
        if isinstance(values, str | Mapping) or not isinstance(values, Iterable):
            raise refusal(f"the values of `{key}` are not a list", "give a list, or a `range`")
        # The sweep's tables show each value as it is written here.
        each = (value if _is_bare_word(value) else self._value(keys, value) for value in values)
        return f"{_dotted(keys)}={','.join(each)}"

    def _lines(self, above: Keys, table: Mapping[str, Any]) -> Iterator[str]:
        for key, value in table.items():
            keys = (*above, _text(key))
            if isinstance(value, Mapping) and value and not above and keys != ("data",):
                yield from self._lines(keys, value)
            else:
                yield f"{_dotted(keys)} = {self._value(keys, value)}\n"

    def _value(self, keys: Keys, value: Any) -> str:
        if isinstance(value, str | os.PathLike):
            return _string(os.fsdecode(value))
        if isinstance(value, bool | np.bool_):
            return "true" if value else "false"
        if isinstance(value, Integral) and not isinstance(value, np.timedelta64):
            return str(int(value))
        if isinstance(value, Real) and not isinstance(value, np.timedelta64):
            return repr(float(value))
        if keys == ("domain", "epoch") and isinstance(value, date | np.datetime64):
            # Only a zone's name, and not its offset, says when the clocks change.
            zone = getattr(getattr(value, "tzinfo", None), "key", None)
            return _string(cell(value) + (f"[{zone}]" if zone else ""))
        if value is not None and (stand_in := self._set_aside(keys, value)):
            return _string(stand_in)
        if isinstance(value, Mapping):
            entries = (((*keys, _text(key)), item) for key, item in value.items())
            each = (f"{_dotted(path[-1:])} = {self._value(path, item)}" for path, item in entries)
            return f"{{ {', '.join(each)} }}"
        if isinstance(value, np.ndarray) and value.dtype.kind not in "mM":
            return self._value(keys, value.tolist())
        if isinstance(value, list | tuple):
            return f"[{', '.join(self._value(keys, item) for item in value)}]"
        raise refusal(
            f"`{_dotted(keys)}` holds a `{type(value).__name__}`, which a problem cannot",
            "give a number, a list, a dict, or an expression in a string; "
            'for a function from its values, `{"table": (arguments, values)}`',
        )

    def _set_aside(self, keys: Keys, table: Any) -> str | None:
        """The name that stands for a table, if these keys take one."""
        name = _dotted(keys)
        match keys:
            case ("data",) | ("training", "points"):
                text = named_csv(table, name)
            case ("parameters", _, "table"):
                text = function_csv(table, name)
            case _:
                return None
        self.tables.append((f"<{name}>", text))
        return f"<{name}>"


def _is_bare_word(value: object) -> bool:
    """Whether the command reads it as this string without quotes."""
    is_word = isinstance(value, str) and re.fullmatch(r"[A-Za-z][\w-]*", value) is not None
    return is_word and value not in ("true", "false", "inf", "nan")


def _text(key: object) -> str:
    if not isinstance(key, str):
        raise refusal(f"the key {key!r} is not a string", 'write it like `"x = 0"`')
    return key


def _split(key: str) -> Keys:
    """A condition's place may hold dots, and needs no quotes."""
    head, _, rest = key.partition(".")
    if head == "conditions" and rest:
        return head, rest.strip().strip("\"'")
    return tuple(part.strip().strip("\"'") for part in key.split("."))


def _dotted(keys: Keys) -> str:
    return ".".join(key if re.fullmatch(r"[A-Za-z0-9_-]+", key) else _string(key) for key in keys)


def _string(text: str) -> str:
    """JSON's escapes are all TOML's too."""
    return json.dumps(text, ensure_ascii=False)
