"""Finding rows by name, and putting rows side by side: on a key, or year beside year."""

import operator
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial, reduce
from typing import NamedTuple, TypeVar

import numpy as np
import polars as pl
from attrs import evolve

from frozenrope.core import FrozenropeError, listed, show
from frozenrope.numeric import Indices, Mask
from frozenrope.tables.expressions import (
    ColumnNode,
    Node,
    Scope,
    column_node,
    key_frame,
    require_unambiguous,
)
from frozenrope.tables.folds import SIDES, Side, of_side, on_side
from frozenrope.tables.rows import (
    Chunk,
    Grouping,
    Kind,
    NameColumn,
    Names,
    Origin,
    Pair,
    PairOf,
    Provenance,
    Roles,
    RowSet,
    as_labels,
    as_strings,
    comparable,
    grouping_of,
    normalised_name,
    ranges,
    set_aside_lines,
    under,
    with_spans_of,
)

R = TypeVar("R")


class Keyed(NamedTuple):
    """One side's keys. A row is shared if its key is also that of another person."""

    keys: pl.DataFrame
    codes: Indices  # equal keys have equal codes, on either side
    code_count: int
    is_known: Mask
    is_shared: Mask

    def tally(self, among: Mask) -> Indices:
        """How many of these rows have each code."""
        return np.bincount(self.codes[among], minlength=self.code_count)


def keyed(
    left: RowSet, on: Sequence[Node], right: RowSet, right_on: Sequence[Node]
) -> tuple[Keyed, Keyed]:
    """Both sides' keys, in types that compare without loss, and names in one spelling."""
    if len(on) != len(right_on) or not on:
        raise FrozenropeError("on and right_on must have the same number of keys, one or more.")
    scopes, ours, theirs = (Scope(left), Scope(right)), {}, {}
    require_unambiguous(scopes[0], *on)
    require_unambiguous(scopes[1], *right_on)
    names: tuple[NameColumn, NameColumn] | tuple[None, None] = None, None
    for i, (key, right_key) in enumerate(zip(on, right_on, strict=True)):
        a, b = comparable(scopes[0].cells(key), scopes[1].cells(right_key))
        if a.dtype == pl.String:
            sides = _name_column(a, key, left), _name_column(b, right_key, right)
            if alike := sides[0].rule.aligned(*sides) or sides[1].rule.aligned(*sides):
                names, (a, b) = sides, alike
        ours[f"key {i}"], theirs[f"key {i}"] = a, b
    both = grouping_of(pl.concat([ours[name], theirs[name]]) for name in ours)
    codes, count = np.split(both.numbers, [left.height]), len(both.sizes)
    return (
        _keyed(pl.DataFrame(ours), codes[0], count, names[0]),
        _keyed(pl.DataFrame(theirs), codes[1], count, names[1]),
    )


def matches(left: Keyed, right: Keyed, names: Sequence[str]) -> tuple[Indices, Indices]:
    """The positions of the rows whose keys are equal, and are one person's."""
    ours, theirs = (side.is_known & ~side.is_shared for side in (left, right))
    sizes = right.tally(theirs)
    for clash in _keys_at(left, ((left.tally(ours) > 1) & (sizes > 1))[left.codes], names):
        raise FrozenropeError(
            f"{clash} is on several rows of both sides, so its rows can't be matched; "
            "add a key, such as the year."
        )
    at = np.flatnonzero(theirs)
    by_code = Grouping(at[np.argsort(right.codes[at], kind="stable")], sizes)
    times = sizes[left.codes] * ours
    firsts = by_code.starts[left.codes]
    return np.repeat(np.arange(len(times)), times), by_code.at[ranges(firsts, times)]


def single_matches(left: Keyed, right: Keyed, names: Sequence[str]) -> pl.Series:
    """For each row on the left, the position of its one match on the right, or null."""
    sizes = right.tally(right.is_known)[left.codes]
    for clash in _keys_at(left, sizes > 1, names):
        raise FrozenropeError(
            f"{clash} is on several rows of the other table, so the match is ambiguous; "
            "add a key, such as the year or an id."
        )
    by_code = np.zeros(right.code_count, np.uint32)
    by_code[right.codes] = np.arange(len(right.codes))
    return pl.Series(by_code[left.codes]).set(pl.Series((sizes == 0) | left.is_shared), None)


def _keys_at(side: Keyed, rows: Mask, names: Sequence[str]) -> list[str]:
    """The first of these rows' keys, if there is one, as an error would say it."""
    first = np.flatnonzero(rows)[:1].tolist()
    return [f"{listed(names)} = {listed(map(show, side.keys.row(at)))}" for at in first]


