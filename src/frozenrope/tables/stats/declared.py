"""One declaration that gives a frozen record, and a typed stat for each of its fields."""

import inspect
from collections.abc import Mapping
from datetime import date, datetime, time
from types import NoneType, UnionType
from typing import (
    TYPE_CHECKING,
    Any,
    ClassVar,
    Generic,
    NamedTuple,
    Never,
    Protocol,
    Self,
    TypeAlias,
    TypeVar,
    Union,
    dataclass_transform,
    get_args,
    get_origin,
    get_type_hints,
    overload,
)

import attrs
import toolz

from frozenrope.core import FrozenropeError, Style
from frozenrope.tables.expressions import Node, column_node
from frozenrope.tables.rows import DTYPES, is_innings
from frozenrope.tables.stats.dates import DateStat
from frozenrope.tables.stats.stats import Condition, Label, Stat, Term

T = TypeVar("T")
R = TypeVar("R")


AnyField: TypeAlias = "attrs.Attribute[Any]"
TERMS: Mapping[type, type[Term[object]]] = {bool: Condition, str: Label, int: Stat, float: Stat}


class ClassOf(Protocol[R]):
    """A record's class. `type[R]` is covariant, and would let one record pass for another."""

    def _itself(self, record: R, /) -> R: ...


class Column(Generic[T]):
    """A field of a `Record`. On an instance it is a `T`, and on the class a stat of that record."""

    def __init__(self, name: str, is_innings: bool | None) -> None:
        self._name, self._is_innings = name, is_innings

    if TYPE_CHECKING:  # at run time the class holds the stat itself, and an instance its value

        @overload
        def __get__(self: "Column[bool]", record: None, of: ClassOf[R]) -> Condition[R]: ...
        @overload
        def __get__(self: "Column[bool | None]", record: None, of: ClassOf[R]) -> Condition[R]: ...
        @overload
        def __get__(self: "Column[str]", record: None, of: ClassOf[R]) -> Label[R, str]: ...
        @overload
        def __get__(
            self: "Column[str | None]", record: None, of: ClassOf[R]
        ) -> Label[R, str | None]: ...
        @overload
        def __get__(self: "Column[date]", record: None, of: ClassOf[R]) -> DateStat[R, date]: ...
        @overload
        def __get__(
            self: "Column[date | None]", record: None, of: ClassOf[R]
        ) -> DateStat[R, date]: ...
        @overload
        def __get__(
            self: "Column[datetime]", record: None, of: ClassOf[R]
        ) -> DateStat[R, datetime]: ...
        @overload
        def __get__(
            self: "Column[datetime | None]", record: None, of: ClassOf[R]
        ) -> DateStat[R, datetime]: ...
        @overload
        def __get__(self: "Column[time]", record: None, of: ClassOf[R]) -> DateStat[R, time]: ...
        @overload
        def __get__(
            self: "Column[time | None]", record: None, of: ClassOf[R]
        ) -> DateStat[R, time]: ...
        @overload
        def __get__(self, record: None, of: ClassOf[R]) -> Stat[R]: ...
        @overload
        def __get__(self, record: "Record", of: type[object]) -> T: ...
        def __get__(self, record: object, of: object) -> object: ...
        # This gives the constructor its types, and allows no assignment. To declare the fields
        # frozen would make mypy forget, in a subclass, that they are stats.
        def __set__(self, record: Never, value: T) -> None: ...

    else:

        def __or__(self, other: object) -> object:
            """In `date: Column[date | None] = heading(...)`, the name already means the heading."""
            return Union[self, other]  # noqa: UP007


def heading(name: str, *, innings: bool | None = None) -> Column[T]:
    """What a field's column is called in a file. `innings` says whether .1 and .2 are thirds there.

    >>> class Starter(Record):
    ...     name: Column[str] = heading("Player")
    ...     innings: Column[float] = heading("IP", innings=True)
    >>> from_frame({"Player": ["Al"], "IP": [6.2]}, record=Starter)[0].innings
    6.666666666666667
    """
    if not isinstance(name, str):
        raise FrozenropeError(f"A heading is text, not {name!r:.40}.")
    return Column(name, innings)


