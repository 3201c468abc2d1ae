"""Files whose heads have been read, as one set of raw rows with columns matched by name."""

import sys
import time
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path

import polars as pl
import toolz
from attrs import evolve, frozen

from frozenrope.core.errors import FileError, listed
from frozenrope.reading.cells import NO_NUMBER, may_be_thousands, with_plain_numbers
from frozenrope.reading.frames import without_categories
from frozenrope.reading.header import EXACT, count_numbers
from frozenrope.reading.layout import Layout, Options, Text, layout_of
from frozenrope.reading.opening import errors_naming, format_of
from frozenrope.reading.parts import Part, in_larger_parts
from frozenrope.reading.splitting import split_rows
from frozenrope.reading.strays import ROW, without_strays
from frozenrope.tables.columns import folded, numbered
from frozenrope.tables.provenance import Provenance

SCANNED_CELLS, LOADED_CELLS = 2**22, 2**27  # in a part of a file
NARROWEST = 8  # columns: a row costs as much as this many, however few it has
SAVANT_COLUMNS, SAVANT_LIMITS = {"pitch_type", "game_date"}, (25_000, 40_000)
QUIET_SECONDS = 0.5


@frozen
class File:
    """Parquet has no layout."""

    path: Path
    names: tuple[str, ...]
    text_names: tuple[str, ...]
    layout: Layout | None
    stamp: tuple[int, int]
    is_exact: bool = False

    def parts(
        self, wanted: Sequence[str], as_text: Collection[str], options: Options, cells: int
    ) -> Iterator[Part]:
        size = cells // max(len(wanted), NARROWEST) + 1
        with errors_naming(self.path):
            if _stamp(self.path) != self.stamp:
                raise FileError(f"{self.path} has changed since it was scanned; scan it again.")
            rows = 0
            for part in (
                self._of_text(self.layout, wanted, as_text, options, size)
                if self.layout
                else self._of_parquet(wanted, size)
            ):
                rows += part.frame.height
                yield part
        if rows in SAVANT_LIMITS and set(self.names) >= SAVANT_COLUMNS:
            note = (
                f"{self.path.name} has exactly {rows:,} rows, where Savant cuts an export; "
                "search for less at a time."
            )
            yield evolve(part, frame=part.frame.clear(), provenance=Provenance(notes=(note,)))

    def _of_text(
        self,
        layout: Layout,
        wanted: Sequence[str],
        as_text: Collection[str],
        options: Options,
        size: int,
    ) -> Iterator[Part]:
        # Plain numbers are parsed at once, which is far quicker. 1.234 is plain only in some files.
        is_plain = layout.writes_points and options.decimal != ","
        early = [name for name in wanted if name not in as_text]
        frames = split_rows(layout, wanted, early if is_plain else ())
        blocks = (
            Part(
                frame[[ROW, *wanted]],
                self.path,
                True,
                layout.writes_points,
                Provenance((), layout.notes, strays),
                is_grid=not isinstance(layout.cells, Text),
            )
            for frame, strays in without_strays(frames, layout, options.tidy)
        )
        for part in in_larger_parts(blocks, size):
            typed = with_plain_numbers(part.frame, early, is_plain)
            parsed = (cells for cells in part.columns if cells.dtype != typed.schema[cells.name])
            doubtful = [cells for cells in parsed if may_be_thousands(cells)]
            yield evolve(part, frame=typed.with_columns(doubtful))

    def _of_parquet(self, wanted: Sequence[str], size: int) -> Iterator[Part]:
        chosen = [pl.nth(self.names.index(name)).alias(name) for name in wanted]
        whole = pl.scan_parquet(self.path, glob=False)
        for start in range(0, max(whole.select(pl.len()).collect().item(), 1), size):
            frame = whole.select(chosen).slice(start, size).collect()
            cells = pl.DataFrame(map(without_categories, frame))
            yield Part(cells.with_row_index(ROW, start + 1), self.path)


