"""Traded players in an export, which may list each once for every team and once more in total.

Adding up such a file would count those players twice. A total is known by its team's cell, such as
TOT, 2TM or BOS/OAK. Its stints are the other rows of the same player and year, provided that their
counts add up to it; if they don't, they may be a namesake's.
"""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

import numpy as np
import polars as pl
from attrs import evolve

from frozenrope.core import FrozenropeError, counted
from frozenrope.numeric import Array, Mask
from frozenrope.reading import LEAGUE_HEADINGS, RANK_HEADINGS
from frozenrope.tables.rows import (
    ID_HEADINGS,
    OWNER,
    PERSON_ID_HEADINGS,
    PLAYER_HEADINGS,
    TEAM_HEADINGS,
    YEARS,
    Parts,
    RowSet,
    among,
    as_strings,
    numbers_of,
)

# A cell that stands for several teams or leagues.
SEVERAL_PATTERN = (
    r"^((?i:TOT(AL)?|MLB|\d+ ?(TM|LG)S?|\d+ (TEAMS|LEAGUES))|- - -|-{2,}"
    r"|[A-Z][A-Z0-9]{1,2}(/[A-Z][A-Z0-9]{1,2})+)$"
)
# Baseball-Reference lists the stints under such a total. The other marks usually stand alone.
TOTAL_WITH_STINTS_PATTERN = r"(?i)^(TOT|\d+TM)$"
NAME_HEADINGS = (*PLAYER_HEADINGS, "batter", "hitter", "pitcher")
SEVERAL_TEAMS_HINT = (
    "read the file with stints=True, or leave such rows out by their mark, with where and .eq"
)
# The name of a column of row positions, which no file's heading can equal.
POSITION = "\x00position"
# Innings come in thirds, which are not exact, so three times them is whole only to this tolerance.
WHOLE_NUMBER_TOLERANCE = 1e-9


class Trade(NamedTuple):
    """One traded player's season, by the positions of its rows."""

    total: int
    stints: list[int]  # empty, unless they are all listed
    other_rows: list[int]  # any more that the total includes, such as his total in one league


class _RowFacts(NamedTuple):
    """What is known of each row, by which a total is matched with its stints."""

    is_total: Mask
    expects_stints: Mask  # it is a total whose mark says that its stints are listed
    spans_leagues: Mask
    counts: Array  # by row and column


def lists_trades(columns: Mapping[str, pl.Series]) -> bool:
    """Return whether there is a column of teams that has a cell such as TOT or 2TM."""
    headings = among(TEAM_HEADINGS, columns)
    if not headings:
        return False
    teams = columns[headings[0]]
    return teams.dtype == pl.String and _stand_for_several(teams).any()


def as_seasons(rows: RowSet) -> tuple[RowSet, list[str]]:
    """Return one row for each traded season, with its stints as its parts; and a note of that."""
    is_total = _stand_for_several(_teams(rows))
    trades = _find_trades(rows, is_total)
    dropped = [row for trade in trades for row in (*trade.stints, *trade.other_rows)]
    note = (
        "Each traded player has one row for his whole season. Those replace "
        f"{counted(len(dropped), 'row')} for single teams; to keep a row for each team, pass "
        "stints=True."
    )
    kept = _with_parts(rows, is_total, trades).take(~rows.positions.is_in(dropped))
    return kept, [note] if dropped else []


def as_stints(rows: RowSet) -> tuple[RowSet, list[str]]:
    """Return one row for each stint, and no notes. A total stays if its stints aren't all there."""
    is_total = _stand_for_several(_teams(rows))
    trades = _find_trades(rows, is_total)
    dropped = [trade.total for trade in trades if trade.stints]
    dropped += [row for trade in trades for row in trade.other_rows]
    return _with_parts(rows, is_total, []).take(~rows.positions.is_in(dropped)), []


def with_trades_marked(rows: RowSet) -> RowSet:
    """Return every row, with the totals marked so that a sum by team refuses them."""
    if rows.roles.places or not lists_trades(rows.frame.to_dict()):
        return rows
    return _with_parts(rows, _stand_for_several(_teams(rows)), [])


