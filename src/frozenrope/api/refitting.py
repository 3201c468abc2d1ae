"""`fit_each` and `cross_validate`: one model, fitted to many parts of its rows."""

# The overloads overlap as those of `fit` do.
# mypy: disable-error-code="overload-overlap"
from __future__ import annotations

from collections.abc import Callable
from typing import (
    Any,
    Never,
    Unpack,
    cast,
    overload,
)

from typing_extensions import TypeVar

from frozenrope.api.fitting import (
    FamilyName,
    OfAny,
    OfChance,
    OfCount,
    OfLine,
    OfOutcomes,
    Terms,
    model_options,
    require_something_to_shrink,
)
from frozenrope.baseball import EXPORTS
from frozenrope.families import (
    FAMILIES,
    ChanceCrossValidation,
    ChanceModel,
    CountModel,
    Fits,
    Model,
    OutcomeCrossValidation,
    OutcomeModel,
    fit_each_group,
)
from frozenrope.models import (
    CrossValidation,
    Errors,
    MixedModel,
    Named,
    NamedNumber,
    NamedTerms,
    Untyped,
    problem_of,
    run_cross_validation,
)
from frozenrope.numeric import Sample
from frozenrope.reading import Frame
from frozenrope.tables.rows import Row
from frozenrope.tables.stats import ConditionLike, Keys, Label, NumberLike, Source, Stat, TermLike

R = TypeVar("R")


@overload
def fit_each(
    y: Stat[R] | Callable[[R], Never],
    on: Terms[R],
    data: Source[R],
    *,
    by: Terms[R],
    **options: Unpack[OfLine[TermLike[R]]],
) -> Fits[R, Model[R]]: ...
@overload
def fit_each(
    y: ConditionLike[R],
    on: Terms[R],
    data: Source[R],
    *,
    by: Terms[R],
    **options: Unpack[OfChance[TermLike[R]]],
) -> Fits[R, ChanceModel[R]]: ...
@overload
def fit_each(
    y: NumberLike[R],
    on: Terms[R],
    data: Source[R],
    *,
    by: Terms[R],
    **options: Unpack[OfLine[TermLike[R]]],
) -> Fits[R, Model[R]]: ...
@overload
def fit_each(
    y: NumberLike[R],
    on: Terms[R],
    data: Source[R],
    *,
    by: Terms[R],
    **options: Unpack[OfCount[TermLike[R]]],
) -> Fits[R, CountModel[R]]: ...
@overload
def fit_each(
    y: NumberLike[R],
    on: Terms[R],
    data: Source[R],
    *,
    by: Terms[R],
    **options: Unpack[OfChance[TermLike[R]]],
) -> Fits[R, ChanceModel[R]]: ...
@overload
def fit_each(
    y: NumberLike[R],
    on: Terms[R],
    data: Source[R],
    *,
    by: Terms[R],
    shrink: Terms[R],
    **options: Unpack[OfAny[TermLike[R]]],
) -> Fits[R, MixedModel[R]]: ...
@overload
def fit_each(
    y: ConditionLike[Row],
    on: NamedTerms,
    data: Untyped,
    *,
    by: NamedTerms,
    **options: Unpack[OfChance[Named]],
) -> Fits[Row, ChanceModel[Row]]: ...
@overload
def fit_each(
    y: NamedNumber,
    on: NamedTerms,
    data: Untyped,
    *,
    by: NamedTerms,
    **options: Unpack[OfLine[Named]],
) -> Fits[Row, Model[Row]]: ...
@overload
def fit_each(
    y: NamedNumber,
    on: NamedTerms,
    data: Untyped,
    *,
    by: NamedTerms,
    **options: Unpack[OfCount[Named]],
) -> Fits[Row, CountModel[Row]]: ...
@overload
def fit_each(
    y: NamedNumber,
    on: NamedTerms,
    data: Untyped,
    *,
    by: NamedTerms,
    **options: Unpack[OfChance[Named]],
) -> Fits[Row, ChanceModel[Row]]: ...
@overload
def fit_each(
    y: NamedNumber,
    on: NamedTerms,
    data: Untyped,
    *,
    by: NamedTerms,
    shrink: NamedTerms,
    **options: Unpack[OfAny[Named]],
) -> Fits[Row, MixedModel[Row]]: ...
@overload
def fit_each(
    y: Label[R, object],
    on: Terms[R],
    data: Source[R],
    *,
    by: Terms[R],
    **options: Unpack[OfOutcomes[TermLike[R]]],
) -> Fits[R, OutcomeModel[R]]: ...
@overload
def fit_each(
    y: Label[Row, object],
    on: NamedTerms,
    data: Untyped,
    *,
    by: NamedTerms,
    **options: Unpack[OfOutcomes[Named]],
) -> Fits[Row, OutcomeModel[Row]]: ...
def fit_each(
    y: TermLike[Any] | str,
    on: Keys[Any],
    data: Source[Any] | Frame,
    *,
    by: Keys[Any],
    family: FamilyName | None = None,
    trials: TermLike[Any] | str | None = None,
    exposure: TermLike[Any] | str | None = None,
    weights: TermLike[Any] | str | Sample | None = None,
    shrink: Keys[Any] | None = None,
    errors: Errors | None = None,
    clusters: Keys[Any] | None = None,
    intercept: bool = True,
) -> Fits[Any, Any]:
    """Return the same regression fitted separately to each group of the rows.

    The result is a `Fits`. It prints as a table with a row of coefficients for each group, and
    `fits[key]` is one group's whole model.

    A window among the terms, such as a rank, is worked out on the whole table before it is split.

    A group that can't be fitted is listed in `set_aside`, with the reason, and the others go on.
    That happens if it has too few rows, or if a term doesn't vary within it. A group that lacks
    some level of a label is set aside too, because its coefficients would not mean the same as the
    others'.

    Args:
        y: The response, as for `fit`.
        on: The terms, as for `fit`.
        data: A table, a scan, a pandas or Polars frame, or a dictionary of columns.
        by: A key or a list of keys, whose values make the groups.
        family: The kind of model, as for `fit`.
        trials: What a count of successes is out of.
        exposure: What a count is in proportion to.
        weights: Each row's weight, as for `fit`.
        shrink: Labels whose levels each get a random effect, within each group.
        errors: The kind of standard errors, as for `fit`.
        clusters: A label within whose levels the rows may be related, or a list of such labels.
        intercept: False for models with no intercept.

    Raises:
        FrozenropeError: If `by` is empty, or if `fit` would refuse the terms or the options.

    Examples:
        >>> fits = fit_each(Team.runs, on=[Team.ops], data=teams(2017, 2019), by=Team.season)
        >>> round(fits[2018][Team.ops].estimate, 1)
        2146.1
    """
    options = model_options(family, trials, exposure, weights, shrink, errors, clusters, intercept)
    require_something_to_shrink(shrink)
    return fit_each_group(problem_of(y, on, data, options, EXPORTS, FAMILIES, by))


