# Each function takes all of its arguments, or all but its data, which a `pipe` then gives it.
# The overloads overlap where a list is both an index and data, and the first must win.
# mypy: disable-error-code="overload-overlap"
from collections.abc import (
    Callable,
    Hashable,
    Iterable,
    Iterator,
    Mapping,
    MutableMapping,
    Sequence,
)
from random import Random
from typing import Any, Literal, Protocol, TypeAlias, TypeVar, overload

from _typeshed import SupportsGetItem, SupportsRichComparison
from toolz import (
    apply as apply,
    comp as comp,
    complement as complement,
    compose as compose,
    compose_left as compose_left,
    concat as concat,
    concatv as concatv,
    count as count,
    curry as curry,
    diff as diff,
    first as first,
    flip as flip,
    frequencies as frequencies,
    identity as identity,
    interleave as interleave,
    isdistinct as isdistinct,
    isiterable as isiterable,
    juxt as juxt,
    last as last,
    memoize as memoize,
    merge_sorted as merge_sorted,
    peek as peek,
    pipe as pipe,
    second as second,
    thread_first as thread_first,
    thread_last as thread_last,
)

from . import operator as operator

# A checker reads a lambda before it knows what will be piped in, and these bounds let it go on.
_A = TypeVar("_A", bound=Any)
_B = TypeVar("_B")
_K = TypeVar("_K", bound=Any)
_J = TypeVar("_J", bound=Hashable)
_V = TypeVar("_V", bound=Any)
_M = TypeVar("_M", bound=MutableMapping[Any, Any])
_Index: TypeAlias = int | str | list[int] | list[str]

_S = TypeVar("_S", bound=SupportsRichComparison)

class _Accumulate(Protocol):
    @overload
    def __call__(self, binop: Callable[[_A, _A], _A]) -> Callable[[Iterable[_A]], Iterator[_A]]: ...
    @overload
    def __call__(
        self, binop: Callable[[_B, _A], _B], *, initial: _B
    ) -> Callable[[Iterable[_A]], Iterator[_B]]: ...
    @overload
    def __call__(self, binop: Callable[[_A, _A], _A], seq: Iterable[_A]) -> Iterator[_A]: ...
    @overload
    def __call__(
        self, binop: Callable[[_B, _A], _B], seq: Iterable[_A], initial: _B
    ) -> Iterator[_B]: ...

accumulate: _Accumulate

class _Assoc(Protocol):
    def __call__(self, d: Mapping[_K, _V], key: _K, value: _V) -> dict[_K, _V]: ...

assoc: _Assoc

class _AssocIn(Protocol):
    def __call__(
        self, d: Mapping[_K, _V], keys: Iterable[Hashable], value: object
    ) -> dict[_K, _V]: ...

assoc_in: _AssocIn

class _Cons(Protocol):
    @overload
    def __call__(self, el: _A) -> Callable[[Iterable[_A]], Iterator[_A]]: ...
    @overload
    def __call__(self, el: _A, seq: Iterable[_A]) -> Iterator[_A]: ...

cons: _Cons

class _Countby(Protocol):
    @overload
    def __call__(self, key: Callable[[_A], _K]) -> Callable[[Iterable[_A]], dict[_K, int]]: ...
    @overload
    def __call__(self, key: _Index) -> Callable[[Iterable[object]], dict[Any, int]]: ...
    @overload
    def __call__(self, key: Callable[[_A], _K], seq: Iterable[_A]) -> dict[_K, int]: ...
    @overload
    def __call__(self, key: _Index, seq: Iterable[object]) -> dict[Any, int]: ...

countby: _Countby

class _Dissoc(Protocol):
    def __call__(self, d: Mapping[_K, _V], *keys: _K) -> dict[_K, _V]: ...

dissoc: _Dissoc

class _Do(Protocol):
    @overload
    def __call__(self, func: Callable[[_A], object]) -> Callable[[_A], _A]: ...
    @overload
    def __call__(self, func: Callable[[_A], object], x: _A) -> _A: ...

do: _Do

class _Drop(Protocol):
    @overload
    def __call__(self, n: int) -> Callable[[Iterable[_A]], Iterator[_A]]: ...
    @overload
    def __call__(self, n: int, seq: Iterable[_A]) -> Iterator[_A]: ...

drop: _Drop
excepts: curry[Any]

