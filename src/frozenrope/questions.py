"""`estimate`: a summary of a model's predictions, with how sure it is."""

from collections.abc import Callable

# mypy: disable-error-code="overload-overlap"
from typing import Any, TypeVar, overload

from frozenrope.baseball import EXPORTS
from frozenrope.core import pending
from frozenrope.models import estimated_fold, predictions_in
from frozenrope.numeric import Coefficient
from frozenrope.reading import Frame
from frozenrope.tables.rows import Row
from frozenrope.tables.stats import Fold, Keys, Source
from frozenrope.tables.verbs import Table

R = TypeVar("R")


@overload
def estimate(fold: Fold[R], data: Source[R]) -> Coefficient: ...
@overload
def estimate(fold: Fold[Row], data: Frame) -> Coefficient: ...
@overload
def estimate(
    fold: Fold[R], data: Source[R], *, by: "Keys[R]", level: float = 0.95
) -> Table[Row]: ...
@overload
def estimate(
    fold: Fold[Row], data: Frame, *, by: "Keys[Row]", level: float = 0.95
) -> Table[Row]: ...
@overload
def estimate(fold: Fold[R]) -> Callable[[Source[R]], Coefficient]: ...
@overload
def estimate(
    fold: Fold[R], *, by: "Keys[R]", level: float = 0.95
) -> Callable[[Source[R]], Table[Row]]: ...
def estimate(
    fold: Fold[Any], data: object = None, *, by: "Keys[Any] | None" = None, level: float = 0.95
) -> object:
    """A fold of a model's predictions, with its error. Without `data`, it is a step for a `pipe`.

    The fold may be made of totals, averages and arithmetic.

    >>> playoffs = fit(Team.made_playoffs, on=[Team.wins], data=teams(1996, 2019))
    >>> places = estimate(playoffs.predicted.total(), teams(2024))
    >>> [round(end, 1) for end in places.interval()]
    [8.4, 9.7]
    """
    if data is None:
        predictions_in(fold)  # so that a wrong fold is refused now
        options: dict[str, object] = {} if by is None else {"by": by, "level": level}
        return pending("estimate", _estimate, [fold], options)
    return _estimate(data, fold, by, level)


def _estimate(
    data: object, /, fold: Fold[Any], by: "Keys[Any] | None" = None, level: float = 0.95
) -> object:
    return estimated_fold(fold, data, by, level, EXPORTS)
