# In place of a key function, toolz also takes an index or a list of indices.
from collections.abc import (
    Callable,
    Hashable,
    Iterable,
    Iterator,
)
from typing import Any, TypeAlias, TypeVar, overload

_A = TypeVar("_A")
_K = TypeVar("_K", bound=Hashable)
_Index: TypeAlias = int | str | list[int] | list[str]

__all__ = ("countby", "partitionby")

@overload
def countby(key: Callable[[_A], _K], seq: Iterable[_A]) -> dict[_K, int]: ...
@overload
def countby(key: _Index, seq: Iterable[object]) -> dict[Any, int]: ...
def partitionby(func: Callable[[_A], object], seq: Iterable[_A]) -> Iterator[tuple[_A, ...]]: ...
