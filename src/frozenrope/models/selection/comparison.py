"""Compare models of one response: rank them by AIC, or check that one is nested in another."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from typing import TypeVar

import numpy as np
from attrs import evolve

from frozenrope.core import FrozenropeError, Style, listed
from frozenrope.models.fitted.table_model import TableModel
from frozenrope.numeric import Array, Design, solve
from frozenrope.tables.rows import Cell, Provenance, Row
from frozenrope.tables.verbs import Table, rows_table

R = TypeVar("R")

CRITERION_STYLE: Style = "decimal"
SPAN_TOLERANCE = 1e-7  # terms that leave less than this share of a column span it


def compare(models: Iterable[TableModel[R]]) -> Table[Row]:
    """Return a table that ranks models of one response on the same rows, best first by AIC.

    AIC rewards a close fit and charges for each coefficient, so a lower one suggests better
    predictions of new rows. The table also has BIC, and R² or deviance where every model has it.
    Counts and trials may vary more than their family says. So unless they were fitted with
    `errors="classical"`, such models are ranked by QAIC, which divides each log likelihood by the
    largest model's dispersion.

    Least-squares models with `shrink=` are fitted by REML, so they can be compared only with other
    shrunk models that have the same terms in `on=`. Use `cross_validate` for models that `compare`
    refuses.

    Args:
        models: Models from `fit`, in a list or any other iterable.

    Raises:
        FrozenropeError: If the models differ in their response, rows, weights or trials. If they
            are of different families, though Poisson and negative binomial models can be compared.
            If they have `shrink=` and differ in their terms, and either are fitted by least squares
            or have a smooth or a ridge. If a smooth or a ridge passes through every row.

    Examples:
        >>> rates = [Team.avg, Team.obp, Team.ops]
        >>> ranked = compare(fit(Team.runs, on=[rate], data=teams(2014)) for rate in rates)
        >>> [row["model"] for row in ranked]
        ['OPS', 'OBP', 'AVG']
    """
    candidates = list(models) if isinstance(models, Iterable) else []
    if not candidates or not all(isinstance(model, TableModel) for model in candidates):
        raise FrozenropeError("compare takes a list of models from fit.")
    _require_comparable(candidates)
    has_one_family = len({model._formula.family for model in candidates}) == 1
    largest = max(candidates, key=lambda model: model._parameter_count)
    dispersion = applied_dispersion(largest) if has_one_family else 1.0

    def qaic(model: TableModel[R]) -> float:
        log_likelihood = model._estimate.goodness.quasi_log_likelihood(dispersion)
        if math.isnan(log_likelihood):  # an exact fit has none, and is the best
            return -math.inf
        return 2 * model._parameter_count - 2 * log_likelihood

    ranked = sorted(candidates, key=qaic)
    has_one_left_side = len({model._formula.left_side for model in ranked}) == 1  # or one exposure
    names = [(m._formula.right_side if has_one_left_side else m._formula.title) for m in ranked]
    cells: dict[str, Sequence[Cell]] = {"model": names}
    if not has_one_family:
        cells["family"] = [model._formula.family.name for model in ranked]
    for name in candidates[0]._comparison_measures():
        if all(name in model._comparison_measures() for model in candidates):
            cells[name] = [getattr(model, name) for model in ranked]
    if dispersion != 1:
        cells["qaic"] = list(map(qaic, ranked))
    styles = dict.fromkeys(cells.keys() & {"aic", "bic", "qaic"}, CRITERION_STYLE)
    title = f"models of {ranked[0]._formula.left_side}, best first"
    return rows_table(cells, styles, Provenance((title,)))


def applied_dispersion(model: TableModel[R]) -> float:
    """Return the dispersion that scales a model's errors and is not in its likelihood, or 1."""
    dispersion = model._estimate.dispersion
    is_applied = dispersion.scales_errors and not model._family.has_own_dispersion
    return dispersion.pearson if is_applied else 1.0


def has_only_quasi_likelihood(model: TableModel[R]) -> bool:
    """Return whether a model's spreads were estimated beside a dispersion.

    They then maximise a quasi-likelihood, and the family's own likelihood at them means nothing.
    """
    return bool(model._estimate.penalties.random_effects) and applied_dispersion(model) != 1


