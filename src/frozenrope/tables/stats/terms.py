"""What stats, labels, conditions and folds share: a formula, its kind of record, and its name."""

# An operator's `self` is a protocol, which pyright can't match if it says what the result is.
# mypy: disable-error-code="no-any-return"
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import Any, Generic, NamedTuple, Never, Protocol, Self, TypeVar

from attrs import evolve, field, frozen

from frozenrope.core import FrozenropeError, Style, Value, printable, show
from frozenrope.tables.expressions import (
    COMPARISONS,
    Apply,
    Choice,
    Comparison,
    Missing,
    Node,
    Scope,
    column_names,
    column_node,
    constant,
    in_innings,
    named,
    rewritten,
)
from frozenrope.tables.folds import Groups, Side, grouped, merges, on_side
from frozenrope.tables.rows import (
    PairOf,
    Provenance,
    R_co,
    Row,
    RowSet,
    Subject,
    applies_to,
    as_key,
    stats_of,
    subject_name,
)

E = TypeVar("E", bound="AnyExpression")
R_contra = TypeVar("R_contra", contravariant=True)
Other_contra = TypeVar("Other_contra", contravariant=True)
Result_co = TypeVar("Result_co", covariant=True)

TIGHTNESS = {"or": 1, "and": 2, "+": 4, "-": 4, "*": 5, "/": 5, "//": 5, "%": 5, "**": 7}
COMPARISON, PREFIX, ATOM = 3, 6, 8
LONGEST_NAME = 300  # a formula that is built on itself doubles its name at each step


def _shortened(name: str) -> str:
    return name if len(name) <= LONGEST_NAME else f"{name[: LONGEST_NAME - 1]}…"


class Described(NamedTuple):
    """What any expression is made from."""

    node: Node
    subject: Subject | None
    name: str
    heading: str = ""
    style: Style = "general"
    tightness: int = ATOM


@frozen(eq=False, repr=False)
class Source(Value, ABC, Generic[R_co]):
    """Rows that a fold can be run on: a table, or a scan."""

    @property
    @abstractmethod
    def subject(self) -> Subject: ...

    @property
    @abstractmethod
    def columns(self) -> tuple[str, ...]: ...

    def _own(self, term: E) -> E:
        """A term, checked to be one of these rows."""
        term.require_subject(self.subject)
        return term

    @abstractmethod
    def _tables(self, needed: Sequence[Node], at_once: bool) -> "Iterable[Held[R_co]]":
        """The rows that these formulas need, in one part or in as many as memory requires."""

    def _grouped(self, keys: Sequence[Node], folds: Sequence[Node]) -> Groups:
        tables = self._tables([*keys, *folds], at_once=not merges(*folds))
        return grouped(((Scope(table._rows), table.provenance) for table in tables), keys, folds)


@frozen(eq=False, repr=False)
class Held(Source[R_co]):
    """Rows that are in memory, which a stat can be called on."""

    _rows: RowSet
    provenance: Provenance = field(factory=Provenance, kw_only=True)

    def _tables(self, needed: Sequence[Node], at_once: bool) -> Iterable[Self]:
        return [self]

    def _own(self, term: E) -> E:
        """On plain rows, as after `select`, a record's stat is the column that has its name."""
        if self.subject is Row and not applies_to(term.subject, Row):
            rows, own = self._rows, stats_of(term.subject).items()
            columns = {formula: column_node(name) for name, formula in own if name in rows.names}
            columns |= {origin.formula: column_node(name) for name, origin in rows.origins.items()}
            if not column_names(
                rewritten(term.node, lambda n: constant(0) if n in columns else None)
            ):
                return evolve(term, node=rewritten(term.node, columns.get), subject=None)
        return super()._own(term)


@frozen(repr=False, order=False)
class Expression(Generic[R_contra]):
    """Two expressions are equal when their formulas are."""

    node: Node
    subject: Subject | None  # None for any record
    name: str = field(eq=False, converter=_shortened)
    heading: str = field(default="", eq=False)  # a shorter name, for the top of a column
    style: Style = field(default="general", eq=False)
    tightness: int = field(default=ATOM, eq=False)  # whether its name needs brackets

    __array_ufunc__ = None  # so that a NumPy number on the left defers to our operators

    def named(self, name: str) -> Self:
        """The same formula under another name, which tables, models and plots will print."""
        return evolve(self, name=name, heading="", tightness=ATOM)

    def require_subject(self, subject: Subject) -> None:
        """Refuse the rows of another kind of record."""
        if self.subject is not None and not applies_to(self.subject, subject):
            is_paired = subject == PairOf(self.subject)
            hint = "add .now or .next" if is_paired else "use stats of the same kind as the rows"
            if subject is Row:
                hint = f"write column({self.name!r}), or use the stat before select or summarise"
            if self.subject == PairOf(subject):
                hint = "pair them with .consecutive(), or use a model's .forecast"
            if subject_name(self.subject) == subject_name(subject):
                raise FrozenropeError(
                    f"The class {subject_name(subject)} was reloaded or defined again, and "
                    f"{self.name} is of one version and the rows of another; make both again."
                )
            raise FrozenropeError(
                f"{self.name} is a stat of {subject_name(self.subject)}, "
                f"but the rows are {subject_name(subject)}; {hint}."
            )

    def __repr__(self) -> str:
        of = "of any row" if self.subject is None else subject_name(self.subject)
        return printable(f"<{type(self).__name__} {of}: {self.name}>")


class OfNumbers(Protocol):
    """What the operators apply to. A fold of anything but numbers is not one."""

    def _operated(self, sign: str, left: object, right: object) -> Any: ...
    @property
    def _example(self) -> float: ...


