"""Surfaces beside boosted trees, and a plain multinomial beside scikit-learn's."""

import numpy as np
import polars as pl
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

from benchmarks.timing import race, reference
from frozenrope import category, column, fit, read_table, smooth, when

TUNED = {
    "n_estimators": 300,
    "learning_rate": 0.04,
    "num_leaves": 15,
    "min_child_samples": 100,
    "reg_lambda": 10,
    "verbose": -1,
}


def surfaces():
    if not (path := reference("savant/balls_in_play_2021_2023.parquet")):
        return
    x, z, events = column("launch_speed"), column("launch_angle"), category("events")
    balls = read_table(path).where(~(x + z).is_missing())
    early, late = (balls.where(column("game_date").year.eq(year)) for year in (2021, 2023))
    hit = events.is_in(["single", "double", "triple", "home_run"])
    for title, response in ("A hit", hit), ("Five outcomes", when(hit, events, "out")):
        _against_trees(title, response, x, z, early, late)


def _against_trees(title, response, x, z, early, late):
    from lightgbm import LGBMClassifier

    (terms, y), (new_terms, new_y) = (
        (np.column_stack([x(rows), z(rows)]), np.array(response(rows))) for rows in (early, late)
    )
    contenders = {
        "frozenrope": lambda: fit(response, smooth(x, z), early),
        "LightGBM, tuned": lambda: LGBMClassifier(**TUNED).fit(terms, y),
    }
    race(f"{title} by speed and angle, {len(early):,} rows", contenders, runs=1, rtol=None)
    ours, theirs = (run() for run in contenders.values())
    losses = ours.score(late).log_loss, log_loss(new_y, theirs.predict_proba(new_terms))
    print("  log loss two years later: {:.5f} against {:.5f}".format(*losses))


def multinomial():
    random = np.random.default_rng(7)
    x, names = random.normal(size=(1_000_000, 20)), [f"x{i}" for i in range(20)]
    y = (x @ random.normal(size=(20, 5)) / 3 + random.gumbel(size=(len(x), 5))).argmax(axis=1)
    frame = pl.DataFrame(x, names).with_columns(y=y)

    def ours():
        model = fit(category("y"), names, frame)
        assert min(model.standard_errors) > 0
        return np.linalg.norm(np.reshape(model.coefficients, (4, -1))[:, 1:])

    def theirs():
        slopes = LogisticRegression(C=np.inf).fit(x, y).coef_
        return np.linalg.norm(slopes[1:] - slopes[0])

    title = "Five outcomes, 1 million x 20, with errors (scikit-learn has none)"
    race(title, {"frozenrope": ours, "scikit-learn": theirs}, runs=2, rtol=1e-2)
