"""Draw responses from a model's predictive distribution.

Each draw has three steps, so that it holds both the model's uncertainty and the rows' own luck:

1. Draw the errors of the coefficients, and the effect of each new level. They are normal, times
   √(ν / χ²_ν), which makes them Student's t on the model's ν degrees of freedom.
2. Add what those do to each row's linear predictor η to the row's centre.
3. Draw each row's response from its family.

In a mixed model, the parts of an error have different ν. With four seasons of many teams, the
league's level is known on three degrees of freedom, and each team's distance from it on many. So
each part has its own multiplier, with Satterthwaite's ν for that part (see `PartDfs`).

An inverse link is curved, so errors in η change a response's average. Each row's centre is the η at
which that average is the model's prediction.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl
from attrs import evolve, frozen

from frozenrope.core import FitError, FrozenropeError
from frozenrope.models.prediction.predictor import Prediction, Predictor, new_level_columns
from frozenrope.models.prediction.seeds import RandomStreams
from frozenrope.numeric import (
    Array,
    Estimate,
    LevelColumns,
    Mask,
    StackedDesign,
    normal_nodes,
    require_no_negative,
    row_dfs,
)
from frozenrope.tables.expressions import Node, Scope

TYPICAL_DF_ROWS = 100  # a sample this large gives a steady median of the rows' degrees of freedom
# χ²/ν is not drawn below this. With ν of 1 or 2 the multiplier would otherwise have no variance,
# and one draw could swamp any average of the draws.
MIN_VARIANCE_RATIO = 0.01
# New levels' effects really are normal, so they are not tempered within so many standard
# deviations.
UNTEMPERED_DEVIATIONS = 4

CENTRE_TOLERANCE = 1e-4  # in η; it would take a hundred million draws to show
MAX_CENTRING_STEPS = 30  # each removes a third of the gap or more
CENTRING_CELLS = 2**19  # rows times points of quadrature, at a time
# Tempering bends an error's effect sharply, so it takes many points. Small errors are not tempered.
MANY_POINTS = 61
FEW_POINTS = 7
SMALL_ERROR = 0.3
PILOT_PAIRS = 100  # of draws; they leave about a seventh of a bias that is itself small


@frozen(eq=False, repr=False)
class Simulated(Prediction):
    """The expression of `model.simulated`. Any weight or number of trials is its last operand."""

    model_fingerprint: int

    def numbers(self, scope: Scope) -> Array:
        raise FrozenropeError(
            "A simulated value differs from draw to draw, so only a fold in simulate can use it; "
            "for one value, use .predicted."
        )


def simulated_node(predictor: Predictor, size: Node | None, model: int) -> Simulated:
    inputs = (term._node for term in predictor.inputs)
    return Simulated((*inputs, *([] if size is None else [size])), predictor, model)


class PartDfs(NamedTuple):
    """The degrees of freedom of each part of the rows' errors in η, in a mixed model."""

    shared: float  # of the average over the rows of the error that the coefficients cause
    own: float  # of each row's difference from that average
    new_levels: tuple[float, ...]  # of the effects of each label's new levels


