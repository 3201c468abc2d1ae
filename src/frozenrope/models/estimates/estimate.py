"""Put a fold's estimate together: its value, its errors, its interval and its notes."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
import polars as pl

from frozenrope.core import FrozenropeError, Style, listed
from frozenrope.models.estimates.checks import (
    is_like_an_average,
    is_linear,
    predictions_in,
    require_no_figure_of_the_sample,
    require_no_response,
)
from frozenrope.models.estimates.linearisation import LinearReducer, linearise
from frozenrope.models.estimates.model_error import (
    LinearisedPrediction,
    linearise_prediction,
    model_errors,
    prediction_gradients,
    room_to_move,
)
from frozenrope.models.estimates.sampling_error import (
    Units,
    clustered_sampling_errors,
    rates_of,
    sampling_errors,
    units_of,
)
from frozenrope.models.estimates.shares import is_a_share, share_interval
from frozenrope.models.prediction.predictor import Prediction
from frozenrope.models.results import GroupEstimate
from frozenrope.models.terms.arguments import AnyTerm, subject_of_data, table_from
from frozenrope.numeric import (
    Array,
    Coefficient,
    Indices,
    IntervalMethod,
    WaldInterval,
    combine_errors,
    ratio,
    tail_of,
    two_sided_p_value,
)
from frozenrope.reading import Conventions
from frozenrope.tables.expressions import Node, Scope, column_names, key_frame
from frozenrope.tables.folds import Groups, grouped
from frozenrope.tables.rows import grouping_of, resolve_or_keep
from frozenrope.tables.stats import Fold, Keys, terms_of
from frozenrope.tables.verbs import (
    Table,
    absent_values_in_folds,
    checked_terms,
    noting_unknown_values,
    of_results,
    rows_in,
    table_by_group,
)

RowsAs: TypeAlias = Literal["sample", "fixed"]

COLUMNS = ("estimate", "standard_error", "low", "high", "p_value")
# A standard error below this share of its estimate is only the rounding of rows that don't vary.
MIN_RELATIVE_ERROR = 1e-14

OF_MODEL = (
    "The interval shows how well the coefficients are known. It doesn't include luck in the "
    "outcomes themselves; for that, use simulate."
)
OF_SAMPLING = "The interval treats the rows as a random sample, each independent of the others."
OF_BOTH = (
    "The interval shows how well the coefficients are known, and also treats the rows as a random "
    "sample. For these rows only, pass rows='fixed'."
)
OF_THESE_LEVELS = (
    "The figure is for the levels of shrink= that are in these rows, and not for others like them."
)
TOO_FEW_ROWS = (
    "A dash means that no standard error can be found, because the sample has one row or cluster, "
    "or its rows are all alike."
)


class Uncertainty(NamedTuple):
    """Each group's standard error and degrees of freedom, and how to find its interval."""

    errors: Array
    dfs: Array
    method: IntervalMethod
    notes: list[str]


def estimate_fold(
    fold: Fold[Any],
    data: object,
    by: "Keys[Any] | None",
    level: float,
    rows: RowsAs,
    conventions: Conventions,
    notes: Sequence[str] = (),
    is_effect: bool = False,
    clusters: "Keys[Any] | None" = None,
) -> Coefficient | Table[GroupEstimate]:
    """Return a fold's value with its standard error, or with `by` a table of them.

    The fold of an effect only compares predictions, so it isn't checked for using the response.
    """
    tail_of(level)  # so that a wrong level is refused now
    predictions = predictions_in(fold, rows)
    by_terms = terms_of(() if by is None else by)
    cluster_terms = terms_of(() if clusters is None else clusters)
    fold._require_subject(subject_of_data(data))
    nodes = [term._node for term in (fold, *by_terms, *cluster_terms)]
    table = table_from(data, nodes, conventions)
    keys = checked_terms(by_terms, table, least=0)
    key_nodes = [key._node for key in keys]

    scope = Scope(rows_in(table))
    is_sampled = not predictions or (rows == "sample" and is_like_an_average(fold._node))
    ways = _given_clusters(checked_terms(cluster_terms, table, least=0), scope, is_sampled)
    if not predictions:
        require_no_figure_of_the_sample(fold, scope)
    elif not is_effect:
        require_no_response(fold, predictions[0].predictor, scope)
    scope, linearised = _with_predictions(predictions, scope)
    groups = grouped([(scope, table._provenance)], key_nodes, [fold._node])
    values = groups.figures.numbers(fold._node)
    reducers = linearise(fold._node, scope, key_nodes, groups)
    if predictions:
        uncertainty = _of_predictions(
            fold._node, groups.figures, reducers, scope, linearised, is_sampled, ways
        )
    elif ways:
        uncertainty = _of_clustered_sample(fold._node, groups.figures, reducers, scope, ways)
    else:
        uncertainty = _of_sample(fold._node, groups, reducers, scope)

    errors = np.where(np.isnan(values), np.nan, uncertainty.errors)
    t = ratio(values, errors)
    p_values = two_sided_p_value(t, uncertainty.dfs)
    notes = [*absent_values_in_folds([fold], scope), *notes, *uncertainty.notes]
    provenance = noting_unknown_values([fold], groups).noting(notes)
    if by is None:
        figures = (x.item() for x in (values, errors, t, p_values, uncertainty.dfs))
        return Coefficient(
            fold.name,
            *figures,
            level=level,
            notes=provenance.notes,
            method=uncertainty.method,
            lines_above=provenance.leading_notes,
            lines_below=tuple(provenance.lines()),
        )
    columns = (values, errors, *uncertainty.method.limits(level), p_values)
    cells = dict(zip(COLUMNS, map(pl.Series, columns), strict=True))
    styles: dict[str, Style] = {"p_value": "p"}
    by_group = table_by_group(
        table, keys, groups.keys, cells, styles, provenance.narrowed(fold.name)
    )
    return of_results(GroupEstimate, by_group)


