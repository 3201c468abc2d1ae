"""Which folds `estimate` can give an honest error, and what kind of fold each is."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import polars as pl

from frozenrope.core import FrozenropeError
from frozenrope.models.estimates.derivatives import differentiable_operands
from frozenrope.models.prediction.predictor import AsFitted, Prediction, Predictor
from frozenrope.numeric import Array
from frozenrope.tables.expressions import (
    Apply,
    Choice,
    ColumnNode,
    Missing,
    Named,
    Node,
    Scope,
    canonical,
    column_names,
    column_node,
    rewrite_formula,
    walk,
)
from frozenrope.tables.folds import (
    ALWAYS,
    Average,
    KnownRows,
    Over,
    Rank,
    Reducer,
    Sum,
    column_uses,
    numerators,
    reducers_of,
)
from frozenrope.tables.rows import PairOf, Subject, sources_of, stats_of
from frozenrope.tables.stats import Fold

# A fold is tried at this many random values of its reducers. Some may be outside its domain.
TRIAL_POINTS = 64


def predictions_in(fold: object, rows: object = "sample") -> list[Prediction]:
    """Return a fold's predictions, or raise an error if it can have no standard error."""
    if not isinstance(fold, Fold):
        raise FrozenropeError(
            f"estimate takes a fold, such as stat.average() or model.predicted.total(), "
            f"not {fold!r:.60}."
        )
    if rows not in ("sample", "fixed"):
        raise FrozenropeError(f"rows must be 'sample' or 'fixed', not {rows!r:.40}.")
    predictions = _checked_predictions(fold)
    is_sampled = rows == "sample" and is_like_an_average(fold._node)
    if (is_sampled or not predictions) and not _is_smooth_in_sums(fold._node):
        hint = (
            ", or pass rows='fixed' for an interval from the coefficients alone"
            if predictions
            else ""
        )
        raise FrozenropeError(
            "estimate takes averages, shares, pooled rates and arithmetic on them, and "
            f"{fold.name} is none of those. Use summarise{hint}."
        )
    if not (predictions or is_sampled):
        raise FrozenropeError(
            f"{fold.name} describes exactly these rows, so it has no standard error; use "
            "summarise. To treat the rows as a sample, estimate an average, a share or a pooled "
            "rate."
        )
    return predictions


def is_like_an_average(fold: Node) -> bool:
    """Return whether a fold would be unchanged if every row were there twice. A total would not."""
    reducers = reducers_of(fold)
    points = np.random.default_rng(0).lognormal(size=(len(reducers), TRIAL_POINTS))

    def with_copies(copies: int) -> Array:
        results: dict[Node, pl.Series] = {
            reducer: pl.Series(values * copies if isinstance(reducer, Sum) else values)
            for reducer, values in zip(reducers, points, strict=True)
        }
        return Scope(TRIAL_POINTS, results).numbers(fold)

    return not _is_smooth_above_reducers(fold) or np.allclose(
        with_copies(1), with_copies(2), atol=0, equal_nan=True
    )


def is_linear(node: Node) -> bool:
    """Return whether a formula is a sum of multiples of its predictions, plus a constant."""
    uses = [bool(_model_nodes(operand)) for operand in node.operands]
    if _is_leaf(node) or not any(uses):
        return True
    match node:
        case Apply(operator="*"):
            is_linear_here = not all(uses)
        case Apply(operator="/"):
            is_linear_here = not uses[1]
        case Apply():
            is_linear_here = node.operator in ("+", "-", "negate")
        case Sum() | Average():
            is_linear_here = not any(uses[2:])  # an average's weights
        case _:
            is_linear_here = isinstance(node, Choice | Named)
    return is_linear_here and all(map(is_linear, node.operands))


def require_no_figure_of_the_sample(fold: Fold[Any], scope: Scope) -> None:
    """Raise an error if a fold uses a group's figure or a rank that is found from these very rows.

    Such a value has a sampling error of its own, which the fold's error would leave out.
    """

    def is_stored(node: Node) -> bool:
        return scope.column_of(node) is not None

    if any(isinstance(part, Over | Rank) for part in walk(fold._node, stop=is_stored)):
        raise FrozenropeError(
            f"{fold.name} compares each row with the others, so the rows aren't independent. To "
            "compare a group with everyone, subtract two folds, as in x.average().where(...) - "
            "x.average(). To treat the comparison as exact, store it first with with_columns."
        )


def require_no_response(fold: Fold[Any], predictor: Predictor, rows: Scope) -> None:
    """Raise an error if a fold adds up anything that the response measures.

    It may use a row's terms, weight and trials, and may pick rows by any condition.
    """
    response = rows.spelled(predictor.response)
    inputs = (term._node for term in predictor.inputs)
    allowed = {
        canonical(rows.spelled(node))
        for node in (*inputs, *predictor.weights_and_sizes, *_denominators(response))
    }

    def drop_allowed(node: Node) -> Node | None:
        return ALWAYS if node.belongs_to_model or canonical(node) in allowed else None

    def drop_conditions(node: Node) -> Node | None:
        return Apply(node.operands[1:], "+") if isinstance(node, Reducer | Choice) else None

    subject = rows.rows.kind.subject
    rest = rewrite_formula(rows.spelled(fold._node), drop_allowed)
    uses = column_uses(rewrite_formula(rest, drop_conditions), rows)
    used = _with_sources([use.column for use in uses if use.column], subject)
    measured = _with_sources(_measured_columns(response), subject) - {rows.rows.roles.year}
    if response in walk(rest) or used & measured:
        raise _uses_response_error(fold)


