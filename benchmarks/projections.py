"""The back-test: each method's error, on everyone who had played in the three years before."""

import argparse
import math
from collections.abc import Callable, Iterable

from frozenrope import (
    Batter,
    Pitcher,
    Row,
    Table,
    batters,
    column,
    count,
    from_frame,
    pitchers,
    projected_batters,
    projected_pitchers,
    sqrt,
)

METHODS = ("marcel", "fitted")
ACTUAL, TIME = column("actual"), column("time")


def jobs(year: int) -> Table[Row]:
    """Whether each player pitched in at least half of his games."""
    pitched = pitchers(year).select(Pitcher.player, Pitcher.games.named("pitched"))
    players = batters(year).lookup(pitched, on=Batter.player)
    is_pitcher = 2 * column("pitched").or_else(0) >= Batter.games
    return players.select(Batter.player, is_pitcher.named("is pitcher"))


def batting(year: int) -> Table[Row]:
    rows = batters(year).select(
        Batter.player, Batter.woba.named("actual"), Batter.plate_appearances.named("time")
    )
    for method in METHODS:
        rows = rows.join(
            projected_batters(year, method=method).select(Batter.player, Batter.woba.named(method)),
            on="player",
        )
    return rows.join(jobs(year), on="player").where(column("is pitcher").eq(False))


def pitching(year: int) -> Table[Row]:
    rows = pitchers(year).select(
        Pitcher.player, Pitcher.era.named("actual"), Pitcher.outs_pitched.named("time")
    )
    for method in METHODS:
        rows = rows.join(
            projected_pitchers(year, method=method).select(
                Pitcher.player, Pitcher.era.named(method)
            ),
            on="player",
        )
    return rows.join(jobs(year), on="player").where(column("is pitcher").eq(True))


def errors(rows_of: Callable[[int], Table[Row]], years: Iterable[int]) -> Table[Row]:
    """Each season's weighted root mean square, with its mean error taken out."""
    misses = {"league": ACTUAL, **{method: ACTUAL - column(method) for method in METHODS}}
    folds = [
        sqrt(((miss - miss.average(weights=TIME).over()) ** 2).average(weights=TIME)).named(name)
        for name, miss in misses.items()
    ]
    seasons = [
        {"year": year, **rows_of(year).summarise(*folds, TIME.total().named("time"))[0]}
        for year in years
    ]
    return from_frame({name: [each[name] for each in seasons] for name in seasons[0]}, tidy=False)


def verdict(seasons: Table[Row]) -> dict[str, float]:
    overall = {
        n: math.sqrt((column(n) ** 2).average(weights=TIME)(seasons)) for n in ("league", *METHODS)
    }
    lower = (column("fitted") < column("marcel")).count()(seasons)
    return overall | {
        "gain": 1 - overall["fitted"] / overall["marcel"],
        "lower": lower,
        "of": count()(seasons),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("first", type=int, nargs="?", default=2010)
    parser.add_argument("last", type=int, nargs="?", default=2025)
    given = parser.parse_args()
    years = [year for year in range(given.first, given.last + 1) if year != 2020]
    for name, rows_of in (("wOBA", batting), ("ERA", pitching)):
        print(
            "{name}: league average {league:.4g}, Marcel {marcel:.4g}, ours {fitted:.4g}; "
            "{gain:.1%} under Marcel, and lower in {lower:.0f} of {of:.0f} seasons".format(
                name=name, **verdict(errors(rows_of, years))
            )
        )


if __name__ == "__main__":
    main()
