"""One family of errors, each a line that names the cause and the mend."""

from collections.abc import Iterable
from difflib import get_close_matches


class FrozenropeError(ValueError):
    """Bad input of any kind."""


class FitError(FrozenropeError):
    """Good numbers that determine no fit: too few, too flat or collinear."""


class FileError(FrozenropeError):
    """A file that can't be read or written as asked."""


class NotApplicable(FrozenropeError, AttributeError):
    """An attribute that this value has no use for. `hasattr` says that it has none."""


def listed(items: Iterable[object], most: int = 8) -> str:
    """Items as a sentence lists them.

    >>> listed(["AL", "NL", "FL"])
    'AL, NL and FL'
    """
    words = [str(item) for item in items]
    if len(words) > most:
        words = [*words[: most - 1], f"{len(words) - most + 1:,} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def counted(n: int, noun: str) -> str:
    """A count with its noun.

    >>> counted(1, "row"), counted(2430, "game")
    ('1 row', '2,430 games')
    """
    return f"{n:,} {noun}{'' if n == 1 else 's'}"


def nearest(word: str, known: Iterable[str], likeness: float = 0.6) -> str:
    """A sentence that offers the known words most like this one, or else the first few."""
    folded = {each.casefold(): each for each in known}
    wanted = word.casefold()
    containing = [each for each in folded if len(wanted) > 2 and wanted in each]
    twins = [each for each in folded if each.startswith(f"{wanted} (")]
    close = (
        twins
        or list(dict.fromkeys([*get_close_matches(wanted, folded, cutoff=likeness), *containing]))[
            :3
        ]
    )
    if close:
        return f"Did you mean {' or '.join(repr(folded[each]) for each in close)}?"
    return f"The choices are {listed(map(repr, folded.values()), most=12) or 'none'}."
