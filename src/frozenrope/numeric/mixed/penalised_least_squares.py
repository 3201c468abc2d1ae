"""Penalised least squares: the coefficients of a linear mixed model, for given variances.

It minimises ‖y − Xβ − Zb‖² + bᵀG⁻¹b by a blocked Cholesky factorisation, as MixedModels.jl does.
G = Λ(θ) Λ(θ)ᵀ is the covariance of the random effects b, relative to the rows' own variance, and θ
holds its parameters. (Weights are left out of these formulas.) The rows are summed only once, by
`prepare`, and each θ then costs one small dense system, whatever the number of rows.

A label is a grouping factor, such as the batter. Call the columns of the label with the most levels
L, and all the other columns A. For each level of L, `prepare` finds a QR decomposition L = QR, and
B = Qᵀ[A, y]. For a given θ, `solve_penalised` then has three steps.

1. Integrate out the largest label, one level at a time. With V = I + LΛΛᵀLᵀ,

       K = chol(I + RΛΛᵀRᵀ)⁻¹
       C = [A, y]ᵀ V⁻¹ [A, y] = (the products within levels) + Σ (KB)ᵀ(KB)

2. Solve for A's coefficients. With Λ now for A's penalties, and the identity for its fixed effects,

       U Uᵀ = (Λᵀ C[A, A] Λ + diag(0, I))⁻¹        F = ΛU        coefficients = F Fᵀ C[A, y]

3. Substitute back for the largest label's effects: b = ΛΛᵀ LᵀV⁻¹ (y − A · coefficients).

The gradients of REML follow from the same pieces. Let P be the matrix that turns y into the
residuals. For a block with columns Z, the log determinant has the gradient ZᵀPZ in that block's G,
and the penalised sum of squares has the gradient −(ZᵀPy)(ZᵀPy)ᵀ.
"""

from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import NamedTuple

import numpy as np
from attrs import evolve, field, frozen

from frozenrope.numeric.design.columns import Indicators
from frozenrope.numeric.design.covariance import BlockCovariance
from frozenrope.numeric.design.inputs import Array, Indices
from frozenrope.numeric.design.matrix import Design
from frozenrope.numeric.least_squares.absorption import Absorption, absorb
from frozenrope.numeric.mixed.layout import PenaltyLayout

MAX_DENSE_LEVELS = 150  # a fixed effect with more is absorbed, if it is the largest label of all
# If the rows remove less than this share of a block's prior variance, finding that share by
# subtraction would leave it with under half of its digits.
MIN_VARIANCE_REDUCTION = 1e-7
CONSTANT_IN_LEVEL_TOLERANCE = 1e-13  # a slope's variable that varies less in a level is constant


@frozen(eq=False)
class PenalisedProblem:
    """A design's sums, from which the solution for any θ follows."""

    layout: PenaltyLayout
    absorption: Absorption
    absorbed_penalty: int | None  # None if the absorbed label is a fixed effect, or there is none
    level_triangles: Array  # R, for each level
    level_products: Array  # B, for each level
    # T, if the sums are of X T and not of A's fixed effects X. A solution is still given for X.
    fixed_basis: Array = field(factory=lambda: np.zeros((0, 0)))


@frozen(eq=False)
class PenalisedSolution:
    """The solution for one θ. Each list has an array for each penalty, by block."""

    coefficients: Array  # β and then b, for the centred design
    covariance: Callable[[], BlockCovariance]  # unscaled; it is costly, and a search needs none
    penalised_rss: float
    log_determinant: float  # of the whole penalised system
    projected_products: list[Array]  # ZᵀPZ
    scores: list[Array]  # ZᵀPy, which is each column's product with the residuals
    # M ↦ (AM)ᵀP(AM). M's rows weight A's last columns, and its earlier columns get zero.
    residual_products: Callable[[Array], Array]

    def gradients(self, precision: float) -> list[Array]:
        """Return the gradient in each block's G of the log determinant plus precision · RSS."""
        return [
            products - precision * scores[:, :, None] * scores[:, None]
            for products, scores in zip(self.projected_products, self.scores, strict=True)
        ]

    def effective_dfs(self, factors: Sequence[Array]) -> list[float]:
        """Return each penalty's effective degrees of freedom, the trace of ZᵀPZ G."""
        return [
            float((products * (factor @ factor.mT)).sum())
            for products, factor in zip(self.projected_products, factors, strict=True)
        ]


