"""Innings are held as numbers, in which 6⅓ is 6.333… and never the 6.1 that it prints as."""

import math

import polars as pl

from frozenrope.core import FrozenropeError
from frozenrope.tables.rows.headings import is_innings


def as_innings(value: float) -> float:
    """The float that a table holds for so many innings. One that ends in .1 or .2 is refused."""
    if not math.isfinite(value):
        return value
    whole, tenths = divmod(round(10 * value), 10)
    if (
        value > 0
        and tenths in (1, 2)
        and math.isclose(10 * value, round(10 * value), rel_tol=1e-12)
    ):
        raise FrozenropeError(
            f"{value:g} innings could be a decimal or thirds; for {tenths} "
            f"{'out' if tenths == 1 else 'outs'} more than {whole}, write {whole} + {tenths}/3."
        )
    outs = round(3 * value)
    return outs / 3 if outs % 3 and math.isclose(3 * value, outs, rel_tol=1e-12) else value


def holds_thirds(cells: pl.Series) -> bool:
    """Whether a column is named as innings, and has some true thirds and no other fractions."""
    if not (cells.dtype.is_float() and is_innings(cells.name)):
        return False
    outs = 3 * cells
    return bool(((outs - outs.round()).abs() < 1e-9).all() and (cells % 1 != 0).any())
