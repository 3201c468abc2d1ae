"""A column of times has one zone. This chooses it, where the times have several or none by name."""

import math
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime, timedelta

import polars as pl


def offsets_of(moment: datetime) -> tuple[int, int]:
    """In whole hours east of UTC: a time's own offset, and the least one that keeps its day."""
    offset = (moment.utcoffset() or timedelta()) / timedelta(hours=1)
    return math.floor(offset), math.ceil(offset - moment.hour - moment.minute / 60)


def zone_for(offsets: Iterable[tuple[int, int]]) -> str:
    """The westernmost, in which no night game moves to the next day, unless that would move an
    early hour to the day before.
    """
    own, least = zip(*offsets, strict=True)
    west = max(min(own), *least)
    return f"Etc/GMT{-west:+}" if west else "UTC"


def zoned(moments: Sequence[datetime | None]) -> pl.Series:
    """Times that each have a zone, as one column."""
    known = [moment for moment in moments if moment is not None]
    names = {getattr(m.tzinfo, "key", None) or getattr(m.tzinfo, "zone", None) for m in known}
    zone = (names.pop() if len(names) == 1 else None) or zone_for(set(map(offsets_of, known)))
    instants = [moment and moment.astimezone(UTC).replace(tzinfo=None) for moment in moments]
    return pl.Series(instants).dt.replace_time_zone("UTC").dt.convert_time_zone(zone)
