"""The names that go with players' and franchises' ids."""

from collections.abc import Sequence
from typing import Never

import polars as pl

from frozenrope.tables.keys import as_strings
from frozenrope.tables.nodes import column_node
from frozenrope.tables.stat import Term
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