def beside(left: RowSet, right: RowSet, right_on: Sequence[Node]) -> tuple[RowSet, list[str]]:
    """Matched rows side by side, but for the right's keys, with a note of any names that clash."""
    keys = {right.column(key.name).name for key in right_on if isinstance(key, ColumnNode)}
    taken, names = {normalised_name(name) for name in left.names}, {}
    for name in (name for name in right.names if name not in keys):
        names[name] = name
        while normalised_name(names[name]) in taken:
            names[name] += "_right"
        taken.add(normalised_name(names[name]))
    added = right.renamed(names)
    both = evolve(
        left.with_columns(added.frame),
        faults={**left.faults, **added.faults},
        notations={**left.notations, **added.notations},
    )
    both = evolve(
        both, roles=with_spans_of(left.roles, added.roles), parts=left.parts or added.parts
    )
    clashes = [old for old, new in names.items() if old != new]
    note = f"Both tables have {listed(clashes, most=12)}; the other table's end in _right."
    return both, [note] if clashes else []


def years_beside(rows: RowSet, series: Sequence[Node], year: str) -> tuple[RowSet, int]:
    """Each row as `now.…` beside its next year's as `next.…`; and how many rows share a year."""
    scope, years = Scope(rows), as_labels(rows.column(year))
    require_unambiguous(scope, column_node(year))
    if not years.dtype.is_numeric():
        raise FrozenropeError(f"Column {years.name!r} must hold years, not {years.dtype} values.")
    known = (
        pl.DataFrame([*key_frame(series, scope), years.alias("year")])
        .with_row_index("now")
        .drop_nulls()
    )
    whose = grouping_of(known.drop("now", "year")).numbers if series else 0
    keys = known.select("year", whose=whose)
    alike = grouping_of(keys)
    single = keys.hstack([known["now"]]).filter((alike.sizes == 1)[alike.numbers])
    a_year_on = single.with_columns(pl.col("year") + 1)
    at = a_year_on.join(single.rename({"now": "next"}), on=keys.columns, maintain_order="left")
    rows = evolve(rows, roles=evolve(rows.roles, year=years.name))
    return side_by_side(rows.take(at["now"]), rows.take(at["next"])), known.height - single.height


def side_by_side(firsts: RowSet, seconds: RowSet) -> RowSet:
    """Pairs of rows, with the columns of each under `now.…` and `next.…`."""
    now, following = (
        rows.renamed({name: f"{side}.{name}" for name in rows.names})
        for side, rows in zip(SIDES, (firsts, seconds), strict=True)
    )
    roles = _paired_roles(firsts.roles, now.roles, following.roles)

    def sided(origin: Origin, side: Side) -> Origin:
        formula = on_side(origin.formula, side) if isinstance(origin.formula, Node) else None
        return Origin(formula, of_side(origin.uses, side, roles))

    return evolve(
        now.with_columns(following.frame),
        kind=_pairs_of(firsts),
        roles=roles,
        faults={**now.faults, **following.faults},
        origins={f"{s}.{name}": sided(o, s) for name, o in firsts.origins.items() for s in SIDES},
        parts=None,
    )


def side_of(frame: pl.DataFrame, side: str) -> pl.DataFrame:
    """The columns under one prefix, such as the first row of each pair."""
    return pl.DataFrame([c.alias(name) for name, c in under(frame.to_dict(), side).items()])


def rows_named(rows: RowSet, query: str, provenance: Provenance) -> pl.Series:
    """Where the rows are of the one person or thing that a name, part of one, or an id means."""
    name, roles = rows.name_column, rows.roles
    if name is None:
        raise FrozenropeError("This table has no column of names to search.")
    names, ids = as_strings(rows.frame[name]), [as_strings(rows.frame[each]) for each in roles.ids]
    found = reduce(operator.or_, (each == query for each in ids)) if ids else pl.Series([False])
    if not found.any():
        found = roles.names.search(query, names, rows.frame[roles.person] if roles.person else None)
    if not found.any():
        raise _nobody(query, names, roles.names, provenance)

    found = found.arg_true()
    names, hit = names[found], rows.frame[found]
    finest = ids[0][found].fill_null(names) if ids else names.str.replace(r"^\d{4} ", "")
    who = hit[roles.identity] if roles.identity else finest
    years = hit[roles.year] if roles.year else pl.repeat(None, hit.height, eager=True)
    hits = pl.DataFrame({"who": who, "id": finest, "name": names, "year": years})
    are_twins = (
        roles.year and finest.n_unique() > 1 and hits.n_unique(["id", "year"]) > years.n_unique()
    )
    if hits["who"].n_unique() > 1 or are_twins:
        candidates = [_described(each) for each in hits.partition_by("id")]
        raise FrozenropeError(
            f"{query!r} could be {listed(candidates, most=12)}; give a fuller name or an id."
        )
    return found


