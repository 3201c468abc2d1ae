"""Frozen records of seasons and games. A count that is not known is None.

Every number but the years and the age is a count that adds up, so a career is a sum of seasons.
"""

import datetime

from attrs import frozen


@frozen(kw_only=True)
class Batting:
    """What a batter or a team did at the plate."""

    runs: int
    at_bats: int | None
    hits: int | None
    doubles: int | None
    triples: int | None
    home_runs: int | None
    walks: int | None
    intentional_walks: int | None
    strikeouts: int | None
    hit_by_pitch: int | None
    sacrifice_hits: int | None
    sacrifice_flies: int | None
    stolen_bases: int | None
    caught_stealing: int | None
    # The rest follow from those by the rules and weights of their own season: see `counts`.
    plate_appearances: int | None
    times_on_base: int | None
    on_base_chances: int | None
    woba_points: float | None
    woba_chances: int | None


@frozen(kw_only=True)
class TeamSeason(Batting):
    """A team's season, or a total of those from `year` to `last_year`."""

    name: str
    year: int
    last_year: int
    league: str
    team_id: str
    franchise: str
    games: int
    wins: int
    losses: int
    runs_allowed: int
    earned_runs: int | None
    outs_pitched: int | None
    hits_allowed: int | None
    home_runs_allowed: int | None
    walks_allowed: int | None
    strikeouts_pitched: int | None
    fip_points: float | None


@frozen(kw_only=True)
class BatterSeason(Batting):
    """A batter's season with all of his teams, or a total of those."""

    name: str
    year: int
    last_year: int
    league: str
    team: str
    player_id: str
    age: int | None
    games: int
    runs_batted_in: int | None
    grounded_into_double_plays: int | None


@frozen(kw_only=True)
class PitcherSeason:
    """A pitcher's season with all of his teams, or a total of those."""

    name: str
    year: int
    last_year: int
    league: str
    team: str
    player_id: str
    age: int | None
    games: int
    games_started: int | None
    wins: int
    losses: int
    saves: int | None
    outs_pitched: int | None
    batters_faced: int | None
    runs_allowed: int | None
    earned_runs: int | None
    hits_allowed: int | None
    home_runs_allowed: int | None
    walks: int | None
    strikeouts: int | None
    hit_batters: int | None
    fip_points: float | None


@frozen(kw_only=True)
class Side(Batting):
    """One team's part in a game."""

    team: str
    league: str
    earned_runs: int | None
    putouts: int | None


@frozen(kw_only=True)
class Game:
    """One game. `winner` is "home" or "visitor", forfeits applied, or None for no decision."""

    date: datetime.date
    year: int
    month: int
    visitor: Side
    home: Side
    winner: str | None
    forfeit: bool
    day_night: str | None
    park: str | None
    attendance: int | None
    minutes: int | None
    outs: int | None
