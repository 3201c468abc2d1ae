"""The contract of every result: frozen, comparable, picklable and readable."""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Self, TypeVar

import attrs
import numpy as np

from frozenrope.core.display import Block, as_html, as_text
from frozenrope.core.errors import counted, listed, nearest

K = TypeVar("K")
V = TypeVar("V")

MOST_DIGESTED = 64  # items of a tuple


@attrs.frozen(eq=False, repr=False)
class Value:
    """A base for attrs classes that hold arrays, frames or NaN, on which attrs' defaults fail.

    Subclasses are declared `@frozen(eq=False, repr=False)`.
    """

    def __attrs_post_init__(self) -> None:
        for field in attrs.fields(type(self)):
            part = getattr(self, field.name)
            if (
                isinstance(part, np.ndarray) and part.flags.writeable
            ):  # the caller may still hold it
                object.__setattr__(self, field.name, part := part.copy())
                part.flags.writeable = False

    def _parts(self) -> dict[str, object]:
        return {field.alias: getattr(self, field.name) for field in attrs.fields(type(self))}

    def _compared(self) -> tuple[object, ...]:
        """The parts that equality looks at, which leave out notes and titles."""
        return tuple(getattr(self, field.name) for field in attrs.fields(type(self)) if field.eq)

    def _blocks(self) -> Sequence[Block]:
        """What is printed, in a terminal and in a notebook alike."""
        parts = ", ".join(f"{name}={part!r}" for name, part in self._parts().items())
        return [f"{type(self).__name__}({parts})"]

    if not TYPE_CHECKING:  # or mypy would accept any name

        def __getattr__(self, name: str) -> object:
            if hasattr(type(self), name):  # a property that raised, and whose own error says why
                return object.__getattribute__(self, name)
            public = (each for each in dir(type(self)) if not each.startswith("_"))
            hint = "" if name.startswith("_") else f" {nearest(name, public)}"
            raise AttributeError(f"This {type(self).__name__} has no {name!r}.{hint}") from None

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Value)
            and type(other) is type(self)
            and _same(self._compared(), other._compared())
        )

    def __hash__(self) -> int:
        return hash((type(self), *map(_digest, self._compared())))

    def __reduce__(self) -> tuple[Callable[..., Self], tuple[object, ...]]:
        return _rebuilt, (type(self), self._parts())  # through __init__, which freezes arrays

    def __repr__(self) -> str:
        return as_text(self._blocks())

    def _repr_html_(self) -> str | None:
        return as_html(self._blocks())


@attrs.frozen(eq=False, repr=False)
class FrozenMapping(Mapping[K, V]):
    """A dictionary that can't be changed. Unlike a mapping proxy, it pickles and hashes."""

    _entries: dict[K, V]

    def __getitem__(self, key: K) -> V:
        return self._entries[key]

    def __iter__(self) -> Iterator[K]:
        return iter(self._entries)

    def __len__(self) -> int:
        return len(self._entries)

    def __hash__(self) -> int:
        return hash(frozenset(self._entries))

    def __repr__(self) -> str:
        return as_text([f"{counted(len(self), 'group')}: {listed(map(repr, self), most=30)}"])


def _rebuilt(kind: Callable[..., V], parts: Mapping[str, object]) -> V:
    return kind(**parts)


def _same(a: object, b: object) -> bool:
    if isinstance(a, np.ndarray | float) and isinstance(b, np.ndarray | float):
        return np.array_equal(a, b, equal_nan=np.asarray(a).dtype != object)
    if isinstance(a, tuple) and isinstance(b, tuple):
        return len(a) == len(b) and all(map(_same, a, b))
    if hasattr(a, "equals"):  # a Polars frame or series
        return type(a) is type(b) and bool(a.equals(b))
    return not isinstance(a, np.ndarray) and not isinstance(b, np.ndarray) and a == b


def _digest(part: object) -> Hashable:
    """Something cheap that equal parts share."""
    if isinstance(part, str | int | Value) or (isinstance(part, float) and part == part):
        return part
    if isinstance(part, tuple):
        return tuple(map(_digest, part[:MOST_DIGESTED]))
    return None
