"""The strike zone as it is called, and the runs that each catcher's framing saves, give or take.

Usage: python framing.py FILE, where the file is a Baseball Savant search of single pitches.
"""

import sys

from frozenrope import (
    FrozenropeError,
    Plot,
    bars,
    category,
    column,
    estimate,
    fit,
    heat_map,
    panels,
    read_table,
    smooth,
)

RUNS_PER_STRIKE = 0.125  # the usual figure for turning a ball into a strike

x, z, call = column("plate_x"), column("plate_z"), column("description")
strike = call.eq("called_strike").named("a called strike")
is_taken = call.is_in(["called_strike", "ball", "blocked_ball"])


def study(path: str) -> Plot:
    pitches = read_table(path).where(is_taken & ~(x + z).is_missing())
    catcher = category("fielder_2" if "fielder_2" in pitches.columns else "fielder_2_1").named(
        "catcher"
    )
    model = fit(strike, on=[smooth(x, z)], data=pitches, shrink=[catcher])
    strikes_gained = model.predicted - model.predicted_without(catcher)
    runs = (RUNS_PER_STRIKE * strikes_gained).total().named("runs")
    best = estimate(runs, pitches, by=catcher).top(10, "estimate")
    print(model, best, sep="\n\n", end="\n\n")
    zone = heat_map(model).titled("The chance of a called strike")
    saved = bars("catcher", column("estimate").named("runs"), best, interval=("low", "high"))
    return panels([zone, saved.titled("Runs saved by framing, with 95% intervals")])


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    try:
        print(study(sys.argv[1]))
    except FrozenropeError as error:
        sys.exit(f"error: {error}")
