"""Stats, labels, conditions and folds: the typed values that users write formulas with.

    Expression
    ├── Term                      has a value for each row
    │   ├── Valued                can be compared with a value
    │   │   ├── Quantity          is a number, and has arithmetic
    │   │   │   ├── Stat
    │   │   │   └── Condition
    │   │   ├── DateStat          (in `dates.py`)
    │   │   └── Label             (also a Factor)
    │   └── Factor                makes several columns in a model
    │       └── Interaction
    │           └── Crossed       (also a Label)
    └── Fold                      has one value for many rows

The methods only check their arguments, and build a formula and a name. The layers below evaluate.

These classes share one file because each builds the others at run time: a stat compares to give a
condition, a condition counts to give a fold, and a fold `over` some keys gives a stat again.
"""

# The overloads here overlap only for an expression that applies to any record, such as a `column`.
# When that is called, a table must match before a record does. When it is combined with another
# expression, the result must take the other's record type.
# mypy: disable-error-code="overload-overlap"
from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import date, time
from functools import partial
from numbers import Real
from typing import (
    TYPE_CHECKING,
    Any,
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
    CheckedBoolean,
    ColumnNode,
    Contains,
    DatePart,
    DictionaryLookup,
    Includes,
    Member,
    Missing,
    Node,
    Product,
    Scope,
    Substring,
    column_node,
    function_name,
    named,
    rows_of_record,
)
from frozenrope.tables.folds import (
    ALWAYS,
    Average,
    Count,
    DistinctCount,
    Extreme,
    FirstOrLast,
    Gaps,
    LabelResult,
    Lag,
    MappedResult,
    Moving,
    Over,
    Quantile,
    Rank,
    Refused,
    StandardDeviation,
    make_pair,
    pooled_fold,
    restrict_fold,
    results_of,
    total_of,
)
from frozenrope.tables.rows import (
    BadCell,
    Cell,
    Key,
    Pair,
    as_innings,
    as_key,
    has_only_counts,
    parsed_if_date,
    series_of_cells,
    subject_of,
)
from frozenrope.tables.stats.expression import (
    COMPARISON,
    AnyExpression,
    Expression,
    ExpressionFields,
    binary,
    bracketed,
    constant_expression,
    fields_of,
    named_window,
    on_pair_side,
    rounded_to,
    shared_subject,
    unary,
    with_default,
)
from frozenrope.tables.stats.operators import Arithmetic
from frozenrope.tables.stats.sources import Held, Source

# `dates.py` imports this file, and this import back is for the type checker alone. The two types
# refer to each other: a date's `max()` is a `Fold`, whose `over()` is a `DateStat`. So `Fold`'s
# overloads must name that class. At run time, a fold carries the class to build in its `kind`.
if TYPE_CHECKING:
    from frozenrope.tables.stats.dates import DateStat

R = TypeVar("R")
R_contra = TypeVar("R_contra", contravariant=True)
T_co = TypeVar("T_co", covariant=True)
V_co = TypeVar("V_co", covariant=True)
K_co = TypeVar("K_co", covariant=True, default=Cell)
A_co = TypeVar("A_co", covariant=True, default=float)
B = TypeVar("B")

# The start of any text that could stand for a number or a truth, such as "-1.5" or "True".
NUMERAL_OR_TRUTH = re.compile(r"(?i)[-+.\d]|true$|false$")


class Several(Protocol[T_co]):
    """A list or a tuple, but not a `str`, whose `__contains__` takes only text."""

    def __iter__(self) -> Iterator[T_co]: ...
    def __contains__(self, item: object, /) -> bool: ...


class Values(Protocol[T_co, V_co]):
    """A dictionary. Unlike `Mapping`, it is covariant in its keys."""

    def items(self) -> Iterable[tuple[T_co, V_co]]: ...


Operand: TypeAlias = "Quantity[R] | float"
"""What arithmetic takes: a stat, a condition or a number."""


@frozen(repr=False, order=False)
class Term(Expression[R_contra]):
    """Anything that has a value for each record: a `Stat`, `Label`, `Condition` or `DateStat`.

    A term is an immutable formula, and holds no data. Use this class in annotations, for a function
    that takes any kind of term. `Term[TeamSeason]` applies to teams' seasons, and a type checker
    rejects it on a table of batters.

    A type checker's messages may name two classes that lie between this one and those four. A
    `Quantity` is a stat or a condition, and a `Valued` is any of the four.

    Examples:
        >>> terms: list[Term[TeamSeason]] = [Team.ops, Team.league, Team.wins > 90]
        >>> [term.name for term in terms]
        ['OPS', 'league', 'wins > 90']
    """

    def named(self, name: str) -> Self:
        """Return the same formula under another name, which tables, models and plots will print.

        Args:
            name: The new name. It is also the name of the column that `select` or `with_columns`
                makes.

        Examples:
            >>> power = (Team.home_runs / Team.hits).named("HR per hit")
            >>> teams(2014).top(2, power).select(Team.name, power)
            2 rows: 2014, AL and NL; highest 2 by HR per hit
            name               HR per hit
            Baltimore Orioles    0.147141
            Houston Astros       0.123766
        """
        renamed = super().named(name)
        return evolve(renamed, node=named(self._node, renamed.name))

    def is_missing(self) -> Condition[R_contra]:
        """Return the condition that the value is unknown. The condition itself is never unknown.

        For the rows on which the value is known, write `~stat.is_missing()`.

        Examples:
            >>> len(teams(2016, 2017).where(Team.payroll.is_missing()))
            30
        """
        return self._condition_from(Missing((self._node,)), "is missing")

    def distinct(self) -> Fold[R_contra]:
        """Return the fold that counts how many different values there are.

        Unknown values are left out, so the count is 0 if none is known.

        Examples:
            >>> Team.franchise.distinct()(teams(1960, 1969))
            24.0
        """
        return Fold(
            DistinctCount((ALWAYS, self._node)), self._subject, f"distinct {bracketed(self)}"
        )

    def _first_or_last(self, end: str, order: Keys[R_contra]) -> ExpressionFields:
        """Return the fields of the fold that takes the "first" or the "last" known value."""
        keys = terms_of(order)
        reducer = FirstOrLast((ALWAYS, self._node, *(key._node for key in keys)), end == "last")
        node = reducer if isinstance(self, Quantity) else LabelResult((reducer,))
        name = f"{end} {bracketed(self)}"
        return ExpressionFields(node, shared_subject(self, *keys), name, style=self._style)

    def _condition_from(self, node: Node, words: str) -> Condition[R_contra]:
        """Return a test of this term as a condition, whose name is this one's and then `words`."""
        return Condition(node, self._subject, f"{self.name} {words}", tightness=COMPARISON)

    def _evaluate_record(self, record: object) -> float:
        self._require_subject(subject_of(record))
        value = self._node.evaluate_record(record)
        return value if math.isfinite(value) else math.nan

    def _evaluate_table(self, table: Held[R_contra]) -> Vector:
        return read_only(Scope(table._rows).numbers(table._accept(self)._node))


@frozen(repr=False, order=False)
class Valued(Term[R_contra]):
    """A term whose values can be compared, which gives a condition."""

    def _to_key(self, value: object) -> Key:
        """Return a value to compare this term with, or raise an error if it could never be equal.

        A record's number is never a word. A column of any row may turn out to hold text.
        """
        is_word = isinstance(value, str) and not NUMERAL_OR_TRUTH.match(value)
        if is_word and isinstance(self, Quantity) and self._subject is not None:
            raise FrozenropeError(f"{self.name} is a number, so it is never {value!r:.40}.")
        key = as_key(value)
        return as_innings(key) if self._style == "innings" and isinstance(key, float) else key

    def _equals(self, value: object) -> Condition[Never]:
        if isinstance(value, Term):
            return Condition(*binary("=", self, value))
        return self._condition_from(
            Member((self._node,), (self._to_key(value),)), f"= {show(value)}"
        )

    def _is_among(self, values: Iterable[object]) -> Condition[R_contra]:
        keys = tuple(map(self._to_key, (values,) if isinstance(values, str) else values))
        return self._condition_from(
            Member((self._node,), keys), f"is among {listed(map(show, keys))}"
        )

    def contains(self, text: str) -> Condition[R_contra]:
        """Return the condition that the value, as text, has this text in it.

        Args:
            text: The text to look for. Its letter case must match, and it is not a pattern.

        Examples:
            >>> teams(2024).where(Team.name.contains("Sox")).labels
            ('2024 Boston Red Sox', '2024 Chicago White Sox')
        """
        return self._condition_from(Contains((self._node,), str(text)), f"contains {text}")

    @overload
    def map(self, values: Values[Key, float | date | time | None]) -> Stat[R_contra]: ...
    @overload
    def map(self, values: Values[Key, Cell]) -> Label[R_contra]: ...
    def map(self, values: Values[Key, Cell]) -> Term[R_contra]:
        """Return a label or a stat that replaces each value with its entry in a dictionary.

        A value that has no entry becomes unknown; add `.or_else(default)` to fill those in. The
        result is a `Label` if the entries are text, and a `Stat` if they are numbers or dates. To
        apply a function instead, use `stat`.

        Args:
            values: A dictionary from the old values to the new ones.

        Raises:
            FrozenropeError: If the new values are of unlike kinds, such as text and numbers.

        Examples:
            >>> family = category("pitch").map({"FF": "fastball", "SI": "fastball"})
            >>> family(from_frame({"pitch": ["FF", "SL", "SI"]}))
            ('fastball', None, 'fastball')
        """
        if not isinstance(values, Mapping):
            raise FrozenropeError("map takes a dictionary; for a function, use stat(function).")
        try:
            cells = series_of_cells(list(values.values()))
        except BadCell as bad:
            raise FrozenropeError(f"One of map's values is {bad}.") from None
        node = DictionaryLookup((self._node,), tuple(map(self._to_key, values)), tuple(cells))
        term_class = Label if cells.dtype == pl.String else Stat
        return term_class(node, self._subject, f"mapped {bracketed(self)}")

    def slice(self, start: int | None, stop: int | None = None) -> Label[R_contra, str | None]:
        """Return a label of a part of the value's text, as Python's `text[start:stop]` gives.

        Args:
            start: The position of the first character, counting from 0, or `None` for the
                beginning. A negative position counts from the end.
            stop: The position just after the last character, or `None` for the end.

        Examples:
            >>> column("game").slice(0, 3)(from_frame({"game": ["BOS202404090", "NYA202404050"]}))
            ('BOS', 'NYA')
        """
        if not all(index is None or isinstance(index, int) for index in (start, stop)):
            raise FrozenropeError(f"slice takes whole numbers, not {start!r:.20} and {stop!r:.20}.")
        name = f"{bracketed(self)}[{start or ''}:{'' if stop is None else stop}]"
        return Label(Substring((self._node,), start, stop), self._subject, name)


