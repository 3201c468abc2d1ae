"""When two sets of rows are equal: when nothing that can be asked of them tells them apart."""

from collections.abc import Hashable

import polars as pl

from frozenrope.tables.rows.cells import finite, same_cells
from frozenrope.tables.rows.rowset import RowSet, parts_with_owners

HASHED_ROWS = 64


def same_rows(a: RowSet, b: RowSet) -> bool:
    return (
        (a.kind, a.height, a.names) == (b.kind, b.height, b.names)
        and same_cells(a.frame, b.frame)
        and dict(a.origins) == dict(b.origins)
        and _meaning(a) == _meaning(b)
        and _same_stints(a, b)
    )


def hash_of_rows(rows: RowSet) -> int:
    some = rows.frame.gather_every(rows.height // HASHED_ROWS + 1)
    flat = (cells for cells in some if not cells.dtype.is_nested())
    return hash((rows.height, *(tuple(finite(cells)) for cells in flat)))


def _meaning(rows: RowSet) -> Hashable:
    """What the cells don't say: which row follows which, and which of them can't be used."""
    roles = rows.roles
    unclear = (
        name
        for name, fault in rows.faults.items()
        if fault.reasons.count() and _are_numerals(rows.frame[name])
    )
    orders = {name: dtype for name, dtype in rows.frame.schema.items() if dtype == pl.Enum}
    return (
        tuple(orders.items()),
        roles.series,
        roles.order,
        roles.absent,
        _mixed_keys(rows),
        frozenset(unclear),
    )


def _are_numerals(cells: pl.Series) -> bool:
    return cells.cast(pl.Float64, strict=False).count() == cells.count()


def _mixed_keys(rows: RowSet) -> frozenset[str]:
    return frozenset(filter(rows.has_mixed, (*rows.roles.places, *dict(rows.roles.spans))))


def _same_stints(a: RowSet, b: RowSet) -> bool:
    """A traded season's stints can be seen only through a key in which they differ."""
    if not _mixed_keys(a):
        return True
    (owners, ours), (their_owners, theirs) = (parts_with_owners(x, x.names) for x in (a, b))
    return owners.equals(their_owners) and (owners.is_empty() or same_cells(ours, theirs))
