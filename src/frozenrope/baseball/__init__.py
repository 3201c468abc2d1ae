"""Records, stats, seasons and the bundled data."""

from frozenrope.baseball.any_records import from_records
from frozenrope.baseball.counts import MEANINGS
from frozenrope.baseball.exports import EXPORTS, from_frame, read_table, scan_table, write_table
from frozenrope.baseball.games import team_games
from frozenrope.baseball.lahman import Lahman
from frozenrope.baseball.lahman_files import read_lahman
from frozenrope.baseball.projections import projected_batters, projected_pitchers
from frozenrope.baseball.queries import batters, pitchers, teams, woba_weights
from frozenrope.baseball.ranges import projection_interval
from frozenrope.baseball.rating.odds import playoff_odds
from frozenrope.baseball.rating.teams import Ratings, ratings
from frozenrope.baseball.records import (
    BatterSeason,
    Game,
    PitcherSeason,
    Side,
    TeamGame,
    TeamSeason,
)
from frozenrope.baseball.retrosheet import read_game_log
from frozenrope.baseball.schedules import games_of
from frozenrope.baseball.seasons import Season, season, season_of, standings
from frozenrope.baseball.stats import Batter, Games, Pitcher, Team, TeamGames

__all__ = [
    "EXPORTS",
    "MEANINGS",
    "Batter",
    "BatterSeason",
    "Game",
    "Games",
    "Lahman",
    "Pitcher",
    "PitcherSeason",
    "Ratings",
    "Season",
    "Side",
    "Team",
    "TeamGame",
    "TeamGames",
    "TeamSeason",
    "batters",
    "from_frame",
    "from_records",
    "games_of",
    "pitchers",
    "playoff_odds",
    "projected_batters",
    "projected_pitchers",
    "projection_interval",
    "ratings",
    "read_game_log",
    "read_lahman",
    "read_table",
    "scan_table",
    "season",
    "season_of",
    "standings",
    "team_games",
    "teams",
    "woba_weights",
    "write_table",
]
