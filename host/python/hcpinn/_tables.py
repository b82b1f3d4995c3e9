"""Writes arrays and data frames as CSV, so that they meet the same reader and checks as a file."""

import csv
import io
import math
from collections.abc import Mapping
from datetime import date, timedelta
from typing import Any

import numpy as np

from ._errors import refusal

Columns = list[tuple[object, Any]]


def named_csv(table: Any, key: str) -> bytes:
    """For `data` and for points, whose columns are found by name."""
    columns = _named_columns(table)
    if columns is None:
        raise refusal(
            f"`{key}` has no names to say which column is which",
            'give a DataFrame, or a dict of arrays such as `{"x": x, "u": u}`',
        )
    return _csv(columns, key)


def function_csv(table: Any, key: str) -> bytes:
    """For a function's table, which may also be two columns with no names."""
    return _csv(_named_columns(table) or _two_columns(table, key), key)


def _named_columns(table: Any) -> Columns | None:
    if isinstance(table, Mapping):
        return list(table.items())
    if isinstance(table, np.ndarray) and table.dtype.names:
        return [(name, table[name]) for name in table.dtype.names]
    if hasattr(table, "reset_index"):
        return _pandas_columns(table)
    # Polars' frames and Arrow's tables.
    names = getattr(table, "column_names", getattr(table, "columns", None))
    return None if names is None else [(name, table[name]) for name in names]


def _pandas_columns(table: Any) -> Columns:
    """The index comes first, unless it only numbers a frame's rows or repeats a column."""
    is_series = table.ndim == 1
    columns = [(table.name or "value", table)] if is_series else list(table.items())
    taken = [name for name, _ in columns]
    levels = map(table.index.get_level_values, range(table.index.nlevels))
    index = [
        (level.name or "index", level)
        for level in levels
        if level.name not in taken and (is_series or level.name or level.dtype.kind in "fmM")
    ]
    return index + columns


def _two_columns(table: Any, key: str) -> Columns:
    is_pair = isinstance(table, list | tuple) and len(table) == 2
    if not (is_pair and any(hasattr(column, "dtype") for column in table)):
        table = np.ma.asarray(table, dtype=None if hasattr(table, "dtype") else object)
        if table.ndim != 2 or table.shape.count(2) != 1:
            raise refusal(
                f"`{key}` has the shape {table.shape}, which does not say what its two columns are",
                'give a dict such as `{"t": times, "f": values}`, with the argument first',
            )
        table = table.T if table.shape[1] == 2 else table
    return [("argument", table[0]), ("value", table[1])]


def _csv(columns: Columns, key: str) -> bytes:
    arrays = [
        (_header(name), np.ma.asarray(column) if np.ma.isMA(column) else np.asarray(column))
        for name, column in columns
    ]
    # A column of N beside one of N × 1 would broadcast to N × N, so only a lone value is spread.
    shapes = {name: array.squeeze().shape for name, array in arrays if array.ndim}
    if len(set(shapes.values())) > 1:
        each = ", ".join(f"`{name}` is {shape}" for name, shape in shapes.items())
        raise refusal(
            f"the columns of `{key}` differ in shape: {each}",
            "give each the same shape, or a single value",
        )
    rows = math.prod(next(iter(shapes.values()), ()))
    cells = [
        (part_name, _cells(part) * (1 if part.ndim else rows))
        for name, array in arrays
        for part_name, part in _real_parts(name, array)
    ]
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(name for name, _ in cells)
    writer.writerows(zip(*(column for _, column in cells), strict=True))
    return text.getvalue().encode(errors="replace")


def _header(name: object) -> str:
    """A header of numbers would be read as a row."""
    try:
        float(str(name))
    except ValueError:
        return _words(name)
    return f"column_{name}"


def _real_parts(name: str, array: Any) -> list[tuple[str, Any]]:
    if array.dtype.kind == "c":
        return [(f"re({name})", array.real), (f"im({name})", array.imag)]
    return [(name, array)]


def _cells(array: Any) -> list[str]:
    values = np.asarray(array).ravel()
    if values.dtype.kind == "M":
        values = np.datetime_as_string(values)
    elif values.dtype.kind == "m":
        values = values / np.timedelta64(1, "s")
    is_masked = np.ma.getmaskarray(array).ravel()
    pairs = zip(values.tolist(), is_masked.tolist(), strict=True)
    return ["nan" if masked else _cell(value) for value, masked in pairs]


def _cell(value: object) -> str:
    if isinstance(value, float | np.floating):
        return repr(float(value))
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, timedelta):
        return repr(value.total_seconds())
    return "nan" if value is None or value is np.ma.masked else _words(value)


def _words(value: object) -> str:
    """On one line, and with no `#` to turn its row into a remark."""
    text = " ".join(str(value).split())
    return text if text == "#N/A" else text.replace("#", "№")