def _with_predictions(
    predictions: Sequence[Prediction], rows: Scope
) -> tuple[Scope, dict[Prediction, LinearisedPrediction]]:
    """Return a scope that holds the predictions' values, and those with their derivatives."""
    linearised = {prediction: linearise_prediction(prediction, rows) for prediction in predictions}
    predicted: dict[Node, pl.Series] = {
        node: pl.Series(line.values, nan_to_null=True) for node, line in linearised.items()
    }
    return Scope(rows.rows, predicted), linearised


def _of_sample(
    fold: Node, groups: Groups, reducers: Sequence[LinearReducer], scope: Scope
) -> Uncertainty:
    """Return the uncertainty of a fold that uses no model."""
    values = groups.figures.numbers(fold)
    units = units_of(reducers, scope)
    rates = rates_of(fold, groups.figures, reducers, units)
    errors, dfs = sampling_errors(fold, groups.figures, rates, units)
    errors = np.where(errors > MIN_RELATIVE_ERROR * abs(values), errors, np.nan)
    unbounded = np.full(len(values), np.inf)
    wald = WaldInterval(values, errors, dfs, -unbounded, unbounded, np.zeros(len(values)))
    method = share_interval(fold, groups.figures, rates, units, wald) or wald
    notes = [OF_SAMPLING, *_repeat_notes(scope, units), *_too_few_rows_notes(values, errors)]
    return Uncertainty(errors, dfs, method, notes)


def _repeat_notes(scope: Scope, units: Units) -> list[str]:
    """Return a note if some player, franchise or game has several of one group's rows."""
    roles = scope.rows.roles

    def is_repeated(column: str) -> bool:
        members = pl.DataFrame([scope.rows.frame[column][units.rows()], pl.Series(units.groups)])
        return members.drop_nulls().is_duplicated().any()

    nouns = {roles.identity: "players" if roles.person else "franchises", roles.event: "games"}
    columns = [column for column in nouns if column and is_repeated(column)]
    if not columns:
        return []
    who = listed(nouns[column] for column in columns)
    clusters = columns if len(columns) > 1 else columns[0]
    return [f"Some {who} have several rows. To allow for that, pass clusters={clusters!r}."]


def _of_clustered_sample(
    fold: Node,
    figures: Scope,
    reducers: Sequence[LinearReducer],
    scope: Scope,
    ways: Mapping[str, Indices],
) -> Uncertainty:
    """Return the uncertainty of a fold that uses no model, when whole clusters are the sample."""
    values = figures.numbers(fold)
    units = units_of(reducers, scope)
    rates = rates_of(fold, figures, reducers, units)
    errors, dfs = _largest_errors(
        [clustered_sampling_errors(fold, figures, rates, units, way) for way in ways.values()]
    )
    errors = np.where(errors > MIN_RELATIVE_ERROR * abs(values), errors, np.nan)
    # Wilson's interval needs independent rows. So a share's is kept within 0 and 1 by the logit.
    is_share = is_a_share(rates[0], units) & (rates[0].node == fold)
    floors, ceilings = np.where(is_share, [[0], [1]], [[-np.inf], [np.inf]])
    method = WaldInterval(values, errors, dfs, floors, ceilings, np.zeros(len(values)))
    note = f"The interval treats the rows as a random sample, drawn in clusters by {listed(ways)}."
    return Uncertainty(errors, dfs, method, [note, *_too_few_rows_notes(values, errors)])


