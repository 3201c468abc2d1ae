"""A table's stats as points, lines and bars."""

# mypy: disable-error-code="overload-overlap"

from collections.abc import Sequence
from typing import TypeVar, overload

import numpy as np
import polars as pl

from frozenrope.core.display import show
from frozenrope.core.errors import FrozenropeError
from frozenrope.models.arguments import (
    AnyTable,
    AnyTerm,
    number_for,
    rows_of,
    subject_of_data,
    term_for,
)
from frozenrope.models.naming import names_of
from frozenrope.models.options import Named, NamedNumber, Untyped
from frozenrope.numeric.inputs import Array, Indices, Sample
from frozenrope.plots.basic import Pairs, own_pair
from frozenrope.plots.drawn import axis_of, drawn_rows, figures_of, short_names
from frozenrope.plots.layers import (
    MORE_COLOURS,
    PALETTE,
    Axis,
    Callouts,
    Chart,
    Curve,
    Points,
    Ranking,
    Series,
)
from frozenrope.plots.picture import Plot
from frozenrope.tables.nodes import cells
from frozenrope.tables.printing import values_of
from frozenrope.tables.records import Row
from frozenrope.tables.stat import Condition, Fold, Quantity, Term, column
from frozenrope.tables.table import Table

R = TypeVar("R")

MOST_COLOURS = len(PALETTE) + len(MORE_COLOURS)
MOST_BARS = 100


@overload
def scatter(
    x: Quantity[R],
    y: Quantity[R],
    data: Table[R],
    *,
    shade: Quantity[R] | None = None,
    colour: Term[R] | None = None,
    label: Term[R] | bool = False,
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
) -> Plot: ...
def scatter(
    x: object,
    y: object,
    data: object,
    *,
    shade: object = None,
    colour: object = None,
    label: object = False,
) -> Plot:
    """One stat against another, on the rows that have both.

    `colour` is a label, with a legend, and `shade` a third stat. `label` names the points: True
    for all, a condition for those that meet it, or a label for the words to write.

    >>> best = Team.wins >= 95
    >>> scatter(Team.ops, Team.runs, teams(2014), colour=Team.league, label=best).save("ops.png")
    """
    if shade is not None and colour is not None:
        raise FrozenropeError("Points take their colour from colour= or from shade=, not both.")
    subject = subject_of_data(data)
    figures = [
        number_for(each, subject, "What is drawn") for each in (x, y, shade) if each is not None
    ]
    keys = [] if colour is None else [term_for(colour, subject)]
    naming = [] if isinstance(label, bool) or label is None else [term_for(label, subject)]
    table = drawn_rows(data, figures, keys, naming)
    xs, ys, *third = (figures_of(term, table) for term in figures)
    layers: list[Series] = [
        Points(xs, ys, figures[2].name, shades=third[0]) if third else Points(xs, ys)
    ]
    if keys:
        layers = [
            Points(xs[at], ys[at], name) for name, at in _groups(table, keys[0], MOST_COLOURS)
        ]
    if naming or label is True:
        layers.append(_callouts(xs, ys, table, naming[0] if naming else None))
    across, up = axis_of(figures[0], xs, table), axis_of(figures[1], ys, table)
    return Plot((Chart(tuple(layers), f"{up.label} against {across.label}", across, up),))


