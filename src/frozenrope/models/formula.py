"""A model's terms, and the columns of numbers that they make of a table."""

from collections.abc import Iterable, Iterator, Sequence
from functools import reduce
from itertools import product
from typing import Generic, NamedTuple, Protocol, TypeVar

import numpy as np
import polars as pl
import toolz
from attrs import evolve, frozen

from frozenrope.core.display import show
from frozenrope.core.errors import FitError, FrozenropeError, listed
from frozenrope.numeric.design import Design, require_no_negative
from frozenrope.numeric.inference import INTERCEPT
from frozenrope.numeric.inputs import Array, Indices
from frozenrope.tables.expression import Apply, Key, Node, column_names, labels, numbers
from frozenrope.tables.stat import Interaction, Label, Stat, Term

R = TypeVar("R")
T_co = TypeVar("T_co", covariant=True)

MOST_COLUMNS = 1000


class Terms(Protocol[T_co]):
    """A list or a tuple. A `str` is neither: its `__contains__` takes only text."""

    def __iter__(self) -> Iterator[T_co]: ...
    def __contains__(self, item: object, /) -> bool: ...


class Rows(NamedTuple):
    """The complete rows of a table as a design, and which rows those are."""

    design: Design
    kept: Indices | None  # None for all

    def of(self, frame: pl.DataFrame) -> pl.DataFrame:
        return frame if self.kept is None else frame[self.kept]


@frozen
class Formula(Generic[R]):
    """What is fitted on what. `levels` is filled in from the data, by `with_levels`."""

    response: Term[R]
    on: tuple[Term[R], ...]
    intercept: bool = True
    weights: Term[R] | None = None
    clusters: Term[R] | None = None
    levels: tuple[tuple[Label[R], tuple[Key, ...]], ...] = ()

    @property
    def terms(self) -> list[Term[R]]:
        extras = [term for term in (self.weights, self.clusters) if term is not None]
        return [self.response, *self.on, *extras]

    @property
    def column_names(self) -> list[str]:
        return [name for term in self.terms for name in column_names(term.node)]

    @property
    def factors(self) -> list[Term[R]]:
        return list(toolz.unique(factor for term in self.on for factor in _factors(term)))

    @property
    def categories(self) -> list[Label[R]]:
        return [factor for factor in self.factors if isinstance(factor, Label)]

    @property
    def right_side(self) -> str:
        terms = listed(term.name for term in self.on) or "a constant"
        return terms if self.intercept else f"{terms}, with no intercept"

    @property
    def title(self) -> str:
        return f"{self.response.name} on {self.right_side}"

    def with_levels(self, frames: Iterable[pl.DataFrame]) -> "Formula[R]":
        """The formula with each label's levels, as they occur in the complete rows."""
        if not self.categories:
            return self
        seen: dict[Label[R], set[Key]] = {label: set() for label in self.categories}
        for frame in frames:
            complete = frame.filter(self.complete(frame))
            for label, found in seen.items():
                found.update(labels(label.node, complete).unique())
        return evolve(self, levels=tuple((k, _in_order(k, found)) for k, found in seen.items()))

    def predictors(self) -> list[Term[R]]:
        """A numeric term for each coefficient but the intercept.

        A label's first level is its baseline, and has no term, when the model spans it already.
        """
        levels: dict[Term[R], tuple[Key, ...]] = dict(self.levels)
        columns = []
        spanned = {frozenset(_factors(term)) for term in self.on}
        spanned |= {frozenset()} if self.intercept else set()
        for term in self.on:
            factors = _factors(term)
            choices = [
                [
                    factor.eq(key)
                    for key in levels[factor][frozenset(factors) - {factor} in spanned :]
                ]
                if isinstance(factor, Label)
                else [factor]
                for factor in factors
            ]
            if np.prod([len(each) for each in choices]) > MOST_COLUMNS:
                raise FitError(
                    f"{term.name} would make over {MOST_COLUMNS:,} terms; group its levels, "
                    "or fit each on its own with fit_each."
                )
            cells = [_product(parts) for parts in product(*choices)]
            # Labels crossed in full add up to a constant.
            whole = all(
                len(each) == len(levels.get(f, ()))
                for f, each in zip(factors, choices, strict=True)
            )
            columns += cells[whole and frozenset() in spanned :]
            spanned |= {frozenset()} if whole else set()
        return columns

    def complete(self, frame: pl.DataFrame) -> np.ndarray[tuple[int], np.dtype[np.bool_]]:
        """Which rows have every value that the fit needs, and some weight."""
        known = np.ones(frame.height, bool)
        for term in (self.response, *self.factors):
            if isinstance(term, Label):
                known &= labels(term.node, frame).is_not_null().to_numpy()
            else:
                known &= ~np.isnan(numbers(term.node, frame))
        if self.clusters is not None:
            known &= labels(self.clusters.node, frame).is_not_null().to_numpy()
        if self.weights is not None:
            weights = numbers(self.weights.node, frame)
            require_no_negative(weights)
            known &= weights > 0
        return known

    def rows(self, frame: pl.DataFrame) -> Rows:
        complete, predictors = self.complete(frame), self.predictors()
        design = Design(
            _distinct_names(predictors),
            tuple(numbers(term.node, frame) for term in predictors),
            numbers(self.response.node, frame),
            None if self.weights is None else numbers(self.weights.node, frame),
            self.intercept,
        )
        if complete.all():
            return Rows(design, None)
        kept = np.flatnonzero(complete)
        return Rows(design.take(kept), kept)

    def known_levels(self, frame: pl.DataFrame) -> Array:
        """1 for rows whose labels are known, else NaN. A level never fitted is an error."""
        known = np.ones(frame.height)
        for label, keys in self.levels:
            member = numbers(label.is_in(keys).node, frame)
            if (member == 0).any():
                new = labels(label.node, frame)[int((member == 0).argmax())]
                raise FrozenropeError(
                    f"The model has no term for {label.name} {show(new)}; "
                    f"it was fitted on {listed(map(show, keys))}."
                )
            known *= member
        return known

    def no_rows_error(self, total: int, frame: pl.DataFrame) -> FitError:
        empty = [t.name for t in self.terms if not labels(_probe(t), frame).count()]
        cause = f": {listed(empty)} is missing throughout" if empty and total else ""
        return FitError(f"There is no complete row among {total:,}{cause}.")


