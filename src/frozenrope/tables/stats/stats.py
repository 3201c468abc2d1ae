"""Stats, labels, conditions and folds: typed values, each of which leads to the others."""

# Overloads here overlap only for what applies to any record, such as a `column`. Called, it must
# prefer a table to a record; combined, it takes on the type of what it is combined with.
# mypy: disable-error-code="overload-overlap"
import math
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import date, time
from functools import partial
from typing import (
    TYPE_CHECKING,
    Generic,
    Never,
    NoReturn,
    Protocol,
    Self,
    SupportsFloat,
    TypeAlias,
    TypeGuard,
    cast,
    get_args,
    overload,
)

import polars as pl
from attrs import evolve, field, frozen
from typing_extensions import TypeVar

from frozenrope.core import FrozenropeError, Style, listed, show
from frozenrope.numeric import Vector, read_only, whole_number
from frozenrope.tables.expressions import (
    Apply,
    Call,
    Contains,
    Includes,
    Mapped,
    Member,
    Missing,
    Node,
    OfDate,
    Product,
    Scope,
    Sliced,
    Truth,
    name_of,
    named,
    rows_of_record,
)
from frozenrope.tables.folds import (
    ALWAYS,
    Applied,
    AtEnd,
    Average,
    Count,
    Deviation,
    Distinct,
    Extreme,
    Gaps,
    Lag,
    Moving,
    OfLabel,
    Over,
    Quantile,
    Rank,
    Refused,
    Total,
    pair,
    pooled,
    restricted,
    results_of,
)
from frozenrope.tables.rows import (
    BadCell,
    Cell,
    Key,
    Pair,
    as_innings,
    as_key,
    is_of_counts,
    series_of_cells,
    subject_of,
)
from frozenrope.tables.stats.terms import (
    COMPARISON,
    AnyExpression,
    Arithmetic,
    Described,
    Expression,
    Held,
    Source,
    binary,
    bracketed,
    defaulted,
    described,
    of_column,
    of_constant,
    of_pairs,
    of_window,
    rounded_to,
    shared_subject,
    unary,
)

if TYPE_CHECKING:
    from frozenrope.tables.stats.dates import DateStat

R = TypeVar("R")
R_contra = TypeVar("R_contra", contravariant=True)
T_co = TypeVar("T_co", covariant=True)
V_co = TypeVar("V_co", covariant=True)
K_co = TypeVar("K_co", covariant=True, default=Cell)
A_co = TypeVar("A_co", covariant=True, default=float)
B = TypeVar("B")


class Several(Protocol[T_co]):
    """A list or a tuple. A `str` is neither: its `__contains__` takes only text."""

    def __iter__(self) -> Iterator[T_co]: ...
    def __contains__(self, item: object, /) -> bool: ...


class Values(Protocol[T_co, V_co]):
    """A dictionary. Unlike `Mapping`, it is covariant in its keys."""

    def items(self) -> Iterable[tuple[T_co, V_co]]: ...


Operand: TypeAlias = "Quantity[R] | float"
"""What arithmetic takes: a stat, a condition or a number."""


@frozen(repr=False, order=False)
class Term(Expression[R_contra]):
    """What has a value for each record: a stat, a label or a condition."""

    def named(self, name: str) -> Self:
        """The same formula under another name, which tables, models and plots will print."""
        renamed = super().named(name)
        return evolve(renamed, node=named(self.node, renamed.name))

    def is_missing(self) -> "Condition[R_contra]":
        """Whether the value is unknown."""
        return self._tested(Missing((self.node,)), "is missing")

    def distinct(self) -> "Fold[R_contra]":
        """How many different values the known rows have."""
        return Fold(Distinct((ALWAYS, self.node)), self.subject, f"distinct {bracketed(self)}")

    def _at_end(self, end: str, order: "Keys[R_contra]") -> Described:
        keys = terms_of(order)
        node = AtEnd((ALWAYS, self.node, *(key.node for key in keys)), end == "last")
        name, subject = f"{end} {bracketed(self)}", shared_subject(self, *keys)
        return Described(
            node if isinstance(self, Quantity) else OfLabel((node,)), subject, name, "", self.style
        )

    def _tested(self, node: Node, words: str) -> "Condition[R_contra]":
        return Condition(node, self.subject, f"{self.name} {words}", tightness=COMPARISON)

    def _of_record(self, record: object) -> float:
        self.require_subject(subject_of(record))
        value = self.node.of_record(record)
        return value if math.isfinite(value) else math.nan

    def _of_table(self, table: Held[R_contra]) -> Vector:
        return read_only(Scope(table._rows).numbers(table._own(self).node))