class _Filter(Protocol):
    @overload
    def __call__(
        self, func: Callable[[_A], object] | None, /
    ) -> Callable[[Iterable[_A]], Iterator[_A]]: ...
    @overload
    def __call__(
        self, func: Callable[[_A], object] | None, seq: Iterable[_A], /
    ) -> Iterator[_A]: ...

filter: _Filter

class _Get(Protocol):
    @overload
    def __call__(
        self, ind: list[Any], *, default: _V = ...
    ) -> Callable[[Sequence[_V] | Mapping[Any, _V]], tuple[_V, ...]]: ...
    @overload
    def __call__(self, ind: _A) -> Callable[[SupportsGetItem[_A, _V]], _V]: ...
    @overload
    def __call__(self, ind: _A, *, default: _B) -> Callable[[SupportsGetItem[_A, _V]], _V | _B]: ...
    @overload
    def __call__(
        self, ind: list[Any], seq: Sequence[_V] | Mapping[Any, _V], default: _V = ...
    ) -> tuple[_V, ...]: ...
    @overload
    def __call__(self, ind: _A, seq: SupportsGetItem[_A, _V]) -> _V: ...
    @overload
    def __call__(self, ind: _A, seq: SupportsGetItem[_A, _V], default: _B) -> _V | _B: ...

get: _Get

class _GetIn(Protocol):
    @overload
    def __call__(
        self, keys: Iterable[Hashable], *, default: object = None, no_default: bool = False
    ) -> Callable[[object], Any]: ...
    @overload
    def __call__(
        self,
        keys: Iterable[Hashable],
        coll: object,
        default: object = None,
        no_default: bool = False,
    ) -> Any: ...

get_in: _GetIn

class _Groupby(Protocol):
    @overload
    def __call__(self, key: Callable[[_A], _K]) -> Callable[[Iterable[_A]], dict[_K, list[_A]]]: ...
    @overload
    def __call__(self, key: _Index) -> Callable[[Iterable[_A]], dict[Any, list[_A]]]: ...
    @overload
    def __call__(self, key: Callable[[_A], _K], seq: Iterable[_A]) -> dict[_K, list[_A]]: ...
    @overload
    def __call__(self, key: _Index, seq: Iterable[_A]) -> dict[Any, list[_A]]: ...

groupby: _Groupby

class _Interpose(Protocol):
    @overload
    def __call__(self, el: _A) -> Callable[[Iterable[_A]], Iterator[_A]]: ...
    @overload
    def __call__(self, el: _A, seq: Iterable[_A]) -> Iterator[_A]: ...

interpose: _Interpose

class _Itemfilter(Protocol):
    @overload
    def __call__(
        self, predicate: Callable[[tuple[_K, _V]], object]
    ) -> Callable[[Mapping[_K, _V]], dict[_K, _V]]: ...
    @overload
    def __call__(
        self, predicate: Callable[[tuple[_K, _V]], object], d: Mapping[_K, _V]
    ) -> dict[_K, _V]: ...

itemfilter: _Itemfilter

class _Itemmap(Protocol):
    @overload
    def __call__(
        self, func: Callable[[tuple[_K, _V]], tuple[_J, _B]]
    ) -> Callable[[Mapping[_K, _V]], dict[_J, _B]]: ...
    @overload
    def __call__(
        self, func: Callable[[tuple[_K, _V]], Iterable[_J]]
    ) -> Callable[[Mapping[_K, _V]], dict[_J, _J]]: ...
    @overload
    def __call__(
        self, func: Callable[[tuple[_K, _V]], tuple[_J, _B]], d: Mapping[_K, _V]
    ) -> dict[_J, _B]: ...
    @overload
    def __call__(
        self, func: Callable[[tuple[_K, _V]], Iterable[_J]], d: Mapping[_K, _V]
    ) -> dict[_J, _J]: ...

itemmap: _Itemmap

class _Iterate(Protocol):
    @overload
    def __call__(self, func: Callable[[_A], _A]) -> Callable[[_A], Iterator[_A]]: ...
    @overload
    def __call__(self, func: Callable[[_A], _A], x: _A) -> Iterator[_A]: ...

iterate: _Iterate

