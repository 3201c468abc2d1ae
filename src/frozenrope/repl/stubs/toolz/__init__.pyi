# Types for toolz, which ships none. mypy reads them for our source, and for entries at the prompt.
#
# A chain of functions has no catch-all overload, so links that don't fit are an error.
# `Any` appears only where the type depends on a value, such as a key given by its position.
from collections.abc import (
    Callable,
    Hashable,
    Iterable,
    Iterator,
    Mapping,
    MutableMapping,
    Sequence,
)
from functools import partial as partial, reduce as reduce
from random import Random
from typing import Any, Generic, Literal, ParamSpec, TypeAlias, TypeVar, overload

from _typeshed import SupportsGetItem, SupportsRichComparison

_P = ParamSpec("_P")
_A = TypeVar("_A")
_B = TypeVar("_B")
_C = TypeVar("_C")
_D = TypeVar("_D")
_E = TypeVar("_E")
_F = TypeVar("_F")
_G = TypeVar("_G")
_H = TypeVar("_H")
_K = TypeVar("_K", bound=Hashable)
_J = TypeVar("_J", bound=Hashable)
_V = TypeVar("_V")
_M = TypeVar("_M", bound=MutableMapping[Any, Any])
_Index: TypeAlias = int | str | list[int] | list[str]

# The submodules are not described here.
curried: Any
dicttoolz: Any
functoolz: Any
itertoolz: Any
recipes: Any

# Functions

@overload
def pipe(data: _A, f1: Callable[[_A], _B], /) -> _B: ...
@overload
def pipe(data: _A, f1: Callable[[_A], _B], f2: Callable[[_B], _C], /) -> _C: ...
@overload
def pipe(
    data: _A, f1: Callable[[_A], _B], f2: Callable[[_B], _C], f3: Callable[[_C], _D], /
) -> _D: ...
@overload
def pipe(
    data: _A,
    f1: Callable[[_A], _B],
    f2: Callable[[_B], _C],
    f3: Callable[[_C], _D],
    f4: Callable[[_D], _E],
    /,
) -> _E: ...
@overload
def pipe(
    data: _A,
    f1: Callable[[_A], _B],
    f2: Callable[[_B], _C],
    f3: Callable[[_C], _D],
    f4: Callable[[_D], _E],
    f5: Callable[[_E], _F],
    /,
) -> _F: ...
@overload
def pipe(
    data: _A,
    f1: Callable[[_A], _B],
    f2: Callable[[_B], _C],
    f3: Callable[[_C], _D],
    f4: Callable[[_D], _E],
    f5: Callable[[_E], _F],
    f6: Callable[[_F], _G],
    /,
) -> _G: ...
@overload
def pipe(
    data: _A,
    f1: Callable[[_A], _B],
    f2: Callable[[_B], _C],
    f3: Callable[[_C], _D],
    f4: Callable[[_D], _E],
    f5: Callable[[_E], _F],
    f6: Callable[[_F], _G],
    f7: Callable[[_G], _H],
    /,
) -> _H: ...
@overload
def compose(f1: Callable[_P, _B], /) -> Callable[_P, _B]: ...
@overload
def compose(f2: Callable[[_B], _C], f1: Callable[_P, _B], /) -> Callable[_P, _C]: ...
@overload
def compose(
    f3: Callable[[_C], _D], f2: Callable[[_B], _C], f1: Callable[_P, _B], /
) -> Callable[_P, _D]: ...
@overload
def compose(
    f4: Callable[[_D], _E], f3: Callable[[_C], _D], f2: Callable[[_B], _C], f1: Callable[_P, _B], /
) -> Callable[_P, _E]: ...
@overload
def compose(
    f5: Callable[[_E], _F],
    f4: Callable[[_D], _E],
    f3: Callable[[_C], _D],
    f2: Callable[[_B], _C],
    f1: Callable[_P, _B],
    /,
) -> Callable[_P, _F]: ...
@overload
def compose(
    f6: Callable[[_F], _G],
    f5: Callable[[_E], _F],
    f4: Callable[[_D], _E],
    f3: Callable[[_C], _D],
    f2: Callable[[_B], _C],
    f1: Callable[_P, _B],
    /,
) -> Callable[_P, _G]: ...
@overload
def compose(
    f7: Callable[[_G], _H],
    f6: Callable[[_F], _G],
    f5: Callable[[_E], _F],
    f4: Callable[[_D], _E],
    f3: Callable[[_C], _D],
    f2: Callable[[_B], _C],
    f1: Callable[_P, _B],
    /,
) -> Callable[_P, _H]: ...