@frozen(eq=False, kw_only=True)
class Sampler:
    """A model with some rows, ready to draw their responses."""

    predictor: Predictor
    is_known: Mask  # which rows have all that a draw needs; the arrays below are for only those
    design: StackedDesign
    centres: Array  # a row for each linear predictor
    new_levels: Sequence[Sequence[LevelColumns]]  # for each label, its intercept's and slopes'
    new_level_deviations: Array  # of each row's η
    df: float  # of a typical row's whole error in η
    part_dfs: PartDfs | None  # None if that one serves for every part

    def draw(self, count: int, random: RandomStreams) -> Array:
        """Return a row of responses for each of `count` draws."""
        estimate, family = self.predictor.estimate, self.predictor.family
        if self.part_dfs:
            dfs = (self.part_dfs.shared, self.part_dfs.own, *self.part_dfs.new_levels)
            by_part = [_draw_scale_multipliers(df, count, random.scales) for df in dfs]
        else:
            multipliers = _draw_scale_multipliers(self.df, count, random.scales)
            by_part = [multipliers] * (2 + len(self.new_levels))
        eta = self._draw_etas(by_part, random)
        if self.part_dfs or self.df != estimate.df:
            multipliers = _draw_scale_multipliers(estimate.df, count, random.luck)
        responses = family.draw(eta, self.design.design, estimate, random.luck, multipliers)
        if self.is_known.all():
            return responses
        with_unknown = np.full((count, len(self.is_known)), np.nan)
        with_unknown[:, self.is_known] = responses
        return with_unknown

    def as_cells(self, responses: Array) -> pl.Series:
        """Return drawn responses as a column. For a label, a response is an outcome's code."""
        cells = pl.Series(responses, nan_to_null=not self.is_known.all())
        outcomes = self.predictor.basis.outcomes
        return outcomes.keys.to_series()[cells.cast(pl.Int64)] if outcomes else cells

    def _draw_etas(self, multipliers_by_part: Sequence[Array], random: RandomStreams) -> Array:
        of_shared, of_own, *of_labels = multipliers_by_part
        estimate, count = self.predictor.estimate, len(of_own)
        coefficient_errors = estimate.covariance.draw(count, random.coefficients)
        errors = _eta_errors(self.design, of_own * coefficient_errors)
        if self.part_dfs:
            errors += errors.mean(axis=2, keepdims=True) * (of_shared / of_own - 1)[:, None]
        labels = zip(self.new_levels, estimate.random_effect_factors, of_labels, strict=True)
        for columns, factor, multipliers in labels:
            if columns[0].count:
                spherical = random.luck.standard_normal((len(factor), columns[0].count, count))
                for block, effects in zip(columns, np.tensordot(factor, spherical, 1), strict=True):
                    errors += block.times(multipliers * effects).T
        eta = self._temper(errors, slice(None))
        eta += self.centres[:, None]
        return eta[0] if estimate.outcomes is None else eta

    def centred(self) -> "Sampler":
        """Return the sampler whose draws have, on average, the responses at these centres."""
        if self.predictor.family.is_quadratic or not self.design.n:
            return self
        block_size = max(CENTRING_CELLS // (len(self.centres) * 2 * PILOT_PAIRS), 1)
        starts = range(0, self.design.n, block_size)
        blocks = [self._centres_of(slice(start, start + block_size)) for start in starts]
        return evolve(self, centres=np.hstack(blocks))

    def _centres_of(self, rows: slice) -> Array:
        errors, weights = self._typical_errors(rows)
        errors = self._temper(errors, rows)
        targets = centres = self.centres[:, rows]
        for _ in range(MAX_CENTRING_STEPS):
            averages = self.predictor.family.eta_of_average(centres[:, None] + errors, weights)
            gaps = np.nan_to_num(targets - averages, posinf=0, neginf=0)  # at a chance of 0 or 1
            centres = centres + gaps
            if abs(gaps).max() < CENTRE_TOLERANCE:
                break
        return centres

    def _typical_errors(self, rows: slice) -> tuple[Array, Array]:
        """Return errors in η, by predictor, point and row, and each point's weight.

        For one linear predictor they are points of quadrature. For several, whose errors are
        related, they are fixed draws, each with its opposite.
        """
        covariance, design = self.predictor.estimate.covariance, self.design.take(rows)
        if len(self.centres) > 1:
            random = np.random.default_rng(0)
            multipliers = _draw_scale_multipliers(self.df, PILOT_PAIRS, random)
            errors = _eta_errors(design, multipliers * covariance.draw(PILOT_PAIRS, random))
            weights = np.full(2 * PILOT_PAIRS, 0.5 / PILOT_PAIRS)
            return np.concatenate([errors, -errors], axis=1), weights
        of_coefficients = covariance.fitted_errors(design.design, np.zeros(len(covariance.factor)))
        deviations = np.hypot(of_coefficients, self.new_level_deviations[rows])
        nodes, weights = normal_nodes(FEW_POINTS if deviations.max() < SMALL_ERROR else MANY_POINTS)
        return np.outer(_as_student_t(nodes, self.df), deviations)[None], weights

    def _temper(self, errors: Array, rows: slice) -> Array:
        allowance = UNTEMPERED_DEVIATIONS * self.new_level_deviations[rows]
        return self.predictor.family.temper_errors(errors, allowance)


def sampler_of(node: Simulated, scope: Scope) -> Sampler:
    """Return a sampler for these rows, or raise an error if the model's errors are undefined."""
    predictor, estimate = node.predictor, node.predictor.estimate
    inputs = node.inputs(scope)
    _require_drawable(estimate)
    has_size = len(node.operands) > len(predictor.inputs)
    sizes = predictor.exposures(inputs) * (scope.numbers(node.operands[-1]) if has_size else 1)
    require_no_negative(sizes, "The trials, exposure or weight")
    design = predictor.design(inputs)
    etas = np.atleast_2d(predictor.eta_of_prediction(design, inputs))
    is_known = np.isfinite(etas[0] + sizes) & ((sizes > 0) | (not has_size))
    known = np.flatnonzero(is_known)

    if has_size or predictor.exposure is not None:
        design = evolve(design, sizes=sizes)
    one_predictor = np.arange(len(design.terms))[:, None]
    positions = one_predictor if estimate.outcomes is None else estimate.outcomes.positions
    (new_levels,) = new_level_columns([(predictor, inputs)])
    sampler = Sampler(
        predictor=predictor,
        is_known=is_known,
        design=StackedDesign(design.take(known).centred_at(estimate.solution.origin), positions),
        centres=etas[:, known],
        new_levels=[[columns[known] for columns in label] for label in new_levels],
        new_level_deviations=predictor.new_level_deviations(inputs, True, estimate)[known],
        df=_typical_df(predictor, inputs.take(known)),
        part_dfs=_part_dfs(predictor, inputs.take(known)),
    )
    return sampler.centred()


def _eta_errors(design: StackedDesign, coefficient_errors: Array) -> Array:
    """Return the errors in η by predictor, draw and row, from a column of errors for each draw."""
    terms, predictors = design.positions.shape
    errors = design.times_matrix(coefficient_errors[design.positions].reshape(terms, -1))
    return errors.reshape(predictors, coefficient_errors.shape[1], design.n)


def _require_drawable(estimate: Estimate) -> None:
    if estimate.sandwich and estimate.sandwich.cluster_names:
        name = estimate.sandwich.cluster_names[0]
        raise FitError(
            f"Clustered errors don't say how much the rows of one {name} have in common, so the "
            "model can't be simulated; fit it with shrink= in place of clusters=."
        )
    is_unmeasured = estimate.sandwich and estimate.sandwich.unmeasured
    if is_unmeasured or not np.isfinite(estimate.covariance.factor).all():
        raise FitError(
            "The model's standard errors are undefined, so it can't be simulated; fit more rows."
        )


def _typical_df(predictor: Predictor, inputs: Scope) -> float:
    """Return the median degrees of freedom of the rows' etas, since all rows share each draw."""
    estimate = predictor.estimate
    if not (inputs.height and (estimate.penalties.uncertainty or estimate.sandwich)):
        return estimate.df
    rows = _sample_of(inputs)
    design = predictor.design(rows)
    if estimate.sandwich:
        predictors = 1 if estimate.outcomes is None else estimate.outcomes.positions.shape[1]
        return float(np.median(row_dfs(estimate, design, np.ones((predictors, design.n)))))

    def etas_and_errors(near: Estimate) -> tuple[Array, Array]:
        errors = near.covariance.fitted_errors(design, estimate.solution.origin)
        from_new_levels = predictor.new_level_deviations(rows, True, near)
        return near.linear_predictor(design), np.hypot(errors, from_new_levels)

    return float(np.median(estimate.errors_and_df(etas_and_errors)[1]))


def _part_dfs(predictor: Predictor, inputs: Scope) -> PartDfs | None:
    """Return the degrees of freedom of each part, or None if the model has no estimated spread."""
    estimate = predictor.estimate
    if not (inputs.height and estimate.penalties.uncertainty and estimate.random_effect_factors):
        return None
    origin, rows = estimate.solution.origin, _sample_of(inputs)
    shares = np.full(inputs.height, 1 / inputs.height)
    average_row = predictor.design(inputs).transpose_times(shares, origin)
    design = predictor.design(rows)

    def errors_by_part(near: Estimate) -> tuple[Array, Array]:
        shared = float(average_row @ near.covariance.times(average_row))
        whole = float(np.mean(near.covariance.fitted_errors(design, origin) ** 2))
        # A new level differs from the fitted ones by its own effect, and by their average's error.
        of_new_levels = shared + predictor.new_level_variances(rows, True, near).mean(axis=1)
        errors = np.sqrt([shared, max(whole - shared, 0), *of_new_levels])
        return np.zeros(len(errors)), errors

    shared, own, *new_levels = np.ravel(estimate.errors_and_df(errors_by_part)[1]).tolist()
    return PartDfs(shared, own, tuple(new_levels))


def _sample_of(rows: Scope) -> Scope:
    return rows.take(np.arange(0, rows.height, rows.height // TYPICAL_DF_ROWS + 1))


def _draw_scale_multipliers(df: float, count: int, random: np.random.Generator) -> Array:
    """Return draws of a true standard deviation over its estimate, which are √(ν / χ²_ν)."""
    if df == math.inf:
        return np.ones(count)
    return np.asarray(np.maximum(random.chisquare(df, count) / df, MIN_VARIANCE_RATIO) ** -0.5)


def _as_student_t(normal: Array, df: float) -> Array:
    """Return the quantiles of the draws' t distribution that match some normal quantiles."""
    from scipy.special import ndtr, stdtrit

    if df == math.inf:
        return normal
    sizes = np.minimum(
        -stdtrit(df, ndtr(-abs(normal))), abs(normal) / math.sqrt(MIN_VARIANCE_RATIO)
    )
    return np.asarray(np.sign(normal) * sizes)