class _Join(Protocol):
    @overload
    def __call__(
        self,
        leftkey: Callable[[_A], Hashable] | _Index,
        leftseq: Iterable[_A],
        rightkey: Callable[[_B], Hashable] | _Index,
    ) -> Callable[[Iterable[_B]], Iterator[tuple[_A, _B]]]: ...
    @overload
    def __call__(
        self,
        leftkey: Callable[[_A], Hashable] | _Index,
        leftseq: Iterable[_A],
        rightkey: Callable[[_B], Hashable] | _Index,
        rightseq: Iterable[_B],
    ) -> Iterator[tuple[_A, _B]]: ...

join: _Join

class _Keyfilter(Protocol):
    @overload
    def __call__(
        self, predicate: Callable[[_K], object]
    ) -> Callable[[Mapping[_K, _V]], dict[_K, _V]]: ...
    @overload
    def __call__(self, predicate: Callable[[_K], object], d: Mapping[_K, _V]) -> dict[_K, _V]: ...

keyfilter: _Keyfilter

class _Keymap(Protocol):
    @overload
    def __call__(self, func: Callable[[_K], _J]) -> Callable[[Mapping[_K, _V]], dict[_J, _V]]: ...
    @overload
    def __call__(self, func: Callable[[_K], _J], d: Mapping[_K, _V]) -> dict[_J, _V]: ...

keymap: _Keymap

class _Map(Protocol):
    @overload
    def __call__(self, func: Callable[[_A], _B], /) -> Callable[[Iterable[_A]], Iterator[_B]]: ...
    @overload
    def __call__(self, func: Callable[[_A], _B], seq: Iterable[_A], /) -> Iterator[_B]: ...

map: _Map

class _Mapcat(Protocol):
    @overload
    def __call__(
        self, func: Callable[[_A], Iterable[_B]]
    ) -> Callable[[Iterable[_A]], Iterator[_B]]: ...
    @overload
    def __call__(self, func: Callable[[_A], Iterable[_B]], seqs: Iterable[_A]) -> Iterator[_B]: ...

mapcat: _Mapcat

class _Merge(Protocol):
    @overload
    def __call__(self, dicts: Iterable[Mapping[_K, _V]], /) -> dict[_K, _V]: ...
    @overload
    def __call__(self, *dicts: Mapping[_K, _V]) -> dict[_K, _V]: ...

merge: _Merge

class _MergeWith(Protocol):
    @overload
    def __call__(
        self, func: Callable[[list[_V]], _B]
    ) -> Callable[[Iterable[Mapping[_K, _V]]], dict[_K, _B]]: ...
    @overload
    def __call__(
        self, func: Callable[[list[_V]], _B], dicts: Iterable[Mapping[_K, _V]], /
    ) -> dict[_K, _B]: ...
    @overload
    def __call__(self, func: Callable[[list[_V]], _B], *dicts: Mapping[_K, _V]) -> dict[_K, _B]: ...

merge_with: _MergeWith

class _Nth(Protocol):
    @overload
    def __call__(self, n: int) -> Callable[[Iterable[_A]], _A]: ...
    @overload
    def __call__(self, n: int, seq: Iterable[_A]) -> _A: ...

nth: _Nth
partial: curry[Any]

class _Partition(Protocol):
    @overload
    def __call__(self, n: Literal[2]) -> Callable[[Iterable[_A]], Iterator[tuple[_A, _A]]]: ...
    @overload
    def __call__(self, n: int) -> Callable[[Iterable[_A]], Iterator[tuple[_A, ...]]]: ...
    @overload
    def __call__(
        self, n: int, *, pad: _B
    ) -> Callable[[Iterable[_A]], Iterator[tuple[_A | _B, ...]]]: ...
    @overload
    def __call__(self, n: Literal[2], seq: Iterable[_A]) -> Iterator[tuple[_A, _A]]: ...
    @overload
    def __call__(self, n: int, seq: Iterable[_A]) -> Iterator[tuple[_A, ...]]: ...
    @overload
    def __call__(self, n: int, seq: Iterable[_A], pad: _B) -> Iterator[tuple[_A | _B, ...]]: ...

partition: _Partition

class _PartitionAll(Protocol):
    @overload
    def __call__(self, n: int) -> Callable[[Iterable[_A]], Iterator[tuple[_A, ...]]]: ...
    @overload
    def __call__(self, n: int, seq: Iterable[_A]) -> Iterator[tuple[_A, ...]]: ...

partition_all: _PartitionAll

