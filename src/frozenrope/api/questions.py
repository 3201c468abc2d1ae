"""`estimate` and `simulate`: how sure a summary of a model is, and what might happen."""

from __future__ import annotations

from collections.abc import Callable

# mypy: disable-error-code="overload-overlap"
from typing import Any, Generic, TypedDict, TypeVar, Unpack, overload

from frozenrope.baseball import EXPORTS
from frozenrope.core import pending
from frozenrope.models import (
    GroupEstimate,
    RowsAs,
    estimate_fold,
    predictions_in,
    simulate_folds,
    simulated_in,
)
from frozenrope.numeric import DEFAULT_LEVEL, Coefficient, tail_of
from frozenrope.reading import Frame
from frozenrope.tables.rows import Cell, Pair, Row
from frozenrope.tables.stats import Fold, Keys, Source
from frozenrope.tables.verbs import Table, name_keyword_folds

R = TypeVar("R")


class EstimateOptions(TypedDict, Generic[R], total=False):
    clusters: Keys[R]
    level: float
    rows: RowsAs


@overload
def estimate(
    fold: Fold[R], data: Source[R], **options: Unpack[EstimateOptions[R]]
) -> Coefficient: ...
@overload
def estimate(
    fold: Fold[Row], data: Frame, **options: Unpack[EstimateOptions[Row]]
) -> Coefficient: ...
@overload
def estimate(
    fold: Fold[R], data: Source[R], *, by: Keys[R], **options: Unpack[EstimateOptions[R]]
) -> Table[GroupEstimate]: ...
@overload
def estimate(
    fold: Fold[Row], data: Frame, *, by: Keys[Row], **options: Unpack[EstimateOptions[Row]]
) -> Table[GroupEstimate]: ...
@overload
def estimate(
    fold: Fold[R], **options: Unpack[EstimateOptions[R]]
) -> Callable[[Source[R]], Coefficient]: ...
@overload
def estimate(
    fold: Fold[R], *, by: Keys[R], **options: Unpack[EstimateOptions[R]]
) -> Callable[[Source[R]], Table[GroupEstimate]]: ...
def estimate(
    fold: Fold[Any],
    data: Source[Any] | Frame | None = None,
    *,
    by: Keys[Any] | None = None,
    clusters: Keys[Any] | None = None,
    level: float = DEFAULT_LEVEL,
    rows: RowsAs = "sample",
) -> Coefficient | Table[GroupEstimate] | Callable[[Source[Any]], Any]:
    """Return a fold's value with its standard error and confidence interval.

    `summarise` says what an average is, and `estimate` says how well it is known. The result is a
    `Coefficient`, or with `by` a table of `GroupEstimate`. Without `data`, it is a step for a
    `pipe`.

    The fold may be an average, a share, a pooled rate, a total or an average of one model's
    predictions, or arithmetic of those, such as the difference of two averages.

    **What the interval allows for**

    The last line that the result prints says which of these you have.

    - For an average, a share or a pooled rate, the rows are treated as a random sample. So the
      interval allows for the luck of which rows were seen. One row can't show that luck, and
      neither can rows that are all alike, so they have no interval.
    - A total of predictions is a statement about those very rows. Its interval shows only how well
      the model's coefficients are known (the delta method). It doesn't include luck in the games
      themselves; for that, use `simulate`.
    - For an average of predictions, the interval allows both for the error in the coefficients and
      for the luck of which rows were seen. A batter's expected wOBA, for example, is uncertain
      because the model is, and also because he has hit only so many balls. If the model was fitted
      with `clusters` or `shrink`, the rows are sampled in those groups. To leave the sampling out,
      as R's marginaleffects does, pass `rows="fixed"`.

    **How the interval is found**

    A share has Wilson's interval, which always stays between 0 and 1. A difference or a ratio of
    shares combines their Wilson intervals, by the method known as MOVER. With `clusters`, a share's
    interval is found on the logit scale instead. A total or an average of predicted chances or
    counts has its interval on the logit or the log scale. Anything else has Student's t interval,
    which for two separate sets of rows is Welch's.

    Args:
        fold: What to estimate, such as `Team.runs.average()` or `model.predicted.total()`.
        data: A table, a scan, a pandas or Polars frame, or a dictionary of columns.
        by: A key or a list of keys, for an estimate of each group.
        clusters: A label whose rows belong together, such as `Batter.player` in a table of several
            seasons. Whole clusters are then taken as the sample. With a list of labels, the one
            that gives the largest error is used.
        level: The confidence level, between 0 and 1.
        rows: "sample" to treat the rows as a sample, or "fixed" to allow only for a model's error.

    Raises:
        FrozenropeError: If the fold uses two models, mixes predictions with the observed response,
            or is something like a maximum or a median; use `simulate` for such folds of a model. If
            the fold is simply a fact about the rows, as a plain total is, with nothing uncertain.

    Examples:
        >>> [round(end, 1) for end in estimate(Team.runs.average(), teams(2014)).interval()]
        [637.7, 679.7]
        >>> model = fit(Team.runs, on=[Team.ops], data=teams(2010, 2019))
        >>> expected = estimate(model.predicted.average(), teams(2021), rows="fixed")
        >>> round(expected.estimate), round(expected.standard_error, 1)
        (710, 1.4)
    """
    if data is not None:
        return _estimate(data, fold, by, clusters, level, rows)
    predictions_in(fold, rows)  # so that a wrong fold or level is refused now
    tail_of(level)
    options: dict[str, object] = {} if by is None else {"by": by}
    options |= {} if clusters is None else {"clusters": clusters}
    options |= {} if level == DEFAULT_LEVEL else {"level": level}
    options |= {} if rows == "sample" else {"rows": rows}
    return pending("estimate", _estimate, [fold], options)