@frozen(repr=False, order=False)
class Quantity(
    Valued[R_contra],
    Arithmetic["Quantity[R_contra] | float", "Stat[R_contra]"],
):
    """A number for each record: a stat, or a condition as 1 and 0."""

    def _apply_operator(self, sign: str, left: object, right: object) -> Stat[R_contra]:
        if sign == "*" and isinstance(right, Factor):
            return NotImplemented  # type: ignore[no-any-return]  # Python then tries Factor.__rmul__
        convert = to_comparand if sign == "-" else _to_operand  # dates can be subtracted
        return Stat(*binary(sign, convert(left), convert(right)))

    if TYPE_CHECKING:

        @property
        def _value_type(self) -> float: ...

    def __neg__(self) -> Stat[R_contra]:
        return Stat(*unary("negate", self))

    @overload
    def eq(self: Quantity[object], value: Valued[R]) -> Condition[R]: ...
    @overload
    def eq(self: Quantity[object], value: Key) -> Condition[object]: ...
    @overload
    def eq(self, value: Operand[R_contra] | Valued[R_contra]) -> Condition[R_contra]: ...
    def eq(self, value: Key | Valued[Any]) -> Condition[Never]:
        """Return the condition that it equals a value, or another stat on the same row.

        Use this in place of `==`, which compares the two formulas, so that stats can be a
        dictionary's keys. For "not equal", write `~stat.eq(value)`. The condition is unknown where
        either side is.

        Args:
            value: A number or a stat. A `column` may also be compared with text or a date.

        Raises:
            FrozenropeError: If a record's stat is compared with a word, which it could never equal.

        Examples:
            >>> teams(2024).where(Team.wins.eq(Team.losses)).labels
            ('2024 Boston Red Sox',)
        """
        return self._equals(value)

    @overload
    def is_in(self: Quantity[object], values: Iterable[Key]) -> Condition[object]: ...
    @overload
    def is_in(self, values: Iterable[float]) -> Condition[R_contra]: ...
    def is_in(self, values: Iterable[Key]) -> Condition[R_contra]:
        """Return the condition that it equals one of some values. It is unknown where the stat is.

        Args:
            values: Numbers. For a `column`, they may also be text or dates.

        Raises:
            FrozenropeError: If a record's stat is compared with a word, which it could never equal.

        Examples:
            >>> len(teams(2010, 2019).where(Team.year.is_in([2012, 2016])))
            60
        """
        return self._is_among(values)

    def total(self) -> Fold[R_contra]:
        """Return the fold that adds it up.

        The total is unknown if the value is unknown on any row, since a sum that skipped those rows
        would look complete and be too low. For the total of the known rows, write
        `stat.total().where(~stat.is_missing())`. The total of no rows is 0.

        By team or league, the total of a count credits each of a traded player's stints to its own
        team.

        Examples:
            >>> Team.home_runs.total()(teams(2019))
            6776.0
        """
        return self._fold_from(total_of(self._node), "total")

    def first(self, *, order: Keys[R_contra] = ()) -> Fold[R_contra]:
        """Return the fold that takes its first known value.

        A row whose value or order is unknown is left out, and the result is unknown if no row is
        left. Rows that tie in `order` keep the table's order.

        Args:
            order: The key or keys that put the rows in order, lowest first. By default, it is the
                table's order.

        Raises:
            FrozenropeError: When the fold is run, if `order` holds dates as text that would sort
                wrongly, such as `Jul 1`.

        Examples:
            >>> Team.wins.first(order=Team.year)(teams(1962, 1969).find("Mets"))
            40.0
        """
        return Fold(*self._first_or_last("first", order))

    def last(self, *, order: Keys[R_contra] = ()) -> Fold[R_contra]:
        """Return the fold that takes its last known value. `Stat.first` has the rules.

        Args:
            order: The key or keys that put the rows in order. By default, it is the table's order.

        Examples:
            >>> Team.wins.last(order=Team.year)(teams(1962, 1969).find("Mets"))
            100.0
        """
        return Fold(*self._first_or_last("last", order))

    @overload
    def average(self: Quantity[object], weights: Quantity[R]) -> Fold[R]: ...
    @overload
    def average(self, weights: Quantity[R_contra] | str | None = None) -> Fold[R_contra]: ...
    def average(self, weights: Quantity[Never] | str | None = None) -> Fold[Never]:
        """Return the fold that takes the mean of its known values.

        Without weights, every row counts alike, so a batter with three at-bats counts as much as a
        regular. For the rate of a whole group, such as a league's batting average, use
        `Stat.pooled`.

        Args:
            weights: A stat or a column's name that says how much each row counts. A row whose
                weight is unknown is left out.

        Raises:
            FrozenropeError: When the fold is run, if a weight is negative.

        Examples:
            >>> round(Batter.age.average()(batters(2024)), 1)
            28.2
            >>> round(Batter.age.average(weights=Batter.plate_appearances)(batters(2024)), 1)
            27.9
        """
        weight_terms = [] if weights is None else [_to_operand(term) for term in terms_of(weights)]
        node = Average((ALWAYS, self._node, *(term._node for term in weight_terms)))
        name = f"{'weighted ' if weight_terms else ''}average {bracketed(self)}"
        return Fold(node, shared_subject(self, *weight_terms), name, style=self._averaged_style)

    def cumulative(
        self, *, by: Along[R_contra] = None, order: Along[R_contra] = None
    ) -> Stat[R_contra]:
        """Return a stat of its running total, such as a player's career home runs so far.

        It is short for `stat.total().running()`, and `Fold.running` has the rules. After a row
        whose value is unknown, the rest of that series is unknown.

        Args:
            by: The key or keys whose values make a series. In a bundled table, the default is the
                player or the franchise.
            order: The key or keys that put each series in order. In a bundled table, the default is
                the year. A table of your own needs this argument.

        Examples:
            >>> Batter.home_runs.cumulative()(batters(2016, 2019).find("Aaron Judge"))
            array([  4.,  56.,  83., 110.])
        """
        return self.total().running(by=by, order=order).named(f"cumulative {bracketed(self)}")

    def _fold_from(self, node: Node, word: str, style: Style | None = None) -> Fold[R_contra]:
        """Return a reduction of this stat as a fold, whose name is `word` and then this one's."""
        return Fold(node, self._subject, f"{word} {bracketed(self)}", style=style or self._style)

    @property
    def _averaged_style(self) -> Style:
        """The style in which its average prints, which is no longer whole or in whole thirds."""
        return "general" if self._style in ("whole", "innings") else self._style


