"""Reading a column that the user has said holds dates, however they are written.

Polars does the parsing. What is done here is to take off what it can't read, such as a weekday or
a time, and to supply a year that is missing or has two digits. The column is then parsed once with
the day first and once with the month first, and is refused if both readings fit and they differ.
"""

from datetime import date

import polars as pl

from frozenrope.core import FrozenropeError
from frozenrope.reading.formats.cells import DOTTED_DATE, EUROPEAN_DATE, parse_non_iso_dates
from frozenrope.tables.rows import as_strings

WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
WEEKDAY = rf"\b({'|'.join(WEEKDAYS)})[a-z]*\b\.?"
TIME_OF_DAY = r"(?:t|\b(?:at )?)(\d\d?:\d\d|\b\d\d? ?[ap]\.?m\b).*"
# Patterns and their replacements, which bring a lower-case cell to a form that Polars can parse.
REWRITES = (
    (r"\(.*?\)|\bsusp\b", " "),  # such as the (2) of a doubleheader
    (TIME_OF_DAY, " "),
    (WEEKDAY, " "),
    (r"(\d)(st|nd|rd|th)\b( of\b)?", "$1"),
    (r"\bsept\b", "sep"),
    (r"([a-z])\.", "$1 "),
    (r"[\s,]+", " "),
    (r"^[ -]+|[ .@-]+$", ""),
    (r"^(\d{4})[-./年] ?(\d\d?)[-./月] ?(\d\d?)日?$", "$1/$2/$3"),
    (r"^(\d{4})(\d\d)(\d\d)$", "$1/$2/$3"),
    (r"^(\d\d?)月(\d\d?)日$", "$1/$2"),
)
YEARLESS = r"^\w+[-/. ]\w+$"
ANY_LEAP_YEAR = 2000  # in which every day of the calendar can be parsed
SUMMER_MONTHS = (6, 7)
MONTHS_IN_YEAR = 12
IS_BEFORE_SUMMER = pl.col("day").dt.month() < SUMMER_MONTHS[0]
SHORT_YEAR = r"^((?:[a-z]+|\d\d?)[-/. ]\w+[-/. ])(\d\d)$"
# A year of two digits is in the 1900s from this one on, as it is for C's `strptime`.
FIRST_SHORT_YEAR_OF_1900S = 69
# A spreadsheet counts days from this one. Five digits reach from 1927 to 2173.
SPREADSHEET_EPOCH = date(1899, 12, 30)
SPREADSHEET_DAYS = r"^(\d{5})(?:\.\d+)?$"


def parse_dates(
    cells: pl.Series, years: pl.Series | None = None, is_day_first: bool | None = None
) -> pl.Series:
    """Return a column as dates, or raise an error at a cell that is not clearly one.

    `years` has a year for each cell, which is used where the cell has none. `is_day_first` says
    whether 3/4/2026 is in April, and is needed only if no cell shows it.

    >>> parse_dates(pl.Series(["Thursday, Mar 28, 2024", "20190328", "46125"])).to_list()
    [datetime.date(2024, 3, 28), datetime.date(2019, 3, 28), datetime.date(2026, 4, 13)]
    """
    if cells.dtype in (pl.Date, pl.Datetime):
        if is_day_first is False:
            _require_order_beyond_doubt(cells)
        return cells.dt.date()
    text = _lower_case(cells)
    bare = _with_open_order(_without_decorations(text), is_day_first)
    if cells.dtype.is_float() and (is_short := _are_yearless(bare)).any():
        raise FrozenropeError(
            f"{_cite(cells, is_short.arg_true()[0])} was read as a number, in which 4.1 and 4.10 "
            "are the same; write it as 2026-04-01."
        )
    _require_a_place_for_the_year(cells, bare)
    if years is None and (is_yearless := _are_yearless(bare)).any():
        raise FrozenropeError(
            f"{_cite(cells, is_yearless.arg_true()[0])} has no year; give it, as in year=2026."
        )
    orders = [False, True] if is_day_first is None else [is_day_first]
    readings = [_parse(_with_years(bare, years, order), order) for order in orders]
    faults = [bare.is_not_null() & ~_fits_weekday(dates, text) for dates in readings]
    fitting = [dates for dates, is_bad in zip(readings, faults, strict=True) if not is_bad.any()]
    if not fitting:
        nearest = min(range(len(orders)), key=lambda i: faults[i].sum())
        raise _unreadable_error(cells, readings[nearest], faults[nearest].arg_true()[0])
    if len(differing := (fitting[0] != fitting[-1]).arg_true()):
        raise FrozenropeError(
            f"{_cite(cells, differing[0])} may have the day or the month first, and no other cell "
            "shows which; pass day_first=False for month/day, or day_first=True for day/month."
        )
    return fitting[0].alias(cells.name)


def parse_plain_dates(cells: pl.Series) -> pl.Series:
    """Return each cell that can be only one date, whatever its neighbours are, and else null."""
    text = _lower_case(cells)
    bare = _with_open_order(_without_decorations(text), None)
    month_first, day_first = (_parse(bare, order) for order in (False, True))
    is_plain = (month_first == day_first) & _fits_weekday(month_first, text)
    has_time = text.str.contains(TIME_OF_DAY) | text.str.contains(r"^\d+\.\d+$")
    return month_first.set(~(is_plain & ~has_time).fill_null(False), None)


def _require_order_beyond_doubt(dates: pl.Series) -> None:
    """Raise an error if dates that are said to have the month first may have been misread."""
    days = dates.dt.day()
    if (days <= MONTHS_IN_YEAR).all() and len(rows := (days != dates.dt.month()).arg_true()):
        raise FrozenropeError(
            f"{dates.name} has already been read as dates, such as {dates[rows[0]]:%B %d}. If that "
            "is right, leave out day_first=. If not, write its dates with slashes."
        )


