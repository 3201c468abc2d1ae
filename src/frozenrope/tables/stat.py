"""Statistics as typed values: named pure functions of a record, or of a whole table."""

from collections.abc import Iterable
from datetime import date
from typing import TYPE_CHECKING, Generic, Never, NoReturn, Self, SupportsFloat, TypeVar, overload

import polars as pl
from attrs import evolve, field, frozen

from frozenrope.core.display import Style, printable, show
from frozenrope.core.errors import FrozenropeError, listed
from frozenrope.numeric.inputs import Vector, read_only
from frozenrope.tables.expression import (
    Apply,
    Column,
    Constant,
    Key,
    Member,
    Node,
    column_names,
    day_number,
    labels,
    numbers,
    rewritten,
)
from frozenrope.tables.records import Cell, Pair, record_frame, subject_of

if TYPE_CHECKING:
    from frozenrope.tables.table import Table

R_contra = TypeVar("R_contra", contravariant=True)
R = TypeVar("R")

TIGHTNESS = {"or": 1, "and": 2, "+": 4, "-": 4, "*": 5, "/": 5, "**": 7}
COMPARISON, PREFIX, ATOM = 3, 6, 8


@frozen(repr=False, order=False)
class Term(Generic[R_contra]):
    """What stats, labels and conditions share. Two are equal when their formulas are."""

    node: Node
    subject: str | None  # the name of the record that it applies to; None for any
    name: str = field(eq=False)
    heading: str = field(default="", eq=False)  # a shorter name, for the top of a column
    style: Style = field(default="general", eq=False)
    tightness: int = field(default=ATOM, eq=False)  # whether its name needs brackets

    __array_ufunc__ = None  # so that a NumPy number on the left defers to our operators

    def named(self, name: str) -> Self:
        """The same formula under another name, which tables, models and plots will print."""
        return evolve(self, name=name, heading="", tightness=ATOM)

    def is_missing(self) -> "Condition[R_contra]":
        """Whether the value is unknown."""
        node = Apply("missing", (self.node,))
        return Condition(node, self.subject, f"{self.name} is missing", tightness=COMPARISON)

    def require_subject(self, subject: str) -> None:
        """Refuse the rows of another kind of record."""
        if self.subject not in (None, subject):
            pairs = subject == f"Pair[{self.subject}]"
            mend = "add .now or .next" if pairs else "use stats of the same kind as the rows"
            raise FrozenropeError(
                f"{self.name} is a stat of {self.subject}, but the rows are {subject}; {mend}."
            )

    def _frame(self, data: object) -> tuple[pl.DataFrame, bool]:
        """A table's frame, or a record as a frame of one row; and whether it was a table."""
        from frozenrope.tables.table import Table

        if isinstance(data, Table):
            self.require_subject(data.kind.subject)
            return data.frame, True
        self.require_subject(subject_of(data))
        return record_frame(data, column_names(self.node)), False

    def _shifted(self, side: str) -> tuple[Node, str | None, str, str, Style]:
        def rule(node: Node) -> Node | None:
            return Column(f"{side}.{node.name}") if isinstance(node, Column) else None

        subject = self.subject and f"Pair[{self.subject}]"
        prefix = "next " if side == "next" else ""
        name, heading = prefix + _bracketed(self, ATOM), self.heading and prefix + self.heading
        return rewritten(self.node, rule), subject, name, heading, self.style

    def __repr__(self) -> str:
        return printable(f"<{type(self).__name__} {self.subject or 'of any row'}: {self.name}>")


@frozen(repr=False, order=False)
class Valued(Term[R_contra]):
    """What can be compared, giving a condition."""

    def eq(self, value: "Key | Stat[R_contra]") -> "Condition[R_contra]":
        """Whether it equals a value. (`==` compares formulas, so that stats can be keys.)"""
        if isinstance(value, Term):
            return self._compared("=", value)
        return self.is_in([value]).named(f"{self.name} = {show(value)}")

    def is_in(self, values: Iterable[Key]) -> "Condition[R_contra]":
        """Whether it is one of these values."""
        keys = (values,) if isinstance(values, str) else tuple(values)
        if not all(isinstance(key, str | date | SupportsFloat) for key in keys):
            raise FrozenropeError("Compare with text, numbers or dates; for None, .is_missing().")
        name = f"{self.name} is among {listed(map(show, keys))}"
        return Condition(Member(self.node, keys), self.subject, name, tightness=COMPARISON)

    def _compared(self, sign: str, other: "Term[R_contra] | float | date") -> "Condition[R_contra]":
        if isinstance(other, date) and isinstance(self.node, Column):
            days = Stat[R_contra](Apply("day", (self.node,)), self.subject, self.name)
            day = Stat[object](Constant(day_number(other)), None, str(other))
            return days._compared(sign, day)
        node, subject, name, tightness = _binary(sign, self, _operand(other))
        return Condition(node, subject, name, tightness=tightness)