@frozen(repr=False, order=False)
class Valued(Term[R_contra]):
    """What can be compared, giving a condition."""

    def _key(self, value: object) -> Key:
        is_a_word = isinstance(value, str) and not re.match(r"(?i)[-+.\d]|true$|false$", value)
        if is_a_word and isinstance(self, Quantity) and self.subject is not None:
            raise FrozenropeError(f"{self.name} is a number, so it is never {value!r:.40}.")
        key = as_key(value)
        return as_innings(key) if self.style == "innings" and isinstance(key, float) else key

    def _equals(self, value: object) -> "Condition[Never]":
        if isinstance(value, Term):
            return Condition(*binary("=", self, value))
        return self._tested(Member((self.node,), (self._key(value),)), f"= {show(value)}")

    def _is_among(self, values: Iterable[object]) -> "Condition[R_contra]":
        keys = tuple(map(self._key, (values,) if isinstance(values, str) else values))
        return self._tested(Member((self.node,), keys), f"is among {listed(map(show, keys))}")

    def contains(self, text: str) -> "Condition[R_contra]":
        """Whether its text has this text in it, letter for letter."""
        return self._tested(Contains((self.node,), str(text)), f"contains {text}")

    @overload
    def map(self, values: "Values[Key, float | None]") -> "Stat[R_contra]": ...
    @overload
    def map(self, values: "Values[Key, Cell]") -> "Label[R_contra]": ...
    def map(self, values: "Values[Key, Cell]") -> Term[R_contra]:
        """Each value's entry in a dictionary, or unknown if it has none. Numbers give a stat."""
        if not isinstance(values, Mapping):
            raise FrozenropeError("map takes a dictionary; for a function, use stat(function).")
        try:
            cells = series_of_cells(list(values.values()))
        except BadCell as bad:
            raise FrozenropeError(f"One of map's values is {bad}.") from None
        node = Mapped((self.node,), tuple(self._key(each) for each in values), tuple(cells))
        kind = Label if cells.dtype == pl.String else Stat
        return kind(node, self.subject, f"mapped {bracketed(self)}")

    def slice(self, start: int | None, stop: int | None = None) -> "Label[R_contra, str | None]":
        """A part of its text, as `text[start:stop]` gives."""
        if not all(each is None or isinstance(each, int) for each in (start, stop)):
            raise FrozenropeError(f"slice takes whole numbers, not {start!r:.20} and {stop!r:.20}.")
        name = f"{bracketed(self)}[{start or ''}:{'' if stop is None else stop}]"
        return Label(Sliced((self.node,), start, stop), self.subject, name)


@frozen(repr=False, order=False)
class Quantity(
    Valued[R_contra],
    Arithmetic["Quantity[R_contra] | float", "Stat[R_contra]"],
):
    """A number for each record: a stat, or a condition as 1 and 0."""

    def _operated(self, sign: str, left: object, right: object) -> "Stat[R_contra]":
        if sign == "*" and isinstance(right, Factor):
            return NotImplemented  # type: ignore[no-any-return]  # on to `Factor.__rmul__`
        operand = comparand if sign == "-" else _operand
        return Stat(*binary(sign, operand(left), operand(right)))

    if TYPE_CHECKING:

        @property
        def _example(self) -> float: ...

    def __neg__(self) -> "Stat[R_contra]":
        return Stat(*unary("negate", self))

    @overload
    def eq(self: "Quantity[object]", value: "Valued[R]") -> "Condition[R]": ...
    @overload
    def eq(self: "Quantity[object]", value: Key) -> "Condition[object]": ...
    @overload
    def eq(self, value: "Operand[R_contra] | Valued[R_contra]") -> "Condition[R_contra]": ...
    def eq(self, value: object) -> "Condition[Never]":
        """Whether it equals a value. (`==` compares formulas, so that stats can be keys.)"""
        return self._equals(value)

    @overload
    def is_in(self: "Quantity[object]", values: Iterable[Key]) -> "Condition[object]": ...
    @overload
    def is_in(self, values: Iterable[float]) -> "Condition[R_contra]": ...
    def is_in(self, values: Iterable[Key]) -> "Condition[R_contra]":
        """Whether it is one of these values."""
        return self._is_among(values)

    def total(self) -> "Fold[R_contra]":
        """The sum, which is unknown if any row's value is."""
        return self._folded(Total((ALWAYS, self.node)), "total")

    def first(self, *, order: "Keys[R_contra]" = ()) -> "Fold[R_contra]":
        """The first known value, in an order or else in the table's."""
        return Fold(*self._at_end("first", order))

    def last(self, *, order: "Keys[R_contra]" = ()) -> "Fold[R_contra]":
        """The last known value, in an order or else in the table's."""
        return Fold(*self._at_end("last", order))

    @overload
    def average(self: "Quantity[object]", weights: "Quantity[R]") -> "Fold[R]": ...
    @overload
    def average(self, weights: "Quantity[R_contra] | str | None" = None) -> "Fold[R_contra]": ...
    def average(self, weights: "Quantity[Never] | str | None" = None) -> "Fold[Never]":
        """The mean of the rows that are known, each counted equally or by its weight."""
        by = [] if weights is None else [_operand(term) for term in terms_of(weights)]
        node = Average((ALWAYS, self.node, *(each.node for each in by)))
        name = f"{'weighted ' if by else ''}average {bracketed(self)}"
        return Fold(node, shared_subject(self, *by), name, style=self._averaged_style)

    def cumulative(
        self, *, by: "Along[R_contra]" = None, order: "Along[R_contra]" = None
    ) -> "Stat[R_contra]":
        """The running total. On a table of your own, say whose rows follow which."""
        return self.total().running(by=by, order=order).named(f"cumulative {bracketed(self)}")

    def _folded(self, node: Node, word: str, style: Style | None = None) -> "Fold[R_contra]":
        return Fold(node, self.subject, f"{word} {bracketed(self)}", style=style or self.style)

    @property
    def _averaged_style(self) -> Style:
        return "general" if self.style in ("whole", "innings") else self.style


