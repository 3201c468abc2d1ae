"""Convert a caller's numbers to float64 arrays, or raise an error that says what is wrong."""

from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from contextlib import suppress
from itertools import combinations
from typing import (
    TYPE_CHECKING,
    Any,
    Protocol,
    Self,
    SupportsFloat,
    TypeAlias,
    TypeGuard,
    cast,
    overload,
)

import numpy as np
from numpy.typing import NDArray

from frozenrope.core import FrozenropeError, counted


class DataFrame(Protocol):
    """A pandas or Polars frame."""

    @property
    def shape(self) -> tuple[int, int]: ...
    @property
    def columns(self) -> Iterable[object]: ...


Sample: TypeAlias = Iterable[SupportsFloat]
"""Any iterable of real numbers: a list, an array, a Series or a generator."""
Rows: TypeAlias = Iterable[Sample | Mapping[str, SupportsFloat]] | Sample | DataFrame
"""The predictors: a row of numbers or a dictionary for each observation, a frame, or one sample."""
Array: TypeAlias = NDArray[np.float64]
"""A NumPy array of floats."""
Indices: TypeAlias = NDArray[np.intp]
Mask: TypeAlias = NDArray[np.bool_]

if TYPE_CHECKING:

    class Vector(np.ndarray[tuple[int], np.dtype[np.float64]]):
        """A read-only NumPy array of floats, of one dimension.

        Its elements type-check as floats, and not as `Any`.
        """

        @overload  # type: ignore[override]  # only these kinds of index suit one dimension
        def __getitem__(self, at: int | np.integer, /) -> np.float64: ...
        @overload
        def __getitem__(
            self, at: slice | Sequence[int] | Mask | NDArray[np.integer], /
        ) -> Self: ...
        @overload
        def __getitem__(self, at: tuple[object, ...] | None, /) -> Array: ...
        def __getitem__(self, at: object, /) -> object: ...
        def __iter__(self) -> Iterator[np.float64]: ...

else:
    Vector = np.ndarray[tuple[int], np.dtype[np.float64]]

REAL_DTYPE_KINDS = "fiub"  # NumPy's codes for floats, integers, unsigned integers and booleans
POSITIONAL_CONTAINERS = (list, tuple, np.ndarray)
UNREAL_TYPES = (str, bytes, complex, np.complexfloating, np.datetime64, np.timedelta64)


def read_only(values: Array) -> Vector:
    """Return the values as a read-only vector. It is no copy, so nobody else may hold them."""
    result = np.asarray(values, np.float64).reshape(-1)
    result.flags.writeable = False
    return cast("Vector", result)  # at run time, every such array is one


def vector(values: object, name: str) -> Array:
    """Return a sample as an array of one dimension, without copying it if possible.

    Missing values become NaN. `name` is what an error calls the sample.
    """
    array = _as_array(values, name)
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    if array.ndim != 1:
        raise FrozenropeError(
            f"{name} has shape {array.shape}; give one number for each observation."
        )
    return array


def finite_vector(values: object, name: str) -> Array:
    """Return a sample as an array, or raise an error if any value is missing or infinite."""
    array = vector(values, name)
    require_finite(array, name)
    return array


def finite_number(value: object, name: str) -> float:
    """Return one number as a float, or raise an error if it is missing or infinite."""
    number = float(vector([value], name).item())
    if not np.isfinite(number):
        raise FrozenropeError(f"{name} must be a known, finite number, not {value!r}.")
    return number


def require_finite(values: Array, name: str) -> None:
    """Raise an error that gives the position of the first missing or infinite value."""
    is_finite = np.isfinite(values)
    if is_finite.all():
        return
    position = int(is_finite.argmin())
    count = int((~is_finite).sum())
    others = f" and {count - 1:,} more" if count > 1 else ""
    fault = "missing" if np.isnan(values[position]) else "infinite"
    raise FrozenropeError(
        f"{name} is {fault} at position {position}{others}. Leave those rows out first, with "
        "table.where(~stat.is_missing()). If you want a whole league's or team's rate, use "
        "stat.pooled()(table) instead."
    )


def require_no_negative(values: Array, name: str) -> None:
    """Raise an error that gives the position of the first negative value."""
    is_negative = values < 0
    if is_negative.any():
        position = int(is_negative.argmax())
        raise FrozenropeError(
            f"{name} has {values[position]:g} at position {position}; it can't be negative."
        )


def paired(xs: object, ys: object) -> tuple[Array, Array]:
    """Return two samples as arrays, having checked that their positions correspond."""
    require_aligned(xs=xs, ys=ys)
    x, y = vector(xs, "xs"), vector(ys, "ys")
    require_length(y, "ys", len(x), "xs")
    return x, y


def require_length(values: Array, name: str, length: int, other_name: str) -> None:
    """Raise an error unless `values` has the same length as another sample."""
    if len(values) != length:
        raise FrozenropeError(
            f"{other_name} has {counted(length, 'value')} and {name} has {len(values):,}; "
            "give one of each for every observation."
        )


def require_aligned(**samples: object) -> None:
    """Raise an error if the samples can't safely be paired by position.

    A set has no order, and two pandas objects with different indexes may be in different orders.
    """
    indexes = {}
    for name, sample in samples.items():
        if isinstance(sample, POSITIONAL_CONTAINERS):
            continue
        if isinstance(sample, set | frozenset):
            raise FrozenropeError(f"{name} is a set, which has no order to pair by; give a list.")
        index = getattr(sample, "index", None)
        if index is not None and hasattr(index, "equals"):
            indexes[name] = index
    for a, b in combinations(indexes, 2):
        if len(indexes[a]) == len(indexes[b]) and not indexes[a].equals(indexes[b]):
            raise FrozenropeError(
                f"The indexes of {a} and {b} differ; align them first, "
                "or pass .to_numpy() of each to pair them by position."
            )


