"""Any table that a site or a spreadsheet exports, whole or a batch at a time."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from attrs import evolve, frozen

from frozenrope.core.errors import listed
from frozenrope.reading.cells import DecimalMark
from frozenrope.reading.files import Files, file_of
from frozenrope.reading.layout import Options
from frozenrope.reading.opening import Paths, errors_naming, paths_of
from frozenrope.reading.tidying import tidied_rows, untidied_rows
from frozenrope.tables.provenance import Provenance
from frozenrope.tables.records import Row
from frozenrope.tables.scan import Scan
from frozenrope.tables.table import Table, stacked


def read_table(
    paths: Paths,
    *,
    sheet: str | None = None,
    header: int | None = None,
    decimal: DecimalMark | None = None,
    separator: str | None = None,
    encoding: str | None = None,
    tidy: bool = True,
) -> Table[Row]:
    """One file, a list or a glob of CSV, TSV, gzip, Parquet, a workbook or HTML, as one table.

    Titles, footers, totals and repeated headers are set aside and listed, unless `tidy=False`.
    The other options are only for what a file can't say of itself.

    >>> _ = Path("runs.csv").write_text("Tm;R;OPS\\nCOL;755;0,772\\nLgAvg;659;0,700\\n")
    >>> read_table("runs.csv")
    1 row: runs.csv
    Tm     R   OPS
    COL  755  .772
    Set aside: LgAvg (a total or an average).
    """
    options = Options(encoding, separator, decimal, sheet, header, tidy)
    files = Files(tuple(file_of(path, options) for path in paths_of(paths)), options)
    return stacked(list(FileReader(files).read(None)))


def scan_table(
    paths: Paths,
    *,
    sheet: str | None = None,
    header: int | None = None,
    decimal: DecimalMark | None = None,
    separator: str | None = None,
    encoding: str | None = None,
    tidy: bool = True,
) -> Scan:
    """The lazy `read_table`, for files larger than memory. Only their heads are read now.

    >>> _ = Path("runs.csv").write_text("Tm,R\\nCOL,755\\nSDP,535\\n")
    >>> column("R").average()(scan_table("runs.csv"))
    645.0
    """
    options = Options(encoding, separator, decimal, sheet, header, tidy)
    files = tuple(file_of(path.absolute(), options) for path in paths_of(paths))
    return Scan(FileReader(Files(files, options, is_scanned=True)))


@frozen
class FileReader:
    files: Files

    @property
    def title(self) -> str:
        return title_of([file.path for file in self.files.files])

    @property
    def columns(self) -> tuple[str, ...]:
        return self.files.names

    def read(self, needed: Sequence[str] | None) -> Iterable[Table[Row]]:
        files, options = self.files, self.files.options
        with errors_naming(files.files[-1].path):
            if options.tidy and not files.are_exact:
                batches = tidied_rows(files, needed, options.decimal, files.is_scanned)
            else:
                batches = untidied_rows(files, needed, files.is_scanned)
        return Titled(batches, Provenance((self.title,), files.gaps))


@frozen(eq=False)
class Titled:
    """Batches, each of which says what files it is from."""

    batches: Iterable[Table[Row]]
    provenance: Provenance

    def __iter__(self) -> Iterator[Table[Row]]:
        return (evolve(each, provenance=self.provenance + each.provenance) for each in self.batches)


def title_of(paths: Sequence[Path]) -> str:
    return listed((path.name for path in paths), most=3)
