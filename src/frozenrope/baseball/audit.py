"""Figures that can't be true, and zeros that mean "not kept". Each becomes unknown."""

from collections.abc import Sequence

import polars as pl
from polars import col as c

# Counts that scorers have not always kept.
SOMETIMES_KEPT = (
    *("intentional_walks", "hit_by_pitch", "sacrifice_hits", "sacrifice_flies", "stolen_bases"),
    *(
        "caught_stealing",
        "grounded_into_double_plays",
        "strikeouts",
        "home_runs_allowed",
        "hit_batters",
        "complete_games",
        "shutouts",
        "errors",
    ),
)
ENOUGH_GAMES = 150  # players' or teams', in a league's year, for a total of 0 to be no chance
NEARLY_ALL, FAR_SHORT, FEW = 0.97, 0.85, 10
EMPTY_STANDS = 2020
FEWEST_FACED = 0.8  # of outs, hits and walks; double plays and the like never make up more

_REACHED = c("hits_allowed") + c("walks")
_EXTRA_BASES = c("doubles") + c("triples") + c("home_runs")
# A batter's runs and hits are never unknown, so a season that has these is set aside.
IS_NO_BATTING_LINE = (c("runs") < c("home_runs")) | (c("hits") < _EXTRA_BASES)
IMPOSSIBLE = {
    "Batting": {
        "strikeouts": c("strikeouts") > c("at_bats") - c("hits"),
        "runs_batted_in": c("runs_batted_in") < c("home_runs"),
    },
    "Pitching": {
        "batters_faced": (
            c("batters_faced") < _REACHED + c("strikeouts") + c("hit_batters").fill_null(0)
        )
        | (c("batters_faced") + 3 < FEWEST_FACED * (c("outs_pitched") + _REACHED)),
    },
}


def audited(name: str, table: pl.DataFrame) -> pl.DataFrame:
    """One of Lahman's tables."""
    if "games" not in table.columns:
        return table
    counts = [each for each in SOMETIMES_KEPT if each in table.columns]
    totals = table.group_by("year", "league").agg(c(*counts, "games").sum())
    unkept = totals.filter(c("games") > ENOUGH_GAMES).select("year", "league", c(counts) == 0)
    flags = table.select("year", "league").join(
        unkept, ["year", "league"], "left", maintain_order="left"
    )
    kept = table.with_columns(table[n].set(flags[n].fill_null(False), None) for n in counts)
    return kept.with_columns(_unless(wrong, n) for n, wrong in IMPOSSIBLE.get(name, {}).items())


def audited_games(
    games: pl.DataFrame, per_game: pl.DataFrame, counts: Sequence[str]
) -> pl.DataFrame:
    """A game log, given Lahman's `games` in each year and its counts for each of those."""
    year, sides = c("date").dt.year(), ("visitor", "home")
    usual = games.select(year=year.cast(pl.Int64)).join(
        per_game, "year", "left", maintain_order="left"
    )

    def in_year(name: str) -> pl.Expr:
        return pl.sum_horizontal(f"{side}.{name}" for side in sides).sum().over(year)

    # The team's earned runs are often left at 0, where its pitchers' are filled in.
    is_patchy = in_year("earned_runs") < NEARLY_ALL * in_year("pitchers_earned_runs")
    games = games.with_columns(
        pl.when(
            is_patchy & (c(f"{side}.earned_runs").fill_null(0) == 0)
            | c(f"{side}.earned_runs").is_null()
        )
        .then(f"{side}.pitchers_earned_runs")
        .otherwise(f"{side}.earned_runs")
        .alias(f"{side}.earned_runs")
        for side in sides
    ).drop(f"{side}.pitchers_earned_runs" for side in sides)

    def is_unkept(name: str) -> pl.Expr:
        """Whether the year's zeros can't be trusted."""
        known = (
            pl.sum_horizontal(c(f"{side}.{name}").is_not_null() for side in sides).sum().over(year)
        )
        expected, is_whole = (
            known * usual[name],
            2 * pl.len().over(year) > NEARLY_ALL * usual["games"],
        )
        is_short = is_whole & (in_year(name) < FAR_SHORT * expected)
        is_absent = (in_year(name) == 0) & (
            (expected > FEW) | (usual[name].is_null() & usual["games"].is_not_null())
        )
        return is_short | is_absent

    return games.with_columns(
        *(
            _unless(
                ((c(f"{side}.{name}") == 0) & is_unkept(name)) | (c(f"{side}.at_bats") == 0),
                f"{side}.{name}",
            )
            for side in sides
            for name in counts
        ),
        *(_unless(c(name) == 0, name) for name in ("minutes", "outs")),
        _unless((c("attendance") == 0) & (year != EMPTY_STANDS), "attendance"),
    )


def _unless(is_wrong: pl.Expr, name: str) -> pl.Expr:
    return pl.when(is_wrong).then(None).otherwise(name).alias(name)
