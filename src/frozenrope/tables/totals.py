"""Rows that sum up a league, which must never be fitted as one of its teams."""

import numpy as np
import polars as pl

from frozenrope.tables.columns import naming_columns, visible, witnesses

WHOLE = r"(league|lg|mlb|al|nl|team|grand|season|overall)"
TOTAL = rf"(?i)^\W*({WHOLE}[\s._-]*(average|avg|mean|total)s?|(sub)?totals?|sum)\W*(per \w+.*)?$"
AVERAGE = r"(?i)^\W*(averages?|avg|mean)\W*$"


def labelled_totals(frame: pl.DataFrame) -> pl.Series:
    """The label of each row that calls itself a total or an average, and null for the rest."""
    found = []
    for name in witnesses(frame.columns):
        if frame.schema[name] != pl.String:
            continue
        cells = frame[name]
        distinct = cells.unique()
        totals = distinct.filter(distinct.str.contains(TOTAL))
        averages = distinct.filter(distinct.str.contains(AVERAGE))
        # Elsewhere than among names, a repeated "Average" is a grade.
        if len(averages) and (naming_columns([name]) or cells.is_in(averages.implode()).sum() == 1):
            totals = pl.concat([totals, averages])
        if len(totals):
            found.append(pl.when(pl.lit(cells).is_in(totals.implode())).then(pl.lit(cells)))
    if not found:
        return pl.repeat(None, frame.height, dtype=pl.String, eager=True)
    return pl.select(pl.coalesce(found)).to_series()


def nameless_totals(frame: pl.DataFrame, after_total: pl.Series, at_end: bool) -> pl.Series:
    """Which rows have no name and follow a total, close a list of names, or add the others up."""
    text = [name for name in witnesses(frame.columns) if frame.schema[name] == pl.String]
    nameless = np.full(frame.height, bool(text))
    for name in text:
        nameless &= frame[name].is_null().to_numpy()
    if not nameless.any() or 2 * nameless.sum() > frame.height:
        return pl.Series(np.zeros(frame.height, bool))
    total = after_total.to_numpy().copy()
    if at_end and naming_columns(text):
        total[np.flatnonzero(~nameless)[-1] + 1 :] = True
    for name in visible(frame.columns):
        if frame.schema[name].is_numeric():
            values = frame[name].cast(pl.Float64).fill_null(0).to_numpy()
            if (values[~nameless] > 0).sum() > 2 and (values >= 0).all():
                total |= np.isclose(values, values[~nameless].sum(), rtol=1e-9, atol=0)
    return pl.Series(nameless & total)
