"""Expected wOBA: what a ball in play is worth, by how hard and how high it left the bat.

Usage: python expected_woba.py FILE, where the file is a Baseball Savant search of balls in play.
"""

import sys

from frozenrope import (
    Column,
    FrozenropeError,
    Plot,
    Record,
    column,
    count,
    fit,
    heat_map,
    read_table,
    smooth,
    when,
    woba_weights,
)

FEWEST_BALLS = 200
HITS = ("single", "double", "triple", "home_run")


class Ball(Record):
    batter: Column[int]
    events: Column[str | None]
    launch_speed: Column[float | None]
    launch_angle: Column[float | None]


outcome = when(Ball.events.is_in(HITS), Ball.events, "out").reference("out").named("outcome")


def study(path: str) -> Plot:
    balls = read_table(path, record=Ball)
    model = fit(outcome, on=[smooth(Ball.launch_speed, Ball.launch_angle)], data=balls)
    weights = woba_weights()
    worth = {hit: weights[f"{hit}_weight"][-1] for hit in HITS if hit in model.outcomes}
    actual, expected = outcome.map(worth).or_else(0), model.expected(worth)
    batters = model.rows.summarise(
        balls=count(),
        actual=actual.average(),
        expected=expected.average(),
        gap=(actual - expected).average(),
        by=Ball.batter,
    )
    regulars = batters.where(column("balls") >= FEWEST_BALLS)
    print(model, regulars.top(5, "gap"), regulars.bottom(5, "gap"), sep="\n\n", end="\n\n")
    return heat_map(model, outcome=worth).titled("Expected wOBA of a ball in play")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    try:
        print(study(sys.argv[1]))
    except FrozenropeError as error:
        sys.exit(f"error: {error}")