@frozen(repr=False, order=False)
class Stat(Quantity[R_contra]):
    """A number for each record. Stats combine with arithmetic, and compare to give conditions."""

    @overload
    def __call__(self, data: Held[R_contra], /) -> Vector: ...
    @overload
    def __call__(self, data: R_contra, /) -> float: ...
    def __call__(self, data: Held[R_contra] | R_contra, /) -> Vector | float:
        return self._of_table(data) if isinstance(data, Held) else self._of_record(data)

    @property
    def now(self) -> "Stat[Pair[R_contra]]":
        """Its value in the first of two consecutive seasons."""
        return Stat(*of_pairs(self, "now"))

    @property
    def next(self) -> "Stat[Pair[R_contra]]":
        """Its value in the second of two consecutive seasons."""
        return Stat(*of_pairs(self, "next"))

    def lag(
        self,
        n: int = 1,
        *,
        by: "Along[R_contra]" = None,
        order: "Along[R_contra]" = None,
        gaps: Gaps | None = None,
    ) -> "Stat[R_contra]":
        """The value n seasons before, or missing if there is none.

        On a table of your own, say `by` and `order`. Years go back by value, and dates and text by
        rows. Other numbers that have gaps need `gaps="skip"` or `gaps="missing"`.
        """
        return Stat(*_lagged(self, n, by, order, gaps))

    @overload
    def or_else(self: "Stat[object]", default: Quantity[R]) -> "Stat[R]": ...
    @overload
    def or_else(self, default: "Operand[R_contra]") -> "Stat[R_contra]": ...
    @overload
    def or_else(self: "Stat[object]", default: date | time) -> "Stat[object]": ...
    def or_else(self, default: "Operand[Never] | date | time") -> "Stat[Never]":
        """Its value, or the default where it is missing."""
        return Stat(*defaulted(self, comparand(default)))

    def clip(
        self, low: "Operand[R_contra] | None" = None, high: "Operand[R_contra] | None" = None
    ) -> "Stat[R_contra]":
        """Its value, brought within the limits that are given."""
        given = {"at least": low, "at most": high}
        limits = {word: _operand(each) for word, each in given.items() if each is not None}
        if isinstance(low, SupportsFloat) and isinstance(high, SupportsFloat) and low > high:
            raise FrozenropeError(f"clip's low, {low}, is above its high, {high}.")
        node = self.node
        for word, limit in limits.items():
            node = Apply((node, limit.node), word)
        name = ", ".join([self.name, *(f"{word} {each.name}" for word, each in limits.items())])
        return Stat(node, shared_subject(self, *limits.values()), name, "", self.style, COMPARISON)

    @overload
    def between(
        self, low: "Operand[R_contra]", high: "Operand[R_contra]"
    ) -> "Condition[R_contra]": ...
    @overload
    def between(
        self: "Stat[object]", low: date | time, high: date | time
    ) -> "Condition[object]": ...
    def between(self, low: object, high: object) -> "Condition[R_contra]":
        """Whether it is from `low` to `high`, both included."""
        least, most = comparand(low), comparand(high)
        both = Condition[R_contra](*binary(">=", self, least)) & Condition(
            *binary("<=", self, most)
        )
        name = f"{self.name} is between {least.name} and {most.name}"
        return Condition(both.node, both.subject, name, tightness=COMPARISON)

    @property
    def month(self: "Stat[object]") -> "Stat[object]":
        """Of a column of dates: its month, from 1 to 12."""
        return Stat(OfDate((self.node,), "month"), self.subject, "month")

    @property
    def year(self: "Stat[object]") -> "Stat[object]":
        """Of a column of dates: its year."""
        return Stat(OfDate((self.node,), "year"), self.subject, "year")

    @property
    def weekday(self: "Stat[object]") -> "Stat[object]":
        """Of a column of dates: 0 for Monday, to 6 for Sunday."""
        return Stat(OfDate((self.node,), "weekday"), self.subject, "weekday")

    def rank(self, *, by: "Keys[R_contra]" = (), descending: bool = True) -> "Stat[R_contra]":
        """Its rank among the known rows that share any keys, from 1. Ties share the best rank."""
        word = "rank" if descending else "rank from lowest"
        return self._ranked(partial(Rank, descending=bool(descending)), by, word)

    def percentile(self, *, by: "Keys[R_contra]" = ()) -> "Stat[R_contra]":
        """100 times the share of the other known rows in its group that lie below it."""
        return self._ranked(partial(Rank, descending=False, as_percentile=True), by, "percentile")

    def _ranked(
        self, window: Callable[[tuple[Node, ...]], Node], by: "Keys[R_contra]", word: str
    ) -> "Stat[R_contra]":
        keys = terms_of(by)
        within = f" in {listed(key.name for key in keys)}" if keys else ""
        node = window((self.node, *(each.node for each in keys)))
        name = f"{bracketed(self)} {word}{within}"
        return Stat(*of_window(node, shared_subject(self, *keys), name))

    @overload
    def __sub__(self, other: "Operand[R_contra]") -> "Stat[R_contra]": ...
    @overload
    def __sub__(self: "Stat[object]", other: date | time) -> "Stat[object]": ...
    def __sub__(self, other: object) -> "Stat[R_contra]":
        return self._operated("-", self, other)

    @overload
    def __rsub__(self, other: "Operand[R_contra]") -> "Stat[R_contra]": ...
    @overload
    def __rsub__(self: "Stat[object]", other: date | time) -> "Stat[object]": ...
    def __rsub__(self, other: object) -> "Stat[R_contra]":
        return self._operated("-", other, self)

    def pooled(self) -> "Fold[R_contra]":
        """The rate of the summed counts, as a league's is, from the rows that have them all."""
        return self._folded(pooled(self.node, self.name, is_of_counts(self.subject)), "pooled")

    def median(self) -> "Fold[R_contra]":
        """The middle of the rows that are known."""
        return self._folded(Quantile((ALWAYS, self.node), 0.5), "median", self._averaged_style)

    def quantile(self, q: float) -> "Fold[R_contra]":
        """The value with this share of the known rows below it, interpolated as NumPy and R do."""
        if not 0 <= q <= 1:
            raise FrozenropeError(f"q must be from 0 to 1, such as 0.9, not {q!r}.")
        node = Quantile((ALWAYS, self.node), float(q))
        return self._folded(node, f"{q:g} quantile of", self._averaged_style)

    def standard_deviation(self) -> "Fold[R_contra]":
        """The spread of the rows that are known, over n − 1."""
        node = Deviation((ALWAYS, self.node))
        return self._folded(node, "standard deviation of", "general")

    def min(self) -> "Fold[R_contra]":
        """The least of the rows that are known."""
        return self._folded(Extreme((ALWAYS, self.node), "min"), "min")

    def max(self) -> "Fold[R_contra]":
        """The greatest of the rows that are known."""
        return self._folded(Extreme((ALWAYS, self.node), "max"), "max")

    def __abs__(self) -> "Stat[R_contra]":
        return Stat(*unary("abs", self))

    def __round__(self, ndigits: int = 0) -> "Stat[R_contra]":
        return Stat(*rounded_to(self, ndigits))

    @overload
    def __lt__(self, other: "Operand[R_contra]") -> "Condition[R_contra]": ...
    @overload
    def __lt__(self: "Stat[object]", other: date | time) -> "Condition[object]": ...
    def __lt__(self, other: object) -> "Condition[R_contra]":
        return Condition(*binary("<", self, comparand(other)))

    @overload
    def __le__(self, other: "Operand[R_contra]") -> "Condition[R_contra]": ...
    @overload
    def __le__(self: "Stat[object]", other: date | time) -> "Condition[object]": ...
    def __le__(self, other: object) -> "Condition[R_contra]":
        return Condition(*binary("<=", self, comparand(other)))

    @overload
    def __gt__(self, other: "Operand[R_contra]") -> "Condition[R_contra]": ...
    @overload
    def __gt__(self: "Stat[object]", other: date | time) -> "Condition[object]": ...
    def __gt__(self, other: object) -> "Condition[R_contra]":
        return Condition(*binary(">", self, comparand(other)))

    @overload
    def __ge__(self, other: "Operand[R_contra]") -> "Condition[R_contra]": ...
    @overload
    def __ge__(self: "Stat[object]", other: date | time) -> "Condition[object]": ...
    def __ge__(self, other: object) -> "Condition[R_contra]":
        return Condition(*binary(">=", self, comparand(other)))

    def __and__(self, other: Never) -> NoReturn:
        raise FrozenropeError("& and | bind before < and >, so write (a > 1) & (b > 2).")

    __rand__ = __or__ = __ror__ = __and__


