"""What is fitted on what, before any row has been looked at."""

from collections.abc import Iterable
from typing import Generic, Literal, TypeAlias, TypeVar

import toolz
from attrs import frozen

from frozenrope.core.errors import listed
from frozenrope.models.splines import Spline
from frozenrope.numeric.families import NORMAL, Family
from frozenrope.tables.nodes import Node, column_names, constant, rewritten, windows
from frozenrope.tables.stat import Interaction, Label, Term

R = TypeVar("R")

Errors: TypeAlias = Literal["classical", "scaled", "HC1", "HC3"]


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
            return bool(column_names(rest)) or any(windows(rest)) or isinstance(term, Label)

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