def named_columns(rows: object) -> dict[str, Array]:
    """Return each predictor's column by its name.

    A frame or a dictionary supplies the names. Otherwise they are x1, x2 and so on.
    """
    names = getattr(rows, "columns", None)
    if names is not None and hasattr(rows, "shape") and hasattr(rows, "__getitem__"):
        return {str(name): vector(rows[name], str(name)) for name in names}
    if isinstance(rows, Mapping) and rows and all(isinstance(name, str) for name in rows):
        return {
            name: vector(values if isinstance(values, Iterable) else [values], name)
            for name, values in rows.items()
        }
    rows = list(rows) if isinstance(rows, Iterator) else rows
    if isinstance(rows, list | tuple) and rows and isinstance(_by_name(rows[0]), Mapping):
        rows = list(map(_by_name, rows))
        if not all(isinstance(row, Mapping) and row.keys() == rows[0].keys() for row in rows):
            raise FrozenropeError("rows are dictionaries with different keys; give each the same.")
        return named_columns({str(name): [row[name] for row in rows] for name in rows[0]})
    array = _as_array(rows, "rows")
    if array.ndim > 2:
        raise FrozenropeError(f"rows has shape {array.shape}; give one row for each observation.")
    columns = [array] if array.ndim == 1 else list(array.T)
    return dict(zip(default_names(len(columns)), columns, strict=True))


def _by_name(row: Any) -> Any:
    """Return a named tuple or a pandas Series as a dictionary, and any other row as it is."""
    if hasattr(row, "_asdict"):
        return row._asdict()
    has_names = hasattr(row, "to_dict") and all(isinstance(key, str) for key in row.keys())  # noqa: SIM118
    return row.to_dict() if has_names else row


def default_names(count: int) -> tuple[str, ...]:
    """Return names for predictors that have none: x alone, or x1, x2 and so on."""
    return ("x",) if count == 1 else tuple(f"x{i + 1}" for i in range(count))


def whole_number(value: object, name: str, least: int) -> int:
    """Return an argument as an `int`, or raise an error unless it is one of at least `least`."""
    if isinstance(value, bool) or not isinstance(value, int | np.integer) or value < least:
        raise FrozenropeError(f"{name} must be a whole number, {least} or more, not {value!r}.")
    return int(value)


def _as_array(values: object, name: str) -> Array:
    """Return numbers, or rows of numbers, as a float64 array."""
    if not isinstance(values, POSITIONAL_CONTAINERS):
        values = _as_list_or_array(values, name)
    elif _is_masked_array(values) and values.dtype.kind in REAL_DTYPE_KINDS:
        return np.asarray(np.ma.filled(values.astype(np.float64), np.nan))
    try:
        array = np.asarray(values)
    except ValueError:  # the rows differ in length
        array = np.asarray(values, dtype=object)
    # `np.asarray` drops the masks of rows that are masked arrays.
    if array.dtype.kind in REAL_DTYPE_KINDS and not (array.ndim == 2 and _has_masked_rows(values)):
        return array.astype(np.float64, copy=False)
    return _convert_each_item(list(values) if array.ndim else [values], name)


def _is_masked_array(values: object) -> "TypeGuard[np.ma.MaskedArray]":
    return hasattr(values, "mask") and np.ma.isMaskedArray(values)  # `np.ma` is slow to import


def _has_masked_rows(rows: Iterable[object]) -> bool:
    return isinstance(rows, list | tuple) and isinstance(rows[0], np.ma.MaskedArray)


def _as_list_or_array(values: object, name: str) -> Sequence[object] | NDArray[np.generic]:
    """Return any other iterable in a form that NumPy can read."""
    if isinstance(values, str | bytes | bytearray):
        raise FrozenropeError(f"{name} is text, {values!r:.40}; give numbers.")
    if isinstance(values, Mapping):
        raise FrozenropeError(f"{name} is a mapping; give its .values().")
    if not isinstance(values, Iterable):
        raise FrozenropeError(f"{name} must be an iterable of numbers, not {values!r:.40}.")
    return np.asarray(values) if hasattr(values, "__array__") else list(values)


def _convert_each_item(items: Sequence[object], name: str) -> Array:
    """Return an array of items that NumPy can't convert at once, such as decimals or lazy rows.

    This is slow, but it can say which item is at fault.
    """
    if items and isinstance(items[0], Iterable) and not isinstance(items[0], str | bytes | Set):
        rows = [vector(row, f"{name}[{i}]") for i, row in enumerate(items)]
        for i, row in enumerate(rows):
            require_length(row, f"{name}[{i}]", len(rows[0]), f"{name}[0]")
        return np.array(rows)
    return np.array([_as_float(item, name, i) for i, item in enumerate(items)], np.float64)


def _as_float(item: object, name: str, position: int) -> float:
    """Return one item as a float, which is NaN for any library's missing value."""
    if item is None or item is np.ma.masked or type(item).__name__ == "NAType":  # pandas.NA
        return np.nan
    if isinstance(item, SupportsFloat) and not isinstance(item, UNREAL_TYPES):
        with suppress(OverflowError, TypeError, ValueError):
            return float(item)
    kind = "text" if isinstance(item, str | bytes) else "not a real number that a float can hold"
    raise FrozenropeError(f"{name} has {item!r:.40} at position {position}, which is {kind}.")
