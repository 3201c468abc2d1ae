"""`fit` and `correlations`: their types, and baseball's conventions for any frame they read."""

# A condition is a quantity too, and its overloads must win. The same goes for a table of `Row`.
# Every term that goes with data allows a function. That makes mypy take the record from the data
# first, and so report a stat of another record even inside a comprehension or a lambda.
# mypy: disable-error-code="overload-overlap"
from __future__ import annotations

from collections.abc import Callable, Sized
from typing import (
    Any,
    Generic,
    Literal,
    Never,
    Protocol,
    Required,
    TypeAlias,
    TypedDict,
    Unpack,
    cast,
    overload,
)

from typing_extensions import TypeVar

from frozenrope.baseball import EXPORTS
from frozenrope.core import FrozenropeError, pending
from frozenrope.families import (
    FAMILIES,
    ChanceModel,
    CountModel,
    Model,
    OutcomeModel,
    ShrunkChanceModel,
    ShrunkCountModel,
    ShrunkModel,
)
from frozenrope.models import (
    Errors,
    Fitted,
    Named,
    NamedNumber,
    NamedTerms,
    Untyped,
    correlation_table,
    fit_model,
    problem_of,
)
from frozenrope.numeric import Sample
from frozenrope.reading import Frame
from frozenrope.tables.rows import Cell, Row
from frozenrope.tables.stats import (
    Columns,
    Condition,
    ConditionLike,
    Keys,
    Label,
    NumberLike,
    Quantity,
    Several,
    Source,
    Stat,
    Term,
    TermLike,
)
from frozenrope.tables.verbs import Table

T = TypeVar("T")
T_co = TypeVar("T_co", covariant=True)
R = TypeVar("R")
S = TypeVar("S", default=Row)  # of a step, whose terms may all be names

Terms: TypeAlias = Term[R] | Callable[[R], Cell] | Several[TermLike[R]]
"""A term, or a list of them."""
FamilyName: TypeAlias = Literal["normal", "binomial", "poisson", "negative_binomial", "multinomial"]

OPTION_NAMES = (
    *("family", "trials", "exposure", "weights", "shrink", "errors", "clusters", "intercept"),
)
DEFAULTS = {"intercept": True}  # every other option's is None


class NoSuchOption(Protocol[T_co]):
    """What no value is. mypy finds any value near enough to it to name the option at fault."""

    def __repr__(self) -> T_co: ...  # type: ignore[override]  # every object has one, of another type


class Common(TypedDict, Generic[T], total=False):
    intercept: bool
    weights: T | Sample | None
    errors: Errors | None
    clusters: T | Several[T] | None


class OfLine(Common[T], total=False):
    family: Literal["normal"]


class OfChance(Common[T], total=False):
    family: Literal["binomial"]
    trials: T


class OfCount(Common[T], total=False):
    family: Required[Literal["poisson", "negative_binomial"]]
    exposure: T


class OfOutcomes(Common[T], total=False):
    family: Literal["multinomial"]


class OfAny(Common[T], total=False):
    family: Literal["normal", "binomial", "poisson", "negative_binomial"]
    trials: T
    exposure: T


