"""`read_game_log`: Retrosheet's game logs, which have 161 fields a game and no header."""

from __future__ import annotations

from collections.abc import Collection
from functools import lru_cache
from pathlib import Path

import polars as pl

from frozenrope.baseball.games.tables import complete_game_table
from frozenrope.baseball.lahman.audit import audit_games
from frozenrope.baseball.lahman.database import Lahman, or_bundled
from frozenrope.baseball.lahman.joins import left_join
from frozenrope.baseball.lahman.majors import MAX_CACHED_EDITIONS
from frozenrope.baseball.schema.records import COMPLETE_LEAGUES, SIDES, Game
from frozenrope.core import FileError
from frozenrope.reading import (
    MISSING_NUMBER_WORDS,
    DecimalMark,
    Paths,
    count_numbers,
    expand_paths,
    read_headerless_columns,
    standardise_number_text,
    tidy_text,
    title_of,
)
from frozenrope.tables.verbs import Table

FIELD_COUNT = 161
# Fields are numbered from 1, as in Retrosheet's guide. These are the visitor's, and the home team's
# are `HOME_OFFSET` further on.
BOX_SCORE_FIELDS = {
    "at_bats": 22,
    "hits": 23,
    "doubles": 24,
    "triples": 25,
    "home_runs": 26,
    "sacrifice_hits": 28,
    "sacrifice_flies": 29,
    "hit_by_pitch": 30,
    "walks": 31,
    "intentional_walks": 32,
    "strikeouts": 33,
    "stolen_bases": 34,
    "caught_stealing": 35,
    "pitchers_earned_runs": 40,
    "earned_runs": 41,
    "putouts": 44,
    "errors": 46,
}
HOME_OFFSET = 28
TEXT_FIELDS = {
    "date": 1,
    "number": 2,
    "visitor.team": 4,
    "visitor.league": 5,
    "home.team": 7,
    "home.league": 8,
    "day_night": 13,
    "completed": 14,
    "ruling": 15,
    "park": 17,
    "umpire": 79,
    "visitor.starter_id": 102,
    "visitor.starter": 103,
    "home.starter_id": 104,
    "home.starter": 105,
}
# Each of a side's nine batters has three fields: his id, his name and his position.
FIELDS_PER_BATTER = 3
LINEUP_FIELDS = {
    f"{side}.{place}": leadoff_field + FIELDS_PER_BATTER * place
    for side, leadoff_field in (("visitor", 106), ("home", 133))
    for place in range(9)
}
COUNT_FIELDS = {
    "visitor.runs": 10,
    "home.runs": 11,
    "outs": 12,
    "attendance": 18,
    "minutes": 19,
    "visitor.pitchers_used": 39,
    "home.pitchers_used": 39 + HOME_OFFSET,
    **{f"visitor.{name}": field for name, field in BOX_SCORE_FIELDS.items()},
    **{f"home.{name}": field + HOME_OFFSET for name, field in BOX_SCORE_FIELDS.items()},
}
# The audit merges the pitchers' earned runs into the team's, and then checks these.
AUDITED_COUNTS = tuple(name for name in BOX_SCORE_FIELDS if name != "pitchers_earned_runs")
# Two rows that agree in these are one game. `number` tells apart the games of a doubleheader.
GAME_KEYS = ("date", "number", "visitor.team", "home.team", "visitor.runs", "home.runs")
# A single game is 0. A and B are the games of a doubleheader that has three teams.
GAME_NUMBERS = {"0": 1, "1": 1, "2": 2, "3": 3, "A": 1, "B": 2}
REQUIRED_FIELDS = ("date", "visitor.team", "home.team", "visitor.runs", "home.runs")
# A title or a header may hold one number, such as a year. A row with more is a damaged game.
MAX_NUMBERS_IN_TITLE = 1


