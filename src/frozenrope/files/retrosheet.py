"""Retrosheet's game logs: 161 fields a game, and no header."""

from pathlib import Path

import polars as pl

from frozenrope.baseball.games import game_table
from frozenrope.baseball.records import Game
from frozenrope.core.errors import FileError
from frozenrope.files import opening
from frozenrope.files.header import count_numbers
from frozenrope.files.readers import title_of
from frozenrope.tables.cells import parsed
from frozenrope.tables.columns import FILE, ROW, as_numbers, place, repeats
from frozenrope.tables.table import Table

WIDTH = 161
# Positions count from 1, as in Retrosheet's guide.
OFFENCE = {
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
    "earned_runs": 41,
    "putouts": 44,
}
HOME_OFFSET = 28
TEXT = {
    "date": 1,
    "number": 2,
    "visitor.team": 4,
    "visitor.league": 5,
    "home.team": 7,
    "home.league": 8,
    "day_night": 13,
    "ruling": 15,
    "park": 17,
}
COUNTS = {
    "visitor.runs": 10,
    "home.runs": 11,
    "outs": 12,
    "attendance": 18,
    "minutes": 19,
    **{f"visitor.{name}": at for name, at in OFFENCE.items()},
    **{f"home.{name}": at + HOME_OFFSET for name, at in OFFENCE.items()},
}
ONE_GAME = ("date", "number", "visitor.team", "home.team", "visitor.runs", "home.runs")
REQUIRED = ("date", "visitor.team", "home.team", "visitor.runs", "home.runs")


def read_game_log(paths: opening.Paths) -> Table[Game]:
    """The games of Retrosheet logs, zipped or not. `standings` makes a season of them."""
    files = opening.paths_of(paths)
    games = pl.concat(map(_games, files))
    for row in repeats(games, ONE_GAME)[:1]:
        raise FileError(f"{place(games, row)} repeats an earlier game; give each game once.")
    return game_table(games.drop("number"), (title_of(files),))


def _games(path: Path) -> pl.DataFrame:
    text = _fields(path)
    counts = [pl.Series(name, as_numbers(text, name), nan_to_null=True) for name in COUNTS]
    known = (cells.set(cells < 0, None) for cells in counts)  # -1 is unknown
    games = text.with_columns(
        *(cells.cast(pl.Int64, strict=False) for cells in known),
        pl.col("date").str.replace_all("[-/]", "").str.to_date("%Y%m%d", strict=False),
        pl.col("ruling").replace("NA", None).str.to_uppercase(),
        pl.col("visitor.league", "home.league").fill_null("unknown"),
    )
    faults = {name: games[name].is_null() for name in REQUIRED}
    faults |= {c.name: (c % 1 != 0).fill_null(False) | faults.get(c.name, False) for c in counts}
    faults["ruling"] = ~games["ruling"].is_in(["V", "H", "T"]).fill_null(True)
    for name, wrong in faults.items():
        for row in wrong.arg_true()[:1]:
            raise FileError(
                f"{place(text, row)}, field {(TEXT | COUNTS)[name]}: "
                f"{text[name][row] or ''!r} is no game's {name.replace('.', ' ')}."
            )
    return games


def _fields(path: Path) -> pl.DataFrame:
    positions, rows = [at - 1 for at in (TEXT | COUNTS).values()], []
    with opening.reading(path):
        encoding = opening.encoding_of(path)
        separator = opening.separator_of(path, encoding)
        records = opening.records(path, opening.lines(path, encoding), separator)
        for number, row in enumerate(records, 1):
            if count_numbers(row[:WIDTH]) < 2:  # a blank, or a title or header that someone added
                continue
            if len(row) < WIDTH or any(row[WIDTH:]):
                raise FileError(
                    f"{path}, row {number} has {len(row)} fields, and a Retrosheet game log has "
                    f"{WIDTH}; for other tables, use read_table."
                )
            rows.append([number, *(row[at] or None for at in positions)])
    if not rows:
        raise FileError(f"{path} holds no games.")
    schema = {ROW: pl.Int64, **dict.fromkeys(TEXT | COUNTS, pl.String)}
    text = pl.DataFrame(rows, schema, orient="row")
    counts = (parsed(text[name], "," if separator == ";" else ".") for name in COUNTS)
    return text.with_columns(*counts, pl.lit(str(path)).alias(FILE))
