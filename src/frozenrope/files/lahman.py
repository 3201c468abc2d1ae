"""A folder of SABR's CSV files, in place of the bundled data."""

from pathlib import Path

import polars as pl

from frozenrope.baseball.lahman import COLUMNS, Lahman, edition, trimmed
from frozenrope.core.errors import FileError, FrozenropeError, listed
from frozenrope.files.opening import PathLike
from frozenrope.files.readers import read_table
from frozenrope.tables.columns import place, repeats

# Rows are chosen and joined by these, so one that is misspelt would drop out in silence.
KEYS = {
    "playerID": r"^\S+$",
    "yearID": r"^[0-9]{4}$",
    "lgID": r"^[A-Z0-9]+$",
    "teamID": r"^[A-Z0-9]+$",
    "stint": r"^[0-9]+$",
}


def read_lahman(folder: PathLike) -> Lahman:
    """An edition to pass as `database=` to `season`, `teams`, `batters` and `pitchers`."""
    return edition(lahman_tables(folder))


def lahman_tables(folder: PathLike) -> dict[str, pl.DataFrame]:
    root = Path(folder).expanduser()
    if not root.is_dir():
        raise FileError(f"There is no folder {str(root)!r}.")
    found = {path.name.casefold(): path for path in root.iterdir()}
    if lacking := [f"{name}.csv" for name in COLUMNS if f"{name}.csv".casefold() not in found]:
        raise FileError(f"{root} has no {listed(lacking)}; give the folder of SABR's CSV files.")
    return {name: _table(name, found[f"{name}.csv".casefold()]) for name in COLUMNS}


def _table(name: str, path: Path) -> pl.DataFrame:
    frame = read_table(path).frame
    if not frame.height:
        raise FileError(f"{path} has no rows.")
    try:
        kept = trimmed(name, frame)
    except FileError:
        raise
    except FrozenropeError as error:
        raise FileError(f"{path}: {error}") from None
    keys = [key for key in KEYS if key in kept.columns]
    for key in keys:
        cells = kept[key].cast(pl.String).fill_null("")
        for row in (~cells.str.contains(KEYS[key])).arg_true()[:1]:
            raise FileError(f"{place(frame, row)}: {cells[row]!r} is no {key} as SABR writes them.")
    for row in repeats(kept, keys)[:1]:
        raise FileError(f"{place(frame, row)} repeats an earlier row's {listed(keys)}.")
    return kept