def _probe(term: Term[R]) -> Node:
    return _factors(term)[0].node


def _factors(term: Term[R]) -> tuple[Term[R], ...]:
    return term.factors if isinstance(term, Interaction) else (term,)


def _in_order(label: Label[R], found: set[Key]) -> tuple[Key, ...]:
    if len(found) == 1:
        raise FitError(
            f"{label.name} is always {show(found.pop())}, so it has no effect to estimate."
        )
    if len({isinstance(key, str) for key in found}) > 1:  # batches that disagree on the type
        found = {str(key) for key in found}
    return tuple(sorted(found))


def _product(parts: Sequence[Term[R]]) -> Term[R]:
    if len(parts) == 1:
        return parts[0]
    node = reduce(lambda a, b: Apply("*", (a, b)), (part.node for part in parts))
    name = " * ".join(p.name if isinstance(p, Stat) else f"({p.name})" for p in parts)
    return Stat(node, parts[0].subject, name)


def _distinct_names(predictors: Sequence[Term[R]]) -> tuple[str, ...]:
    names = [term.name for term in predictors]
    for name, alike in toolz.groupby(lambda term: term.name, predictors).items():
        if len(alike) > 1 and len(set(alike)) == 1:
            raise FitError(f"{name} is given twice, and so is collinear with itself; drop one.")
        if len(alike) > 1 or name == INTERCEPT:
            raise FrozenropeError(f"Two terms are called {name!r}; rename one with .named(...).")
    return tuple(names)
