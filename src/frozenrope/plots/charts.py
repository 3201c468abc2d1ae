"""A table's stats as points, lines, bars and histograms."""

# mypy: disable-error-code="overload-overlap"
from __future__ import annotations

from collections.abc import Sequence
from typing import Any, TypeAlias, TypeVar, overload

import numpy as np
import polars as pl

from frozenrope.baseball import EXPORTS
from frozenrope.core import FrozenropeError, show
from frozenrope.models import (
    AnyTable,
    AnyTerm,
    Data,
    Fitted,
    Named,
    NamedNumber,
    Score,
    TableModel,
    Untyped,
    number_for,
    require_models,
    source_of,
    subject_of_data,
    term_for,
    with_functions_as_terms,
)
from frozenrope.numeric import Array, Indices, Interval, Sample, finite_vector, whole_number
from frozenrope.plots.axes import axis_of, drawn_rows, figures_of, short_names
from frozenrope.plots.basic import Pairs, own_pair
from frozenrope.plots.picture import Plot
from frozenrope.plots.spec import (
    MORE_COLOURS,
    PALETTE,
    Axis,
    Callouts,
    Chart,
    Curve,
    Matrix,
    Points,
    Ranking,
    Series,
    Tally,
    Whiskers,
)
from frozenrope.tables.expressions import Scope, require_unambiguous
from frozenrope.tables.rows import Row, Subject
from frozenrope.tables.stats import Condition, Dates, Fold, NumberLike, Source, TermLike, column
from frozenrope.tables.verbs import Table, latest_names_by_id, rows_in, values_of

R = TypeVar("R")
E = TypeVar("E")
Drawn: TypeAlias = TermLike[Any] | str
"""A stat, a label, a function of a record, or a column's name."""
Ends: TypeAlias = tuple[E, E] | Interval[E]
"""The low and the high end of an interval."""

MOST_COLOURS = len(PALETTE) + len(MORE_COLOURS)
MOST_BARS = 100


@overload
def scatter(
    x: NumberLike[R] | Dates[R],
    y: NumberLike[R],
    data: Source[R],
    *,
    shade: NumberLike[R] | None = None,
    colour: TermLike[R] | None = None,
    label: TermLike[R] | bool = False,
    interval: Ends[NumberLike[R]] | None = None,
) -> Plot: ...
@overload
def scatter(
    x: NamedNumber,
    y: NamedNumber,
    data: Untyped,
    *,
    shade: NamedNumber | None = None,
    colour: Named | None = None,
    label: Named | bool = False,
    interval: Ends[NamedNumber] | None = None,
) -> Plot: ...
def scatter(
    x: Drawn,
    y: Drawn,
    data: Data[Any],
    *,
    shade: Drawn | None = None,
    colour: Drawn | None = None,
    label: Drawn | bool = False,
    interval: Ends[Any] | None = None,
) -> Plot:
    """Return a chart of one stat against another, with a point for each row that has both.

    For a chart with a fitted line too, use `plot(fit(y, on=[x], data=table))`. In an image, no
    point's name covers a point or another name. If there is no room for some of the names, the
    chart says how many were left off. On a table of your own, a column's name can stand for any of
    the stats.

    Args:
        x: The stat or the date on the horizontal axis.
        y: The stat on the vertical axis.
        data: A table, a scan or a frame.
        shade: A third stat, shown on a scale of colour. A row that lacks it is left out.
        colour: A label or a condition. Each of its values gets a colour and a place in the legend.
        label: Which points to name. `True` names them all, and a condition names those that meet
            it. A label, such as `Team.team_id`, gives the words to write beside every point.
        interval: A pair of stats, `(low, high)`, for the ends of each point's vertical error bar.

    Raises:
        FrozenropeError: If no row has the values to be drawn. If both `shade` and `colour` are
            given, or `colour` has more than 15 values. If a low end of `interval` is above its high
            end.

    Examples:
        >>> chart = scatter(Team.ops, Team.runs, teams(2014), label=Team.wins >= 95)
    """
    if shade is not None and colour is not None:
        raise FrozenropeError("Points take their colour from colour= or from shade=, not both.")
    data, (x, y, shade, colour, label) = with_functions_as_terms(
        data, [x, y, shade, colour, label], EXPORTS
    )
    subject = subject_of_data(data)
    figures = [
        number_for(each, subject, "What is drawn") for each in (x, y, shade) if each is not None
    ]
    keys = [] if colour is None else [term_for(colour, subject)]
    naming = [] if isinstance(label, bool) or label is None else [term_for(label, subject)]
    ends = _ends(interval, subject)
    table = drawn_rows(data, figures, [*keys, *naming, *ends])
    across, xs = _along(figures[0], table)
    ys, *third = (figures_of(term, table) for term in figures[1:])
    layers: list[Series] = [
        Points(xs, ys, figures[2].name, shades=third[0]) if third else Points(xs, ys)
    ]
    if keys:
        layers = [
            Points(xs[at], ys[at], name) for name, at in _groups(table, keys[0], MOST_COLOURS)
        ]
    if ends:
        lows, highs = _limits(ends, table)
        if (at := ~np.isnan(lows + highs)).any():
            layers.insert(0, Whiskers(xs[at], lows[at], "", "grey", highs=highs[at]))
    if naming or label is True:
        layers.append(_callouts(xs, ys, table, naming[0] if naming else None))
    up = axis_of(figures[1], ys, table)
    return Plot((Chart(tuple(layers), f"{up.label} against {across.label}", across, up),))


