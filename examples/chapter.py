"""The Haskell chapter's analysis of 2014, and why the book prints another line."""

from frozenrope import Line, Team, TeamSeason, average, covariance, season, variance

year = season(2014)
print("least squares:", year.line)

# The book's data lacks the season's first game, in which the Dodgers beat Arizona 3-1.
OPENER = {"LAN": (3, 1), "ARI": (1, 0)}  # runs, wins


def without_opener(team: TeamSeason) -> tuple[float, float]:
    if team.team_id not in OPENER:
        return Team.runs_per_game(team), Team.win_percentage(team)
    runs, wins = OPENER[team.team_id]
    return (team.runs - runs) / (team.games - 1), (team.wins - wins) / (team.wins + team.losses - 1)


xs, ys = zip(*map(without_opener, year.teams), strict=True)

# It also divides the covariance by n, but the variance by n - 1.
gradient = covariance(xs, ys, ddof=0) / variance(xs)
book = Line(gradient, average(ys) - gradient * average(xs))
print("the book:", book)
print("its estimates at 3, 4 and 5 runs:", *book.at([3, 4, 5]))