@frozen(repr=False, order=False)
class Stat(Quantity[R_contra]):
    """A number for each record, such as `Batter.woba`, or any formula made from such numbers.

    A stat is an immutable formula, and holds no data. The bundled ones are in `Team`, `Batter` and
    `Pitcher`. `column`, `stat` and the fields of a `Record` make others. A `Stat[TeamSeason]`
    applies to teams' seasons, and a type checker rejects it on batters.

    **Operators**

    - `stat(table)` gives a read-only array of floats, with one for each row, and `stat(record)`
      gives one float.
    - `+`, `-`, `*`, `/`, `//`, `%`, `**`, `abs` and `round` combine stats and numbers into a new
      stat, and so do `log`, `exp`, `sqrt`, `sin`, `cos`, `atan2` and `when`. The new stat is named
      for its formula, until `named` gives it another name.
    - `<`, `<=`, `>` and `>=` give a `Condition`. For equality use `eq`, because `==` asks whether
      two stats are the same formula.
    - If `a` and `b` are each a `column` of dates, `a - b` is the number of days from `b` to `a`.
    - A stat times a `Label` is an interaction, which gives a model a slope for each level.

    Methods such as `total`, `average` and `pooled` give a `Fold`, which has one result for many
    rows. Methods such as `lag` and `rank` give a window function, which is a stat whose value on
    one row depends on other rows.

    **Unknown values**

    An unknown value is NaN, and any arithmetic that uses it is unknown too. An infinite result, as
    from dividing by 0, also counts as unknown.

    **Asking "what if"**

    A bundled record holds some figures that were worked out from its counts, such as wOBA's
    numerator, so `attrs.evolve` refuses to change those counts. Write the change as a stat instead,
    such as `(Team.hits + 100) / Team.at_bats`.

    Raises:
        FrozenropeError: If stats of different record types are combined, or a stat is called on
            rows of another type. If innings are compared with a number such as 6.2, which could be
            a decimal or thirds; write `6 + 2/3`.

    Examples:
        >>> extra_base_hits = Team.doubles + Team.triples + Team.home_runs
        >>> extra_base_hits(teams(2024).find("Dodgers", "White Sox"))
        array([550., 368.])
        >>> round(Team.ops(teams(2024)[0]), 3)
        0.777
    """

    @overload
    def __call__(self, data: Held[R_contra], /) -> Vector: ...
    @overload
    def __call__(self, data: R_contra, /) -> float: ...
    def __call__(self, data: Held[R_contra] | R_contra, /) -> Vector | float:
        return self._evaluate_table(data) if isinstance(data, Held) else self._evaluate_record(data)

    @property
    def now(self) -> Stat[Pair[R_contra]]:
        """Its value in the earlier of two consecutive seasons, as a stat of a `Pair`.

        `Table.consecutive` makes a table of such pairs.

        Examples:
            >>> Team.wins.now(teams(2023, 2024).find("Royals").consecutive())
            array([56.])
        """
        return Stat(*on_pair_side(self, "now"))

    @property
    def next(self) -> Stat[Pair[R_contra]]:
        """Its value in the later of two consecutive seasons, as a stat of a `Pair`.

        `Table.consecutive` makes a table of such pairs.

        Examples:
            >>> gain = Team.wins.next - Team.wins.now
            >>> gain(teams(2023, 2024).find("Royals").consecutive())
            array([30.])
        """
        return Stat(*on_pair_side(self, "next"))

    def lag(
        self,
        n: int = 1,
        *,
        by: Along[R_contra] = None,
        order: Along[R_contra] = None,
        gaps: Gaps | None = None,
    ) -> Stat[R_contra]:
        """Return a stat of its value `n` steps earlier, such as the same player's last season.

        In a bundled table of seasons, it is the same player's or franchise's value `n` years
        before, and is unknown if the table has no such season. In a table of your own, say which
        rows make a series with `by`, and give their `order`. A row whose key or order is unknown
        gets an unknown value.

        A step can be counted in two ways. A lag *by value* counts units of the order, so the lag of
        2014 is 2013, and is unknown if there is no row for 2013. A lag *by rows* takes the row
        before, however long ago that was. Unless `gaps` chooses, the order decides:

        - Years go by value.
        - Dates, text and an order of several keys go by rows.
        - Other numbers, such as game numbers, must have no gaps, so that both ways agree.

        This is a window function, so it sees only the rows of the table that it is used on. To keep
        its values when you filter, store it first with `Table.with_columns`. `Fold.over` has the
        rules for windows.

        Args:
            n: How many steps to go back. A negative number looks ahead.
            by: The key or keys whose values make a series. In a bundled table, the default is the
                player or the franchise. In your own, all the rows are one series by default.
            order: The key or keys that put each series in order. In a bundled table of seasons, the
                default is the year. A table of your own needs this argument.
            gaps: "skip" to go by rows, or "missing" to go by value. "missing" needs an order of one
                key, which holds whole numbers or dates.

        Raises:
            FrozenropeError: When the stat is used, if two rows of a series tie in the order, since
                neither comes first. If the table has no order of its own and `order` is not given.
                If the order skips a number, as games 1, 2 and 4 do, and `gaps` is not given. (Years
                may skip.)

        Examples:
            >>> Team.wins.lag(1)(teams(2022, 2024).find("Royals"))
            array([nan, 65., 56.])
            >>> innings = from_frame({"inning": [1, 2, 4], "runs": [3, 1, 2]})
            >>> column("runs").lag(1, order="inning", gaps="skip")(innings)
            array([nan,  3.,  1.])
            >>> column("runs").lag(1, order="inning", gaps="missing")(innings)
            array([nan,  3., nan])
        """
        return Stat(*_lag_window(self, n, by, order, gaps))

    @overload
    def or_else(self: Stat[object], default: Quantity[R]) -> Stat[R]: ...
    @overload
    def or_else(self, default: Operand[R_contra]) -> Stat[R_contra]: ...
    @overload
    def or_else(self: Stat[object], default: date | time) -> Stat[object]: ...
    def or_else(self, default: Operand[Never] | date | time) -> Stat[Never]:
        """Return a stat that has this one's value, or a default where that is unknown.

        Args:
            default: A number, or another stat. For a `column` of dates, it may be a date.

        Examples:
            >>> column("SF").or_else(0)(from_frame({"SF": [4, None, 7]}))
            array([4., 0., 7.])
        """
        return Stat(*with_default(self, to_comparand(default)))

    def clip(
        self, low: Operand[R_contra] | None = None, high: Operand[R_contra] | None = None
    ) -> Stat[R_contra]:
        """Return a stat that has this one's value, but held between two limits.

        A value below `low` becomes `low`, and one above `high` becomes `high`. An unknown value
        stays unknown.

        Args:
            low: The lowest value allowed, as a number or a stat, or `None` for no limit.
            high: The highest value allowed, as a number or a stat, or `None` for no limit.

        Raises:
            FrozenropeError: If both limits are numbers, and `low` is above `high`.

        Examples:
            >>> column("margin").clip(-5, 5)(from_frame({"margin": [-9, 2, 14]}))
            array([-5.,  2.,  5.])
        """
        bounds = {"at least": low, "at most": high}  # each key is an operator, and a phrase
        limits = {word: _to_operand(bound) for word, bound in bounds.items() if bound is not None}
        if isinstance(low, SupportsFloat) and isinstance(high, SupportsFloat) and low > high:
            raise FrozenropeError(f"clip's low, {low}, is above its high, {high}.")
        node = self._node
        for word, limit in limits.items():
            node = Apply((node, limit._node), word)
        name = ", ".join([self.name, *(f"{word} {limit.name}" for word, limit in limits.items())])
        subject = shared_subject(self, *limits.values())
        return Stat(node, subject, name, style=self._style, tightness=COMPARISON)

    @overload
    def between(self, low: Operand[R_contra], high: Operand[R_contra]) -> Condition[R_contra]: ...
    @overload
    def between(
        self: Stat[object], low: date | time | str, high: date | time | str
    ) -> Condition[object]: ...
    def between(
        self,
        low: Operand[R_contra] | date | time | str,
        high: Operand[R_contra] | date | time | str,
    ) -> Condition[R_contra]:
        """Return the condition that it is from `low` to `high`, with both ends included.

        Args:
            low: The low end, as a number or a stat. For a `column` of dates, it may be a date, or
                text such as "2024-07-01".
            high: The high end, in the same form.

        Raises:
            FrozenropeError: If both ends are plain numbers or dates, and `low` is above `high`.

        Examples:
            >>> len(batters(2024).where(Batter.age.between(20, 22)))
            57
        """
        lower = to_comparand(low)
        upper = to_comparand(high)
        _require_in_order(parsed_if_date(low), parsed_if_date(high))
        is_high_enough = Condition[R_contra](*binary(">=", self, lower))
        is_low_enough = Condition[R_contra](*binary("<=", self, upper))
        is_between = is_high_enough & is_low_enough
        name = f"{self.name} is between {lower.name} and {upper.name}"
        return Condition(is_between._node, is_between._subject, name, tightness=COMPARISON)

    @property
    def month(self: Stat[object]) -> Stat[object]:
        """The month of a `column` of dates, from 1 to 12, as a stat.

        Raises:
            FrozenropeError: When the stat is used, if the column doesn't hold dates.

        Examples:
            >>> column("day").month(from_frame({"day": ["2024-03-28", "2024-09-29"]}))
            array([3., 9.])
        """
        return Stat(DatePart((self._node,), "month"), self._subject, "month")

    @property
    def year(self: Stat[object]) -> Stat[object]:
        """The year of a `column` of dates, as a stat.

        Raises:
            FrozenropeError: When the stat is used, if the column doesn't hold dates.

        Examples:
            >>> column("day").year(from_frame({"day": ["2024-03-28", "2024-09-29"]}))
            array([2024., 2024.])
        """
        return Stat(DatePart((self._node,), "year"), self._subject, "year")

    @property
    def weekday(self: Stat[object]) -> Stat[object]:
        """The weekday of a `column` of dates, from 0 for Monday to 6 for Sunday, as a stat.

        Raises:
            FrozenropeError: When the stat is used, if the column doesn't hold dates.

        Examples:
            >>> column("day").weekday(from_frame({"day": ["2024-03-28", "2024-09-29"]}))
            array([3., 6.])
        """
        return Stat(DatePart((self._node,), "weekday"), self._subject, "weekday")

    def rank(self, *, by: Keys[R_contra] = (), descending: bool = True) -> Stat[R_contra]:
        """Return a stat of each row's rank, in which the highest value is 1.

        Rows that tie share the best rank, as in 1, 2, 2, 4. A row whose value or key is unknown has
        no rank, and doesn't affect the others. This is a window function; see `Fold.over` for the
        rows that it sees.

        Args:
            by: The key or keys whose values make the groups to rank within. By default, the whole
                table is one group.
            descending: Whether the highest value is 1. Pass `False` for a stat such as ERA.

        Examples:
            >>> teams(2024).where(Team.runs.rank(by=Team.league).eq(1)).labels
            ('2024 Arizona Diamondbacks', '2024 New York Yankees')
        """
        word = "rank" if descending else "rank from lowest"
        return self._rank_window(partial(Rank, descending=bool(descending)), by, word)

    def percentile(self, *, by: Keys[R_contra] = ()) -> Stat[R_contra]:
        """Return a stat of the percentage of the other rows that have a lower value.

        This is the percentile rank. It is 0 for the lowest value, and 100 for a highest value that
        no other row ties. Only rows with a known value count, and a row that is alone in its group
        has no percentile. This is a window function; see `Fold.over` for the rows that it sees.

        Args:
            by: The key or keys whose values make the groups to compare within. By default, the
                whole table is one group.

        Examples:
            >>> column("speed").percentile()(from_frame({"speed": [88, 91, 91, 95, 99]}))
            array([  0.,  25.,  25.,  75., 100.])
        """
        return self._rank_window(
            partial(Rank, descending=False, as_percentile=True), by, "percentile"
        )

    def _rank_window(
        self, window: Callable[[tuple[Node, ...]], Node], by: Keys[R_contra], word: str
    ) -> Stat[R_contra]:
        """Return a rank or a percentile as a stat. `window` makes its node from its operands."""
        keys = terms_of(by)
        within = f" in {listed(key.name for key in keys)}" if keys else ""
        node = window((self._node, *(key._node for key in keys)))
        name = f"{bracketed(self)} {word}{within}"
        return Stat(*named_window(node, shared_subject(self, *keys), name))

    @overload
    def __sub__(self, other: Operand[R_contra]) -> Stat[R_contra]: ...
    @overload
    def __sub__(self: Stat[object], other: date | time | str) -> Stat[object]: ...
    def __sub__(self, other: object) -> Stat[R_contra]:
        return self._apply_operator("-", self, other)

    @overload
    def __rsub__(self, other: Operand[R_contra]) -> Stat[R_contra]: ...
    @overload
    def __rsub__(self: Stat[object], other: date | time | str) -> Stat[object]: ...
    def __rsub__(self, other: object) -> Stat[R_contra]:
        return self._apply_operator("-", other, self)

    def pooled(self) -> Fold[R_contra]:
        """Return the fold that works out this rate from its summed counts, as a league's rate is.

        It adds up each count in the formula, and then applies the formula to the totals. So a
        league's OBP is all its times on base over all its chances, and each player counts in
        proportion to his playing time. `average` would count every player alike.

        A row on which any of a rate's counts is unknown is left out of all of them. A part such as
        `home_runs.clip(high=20)` is worked out on each row before it is added up. By team or
        league, each of a traded player's stints is credited to its own team.

        Raises:
            FrozenropeError: If the formula is not made of counts, as `age` is not, or it adds a
                rate to a count. Use `average` with `weights` for those.

        Examples:
            >>> round(Batter.avg.pooled()(batters(2024)), 3)
            0.243
            >>> round(Batter.avg.average()(batters(2024)), 3)
            0.221
        """
        node = pooled_fold(self._node, self.name, has_only_counts(self._subject))
        return self._fold_from(node, "pooled")

    def median(self) -> Fold[R_contra]:
        """Return the fold that takes the median, or middle value, of its known values.

        With an even number of values, it is halfway between the middle two.

        Examples:
            >>> Team.wins.median()(teams(2024))
            83.0
        """
        return self._fold_from(Quantile((ALWAYS, self._node), 0.5), "median", self._averaged_style)

    def quantile(self, q: float) -> Fold[R_contra]:
        """Return the fold that takes the value below which a given share of the known values lie.

        It interpolates linearly between neighbouring values, as NumPy and R do by default.

        Args:
            q: The share, from 0 to 1. For example, 0.9 gives the 90th percentile.

        Raises:
            FrozenropeError: If `q` is not from 0 to 1.

        Examples:
            >>> round(Team.wins.quantile(0.9)(teams(2024)), 1)
            93.1
        """
        if not 0 <= q <= 1:
            raise FrozenropeError(f"q must be from 0 to 1, such as 0.9, not {q!r}.")
        node = Quantile((ALWAYS, self._node), float(q))
        return self._fold_from(node, f"{q:g} quantile of", self._averaged_style)

    def standard_deviation(self) -> Fold[R_contra]:
        """Return the fold that measures how far its known values typically lie from their mean.

        This is the sample standard deviation, which divides by n − 1. It is unknown if fewer than
        two values are known.

        Examples:
            >>> round(Team.wins.standard_deviation()(teams(2024)), 1)
            12.5
        """
        node = StandardDeviation((ALWAYS, self._node))
        return self._fold_from(node, "standard deviation of", "general")

    def min(self) -> Fold[R_contra]:
        """Return the fold that takes the least of its known values.

        For the row that has that value, use `Table.bottom`.

        Examples:
            >>> Team.wins.min()(teams(2024))
            41.0
        """
        return self._fold_from(Extreme((ALWAYS, self._node), "min"), "min")

    def max(self) -> Fold[R_contra]:
        """Return the fold that takes the greatest of its known values.

        For the row that has that value, use `Table.top`.

        Examples:
            >>> Batter.home_runs.max()(batters(2001))
            73.0
        """
        return self._fold_from(Extreme((ALWAYS, self._node), "max"), "max")

    def __abs__(self) -> Stat[R_contra]:
        return Stat(*unary("abs", self))

    def __round__(self, ndigits: int = 0) -> Stat[R_contra]:
        return Stat(*rounded_to(self, ndigits))

    @overload
    def __lt__(self, other: Operand[R_contra]) -> Condition[R_contra]: ...
    @overload
    def __lt__(self: Stat[object], other: date | time | str) -> Condition[object]: ...
    def __lt__(self, other: object) -> Condition[R_contra]:
        return Condition(*binary("<", self, to_comparand(other)))

    @overload
    def __le__(self, other: Operand[R_contra]) -> Condition[R_contra]: ...
    @overload
    def __le__(self: Stat[object], other: date | time | str) -> Condition[object]: ...
    def __le__(self, other: object) -> Condition[R_contra]:
        return Condition(*binary("<=", self, to_comparand(other)))

    @overload
    def __gt__(self, other: Operand[R_contra]) -> Condition[R_contra]: ...
    @overload
    def __gt__(self: Stat[object], other: date | time | str) -> Condition[object]: ...
    def __gt__(self, other: object) -> Condition[R_contra]:
        return Condition(*binary(">", self, to_comparand(other)))

    @overload
    def __ge__(self, other: Operand[R_contra]) -> Condition[R_contra]: ...
    @overload
    def __ge__(self: Stat[object], other: date | time | str) -> Condition[object]: ...
    def __ge__(self, other: object) -> Condition[R_contra]:
        return Condition(*binary(">=", self, to_comparand(other)))

    def __and__(self, other: Never) -> NoReturn:
        """Raise an error. Python reads `a > 1 & b > 2` as `a > (1 & b) > 2`, which leads here."""
        raise FrozenropeError("& and | bind before < and >, so write (a > 1) & (b > 2).")

    __rand__ = __or__ = __ror__ = __and__


