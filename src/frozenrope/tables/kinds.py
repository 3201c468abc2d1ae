"""What a table must know about its records: how to build, name, print and add them."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Generic, Never, TypeVar

import polars as pl
from attrs import field, frozen

from frozenrope.tables.columns import (
    ROW,
    YEAR_NAMES,
    among,
    as_labels,
    naming_columns,
    texts,
)
from frozenrope.tables.records import Cell, Pair, R_co, Row, row_of
from frozenrope.tables.stat import Label, Stat, Term

R = TypeVar("R")


@frozen
class Kind(Generic[R_co]):
    """A kind of record. Two kinds are equal when their subjects are."""

    subject: str
    noun: str = field(eq=False)
    build: Callable[..., R_co] = field(eq=False)  # from its fields, by keyword
    label: Callable[[pl.DataFrame], pl.Series] = field(eq=False)
    headline: tuple[Term[Never], ...] = field(default=(), eq=False)  # none means every column
    identity: str | None = field(default=None, eq=False)  # what stays the same across seasons
    total: Callable[[pl.DataFrame, pl.Series], pl.DataFrame] | None = field(default=None, eq=False)


def name_column(frame: pl.DataFrame) -> str | None:
    """The column that best says whose each row is."""
    text = [cells.name for cells in texts(frame)]
    return next(iter(naming_columns(text) or text), None)


def _row_labels(frame: pl.DataFrame) -> pl.Series:
    numbered = "row " + (pl.col(ROW) if ROW in frame.columns else pl.row_index()).cast(pl.String)
    name = name_column(frame)
    if name is None:
        return frame.select(numbered).to_series()
    years = [pl.lit(as_labels(frame[each])) for each in among(YEAR_NAMES, frame.columns)[:1]]
    words = [*years, pl.lit(frame[name]).fill_null(numbered)]
    return frame.select(pl.concat_str(words, separator=" ", ignore_nulls=True)).to_series()


ROWS = Kind[Row]("Row", "row", row_of, _row_labels)


def pairs_of(kind: Kind[R]) -> Kind[Pair[R]]:
    shown = [term for term in kind.headline if isinstance(term, Stat | Label)]
    figures = [term for term in shown if term.style != "general"][-3:]
    return Kind(
        f"Pair[{kind.subject}]",
        "consecutive pair",
        partial(_pair, kind.build),
        partial(_pair_labels, kind.label),
        (*(t.now for t in shown[:2]), *(side for t in figures for side in (t.now, t.next))),
        kind.identity and f"now.{kind.identity}",
    )


def side_of(frame: pl.DataFrame, side: str) -> pl.DataFrame:
    """The columns under one prefix, such as the first season of each pair."""
    prefix = f"{side}."
    return pl.DataFrame(
        [c.alias(c.name[len(prefix) :]) for c in frame if c.name.startswith(prefix)]
    )


def prefixed(cells: Mapping[str, Cell], side: str) -> dict[str, Cell]:
    """The same, of one row."""
    prefix = f"{side}."
    return {k.removeprefix(prefix): v for k, v in cells.items() if k.startswith(prefix)}


def _pair(build: Callable[..., R], /, **cells: Cell) -> Pair[R]:
    return Pair(build(**prefixed(cells, "now")), build(**prefixed(cells, "next")))


def _pair_labels(label: Callable[[pl.DataFrame], pl.Series], frame: pl.DataFrame) -> pl.Series:
    return label(side_of(frame, "now"))
