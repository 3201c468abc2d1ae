"""Testing whether a suspect row's figures are the sums or the averages of other rows.

A suspect is compared with several sets of rows, and is a total if it matches any. The sets are the
whole table, and the rows of its own file, year or league, or of those together. Each is tried
without any suspects, and again with all but this one, since a grand total may be among subtotals.
One that matches none is a subtotal if it matches its *run*: the rows since the last suspect.

For each column, let x be the suspect's `value`. Let n, S, m and s be the other rows' `count`,
`total`, `mean` and standard `deviation`. Let h (`rounding`) be half a unit in x's last decimal
place.

    x is their sum         if |x − S| ≤ h, or h √n if x has a fraction, since each term was rounded
    x is their average     if |x − m| ≤ h
    x is a pooled rate     if it has a fraction and |x − m| ≤ 0.2 s, as a league's OPS is

An ordinary row would be the average with a probability of about p = h / (1.25 s). It would be the
sum with a probability of about p / (1 + z²), where z = (S − m) / s. The suspect is a total if

1. more than half of its informative figures are sums, averages or pooled rates;
2. it has a sum, or two averages, or a label that few other rows have; and
3. the product of those probabilities, over its sums and averages, is under its significance level.

The level is 0.05 for a row with a label and 0.001 for one without, divided by the number of
suspects of the same kind (a Bonferroni correction). This is a rule of thumb and not an exact test,
since it treats the columns as independent.
"""

from collections.abc import Iterable, Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np
import polars as pl

from frozenrope.numeric import Array, Mask
from frozenrope.reading.formats.batches import ROW, Batch
from frozenrope.reading.formats.headings import LEAGUE_HEADINGS, RANK_HEADINGS
from frozenrope.reading.totals.row_ids import RowId, Suspects, group_by_file, is_among, row_ids
from frozenrope.tables.rows import YEARS, among, as_strings

# The names of some working columns. NULs are removed from files, so no heading can be the same.
FILE = "\x00file"
RUN = "\x00run"  # how many suspects come before a row in its file
IS_SUSPECT = "\x00suspect"

# How unlikely a match must be by chance. A label such as AVG is evidence in itself, so its row's
# figures have less to prove. Higher levels would set aside more real rows, and lower ones would
# fit more totals as data.
LABELLED_SIGNIFICANCE = 0.05
UNLABELLED_SIGNIFICANCE = 0.001

# A pooled rate is weighted by playing time, so it is near the rows' plain mean but not on it. This
# is how near, in standard deviations. Such a match counts as agreement, but not against chance.
POOLED_RATE_TOLERANCE = 0.2

# A normal variable is within h of its mean with a probability of about h / (s √(π/2)).
SQRT_HALF_PI = 1.25

# This stands in for 1 / (1 + z²) in a column whose other rows are all equal, where z is infinite.
CONSTANT_COLUMN_SUM_FACTOR = 0.01

# A deviation that is under this share of the mean is only the rounding error of the sum of squares.
ZERO_DEVIATION_TOLERANCE = 1e-7

# The relative error that is allowed for adding floats, beyond the rounding of the written figure.
SUMMATION_TOLERANCE = 1e-9

# A value has so many decimal places if rounding it there changes it by less than this share.
DECIMAL_PLACES_TOLERANCE = 1e-12

# A value with more decimal places than this, which no one rounded, is treated as having this many.
MAX_DECIMAL_PLACES = 10


class Moments(NamedTuple):
    """Sums over some rows, from which each column's mean and deviation follow.

    Each array has a column for each column of figures. It has one row, or one for each suspect.
    """

    count_known: Array
    total: Array
    sum_of_squares: Array


class Summary(NamedTuple):
    """All that the test needs to know of some batches."""

    keys: list[str]  # the columns that group the rows: FILE, and any of years and of leagues
    # A row for each group's suspects and one for its other rows, in each run: the keys, RUN,
    # IS_SUSPECT, and a list for each field of `Moments`.
    groups: pl.DataFrame
    suspects: pl.DataFrame  # a row for each: the keys, RUN, and its figures in the list "values"
    suspect_ids: list[RowId]


class AddingUp(NamedTuple):
    """The suspects whose figures sum up other rows."""

    totals: list[RowId]
    subtotals: list[RowId]  # of only their own runs


