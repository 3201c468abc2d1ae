"""Exit velocity on swing speed and swing length: trained before 2025, and tested on 2025.

Usage: python swings.py stats.csv, where the file is a Baseball Savant custom leaderboard.
"""

import sys

from frozenrope import (
    Column,
    FrozenropeError,
    Record,
    column,
    fit,
    heading,
    histogram,
    read_table,
    scan_table,
)


class Swings(Record):
    """One batter's season. Savant leaves a figure blank where it tracked too few swings."""

    year: Column[int]
    avg_swing_speed: Column[float | None]
    avg_swing_length: Column[float | None]
    exit_velocity_avg: Column[float | None]


class NamedSwings(Swings):
    name: Column[str] = heading("last_name, first_name")


def study(path: str) -> None:
    has_names = "last_name, first_name" in scan_table(path).columns
    swings = read_table(path, record=NamedSwings if has_names else Swings)
    model = fit(
        Swings.exit_velocity_avg,
        on=[Swings.avg_swing_speed, Swings.avg_swing_length],
        data=swings.where(Swings.year < 2025),
    )
    print(model, end="\n\n")
    held_out = model.score(swings.where(Swings.year.eq(2025)))
    print("Held out, 2025:", held_out, end="\n\n")
    print(held_out.residuals.top(5, by=abs(column("residual")).named("miss")), end="\n\n")
    print(histogram(held_out))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    try:
        study(sys.argv[1])
    except FrozenropeError as error:
        sys.exit(f"error: {error}")
