"""Playoff odds on a day, and one team's through its season.

Usage: python odds.py LOGS DAY TEAM, as in: python odds.py "gl201*.zip" 2014-07-15 KCA
The logs are Retrosheet's. Those of earlier years tell the ratings where to begin.
"""

import sys
from datetime import date, timedelta

from frozenrope import (
    FrozenropeError,
    Games,
    Plot,
    category,
    from_frame,
    lines,
    playoff_odds,
    read_game_log,
)

STEP = timedelta(days=14)


def study(logs: str, day: date, team: str) -> Plot:
    games = read_game_log(logs).where(Games.year.between(day.year - 2, day.year))
    odds = playoff_odds(games, as_of=day)
    if team not in odds.labels:
        raise FrozenropeError(f"There is no team {team}; the ids are {', '.join(odds.labels)}.")
    print(odds, end="\n\n")

    def chance(on: date) -> float:
        own = playoff_odds(games, as_of=on, draws=2_000).where(category("team").eq(team))
        return float(own["playoffs"][0])

    played = sorted(game.date for game in games.where(Games.year.eq(day.year)))
    days = [played[0] + i * STEP for i in range((played[-1] - played[0]) // STEP + 2)]
    course = from_frame({"day": days, "chance of the playoffs": list(map(chance, days))})
    return lines("day", "chance of the playoffs", course).titled(f"{team} in {day.year}")


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    try:
        print(study(sys.argv[1], date.fromisoformat(sys.argv[2]), sys.argv[3]))
    except ValueError as error:
        sys.exit(f"error: {error}")