@frozen
class Files:
    files: tuple[File, ...]
    options: Options
    is_scanned: bool = False  # so memory is bounded, and progress is shown

    @property
    def names(self) -> tuple[str, ...]:
        first = self.files[0].names
        known = set(map(folded, first))
        later = (n for file in self.files[1:] for n in file.names if folded(n) not in known)
        return (*first, *toolz.unique(later, key=folded))

    @property
    def text_names(self) -> list[str]:
        texts = {folded(name) for file in self.files for name in file.text_names}
        return [name for name in self.names if folded(name) in texts]

    @property
    def unnamed(self) -> set[str]:
        layouts = (file.layout for file in self.files if file.layout)
        return {
            n for each in layouts for n, h in zip(each.names, each.header, strict=True) if not h
        }

    @property
    def headings(self) -> list[dict[str, str]]:
        found = []
        for file in self.files:
            rows = [*file.layout.above[-1:], file.layout.header] if file.layout else [file.names]
            ours = {theirs: name for name, theirs in self._own_names(file, self.names).items()}
            found += [
                {ours[n]: h for n, h in zip(file.names, row, strict=False) if h and n in ours}
                for row in rows
            ]
        return [each for each in toolz.unique(found, key=repr) if len(each) > 1]

    @property
    def are_exact(self) -> bool:
        """Whether no cell needs reading. Those of a text file always do."""
        return all(file.is_exact and not file.layout for file in self.files)

    @property
    def kept_whole(self) -> set[Path]:
        return {file.path for file in self.files if file.is_exact}

    @property
    def gaps(self) -> tuple[str, ...]:
        """A note for each file that lacks columns which another has."""
        names = self.names
        lacking = {
            f.path.name: sorted(set(names) - set(self._own_names(f, names))) for f in self.files
        }
        return tuple(
            f"{file} lacks {listed(each, most=4)}." for file, each in lacking.items() if each
        )

    def parts(self, wanted: Sequence[str], as_text: Collection[str] = ()) -> Iterator[Part]:
        parts = (part for file in self.files for part in self._parts_of(file, wanted, as_text))
        return _with_progress(parts) if self.is_scanned and sys.stderr.isatty() else parts

    def _parts_of(
        self, file: File, wanted: Sequence[str], as_text: Collection[str]
    ) -> Iterator[Part]:
        """A file's parts, with columns spelled as the first file has them, and blank if lacking."""
        own = self._own_names(file, wanted)
        as_text = {own[name] for name in as_text if name in own}
        cells = SCANNED_CELLS if self.is_scanned else LOADED_CELLS
        for part in file.parts(list(own.values()) or file.names[:1], as_text, self.options, cells):
            blank = pl.repeat(None, part.frame.height, eager=True)
            columns = {name: part.frame[own[name]] if name in own else blank for name in wanted}
            yield evolve(part, frame=pl.DataFrame({ROW: part.frame[ROW], **columns}))

    def _own_names(self, file: File, wanted: Sequence[str]) -> Mapping[str, str]:
        spelling = {folded(name): name for name in file.names} | {n: n for n in file.names}
        found = {name: spelling.get(name) or spelling.get(folded(name)) for name in wanted}
        return {name: own for name, own in found.items() if own}


def file_of(path: Path, options: Options) -> File:
    with errors_naming(path):
        if format_of(path) == "parquet":
            schema = pl.scan_parquet(path, glob=False).collect_schema()
            names = numbered(schema.names())
            kinds = zip(names, schema.dtypes(), strict=True)
            texts = (name for name, dtype in kinds if dtype in (pl.String, pl.Categorical, pl.Enum))
            own = tuple(name for name in names if name != EXACT)
            return File(path, own, tuple(texts), None, _stamp(path), EXACT in names)
        layout = layout_of(path, options)
        rows = [row for row in layout.sample if len(row) >= len(layout.names)]

        def has_words(at: int) -> bool:
            cells = {row[at].lower() for row in rows} - set(NO_NUMBER)
            return count_numbers([*cells]) < len(cells)

        texts = (name for at, name in enumerate(layout.names) if has_words(at))
        own = tuple(name for name in layout.names if name != EXACT)
        return File(path, own, tuple(texts), layout, _stamp(path), EXACT in layout.names)


def _stamp(path: Path) -> tuple[int, int]:
    return path.stat().st_size, path.stat().st_mtime_ns


def _with_progress(parts: Iterable[Part]) -> Iterator[Part]:
    """A count of the rows read, on one line of the terminal, once reading has taken a while."""
    start, rows, line = time.monotonic(), 0, ""
    try:
        for part in parts:
            rows += part.frame.height
            if part.path and time.monotonic() - start > QUIET_SECONDS:
                line = f"{rows:,} rows, in {part.path.name!r:.50}".ljust(len(line))
                print(line, end="\r", file=sys.stderr, flush=True)
            yield part
    finally:
        print(" " * len(line), end="\r" if line else "", file=sys.stderr, flush=True)