comp = compose

@overload
def compose_left(f1: Callable[_P, _B], /) -> Callable[_P, _B]: ...
@overload
def compose_left(f1: Callable[_P, _B], f2: Callable[[_B], _C], /) -> Callable[_P, _C]: ...
@overload
def compose_left(
    f1: Callable[_P, _B], f2: Callable[[_B], _C], f3: Callable[[_C], _D], /
) -> Callable[_P, _D]: ...
@overload
def compose_left(
    f1: Callable[_P, _B], f2: Callable[[_B], _C], f3: Callable[[_C], _D], f4: Callable[[_D], _E], /
) -> Callable[_P, _E]: ...
@overload
def compose_left(
    f1: Callable[_P, _B],
    f2: Callable[[_B], _C],
    f3: Callable[[_C], _D],
    f4: Callable[[_D], _E],
    f5: Callable[[_E], _F],
    /,
) -> Callable[_P, _F]: ...
@overload
def compose_left(
    f1: Callable[_P, _B],
    f2: Callable[[_B], _C],
    f3: Callable[[_C], _D],
    f4: Callable[[_D], _E],
    f5: Callable[[_E], _F],
    f6: Callable[[_F], _G],
    /,
) -> Callable[_P, _G]: ...
@overload
def compose_left(
    f1: Callable[_P, _B],
    f2: Callable[[_B], _C],
    f3: Callable[[_C], _D],
    f4: Callable[[_D], _E],
    f5: Callable[[_E], _F],
    f6: Callable[[_F], _G],
    f7: Callable[[_G], _H],
    /,
) -> Callable[_P, _H]: ...

# `juxt` is a class in toolz, but only a function's overloads can give each result its own type.
@overload
def juxt(f1: Callable[[_A], _B], f2: Callable[[_A], _C], /) -> Callable[[_A], tuple[_B, _C]]: ...
@overload
def juxt(
    f1: Callable[[_A], _B], f2: Callable[[_A], _C], f3: Callable[[_A], _D], /
) -> Callable[[_A], tuple[_B, _C, _D]]: ...
@overload
def juxt(
    f1: Callable[[_A], _B],
    f2: Callable[[_A], _C],
    f3: Callable[[_A], _D],
    f4: Callable[[_A], _E],
    /,
) -> Callable[[_A], tuple[_B, _C, _D, _E]]: ...
@overload
def juxt(f1: Callable[_P, _B], f2: Callable[_P, _C], /) -> Callable[_P, tuple[_B, _C]]: ...
@overload
def juxt(
    f1: Callable[_P, _B], f2: Callable[_P, _C], f3: Callable[_P, _D], /
) -> Callable[_P, tuple[_B, _C, _D]]: ...
@overload
def juxt(
    f1: Callable[_P, _B], f2: Callable[_P, _C], f3: Callable[_P, _D], f4: Callable[_P, _E], /
) -> Callable[_P, tuple[_B, _C, _D, _E]]: ...
@overload
def juxt(funcs: Iterable[Callable[_P, _B]], /) -> Callable[_P, tuple[_B, ...]]: ...
@overload
def juxt(f1: Callable[_P, _B], /) -> Callable[_P, tuple[_B]]: ...
@overload
def juxt(
    f1: Callable[_P, _B],
    f2: Callable[_P, _B],
    f3: Callable[_P, _B],
    f4: Callable[_P, _B],
    f5: Callable[_P, _B],
    /,
    *funcs: Callable[_P, _B],
) -> Callable[_P, tuple[_B, ...]]: ...
def identity(x: _A) -> _A: ...
def complement(func: Callable[_P, object]) -> Callable[_P, bool]: ...
def do(func: Callable[[_A], object], x: _A) -> _A: ...
def apply(func: Callable[_P, _A], /, *args: _P.args, **kwargs: _P.kwargs) -> _A: ...
@overload
def thread_first(val: _A, f1: Callable[[_A], _B], /) -> _B: ...
@overload
def thread_first(val: object, *forms: Callable[..., object] | tuple[object, ...]) -> Any: ...
@overload
def thread_last(val: _A, f1: Callable[[_A], _B], /) -> _B: ...
@overload
def thread_last(val: object, *forms: Callable[..., object] | tuple[object, ...]) -> Any: ...
@overload
def memoize(
    func: Callable[_P, _A],
    cache: MutableMapping[Any, Any] | None = None,
    key: Callable[..., Hashable] | None = None,
) -> Callable[_P, _A]: ...
@overload
def memoize(
    *, cache: MutableMapping[Any, Any] | None = None, key: Callable[..., Hashable] | None = None
) -> Callable[[Callable[_P, _A]], Callable[_P, _A]]: ...
@overload
def flip(func: Callable[[_B, _A], _C], a: _A, b: _B) -> _C: ...
@overload
def flip(func: Callable[[_B, _A], _C], a: _A) -> Callable[[_B], _C]: ...
@overload
def flip(func: Callable[[_B, _A], _C] = ...) -> curry[_C]: ...
@overload
def excepts(
    exc: type[BaseException] | tuple[type[BaseException], ...], func: Callable[_P, _A]
) -> Callable[_P, _A | None]: ...
@overload
def excepts(
    exc: type[BaseException] | tuple[type[BaseException], ...],
    func: Callable[_P, _A],
    handler: Callable[[Any], _B],
) -> Callable[_P, _A | _B]: ...

