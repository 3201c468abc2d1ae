"""Where a table's rows came from, and what was left out on the way."""

from collections.abc import Iterable, Sequence

import toolz
from attrs import evolve, frozen

from frozenrope.core import counted, listed

MOST_NOTES, MOST_REASONS, MOST_LABELS = 3, 3, 5


@frozen
class SetAside:
    """Something that was left out, and why."""

    label: str
    reason: str


@frozen
class Provenance:
    """A monoid under `+`, whose identity is `Provenance()`."""

    covers: tuple[str, ...] = ()  # the source, and each filter since
    notes: tuple[str, ...] = ()
    set_aside: tuple[SetAside, ...] = ()
    elsewhere: str = ""  # where to look for someone who is not here

    def __add__(self, other: "Provenance") -> "Provenance":
        return Provenance(
            tuple(toolz.unique(self.covers + other.covers)),
            tuple(toolz.unique(self.notes + other.notes)),
            self.set_aside + other.set_aside,
            self.elsewhere or other.elsewhere,
        )

    def narrowed(self, how: str) -> "Provenance":
        return evolve(self, covers=(*self.covers, how))

    def noting(self, notes: Iterable[str]) -> "Provenance":
        return self + Provenance(notes=tuple(notes))

    def headline(self, what: str) -> str:
        return f"{what}: {'; '.join(self.covers)}" if self.covers else what

    def lines(self) -> list[str]:
        """The latest notes and what was set aside, in a few lines."""
        earlier = len(self.notes) - MOST_NOTES
        if earlier <= 1:
            return [*self.notes, *set_aside_lines(self.set_aside)]
        more = f"See .notes for {counted(earlier, 'earlier note')}."
        return [*self.notes[earlier:], more, *set_aside_lines(self.set_aside)]


def set_aside_lines(set_aside: Sequence[SetAside]) -> list[str]:
    by_reason = list(toolz.groupby(lambda each: each.reason, set_aside).items())
    lines = [
        f"Set aside: {listed((each.label for each in items), most=MOST_LABELS)} ({reason})."
        for reason, items in by_reason[:MOST_REASONS]
    ]
    if len(by_reason) > MOST_REASONS or any(len(each) > MOST_LABELS for _, each in by_reason):
        lines[-1] += f" All {len(set_aside):,} are in .set_aside."
    return lines
