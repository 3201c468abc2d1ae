"""The rows of a regression, as columns of float64."""

from collections.abc import Mapping

import numpy as np
from attrs import evolve, frozen

from frozenrope.core.errors import FitError, FrozenropeError, counted
from frozenrope.numeric.inputs import (
    Array,
    Indices,
    finite_vector,
    require_finite,
    require_length,
    vector,
)


@frozen(eq=False)
class Design:
    """Predictors and a response of one length, with positive weights or none.

    The arrays may be a caller's own, so a design is never kept in a result.
    """

    names: tuple[str, ...]
    predictors: tuple[Array, ...]
    response: Array
    weights: Array | None = None
    intercept: bool = True
    low_parts: tuple[Array, ...] = ()  # what rounding took from each predictor, where known

    @property
    def n(self) -> int:
        return len(self.response)

    @property
    def columns(self) -> tuple[Array, ...]:
        return (*self.predictors, self.response)

    @property
    def matrix(self) -> Array:
        """One row an observation, led by a 1 where there is an intercept."""
        return with_ones(self.predictors, self.n, self.intercept)

    @property
    def root_weights(self) -> Array:
        return np.ones(self.n) if self.weights is None else np.sqrt(self.weights)

    def take(self, rows: Indices) -> "Design":
        return evolve(
            self,
            predictors=tuple(x[rows] for x in self.predictors),
            response=self.response[rows],
            weights=None if self.weights is None else self.weights[rows],
            low_parts=tuple(x[rows] for x in self.low_parts),
        )

    def require_finite(self) -> None:
        for name, column in zip((*self.names, "ys"), self.columns, strict=True):
            require_finite(column, name)


def with_ones(predictors: tuple[Array, ...], n: int, intercept: bool) -> Array:
    return np.array([*[np.ones(n)] * intercept, *predictors]).T


def design_of(
    predictors: Mapping[str, Array],
    ys: object,
    weights: object = None,
    intercept: bool = True,
    low_parts: tuple[Array, ...] = (),
) -> Design:
    """A plain function's arguments, checked. Rows of weight zero are left out."""
    y = vector(ys, "ys")
    for x in predictors.values():
        require_length(y, "ys", len(x), "Each predictor")
    design = Design(tuple(predictors), tuple(predictors.values()), y, None, intercept, low_parts)
    if weights is None:
        return design
    w = finite_vector(weights, "weights")
    require_length(w, "weights", len(y), "ys")
    require_no_negative(w)
    design.require_finite()  # now, while positions are still the caller's
    return evolve(design, weights=w).take(np.flatnonzero(w))


def require_no_negative(weights: Array) -> None:
    if (weights < 0).any():
        at = int((weights < 0).argmax())
        raise FrozenropeError(
            f"weights has {weights[at]:g} at position {at}; a weight can't be negative."
        )


def require_enough(n: int, coefficients: int) -> None:
    if not coefficients:
        raise FitError("There is nothing to fit: give a predictor, or keep the intercept.")
    if n < coefficients:
        raise FitError(
            f"Fitting {counted(coefficients, 'coefficient')} takes at least "
            f"{counted(coefficients, 'row')}, and there {'is' if n == 1 else 'are'} {n:,}."
        )
