"""A call that waits for its data, as a value."""

from collections.abc import (
    Callable,
    Collection,
    Iterable,
    Iterator,
    KeysView,
    Mapping,
    Sequence,
    ValuesView,
)
from copy import deepcopy
from types import NoneType
from typing import cast

import numpy as np
from attrs import frozen

from frozenrope.core.display import Block, printable
from frozenrope.core.value import Value

LONGEST_LIST = 8  # items that are printed


@frozen(eq=False, repr=False)
class Pending(Value):
    """A step for a `pipe`. It compares, hashes, pickles, and prints as it was written."""

    name: str
    function: Callable[..., object]  # it takes the table first
    arguments: tuple[object, ...]
    options: tuple[tuple[str, object], ...]
    names: tuple[str, ...]  # its stats' names and its values' types, which their equality ignores

    def __call__(self, table: object, /) -> object:
        return self.function(table, *self.arguments, **dict(self.options))

    def __repr__(self) -> str:
        keywords = (f"{name}={_written(value)}" for name, value in self.options)
        return printable(f"{self.name}({', '.join([*map(_written, self.arguments), *keywords])})")

    def _blocks(self) -> Sequence[Block]:
        return [repr(self)]


def pending(
    name: str,
    function: Callable[..., object],
    arguments: Sequence[object],
    options: Mapping[str, object],
) -> Pending:
    """With its own copy of every argument, so that nothing the caller does later changes it."""
    given = tuple(map(_own, arguments))
    keywords = tuple((keyword, _own(value)) for keyword, value in options.items())
    return Pending(name, function, given, keywords, tuple(_names([given, keywords])))


def _own(value: object) -> object:
    if isinstance(value, np.ndarray):
        own = value.copy()
        own.flags.writeable = False
        return own
    # A Polars series may be a view of the caller's array.
    is_of_polars = type(value).__module__.startswith("polars") and isinstance(value, Iterable)
    if isinstance(value, list | tuple | Iterator | KeysView | ValuesView) or is_of_polars:
        items = tuple(cast("Iterable[object]", value))  # as each of those is
        return items if _are_plain(items) else tuple(map(_own, items))
    is_mutable = isinstance(value, Collection) and not isinstance(value, Value)
    return deepcopy(value) if is_mutable else value


def _are_plain(values: Sequence[object]) -> bool:
    return set(map(type, values)) <= {int, float, bool, str, NoneType}


def _names(values: Sequence[object]) -> Iterator[str]:
    for value in values:
        if isinstance(value, tuple) and _are_plain(value):
            yield from sorted(kind.__name__ for kind in set(map(type, value)))
        elif isinstance(value, tuple):
            yield from _names(value)
        else:
            yield _written(value) if hasattr(value, "named") else type(value).__name__


def _written(value: object) -> str:
    if isinstance(value, np.ndarray) and value.ndim == 1:
        return _written(tuple(value[: LONGEST_LIST + 1].tolist()))
    if isinstance(value, tuple):
        more = ["…"] * (len(value) > LONGEST_LIST)
        return f"[{', '.join([*map(_written, value[:LONGEST_LIST]), *more])}]"
    if hasattr(value, "named") or hasattr(value, "__name__"):  # a stat, a fold or a function
        return str(getattr(value, "__name__", None) or getattr(value, "name", ""))
    return f"<{repr(value).splitlines()[0]}>" if isinstance(value, Value) else repr(value)