def read_game_log(paths: Paths, *, database: Lahman | None = None) -> Table[Game]:
    """Read Retrosheet's game logs, zipped or not, as a table of games.

    Teams are given Lahman's ids. A count that is blank or −1 is unknown.

    Early logs sometimes write 0 for a count that nobody kept. To catch that, each season's total of
    a count is compared with Lahman's. If it is far lower, that season's zeros are taken as unknown.
    An attendance of 0 is unknown too, except in 2020, when there were no crowds.

    If a log doesn't give a team's earned runs, the total of its pitchers' earned runs is used.

    Args:
        paths: A file, a list of files, or a pattern such as "gl*.zip".
        database: The edition of Lahman's database from which wOBA takes its weights.

    Raises:
        FileError: If a file is no game log, a field can't be read, or a game is given twice.

    Examples:
        This needs the file gl1871.txt, from retrosheet.org.

        >>> read_game_log("gl1871.txt")[0].date
        datetime.date(1871, 5, 4)
    """
    files = expand_paths(paths)
    games = pl.concat(map(_read_games, files))
    _require_distinct_games(games)
    database = or_bundled(database)
    audited = audit_games(games.drop("file", "row"), _lahman_rates(database), AUDITED_COUNTS)
    team_ids = (_lahman_team_ids(audited, f"{side}.team", database) for side in SIDES)
    return complete_game_table(audited.with_columns(team_ids), title_of(files), database)


def _require_distinct_games(games: pl.DataFrame) -> None:
    """Raise an error if a game is given twice, as it is when one log is read in two forms."""
    repeats = games["file", "row"].filter(~games[GAME_KEYS].to_struct().is_first_distinct())
    if repeats.height:
        file, row = repeats.row(0)
        raise FileError(f"{file}, row {row} repeats an earlier game; give each game once.")


def _lahman_team_ids(games: pl.DataFrame, name: str, database: Lahman) -> pl.Series:
    """Return a column of Retrosheet's team ids as Lahman's. A few differ, such as ANA for LAA."""
    year = pl.col("date").dt.year().cast(pl.Int64).clip(upper_bound=database.years[-1])
    keys = games.select(year=year, team=name)
    clubs = database._table("Teams").select("year", "team_id", team="retrosheet_id")
    matches = left_join(keys, clubs.unique(keys.columns, keep="first"), keys.columns)
    return matches["team_id"].fill_null(games[name]).alias(name)


@lru_cache(MAX_CACHED_EDITIONS)
def _lahman_rates(database: Lahman) -> pl.DataFrame:
    """Return each year's `games`, counted once for each team, and each audited count per game."""
    is_major = pl.col("league").is_in(COMPLETE_LEAGUES)
    teams = database._table("Teams").filter(is_major).rename({"outs_pitched": "putouts"})
    team_totals = teams.group_by("year").agg(pl.sum("games", "earned_runs", "putouts", "errors"))
    batting_counts = [name for name in AUDITED_COUNTS if name not in team_totals.columns]
    batting = database._table("Batting").filter(is_major)
    batting_totals = batting.group_by("year").agg(pl.sum(*batting_counts))
    rates = pl.col(AUDITED_COUNTS).replace(0, None) / pl.col("games")
    return team_totals.join(batting_totals, "year").with_columns(rates)


def _read_games(path: Path) -> pl.DataFrame:
    """Read one log's games, each with its `file` and its `row` there."""
    text, decimal_mark = _read_fields(path)
    stacked_text = pl.concat(text[name] for name in COUNT_FIELDS)
    stacked_counts, malformed_counts = _parse_counts(stacked_text, decimal_mark)
    games = text.with_columns(
        *_unstack(stacked_counts, COUNT_FIELDS),
        pl.lit(str(path)).alias("file"),
        pl.col("date").str.replace_all("[-/]", "").str.to_date("%Y%m%d", strict=False),
        pl.col("completed").str.head(len("yyyymmdd")).str.to_date("%Y%m%d", strict=False),
        pl.col("number").replace_strict(GAME_NUMBERS, default=None, return_dtype=pl.Int64),
        pl.lit(None, pl.String).alias("season"),
        pl.lit(False).alias("neutral_site"),
        pl.col("umpire", "visitor.starter", "home.starter").replace(["(none)", "(unknown)"], None),
        pl.col("ruling").replace("NA", None).str.to_uppercase(),
        pl.col("visitor.league", "home.league").fill_null("unknown"),
    )
    _require_valid_fields(games, text, malformed_counts, path)
    return games


