"""The chapter's line, for every season since 1901."""

from frozenrope import (
    Sample,
    Team,
    column,
    fold,
    linear_regression,
    lines,
    panels,
    pearson_r,
    pipe,
    summarise,
    teams,
)


def gradient(xs: Sample, ys: Sample) -> float:
    return linear_regression(xs, ys).gradient


runs_and_wins = Team.runs_per_game, Team.win_percentage
seasons = pipe(
    teams(1901, 2025),
    summarise(
        fold(gradient, *runs_and_wins).named("gradient"),
        fold(pearson_r, *runs_and_wins).named("r"),
        by=Team.season,
    ),
)
chart = panels(
    (lines("season", figure, seasons) for figure in ("gradient", "r")),
    title="Win percentage on runs per game",
)

print(seasons.where(column("season").eq(2014)), seasons.bottom(3, "r"), chart, sep="\n\n")
print(f"A run a game adds {column('gradient').median()(seasons):.3f} in the median season.")