@overload
def fit(
    y: Stat[R] | Callable[[R], Never],
    on: Terms[R],
    data: Source[R],
    **options: Unpack[OfLine[TermLike[R]]],
) -> Model[R]: ...
@overload
def fit(
    y: ConditionLike[R], on: Terms[R], data: Source[R], **options: Unpack[OfChance[TermLike[R]]]
) -> ChanceModel[R]: ...
@overload
def fit(
    y: NumberLike[R], on: Terms[R], data: Source[R], **options: Unpack[OfLine[TermLike[R]]]
) -> Model[R]: ...
@overload
def fit(
    y: NumberLike[R], on: Terms[R], data: Source[R], **options: Unpack[OfCount[TermLike[R]]]
) -> CountModel[R]: ...
@overload
def fit(
    y: NumberLike[R], on: Terms[R], data: Source[R], **options: Unpack[OfChance[TermLike[R]]]
) -> ChanceModel[R]: ...
@overload
def fit(
    y: ConditionLike[R],
    on: Terms[R],
    data: Source[R],
    *,
    shrink: Terms[R],
    **options: Unpack[OfChance[TermLike[R]]],
) -> ShrunkChanceModel[R]: ...
@overload
def fit(
    y: NumberLike[R],
    on: Terms[R],
    data: Source[R],
    *,
    shrink: Terms[R],
    **options: Unpack[OfLine[TermLike[R]]],
) -> ShrunkModel[R]: ...
@overload
def fit(
    y: NumberLike[R],
    on: Terms[R],
    data: Source[R],
    *,
    shrink: Terms[R],
    **options: Unpack[OfCount[TermLike[R]]],
) -> ShrunkCountModel[R]: ...
@overload
def fit(
    y: NumberLike[R],
    on: Terms[R],
    data: Source[R],
    *,
    shrink: Terms[R],
    **options: Unpack[OfChance[TermLike[R]]],
) -> ShrunkChanceModel[R]: ...
@overload
def fit(
    y: ConditionLike[Row], on: NamedTerms, data: Untyped, **options: Unpack[OfChance[Named]]
) -> ChanceModel[Row]: ...
@overload
def fit(
    y: NamedNumber, on: NamedTerms, data: Untyped, **options: Unpack[OfLine[Named]]
) -> Model[Row]: ...
@overload
def fit(
    y: NamedNumber, on: NamedTerms, data: Untyped, **options: Unpack[OfCount[Named]]
) -> CountModel[Row]: ...
@overload
def fit(
    y: NamedNumber, on: NamedTerms, data: Untyped, **options: Unpack[OfChance[Named]]
) -> ChanceModel[Row]: ...
@overload
def fit(
    y: ConditionLike[Row],
    on: NamedTerms,
    data: Untyped,
    *,
    shrink: NamedTerms,
    **options: Unpack[OfChance[Named]],
) -> ShrunkChanceModel[Row]: ...
@overload
def fit(
    y: NamedNumber,
    on: NamedTerms,
    data: Untyped,
    *,
    shrink: NamedTerms,
    **options: Unpack[OfLine[Named]],
) -> ShrunkModel[Row]: ...
@overload
def fit(
    y: NamedNumber,
    on: NamedTerms,
    data: Untyped,
    *,
    shrink: NamedTerms,
    **options: Unpack[OfCount[Named]],
) -> ShrunkCountModel[Row]: ...
@overload
def fit(
    y: NamedNumber,
    on: NamedTerms,
    data: Untyped,
    *,
    shrink: NamedTerms,
    **options: Unpack[OfChance[Named]],
) -> ShrunkChanceModel[Row]: ...
@overload
def fit(
    y: Condition[S], on: Columns[S], **options: Unpack[OfChance[Term[S] | str]]
) -> Callable[[Source[S]], ChanceModel[S]]: ...
@overload
def fit(
    y: Quantity[S] | str, on: Columns[S], **options: Unpack[OfLine[Term[S] | str]]
) -> Callable[[Source[S]], Model[S]]: ...
@overload
def fit(
    y: Quantity[S] | str, on: Columns[S], **options: Unpack[OfCount[Term[S] | str]]
) -> Callable[[Source[S]], CountModel[S]]: ...
@overload
def fit(
    y: Quantity[S] | str, on: Columns[S], **options: Unpack[OfChance[Term[S] | str]]
) -> Callable[[Source[S]], ChanceModel[S]]: ...
@overload
def fit(
    y: Condition[S],
    on: Columns[S],
    *,
    shrink: Columns[S],
    **options: Unpack[OfChance[Term[S] | str]],
) -> Callable[[Source[S]], ShrunkChanceModel[S]]: ...
@overload
def fit(
    y: Quantity[S] | str,
    on: Columns[S],
    *,
    shrink: Columns[S],
    **options: Unpack[OfLine[Term[S] | str]],
) -> Callable[[Source[S]], ShrunkModel[S]]: ...
@overload
def fit(
    y: Quantity[S] | str,
    on: Columns[S],
    *,
    shrink: Columns[S],
    **options: Unpack[OfCount[Term[S] | str]],
) -> Callable[[Source[S]], ShrunkCountModel[S]]: ...
@overload
def fit(
    y: Quantity[S] | str,
    on: Columns[S],
    *,
    shrink: Columns[S],
    **options: Unpack[OfChance[Term[S] | str]],
) -> Callable[[Source[S]], ShrunkChanceModel[S]]: ...
@overload
def fit(
    y: Label[R, object] | Callable[[R], str | None],
    on: Terms[R],
    data: Source[R],
    **options: Unpack[OfOutcomes[TermLike[R]]],
) -> OutcomeModel[R]: ...
@overload
def fit(
    y: Label[Row, object] | str, on: NamedTerms, data: Untyped, **options: Unpack[OfOutcomes[Named]]
) -> OutcomeModel[Row]: ...
@overload
def fit(
    y: Label[S, object], on: Columns[S], **options: Unpack[OfOutcomes[Term[S] | str]]
) -> Callable[[Source[S]], OutcomeModel[S]]: ...
# These last two add no right call. They turn a misspelt option into one short error.
@overload
def fit(
    y: Quantity[R],
    on: Terms[R],
    data: Source[R] = ...,
    *,
    family: Literal["normal", "binomial", "poisson", "negative_binomial"] = ...,
    intercept: bool = ...,
    errors: Errors | None = ...,
    weights: TermLike[R] | Sample | None = ...,
    clusters: Terms[R] | None = ...,
    shrink: Terms[R] = ...,
    **unknown: NoSuchOption[Never],
) -> Fitted[R]: ...
@overload
def fit(
    y: Quantity[Row] | str,
    on: NamedTerms,
    data: Untyped = ...,
    *,
    family: Literal["normal", "binomial", "poisson", "negative_binomial"] = ...,
    intercept: bool = ...,
    errors: Errors | None = ...,
    weights: Named | Sample | None = ...,
    clusters: NamedTerms | None = ...,
    shrink: NamedTerms = ...,
    **unknown: NoSuchOption[Never],
) -> Fitted[Row]: ...
def fit(  # type: ignore[misc]  # the last two overloads take any keyword, only to refuse it
    y: TermLike[Any] | str,
    on: Keys[Any],
    data: Source[Any] | Frame | None = None,
    *,
    family: FamilyName | None = None,
    trials: TermLike[Any] | str | None = None,
    exposure: TermLike[Any] | str | None = None,
    weights: TermLike[Any] | str | Sample | None = None,
    shrink: Keys[Any] | None = None,
    errors: Errors | None = None,
    clusters: Keys[Any] | None = None,
    intercept: bool = True,
) -> Fitted[Any] | OutcomeModel[Any] | Callable[[Source[Any]], Any]:
    """Return a regression of `y` on some terms: a model that you can print, test and predict from.

    The model is an immutable value. Without `data`, `fit` returns a step for a `pipe`.

    A row that lacks the response, a term or any other stat that the model needs is left out. So is
    a row whose weight, trials or exposure is 0. (It is an error to have a count above 0 where the
    trials or exposure are 0.) The model counts such rows in `rows_dropped`, and says so when it is
    printed.

    **Families**

    The response and the options decide what kind of model you get.

    | The response is | Pass | The method is | The result is |
    |---|---|---|---|
    | a number | nothing | least squares | a `Model` |
    | a condition | nothing | logistic regression | a `ChanceModel` |
    | a count of successes | `trials=` | logistic regression | a `ChanceModel` |
    | a column of 0 and 1 | `family="binomial"` | logistic regression | a `ChanceModel` |
    | a count | `family="poisson"` | Poisson regression | a `CountModel` |
    | a count | `family="negative_binomial"` | negative binomial regression | a `CountModel` |
    | a label | nothing | multinomial regression | an `OutcomeModel` |

    With `shrink=`, the result is a `ShrunkModel`, a `ShrunkChanceModel` or a `ShrunkCountModel`.
    `ShrunkModel` has the rules of shrinking.

    To fit a straight line to a condition, pass `family="normal"`. If the response is the name of a
    column of booleans, you must give a `family`, because a type checker can't see what the column
    holds and so couldn't tell which kind of model comes back.

    **Terms**

    | Term | Example | Coefficients |
    |---|---|---|
    | a stat | `Team.ops`, `Batter.age ** 2` | one |
    | a condition | `Team.year >= 2023` | one, for the rows where it holds |
    | a condition times a stat | `(Team.year >= 2023) * Team.ops` | one, a slope for those rows |
    | a label | `Team.league`, `category("stand")` | one for each level but the reference |
    | a label times a stat | `Team.league * Team.ops` | a slope for each level |
    | a curve | `spline(Batter.age, 4)` | as many as you ask for |
    | a product with a curve | `spline(x, 4) * category("stand")` | one for each pair of parts |
    | a smooth | `smooth(Batter.age)`, `smooth(x, z)` | as many as the data support |
    | a ridge | `ridge(Team.obp, Team.slg)` | one for each stat, shrunk together |

    The levels of a label are its different values. Each level's coefficient is its difference from
    the reference level, which is the first in sorted order unless you name one, as in
    `Team.league.reference("NL")`. A frame's ordered categories are sorted in their own order. A
    column of text becomes a label with `category`. A label may have tens of thousands of levels, as
    `Batter.player` does: the memory that it takes grows only with the number of rows.

    A product such as `Team.league * Team.obp` gives each league its own slope. If `Team.obp` is
    also a term by itself, its coefficient is the reference league's slope, and the product's
    coefficients are the other leagues' differences from it. To leave a level out of the product
    in any case, as an event study does, name it with `reference` inside the product.

    **Weights**

    In least squares, a row of weight 3 is taken to have a third of the variance of a row of weight
    1 (precision weights). For chances and counts, a row of weight 3 pulls on the coefficients as
    three such rows would, as in R. Classical standard errors count it as three rows too. Scaled and
    robust errors, and `bootstrap`, count it as one, so they stay the same if every weight is
    multiplied by 10.

    **Standard errors**

    The usual (classical) standard errors assume that the rows are independent, and that they all
    scatter as much as the family says.

    | If | Pass | The method is |
    |---|---|---|
    | some rows scatter more than others | `errors="HC2"` | HC2 |
    | the rows of a group are related | `clusters=Team.franchise` | CR2 |
    | rows are related in two ways | `clusters=[Team.franchise, Team.season]` | CR1 |

    Every test and interval then uses those errors, and the printed summary names the method. HC2
    and CR2 use Bell and McCaffrey's degrees of freedom, as R's clubSandwich and estimatr do.
    Two-way clustering follows R's fixest.

    To match another program, ask for its method by name: `errors="HC1"`, `errors="HC3"`, or with
    clusters `errors="CR1"`, which Stata and fixest use. Those three can give intervals that are too
    narrow when a figure depends on few rows or few clusters.

    You can put one label in both `clusters` and `on`. But the coefficient for one of its levels,
    such as the Red Sox, then comes from a single cluster, and it takes several to measure an error.
    Its error is NaN, and prints as a dash with a note. A very large model may get a quicker method
    than CR2, which the summary names.

    Baseball's counts vary far more than a binomial or Poisson model expects (overdispersion). So
    with `trials=` or `family="poisson"`, the standard errors are by default scaled to match, by
    Pearson's dispersion, and tests use Student's t, as in R's quasi families. `errors="classical"`
    gives the unscaled errors of R's `glm`.

    Args:
        y: The response: a stat, a condition, a label, a function of a record, or a column's name.
        on: A list of terms. One term needs no brackets, and `[]` fits only the intercept.
        data: A table, a scan, a pandas or Polars frame, or a dictionary of columns.
        family: "normal", "binomial", "poisson", "negative_binomial" or "multinomial". By default it
            is chosen from the response, as in the first table.
        trials: What a count of successes is out of, such as plate appearances for strikeouts. The
            model then predicts the share of successes.
        exposure: What a Poisson or negative binomial count is in proportion to, such as games. The
            model still predicts the count.
        weights: A stat, a column's name, or a list with a number for each row. A scan can't take a
            list. The summary's residual standard error is then that of a row whose weight is 1.
        shrink: Labels whose levels each get an effect that is pulled toward zero (random effects).
            A label times a stat gives each level a slope too.
        errors: "classical", "scaled", "HC1", "HC2" or "HC3"; or with `clusters`, "CR2" or "CR1".
        clusters: A label within whose levels the rows may be related, or a list of such labels.
        intercept: False for a model with no intercept. A label then has a coefficient for every
            level.

    Raises:
        FitError: If the rows determine no fit. That happens when there are fewer rows than
            coefficients, when a term is constant or is the response, when terms are collinear (as
            player, age and year are), or when some terms separate a chance's outcomes perfectly.
            The error names the terms. An iterative fit also checks that it has reached the optimum,
            and raises this if it has not.
        FrozenropeError: If a response is impossible for its family, such as a fractional count or
            more successes than trials, or if a weight is negative. If options don't go together:
            `trials` or `exposure` with the wrong family, or robust or clustered errors with
            `shrink`, a smooth or a ridge.

    Examples:
        >>> model = fit(Team.runs, on=[Team.ops, Team.league], data=teams(2010, 2019))
        >>> round(model.predict({Team.ops: 0.750, Team.league: "AL"}), 1)
        757.9
        >>> playoffs = fit(Team.made_playoffs, on=[Team.wins], data=teams(2010, 2019))
        >>> round(playoffs.predict({Team.wins: 90}), 2)
        0.78
        >>> data = {"a": [1, 0, 1, 2], "b": [0, 1, 1, 1], "y": [2, 3, 5, 7]}
        >>> fit("y", on=["a", "b"], data=data).predict({"b": 10, "a": 1})
        32.0
    """
    options = model_options(family, trials, exposure, weights, shrink, errors, clusters, intercept)
    require_something_to_shrink(shrink)
    if data is None:
        return pending("fit", _fit, [y], {"on": on, **dict(sorted(options.items()))})
    return cast("Fitted[Any]", _fit(data, y, on, **options))  # the overloads say which kind


