"""Redraw every picture in the manual, from the bundled data."""

import sys
from pathlib import Path

from frozenrope import (
    Batter,
    Plot,
    Team,
    batters,
    fit,
    gradient_descent,
    histogram,
    panels,
    plot,
    plot_coefficients,
    plot_leverage,
    plot_qq,
    plot_residuals,
    scatter,
    season,
    teams,
)


def pictures() -> dict[str, Plot]:
    offense = teams(2000, 2024, exclude=[2020])
    rates = [Team.avg, Team.obp, Team.slg, Team.ops, Team.woba]
    plane = fit(Team.runs, on=[Team.obp, Team.slg], data=offense)
    events = [Team.singles, Team.doubles, Team.triples, Team.home_runs, Team.walks]
    mantle = batters().find("Mickey Mantle")
    return {
        "season": plot(season(2014)),
        "rates": panels(scatter(rate, Team.runs, offense) for rate in rates),
        "rates_fitted": panels(plot(fit(Team.runs, on=[rate], data=offense)) for rate in rates),
        "shaded": scatter(Team.obp, Team.slg, offense, shade=Team.runs),
        "plane": plot(plane),
        "histograms": panels([histogram(plane), histogram(plane.score(teams(2025)))]),
        "diagnostics": panels([plot_residuals(plane), plot_qq(plane), plot_leverage(plane)]),
        "more": panels(
            [
                plot_coefficients(fit(Team.runs, on=events, data=offense)),
                plot(fit(Batter.ops, on=[Batter.age, Batter.age**2], data=mantle)),
                plot(gradient_descent(Team.ops(offense), Team.runs(offense))),
            ]
        ),
    }


if __name__ == "__main__":
    folder = Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parents[1] / "docs" / "pictures"
    folder.mkdir(exist_ok=True)
    for name, picture in pictures().items():
        picture.save(folder / f"{name}.png")
