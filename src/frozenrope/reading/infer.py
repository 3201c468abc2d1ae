"""From the evidence of all of a column's cells, how each of them is to be read."""

from collections.abc import Collection, Mapping
from typing import Literal, TypeAlias

import polars as pl
from attrs import frozen

from frozenrope.reading.cells import DecimalMark
from frozenrope.reading.evidence import ENOUGH_THIRDS, MOST_EXCEPTIONS, Evidence, Sign
from frozenrope.reading.headings import is_innings, is_league

# "figures" are numbers with a stray word among them. They stay text, written as Python would.
Content: TypeAlias = Literal["as it is", "whole", "numbers", "figures", "truths", "times", "words"]

TIMES = (Sign.DAY, Sign.MOMENT, Sign.ZONED, Sign.CLOCK)
MANY_THIRDS = 30


@frozen
class Notation:
    """How a column's numbers were written, so that new rows can be read the same way."""

    column: str
    decimal_mark: Literal[".", ","] = "."
    in_thirds: bool = False
    has_tenths: bool = False  # fractions such as .5, which show that .1 is no third
    is_mark_assumed: bool = False  # its cells, such as 1,234, could have been read with the other


@frozen
class Reading:
    content: Content
    notation: Notation
    evidence: Evidence
    refusal: str | None = None  # why no cell can be used as a number

    @property
    def needs_text(self) -> bool:
        """Whether cells that were parsed early, for speed, must be read again as text."""
        is_plain = self.content in ("as it is", "whole", "numbers") and not self.notation.in_thirds
        return bool(self.evidence[Sign.PARSED]) and not is_plain

    @property
    def keeps_na(self) -> bool:
        return _has_leagues(self.notation.column, self.evidence)


def needs_other_columns(evidence: Evidence) -> bool:
    """Whether a column has cells such as 1.234, and none that show which mark it uses."""
    return bool(evidence[Sign.EITHER_MARK]) and not _marks_shown(evidence)


def usual_marks(columns: Mapping[str, Evidence]) -> set[DecimalMark]:
    """The decimal marks that the columns of numbers show."""
    return {mark for each in columns.values() if not each[Sign.WORD] for mark in _marks_shown(each)}


def overrule_the_format(columns: Mapping[str, Evidence]) -> bool:
    """Whether a column is mostly decimal commas, in files whose format suggests points."""
    return any(
        2 * each[Sign.COMMA] >= each[Sign.NUMBER] > 0
        for each in columns.values()
        if not (each[Sign.WORD] or each[Sign.OF_OTHER_FILE])
    )


def reading_of(name: str, evidence: Evidence, usual: Collection[DecimalMark]) -> Reading:
    """`usual` has the marks that might be meant where the column's own cells don't say."""
    marks = _marks_shown(evidence) or set(usual)
    in_thirds, exception = _thirds(name, evidence)
    mark: DecimalMark = "," if marks == {","} else "."
    notation = Notation(
        name,
        mark,
        in_thirds=in_thirds,
        has_tenths=bool(evidence[Sign.NO_THIRD]) and not in_thirds,
        is_mark_assumed=needs_other_columns(evidence),
    )
    refusal = _two_scales(name, evidence) or exception
    files_differ = all(
        evidence[s] for s in (Sign.OF_POINTS_FILE, Sign.OF_OTHER_FILE, Sign.HAS_COMMA)
    )
    if evidence[Sign.EITHER_MARK] and (len(marks) != 1 or files_differ):
        refusal = _named(name, evidence, Sign.EITHER_MARK) + (
            " may hold a decimal mark or a thousands mark, and the other cells don't settle "
            "which; pass decimal='.' or decimal=','."
        )
    content = "words" if refusal else _content(name, evidence)
    if content == "words" and not refusal and (in_thirds or evidence[Sign.NOT_PLAIN]):
        word = next((sign for sign in (Sign.WORD, Sign.TRUTH, *TIMES) if evidence[sign]), None)
        refusal = word and f"{_named(name, evidence, word)} is not a number, nor are most cells."
    return Reading(content, notation, evidence, refusal)


