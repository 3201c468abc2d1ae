"""Finding traded players, whom an export lists once for each team and once more in total."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
import polars as pl

from frozenrope.numeric.inputs import Array
from frozenrope.reading.roles import IDS, LEAGUES, PLAYERS, TEAMS, YEARS
from frozenrope.tables.columns import among
from frozenrope.tables.people import plain_names
from frozenrope.tables.store import Mark, Store

SEVERAL_TEAMS = r"(?i)^\s*(TOT|TOTAL|\d+ ?TMS?|\d+ TEAMS|- - -|-{2,})\s*$"
MOST_SEARCHED = 10  # rows of one name, among whose subsets to look for the stints


def lists_trades(frame: pl.DataFrame, names: Sequence[str]) -> bool:
    """Whether a table of players, or of one player's years, has a team such as TOT or 2TM."""
    teams = [frame[name] for name in among(TEAMS, frame.columns)[:1]]
    is_of_players = among(PLAYERS + IDS[:-2], names) or (
        among(["age"], names) and among(YEARS, names)
    )
    return bool(is_of_players) and any(
        each.dtype == pl.String and each.unique().str.contains(SEVERAL_TEAMS).any()
        for each in teams
    )


def with_trades(rows: Store) -> Store:
    """The rows, each total marked as one and each stint with the totals that include it."""
    frame = rows.frame
    is_total = frame[among(TEAMS, rows.names)[0]].str.contains(SEVERAL_TEAMS).fill_null(False)
    leagues = next(
        (frame[name].to_list() for name in among(LEAGUES, rows.names)), [None] * rows.height
    )
    totals = is_total.to_numpy()
    people = [group for group in _people(frame) if totals[group].any()]

    def candidates(total: int, group: list[int]) -> list[int]:
        stints = [row for row in group if not totals[row]]
        return [row for row in stints if leagues[row] == leagues[total]] or stints

    possible = {t: candidates(t, group) for group in people for t in group if totals[t]}
    counts = _counts(frame, possible)
    members = {total: set(_stints(total, each, counts)) for total, each in possible.items()}
    ids = (
        frame.hash_rows() // 2 + pl.int_range(rows.height, dtype=pl.UInt64, eager=True)
    ).to_list()
    within: list[list[int]] = [[] for _ in ids]
    for group in people:
        for total in (row for row in group if totals[row]):
            smaller = [t for t in group if totals[t] and members[t] and members[t] < members[total]]
            for row in (*members[total], *smaller):
                within[row].append(ids[total])
    own = pl.Series(ids, dtype=pl.UInt64).set(~is_total, None)
    return rows.marked({Mark.TOTAL: own, Mark.WITHIN: pl.Series(within, dtype=pl.List(pl.UInt64))})


def _people(frame: pl.DataFrame) -> list[list[int]]:
    """The rows of each player's season, as far as an id or a name, a year and an age can tell."""
    names = frame.columns
    ids = [frame[name] for name in among(IDS[:-2], names)[:1]]
    who = ids or [plain_names(frame[name].cast(pl.String)) for name in among(PLAYERS, names)[:1]]
    keys = pl.DataFrame(
        [*who, *(frame[name] for name in among(YEARS, names)[:1] + among(["age"], names))]
    )
    groups: list[list[int]] = (
        keys.with_row_index("\x00").group_by(keys.columns).agg("\x00")["\x00"].to_list()
    )
    return groups


def _counts(frame: pl.DataFrame, possible: dict[int, list[int]]) -> Array:
    """The columns in which most totals are the sums of their stints."""
    whole = [c.cast(pl.Float64).to_numpy() for c in frame if c.dtype.is_integer()]
    figures = np.array(whole).reshape(len(whole), frame.height).T
    split = {total: rows for total, rows in possible.items() if len(rows) > 1}
    adds_up = [figures[rows].sum(axis=0) == figures[total] for total, rows in split.items()]
    return figures[:, 2 * np.sum(adds_up, axis=0) > len(split)] if split else figures[:, :0]


def _stints(total: int, rows: list[int], counts: Array) -> Sequence[int]:
    """Those of one name's rows that make up a total. The rest are a namesake's."""
    sizes = range(len(rows), 1, -1) if len(rows) <= MOST_SEARCHED else [len(rows)]
    for some in (some for size in sizes for some in combinations(rows, size)):
        if np.array_equal(counts[list(some)].sum(axis=0), counts[total], equal_nan=True):
            return some
    return [
        row for row in rows if not (counts[row] > counts[total]).any()
    ]  # some were filtered out