@overload
def lines(xs: Pairs, *, title: str = "", colour: str | None = None) -> Plot: ...
@overload
def lines(xs: Sample, ys: Sample, *, title: str = "", colour: str | None = None) -> Plot: ...
@overload
def lines(
    xs: NumberLike[R] | Dates[R],
    ys: NumberLike[R],
    data: Source[R],
    *,
    by: TermLike[R] | None = None,
    title: str = "",
    colour: str | None = None,
) -> Plot: ...
@overload
def lines(
    xs: NamedNumber,
    ys: NamedNumber,
    data: Untyped,
    *,
    by: Named | None = None,
    title: str = "",
    colour: str | None = None,
) -> Plot: ...
def lines(
    xs: Drawn | Sample | Pairs,
    ys: Drawn | Sample | None = None,
    data: Data[Any] | None = None,
    *,
    by: Drawn | None = None,
    title: str = "",
    colour: str | None = None,
) -> Plot:
    """Return a line chart, of one stat along another, or of two lists of numbers.

    With `data`, the rows that have both stats are joined in order of `xs`. A table that has several
    seasons of a player or a franchise gets a line for each player or franchise, unless `by` says
    otherwise. More than 15 lines are drawn in one colour with no legend, since they could not be
    told apart. `lines` takes no fold, so to draw averages or totals, `summarise` the table first.

    Without `data`, the points are joined in the order in which they are given.

    Args:
        xs: The stat or the date on the horizontal axis. Without `data`, give a list of numbers. If
            `ys` is left out too, give a list of `(x, y)` pairs.
        ys: The stat on the vertical axis. Without `data`, give a list of numbers.
        data: A table, a scan or a frame.
        by: A label of the rows of `data`. Each of its values gets a line.
        title: The line's name in the legend.
        colour: The colour of the lines, as `Plot` describes.

    Raises:
        FrozenropeError: If there is nothing to draw, or one line would have several rows at the
            same value of `xs`. If two lists differ in length, or have a missing value.

    Examples:
        >>> wins = lines(Team.year, Team.wins, teams(2010, 2019, team=["Astros", "Cubs"]))
        >>> by_year = teams(2010, 2019).summarise(homers=Team.home_runs.total(), by=Team.year)
        >>> homers = lines("year", "homers", by_year)
    """
    if data is None:
        if by is not None:
            raise FrozenropeError("by= takes a table too: lines(x, y, table, by=key).")
        return Plot((Chart((Curve(*own_pair(xs, ys), title, colour),)),))
    subject = subject_of_data(data)
    x, y = (number_for(each, subject, "What is drawn") for each in (xs, ys))
    identity = rows_in(data).roles.identity if isinstance(data, Table) else None
    has_series = isinstance(data, Table) and identity and _repeats(data, identity)
    key = column(identity) if by is None and identity and has_series else by
    keys = [] if key is None else [term_for(key, subject)]
    table = drawn_rows(data, [x, y], keys)
    table = table.sort_by(x)
    across, along = _along(x, table)
    up = figures_of(y, table)
    groups = _groups(table, keys[0], most=None) if keys else [(title, np.arange(len(table)))]
    for name in (name for name, at in groups if len(np.unique(along[at])) < len(at)):
        raise FrozenropeError(
            f"{name or 'The line'} has several rows at one {x.name}; "
            f"{'' if by is not None else 'pass by=, or '}summarise first."
        )
    is_crowded = len(groups) > MOST_COLOURS  # and then a legend would tell nothing apart
    curves = (
        Curve(
            along[at],
            up[at],
            "" if is_crowded else title or name,
            colour or ("sky" if is_crowded else None),
        )
        for name, at in groups
    )
    return Plot((Chart(tuple(curves), f"{y.name} by {x.name}", across, axis_of(y, up, table)),))