def _teams(rows: RowSet) -> pl.Series:
    return as_strings(rows.frame[among(TEAM_HEADINGS, rows.names)[0]])


def _stand_for_several(cells: pl.Series) -> pl.Series:
    """Return whether each cell stands for several teams, or several leagues."""
    return cells.str.contains(SEVERAL_PATTERN).fill_null(False)


def _with_parts(rows: RowSet, is_total: pl.Series, trades: Sequence[Trade]) -> RowSet:
    """Return the rows, told that one may span several teams, and with the trades' stints."""
    if not is_total.any():  # the rows that looked like trades were a league's totals, and are gone
        return rows
    headings = among(TEAM_HEADINGS, rows.names)[:1] + among(LEAGUE_HEADINGS, rows.names)[:1]
    places = tuple(cells.name for cells in rows.frame[headings] if cells.dtype == pl.String)
    roles = evolve(
        rows.roles, places=places, several=SEVERAL_PATTERN, places_hint=SEVERAL_TEAMS_HINT
    )
    index_type = pl.get_index_type()
    stints = pl.Series([stint for trade in trades for stint in trade.stints], dtype=index_type)
    if stints.is_empty():
        return evolve(rows, parts=None, roles=roles)
    owners = pl.Series(OWNER, [trade.total for trade in trades for _ in trade.stints], index_type)
    ids = rows.positions.set(~rows.positions.is_in(owners.implode()), None)
    return evolve(rows, parts=Parts(ids, rows.frame[stints].with_columns(owners)), roles=roles)


def _find_trades(rows: RowSet, is_total: pl.Series) -> list[Trade]:
    """Return each total that includes other rows, or raise an error if those can't be found."""
    total_mask = is_total.to_numpy()
    expects_stints = np.zeros(rows.height, bool)
    total_marks = _teams(rows).filter(is_total)
    expects_stints[total_mask] = total_marks.str.contains(TOTAL_WITH_STINTS_PATTERN)
    keys, has_names = _season_keys(rows.frame, is_total)
    if not keys:
        if expects_stints.any():
            raise _unmatched_total_error(rows, int(expects_stints.argmax()))
        return []

    # Rows with equal keys have equal hashes, which are far quicker to search.
    hashes = rows.frame[keys].hash_rows()
    may_be_stint = hashes.is_in(hashes.filter(is_total).implode()) & ~is_total
    if not (expects_stints.any() or may_be_stint.any()):
        return []
    candidates = rows.frame[keys].with_row_index(POSITION).filter(is_total | may_be_stint)
    has_total = pl.col(POSITION).is_in(np.flatnonzero(total_mask).tolist()).any().over(keys)
    seasons = candidates.filter(has_total).group_by(keys, maintain_order=True).agg(POSITION)

    facts = _RowFacts(total_mask, expects_stints, _span_leagues(rows), _counts(rows.frame))
    trades = (_trade_of(rows, season, facts, has_names) for season in seasons[POSITION].to_list())
    return [trade for trade in trades if trade is not None]


def _trade_of(
    rows: RowSet, positions: Sequence[int], facts: _RowFacts, has_names: bool
) -> Trade | None:
    """Return the trade among some rows that have the same keys, or None if they are namesakes'."""
    # A player may have a total for each league too. His overall one spans leagues, or is largest.
    total, *other_totals = sorted(
        (row for row in positions if facts.is_total[row]),
        key=lambda row: (not facts.spans_leagues[row], -np.nansum(facts.counts[row])),
    )
    stints = [row for row in positions if not facts.is_total[row]]
    stint_sums = facts.counts[stints].sum(axis=0)
    comparison = _compare_with_total(stint_sums, facts.counts[total]) if stints else "less"
    expects_stints = facts.expects_stints[total]

    if comparison == "equal" and (len(stints) > 1 or (expects_stints and has_names)):
        return Trade(total, stints, other_totals)
    if not expects_stints:
        return None
    if comparison == "less" and has_names:  # some stints are missing, so the total stands for all
        spans_leagues = facts.spans_leagues
        subtotals = [row for row in other_totals if spans_leagues[total] and not spans_leagues[row]]
        return Trade(total, [], [*stints, *subtotals])
    raise _unmatched_total_error(rows, total)


