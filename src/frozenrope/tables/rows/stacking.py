"""Sets of rows, end to end."""

from collections.abc import Iterable, Mapping, Sequence
from functools import reduce

import polars as pl
import toolz
from attrs import evolve

from frozenrope.core import FrozenropeError
from frozenrope.tables.rows.cells import normalised_name
from frozenrope.tables.rows.rowset import (
    OWNER,
    Fault,
    Origin,
    Parts,
    Roles,
    RowSet,
    parts_with_owners,
)


def end_to_end(sets: Sequence[RowSet]) -> RowSet:
    """All the rows, with columns matched by name and missing where a set lacks them."""
    if len(sets) == 1:
        return sets[0]
    spelling = {normalised_name(name): name for each in reversed(sets) for name in each.names}
    alike = [_spelled(each, spelling) for each in sets]
    first = alike[0]

    def joined(cells: Iterable[pl.Series | None]) -> pl.Series:
        filled = (
            pl.repeat(None, rows.height, eager=True) if each is None else each
            for each, rows in zip(cells, sets, strict=True)
        )
        return _stacked([each.to_frame("cells") for each in filled]).to_series()

    errors = {name: fault.error for each in alike for name, fault in each.faults.items()}
    reasons = [{name: fault.reasons for name, fault in each.faults.items()} for each in alike]
    has_numbers = any(each.row_numbers is not None for each in alike)
    return evolve(
        first,
        frame=_stacked([each.frame for each in alike]),
        height=sum(each.height for each in sets),
        row_numbers=joined(each.row_numbers for each in alike) if has_numbers else None,
        faults={n: Fault(joined(each.get(n) for each in reasons), e) for n, e in errors.items()},
        roles=reduce(with_spans_of, toolz.unique(each.roles for each in alike)),
        origins=_stacked_origins(alike),
        parts=_stacked_parts(alike),
    )


def _stacked(frames: Sequence[pl.DataFrame]) -> pl.DataFrame:
    dtypes = toolz.merge_with(set, *(dict(frame.schema) for frame in frames))
    clashes = {name for name, own in dtypes.items() if sum(d == pl.Enum for d in own) > 1}
    frames = [
        f.cast(dict.fromkeys(clashes & set(f.columns), pl.String)) if clashes else f for f in frames
    ]
    try:
        return pl.concat(frames, how="diagonal_relaxed")
    except pl.exceptions.PolarsError as error:
        cause = str(error).partition("\n")[0]
        raise FrozenropeError(f"A column holds unlike kinds of value: {cause}.") from None


def _stacked_parts(sets: Sequence[RowSet]) -> Parts | None:
    """Each row's id becomes its position, so that those of different sets can't clash."""
    names = {name for each in sets if each.parts for name in each.parts.frame.columns}
    ids, frames, start = [], [], 0
    for each in sets:
        owners, frame = parts_with_owners(each, [n for n in each.names if n in names])
        ids.append((each.positions + start).set(~each.positions.is_in(owners.implode()), None))
        frames.append(frame.with_columns((owners + start).alias(OWNER)))
        start += each.height
    return Parts(pl.concat(ids), _stacked(frames)) if names else None


def _spelled(rows: RowSet, spelling: Mapping[str, str]) -> RowSet:
    wanted = {name: spelling[normalised_name(name)] for name in rows.names}
    names = {old: old if new in rows.names else new for old, new in wanted.items()}
    if tuple(names.values()) == rows.names:
        return rows
    return evolve(rows.renamed(names), kind=rows.kind)


def with_spans_of(roles: Roles, other: Roles) -> Roles:
    """Roles by which a row that spans several keys is known for one, whichever set it is from."""
    patterns = dict.fromkeys(own.several for own in (roles, other) if own.places)
    return evolve(
        roles,
        places=tuple(dict.fromkeys(roles.places + other.places)),
        several="|".join(patterns) or roles.several,
        places_hint=roles.places_hint or other.places_hint,
        spans=tuple(dict.fromkeys(roles.spans + other.spans)),
    )


def _stacked_origins(sets: Sequence[RowSet]) -> dict[str, Origin]:
    """A column still holds a stat only if it did in every set."""

    def shared(origins: list[Origin]) -> Origin:
        is_one = len(origins) == len(sets) and len({origin.formula for origin in origins}) == 1
        uses = frozenset(use for origin in origins for use in origin.uses)
        return Origin(origins[0].formula if is_one else None, uses)

    return toolz.merge_with(shared, *(rows.origins for rows in sets))