class curry(Generic[_A]):
    def __init__(self, func: Callable[..., _A], /, *args: object, **kwargs: object) -> None: ...
    # A call gives the result or another `curry`, depending on how many arguments are still missing.
    def __call__(self, *args: object, **kwargs: object) -> Any: ...
    def bind(self, *args: object, **kwargs: object) -> curry[_A]: ...
    def call(self, *args: object, **kwargs: object) -> _A: ...

# Sequences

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
def partitionby(func: Callable[[_A], object], seq: Iterable[_A]) -> Iterator[tuple[_A, ...]]: ...
@overload
def get(
    ind: list[Any], seq: Sequence[_V] | Mapping[Any, _V], default: _V = ...
) -> tuple[_V, ...]: ...
@overload
def get(ind: _A, seq: SupportsGetItem[_A, _V]) -> _V: ...
@overload
def get(ind: _A, seq: SupportsGetItem[_A, _V], default: _B) -> _V | _B: ...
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
@overload
def countby(key: Callable[[_A], _K], seq: Iterable[_A]) -> dict[_K, int]: ...
@overload
def countby(key: _Index, seq: Iterable[object]) -> dict[Any, int]: ...
@overload
def reduceby(
    key: Callable[[_A], _K], binop: Callable[[_A, _A], _A], seq: Iterable[_A]
) -> dict[_K, _A]: ...
@overload
def reduceby(
    key: Callable[[_A], _K],
    binop: Callable[[_B, _A], _B],
    seq: Iterable[_A],
    init: Callable[[], _B],
) -> dict[_K, _B]: ...
@overload
def reduceby(
    key: Callable[[_A], _K], binop: Callable[[_B, _A], _B], seq: Iterable[_A], init: _B
) -> dict[_K, _B]: ...
@overload
def reduceby(
    key: _Index, binop: Callable[[_B, _A], _B], seq: Iterable[_A], init: _B | Callable[[], _B] = ...
) -> dict[Any, _B]: ...
@overload
def join(
    leftkey: Callable[[_A], Hashable] | _Index,
    leftseq: Iterable[_A],
    rightkey: Callable[[_B], Hashable] | _Index,
    rightseq: Iterable[_B],
) -> Iterator[tuple[_A, _B]]: ...
@overload
def join(
    leftkey: Callable[[_A], Hashable] | _Index,
    leftseq: Iterable[_A],
    rightkey: Callable[[_B], Hashable] | _Index,
    rightseq: Iterable[_B],
    left_default: _C,
) -> Iterator[tuple[_A | _C, _B]]: ...
@overload
def join(
    leftkey: Callable[[_A], Hashable] | _Index,
    leftseq: Iterable[_A],
    rightkey: Callable[[_B], Hashable] | _Index,
    rightseq: Iterable[_B],
    *,
    right_default: _D,
) -> Iterator[tuple[_A, _B | _D]]: ...
@overload
def join(
    leftkey: Callable[[_A], Hashable] | _Index,
    leftseq: Iterable[_A],
    rightkey: Callable[[_B], Hashable] | _Index,
    rightseq: Iterable[_B],
    left_default: _C,
    right_default: _D,
) -> Iterator[tuple[_A | _C, _B | _D]]: ...

