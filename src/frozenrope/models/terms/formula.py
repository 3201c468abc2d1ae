"""A model's formula: what is fitted on what, before any row has been looked at."""

from functools import cached_property
from typing import Generic, TypeVar

import toolz
from attrs import field, frozen

from frozenrope.core import listed
from frozenrope.models.terms.family import ROBUST_ERRORS, Errors, Family
from frozenrope.models.terms.random_terms import random_terms
from frozenrope.models.terms.special_terms import Bundle, Spline, factors_of
from frozenrope.tables.expressions import Node, column_names, constant, has_windows, rewrite_formula
from frozenrope.tables.stats import Interaction, Label, Quantity, Term

R = TypeVar("R")


@frozen
class Formula(Generic[R]):
    """The arguments of `fit`, checked, for records of type R."""

    response: Term[R]
    on: tuple[Term[R], ...]
    family: Family
    intercept: bool = True
    # None is the family's usual errors. It is left out of equality, since the estimate shows it.
    errors: Errors | None = field(default=None, eq=False)
    weights: Term[R] | None = None
    sizes: Term[R] | None = None  # the trials or the exposure
    clusters: tuple[Term[R], ...] = ()
    shrink: tuple[Term[R], ...] = ()
    by: tuple[Term[R], ...] = ()  # the keys of groups, each of which is fitted or held out

    @cached_property
    def factors(self) -> list[Term[R]]:
        """What the terms and the random slopes are products of. A bundle counts as its stats."""
        of_terms = (
            stat
            for factor in factors_of(*self.on)
            for stat in (factor.stats if isinstance(factor, Bundle) else [factor])
        )
        products = (term for term in self.shrink if isinstance(term, Interaction))
        of_slopes = (factor for factor in factors_of(*products) if isinstance(factor, Quantity))
        return list(toolz.unique([*of_terms, *of_slopes]))

    @cached_property
    def bundles(self) -> list[Term[R]]:
        """The terms that have a smooth or a ridge in them."""
        return [
            term
            for term in self.on
            if any(isinstance(factor, Bundle) for factor in factors_of(term))
        ]

    @property
    def trials(self) -> Term[R] | None:
        """What each prediction is a share of."""
        return self.sizes if self.family.predicts_shares else None

    @property
    def exposure(self) -> Term[R] | None:
        """What each prediction is in proportion to."""
        return None if self.family.predicts_shares else self.sizes

    @property
    def weights_and_sizes(self) -> list[Term[R]]:
        """Whichever of the weights and the trials or exposure the formula has."""
        return [term for term in (self.weights, self.sizes) if term is not None]

    @property
    def is_robust(self) -> bool:
        """Whether the standard errors are robust or clustered."""
        return bool(self.clusters) or self.errors in ROBUST_ERRORS

    @property
    def numeric_terms(self) -> list[Term[R]]:
        """Everything of which the fit needs a number for each row."""
        numeric = [term for term in (self.response, *self.factors) if not isinstance(term, Label)]
        return [*numeric, *self.weights_and_sizes]

    @property
    def key_terms(self) -> list[Term[R]]:
        """Everything by which the fit sorts rows into levels, clusters or groups."""
        labels = [term for term in (*self.factors, self.response) if isinstance(term, Label)]
        of_random_terms = toolz.unique(
            label
            for term in random_terms(self.shrink)
            for label in (*term.labels, term.against)
            if label is not None
        )
        return [*labels, *of_random_terms, *factors_of(*self.clusters), *self.by]

    @cached_property
    def nodes(self) -> list[Node]:
        """Every expression that the fit evaluates."""
        return [term._node for term in (*self.numeric_terms, *self.key_terms)]

    @property
    def variables(self) -> list[Term[R]]:
        """The factors that are not computed from other factors: of age and age², only age."""
        terms = [factor.of if isinstance(factor, Spline) else factor for factor in self.factors]
        nodes = {term._node for term in terms}

        def is_free(term: Term[R]) -> bool:
            others = nodes - {term._node}
            rest = rewrite_formula(term._node, lambda node: constant(0) if node in others else None)
            return bool(column_names(rest)) or has_windows(rest) or isinstance(term, Label)

        return list(toolz.unique(filter(is_free, terms)))

    @property
    def title(self) -> str:
        return f"{self.left_side} on {self.right_side}"

    @property
    def left_side(self) -> str:
        """The response, with any trials or exposure, in words."""
        if self.sizes is None:
            return self.response.name
        return f"{self.response.name} {self.family.size_word} {self.sizes.name}"

    @property
    def right_side(self) -> str:
        """The terms and the random effects, in words."""
        without_terms = "a constant" if self.intercept else "no terms"
        terms = listed(term.name for term in self.on) or without_terms
        terms = terms if self.intercept else f"{terms}, with no intercept"
        shrunk = listed(term.name for term in self.shrink)
        return f"{terms}, with shrunk effects for {shrunk}" if shrunk else terms