def find_rows_that_add_up(
    batches: Iterable[Batch], suspects: Suspects, numeric_columns: Sequence[str]
) -> AddingUp:
    """Return the suspects whose figures in these columns sum up other rows."""
    summary = _summarise(batches, suspects, numeric_columns)
    if summary is None:
        return AddingUp([], [])
    levels = _significance_levels([bool(suspects[row]) for row in summary.suspect_ids])
    is_total = np.zeros(len(summary.suspect_ids), bool)
    for keys in _groupings(summary):
        is_total |= _test_within_groups(summary, keys, levels)
    is_subtotal = _test_against_runs(summary, levels) & ~is_total
    rows = summary.suspect_ids
    return AddingUp(list(compress(rows, is_total)), list(compress(rows, is_subtotal)))


def _summarise(
    batches: Iterable[Batch], suspects: Suspects, numeric_columns: Sequence[str]
) -> Summary | None:
    """Return the summary of all the batches, or None if they have no figures to test."""
    parts = []
    for batch in batches:
        names = batch.frame.columns
        keys = [*among(YEARS, names)[:1], *among(LEAGUE_HEADINGS, names)[:1]]
        not_figures = (*keys, *among(RANK_HEADINGS, names))
        figures = [name for name in numeric_columns if name not in not_figures]
        if not figures:
            return None
        parts.append(_summarise_batch(batch, suspects, keys, figures))
    return Summary(
        keys=parts[0].keys,
        groups=pl.concat(part.groups for part in parts),
        suspects=pl.concat(part.suspects for part in parts),
        suspect_ids=[row for part in parts for row in part.suspect_ids],
    )


def _summarise_batch(
    batch: Batch, suspects: Suspects, keys: Sequence[str], figures: Sequence[str]
) -> Summary:
    key_columns = [as_strings(batch.frame[key]) for key in keys]
    figure_columns = [
        batch.frame[name].cast(pl.Float64, strict=False).alias(str(index))
        for index, name in enumerate(figures)
    ]
    suspect_numbers = sorted(group_by_file(suspects)[batch.path])
    runs = pl.Series(RUN, np.searchsorted(suspect_numbers, batch.frame[ROW].to_numpy()))
    frame = pl.DataFrame([*key_columns, runs, *figure_columns])
    is_suspect = is_among(batch, suspects)
    suspect_rows = frame.filter(is_suspect)
    file = pl.lit(str(batch.path)).alias(FILE)
    groups = [
        _moments_by_group(rows, [*keys, RUN]).with_columns(file, **{IS_SUSPECT: are_suspects})
        for rows, are_suspects in ((frame.filter(~is_suspect), False), (suspect_rows, True))
    ]
    values = pl.concat_list(pl.exclude([FILE, RUN, *keys])).alias("values")
    return Summary(
        keys=[FILE, *keys],
        groups=pl.concat(groups),
        suspects=suspect_rows.select(*keys, RUN, values).with_columns(file),
        suspect_ids=row_ids(batch, batch.frame[ROW].filter(is_suspect)),
    )


def _moments_by_group(frame: pl.DataFrame, keys: Sequence[str]) -> pl.DataFrame:
    """Return a row for each group, with a list for each field of `Moments`."""
    columns = [pl.col(name) for name in frame.columns if name not in keys]
    moments = {
        "count_known": pl.concat_list(column.count().cast(pl.Float64) for column in columns),
        "total": pl.concat_list(column.sum() for column in columns),
        "sum_of_squares": pl.concat_list(column.dot(column) for column in columns),
    }
    return frame.group_by(keys).agg(**moments)


def _significance_levels(has_label: Sequence[bool]) -> Array:
    """Return each suspect's level, divided by the number of its kind, since each is another try."""
    is_labelled = np.array(has_label, bool)
    levels = np.where(is_labelled, LABELLED_SIGNIFICANCE, UNLABELLED_SIGNIFICANCE)
    tries = np.where(is_labelled, is_labelled.sum(), (~is_labelled).sum())
    return np.asarray(levels / tries)


def _groupings(summary: Summary) -> set[tuple[str, ...]]:
    """Return the sets of keys to group by: none, each alone, all but the file, and all.

    A key that has only one value is left out, so that no grouping is tried twice.
    """
    keys = summary.keys
    varying = {key for key in keys if summary.groups[key].n_unique() > 1}
    choices = [[], *([key] for key in keys), [key for key in keys if key != FILE], keys]
    return {tuple(key for key in choice if key in varying) for choice in choices}


def _test_within_groups(summary: Summary, keys: Sequence[str], levels: Array) -> Mask:
    """Return whether each suspect sums up the rows that share its values of these keys."""
    all_values = _to_matrix(summary.suspects["values"])
    is_total = np.zeros(summary.suspects.height, bool)
    indexed = summary.suspects.with_row_index("index")
    for members in indexed.partition_by(keys) if keys and indexed.height else [indexed]:
        indices = members["index"].to_numpy()
        values = all_values[indices]
        same_keys = (pl.col(key).eq_missing(members[key][0]) for key in keys)
        group = summary.groups.filter(True, *same_keys)
        ordinary_rows = _pool_moments(group.filter(~pl.col(IS_SUSPECT)))
        all_other_rows = _leave_each_out(_pool_moments(group), values)
        for others in (ordinary_rows, all_other_rows):
            is_total[indices] |= _matches_beyond_chance(values, others, levels[indices])
    return is_total


