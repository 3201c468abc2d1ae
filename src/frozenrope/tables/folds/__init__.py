"""The nodes that look at many rows: folds, and the window functions made of them."""

from frozenrope.tables.folds.groups import (
    Groups,
    grouped,
    merges,
    reducers_of,
    restricted,
    summed_rows,
)
from frozenrope.tables.folds.learned import FittedWindows, fitted_windows
from frozenrope.tables.folds.lineage import may_leak, numerators, of_side, uses_of
from frozenrope.tables.folds.moving import Moving, Position, Rank, RowNumber
from frozenrope.tables.folds.pairs import SIDES, Side, off_side, on_side
from frozenrope.tables.folds.rates import pooled
from frozenrope.tables.folds.reducers import (
    ALWAYS,
    AtEnd,
    Average,
    Count,
    Deviation,
    Distinct,
    Extreme,
    KnownRows,
    Lifted,
    Quantile,
    Reducer,
    Total,
)
from frozenrope.tables.folds.results import Applied, OfLabel, Refused, Stored, pair, results_of
from frozenrope.tables.folds.stints import (
    Split,
    also_in,
    looks_inside,
    split,
    split_keys,
    with_part_values,
)
from frozenrope.tables.folds.stored import origins_of, with_stored, with_windows_stored
from frozenrope.tables.folds.windows import Gaps, Lag, Over

__all__ = [
    "ALWAYS",
    "SIDES",
    "Applied",
    "AtEnd",
    "Average",
    "Count",
    "Deviation",
    "Distinct",
    "Extreme",
    "FittedWindows",
    "Gaps",
    "Groups",
    "KnownRows",
    "Lag",
    "Lifted",
    "Moving",
    "OfLabel",
    "Over",
    "Position",
    "Quantile",
    "Rank",
    "Reducer",
    "Refused",
    "RowNumber",
    "Side",
    "Split",
    "Stored",
    "Total",
    "also_in",
    "fitted_windows",
    "grouped",
    "looks_inside",
    "may_leak",
    "merges",
    "numerators",
    "of_side",
    "off_side",
    "on_side",
    "origins_of",
    "pair",
    "pooled",
    "reducers_of",
    "restricted",
    "results_of",
    "split",
    "split_keys",
    "summed_rows",
    "uses_of",
    "with_part_values",
    "with_stored",
    "with_windows_stored",
]