@overload
def bars(
    label: TermLike[R],
    stat: NumberLike[R] | Fold[R],
    data: Source[R],
    *,
    interval: Ends[NumberLike[R] | Fold[R]] | None = None,
) -> Plot: ...
@overload
def bars(
    label: Named,
    stat: NamedNumber | Fold[Row],
    data: Untyped,
    *,
    interval: Ends[NamedNumber | Fold[Row]] | None = None,
) -> Plot: ...
def bars(
    label: Drawn, stat: Drawn | Fold[Any], data: Data[Any], *, interval: Ends[Any] | None = None
) -> Plot:
    """Return a bar chart, with a bar for each row of a table or for each group of its rows.

    Given a stat, it draws a bar for each row that has a value, in the table's order. Given a fold,
    such as `Team.home_runs.total()`, it draws a bar for each value of `label`. Bars can't be
    overlaid with `+`.

    Args:
        label: What names each bar. For a fold, it also groups the rows. If two rows would have the
            same name, every bar takes its row's own label instead, such as "2014 Boston Red Sox".
        stat: The stat or the fold that gives each bar's length.
        data: A table, a scan or a frame.
        interval: A pair, `(low, high)`, for the ends of each bar's error bar. They are stats if
            `stat` is a stat, and folds if it is a fold.

    Raises:
        FrozenropeError: If there would be no bars, more than 100, or two that can't be told apart
            by name. If a low end of `interval` is above its high end.

    Examples:
        >>> bars(Team.name, Team.home_runs, teams(2014).top(3, Team.home_runs))
        home runs by name
        name                                                       home runs
        Baltimore Orioles  ██████████████████████████████████████        211
        Colorado Rockies   █████████████████████████████████             186
        Toronto Blue Jays  ████████████████████████████████              177
    """
    subject = subject_of_data(data)
    key = term_for(label, subject)
    if isinstance(stat, Fold):
        return _bars_of_folds(key, stat, data, interval)
    value, ends = number_for(stat, subject, "What is drawn"), _ends(interval, subject)
    table = drawn_rows(data, [value], others=[key, *ends])
    names = [show(each) for each in values_of(key, Scope(rows_in(table)))]
    names = names if len(set(names)) == len(names) else list(table.labels)
    if len(table) > MOST_BARS or (len(set(names)) < len(names)):
        raise FrozenropeError(
            f"Bars take at most {MOST_BARS} rows, each with a {key.name} of its own; "
            "choose some with top, or give a fold such as stat.total()."
        )
    values, title = figures_of(value, table), f"{value.name} by {key.name}"
    across, limits = axis_of(value, values, table), _limits(ends, table) if ends else None
    return Plot((Ranking(tuple(names), values, limits, title, across, Axis(key.name), True),))


