"""Every other call, on 30 rows, 100,000 and a million: our time, and the peer's time over ours."""

import io
import pickle
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import polars as pl
import statsmodels.formula.api as smf
from matplotlib.figure import Figure
from scipy.stats import zscore
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import cross_val_predict

import frozenrope as fr
from benchmarks.timing import duration, seconds
from frozenrope import Batter, category, column

SIZES = (30, 100_000, 1_000_000)
TOO_LONG = 1.5  # seconds, after which a call is not tried on more rows
x, y, z, name, day = map(column, ("x", "y", "z", "name", "day"))
SERIES = {"by": "name", "order": "event"}


@dataclass(frozen=True)
class Point:
    x: float
    y: float


def made_up(n, seed):
    random = np.random.default_rng(seed)
    who = random.integers(max(n // 50, 3), size=n)
    rows = pd.DataFrame(
        {
            "event": np.arange(n),
            "name": [f"Player {chr(97 + i % 26)}{i}" for i in who],
            "side": random.choice(["left", "right"], n),
            "day": pd.Timestamp("2020-04-01") + pd.to_timedelta(np.arange(n) % 900, "D"),
            "x": random.normal(90, 5, n).round(1),
            "z": random.normal(2, 1, n).round(3),
            "hit": random.integers(2, size=n),
            "runs": random.poisson(2, n),
        }
    )
    rows["y"] = (rows["x"] / 9 + np.sin(rows["z"]) + random.normal(size=n)).round(2)
    rows["year"] = rows.groupby("name").cumcount() + 1900
    rows.loc[random.random(n) < 0.01, "z"] = np.nan
    return rows


def of_tables(rows, _):
    t, by = fr.from_frame(rows), rows.groupby("name")
    sizes, counts = t.summarise(fr.count(), by="name"), by.size().rename("count").reset_index()
    words, xy = dict.fromkeys(counts["name"][:500], 1), rows[["x", "y"]]
    points = list(map(Point, rows["x"], rows["y"]))
    return {
        "where": (lambda: t.where(x > 90), lambda: rows[rows["x"] > 90]),
        "where, by a function": (
            lambda: t.where(lambda row: row["x"] > 90),
            lambda: rows[[row.x > 90 for row in rows.itertuples()]],
        ),
        "sort_by": (lambda: t.sort_by("name", "x"), lambda: rows.sort_values(["name", "x"])),
        "top": (lambda: t.top(5, "x"), lambda: rows.nlargest(5, "x")),
        "top per group": (
            lambda: t.top(2, "x", per="name"),
            lambda: rows.sort_values("x", ascending=False).groupby("name").head(2),
        ),
        "select": (lambda: t.select("x", x * y), lambda: xy.assign(w=xy["x"] * xy["y"])),
        "with_columns": (lambda: t.with_columns(w=x * 2), lambda: rows.assign(w=rows["x"] * 2)),
        "lookup": (lambda: t.lookup(sizes, on="name"), lambda: rows.merge(counts, "left")),
        "join": (lambda: t.join(sizes, on="name"), lambda: rows.merge(counts)),
        "stack": (lambda: t + t, lambda: pd.concat([rows, rows])),
        "consecutive": (
            lambda: t.consecutive(by="name"),
            lambda: rows.merge(rows.assign(year=rows["year"] - 1), on=["name", "year"]),
        ),
        "describe": (t.describe, lambda: rows.describe(include="all")),
        "correlations": (
            lambda: fr.correlations(["x", "y", "z"], t),
            lambda: rows[["x", "y", "z"]].corr(),
        ),
        "unpivot": (
            lambda: t.unpivot("x", "y", keep="name"),
            lambda: rows.melt("name", ["x", "y"]),
        ),
        "sample": (lambda: t.sample(10), lambda: rows.sample(10)),
        "a median by group": (
            lambda: t.summarise(x.median(), by="name"),
            lambda: rows.groupby("name")["x"].median(),
        ),
        "distinct and first": (
            lambda: t.summarise(day.distinct(), x.first(), by="name"),
            lambda: rows.groupby("name").agg({"day": "nunique", "x": "first"}),
        ),
        "over a name": (
            lambda: z.average().over("name")(t),
            lambda: rows.groupby("name")["z"].transform("mean"),
        ),
        "percentile": (
            lambda: x.percentile(by="name")(t),
            lambda: rows.groupby("name")["x"].rank(pct=True),
        ),
        "row_number": (
            lambda: fr.row_number(by="name", order="x")(t),
            lambda: rows.sort_values("x").groupby("name").cumcount().sort_index(),
        ),
        "a rolling median": (
            lambda: x.median().rolling(9, **SERIES)(t),
            lambda: rows.groupby("name")["x"].rolling(9).median(),
        ),
        "a running deviation": (
            lambda: x.standard_deviation().running(order="event")(t),
            lambda: rows["x"].expanding().std(),
        ),
        "a running median": (
            lambda: x.median().running(order="event")(t),
            lambda: rows["x"].expanding().median(),
        ),
        "a running distinct": (
            lambda: x.distinct().running(order="event")(t),
            lambda: (~rows["x"].duplicated()).cumsum(),
        ),
        "a running last": (lambda: z.last().running(order="event")(t), rows["z"].ffill),
        "days since": (
            lambda: (day - day.lag(**SERIES, gaps="skip"))(t),
            lambda: rows.groupby("name")["day"].diff().dt.days,
        ),
        "map": (lambda: t.select(name.map(words)), lambda: rows["name"].map(words)),
        "slice": (lambda: t.select(name.slice(1, 8)), lambda: rows["name"].str[1:8]),
        "is_in": (lambda: name.is_in(words)(t), lambda: rows["name"].isin(words)),
        "contains": (lambda: name.contains("r a")(t), lambda: rows["name"].str.contains("r a")),
        "bins": (lambda: t.select(fr.bins(x, 5)), lambda: pd.cut(rows["x"], range(50, 130, 5))),
        "when": (
            lambda: fr.when(x > 90, y, z)(t),
            lambda: rows["y"].where(rows["x"] > 90, rows["z"]),
        ),
        "round": (lambda: round(z, 1)(t), lambda: rows["z"].round(1)),
        "printing": (lambda: repr(t), lambda: repr(rows)),
        "==": (lambda: t == t[:], lambda: rows.equals(rows.copy())),
        "pickle": (lambda: pickle.dumps(t), lambda: pickle.dumps(rows)),
        "to_pandas": (t.to_pandas, t.to_polars().to_pandas),
        "from_records": (lambda: fr.from_records(points), lambda: pd.DataFrame(map(vars, points))),
        "z_scores": (lambda: fr.z_scores(rows["x"]), lambda: zscore(rows["x"], ddof=1)),
    }


def of_seasons(rows, _):
    """As many of the bundled batters as there are rows, if there are enough."""
    every = fr.batters()
    if len(rows) > len(every):
        return {}
    t = every[-len(rows) :]
    own = t.to_pandas()
    return {
        "seasons: where": (lambda: t.where(Batter.hits > 99), lambda: own[own["hits"] > 99]),
        "seasons: where by team": (
            lambda: t.where(Batter.team.includes("NYA")),
            lambda: own[own["team"].str.contains("NYA")],
        ),
        "seasons: sort_by": (lambda: t.sort_by(Batter.hits), lambda: own.sort_values("hits")),
        "seasons: by name": (
            lambda: t.summarise(Batter.hits.total(), by=Batter.name),
            lambda: own.groupby(["name", "player_id"])["hits"].sum(),
        ),
        "seasons: with_columns": (
            lambda: t.with_columns(Batter.avg),
            lambda: own.assign(avg=own["hits"] / own["at_bats"]),
        ),
        "seasons: consecutive": (
            t.consecutive,
            lambda: own.merge(own.assign(year=own["year"] - 1), on=["player_id", "year"]),
        ),
        "seasons: stack": (lambda: t[:9] + t[9:], lambda: pd.concat([own[:9], own[9:]])),
        "seasons: join": (
            lambda: t.join(t, on=[Batter.player, Batter.year]),
            lambda: own.merge(own, on=["player_id", "year"]),
        ),
        "seasons: printing": (lambda: repr(t), lambda: repr(own)),
    }


def of_models(rows, _):
    t, known, formula = fr.from_frame(rows), rows.dropna(), "y ~ x + z + side"
    on = ["x", "z", category("side")]
    ours, theirs = fr.fit("y", on, t), smf.ols(formula, rows).fit()
    return {
        "fit on a table": (lambda: fr.fit("y", on, t), lambda: smf.ols(formula, rows).fit()),
        "fit on a frame": (lambda: fr.fit("y", on, rows), lambda: smf.ols(formula, rows).fit()),
        "clustered errors": (
            lambda: fr.fit("y", on, t, clusters="name"),
            lambda: smf.ols(formula, known).fit("pinv", "cluster", {"groups": known["year"]}),
        ),
        "a chance on a spline": (
            lambda: fr.fit("hit", ["x", fr.spline("z", 3)], t, family="binomial"),
            lambda: smf.logit("hit ~ x + bs(z, 3)", known).fit(disp=0),
        ),
        "a count": (
            lambda: fr.fit("runs", on, t, family="poisson"),
            lambda: smf.poisson("runs ~ x + z + side", rows).fit(disp=0),
        ),
        "a fit, printed": (
            lambda: str(fr.fit("y", on, t)),
            lambda: str(smf.ols(formula, rows).fit().summary()),
        ),
        "predict a frame": (lambda: ours.predict(rows), lambda: theirs.predict(rows)),
        "prediction_interval": (
            lambda: ours.prediction_interval(t),
            lambda: theirs.get_prediction(rows).conf_int(obs=True),
        ),
        "score": (
            lambda: ours.score(rows).rmse,
            lambda: (rows["y"] - theirs.predict(rows)).pow(2).mean() ** 0.5,
        ),
        "a fit's residuals": (
            lambda: fr.fit("y", on, t).residuals,
            lambda: smf.ols(formula, rows).fit().get_influence().cooks_distance,
        ),
        "a smooth's residuals": (lambda: fr.fit("y", fr.smooth("x", "z"), t).residuals, None),
        "shrunk residuals": (lambda: fr.fit("y", on, t, shrink=["name"]).residuals, None),
        "cross_validate": (
            lambda: fr.cross_validate("y", ["x", "z"], t),
            lambda: cross_val_predict(LinearRegression(), known[["x", "z"]], known["y"], cv=10),
        ),
        "polynomial_regression": (
            lambda: fr.polynomial_regression(rows["x"], rows["y"], 3),
            lambda: np.polyfit(rows["x"], rows["y"], 3, cov=True),
        ),
        "gradient_descent": (lambda: fr.last(fr.gradient_descent(rows[["x"]], rows["y"])), None),
    }


def of_files(rows, folder):
    t, out = fr.from_frame(rows), folder / "out"
    csv, packed, parquet = folder / "in.csv", folder / "in.csv.gz", folder / "in.parquet"
    semicolons, book, page = folder / "de.csv", folder / "in.xlsx", folder / "in.html"
    rows.to_csv(csv, index=False)
    rows.to_csv(packed, index=False, compression={"method": "gzip", "compresslevel": 1})
    rows.to_csv(semicolons, index=False, sep=";", decimal=",")
    rows.to_parquet(parquet)
    pieces = [folder / f"piece {i}.csv" for i in range(10)]
    for i, piece in enumerate(pieces):
        rows[i::10].to_csv(piece, index=False)
    lists = rows.drop(columns="day").to_dict("list")
    jobs = {
        "from_frame": (lambda: fr.from_frame(rows), lambda: pl.from_pandas(rows)),
        "from_frame of lists": (lambda: fr.from_frame(lists), lambda: pd.DataFrame(lists)),
        "read ten files": (
            lambda: fr.read_table(pieces),
            lambda: pd.concat(pd.read_csv(each, parse_dates=["day"]) for each in pieces),
        ),
        "read CSV": (lambda: fr.read_table(csv), lambda: pd.read_csv(csv, parse_dates=["day"])),
        "read gzip": (lambda: fr.read_table(packed), lambda: pd.read_csv(packed)),
        "read decimal commas": (
            lambda: fr.read_table(semicolons),
            lambda: pd.read_csv(semicolons, sep=";", decimal=",", parse_dates=["day"]),
        ),
        "read Parquet": (lambda: fr.read_table(parquet), lambda: pd.read_parquet(parquet)),
        "summarise a scan": (
            lambda: fr.scan_table(csv).summarise(x.average(), by="side"),
            lambda: pd.read_csv(csv, usecols=["x", "side"]).groupby("side").mean(),
        ),
        "write CSV": (lambda: fr.write_table(t, f"{out}.csv"), lambda: rows.to_csv(out)),
        "write Parquet": (
            lambda: fr.write_table(t, f"{out}.parquet"),
            lambda: rows.to_parquet(out),
        ),
    }
    if len(rows) > 100_000:
        return jobs
    some, few = rows[:10_000], t[:10_000]
    some.to_excel(book, index=False)
    some.to_html(page, index=False)
    return jobs | {
        "read a workbook, to 10,000 rows": (
            lambda: fr.read_table(book),
            lambda: pd.read_excel(book, engine="calamine"),
        ),
        "read HTML, to 10,000 rows": (lambda: fr.read_table(page), lambda: pd.read_html(page)),
        "write HTML, to 10,000 rows": (
            lambda: fr.write_table(few, f"{out}.html"),
            lambda: some.to_html(out),
        ),
    }


def of_pictures(rows, folder):
    t, out = fr.from_frame(rows), folder / "out.png"
    model = fr.fit("y", "x", t)

    def drawn(kind, *columns):
        figure = Figure()
        getattr(figure.subplots(), kind)(*(rows[each] for each in columns))
        figure.savefig(io.BytesIO(), dpi=150)

    return {
        "scatter": (lambda: fr.scatter(x, y, t).save(out), lambda: drawn("scatter", "x", "y")),
        "scatter at the prompt": (lambda: str(fr.scatter(x, y, t)), None),
        "scatter with names, to 300": (
            lambda: fr.scatter(x, y, t[:300], label=True).save(out),
            None,
        ),
        "histogram": (lambda: fr.histogram(x, t).save(out), lambda: drawn("hist", "x")),
        "lines": (lambda: fr.lines("event", y, t).save(out), lambda: drawn("plot", "event", "y")),
        "plot of a model": (lambda: fr.plot(model).save(out), lambda: drawn("scatter", "x", "y")),
        "plot_qq": (lambda: fr.plot_qq(model).save(out), lambda: drawn("scatter", "x", "y")),
    }


def best(run):
    times = [seconds(run)]
    while len(times) < 4 and sum(times) < TOO_LONG:
        times.append(seconds(run))
    return min(times)


def everything(parts=(of_tables, of_seasons, of_models, of_files, of_pictures), seed=11):
    print(f"\n{'':<34}" + "".join(f"{n:>20,}" for n in SIZES))
    for part in parts:
        found = {}
        for n in SIZES:
            with TemporaryDirectory() as folder:
                for title, (ours, peer) in part(made_up(n, seed), Path(folder)).items():
                    so_far = found.setdefault(title, [])
                    if all(taken < TOO_LONG for taken, _ in so_far):
                        so_far.append((best(ours), peer and best(peer)))
        for title, times in found.items():
            cells = (duration(a) + (f"{b / a:7.2f}x" if b else " " * 8) for a, b in times)
            print(f"{title:<34}" + "".join(f"{cell:>20}" for cell in cells), flush=True)
