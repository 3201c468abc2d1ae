"""Finding a column by its name."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import count

from frozenrope.core.errors import FrozenropeError, listed, nearest

PATTERN = re.compile(r"\*|\^.*\$")


def folded(name: str) -> str:
    """A name without its letter case and spacing, by which columns are matched."""
    return " ".join(unicodedata.normalize("NFC", name).casefold().split())


def resolve(name: str, names: Sequence[str]) -> str:
    """The one column that a user's name means."""
    if name in names:
        return name
    matches = [each for each in names if folded(each) == folded(name)]
    if len(matches) > 1:
        raise FrozenropeError(
            f"{name!r} could mean {listed(map(repr, matches))}; write it exactly."
        )
    if not matches:
        raise FrozenropeError(f"There is no column {name!r}. {nearest(name, names)}")
    return matches[0]


def numbered(names: Sequence[str]) -> tuple[str, ...]:
    """Names, with a number on any that is a twin or that Polars would take for a pattern."""
    numbers = {
        n: count(1) for n, times in Counter(names).items() if times > 1 or PATTERN.fullmatch(n)
    }
    return tuple(f"{name} ({next(numbers[name])})" if name in numbers else name for name in names)


def among(wanted: Sequence[str], names: Iterable[str]) -> list[str]:
    """The columns that have one of the wanted names, best first."""
    found = {folded(name): name for name in names}
    return [found[name] for name in wanted if name in found]
