"""Each call on inputs of one size but many forms: our time, and any peer's time over ours.

A form that is over three times slower than its call's usual one is marked as a cliff.
"""

from datetime import date, timedelta
from functools import cache, partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

import frozenrope as fr
from benchmarks.sweep import best
from benchmarks.timing import duration
from frozenrope import category, column

CLIFF = 3
x, y, z, g, h, won = (*map(column, "xyz"), *map(category, "gh"), column("won"))


def pairs(n, random):
    a, b = random.normal(size=(2, n))
    return {
        "centred": (a, a + b),
        "unrelated": (a, b),
        "unrelated near 4.3": (4.3 + 0.4 * a, 4.3 + 0.4 * b),
        "far from zero": (2000 + a, 1e6 + a + b),
        "residuals": (a - a.mean(), b - b.mean()),
        "close": (a, a + b / 100),
        "a perfect line": (a, 2 * a + 1),
        "sorted": (np.sort(a), np.sort(b)),
        "ties": (a.round(), (a + b).round()),
        "skewed": (np.exp(3 * a), np.exp(3 * b)),
        "rare": (1.0 * (a > 3), 1.0 * (b > 3)),
    }


def of_samples(random):
    calls = {
        "average": (lambda a, _: fr.average(a), lambda a, _: a.mean()),
        "standard_deviation": (lambda a, _: fr.standard_deviation(a), lambda a, _: a.std()),
        "covariance": (fr.covariance, np.cov),
        "pearson_r": (fr.pearson_r, np.corrcoef),
        "linear_regression": (fr.linear_regression, np.cov),
        "least_squares": (lambda a, b: fr.least_squares(a[:, None], b), np.cov),
    }
    forms = pairs(10_000_000, random)
    for name, (ours, peer) in calls.items():
        yield name, {f: (partial(ours, *own), partial(peer, *own)) for f, own in forms.items()}


