"""Whether a marked-out row's figures are the sums or averages of the others', beyond chance."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import polars as pl

from frozenrope.numeric.inputs import Array, Mask
from frozenrope.reading.parts import Part
from frozenrope.reading.roles import LEAGUES, RANKS, YEARS
from frozenrope.reading.strays import ROW
from frozenrope.reading.totals import Place, rows_in
from frozenrope.tables.columns import among
from frozenrope.tables.keys import as_strings

FILE, IS_MARKED = "\x00file", "\x00marked"
# How unlikely a match must be by chance, for a row with a word such as AVG and for one without.
WITH_A_WORD, WITHOUT = 0.05, 0.001
NEAR = 0.2  # standard deviations: a pooled rate is this close to the rows' plain average


def that_add_up(
    parts: Iterable[Part], marked: Mapping[Place, str | None], figures: Sequence[str]
) -> list[Place]:
    """The marked rows that sum up all the others, or those of their file, year or league."""
    states: list[pl.DataFrame] = []
    rows: list[pl.DataFrame] = []
    places: list[Place] = []
    keys = [FILE]
    for part in parts:
        names = part.frame.columns
        keys = [FILE, *among(YEARS, names)[:1], *among(LEAGUES, names)[:1]]
        columns = [name for name in figures if name not in (*keys, *among(RANKS, names))]
        frame = pl.DataFrame(
            [part.frame[ROW], *(as_strings(part.frame[k]) for k in keys[1:])]
        ).with_columns(
            *(
                part.frame[name].cast(pl.Float64, strict=False).alias(f"{i}")
                for i, name in enumerate(columns)
            ),
            pl.lit(str(part.path)).alias(FILE),
            pl.col(ROW).is_in(rows_in(part, marked)).alias(IS_MARKED),
        )
        values = [pl.col(f"{i}") for i in range(len(columns))]
        if not values:
            return []
        totals = {
            "n": pl.concat_list(x.count().cast(pl.Float64) for x in values),
            "sum": pl.concat_list(x.sum() for x in values),
            "squares": pl.concat_list((x * x).sum() for x in values),
        }
        states.append(frame.group_by(*keys, IS_MARKED).agg(**totals))
        rows.append(frame.filter(IS_MARKED).select(*keys, pl.concat_list(values).alias("values")))
        places += [(part.path, row) for row in frame.filter(IS_MARKED)[ROW]]
    groups, candidates = pl.concat(states), pl.concat(rows)
    odds = np.array([WITH_A_WORD if marked[place] else WITHOUT for place in places])
    limits = odds / np.maximum(_alike(places, marked), 1)
    found = np.zeros(len(places), bool)
    for basis in {(), *((key,) for key in keys), tuple(keys[1:]), tuple(keys)}:
        found |= _match(candidates, groups, basis, limits)
    return [place for place, is_total in zip(places, found, strict=True) if is_total]


def _alike(places: Sequence[Place], marked: Mapping[Place, str | None]) -> Array:
    """How many rows have each row's kind of mark, since more tries give chance more room."""
    is_worded = np.array([bool(marked[place]) for place in places])
    return np.asarray(np.where(is_worded, is_worded.sum(), (~is_worded).sum()), np.float64)


def _match(
    candidates: pl.DataFrame, groups: pl.DataFrame, basis: Sequence[str], limits: Array
) -> Mask:
    """Each candidate against the unmarked rows of its group, and against all of its other rows."""
    values, found = _matrix(candidates["values"]), np.zeros(candidates.height, bool)
    numbered = candidates.with_row_index("at")
    for members in numbered.partition_by(basis) if basis and candidates.height else [numbered]:
        at = members["at"].to_numpy()
        group = groups.filter(True, *(pl.col(k).eq_missing(members[k][0]) for k in basis))
        own = np.nan_to_num(values[at])
        itself = np.array([~np.isnan(values[at]), own, own**2])
        unmarked, everything = _totals(group.filter(~pl.col(IS_MARKED))), _totals(group)
        for n, total, squares in (unmarked, everything - itself):
            found[at] |= _is_beyond_chance(values[at], n, total, squares, limits[at])
    return found


def _totals(groups: pl.DataFrame) -> Array:
    if not groups.height:
        return np.zeros((3, 1, 1))
    return np.array(
        [_matrix(groups[k]).sum(axis=0, keepdims=True) for k in ("n", "sum", "squares")]
    )


def _matrix(lists: pl.Series) -> Array:
    return np.array(lists.to_list(), dtype=float)


@np.errstate(all="ignore")
def _is_beyond_chance(values: Array, n: Array, total: Array, squares: Array, limits: Array) -> Mask:
    average = total / n
    spread = np.sqrt(np.maximum(squares / n - average**2, 0))
    spread = np.where(spread > 1e-7 * abs(average), spread, 0)
    slack = _half_unit(values) + 1e-9 * abs(values)
    is_sum = (abs(values - total) <= slack * np.where(values % 1 == 0, 1, np.sqrt(n))) & (n > 1)
    is_sum &= abs(total - average) > slack
    is_figure = ~np.isnan(values) & (n > 1) & ((spread > 0) | (abs(values - average) > slack))
    is_average = is_figure & (abs(values - average) <= slack)
    is_near_rate = is_figure & (values % 1 != 0) & (abs(values - average) <= NEAR * spread)
    agrees = is_sum | is_average | is_near_rate

    # An ordinary row lands on the average about this often, and on a far-off sum less often.
    lands = np.minimum(slack / spread / 1.25, 1)
    far = np.where(spread > 0, 1 / (1 + ((total - average) / spread) ** 2), 0.01)
    chance = np.select([is_sum, is_average], [lands * far, lands], 1).prod(axis=1)
    is_most = 2 * agrees.sum(axis=1) > is_figure.sum(axis=1)
    has_enough = is_sum.any(axis=1) | (is_average.sum(axis=1) > 1) | (limits > WITHOUT)
    return np.asarray(is_most & has_enough & (chance < limits))


def _half_unit(values: Array) -> Array:
    """Half of the last decimal place that each value has."""
    fits = [
        np.isclose(np.round(values, places), values, rtol=1e-12, atol=0) for places in range(10)
    ]
    return np.asarray(0.5 * 10.0 ** -np.select(fits, range(10), 10))
