"""`games_of`: the columns of anyone's results and schedule, as a table of games."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, TypeAlias, TypeVar, overload

import polars as pl
import toolz
from attrs import evolve

from frozenrope.baseball.exports.files import EXPORTS
from frozenrope.baseball.games import cells as meanings, league
from frozenrope.baseball.games.calendar import require_no_stray_year
from frozenrope.baseball.games.repeats import (
    merge_both_teams_rows,
    number_by_time,
    tournament_days_by_time,
)
from frozenrope.baseball.games.tables import cite_rows, complete_game_table, game_dtypes
from frozenrope.baseball.lahman.database import bundled
from frozenrope.baseball.schema.records import SIDES, Game
from frozenrope.core import FrozenropeError, counted, listed
from frozenrope.models import Named, NamedNumber, subject_of_data, table_from, term_for
from frozenrope.reading import Frame, parse_dates
from frozenrope.tables.expressions import Scope
from frozenrope.tables.rows import Provenance, as_strings
from frozenrope.tables.stats import NumberLike, Source, TermLike
from frozenrope.tables.verbs import Table, rows_in

R = TypeVar("R")

Columns: TypeAlias = Mapping[str, pl.Series]
"""The cells of each column that was named, by the argument of `games_of` that named it."""

# The arguments of each layout: its two teams, and then their runs.
ROW_PER_GAME = ("home", "visitor", "home_runs", "visitor_runs")
ROW_PER_TEAM = ("team", "opponent", "runs", "runs_allowed")
RUNS_ARGUMENTS = (*ROW_PER_GAME[2:], *ROW_PER_TEAM[2:])

# Some schedules write 0-0 for a game that is still to be played. One or two after the last score
# may be real ties, but this many are taken for such placeholders, and refused.
MIN_PLACEHOLDER_GAMES = 3
# If at least this many games were played and all are ties, one column was given for both sides.
MIN_GAMES_ALL_TIED = 3
# The majors' last scoreless tie was before this year, in which they began to suspend tied games.
FIRST_YEAR_WITHOUT_SCORELESS_TIES = 2007

# No major league game in the Americas starts between 06:00 and 14:00 UTC.
FIRST_UTC_MINUTE_OF_MAJORS_DAY = 6 * 60
MINUTES_IN_DAY = 24 * 60

RUNS = pl.col("home.runs", "visitor.runs")
IS_SCORELESS = pl.all_horizontal(RUNS == 0).fill_null(False)


@overload
def games_of(
    table: Source[R],
    *,
    date: TermLike[R] | str,
    home: TermLike[R] | str | None = None,
    visitor: TermLike[R] | str | None = None,
    home_runs: NumberLike[R] | str | None = None,
    visitor_runs: NumberLike[R] | str | None = None,
    team: TermLike[R] | str | None = None,
    opponent: TermLike[R] | str | None = None,
    at_home: TermLike[R] | str | None = None,
    runs: NumberLike[R] | str | None = None,
    runs_allowed: NumberLike[R] | str | None = None,
    status: TermLike[R] | str | None = None,
    season: TermLike[R] | str | None = None,
    year: TermLike[R] | str | int | None = None,
    day_first: bool | None = None,
) -> Table[Game]: ...
@overload
def games_of(
    table: Frame,
    *,
    date: Named,
    home: Named | None = None,
    visitor: Named | None = None,
    home_runs: NamedNumber | None = None,
    visitor_runs: NamedNumber | None = None,
    team: Named | None = None,
    opponent: Named | None = None,
    at_home: Named | None = None,
    runs: NamedNumber | None = None,
    runs_allowed: NamedNumber | None = None,
    status: Named | None = None,
    season: Named | None = None,
    year: Named | int | None = None,
    day_first: bool | None = None,
) -> Table[Game]: ...
def games_of(
    table: Source[Any] | Frame,
    *,
    date: TermLike[Any] | str,
    home: TermLike[Any] | str | None = None,
    visitor: TermLike[Any] | str | None = None,
    home_runs: TermLike[Any] | str | None = None,
    visitor_runs: TermLike[Any] | str | None = None,
    team: TermLike[Any] | str | None = None,
    opponent: TermLike[Any] | str | None = None,
    at_home: TermLike[Any] | str | None = None,
    runs: TermLike[Any] | str | None = None,
    runs_allowed: TermLike[Any] | str | None = None,
    status: TermLike[Any] | str | None = None,
    season: TermLike[Any] | str | None = None,
    year: TermLike[Any] | str | int | None = None,
    day_first: bool | None = None,
) -> Table[Game]:
    """Return a table of games, from anyone's results or schedule.

    Each keyword names a column or gives a stat. If the table has a row for each game, give `home`,
    `visitor`, `home_runs` and `visitor_runs`. If it has a row for each team in each game, give
    `team`, `opponent`, `at_home`, `runs` and `runs_allowed`. A game that is listed under both of
    its teams is counted once. A game with no runs is still to be played, so for a schedule, leave
    the runs out.

    The games are tidied by these rules:

    - A row with BYE, TBD or the like in place of a team is set aside.
    - Names that differ only in capitals, spaces, accents or full stops are the same team.
    - A major league game since 2007 with a score of 0-0 is taken as not yet played.
    - Two rows with the same date, teams and score are taken as a doubleheader, and a note says so.
      If that happens too often to be chance, the games are refused as listed twice.
    - A forfeit needs a score, such as 7-0.
    - A game whose date is TBA is put on the season's last day.

    Args:
        table: A table, a scan, or a pandas or Polars frame.
        date: Dates in any usual form, such as 2026-04-01, 4/1/26, "Wednesday, Apr 1", 20260401 or a
            spreadsheet's 46113. The games of a doubleheader may be marked with their times, or with
            (1) and (2).
        home: The home team.
        visitor: The visiting team.
        home_runs: The runs that the home team scored.
        visitor_runs: The runs that the visiting team scored.
        team: The team whose row it is.
        opponent: The other team. It may begin with "@", "at" or "vs", in place of `at_home`.
        at_home: A condition, or a column of marks such as @, H and A, or Home and Away. N or
            Neutral marks a neutral site. `team` is then listed as the home side, but the game is in
            nobody's home record, and the ratings give it no home advantage.
        runs: The runs that `team` scored.
        runs_allowed: The runs that its opponent scored.
        status: A condition that a game is over, or a column of words such as Final, Scheduled and
            Postponed. A game that is not over has no runs, and a cancelled one is set aside.
        season: Each game's season, for a league that has more than one in a year. Without it, a
            season is all the games from the year in which it began.
        year: A year or a column of years, for dates that have none. If a season runs from December
            into January, this is the year in which it began.
        day_first: True if 3/4/2026 means 3 April, and False if it means March 4. It is needed only
            if every date could be read both ways.

    Raises:
        FrozenropeError: If a row lacks a date or a team, or has runs for only one side. If games
            are listed twice, or a rare name looks like a misspelling. The error names the rows.

    Examples:
        >>> rows = {"day": ["Apr 1", "Apr 8"], "at": ["Owls", "Elks"], "v": ["Elks", "Owls"]}
        >>> rows |= {"for": [5, None], "against": [3, None]}
        >>> runs = {"home_runs": "for", "visitor_runs": "against"}
        >>> games = games_of(rows, date="day", year=2026, home="at", visitor="v", **runs)
        >>> Games.winner(games)
        ('home', None)
    """
    named = {
        **dict(zip(ROW_PER_GAME, (home, visitor, home_runs, visitor_runs), strict=True)),
        **dict(zip(ROW_PER_TEAM, (team, opponent, runs, runs_allowed), strict=True)),
        "date": date,
        "at_home": at_home,
        "status": status,
        "season": season,
    }
    arguments = toolz.valfilter(lambda value: value is not None, named)
    _require_one_layout(arguments)
    if year is not None and not isinstance(year, int):
        arguments["year"] = year
    columns, source = _evaluate(table, arguments)
    if isinstance(year, int):
        columns = {**columns, "year": pl.repeat(year, len(columns["date"]), eager=True)}

    real = _real_games(columns)
    dated = _with_dates(real.games, columns["date"].name, day_first)
    identified = league.with_one_name_each(_with_blank_fields(dated), bundled())
    listings = _without_false_ties(_on_local_days(identified.games))
    require_no_stray_year(listings)
    games = merge_both_teams_rows(_with_listers(listings)) if "team" in columns else listings
    numbers = games["number"].fill_null(number_by_time(games, games["time"]))
    checked = league.with_each_game_once(tournament_days_by_time(games.with_columns(numbers)))

    fields = checked.games.with_columns(RUNS.cast(pl.Int64)).select(*game_dtypes(), "ruling")
    steps = real.provenance + identified.provenance + checked.provenance
    provenance = (source + steps).noting(_scoreless_tie_notes(games))
    return evolve(complete_game_table(fields, "games", bundled()), provenance=provenance)


def _require_one_layout(arguments: Mapping[str, object]) -> None:
    """Raise an error unless the arguments name both teams, and both or neither of their runs."""
    named = arguments.keys() - {"date", "status", "season"}
    layouts = [{*ROW_PER_GAME[:2]}, {*ROW_PER_GAME}]
    layouts += [{*ROW_PER_TEAM[:n], *mark} for n in (2, 4) for mark in ([], ["at_home"])]
    if named not in layouts:
        raise FrozenropeError(
            "For a row per game, give home= and visitor=, with home_runs= and visitor_runs= if "
            "there are scores. For a row per team, give team=, opponent= and at_home=, with runs= "
            f"and runs_allowed=. This call has {listed(sorted(named)) or 'none of them'}."
        )


def _evaluate(table: object, arguments: Mapping[str, object]) -> tuple[Columns, Provenance]:
    """Return the cells that each argument means, under its own name, and the table's provenance."""
    subject = subject_of_data(table)
    terms = {name: term_for(argument, subject) for name, argument in arguments.items()}
    source = table_from(table, [term._node for term in terms.values()], EXPORTS)
    scope = Scope(rows_in(source))

    def cells_of(argument: str) -> pl.Series:
        term = terms[argument]
        if argument not in RUNS_ARGUMENTS:
            return scope.labels(term._node).alias(term.name)
        if (cells := scope.cells(term._node)).dtype == pl.String:
            return meanings.read_runs(cells.alias(term.name))
        return pl.Series(term.name, scope.numbers(term._node), nan_to_null=True)

    numbers = scope.rows.positions + 1 if scope.rows.row_numbers is None else scope.rows.row_numbers
    # Rows of several files may share a number, and the checks need each to have its own.
    rows = numbers if numbers.is_unique().all() else scope.rows.positions + 1
    return {"row": rows, **{argument: cells_of(argument) for argument in terms}}, source._provenance