@overload
def cross_validate(
    y: Stat[R] | Callable[[R], Never],
    on: Terms[R],
    data: Source[R],
    *,
    by: Terms[R] = (),
    folds: int | None = None,
    seed: int = 0,
    shrink: Terms[R] = (),
    **options: Unpack[OfLine[TermLike[R]]],
) -> CrossValidation: ...
@overload
def cross_validate(
    y: ConditionLike[R],
    on: Terms[R],
    data: Source[R],
    *,
    by: Terms[R] = (),
    folds: int | None = None,
    seed: int = 0,
    shrink: Terms[R] = (),
    **options: Unpack[OfChance[TermLike[R]]],
) -> ChanceCrossValidation: ...
@overload
def cross_validate(
    y: NumberLike[R],
    on: Terms[R],
    data: Source[R],
    *,
    by: Terms[R] = (),
    folds: int | None = None,
    seed: int = 0,
    shrink: Terms[R] = (),
    **options: Unpack[OfLine[TermLike[R]]],
) -> CrossValidation: ...
@overload
def cross_validate(
    y: NumberLike[R],
    on: Terms[R],
    data: Source[R],
    *,
    by: Terms[R] = (),
    folds: int | None = None,
    seed: int = 0,
    shrink: Terms[R] = (),
    **options: Unpack[OfCount[TermLike[R]]],
) -> CrossValidation: ...
@overload
def cross_validate(
    y: NumberLike[R],
    on: Terms[R],
    data: Source[R],
    *,
    by: Terms[R] = (),
    folds: int | None = None,
    seed: int = 0,
    shrink: Terms[R] = (),
    **options: Unpack[OfChance[TermLike[R]]],
) -> ChanceCrossValidation: ...
@overload
def cross_validate(
    y: ConditionLike[Row],
    on: NamedTerms,
    data: Untyped,
    *,
    by: NamedTerms = (),
    folds: int | None = None,
    seed: int = 0,
    shrink: NamedTerms = (),
    **options: Unpack[OfChance[Named]],
) -> ChanceCrossValidation: ...
@overload
def cross_validate(
    y: NamedNumber,
    on: NamedTerms,
    data: Untyped,
    *,
    by: NamedTerms = (),
    folds: int | None = None,
    seed: int = 0,
    shrink: NamedTerms = (),
    **options: Unpack[OfLine[Named]],
) -> CrossValidation: ...
@overload
def cross_validate(
    y: NamedNumber,
    on: NamedTerms,
    data: Untyped,
    *,
    by: NamedTerms = (),
    folds: int | None = None,
    seed: int = 0,
    shrink: NamedTerms = (),
    **options: Unpack[OfCount[Named]],
) -> CrossValidation: ...
@overload
def cross_validate(
    y: NamedNumber,
    on: NamedTerms,
    data: Untyped,
    *,
    by: NamedTerms = (),
    folds: int | None = None,
    seed: int = 0,
    shrink: NamedTerms = (),
    **options: Unpack[OfChance[Named]],
) -> ChanceCrossValidation: ...
@overload
def cross_validate(
    y: Label[R, object],
    on: Terms[R],
    data: Source[R],
    *,
    by: Terms[R] = (),
    folds: int | None = None,
    seed: int = 0,
    **options: Unpack[OfOutcomes[TermLike[R]]],
) -> OutcomeCrossValidation: ...
@overload
def cross_validate(
    y: Label[Row, object] | str,
    on: NamedTerms,
    data: Untyped,
    *,
    by: NamedTerms = (),
    folds: int | None = None,
    seed: int = 0,
    **options: Unpack[OfOutcomes[Named]],
) -> OutcomeCrossValidation: ...
def cross_validate(
    y: TermLike[Any] | str,
    on: Keys[Any],
    data: Source[Any] | Frame,
    *,
    by: Keys[Any] = (),
    folds: int | None = None,
    seed: int = 0,
    family: FamilyName | None = None,
    trials: TermLike[Any] | str | None = None,
    exposure: TermLike[Any] | str | None = None,
    weights: TermLike[Any] | str | Sample | None = None,
    shrink: Keys[Any] | None = None,
    errors: Errors | None = None,
    clusters: Keys[Any] | None = None,
    intercept: bool = True,
) -> CrossValidation | OutcomeCrossValidation:
    """Return how well a model predicts rows that it was not fitted to.

    The rows are divided into parts, which are called folds here and have nothing to do with a
    `Fold`. Each part is held out in turn, and is predicted by a fit to all the others. The result
    is a `CrossValidation`, a `ChanceCrossValidation` or an `OutcomeCrossValidation`: the score of
    all those predictions together, with each part's own score in `folds`.

    - By default, the rows are dealt at random into 10 parts.
    - With `by` alone, each group is a part, so `by=Team.season` holds out a season at a time.
    - With both `by` and `folds`, whole groups are dealt at random into that many parts.

    A held-out row can't be predicted if it has a level of a label that no other part has. Such rows
    are left out and counted. Scores use the model's weights, and a chance's scores count each
    trial. The penalty of a smooth or a ridge is chosen afresh for each part.

    A term that is calculated from the response would leak the answer into the prediction, as a
    team's average runs would in a model of runs. Such a term is refused, unless it uses only
    earlier rows, as a lag does. Storing it first with `with_columns` doesn't get round this. But
    the check can't see how a column in a file was made, or whether the rows were sorted by the
    response.

    Args:
        y: The response, as for `fit`.
        on: The terms, as for `fit`.
        data: A table, a scan, a pandas or Polars frame, or a dictionary of columns.
        by: A key or a list of keys, whose groups are held out whole.
        folds: How many parts to deal the rows or the groups into, from 2 up.
        seed: The seed of the random deal.
        family: The kind of model, as for `fit`.
        trials: What a count of successes is out of.
        exposure: What a count is in proportion to.
        weights: Each row's weight, as for `fit`.
        shrink: Labels whose levels each get a random effect.
        errors: The kind of standard errors, as for `fit`. Robust ones change no prediction.
        clusters: As for `fit`. They change no prediction; to hold groups out whole, use `by`.
        intercept: False for a model with no intercept.

    Raises:
        FitError: If there are fewer than 2 groups, or fewer rows or groups than `folds`. If the
            model can't be fitted with some part held out; the error names the part.
        FrozenropeError: If a term may leak the response, or if `fit` would refuse the call.

    Examples:
        >>> recent = teams(2017, 2019)
        >>> held_out = cross_validate(Team.runs, on=[Team.ops], data=recent, by=Team.season)
        >>> round(held_out.rmse, 1)
        24.1
    """
    options = model_options(family, trials, exposure, weights, shrink, errors, clusters, intercept)
    problem = problem_of(y, on, data, options, EXPORTS, FAMILIES, by)
    return cast("CrossValidation", run_cross_validation(problem, folds, seed))  # as its family has