def _checked_predictions(fold: Fold[Any]) -> list[Prediction]:
    """Return a fold's predictions, or raise an error unless it is smooth in those of one model."""
    model_nodes = _model_nodes(fold._node)
    if any(isinstance(node, AsFitted) for node in model_nodes):
        raise _uses_response_error(fold)
    predictions = [node for node in model_nodes if type(node) is Prediction]
    if len(predictions) < len(model_nodes) or not _is_smooth_in_predictions(fold._node):
        raise FrozenropeError(
            f"estimate can't find a standard error for {fold.name}, which is not a smooth function "
            "of the predictions. It takes their totals and averages, and arithmetic on those; for "
            "anything else, use simulate."
        )
    if not _are_of_one_model(predictions):
        raise FrozenropeError(
            f"{fold.name} uses two models, whose errors may be related; estimate each alone, or "
            "fit one model with the terms of both."
        )
    return predictions


def _is_leaf(node: Node) -> bool:
    """Return whether a node's value is taken as it is. Whether a value is known has no error."""
    return node.belongs_to_model or isinstance(node, Missing | KnownRows)


def _model_nodes(*nodes: Node) -> list[Node]:
    return [node for node in walk(*nodes, stop=_is_leaf) if node.belongs_to_model]


def _rough_operands(node: Node) -> Sequence[Node]:
    """Return the operands in which a node has no derivative, such as the condition of a sum."""
    smooth = node.operands[1:] if isinstance(node, Sum | Average) else differentiable_operands(node)
    return node.operands[: len(node.operands) - len(smooth)]


def _is_smooth_in_predictions(fold: Node) -> bool:
    inner_nodes = (node for node in walk(fold, stop=_is_leaf) if not _is_leaf(node))
    return not any(_model_nodes(*_rough_operands(node)) for node in inner_nodes)


def _is_smooth_above_reducers(fold: Node) -> bool:
    """Return whether a fold has a derivative in each of its reducers."""
    nodes = walk(fold, stop=lambda node: isinstance(node, Reducer))
    return not any(
        reducers_of(*_rough_operands(node)) for node in nodes if not isinstance(node, Reducer)
    )


def _is_smooth_in_sums(fold: Node) -> bool:
    are_sums = (isinstance(reducer, Sum | Average) for reducer in reducers_of(fold))
    return all(are_sums) and _is_smooth_above_reducers(fold)


def _are_of_one_model(predictions: Sequence[Prediction]) -> bool:
    """Return whether all are of one fit, and no other model's prediction was put in as a value."""

    def predictors_in(nodes: Iterator[Node]) -> set[Predictor]:
        return {node.predictor for node in _model_nodes(*nodes) if isinstance(node, Prediction)}

    fitted_on = predictors_in(term._node for p in predictions for term in p.predictor.inputs)
    put_in = predictors_in(operand for p in predictions for operand in p.operands)
    is_one_fit = all(predictions[0].predictor.is_same_fit(p.predictor) for p in predictions)
    return is_one_fit and put_in <= fitted_on


def _denominators(formula: Node) -> list[Node]:
    divisions = (node for node in walk(formula) if isinstance(node, Apply) and node.operator == "/")
    return [node.operands[1] for node in divisions]


def _measured_columns(response: Node) -> set[str]:
    """Return the columns that a response measures. For wins / (wins + losses), both are."""
    measured = set(numerators(response))
    wholes = (set(column_names(denominator)) for denominator in _denominators(response))
    return measured.union(*(whole for whole in wholes if whole & measured))


def _with_sources(columns: Iterable[str], subject: Subject) -> set[str]:
    """Return the columns, with what any stored numerator is made of: hits, for times on base."""

    single = subject.subject if isinstance(subject, PairOf) else subject

    def with_its_sources(column: str) -> Iterator[str]:
        yield column
        prefix, dot, name = column.rpartition(".")
        is_a_numerator = column_node(name) not in stats_of(single).values()
        for source, _ in sources_of(subject).get(name, ()) if is_a_numerator else ():
            if isinstance(source, ColumnNode):
                yield prefix + dot + source.name

    return {name for column in columns for name in with_its_sources(column)}


def _uses_response_error(fold: Fold[Any]) -> FrozenropeError:
    return FrozenropeError(
        f"{fold.name} uses the observed response, or a column made from it, and estimate can't "
        "allow for the luck in that. Estimate the predictions alone, or use simulate."
    )
