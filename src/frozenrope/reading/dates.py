"""Dates as spreadsheets save them: 7/1/2024, 01.07.2024, 2024/07/01 or 1 Jul 2024."""

import polars as pl

SPELLED_DAY = r"^(\d\d?([-/. ]\w+){2}|\d{4}/\d\d?/\d\d?|[A-Za-z]+ \d\d?, \d{4})$"
CLEAR_FORMATS = ("%Y/%m/%d", "%d.%m.%Y", "%d %B %Y", "%d-%B-%Y", "%B %d, %Y")


def as_days(tidy: pl.Series, is_day_first: bool) -> pl.Series:
    """Each cell as a date, or else null. A year of two digits could be in either century."""
    either = ("%d/%m/%Y", "%d-%m-%Y") if is_day_first else ("%m/%d/%Y", "%m-%d-%Y")
    text = pl.when(pl.first().str.contains(r"\d{4}")).then(pl.first())
    days = (text.str.to_date(each, strict=False) for each in (*CLEAR_FORMATS, *either))
    return tidy.to_frame().select(pl.coalesce(days)).to_series()