def _estimate(
    data: object,
    /,
    fold: Fold[Any],
    by: Keys[Any] | None = None,
    clusters: Keys[Any] | None = None,
    level: float = DEFAULT_LEVEL,
    rows: RowsAs = "sample",
) -> Coefficient | Table[GroupEstimate]:
    return estimate_fold(fold, data, by, level, rows, EXPORTS, clusters=clusters)


@overload
def simulate(
    *folds: Fold[R, Cell],
    data: Source[R],
    by: Keys[R] = (),
    draws: int = 1000,
    seed: int = 0,
    **named: Fold[R, Cell],
) -> Table[Row]: ...
@overload
def simulate(
    *folds: Fold[Pair[R], Cell],
    data: Source[R],
    by: Keys[R] = (),
    draws: int = 1000,
    seed: int = 0,
    **named: Fold[Pair[R], Cell],
) -> Table[Row]: ...
@overload
def simulate(
    *folds: Fold[Row, Cell],
    data: Frame,
    by: Keys[Row] = (),
    draws: int = 1000,
    seed: int = 0,
    **named: Fold[Row, Cell],
) -> Table[Row]: ...
@overload
def simulate(
    *folds: Fold[R, Cell],
    by: Keys[R] = (),
    draws: int = 1000,
    seed: int = 0,
    **named: Fold[R, Cell],
) -> Callable[[Source[R]], Table[Row]]: ...
def simulate(  # type: ignore[misc]  # a step's keywords are folds, of which none is called data
    *folds: Fold[Any, Cell],
    data: Source[Any] | Frame | None = None,
    by: Keys[Any] = (),
    draws: int = 1000,
    seed: int = 0,
    **named: Fold[Any, Cell],
) -> Table[Row] | Callable[[Source[Any]], Any]:
    """Return a table of what some folds might come to, with a row for each random draw.

    `model.simulated` is what might happen on each row. `simulate` draws it many times, and works
    out the folds on each draw, as `summarise` would. Any fold will do, including a maximum or one
    that uses two models. Without `data`, this is a step for a `pipe`.

    Each draw allows both for the error in the model's coefficients and for each row's own luck, and
    the draws average to the model's predictions. With `trials=`, a simulated value is a share, as
    the prediction is. A fractional number of trials is rounded, to at least 1.

    Calls with the same seed share their draws of the coefficients, while different rows get
    different luck. So separate calls for separate rows can be compared draw by draw.

    A model of `.next` on `.now` can be given single seasons, and then draws the season after each.

    The result has a `draw` column, the keys, and a column for each fold. It has one row for each
    draw and group, so 1,000 draws for 600 players make 600,000 rows.

    Args:
        *folds: Folds, of which at least one uses `model.simulated`.
        data: The rows to simulate: a table, a scan, a frame or a dictionary of columns.
        by: A key or a list of keys, to work out the folds for each group.
        draws: How many times to simulate the rows.
        seed: The seed of the random draws. The same seed gives the same table.
        **named: More folds, each in a column that is named by its keyword.

    Raises:
        FitError: If the model has `clusters`, since clustered errors don't say how much the rows of
            a cluster have in common; fit it with `shrink` instead. If its errors are undefined.
        FrozenropeError: If no fold uses `model.simulated`, or a key does. If draws times groups is
            over 50 million, or draws times rows is over 100 billion.

    Examples:
        >>> model = fit(Team.runs, on=[Team.ops], data=teams(2010, 2019))
        >>> seasons = simulate(most=model.simulated.max(), data=teams(2021))
        >>> round(column("most").average()(seasons))
        853
    """
    simulated_in([*folds, *named.values()])  # so that a wrong fold is refused now
    every = name_keyword_folds(folds, named)
    if data is None:
        return pending("simulate", _simulate, every, {"by": by, "draws": draws, "seed": seed})
    return _simulate(data, *every, by=by, draws=draws, seed=seed)


def _simulate(
    data: object, /, *folds: Fold[Any, Cell], by: Keys[Any], draws: int, seed: int
) -> Table[Row]:
    return simulate_folds(folds, data, by, draws, seed, EXPORTS)
