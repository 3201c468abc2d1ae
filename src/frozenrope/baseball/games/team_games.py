"""Each team's part in each game, and the sum that makes a season of those.

A team's *line* for a game has the fields of a season of that one game. So a season's totals are a
plain sum of lines, and `Team`'s stats apply to both.
"""

from __future__ import annotations

import polars as pl

from frozenrope.baseball.games.league import League, league_of
from frozenrope.baseball.games.tables import (
    GAME_LABEL,
    IS_TO_PLAY,
    IS_UNPLAYED_FORFEIT,
    OPPONENT,
)
from frozenrope.baseball.lahman import counts
from frozenrope.baseball.lahman.database import Lahman, or_bundled
from frozenrope.baseball.lahman.kinds import TEAM_GAMES, TEAMS, rows_of
from frozenrope.baseball.lahman.majors import find_clubs
from frozenrope.baseball.lahman.players import FULL_SCHEDULE
from frozenrope.baseball.lahman.queries import team_table
from frozenrope.baseball.schema.fields import fields_of
from frozenrope.baseball.schema.records import Batting, Game, TeamGame, TeamSeason
from frozenrope.core import FrozenropeError, counted, listed
from frozenrope.tables.rows import Provenance, summed
from frozenrope.tables.verbs import Table

# Each of a team's pitching counts, with the batting count of its opponent that it equals.
OPPONENT_COUNTS = {
    "runs_allowed": "runs",
    "hits_allowed": "hits",
    "home_runs_allowed": "home_runs",
    "walks_allowed": "walks",
    "strikeouts_pitched": "strikeouts",
    "hit_batters": "hit_by_pitch",
}


def team_games(games: Table[Game], *, database: Lahman | None = None) -> Table[TeamGame]:
    """Return a table with a row for each team in each game that has been played.

    Each game gives two rows, one from each team's side, and each row is a `TeamGame`. All the stats
    of `Team` apply to the rows, and `TeamGames` has a few more, such as `won` and `at_home`. Lags
    and running totals on these rows go by each team's game number, and so start afresh each season.
    To run on through the winter, or to follow a starter or an opponent, give them an `order`.
    Games still to be played are left out, with a note.

    A team's games on one day go in the order of their times, if `games_of` had them, and otherwise
    in the order of the rows. A row's `year` and `season` are the year in which its season began, so
    a winter league's January stays with its December. If a league has two seasons in a year, tell
    them apart by `TeamGames.season_name`.

    A game's two rows aren't independent, since one team's win is the other's loss. To allow for
    that in a model or an estimate, pass `clusters=TeamGames.game_id`.

    A row's `attendance` is that game's crowd, even on the road. So `total_by` leaves it unknown.
    A season's attendance is `Team.attendance.total().where(TeamGames.at_home)`.

    Args:
        games: A table of games, from `games_of` or `read_game_log`.
        database: An edition from `read_lahman`, in place of the bundled one. It gives the major
            league clubs' names and divisions, and the weights of wOBA and FIP.

    Raises:
        FrozenropeError: If the games fail the checks of `games_of`, as when two tables that were
            added together list the same games.

    Examples:
        >>> rows = {"on": ["2026-04-01", "2026-04-08"], "r": [5, 2], "ra": [3, 4]}
        >>> rows |= {"at": ["Owls", "Elks"], "v": ["Elks", "Owls"]}
        >>> sides = {"home": "at", "visitor": "v", "home_runs": "r", "visitor_runs": "ra"}
        >>> games = games_of(rows, date="on", **sides)
        >>> played = team_games(games)
        >>> TeamGames.won.share().where(TeamGames.at_home)(played)
        0.5
    """
    database = or_bundled(database)
    league = league_of(games, "team_games", database)
    rows = rows_of(TEAM_GAMES, _team_lines(league.games, database), database)
    provenance = _provenance_of_played(league).noting(_shared_year_notes(league.games))
    return TEAM_GAMES.table(rows, provenance)


def _shared_year_notes(games: pl.DataFrame) -> list[str]:
    """Return a note if a year has several seasons, which `TeamGames.season` would put together."""
    if games["season"].n_unique() == games["first_year"].n_unique():
        return []
    return [
        "TeamGames.season is the year. For the seasons that you named, use TeamGames.season_name."
    ]


