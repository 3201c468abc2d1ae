"""The SABR Lahman database: the columns that we use, under our names."""

from collections.abc import Mapping, Sequence
from functools import cache, cached_property
from importlib.resources import files

import polars as pl
from attrs import frozen

from frozenrope.baseball import counts
from frozenrope.core.display import Block
from frozenrope.core.value import Value
from frozenrope.tables.columns import as_numbers, resolve

WHEN = {"yearID": "year", "lgID": "league"}
BATTING = {
    "R": "runs",
    "AB": "at_bats",
    "H": "hits",
    "2B": "doubles",
    "3B": "triples",
    "HR": "home_runs",
    "BB": "walks",
    "SO": "strikeouts",
    "HBP": "hit_by_pitch",
    "SF": "sacrifice_flies",
    "SB": "stolen_bases",
    "CS": "caught_stealing",
}
DECISIONS = {
    "G": "games",
    "W": "wins",
    "L": "losses",
    "ER": "earned_runs",
    "IPouts": "outs_pitched",
}
STINT = {"playerID": "player_id", **WHEN, "stint": "stint", "teamID": "team"}
COLUMNS = {
    "Teams": {
        "name": "name",
        **WHEN,
        "teamID": "team_id",
        "franchID": "franchise",
        "teamIDretro": "retrosheet_id",
        **DECISIONS,
        **BATTING,
        "RA": "runs_allowed",
        "HA": "hits_allowed",
        "HRA": "home_runs_allowed",
        "BBA": "walks_allowed",
        "SOA": "strikeouts_pitched",
    },
    "Batting": {
        **STINT,
        "G": "games",
        **BATTING,
        "IBB": "intentional_walks",
        "SH": "sacrifice_hits",
        "RBI": "runs_batted_in",
        "GIDP": "grounded_into_double_plays",
    },
    "Pitching": {
        **STINT,
        **DECISIONS,
        "GS": "games_started",
        "SV": "saves",
        "BFP": "batters_faced",
        "R": "runs_allowed",
        "H": "hits_allowed",
        "HR": "home_runs_allowed",
        "BB": "walks",
        "SO": "strikeouts",
        "HBP": "hit_batters",
    },
    "People": {
        "playerID": "player_id",
        "nameFirst": "first_name",
        "nameLast": "last_name",
        "birthYear": "birth_year",
        "birthMonth": "birth_month",
    },
}
TEXT = {"name", "lgID", "teamID", "franchID", "teamIDretro", "playerID", "nameFirst", "nameLast"}
LAST_YEAR_OF_NA = 1875


@frozen(eq=False, repr=False)
class Lahman(Value):
    """An edition of the database: the bundled one, or a newer one from `read_lahman`."""

    teams: pl.DataFrame
    batting: pl.DataFrame
    pitching: pl.DataFrame
    people: pl.DataFrame

    @cached_property
    def years(self) -> range:
        known = self.teams["year"].sort()
        return range(known[0], known[-1] + 1)

    @cached_property
    def environments(self) -> pl.DataFrame:
        """Each year's weights, from the AL and NL; before them, from the National Association."""
        major = pl.col("league").is_in(["AL", "NL", "NA"])
        return counts.run_environments(self.batting.filter(major), self.pitching.filter(major))

    @cached_property
    def team_seasons(self) -> pl.DataFrame:
        """The teams, with the counts that they lack added up from their players."""
        lacking = [*counts.KEPT_LATE, "strikeouts", "stolen_bases", "caught_stealing"]
        rated = counts.KEPT_LATE
        own = self.teams.with_columns(
            pl.lit(None, pl.Int64).alias(n) for n in lacking if n not in self.teams
        )
        for_rates = self._filled(own, self.batting.with_columns(map(counts.in_rates, rated)), rated)
        hit_batters = self._sums(
            self.pitching.with_columns(counts.in_rates("hit_batters")), ["hit_batters"]
        )
        pitched = own.with_columns(
            *hit_batters, walks="walks_allowed", strikeouts="strikeouts_pitched"
        )
        return self._filled(own, self.batting, lacking).with_columns(
            *counts.batting_parts(for_rates, self.environments),
            counts.fip_points(pitched, self.environments),
        )

    def _filled(
        self, teams: pl.DataFrame, stints: pl.DataFrame, names: Sequence[str]
    ) -> pl.DataFrame:
        return teams.with_columns(teams[s.name].fill_null(s) for s in self._sums(stints, names))

    def _sums(self, stints: pl.DataFrame, names: Sequence[str]) -> pl.DataFrame:
        """Each team's sums of its players' counts."""
        sums = stints.group_by("year", team_id="team").agg(map(counts.whole_sum, names))
        keys = self.teams.select("year", "team_id")
        return keys.join(sums, on=keys.columns, how="left", maintain_order="left").select(names)

    def _blocks(self) -> Sequence[Block]:
        return [f"The SABR Lahman database, {self.years[0]}-{self.years[-1]}"]


def trimmed(table: str, frame: pl.DataFrame) -> pl.DataFrame:
    """The columns that we use of one of SABR's tables, under SABR's names."""

    def cells(name: str) -> pl.Series:
        if name in TEXT:
            return frame[resolve(name, frame.columns)].cast(pl.String).alias(name)
        return pl.Series(name, as_numbers(frame, name), nan_to_null=True).cast(pl.Int64)

    kept = pl.DataFrame([cells(name) for name in COLUMNS[table]])
    if "lgID" not in kept.columns:
        return kept
    # Any copy that has passed through pandas has lost the National Association's code.
    early = pl.when(pl.col("yearID") <= LAST_YEAR_OF_NA).then(pl.lit("NA"))
    return kept.with_columns(pl.col("lgID").fill_null(early))


def edition(tables: Mapping[str, pl.DataFrame]) -> Lahman:
    """From the four trimmed tables."""
    return Lahman(*(tables[name].rename(names) for name, names in COLUMNS.items()))


@cache
def bundled() -> Lahman:
    folder = files("frozenrope.baseball") / "data"
    return edition({n: pl.read_parquet((folder / f"{n}.parquet").read_bytes()) for n in COLUMNS})
