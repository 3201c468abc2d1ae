"""The strike zone as it is called, and the catchers who frame it best.

Usage: python framing.py FILE, where the file is a Baseball Savant search of single pitches.
"""

import sys

from frozenrope import (
    FrozenropeError,
    Plot,
    column,
    fit,
    panels,
    plot,
    plot_effects,
    read_table,
    spline,
)

x, z, call = column("plate_x"), column("plate_z"), column("description")
strike = call.eq("called_strike").named("a called strike")
is_taken = call.is_in(["called_strike", "ball", "blocked_ball"])
is_near = (abs(x) < 1.5) & (abs(z - 2.5) < 1.5)


def study(path: str) -> Plot:
    pitches = read_table(path).where(is_taken & is_near)
    catcher = "fielder_2" if "fielder_2" in pitches.columns else "fielder_2_1"
    across, up = spline(x, 4), spline(z, 4)
    zone = fit(strike, on=[across, up, across * up], data=pitches)
    framing = fit(strike, on=[x**2, z - 2.5, (z - 2.5) ** 2], data=pitches, shrink=[catcher])
    print(framing, framing.effects(catcher).top(5, "effect"), sep="\n\n", end="\n\n")
    return panels([plot(zone), plot_effects(framing, catcher, ends=8)])


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    try:
        print(study(sys.argv[1]))
    except FrozenropeError as error:
        sys.exit(f"error: {error}")