def _real_games(columns: Columns) -> league.League:
    """Return a row for each listing of a game, without placeholders and cancelled games."""
    height = len(columns["date"])
    blank = pl.repeat(None, height, dtype=pl.Float64, eager=True)
    layout = ROW_PER_TEAM if "team" in columns else ROW_PER_GAME
    names = (as_strings(columns[name]).str.strip_chars() for name in layout[:2])
    runs = (columns.get(name, blank) for name in layout[2:])
    headings = ("home.team", "visitor.team", "home.runs", "visitor.runs")
    rows = pl.DataFrame(dict(zip(headings, [*names, *runs], strict=True))).with_columns(
        row=columns["row"],
        date=columns["date"],
        year=columns.get("year", blank),
        season=as_strings(columns.get("season", blank)).str.strip_chars(),
        at_home=columns.get("at_home", blank),
        status=columns.get("status", blank),
        neutral_site=pl.lit(False),
    )
    rows = _with_plain_opponents(rows, columns)
    teams = (meanings.without_rankings(rows[name]) for name in headings[:2])
    real = league.without_placeholders(rows.with_columns(teams))
    games = real.games
    if "at_home" in columns:
        at_home = meanings.read_at_home(games["at_home"].alias(columns["at_home"].name))
        games = games.with_columns(at_home=at_home.fill_null(True), neutral_site=at_home.is_null())
    if "status" in columns:
        statuses = meanings.read_statuses(games["status"].alias(columns["status"].name))
        games = games.with_columns(status=statuses)
    games = _with_home_team_first(games).cast({"status": pl.String})
    status = pl.col("status")
    is_to_play = status.eq_missing("to play") | (status.eq_missing("by its score") & IS_SCORELESS)
    games = games.with_columns(pl.when(~is_to_play).then(RUNS))
    _require_forfeits_with_winners(games)
    _require_two_scores(games, [columns[name].name for name in layout[2:] if name in columns])
    is_cancelled = games["status"].eq_missing("cancelled")
    scheduled = league.set_aside(games, is_cancelled, "cancelled")
    return league.League(scheduled.games, real.provenance + scheduled.provenance)


