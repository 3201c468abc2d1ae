"""What a table must know about its records: how to build, name, print and add them."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Generic, Never, TypeVar

import polars as pl
from attrs import field, frozen

from frozenrope.tables.keys import as_strings
from frozenrope.tables.records import Cell, Pair, PairOf, R_co, Row, Subject
from frozenrope.tables.stat import Label, Stat, Term
from frozenrope.tables.store import Mark, Roles, Store

R = TypeVar("R")

Faulty = tuple[tuple[str, str], ...]


@frozen
class Kind(Generic[R_co]):
    """A kind of record. Two kinds are equal when their subjects are."""

    subject: Subject
    noun: str = field(eq=False)
    build: Callable[[Mapping[str, Cell], Faulty], R_co] = field(eq=False)
    label: Callable[[Store], pl.Series] = field(eq=False)
    headline: tuple[Term[Never], ...] = field(default=(), eq=False)  # none means every column
    fields: tuple[str, ...] = field(default=(), eq=False)  # the columns that a record is made of


def name_column(rows: Store) -> str | None:
    """The column that best says whose each row is."""
    text = (cells.name for cells in rows.frame if cells.dtype == pl.String)
    return rows.roles.name if rows.roles.name in rows.names else next(text, None)


def _row(cells: Mapping[str, Cell], faults: Faulty) -> Row:
    return Row(tuple(cells), tuple(cells.values()), faults)


def _row_labels(rows: Store) -> pl.Series:
    numbers = rows.marks.get(Mark.ROW, pl.int_range(rows.height, eager=True))
    numbered, name = "row " + numbers.cast(pl.String), name_column(rows)
    if name is None:
        return numbered
    years = [as_strings(rows.frame[year]) for year in [rows.roles.year] if year in rows.names]
    words = map(pl.lit, [*years, as_strings(rows.frame[name]).fill_null(numbered)])
    return pl.select(pl.concat_str(words, separator=" ", ignore_nulls=True)).to_series()


ROWS = Kind[Row](Row, "row", _row, _row_labels)


def pairs_of(kind: Kind[R], roles: Roles) -> Kind[Pair[R]]:
    shown = [term for term in kind.headline if isinstance(term, Stat | Label)]
    figures = [term for term in shown if term.style not in ("general", "whole")][-3:]
    return Kind(
        PairOf(kind.subject),
        "consecutive pair",
        partial(_pair, kind),
        partial(_pair_labels, kind, roles),
        (*(t.now for t in shown[:2]), *(side for t in figures for side in (t.now, t.next))),
        tuple(f"{side}.{name}" for side in ("now", "next") for name in kind.fields),
    )


def side_of(frame: pl.DataFrame, side: str) -> pl.DataFrame:
    """The columns under one prefix, such as the first season of each pair."""
    return pl.DataFrame([c.alias(name) for name, c in under(frame.to_dict(), side).items()])


def under(cells: Mapping[str, R], side: str) -> dict[str, R]:
    """The entries whose names have a prefix, without it."""
    prefix = f"{side}."
    return {k.removeprefix(prefix): v for k, v in cells.items() if k.startswith(prefix)}


def _pair(kind: Kind[R], cells: Mapping[str, Cell], faults: Faulty) -> Pair[R]:
    now, following = (
        kind.build(under(cells, side), tuple(under(dict(faults), side).items()))
        for side in ("now", "next")
    )
    return Pair(now, following)


def _pair_labels(kind: Kind[R], roles: Roles, rows: Store) -> pl.Series:
    return kind.label(Store(side_of(rows.frame, "now"), rows.height, roles, rows.margin))