def _test_against_runs(summary: Summary, levels: Array) -> Mask:
    """Return whether each suspect sums up the rows between it and the suspect before it."""
    values = _to_matrix(summary.suspects["values"])
    places = summary.suspects.select(FILE, RUN).with_row_index("index")
    runs = summary.groups.filter(~pl.col(IS_SUSPECT)).join(places, on=[FILE, RUN])
    if not runs.height:
        return np.zeros(len(values), bool)
    moments = Moments(*np.zeros((len(Moments._fields), *values.shape)))
    for sums, name in zip(moments, Moments._fields, strict=True):
        np.add.at(sums, runs["index"].to_numpy(), _to_matrix(runs[name]))
    return _matches_beyond_chance(values, moments, levels)


def _pool_moments(groups: pl.DataFrame) -> Moments:
    """Return the moments of all these groups' rows together."""
    if not groups.height:
        return Moments(*np.zeros((len(Moments._fields), 1, 1)))
    matrices = (_to_matrix(groups[name]) for name in Moments._fields)
    return Moments(*(matrix.sum(axis=0, keepdims=True) for matrix in matrices))


def _leave_each_out(moments: Moments, values: Array) -> Moments:
    """Return, for each row of values, the moments without that row."""
    known = np.nan_to_num(values)
    return Moments(
        count_known=moments.count_known - ~np.isnan(values),
        total=moments.total - known,
        sum_of_squares=moments.sum_of_squares - known**2,
    )


def _to_matrix(lists: pl.Series) -> Array:
    return np.asarray(lists.explode().to_numpy(), float).reshape(len(lists), -1)


@np.errstate(all="ignore")  # a blank figure, or a group with no rows, gives NaN and matches nothing
def _matches_beyond_chance(values: Array, others: Moments, levels: Array) -> Mask:
    """Return whether each row of values passes the test in this file's docstring."""
    count = others.count_known
    total = others.total
    mean = total / count
    deviation = np.sqrt(np.maximum(others.sum_of_squares / count - mean**2, 0))
    deviation = np.where(deviation > ZERO_DEVIATION_TOLERANCE * abs(mean), deviation, 0)
    rounding = _half_of_last_place(values) + SUMMATION_TOLERANCE * abs(values)
    has_fraction = values % 1 != 0
    distance = abs(values - mean)

    sum_rounding = rounding * np.where(has_fraction, np.sqrt(count), 1)
    sum_differs_from_mean = (count > 1) & (abs(total - mean) > rounding)
    is_sum = sum_differs_from_mean & (abs(values - total) <= sum_rounding)
    # A figure says nothing if every row has the same one.
    is_informative = ~np.isnan(values) & (count > 1) & ((deviation > 0) | (distance > rounding))
    is_average = is_informative & (distance <= rounding)
    is_pooled_rate = is_informative & has_fraction & (distance <= POOLED_RATE_TOLERANCE * deviation)

    average_chance = np.minimum(rounding / deviation / SQRT_HALF_PI, 1)
    z = (total - mean) / deviation
    sum_factor = np.where(deviation > 0, 1 / (1 + z**2), CONSTANT_COLUMN_SUM_FACTOR)
    chances = np.select([is_sum, is_average], [average_chance * sum_factor, average_chance], 1)

    agreements = (is_sum | is_average | is_pooled_rate).sum(axis=1)
    mostly_agrees = agreements > is_informative.sum(axis=1) / 2
    has_rare_label = levels > UNLABELLED_SIGNIFICANCE
    has_enough = is_sum.any(axis=1) | (is_average.sum(axis=1) > 1) | has_rare_label
    return np.asarray(mostly_agrees & has_enough & (chances.prod(axis=1) < levels))


def _half_of_last_place(values: Array) -> Array:
    """Return half a unit in each value's last decimal place: 0.5 for 12, and 0.005 for 3.25."""
    places = range(MAX_DECIMAL_PLACES)
    fits = [
        np.isclose(np.round(values, count), values, rtol=DECIMAL_PLACES_TOLERANCE, atol=0)
        for count in places
    ]
    return np.asarray(0.5 * 10.0 ** -np.select(fits, places, MAX_DECIMAL_PLACES))