def tables(n, random):
    a, b, c = random.normal(size=(3, n))
    rows = pl.DataFrame(
        {
            "t": random.permutation(n),
            "g": random.integers(200, size=n),
            "h": random.integers(30, size=n),
            "x": a,
            "z": b,
            "y": a + np.sin(b) + c,
            "won": random.logistic(size=n) < a + np.sin(b),
            "runs": random.negative_binomial(3, 3 / (3 + np.exp(a / 3 + 1))),
            "kind": (a + random.logistic(size=n)).clip(-1, 2).round().astype(int),
        }
    )
    number, shuffled = pl.col("x", "y", "z"), pl.col("x", "z").shuffle(1)
    forms = {
        "plain": rows,
        "far from zero": rows.with_columns(number + 2000),
        "unrelated": rows.with_columns(shuffled),
        "overlapping": rows.with_columns(z=pl.col("x") + pl.col("z") / 100),
        "skewed": rows.with_columns((number * 1.5).exp()),
        "sorted": rows.sort("g", "x").with_columns(t=pl.int_range(n)),
        "ties": rows.with_columns(number.round()),
        "unknowns": rows.with_columns(pl.when(pl.col("t") % 10 > 0).then(pl.col("x"))),
        "few groups": rows.with_columns(pl.col("g") % 5),
        "many groups": rows.with_columns(g=pl.col("t") // 10),
        "one large group": rows.with_columns(pl.col("g") * (pl.col("t") % 10 == 0)),
        "named groups": rows.with_columns(g=pl.format("Player {}", "g")),
        "rare events": rows.with_columns(pl.col("won") & (pl.col("t") % 100 == 0)),
        "wide": rows.with_columns((pl.col("x") + i).alias(f"x{i}") for i in range(60)),
    }
    return {form: fr.from_frame(own) for form, own in forms.items()}


def on_each(calls, forms):
    for name, call in calls.items():
        yield name, {form: (partial(call, table), None) for form, table in forms.items()}


def of_verbs(random):
    series = {"by": "g", "order": "t"}
    calls = {
        "where": lambda t: t.where(x > z),
        "sort_by": lambda t: t.sort_by("g", "x"),
        "top per group": lambda t: t.top(2, "x", per="g"),
        "summarise": lambda t: t.summarise(x.average(), y.standard_deviation(), by="g"),
        "a median by group": lambda t: t.summarise(x.median(), by="g"),
        "pearson_r by group": lambda t: t.summarise(fr.fold(fr.pearson_r, x, y), by="g"),
        "over": lambda t: x.average().over("g")(t),
        "rank": lambda t: x.rank(by="g")(t),
        "lag": lambda t: x.lag(**series, gaps="skip")(t),
        "a rolling average": lambda t: x.average().rolling(9, **series)(t),
        "a running deviation": lambda t: x.standard_deviation().running(**series)(t),
        "lookup": lambda t: t.lookup(t.summarise(fr.count(), by="g"), on="g"),
        "pivot": lambda t: t.pivot(x.average(), rows="g", columns="h"),
        "correlations": lambda t: fr.correlations(["x", "y", "z"], t),
    }
    return on_each(calls, tables(1_000_000, random))


def of_models(random):
    chance = cache(lambda t: fr.fit(won, [x, z], t, family="binomial"))
    calls = {
        "fit, printed": lambda t: str(fr.fit(y, [x, z], t)),
        "a term for each group": lambda t: str(fr.fit(y, [x, z, g], t)),
        "clustered errors": lambda t: fr.fit(y, [x, z], t, clusters=g).p_values,
        "fit_each": lambda t: fr.fit_each(y, [x, z], t, by=g),
        "cross_validate": lambda t: fr.cross_validate(y, [x, z], t),
        "a chance": lambda t: str(fr.fit(won, [x, z], t, family="binomial")),
        "a negative binomial": lambda t: fr.fit("runs", [x, z], t, family="negative_binomial"),
        "several outcomes": lambda t: fr.fit(category("kind"), [x, z], t),
        "a smooth": lambda t: str(fr.fit(y, [x, fr.smooth(z)], t)),
        "a surface of chances": lambda t: str(fr.fit(won, fr.smooth(x, z), t, family="binomial")),
        "shrunk": lambda t: str(fr.fit(y, [x, z], t, shrink=[g, h])),
        "shrunk slopes": lambda t: fr.fit(y, [x, z], t, shrink=[g * x]),
        "shrunk chances": lambda t: fr.fit(won, [x, z], t, family="binomial", shrink=[g]),
        "estimate by group": lambda t: fr.estimate(chance(t).predicted.average(), t, by=g),
        "marginal_effect": lambda t: chance(t).marginal_effect(x),
        "simulate by group": lambda t: fr.simulate(
            chance(t).simulated.total(), data=t, by=g, draws=50
        ),
    }
    return on_each(calls, tables(100_000, random))


def of_files(random):
    forms = tables(200_000, random)
    del forms["wide"]  # which is simply larger
    with TemporaryDirectory() as folder:
        paths = {form: Path(folder, f"{form}.csv") for form in forms}
        yield "write CSV", {f: (partial(fr.write_table, forms[f], paths[f]), None) for f in forms}
        yield "read CSV", {f: (partial(fr.read_table, paths[f]), None) for f in forms}


def league(teams, runs, random, games=3_000):
    home, visitor = (
        np.concatenate([random.permutation(teams) for _ in range(2 * games // teams)])
        .reshape(-1, 2)
        .T
    )
    days = [date(2026, 1, 1) + timedelta(i * 150 // len(home)) for i in range(len(home))]
    scores = random.poisson(runs, (2, len(home)))
    rows = {"d": days, "h": home, "v": visitor, "a": scores[0], "b": scores[1]}
    return fr.games_of(rows, date="d", home="h", visitor="v", home_runs="a", visitor_runs="b")


def of_games(random):
    forms = {
        "30 teams": league(30, 4.5, random),
        "6 teams": league(6, 4.5, random),
        "200 teams": league(200, 4.5, random),
        "high scores": league(30, 15, random),
        "low scores": league(30, 2, random),
    }
    calls = {
        "standings": fr.standings,
        "ratings": fr.ratings,
        "playoff_odds": partial(fr.playoff_odds, as_of=date(2026, 3, 15), places=4),
    }
    return on_each(calls, forms)


def timed(ours, peer):
    try:
        return best(ours), peer and best(peer)
    except fr.FrozenropeError:
        return None


def sweep(parts=(of_samples, of_verbs, of_models, of_files, of_games), seed=12):
    for part in parts:
        for name, forms in part(np.random.default_rng(seed)):
            times = {form: timed(*calls) for form, calls in forms.items()}
            usual = median(own[0] for own in times.values() if own)
            print(f"\n{name}: usually {duration(usual)}")
            for form, own in times.items():
                ours, theirs = own or (0, None)
                ratio = f"{theirs / ours:7.2f}x" if theirs else ""
                mark = "  a cliff" if ours > CLIFF * usual else ""
                print(
                    f"  {form:<22}{duration(ours) if own else 'refused':>10}{ratio}{mark}",
                    flush=True,
                )
