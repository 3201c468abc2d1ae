"""Keys, as they are to be sorted and grouped."""

from collections.abc import Sequence

import polars as pl

from frozenrope.core import FrozenropeError
from frozenrope.tables.expressions.nodes import ColumnNode, Node, Scope, column_node, mixed_keys
from frozenrope.tables.rows import Roles, orderable

MONTH = (
    r"(?i:jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(t|tember)?"
    r"|oct(ober)?|(nov|dec)(ember)?)\b"
)
# Such as 7/1/2024, 7/1, 1-Jul, Jul 1 and Monday, July 1.
UNCLEAR_DATE = rf"^(\d\d?([-/. ]\w+[-/. ]\d+|/\d\d?$|[- ]{MONTH})|([A-Za-z]+,? )?{MONTH}\.?\s\d)"


def sortable(key: Node, scope: Scope, is_a_label: bool = False) -> pl.Series:
    """A column that holds numbers or dates as text sorts as numbers, or else names its bad cell."""
    values = scope.keys(key)
    if values.dtype != pl.String or not isinstance(key, ColumnNode):
        return values
    if long_ids := orderable(values, values):
        return long_ids[0]
    if not is_a_label and 2 * values.str.contains(UNCLEAR_DATE).sum() > values.count():
        raise _unsortable(values)
    is_castable = values.cast(pl.Float64, strict=False).count() == values.count()
    is_mostly_figures = 2 * values.str.contains(r"^[\W\d]+$").sum() >= values.count()
    is_numeric = is_castable or (is_mostly_figures and values.name in scope.rows.faults)
    return scope.rows.numeric(values.name) if is_numeric and not is_a_label else values


def order_key(key: Node, scope: Scope) -> pl.Series:
    """A key that says which rows come before which."""
    cells = sortable(key, scope)
    if cells.dtype == pl.String and cells.str.contains(UNCLEAR_DATE).any():
        raise _unsortable(cells)
    if not cells.dtype.is_numeric():  # rows that span years are in the order of their first
        require_unambiguous(scope, key)
    return cells


def _unsortable(days: pl.Series) -> FrozenropeError:
    day = days.filter(days.str.contains(UNCLEAR_DATE))[0]
    return FrozenropeError(
        f"{day!r} is text, and would sort wrongly; write dates as 2024-07-01. "
        "For alphabetical order in sort_by, write category(...)."
    )


def require_unambiguous(scope: Scope, *nodes: Node) -> None:
    """Refuse a column as a key, if a row spans several of its values.

    A column alone can be shown as it is written. Any formula of it is checked when it is computed.
    """
    for node in nodes:
        is_a_column = isinstance(node, ColumnNode) and scope.has_rows and node not in scope.given
        if is_a_column and (keys := mixed_keys(node, scope.rows)):
            scope.agreed(node, keys)


def key_frame(keys: Sequence[Node], scope: Scope) -> pl.DataFrame:
    return pl.DataFrame([key_cells(key, scope).alias(f"key {i}") for i, key in enumerate(keys)])


def key_cells(key: Node, scope: Scope) -> pl.Series:
    """Two people of one name are two groups, and the name of each is followed by the id."""
    require_unambiguous(scope, key)
    roles = scope.rows.roles if scope.has_rows else Roles()
    name, person = roles.name, roles.person
    if not (name and person and person == roles.identity and key == column_node(name)):
        return scope.keys(key)
    is_shared = pl.col(person).n_unique().over(name) > 1
    apart = pl.when(is_shared).then(pl.format("{} ({})", name, person)).otherwise(name)
    return scope.rows.frame.select(apart).to_series()


def to_rank(stat: Node, scope: Scope) -> pl.Series:
    """Dates and whole numbers as they are, and anything else as numbers."""
    cells = scope.keys(stat)
    if cells.dtype == pl.Enum:
        return cells.to_physical()
    is_exact = cells.dtype.is_temporal() or cells.dtype.is_numeric()
    return cells if is_exact else pl.Series(scope.numbers(stat), nan_to_null=True)