def _content(name: str, evidence: Evidence) -> Content:
    numbers = evidence[Sign.NUMBER]
    truths = evidence[Sign.TRUTH]
    times = sum(evidence[s] for s in TIMES)
    others = evidence[Sign.WORD] + truths + times
    if len(evidence.dtypes) == 1 and pl.String not in evidence.dtypes:
        return "as it is"
    if not (numbers or others):
        return "words" if evidence.dtypes and is_league(name) else "numbers"
    if not numbers:
        if truths == others:
            return "truths"
        return "times" if _times_of_one_kind(evidence) == others else "words"
    if evidence[Sign.CODE] and not evidence[Sign.NOT_WHOLE]:
        return "words"
    if others:
        return "figures" if numbers >= others else "words"
    return "numbers" if evidence[Sign.NOT_WHOLE] or evidence[Sign.EITHER_MARK] else "whole"


def _times_of_one_kind(evidence: Evidence) -> int:
    """How many cells can be read as dates or times together. 7/1/2024 needs others to show how."""
    orders = sum(bool(evidence[sign]) for sign in (Sign.DAY_FIRST, Sign.MONTH_FIRST))
    is_order_known = orders == 1 or not (orders or evidence[Sign.EITHER_ORDER])
    return max(
        evidence[Sign.DAY] + evidence[Sign.MOMENT],
        evidence[Sign.DAY] + evidence[Sign.SPELLED_DAY] if is_order_known else 0,
        evidence[Sign.ZONED],
        evidence[Sign.CLOCK],
    )


def _marks_shown(evidence: Evidence) -> set[DecimalMark]:
    signs: dict[DecimalMark, Sign] = {".": Sign.POINT, ",": Sign.COMMA}
    return {mark for mark, sign in signs.items() if evidence[sign]}


def _has_leagues(name: str, evidence: Evidence) -> bool:
    return is_league(name) or bool(evidence[Sign.LEAGUE])


def _thirds(name: str, evidence: Evidence) -> tuple[bool, str | None]:
    """Whether .1 and .2 are thirds; or a refusal, if they would be but for a few cells."""
    thirds = evidence[Sign.THIRD]
    exceptions = evidence[Sign.NO_THIRD]
    distinct = len(evidence.thirds)
    if is_innings(name):
        is_shown = bool(thirds)
        are_few = thirds >= 10 and thirds >= 5 * exceptions
    else:
        has_both = len({round(10 * (each % 1)) for each in evidence.thirds}) == 2
        is_long = distinct >= ENOUGH_THIRDS or (distinct > 4 and thirds >= MANY_THIRDS)
        is_shown = has_both and is_long and not evidence[Sign.TRUE_THIRD]
        are_few = exceptions <= MOST_EXCEPTIONS and thirds >= 20 * exceptions
    if not (is_shown and exceptions and are_few):
        return is_shown and not exceptions, None
    return False, _named(name, evidence, Sign.NO_THIRD, quoted=False) + (
        " is no number of innings, where the column's other fractions are all .1 and .2; "
        "correct the cell, or pass tidy=False if these are true decimals."
    )


def _two_scales(name: str, evidence: Evidence) -> str | None:
    signed, unsigned = evidence[Sign.PERCENT], evidence[Sign.NO_PERCENT]
    if not (signed and unsigned):
        return None
    if signed < unsigned:
        cause = (
            f"{_named(name, evidence, Sign.PERCENT)} has a percent sign, and other cells have none"
        )
    else:
        cell = _named(name, evidence, Sign.NO_PERCENT, quoted=False)
        cause = f"{cell} has no percent sign, and the column has them elsewhere"
    return f"{cause}; write it one way."


def _named(name: str, evidence: Evidence, sign: Sign, quoted: bool = True) -> str:
    first = evidence.seen[sign]
    return f"{first.place}, column {name!r}: {repr(first.text) if quoted else first.text:.60}"