def _with_plain_opponents(rows: pl.DataFrame, columns: Columns) -> pl.DataFrame:
    """Return the rows with any "@" or "vs" moved from the opponent's name to `at_home`."""
    if "team" not in columns:
        return rows.with_columns(at_home=True)
    opponents, at_home = meanings.split_opponents(rows["visitor.team"])
    if "at_home" in columns:
        return rows.with_columns(opponents)
    if at_home is None:
        raise FrozenropeError(
            "Say which games are at home with at_home=, such as a column of @ or of Home and Away."
        )
    return rows.with_columns(opponents, at_home=at_home)


def _with_home_team_first(rows: pl.DataFrame) -> pl.DataFrame:
    """Return the rows with the two sides exchanged wherever the first is not at home."""
    return rows.with_columns(
        pl.when("at_home").then(f"{side}.{field}").otherwise(f"{other}.{field}")
        for side, other in (SIDES, SIDES[::-1])
        for field in ("team", "runs")
    )


def _require_forfeits_with_winners(games: pl.DataFrame) -> None:
    has_winner = (pl.col("home.runs") != pl.col("visitor.runs")).fill_null(False)
    if len(rows := games.filter(~has_winner, status="forfeit")["row"]):
        raise FrozenropeError(
            f"The forfeit in {cite_rows(rows)} has no winner; give it a score such as 7-0."
        )