class IntegratedLabel(NamedTuple):
    """The result of step 1."""

    factor: Array  # Λ, for every level
    products: Array  # C
    label_products: Array  # LᵀV⁻¹L, for each level
    cross_products: Array  # LᵀV⁻¹[A, y], for each level
    log_determinant: float


class KeptSolution(NamedTuple):
    """The result of step 2."""

    spherical_factor: Array  # U
    factor: Array  # F
    minus_residual: Array  # (coefficients, −1), which combines [A, y] into minus the residual
    log_determinant: float


def prepare(design: Design, layout: PenaltyLayout, origin: Array) -> PenalisedProblem:
    """Return the sums of the whole design [X, Z], with its largest label absorbed."""
    terms, largest = len(design.terms), layout.largest_label
    label_terms = slice(terms, terms) if largest is None else layout.slices(terms)[largest]
    fixed_label = large_fixed_label(design, terms - layout.size)
    if fixed_label and fixed_label[0].count > label_terms.stop - label_terms.start:
        return problem_of_sums(absorb(design, origin, fixed_label[:1], fixed_label[1]), layout)

    label_columns = [
        columns
        for columns, positions in design.predictor_slices()
        if label_terms.start <= positions.start < label_terms.stop
        and isinstance(columns, Indicators)
    ]
    orthogonal, unit_triangles = _orthogonalise_within_levels(label_columns, design.row_weights)
    absorption = absorb(design, origin, orthogonal, label_terms)
    levels, width, _ = unit_triangles.shape
    lengths = np.sqrt(absorption.level_squares).reshape(width, levels, 1).swapaxes(0, 1)
    means = absorption.level_means[:, absorption.first_term :]
    means_by_level = means.reshape(width, levels, means.shape[1]).swapaxes(0, 1)
    return PenalisedProblem(
        layout, absorption, largest, lengths * unit_triangles, lengths * means_by_level
    )


def problem_of_sums(absorption: Absorption, layout: PenaltyLayout) -> PenalisedProblem:
    """Return the problem for sums from which no penalised label was absorbed."""
    kept = len(absorption.products) - absorption.first_term
    return PenalisedProblem(layout, absorption, None, np.zeros((0, 1, 1)), np.zeros((0, 1, kept)))


def with_orthogonal_fixed_effects(
    problem: PenalisedProblem, factors: Sequence[Array]
) -> PenalisedProblem:
    """Return the same problem, with its sums in a basis that makes C diagonal in the fixed effects.

    Nearly collinear terms, such as powers of the year, magnify the rounding of every solution. In
    this basis that happens once, and alike for each θ near this one, so their differences are true.
    """
    from scipy.linalg import solve_triangular

    absorption = problem.absorption
    first = absorption.first_term
    kept_terms = np.delete(np.arange(len(absorption.origin) - 1), absorption.label_terms)
    count = int((kept_terms < len(absorption.origin) - 1 - problem.layout.size).sum())
    lower = np.linalg.cholesky(_integrate_label(problem, factors).products[:count, :count])
    # With ones on its diagonal, the basis changes no determinant.
    basis = solve_triangular(lower, np.diag(np.diagonal(lower)), lower=True, trans="T")

    def in_basis(sums: Array, start: int) -> Array:
        changed = sums.copy()
        changed[..., start : start + count] = sums[..., start : start + count] @ basis
        return changed

    products = in_basis(in_basis(absorption.products, first).T, first)
    return evolve(
        problem,
        absorption=evolve(absorption, products=(products + products.T) / 2),
        level_products=in_basis(problem.level_products, 0),
        fixed_basis=basis,
    )


def large_fixed_label(design: Design, fixed_terms: int) -> tuple[Indicators, slice] | None:
    """Return the largest label among the fixed effects, if it is too large for a column a level."""
    labels = (
        (label, terms)
        for label, terms in design.predictor_slices()
        if isinstance(label, Indicators)
        and terms.stop <= fixed_terms
        and label.count > MAX_DENSE_LEVELS
    )
    return max(labels, key=lambda label: label[0].count, default=None)


