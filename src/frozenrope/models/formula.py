"""What is fitted on what, before any row has been looked at."""

from collections.abc import Iterable
from typing import Generic, Literal, TypeAlias, TypeVar, overload

import toolz
from attrs import field, frozen

from frozenrope.core import FrozenropeError, listed
from frozenrope.numeric import NORMAL, Array, Family, whole_number
from frozenrope.tables import (
    Factor,
    Interaction,
    Label,
    Node,
    Scope,
    Stat,
    Term,
    column,
    column_names,
    constant,
    has_windows,
    rewritten,
)

R = TypeVar("R")
R_contra = TypeVar("R_contra", contravariant=True)
Errors: TypeAlias = Literal["classical", "scaled", "HC1", "HC3"]


@frozen(eq=False, repr=False)
class Curved(Node):
    """Its operand's own values, which a model expands into a column for each degree of freedom."""

    df: int

    def numbers(self, rows: Scope) -> Array:
        return rows.numbers(self.operands[0])


@frozen(repr=False, order=False)
class Spline(Factor[R_contra]):
    """A natural cubic spline of a stat."""

    of: Stat[R_contra] = field(kw_only=True, eq=False)
    df: int = field(kw_only=True)


@overload
def spline(stat: str, df: int) -> Spline[object]: ...
@overload
def spline(stat: Stat[R], df: int) -> Spline[R]: ...
def spline(stat: Stat[R] | str, df: int) -> Spline[R]:
    """A smooth curve with `df` coefficients, which is straight beyond the data, as R's `ns` is.

    The fit learns its knots. It multiplies with stats, labels and other splines.

    >>> data = {"x": [0, 1, 2, 3, 4], "y": [0, 3, 4, 3, 0]}
    >>> fit("y", on=[spline("x", 2)], data=data).terms
    ('intercept', 'spline(x, 2)[1]', 'spline(x, 2)[2]')
    """
    of = column(stat) if isinstance(stat, str) else stat
    if not isinstance(of, Stat):
        raise FrozenropeError(f"A spline is of a stat or a column's name, not {stat!r:.60}.")
    df = whole_number(df, "df", 1)
    return Spline(Curved((of.node,), df), of.subject, f"spline({of.name}, {df})", of=of, df=df)


@frozen
class Formula(Generic[R]):
    response: Term[R]
    on: tuple[Term[R], ...]
    intercept: bool = True
    family: Family = NORMAL
    errors: Errors = "classical"
    weights: Term[R] | None = None
    sizes: Term[R] | None = None  # the trials or the exposure
    clusters: Term[R] | None = None
    shrink: tuple[Term[R], ...] = ()
    by: tuple[Term[R], ...] = ()  # the keys of groups, each of which is fitted or held out

    @property
    def factors(self) -> list[Term[R]]:
        """What the terms are products of."""
        return factors_of(*self.on)

    @property
    def figures(self) -> list[Term[R]]:
        """Everything of which the fit needs a number for each row."""
        numeric = [each for each in self.factors if not isinstance(each, Label)]
        extras = [each for each in (self.weights, self.sizes) if each is not None]
        return [self.response, *numeric, *extras]

    @property
    def keys(self) -> list[Term[R]]:
        """Everything by which the fit tells rows apart."""
        labels = [each for each in self.factors if isinstance(each, Label)]
        clusters = [] if self.clusters is None else [self.clusters]
        return [*labels, *factors_of(*self.shrink, *clusters), *self.by]

    @property
    def nodes(self) -> list[Node]:
        return [term.node for term in (*self.figures, *self.keys)]

    @property
    def variables(self) -> list[Term[R]]:
        """The terms that the others are made from: of age and age², only age."""
        terms = [each.of if isinstance(each, Spline) else each for each in self.factors]
        nodes = {term.node for term in terms}

        def is_free(term: Term[R]) -> bool:
            rest = rewritten(term.node, lambda n: constant(0) if n in nodes - {term.node} else None)
            return bool(column_names(rest)) or has_windows(rest) or isinstance(term, Label)

        return list(toolz.unique(filter(is_free, terms)))

    @property
    def right_side(self) -> str:
        terms = listed(term.name for term in self.on) or "a constant"
        terms = terms if self.intercept else f"{terms}, with no intercept"
        shrunk = listed(term.name for term in self.shrink)
        return f"{terms}, with {shrunk} shrunk" if shrunk else terms

    @property
    def left_side(self) -> str:
        if self.sizes is None:
            return self.response.name
        word = "out of" if self.family.name == "binomial" else "in"
        return f"{self.response.name} {word} {self.sizes.name}"

    @property
    def title(self) -> str:
        return f"{self.left_side} on {self.right_side}"


def factors_of(*terms: Term[R]) -> list[Term[R]]:
    def own(term: Term[R]) -> Iterable[Term[R]]:
        return term.factors if isinstance(term, Interaction) else [term]

    return list(toolz.unique(factor for term in terms for factor in own(term)))