@overload
def lines(xs: Pairs, *, title: str = "", colour: str | None = None) -> Plot: ...
@overload
def lines(xs: Sample, ys: Sample, *, title: str = "", colour: str | None = None) -> Plot: ...
@overload
def lines(
    xs: Quantity[R],
    ys: Quantity[R],
    data: Table[R],
    *,
    by: Term[R] | None = None,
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
    xs: object,
    ys: object = None,
    data: object = None,
    *,
    by: object = None,
    title: str = "",
    colour: str | None = None,
) -> Plot:
    """Two samples or their pairs, joined in order; or one stat along another, a line for each `by`.

    On a table of seasons, there is a line for each player or franchise unless `by` says otherwise.

    >>> sluggers = batters().where(Batter.name.is_in(["Babe Ruth", "Hank Aaron"]))
    >>> lines(Batter.age, Batter.home_runs.cumulative(), sluggers).save("chase.png")
    """
    if data is None:
        return Plot((Chart((Curve(*own_pair(xs, ys), title, colour),)),))
    subject = subject_of_data(data)
    x, y = (number_for(each, subject, "What is drawn") for each in (xs, ys))
    identity = data._store.roles.identity if isinstance(data, Table) else None
    has_series = isinstance(data, Table) and identity and data.frame[identity].is_duplicated().any()
    key = column(identity) if by is None and identity and has_series else by
    keys = [] if key is None else [term_for(key, subject)]
    table = drawn_rows(data, [y], keys, [x])
    table = table.where(~x.is_missing()).sort_by(x)
    across, along = _along(x, table)
    up = figures_of(y, table)
    groups = _groups(table, keys[0], most=None) if keys else [(title, np.arange(len(table)))]
    for name in (name for name, at in groups if len(np.unique(along[at])) < len(at)):
        raise FrozenropeError(
            f"{name or 'The line'} has several rows at one {x.name}; pass by=, or summarise first."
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
def bars(label: Term[R], stat: Quantity[R] | Fold[R], data: Table[R]) -> Plot: ...
@overload
def bars(label: Named, stat: NamedNumber | Fold[Row], data: Untyped) -> Plot: ...
def bars(label: object, stat: object, data: object) -> Plot:
    """A bar for each row, in the table's order; or, of a fold, for each value of the label.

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
        summary = rows_of(data, [key.node, stat.node]).summarise(stat, by=key)
        return bars(key.name, stat.name, summary)
    value = number_for(stat, subject, "What is drawn")
    table = drawn_rows(data, [value], others=[key])
    names = [show(each) for each in values_of(key, table._store)]
    names = names if len(set(names)) == len(names) else list(table.labels)
    if len(table) > MOST_BARS or (len(set(names)) < len(names)):
        raise FrozenropeError(
            f"Bars take at most {MOST_BARS} rows, each with a {key.name} of its own; "
            "choose some with top, or give a fold such as stat.total()."
        )
    values, title = figures_of(value, table), f"{value.name} by {key.name}"
    return Plot(
        (Ranking(tuple(names), values, None, title, axis_of(value, values, table), Axis(key.name)),)
    )


def _groups(table: AnyTable, key: AnyTerm, most: int | None) -> list[tuple[str, Indices]]:
    """Each value's words for a legend, and its rows. Players and franchises go by their names."""
    keyed = values_of(key, table._store).to_frame("key").with_row_index("at")
    groups = keyed.group_by("key").agg("at").sort("key", nulls_last=True)
    if most is not None and groups.height > most:
        raise FrozenropeError(
            f"{key.name} has {groups.height:,} values, and only {most} colours can be told "
            "apart; use bins or when, or for a number shade=."
        )
    words = [show(each) if each is not None else "unknown" for each in groups["key"]]
    if isinstance(key, Condition):
        words = [{"True": key.name, "False": "the rest"}.get(each, each) for each in words]
    for names in names_of(table, [key], groups.select("key")).values():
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
        texts = ["" if each is None else show(each) for each in values_of(label, table._store)]
    at = [i for i, text in enumerate(texts) if text]
    return Callouts(xs[at], ys[at], "Named", "black", texts=tuple(texts[i] for i in at))


def _along(x: AnyTerm, table: AnyTable) -> tuple[Axis, Array]:
    """An axis and the rows' places on it. Dates are days since 1970."""
    values = cells(x.node, table._store)
    if values.dtype not in (pl.Date, pl.Datetime):
        return axis_of(x, figures_of(x, table), table), figures_of(x, table)
    seconds = values.cast(pl.Datetime("ms")).dt.epoch("s").to_numpy()
    return Axis(x.name, "date"), np.asarray(seconds / 86_400, np.float64)