def _bars_of_folds(key: AnyTerm, fold: Fold[Any], data: object, interval: object) -> Plot:
    given = () if interval is None else _pair(interval)
    if len(folds := [end for end in given if isinstance(end, Fold)]) < len(given):
        raise FrozenropeError("The bars show a fold, so the ends of interval= must be folds too.")
    ends = [
        end.named(f"{word} of {fold.name}")
        for word, end in zip(("low", "high"), folds, strict=False)
    ]
    source = source_of(data, [term._node for term in (key, fold, *ends)], EXPORTS)
    names = (ends[0].name, ends[1].name) if ends else None
    return bars(key.name, fold.name, source.summarise(fold, *ends, by=key), interval=names)


def _pair(interval: object) -> Sequence[object]:
    if not isinstance(interval, Interval | tuple | list) or len(ends := list(interval)) != 2:
        raise FrozenropeError(f"interval is a pair, (low, high), not {interval!r:.60}.")
    return ends


def _ends(interval: object, subject: Subject) -> list[AnyTerm]:
    given = () if interval is None else _pair(interval)
    return [number_for(end, subject, "An end of the interval") for end in given]


def _limits(ends: Sequence[AnyTerm], table: AnyTable) -> Array:
    limits = np.array([figures_of(end, table) for end in ends])
    if len(wrong := np.flatnonzero(limits[0] > limits[1])):
        raise FrozenropeError(
            f"interval is (low, high), and {table.labels[wrong[0]]} has {ends[0].name} above "
            f"{ends[1].name}."
        )
    return limits


def _groups(table: AnyTable, key: AnyTerm, most: int | None) -> list[tuple[str, Indices]]:
    """Each value's words for a legend, and its rows. Players and franchises go by their names."""
    scope = Scope(rows_in(table))
    require_unambiguous(scope, key._node)
    keyed = values_of(key, scope).to_frame("key").with_row_index("at")
    groups = keyed.group_by("key").agg("at").sort("key", nulls_last=True)
    if most is not None and groups.height > most:
        raise FrozenropeError(
            f"{key.name} has {groups.height:,} values, and only {most} colours can be told "
            "apart; use bins or when, or for a number shade=."
        )
    words = [show(each) if each is not None else "unknown" for each in groups["key"]]
    if isinstance(key, Condition):
        words = [{"True": key.name, "False": "the rest"}.get(each, each) for each in words]
    for names in latest_names_by_id(rows_in(table), [key], groups.select("key")).values():
        are_distinct = names.n_unique() == len(names)
        words = [n if are_distinct else f"{n} ({w})" for n, w in zip(names, words, strict=True)]
    return [
        (word, at.to_numpy().astype(np.intp)) for word, at in zip(words, groups["at"], strict=True)
    ]


def _callouts(xs: Array, ys: Array, table: AnyTable, label: AnyTerm | None) -> Callouts:
    texts: Sequence[str] = short_names(table.labels)
    if isinstance(label, Condition):
        texts = [
            text if is_picked == 1 else ""
            for text, is_picked in zip(texts, label(table), strict=True)
        ]
    elif label is not None:
        texts = [
            "" if each is None else show(each) for each in values_of(label, Scope(rows_in(table)))
        ]
    at = [i for i, text in enumerate(texts) if text]
    return Callouts(xs[at], ys[at], "Named", "black", texts=tuple(texts[i] for i in at))


def _along(x: AnyTerm, table: AnyTable) -> tuple[Axis, Array]:
    """An axis and the rows' places on it. Dates are days since 1970."""
    values = Scope(rows_in(table)).cells(x._node)
    if values.dtype not in (pl.Date, pl.Datetime):
        figures = figures_of(x, table)
        return axis_of(x, figures, table), figures
    seconds = values.cast(pl.Datetime("ms")).dt.epoch("s").to_numpy()
    return Axis(x.name, "date"), np.asarray(seconds / 86_400, np.float64)


