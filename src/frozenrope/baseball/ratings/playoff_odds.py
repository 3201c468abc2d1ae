"""`playoff_odds`: rate the teams, play out the season many times, and count who goes through."""

from __future__ import annotations

import datetime
from collections.abc import Iterable, Iterator
from functools import partial, reduce
from typing import NamedTuple

import numpy as np
import polars as pl
from attrs import evolve

from frozenrope.baseball.games.league import Ties, league_of, tie_notes, tie_weight
from frozenrope.baseball.games.tie_breakers import count_pairs, head_to_head
from frozenrope.baseball.lahman.database import Lahman, or_bundled
from frozenrope.baseball.lahman.majors import AnyClubName
from frozenrope.baseball.ratings import schedule
from frozenrope.baseball.ratings.forecaster import fit_forecaster, played_games
from frozenrope.baseball.ratings.races import (
    GUEST,
    LAST_KNOWN_YEAR,
    Race,
    count_places,
    major_league_race,
    major_schedule_lengths,
    single_race,
)
from frozenrope.baseball.ratings.rain_outs import without_made_up_games
from frozenrope.baseball.ratings.simulation import Draws, Matchups, simulate_wins, strengths_on
from frozenrope.baseball.schema.records import Game
from frozenrope.baseball.schema.results import Odds
from frozenrope.core import FrozenropeError, Style, counted, listed
from frozenrope.numeric import Array, Indices, whole_number
from frozenrope.tables.rows import Roles, Row
from frozenrope.tables.verbs import Table, of_results, rows_table

# With this many draws a chance's standard error is under 0.02 of a percentage point, and chances
# print to 0.1. More would change nothing, and these already take minutes for a major league season.
MAX_DRAWS = 10_000_000
# `low` and `high` are the ends of an 80% range of wins.
WIN_RANGE_QUANTILES = (0.1, 0.9)
STYLES: dict[str, Style] = {
    "projected_wins": "tenths",
    "division": "percent",
    "playoffs": "percent",
}


class _Fixtures(NamedTuple):
    """The games that remain, by the positions of their teams, and the results before them."""

    home: Indices
    visitor: Indices
    wins_so_far: Array  # by winner and loser


class _Tally(NamedTuple):
    """Sums over some draws of the season. Their size doesn't depend on the number of draws."""

    win_frequencies: Indices  # by team and number of further wins: the draws that had that number
    division_titles: Array  # by team
    playoff_places: Array  # by team