@frozen(repr=False, order=False)
class Condition(Quantity[R_contra]):
    """A test of each record. Join them with `&`, `|` and `~`. In arithmetic, it is 1 or 0."""

    @overload
    def __call__(self, data: Held[R_contra], /) -> Vector: ...
    @overload
    def __call__(self, data: R_contra, /) -> bool | None: ...
    def __call__(self, data: Held[R_contra] | R_contra, /) -> Vector | bool | None:
        if isinstance(data, Held):
            return self._of_table(data)
        truth = self._of_record(data)
        return None if math.isnan(truth) else truth == 1

    @property
    def now(self) -> "Condition[Pair[R_contra]]":
        """Whether it holds in the first of two consecutive seasons."""
        return Condition(*of_pairs(self, "now"))

    @property
    def next(self) -> "Condition[Pair[R_contra]]":
        """Whether it holds in the second of two consecutive seasons."""
        return Condition(*of_pairs(self, "next"))

    def lag(
        self,
        n: int = 1,
        *,
        by: "Along[R_contra]" = None,
        order: "Along[R_contra]" = None,
        gaps: Gaps | None = None,
    ) -> "Condition[R_contra]":
        """Whether it held n seasons before, as for a stat."""
        return Condition(*_lagged(self, n, by, order, gaps))

    def or_else(self, default: bool) -> "Condition[R_contra]":
        """Whether it holds, or the default where that is unknown."""
        return Condition(*defaulted(self, of_constant(bool(default))))

    def count(self) -> "Fold[R_contra]":
        """How many rows are known to meet it."""
        return self._folded(Count((self.node,)), "count of")

    def share(self) -> "Fold[R_contra]":
        """The share that meet it, of the rows for which that is known."""
        return self._folded(Average((ALWAYS, self.node)), "share of")

    def __and__(self, other: "Condition[R_contra]") -> "Condition[R_contra]":
        return _logical("and", self, other)

    def __rand__(self, other: "Condition[R_contra]") -> "Condition[R_contra]":
        return _logical("and", other, self)

    def __or__(self, other: "Condition[R_contra]") -> "Condition[R_contra]":
        return _logical("or", self, other)

    def __ror__(self, other: "Condition[R_contra]") -> "Condition[R_contra]":
        return _logical("or", other, self)

    def __invert__(self) -> "Condition[R_contra]":
        return Condition(Apply((self.node,), "not"), self.subject, f"not ({self.name})")

    def __bool__(self) -> NoReturn:
        raise FrozenropeError(
            f"The condition {self.name} has a value for each row, so it is neither true nor false; "
            "write (a > 1) & (a < 9), with &, | and ~ for and, or and not."
        )


