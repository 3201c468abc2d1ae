"""The one summary that every figure is made from: the cross-products of some columns."""

from collections.abc import Iterable, Iterator
from fractions import Fraction
from functools import reduce
from typing import TypeAlias

import numpy as np
from attrs import frozen

from frozenrope.core.value import Value
from frozenrope.numeric.design import Design, Observations, blocks_of
from frozenrope.numeric.exact import Dyadic, as_integers, exact_products
from frozenrope.numeric.floating import compensated_sum, float_products, rounding_of
from frozenrope.numeric.inputs import Array

Sums: TypeAlias = Dyadic | Array


@frozen(eq=False, repr=False)
class Summary(Value):
    """Σ w·zᵢ·zⱼ for each pair of z = (1, predictors, response) − origin, in n rows.

    Exact sums are about zero. Sums in float64 may have leading axes, for a stack of summaries.
    """

    n: int | Array
    sums: Sums
    origin: Array | None = None
    rounding: float = 0.0  # relative to the lengths of a sum's two columns

    def exactly(self) -> Dyadic:
        """The sums as they stand, moved to an origin of zero with no more rounding."""
        if isinstance(self.sums, Dyadic):
            return self.sums
        move = np.eye(len(self.sums))
        move[0, 1:] = 0 if self.origin is None else self.origin[1:]
        (sums, exponent), (moves, move_exponent) = as_integers(self.sums), as_integers(move)
        matrix, by = np.array(sums, dtype=object), np.array(moves, dtype=object)
        return Dyadic(by.T @ matrix @ by, exponent + 2 * move_exponent)


def exact_summary(rows: Observations) -> Summary:
    """The summary with no rounding. A value that is missing or infinite is an error."""

    def blocks() -> Iterator[Design]:
        for part in rows.parts():
            part.require_finite()
            yield from blocks_of(part)

    def sums(block: Design) -> Dyadic:
        return exact_products([np.ones(block.n), *block.columns()], block.weights, block.low_parts)

    return Summary(rows.n, reduce(Dyadic.plus, map(sums, blocks())))


def float_summary(rows: Observations, origin: Array) -> Summary:
    """The summary in float64, about an origin for the terms and the response."""
    size = len(rows.head.names) + 2
    about = origin if rows.head.intercept else np.zeros(size)

    def sums(blocks: Iterable[Design]) -> Iterator[Array]:
        ones, scratch, shifts = np.ones(0), np.empty((size, 0)), about.tolist()
        for block in blocks:
            if block.n > len(ones):
                ones, scratch = np.ones(block.n), np.empty((size, block.n))
            columns = [ones[: block.n], *block.columns()]
            yield float_products(columns, shifts, block.weights, scratch)

    return Summary(rows.n, compensated_sum(sums(blocks_of(rows))), about, rounding_of(size))


def as_fraction(numerator: int, denominator: int, exponent: int = 0) -> Fraction:
    """numerator / denominator, times a power of two."""
    if exponent >= 0:
        return Fraction(numerator << exponent, denominator)
    return Fraction(numerator, denominator << -exponent)
