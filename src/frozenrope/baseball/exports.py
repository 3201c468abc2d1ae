"""Readers and a writer for anyone's tables, which know how baseball's sites write theirs."""

from collections.abc import Collection

from frozenrope.baseball.names import People
from frozenrope.baseball.stints import as_seasons, as_stints, lists_trades
from frozenrope.core import PathLike
from frozenrope.reading import (
    Conventions,
    DecimalMark,
    Frame,
    Options,
    Paths,
    file_scan,
    file_table,
    frame_table,
    write_file,
)
from frozenrope.tables import Row, Scan, Table

EXPORTS = Conventions(People(), lists_trades, as_seasons)
BY_STINT = Conventions(People(), lists_trades, as_stints)


def read_table(
    paths: Paths,
    *,
    sheet: str | None = None,
    header: int | None = None,
    decimal: DecimalMark | None = None,
    separator: str | None = None,
    encoding: str | None = None,
    tidy: bool = True,
    stints: bool = False,
    innings: Collection[str] | None = None,
) -> Table[Row]:
    """One file, a list or a glob of CSV, TSV, gzip, Parquet, a workbook or HTML, as one table.

    Titles, footers, totals and repeated headers are set aside and listed, unless `tidy=False`.
    A traded player's season is one row, or with `stints=True` a row for each of his teams.
    `innings` lists the columns in which .1 and .2 are thirds, if their names don't say.
    The other options are only for what a file can't say of itself.

    >>> _ = Path("runs.csv").write_text("Tm;R;OPS\\nCOL;755;0,772\\nLgAvg;659;0,700\\n")
    >>> read_table("runs.csv")
    1 row: runs.csv
    Tm     R   OPS
    COL  755  .772
    Set aside: LgAvg (a total or an average).
    """
    options = Options(encoding, separator, decimal, sheet, header, tidy, innings)
    return file_table(paths, options, _conventions(stints))


def scan_table(
    paths: Paths,
    *,
    sheet: str | None = None,
    header: int | None = None,
    decimal: DecimalMark | None = None,
    separator: str | None = None,
    encoding: str | None = None,
    tidy: bool = True,
    stints: bool = False,
    innings: Collection[str] | None = None,
) -> Scan:
    """The lazy `read_table`, for files larger than memory. Only their heads are read now.

    >>> _ = Path("runs.csv").write_text("Tm,R\\nCOL,755\\nSDP,535\\n")
    >>> column("R").average()(scan_table("runs.csv"))
    645.0
    """
    options = Options(encoding, separator, decimal, sheet, header, tidy, innings)
    return file_scan(paths, options, _conventions(stints))


def from_frame(
    frame: Frame,
    *,
    decimal: DecimalMark | None = None,
    tidy: bool = True,
    stints: bool = False,
    innings: Collection[str] | None = None,
) -> Table[Row]:
    """A pandas or Polars frame, or a dictionary of columns, tidied as `read_table` tidies a file.

    With `tidy=False`, every row and cell is taken exactly as it is.

    >>> from_frame({"Tm": ["COL", "SDP", "League Average"], "K%": ["20.8%", "21.9%", "20.4%"]})
    2 rows
    Tm     K%
    COL  .208
    SDP  .219
    Set aside: League Average (a total or an average).
    """
    return frame_table(
        frame, None, _conventions(stints), Options(decimal=decimal, tidy=tidy, innings=innings)
    )


def write_table(table: Table[object], path: PathLike) -> None:
    """Write a table as .csv, .tsv or .parquet, which `read_table` reads back equal.

    In CSV and TSV, text that a spreadsheet would run as a formula, or that would be read as
    something else, gets a leading apostrophe. `read_table` takes it off again.

    >>> write_table(teams(2014).select(Team.name, Team.ops), "ops.csv")
    >>> read_table("ops.csv").columns
    ('name', 'OPS')
    """
    write_file(table, path, EXPORTS)


def _conventions(stints: bool) -> Conventions:
    return BY_STINT if stints else EXPORTS
