"""Who competes with whom for the playoffs, and who wins the places.

The best teams of each division go through, and then the best of the rest in each league take its
wild cards. Teams that tie share the places that are left equally, unless a tie-breaker parts them.
"""

import datetime
from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np
import polars as pl

from frozenrope.baseball.games.tables import IS_TO_PLAY
from frozenrope.baseball.games.tie_breakers import Mask, has_tie_breakers, tie_ranks
from frozenrope.baseball.lahman.database import Lahman
from frozenrope.baseball.lahman.majors import find_clubs, find_clubs_by_name, major_leagues
from frozenrope.baseball.lahman.players import FULL_SCHEDULE
from frozenrope.baseball.ratings.schedule import count_games, is_overdue_on
from frozenrope.core import FrozenropeError, counted, listed
from frozenrope.numeric import Array, Indices, whole_number

# The league and division of a guest: a team that plays a few games but is in no race.
GUEST = -1
# A late rain-out that can't affect a race is never made up, so a complete schedule may be a little
# short. These limits, for any one team and for the average team, tell that from missing games.
MAX_CANCELLED_GAMES = 3
MAX_MEAN_CANCELLED_GAMES = 0.5
# Shares of a place are fractions, so a sum that should be whole may miss by rounding.
SHARE_TOLERANCE = 1e-9

HeadToHead: TypeAlias = Callable[[Indices, Indices], Array]
"""Given some draws and some teams, the wins of each team over each other one, in each draw."""

PLACES_HINT = "pass places= to say how many teams reach the playoffs"


class PlayoffFormat(NamedTuple):
    """How many teams go through to the playoffs."""

    places_per_division: int
    wild_cards_per_league: int


# The majors' format in each year. 1981 had a split season and 1994 no playoffs, so neither is here.
MAJOR_FORMATS = {
    year: playoff_format
    for years, playoff_format in [
        (range(1901, 1981), PlayoffFormat(1, 0)),
        (range(1982, 1994), PlayoffFormat(1, 0)),
        (range(1995, 2012), PlayoffFormat(1, 1)),
        ([*range(2012, 2020), 2021], PlayoffFormat(1, 2)),
        ([2020], PlayoffFormat(2, 2)),
        (range(2022, 2027), PlayoffFormat(1, 3)),
    ]
    for year in years
}
LAST_KNOWN_YEAR = max(MAJOR_FORMATS)


class Race(NamedTuple):
    """Which teams compete with each other, and for how many playoff places."""

    leagues: Indices  # by team: its league's number, or GUEST
    divisions: Indices  # by team: its division's number, which no other league uses, or GUEST
    format: PlayoffFormat
    has_tie_breakers: bool = False


def single_race(teams: pl.Series, season: pl.DataFrame, places: int) -> Race:
    """Return a race in which all the teams form one division, with no wild cards.

    A team with under half of the usual number of games is a guest, and is left out of the race. The
    usual number is a median in which each team counts by its games, as guests may be the majority.
    """
    game_counts = count_games(teams, season)
    is_guest = game_counts < np.median(np.repeat(game_counts, game_counts)) / 2
    member_count = int((~is_guest).sum())
    if whole_number(places, "places", 1) > member_count:
        raise FrozenropeError(f"places is {places}, and there are only {member_count} teams.")
    groups = np.where(is_guest, GUEST, 0)
    return Race(leagues=groups, divisions=groups, format=PlayoffFormat(places, 0))


def major_schedule_lengths(teams: pl.DataFrame, year: int, database: Lahman) -> dict[str, int]:
    """Return the games that each `team` plays to a decision, or raise an error if it is no club."""
    teams = teams.with_columns(year=pl.lit(year, pl.Int64))
    _require_whole_leagues(teams, year, database)
    if year > database.years[-1]:
        return dict.fromkeys(teams["team"], FULL_SCHEDULE)
    return dict(zip(teams["team"], find_clubs(teams, database)["decisions"], strict=True))


def major_league_race(
    standings: pl.DataFrame, season: pl.DataFrame, day: datetime.date, database: Lahman
) -> Race:
    """Return the majors' race in the season's year, after checking that the schedule is whole.

    A year that is later than any whose format is known has the latest format.
    """
    year = season["year"][0]
    playoff_format = MAJOR_FORMATS.get(min(year, LAST_KNOWN_YEAR))
    if playoff_format is None:
        raise FrozenropeError(
            f"The playoffs of {year} have a format that isn't known here. For one race among all "
            f"the teams, {PLACES_HINT}."
        )
    lengths = major_schedule_lengths(standings, year, database)
    _require_whole_schedule(standings["team"], season, day, np.array([*lengths.values()]))
    clubs = find_clubs(standings.with_columns(year=pl.lit(year, pl.Int64)), database)
    leagues = _group_numbers(clubs["league"])
    divisions = _group_numbers(clubs["league"] + clubs["division"].fill_null(""))
    return Race(leagues, divisions, playoff_format, has_tie_breakers(year))


def _group_numbers(labels: pl.Series) -> Indices:
    return np.unique(labels.to_numpy(), return_inverse=True)[1]


def _require_whole_leagues(teams: pl.DataFrame, year: int, database: Lahman) -> None:
    """Raise an error unless all are major league clubs, and include the whole AL or the whole NL.

    If only a minority of the names are unknown, they are likely misspelt, so the error lists them.
    """
    # A league of "" means that the team is not a major league club.
    has_outsider = (teams["league"] == "").any() or (major_leagues(teams, database) == "").any()
    if not has_outsider:
        return
    unknown_names = teams["team"].filter(find_clubs_by_name(teams, database)["team_id"].is_null())
    if 0 < len(unknown_names) < teams.height / 2:
        raise FrozenropeError(
            f"No major league club of {year} is called {listed(unknown_names)}; use its usual name "
            f"or code, or leave out those games. For another league, {PLACES_HINT}."
        )
    raise FrozenropeError(f"These teams are not the whole AL or NL of {year}; {PLACES_HINT}.")