@frozen(repr=False, order=False)
class Factor(Term[R_contra]):
    """A model's term that makes several columns: a label, a spline, or a product with one."""

    _reference: Key | None = field(default=None, kw_only=True)  # of a label, if one was chosen

    def __mul__(self, other: "Term[R_contra]") -> "Interaction[R_contra]":
        return _interaction(self, other)

    def __rmul__(self, other: "Term[R_contra]") -> "Interaction[R_contra]":
        return _interaction(other, self)


@frozen(repr=False, order=False)
class Interaction(Factor[R_contra]):
    """A product with a label or a spline in it."""

    factors: "tuple[Term[R_contra], ...]" = ()


@frozen(repr=False, order=False)
class Label(Valued[R_contra], Factor[R_contra], Generic[R_contra, K_co]):
    """A category for each record, such as its league. In a model, each level gets a term."""

    @overload
    def __call__(self, data: Held[R_contra], /) -> tuple[K_co, ...]: ...
    @overload
    def __call__(self, data: R_contra, /) -> K_co: ...
    def __call__(self, data: Held[R_contra] | R_contra, /) -> tuple[K_co, ...] | K_co:
        if isinstance(data, Held):
            return tuple(Scope(data._rows).labels(data._own(self).node).to_list())
        self.require_subject(subject_of(data))
        # A label's cells are of the type that it was declared with.
        return cast("K_co", Scope(rows_of_record(data, self.node)).labels(self.node)[0])

    @property
    def now(self) -> "Label[Pair[R_contra], K_co]":
        """Its value in the first of two consecutive seasons."""
        return Label(*of_pairs(self, "now"), reference=self._reference)

    @property
    def next(self) -> "Label[Pair[R_contra], K_co]":
        """Its value in the second of two consecutive seasons."""
        return Label(*of_pairs(self, "next"), reference=self._reference)

    def lag(
        self,
        n: int = 1,
        *,
        by: "Along[R_contra]" = None,
        order: "Along[R_contra]" = None,
        gaps: Gaps | None = None,
    ) -> "Label[R_contra, K_co | None]":
        """Its value n seasons before, as for a stat."""
        return Label(*_lagged(self, n, by, order, gaps), reference=self._reference)

    @overload
    def eq(self: "Label[object, object]", value: Valued[R]) -> Condition[R]: ...
    @overload
    def eq(self, value: K_co | Valued[R_contra]) -> Condition[R_contra]: ...
    def eq(self, value: object) -> Condition[Never]:
        """Whether it equals a value. (`==` compares formulas, so that labels can be keys.)"""
        return self._equals(value)

    def is_in(self, values: Iterable[K_co]) -> Condition[R_contra]:
        """Whether it is one of these values."""
        return self._is_among(values)

    def includes(self, part: str) -> Condition[R_contra]:
        """Whether it is this value or, like OAK/BOS, has it as one part."""
        return self._tested(Includes((self.node,), str(part)), f"includes {part}")

    def reference(self, level: K_co) -> "Label[R_contra, K_co]":  # type: ignore[misc]  # as for eq
        """The same label, whose other levels a model measures from this one.

        In a product, this level gets no term.
        """
        return Label(*described(self), reference=self._key(level))

    def first(self, *, order: "Keys[R_contra]" = ()) -> "Fold[R_contra, K_co | None]":
        """The first known value, in an order or else in the table's."""
        return Fold(*self._at_end("first", order), kind=Label)

    def last(self, *, order: "Keys[R_contra]" = ()) -> "Fold[R_contra, K_co | None]":
        """The last known value, in an order or else in the table's."""
        return Fold(*self._at_end("last", order), kind=Label)

    @overload
    def __mul__(self, other: "Label[R_contra, object]") -> "Crossed[R_contra]": ...
    @overload
    def __mul__(self, other: Term[R_contra]) -> Interaction[R_contra]: ...
    def __mul__(self, other: Term[R_contra]) -> Interaction[R_contra]:
        return _interaction(self, other)

    @overload
    def or_else(self, default: Key) -> "Label[R_contra, Key]": ...
    @overload
    def or_else(self, default: Valued[R_contra]) -> "Label[R_contra]": ...
    def or_else(self, default: Key | Valued[R_contra]) -> "Label[R_contra]":
        """Its value, or the default where it is missing."""
        other = default if isinstance(default, Valued) else of_constant(default)
        return Label(*defaulted(self, other))


