"""The chance that a ball in play is a hit, by how hard and how high it left the bat.

Usage: python hits.py FILE, where the file is a Baseball Savant search of balls in play.
"""

import sys

from frozenrope import (
    Column,
    FrozenropeError,
    Plot,
    Record,
    cross_validate,
    fit,
    heat_map,
    read_table,
    smooth,
)


class Ball(Record):
    events: Column[str | None]
    launch_speed: Column[float | None]
    launch_angle: Column[float | None]


hit = Ball.events.is_in(["single", "double", "triple", "home_run"]).named("a hit")
surface = smooth(Ball.launch_speed, Ball.launch_angle)


def study(path: str) -> Plot:
    balls = read_table(path, record=Ball)
    model = fit(hit, on=[surface], data=balls)
    print(model, cross_validate(hit, on=[surface], data=balls, folds=2), sep="\n\n", end="\n\n")
    return heat_map(model)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    try:
        print(study(sys.argv[1]))
    except FrozenropeError as error:
        sys.exit(f"error: {error}")
