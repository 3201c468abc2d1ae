"""What a model knows of window functions, so that no prediction depends on the rows beside it."""

from collections.abc import Iterator, Sequence

import polars as pl
import toolz
from attrs import evolve, frozen

from frozenrope.core import Value
from frozenrope.tables.expressions import (
    ONE_RECORD,
    Named,
    Node,
    Scope,
    UnfittedWindow,
    key_frame,
    unnamed,
    walk,
)
from frozenrope.tables.folds.moving import VALUE, Rank
from frozenrope.tables.folds.pairs import OfSide, unpaired
from frozenrope.tables.folds.reducers import ALWAYS
from frozenrope.tables.folds.windows import Lag, Over
from frozenrope.tables.rows import positions_in


@frozen(eq=False, repr=False)
class GroupFigures(Value):
    """Each group's figure in the fitted rows; or, of a rank, each value's in each group."""

    window: Node
    keys: pl.DataFrame
    figures: pl.Series

    def on_rows(self, scope: Scope) -> pl.Series | None:
        """Each row's figure, unless some row is of a group that was never fitted."""
        keys = _keys(self.window, scope)
        at = (
            _nearest(self.keys, keys)
            if isinstance(self.window, Rank)
            else positions_in(self.keys, keys)
        )
        has_keys = keys.select(pl.all_horizontal(pl.all().is_not_null())).to_series()
        return None if (at.is_null() & has_keys).any() else self.figures[at]


@frozen(eq=False, repr=False)
class FittedWindows(Value):
    """A window has the figure of a fitted group. Only a lag by value is computed on new rows."""

    groups: tuple[GroupFigures, ...] = ()
    allows_lags: bool = True

    def without_lags(self) -> "FittedWindows":
        return evolve(self, allows_lags=False) if self.allows_lags else self

    def knows(self, window: Node) -> bool:
        return any(known.window == window for known in self.groups)

    def values(self, window: Node, scope: Scope) -> pl.Series | None:
        for known in self.groups:
            if known.window == window and (found := known.on_rows(scope)) is not None:
                return found
        if not scope.has_rows or scope.rows.kind == ONE_RECORD or isinstance(window, OfSide):
            return None
        if isinstance(window, Lag) and self.allows_lags and window.goes_by_value(scope):
            return None
        raise UnfittedWindow


def fitted_windows(scope: Scope, *formulas: Node) -> FittedWindows:
    """What a model keeps of the windows in its terms."""
    found = _learned(scope, formulas, are_computed=True)
    return FittedWindows(tuple(toolz.unique(found, key=lambda known: known.window)))


def _learned(scope: Scope, formulas: Sequence[Node], are_computed: bool) -> Iterator[GroupFigures]:
    """A window inside a stat that was read from a column was computed on rows that are gone."""

    def is_stored(node: Node) -> bool:
        return scope.column_of(node) is not None

    roots = formulas if are_computed else ()
    computed = set(walk(*roots, stop=lambda node: node.is_of_a_model or is_stored(node)))
    for part in walk(*formulas, stop=lambda node: node.is_of_a_model or not node.has_windows):
        window = unnamed(part)
        is_known = isinstance(part, Named) and (part in computed or is_stored(part))
        if is_known and isinstance(window, Over | Rank):
            yield _figures(window, _keys(window, scope), scope.cells(part))
        elif isinstance(part, OfSide) and scope.rows.roles.single:
            yield from _learned(Scope(unpaired(scope.rows)[0]), [part.window], part in computed)


def _keys(window: Node, scope: Scope) -> pl.DataFrame:
    if isinstance(window, Rank):
        return window.keys_and_values(scope)
    return key_frame([ALWAYS, *window.operands[1:]], scope)


def _figures(window: Node, keys: pl.DataFrame, figures: pl.Series) -> GroupFigures:
    """A group that has several figures, as it may in stacked tables, has none."""
    seen = keys.with_columns(figure=figures).drop_nulls(keys.columns).unique()
    single = seen.filter(pl.struct(keys.columns).is_unique()).sort(keys.columns[::-1])
    return GroupFigures(window, single.drop("figure"), single["figure"])


def _nearest(fitted: pl.DataFrame, given: pl.DataFrame) -> pl.Series:
    """Where each row's value is closest to one that was fitted in its group."""
    groups = fitted.drop(VALUE).unique()
    ours, theirs = (
        pl.DataFrame(
            {
                "group": positions_in(groups, rows.drop(VALUE)).cast(pl.Int64),
                VALUE: rows[VALUE].to_physical().cast(pl.Float64),
            }
        )
        for rows in (given, fitted)
    )
    known = ours.with_row_index("row").drop_nulls().sort(VALUE)
    near = known.join_asof(
        theirs.with_row_index("at"),
        on=VALUE,
        by="group",
        strategy="nearest",
        check_sortedness=False,
    )
    unknown = pl.repeat(None, given.height, dtype=pl.get_index_type(), eager=True)
    return unknown.scatter(near["row"], near["at"])
