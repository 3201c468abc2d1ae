"""Putting frames together: side by side on a key, season beside season, or end to end."""

from collections.abc import Sequence

import polars as pl

from frozenrope.core.errors import FrozenropeError, listed
from frozenrope.tables.columns import FILE, HIDDEN, ROW, as_labels, folded, resolve, visible


def matched(left: pl.DataFrame, right: pl.DataFrame) -> tuple[pl.Series, pl.Series]:
    """The positions of the rows whose keys are equal. Each frame holds only its keys."""
    a, b = _comparable(left), _comparable(right)
    keys = a.columns
    repeated = [keyed.drop_nulls().filter(pl.struct(keys).is_duplicated()) for keyed in (a, b)]
    clashes = repeated[0].join(repeated[1], on=keys, how="semi", maintain_order="left")
    if clashes.height:
        raise FrozenropeError(
            f"{listed(left.columns)} = {listed(clashes.row(0))} is on several rows of both sides, "
            "so its rows can't be matched; add a key, such as the year."
        )
    both = a.with_row_index("left").join(
        b.with_row_index("right"), on=keys, maintain_order="left_right"
    )
    return both["left"], both["right"]


def keys_of(frame: pl.DataFrame, names: str | Sequence[str]) -> pl.DataFrame:
    wanted = [names] if isinstance(names, str) else names
    if not wanted:
        raise FrozenropeError("Name at least one column to match on.")
    return pl.DataFrame(
        [frame[n] for n in dict.fromkeys(resolve(n, frame.columns) for n in wanted)]
    )


def beside(left: pl.DataFrame, right: pl.DataFrame) -> pl.DataFrame:
    """Matched rows side by side. A name that the left has taken gets `_right`."""
    taken, added = {folded(name) for name in left.columns}, []
    for name in visible(right.columns):
        fresh = name
        while folded(fresh) in taken:
            fresh += "_right"
        taken.add(folded(fresh))
        added.append(right[name].alias(fresh))
        if right.schema[name] == pl.String:  # only text can turn out not to be a number
            added += [right[o].alias(o + fresh) for o in (FILE, ROW) if o in right.columns]
    return left.with_columns(added)


def seasons_beside(frame: pl.DataFrame, identity: str, year: str) -> pl.DataFrame:
    """Each row as `now.…`, beside the same identity's row of the next year as `next.…`."""
    keys = keys_of(frame, [identity, year])
    years = keys.to_series(1)
    if not years.dtype.is_numeric():
        raise FrozenropeError(f"Column {years.name!r} must hold years, not {years.dtype} values.")
    single = keys.is_unique()  # of two rows in one year, neither is the season
    frame, keys = frame.filter(single), keys.filter(single)
    now, following = matched(keys.with_columns(keys.to_series(1) + 1), keys)
    sides = {"now": frame[now], "next": frame[following]}
    origins = [sides["now"][name] for name in frame.columns if name.startswith(HIDDEN)]
    shown = [
        rows[name].alias(f"{side}.{name}")
        for side, rows in sides.items()
        for name in visible(frame.columns)
    ]
    return pl.DataFrame([*shown, *origins])


def end_to_end(frames: Sequence[pl.DataFrame]) -> pl.DataFrame:
    """All the rows, with columns matched by name and missing where a frame lacks them."""
    spelling: dict[str, str] = {}
    alike = []
    for frame in frames:
        renames = {name: spelling.get(folded(name), name) for name in frame.columns}
        alike.append(frame.rename({a: b for a, b in renames.items() if b not in frame.columns}))
        spelling = {folded(name): name for name in frame.columns} | spelling
    return pl.concat(alike, how="diagonal_relaxed")


def _comparable(keys: pl.DataFrame) -> pl.DataFrame:
    """Keys as text, so that 2024, 2024.0 and "2024" match."""
    return pl.DataFrame({f"key {i}": as_labels(key).cast(pl.String) for i, key in enumerate(keys)})