@frozen(repr=False, order=False)
class Stat(Valued[R_contra]):
    """A number for each record. Stats combine with arithmetic, and compare to give conditions."""

    @overload
    def __call__(self, data: "Table[R_contra]", /) -> Vector: ...  # type: ignore[overload-overlap]  # only for `Stat[object]`, where a table must win
    @overload
    def __call__(self, data: R_contra, /) -> float: ...
    def __call__(self, data: "Table[R_contra] | R_contra", /) -> Vector | float:
        frame, whole = self._frame(data)
        values = numbers(self.node, frame)
        return read_only(values) if whole else float(values[0])

    @property
    def now(self) -> "Stat[Pair[R_contra]]":
        """Its value in the first of two consecutive seasons."""
        return Stat(*self._shifted("now"))

    @property
    def next(self) -> "Stat[Pair[R_contra]]":
        """Its value in the second of two consecutive seasons."""
        return Stat(*self._shifted("next"))

    def __add__(self, other: "Stat[R_contra] | float") -> "Stat[R_contra]":
        return _arithmetic("+", self, other)

    def __radd__(self, other: "Stat[R_contra] | float") -> "Stat[R_contra]":
        return _arithmetic("+", other, self)

    def __sub__(self, other: "Stat[R_contra] | float") -> "Stat[R_contra]":
        return _arithmetic("-", self, other)

    def __rsub__(self, other: "Stat[R_contra] | float") -> "Stat[R_contra]":
        return _arithmetic("-", other, self)

    def __mul__(self, other: "Stat[R_contra] | Condition[R_contra] | float") -> "Stat[R_contra]":
        return _arithmetic("*", self, other)

    def __rmul__(self, other: "Stat[R_contra] | Condition[R_contra] | float") -> "Stat[R_contra]":
        return _arithmetic("*", other, self)

    def __truediv__(self, other: "Stat[R_contra] | float") -> "Stat[R_contra]":
        return _arithmetic("/", self, other)

    def __rtruediv__(self, other: "Stat[R_contra] | float") -> "Stat[R_contra]":
        return _arithmetic("/", other, self)

    def __pow__(self, other: "Stat[R_contra] | float") -> "Stat[R_contra]":
        return _arithmetic("**", self, other)

    def __rpow__(self, other: "Stat[R_contra] | float") -> "Stat[R_contra]":
        return _arithmetic("**", other, self)

    def __neg__(self) -> "Stat[R_contra]":
        name = f"-{_bracketed(self, PREFIX)}"
        return Stat(Apply("negate", (self.node,)), self.subject, name, tightness=PREFIX)

    def __abs__(self) -> "Stat[R_contra]":
        return applied("abs", self)

    def __lt__(self, other: "Stat[R_contra] | float | date") -> "Condition[R_contra]":
        return self._compared("<", other)

    def __le__(self, other: "Stat[R_contra] | float | date") -> "Condition[R_contra]":
        return self._compared("<=", other)

    def __gt__(self, other: "Stat[R_contra] | float | date") -> "Condition[R_contra]":
        return self._compared(">", other)

    def __ge__(self, other: "Stat[R_contra] | float | date") -> "Condition[R_contra]":
        return self._compared(">=", other)

    def __and__(self, other: Never) -> NoReturn:
        raise FrozenropeError("& and | bind before < and >, so write (a > 1) & (b > 2).")

    __rand__ = __or__ = __ror__ = __and__


@frozen(repr=False, order=False)
class Label(Valued[R_contra]):
    """A category for each record, such as its league. In a model, each level gets a term."""

    @overload
    def __call__(self, data: "Table[R_contra]", /) -> tuple[Cell, ...]: ...  # type: ignore[overload-overlap]  # as for `Stat`
    @overload
    def __call__(self, data: R_contra, /) -> Cell: ...
    def __call__(self, data: "Table[R_contra] | R_contra", /) -> tuple[Cell, ...] | Cell:
        frame, whole = self._frame(data)
        cells: tuple[Cell, ...] = tuple(labels(self.node, frame))
        return cells if whole else cells[0]

    @property
    def now(self) -> "Label[Pair[R_contra]]":
        """Its value in the first of two consecutive seasons."""
        return Label(*self._shifted("now"))

    @property
    def next(self) -> "Label[Pair[R_contra]]":
        """Its value in the second of two consecutive seasons."""
        return Label(*self._shifted("next"))

    def includes(self, part: str) -> "Condition[R_contra]":
        """Whether it is this value or, like a traded player's OAK/BOS, has it as one part."""
        node, name = Member(self.node, (part,), partly=True), f"{self.name} includes {part}"
        return Condition(node, self.subject, name, tightness=COMPARISON)

    def __mul__(self, other: "Stat[R_contra] | Label[R_contra]") -> "Interaction[R_contra]":
        return _interaction(self, other)

    def __rmul__(self, other: "Stat[R_contra] | Label[R_contra]") -> "Interaction[R_contra]":
        return _interaction(other, self)