def playoff_odds(
    games: Table[Game],
    as_of: datetime.date | str | None = None,
    *,
    draws: int = 10_000,
    seed: int = 0,
    places: int | None = None,
    ties: Ties | None = None,
    database: Lahman | None = None,
) -> Table[Odds]:
    """Return each team's projected wins, and its chances of its division and of the playoffs.

    The teams are rated on the games before `as_of`, and the rest of the season is simulated many
    times. Results and starting pitchers from that day on are ignored. `low` and `high` are an 80%
    range of wins. `division` is the chance of coming first.

    For the majors, the table must have the whole season's schedule. The playoff format is known for
    each year from 1901 to 2026, except 1981 and 1994. Later years are given the format of 2026.

    From 2022 on, and in 2020, a tie in the standings goes to the team with the better head-to-head
    record, and then to the one with the better record in its division. Teams that are still tied,
    or that tie in any other year, share the place equally.

    Outside the majors, a team that has under half the usual number of games on its schedule is
    taken to be from another league. Its games count, but it can't win a place.

    A game that was scheduled before `as_of` and has no result was probably rained out. It is
    simulated with the remaining games, unless the table also has its make-up game.

    Args:
        games: The results and the schedule, from `read_game_log` or `games_of`. Earlier seasons
            help to rate the teams; without them, every team begins as average.
        as_of: The date from which to simulate. That day's games are still to be played. By default,
            it is the day after the last result.
        draws: How many seasons to simulate, up to 10,000,000. More take more time, but no more
            memory.
        seed: The same seed gives the same odds.
        places: How many teams go through, for any league but the majors.
        ties: What a tied game is worth, as for `standings`.
        database: Another edition of Lahman's database, from `read_lahman`.

    Raises:
        FrozenropeError: If a major league schedule has games missing or extra. If the season is
            over but one game has no result, and nothing shows whether it will be played. If
            `ratings` would refuse the games.

    Examples:
        >>> rows = {"on": ["Apr 1", "Apr 8"], "at": ["Owls", "Elks"], "v": ["Elks", "Owls"]}
        >>> sides = {"home": "at", "visitor": "v", "home_runs": "r", "visitor_runs": "ra"}
        >>> games = games_of(rows | {"r": [5, 2], "ra": [3, 4]}, date="on", year=2026, **sides)
        >>> [(odds.team, odds.playoffs) for odds in playoff_odds(games, places=1)]
        [('Owls', 1.0), ('Elks', 0.0)]
    """
    draws = _checked_draws(draws)
    random = np.random.default_rng(whole_number(seed, "seed", 0))
    database = or_bundled(database)
    all_games, history = league_of(games, "playoff_odds", database)
    day = schedule.forecast_day(all_games, as_of)
    listed_games = schedule.season_around(all_games, day)
    standings = schedule.standings_on(listed_games, day)
    teams = standings["team"]
    if places is None:
        lengths = major_schedule_lengths(standings, listed_games["year"][0], database)
        season, rain_outs = without_made_up_games(listed_games, lengths)
        race = major_league_race(standings, season, day, database)
    else:
        season, rain_outs = without_made_up_games(listed_games, None)
        race = single_race(teams, season, places)
    remaining = schedule.remaining_games(season, day, is_major=places is None)
    fixtures = _Fixtures(
        home=schedule.team_positions(teams, remaining, "home"),
        visitor=schedule.team_positions(teams, remaining, "visitor"),
        wins_so_far=head_to_head(teams, season.filter(schedule.is_finished_before(day))),
    )

    past_games = played_games(all_games.filter(schedule.is_finished_before(day)))
    strengths = strengths_on(fit_forecaster(past_games, database), teams, day, remaining["date"])
    matchups = Matchups(fixtures.home, fixtures.visitor, remaining["neutral_site"].to_numpy())
    blocks = simulate_wins(strengths, matchups, draws, random)
    weight = tie_weight(standings["league"], ties)
    tally = _tally_draws(standings, fixtures, blocks, race, weight)

    odds = _summarise_tally(standings, tally, draws, race)
    games_left = counted(remaining.height, "game")
    title = f"odds on {day}, with {games_left} to play, from {counted(draws, 'draw')}"
    notes = [
        *tie_notes(int(standings["ties"].sum()), weight, ties),
        *_notes(teams.filter(race.leagues == GUEST), season, day, is_major=places is None),
    ]
    provenance = evolve(history + rain_outs, covers=(title,)).noting(notes)
    table = rows_table(odds.to_dict(), STYLES, provenance, Roles("team", AnyClubName()))
    return of_results(Odds, _without_idle_ties(table))


def _without_idle_ties(odds: Table[Row]) -> Table[Row]:
    """Return the odds, which print their column of ties only if there have been any."""
    names = [name for name in odds.columns if name != "ties" or odds["ties"].any()]
    return evolve(odds, default_columns=tuple(odds._styled_columns(names)))


def _checked_draws(draws: int) -> int:
    """Return the number of draws, or raise an error unless it is from 1 to `MAX_DRAWS`."""
    draws = whole_number(draws, "draws", 1)
    if draws > MAX_DRAWS:
        raise FrozenropeError(
            f"playoff_odds takes at most {MAX_DRAWS:,} draws, not {draws:,}. More would not change "
            "the chances as they are printed."
        )
    return draws


