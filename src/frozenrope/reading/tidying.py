"""The one door at which rows are made sense of: find the totals, weigh the evidence, then read."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path

import polars as pl
from attrs import evolve, frozen

from frozenrope.reading.cells import DecimalMark, with_plain_numbers
from frozenrope.reading.converting import converted, faults_of
from frozenrope.reading.evidence import Evidence, Sign
from frozenrope.reading.parts import Part, Raw, Spool
from frozenrope.reading.roles import roles_of
from frozenrope.reading.strays import ROW
from frozenrope.reading.sums import that_add_up
from frozenrope.reading.surveying import surveyed
from frozenrope.reading.totals import (
    Place,
    marked_rows,
    naming_of,
    other_summaries,
    repeated_headers,
    witnesses,
)
from frozenrope.reading.trades import lists_trades, with_trades
from frozenrope.reading.verdicts import (
    Content,
    Reading,
    needs_other_columns,
    overrule_the_format,
    reading_of,
    usual_marks,
)
from frozenrope.tables.kinds import ROWS
from frozenrope.tables.provenance import Provenance, SetAside
from frozenrope.tables.records import Row
from frozenrope.tables.store import Mark, Store
from frozenrope.tables.table import Table, stacked


@frozen(eq=False)
class Batches:
    """Tidy tables, which can be gone through again. The first says what was set aside."""

    parts: Iterable[Part]
    readings: Mapping[str, Reading] | None  # None takes the cells as they are
    dropped: Mapping[Path | None, Collection[int]]
    provenance: Provenance

    def __iter__(self) -> Iterator[Table[Row]]:
        said = self.provenance
        for part in self.parts:
            store = _store_of(part.without(self.dropped), self.readings)
            yield Table(store, ROWS, provenance=said + part.provenance)
            said = Provenance(said.covers)


def tidied_rows(
    raw: Raw,
    needed: Sequence[str] | None,
    mark: DecimalMark | None = None,
    is_bounded: bool = False,
) -> Iterable[Table[Row]]:
    """The needed columns or all, and those that name the rows. The others change nothing."""
    shown = {*(raw.names if needed is None else needed), *naming_of(raw)}
    chosen = shown | set(witnesses(raw))
    wanted = [name for name in raw.names if name in chosen]
    parts = Spool(raw.parts(wanted), is_bounded)

    @cache
    def in_full() -> Spool:
        return parts if len(wanted) == len(raw.names) else Spool(raw.parts(raw.names), is_bounded)

    has_trades = any(lists_trades(part.frame, raw.names) for part in parts)
    if has_trades:  # any column may be the one that shows which rows add up to which
        parts, shown = in_full(), set(raw.names)
    found = _not_data(parts, in_full, raw, mark)
    set_aside = {place: why for place, why in found.items() if place[0] not in raw.kept_whole}
    dropped, names = _by_file(set_aside), [name for name in raw.names if name in shown]
    readings = _readings(parts, in_full, dropped, mark, names)
    if as_text := [name for name, reading in readings.items() if reading.needs_text]:
        parts = Spool(raw.parts(names or wanted, as_text), is_bounded)
        readings = _readings(parts, in_full, dropped, mark, names)
    idle = set(raw.unnamed) - set(needed or ())
    readings = {n: each for n, each in readings.items() if each.evidence.seen or n not in idle}
    innings = [name for name, reading in readings.items() if reading.notation.in_thirds]
    notes = tuple(f"{name} is read as innings: .1 and .2 are thirds." for name in innings)
    in_order = tuple(
        set_aside[place] for place in sorted(set_aside, key=lambda p: (str(p[0]), p[1]))
    )
    batches = Batches(parts, readings, dropped, Provenance((), notes, in_order))
    if not has_trades:
        return batches
    whole = stacked(list(batches))
    store, said = with_trades(whole._store)
    return [evolve(whole, store=store, provenance=whole.provenance.noting(said))]


def untidied_rows(
    raw: Raw, needed: Sequence[str] | None, is_bounded: bool = False
) -> Iterable[Table[Row]]:
    """Every row as it is. Only a file's columns of plain numbers become numbers."""
    wanted = [name for name in raw.names if needed is None or name in needed] or raw.names[:1]
    parts = Spool(raw.parts(wanted, wanted), is_bounded)
    kinds: dict[str, set[pl.DataType]] = defaultdict(set)
    for part in (each for each in parts if each.was_text):
        typed_cells = with_plain_numbers(part.frame, wanted)
        for cells in (each for each in part.columns if each.count()):
            numbers = typed_cells[cells.name]
            kinds[cells.name].add(
                numbers.dtype if numbers.count() == cells.count() else cells.dtype
            )
    dtypes = {
        name: pl.Float64 if pl.Float64 in each else pl.Int64
        for name, each in kinds.items()
        if pl.String not in each
    }
    typed = (
        evolve(part, frame=part.frame.with_columns(pl.col(n).cast(t) for n, t in dtypes.items()))
        for part in parts
    )
    return Batches(Spool(typed, is_bounded), None, {}, Provenance())