@frozen(repr=False, order=False)
class Crossed(Label[R_contra, str | None], Interaction[R_contra]):
    """A product of labels. It is a label, with a value such as "AL, E" for each mix of theirs."""


@frozen(repr=False, order=False)
class Fold(
    Expression[R_contra],
    Arithmetic["Fold[R_contra, float] | float", "Fold[R_contra, float]"],
    Generic[R_contra, A_co],
):
    """One result for a set of rows: a number, unless its type says otherwise.

    Folds combine with `map` and `zip`, and folds of numbers with arithmetic. `over` makes a stat.
    """

    kind: type[Term[Never]] = field(default=Stat, eq=False, kw_only=True)  # of what `over` makes

    def __call__(self, data: Source[R_contra], /) -> A_co:
        if not isinstance(data, Source):
            raise FrozenropeError(
                f"A fold is called on a table or a scan, not a {type(data).__name__}; "
                "for a frame, use from_frame."
            )
        self.require_subject(data.subject)
        (result,) = results_of(self.node, data._grouped([], [self.node]).figures)
        if isinstance(result, Refused):
            raise FrozenropeError(f"{self.name} has no result here. {result.error}")
        return cast("A_co", result)  # whatever made the fold gave it this type

    def map(self, function: Callable[[A_co], B]) -> "Fold[R_contra, B]":
        """The fold whose result is a function of this one's."""
        if not callable(function):
            raise FrozenropeError(f"A fold's map takes a function, not {function!r:.40}.")
        return Fold(
            Applied((self.node,), function), self.subject, f"{name_of(function)}({self.name})"
        )

    @overload
    def zip(self: "Fold[object, A_co]", other: "Fold[R, B]") -> "Fold[R, tuple[A_co, B]]": ...
    @overload
    def zip(self, other: "Fold[R_contra, B]") -> "Fold[R_contra, tuple[A_co, B]]": ...
    def zip(self, other: "Fold[Never, B]") -> "Fold[Never, tuple[A_co, B]]":
        """The fold whose result is the pair of this one's and another's, from one pass."""
        if not isinstance(other, Fold):
            raise FrozenropeError(f"A fold is zipped with another fold, not {other!r:.40}.")
        node, name = Applied((self.node, other.node), pair), f"({self.name}, {other.name})"
        return Fold(node, shared_subject(self, other), name)

    @overload
    def where(self: "Fold[object, A_co]", condition: Condition[R]) -> "Fold[R, A_co]": ...
    @overload
    def where(self, condition: "ConditionLike[R_contra]") -> "Fold[R_contra, A_co]": ...
    def where(self, condition: "ConditionLike[Never]") -> "Fold[Never, A_co]":
        """The same fold, of only the rows that meet a condition."""
        condition = condition_of(condition)
        node, name = restricted(self.node, condition.node), f"{self.name} where {condition.name}"
        subject = shared_subject(self, condition)
        return Fold(node, subject, name, "", self.style, COMPARISON, kind=self.kind)

    @overload
    def over(self: "Fold[R_contra, float]", *keys: str) -> Stat[R_contra]: ...
    @overload
    def over(self: "Fold[object, float]", *keys: Term[R] | str) -> Stat[R]: ...
    @overload
    def over(self: "Fold[R_contra, float]", *keys: "Keys[R_contra]") -> Stat[R_contra]: ...
    @overload
    def over(
        self: "Fold[R_contra, date | None]", *keys: "Keys[R_contra]"
    ) -> "DateStat[R_contra]": ...
    @overload
    def over(
        self: "Fold[R_contra, str | float | None]", *keys: "Keys[R_contra]"
    ) -> Label[R_contra]: ...
    def over(self, *keys: "Keys[Never]") -> Term[Never]:
        """A stat: on each row, the figure of the rows that share its keys, or else of all."""
        terms = [term for each in keys for term in terms_of(each)]
        node = Over((self.node, *(term.node for term in terms)))
        name = f"{bracketed(self)} over {listed(term.name for term in terms) or 'all rows'}"
        return self.kind(*of_window(node, shared_subject(self, *terms), name, self.style))

    @overload
    def rolling(
        self: "Fold[R_contra, float]",
        n: int,
        *,
        by: "Along[R_contra]" = None,
        order: "Along[R_contra]" = None,
    ) -> Stat[R_contra]: ...
    @overload
    def rolling(
        self: "Fold[R_contra, date | None]",
        n: int,
        *,
        by: "Along[R_contra]" = None,
        order: "Along[R_contra]" = None,
    ) -> "DateStat[R_contra]": ...
    @overload
    def rolling(
        self: "Fold[R_contra, str | float | None]",
        n: int,
        *,
        by: "Along[R_contra]" = None,
        order: "Along[R_contra]" = None,
    ) -> Label[R_contra]: ...
    def rolling(
        self, n: int, *, by: "Along[R_contra]" = None, order: "Along[R_contra]" = None
    ) -> Term[Never]:
        """A stat: the figure of each row and the n − 1 before it, unknown until there are n."""
        window = partial(Moving, width=whole_number(n, "n", 1))
        return self.kind(*_ordered(window, self, by, order, f"{bracketed(self)} in last {n}"))

    @overload
    def running(
        self: "Fold[R_contra, float]",
        *,
        by: "Along[R_contra]" = None,
        order: "Along[R_contra]" = None,
    ) -> Stat[R_contra]: ...
    @overload
    def running(
        self: "Fold[R_contra, date | None]",
        *,
        by: "Along[R_contra]" = None,
        order: "Along[R_contra]" = None,
    ) -> "DateStat[R_contra]": ...
    @overload
    def running(
        self: "Fold[R_contra, str | float | None]",
        *,
        by: "Along[R_contra]" = None,
        order: "Along[R_contra]" = None,
    ) -> Label[R_contra]: ...
    def running(
        self, *, by: "Along[R_contra]" = None, order: "Along[R_contra]" = None
    ) -> Term[Never]:
        """A stat: the figure of all the rows so far. Rows that tie in the order share one."""
        window = partial(Moving, width=None)
        return self.kind(*_ordered(window, self, by, order, f"{bracketed(self)} so far"))

    def _operated(self, sign: str, left: object, right: object) -> "Fold[R_contra]":
        if isinstance(left, Term) or isinstance(right, Term):
            raise _is_a_fold(self)
        a, b = (each if isinstance(each, Fold) else _operand(each) for each in (left, right))
        return Fold(*binary(sign, a, b))

    if TYPE_CHECKING:

        @property
        def _example(self) -> A_co: ...

    def __neg__(self: "Fold[R_contra]") -> "Fold[R_contra]":
        return Fold(*unary("negate", self))

    def __abs__(self: "Fold[R_contra]") -> "Fold[R_contra]":
        return Fold(*unary("abs", self))

    def __round__(self: "Fold[R_contra]", ndigits: int = 0) -> "Fold[R_contra]":
        return Fold(*rounded_to(self, ndigits))


