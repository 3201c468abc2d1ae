"""Putting rows side by side: on a key, or season beside season."""

from collections.abc import Sequence
from typing import NamedTuple, Never

import polars as pl
from attrs import evolve

from frozenrope.core.display import show
from frozenrope.core.errors import FrozenropeError, listed
from frozenrope.tables.columns import folded
from frozenrope.tables.keys import as_labels, as_strings, comparable
from frozenrope.tables.kinds import name_column
from frozenrope.tables.nodes import Column, cells
from frozenrope.tables.people import alike_names
from frozenrope.tables.stat import Term
from frozenrope.tables.stints import counted_once
from frozenrope.tables.store import Mark, Roles, Store

OF_TRADES = (Mark.TOTAL, Mark.WITHIN)


class Keyed(NamedTuple):
    """One side's keys. A row is shared if its key is also that of another person."""

    keys: pl.DataFrame
    is_shared: pl.Series


def keyed(
    left: Store, on: Sequence[Term[Never]], right: Store, right_on: Sequence[Term[Never]]
) -> tuple[Keyed, Keyed]:
    """Both sides' keys, in types that compare without loss, and names in one spelling."""
    if len(on) != len(right_on) or not on:
        raise FrozenropeError("on and right_on must have the same number of keys, one or more.")
    ours, theirs = {}, {}
    spellings: tuple[pl.Series | None, pl.Series | None] = None, None
    for i, (key, right_key) in enumerate(zip(on, right_on, strict=True)):
        a, b = comparable(cells(key.node, left), cells(right_key.node, right))
        sides = (a, key, left), (b, right_key, right)
        if a.dtype == pl.String and any(_is_name(k, s) or _are_names(c) for c, k, s in sides):
            spellings = (
                (a if _is_name(key, left) else None),
                (b if _is_name(right_key, right) else None),
            )
            a, b = alike_names(a, _years(left), b, _years(right))
        ours[f"key {i}"], theirs[f"key {i}"] = a, b
    return (
        _keyed(pl.DataFrame(ours), left, spellings[0]),
        _keyed(pl.DataFrame(theirs), right, spellings[1]),
    )


def matches(left: Keyed, right: Keyed, names: Sequence[str]) -> tuple[pl.Series, pl.Series]:
    """The positions of the rows whose keys are equal, and are one person's."""
    keys = left.keys.columns
    a, b = (
        side.keys.with_row_index().filter(~side.is_shared).drop_nulls() for side in (left, right)
    )
    repeated = [side.filter(pl.struct(keys).is_duplicated()) for side in (a, b)]
    for clash in repeated[0].join(repeated[1], on=keys, how="semi").drop("index").head(1).rows():
        raise FrozenropeError(
            f"{listed(names)} = {listed(map(show, clash))} is on several rows of both sides, "
            "so its rows can't be matched; add a key, such as the year."
        )
    both = a.join(b, on=keys, maintain_order="left_right")
    return both["index"], both["index_right"]


def single_matches(left: Keyed, right: Keyed, names: Sequence[str]) -> pl.Series:
    """For each row on the left, the position of its one match on the right, or null."""
    keys = left.keys.columns
    wanted = right.keys.with_row_index().join(left.keys, on=keys, how="semi", maintain_order="left")
    for clash in wanted.filter(pl.struct(keys).is_duplicated()).drop("index").head(1).rows():
        raise FrozenropeError(
            f"{listed(names)} = {listed(map(show, clash))} is on several rows of the other table, "
            "so the match is ambiguous; add a key, such as the year or an id."
        )
    found = left.keys.join(wanted, on=keys, how="left", maintain_order="left")["index"]
    return found.set(left.is_shared, None)