class _Partitionby(Protocol):
    @overload
    def __call__(
        self, func: Callable[[_A], object]
    ) -> Callable[[Iterable[_A]], Iterator[tuple[_A, ...]]]: ...
    @overload
    def __call__(
        self, func: Callable[[_A], object], seq: Iterable[_A]
    ) -> Iterator[tuple[_A, ...]]: ...

partitionby: _Partitionby

class _Peekn(Protocol):
    @overload
    def __call__(self, n: int) -> Callable[[Iterable[_A]], tuple[tuple[_A, ...], Iterator[_A]]]: ...
    @overload
    def __call__(self, n: int, seq: Iterable[_A]) -> tuple[tuple[_A, ...], Iterator[_A]]: ...

peekn: _Peekn

class _Pluck(Protocol):
    @overload
    def __call__(
        self, ind: list[Any], *, default: _V = ...
    ) -> Callable[[Iterable[Sequence[_V] | Mapping[Any, _V]]], Iterator[tuple[_V, ...]]]: ...
    @overload
    def __call__(
        self, ind: Hashable
    ) -> Callable[[Iterable[Sequence[_V] | Mapping[Any, _V]]], Iterator[_V]]: ...
    @overload
    def __call__(
        self, ind: Hashable, *, default: _B
    ) -> Callable[[Iterable[Sequence[_V] | Mapping[Any, _V]]], Iterator[_V | _B]]: ...
    @overload
    def __call__(
        self, ind: object, *, default: object = ...
    ) -> Callable[[Iterable[SupportsGetItem[Any, Any]]], Iterator[Any]]: ...
    @overload
    def __call__(
        self, ind: list[Any], seqs: Iterable[Sequence[_V] | Mapping[Any, _V]], default: _V = ...
    ) -> Iterator[tuple[_V, ...]]: ...
    @overload
    def __call__(
        self, ind: Hashable, seqs: Iterable[Sequence[_V] | Mapping[Any, _V]]
    ) -> Iterator[_V]: ...
    @overload
    def __call__(
        self, ind: Hashable, seqs: Iterable[Sequence[_V] | Mapping[Any, _V]], default: _B
    ) -> Iterator[_V | _B]: ...
    @overload
    def __call__(
        self, ind: object, seqs: Iterable[SupportsGetItem[Any, Any]], default: object = ...
    ) -> Iterator[Any]: ...

pluck: _Pluck

class _RandomSample(Protocol):
    @overload
    def __call__(
        self, prob: float, *, random_state: Random | float | str | bytes | None = None
    ) -> Callable[[Iterable[_A]], Iterator[_A]]: ...
    @overload
    def __call__(
        self,
        prob: float,
        seq: Iterable[_A],
        random_state: Random | float | str | bytes | None = None,
    ) -> Iterator[_A]: ...

random_sample: _RandomSample

class _Reduce(Protocol):
    @overload
    def __call__(self, func: Callable[[_A, _A], _A], /) -> Callable[[Iterable[_A]], _A]: ...
    @overload
    def __call__(self, func: Callable[[_A, _A], _A], seq: Iterable[_A], /) -> _A: ...
    @overload
    def __call__(self, func: Callable[[_B, _A], _B], seq: Iterable[_A], initial: _B, /) -> _B: ...

reduce: _Reduce

class _Reduceby(Protocol):
    @overload
    def __call__(
        self, key: Callable[[_A], _K], binop: Callable[[_A, _A], _A]
    ) -> Callable[[Iterable[_A]], dict[_K, _A]]: ...
    @overload
    def __call__(
        self, key: Callable[[_A], _K], binop: Callable[[_B, _A], _B], *, init: Callable[[], _B]
    ) -> Callable[[Iterable[_A]], dict[_K, _B]]: ...
    @overload
    def __call__(
        self, key: Callable[[_A], _K], binop: Callable[[_B, _A], _B], *, init: _B
    ) -> Callable[[Iterable[_A]], dict[_K, _B]]: ...
    @overload
    def __call__(
        self, key: _Index, binop: Callable[[_B, _A], _B], *, init: _B | Callable[[], _B] = ...
    ) -> Callable[[Iterable[_A]], dict[Any, _B]]: ...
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

class _Remove(Protocol):
    @overload
    def __call__(
        self, predicate: Callable[[_A], object]
    ) -> Callable[[Iterable[_A]], Iterator[_A]]: ...
    @overload
    def __call__(self, predicate: Callable[[_A], object], seq: Iterable[_A]) -> Iterator[_A]: ...

