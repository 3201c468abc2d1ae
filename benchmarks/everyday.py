"""What is typed most at the prompt, each beside a peer that does the same job."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import polars as pl
import statsmodels.formula.api as smf

import frozenrope as fr
from benchmarks.timing import duration, race, reference, seconds
from frozenrope import Batter, Team, column

QUICK = {"rtol": None, "rounds": 3, "settle": 0.05}


def bundled_jobs():
    """Each job's title, our call, the peer's name and its call."""
    every, year = fr.batters(), fr.batters(2024)
    frame, rows, stints = every.to_polars(), every.to_pandas(), fr.batters(stints=True).to_pandas()
    counts = [name for name in rows.select_dtypes("number") if "year" not in name]
    speeds = (
        year.select(Batter.name, Batter.hits.named("speed")).to_pandas().drop_duplicates("name")
    )
    others, own, clubs = (
        fr.from_frame(speeds),
        year.to_pandas(),
        fr.teams(2014).select(Team.runs, Team.ops).to_pandas(),
    )
    r = fr.fold(fr.pearson_r, Batter.hits, Batter.runs)
    return [
        ("batters() again", fr.batters, "a copy in pandas", rows.copy),
        (
            "find in every season",
            lambda: every.find("Willie Mays"),
            "pandas",
            lambda: rows[rows["name"].str.contains("Willie Mays")],
        ),
        (
            "total_by player",
            lambda: every.total_by(Batter.player),
            "pandas, counts only",
            lambda: rows.groupby("player_id")[counts].sum(),
        ),
        (
            "the same, with each career's teams",
            lambda: every.total_by(Batter.player),
            "pandas",
            lambda: careers(rows, counts),
        ),
        (
            "home runs by team and season",
            lambda: every.summarise(Batter.home_runs.total(), by=[Batter.team, Batter.season]),
            "pandas, on stints",
            lambda: stints.groupby(["team", "year"])["home_runs"].sum(),
        ),
        (
            "lag",
            lambda: Batter.hits.lag()(every),
            "pandas",
            lambda: rows.groupby("player_id")["hits"].shift(),
        ),
        (
            "cumulative",
            lambda: Batter.hits.cumulative()(every),
            "pandas",
            lambda: rows.groupby("player_id")["hits"].cumsum(),
        ),
        (
            "group_by player",
            lambda: every.group_by(Batter.player),
            "Polars",
            lambda: frame.partition_by("player_id", as_dict=True),
        ),
        ("every record", lambda: list(every), "Polars to_dicts", frame.to_dicts),
        (
            "pearson_r by player",
            lambda: every.summarise(r, by=Batter.player),
            "Polars",
            lambda: frame.group_by("player_id").agg(pl.corr("hits", "runs")),
        ),
        (
            "lookup by name, 1,454 rows",
            lambda: year.lookup(others, on=Batter.name),
            "pandas merge",
            lambda: own.merge(speeds, "left", "name"),
        ),
        (
            "fit on a pandas frame of 30 rows",
            lambda: fr.fit("runs", ["OPS"], clubs),
            "statsmodels' formulas",
            lambda: smf.ols("runs ~ OPS", clubs).fit(),
        ),
        (
            "from_frame of every batter",
            lambda: fr.from_frame(rows),
            "polars.from_pandas",
            lambda: pl.from_pandas(rows),
        ),
    ]


def careers(rows, counts):
    """Most of what `total_by` gives: sums that know of blanks, names, spans and teams."""
    by = rows.groupby("player_id", sort=False)
    sums = by[counts].sum().where(by[counts].count().eq(by.size(), axis=0))
    clubs = rows[["player_id"]].assign(team=rows["team"].str.split("/")).explode("team")
    teams = clubs.drop_duplicates().groupby("player_id", sort=False)["team"].agg("/".join)
    return sums.assign(
        name=by["name"].first(), year=by["year"].min(), to=by["year"].max(), team=teams
    )


def file_jobs(folder):
    export, out = folder / "export.csv", folder / "out.csv"
    rates = [Batter.avg, Batter.obp, Batter.slg, Batter.woba]
    fr.batters(2024)[:1000].select(
        Batter.name,
        Batter.bats,
        Batter.age,
        Batter.hits,
        Batter.runs,
        *(round(each, 3) for each in rates),
    ).to_polars().write_csv(export)
    jobs = [
        (
            "read_table of 1,000 rows",
            lambda: fr.read_table(export),
            "pandas",
            lambda: pd.read_csv(export),
        )
    ]
    if not (path := reference("savant/taken_pitches_2022.parquet")):
        return jobs
    pitches, log = fr.read_table(path), reference("retrosheet/GL2014.TXT")
    return [
        *jobs,
        (
            "read_table of 369,046 pitches in Parquet",
            lambda: fr.read_table(path),
            "pandas",
            lambda: pd.read_parquet(path),
        ),
        (
            "write_table of those to CSV",
            lambda: fr.write_table(pitches, out),
            "Polars",
            lambda: pitches.to_polars().write_csv(out),
        ),
        (
            "read_game_log of a season",
            lambda: fr.read_game_log(log),
            "pandas",
            lambda: pd.read_csv(log, header=None),
        ),
    ]


def verb_jobs():
    random, n = np.random.default_rng(7), 1_000_000
    columns = {
        "key": random.integers(2000, size=n),
        "side": random.integers(12, size=n),
        "t": np.arange(n),
        "x": random.normal(71, 5, n),
    }
    table, rows, x = fr.from_frame(columns), pd.DataFrame(columns), column("x")
    return [
        (
            "rank in 2,000 groups of a million rows",
            lambda: x.rank(by="key")(table),
            "pandas",
            lambda: rows.groupby("key")["x"].rank("min", ascending=False),
        ),
        (
            "rolling mean of 20",
            lambda: x.average().rolling(20, by="key", order="t")(table),
            "pandas",
            lambda: rows.groupby("key")["x"].rolling(20).mean().droplevel(0).sort_index(),
        ),
        (
            "pivot",
            lambda: table.pivot(x.average(), rows="key", columns="side"),
            "pandas",
            lambda: rows.pivot_table("x", "key", "side"),
        ),
    ]


def run(jobs):
    for title, ours, peer, theirs in jobs:
        runs = 7 if seconds(ours) + seconds(theirs) < 0.5 else 1
        race(title, {"frozenrope": ours, peer: theirs}, runs, **QUICK)


def bundled():
    taken = seconds(lambda: [fr.season(year) for year in range(1871, 2026)])
    print(f"\nseason(year) for all 155 years: {duration(taken)}")
    run(bundled_jobs())


def files():
    with TemporaryDirectory() as folder:
        run(file_jobs(Path(folder)))


def verbs():
    run(verb_jobs())