@frozen(repr=False, order=False)
class Condition(Quantity[R_contra]):
    """A test that is true, false or unknown for each record, such as `Batter.age > 30`.

    Comparing a stat makes one, and so do methods such as `eq`, `between`, `is_in`, `contains` and
    `is_missing`. `Table.where` keeps the rows that meet it.

    **Operators**

    - `a & b` means and, `a | b` means or, and `~a` means not. Put each comparison in brackets, as
      in `(x > 1) & (y > 2)`, because Python applies `&` and `|` before `>`.
    - In arithmetic, a condition is 1 where it is true and 0 where it is false.
    - `condition(record)` gives `True`, `False`, or `None` for unknown. `condition(table)` gives an
      array of 1, 0 and NaN.

    A comparison with an unknown value is unknown, and so is its opposite. As in SQL, `a & b` is
    false if either is false, and `a | b` is true if either is true, even if the other is unknown.

    Raises:
        FrozenropeError: If it is used with Python's `and`, `or`, `not` or `if`, or in a chain such
            as `1 < x < 9`. Those need one answer, and a condition has one for each row.

    Examples:
        >>> forty_forty = (Batter.home_runs >= 40) & (Batter.stolen_bases >= 40)
        >>> batters(2023, 2024).where(forty_forty).labels
        ('2023 Ronald Acuña', '2024 Shohei Ohtani')
    """

    @overload
    def __call__(self, data: Held[R_contra], /) -> Vector: ...
    @overload
    def __call__(self, data: R_contra, /) -> bool | None: ...
    def __call__(self, data: Held[R_contra] | R_contra, /) -> Vector | bool | None:
        if isinstance(data, Held):
            return self._evaluate_table(data)
        truth = self._evaluate_record(data)
        return None if math.isnan(truth) else truth == 1

    @property
    def now(self) -> Condition[Pair[R_contra]]:
        """Whether it holds in the earlier of two consecutive seasons, as a condition of a `Pair`.

        Examples:
            >>> len(teams(2023, 2024).consecutive().where(Team.made_playoffs.now))
            12
        """
        return Condition(*on_pair_side(self, "now"))

    @property
    def next(self) -> Condition[Pair[R_contra]]:
        """Whether it holds in the later of two consecutive seasons, as a condition of a `Pair`.

        Examples:
            >>> returned = Team.made_playoffs.now & Team.made_playoffs.next
            >>> len(teams(2023, 2024).consecutive().where(returned))
            6
        """
        return Condition(*on_pair_side(self, "next"))

    def lag(
        self,
        n: int = 1,
        *,
        by: Along[R_contra] = None,
        order: Along[R_contra] = None,
        gaps: Gaps | None = None,
    ) -> Condition[R_contra]:
        """Return the condition that it held `n` steps earlier. `Stat.lag` has the rules.

        Args:
            n: How many steps to go back. A negative number looks ahead.
            by: The key or keys whose values make a series.
            order: The key or keys that put each series in order.
            gaps: "skip" to count rows, or "missing" to count units of the order.

        Examples:
            >>> repeated = Team.won_world_series & Team.won_world_series.lag(1)
            >>> teams(1995, 2004).where(repeated).labels
            ('1999 New York Yankees', '2000 New York Yankees')
        """
        return Condition(*_lag_window(self, n, by, order, gaps))

    def or_else(self, default: bool) -> Condition[R_contra]:
        """Return the same condition, but with a default answer where it is unknown.

        Args:
            default: Whether to take an unknown row as true or as false.

        Examples:
            >>> (column("speed") > 95).or_else(False)(from_frame({"speed": [98, None, 91]}))
            array([1., 0., 0.])
        """
        return Condition(*with_default(self, constant_expression(bool(default))))

    def count(self) -> Fold[R_contra]:
        """Return the fold that counts the rows that meet it.

        A row on which the condition is unknown is not counted. If it is unknown on every row, so is
        the count.

        In a summary by team or league, the condition is asked of a traded player's line for each.

        Examples:
            >>> (Batter.home_runs >= 30).count()(batters(2024))
            23.0
        """
        return self._fold_from(Count((self._node,)), "count of")

    def share(self) -> Fold[R_contra]:
        """Return the fold that gives the share of rows that meet it, from 0 to 1.

        A row on which the condition is unknown is left out of both the count and the total.

        Examples:
            >>> round(Team.made_playoffs.share()(teams(2024)), 2)
            0.4
        """
        return self._fold_from(Average((ALWAYS, self._node)), "share of")

    def __and__(self, other: Condition[R_contra]) -> Condition[R_contra]:
        return _join_conditions("and", self, other)

    def __rand__(self, other: Condition[R_contra]) -> Condition[R_contra]:
        return _join_conditions("and", other, self)

    def __or__(self, other: Condition[R_contra]) -> Condition[R_contra]:
        return _join_conditions("or", self, other)

    def __ror__(self, other: Condition[R_contra]) -> Condition[R_contra]:
        return _join_conditions("or", other, self)

    def __invert__(self) -> Condition[R_contra]:
        return Condition(Apply((self._node,), "not"), self._subject, f"not ({self.name})")

    def __bool__(self) -> NoReturn:
        raise FrozenropeError(
            f"The condition {self.name} has a value for each row, so it is neither true nor false; "
            "write (a > 1) & (a < 9), with &, | and ~ for and, or and not."
        )


