"""Counts that depend on their season's rules and run environment, and sums of counts.

A rate's numerator and denominator are fixed season by season, so that they still add up over a
career that spans a change of rules or of weights.
"""

from collections.abc import Sequence

import polars as pl

ALL_KEPT_FROM = 1955
KEPT_LATE = ("hit_by_pitch", "sacrifice_hits", "sacrifice_flies", "intentional_walks")
NOT_COUNTS = ("year", "last_year", "age")
MOST_JOINED = 5
MEANINGS = {
    "plate_appearances": "AB + BB + HBP + SH + SF",
    "times_on_base": "H + BB + HBP",
    "on_base_chances": "AB + BB + HBP + SF",
    "woba_points": "uBB, HBP, 1B, 2B, 3B and HR, weighted as in woba_weights()",
    "woba_chances": "AB + uBB + HBP + SF, where uBB is unintentional walks",
    "fip_points": "13 HR + 3 (BB + HBP) - 2 SO + innings times the season's constant",
}


def in_rates(count: str) -> pl.Expr:
    """A count as rates use it: where it was not kept before 1955, it is taken as 0."""
    early = pl.col("year") < ALL_KEPT_FROM
    return pl.coalesce(pl.col(count), pl.when(early).then(0))


AT_BATS, HITS, WALKS = pl.col("at_bats"), pl.col("hits"), pl.col("walks")
FLIES = in_rates("sacrifice_flies")
EVENTS = {
    "walk": WALKS - in_rates("intentional_walks"),
    "hit_by_pitch": in_rates("hit_by_pitch"),
    "single": HITS - pl.col("doubles") - pl.col("triples") - pl.col("home_runs"),
    "double": pl.col("doubles"),
    "triple": pl.col("triples"),
    "home_run": pl.col("home_runs"),
}
FIELDING_FREE = (
    13 * pl.col("home_runs_allowed")
    + 3 * (pl.col("walks") + in_rates("hit_batters"))
    - 2 * pl.col("strikeouts")
)


def run_environments(batting: pl.DataFrame, pitching: pl.DataFrame) -> pl.DataFrame:
    """Each year's wOBA weights, by Tom Tango's method, and its FIP constant."""
    hit = batting.group_by("year").agg(
        pl.col("runs").sum(),
        (AT_BATS - HITS + FLIES).sum().alias("outs_made"),
        **{event: count.sum() for event, count in EVENTS.items()},
    )
    pitched = pitching.group_by("year").agg(
        pl.col("outs_pitched", "earned_runs").sum(), FIELDING_FREE.sum().alias("fielding_free")
    )
    walk = pl.col("runs") / pl.col("outs_pitched") + 0.14
    single = walk + 0.155
    double = single + 0.3
    values = dict(
        zip(EVENTS, [walk, walk + 0.025, single, double, double + 0.27, pl.lit(1.4)], strict=True)
    )
    total = pl.sum_horizontal(value * pl.col(event) for event, value in values.items())
    minus, plus = total / pl.col("outs_made"), total / pl.sum_horizontal(list(EVENTS))
    fip_constant = (27 * pl.col("earned_runs") - 3 * pl.col("fielding_free")) / pl.col(
        "outs_pitched"
    )
    return (
        hit.join(pitched, on="year")
        .select(
            "year",
            **{f"{event}_weight": (v + minus) / (plus + minus) for event, v in values.items()},
            fip_constant=fip_constant,
        )
        .sort("year")
    )


def batting_parts(batting: pl.DataFrame, environments: pl.DataFrame) -> pl.DataFrame:
    """For each row, the parts of OBP and wOBA and the plate appearances."""
    free_bases = WALKS + EVENTS["hit_by_pitch"]
    points = [count * pl.col(f"{event}_weight") for event, count in EVENTS.items()]
    return batting.join(environments, on="year", how="left", maintain_order="left").select(
        plate_appearances=AT_BATS + free_bases + FLIES + in_rates("sacrifice_hits"),
        times_on_base=HITS + free_bases,
        on_base_chances=AT_BATS + free_bases + FLIES,
        woba_points=pl.sum_horizontal(points, ignore_nulls=False),
        woba_chances=AT_BATS + EVENTS["walk"] + EVENTS["hit_by_pitch"] + FLIES,
    )


def fip_points(pitching: pl.DataFrame, environments: pl.DataFrame) -> pl.Series:
    """For each row, FIP times innings."""
    points = FIELDING_FREE + pl.col("fip_constant") * pl.col("outs_pitched") / 3
    joined = pitching.join(environments, on="year", how="left", maintain_order="left")
    return joined.select(fip_points=points).to_series()


def whole_sum(count: str) -> pl.Expr:
    """A sum that is unknown if any part is."""
    return pl.when(pl.col(count).null_count() == 0).then(pl.col(count).sum()).alias(count)


def summed(frame: pl.DataFrame, keys: Sequence[str]) -> pl.DataFrame:
    """One row for each key. Labels that differ are joined, as in BOS/OAK, or are "various"."""

    def combined(name: str) -> pl.Expr:
        cells = pl.col(name)
        if frame.schema[name] == pl.String:
            joined = cells.unique(maintain_order=True).str.join("/")
            return (
                pl.when(cells.n_unique() <= MOST_JOINED)
                .then(joined)
                .otherwise(pl.lit("various"))
                .alias(name)
            )
        if name not in NOT_COUNTS:
            return whole_sum(name)
        shared = pl.when(cells.n_unique() == 1).then(cells.first())
        return {"year": cells.min(), "last_year": cells.max(), "age": shared}[name].alias(name)

    others = [combined(name) for name in frame.columns if name not in keys]
    return frame.group_by(keys, maintain_order=True).agg(others)


def totals(frame: pl.DataFrame, key: pl.Series) -> pl.DataFrame:
    """`summed`, where a group with no one name is called by its key."""
    keyed = frame.with_columns(key=key)
    by_key = pl.col("key").cast(pl.String).fill_null("unknown")
    name = pl.when(pl.col("name").n_unique().over("key") == 1).then("name").otherwise(by_key)
    return summed(keyed.with_columns(name=name), ["key"]).drop("key")
