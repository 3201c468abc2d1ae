# `Any` appears only where the type depends on a value, such as a key given by its position.
from collections.abc import (
    Callable,
    Hashable,
    Iterable,
    Iterator,
    Mapping,
    Sequence,
)
from random import Random
from typing import Any, Literal, Protocol, TypeAlias, TypeVar, overload

from _typeshed import SupportsGetItem, SupportsRichComparison

_A = TypeVar("_A")
_B = TypeVar("_B")
_C = TypeVar("_C")
_D = TypeVar("_D")
_K = TypeVar("_K", bound=Hashable)
_V = TypeVar("_V")
_Index: TypeAlias = int | str | list[int] | list[str]

__all__ = (
    "accumulate",
    "concat",
    "concatv",
    "cons",
    "count",
    "diff",
    "drop",
    "first",
    "frequencies",
    "get",
    "groupby",
    "interleave",
    "interpose",
    "isdistinct",
    "isiterable",
    "iterate",
    "join",
    "last",
    "mapcat",
    "merge_sorted",
    "nth",
    "partition",
    "partition_all",
    "peek",
    "peekn",
    "pluck",
    "random_sample",
    "reduceby",
    "remove",
    "second",
    "sliding_window",
    "tail",
    "take",
    "take_nth",
    "topk",
    "unique",
)

def first(seq: Iterable[_A]) -> _A: ...
def second(seq: Iterable[_A]) -> _A: ...
def last(seq: Iterable[_A]) -> _A: ...
def nth(n: int, seq: Iterable[_A]) -> _A: ...
def take(n: int, seq: Iterable[_A]) -> Iterator[_A]: ...
def drop(n: int, seq: Iterable[_A]) -> Iterator[_A]: ...
def take_nth(n: int, seq: Iterable[_A]) -> Iterator[_A]: ...
def tail(n: int, seq: Iterable[_A]) -> Sequence[_A]: ...
def count(seq: Iterable[object]) -> int: ...
def isiterable(x: object) -> bool: ...
def isdistinct(seq: Iterable[Hashable]) -> bool: ...
def remove(predicate: Callable[[_A], object], seq: Iterable[_A]) -> Iterator[_A]: ...
def unique(seq: Iterable[_A], key: Callable[[_A], Hashable] | None = None) -> Iterator[_A]: ...
def iterate(func: Callable[[_A], _A], x: _A) -> Iterator[_A]: ...
def cons(el: _A, seq: Iterable[_A]) -> Iterator[_A]: ...
def concat(seqs: Iterable[Iterable[_A]]) -> Iterator[_A]: ...
def concatv(*seqs: Iterable[_A]) -> Iterator[_A]: ...
def mapcat(func: Callable[[_A], Iterable[_B]], seqs: Iterable[_A]) -> Iterator[_B]: ...
def interleave(seqs: Iterable[Iterable[_A]]) -> Iterator[_A]: ...
def interpose(el: _A, seq: Iterable[_A]) -> Iterator[_A]: ...
def merge_sorted(
    *seqs: Iterable[_A], key: Callable[[_A], SupportsRichComparison] | None = None
) -> Iterator[_A]: ...
def peek(seq: Iterable[_A]) -> tuple[_A, Iterator[_A]]: ...
def peekn(n: int, seq: Iterable[_A]) -> tuple[tuple[_A, ...], Iterator[_A]]: ...
def random_sample(
    prob: float, seq: Iterable[_A], random_state: Random | float | str | bytes | None = None
) -> Iterator[_A]: ...
def topk(
    k: int, seq: Iterable[_A], key: Callable[[_A], SupportsRichComparison] | _Index | None = None
) -> tuple[_A, ...]: ...
def diff(
    *seqs: Iterable[_A], default: _A = ..., key: Callable[[_A], object] | None = None
) -> Iterator[tuple[_A, ...]]: ...
@overload
def accumulate(binop: Callable[[_A, _A], _A], seq: Iterable[_A]) -> Iterator[_A]: ...
@overload
def accumulate(binop: Callable[[_B, _A], _B], seq: Iterable[_A], initial: _B) -> Iterator[_B]: ...
@overload
def sliding_window(n: Literal[2], seq: Iterable[_A]) -> Iterator[tuple[_A, _A]]: ...
@overload
def sliding_window(n: int, seq: Iterable[_A]) -> Iterator[tuple[_A, ...]]: ...
@overload
def partition(n: Literal[2], seq: Iterable[_A]) -> Iterator[tuple[_A, _A]]: ...
@overload
def partition(n: int, seq: Iterable[_A]) -> Iterator[tuple[_A, ...]]: ...
@overload
def partition(n: int, seq: Iterable[_A], pad: _B) -> Iterator[tuple[_A | _B, ...]]: ...
def partition_all(n: int, seq: Iterable[_A]) -> Iterator[tuple[_A, ...]]: ...