def model_options(*values: object) -> dict[str, object]:
    """Return, by name, those of a model's options that were given. They come in `fit`'s order."""
    options = dict(zip(OPTION_NAMES, values, strict=True))
    return {name: value for name, value in options.items() if value is not DEFAULTS.get(name)}


def require_something_to_shrink(shrink: object) -> None:
    """Raise an error for `shrink=[]`, whose model would not be of the shrunk type that it has."""
    if isinstance(shrink, Sized) and not isinstance(shrink, str) and not len(shrink):
        raise FrozenropeError("shrink takes one label or more; for none, leave it out.")


def _fit(data: object, /, y: object, on: object, **options: object) -> object:
    return fit_model(problem_of(y, on, data, options, EXPORTS, FAMILIES))


@overload
def correlations(stats: Several[NumberLike[R]], data: Source[R]) -> Table[Row]: ...
@overload
def correlations(stats: Several[NamedNumber], data: Untyped) -> Table[Row]: ...
def correlations(stats: Several[NumberLike[Any] | str], data: Source[Any] | Frame) -> Table[Row]:
    """Return a table of the correlation (Pearson's r) between each pair of stats.

    The table has a row and a column for each stat, and `heat_map` draws it. Each pair uses the rows
    that have both of its stats, and a note counts any unknown values. A correlation is unknown if
    its pair has too few rows, or if one of the two stats never varies.

    Args:
        stats: A list of stats, or of columns' names.
        data: A table, a scan, a pandas or Polars frame, or a dictionary of columns.

    Raises:
        FrozenropeError: If the list is empty.

    Examples:
        >>> correlations([Team.obp, Team.slg], teams(2014))["SLG"].round(2)
        array([0.67, 1.  ])
    """
    return correlation_table(stats, data, EXPORTS)
