"""What one cell's text can mean: .329, 8.5%, 1,234, 0,302, (3), 5 1/3, TRUE or 2024-07-01.

Each function takes a column of text and treats every cell on its own. An argument called `tidy` has
already been through `tidy_text`.

A cell is *escaped* if it starts with an apostrophe that only says to take the rest as it is, as in
a spreadsheet. `write_table` escapes any text that would otherwise be read as something else.
"""

import re
from typing import Literal, TypeAlias

import polars as pl

from frozenrope.reading.formats.headings import ANY_SUMMARY_LABEL

DecimalMark: TypeAlias = Literal[".", ","]
"""What stands between a number's whole part and its fraction."""

SPREADSHEET_ERRORS = ["#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!"]

MISSING_TEXT = ["", "NA", "N/A", "n/a", "NaN", "null", "NULL", *SPREADSHEET_ERRORS]
"""The cells that mean "unknown" in a column of text. Their case matters."""

MISSING_NUMBER_WORDS = [
    *("", "na", "n/a", "<na>", "nan", "null", "none", "-", "--", "---", "- - -", "—", "–"),
    *(sign + word for sign in ("", "+", "-", "−") for word in ("inf", "infinity", "∞", "inf%")),
    *("nan%", "na%", *map(str.lower, SPREADSHEET_ERRORS)),
]
"""The cells that mean "unknown" in a column of numbers, in lower case."""

TRUTH_WORDS = ["true", "false"]

# One character of punctuation, such as the @ that marks an away game.
LONE_SYMBOL = r"^[^\w\s'$€£⅓⅔½¼¾]$"
# The only text that `tidy_text` can change.
MAY_NEED_TIDYING = r"[^ -~À-ɏ]|^ | $"
# Text that may be a number or an ISO date. Its only Latin letters are e, E, T and Z.
NUMBER_LIKE = r"^[^a-df-zA-DF-SU-Y]*[\d⅓⅔½¼¾$€£][^a-df-zA-DF-SU-Y]*$"
# Text that a spreadsheet would run as a formula.
SPREADSHEET_FORMULA = r"^(\s*[-=+@]|[\t\r])"
# Zero in Excel's accounting format, such as "$ -".
ACCOUNTING_ZERO = r"^([$€£] *-|- *€)$"
# A heading that would pass for a formula or a number, or whose spaces would be tidied.
HEADING_TO_ESCAPE = r"[-=+@\s]|[\d.,$€£%() ]+$|.*(\s\s|\s$|[^\S ])"

ISO_DATE = r"^\d{4}-\d\d-\d\d$"
ISO_DATETIME = r"^\d{4}-\d\d-\d\d[T ]([01]\d|2[0-3]):[0-5]\d(:[0-5]\d(\.\d+)?)?$"
ISO_ZONED_DATETIME = (
    r"^\d{4}-\d\d-\d\d[T ]([01]\d|2[0-3]):[0-5]\d(:[0-5]\d(\.\d+)?)?(Z|[-+][01]\d:?[0-5]\d)$"
)
# A time of day with nine decimals, as Polars writes one. A shorter one may be a length of time.
TIME_OF_DAY = r"^\d\d:\d\d:\d\d\.\d{9}$"
# Text that may be a date in another form, such as 7/1/2024, 1 Jul 2024 or July 1, 2024.
NON_ISO_DATE = r"^(\d\d?([-/. ]\w+){2}|\d{4}/\d\d?/\d\d?|[A-Za-z]+ \d\d?, \d{4})$"
# A date with dots has its day first in Europe, where the standard gives each part two digits.
DOTTED_DATE = r"^(\d\d?)\.(\d\d?)\.(\d{4}|\d\d)$"
EUROPEAN_DATE = r"^\d\d\.\d\d\.\d+$"
UNAMBIGUOUS_DATE_FORMATS = ("%Y/%m/%d", "%d.%m.%Y", "%d %B %Y", "%d-%B-%Y", "%B %d, %Y")
DAY_FIRST_FORMATS = ("%d/%m/%Y", "%d-%m-%Y")
MONTH_FIRST_FORMATS = ("%m/%d/%Y", "%m-%d-%Y")

# Patterns and their replacements, which are applied to a number in this order.
SIGN_AND_CURRENCY_REWRITES = (
    ("^[−–—‐‑ー－]", "-"),  # any dash is a minus sign
    (r"^([$€£]?) *\(([$€£]?[0-9., ]+%?)\)$", "-$1$2"),  # and so are an accountant's brackets
    (r"^([-+]?)[$€£] *", "$1"),
    (r" ?€$", ""),
)

# Twenty digits are more than a float holds, so these parse to the floats nearest the true thirds.
ONE_THIRD_DIGITS = "3" * 20
TWO_THIRDS_DIGITS = "6" * 20
DIGITS_OF_FRACTION = {
    "1/3": ONE_THIRD_DIGITS,
    "⅓": ONE_THIRD_DIGITS,
    "2/3": TWO_THIRDS_DIGITS,
    "⅔": TWO_THIRDS_DIGITS,
    "1/2": "5",
    "½": "5",
    "1/4": "25",
    "¼": "25",
    "3/4": "75",
    "¾": "75",
}


def tidy_text(text: pl.Series) -> pl.Series:
    """Return the text with accents composed, no-break spaces made plain, and its ends stripped."""
    if not text.str.contains(MAY_NEED_TIDYING).any():
        return text
    composed = text.str.normalize("NFC")
    return composed.str.replace_all("[\u00a0\u202f]", " ").str.strip_chars(" \t\r\n\0")


