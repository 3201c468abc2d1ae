"""Gathering each column's evidence from some of its rows."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from frozenrope.reading.cells import (
    CLOCK,
    DAY,
    MOMENT,
    NO_NUMBER,
    NO_TEXT,
    NOUGHT,
    ZONED,
    DecimalMark,
    as_number,
    thirds_as_decimals,
    tidied,
)
from frozenrope.reading.dates import SPELLED_DAY, as_days
from frozenrope.reading.evidence import (
    MOST_EXCEPTIONS,
    Evidence,
    Seen,
    Sign,
    few_of,
    kind_of_file,
    signs_of_fractions,
)
from frozenrope.reading.parts import Part
from frozenrope.reading.roles import is_innings

HEAD = 200
FIGURE = r"^[^a-df-zA-DF-SU-Y]*[\d⅓⅔$€£][^a-df-zA-DF-SU-Y]*$"  # its letters may be e, E, T and Z


def surveyed(part: Part, names: Sequence[str], mark: DecimalMark | None) -> dict[str, Evidence]:
    """The evidence of some columns. `mark` is the decimal mark that the user gave, if any."""
    filled = [cells for cells in map(part.frame.get_column, names) if cells.count()]
    texts = [cells for cells in filled if cells.dtype == pl.String]
    found: dict[str, Evidence] = defaultdict(Evidence)
    for name, evidence in _of_texts(texts, part, mark) if texts else ():
        found[name] += evidence
    for cells in filled:
        own = found[cells.name] if cells.dtype == pl.String else _of_typed(cells, part)
        found[cells.name] = own + Evidence(dtypes=frozenset([cells.dtype]))
    return {name: found[name] for name in names}


def _of_typed(cells: pl.Series, part: Part) -> Evidence:
    first = 0 if cells[0] is not None else int(cells.is_not_null().arg_max() or 0)
    every = Seen(cells.count(), part.place(first), str(cells[first]))
    if not cells.dtype.is_numeric():
        kinds = {pl.Boolean: Sign.TRUTH, pl.Date: Sign.DAY, pl.Datetime: Sign.MOMENT}
        return Evidence({kinds.get(type(cells.dtype), Sign.WORD): every})
    signs = [Sign.NUMBER, Sign.UNPADDED, *([Sign.PARSED] if part.was_text else [])]
    if cells[first] or (cells != 0).any():
        signs.append(Sign.NO_PERCENT)
    if not cells.dtype.is_float():
        return Evidence(dict.fromkeys(signs, every))
    signs += [Sign.NOT_WHOLE, *([Sign.POINT, kind_of_file(part)] if part.was_text else [])]
    return Evidence(dict.fromkeys(signs, every)) + _of_fractions(cells, part)


def _of_fractions(values: pl.Series, part: Part) -> Evidence:
    # More exceptions than a few settle the matter, unless the name says that these are innings.
    shown = signs_of_fractions(values.head(HEAD))
    if is_innings(values.name) or len(shown[Sign.NO_THIRD]) <= MOST_EXCEPTIONS:
        shown = signs_of_fractions(values)
    firsts = {sign: int(at[0]) for sign, at in shown.items() if len(at)}
    seen = {s: Seen(len(shown[s]), part.place(at), str(values[at])) for s, at in firsts.items()}
    return Evidence(seen, few_of(values.gather(shown[Sign.THIRD]).to_numpy()))


def _of_texts(
    texts: Sequence[pl.Series], part: Part, mark: DecimalMark | None
) -> Iterator[tuple[str, Evidence]]:
    """Each different cell is looked at once, and those of all the columns together."""
    distinct = pl.concat(map(_distinct, texts)).collect().sort("at")
    tidy = tidied(distinct["raw"])
    distinct, has_digit = distinct.with_columns(tidy=tidy), tidy.str.contains(FIGURE)
    lower = tidy.str.to_lowercase()
    is_truth = lower.is_in(["true", "false"])
    signs = {
        Sign.TRUTH: is_truth,
        Sign.WORD: ~has_digit & ~lower.is_in(NO_NUMBER) & ~is_truth,
        Sign.LEAGUE: tidy.is_in(["AL", "NL"]),
        Sign.UNTIDY: (tidy != distinct["raw"]) | tidy.is_in(NO_TEXT) | tidy.str.starts_with("'"),
    }
    yield from _of_figures(distinct.filter(has_digit), part, mark)
    yield from _of_spelled_days(distinct.filter(tidy.str.contains(SPELLED_DAY)), part)
    for sign, shows in signs.items():
        yield from _tallied(distinct, shows, sign, part)


def _distinct(cells: pl.Series) -> pl.LazyFrame:
    """Each different cell, with where it is first and how often."""
    groups = cells.to_frame("raw").lazy().with_row_index("at").drop_nulls().group_by("raw")
    return groups.agg(pl.col("at").min(), pl.len()).with_columns(column=pl.lit(cells.name))


def _tallied(
    distinct: pl.DataFrame, shows: pl.Series, sign: Sign, part: Part
) -> Iterator[tuple[str, Evidence]]:
    if not shows.any():
        return
    firsts = pl.col("at", "tidy").first()
    tallies = distinct.filter(shows).group_by("column").agg(pl.col("len").sum(), firsts)
    for name, count, at, text in tallies.rows():
        yield name, Evidence({sign: Seen(count, part.place(at), text)})


def _of_spelled_days(distinct: pl.DataFrame, part: Part) -> Iterator[tuple[str, Evidence]]:
    if distinct.is_empty():
        return
    day_first, month_first = (as_days(distinct["tidy"], order) for order in (True, False))
    signs = {
        Sign.SPELLED_DAY: day_first.is_not_null() | month_first.is_not_null(),
        Sign.DAY_FIRST: day_first.is_not_null() & month_first.is_null(),
        Sign.MONTH_FIRST: month_first.is_not_null() & day_first.is_null(),
        Sign.EITHER_ORDER: day_first != month_first,
    }
    for sign, shows in signs.items():
        yield from _tallied(distinct, shows, sign, part)


def _of_figures(
    figures: pl.DataFrame, part: Part, mark: DecimalMark | None
) -> Iterator[tuple[str, Evidence]]:
    if figures.is_empty():
        return
    signs, values = _signs_of_figures(figures["raw"], figures["tidy"], part, mark)
    positions = np.arange(figures.height)
    signs |= {s: pl.Series(np.isin(positions, at)) for s, at in signs_of_fractions(values).items()}
    for sign, shows in signs.items():
        yield from _tallied(figures, shows, sign, part)
    for (name,), rows in (
        figures.with_columns(x=values).filter(signs[Sign.THIRD]).group_by("column")
    ):
        yield name, Evidence(thirds=few_of(rows["x"].to_numpy()))
    for (name,), rows in figures.filter(signs[Sign.ZONED]).group_by("column"):
        yield name, Evidence(offsets=frozenset(map(_offsets, rows["tidy"])))


def _offsets(moment: str) -> tuple[int, int]:
    hours = int(moment[11:13]) + int(moment[14:16]) / 60
    zone = re.search(r"([-+]\d\d):?(\d\d)$", moment)
    offset = 0 if zone is None else int(zone[1]) + math.copysign(int(zone[2]) / 60, float(zone[1]))
    return math.floor(offset), math.ceil(offset - hours)


def _signs_of_figures(
    raw: pl.Series, tidy: pl.Series, part: Part, mark: DecimalMark | None
) -> tuple[dict[Sign, pl.Series], pl.Series]:
    """The signs that each cell with a digit in it shows, and its value if that may be innings."""
    point, comma = as_number(tidy, mark or "."), as_number(tidy, mark or ",")
    plain = point.fill_null(comma).fill_null(thirds_as_decimals(tidy))
    values, is_number = plain.cast(pl.Float64), plain.is_not_null()
    is_either, is_percent = (point != comma).fill_null(False), is_number & tidy.str.contains("%")
    shows_point = point.is_not_null() & comma.is_null()
    if part.is_grid:
        shows_point |= is_either & tidy.str.contains(".", literal=True)
    times = {Sign.DAY: DAY, Sign.MOMENT: MOMENT, Sign.ZONED: ZONED, Sign.CLOCK: CLOCK}
    # What only looks like a date, such as 2024-13-45, is a word.
    is_real = tidy.str.head(10).str.to_date("%F", strict=False).is_not_null()
    is_real |= tidy.str.contains(CLOCK)
    signs = {sign: tidy.str.contains(pattern) & is_real for sign, pattern in times.items()}
    is_nought = tidy.str.contains(NOUGHT)
    signs |= {
        Sign.NUMBER: is_number | is_nought,
        Sign.WORD: ~pl.select(pl.any_horizontal(is_number, is_nought, *signs.values())).to_series(),
        Sign.DISGUISED: ~is_number
        & tidy.str.strip_prefix("'").cast(pl.Float64, strict=False).is_not_null(),
        Sign.NOT_WHOLE: is_number & ~is_either & ~plain.str.contains(r"^[-+]?\d+$"),
        Sign.NOT_PLAIN: is_number & ((plain != tidy) | is_either),
        Sign.CODE: tidy.str.contains(r"^(0\d+|-?\d{19,})$")
        & (tidy.str.starts_with("0") | tidy.cast(pl.Int64, strict=False).is_null()),
        Sign.POINT: shows_point,
        Sign.COMMA: comma.is_not_null() & point.is_null(),
        Sign.EITHER_MARK: is_either,
        Sign.HAS_COMMA: is_number & tidy.str.contains(",", literal=True),
        kind_of_file(part): is_number & tidy.str.contains("[.,]"),
        Sign.PERCENT: is_percent,
        Sign.NO_PERCENT: ~is_percent & (values != 0),
        Sign.UNPADDED: is_number & ~raw.str.contains(r"(\S |\))$"),
    }
    # An exponent is how `write_table` says that 6.1 is only 6.1.
    is_innings_like = ~is_either & ~is_percent & ~tidy.str.contains("[eE$€£]")
    return signs, values.set(~is_innings_like, None)
