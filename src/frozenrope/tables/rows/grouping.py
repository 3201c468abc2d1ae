"""Which rows share their keys."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from frozenrope.numeric import Indices
from frozenrope.tables.rows.cells import comparable


class Grouping(NamedTuple):
    """Rows, one group after another. Within a group they keep their order."""

    at: Indices
    sizes: Indices

    @property
    def starts(self) -> Indices:
        return np.cumsum(self.sizes) - self.sizes

    @property
    def firsts(self) -> Indices:
        """Each group's first row."""
        return self.at[self.starts]

    @property
    def groups(self) -> Indices:
        """The number of the group of each of `at`."""
        return np.repeat(np.arange(len(self.sizes)), self.sizes)

    @property
    def steps(self) -> Indices:
        """How many rows of its group come before each of `at`."""
        return ranges(np.zeros_like(self.sizes), self.sizes)

    @property
    def numbers(self) -> Indices:
        """The number of each row's group, in the rows' own order."""
        numbers = np.empty_like(self.at)
        numbers[self.at] = self.groups
        return numbers

    def by_appearance(self) -> "Grouping":
        """The same groups, in the order of their first rows."""
        order = np.argsort(self.firsts)
        return Grouping(self.at[ranges(self.starts[order], self.sizes[order])], self.sizes[order])


def ranges(starts: Indices, sizes: Indices) -> Indices:
    """So many numbers up from each start, end to end.

    >>> ranges(np.array([7, 2]), np.array([3, 2])).tolist()
    [7, 8, 9, 2, 3]
    """
    shifts = np.repeat(starts - (np.cumsum(sizes) - sizes), sizes)
    return np.asarray(np.arange(len(shifts)) + shifts)


def grouping_of(keys: Iterable[pl.Series]) -> Grouping:
    """The groups, in no special order. A missing key is a key like any other.

    Sorting the keys' hashes is the quickest way. If two keys then prove to have the same one,
    each row is coded by the first row that has its keys.
    """
    frame = pl.DataFrame([cells.alias(str(i)) for i, cells in enumerate(keys)])
    found = _by_codes(frame.hash_rows().to_numpy())
    firsts, numbers = (
        pl.Series(at).cast(pl.get_index_type()) for at in (found.firsts, found.numbers)
    )
    if all(cells[firsts][numbers].equals(cells) for cells in frame):
        return found
    codes = frame.with_row_index().select(pl.first("index").over(frame.columns)).to_series()
    return _by_codes(codes.to_numpy().astype(np.uint64))


def one_group(height: int) -> Grouping:
    return Grouping(np.arange(height), np.full(min(height, 1), height))


def _by_codes(codes: NDArray[np.uint64]) -> Grouping:
    """Each row's position is put below its code's low bits, so that one sort orders both."""
    bits = len(codes).bit_length()
    packed = (codes << bits) | np.arange(len(codes), dtype=np.uint64)
    packed.sort()
    at, in_order = packed & (2**bits - 1), packed >> bits
    ends = np.flatnonzero(np.append(in_order[1:] != in_order[:-1], len(codes) > 0)) + 1
    return Grouping(at.view(np.int64), np.diff(ends, prepend=0))


def positions_in(known: pl.DataFrame, keys: pl.DataFrame) -> pl.Series:
    """Where each row of keys is among the known ones, or null."""
    ours, numbered = map(pl.DataFrame, zip(*map(comparable, keys, known), strict=True))
    both = ours.join(numbered.with_row_index("\x00at"), ours.columns, "left", maintain_order="left")
    return both["\x00at"]