@frozen(repr=False, order=False)
class Interaction(Term[R_contra]):
    """A product with a label in it: a model's term that differs from level to level."""

    factors: "tuple[Term[R_contra], ...]" = field(default=(), eq=False)

    def __mul__(self, other: "Stat[R_contra] | Label[R_contra]") -> "Interaction[R_contra]":
        return _interaction(self, other)


@frozen(repr=False, order=False)
class Condition(Term[R_contra]):
    """A test of each record. Join them with `&`, `|` and `~`. In a model, it is 1 or 0."""

    def __and__(self, other: "Condition[R_contra]") -> "Condition[R_contra]":
        return _logical("and", self, other)

    def __rand__(self, other: "Condition[R_contra]") -> "Condition[R_contra]":
        return _logical("and", other, self)

    def __or__(self, other: "Condition[R_contra]") -> "Condition[R_contra]":
        return _logical("or", self, other)

    def __ror__(self, other: "Condition[R_contra]") -> "Condition[R_contra]":
        return _logical("or", other, self)

    def __invert__(self) -> "Condition[R_contra]":
        return Condition(Apply("not", (self.node,)), self.subject, f"not ({self.name})")

    def __bool__(self) -> NoReturn:
        raise FrozenropeError(
            f"The condition {self.name} has a value for each row, so it is neither true nor false; "
            "write (a > 1) & (a < 9), with &, | and ~ for and, or and not."
        )


def column(name: str) -> Stat[object]:
    """A table's column as a stat. Letter case and surrounding spaces don't matter.

    >>> column("hr") / column("ab") > 0.05
    <Condition of any row: hr / ab > 0.05>
    """
    if not isinstance(name, str):
        raise FrozenropeError(f"A column's name is text, not {name!r:.40}.")
    return Stat(Column(name.strip()), None, name.strip())


def require_condition(condition: object) -> None:
    if not isinstance(condition, Condition):
        raise FrozenropeError(
            f"A condition is needed, such as stat >= 400, not {condition!r:.40}; "
            "for == and != write stat.eq(value) and ~stat.eq(value)."
        )


def _operand(value: "Term[R] | float | date") -> Term[R]:
    if isinstance(value, Stat | Condition):
        return value
    if not isinstance(value, SupportsFloat) or getattr(value, "ndim", 0) > 0:
        raise FrozenropeError(f"A stat combines with stats and numbers, not with {value!r:.40}.")
    number = float(value)
    return Stat(Constant(number), None, show(number), tightness=ATOM if number >= 0 else PREFIX)


def _bracketed(term: Term[R], least: int) -> str:
    return term.name if term.tightness >= least else f"({term.name})"


def _binary(sign: str, left: Term[R], right: Term[R]) -> tuple[Node, str | None, str, int]:
    if left.subject and right.subject and left.subject != right.subject:
        raise FrozenropeError(
            f"{left.name} is a stat of {left.subject} and {right.name} of {right.subject}, "
            "so they can't be combined."
        )
    tightness = TIGHTNESS.get(sign, COMPARISON)
    words = _bracketed(left, tightness + (sign == "**")), _bracketed(right, tightness + 1)
    name = ("^" if sign == "**" else f" {sign} ").join(words)
    return Apply(sign, (left.node, right.node)), left.subject or right.subject, name, tightness


def _arithmetic(sign: str, left: Term[R] | float, right: Term[R] | float) -> Stat[R]:
    if sign == "*" and isinstance(right, Label):
        return NotImplemented  # type: ignore[no-any-return]  # on to `Label.__rmul__`
    node, subject, name, tightness = _binary(sign, _operand(left), _operand(right))
    return Stat(node, subject, name, tightness=tightness)


def _logical(sign: str, left: Condition[R], right: Condition[R]) -> Condition[R]:
    require_condition(left)
    require_condition(right)
    node, subject, name, tightness = _binary(sign, left, right)
    return Condition(node, subject, name, tightness=tightness)


def applied(function: str, stat: Stat[R]) -> Stat[R]:
    return Stat(Apply(function, (stat.node,)), stat.subject, f"{function}({stat.name})")


def _interaction(left: Term[R], right: Term[R]) -> Interaction[R]:
    if not (isinstance(left, Term) and isinstance(right, Term)):
        raise FrozenropeError("A label is not a number; it multiplies only stats and other labels.")
    node, subject, name, tightness = _binary("*", left, right)
    earlier = left.factors if isinstance(left, Interaction) else (left,)
    return Interaction(node, subject, name, tightness=tightness, factors=(*earlier, right))