def solve_penalised(problem: PenalisedProblem, factors: Sequence[Array]) -> PenalisedSolution:
    """Return the solution for the blocks of Λ that `PenaltyLayout.factors` gives."""
    absorbed = problem.absorbed_penalty
    others = [i for i in range(len(factors)) if i != absorbed]
    kept_layout = PenaltyLayout([problem.layout.penalties[i] for i in others])
    kept_factors = [factors[i] for i in others]

    label = _integrate_label(problem, factors)
    kept = _solve_kept(label.products, kept_layout, kept_factors)

    # Zᵀ V⁻¹ [A, y] and Zᵀ P Z for each penalty, with the absorbed one put back in its place.
    cross_products = kept_layout.split_by_block(label.products[:-1])
    positions = kept_layout.split_by_block(np.arange(len(kept.factor), dtype=float))
    spherical = kept_layout.split_by_block(kept.spherical_factor)
    projected = [
        _projected_products(
            cross_products=cross_products[i],
            columns=positions[i].astype(np.intp),
            spherical_factor=spherical[i],
            factor=kept_factors[i],
            kept_factor=kept.factor,
        )
        for i in range(len(others))
    ]
    if absorbed is not None:
        explained = _times_each(label.cross_products[..., :-1], kept.factor)
        projected.insert(absorbed, label.label_products - explained @ explained.mT)
        cross_products.insert(absorbed, label.cross_products)

    minus_residual = kept.minus_residual[:, None]
    return PenalisedSolution(
        coefficients=_substitute_back(problem, label, minus_residual)[:, 0],
        covariance=cache(partial(_covariance, problem, label, kept.factor)),
        penalised_rss=float(-label.products[-1] @ kept.minus_residual),
        log_determinant=kept.log_determinant + label.log_determinant,
        projected_products=projected,
        scores=[-_times_each(products, minus_residual)[..., 0] for products in cross_products],
        residual_products=partial(_residual_products, label.products, kept.factor),
    )


def _integrate_label(problem: PenalisedProblem, factors: Sequence[Array]) -> IntegratedLabel:
    """Step 1: add to the kept columns' products what shrinkage leaves of each level's fit."""
    absorption, absorbed = problem.absorption, problem.absorbed_penalty
    factor = np.zeros((1, 1, 1)) if absorbed is None else factors[absorbed]
    whitening = _inverse_cholesky_of_one_plus_gram(problem.level_triangles @ factor)  # K
    whitened_products = whitening @ problem.level_products
    whitened_triangles = whitening @ problem.level_triangles
    products = absorption.products[absorption.first_term :, absorption.first_term :]
    stacked = whitened_products.reshape(-1, whitened_products.shape[2])
    if absorbed is None:
        log_determinant = np.log(absorption.level_squares).sum()
    else:
        log_determinant = -2 * np.log(np.diagonal(whitening, 0, 1, 2)).sum()
    return IntegratedLabel(
        factor=factor,
        products=products + stacked.T @ stacked if len(stacked) else products,
        label_products=whitened_triangles.mT @ whitened_triangles,
        cross_products=whitened_triangles.mT @ whitened_products,
        log_determinant=float(log_determinant),
    )


def _solve_kept(products: Array, layout: PenaltyLayout, factors: Sequence[Array]) -> KeptSolution:
    """Step 2: solve the dense system for the columns that were not absorbed."""
    from scipy.linalg import cholesky
    from scipy.linalg.lapack import dtrtri

    size = len(products) - 1
    transposed = [factor.mT for factor in factors]
    system = layout.multiply(transposed, layout.multiply(transposed, products[:-1, :-1]).T)
    penalised = np.arange(size - layout.size, size)
    system[penalised, penalised] += 1
    lower = cholesky(system, lower=True, overwrite_a=True)
    log_determinant = 2 * float(np.log(np.diagonal(lower)).sum())
    spherical_factor = dtrtri(lower, lower=1, overwrite_c=1)[0].T if size else lower
    factor = layout.multiply(factors, spherical_factor)
    coefficients = factor @ (factor.T @ products[:-1, -1])
    return KeptSolution(spherical_factor, factor, np.append(coefficients, -1), log_determinant)


def _substitute_back(problem: PenalisedProblem, label: IntegratedLabel, kept: Array) -> Array:
    """Step 3: extend combinations of [A, y] with the absorbed label's entries, and drop y's."""
    count = len(problem.fixed_basis)
    original = np.vstack([problem.fixed_basis @ kept[:count], kept[count:]]) if count else kept
    if problem.absorbed_penalty is None:
        return problem.absorption.expand(original)[:-1]
    effects = -np.matmul(label.factor @ label.factor.mT, _times_each(label.cross_products, kept))
    start = problem.absorption.label_terms.start
    return np.vstack([original[:start], *effects.swapaxes(0, 1), original[start:-1]])


