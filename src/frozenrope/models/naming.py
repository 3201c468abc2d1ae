"""The names that go with players' and franchises' ids."""

from collections.abc import Sequence
from typing import Never

import polars as pl

from frozenrope.core.errors import FrozenropeError
from frozenrope.models.levels import Cells
from frozenrope.tables.keys import as_strings
from frozenrope.tables.nodes import cells, column_node
from frozenrope.tables.people import plain_names
from frozenrope.tables.stat import Term
from frozenrope.tables.store import Store
from frozenrope.tables.table import Table


def names_of(
    table: Table[object], labels: Sequence[Term[Never]], keys: pl.DataFrame
) -> dict[str, pl.Series]:
    """A column of each key's latest name, if one of the labels says who a row is."""
    frame, roles = table._store.frame, table._store.roles
    who = roles.identity or next(iter(roles.ids), None)
    if not (who and roles.name) or any(label.name == "name" for label in labels):
        return {}
    ids = as_strings(frame[who])
    is_latest = ids.is_last_distinct() & ids.is_not_null()
    latest = ids.filter(is_latest), frame[roles.name].filter(is_latest)
    for label, each in zip(labels, keys, strict=True):
        if label.node == column_node(who):
            return {"name": as_strings(each).replace_strict(*latest, default=None)}
    return {}


def require_no_name_for_an_id(levels: Cells, given: Store, fitted: Table[object]) -> None:
    """A player's name, given for his id, would pass for a new level and predict as average."""
    label, ids = levels.labels[0], levels.keys.to_series()
    strangers = as_strings(cells(label.node, given)).filter(levels.are_strangers(given))
    for names in names_of(fitted, levels.labels, levels.keys).values():
        is_meant = plain_names(names).is_in(plain_names(strangers).implode())
        for key in ids.filter(is_meant)[:1]:
            raise FrozenropeError(f"{label.name} is an id, not a name; give {key!r}.")
