"""Finding traded players, whom an export lists once for each team and once more in total."""

from collections.abc import Hashable, Sequence
from itertools import product

import numpy as np
import polars as pl

from frozenrope.numeric.inputs import Array, Mask
from frozenrope.reading.roles import IDS, LEAGUES, PERSONS, PLAYERS, RANKS, TEAMS, YEARS
from frozenrope.tables.columns import among
from frozenrope.tables.keys import as_strings
from frozenrope.tables.people import plain_names
from frozenrope.tables.store import Mark, Store

# Baseball-Reference always lists the stints under such a row. FanGraphs, with its marks, may not.
ABOVE_STINTS = r"(?i)^['\s]*(TOT|\d+TM)\s*$"
COUNTED_TEAMS = rf"{ABOVE_STINTS}|^\s*\d+ ?(TMS?|TEAMS)\s*$"
SEVERAL_TEAMS = rf"{COUNTED_TEAMS}|^['\s]*(TOTAL|- - -|-{{2,}})\s*$"
NAMES = (*PLAYERS, "batter", "hitter", "pitcher")
WHO, AT = "\x00who", "\x00at"
MOST_TRIED = 50  # totals, of which nearly all are of two stints
MOST_SEARCHED = 10  # rows of one name, among whose subsets to look for the stints


def lists_trades(frame: pl.DataFrame, names: Sequence[str]) -> bool:
    """Whether the column of teams has one such as TOT or 2TM."""
    marks = SEVERAL_TEAMS if among(PLAYERS + PERSONS, names) else COUNTED_TEAMS
    teams = (frame[name] for name in among(TEAMS, frame.columns)[:1])
    return any(c.dtype == pl.String and c.unique().str.contains(marks).any() for c in teams)


