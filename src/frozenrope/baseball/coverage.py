"""Which years and leagues a table covers, and what it says about the rest."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import polars as pl

from frozenrope.baseball.lahman import WHOLE_LEAGUES, Lahman
from frozenrope.core.errors import FrozenropeError, listed
from frozenrope.tables.provenance import Provenance


class Coverage(NamedTuple):
    wanted: pl.Expr
    provenance: Provenance


def coverage(
    database: Lahman,
    first: int | None,
    last: int | None,
    exclude: Iterable[int],
    leagues: Iterable[str] | None,
) -> Coverage:
    known = database.years
    start = known[0] if first is None else _year(first, known)
    usual_stop = known[-1] if first is None else start
    stop = usual_stop if last is None else _year(last, known)
    if stop < start:
        raise FrozenropeError(f"The first year, {start}, is after the last, {stop}.")
    if not isinstance(exclude, Iterable) or isinstance(exclude, str):
        raise FrozenropeError(f"exclude takes a list of years; write exclude=[{exclude}].")
    without = sorted({_year(year, known) for year in exclude} & set(range(start, stop + 1)))
    span = str(start) if start == stop else f"{start}-{stop}"
    span += f" without {listed(without)}" if without else ""
    in_years = pl.col("year").is_between(start, stop) & ~pl.col("year").is_in(without)

    present = _leagues(database.table("Teams").filter(in_years))
    asked = _asked(leagues, _leagues(database.table("Teams")))
    chosen = [league for league in present if league in asked]
    if not present:
        raise FrozenropeError(f"{span} leaves no season.")
    if not chosen:
        has = f"it has {listed(present, most=20)}"
        raise FrozenropeError(f"{span} has no league {listed(asked) or 'among those'}; {has}.")
    others = [league for league in present if league not in asked]
    example = f"leagues={others} or " if len(others) <= 3 else f"leagues={others[:1]}, say, or "
    note = f"Also played then: {listed(others, most=20)}. Ask with {example}leagues='all'."
    said = Provenance((f"{span}, {listed(chosen, most=20)}",))
    if others:
        said = Provenance(said.covers, (note,), elsewhere=note)
    return Coverage(in_years & pl.col("league").is_in(chosen), said)


def _year(year: object, known: range) -> int:
    if not isinstance(year, int | np.integer) or int(year) not in known:
        raise FrozenropeError(
            f"There is no season {year!r:.40}; give a year from {known[0]} to {known[-1]}."
        )
    return int(year)


def _leagues(teams: pl.DataFrame) -> list[str]:
    return sorted(teams["league"].drop_nulls().unique())


def _asked(leagues: Iterable[str] | None, known: list[str]) -> list[str]:
    if leagues is None:
        return list(WHOLE_LEAGUES)
    codes = [str(code).upper() for code in ([leagues] if isinstance(leagues, str) else leagues)]
    if unknown := [code for code in codes if code not in (*known, "ALL")]:
        raise FrozenropeError(
            f"There is no league {unknown[0]!r}; give 'all', or any of {listed(known, most=40)}."
        )
    return known if "ALL" in codes else codes