class Arithmetic(ABC, Generic[Other_contra, Result_co]):
    """The operators, for stats and for folds."""

    __slots__ = ()

    @abstractmethod
    def _operated(self, sign: str, left: object, right: object) -> Result_co: ...

    def __add__(self: OfNumbers, other: Other_contra) -> Result_co:
        return self._operated("+", self, other)

    def __radd__(self: OfNumbers, other: Other_contra) -> Result_co:
        return self._operated("+", other, self)

    def __sub__(self: OfNumbers, other: Other_contra) -> Result_co:
        return self._operated("-", self, other)

    def __rsub__(self: OfNumbers, other: Other_contra) -> Result_co:
        return self._operated("-", other, self)

    def __mul__(self: OfNumbers, other: Other_contra) -> Result_co:
        return self._operated("*", self, other)

    def __rmul__(self: OfNumbers, other: Other_contra) -> Result_co:
        return self._operated("*", other, self)

    def __truediv__(self: OfNumbers, other: Other_contra) -> Result_co:
        return self._operated("/", self, other)

    def __rtruediv__(self: OfNumbers, other: Other_contra) -> Result_co:
        return self._operated("/", other, self)

    def __floordiv__(self: OfNumbers, other: Other_contra) -> Result_co:
        return self._operated("//", self, other)

    def __rfloordiv__(self: OfNumbers, other: Other_contra) -> Result_co:
        return self._operated("//", other, self)

    def __mod__(self: OfNumbers, other: Other_contra) -> Result_co:
        return self._operated("%", self, other)

    def __rmod__(self: OfNumbers, other: Other_contra) -> Result_co:
        return self._operated("%", other, self)

    def __pow__(self: OfNumbers, other: Other_contra) -> Result_co:
        return self._operated("**", self, other)

    def __rpow__(self: OfNumbers, other: Other_contra) -> Result_co:
        return self._operated("**", other, self)


AnyExpression = Expression[Never]


def of_constant(value: object) -> AnyExpression:
    key = as_key(value)
    is_negative = isinstance(key, int | float) and key < 0
    return Expression(constant(key), None, show(key), tightness=PREFIX if is_negative else ATOM)


def described(of: AnyExpression) -> Described:
    return Described(of.node, of.subject, of.name, of.heading, of.style, of.tightness)


def of_column(name: str) -> Described:
    if not isinstance(name, str):
        raise FrozenropeError(f"A column's name is text, not {name!r:.40}.")
    return Described(column_node(name.strip()), None, name.strip())


def bracketed(expression: AnyExpression, least: int = ATOM) -> str:
    return expression.name if expression.tightness >= least else f"({expression.name})"


def shared_subject(*expressions: AnyExpression) -> Subject | None:
    """The kind of record that some expressions all apply to."""
    typed = {each.subject: each.name for each in expressions if each.subject is not None}
    shared = next((each for each in typed if all(applies_to(t, each) for t in typed)), None)
    if typed and shared is None:
        (one, name), *_, (other, other_name) = typed.items()
        raise FrozenropeError(
            f"{name} is a stat of {subject_name(one)} and {other_name} of {subject_name(other)}, "
            "so they can't be combined."
        )
    return shared


def binary(sign: str, left: AnyExpression, right: AnyExpression) -> Described:
    """Two expressions and the sign between them."""
    tightness, operands = TIGHTNESS.get(sign, COMPARISON), (left.node, right.node)
    if "innings" in (left.style, right.style) and sign in ("+", "-", *COMPARISONS):
        operands = in_innings(left.node), in_innings(right.node)
    if sign == "**":
        name = f"{bracketed(left)}^{bracketed(right)}"
    else:
        name = f"{bracketed(left, tightness)} {sign} {bracketed(right, tightness + 1)}"
    node = Comparison(operands, sign) if sign in COMPARISONS else Apply(operands, sign)
    return Described(
        node, shared_subject(left, right), name, "", _style(sign, left, right), tightness
    )


def unary(function: str, operand: AnyExpression) -> Described:
    node, style = Apply((operand.node,), function), operand.style
    if function == "negate":
        return Described(node, operand.subject, f"-{bracketed(operand, PREFIX)}", "", style, PREFIX)
    name = f"{function}({operand.name})"
    return Described(node, operand.subject, name, "", style if function == "abs" else "general")


def of_pairs(expression: AnyExpression, side: Side) -> Described:
    """An expression of single rows, as one of a pair's first or second."""
    prefix = "next " if side == "next" else ""
    return Described(
        on_side(expression.node, side),
        None if expression.subject is None else PairOf(expression.subject),
        prefix + bracketed(expression),
        expression.heading and prefix + expression.heading,
        expression.style,
    )


def _style(sign: str, left: AnyExpression, right: AnyExpression) -> Style:
    """A sum or a difference of two rates is written as they are."""
    is_alike = sign in ("+", "-") and left.style == right.style != "innings"
    return left.style if is_alike else "general"


def defaulted(term: AnyExpression, default: AnyExpression) -> Described:
    node = Choice((Missing((term.node,)), default.node, term.node))
    name = f"{bracketed(term)} or else {bracketed(default)}"
    return Described(node, shared_subject(term, default), name, "", term.style, COMPARISON)


def rounded_to(expression: AnyExpression, places: int) -> Described:
    node = Apply((expression.node, constant(int(places))), "round")
    name = f"round({expression.name}, {places})" if places else f"round({expression.name})"
    return Described(node, expression.subject, name, tightness=ATOM)


def of_window(
    window: Node, subject: Subject | None, name: str, style: Style = "general"
) -> Described:
    """A window function, whose name is a part of its formula."""
    return Described(named(window, _shortened(name)), subject, name, style=style)