def _with_open_order(bare: pl.Series, is_day_first: bool | None) -> pl.Series:
    """Return dates such as 4.5.2026 with slashes, which may have the day or the month first.

    The European standard, 04.05.2026, keeps its day first unless the user has given an order.
    """
    if is_day_first is None and bare.str.contains(EUROPEAN_DATE).all():
        return bare
    return bare.str.replace(DOTTED_DATE, "$1/$2/$3")


def _lower_case(cells: pl.Series) -> pl.Series:
    text = as_strings(cells).str.normalize("NFKC").str.to_lowercase()
    return text.str.strip_chars().replace("", None)


def _without_decorations(text: pl.Series) -> pl.Series:
    distinct = bare = text.unique().drop_nulls()
    for pattern, replacement in REWRITES:
        bare = bare.str.replace_all(pattern, replacement)
    return text.replace(distinct, bare)


def _require_a_place_for_the_year(cells: pl.Series, bare: pl.Series) -> None:
    """Raise an error for dates such as 24/04/13, whose first part varies as little as a year's."""
    parts = bare.str.extract_groups(r"^(\d\d)[-/.](?:0[1-9]|1[0-2])[-/.](\d\d)$").struct.unnest()
    first, last = parts.drop_nulls()
    is_every_cell = len(first) == bare.count()
    if is_every_cell and first.n_unique() < last.n_unique() and (first.cast(pl.Int64) > 12).any():
        raise FrozenropeError(
            f"{_cite(cells, bare.is_not_null().arg_true()[0])} may have its year first or last; "
            "write the year with four digits."
        )


def _are_yearless(bare: pl.Series) -> pl.Series:
    return (bare.str.contains(YEARLESS) & ~bare.str.contains(SPREADSHEET_DAYS)).fill_null(False)


def _with_years(bare: pl.Series, years: pl.Series | None, is_day_first: bool) -> pl.Series:
    """Return the dates with a year for each that has none.

    If one year's dates have no summer, and either have a December and a January or run in order
    from autumn to spring, they are a winter league's. Those after December are in the next year.
    """
    if years is None:
        return bare
    slashed = bare.str.replace(".", "/", literal=True)  # Korea's 04.19 has the month first
    stems = (slashed + slashed.str.extract(r"([-/ ])")).set(~_are_yearless(bare), None)
    first_years = as_strings(years).str.extract(r"(\d{4})").cast(pl.Int64)
    days = _parse(stems + str(ANY_LEAP_YEAR), is_day_first)
    is_next_year = _is_winter_season().over("year") & IS_BEFORE_SUMMER
    frame = pl.DataFrame({"year": first_years, "day": days})
    full_years = frame.select(pl.col("year") + is_next_year.cast(pl.Int64)).to_series()
    return (stems + full_years.cast(pl.String)).fill_null(bare)


def _is_winter_season() -> pl.Expr:
    """Return whether the days of a column `day`, which have no true year, span a New Year."""
    month = pl.col("day").dt.month()
    rolled_over = pl.when(IS_BEFORE_SUMMER).then(pl.col("day").dt.offset_by("1y")).otherwise("day")
    is_in_order = (rolled_over.drop_nulls().diff().dt.total_days() >= 0).all()
    runs_into_spring = is_in_order & IS_BEFORE_SUMMER.any() & ~IS_BEFORE_SUMMER.all()
    has_new_year = (month.min() == 1) & (month.max() == MONTHS_IN_YEAR)
    return (has_new_year | runs_into_spring) & ~month.is_in(SUMMER_MONTHS).any()


def _parse(bare: pl.Series, is_day_first: bool) -> pl.Series:
    """Return each cell as a date, or as null if it is none in this order of day and month."""
    short_year = bare.str.extract(SHORT_YEAR, 2).cast(pl.Int64)
    century = 1900 + 100 * (short_year < FIRST_SHORT_YEAR_OF_1900S).cast(pl.Int64)
    expanded = bare.str.extract(SHORT_YEAR, 1) + (century + short_year).cast(pl.String)
    full = expanded.fill_null(bare).str.replace(r"^([a-z]+)[-/ ](\d+)[-/ ]", "$1 $2, ")
    days = bare.str.extract(SPREADSHEET_DAYS).cast(pl.Int64)
    counted_days = pl.select(pl.lit(SPREADSHEET_EPOCH) + pl.duration(days=pl.lit(days))).to_series()
    return parse_non_iso_dates(full, is_day_first).fill_null(counted_days)


def _fits_weekday(dates: pl.Series, text: pl.Series) -> pl.Series:
    """Return whether each cell was parsed, and falls on the weekday that it names, if any."""
    numbers = {name: number for number, name in enumerate(WEEKDAYS, 1)}
    named = text.str.extract(WEEKDAY).replace_strict(numbers, default=None, return_dtype=pl.Int8)
    return (dates.dt.weekday() == named).fill_null(dates.is_not_null())


def _unreadable_error(cells: pl.Series, dates: pl.Series, position: int) -> FrozenropeError:
    if (day := dates[position]) is not None:
        return FrozenropeError(
            f"{_cite(cells, position)} was a {day:%A} in {day.year}; correct it, or the year."
        )
    return FrozenropeError(
        f"{_cite(cells, position)} is not a date, or has its day, month and year in a different "
        "order from the other cells; write it as 2026-04-01, or leave out that row."
    )


def _cite(cells: pl.Series, position: int) -> str:
    return f"{cells[position]!r:.60}, in {cells.name},"
