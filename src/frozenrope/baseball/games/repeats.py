"""Telling a doubleheader from a game that is listed twice.

Each game has a `number` among that day's games between its two teams, so two rows with the same
number are one game. Where a source gives no numbers, two rows with the same teams, date and score
may be either. They are taken for a doubleheader unless there are too many of them for chance.
"""

import polars as pl

from frozenrope.baseball.games.tables import IS_TO_PLAY, OPPONENT, cite_rows
from frozenrope.core import FrozenropeError, counted

# The chance that a doubleheader's second game has the first's score. It is about 0.01 in the
# majors, and this leaves room for the forfeits and mercy rules of amateur leagues.
CHANCE_OF_SAME_SCORE = 0.03
# Repeated scores are refused if so many of them would happen less often than this. One doubleheader
# with equal scores always passes, and two among only two doubleheaders don't.
MIN_CHANCE_OF_REPEATS = 0.002
# Two teams' rows with the same score are one game if their dates are no further apart than this.
MAX_DAYS_OF_SLIP = 3

_HOME_IS_FIRST = pl.col("home.team") < pl.col("visitor.team")


def _in_order_of_name(field: str) -> list[pl.Expr]:
    """Return both sides' values of a field, in an order that ignores which team is at home."""
    home, visitor = f"home.{field}", f"visitor.{field}"
    return [
        pl.when(_HOME_IS_FIRST).then(home).otherwise(visitor).alias(f"first_{field}"),
        pl.when(_HOME_IS_FIRST).then(visitor).otherwise(home).alias(f"second_{field}"),
    ]


# What rows share if they are of the same teams on the same day, and if they also have one score.
MEETING = ("date", "first_team", "second_team")
RESULT = (*MEETING, "first_runs", "second_runs")


def _with_keys(games: pl.DataFrame) -> pl.DataFrame:
    return games.with_columns(*_in_order_of_name("team"), *_in_order_of_name("runs"))


def number_games(games: pl.DataFrame) -> tuple[pl.DataFrame, list[str]]:
    """Return the games with every `number` filled in, and a note of any with a repeated score.

    Raise an error, which names the rows, if a game is listed twice.
    """
    keyed = _with_keys(games.select("row", "date", "number", "^(home|visitor).(team|runs)$"))
    notes = _repeated_score_notes(keyed.filter(pl.col("number").is_null() & ~IS_TO_PLAY))
    number = pl.col("number").fill_null(pl.int_range(1, pl.len() + 1).over(MEETING))
    numbered = keyed.with_columns(number)
    _require_distinct_games(numbered)
    return games.with_columns(numbered["number"]), notes


def _repeated_score_notes(played: pl.DataFrame) -> list[str]:
    """Return a note of unnumbered games with one score, or raise an error if they are too many."""
    repeat_count = played.height - played.n_unique(RESULT)
    if not repeat_count:
        return []
    rematch_count = played.height - played.n_unique(MEETING)
    is_repeated = played.select(pl.struct(RESULT).is_duplicated()).to_series()
    rows = cite_rows(played.filter(is_repeated).partition_by(RESULT)[0]["row"])
    others = f", as {counted(repeat_count - 1, 'other pair')} do" if repeat_count > 1 else ""
    if _binomial_tail(repeat_count, rematch_count) >= MIN_CHANCE_OF_REPEATS:
        return [
            f"{rows.capitalize()} have the same date, teams and score{others}, but are counted as "
            "two games."
        ]
    raise FrozenropeError(
        f"The games in {rows} have the same date, teams and score{others}. If each game is listed "
        "once for each team, give games_of team=, opponent=, at_home=, runs= and runs_allowed=. "
        "Otherwise leave out the copies, or put (1) and (2) after the dates of real doubleheaders."
    )


def _binomial_tail(successes: int, trials: int) -> float:
    """Return the chance of at least so many repeated scores in so many rematches."""
    from scipy.special import bdtrc

    return float(bdtrc(successes - 1, trials, CHANCE_OF_SAME_SCORE))


def _require_distinct_games(numbered: pl.DataFrame) -> None:
    """Raise an error if two rows have one number, and either the same score or one with none."""
    game = (*MEETING, "number")
    has_twin = pl.struct(*RESULT, "number").is_duplicated()
    has_unplayed_twin = pl.struct(game).is_duplicated() & IS_TO_PLAY.any().over(game)
    repeats = numbered.filter(has_twin | has_unplayed_twin)
    if repeats.is_empty():
        return
    first = repeats.partition_by(game)[0]
    date, visitor, home = first["date", "visitor.team", "home.team"].row(0)
    raise FrozenropeError(
        f"{visitor} at {home} on {date} is listed more than once, in {cite_rows(first['row'])}; "
        "give each game once."
    )