def _given_clusters(terms: Sequence[AnyTerm], scope: Scope, is_sampled: bool) -> dict[str, Indices]:
    """Return each row's cluster, by the name of each of the user's ways of clustering."""
    if terms and not is_sampled:
        raise FrozenropeError(
            "clusters= says how the rows were sampled, and this estimate takes them as fixed. "
            "Give clusters= to fit instead."
        )
    keys = {term.name: key_frame([term._node], scope) for term in terms}
    for name, values in keys.items():
        if values.to_series().has_nulls():
            raise FrozenropeError(
                f"Some rows have no {name}, so they are in no cluster. Leave them out with where."
            )
    return {name: grouping_of(values).numbers for name, values in keys.items()}


def _of_predictions(
    fold: Node,
    figures: Scope,
    reducers: Sequence[LinearReducer],
    scope: Scope,
    linearised: Mapping[Prediction, LinearisedPrediction],
    is_sampled: bool,
    given_ways: Mapping[str, Indices],
) -> Uncertainty:
    """Return the uncertainty from the model, and from the rows too if they are a sample."""
    values = figures.numbers(fold)
    gradients = prediction_gradients(reducers, list(linearised), (len(values), scope.height))
    errors, dfs, of_new_levels = model_errors(linearised, gradients)
    fitted = next(iter(linearised)).predictor.estimate
    sandwich, is_shrunk = fitted.sandwich, bool(fitted.random_effect_factors)
    notes = [OF_MODEL, OF_THESE_LEVELS] if is_shrunk else [OF_MODEL]
    is_undefined = (np.isnan(errors) & ~np.isnan(values)).any()
    why = (
        [f"A dash means that the standard error is undefined. {sandwich.why_undefined}"]
        if sandwich and is_undefined
        else []
    )
    if is_sampled:
        units = units_of(reducers, scope)
        rates = rates_of(fold, figures, reducers, units)
        ways = given_ways or _ways_of_clustering(next(iter(linearised)), scope)
        candidates = [
            clustered_sampling_errors(fold, figures, rates, units, way) for way in ways.values()
        ]
        # A group may have only one shrunk level, as with by=player. Its rows are then the sample.
        if not ways or (is_shrunk and not given_ways):
            candidates.append(sampling_errors(fold, figures, rates, units))
        of_rows, row_dfs = _largest_errors(candidates)
        errors, dfs = combine_errors(np.array([errors, of_rows]), np.array([dfs, row_dfs]))
        clustered = [f"The rows are sampled in clusters, by {listed(ways)}."] if ways else []
        notes = [OF_BOTH, *clustered, *_too_few_rows_notes(values, of_rows)]

    below = above = np.full(len(values), np.inf)
    if len(linearised) == 1 and is_linear(fold):
        ((prediction, line),) = linearised.items()
        bounds = prediction.predictor.family.prediction_range
        below, above = room_to_move(line.values, gradients[0], *bounds)
    return Uncertainty(
        errors,
        dfs,
        WaldInterval(values, errors, dfs, values - below, values + above, of_new_levels, is_shrunk),
        notes + why,
    )


def _ways_of_clustering(prediction: Prediction, scope: Scope) -> dict[str, Indices]:
    """Return each row's cluster, by the name of each of a model's ways that these rows have.

    A label in `shrink=` is such a way, unless the rows are all of one level, or each of its own.
    """

    def is_at_hand(way: Node) -> bool:
        names = scope.rows.names
        return all(resolve_or_keep(name, names) in names for name in column_names(way))

    def clusters_by(labels: Sequence[AnyTerm]) -> Indices:
        return grouping_of(key_frame([label._node for label in labels], scope)).numbers

    predictor = prediction.predictor
    given = {way.name: clusters_by([way]) for way in predictor.clusters if is_at_hand(way._node)}
    shrunk = {
        effect.term.name: clusters_by(effect.levels.labels)
        for effect in predictor.basis.random_effects
        if effect.slope is None and not effect.is_left_out
    }
    return given | {name: way for name, way in shrunk.items() if 1 < len(np.unique(way)) < len(way)}


def _largest_errors(errors_and_dfs: Sequence[tuple[Array, Array]]) -> tuple[Array, Array]:
    """Return each group's largest error among some, with its df. It is NaN only if all are."""
    errors, dfs = np.array(errors_and_dfs).swapaxes(0, 1)
    largest = np.nan_to_num(errors, nan=-1).argmax(axis=0)[None]
    return np.take_along_axis(errors, largest, 0)[0], np.take_along_axis(dfs, largest, 0)[0]


def _too_few_rows_notes(values: Array, errors: Array) -> list[str]:
    return [TOO_FEW_ROWS] if (np.isnan(errors) & ~np.isnan(values)).any() else []
