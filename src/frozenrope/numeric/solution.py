"""What the solver gives, and what an estimator makes of it."""

import math
from collections.abc import Callable

import attrs
import numpy as np
from attrs import evolve, frozen

from frozenrope.core import Value
from frozenrope.numeric.design import Design, Sparse
from frozenrope.numeric.inputs import Array, Mask
from frozenrope.numeric.likelihoods import GAUSSIAN, Likelihood

FEWEST_DEGREES = 2.0  # of freedom; with fewer, Satterthwaite's intervals are far too wide


@frozen(eq=False, repr=False)
class Covariance(Value):
    """factor·factorᵀ + diag(own²), with a row for each term.

    Only the levels of a large label have an `own` part, which spares them a column each.
    """

    factor: Array
    own: Array

    def scaled(self, by: float) -> "Covariance":
        return Covariance(self.factor * by, self.own * by)

    def times(self, vector: Array) -> Array:
        """The matrix times a vector, or times each column of a matrix."""
        return np.asarray(self.factor @ (self.factor.T @ vector) + (self.own**2 * vector.T).T)

    def of_terms(self, origin: Array) -> Array:
        """Each coefficient's standard error. An intercept's is the error of the height at zero."""
        factor = self.factor.copy()
        factor[..., 0, :] -= np.einsum("...i,...ij->...j", origin, self.factor)
        return np.hypot(norm(factor), self.own)

    def of_rows(self, design: Design, origin: Array) -> Array:
        """The standard error of each row's fitted value."""
        blocks = (design.take(rows) for rows in design.slices(self.factor.shape[1] + 1))
        shared = np.concatenate([norm(block.times(self.factor, origin)) for block in blocks])
        if not self.own.any():
            return shared
        own = np.sqrt(design.each_entry(np.square).times(self.own**2))
        return np.asarray(np.hypot(shared, own))


@frozen(eq=False, repr=False)
class BlockCovariance(Covariance):
    """With a small block for each level of a large label, among its intercept and slopes."""

    roots: Array  # each level's block is root·rootᵀ
    from_end: int  # how far from the last term the label's first is

    @property
    def place(self) -> slice:
        start = len(self.own) - self.from_end
        return slice(start, start + self.roots.shape[0] * self.roots.shape[1])

    def scaled(self, by: float) -> "BlockCovariance":
        return evolve(self, factor=self.factor * by, roots=self.roots * by)

    def times(self, vector: Array) -> Array:
        product, (levels, width, _) = super().times(vector), self.roots.shape
        own = vector[self.place].reshape(width, levels, vector[0].size).swapaxes(0, 1)
        moved = (self.roots @ (self.roots.mT @ own)).swapaxes(0, 1)
        product[self.place] += moved.reshape(vector[self.place].shape)
        return product

    def of_terms(self, origin: Array) -> Array:
        errors = super().of_terms(origin)
        errors[self.place] = np.hypot(errors[self.place], norm(self.roots).T.ravel())
        return errors

    def of_rows(self, design: Design, origin: Array) -> Array:
        return np.asarray(np.hypot(super().of_rows(design, origin), self.own_errors(design)))

    def own_errors(self, design: Design) -> Array:
        """The part of each row's error that its level's block gives."""
        inside = range(len(self.own))[self.place]
        columns = [p for p, at in design.places() if at.start in inside and isinstance(p, Sparse)]
        return norm(
            sum((p.times(self.roots[:, i]) for i, p in enumerate(columns)), np.zeros((design.n, 1)))
        )


@frozen(eq=False, repr=False)
class Solution(Value):
    """Sums of squares are kept as lengths, which don't overflow. Leading axes hold a stack."""

    n: Array
    coefficients: Array
    origin: Array  # for each term, then the response: rows are measured from here to keep digits
    centred: Array  # the coefficients of rows so measured
    whitener: Covariance  # of the centred coefficients, if the residuals' variance were 1
    fitted_norm: Array  # the fitted values' length
    explained_norm: Array  # their length about their average, if the terms span a constant
    residual_norm: Array
    spreads: Array  # each term's length, about its average if the terms span a constant
    constant: Mask  # the terms that add up to a constant, such as the intercept alone

    @property
    def residual_standard_error(self) -> Array:
        freedom = self.n - self.coefficients.shape[-1]
        return np.asarray(self.residual_norm / np.sqrt(np.where(freedom > 0, freedom, np.nan)))

    @property
    def unit_errors(self) -> Array:
        """The coefficients' standard errors, if the residuals' variance were 1."""
        return self.whitener.of_terms(self.origin[..., :-1])

    @property
    def r_squared(self) -> Array:
        whole = np.hypot(self.explained_norm, self.residual_norm)
        return ratio(self.explained_norm, whole) ** 2

    def fitted(self, design: Design) -> Array:
        return np.asarray(self.origin[-1] + design.times(self.centred, self.origin))

    def residuals(self, design: Design) -> Array:
        about_origin = design.response - self.origin[-1]
        return np.asarray(about_origin - design.times(self.centred, self.origin))

    def at(self, coefficients: Array, origin: Array) -> "Solution":
        """With other coefficients, for rows that were measured from an origin before solving."""
        centred, plain = coefficients.copy(), coefficients.copy()
        centred[0] += self.origin[:-1] @ coefficients
        plain[0] -= origin[:-1] @ coefficients
        both = np.append(self.origin[:-1] + origin[:-1], 0.0)
        return evolve(self, coefficients=plain, centred=centred, origin=both)


