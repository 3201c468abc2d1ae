# Given a `factory`, each function returns the kind of mapping that it makes.
from collections.abc import (
    Callable,
    Hashable,
    Iterable,
    Mapping,
    MutableMapping,
)
from typing import Any, TypeVar, overload

_B = TypeVar("_B")
_K = TypeVar("_K", bound=Hashable)
_J = TypeVar("_J", bound=Hashable)
_V = TypeVar("_V")
_M = TypeVar("_M", bound=MutableMapping[Any, Any])

__all__ = (
    "assoc",
    "assoc_in",
    "dissoc",
    "get_in",
    "itemfilter",
    "itemmap",
    "keyfilter",
    "keymap",
    "merge",
    "merge_with",
    "update_in",
    "valfilter",
    "valmap",
)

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