def _require_whole_schedule(
    teams: pl.Series, season: pl.DataFrame, day: datetime.date, expected_counts: Indices
) -> None:
    """Raise an error if a team has far fewer games than expected, or more.

    With games missing, a race would look settled too soon. With extra games, it would look open
    after it was over.
    """
    is_not_tie = IS_TO_PLAY | pl.col("winner").is_not_null()
    game_counts = count_games(teams, season.filter(is_not_tie))
    shortfalls = expected_counts - game_counts
    if shortfalls.max() > MAX_CANCELLED_GAMES or shortfalls.mean() > MAX_MEAN_CANCELLED_GAMES:
        team = int(shortfalls.argmax())
        raise FrozenropeError(
            f"{teams[team]} has only {counted(int(game_counts[team]), 'game')}; give the whole "
            "schedule, with no runs for what is still to be played, and choose the day with as_of=."
        )
    # A team may have one game more than any team is expected to, since that may be a tie-breaker.
    # But if it has an overdue game (one dated before `day`, with no result), an extra game is more
    # likely that same one, postponed and listed again, so it may have only those it was scheduled.
    has_overdue = count_games(teams, season.filter(is_overdue_on(day))) > 0
    # A team's expected count lacks its cancelled games, so the median team's stands in if larger.
    scheduled_counts = np.maximum(expected_counts, np.median(expected_counts))
    extra_games = 0 if has_tie_breakers(season["year"][0]) else 1
    max_counts = np.where(has_overdue, scheduled_counts, expected_counts.max() + extra_games)
    has_too_many = game_counts > max_counts
    if has_too_many.any():
        team = int(has_too_many.argmax())
        raise FrozenropeError(
            f"{teams[team]} has {counted(int(game_counts[team]), 'game')}; leave out repeated "
            "rows, any game that was postponed and is listed again, and those outside the regular "
            "season."
        )


def count_places(
    win_percentages: Array, race: Race, head_to_head: HeadToHead
) -> tuple[Array, Array]:
    """Return how many times each team wins its division, and how many times it makes the playoffs.

    `win_percentages` has the final standings, by draw and team. A shared place counts as a
    fraction.
    """

    def place_shares(eligibility: Array, groups: Indices, places: int) -> Array:
        """Return, by draw and team, the chance of one of its group's places, if it is eligible.

        `eligibility` is 1 for a team that still needs a place and 0 for one that has one. It is ½
        for one of two teams that share their division.
        """
        shares = np.zeros_like(win_percentages)
        for group in np.unique(groups[groups != GUEST]) if places else ():
            members = np.flatnonzero(groups == group)
            records = win_percentages[:, members]
            shares[:, members] = _shares_within_group(records, eligibility[:, members], places)
            if race.has_tie_breakers:
                shares[:, members] = _after_tie_breakers(
                    shares[:, members], eligibility[:, members], members, race, head_to_head
                )
        return shares

    all_eligible = np.ones_like(win_percentages)
    division_places, wild_cards = race.format
    wins_division = through_division = place_shares(all_eligible, race.divisions, 1)
    if division_places > 1:
        through_division = place_shares(all_eligible, race.divisions, division_places)
    needs_wild_card = 1 - through_division
    wild_card_if_needed = place_shares(needs_wild_card, race.leagues, wild_cards)
    makes_playoffs = through_division + needs_wild_card * wild_card_if_needed
    return wins_division.sum(axis=0), makes_playoffs.sum(axis=0)


def _after_tie_breakers(
    shares: Array, eligibility: Array, members: Indices, race: Race, head_to_head: HeadToHead
) -> Array:
    """Return one group's shares, with the places that teams shared given to the best of them."""
    is_tied: Mask = (shares > 0) & (shares < 1 - SHARE_TOLERANCE) & (eligibility > 0)
    draws = np.flatnonzero(is_tied.any(axis=1))
    if not len(draws):
        return shares
    is_tied = is_tied[draws]
    ranks = tie_ranks(is_tied, head_to_head(draws, members), race.divisions[members])
    contenders = eligibility[draws] * is_tied
    places_left = (contenders * shares[draws]).sum(axis=1, keepdims=True)
    settled = shares.copy()
    settled[draws] = np.where(
        is_tied, _shares_within_group(-ranks, contenders, places_left), shares[draws]
    )
    return settled


def _shares_within_group(win_percentages: Array, eligibility: Array, places: int | Array) -> Array:
    """Return, by draw and team, 1 above the cut-off, 0 below it, and a share for a team on it.

    Going down the standings, each team takes as much of a place as its eligibility. The cut-off is
    the winning percentage of the team that takes the last place. The teams on it share equally the
    places that those above have left.
    """
    best_first = np.argsort(-win_percentages, axis=1)
    places_taken = np.take_along_axis(eligibility, best_first, axis=1).cumsum(axis=1)
    last_rank = (places_taken < places - SHARE_TOLERANCE).sum(axis=1, keepdims=True)
    last_team = np.take_along_axis(best_first, last_rank.clip(max=best_first.shape[1] - 1), axis=1)
    cutoff = np.take_along_axis(win_percentages, last_team, axis=1)

    is_above = win_percentages > cutoff
    is_tied = win_percentages == cutoff
    places_left = places - (eligibility * is_above).sum(axis=1, keepdims=True)
    tied_count = (eligibility * is_tied).sum(axis=1, keepdims=True)
    tied_share = np.clip(places_left / np.maximum(tied_count, SHARE_TOLERANCE), 0, 1)
    return np.where(is_tied, tied_share, is_above)
