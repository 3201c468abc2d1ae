"""Any table that a site or a spreadsheet exports, whole or a batch at a time."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import polars as pl
import toolz
from attrs import evolve, frozen

from frozenrope.core.errors import FileError, listed
from frozenrope.files.opening import Paths, format_of, paths_of, reading
from frozenrope.files.sheets import Options, Sheet, sheet_of
from frozenrope.files.splitting import text_columns
from frozenrope.files.strays import title_lines, without_strays
from frozenrope.tables.cells import DecimalMark
from frozenrope.tables.columns import FILE, ROW, folded, numbered
from frozenrope.tables.frames import on_one_scale, tidy, wanted_columns
from frozenrope.tables.records import Row
from frozenrope.tables.scan import Scan
from frozenrope.tables.table import Table, stacked

BATCH_CELLS = 2**19
FEWEST_ROWS = 1000  # in a batch, so that the last one holds all of a footer
WHOLE_BYTES = 2**20  # a scan reads every column of so small a file, since any may mark a total


def read_table(
    paths: Paths,
    *,
    sheet: str | None = None,
    header: int | None = None,
    decimal: DecimalMark | None = None,
    separator: str | None = None,
    encoding: str | None = None,
) -> Table[Row]:
    """One file, a list or a glob of CSV, TSV, gzip, Parquet or xlsx, as one table.

    Titles, footers, totals and repeated headers are set aside and listed. The options are only
    for what a file can't say of itself.
    """
    options = Options(encoding, separator, decimal, sheet, header)
    files = [_file(path, options, thorough=True) for path in paths_of(paths)]
    with reading(files[-1].path):  # where its columns can't be stacked on the others
        table = stacked(list(on_one_scale(map(_whole, files))))
    unnamed = {
        n for f in files if f.sheet for n, h in zip(f.names, f.sheet.header, strict=True) if not h
    }
    frame = pl.DataFrame([c for c in table.frame if c.name not in unnamed or c.count()])
    return evolve(
        table,
        frame=frame,
        covers=(title_of([f.path for f in files]),),
        notes=table.notes + _gaps(files),
    )


def scan_table(
    paths: Paths,
    *,
    sheet: str | None = None,
    header: int | None = None,
    decimal: DecimalMark | None = None,
    separator: str | None = None,
    encoding: str | None = None,
) -> Scan:
    """The lazy `read_table`, for files larger than memory. Only their heads are read now."""
    options = Options(encoding, separator, decimal, sheet, header)
    return Scan(Files(tuple(_file(p.absolute(), options, thorough=False) for p in paths_of(paths))))


@frozen
class File:
    """A file whose head has been read. Parquet has no sheet."""

    path: Path
    names: tuple[str, ...]
    sheet: Sheet | None
    stamp: tuple[int, int]

    def parts(self, wanted: Sequence[str]) -> Iterator[pl.DataFrame]:
        """These columns, untidied, in one part or more."""
        with reading(self.path):
            if _stamp(self.path) != self.stamp:
                raise FileError(f"{self.path} has changed since it was scanned; scan it again.")
            if self.sheet:
                yield from text_columns(self.sheet, wanted)
            else:
                chosen = [pl.nth(self.names.index(name)).alias(name) for name in wanted]
                rows = pl.scan_parquet(self.path, glob=False).select(chosen)
                yield rows.clear().with_row_index(ROW).collect()
                yield from rows.with_row_index(ROW, 1).collect_batches()

    def table(self, batch: pl.DataFrame, at_start: bool, at_end: bool) -> Table[Row]:
        batch = batch.with_columns(pl.lit(str(self.path)).alias(FILE))
        if self.sheet is None:
            return tidy(batch, at_end=at_end)
        rows, strays = without_strays(batch, self.sheet, at_end)
        table = tidy(rows, self.sheet.mark, at_end)
        set_aside = title_lines(self.sheet) * at_start + table.set_aside + strays
        return evolve(table, notes=self.sheet.notes + table.notes, set_aside=set_aside)


@frozen
class Files:
    """The source of a scan."""

    files: tuple[File, ...]

    @property
    def title(self) -> str:
        return title_of([file.path for file in self.files])

    @property
    def columns(self) -> tuple[str, ...]:
        first = self.files[0].names
        known = set(map(folded, first))
        later = (n for file in self.files[1:] for n in file.names if folded(n) not in known)
        return (*first, *toolz.unique(later, key=folded))

    def read(self, needed: Sequence[str] | None) -> Iterator[Table[Row]]:
        return on_one_scale(self._with_progress(needed))

    def _with_progress(self, needed: Sequence[str] | None) -> Iterator[Table[Row]]:
        from tqdm import tqdm

        with tqdm(unit=" rows", unit_scale=True, delay=0.5, leave=False, disable=None) as bar:
            done = 0
            for number, file in enumerate(self.files):
                bar.set_description(f"{file.path.name} ({number + 1} of {len(self.files)})", False)
                for table in _batches(file, self.columns if needed is None else needed):
                    bar.update(len(table))
                    yield evolve(table, notes=table.notes + _gaps(self.files))
                done += file.stamp[0]
                bar.total = bar.n * sum(each.stamp[0] for each in self.files) // done


def title_of(paths: Sequence[Path]) -> str:
    return listed((path.name for path in paths), most=3)


def _file(path: Path, options: Options, thorough: bool) -> File:
    with reading(path):
        if format_of(path) == "parquet":
            names = pl.scan_parquet(path, glob=False).collect_schema().names()
            return File(path, numbered(names), None, _stamp(path))
        sheet = sheet_of(path, options, thorough)
        return File(path, sheet.names, sheet, _stamp(path))


def _stamp(path: Path) -> tuple[int, int]:
    return path.stat().st_size, path.stat().st_mtime_ns


def _whole(file: File) -> Table[Row]:
    with reading(file.path):
        return file.table(pl.concat(file.parts(file.names)), at_start=True, at_end=True)


def _batches(file: File, needed: Sequence[str]) -> Iterator[Table[Row]]:
    """Batches with the needed columns spelled as asked, and blank if the file lacks them."""
    spelling = {folded(name): name for name in file.names}
    own = {name: name if name in file.names else spelling.get(folded(name)) for name in needed}
    wanted = wanted_columns(file.names, filter(None, own.values()))
    small = file.stamp[0] <= WHOLE_BYTES
    for table in [_whole(file)] if small else _in_batches(file, wanted):
        frame = table.frame.rename({theirs: ours for ours, theirs in own.items() if theirs})
        blanks = [pl.lit(None, pl.Float64).alias(name) for name in own if not own[name]]
        unwanted = pl.selectors.by_name(set(file.names) - set(wanted), require_all=False)
        yield evolve(table, frame=frame.drop(unwanted).with_columns(blanks))


def _in_batches(file: File, wanted: Sequence[str]) -> Iterator[Table[Row]]:
    size = max(BATCH_CELLS // len(wanted), FEWEST_ROWS)
    parts = file.parts(wanted)
    held, at_start = next(parts), True
    with reading(file.path):
        for part in parts:
            held = pl.concat([held, part])
            while held.height >= size + FEWEST_ROWS:
                yield file.table(held[:size].rechunk(), at_start, at_end=False)
                held, at_start = held[size:], False
        yield file.table(held.rechunk(), at_start, at_end=True)


def _gaps(files: Sequence[File]) -> tuple[str, ...]:
    """A note for each file that lacks columns which another has."""
    everything = {folded(name): name for file in reversed(files) for name in file.names}
    gaps = {f.path.name: everything.keys() - set(map(folded, f.names)) for f in files}
    return tuple(
        f"{name} lacks {listed(sorted(everything[each] for each in lacking), most=4)}."
        for name, lacking in gaps.items()
        if lacking
    )
