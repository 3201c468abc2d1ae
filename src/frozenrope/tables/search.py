"""Finding one player or team by name."""

import re
import unicodedata
from collections.abc import Sequence

import polars as pl

from frozenrope.core.errors import FrozenropeError, listed, nearest
from frozenrope.tables.columns import YEAR_NAMES, among
from frozenrope.tables.kinds import name_column
from frozenrope.tables.printing import set_aside_lines
from frozenrope.tables.records import SetAside

ID_NAMES = ("player_id", "playerid", "team_id", "mlbamid", "idfg", "id")
SUFFIXES = {"jr", "sr", "ii", "iii"}


def rows_named(
    frame: pl.DataFrame, query: str, identity: str | None, set_aside: Sequence[SetAside]
) -> pl.Series:
    """Which rows are those of the one player or team that a name, part of one, or an id means."""
    name = name_column(frame)
    if name is None:
        raise FrozenropeError("This table has no column of names to search.")
    ids = frame[next(iter(among(ID_NAMES, frame.columns)), name)].cast(pl.String)
    who = frame[identity].cast(pl.String) if identity else ids.str.replace(r"^\d{4} ", "")
    names, wanted = frame[name].drop_nulls().unique(maintain_order=True), _words(query)
    words = {each: _words(each) for each in names}
    exact = [each for each in names if words[each] == wanted]
    partial = [each for each in names if wanted and set(wanted) <= set(words[each])]
    by_id = (ids == query) | (who == query)
    found = (by_id if by_id.any() else frame[name].is_in(exact or partial)).fill_null(False)
    if not found.any():
        if left_out := [
            each for each in set_aside if wanted and {*wanted} <= {*_words(each.label)}
        ]:
            raise FrozenropeError(" ".join(set_aside_lines(left_out)))
        raise FrozenropeError(f"Nobody here is called {query!r}. {nearest(query, names)}")

    years = [frame[each] for each in among(YEAR_NAMES, frame.columns)[:1]]
    hits = pl.DataFrame(
        [who, ids, frame[name], *years], schema=["who", "id", "name", "year"][: 3 + len(years)]
    ).filter(found)
    twins = bool(years) and hits.n_unique(["id", "year"]) > hits["year"].n_unique()
    if hits["who"].n_unique() > 1 or twins:
        candidates = [_described(rows) for rows in hits.partition_by("id")]
        raise FrozenropeError(
            f"{query!r} could be {listed(candidates, most=12)}; give a fuller name or an id."
        )
    return found


def _words(name: str) -> list[str]:
    letters = "".join(
        c for c in unicodedata.normalize("NFKD", name) if not unicodedata.combining(c)
    )
    words = re.findall(r"\w+", re.sub(r"[.'’]", "", letters.casefold()))
    return [word for word in words if word not in SUFFIXES]


def _described(rows: pl.DataFrame) -> str:
    years = rows["year"].drop_nulls().sort().to_list() if "year" in rows.columns else []
    span = "-".join(map(str, dict.fromkeys(years[:1] + years[-1:])))
    details = [each for each in (rows["id"][0], span) if each and each != rows["name"][0]]
    return f"{rows['name'][-1]} ({', '.join(details)})" if details else str(rows["name"][-1])
