"""A stat of dates or times. It compares and subtracts, and has no other arithmetic."""

from __future__ import annotations

from collections.abc import Iterable
from datetime import date, time
from typing import Any, Generic, Never, SupportsFloat, TypeAlias, overload

from attrs import frozen
from typing_extensions import TypeVar

from frozenrope.core import FrozenropeError
from frozenrope.tables.expressions import Scope, rows_of_record
from frozenrope.tables.folds import Gaps, OfLabel
from frozenrope.tables.rows import Pair, subject_of
from frozenrope.tables.stats.stats import Along, Condition, Fold, Keys, Stat, Valued, comparand
from frozenrope.tables.stats.terms import Held, binary, described, of_pairs

R = TypeVar("R")
R_contra = TypeVar("R_contra", contravariant=True)
D_co = TypeVar("D_co", covariant=True, bound=date | time, default=date)

Moment: TypeAlias = "DateStat[R, date | time] | date | time | Stat[object]"
"""What a date compares with: another, or a column that may hold them."""


@frozen(repr=False, order=False)
class DateStat(Valued[R_contra], Generic[R_contra, D_co]):
    """A date, a date and time, or a time of day, for each record."""

    @overload
    def __call__(self, data: Held[R_contra], /) -> tuple[D_co | None, ...]: ...  # type: ignore[overload-overlap]  # a table must win over a record
    @overload
    def __call__(self, data: R_contra, /) -> D_co | None: ...
    def __call__(self, data: Held[R_contra] | R_contra, /) -> object:
        if isinstance(data, Held):
            return tuple(Scope(data._rows).cells(data._own(self).node))
        self.require_subject(subject_of(data))
        return Scope(rows_of_record(data, self.node)).cells(self.node)[0]

    @property
    def year(self: DateStat[R_contra, date]) -> Stat[R_contra]:
        return self._unchecked.year

    @property
    def month(self: DateStat[R_contra, date]) -> Stat[R_contra]:
        """From 1 to 12."""
        return self._unchecked.month

    @property
    def weekday(self: DateStat[R_contra, date]) -> Stat[R_contra]:
        """0 for Monday, to 6 for Sunday."""
        return self._unchecked.weekday

    @property
    def now(self) -> DateStat[Pair[R_contra], D_co]:
        """Its value in the first of two consecutive seasons."""
        return DateStat(*of_pairs(self, "now"))

    @property
    def next(self) -> DateStat[Pair[R_contra], D_co]:
        """Its value in the second of two consecutive seasons."""
        return DateStat(*of_pairs(self, "next"))

    def lag(
        self,
        n: int = 1,
        *,
        by: Along[R_contra] = None,
        order: Along[R_contra] = None,
        gaps: Gaps | None = None,
    ) -> DateStat[R_contra, D_co]:
        """Its value n rows or seasons before, as for a stat."""
        return _dated(self._unchecked.lag(n, by=by, order=order, gaps=gaps))

    def or_else(self, default: Moment[R_contra]) -> DateStat[R_contra, D_co]:
        """Its value, or the default where it is missing."""
        return _dated(self._unchecked.or_else(_moment(default)))

    def rank(self, *, by: Keys[R_contra] = (), descending: bool = True) -> Stat[R_contra]:
        """Its rank from the latest, as for a stat."""
        return self._unchecked.rank(by=by, descending=descending)

    def percentile(self, *, by: Keys[R_contra] = ()) -> Stat[R_contra]:
        """100 times the share of the other known rows in its group that are earlier."""
        return self._unchecked.percentile(by=by)

    def min(self) -> Fold[R_contra, D_co | None]:
        """The earliest of the rows that are known."""
        return _of_dates(self._unchecked.min())

    def max(self) -> Fold[R_contra, D_co | None]:
        """The latest of the rows that are known."""
        return _of_dates(self._unchecked.max())

    def first(self, *, order: Keys[R_contra] = ()) -> Fold[R_contra, D_co | None]:
        """The first known value, in an order or else in the table's."""
        return _of_dates(self._unchecked.first(order=order))

    def last(self, *, order: Keys[R_contra] = ()) -> Fold[R_contra, D_co | None]:
        """The last known value, in an order or else in the table's."""
        return _of_dates(self._unchecked.last(order=order))

    def eq(self, value: Moment[R_contra]) -> Condition[R_contra]:
        """Whether it equals a value. (`==` compares formulas.)"""
        return self._unchecked.eq(_moment(value))

    def is_in(self, values: Iterable[date | time]) -> Condition[R_contra]:
        """Whether it is one of these values."""
        return self._is_among(values)

    def between(self, low: Moment[R_contra], high: Moment[R_contra]) -> Condition[R_contra]:
        """Whether it is from `low` to `high`, both included."""
        return self._unchecked.between(_moment(low), _moment(high))

    def __lt__(self, other: Moment[R_contra]) -> Condition[R_contra]:
        return self._compared("<", other)

    def __le__(self, other: Moment[R_contra]) -> Condition[R_contra]:
        return self._compared("<=", other)

    def __gt__(self, other: Moment[R_contra]) -> Condition[R_contra]:
        return self._compared(">", other)

    def __ge__(self, other: Moment[R_contra]) -> Condition[R_contra]:
        return self._compared(">=", other)

    def __sub__(self, other: Moment[R_contra]) -> Stat[R_contra]:
        """The days between them."""
        return self._unchecked._operated("-", self, _moment(other))

    def __rsub__(self, other: Moment[R_contra]) -> Stat[R_contra]:
        return self._unchecked._operated("-", _moment(other), self)

    def _compared(self, sign: str, other: object) -> Condition[R_contra]:
        return Condition(*binary(sign, self, comparand(_moment(other))))

    @property
    def _unchecked(self) -> Stat[Any]:
        """As a column by name is, whose methods take dates too."""
        return Stat(*described(self))


def _moment(value: object) -> Any:  # as an unchecked stat's methods take it
    if isinstance(value, SupportsFloat) and type(value).__name__ != "datetime64":
        raise FrozenropeError(
            f"A date compares with dates, not with {value!r:.40}; write datetime.date(2024, 7, 1)."
        )
    return value


def _dated(stat: Stat[R]) -> DateStat[R, Never]:
    return DateStat(*described(stat))


def _of_dates(fold: Fold[R]) -> Fold[R, None]:
    return Fold(*described(fold)._replace(node=OfLabel((fold.node,))), kind=DateStat)


Dates: TypeAlias = DateStat[R, date | time]
"""A stat of dates or of times."""