class Declared(NamedTuple):
    """What a record says of one of its fields."""

    name: str
    heading: str
    type: type
    is_optional: bool
    is_innings: bool | None  # None where the record doesn't say

    def may_be_innings(self, column: str) -> bool:
        is_unsaid = self.type is float and self.is_innings is None
        return is_unsaid and (is_innings(column) or is_innings(self.name))


@dataclass_transform(eq_default=False, field_specifiers=(heading,))
@attrs.define(slots=False, eq=False)  # each subclass is frozen as it is made
class Record:
    """The base of a frozen attrs class whose fields are also its stats.

    >>> class Club(Record):
    ...     name: Column[str] = heading("Tm")
    ...     runs: Column[int]
    >>> Club.runs
    <Stat Club: runs>
    >>> Club("Owls", 61).runs
    61
    """

    _declared: ClassVar[tuple[Declared, ...]] = ()
    _formulas: ClassVar[Mapping[str, Node]] = {}

    @classmethod
    def _itself(cls, record: Self, /) -> Self:
        return record

    def __init_subclass__(cls) -> None:
        if "__attrs_attrs__" in vars(cls):
            raise FrozenropeError(f"{cls.__name__} is frozen already; leave out the decorator.")
        annotated, hints = inspect.get_annotations(cls), get_type_hints(cls)
        own = {
            n: vars(cls).get(n, attrs.NOTHING)
            for n in annotated
            if get_origin(hints[n]) is not ClassVar
        }
        fields = {
            name: attrs.field(default=attrs.NOTHING if isinstance(given, Column) else given)
            for name, given in own.items()
        }
        found = {
            e.name: e for base in reversed(cls.__mro__) for e in vars(base).get("_declared", ())
        }
        found |= {name: _declared(cls, name, hints[name], given) for name, given in own.items()}
        cls._declared, order = tuple(found.values()), list(found)

        def in_order(_: type, fields: list[AnyField]) -> list[AnyField]:
            """A field that is declared again keeps its place, where attrs would move it last."""
            return sorted(fields, key=lambda field: order.index(field.name))

        attrs.frozen(cls, these=fields, slots=False, field_transformer=in_order)
        for shared, alike in toolz.groupby(lambda each: each.heading, cls._declared).items():
            if len(alike) > 1:
                raise FrozenropeError(f"Two fields of {cls.__name__} have the heading {shared!r}.")
        for each in cls._declared:
            setattr(cls, each.name, _term(cls, each))
        cls._formulas = {each.name: column_node(each.name) for each in cls._declared}


def declared_fields(record: object) -> tuple[Declared, ...]:
    """A `Record` class's fields. Anything else has none."""
    return record._declared if isinstance(record, type) and issubclass(record, Record) else ()


def _declared(record: type, name: str, hint: object, given: object) -> Declared:
    (inner,) = get_args(hint) if get_origin(hint) is Column else (None,)
    types = set(get_args(inner) if get_origin(inner) in (Union, UnionType) else [inner])
    if (
        isinstance(given, Column) and given in types
    ):  # the field has the name of its type, which its heading has hidden
        types = types - {given} | {kind for kind in DTYPES if kind.__name__ == name}
    kind, *others = types - {NoneType} or {None}
    if others or kind is None or kind not in DTYPES:
        raise FrozenropeError(
            f"{record.__name__}.{name} must be a Column of int, float, str, bool, date, datetime "
            "or time, as in Column[int] or Column[int | None]."
        )
    column = given if isinstance(given, Column) else Column[object](name, None)
    if column._is_innings and kind is not float:
        raise FrozenropeError(f"{record.__name__}.{name} holds innings, so it is a Column[float].")
    return Declared(name, column._name, kind, NoneType in types, column._is_innings)


def _term(record: type, field: Declared) -> Term[object]:
    term = TERMS.get(field.type, DateStat)
    style: Style = "innings" if field.is_innings else "general"
    return term(column_node(field.name), record, field.name, style=style)
