"""Window functions of a row's place among the others: ranks, and folds that move along."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import polars as pl
from attrs import frozen

from frozenrope.numeric import Array
from frozenrope.tables.expressions import Node, Scope, to_rank
from frozenrope.tables.folds.groups import key_frame, reducers_of
from frozenrope.tables.folds.reducers import ALWAYS, Distinct, Lifted, Reducer, Sweeping
from frozenrope.tables.folds.stints import require_unambiguous
from frozenrope.tables.folds.windows import VALUE, GroupFigures, Ordered, Ordering, Window
from frozenrope.tables.rows import EXACT, Grouping, grouping_of, positions_in, ranges

MOST_COPIED = 2**21  # rows
SWEEPS = {"sum": np.add, "min": np.fmin, "max": np.fmax}


@frozen(eq=False, repr=False)
class Rank(Window):
    """Of its first operand, among the known rows that share the others. Ties share the best."""

    descending: bool
    as_percentile: bool = False

    def cells(self, scope: Scope) -> pl.Series:
        require_unambiguous(scope, *self.operands)
        frame, value = self.keys_and_values(scope), pl.col(VALUE)
        keys, figure = (
            frame.columns[:-1],
            value.rank("min", descending=self.descending).cast(pl.Int64),
        )
        if self.as_percentile:
            figure = 100 * (figure - 1) / (value.count().cast(pl.Int64) - 1)
        has_keys = pl.all_horizontal(pl.col(keys).is_not_null())
        return frame.select(pl.when(has_keys).then(figure.over(keys))).to_series()

    def keys_and_values(self, scope: Scope) -> pl.DataFrame:
        stat, *keys = self.operands
        return key_frame(keys or [ALWAYS], scope).with_columns(to_rank(stat, scope).alias(VALUE))

    def learned(self, scope: Scope) -> "GroupRanks":
        seen = self.keys_and_values(scope).with_columns(figure=scope.cells(self)).drop_nulls()
        seen = seen.unique(seen.columns[:-1], keep="first").sort(VALUE, *seen.columns[:-2])
        return GroupRanks(self, seen.drop("figure"), seen["figure"])


@frozen(eq=False, repr=False)
class GroupRanks(GroupFigures):
    """What a model keeps of a rank. A new value gets that of the nearest one in its group."""

    def found(self, scope: Scope) -> tuple[pl.Series, pl.DataFrame]:
        assert isinstance(self.window, Rank)  # only a rank makes one
        given, fitted = self.window.keys_and_values(scope), self.keys
        groups = fitted.drop(VALUE).unique()
        ours, theirs = (
            pl.DataFrame(
                {
                    "group": positions_in(groups, e.drop(VALUE)).cast(pl.Int64),
                    VALUE: e[VALUE].to_physical().cast(pl.Float64),
                }
            )
            for e in (given, fitted)
        )
        known = ours.with_row_index("row").drop_nulls().sort(VALUE)
        near = known.join_asof(
            theirs.with_row_index("at"),
            on=VALUE,
            by="group",
            strategy="nearest",
            check_sortedness=False,
        )
        return pl.repeat(None, scope.height, dtype=pl.UInt32, eager=True).scatter(
            near["row"], near["at"]
        ), given


@frozen(eq=False, repr=False)
class Position(Window):
    """Where each row is in its table."""

    def cells(self, scope: Scope) -> pl.Series:
        return scope.rows.positions


@frozen(eq=False, repr=False)
class RowNumber(Ordered):
    def cells(self, scope: Scope) -> pl.Series:
        rows = self.ordering(scope)
        return rows.on_rows(pl.Series(rows.series.steps + 1))


@frozen(eq=False, repr=False)
class Moving(Ordered):
    """A fold of each row and the `width` − 1 before it; or, with no width, of all so far."""

    width: int | None

    def cells(self, scope: Scope) -> pl.Series:
        fold, width = self.operands[0], self.width
        rows = self.ordering(scope) if width is None else self.strict_ordering(scope, "rolling")
        reducers = reducers_of(fold)
        require_unambiguous(scope, *(node for each in reducers for node in each.operands))
        results: dict[Node, pl.Series] = {e: self._results(e, scope, rows) for e in reducers}
        figures = Scope(len(rows.at), results).cells(fold)
        if width is None:
            return rows.on_rows(rows.through_ties(figures))
        return rows.on_rows(
            figures.zip_with(pl.Series(rows.series.steps >= width - 1), figures.clear(len(figures)))
        )

    def _results(self, reducer: Reducer, scope: Scope, rows: Ordering) -> pl.Series:
        samples = [each[rows.at] for each in reducer.samples(scope)[0]]
        width = min(self.width or scope.height, scope.height) or 1
        if isinstance(reducer, Distinct):
            return _distinct(samples[0], rows.series, width)
        sweep = (
            partial(_running, rows.series) if self.width is None else partial(_rolling, self.width)
        )
        if (state := reducer.swept(samples, len(rows.at), sweep)) is not None:
            return reducer.result(state)
        frame = pl.DataFrame({f"sample {i}": each for i, each in enumerate(samples)})
        named = [
            e.alias(str(i)) for i, e in enumerate(reducer.state([*map(pl.col, frame.columns)]))
        ]
        if isinstance(reducer, Lifted):
            copies = _copied_windows(frame, rows.series, width)
            states = (each.group_by("window", maintain_order=True).agg(named) for each in copies)
            return pl.concat(reducer.result(each.get_columns()[1:]) for each in states)
        # A gap in the index between one series and the next keeps any window from crossing.
        index = pl.Series("window", np.arange(frame.height) + width * rows.series.groups)
        windows = frame.hstack([index]).rolling("window", period=f"{width}i")
        return reducer.result(windows.agg(named).get_columns()[1:])


def _distinct(values: pl.Series, series: Grouping, width: int) -> pl.Series:
    """A value counts from its row until it leaves the window, or comes again."""
    n, is_known = len(values), values.is_not_null().to_numpy()
    ends = np.minimum(np.arange(n) + width, np.repeat(series.starts + series.sizes, series.sizes))
    alike = grouping_of([pl.Series(series.groups), values])
    again = np.flatnonzero(alike.steps)
    ends[alike.at[again - 1]] = np.minimum(ends[alike.at[again - 1]], alike.at[again])
    changes = is_known - np.bincount(ends[is_known], minlength=n + 1)[:n]
    return pl.Series(np.cumsum(changes), dtype=pl.Float64)


def _copied_windows(frame: pl.DataFrame, series: Grouping, width: int) -> Iterator[pl.DataFrame]:
    """The rows of each row's window, a few at a time, since together they may not fit in memory."""
    sizes = np.minimum(series.steps + 1, width)
    cuts = np.flatnonzero(np.diff(np.cumsum(sizes) // MOST_COPIED)) + 1
    for ends in np.split(np.arange(frame.height), cuts):
        window = pl.Series("window", np.repeat(ends, sizes[ends])).set_sorted()
        yield frame[ranges(ends + 1 - sizes[ends], sizes[ends])].hstack([window])


def _running(rows: Grouping, values: Array, how: Sweeping) -> Array:
    if how == "sum" and (values == np.rint(values)).all() and abs(values).sum() < EXACT:
        totals = np.cumsum(values)  # whole numbers add with no rounding, so one pass will do
        return np.asarray(totals - np.repeat((totals - values)[rows.starts], rows.sizes))
    cells = pl.first() if how == "sum" else pl.first().fill_nan(None)
    swept = {"sum": cells.cum_sum(), "min": cells.cum_min(), "max": cells.cum_max()}[how]
    frame = pl.DataFrame({"values": values, "series": pl.Series(rows.groups).set_sorted()})
    filled = swept if how == "sum" else swept.forward_fill()
    return frame.select(filled.over("series")).to_series().to_numpy()


def _rolling(width: int, values: Array, how: Sweeping) -> Array:
    """A window is the end of one block of its width and the start of the next.

    So the time is in proportion to the rows, and no value is ever added and then taken away again.
    """
    combine, n, width = SWEEPS[how], len(values), max(min(width, len(values)), 1)
    blocks = np.pad(values, (0, -n % width)).reshape(-1, width)
    starts = combine.accumulate(blocks, axis=1)
    ends = combine.accumulate(blocks[:, ::-1], axis=1)[:, ::-1]
    starts[1:, :-1] = combine(starts[1:, :-1], ends[:-1, 1:])
    return np.asarray(starts.ravel()[:n])