TermLike: TypeAlias = Term[R] | Callable[[R], Cell]
"""A stat, a label, a condition, or any pure function of a record."""
NumberLike: TypeAlias = Quantity[R] | Callable[[R], float | None]
"""A stat, a condition, or a pure function from a record to a number."""
ConditionLike: TypeAlias = Condition[R] | Callable[[R], bool | None]
"""A condition, or a pure function that tests a record."""
Columns: TypeAlias = Term[R] | str | Several[Term[R] | str]
"""A stat, a label, a condition or a column's name; or a list of those."""
# Spelled out, since mypy types a lambda only from a function that is at the top of a union.
Keys: TypeAlias = Term[R] | Callable[[R], Cell] | str | Several[TermLike[R] | str]
"""A stat, a label, a condition, a function of a record or a column's name; or a list of those."""
Along: TypeAlias = Keys[R] | None
"""The keys or the order of a series. None means the table's usual ones."""


def column(name: str) -> Stat[object]:
    """A table's column as a stat. Letter case and surrounding spaces don't matter.

    >>> column("hr") / column("ab") > 0.05
    <Condition of any row: hr / ab > 0.05>
    """
    return Stat(*of_column(name))


def stat(function: Callable[[R], Cell], name: str | None = None) -> Stat[R]:
    """Any pure function of a record as a stat. It is called once for each row, and None is unknown.

    >>> margin = stat(lambda team: team.wins - team.losses, name="margin")
    >>> (margin / 2).max()(teams(2014))
    17.0
    """
    if not is_function(function):
        raise FrozenropeError(f"stat takes a function of a record, not {function!r:.40}.")
    return Stat(Call((), function), None, name or name_of(function))