def is_missing_number(tidy: pl.Series) -> pl.Series:
    """Return whether each cell would mean "unknown" in a column of numbers."""
    return tidy.str.to_lowercase().is_in(MISSING_NUMBER_WORDS)


def parse_non_iso_dates(tidy: pl.Series, is_day_first: bool) -> pl.Series:
    """Return each cell such as 7/1/2024 or 1 Jul 2024 as a date, and any other cell as null.

    The year must have four digits, since one of two digits could be in either century.
    """
    ordered_formats = DAY_FIRST_FORMATS if is_day_first else MONTH_FIRST_FORMATS
    formats = (*UNAMBIGUOUS_DATE_FORMATS, *ordered_formats)
    with_full_year = pl.when(pl.first().str.contains(r"\d{4}")).then(pl.first())
    attempts = (with_full_year.str.to_date(form, strict=False) for form in formats)
    return tidy.to_frame().select(pl.coalesce(attempts)).to_series()


def standardise_number_text(tidy: pl.Series, mark: DecimalMark) -> pl.Series:
    """Return each cell's number as text that Python can parse, or null if it holds no number.

    `mark` is the decimal mark. The other mark, a space or an apostrophe may group the thousands.

    >>> standardise_number_text(pl.Series(["1.234", "0,5", "8 %", "($3)"]), ",").to_list()
    ['1234', '0.5', '8e-2', '-3']
    """
    bare = _normalise_signs_and_currencies(tidy)
    decimal = r"\." if mark == "." else ","
    thousands = "[, '’]" if mark == "." else "[. '’]"
    whole_part = f"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:{thousands}[0-9]{{3}})+)"
    mantissa = f"(?:{whole_part}(?:{decimal}[0-9]*)?|{decimal}[0-9]+)"
    exponent_or_percent = "(?:[eE][-+]?[0-9]+| ?%)?"
    is_number = bare.str.contains(f"^[-+]?{mantissa}{exponent_or_percent}$").fill_null(False)
    plain = bare.str.replace_all(thousands, "").str.replace(",", ".").str.replace("%", "e-2")
    return plain.set(~is_number, None)


def _normalise_signs_and_currencies(tidy: pl.Series) -> pl.Series:
    """Return the cells with a plain minus for any negative number, and no currency sign."""
    if not tidy.str.contains("[^-+.,%0-9]").any():
        return tidy
    bare = tidy
    for pattern, replacement in SIGN_AND_CURRENCY_REWRITES:
        if bare.str.contains(pattern).any():
            bare = bare.str.replace(pattern, replacement)
    return bare


def fractions_as_decimals(tidy: pl.Series) -> pl.Series:
    """Return each cell such as 5 1/3 or 7½ as the text of a decimal, and any other cell as null.

    A half or a quarter with a slash needs a whole number before it, since 1/2 alone may be a date.
    """
    if not tidy.str.contains("/3| [13]/[24]|[⅓⅔½¼¾]").any():
        return tidy.clear(len(tidy))
    pattern = r"^([-+]?)(?:(\d+)[ -]+([12]/3|1/2|[13]/4)|(\d*)[ -]*([⅓⅔½¼¾])|([12]/3))$"
    groups = tidy.str.extract_groups(pattern).struct.unnest()
    sign, whole_before_slashed, slashed, whole_before_glyph, glyph, lone_thirds = groups
    whole = whole_before_slashed.fill_null(whole_before_glyph).replace("", "0").fill_null("0")
    digits = slashed.fill_null(glyph).fill_null(lone_thirds).replace(DIGITS_OF_FRACTION)
    return sign + whole + "." + digits


def could_be_misread(text: pl.Series) -> pl.Series:
    """Return whether a reader or a spreadsheet might take each cell for more than plain text."""
    tidy = tidy_text(text)
    patterns = (
        SPREADSHEET_FORMULA,
        LONE_SYMBOL,
        ISO_DATE,
        NON_ISO_DATE,
        ISO_DATETIME,
        ISO_ZONED_DATETIME,
        ANY_SUMMARY_LABEL,
    )
    matches_a_pattern = text.str.contains("|".join(f"(?:{pattern})" for pattern in patterns))
    is_reserved_word = tidy.str.to_lowercase().is_in([*MISSING_NUMBER_WORDS, *TRUTH_WORDS])
    decimals = standardise_number_text(tidy, ".").fill_null(standardise_number_text(tidy, ","))
    is_number = decimals.fill_null(fractions_as_decimals(tidy)).is_not_null()
    return (tidy != text) | is_reserved_word | matches_a_pattern | is_number


def is_escaped(text: pl.Series) -> pl.Series:
    """Return whether each cell is escaped. An apostrophe before harmless text is a part of it."""
    has_apostrophe = text.str.starts_with("'")
    if not has_apostrophe.any():
        return has_apostrophe
    return has_apostrophe & could_be_misread(text.str.strip_chars_start("'"))


def unescape(raw: pl.Series, tidy: pl.Series) -> pl.Series:
    """Return each escaped cell's raw text after its apostrophe, and any other cell's tidy text."""
    if not raw.str.starts_with("'").any():
        return tidy
    return raw.str.slice(1).zip_with(is_escaped(raw), tidy)


def unescape_heading(heading: str) -> str:
    """Return an escaped heading without its apostrophe, or any other with its spaces tidied."""
    if re.match(f"'({HEADING_TO_ESCAPE})", heading):
        return heading[1:]
    return " ".join(heading.split())