def _parse_counts(text: pl.Series, decimal_mark: DecimalMark) -> tuple[pl.Series, pl.Series]:
    """Return some cells as counts, and the distinct cells that are neither a count nor a blank.

    Nearly every cell is a plain integer. The slower, general parser sees only the others, such as
    the "3.0" or "41,200" of a log that has been through a spreadsheet.
    """
    counts = text.cast(pl.Int64, strict=False)
    unusual_cells = text.filter(counts.is_null()).drop_nulls().unique()
    tidy_cells = tidy_text(unusual_cells)
    numbers = standardise_number_text(tidy_cells, decimal_mark).cast(pl.Float64)
    if numbers.count():
        integers = numbers.cast(pl.Int64, strict=False)
        counts = counts.fill_null(text.replace_strict(unusual_cells, integers, default=None))
    is_blank = tidy_cells.str.to_lowercase().is_in(MISSING_NUMBER_WORDS)
    is_malformed = (numbers % 1 != 0).fill_null(~is_blank)
    known_counts = counts.set(counts < 0, None)  # Retrosheet writes −1 for unknown
    return known_counts, unusual_cells.filter(is_malformed)


def _require_valid_fields(
    games: pl.DataFrame, text: pl.DataFrame, malformed_counts: pl.Series, path: Path
) -> None:
    """Raise an error, which names the row and the field, if a cell is missing or can't be read."""
    is_faulty = {name: games[name].is_null() for name in REQUIRED_FIELDS}
    if len(malformed_counts):
        for name in COUNT_FIELDS:
            is_malformed = text[name].is_in(malformed_counts.implode()).fill_null(False)
            is_faulty[name] = is_malformed | is_faulty.get(name, False)
    is_faulty["ruling"] = ~games["ruling"].is_in(["V", "H", "T"]).fill_null(True)
    for name, faults in is_faulty.items():
        if faults.any():
            row = faults.arg_true()[0]
            raise FileError(
                f"{path}, row {text['row'][row]}, field {(TEXT_FIELDS | COUNT_FIELDS)[name]}: "
                f"{text[name][row] or ''!r} is not a valid {name.replace('.', ' ')}."
            )


def _read_fields(path: Path) -> tuple[pl.DataFrame, DecimalMark]:
    """Read the fields that we use as text, and the decimal mark that suits the separator."""
    wanted_fields = TEXT_FIELDS | COUNT_FIELDS | LINEUP_FIELDS
    rows, separator = read_headerless_columns(
        path, "a Retrosheet game log", FIELD_COUNT, wanted_fields
    )
    games = _drop_titles(rows)
    if games.is_empty():
        raise FileError(f"{path} holds no games.")
    stacked_text = tidy_text(pl.concat(games[name] for name in TEXT_FIELDS))
    lineups = map(_lineup, ("visitor", "home"))
    text = games.with_columns(*_unstack(stacked_text, TEXT_FIELDS), *lineups).drop(LINEUP_FIELDS)
    return text, "," if separator == ";" else "."


def _drop_titles(rows: pl.DataFrame) -> pl.DataFrame:
    """Return the rows without any blank line, title or header."""
    has_score = rows["home.runs"].str.contains(r"^\d+$").fill_null(False)
    title_rows = [
        row_number
        for row_number, *cells in rows.filter(~has_score).rows()
        if count_numbers([*filter(None, cells)]) <= MAX_NUMBERS_IN_TITLE
    ]
    return rows.filter(~rows["row"].is_in(title_rows)) if title_rows else rows


def _lineup(side: str) -> pl.Expr:
    """Return a side's nine batters' ids in order, with spaces between."""
    batter_ids = pl.col(f"^{side}.\\d$").str.strip_chars()
    return pl.concat_str(batter_ids, separator=" ").alias(f"{side}.lineup")


def _unstack(cells: pl.Series, names: Collection[str]) -> list[pl.Series]:
    """Return the named columns, which were put end to end so that one call could parse them all."""
    height = len(cells) // len(names)
    return [cells.slice(i * height, height).alias(name) for i, name in enumerate(names)]