def with_trades(rows: Store) -> tuple[Store, list[str]]:
    """The rows, each total marked as one and each stint with the totals that include it."""
    frame = rows.frame
    is_total = _teams(frame).str.contains(SEVERAL_TEAMS).fill_null(False)
    totals, counts = is_total.to_numpy(), _counts(frame)
    people = [group for group in _people(frame) if totals[group].any()]
    members = _members(frame, counts, _candidates(frame, people, totals))
    leagues, is_one_season = _leagues(frame), bool(_seasons(frame)) and _is_of_people(frame)

    def is_inside(row: int, total: int) -> bool:
        """Whether one total is part of another, as that of one league is of both leagues'."""
        if not (totals[row] and members[row] <= members[total]):
            return False
        if not (members[row] or is_one_season or leagues[total] == "MLB" != leagues[row]):
            return False
        lead = np.nansum(np.sign(counts[total] - counts[row]))
        return bool(members[row] < members[total] or lead > 0 or (lead == 0 and total < row))

    ids = (frame.hash_rows() // 2 + rows.positions.cast(pl.UInt64)).to_list()
    within: list[list[int]] = [[] for _ in ids]
    for group in people:
        for total in (row for row in group if totals[row]):
            for row in (*members[total], *(row for row in group if is_inside(row, total))):
                within[row].append(ids[total])
    own = pl.Series(ids, dtype=pl.UInt64).set(~is_total, None)
    marks: dict[Hashable, pl.Series] = {
        Mark.TOTAL: own,
        Mark.WITHIN: pl.Series(within, dtype=pl.List(pl.UInt64)),
    }
    if _is_of_people(frame) or all(members.values()):
        return rows.marked(marks), []
    if untied := _untied(frame, counts, members, totals):
        return rows.marked(marks | {Mark.UNTIED: rows.positions.is_in(untied)}), []
    return rows.marked(marks), ["No rows add up to those such as TOT, so each counts on its own."]


def _untied(
    frame: pl.DataFrame, counts: Array, members: dict[int, set[int]], totals: Mask
) -> list[int]:
    """The totals whose stints were not found, unless the counts show that the stints are gone."""
    has_stints = _teams(frame).str.contains(ABOVE_STINTS).to_list()
    loose = [total for total, own in members.items() if not own and has_stints[total]]
    known = np.nan_to_num(counts)
    others = set(map(tuple, known[~totals].tolist()))

    def is_sum_of_two(total: int) -> bool:
        return not others.isdisjoint(map(tuple, (known[total] - known[~totals]).tolist()))

    return loose if any(map(is_sum_of_two, loose[:MOST_TRIED])) else []


def _teams(frame: pl.DataFrame) -> pl.Series:
    return frame[among(TEAMS, frame.columns)[0]]


def _people(frame: pl.DataFrame) -> list[list[int]]:
    """The rows of each player's season, as far as an id or a name, a year and an age can tell."""
    ids = [as_strings(frame[name]) for name in among(PERSONS, frame.columns)[:1]]
    names = [plain_names(as_strings(frame[name])) for name in _name_columns(frame)[:1]]
    who = pl.coalesce(*ids, *names, pl.lit(""))
    keys = frame.select(who.alias(WHO), *_seasons(frame)).with_row_index(AT)
    groups: list[list[int]] = keys.group_by(pl.exclude(AT)).agg(AT)[AT].to_list()
    return groups


def _name_columns(frame: pl.DataFrame) -> list[str]:
    """A column that is called a name; or else one of words that differ in many of the rows."""
    others = among(TEAMS + YEARS + LEAGUES, frame.columns)
    words = (cells for cells in frame if cells.dtype == pl.String and cells.name not in others)
    varied = [cells.name for cells in words if 2 * cells.n_unique() > frame.height]
    return among(NAMES, frame.columns) or varied


def _is_of_people(frame: pl.DataFrame) -> bool:
    return bool(among(NAMES + PERSONS, frame.columns))


def _leagues(frame: pl.DataFrame) -> list[str]:
    return next((frame[n].to_list() for n in among(LEAGUES, frame.columns)), [""] * frame.height)


def _seasons(frame: pl.DataFrame) -> list[str]:
    return among(YEARS, frame.columns)[:1] + among(["age"], frame.columns)


def _candidates(frame: pl.DataFrame, people: list[list[int]], totals: Mask) -> dict[int, list[int]]:
    """For each total, the same person's other rows: only those of its league, if it has one."""
    leagues = _leagues(frame)

    def of_total(total: int, group: list[int]) -> list[int]:
        stints = [row for row in group if not totals[row]]
        return [row for row in stints if leagues[row] == leagues[total]] or stints

    return {row: of_total(row, group) for group in people for row in group if totals[row]}


def _members(
    frame: pl.DataFrame, counts: Array, candidates: dict[int, list[int]]
) -> dict[int, set[int]]:
    """Each total's stints. Its other candidates are a namesake's, or of another season."""
    found = {total: _adding_up(counts[total], counts[rows]) for total, rows in candidates.items()}
    split = [total for total, rows in candidates.items() if len(rows) > 1]
    adding = [total for total in split if found[total].any()]
    lists_stints = 2 * len(adding) > len(split)  # or else what adds up does so by chance
    sums = [counts[candidates[t]][found[t]].sum(axis=0) == counts[t] for t in adding]
    is_summed = (
        2 * np.sum(sums, axis=0) > len(adding) if adding else np.zeros(counts.shape[1], bool)
    )
    has_stints = _teams(frame).str.contains(ABOVE_STINTS).to_list()
    is_one_season = bool(_seasons(frame)) or lists_stints or not (split and counts.size)
    may_be_filtered = is_one_season and _is_of_people(frame)

    def members(total: int) -> set[int]:
        rows = np.array(candidates[total], dtype=np.intp)
        if found[total].any() and (lists_stints or has_stints[total]):
            return set(rows[found[total]].tolist())
        if has_stints[total] and may_be_filtered:  # the rest of his stints were filtered out
            return set(rows[~(counts[rows] > counts[total])[:, is_summed].any(axis=1)].tolist())
        return set()

    return {total: members(total) for total in candidates}


def _counts(frame: pl.DataFrame) -> Array:
    """The columns of whole numbers that stints might add up to."""
    others = among((*YEARS, *RANKS, *IDS, "age"), frame.columns)
    figures = (c.cast(pl.Float64) for c in frame if c.dtype.is_numeric() and c.name not in others)
    in_thirds = (3 * cells for cells in figures)  # so that innings are whole too
    whole = [c.round().to_numpy() for c in in_thirds if ((c - c.round()).abs() < 1e-9).all()]
    return np.array(whole).reshape(len(whole), frame.height).T


def _adding_up(total: Array, rows: Array) -> Mask:
    """Which rows, two or more, add up to most of a total's counts; if none do, no row."""
    if len(rows) > MOST_SEARCHED:
        subsets = np.ones((1, len(rows)), bool)
    else:
        subsets = np.array([*product([True, False], repeat=len(rows))], bool)
    is_telling = np.nan_to_num(total) != 0
    matches = (subsets @ np.nan_to_num(rows) == total)[:, is_telling].sum(axis=1)
    best = int(np.argmax(np.where(subsets.sum(axis=1) > 1, matches, 0)))
    is_found = subsets[best].sum() > 1 and 2 * matches[best] >= max(is_telling.sum(), 1)
    return np.asarray(subsets[best] & is_found)