@frozen(repr=False, order=False)
class Factor(Term[R_contra]):
    """A model's term that makes several columns: a label, a spline, or a product with one."""

    _reference: Key | None = field(default=None, kw_only=True)  # a label's chosen reference level

    def __mul__(self, other: Term[R_contra]) -> Interaction[R_contra]:
        return _multiply_terms(self, other)

    def __rmul__(self, other: Term[R_contra]) -> Interaction[R_contra]:
        return _multiply_terms(other, self)


@frozen(repr=False, order=False)
class Interaction(Factor[R_contra]):
    """A product of a model's terms that has a label or a spline in it."""

    _factors: tuple[Term[R_contra], ...] = ()


@frozen(repr=False, order=False)
class Label(Valued[R_contra], Factor[R_contra], Generic[R_contra, K_co]):
    """A category for each record, such as `Team.league` or `Batter.player`.

    Use a label to group rows, or to choose them with `eq` or `is_in`. In a model, each of its
    values, or *levels*, gets a term that measures it against one reference level. `category` and
    `bins` make a label from a column or a stat.

    **Operators**

    - `label(table)` gives a tuple with a value for each row, and `label(record)` gives one value.
      An unknown value is `None`.
    - A product of labels, such as `Team.league * Team.division`, is one label, with values such as
      "AL, E".
    - A label times a stat is an interaction, which gives a model a slope for each level.

    A label has no other arithmetic, and no `<` or `>`.

    Examples:
        >>> Team.league(teams(2024)[:3])
        ('NL', 'NL', 'AL')
        >>> (Team.league * Team.division)(teams(2024)[:3])
        ('NL, W', 'NL, E', 'AL, E')
    """

    @overload
    def __call__(self, data: Held[R_contra], /) -> tuple[K_co, ...]: ...
    @overload
    def __call__(self, data: R_contra, /) -> K_co: ...
    def __call__(self, data: Held[R_contra] | R_contra, /) -> tuple[K_co, ...] | K_co:
        if isinstance(data, Held):
            return tuple(Scope(data._rows).labels(data._accept(self)._node).to_list())
        self._require_subject(subject_of(data))
        # A label's cells are of the type that it was declared with.
        return cast("K_co", Scope(rows_of_record(data, self._node)).labels(self._node)[0])

    @property
    def now(self) -> Label[Pair[R_contra], K_co]:
        """Its value in the earlier of two consecutive seasons, as a label of a `Pair`.

        Examples:
            >>> Team.league.now(teams(2012, 2013).find("Astros").consecutive())
            ('NL',)
        """
        return Label(*on_pair_side(self, "now"), reference=self._reference)

    @property
    def next(self) -> Label[Pair[R_contra], K_co]:
        """Its value in the later of two consecutive seasons, as a label of a `Pair`.

        Examples:
            >>> Team.league.next(teams(2012, 2013).find("Astros").consecutive())
            ('AL',)
        """
        return Label(*on_pair_side(self, "next"), reference=self._reference)

    def lag(
        self,
        n: int = 1,
        *,
        by: Along[R_contra] = None,
        order: Along[R_contra] = None,
        gaps: Gaps | None = None,
    ) -> Label[R_contra, K_co | None]:
        """Return a label of its value `n` steps earlier. `Stat.lag` has the rules.

        Args:
            n: How many steps to go back. A negative number looks ahead.
            by: The key or keys whose values make a series.
            order: The key or keys that put each series in order.
            gaps: "skip" to count rows, or "missing" to count units of the order.

        Examples:
            >>> Team.league.lag(1)(teams(2012, 2014).find("Astros"))
            (None, 'NL', 'AL')
        """
        return Label(*_lag_window(self, n, by, order, gaps), reference=self._reference)

    @overload
    def eq(self: Label[object, object], value: Valued[R]) -> Condition[R]: ...
    @overload
    def eq(self, value: K_co | Valued[R_contra]) -> Condition[R_contra]: ...
    def eq(self, value: K_co | Valued[Any]) -> Condition[Never]:
        """Return the condition that it equals a value, or another label on the same row.

        Use this in place of `==`, which compares the two formulas, so that labels can be a
        dictionary's keys. For "not equal", write `~label.eq(value)`. The condition is unknown where
        either side is. For a test of a traded player's team, see `Table.where`.

        Args:
            value: A value, or another label. Text must match exactly as it is written.

        Raises:
            FrozenropeError: If `value` is `None`. Use `is_missing` for that.

        Examples:
            >>> len(teams(2012).where(Team.league.eq("AL")))
            14
        """
        return self._equals(value)

    def is_in(self, values: Iterable[K_co]) -> Condition[R_contra]:
        """Return the condition that it is one of some values. It is unknown where the label is.

        Args:
            values: The values to look for. Text must match exactly as it is written.

        Examples:
            >>> len(teams(2024).where(Team.division.is_in(["E", "W"])))
            20
        """
        return self._is_among(values)

    def includes(self, part: str) -> Condition[R_contra]:
        """Return the condition that it is this value or has it as a part, as `OAK/BOS` has `BOS`.

        In `Table.where`, this keeps a traded player's whole season, whereas `eq` keeps only his
        line for that team.

        Args:
            part: One whole value, such as a team's code.

        Examples:
            >>> chisholm = batters(2024).where(Batter.team.includes("NYA")).find("Chisholm")[0]
            >>> chisholm.team, chisholm.home_runs
            ('MIA/NYA', 24)
        """
        return self._condition_from(Includes((self._node,), str(part)), f"includes {part}")

    def reference(self, level: K_co) -> Label[R_contra, K_co]:  # type: ignore[misc]  # K_co is covariant, but a level is only compared
        """Return the same label, with this as the level that a model measures the others from.

        The reference level gets no term of its own, whether the label stands alone or in a product.
        Each other level's coefficient is then its difference from the reference.

        Args:
            level: One of the label's values.

        Raises:
            FitError: When a model is fitted, if none of its rows has that level.

        Examples:
            >>> fit(Team.runs, on=[Team.league.reference("NL")], data=teams(2019)).terms
            ('intercept', 'league = AL')
        """
        return Label(*fields_of(self), reference=self._to_key(level))

    def first(self, *, order: Keys[R_contra] = ()) -> Fold[R_contra, K_co | None]:
        """Return the fold that takes its first known value, or `None` if there is none.

        `Stat.first` has the rules.

        Args:
            order: The key or keys that put the rows in order. By default, it is the table's order.

        Examples:
            >>> Team.name.first(order=Team.year)(teams(2000, 2009).find("Nationals"))
            'Montreal Expos'
        """
        return Fold(*self._first_or_last("first", order), kind=Label)

    def last(self, *, order: Keys[R_contra] = ()) -> Fold[R_contra, K_co | None]:
        """Return the fold that takes its last known value, or `None` if there is none.

        `Stat.first` has the rules.

        Args:
            order: The key or keys that put the rows in order. By default, it is the table's order.

        Examples:
            >>> Team.name.last(order=Team.wins)(teams(2024))
            'Los Angeles Dodgers'
        """
        return Fold(*self._first_or_last("last", order), kind=Label)

    @overload
    def __mul__(self, other: Label[R_contra, object]) -> Crossed[R_contra]: ...
    @overload
    def __mul__(self, other: Term[R_contra]) -> Interaction[R_contra]: ...
    def __mul__(self, other: Term[R_contra]) -> Interaction[R_contra]:
        return _multiply_terms(self, other)

    @overload
    def or_else(self, default: Key) -> Label[R_contra, Key]: ...
    @overload
    def or_else(self, default: Valued[R_contra]) -> Label[R_contra]: ...
    def or_else(self, default: Key | Valued[R_contra]) -> Label[R_contra]:
        """Return a label that has this one's value, or a default where that is unknown.

        Args:
            default: A value, or another label. A string is text, and not a column's name.

        Examples:
            >>> family = category("pitch").map({"FF": "fastball"}).or_else("other")
            >>> family(from_frame({"pitch": ["FF", "SL"]}))
            ('fastball', 'other')
        """
        other = default if isinstance(default, Valued) else constant_expression(default)
        return Label(*with_default(self, other))