def _nobody(query: str, names: pl.Series, rule: Names, provenance: Provenance) -> FrozenropeError:
    labels = pl.Series([each.label for each in provenance.set_aside], dtype=pl.String)
    if left_out := [provenance.set_aside[i] for i in rule.search(query, labels, None).arg_true()]:
        return FrozenropeError(" ".join(set_aside_lines(left_out)))
    advice = rule.suggestion(query, names.drop_nulls().unique(maintain_order=True).to_list())
    if provenance.elsewhere and not advice.startswith("Did"):
        advice = ""
    words = [f"Nobody here is called {query!r}.", advice, provenance.elsewhere]
    return FrozenropeError(" ".join(filter(None, words)))


def _described(rows: pl.DataFrame) -> str:
    years = rows["year"].drop_nulls().sort().to_list()
    span = "-".join(map(str, dict.fromkeys(years[:1] + years[-1:])))
    details = [each for each in (rows["id"][0], span) if each and each != rows["name"][0]]
    return f"{rows['name'][-1]} ({', '.join(details)})" if details else str(rows["name"][-1])


def _pairs_of(rows: RowSet) -> Kind[Pair[object]]:
    kind = rows.kind
    fields = tuple(f"{side}.{name}" for side in SIDES for name in kind.fields)
    labels = partial(_pair_labels, kind, rows.roles)
    return Kind(
        PairOf(kind.subject), "consecutive pair", partial(_pairs, kind), labels, fields, kind
    )


def _pairs(kind: Kind[R], chunk: Chunk) -> Iterator[Pair[R]]:
    return map(Pair, kind.build(chunk.under("now")), kind.build(chunk.under("next")))


def _pair_labels(kind: Kind[R], roles: Roles, rows: RowSet) -> pl.Series:
    return kind.label(
        RowSet(side_of(rows.frame, "now"), rows.height, kind, roles, rows.row_numbers)
    )


def _paired_roles(single: Roles, now: Roles, following: Roles) -> Roles:
    return evolve(
        now,
        identity=single.identity and f"now.{single.identity}",
        series=single.series and tuple(f"now.{name}" for name in single.series),
        order=single.order and f"now.{single.order}",
        places=now.places + following.places,
        spans=now.spans + following.spans,
        single=single,
        sums=tuple((f"{side}.{name}", how) for side in SIDES for name, how in single.sums),
        absent=tuple((f"{side}.{name}", hint) for side in SIDES for name, hint in single.absent),
    )


def _name_column(cells: pl.Series, key: Node, rows: RowSet) -> NameColumn:
    roles, heading = rows.roles, rows.column(key.name).name if isinstance(key, ColumnNode) else ""
    people = rows.frame[roles.person] if roles.person and heading == rows.name_column else None
    years = (
        rows.frame[roles.year] if roles.year else pl.Series([None]).new_from_index(0, rows.height)
    )
    return NameColumn(heading, cells, people, years, roles.names)


def _keyed(keys: pl.DataFrame, codes: Indices, count: int, names: NameColumn | None) -> Keyed:
    is_known = np.ones(keys.height, bool)
    for cells in filter(pl.Series.has_nulls, keys):
        is_known &= cells.is_not_null().to_numpy()
    is_shared = np.zeros(count, bool)
    is_shared[_shared_codes(codes, count, names) if names else []] = True
    return Keyed(keys, codes, count, is_known, is_shared[codes] & is_known)


def _shared_codes(codes: Indices, count: int, names: NameColumn) -> list[int]:
    """Two ids under one name are two people. Without ids, so are two spellings in one year."""
    who = names.cells if names.people is None else names.people
    a_row = np.zeros(count, np.uint32)  # any one that has the code
    a_row[codes] = np.arange(len(codes))
    differs = who.ne_missing(who[pl.Series(a_row[codes])]).to_numpy()
    at = np.flatnonzero(np.bincount(codes[differs], minlength=count)[codes])
    years = names.years[at].to_list() if names.people is None else [None] * len(at)
    people = set(zip(codes[at].tolist(), years, who[at].to_list(), strict=True))
    seen = Counter((code, year) for code, year, person in people if person is not None)
    return [code for (code, _), times in seen.items() if times > 1]