def beside(left: Store, right: Store, right_on: Sequence[Term[Never]]) -> Store:
    """Matched rows side by side, but for the right's keys. A name that is taken gets `_right`."""
    keys = {right.column(key.node.name).name for key in right_on if isinstance(key.node, Column)}
    taken, names = {folded(name) for name in left.names}, {}
    for name in (name for name in right.names if name not in keys):
        names[name] = name
        while folded(names[name]) in taken:
            names[name] += "_right"
        taken.add(folded(names[name]))
    added = right.renamed(names)
    marks = {**{k: v for k, v in added.marks.items() if k != Mark.ROW}, **left.marks}
    places = (
        left.roles.places + added.roles.places if Mark.TOTAL in added.marks else left.roles.places
    )
    return evolve(
        left.with_columns(added.frame).marked(marks),
        roles=evolve(left.roles, places=places),
        notations=left.notations + added.notations,
    )


def seasons_beside(rows: Store, identity: Sequence[Term[Never]], year: str) -> tuple[Store, int]:
    """Each row as `now.…` beside its next year's as `next.…`; and how many rows share a year."""
    seasons, _ = counted_once(rows, [key.node for key in identity])
    years = as_labels(seasons.column(year))
    if not years.dtype.is_numeric():
        raise FrozenropeError(f"Column {years.name!r} must hold years, not {years.dtype} values.")
    who = {f"key {i}": cells(key.node, seasons) for i, key in enumerate(identity)}
    keys = pl.DataFrame({**who, "year": years})
    known = keys.with_row_index().drop_nulls()
    single = known.filter(pl.struct(keys.columns).is_unique())
    a_year_on = single.with_columns(pl.col("year") + 1)
    both = a_year_on.join(single, on=keys.columns, maintain_order="left")
    now, following = (
        seasons.renamed({name: f"{side}.{name}" for name in seasons.names}).take(both[at])
        for side, at in (("now", "index"), ("next", "index_right"))
    )
    marks = {
        **following.marks,
        **now.marks,
        Mark.NOW: both["index"],
        Mark.NEXT: both["index_right"],
    }
    pairs = now.with_columns(following.frame).marked(marks).unmarked(OF_TRADES)
    roles = _paired_roles(seasons.roles, now.roles, following.roles)
    return evolve(pairs, roles=roles, source=seasons), known.height - single.height


def _paired_roles(single: Roles, now: Roles, following: Roles) -> Roles:
    sides = ("now", "next")
    return evolve(
        now,
        identity=single.identity and f"now.{single.identity}",
        order=single.order and f"now.{single.order}",
        places=now.places + following.places,
        sums=tuple((f"{side}.{name}", how) for side in sides for name, how in single.sums),
        absent=tuple((f"{side}.{name}", mend) for side in sides for name, mend in single.absent),
    )


def _is_name(key: Term[Never], rows: Store) -> bool:
    """Whether a key is the column that names the rows."""
    return isinstance(key.node, Column) and rows.column(key.node.name).name == name_column(rows)


def _are_names(values: pl.Series) -> bool:
    has_two_words = values.drop_nulls().str.contains(r"^\D+[\s,]\D+$")
    return 2 * has_two_words.sum() > len(has_two_words)


def _years(rows: Store) -> pl.Series:
    if rows.roles.year not in rows.names:
        return pl.repeat(None, rows.height, dtype=pl.String, eager=True)
    return as_strings(rows.frame[rows.roles.year])


def _keyed(keys: pl.DataFrame, rows: Store, spellings: pl.Series | None) -> Keyed:
    """Two ids under one name are two people. Without ids, so are two spellings in one year."""
    if spellings is None:
        return Keyed(keys, pl.repeat(False, keys.height, eager=True))
    if rows.roles.person in rows.names:
        people, scope = keys.with_columns(who=rows.frame[rows.roles.person]), keys.columns
    else:
        people, scope = keys.with_columns(who=spellings, year=_years(rows)), [*keys.columns, "year"]
    is_shared = pl.col("who").drop_nulls().n_unique().over(scope) > 1
    marked = people.with_columns(is_shared=is_shared)
    return Keyed(keys, marked.select(pl.col("is_shared").any().over(keys.columns)).to_series())