def order_nested(a: TableModel[R], b: TableModel[R]) -> tuple[TableModel[R], TableModel[R]]:
    """Return two models with the smaller first, or raise an error unless it is nested.

    A model is nested in a larger one if that can give every prediction that it can.
    """
    small, large = sorted([a, b], key=lambda model: model._parameter_count)
    if small._estimate.sandwich or large._estimate.sandwich:
        raise FrozenropeError(
            "This test assumes classical standard errors, not robust or clustered ones. To test "
            "the larger model's extra terms with its own standard errors, use model.test(terms)."
        )
    bundles = [*small._formula.bundles, *large._formula.bundles]
    if bundles:
        raise FrozenropeError(
            f"This test isn't valid for {bundles[0].name}, because its coefficients are penalised; "
            "use compare or cross_validate."
        )
    _require_comparable([small, large])
    is_nested = (
        small._parameter_count < large._parameter_count
        and large._formula.family.contains(small._formula.family)
        and small._formula.sizes == large._formula.sizes
        and _random_effect_nodes(small) <= _random_effect_nodes(large)
        and _spans(large._design(), small._design())
    )
    if not is_nested:
        raise FrozenropeError(
            f"{small.title} is not nested in {large.title}; rank them with compare instead."
        )
    return small, large


def _random_effect_nodes(model: TableModel[R]) -> set[object]:
    return {effect.term._node for effect in model._basis.random_effects}


def _spans(outer: Design, inner: Design) -> bool:
    """Return whether one design's columns span another's, by trying a random combination."""
    solution = solve(inner)
    # Drawn from this covariance, the combination is equally likely to point in any direction.
    coefficients = solution.unscaled_covariance.draw(1, np.random.default_rng(0))[:, 0]
    combination = inner.times(coefficients, solution.origin)
    unexplained = solve(evolve(outer, response=combination)).residual_norm
    return bool(unexplained < SPAN_TOLERANCE * math.sqrt(len(coefficients)))


def _require_comparable(models: Sequence[TableModel[R]]) -> None:
    """Raise an error unless the models' likelihoods are of the same kind and the same data."""
    if len({model.n for model in models}) > 1:
        raise FrozenropeError(
            f"The models were fitted on {listed(f'{model.n:,}' for model in models)} rows, so they "
            "can't be compared. Fit them all on the same rows, chosen with "
            ".where(~stat.is_missing())."
        )
    if len({model._formula.family.plain_model for model in models}) > 1:
        raise FrozenropeError("The models are of different families, so they can't be compared.")
    formulas = [model._formula for model in models]
    by_reml = [model._estimate.goodness.is_restricted for model in models]
    if any(by_reml) and not (all(by_reml) and len({formula.on for formula in formulas}) == 1):
        raise FrozenropeError(
            "A model with shrink= is fitted by REML, so its likelihood can be compared only with "
            "that of another such model with the same on=. Compare these with cross_validate."
        )
    mixes_penalties = any(f.bundles for f in formulas) and any(f.shrink for f in formulas)
    terms_differ = len({(formula.on, not formula.shrink) for formula in formulas}) > 1
    fits_every_row = any(m._formula.bundles and m.n - m.effective_terms < 1 for m in models)
    if (mixes_penalties and terms_differ) or fits_every_row:
        raise FrozenropeError(
            "These likelihoods can't be compared: either a smooth or a ridge fits every row "
            "exactly, or the models mix one with shrink= and differ in their terms. Compare them "
            "with cross_validate."
        )
    treatments = {(model._formula.family, applied_dispersion(model) != 1) for model in models}
    if len(treatments) > 1 and any(map(has_only_quasi_likelihood, models)):
        raise FrozenropeError(
            "A model with shrink= and scaled errors can be compared only with others of its family "
            'that have scaled errors. Fit them all with errors="classical".'
        )
    first, *others = map(_observed_data, models)
    for what, values in first.items():
        if not all(np.array_equal(values, other[what]) for other in others):
            raise FrozenropeError(f"The models differ in {what}, so they can't be compared.")


def _observed_data(model: TableModel[R]) -> dict[str, Array]:
    """Return what a model's likelihood is of, by the words that an error uses for each part."""
    design = model._design()
    trials = None if model._formula.trials is None else design.sizes
    return {
        "response, rows or their order": design.response,
        "weights": design.row_weights,
        "trials": np.ones(design.n) if trials is None else trials,
    }
