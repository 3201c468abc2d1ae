"""Tables back out to files."""

import os
import shutil
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from frozenrope.core.errors import FileError, FrozenropeError, listed
from frozenrope.files.opening import PathLike
from frozenrope.tables.table import Table

SEPARATORS = {".csv": ",", ".tsv": "\t"}
FORMULA = r"^(\s*[-=+@]|[\t\r])"


def write_table(table: Table[object], path: PathLike) -> None:
    """Write a table as .csv, .tsv or .parquet.

    In CSV and TSV, text that a spreadsheet would run as a formula gets a leading apostrophe,
    which `read_table` takes off again.
    """
    if not isinstance(table, Table):
        raise FrozenropeError(
            f"write_table takes a table and then a path, not a {type(table).__name__}; "
            "make one with from_frame, scan.collect(), model.coefficient_table() or .residuals."
        )
    frame, suffix = table.to_polars(), suffix_of(path, [*SEPARATORS, ".parquet"])
    if suffix == ".parquet":
        return save(path, frame.write_parquet)
    names = _as_text(pl.Series(frame.columns, dtype=pl.String))
    safe = pl.DataFrame([_as_text(cells).alias(n) for cells, n in zip(frame, names, strict=True)])
    # Excel needs the byte-order mark to show accents.
    return save(path, lambda to: safe.write_csv(to, separator=SEPARATORS[suffix], include_bom=True))


def suffix_of(path: PathLike, known: list[str]) -> str:
    suffix = Path(path).suffix.lower()
    if suffix not in known:
        raise FileError(f"{os.fspath(path)!r} must end in one of {listed(known)}.")
    return suffix


def save(path: PathLike, write: Callable[[Path], object]) -> None:
    """Write beside the target and then swap, so that a failure leaves an older file whole."""
    target = Path(path).expanduser().resolve()
    try:
        with TemporaryDirectory(dir=target.parent, prefix=".frozenrope-") as folder:
            draft = Path(folder) / target.name
            write(draft)
            if target.is_file():
                shutil.copymode(target, draft)
            draft.replace(target)
    except (OSError, pl.exceptions.PolarsError) as error:
        cause = getattr(error, "strerror", None) or str(error).partition("\n")[0]
        raise FileError(f"{os.fspath(path)} can't be written: {cause}.") from None


def _as_text(cells: pl.Series) -> pl.Series:
    if cells.dtype not in (pl.String, pl.Categorical, pl.Enum):
        return cells
    text = cells.cast(pl.String)
    is_number = text.cast(pl.Float64, strict=False).is_finite().fill_null(False)
    return text.zip_with(is_number, text.str.replace(FORMULA, "'$1"))