def _covariance(
    problem: PenalisedProblem, label: IntegratedLabel, kept_factor: Array
) -> BlockCovariance:
    """Return the inverse of the whole penalised system."""
    if problem.absorbed_penalty is None:
        blocks = 1 / np.sqrt(problem.absorption.level_squares)[:, None, None]
    else:  # each level's conditional covariance is Λ (I + ΛᵀRᵀRΛ)⁻¹ Λᵀ
        scaled = problem.level_triangles @ label.factor
        blocks = label.factor @ _inverse_cholesky_of_one_plus_gram(scaled.mT).mT
    factor = _substitute_back(problem, label, np.vstack([kept_factor, np.zeros(len(kept_factor))]))
    terms_from_label_on = len(factor) - problem.absorption.label_terms.start
    return BlockCovariance(factor, np.zeros(len(factor)), blocks, terms_from_label_on)


def _residual_products(products: Array, kept_factor: Array, combinations: Array) -> Array:
    """Return (AM)ᵀP(AM), where M is `combinations` with rows of zeros put above it."""
    padded = np.pad(combinations, ((len(kept_factor) - len(combinations), 0), (0, 0)))
    with_columns = products[:-1, :-1] @ padded
    explained = (with_columns.T @ kept_factor) @ (kept_factor.T @ with_columns)
    return np.asarray(padded.T @ with_columns - explained)


def _projected_products(
    cross_products: Array,
    columns: Indices,
    spherical_factor: Array,
    factor: Array,
    kept_factor: Array,
) -> Array:
    """Return ZᵀPZ for each block of one penalty that was not absorbed.

    The quick way is Λ⁻ᵀ (I − U Uᵀ) Λ⁻¹, from how far the rows reduce the block's variance. It fails
    where that is hardly at all, so those blocks use the slower ZᵀV⁻¹Z − (ZᵀV⁻¹AF)(ZᵀV⁻¹AF)ᵀ.
    """
    reductions = np.eye(spherical_factor.shape[1]) - spherical_factor @ spherical_factor.mT
    is_quick = np.linalg.eigvalsh(reductions)[:, 0] > MIN_VARIANCE_REDUCTION
    projected = np.empty_like(reductions)
    inverse = np.linalg.inv(np.broadcast_to(factor, reductions.shape)[is_quick])
    projected[is_quick] = inverse.mT @ reductions[is_quick] @ inverse

    slow = cross_products[~is_quick]
    explained = _times_each(slow[..., :-1], kept_factor)
    with_itself = np.take_along_axis(slow, columns[~is_quick][:, None], 2)
    projected[~is_quick] = with_itself - explained @ explained.mT
    return projected


def _orthogonalise_within_levels(
    columns: Sequence[Indicators], weights: Array
) -> tuple[tuple[Indicators, ...], Array]:
    """Return a label's intercept and slope columns after Gram-Schmidt within each level.

    Also return each level's unit upper-triangular matrix that gives the original columns back.
    """
    if not columns:
        return (), np.zeros((0, 1, 1))
    intercepts = columns[0]
    triangles = np.tile(np.eye(len(columns)), (intercepts.count, 1, 1))
    orthogonal = [intercepts]
    for j, slope in enumerate(columns[1:], 1):
        residuals = values = slope.times_entries(np.ones(len(weights)))
        for i, earlier in enumerate(orthogonal):
            squares = earlier.transpose_times(earlier.times_entries(weights))
            products = earlier.transpose_times(weights * residuals)
            triangles[:, i, j] = products / np.where(squares > 0, squares, 1)
            residuals = residuals - earlier.times(triangles[:, i, j])
        rounding = CONSTANT_IN_LEVEL_TOLERANCE * intercepts.transpose_times(abs(values))
        varies = intercepts.transpose_times(abs(residuals)) > rounding
        orthogonal.append(evolve(slope, values=residuals * varies[slope.codes]))
    return tuple(orthogonal), triangles


def _inverse_cholesky_of_one_plus_gram(matrices: Array) -> Array:
    """Return chol(I + M Mᵀ)⁻¹ for each matrix M of a stack."""
    if matrices.shape[1] == 1:
        return np.asarray(1 / np.sqrt(1 + matrices**2))
    grown = np.eye(matrices.shape[1]) + matrices @ matrices.mT
    return np.asarray(np.linalg.inv(np.linalg.cholesky(grown)), np.float64)


def _times_each(stack: Array, matrix: Array) -> Array:
    """Return `stack @ matrix` by one large product, which is far quicker than many small ones."""
    flat = stack.reshape(stack.shape[0] * stack.shape[1], stack.shape[2]) @ matrix
    return flat.reshape(*stack.shape[:2], matrix.shape[1])