remove: _Remove

class _SlidingWindow(Protocol):
    @overload
    def __call__(self, n: Literal[2]) -> Callable[[Iterable[_A]], Iterator[tuple[_A, _A]]]: ...
    @overload
    def __call__(self, n: int) -> Callable[[Iterable[_A]], Iterator[tuple[_A, ...]]]: ...
    @overload
    def __call__(self, n: Literal[2], seq: Iterable[_A]) -> Iterator[tuple[_A, _A]]: ...
    @overload
    def __call__(self, n: int, seq: Iterable[_A]) -> Iterator[tuple[_A, ...]]: ...

sliding_window: _SlidingWindow

class _Sorted(Protocol):
    @overload
    def __call__(
        self, *, key: Callable[[_A], SupportsRichComparison], reverse: bool = False
    ) -> Callable[[Iterable[_A]], list[_A]]: ...
    @overload
    def __call__(self, *, reverse: bool = False) -> Callable[[Iterable[_S]], list[_S]]: ...
    @overload
    def __call__(
        self,
        seq: Iterable[_A],
        /,
        *,
        key: Callable[[_A], SupportsRichComparison],
        reverse: bool = False,
    ) -> list[_A]: ...
    @overload
    def __call__(self, seq: Iterable[_S], /, *, reverse: bool = False) -> list[_S]: ...

sorted: _Sorted

class _Tail(Protocol):
    @overload
    def __call__(self, n: int) -> Callable[[Iterable[_A]], Sequence[_A]]: ...
    @overload
    def __call__(self, n: int, seq: Iterable[_A]) -> Sequence[_A]: ...

tail: _Tail

class _Take(Protocol):
    @overload
    def __call__(self, n: int) -> Callable[[Iterable[_A]], Iterator[_A]]: ...
    @overload
    def __call__(self, n: int, seq: Iterable[_A]) -> Iterator[_A]: ...

take: _Take

class _TakeNth(Protocol):
    @overload
    def __call__(self, n: int) -> Callable[[Iterable[_A]], Iterator[_A]]: ...
    @overload
    def __call__(self, n: int, seq: Iterable[_A]) -> Iterator[_A]: ...

take_nth: _TakeNth

class _Topk(Protocol):
    @overload
    def __call__(
        self, k: int, *, key: Callable[[_A], SupportsRichComparison] | _Index | None = None
    ) -> Callable[[Iterable[_A]], tuple[_A, ...]]: ...
    @overload
    def __call__(
        self,
        k: int,
        seq: Iterable[_A],
        key: Callable[[_A], SupportsRichComparison] | _Index | None = None,
    ) -> tuple[_A, ...]: ...

topk: _Topk

class _Unique(Protocol):
    @overload
    def __call__(
        self, *, key: Callable[[_A], Hashable] | None = None
    ) -> Callable[[Iterable[_A]], Iterator[_A]]: ...
    @overload
    def __call__(
        self, seq: Iterable[_A], key: Callable[[_A], Hashable] | None = None
    ) -> Iterator[_A]: ...

unique: _Unique

class _UpdateIn(Protocol):
    @overload
    def __call__(
        self,
        d: Mapping[_K, _V],
        keys: Iterable[Hashable],
        func: Callable[[Any], object],
        default: object = None,
    ) -> dict[_K, _V]: ...
    @overload
    def __call__(
        self,
        d: Mapping[_K, _V],
        keys: Iterable[Hashable],
        func: Callable[[Any], object],
        default: object = None,
        factory: Callable[[], _M] = ...,
    ) -> _M: ...

update_in: _UpdateIn

class _Valfilter(Protocol):
    @overload
    def __call__(
        self, predicate: Callable[[_V], object]
    ) -> Callable[[Mapping[_K, _V]], dict[_K, _V]]: ...
    @overload
    def __call__(self, predicate: Callable[[_V], object], d: Mapping[_K, _V]) -> dict[_K, _V]: ...

valfilter: _Valfilter

class _Valmap(Protocol):
    @overload
    def __call__(self, func: Callable[[_V], _B]) -> Callable[[Mapping[_K, _V]], dict[_K, _B]]: ...
    @overload
    def __call__(self, func: Callable[[_V], _B], d: Mapping[_K, _V]) -> dict[_K, _B]: ...

valmap: _Valmap