def number_by_time(games: pl.DataFrame, times: pl.Series) -> pl.Series:
    """Return each game's place among its day's rematches where their times differ, or else null."""
    keyed = _with_keys(games).with_columns(time=times)
    time = pl.col("time")
    times_differ = (time.n_unique() > 1) & time.is_not_null().all()
    number = pl.when(times_differ).then(time.rank("dense")).over(MEETING)
    return keyed.select(number=number.cast(pl.Int64)).to_series()


def tournament_days_by_time(games: pl.DataFrame) -> pl.DataFrame:
    """Return the games with a day's rows in order of `time`, if a team has two opponents that day.

    A game's `number` puts only a doubleheader in order. Beyond that, `team_games` goes by the rows.
    """
    sides = pl.concat(
        games.select("date", team=f"{side}.team", opponent=f"{other}.team")
        for side, other in OPPONENT.items()
    )
    days = sides.filter(pl.col("opponent").n_unique().over("date", "team") > 1)["date"]
    has_times = pl.col("time").is_not_null().all().over("date")
    time = pl.when(pl.col("date").is_in(days.implode()) & has_times).then("time")
    in_order = pl.col("index").sort_by("time", maintain_order=True).over("date")
    return games[games.select("date", time).with_row_index().select(in_order).to_series()]


def merge_both_teams_rows(listings: pl.DataFrame) -> pl.DataFrame:
    """Return each game once, from rows that each give a game as the team in `listed_by` saw it.

    A game may be listed by one of its teams or by both. Raise an error if the two disagree.
    """
    keyed = _with_keys(listings).with_columns(
        copy=pl.int_range(pl.len()).over(*RESULT, "listed_by")
    )
    is_listed_by_both = pl.col("listed_by").n_unique().over(MEETING) > 1
    disputed = keyed.filter(is_listed_by_both & pl.struct(*RESULT, "copy").is_unique())
    if not disputed.is_empty():
        meeting = keyed.join(disputed.head(1), MEETING, "semi")
        date, first_team, second_team = meeting[MEETING].row(0)
        raise FrozenropeError(
            f"{first_team} and {second_team} give different results for {date}, in "
            f"{cite_rows(meeting['row'].sort())}; correct one of them."
        )
    _require_matching_dates(keyed)
    _require_matching_names(keyed)
    return keyed.unique([*RESULT, "copy"], keep="first", maintain_order=True)[listings.columns]


def _require_matching_dates(listings: pl.DataFrame) -> None:
    """Raise an error if two teams each list a game between them that the other doesn't.

    That is usual where each game is listed once, by either team. There it takes the same score
    within a few days to show that the two rows are one game.
    """
    unmatched = listings.filter(pl.struct(*RESULT, "copy").is_unique())
    pairs = unmatched.join(unmatched, MEETING[1:], suffix="_other").filter(
        pl.col("listed_by") < pl.col("listed_by_other")
    )
    days_apart = (pl.col("date") - pl.col("date_other")).dt.total_days().abs()
    if unmatched.height > listings.height / 2:
        same_runs = (pl.col(name) == pl.col(f"{name}_other") for name in RESULT[-2:])
        pairs = pairs.filter(*same_runs, days_apart <= MAX_DAYS_OF_SLIP)
    if not pairs.is_empty():
        pair = pairs.sort(days_apart, "row").row(0, named=True)
        raise FrozenropeError(
            f"{pair['listed_by']} has a game on {pair['date']} that {pair['listed_by_other']} has "
            f"on {pair['date_other']}, in rows {pair['row']} and {pair['row_other']}; correct one."
        )


def _require_matching_names(listings: pl.DataFrame) -> None:
    """Raise an error if teams have one name in their own rows, and another as opponents."""
    lists_at_home = pl.col("listed_by") == pl.col("home.team")
    opponents = listings.select(pl.when(lists_at_home).then("visitor.team").otherwise("home.team"))
    if listings["listed_by"].is_in(opponents.to_series().implode()).any():
        return
    home_rows, away_rows = listings.filter(lists_at_home), listings.filter(~lists_at_home)
    pairs = home_rows.join(away_rows, ["date", "home.runs", "visitor.runs"], suffix="_other")
    pairs = pairs.filter(pl.col("listed_by") != pl.col("listed_by_other"))
    if not pairs.is_empty():
        pair = pairs.sort("row").row(0, named=True)
        raise FrozenropeError(
            f"Rows {pair['row']} and {pair['row_other']} look like one game, but one has "
            f"{pair['home.team']!r} where the other has {pair['home.team_other']!r}. Give each "
            "team one name in both columns, as category(...).map({...}) can."
        )
