"""The picture that suits a season, a model or a descent: curves, surfaces and calibration."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from typing import Any, Generic, NamedTuple, TypeVar, overload

import numpy as np
from attrs import evolve

from frozenrope.baseball import Ratings, Season, Team
from frozenrope.core import FrozenropeError, listed, show
from frozenrope.families import ChanceScore, Outcome, OutcomeModel, OutcomeScore
from frozenrope.models import (
    Fitted,
    Score,
    TableModel,
    factors_of,
    require_models,
    respelled,
    term_for,
)
from frozenrope.numeric import Array, Mask, Sample, Step, polynomial_regression
from frozenrope.plots.axes import axis_of
from frozenrope.plots.basic import Pairs, own_pair, rule
from frozenrope.plots.chances import (
    CALIBRATION_BINS,
    calibration,
    needs_outcome,
    observed_shares,
    plot_calibration,
    require_no_outcome,
)
from frozenrope.plots.charts import histogram, lines, matrix_of
from frozenrope.plots.diagnostics import furthest
from frozenrope.plots.picture import Plot
from frozenrope.plots.spec import Axis, Band, Chart, Curve, Heat, Points, Series, Space
from frozenrope.tables.rows import Key, Row
from frozenrope.tables.stats import Condition, Label, Stat, Term, Values, column
from frozenrope.tables.verbs import Table, taken

R = TypeVar("R")

NAMED_TEAMS, FAINT = 3, "#D5D5D5"  # at each end; and the colour of the rest
SMOOTH = 100
NEARBY, MOST_SEARCHED = 0.04, 50_000  # a share of the map's side; rows
FINE, COARSE = 120, 15  # steps along each side
MANY, OUTLYING = 2_000, 0.002  # among so many rows, this share at each end is left off the map


@overload
def plot(subject: Season | Ratings | Table[Row] | Score | Iterable[Step], /) -> Plot: ...
@overload
def plot(model: Fitted[R], /, *, at: Values[Term[R] | str, Key] | None = None) -> Plot: ...
@overload
def plot(
    model: OutcomeModel[R], /, *, outcome: Outcome, at: Values[Term[R] | str, Key] | None = None
) -> Plot: ...
@overload
def plot(pairs: Pairs, /, *, degree: int = 1) -> Plot: ...
@overload
def plot(xs: Sample, ys: Sample, /, *, degree: int = 1) -> Plot: ...
def plot(
    subject: Season | Ratings | Table[Row] | Score | Fitted[R] | OutcomeModel[R] | Iterable[Any],
    ys: Sample | None = None,
    /,
    *,
    degree: int = 1,
    at: Values[Term[Any] | str, Key] | None = None,
    outcome: Outcome | None = None,
) -> Plot:
    """Return the usual picture of a season, a model or another result, or of two samples.

    | Given | It draws |
    |---|---|
    | two samples, or pairs | the points, with their least-squares line and its 95% band |
    | a `Season` | win percentage against runs per game, naming the teams furthest from the line |
    | a model of one variable | its curve and 95% confidence band, among its points |
    | a model of two variables | its surface among its points, in 3-D |
    | any other model | actual values against fitted values |
    | a score | a `histogram` of its residuals, or for chances `plot_calibration` |
    | `Ratings` | each team through the last season, with the best and worst three in colour |
    | the steps of `gradient_descent` | the cost at each step |
    | a pivot, or a table of correlations | its `heat_map` |

    A variable is a number that the model's terms are made from. So a model on age and age squared
    has one variable, and an `exposure=` counts as one. A terminal can't show 3-D, so there a
    surface is drawn as actual against fitted values.

    A model of chances is drawn differently. On one variable, its curve runs over the shares that
    were observed, with larger points for more rows. On two it is a `heat_map`, and otherwise it is
    `plot_calibration`.

    To draw a model that has further variables or labels, hold those at stated values with `at`, as
    in `plot(model, at={Team.league: "AL"})`. The picture is then a curve if one variable is left,
    and a heat map if two are. Its title says what is held. Holding a label also keeps the points to
    the rows that have that value.

    Args:
        subject: What to draw. With `ys`, it is the sample, or list of numbers, on the horizontal
            axis.
        ys: The sample on the vertical axis.
        degree: For samples or pairs, the degree of the polynomial that is fitted. 1 is a straight
            line, and 2 is a curve with one bend.
        at: For a model, the value at which to hold each of some variables or labels.
        outcome: For a model of several outcomes, the one whose chance to draw. A dictionary of what
            each outcome is worth draws the expected value instead.

    Raises:
        FrozenropeError: If the subject is none of those above; for a table's stats, use `scatter`,
            `lines` or `bars`. If `at` names something that is not in the model, or doesn't leave
            one or two variables. If `outcome` is missing for a model of several outcomes, or is
            given for another model.
        FitError: If the samples determine no line or curve of that degree.

    Examples:
        >>> chart = plot(season(2014))
        >>> model = fit(Team.runs, on=[Team.ops, Team.league], data=teams(2014))
        >>> in_the_al = plot(model, at={Team.league: "AL"})
    """
    if ys is not None:
        return _with_line(*own_pair(subject, ys), degree)
    if degree != 1 and isinstance(subject, Season | Fitted | OutcomeModel | Ratings | Table):
        raise FrozenropeError(
            "degree= is for xs and ys, or pairs. For a model, fit it with powers."
        )
    match subject:
        case Season():
            return Plot((_season(subject),))
        case Fitted() | OutcomeModel():
            return _model(held(_of_one_number(subject, outcome), at))
        case Ratings():
            return _ratings(subject)
        case Table() if subject._subject is not Row:
            raise FrozenropeError(
                "Say which stats to draw: lines(Batter.year, Batter.ops, table) for a career, "
                "scatter(x, y, table) for two stats, or bars(label, stat, table) for a ranking."
            )
        case Table():
            return heat_map(subject)
        case OutcomeScore():
            raise FrozenropeError("Draw this score with plot_calibration(score, outcome).")
        case ChanceScore():
            return plot_calibration(subject)
        case Score():
            return histogram(subject)
    items = list(subject) if isinstance(subject, Iterable) else []
    if items and isinstance(items[0], Step):
        return Plot((_descent([item for item in items if isinstance(item, Step)]),))
    if items and isinstance(items[0], tuple | list | np.ndarray):
        return _with_line(*own_pair(items, None), degree)
    raise FrozenropeError(
        "plot takes a season, a model from fit, a score, ratings, a descent, xs and ys, or pairs; "
        f"not a lone {type(subject).__name__}. A descent can be drawn only once. "
        "For one sample, use histogram."
    )


def _with_line(xs: Array, ys: Array, degree: int) -> Plot:
    fitted, r_squared = _polynomial(xs, ys, degree)
    title = f"R² {show(r_squared, 'rate')}"
    return Plot((Chart((Points(xs, ys), *fitted), title, Axis("x"), Axis("y")),))


def _season(season: Season) -> Chart:
    xs, ys, residuals = season.runs_per_game, season.win_percentage, season.residuals
    misses, names = residuals["residual"], np.array(residuals.labels)
    above = misses >= 0
    sides = [
        Points(xs[above], ys[above], "above the line", "blue"),
        Points(xs[~above], ys[~above], "below the line", "red", hollow=True),
    ]
    named = [furthest(xs[s], ys[s], abs(misses[s]), names[s].tolist(), 2) for s in (above, ~above)]
    layers = [*sides, *_polynomial(xs, ys, 1)[0], *named]
    title = f"Runs and wins, {season.teams._provenance.covers[0]}"
    drawn = tuple(layer for layer in layers if len(layer.xs))
    return Chart(drawn, title, axis_of(Team.runs_per_game), axis_of(Team.win_percentage))


def _ratings(ratings: Ratings) -> Plot:
    """Every team through the last season, with the best and the worst in colour."""
    days, names = ratings.by_day, ratings.teams.labels
    is_named = column("team").is_in([*names[:NAMED_TEAMS], *names[-NAMED_TEAMS:]])
    named = lines("date", "rating", days.where(is_named), by="team")
    if len(others := days.where(~is_named)):
        rest = lines("date", "rating", others, by="team")._panels[0]
        assert isinstance(rest, Chart)  # as every panel of lines is
        faint = tuple(evolve(curve, title="", colour=FAINT) for curve in rest.layers)
        named = Plot((evolve(rest, layers=faint),)) + named
    return named.titled("Ratings, in runs a game against the average")


def _polynomial(xs: Array, ys: Array, degree: int) -> tuple[list[Series], float]:
    curve, grid = polynomial_regression(xs, ys, degree), _across(xs)
    layers = _fitted("least squares", grid, curve.at(grid), *curve.confidence_interval(grid))
    return layers, curve.r_squared


def _fitted(title: str, xs: Array, ys: Array, lows: Array, highs: Array) -> list[Series]:
    known, bounded = np.isfinite(ys), np.isfinite(lows)
    band = Band(xs[bounded], lows[bounded], "95% confidence", "grey", highs=highs[bounded])
    return [Curve(xs[known], ys[known], title, "black"), *([band] if bounded.any() else [])]


class Section(NamedTuple, Generic[R]):
    """A model with some of its variables held at stated values."""

    model: Fitted[R]
    at: dict[Term[R], Key]
    free: list[Term[R]]

    @property
    def stats(self) -> list[Stat[R]]:
        """The other variables, if they are all numbers that a chart can run along."""
        stats = [each for each in self.free if isinstance(each, Stat)]
        return stats if len(stats) == len(self.free) else []

    @property
    def words(self) -> str:
        return (
            f", at {listed(f'{t.name} {show(v)}' for t, v in self.at.items())}" if self.at else ""
        )

    @property
    def is_shown(self) -> Mask:
        """Which fitted rows are at the held levels. A held number leaves out none."""
        tests = (
            t.eq(v)(self.model.rows) == 1
            for t, v in self.at.items()
            if isinstance(t, Label | Condition)
        )
        return np.asarray(np.all([np.ones(self.model.n, bool), *tests], axis=0))

    def points(self, *grids: Array) -> dict[Term[R], Key | Array]:
        return {
            **self.at,
            **{stat: grid.ravel() for stat, grid in zip(self.stats, grids, strict=True)},
        }


def held(model: Fitted[R], at: Values[Term[R] | str, Key] | None) -> Section[R]:
    subject, names = model.rows._subject, model.rows.columns
    given = {
        respelled(term_for(k, subject), subject, names)._node: v
        for k, v in (at.items() if at else ())
    }
    known = {term._node: term for term in (*factors_of(*model.shrunk_terms), *model.variables)}
    if given.keys() - known.keys():
        raise FrozenropeError(
            f"at= takes the model's variables: {listed(t.name for t in known.values())}."
        )
    free = [term for term in model.variables if term._node not in given]
    return Section(model, {known[node]: value for node, value in given.items()}, free)


def _model(section: Section[R]) -> Plot:
    model, stats, title = section.model, section.stats, section.model.title + section.words
    if "r_squared" in model._comparison_measures():
        title += f", R² {show(float(model._estimate.solution.r_squared), 'rate')}"
    if len(stats) == 1:
        return Plot((_curve(section, title),))
    if section.at or (model._family.predicts_shares and len(stats) == 2):
        return _heat(section)
    if model._family.predicts_shares:
        return calibration(model.score(model.rows), CALIBRATION_BINS)
    flat = _actual_against_fitted(model, title)
    return Plot((space_of(section, title, flat) if len(stats) == 2 else flat,))


def _curve(section: Section[R], title: str) -> Chart:
    model, (stat,), is_shown = section.model, section.stats, section.is_shown
    xs, ys = stat(model.rows)[is_shown], model.residuals["actual"][is_shown]
    grid, rows = _across(xs if len(xs) else stat(model.rows)), [Points(xs, ys)] if len(xs) else []
    if model._family.predicts_shares and len(xs):
        rows = [observed_shares(xs, model.score(taken(model.rows, is_shown)))]
    is_plain = model._estimate.likelihood.is_quadratic and model.effective_terms == len(model.terms)
    name, points = "least squares" if is_plain else "fitted", section.points(grid)
    fitted = _fitted(name, grid, model.predict(points), *model.confidence_interval(points))
    return Chart(
        (*rows, *fitted), title, axis_of(stat, grid if not len(xs) else xs), response_axis(model)
    )


def _actual_against_fitted(model: Fitted[R], title: str) -> Chart:
    xs, ys, up = model.residuals["fitted"], model.residuals["actual"], response_axis(model)
    layers = (
        Points(xs, ys),
        rule(0, 0, 1, colour="black"),
        furthest(xs, ys, abs(ys - xs), model.residuals.labels),
    )
    return Chart(layers, title, Axis(f"fitted {up.label}", up.style), up)


def _descent(steps: list[Step]) -> Chart:
    at, costs = np.array([(step.number, step.cost) for step in steps]).T
    return Chart(
        (Curve(at, costs),),
        "Gradient descent",
        Axis("step"),
        Axis("cost", is_log=bool(costs.min() > 0)),
    )


def _across(xs: Array) -> Array:
    return np.linspace(xs.min(), xs.max(), SMOOTH)


@overload
def heat_map(table: Table[Row], /) -> Plot: ...
@overload
def heat_map(model: Fitted[R], *, at: Values[Term[R] | str, Key] | None = None) -> Plot: ...
@overload
def heat_map(
    model: OutcomeModel[R], outcome: Outcome, *, at: Values[Term[R] | str, Key] | None = None
) -> Plot: ...
def heat_map(
    model: Fitted[R] | OutcomeModel[R] | Table[Row],
    outcome: Outcome | None = None,
    *,
    at: Values[Term[R] | str, Key] | None = None,
) -> Plot:
    """Return a map in colour of a model's predictions over two variables, or of a table's figures.

    A model's map is blank wherever it has no rows nearby, because there it would only be
    extrapolating. If it has more than 2,000 rows, the most extreme 0.2% at each end of each axis
    are left off the map.

    A table must have a column of names and then columns of figures, as `pivot` and `correlations`
    give.

    Args:
        model: A model from `fit`, or a table of figures.
        outcome: For a model of several outcomes, the one whose chance to draw. A dictionary of what
            each outcome is worth draws the expected value instead.
        at: The value at which to hold each further variable or label of the model, so that two
            variables are left. The title says what is held.

    Raises:
        FrozenropeError: If the model is not left with exactly two variables, both numbers, or `at`
            names something that is not in it. If `outcome` is missing for a model of several
            outcomes, or is given for another model. If a table has no figures, or more than 100
            rows or columns of them.

    Examples:
        >>> chart = heat_map(fit(Team.runs, on=[Team.obp, Team.slg], data=teams(2014)))
        >>> grid = heat_map(correlations([Team.avg, Team.obp, Team.slg], teams(2014)))
    """
    if isinstance(model, Table):
        return Plot((matrix_of(model),))
    require_models("heat_map", model, kind=TableModel)
    return _heat(held(_of_one_number(model, outcome), at))


def _of_one_number(model: Fitted[R] | OutcomeModel[R], outcome: Outcome | None) -> Fitted[R]:
    if isinstance(model, Fitted):
        require_no_outcome(outcome)
        return model
    if outcome is None:
        raise needs_outcome(model.outcomes)
    return model._one_outcome(outcome)


def _heat(section: Section[R]) -> Plot:
    model, stats = section.model, section.stats
    if len(stats) != 2:
        has = listed(each.name for each in section.free) or "none"
        raise FrozenropeError(
            f"A heat map needs a model of two numeric variables, and this one has {has}; hold any "
            "others at a value, with at={stat: value}."
        )
    is_shown = section.is_shown if section.is_shown.any() else slice(None)
    columns = [stat(model.rows)[is_shown] for stat in stats]
    trim = OUTLYING if model.n > MANY else 0
    xs, ys = (
        np.linspace(np.quantile(each, trim), np.quantile(each, 1 - trim), FINE) for each in columns
    )
    grids = np.meshgrid(xs, ys)
    values = np.where(_is_near_data(grids, columns), _heights(section, grids), np.nan)
    is_a_chance = model._family.predicts_shares
    up = response_axis(model)
    heat = Heat(xs, ys, up.label, "black", values=values, style=up.style, is_a_chance=is_a_chance)
    across, along = (axis_of(stat, each) for stat, each in zip(stats, columns, strict=True))
    return Plot(
        (
            Chart(
                (heat,),
                f"{up.label} by {across.label} and {along.label}{section.words}",
                across,
                along,
            ),
        )
    )


def space_of(section: Section[R], title: str, edge_on: Chart) -> Space:
    model, stats, residuals = section.model, section.stats, section.model.residuals
    columns = [stat(model.rows) for stat in stats]
    grids = np.meshgrid(*(np.linspace(each.min(), each.max(), COARSE) for each in columns))
    return Space(
        np.column_stack([*columns, residuals["actual"]]),
        residuals["fitted"],
        residuals.labels,
        np.array([*grids, _heights(section, grids)]),
        edge_on,
        title,
        axis_of(stats[0], columns[0]),
        axis_of(stats[1], columns[1]),
        response_axis(model),
    )


def response_axis(model: Fitted[R]) -> Axis:
    if model._family.predicts_shares:
        return Axis(f"chance of {model.response.name}", "percent")
    return axis_of(model.response, model.residuals["actual"])


def _is_near_data(grids: Sequence[Array], columns: Sequence[Array]) -> Mask:
    """Which places have rows nearby. Elsewhere a model only extrapolates."""
    from scipy.spatial import KDTree

    spans, n = np.array([np.ptp(each) or 1.0 for each in grids]), len(columns[0])
    rows = KDTree(np.column_stack(columns)[:: n // MOST_SEARCHED + 1] / spans)
    distances, _ = rows.query(np.stack(grids, axis=-1) / spans, [3 if n > MANY else 1])
    return np.asarray(np.asarray(distances)[..., 0] < max(NEARBY, 1.5 / math.sqrt(n)))


def _heights(section: Section[R], grids: Sequence[Array]) -> Array:
    return np.reshape(section.model.predict(section.points(*grids)), grids[0].shape)