@np.errstate(all="ignore")
def norm(values: Array) -> Array:
    """Euclidean length along the last axis, even where the squares are out of a float's range."""
    lengths = np.sqrt(np.vecdot(values, values))
    if ((lengths > 1e-140) & (lengths < 1e140)).all():
        return np.asarray(lengths)
    largest = abs(values).max(axis=-1, initial=0.0, keepdims=True)
    scaled = values / np.where(largest > 0, largest, 1)
    return np.asarray(largest[..., 0] * np.sqrt(np.vecdot(scaled, scaled)))


def triangle_of(columns: Array) -> Array:
    """A triangular matrix with the same cross-products as these columns."""
    return np.asarray(np.linalg.qr(columns, mode="r"))


@np.errstate(all="ignore")
def ratio(top: Array | float, bottom: Array | float) -> Array:
    """Division in which 0 / 0 is quietly NaN."""
    return np.asarray(np.divide(top, bottom))


@frozen(eq=False, repr=False)
class Sandwich(Value):
    """A covariance that is estimated from the residuals, and so assumes less."""

    name: str
    covariance: Covariance
    degrees_of_freedom: int
    f_statistic: float
    freedoms: Array | None = None  # each term's own, where some may have fewer

    @property
    def typical_freedom(self) -> float:
        """That of a mix of the terms, such as a prediction."""
        return self.degrees_of_freedom if self.freedoms is None else float(np.median(self.freedoms))


@frozen(eq=False, repr=False)
class Shrinkage(Value):
    """One label's intercepts, or its slopes on one stat, each pulled toward zero."""

    spread: float
    effects: Array
    standard_errors: Array
    correlations: tuple[float, ...]  # with each of its label's intercept and slopes


@frozen(eq=False, repr=False, kw_only=True)
class Estimate(Value):
    """A solution, and what turns it into standard errors and measures of fit.

    The solution has a coefficient for each term, and after those a smooth's and each level's.
    """

    terms: tuple[str, ...]
    has_intercept: bool
    solution: Solution
    log_likelihood: float
    scale: float  # what the solution's unit errors are multiplied by
    degrees_of_freedom: float  # of the tests; infinite for z
    family: Likelihood = GAUSSIAN
    deviance: float = math.nan
    null_deviance: float = math.nan
    dispersion: float = math.nan
    is_scaled: bool = False  # by the dispersion
    is_restricted: bool = False  # the likelihood is REML's, of what the terms leave
    log_determinant: float = 0.0  # Laplace's part of the likelihood, which no dispersion scales
    variances: "VarianceError | None" = None
    sandwich: Sandwich | None = None
    shrunk: tuple[Shrinkage, ...] = ()
    penalised: tuple[float, ...] = ()  # the effective degrees of freedom of each ridge and smooth
    effective_terms: float = attrs.Factory(lambda self: float(len(self.terms)), takes_self=True)

    @property
    def covariance(self) -> Covariance:
        if self.sandwich:
            return self.sandwich.covariance
        return self.solution.whitener.scaled(self.scale)

    @property
    def test_freedom(self) -> float:
        return (self.sandwich or self).degrees_of_freedom

    def scaled_log_likelihood(self, dispersion: float) -> float:
        """The log likelihood, if the rows vary so many times more than the family allows."""
        of_rows = self.log_likelihood + self.log_determinant / 2
        return of_rows / dispersion - self.log_determinant / 2

    def spread_of(
        self, figures: Callable[["Estimate"], tuple[Array, Array]]
    ) -> tuple[Array, Array | float]:
        """Some figures' standard errors and degrees of freedom, allowing for estimated spreads.

        The function gives the figures and their errors, as they would be under any estimate.
        """
        _, errors = figures(self)
        if self.variances is None:
            return errors, self.sandwich.typical_freedom if self.sandwich else self.test_freedom
        moved, freedom = self.variances.effects_on(figures, self.degrees_of_freedom)
        return np.hypot(errors, moved), freedom


@frozen(eq=False, repr=False)
class VarianceError(Value):
    """How an estimate would differ if its spreads did, and how far off those may be."""

    base: Estimate
    nearby: tuple[Estimate, ...]  # each with one parameter a little larger
    root: Array  # of the parameters' covariance, over that little

    def effects_on(
        self, figures: Callable[[Estimate], tuple[Array, Array]], residual_freedom: float
    ) -> tuple[Array, Array]:
        """Some figures' further error (Prasad and Rao), and degrees of freedom (Satterthwaite)."""
        (centres, errors), others = figures(self.base), list(map(figures, self.nearby))
        shifts = np.transpose([own - centres for own, _ in others]) @ self.root
        moved = math.sqrt(2) * norm(shifts)
        changes = np.transpose([own**2 - errors**2 for _, own in others]) @ self.root
        shares = np.fmin(np.nan_to_num(ratio(norm(changes), errors**2 + moved**2)), 1)
        return moved, np.maximum(ratio(2, shares**2 + 2 / residual_freedom), FEWEST_DEGREES)


def normal_estimate(
    terms: tuple[str, ...], has_intercept: bool, solution: Solution, log_weights: float
) -> Estimate:
    """The estimate that a least-squares solution is. An exact fit has no likelihood."""
    n, length = int(solution.n), float(solution.residual_norm)
    per_row = math.log(2 * math.pi / n) + 2 * math.log(length) + 1 if length else math.nan
    return Estimate(
        terms=terms,
        has_intercept=has_intercept,
        solution=solution,
        log_likelihood=(log_weights - n * per_row) / 2,
        scale=float(solution.residual_standard_error),
        degrees_of_freedom=n - len(terms),
    )