@frozen(repr=False, order=False)
class Crossed(Label[R_contra, str | None], Interaction[R_contra]):
    """A product of labels. It is a label, with a value such as "AL, E" for each mix of theirs."""


@frozen(repr=False, order=False)
class Fold(
    Expression[R_contra],
    Arithmetic["Fold[R_contra, float] | float", "Fold[R_contra, float]"],
    Generic[R_contra, A_co],
):
    """One result for a set of rows, such as a total or an average: an aggregate.

    A stat's methods make folds, as in `Team.runs.total()` and `Batter.woba.pooled()`, and so do
    `count` and `fold`. Call one on a table or a scan for its result, or give it to
    `Table.summarise` for a result for each group. `over`, `rolling` and `running` turn it back into
    a stat.

    A `Fold[R, A]` takes rows of the record type `R`, so a type checker rejects a batter's fold on a
    table of teams. It gives an `A`, which is `float` unless the type says otherwise. A fold of
    dates or of a label gives one of those.

    **Operators**

    Folds of numbers combine with each other and with numbers by `+`, `-`, `*`, `/`, `//`, `%`,
    `**`, `abs` and `round`, and by functions such as `log`. One fold of dates minus another gives
    the days between them. `map` and `zip` combine folds of any type.

    **Unknown values**

    An unknown value is never counted as 0. It makes a `total` unknown, `count()` counts its row,
    and every other fold leaves its row out. A fold that has no known value to work on gives NaN, or
    `None` for labels and dates, but `distinct` gives 0.

    **Laws**

    These hold up to rounding, for any folds `f` and `g`:

    - `(f + g)(table)` equals `f(table) + g(table)`, and likewise for each operator.
    - `f.map(h)(table)` equals `h(f(table))`.
    - `f.zip(g)(table)` equals `(f(table), g(table))`.
    - `f.where(c)(table)` equals `f(table.where(c))`.
    - `table.summarise(f, by=k)` has `f` of each table in `table.group_by(k)`.
    - `f(scan)` equals `f(scan.collect())`.

    The laws of `where` and `summarise` don't hold for a fold with a window function in it, which
    sees different rows on the two sides.

    In a summary by team or league, a fold's condition is asked of a traded player's line for each
    team. To ask it of his whole season, give it to the table's `where` first.

    Raises:
        FrozenropeError: If a fold is combined with a stat, which needs `over` first, or is called
            on rows of another record type.

    Examples:
        >>> gap = Team.wins.max() - Team.wins.min()
        >>> gap(teams(2024))
        57.0
        >>> teams(2023, 2024).summarise(gap, by=Team.season)
        2 rows: 2023-2024, AL and NL; by season
        season  max wins - min wins
          2023                   54
          2024                   57
    """

    # The class of term that `over`, `rolling` and `running` make.
    _kind: type[Term[Never]] = field(default=Stat, eq=False, kw_only=True)

    def __call__(self, data: Source[R_contra], /) -> A_co:
        if not isinstance(data, Source):
            raise FrozenropeError(
                f"A fold is called on a table or a scan, not a {type(data).__name__}; "
                "for a frame, use from_frame."
            )
        self._require_subject(data._subject)
        (result,) = results_of(self._node, data._run_folds([], [self._node]).figures)
        if isinstance(result, Refused):
            raise FrozenropeError(f"{self.name} has no result here. {result.error}")
        return cast("A_co", result)  # whatever made the fold gave it this type

    def map(self, function: Callable[[A_co], B]) -> Fold[R_contra, B]:
        """Return the fold whose result is a function of this one's result.

        If this fold's result is an unknown number, the new one is unknown too. The exception is
        a pair from `zip`, if the function uses only the half that is known.

        Args:
            function: A pure function of one argument. It may return a value of any type.

        Raises:
            FrozenropeError: When the new fold is called, if this one's result is NaN and the
                function doesn't return a float, so that it has no way to say "unknown". In a
                summary, the cell is blank instead.

        Examples:
            >>> Team.wins.max().map(int)(teams(2001))
            116
        """
        if not callable(function):
            raise FrozenropeError(f"A fold's map takes a function, not {function!r:.40}.")
        name = f"{function_name(function)}({self.name})"
        return Fold(MappedResult((self._node,), function), self._subject, name)

    @overload
    def zip(self: Fold[object, A_co], other: Fold[R, B]) -> Fold[R, tuple[A_co, B]]: ...
    @overload
    def zip(self, other: Fold[R_contra, B]) -> Fold[R_contra, tuple[A_co, B]]: ...
    def zip(self, other: Fold[Never, B]) -> Fold[Never, tuple[A_co, B]]:
        """Return the fold whose result is the pair of this one's and another's.

        Both are worked out in one pass over the rows, which saves reading a scan twice. A cell
        can't hold a pair, so give `summarise` the two folds separately, or `map` the pair to one
        value.

        Args:
            other: Another fold of the same kind of rows.

        Examples:
            >>> Team.wins.min().zip(Team.wins.max())(teams(2024))
            (41.0, 98.0)
        """
        if not isinstance(other, Fold):
            raise FrozenropeError(f"A fold is zipped with another fold, not {other!r:.40}.")
        node = MappedResult((self._node, other._node), make_pair)
        name = f"({self.name}, {other.name})"
        return Fold(node, shared_subject(self, other), name)

    @overload
    def where(self: Fold[object, A_co], condition: Condition[R]) -> Fold[R, A_co]: ...
    @overload
    def where(self, condition: ConditionLike[R_contra]) -> Fold[R_contra, A_co]: ...
    def where(self, condition: ConditionLike[Never]) -> Fold[Never, A_co]:
        """Return the same fold, of only the rows that meet a condition.

        Unlike `Table.where`, it affects this fold alone, so the columns of one summary can look at
        different rows. A row on which the condition is unknown is left out. If it is unknown on
        every row, a total or a count is unknown, and not 0.

        Args:
            condition: A condition, or a function that tests a record.

        Examples:
            >>> round(Team.wins.average().where(Team.made_playoffs)(teams(2024)), 1)
            91.2
        """
        condition = to_condition(condition)
        node = restrict_fold(self._node, condition._node)
        name = f"{self.name} where {condition.name}"
        subject = shared_subject(self, condition)
        return Fold(node, subject, name, style=self._style, tightness=COMPARISON, kind=self._kind)

    @overload
    def over(self: Fold[R_contra, float], *keys: str) -> Stat[R_contra]: ...
    @overload
    def over(self: Fold[object, float], *keys: Term[R] | str) -> Stat[R]: ...
    @overload
    def over(self: Fold[R_contra, float], *keys: Keys[R_contra]) -> Stat[R_contra]: ...
    @overload
    def over(self: Fold[R_contra, date | None], *keys: Keys[R_contra]) -> DateStat[R_contra]: ...
    @overload
    def over(
        self: Fold[R_contra, str | float | None], *keys: Keys[R_contra]
    ) -> Label[R_contra]: ...
    def over(self, *keys: Keys[Never]) -> Term[Never]:
        """Return a stat that gives each row this fold of all the rows that share its keys.

        Use it to compare a row with its group, as in a player's wOBA less his league's in that
        season. A row whose key is unknown gets an unknown value. A fold of labels or dates gives a
        `Label` or a `DateStat`.

        **Which rows a window function sees**

        This is a window function, which is a stat whose value on one row depends on other rows.
        `lag`, `rank`, `percentile`, `cumulative`, `rolling`, `running` and `row_number` are the
        others, and these rules apply to them all.

        A window sees only the rows of the table that it is used on. After `where`, `find` or
        `consecutive`, those are the rows that are left. So if you filter to one team and then ask
        for the league's average, you get that team's.

        To keep the values from before a filter, store the stat first with `Table.with_columns`.
        From then on, a stat with that name and formula is read from the stored column. `where`,
        `sort_by`, `top` and `bottom` store any window that they are given.

        **Windows in a model**

        A prediction must not depend on which other rows are passed with it, so a model doesn't work
        a window out from the new rows. It finds the value in one of these ways, and refuses if none
        applies:

        - If the new rows have the window as a stored column, the model reads that column.
        - For `over`, `rank` and `percentile`, a row of a group that the model was fitted on gets
          that group's figure from the fitted rows. A value that was not among those ranked gets the
          rank of the closest one that was.
        - A lag by value, such as by years, is worked out from the new rows. If the earlier row is
          absent, that lag is unknown, so it can never be wrong.

        Args:
            *keys: The labels, stats or columns' names whose values make the groups. With none, the
                whole table is one group.

        Raises:
            FrozenropeError: When the stat is used on one record or on a scan, since the other rows
                aren't there. If a key is the team or league of a traded player who has several.

        Examples:
            >>> above = (Team.runs - Team.runs.average().over(Team.season)).named("above")
            >>> teams(2023, 2024).top(2, above).select(Team.name, Team.year, above)
            2 rows: 2023-2024, AL and NL; highest 2 by above
            name                  year    above
            Atlanta Braves        2023  199.267
            Arizona Diamondbacks  2024  174.567
        """
        terms = [term for key in keys for term in terms_of(key)]
        node = Over((self._node, *(term._node for term in terms)))
        name = f"{bracketed(self)} over {listed(term.name for term in terms) or 'all rows'}"
        return self._kind(*named_window(node, shared_subject(self, *terms), name, self._style))

    @overload
    def rolling(
        self: Fold[R_contra, float],
        n: int,
        *,
        by: Along[R_contra] = None,
        order: Along[R_contra] = None,
    ) -> Stat[R_contra]: ...
    @overload
    def rolling(
        self: Fold[R_contra, date | None],
        n: int,
        *,
        by: Along[R_contra] = None,
        order: Along[R_contra] = None,
    ) -> DateStat[R_contra]: ...
    @overload
    def rolling(
        self: Fold[R_contra, str | float | None],
        n: int,
        *,
        by: Along[R_contra] = None,
        order: Along[R_contra] = None,
    ) -> Label[R_contra]: ...
    def rolling(
        self, n: int, *, by: Along[R_contra] = None, order: Along[R_contra] = None
    ) -> Term[Never]:
        """Return a stat that gives each row this fold of the last `n` rows, itself included.

        This is a moving window, as in a three-year average. It is unknown until a series has `n`
        rows. It counts rows and not years, so it reaches back over a missed season. A row whose key
        or order is unknown gets an unknown value. `over` says which rows a window sees.

        Args:
            n: How many rows each window has.
            by: The key or keys whose values make a series. In a bundled table, the default is the
                player or the franchise. In your own, all the rows are one series by default.
            order: The key or keys that put each series in order. In a bundled table of seasons, the
                default is the year. A table of your own needs this argument.

        Raises:
            FrozenropeError: If `n` is below 1. When the stat is used, if the order is needed and
                not given, or if two rows of a series tie in it, since neither comes first.

        Examples:
            >>> Batter.avg.pooled().rolling(3)(batters(2021, 2024).find("Aaron Judge")).round(3)
            array([  nan,   nan, 0.291, 0.304])
        """
        window = partial(Moving, width=whole_number(n, "n", 1))
        name = f"{bracketed(self)} in last {n}"
        return self._kind(*_ordered_window(window, self, by, order, name))

    @overload
    def running(
        self: Fold[R_contra, float],
        *,
        by: Along[R_contra] = None,
        order: Along[R_contra] = None,
    ) -> Stat[R_contra]: ...
    @overload
    def running(
        self: Fold[R_contra, date | None],
        *,
        by: Along[R_contra] = None,
        order: Along[R_contra] = None,
    ) -> DateStat[R_contra]: ...
    @overload
    def running(
        self: Fold[R_contra, str | float | None],
        *,
        by: Along[R_contra] = None,
        order: Along[R_contra] = None,
    ) -> Label[R_contra]: ...
    def running(self, *, by: Along[R_contra] = None, order: Along[R_contra] = None) -> Term[Never]:
        """Return a stat that gives each row this fold of all the rows so far, itself included.

        This is an expanding window, as in a career's figures to date. Rows that tie in the order
        all get the value that includes every one of them. A row whose key or order is unknown gets
        an unknown value. `over` says which rows a window sees.

        Args:
            by: The key or keys whose values make a series. In a bundled table, the default is the
                player or the franchise. In your own, all the rows are one series by default.
            order: The key or keys that put each series in order. In a bundled table of seasons, the
                default is the year. A table of your own needs this argument.

        Raises:
            FrozenropeError: When the stat is used, if the order is needed and not given.

        Examples:
            >>> Batter.home_runs.max().running()(batters(2021, 2024).find("Aaron Judge"))
            array([39., 62., 62., 62.])
        """
        window = partial(Moving, width=None)
        return self._kind(*_ordered_window(window, self, by, order, f"{bracketed(self)} so far"))

    def _apply_operator(self, sign: str, left: object, right: object) -> Fold[R_contra]:
        if isinstance(left, Term) or isinstance(right, Term):
            raise _misplaced_fold_error(self)
        a, b = (side if isinstance(side, Fold) else _to_operand(side) for side in (left, right))
        return Fold(*binary(sign, a, b))

    if TYPE_CHECKING:

        @property
        def _value_type(self) -> A_co: ...

    @overload  # type: ignore[override]  # dates can be subtracted too
    def __sub__(
        self: Fold[R_contra, float], other: Fold[R_contra, float] | float
    ) -> Fold[R_contra]: ...
    @overload
    def __sub__(
        self: Fold[R_contra, date | None], other: Fold[R_contra, date | None]
    ) -> Fold[R_contra]: ...
    def __sub__(self, other: object) -> Fold[R_contra]:
        return self._apply_operator("-", self, other)

    def __neg__(self: Fold[R_contra]) -> Fold[R_contra]:
        return Fold(*unary("negate", self))

    def __abs__(self: Fold[R_contra]) -> Fold[R_contra]:
        return Fold(*unary("abs", self))

    def __round__(self: Fold[R_contra], ndigits: int = 0) -> Fold[R_contra]:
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
    """Return a table's column as a stat, by its name.

    It applies to any table that has such a column, so the name is checked only when the stat is
    used. A type checker takes it for a number, whatever the column holds. It can still be compared
    with text or dates, as in `column("team").eq("COL")`. To use a column of words in a model, or to
    get its values, use `category`.

    Args:
        name: The column's name. Letter case and extra spaces don't matter, and a space matches an
            underscore, so "home runs" finds `Home_Runs`. In a bundled table, it may also be a
            stat's printed heading, such as "HR".

    Raises:
        FrozenropeError: When the stat is used, if the table has no such column, or if the column is
            used as numbers and holds something else.

    Examples:
        >>> (column("hr") / column("ab"))(from_frame({"HR": [30, 12], "AB": [500, 480]}))
        array([0.06 , 0.025])
    """
    if not isinstance(name, str):
        raise FrozenropeError(f"A column's name is text, not {name!r:.40}.")
    return Stat(column_node(name.strip()), None, name.strip())