class _Get(Protocol):
    @overload
    def __call__(
        self, ind: list[Any], seq: Sequence[_V] | Mapping[Any, _V], default: _V = ...
    ) -> tuple[_V, ...]: ...
    @overload
    def __call__(self, ind: _A, seq: SupportsGetItem[_A, _V]) -> _V: ...
    @overload
    def __call__(self, ind: _A, seq: SupportsGetItem[_A, _V], default: _B) -> _V | _B: ...

get: _Get

@overload
def pluck(
    ind: list[Any], seqs: Iterable[Sequence[_V] | Mapping[Any, _V]], default: _V = ...
) -> Iterator[tuple[_V, ...]]: ...
@overload
def pluck(ind: Hashable, seqs: Iterable[Sequence[_V] | Mapping[Any, _V]]) -> Iterator[_V]: ...
@overload
def pluck(
    ind: Hashable, seqs: Iterable[Sequence[_V] | Mapping[Any, _V]], default: _B
) -> Iterator[_V | _B]: ...
@overload
def pluck(
    ind: object, seqs: Iterable[SupportsGetItem[Any, Any]], default: object = ...
) -> Iterator[Any]: ...

# Grouping. In place of a key function, toolz also takes an index or a list of indices.

def frequencies(seq: Iterable[_K]) -> dict[_K, int]: ...
@overload
def groupby(key: Callable[[_A], _K], seq: Iterable[_A]) -> dict[_K, list[_A]]: ...
@overload
def groupby(key: _Index, seq: Iterable[_A]) -> dict[Any, list[_A]]: ...

class _Reduceby(Protocol):
    @overload
    def __call__(
        self, key: Callable[[_A], _K], binop: Callable[[_A, _A], _A], seq: Iterable[_A]
    ) -> dict[_K, _A]: ...
    @overload
    def __call__(
        self,
        key: Callable[[_A], _K],
        binop: Callable[[_B, _A], _B],
        seq: Iterable[_A],
        init: Callable[[], _B],
    ) -> dict[_K, _B]: ...
    @overload
    def __call__(
        self, key: Callable[[_A], _K], binop: Callable[[_B, _A], _B], seq: Iterable[_A], init: _B
    ) -> dict[_K, _B]: ...
    @overload
    def __call__(
        self,
        key: _Index,
        binop: Callable[[_B, _A], _B],
        seq: Iterable[_A],
        init: _B | Callable[[], _B] = ...,
    ) -> dict[Any, _B]: ...

reduceby: _Reduceby

class _Join(Protocol):
    @overload
    def __call__(
        self,
        leftkey: Callable[[_A], Hashable] | _Index,
        leftseq: Iterable[_A],
        rightkey: Callable[[_B], Hashable] | _Index,
        rightseq: Iterable[_B],
    ) -> Iterator[tuple[_A, _B]]: ...
    @overload
    def __call__(
        self,
        leftkey: Callable[[_A], Hashable] | _Index,
        leftseq: Iterable[_A],
        rightkey: Callable[[_B], Hashable] | _Index,
        rightseq: Iterable[_B],
        left_default: _C,
    ) -> Iterator[tuple[_A | _C, _B]]: ...
    @overload
    def __call__(
        self,
        leftkey: Callable[[_A], Hashable] | _Index,
        leftseq: Iterable[_A],
        rightkey: Callable[[_B], Hashable] | _Index,
        rightseq: Iterable[_B],
        *,
        right_default: _D,
    ) -> Iterator[tuple[_A, _B | _D]]: ...
    @overload
    def __call__(
        self,
        leftkey: Callable[[_A], Hashable] | _Index,
        leftseq: Iterable[_A],
        rightkey: Callable[[_B], Hashable] | _Index,
        rightseq: Iterable[_B],
        left_default: _C,
        right_default: _D,
    ) -> Iterator[tuple[_A | _C, _B | _D]]: ...

join: _Join
