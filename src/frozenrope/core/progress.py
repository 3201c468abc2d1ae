"""A line of progress, for work that takes a while in a terminal."""

import sys
import time
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")

QUIET_SECONDS = 0.5


def with_progress(
    batches: Iterable[T], size: Callable[[T], int], line: Callable[[int, T], str]
) -> Iterator[T]:
    """The line is made from how much has been done, and the latest batch."""
    start, done, shown = time.monotonic(), 0, ""
    try:
        for batch in batches:
            done += size(batch)
            if time.monotonic() - start > QUIET_SECONDS and sys.stderr.isatty():
                shown = line(done, batch).ljust(len(shown))
                print(shown, end="\r", file=sys.stderr, flush=True)
            yield batch
    finally:
        if shown:
            print(" " * len(shown), end="\r", file=sys.stderr, flush=True)