def stat(function: Callable[[R], Cell], name: str | None = None) -> Stat[R]:
    """Return any pure function of a record as a stat, which has arithmetic and folds.

    The function is called in Python once for each row, so it is far slower than a formula of stats.
    A bundled record holds counts and not rates, so for a rate, write `Team.ops(team)` inside the
    function. The result behaves as a `column` does; wrap it in `category` to fit its values as
    levels.

    **Plain functions**

    A function needs no wrapping to be used in `where`, `sort_by`, `top`, `by=`, a model's terms or
    a chart. In a model, a plain function that returns a `str` is a label, and one that returns a
    `bool` is a condition. A model or a chart reads a scan into memory to call a plain function, but
    with `stat(function)` a model reads it in batches.

    **Type checking**

    A lambda gets its parameter's type from the table when it is passed to a method, a model or a
    chart. In a `pipe` or in `stat` there is no table to tell, so use an annotated function. mypy
    also needs `family=` if a model's response is a lambda that returns a `bool`. Under
    `--disallow-any-expr`, give annotated functions to models, charts and `group_by` too.

    Args:
        function: A function from a record to a number, text, a `bool`, a date or a time. It returns
            `None` where the value is unknown.
        name: The name to print. By default, it is the function's own name.

    Raises:
        FrozenropeError: When the stat is used, if the function raises an exception or returns
            something that no cell can hold. The error names the row.

    Examples:
        >>> def margin(team: TeamSeason) -> int:
        ...     return team.wins - team.losses
        >>> (stat(margin) / 2).max()(teams(2014))
        17.0
    """
    if not is_function(function):
        raise FrozenropeError(f"stat takes a function of a record, not {function!r:.40}.")
    return Stat(Call((), function), None, name or function_name(function))


