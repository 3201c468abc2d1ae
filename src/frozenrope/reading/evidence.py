"""What a column's cells show of it. Evidence adds up, so batches and files change no verdict."""

from collections.abc import Mapping
from enum import Enum, auto

import numpy as np
import polars as pl
from attrs import field, frozen

from frozenrope.numeric.inputs import Array, Indices, Mask
from frozenrope.reading.parts import Part

ENOUGH_THIRDS = 8  # different values, which chance would give once in 100,000 columns
MOST_EXCEPTIONS = 3


class Sign(Enum):
    """What a cell can be evidence of."""

    NUMBER = auto()
    WORD = auto()
    TRUTH = auto()
    DAY = auto()
    MOMENT = auto()
    ZONED = auto()
    CLOCK = auto()
    SPELLED_DAY = auto()  # a date that is not written as 2024-07-01; it is also a word
    DAY_FIRST = auto()
    MONTH_FIRST = auto()
    EITHER_ORDER = auto()  # such as 7/1/2024
    LEAGUE = auto()
    DISGUISED = auto()  # a word that Python would take for a number
    NOT_WHOLE = auto()
    NOT_PLAIN = auto()  # a number that Python would not read as it stands
    CODE = auto()  # digits that a number would not keep, as in 007 or a long id
    POINT = auto()
    COMMA = auto()
    EITHER_MARK = auto()
    HAS_COMMA = auto()
    OF_POINTS_FILE = auto()  # it is in a file whose format shows that a point is decimal
    OF_OTHER_FILE = auto()
    PERCENT = auto()
    NO_PERCENT = auto()
    UNPADDED = auto()  # a number that is not as Excel's accounting format pads one
    THIRD = auto()  # it ends in .1 or .2
    NO_THIRD = auto()  # it has a fraction that no innings could
    TRUE_THIRD = auto()
    PARSED = auto()  # it came as a number, from text that is no longer at hand
    UNTIDY = auto()


@frozen
class Seen:
    count: int
    place: str  # of the first such cell
    text: str


@frozen
class Evidence:
    """A monoid under `+`, whose identity is `Evidence()`."""

    seen: Mapping[Sign, Seen] = field(factory=dict)
    thirds: frozenset[float] = frozenset()  # a few of the values that end in .1 and .2
    dtypes: frozenset[pl.DataType] = frozenset()
    # Of each time, in hours east of UTC: its offset, and the least one that keeps its day.
    offsets: frozenset[tuple[int, int]] = frozenset()

    def __add__(self, other: "Evidence") -> "Evidence":
        firsts = {**other.seen, **self.seen}
        seen = {s: Seen(self[s] + other[s], first.place, first.text) for s, first in firsts.items()}
        return Evidence(
            seen,
            self.thirds | other.thirds,
            self.dtypes | other.dtypes,
            self.offsets | other.offsets,
        )

    def __getitem__(self, sign: Sign) -> int:
        return self.seen[sign].count if sign in self.seen else 0


def kind_of_file(part: Part) -> Sign:
    return Sign.OF_POINTS_FILE if part.writes_points else Sign.OF_OTHER_FILE


@np.errstate(invalid="ignore")  # a blank or an infinity has no fraction
def ends_in_a_third(values: pl.Series) -> Mask:
    """Which values are not negative and end in .1 or .2, allowing for single precision."""
    x = values.cast(pl.Float64).to_numpy()
    tenths = (x - np.floor(x)) * 10
    slack = 1e-6 * abs(x) + 1e-6 if values.dtype == pl.Float32 else 1e-9
    return np.asarray(((abs(tenths - 1) < slack) | (abs(tenths - 2) < slack)) & (x > 0))


@np.errstate(invalid="ignore")
def signs_of_fractions(values: pl.Series) -> dict[Sign, Indices]:
    """Where each sign is shown. A whole number that is not negative shows none."""
    every = values.to_numpy()
    at = np.flatnonzero(((every > np.floor(every)) | (every < 0)) & np.isfinite(every))
    is_third = ends_in_a_third(pl.Series(every[at]))
    is_true_third = abs(abs(every[at] % 1 - 0.5) - 1 / 6) < 0.004
    is_other = ~is_third & ~is_true_third
    return {
        Sign.THIRD: at[is_third],
        Sign.TRUE_THIRD: at[is_true_third],
        Sign.NO_THIRD: at[is_other],
    }


def few_of(thirds: Array) -> frozenset[float]:
    """Enough different values of each kind, .1 and .2, to show that a column is of innings."""
    distinct = np.unique(thirds)
    is_one = distinct % 1 < 0.15
    return frozenset(
        np.r_[distinct[is_one][:ENOUGH_THIRDS], distinct[~is_one][:ENOUGH_THIRDS]].tolist()
    )
