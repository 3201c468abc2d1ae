"""The major leagues' clubs, by whatever a schedule calls them."""

from functools import lru_cache

import polars as pl
from attrs import frozen

from frozenrope.baseball.lahman.database import Lahman, or_bundled
from frozenrope.baseball.lahman.joins import left_join
from frozenrope.baseball.schema.clubs import CLUB_COLUMNS, LINGERING_NAMES, Club
from frozenrope.baseball.schema.names import plain_names
from frozenrope.baseball.schema.records import SIDES
from frozenrope.tables.rows import Names

# This goes before the name of a team that is no major league club, so it can't equal a club's code.
NON_CLUB_PREFIX = "\x00"
# Enough for the bundled edition and one other.
MAX_CACHED_EDITIONS = 2
# Enough for every year of the bundled edition. Each takes a few kilobytes.
MAX_CACHED_YEARS = 256


def find_clubs(teams: pl.DataFrame, database: Lahman) -> pl.DataFrame:
    """Return Lahman's row for each `team` in its `year`, or a row of nulls if there is none.

    A team whose `league` is "" is in no major league, whatever it is called.
    """
    major_name = pl.when(pl.col("league") != "").then("team")
    return find_clubs_by_name(teams.select("year", team=major_name), database)


def find_clubs_by_name(teams: pl.DataFrame, database: Lahman) -> pl.DataFrame:
    """Return Lahman's row for each `team` in its `year`, whatever league the team is said to be in.

    A year after the database's last is looked up in its last.
    """
    keys = teams.select(
        pl.col("year").clip(upper_bound=database.years[-1]), alias=plain_names(teams["team"])
    )
    years = keys["year"].unique().drop_nulls().to_list() or [database.years[-1]]
    clubs = pl.concat(_clubs_by_alias(year, database) for year in years)
    return left_join(keys, clubs, keys.columns)


@frozen(repr=False)
class AnyClubName(Names):
    """The rule for a column of teams. It finds one of today's major league clubs by any name."""

    def search(self, query: str, names: pl.Series, ids: pl.Series | None) -> pl.Series:
        is_match = super().search(query, names, ids)
        if is_match.any():
            return is_match
        database = or_bundled(None)
        teams = pl.concat([pl.Series([query]), names]).to_frame("team")
        clubs = find_clubs_by_name(teams.with_columns(year=database.years[-1]), database)["team_id"]
        return (clubs[1:] == clubs[:1]).fill_null(False)


@lru_cache(MAX_CACHED_YEARS)
def _clubs_by_alias(year: int, database: Lahman) -> pl.DataFrame:
    """Return each club of a year once for each of its codes and names, as a plain `alias`."""
    clubs = database._table("Teams").filter(year=year)
    details = clubs.select(
        *("year", "name", "team_id", "franchise", "league", "division", "park_factor"),
        decisions=pl.col("wins") + pl.col("losses"),
    )
    records = map(Club, *clubs[CLUB_COLUMNS])
    aliases = pl.DataFrame(
        [
            (precedence, position, alias)
            for position, club in enumerate(records)
            for precedence, kind in enumerate(_aliases(club, clubs["retrosheet_id"][position]))
            for alias in kind
        ],
        schema={"precedence": pl.Int64, "position": pl.Int64, "alias": pl.String},
        orient="row",
    )
    plain = aliases.with_columns(plain_names(aliases["alias"])).filter(pl.col("alias") != "")
    # An alias goes to the club that has the best claim, and to none if two claims are equal.
    best_claims = plain.filter(pl.col("precedence") == pl.min("precedence").over("alias")).unique()
    sole_claims = best_claims.filter(pl.col("alias").is_unique()).sort("position", "alias")
    return details[sole_claims["position"]].with_columns(sole_claims["alias"])


def _aliases(club: Club, retrosheet_id: str | None) -> list[list[str | None]]:
    """Return what a schedule may call a club, from the surest kind of name to the least."""
    place, nickname = club.place_and_nickname
    sure_names = (club.team_id, retrosheet_id, club.franchise, club.name, nickname)
    lingering = [name for name, code in LINGERING_NAMES.items() if code == club.franchise]
    others = [*club.other_names, *club.informal_names, *lingering]
    return [*([name] for name in sure_names), [*others], [place]]


def major_leagues(teams: pl.DataFrame, database: Lahman) -> pl.Series:
    """Return each `team`'s league, AL or NL, or "" if it is not a major league club.

    A school's league may have Yankees and Tigers too. So names count as the majors' only if the
    teams of their `year` include the whole AL or the whole NL.
    """
    major_clubs = database._table("Teams").filter(pl.col("league").is_in(["AL", "NL"]))
    league_sizes = major_clubs.group_by("year", "league").len("league_size")
    clubs = left_join(find_clubs_by_name(teams, database), league_sizes, ["year", "league"])
    club_count = pl.col("team_id").n_unique().over("game_year", "league")
    year_has_whole_league = (club_count == pl.col("league_size")).any().over("game_year")
    is_major = year_has_whole_league & pl.col("league_size").is_not_null()
    league = pl.when(is_major).then("league").otherwise(pl.lit(""))
    return clubs.with_columns(game_year=teams["year"]).select(league=league).to_series()


def identify_clubs(games: pl.DataFrame, database: Lahman) -> pl.DataFrame:
    """Return the games with each major league club's league filled in, and one name for it a year.

    Games may have been put together from pieces that name a club differently, and none of which
    had enough teams to be known as the majors. A club keeps the first name that it has in a year.
    """
    sides = pl.concat(
        games.select("date", "year", team=f"{side}.team", league=f"{side}.league") for side in SIDES
    )
    league = pl.col("league").replace("", None).fill_null(major_leagues(sides, database))
    sides = sides.with_columns(league)
    team_ids = find_clubs(sides, database)["team_id"].fill_null(NON_CLUB_PREFIX + sides["team"])
    earliest_name = pl.col("team").sort_by("date", "team").first().over("year", "team_id")
    sides = sides.with_columns(team_ids).with_columns(earliest_name)
    return games.with_columns(*split_by_side(sides["team"]), *split_by_side(sides["league"]))


def split_by_side(stacked: pl.Series) -> list[pl.Series]:
    """Return `home.name` and `visitor.name`, from a column `name` that has them end to end."""
    game_count = len(stacked) // len(SIDES)
    return [
        stacked.slice(i * game_count, game_count).alias(f"{side}.{stacked.name}")
        for i, side in enumerate(SIDES)
    ]


def franchise_aliases(year: int, database: Lahman) -> pl.DataFrame:
    """Return every plain `alias` that a `franchise` has in a year or in the next."""
    last_year = database.years[-1]
    years = [min(year, last_year), min(year + 1, last_year)]
    clubs = pl.concat(_clubs_by_alias(each, database) for each in years)
    return clubs.select("alias", "franchise").unique("alias", keep="first", maintain_order=True)
