"""Rows that sum up a league, a team or a career, which must never be fitted as one of its parts."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from frozenrope.tables.columns import YEAR_NAMES, among, naming_columns, texts, visible

# These say "total" wherever they stand.
PLAIN = (
    r"(?i)^\W*((league|lg|mlb|al|nl|team)[\s._-]*(average|avg|mean)s?"
    r"|([\w .-]{1,30}[\s_]|lg|sub)?totals?|rank in \d+ .*|\d+ game avg)\W*(\(.*\)|per \w+.*)?$"
)
# These do only where a name or a year belongs. Elsewhere "Average" is a grade and "5 yrs" a deal.
AS_A_NAME = (
    r"(?i)^\W*(averages?|avg|mean|sum|all|overall|career|mlb|(\w+ \()?\d+ (yrs?|seasons?))\W*$"
)
MOST_TOTALS = 0.2  # of the rows; any more, outside a column of names, and "Total" is a category


def labelled_totals(frame: pl.DataFrame, at_end: bool) -> pl.Series:
    """The label of each row that calls itself a total or an average, and null for the rest."""
    names = visible(frame.columns)
    naming = [*naming_columns(names), *among(YEAR_NAMES, names)]
    found = pl.repeat(None, frame.height, dtype=pl.String, eager=True)
    for cells in texts(frame):
        distinct = cells.unique()
        plain, as_a_name = (_matching(cells, distinct, pattern) for pattern in (PLAIN, AS_A_NAME))
        if cells.name in naming:
            total = plain | as_a_name
        else:
            rare = plain.sum() <= MOST_TOTALS * len(cells) or cells.filter(plain).is_unique().all()
            closing = np.logical_and.accumulate((plain | as_a_name)[::-1])[::-1]
            is_margin = at_end and cells.name == names[0] and as_a_name.sum() == 1
            total = (plain & rare) | (closing & as_a_name & is_margin)
        if total.any() and not total.all():  # a table of nothing but totals is data
            found = cells.zip_with(pl.Series(total), found)
    return found


def nameless_totals(frame: pl.DataFrame, after_total: pl.Series, at_end: bool) -> pl.Series:
    """Which rows have no name and follow a total, close a list of names, or add the others up."""
    names = visible(frame.columns)
    text = [cells.name for cells in texts(frame)]
    naming = naming_columns(text) or text or names[:1]
    nameless = np.full(frame.height, bool(naming))
    for name in naming:
        nameless &= frame[name].is_null().to_numpy()
    if not nameless.any() or 2 * nameless.sum() > frame.height:
        return pl.Series(np.zeros(frame.height, bool))

    closing = np.logical_and.accumulate(nameless[::-1])[::-1]
    for name in (names[0], *text):  # a free agent has no team, but he has a name or an id
        closing &= frame[name].is_null().to_numpy()
    has_names = naming_columns(text) or any(
        4 * frame[n].n_unique() > 3 * frame.height for n in text
    )
    sums = np.zeros(frame.height, int)
    for name in (name for name in names if frame.schema[name].is_numeric()):
        values = frame[name].cast(pl.Float64).fill_null(0).to_numpy()
        if (values[~nameless] > 0).sum() > 2 and (values >= 0).all():
            sums += np.isclose(values, values[~nameless].sum(), rtol=1e-9, atol=0)
    adds_up = sums >= (1 if text else 2)  # among bare numbers, one such sum may be chance
    return pl.Series(
        nameless & (after_total.to_numpy() | (closing & bool(at_end and has_names)) | adds_up)
    )


def _matching(cells: pl.Series, distinct: pl.Series, pattern: str) -> NDArray[np.bool_]:
    matches = distinct.filter(distinct.str.contains(pattern))
    if matches.is_empty():
        return np.zeros(len(cells), bool)
    return np.asarray(cells.is_in(matches.implode()).fill_null(False).to_numpy())