def is_function(value: object) -> TypeGuard[Callable[[object], Cell]]:
    """Return whether a value is a plain function, and not a stat, a class or a stat's method."""
    owner = getattr(value, "__self__", value)
    return callable(value) and not isinstance(value, type) and not isinstance(owner, Expression)


def to_condition(test: ConditionLike[R]) -> Condition[R]:
    """Return a condition, or a function of a record, as a condition. Anything else is refused."""
    if is_function(test):
        return Condition(CheckedBoolean((Call((), test),)), None, function_name(test))
    require_condition(test)
    return cast("Condition[R]", test)  # as was just checked


@overload
def terms_of(keys: Columns[R]) -> list[Term[R]]: ...
@overload
def terms_of(keys: Keys[R]) -> list[Term[R]]: ...
def terms_of(keys: Keys[R]) -> list[Term[R]]:
    """Return one key or several as a list of terms. A string is the name of a column."""
    if isinstance(keys, str):
        return [column(keys)]
    if isinstance(keys, Term):
        return [keys]
    if isinstance(keys, Fold):
        raise _misplaced_fold_error(keys)
    if is_function(keys):
        return [stat(keys)]
    if not isinstance(keys, Sequence):
        raise FrozenropeError(f"A stat or a column's name is needed, not {keys!r:.40}.")
    return [term for key in keys for term in terms_of(key)]


def require_condition(condition: object) -> None:
    """Raise an error if a value is not a condition. The usual mistake is `stat == value`."""
    if isinstance(condition, Stat | Label) and isinstance(condition._node, ColumnNode):
        raise FrozenropeError(
            f"A condition is needed, and {condition.name} is only a column. Say which value to "
            "keep, as in .eq(True), or .eq('T') for text such as T and F."
        )
    if not isinstance(condition, Condition):
        raise FrozenropeError(
            f"A condition is needed, such as stat >= 400, not {condition!r:.40}; "
            "for == and != write stat.eq(value) and ~stat.eq(value)."
        )


def to_comparand(value: object) -> AnyExpression:
    """Return what a stat is compared with, which may be a number or a date, as an expression."""
    if isinstance(value, Valued) and not isinstance(value, Label):
        return value
    value = parsed_if_date(value)
    return constant_expression(value) if isinstance(value, date | time) else _to_operand(value)


def _require_in_order(low: Any, high: Any) -> None:
    """Raise an error if two ends are plain values, of which the low one is the higher."""
    are_numbers = isinstance(low, Real) and isinstance(high, Real)
    are_dates = isinstance(low, date) and type(low) is type(high) is date
    if (are_numbers or are_dates) and low > high:
        raise FrozenropeError(f"between takes the low end first, and {low} is above {high}.")


def _to_operand(value: object) -> AnyExpression:
    """Return an operand of arithmetic as an expression, or raise an error if it is no number."""
    if isinstance(value, Quantity):
        return value
    if isinstance(value, Fold):
        raise _misplaced_fold_error(value)
    if not isinstance(value, SupportsFloat) or getattr(value, "ndim", 0) > 0:
        hint = "; write a date as '2024-07-01'" if isinstance(value, str) else ""
        raise FrozenropeError(
            f"A stat combines with stats and numbers, not with {value!r:.40}{hint}."
        )
    return constant_expression(value)


def _misplaced_fold_error(fold: AnyExpression) -> FrozenropeError:
    """Return the error for a fold that was given where a value for each row is needed."""
    return FrozenropeError(
        f"{fold.name} is a fold, which has one value for many rows; write .over(keys) to put it "
        "on each row, or .over() for the whole table's. In a summary, give its name in quotes."
    )


def _lag_window(
    term: Term[R], n: int, by: Along[R], order: Along[R], gaps: Gaps | None
) -> ExpressionFields:
    """Return the fields of a term's lag, after checking the arguments of `lag`."""
    steps = as_key(n)
    if isinstance(steps, bool) or not isinstance(steps, int):
        raise FrozenropeError(f"lag takes a whole number of steps, not {n!r}.")
    if gaps not in (None, *get_args(Gaps)):
        raise FrozenropeError(f"gaps is 'skip' or 'missing', not {gaps!r}.")
    name = f"{bracketed(term)} {abs(steps)} {'before' if steps >= 0 else 'after'}"
    return _ordered_window(partial(Lag, steps=steps, gaps=gaps), term, by, order, name)


def _ordered_window(
    window: Callable[[tuple[Node, ...], int, bool], Node],
    expression: Expression[R],
    by: Along[R],
    order: Along[R],
    name: str,
) -> ExpressionFields:
    """Return the fields of a window along a series. `window` takes an `OrderedWindow`'s fields."""
    order_terms = [] if order is None else terms_of(order)
    key_terms = [] if by is None else terms_of(by)
    operands = (expression, *order_terms, *key_terms)
    node = window(tuple(operand._node for operand in operands), len(order_terms), by is not None)
    return named_window(node, shared_subject(*operands), name, expression._style)


def _join_conditions(sign: str, left: Condition[R], right: Condition[R]) -> Condition[R]:
    """Return two conditions joined by "and" or "or"."""
    require_condition(left)
    require_condition(right)
    return Condition(*binary(sign, left, right))


def _multiply_terms(left: Term[R], right: Term[R]) -> Interaction[R]:
    """Return the interaction of two terms, with one flat list of factors."""
    if not (isinstance(left, Term) and isinstance(right, Term)):
        raise FrozenropeError("A label is not a number; it multiplies only stats and other labels.")
    factors = (*_factors_of(left), *_factors_of(right))
    is_of_labels = all(isinstance(factor, Label) for factor in factors)
    node = Product(tuple(factor._node for factor in factors), is_of_labels)
    term_class = Crossed if is_of_labels else Interaction
    return term_class(*binary("*", left, right)._replace(node=node), factors=factors)


def _factors_of(term: Term[R]) -> tuple[Term[R], ...]:
    return term._factors if isinstance(term, Interaction) else (term,)