def _not_data(
    parts: Spool, in_full: Callable[[], Spool], raw: Raw, mark: DecimalMark | None
) -> dict[Place, SetAside]:
    """The totals and repeated headers. Every column is read only if some row is in doubt."""
    sure, doubtful, echoes = marked_rows(parts, raw)
    found = sure | (repeated_headers(in_full(), raw, echoes) if echoes else {})
    doubtful = {place: word for place, word in doubtful.items() if place not in found}
    if not doubtful:
        return found
    dropped = _by_file(found)
    readings = _readings(in_full(), in_full, _by_file([*found, *doubtful]), mark, raw.names)
    figures = [
        name
        for name, each in readings.items()
        if each.evidence[Sign.NUMBER] and each.content != "words"
    ]

    def adding_up(in_thirds: bool) -> list[Place]:
        def as_figures(cells: pl.Series) -> pl.Series:
            reading = readings[cells.name]
            notation = evolve(reading.notation, in_thirds=reading.notation.in_thirds and in_thirds)
            content: Content = "figures" if cells.dtype == pl.String else "numbers"
            return converted(cells, evolve(reading, content=content, notation=notation))

        kept = (part.without(dropped) for part in in_full())
        read = (
            evolve(each, frame=each.frame.with_columns(as_figures(each.frame[n]) for n in figures))
            for each in kept
        )
        return that_add_up(read, doubtful, figures)

    totals = adding_up(in_thirds=True)
    if any(readings[name].notation.in_thirds for name in figures):
        totals += adding_up(in_thirds=False)  # as a spreadsheet adds 6.1 and 5.2
    found |= {place: _total(place, doubtful[place]) for place in totals}
    return found | {
        place: _total(place, doubtful[place]) for place in other_summaries(doubtful, found)
    }


def _total(place: Place, word: str | None) -> SetAside:
    if word is None:
        return SetAside(f"row {place[1]}", "a total with no name")
    return SetAside(word, "a total or an average")


def _readings(
    parts: Spool,
    in_full: Callable[[], Spool],
    dropped: Mapping[Path | None, Collection[int]],
    mark: DecimalMark | None,
    names: Sequence[str],
) -> dict[str, Reading]:
    def survey(some: Spool, columns: Sequence[str] | None) -> dict[str, Evidence]:
        found: dict[str, Evidence] = defaultdict(Evidence)
        for part in (each.without(dropped) for each in some):
            every = [cells.name for cells in part.columns]
            for name, each in surveyed(part, every if columns is None else columns, mark).items():
                found[name] += each
        return found

    evidence, usual = survey(parts, names), {mark or "."}
    trusts_format = True
    if any(map(needs_other_columns, evidence.values())):
        has_default = all(part.writes_points or not part.was_text for part in parts)
        every = survey(in_full(), None)
        shown, trusts_format = usual_marks(every), not overrule_the_format(every)
        are_points = trusts_format and all(part.writes_points for part in parts)
        usual = shown | usual if are_points else shown or (usual if has_default else set())

    def marks(own: Evidence) -> Collection[DecimalMark]:
        is_pointed = trusts_format and own[Sign.OF_POINTS_FILE] and not own[Sign.HAS_COMMA]
        return {mark or "."} if is_pointed else usual

    return {name: reading_of(name, each, marks(each)) for name, each in evidence.items()}


def _store_of(part: Part, readings: Mapping[str, Reading] | None) -> Store:
    read = (
        converted(part.frame[name], each).alias(name) for name, each in (readings or {}).items()
    )
    columns = part.columns if readings is None else list(read)
    faults = (faults_of(cells, part, readings[cells.name]) for cells in columns if readings)
    margin = ((Mark.ROW, part.frame[ROW]), *(fault for each in faults for fault in each.items()))
    notations = tuple(
        each.notation for each in (readings or {}).values() if each.evidence[Sign.NUMBER]
    )
    frame = pl.DataFrame(columns)
    return Store(frame, part.frame.height, roles_of(frame.columns), margin, notations)


def _by_file(places: Iterable[Place]) -> dict[Path | None, list[int]]:
    rows = defaultdict(list)
    for path, row in places:
        rows[path].append(row)
    return rows
