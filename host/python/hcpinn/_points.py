"""Checks and broadcasts the arrays at which a model is evaluated."""

from collections.abc import Iterator, Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._errors import quoted, refusal

# Parts of this size stay in the cache, and Ctrl-C is heard between them.
PART = 1 << 16


def by_name(
    names: Sequence[str], in_order: Sequence[Any], named: Mapping[str, Any]
) -> dict[str, Any]:
    """Binds a call's arguments to a model's inputs."""
    fix = f"the inputs are {quoted(names)}"
    if len(in_order) > len(names):
        raise refusal(f"{len(in_order)} inputs are too many", fix)
    given = dict(zip(names, in_order, strict=False))
    for name in named:
        if name not in names:
            raise refusal(f"`{name}` is none of the inputs", fix)
        if name in given:
            raise refusal(f"`{name}` is given twice", fix)
    return given | dict(named)


class Points:
    """Arrays that have been broadcast together. Points that any of them masks are left out."""

    def __init__(
        self, names: Sequence[str], given: Mapping[str, Any], stand_ins: Sequence[float | None]
    ) -> None:
        arrays = {}
        for name, stand_in in zip(names, stand_ins, strict=True):
            if name not in given and stand_in is None:
                fix = f"add `{name}=`; for a matrix with a point in each row, pass `*points.T`"
                raise refusal(f"`{name}` is missing", fix)
            arrays[name] = _numbers(name, given.get(name, stand_in))
        try:
            self.shape = np.broadcast_shapes(*(array.shape for array in arrays.values()))
        except ValueError:
            shapes = ", ".join(f"`{name}` is {arrays[name].shape}" for name in given)
            fix = "give them one shape; for a grid, give one a new axis, as in `x[:, None]`"
            raise refusal(f"the inputs do not broadcast: {shapes}", fix) from None
        self.columns = [np.broadcast_to(array, self.shape).reshape(-1) for array in arrays.values()]
        self._is_kept = None
        if masks := [np.ma.getmask(value) for value in given.values() if _is_masked(value)]:
            is_masked = np.any([np.broadcast_to(mask, self.shape) for mask in masks], axis=0)
            self._is_kept = ~is_masked
            self.columns = [column[self._is_kept.reshape(-1)] for column in self.columns]
        self.count = len(self.columns[0])

    def parts(self) -> Iterator[tuple[slice, bytes]]:
        """Each part's place among the points, and its coordinates point by point."""
        for start in range(0, self.count, PART):
            part = slice(start, start + PART)
            yield part, np.stack([column[part] for column in self.columns], axis=1).tobytes()

    def shaped(self, values: NDArray[Any]) -> Any:
        """A value for each point, in the shape of the inputs."""
        if self._is_kept is None:
            return values.reshape(self.shape)[()]
        whole = np.full(self.shape, np.nan, values.dtype)
        whole[self._is_kept] = values
        return np.ma.array(whole, mask=~self._is_kept)[()]


def _is_masked(value: Any) -> bool:
    # Only a subclass can be, and `np.ma` is slow to import.
    return isinstance(value, np.ndarray) and type(value) is not np.ndarray and np.ma.isMA(value)


def _numbers(name: str, value: Any) -> NDArray[np.float64]:
    try:
        array = np.asarray(value)
    except ValueError:
        fix = "make its rows equally long"
        raise refusal(f"`{name}` is not shaped like an array", fix) from None
    holds_reals = array.dtype.kind == "O" and all(isinstance(item, Real) for item in array.flat)
    if array.dtype.kind not in "fiu" and not holds_reals:
        fix = "give real numbers, in the problem's units"
        if array.dtype.kind in "mM":
            fix = 'count from the start, as in `(times - start) / np.timedelta64(1, "s")`'
        raise refusal(f"`{name}` holds values of the type `{array.dtype}`", fix)
    array = array.astype(np.float64, copy=False)
    is_sound = np.isfinite(array)
    if _is_masked(value):
        is_sound |= np.ma.getmask(value)
    if not is_sound.all():
        index = np.argwhere(~is_sound)[0].tolist()
        raise refusal(
            f"`{name}{index or ''}` is {array[tuple(index)]}, which is not a finite number",
            f"leave such points out, or mask them with `np.ma.masked_invalid({name})`",
        )
    return array