def team_totals(
    league: League, side: str, tie_weight: float, database: Lahman
) -> Table[TeamSeason]:
    """Return each team's season, from one season's games on one side or on both."""
    if side not in (*OPPONENT, "both"):
        raise FrozenropeError(f"side is 'both', 'home' or 'visitor', not {side!r}.")
    all_lines = _team_lines(league.games, database)
    _require_one_season(all_lines)
    lines = all_lines if side == "both" else all_lines.filter(at_home=side == "home")
    rows = rows_of(TEAMS, lines.with_columns(_home_attendance()), database)
    totals = rows_of(TEAMS, summed(rows.frame, lines[["team"]], rows.roles), database)

    season = all_lines["season_name"][0]
    leagues = listed(sorted(filter(None, totals.frame["league"].unique())))
    game_count = counted(all_lines.height // 2, "game")
    title = (
        f"{season}, {leagues}" if leagues else season,
        game_count if side == "both" else f"{game_count}, {side} side only",
    )
    fault = (
        pl.when(pl.col("wins") + pl.col("losses") + tie_weight * pl.col("games") == 0)
        .then(pl.lit("no decisions"))
        .when(pl.col("games") == 0)
        .then(pl.lit("no games played"))
    )
    provenance = Provenance(title) + _provenance_of_played(league)
    provenance = provenance.noting(_extra_game_notes(all_lines))
    return team_table(totals, provenance, totals.frame.select(fault).to_series())


def _extra_game_notes(lines: pl.DataFrame) -> list[str]:
    """Return a note if a major league club has more decisions than its regular season had."""
    clubs = lines.group_by("name", maintain_order=True).agg(
        count=(pl.col("wins") + pl.col("losses")).sum(), scheduled=pl.first("decisions")
    )
    with_extra = clubs.filter(pl.col("count") > pl.col("scheduled").clip(lower_bound=FULL_SCHEDULE))
    if with_extra.is_empty():
        return []
    name, count, _ = with_extra.row(0)
    return [
        f"The {name} have {count} wins and losses, so some of these games are not from the regular "
        "season."
    ]


def _require_one_season(lines: pl.DataFrame) -> None:
    """Raise an error unless the lines are all of one season."""
    seasons = lines.sort("date")["season_name"].unique(maintain_order=True)
    if len(seasons) == 1:
        return
    if seasons.is_empty():
        raise FrozenropeError(
            "standings needs the results of one season, and these games have no results."
        )
    opening_day = lines.filter(season_name=seasons[-1])["date"].min()
    raise FrozenropeError(
        f"standings takes one season's games, and these are of {listed(seasons)}; "
        f"for the last, choose with .where(Games.date >= '{opening_day!s}')."
    )


def _home_attendance() -> pl.Expr:
    """Return each line's part of a season's attendance, which Lahman counts only at home.

    A doubleheader's crowd is given for one of its games, so the other's is 0 and not unknown.
    """
    day_has_crowd = pl.col("attendance").count().over("date", "team") > 0
    crowd = pl.col("attendance").fill_null(pl.when(day_has_crowd).then(0))
    return pl.when("at_home").then(crowd).otherwise(0)


def _provenance_of_played(league: League) -> Provenance:
    """Return the league's provenance, with a note of any games that are still to be played."""
    unplayed = league.games.filter(IS_TO_PLAY).height
    note = f"Left out {counted(unplayed, 'game')} still to be played."
    return league.provenance.noting([note] if unplayed else [])


def _team_lines(games: pl.DataFrame, database: Lahman) -> pl.DataFrame:
    """Return two lines for each game that has been played, by this database's names and weights."""
    played = games.filter(~IS_TO_PLAY).with_row_index("game")
    lines_by_side = pl.concat(_lines_of_side(played, side) for side in OPPONENT)
    lines = lines_by_side.sort("game", maintain_order=True)
    pitching = lines.with_columns(walks="walks_allowed", strikeouts="strikeouts_pitched")
    # Numbers count the games against one opponent, so they can't order a day with several.
    number = pl.when(pl.col("number").is_unique().all().over("date", "team")).then("number")
    order = pl.struct("date", number.fill_null(0), "game")
    game_number = order.rank("ordinal").over("franchise", "season_name")
    return _with_club_details(lines, database).with_columns(
        *counts.batting_parts(lines, database._environments),
        counts.fip_points(pitching, database._environments, database._fip_constants),
        game_number=game_number.cast(pl.Int64),
        games_scored="games",
        opponent=pl.col("team_id").reverse().over("game"),
    )


def _lines_of_side(games: pl.DataFrame, side: str) -> pl.DataFrame:
    """Return the home team's line for each game, or the visitor's."""
    opponent = OPPONENT[side]
    count_columns = {
        **{name: f"{side}.{name}" for name in ("earned_runs", *fields_of(Batting))},
        **{name: f"{opponent}.{count}" for name, count in OPPONENT_COUNTS.items()},
        "outs_pitched": f"{side}.putouts",
        "errors": f"{side}.errors",
    }
    line_counts = (
        pl.when(IS_UNPLAYED_FORFEIT).then(0).otherwise(source).alias(name)
        for name, source in count_columns.items()
    )
    was_played = ~IS_UNPLAYED_FORFEIT
    pitchers_used = pl.col(f"{side}.pitchers_used").replace(0, None)
    return games.select(
        pl.col("game", "date", "number", "umpire", "park"),
        *line_counts,
        complete_games=((pitchers_used == 1) & was_played).cast(pl.Int64),
        shutouts=((pl.col(f"{opponent}.runs") == 0) & was_played).cast(pl.Int64),
        game_id=pl.format("{} ({})", GAME_LABEL, "number"),
        season_name="season",
        starter=f"{side}.starter",
        starter_id=f"{side}.starter_id",
        team=f"{side}.team",
        league=f"{side}.league",
        at_home=pl.when(~pl.col("neutral_site")).then(side == "home"),
        year="first_year",
        last_year="first_year",
        attendance="attendance",
        games=was_played.cast(pl.Int64),
        wins=pl.col("winner").eq_missing(side).cast(pl.Int64),
        losses=pl.col("winner").eq_missing(opponent).cast(pl.Int64),
    )


def _with_club_details(lines: pl.DataFrame, database: Lahman) -> pl.DataFrame:
    """Return the lines with Lahman's name, codes, division and park factor for each team.

    A team that Lahman doesn't know keeps its own name for all of its names and codes. Games after
    the database's last year take that year's details, but not its park factors.
    """
    names = ["name", "team_id", "franchise"]
    details = find_clubs(lines, database).select(*names, "division", "park_factor", "decisions")
    park_factor = pl.when(pl.col("year") <= database.years[-1]).then("park_factor")
    return lines.with_columns(details).with_columns(
        pl.col(names).fill_null(pl.col("team")), park_factor
    )