@overload
def histogram(
    of: Fitted[R] | Score | Sample,
    *,
    bins: int | None = None,
    title: str = "",
    colour: str | None = None,
) -> Plot: ...
@overload
def histogram(
    of: NumberLike[R],
    data: Source[R],
    *,
    bins: int | None = None,
    title: str = "",
    colour: str | None = None,
) -> Plot: ...
@overload
def histogram(
    of: NamedNumber,
    data: Untyped,
    *,
    bins: int | None = None,
    title: str = "",
    colour: str | None = None,
) -> Plot: ...
def histogram(
    of: Drawn | Fitted[Any] | Score | Sample,
    data: Data[Any] | None = None,
    *,
    bins: int | None = None,
    title: str = "",
    colour: str | None = None,
) -> Plot:
    """Return a histogram of a stat, of any numbers, or of a model's residuals.

    Histograms that are laid over each other with `+` share their bins, so that they can be
    compared. Whole numbers get bins of a whole width, so that every bin covers as many possible
    values.

    Args:
        of: A stat of `data`, whose unknown values are left out. Without `data`, it is a sample of
            numbers, or a model or a score whose residuals are to be drawn.
        data: A table, a scan or a frame.
        bins: The number of bins, though whole numbers may get fewer. By default, it grows with the
            number of values, up to 80.
        title: The histogram's name in the legend.
        colour: Its colour, as `Plot` describes.

    Raises:
        FrozenropeError: If there are no values, a sample has a missing or infinite one, or `bins`
            is less than 1.

    Examples:
        >>> old = histogram(Team.runs, teams(1968), title="1968")
        >>> both = old + histogram(Team.runs, teams(2000), title="2000")
    """
    heading, across = "", Axis()
    if data is not None:
        stat = number_for(of, subject_of_data(data), "What is drawn")
        table = drawn_rows(data, [stat])
        of = figures_of(stat, table)
        heading, across = f"The spread of {stat.name}", axis_of(stat, of, table)
    elif isinstance(of, TableModel) and not isinstance(of, Fitted):
        require_models("histogram", of)
    elif isinstance(of, Fitted | Score):
        response = of.response if isinstance(of, Score) else of.response.name
        heading = "Residuals, held out" if isinstance(of, Score) else "Residuals"
        of, across = of.residuals["residual"], Axis(f"actual less predicted {response}")
    values = finite_vector(of, "values").copy()
    if not len(values):
        raise FrozenropeError("There is nothing to draw: there are no values.")
    count = None if bins is None else whole_number(bins, "bins", 1)
    tally = Tally(values, values[:0], title, colour, bins=count)
    return Plot((Chart((tally,), heading, across, Axis("count")),))


def matrix_of(table: Table[Row]) -> Matrix:
    """The first column names the rows, as do any more of words. The rest are the figures."""
    first, *others = table.frame.get_columns()
    figures = [each for each in others if each.dtype.is_numeric()]
    if not (any(each.count() for each in figures) and max(len(table), len(figures)) <= MOST_BARS):
        raise FrozenropeError(
            "A table's heat map takes names and then columns of figures, as pivot and correlations "
            f"give, with at most {MOST_BARS} each way; for other pictures see scatter and bars."
        )
    naming = [first, *(each for each in others if not each.dtype.is_numeric())]
    names = tuple(" ".join(map(show, row)) for row in zip(*naming, strict=True))
    values = np.column_stack([table[each.name] for each in figures])
    style = axis_of(column(figures[0].name), None, table).style
    columns, title = tuple(each.name for each in figures), "".join(table._provenance.covers[-1:])
    return Matrix(
        names, columns, values, title, style, y=Axis("" if names == columns else first.name)
    )


def _repeats(table: Table[object], identity: str) -> bool:
    """Return whether a player or a club has several rows. Totals of many clubs are one series."""
    return table.frame[identity].drop_nulls().is_duplicated().any() and not (
        rows_in(table).has_mixed(identity)
    )