def is_function(given: object) -> TypeGuard[Callable[[object], Cell]]:
    """Whether it is a plain function, and not a stat, a class or a stat's method."""
    owner = getattr(given, "__self__", given)
    return callable(given) and not isinstance(given, type) and not isinstance(owner, Expression)


def condition_of(given: ConditionLike[R]) -> Condition[R]:
    if is_function(given):
        return Condition(Truth((Call((), given),)), None, name_of(given))
    require_condition(given)
    return cast("Condition[R]", given)  # as was just checked


@overload
def terms_of(keys: "Columns[R]") -> list[Term[R]]: ...
@overload
def terms_of(keys: "Keys[R]") -> list[Term[R]]: ...
def terms_of(keys: "Keys[R]") -> list[Term[R]]:
    """One key or several, as terms. A name is a column."""
    if isinstance(keys, str | Term):
        return [column(keys) if isinstance(keys, str) else keys]
    if isinstance(keys, Fold):
        raise _is_a_fold(keys)
    if is_function(keys):
        return [stat(keys)]
    if not isinstance(keys, Sequence):
        raise FrozenropeError(f"A stat or a column's name is needed, not {keys!r:.40}.")
    return [term for key in keys for term in terms_of(key)]


def require_condition(condition: object) -> None:
    if not isinstance(condition, Condition):
        raise FrozenropeError(
            f"A condition is needed, such as stat >= 400, not {condition!r:.40}; "
            "for == and != write stat.eq(value) and ~stat.eq(value)."
        )


def _lagged(term: Term[R], n: int, by: Along[R], order: Along[R], gaps: Gaps | None) -> Described:
    if isinstance(n, bool) or not isinstance(steps := as_key(n), int):
        raise FrozenropeError(f"lag takes a whole number of steps, not {n!r}.")
    if gaps not in (None, *get_args(Gaps)):
        raise FrozenropeError(f"gaps is 'skip' or 'missing', not {gaps!r}.")
    name = f"{bracketed(term)} {abs(steps)} {'before' if steps >= 0 else 'after'}"
    return _ordered(partial(Lag, steps=steps, gaps=gaps), term, by, order, name)


def _ordered(
    window: Callable[[tuple[Node, ...], int, bool], Node],
    of: Expression[R],
    by: Along[R],
    order: Along[R],
    name: str,
) -> Described:
    ranks, keys = ([] if each is None else terms_of(each) for each in (order, by))
    node = window(tuple(each.node for each in (of, *ranks, *keys)), len(ranks), by is not None)
    return of_window(node, shared_subject(of, *ranks, *keys), name, of.style)


def _operand(value: object) -> AnyExpression:
    if isinstance(value, Quantity):
        return value
    if isinstance(value, Fold):
        raise _is_a_fold(value)
    if not isinstance(value, SupportsFloat) or getattr(value, "ndim", 0) > 0:
        hint = "; for a date, write datetime.date(2024, 7, 1)" if isinstance(value, str) else ""
        raise FrozenropeError(
            f"A stat combines with stats and numbers, not with {value!r:.40}{hint}."
        )
    return of_constant(value)


def comparand(value: object) -> AnyExpression:
    if isinstance(value, Valued) and not isinstance(value, Label):  # numbers or dates
        return value
    return of_constant(value) if isinstance(value, date | time) else _operand(value)


def _is_a_fold(fold: AnyExpression) -> FrozenropeError:
    return FrozenropeError(
        f"{fold.name} is a fold, which has one value for many rows; write .over(keys) to put it "
        "on each row, or .over() for the whole table's. In a summary, give its name in quotes."
    )


def _logical(sign: str, left: Condition[R], right: Condition[R]) -> Condition[R]:
    require_condition(left)
    require_condition(right)
    return Condition(*binary(sign, left, right))


def _interaction(left: Term[R], right: Term[R]) -> Interaction[R]:
    if not (isinstance(left, Term) and isinstance(right, Term)):
        raise FrozenropeError("A label is not a number; it multiplies only stats and other labels.")
    factors = [f for t in (left, right) for f in (t.factors if isinstance(t, Interaction) else [t])]
    is_of_labels = all(isinstance(each, Label) for each in factors)
    node = Product(tuple(each.node for each in factors), is_of_labels)
    kind = Crossed if is_of_labels else Interaction
    return kind(*binary("*", left, right)._replace(node=node), factors=tuple(factors))
