"""Redraw every picture in the manual, from the bundled data."""

import io
import runpy
import sys
from contextlib import redirect_stdout
from pathlib import Path

from frozenrope import (
    Batter,
    Plot,
    Team,
    bars,
    batters,
    fit,
    gradient_descent,
    heat_map,
    histogram,
    lines,
    panels,
    plot,
    plot_calibration,
    plot_coefficients,
    plot_leverage,
    plot_qq,
    plot_residuals,
    scatter,
    season,
    teams,
)

ROOT = Path(__file__).parents[1]
STUDIES = ("every_season", "luck", "playoffs", "ageing_curves", "talent")


def chart_of(study: str) -> Plot:
    with redirect_stdout(io.StringIO()):
        chart: Plot = runpy.run_path(str(ROOT / "examples" / f"{study}.py"))["chart"]
    return chart


def pictures() -> dict[str, Plot]:
    offense = teams(2000, 2024, exclude=[2020])
    rates = [Team.avg, Team.obp, Team.slg, Team.ops, Team.woba]
    plane = fit(Team.runs, on=[Team.obp, Team.slg], data=offense)
    events = [Team.singles, Team.doubles, Team.triples, Team.home_runs, Team.walks]
    mantle = batters().find("Mickey Mantle")
    sluggers = batters().where(Batter.name.is_in(["Babe Ruth", "Hank Aaron", "Barry Bonds"]))
    old, new = (histogram(Team.wins, teams(y, y + 9), title=f"{y}s") for y in (1950, 2000))
    both = [Team.runs, Team.runs_allowed]
    place = fit(Team.made_playoffs.named("a place"), on=both, data=teams(1996, 2019))
    return {
        **{study: chart_of(study) for study in STUDIES},
        "kinds": panels(
            [
                bars(Team.team_id, Team.home_runs, teams(2025).top(8, Team.home_runs)),
                lines(Batter.age, Batter.home_runs.cumulative(), sluggers),
                old + new,
                scatter(Team.obp, Team.slg, offense, shade=Team.runs),
            ]
        ),
        "chances": panels([heat_map(place), plot_calibration(place)]),
        "season": plot(season(2014)),
        "rates": panels(plot(fit(Team.runs, on=[rate], data=offense)) for rate in rates),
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
    folder = Path(sys.argv[1]) if sys.argv[1:] else ROOT / "docs" / "pictures"
    folder.mkdir(exist_ok=True)
    for name, picture in pictures().items():
        picture.save(folder / f"{name}.png")
