"""What the cells of people's schedules mean: statuses, marks such as @, and times."""

import polars as pl

from frozenrope.core import FrozenropeError
from frozenrope.tables.rows import as_strings

# The words of each status, in the order in which they are looked for.
STATUSES = (
    ("forfeit", r"\b(forfeit(ed)?|fft?|walkover)\b"),
    ("final", r"^(status )?(final|completed|game over)\b"),
    ("cancelled", r"\b(cancell?ed|canc|cxl|abandoned|void|no contest)\b"),
    ("by its score", r"\b(rescheduled|make ?up|mercy|run rule|called|shortened)\b"),
    (
        "to play",
        r"\b(not|postponed|ppd|rain(ed)?( ?out)?|scheduled|preview|pre ?game|warm ?up|upcoming"
        r"|future|incomplete|unplayed|pending|tb[ad]|in ?progress|live|delay(ed)?|susp(ended)?"
        r"|top|bot(tom)?|mid(dle)?|challenge|review)\b|^(s|p|i|ns|pre|in|no?|false|0)$",
    ),
    (
        "final",
        r"\b(final|finished|completed?|game over|played|closed|official|done|tied?)\b"
        r"|^(f|ft|o|post|y|yes|true|1|[wlt])\b",
    ),
)
# Runs, with any mark of a walk-off, a forfeit or extra innings, as in 7x, 7* or 7 (F).
MARKED_RUNS = r"(?i)^([0-9]+(?:\.0*)?) ?(?:[x*]+|\(.*\))?$"
TWO_SCORES = r"\d ?[-–:] ?\d"
# A college's place in a poll, which changes from week to week.
RANKING = r"(?i)^(#|no\.? ?)\d+(/\d+)?\s+|^\(\d+\)\s*"
UNSET_DATE = r"(?i)^\W*t\.?b\.?[adc]\W*$"
HOME_MARKS = ("h", "home", "vs", "true", "1", "y", "yes")
AWAY_MARKS = ("@", "at", "a", "away", "v", "visitor", "r", "road", "false", "0", "no")
NEUTRAL_MARKS = ("n", "neutral", "neutral site")
# An opponent may be written with where the game is, as in "@ Elks" or "vs. Elks".
AWAY_PREFIX = r"(?i)^(@\s*|at\s+)"
HOME_PREFIX = r"(?i)^(vs?\.\s*|vs?\s+)"
# Baseball-Reference writes a doubleheader's dates as "Apr 2 (1)" and "Apr 2 (2)".
GAME_NUMBER = r"(?i)\((?:game ?|g)?([1-3])\)"
CLOCK = r"(?i)(\d\d?):(\d\d)(?::\d\d)? ?([ap])?"
# Tournaments start games at 8 in the morning, and seldom earlier.
LAST_AFTERNOON_HOUR = 7


def _words(cells: pl.Series) -> pl.Series:
    """Return the cells in lower case, with spaces for stops, and null where that leaves nothing."""
    spaced = as_strings(cells).str.to_lowercase().str.replace_all(r"[\s._-]+", " ")
    return spaced.str.strip_chars().replace("", None)


def _statuses(cells: pl.Series) -> pl.Series:
    words = _words(cells)
    matches = (
        pl.when(words.str.contains(pattern)).then(pl.lit(name)) for name, pattern in STATUSES
    )
    return pl.select(pl.coalesce(matches)).to_series()


def read_statuses(cells: pl.Series) -> pl.Series:
    """Return the name in `STATUSES` of each cell, or null for a blank.

    A game whose status is "by its score" is over if it has a score other than 0-0.
    """
    statuses = _statuses(cells)
    if len(unknown := cells.filter(_words(cells).is_not_null() & statuses.is_null())):
        over = cells.filter(statuses.is_in(["final", "forfeit"])).unique().sort().to_list()
        raise FrozenropeError(
            f"{unknown[0]!r:.40}, in {cells.name}, is not a known status. List every status of a "
            "game that is over, adding this if it is one: "
            f"status=column({cells.name!r}).is_in({over})."
        )
    return statuses