def _require_two_scores(games: pl.DataFrame, names: list[str]) -> None:
    """Raise an error if both sides' runs are evidently one column."""
    scored = games.filter(~IS_SCORELESS).drop_nulls(["home.runs", "visitor.runs"])
    are_all_ties = (scored["home.runs"] == scored["visitor.runs"]).all()
    is_one_column = len(set(names)) < len(names)
    if is_one_column or (are_all_ties and scored.height >= MIN_GAMES_ALL_TIED):
        raise FrozenropeError(
            f"With {' and '.join(names)} as the two sides' runs, every game is a tie; give each "
            "side its own column."
        )


def _with_dates(games: pl.DataFrame, name: str, day_first: bool | None) -> pl.DataFrame:
    """Return the games with `date` parsed, and with any time or game's number that it had."""
    is_unset = as_strings(games["date"]).str.contains(meanings.UNSET_DATE) & (
        games["home.runs"].is_null()
    )
    cells = games["date"].alias(name).set(is_unset.fill_null(False), None)
    dates = parse_dates(cells, games["year"] if games["year"].count() else None, day_first)
    dates = dates.set(is_unset.fill_null(False), dates.max())  # such a game will be played last
    return games.with_columns(
        date=dates,
        is_in_utc=meanings.are_in_utc(cells),
        year=dates.dt.year().cast(pl.Int64),
        number=meanings.marked_numbers(cells),
        time=meanings.minutes_of_day(cells),
    )


def _with_blank_fields(games: pl.DataFrame) -> pl.DataFrame:
    """Return the games with no league, and with a blank for all else that a game log has."""
    blanks = (
        pl.lit(None, dtype).alias(name)
        for name, dtype in game_dtypes().items()
        if name not in games
    )
    no_leagues = (pl.lit("").alias(f"{side}.league") for side in SIDES)
    return games.with_columns(blanks).with_columns(*no_leagues, ruling=pl.lit(None, pl.String))


def _on_local_days(games: pl.DataFrame) -> pl.DataFrame:
    """Return the games with a major league night game moved back from UTC's next day to its own."""
    is_after_midnight = pl.col("is_in_utc") & (pl.col("time") < FIRST_UTC_MINUTE_OF_MAJORS_DAY)
    is_major = pl.col("home.league") != ""
    days_back = (
        (is_after_midnight & is_major & (pl.col("time") > 0).any()).cast(pl.Int64).fill_null(0)
    )
    return games.with_columns(
        date=pl.col("date") - pl.duration(days=days_back),
        time=pl.col("time") + MINUTES_IN_DAY * days_back,
    )


def _without_false_ties(games: pl.DataFrame) -> pl.DataFrame:
    """Return the games with no runs for a 0-0 that can't be a tie, or refuse one that
    may not be.
    """
    is_modern = pl.col("year") >= FIRST_YEAR_WITHOUT_SCORELESS_TIES
    is_unplayed = IS_SCORELESS & is_modern & (pl.col("home.league") != "")
    games = games.with_columns(pl.when(~is_unplayed).then(RUNS))
    date_of_last_score = pl.col("date").filter(pl.any_horizontal(RUNS > 0)).max()
    is_late = (pl.col("date") >= date_of_last_score).fill_null(True)
    late_ties = games.filter(IS_SCORELESS & is_late & pl.col("status").is_null())
    if late_ties.height >= MIN_PLACEHOLDER_GAMES:
        raise FrozenropeError(
            f"The last games, in {cite_rows(late_ties['row'])}, are all 0-0. Say which games are "
            "over with status=, or leave the runs blank until a game is played."
        )
    return games


def _with_listers(listings: pl.DataFrame) -> pl.DataFrame:
    """Return a team's rows with its name as `listed_by`, after the names have been unified."""
    return listings.with_columns(
        listed_by=pl.when("at_home").then("home.team").otherwise("visitor.team")
    )


def _scoreless_tie_notes(games: pl.DataFrame) -> list[str]:
    """Return a note if games at 0-0 count as ties, and no status said that they were played."""
    count = games.filter(IS_SCORELESS, pl.col("status").is_null()).height
    if not count:
        return []
    return [
        f"Counted {counted(count, 'game')} at 0-0 as tied. To mark a game as not played, pass "
        "status=."
    ]