# Dictionaries. Given a `factory`, each function returns the kind of mapping that it makes.

@overload
def merge(dicts: Iterable[Mapping[_K, _V]], /) -> dict[_K, _V]: ...
@overload
def merge(*dicts: Mapping[_K, _V]) -> dict[_K, _V]: ...
@overload
def merge(*dicts: Mapping[_K, _V] | Iterable[Mapping[_K, _V]], factory: Callable[[], _M]) -> _M: ...
@overload
def merge_with(
    func: Callable[[list[_V]], _B], dicts: Iterable[Mapping[_K, _V]], /
) -> dict[_K, _B]: ...
@overload
def merge_with(func: Callable[[list[_V]], _B], *dicts: Mapping[_K, _V]) -> dict[_K, _B]: ...
@overload
def merge_with(
    func: Callable[[list[_V]], object],
    *dicts: Mapping[_K, _V] | Iterable[Mapping[_K, _V]],
    factory: Callable[[], _M],
) -> _M: ...
@overload
def valmap(func: Callable[[_V], _B], d: Mapping[_K, _V]) -> dict[_K, _B]: ...
@overload
def valmap(func: Callable[[_V], _B], d: Mapping[_K, _V], factory: Callable[[], _M]) -> _M: ...
@overload
def keymap(func: Callable[[_K], _J], d: Mapping[_K, _V]) -> dict[_J, _V]: ...
@overload
def keymap(func: Callable[[_K], _J], d: Mapping[_K, _V], factory: Callable[[], _M]) -> _M: ...
@overload
def itemmap(func: Callable[[tuple[_K, _V]], tuple[_J, _B]], d: Mapping[_K, _V]) -> dict[_J, _B]: ...
@overload
def itemmap(
    func: Callable[[tuple[_K, _V]], tuple[_J, _B]], d: Mapping[_K, _V], factory: Callable[[], _M]
) -> _M: ...
@overload
def itemmap(func: Callable[[tuple[_K, _V]], Iterable[_J]], d: Mapping[_K, _V]) -> dict[_J, _J]: ...
@overload
def valfilter(predicate: Callable[[_V], object], d: Mapping[_K, _V]) -> dict[_K, _V]: ...
@overload
def valfilter(
    predicate: Callable[[_V], object], d: Mapping[_K, _V], factory: Callable[[], _M]
) -> _M: ...
@overload
def keyfilter(predicate: Callable[[_K], object], d: Mapping[_K, _V]) -> dict[_K, _V]: ...
@overload
def keyfilter(
    predicate: Callable[[_K], object], d: Mapping[_K, _V], factory: Callable[[], _M]
) -> _M: ...
@overload
def itemfilter(
    predicate: Callable[[tuple[_K, _V]], object], d: Mapping[_K, _V]
) -> dict[_K, _V]: ...
@overload
def itemfilter(
    predicate: Callable[[tuple[_K, _V]], object], d: Mapping[_K, _V], factory: Callable[[], _M]
) -> _M: ...
@overload
def assoc(d: Mapping[_K, _V], key: _K, value: _V) -> dict[_K, _V]: ...
@overload
def assoc(d: Mapping[_K, _V], key: _K, value: _V, factory: Callable[[], _M]) -> _M: ...
@overload
def dissoc(d: Mapping[_K, _V], *keys: _K) -> dict[_K, _V]: ...
@overload
def dissoc(d: Mapping[_K, _V], *keys: _K, factory: Callable[[], _M]) -> _M: ...
@overload
def assoc_in(d: Mapping[_K, _V], keys: Iterable[Hashable], value: object) -> dict[_K, _V]: ...
@overload
def assoc_in(
    d: Mapping[_K, _V], keys: Iterable[Hashable], value: object, factory: Callable[[], _M]
) -> _M: ...
@overload
def update_in(
    d: Mapping[_K, _V],
    keys: Iterable[Hashable],
    func: Callable[[Any], object],
    default: object = None,
) -> dict[_K, _V]: ...
@overload
def update_in(
    d: Mapping[_K, _V],
    keys: Iterable[Hashable],
    func: Callable[[Any], object],
    default: object = None,
    factory: Callable[[], _M] = ...,
) -> _M: ...
def get_in(
    keys: Iterable[Hashable], coll: object, default: object = None, no_default: bool = False
) -> Any: ...