def read_runs(cells: pl.Series) -> pl.Series:
    """Return a column of text as runs, which are unknown beside a word such as PPD."""
    text = cells.str.normalize("NFKC").str.strip_chars()  # which makes full-width digits plain
    runs = text.str.extract(MARKED_RUNS).cast(pl.Float64)
    is_unplayed = _statuses(text).is_in(["to play", "cancelled"]).fill_null(_words(text).is_null())
    unread = text.filter(runs.is_null() & ~is_unplayed)
    if unread.is_empty():
        return runs
    name = cells.name
    remedy = (
        f"give each side its own part, as in lambda row: row[{name!r}] and "
        f"int(row[{name!r}].split('-')[0])"
        if unread.str.contains(TWO_SCORES)[0]
        else "leave it blank if the game was not played, or for a forfeit write a score such as 7-0"
    )
    raise FrozenropeError(f"{unread[0]!r:.40}, in {name}, is not one side's runs; {remedy}.")


def without_rankings(names: pl.Series) -> pl.Series:
    """Return teams' names without any place in a poll, as in "#12 Elks"."""
    return names.str.replace(RANKING, "")


def read_at_home(cells: pl.Series) -> pl.Series:
    """Return whether each cell marks a home game, or null if it marks a neutral site.

    A blank means home if only away games are marked, and away if only home games are.
    """
    words = _words(cells)
    if set(words.drop_nulls()) == {"y", "n"}:  # where N is "no", and not "neutral"
        words = words.replace("n", "no")
    is_neutral = words.is_in(NEUTRAL_MARKS).fill_null(False)
    marks = dict.fromkeys(HOME_MARKS, True) | dict.fromkeys(AWAY_MARKS, False)
    at_home = words.replace_strict(marks, default=None, return_dtype=pl.Boolean)
    marks_home = words.is_in(HOME_MARKS).any()
    marks_away = words.is_in(AWAY_MARKS).any()
    is_unread = at_home.is_null() & ~is_neutral
    is_unclear = is_unread & (words.is_not_null() | (marks_home and marks_away))
    if is_unclear.any():
        cell = cells.filter(is_unclear)[0] or ""
        raise FrozenropeError(
            f"{cell!r:.40}, in {cells.name}, is neither home nor away. "
            f"If it means home, write at_home=column({cells.name!r}).eq({cell!r:.40}), and if it "
            "means away, put ~ before that."
        )
    return at_home.fill_null(not marks_home).set(is_neutral, None)


def split_opponents(cells: pl.Series) -> tuple[pl.Series, pl.Series | None]:
    """Return the opponents without any "@" or "vs", and if some have one, which are at home."""
    is_away = cells.str.contains(AWAY_PREFIX)
    names = cells.str.replace(AWAY_PREFIX, "").str.replace(HOME_PREFIX, "")
    return names, None if names.equals(cells) else ~is_away.fill_null(False)


def marked_numbers(dates: pl.Series) -> pl.Series:
    """Return the number that each date gives its game within a doubleheader, or else null."""
    return as_strings(dates).str.extract(GAME_NUMBER).cast(pl.Int64)


def are_in_utc(dates: pl.Series) -> pl.Series:
    """Return whether each date has a time in UTC, as the feeds of MLB and ESPN do."""
    if isinstance(dates.dtype, pl.Datetime):
        return pl.repeat(dates.dtype.time_zone == "UTC", len(dates), eager=True)
    return as_strings(dates).str.contains(r":\d\d(\.\d+)? ?(Z|UTC|\+00:?00)$").fill_null(False)


def minutes_of_day(dates: pl.Series) -> pl.Series:
    """Return the time that is given with each date, in minutes after midnight, or else null.

    If no hour is past 12, the clock has twelve hours, and a game at 3:00 is in the afternoon.
    """
    hours, minutes, half = as_strings(dates).str.extract_groups(CLOCK).struct.unnest()
    hour = hours.cast(pl.Int64)
    is_afternoon = half.str.to_lowercase() == "p"
    if not ((hour > 12).any() or are_in_utc(dates).any()):
        is_likely = (hour == 12) | hour.is_between(1, LAST_AFTERNOON_HOUR)
        is_afternoon = is_afternoon.fill_null(is_likely)
    by_twelve = hour % 12 + 12 * is_afternoon.cast(pl.Int64)
    return 60 * by_twelve.fill_null(hour) + minutes.cast(pl.Int64)
