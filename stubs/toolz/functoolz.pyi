# A chain of functions has no catch-all overload, so links that don't fit are an error.
from collections.abc import (
    Callable,
    Hashable,
    Iterable,
    MutableMapping,
)
from typing import Any, Generic, ParamSpec, Protocol, TypeAlias, TypeVar, overload

_P = ParamSpec("_P")
_A = TypeVar("_A")
_B = TypeVar("_B")
_C = TypeVar("_C")
_D = TypeVar("_D")
_E = TypeVar("_E")
_F = TypeVar("_F")
_G = TypeVar("_G")
_H = TypeVar("_H")

_Errors: TypeAlias = type[BaseException] | tuple[type[BaseException], ...]

__all__ = (
    "apply",
    "complement",
    "compose",
    "compose_left",
    "curry",
    "do",
    "excepts",
    "flip",
    "identity",
    "juxt",
    "memoize",
    "pipe",
    "thread_first",
    "thread_last",
)

# mypy can't tell what a last step of `list` holds, so these say.
@overload
def pipe(data: _A, f1: Callable[[_A], Iterable[_B]], end: type[list[Any]], /) -> list[_B]: ...
@overload
def pipe(
    data: _A, f1: Callable[[_A], _B], f2: Callable[[_B], Iterable[_C]], end: type[list[Any]], /
) -> list[_C]: ...
@overload
def pipe(
    data: _A,
    f1: Callable[[_A], _B],
    f2: Callable[[_B], _C],
    f3: Callable[[_C], Iterable[_D]],
    end: type[list[Any]],
    /,
) -> list[_D]: ...
@overload
def pipe(
    data: _A,
    f1: Callable[[_A], _B],
    f2: Callable[[_B], _C],
    f3: Callable[[_C], _D],
    f4: Callable[[_D], Iterable[_E]],
    end: type[list[Any]],
    /,
) -> list[_E]: ...
@overload
def pipe(data: _A) -> _A: ...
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

# toolz has classes for `juxt` and `excepts`, and a string for any argument that was left out.
# Only overloads give these exact types, so each is declared as something to call.

class _Juxt(Protocol):
    @overload
    def __call__(
        self, f1: Callable[[_A], _B], f2: Callable[[_A], _C], /
    ) -> Callable[[_A], tuple[_B, _C]]: ...
    @overload
    def __call__(
        self, f1: Callable[[_A], _B], f2: Callable[[_A], _C], f3: Callable[[_A], _D], /
    ) -> Callable[[_A], tuple[_B, _C, _D]]: ...
    @overload
    def __call__(
        self,
        f1: Callable[[_A], _B],
        f2: Callable[[_A], _C],
        f3: Callable[[_A], _D],
        f4: Callable[[_A], _E],
        /,
    ) -> Callable[[_A], tuple[_B, _C, _D, _E]]: ...
    @overload
    def __call__(
        self,
        f1: Callable[[_A], _B],
        f2: Callable[[_A], _C],
        f3: Callable[[_A], _D],
        f4: Callable[[_A], _E],
        f5: Callable[[_A], _F],
        /,
    ) -> Callable[[_A], tuple[_B, _C, _D, _E, _F]]: ...
    @overload
    def __call__(
        self,
        f1: Callable[[_A], _B],
        f2: Callable[[_A], _C],
        f3: Callable[[_A], _D],
        f4: Callable[[_A], _E],
        f5: Callable[[_A], _F],
        f6: Callable[[_A], _G],
        /,
    ) -> Callable[[_A], tuple[_B, _C, _D, _E, _F, _G]]: ...
    @overload
    def __call__(self, f1: Callable[_P, _B], /) -> Callable[_P, tuple[_B]]: ...
    @overload
    def __call__(
        self, f1: Callable[_P, _B], f2: Callable[_P, _C], /
    ) -> Callable[_P, tuple[_B, _C]]: ...
    @overload
    def __call__(
        self, f1: Callable[_P, _B], f2: Callable[_P, _C], f3: Callable[_P, _D], /
    ) -> Callable[_P, tuple[_B, _C, _D]]: ...
    @overload
    def __call__(
        self,
        f1: Callable[_P, _B],
        f2: Callable[_P, _C],
        f3: Callable[_P, _D],
        f4: Callable[_P, _E],
        /,
    ) -> Callable[_P, tuple[_B, _C, _D, _E]]: ...
    @overload
    def __call__(self, funcs: Iterable[Callable[_P, _B]], /) -> Callable[_P, tuple[_B, ...]]: ...
    @overload
    def __call__(
        self,
        f1: Callable[_P, _B],
        f2: Callable[_P, _B],
        f3: Callable[_P, _B],
        f4: Callable[_P, _B],
        f5: Callable[_P, _B],
        /,
        *funcs: Callable[_P, _B],
    ) -> Callable[_P, tuple[_B, ...]]: ...

juxt: _Juxt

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

class _Memoize(Protocol):
    @overload
    def __call__(
        self,
        func: Callable[_P, _A],
        cache: MutableMapping[Any, Any] | None = None,
        key: Callable[..., Hashable] | None = None,
    ) -> Callable[_P, _A]: ...
    @overload
    def __call__(
        self,
        *,
        cache: MutableMapping[Any, Any] | None = None,
        key: Callable[..., Hashable] | None = None,
    ) -> Callable[[Callable[_P, _A]], Callable[_P, _A]]: ...

memoize: _Memoize

class _Flip(Protocol):
    @overload
    def __call__(self, func: Callable[[_B, _A], _C], a: _A, b: _B) -> _C: ...
    @overload
    def __call__(self, func: Callable[[_B, _A], _C], a: _A) -> Callable[[_B], _C]: ...
    @overload
    def __call__(self, func: Callable[[_B, _A], _C] = ...) -> curry[_C]: ...

flip: _Flip

class _Excepts(Protocol):
    @overload
    def __call__(self, exc: _Errors, func: Callable[_P, _A]) -> Callable[_P, _A | None]: ...
    @overload
    def __call__(
        self, exc: _Errors, func: Callable[_P, _A], handler: Callable[[Any], _B]
    ) -> Callable[_P, _A | _B]: ...

excepts: _Excepts

class curry(Generic[_A]):
    def __init__(self, func: Callable[..., _A], /, *args: object, **kwargs: object) -> None: ...
    # A call gives the result or another `curry`, depending on how many arguments are still missing.
    def __call__(self, *args: object, **kwargs: object) -> Any: ...
    def bind(self, *args: object, **kwargs: object) -> curry[_A]: ...
    def call(self, *args: object, **kwargs: object) -> _A: ...
    # These are None on the class, and only on an instance describe its function.
    func: Any
    args: Any
    keywords: Any
    func_name: Any
    __signature__: Any
    def __get__(self, instance: object, owner: type | None) -> curry[_A]: ...