def _season_keys(frame: pl.DataFrame, is_total: pl.Series) -> tuple[list[str], bool]:
    """Return the columns that identify a player's season, and whether one is a name or an id."""
    headings = frame.columns
    ids = [name for name in among(PERSON_ID_HEADINGS, headings)[:1] if not frame[name].has_nulls()]
    names = ids or among(NAME_HEADINGS, headings)[:1]
    year = among(YEARS, headings)[:1]
    is_one_career = bool(year) and not names and _has_total_of_a_year(frame, year[0], is_total)
    player = [] if is_one_career else names or _likely_name_columns(frame)[:1]
    if not (player or year):
        return [], False
    return [*player, *year, *among(["age"], headings)], bool(names)


def _has_total_of_a_year(frame: pl.DataFrame, year: str, is_total: pl.Series) -> bool:
    """Return whether some total is the sum of all the other rows of its year.

    That shows one player's page, whose columns of text are such things as levels, and not names.
    """
    counts = _counts(frame)

    def sums_up_its_year(total: int) -> bool:
        stints = (frame[year].eq_missing(frame[year][total]) & ~is_total).to_numpy()
        sums = counts[stints].sum(axis=0)
        return stints.sum() > 1 and _compare_with_total(sums, counts[total]) == "equal"

    first_of_each_year = frame[year].set(~is_total, None).is_first_distinct() & is_total
    return any(map(sums_up_its_year, first_of_each_year.arg_true()))


def _likely_name_columns(frame: pl.DataFrame) -> list[str]:
    """Return the columns of text whose cells are mostly different, as names would be."""
    not_names = among(TEAM_HEADINGS + YEARS + LEAGUE_HEADINGS, frame.columns)
    texts = (cells for cells in frame if cells.dtype == pl.String and cells.name not in not_names)
    return [cells.name for cells in texts if 2 * cells.n_unique() > frame.height]


def _span_leagues(rows: RowSet) -> Mask:
    """Return whether each row's league is a mark for several, such as MLB or 2LG."""
    headings = among(LEAGUE_HEADINGS, rows.names)
    if not headings:
        return np.zeros(rows.height, bool)
    return _stand_for_several(rows.frame[headings[0]].cast(pl.String)).to_numpy()


def _counts(frame: pl.DataFrame) -> Array:
    """Return the columns in which stints should add up, tripled so that innings are whole too."""
    not_counts = among((*YEARS, *RANK_HEADINGS, *ID_HEADINGS, "age"), frame.columns)
    tripled_columns = (
        3 * numbers_of(cells)
        for cells in frame
        if cells.dtype.is_numeric() and cells.name not in not_counts
    )
    counts = [
        numbers.round()
        for numbers in tripled_columns
        if not (abs(numbers - numbers.round()) >= WHOLE_NUMBER_TOLERANCE).any()
    ]
    return np.array(counts).reshape(len(counts), frame.height).T


def _compare_with_total(sums: Array, total: Array) -> Literal["equal", "less", "more"]:
    """Return how the stints' sums compare with a total, in at least half of its non-zero counts.

    Half is enough because some columns of whole numbers, such as OPS+, don't add up.
    """
    gaps = (sums - total)[np.nan_to_num(total) != 0]
    gaps = gaps[~np.isnan(gaps)]
    if 2 * (gaps == 0).sum() >= len(gaps):
        return "equal"
    return "less" if 2 * (gaps <= 0).sum() >= len(gaps) else "more"


def _unmatched_total_error(rows: RowSet, total: int) -> FrozenropeError:
    """Return the error for a total whose stints are in the file, but can't be picked out."""
    row = rows.take(slice(total, total + 1))
    return FrozenropeError(
        f"{row.kind.label(row)[0]} is a traded player's total, but no name or id shows which rows "
        "are his stints, so they would be counted twice. Add a column of names or ids, or pass "
        "tidy=False and choose the rows with where."
    )
