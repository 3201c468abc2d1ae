"""Exit velocity on swing speed and swing length: trained before 2025, and tested on 2025.

Usage: python swings.py stats.csv, where the file is a Baseball Savant custom leaderboard.
"""

import sys

from frozenrope import FrozenropeError, column, fit, histogram, read_table


def study(path: str) -> None:
    swings, year = read_table(path), column("year")
    model = fit(
        "exit_velocity_avg",
        on=["avg_swing_speed", "avg_swing_length"],
        data=swings.where(year < 2025),
    )
    print(model, end="\n\n")
    held_out = model.score(swings.where(year.eq(2025)))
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
