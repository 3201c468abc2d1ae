# The part of toolz that frozenrope calls. No overload is a catch-all.
from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import ParamSpec, TypeVar, overload

_P = ParamSpec("_P")
_A = TypeVar("_A")
_B = TypeVar("_B")
_C = TypeVar("_C")
_D = TypeVar("_D")
_E = TypeVar("_E")
_K = TypeVar("_K", bound=Hashable)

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
def compose(f1: Callable[_P, _A], /) -> Callable[_P, _A]: ...
@overload
def compose(f2: Callable[[_A], _B], f1: Callable[_P, _A], /) -> Callable[_P, _B]: ...
@overload
def compose(
    f3: Callable[[_B], _C], f2: Callable[[_A], _B], f1: Callable[_P, _A], /
) -> Callable[_P, _C]: ...
def last(seq: Iterable[_A]) -> _A: ...
def unique(seq: Iterable[_A], key: Callable[[_A], Hashable] | None = None) -> Iterator[_A]: ...
def groupby(key: Callable[[_A], _K], seq: Iterable[_A]) -> dict[_K, list[_A]]: ...