def _tally_draws(
    standings: pl.DataFrame,
    fixtures: _Fixtures,
    blocks: Iterable[Draws],
    race: Race,
    tie_weight: float,
) -> _Tally:
    """Return the sums over all the draws. A tie is `tie_weight` of a win, and as much of a loss."""
    wins, losses, ties = standings[schedule.RECORD].to_numpy().T
    games_left = np.bincount(np.append(fixtures.home, fixtures.visitor), minlength=len(wins))
    decisions = np.maximum(wins + losses + 2 * tie_weight * ties + games_left, 1)

    def tally_block(block: Draws) -> _Tally:
        win_percentages = (wins + tie_weight * ties + block.wins) / decisions
        titles, places = count_places(
            win_percentages, race, partial(_head_to_head, fixtures, block)
        )
        return _Tally(_count_frequencies(block.wins, games_left.max()), titles, places)

    return reduce(_add_tallies, map(tally_block, blocks))


def _head_to_head(fixtures: _Fixtures, block: Draws, draws: Indices, teams: Indices) -> Array:
    """Return, for some draws, the whole season's wins of each of some teams over each other one."""
    from scipy.sparse import csr_array

    games = np.flatnonzero(np.isin(fixtures.home, teams) & np.isin(fixtures.visitor, teams))
    home, visitor = (np.searchsorted(teams, side[games]) for side in fixtures[:2])
    size = len(teams)
    ones = np.ones(len(games), np.int16)
    by_pair = csr_array(
        (ones, (home * size + visitor, np.arange(len(games)))), (size**2, len(games))
    )
    is_home_win = block.is_home_win[games].take(draws, axis=1)
    home_wins = (by_pair @ is_home_win.astype(np.int16)).T.reshape(-1, size, size)
    home_losses = count_pairs(home, visitor, size) - home_wins
    return np.asarray(fixtures.wins_so_far[np.ix_(teams, teams)] + home_wins + home_losses.mT)


def _count_frequencies(wins: Array, max_wins: int) -> Indices:
    """Return, by team and number of wins from 0 to `max_wins`, how many draws had that number."""
    by_team = wins.T.astype(np.intp)
    return np.array([np.bincount(team_wins, minlength=max_wins + 1) for team_wins in by_team])


def _add_tallies(earlier: _Tally, later: _Tally) -> _Tally:
    return _Tally(*map(np.add, earlier, later))


def _summarise_tally(
    standings: pl.DataFrame, tally: _Tally, draws: int, race: Race
) -> pl.DataFrame:
    """Return the wins and chances of each team in the race, with the likeliest first."""
    wins_so_far = standings["wins"].to_numpy()
    frequencies = tally.win_frequencies
    total_further_wins = frequencies @ np.arange(frequencies.shape[1])
    # A quantile is the fewest wins at which the cumulative share of the draws reaches it.
    cumulative_shares = frequencies.cumsum(axis=1) / draws
    low, high = ((cumulative_shares < share).sum(axis=1) for share in WIN_RANGE_QUANTILES)
    odds = standings.drop("league").with_columns(
        projected_wins=wins_so_far + total_further_wins / draws,
        low=wins_so_far + low,
        high=wins_so_far + high,
        division=tally.division_titles / draws,
        playoffs=tally.playoff_places / draws,
    )
    contenders = odds.filter(race.leagues != GUEST)
    return contenders.sort("playoffs", "projected_wins", descending=True, maintain_order=True)


def _notes(
    guests: pl.Series, season: pl.DataFrame, day: datetime.date, is_major: bool
) -> Iterator[str]:
    """Yield the notes about any guests, any overdue games, and a format that is only assumed."""
    if len(guests):
        yield (
            "Teams with under half the usual number of games are left out of the race: "
            f"{listed(guests)}."
        )
    if overdue_count := season.filter(schedule.is_overdue_on(day)).height:
        yield (
            f"The simulation also plays out {counted(overdue_count, 'earlier game')} with no "
            "result."
        )
    if is_major and season["year"][0] > LAST_KNOWN_YEAR:
        yield f"This assumes the divisions and the playoff format of {LAST_KNOWN_YEAR}."
