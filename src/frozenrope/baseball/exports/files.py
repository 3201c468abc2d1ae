"""Readers and a writer for anyone's tables, which know how baseball's sites write theirs."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any, TypedDict, TypeVar, Unpack, overload

from frozenrope.baseball.exports.stints import (
    as_seasons,
    as_stints,
    lists_trades,
    with_trades_marked,
)
from frozenrope.baseball.schema.names import People
from frozenrope.core import PathLike
from frozenrope.numeric import whole_number
from frozenrope.reading import (
    Conventions,
    DecimalMark,
    Frame,
    Options,
    Paths,
    read_files,
    read_frame,
    scan_files,
    write_file,
)
from frozenrope.tables.rows import Row
from frozenrope.tables.stats import Record
from frozenrope.tables.verbs import Scan, Table

D = TypeVar("D", bound=Record)

# How `reading` is to match names and treat traded players: by default, and with `stints=True`.
EXPORTS = Conventions(People(), lists_trades, as_seasons, with_trades_marked)
EXPORTS_BY_STINT = Conventions(People(), lists_trades, as_stints, with_trades_marked)


class FrameOptions(TypedDict, total=False):
    """The keywords that `from_frame` takes. `read_table` explains them."""

    decimal: DecimalMark | None
    tidy: bool
    stints: bool
    innings: Collection[str] | None
    missing: Collection[str | float]


class FileOptions(FrameOptions, total=False):
    """The keywords that `read_table` and `scan_table` take."""

    sheet: str | None
    header: int | None
    separator: str | None
    encoding: str | None


@overload
def read_table(
    paths: Paths, *, record: None = None, **options: Unpack[FileOptions]
) -> Table[Row]: ...
@overload
def read_table(paths: Paths, *, record: type[D], **options: Unpack[FileOptions]) -> Table[D]: ...
def read_table(
    paths: Paths,
    *,
    record: type[D] | None = None,
    stints: bool = False,
    innings: Collection[str] | None = None,
    missing: Collection[str | float] = (),
    tidy: bool = True,
    decimal: DecimalMark | None = None,
    sheet: str | None = None,
    header: int | None = None,
    separator: str | None = None,
    encoding: str | None = None,
) -> Table[Any]:
    """Return the rows of a file, or of several files, as one tidy table.

    A file may be CSV, TSV or other delimited text (plain, gzipped or alone in a zip), Parquet, a
    workbook or an HTML page. Several files are stacked, and their columns are matched by name. A
    note names any column that one of the files lacks.

    You can then give a column's name wherever a stat is wanted, in any case or spacing, and
    `column("name")` is the stat itself. To fit a column of words, write `category("name")`.

    Exports hold more than data, so the reader tidies them by the rules below. Each title, footer or
    total that it takes out is listed in the table's `set_aside`. `scan_table`, `from_frame` and
    `fit` on a frame follow the same rules. They give the same rows and values whatever the size of
    the data, the order of its rows, or how the rows are split into files.

    **Finding the table**

    - Text may be in UTF-8, UTF-16, Windows-1252, or a Korean, Japanese or Chinese encoding, with
      any line endings. Commas, semicolons, tabs, bars or spaces may separate its cells.
    - In a workbook, the first visible sheet that holds a table of figures is read. A merged cell
      fills every row that it spans.
    - In an HTML page, the first table of figures is read, even if it is inside a comment. Hidden
      text is left out.
    - A title, a footer, a glossary, a row of dashes, a stray cell or a repeat of the header is set
      aside.
    - Two columns with one name become `G (1)` and `G (2)`. A name that would pass for a pattern,
      such as `*` or `^a$`, is numbered too.
    - A Baseball Savant search of exactly 25,000 or 40,000 rows gets a note, because Savant cuts its
      exports off at those sizes.

    **Reading the cells**

    Only text is interpreted. Numbers that arrive as numbers, as in Parquet, keep their values
    unless the column is named as innings.

    | In the file | In the table |
    |---|---|
    | `.329`, `0,329`, `1,234`, `$5`, `7½` | numbers |
    | `8.5%` or `8.5 %` | 0.085 |
    | the accounting forms `(3)` and `$ -` | −3 and 0 |
    | a blank, `NA`, `n/a`, `null`, `NaN`, or an error such as `#DIV/0!` | missing |
    | a dash, `inf` or `∞`, among numbers | missing |
    | `NA` in a column of leagues | text, since it is the National Association |
    | `007`, or a whole number too long for 64 bits | text, so that no digit is lost |
    | `TRUE` and `FALSE` | booleans |

    If a column has only blanks and one symbol, such as `@` for an away game, its blanks are empty
    text and not missing. So `.eq("@")` is false for them, where otherwise it would be unknown.

    **Innings**

    Box scores write 6⅓ innings as 6.1. So .1 and .2 are read as thirds in a column that is named as
    innings, such as `IP`, and a note says so. The name may be in English, Spanish, Korean, Japanese
    or Chinese. A cell such as `5 1/3` is read as that number in any column.

    **Dates**

    - `2024-07-01`, with or without a time, is a date or a time that compares with those of Python's
      `datetime`. Times that have seconds and different UTC offsets are converted to one offset. If
      some offset would keep every time on its own date, that one is chosen.
    - `1 Jul 2024` and `01.07.2024` are dates; with dots, the day comes first. `7/1/2024` or
      `1.7.2024` is a date only if some cell of its column, such as `7/13/2024`, shows which part is
      the day.
    - Any other date, such as `Jul 1`, `7/13/24` or `7/14/2024 19:05`, stays text. `sort_by` and
      `order=` refuse such a column, because text would not sort in the order of time.

    **Totals**

    A row of totals would be counted and fitted as one more player or team, so it is set aside.

    - A row is a total if its name says so beyond doubt, as `League Average`, `Team Totals` and
      `4 Yrs` do.
    - A row might be a total if it has no name, no rank, or a word such as `AVG` or `MLB` in one of
      the first three columns. It is set aside only if most of its figures are the sums or averages
      of the other rows, more closely than chance would allow. So in a table of only a few rows and
      columns, such a row may be kept.
    - A subtotal adds up only a few rows, as `April Total` does in a log of games. It is kept, and
      so is a total called `Team`, `Season` or `Combined`. A note tells of both. A subtotal whose
      label is like any other, such as a bare `April`, can't be told from data.
    - A row called `R2` is set aside. So is one called `Median`, or `Min` together with `Max`, if a
      row of averages in the same file was set aside.

    **Traded players**

    Baseball-Reference lists a traded player once for each of his teams (a stint), and once more for
    the whole season, as `TOT` or `2TM`. So that he is not counted twice, the table has one row for
    his season, which behaves as `batters` describes. `stints=True` gives a row for each of his
    teams instead, and `tidy=False` gives every row of the file.

    **Columns that can't be used as numbers**

    These faults raise a `FileError` only when the column is used as numbers, so the file's other
    columns still work. The error names the file, the column and the row, and rows are numbered as a
    spreadsheet shows them.

    - A cell is not a number.
    - Only some of the column's numbers have a percent sign.
    - A column of innings has other fractions beside .1 and .2. If it holds decimals, pass
      `innings=[]`.
    - A column is not named as innings, but its only fractions are .1 and .2, in about eight or more
      different values. Pass `innings=["name"]` if it holds innings, and `innings=[]` if it doesn't.
    - Cells such as `1.234` or `1,234` could have either a decimal mark or a thousands mark. Pass
      `decimal="."` or `decimal=","`. A comma-separated file or a frame is taken to use decimal
      points, unless another column clearly has decimal commas. In any other file, the other columns
      settle the question only if they all agree on one mark.

    Args:
        paths: A path, a glob such as `"stats/*.csv"`, or a list of those. A web address is refused,
            so download the file first.
        record: A subclass of `Record`. Only its fields are read, with the types that it declares,
            and the result is a table of that class. By default, the result is a table of `Row`.
        stints: Whether a traded player gets a row for each of his teams, in place of one for his
            season.
        innings: The columns in which .1 and .2 are thirds. By default, they are the columns that
            are named as innings, and `[]` says that there are none.
        missing: Further words or numbers that mean unknown, such as `["x", -999]`.
        tidy: Whether to tidy. With `False`, every row is kept and only plain numbers become
            numbers.
        decimal: The decimal mark, `"."` or `","`. By default, it is worked out from the cells.
        sheet: The name of the sheet to read, in a workbook.
        header: The row that has the columns' names, counted from 1. By default, it is looked for in
            the first 100 rows. 0 says that there is no header, and the columns are then called
            `column 1`, `column 2` and so on.
        separator: The one character between cells. By default, it is detected.
        encoding: The name of the text's encoding, if it is not detected or is detected wrongly.

    Raises:
        FileError: If a file is missing, empty or a site's error page, or has no header in its first
            100 rows. If a row of figures has more or fewer cells than the header, or a quotation is
            never closed. If there are more than 2,000 columns, or a line has more than 100,000
            characters. If the file is JSON, SQLite, one of R's data files or a printed frame, or is
            Parquet from pandas with ordered categories or a time zone such as +05:30; for those,
            the error says how to bring the data in.
        FrozenropeError: If no name or id ties a `TOT` row to its stints, or `innings` names a
            column that is not there.

    Examples:
        >>> from pathlib import Path
        >>> _ = Path("runs.csv").write_text("Tm;R;OPS\\nCOL;755;0,772\\nLgAvg;659;0,700\\n")
        >>> read_table("runs.csv")
        1 row: runs.csv
        Tm     R   OPS
        COL  755  .772
        Set aside: LgAvg (a total or an average).
    """
    options = Options(encoding, separator, decimal, sheet, header, tidy, innings, record, missing)
    return read_files(paths, options, _conventions(stints))


@overload
def scan_table(
    paths: Paths, *, record: None = None, **options: Unpack[FileOptions]
) -> Scan[Row]: ...
@overload
def scan_table(paths: Paths, *, record: type[D], **options: Unpack[FileOptions]) -> Scan[D]: ...
def scan_table(
    paths: Paths,
    *,
    record: type[D] | None = None,
    stints: bool = False,
    innings: Collection[str] | None = None,
    missing: Collection[str | float] = (),
    tidy: bool = True,
    decimal: DecimalMark | None = None,
    sheet: str | None = None,
    header: int | None = None,
    separator: str | None = None,
    encoding: str | None = None,
) -> Scan[Any]:
    """Return a lazy table (a `Scan`) of some files, which may be larger than memory.

    Only the files' first rows are read now. A fit or a fold later reads the columns that it uses,
    and those that name the rows, a batch at a time. So a scan is also far faster than `read_table`
    for a few columns of a wide file. On a terminal, a count of rows shows its progress. The rows
    are tidied by the rules of `read_table`.

    A scan has `where`, `summarise` and `pivot`. For any other verb, `collect` it into a table
    first.

    - Coefficients, their classical standard errors and most folds need no more memory for more
      rows. Once the columns that were read pass 90 MB, they are kept in a temporary folder.
    - Residuals, robust errors, `shrink=`, plots, `fit_each` and `bootstrap` need every row at once.
      They read the columns that they use into memory, as `scan.collect("a", "b")` does. Those
      columns are also read into memory if a file lists traded players' totals.
    - A part of a file that has blank rows, notes or cells of several lines is read row by row,
      which is slower.

    Args:
        paths: A path, a glob such as `"pitches/*.csv"`, or a list of those.
        record: A subclass of `Record`, whose fields are the only columns to be read.
        stints: Whether a traded player gets a row for each of his teams.
        innings: The columns in which .1 and .2 are thirds, if their names don't say.
        missing: Further words or numbers that mean unknown.
        tidy: Whether to tidy. With `False`, every row is kept and only plain numbers become
            numbers.
        decimal: The decimal mark, `"."` or `","`.
        sheet: The name of the sheet to read, in a workbook.
        header: The row that has the columns' names, counted from 1, or 0 if there is none.
        separator: The one character between cells.
        encoding: The name of the text's encoding.

    Raises:
        FileError: For the same faults as `read_table`, though one in a later row is found only when
            the scan is used. Using a scan also raises this if a file has changed since it was
            scanned.

    Examples:
        >>> from pathlib import Path
        >>> _ = Path("runs.csv").write_text("Tm,R\\nCOL,755\\nSDP,535\\n")
        >>> scan = scan_table("runs.csv")
        >>> column("R").average()(scan)
        645.0
    """
    options = Options(encoding, separator, decimal, sheet, header, tidy, innings, record, missing)
    return scan_files(paths, options, _conventions(stints))


@overload
def from_frame(
    frame: Frame, *, record: None = None, **options: Unpack[FrameOptions]
) -> Table[Row]: ...
@overload
def from_frame(frame: Frame, *, record: type[D], **options: Unpack[FrameOptions]) -> Table[D]: ...
def from_frame(
    frame: Frame,
    *,
    record: type[D] | None = None,
    stints: bool = False,
    innings: Collection[str] | None = None,
    missing: Collection[str | float] = (),
    tidy: bool = True,
    decimal: DecimalMark | None = None,
) -> Table[Any]:
    """Return a pandas or Polars frame, or a dictionary of columns, as a table.

    The frame is tidied as `read_table` tidies a file: text such as `20.8%` becomes a number, and
    rows of totals are set aside. Times keep their zone and ordered categories keep their order. A
    float32 keeps the value that it prints as, so 0.7 stays 0.7. A pandas index becomes columns,
    unless it is just unnamed integers.

    `fit` takes a frame directly, so you need this only for a table's own methods, or to give
    options.

    Args:
        frame: A pandas or Polars frame, or a dictionary from each column's name to its cells.
        record: A subclass of `Record`. Only its fields are read, and the result is a table of that
            class.
        stints: Whether a traded player gets a row for each of his teams.
        innings: The columns in which .1 and .2 are thirds. By default, they are the columns that
            are named as innings, even if they already hold numbers. `[]` says that there are none.
        missing: Further words or numbers that mean unknown.
        tidy: Whether to tidy. With `False`, every row is kept and text stays text.
        decimal: The decimal mark of numbers that are written as text, `"."` or `","`.

    Raises:
        FrozenropeError: If there are no columns, or they differ in length. If no name or id ties a
            `TOT` row to its stints. If the frame doesn't have the fields that `record` declares.

    Examples:
        >>> from_frame({"Tm": ["COL", "SDP", "League Average"], "K%": ["20.8%", "21.9%", "20.4%"]})
        2 rows
        Tm     K%
        COL  .208
        SDP  .219
        Set aside: League Average (a total or an average).
    """
    options = Options(decimal=decimal, tidy=tidy, innings=innings, record=record, missing=missing)
    return read_frame(frame, None, _conventions(stints), options)


def write_table(table: Table[object], path: PathLike, *, digits: int | None = None) -> None:
    """Write a table to a file, in the format that the path's suffix names.

    Any table can be written, including `model.coefficient_table()` and `model.residuals`. A table
    of teams or players is written as its counts. To write rates, `select` them first.

    **To store a table,** use `.csv`, `.tsv` or `.parquet`. `read_table` reads these back with equal
    cells, and so will every later version of this library. A pickle makes no such promise: it is
    only for the version that wrote it.

    Only the cells are stored. So a bundled table comes back as plain rows, and a column that a
    window function made comes back as plain numbers. A traded player's season loses its stints. To
    keep those, write a table that was made with `stints=True`.

    `read_table` normally cleans up a file: it drops rows of totals, and turns text such as `8.5%`
    into numbers. To stop that from changing a stored table, `write_table` sometimes adds marks to
    the file. `read_table` removes them again, so you see them only in another program:

    - In CSV and TSV, text gets a leading apostrophe if a spreadsheet would run it as a formula, or
      if it would be read as a number, a blank or a total.
    - In CSV and TSV, the decimal 6.1 is written `6.1e0` where it would be taken for innings.
    - An empty last column called `as written by frozenrope` tells `read_table` to keep every row.
      It is added if a row would otherwise be mistaken for a total.
    - Another empty column may be added, whose heading tells `read_table` to leave traded players'
      `TOT` rows as they are.
    - CSV and TSV can't record the order of a column's categories. So that order is written in the
      heading of one more empty column.

    **For people to read,** use `.md` or `.html`. These have every row as the table prints it, with
    any text escaped. They are not meant to be read back.

    Args:
        table: The table to write.
        path: Where to write it. A file that is already there is replaced.
        digits: For `.md` and `.html`, the significant digits of any figure that has no format of
            its own.

    Raises:
        FileError: If the suffix is none of those five, or the file can't be written. If the format
            can't hold a column, as CSV can't hold a duration or a NUL character; the error names
            the column.
        FrozenropeError: If `digits` is given for a format that keeps every digit.

    Examples:
        >>> write_table(teams(2014).select(Team.name, Team.ops), "ops.csv")
        >>> read_table("ops.csv").columns
        ('name', 'OPS')
    """
    write_file(table, path, EXPORTS, None if digits is None else whole_number(digits, "digits", 1))


def _conventions(by_stint: bool) -> Conventions:
    return EXPORTS_BY_STINT if by_stint else EXPORTS
