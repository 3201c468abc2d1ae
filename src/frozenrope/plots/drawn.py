"""The rows of a table that a chart shows, and what to call them."""

from collections.abc import Sequence
from typing import Never

import numpy as np

from frozenrope.core.display import Style
from frozenrope.core.errors import FrozenropeError
from frozenrope.models.arguments import AnyTable, AnyTerm, in_memory, rows_of
from frozenrope.numeric.inputs import Array
from frozenrope.plots.layers import Axis
from frozenrope.tables.grouping import ready_to_group
from frozenrope.tables.nodes import numbers
from frozenrope.tables.stat import Term
from frozenrope.tables.terms import Expression

LARGEST_RATE = 1.5


def drawn_rows(
    data: object,
    figures: Sequence[AnyTerm],
    keys: Sequence[AnyTerm] = (),
    others: Sequence[AnyTerm] = (),
) -> AnyTable:
    """The rows that have all of the figures, with each season counted once."""
    nodes = [term.node for term in (*figures, *keys, *others)]
    table = in_memory(rows_of(data, nodes), nodes)
    store, _ = ready_to_group(table._store, [key.node for key in keys], nodes)
    is_known = np.all([~np.isnan(numbers(term.node, store)) for term in figures], axis=0)
    if not is_known.any():
        raise FrozenropeError("There is nothing to draw: no row has all of those values.")
    return table._narrowed(store.take(is_known), "drawn")


def figures_of(term: Term[Never], table: AnyTable) -> Array:
    return numbers(term.node, table._store).copy()


def axis_of(
    term: Expression[Never], values: Array | None = None, table: AnyTable | None = None
) -> Axis:
    """An axis for a stat. A column is written as its table prints it."""
    styles: dict[str, Style] = {each.name: each.style for each in table.featured} if table else {}
    style = styles.get(term.name, term.style) if term.style == "general" else term.style
    if style == "general" and values is not None and _look_like_rates(values):
        style = "rate"
    return Axis(term.name, style)


def short_names(labels: Sequence[str]) -> tuple[str, ...]:
    """Rows' labels, without a year that they all start with."""
    years = {label[:5] for label in labels}
    is_one_year = len(years) == 1 and next(iter(years)).endswith(" ") and labels[0][:4].isdigit()
    return tuple(label[5:] if is_one_year else label for label in labels)


def _look_like_rates(values: Array) -> bool:
    are_small = bool(((values >= 0) & (values < LARGEST_RATE)).all())
    return (
        are_small
        and np.array_equal(values.round(3), values)
        and not np.array_equal(values.round(2), values)
    )
