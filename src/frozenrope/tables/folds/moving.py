"""Window functions of a row's place among the others: ranks, and folds that move along."""

from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl
from attrs import frozen

from frozenrope.tables.expressions import Node, Scope, key_frame, require_unambiguous, to_rank
from frozenrope.tables.folds.groups import reducers_of
from frozenrope.tables.folds.reducers import (
    ALWAYS,
    AtEnd,
    Average,
    Distinct,
    Lifted,
    Reducer,
    Total,
)
from frozenrope.tables.folds.windows import Ordered, Ordering, Window
from frozenrope.tables.rows import Grouping, grouping_of, ranges

VALUE = "value"
MOST_COPIED = 2**21  # rows


@frozen(eq=False, repr=False)
class Rank(Window):
    """Of its first operand, among the known rows that share the others. Ties share the best."""

    descending: bool
    as_percentile: bool = False

    def cells(self, scope: Scope) -> pl.Series:
        require_unambiguous(scope, self.operands[0])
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
        if isinstance(reducer, AtEnd):
            return _at_end(reducer, samples, rows.series, width)
        if isinstance(reducer, Average) and samples[0].has_nulls():
            # As weights of 0. Polars goes through the whole of every window that has a null.
            weights = samples[1] if len(samples) > 1 else samples[0].is_not_null().cast(pl.Float64)
            samples = [samples[0].fill_null(0), weights.fill_null(0)]
        frame = pl.DataFrame({f"sample {i}": each for i, each in enumerate(samples)})
        named = [
            e.alias(str(i)) for i, e in enumerate(reducer.state([*map(pl.col, frame.columns)]))
        ]
        if isinstance(reducer, Lifted):
            copies = _copied_windows(frame, rows.series, width)
            states = (each.group_by("window", maintain_order=True).agg(named) for each in copies)
            parts = [reducer.result(each.get_columns()[1:]) for each in states]
            if all(part.dtype == pl.Float64 for part in parts):
                return pl.concat(parts)
            return pl.Series([result for part in parts for result in part], dtype=pl.Object)
        figures = reducer.result(_in_windows(frame, named, rows.series, width).get_columns())
        if self.width is None or not isinstance(reducer, Total | Average):
            return figures
        return _without_residue(figures, frame, isinstance(reducer, Average), rows.series, width)


def _in_windows(
    frame: pl.DataFrame, figures: Sequence[pl.Expr], series: Grouping, width: int
) -> pl.DataFrame:
    # A gap in the index between one series and the next keeps any window from crossing.
    index = pl.Series("window", np.arange(len(series.at)) + width * series.groups)
    return (
        pl.DataFrame([*frame, index])
        .rolling("window", period=f"{width}i")
        .agg(figures)
        .drop("window")
    )


def _without_residue(
    figures: pl.Series, samples: pl.DataFrame, is_an_average: bool, series: Grouping, width: int
) -> pl.Series:
    """Polars subtracts the rows that leave a window, so a sum of zeros can come to 1e-17."""
    largest = [pl.col(name).abs().max() for name in samples.columns[: 1 + is_an_average]]
    values, *weights = _in_windows(samples, largest, series, width)
    figures = (0 * figures.abs()).zip_with((values == 0).fill_null(False), figures)
    return figures.set((weights[0] > 0).fill_null(False).not_(), None) if weights else figures


def _at_end(end: AtEnd, samples: Sequence[pl.Series], series: Grouping, width: int) -> pl.Series:
    """The value is that of the known row which ranks lowest, or highest."""
    values, *order = samples
    at = pl.int_range(len(values), dtype=pl.get_index_type(), eager=True)
    at = pl.select(pl.lit(at).sort_by(order, maintain_order=True)).to_series() if order else at
    ranks = at.arg_sort().set(values.is_null(), None).to_frame("rank")
    best = pl.max("rank") if end.is_last else pl.min("rank")
    return values[at][_in_windows(ranks, [best], series, width).to_series()]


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
