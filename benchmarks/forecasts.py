"""How well the ratings and playoff odds would have done, and how fast seasons are played out."""

from datetime import date

import numpy as np
import polars as pl

import frozenrope as fr
from benchmarks.timing import race, reference
from frozenrope import Games, Team

YEARS = range(2010, 2017)


def log_losses(games, forecasts):
    """Ours and the published ones, on the games that both have."""
    ours = games.select(
        date=Games.date,
        home=Games.home.team,
        visitor=Games.visitor.team,
        won=Games.winner.eq("home"),
        frozenrope=fr.ratings(games).home_chance,
    )
    theirs = pl.read_csv(forecasts, try_parse_dates=True)
    theirs = theirs.with_columns(pl.col("home", "visitor").replace({"ANA": "LAA"}))
    both = ours.to_polars().drop_nulls().join(theirs, ["date", "home", "visitor"])
    chances = pl.col("frozenrope", "elo", "market")
    given = pl.when("won").then(chances).otherwise(1 - chances)
    return both.select(-given.log().mean()).row(0, named=True)


def odds_scores(games, month, years=YEARS):
    """The Brier score of making the playoffs, and how often the range holds the final wins."""

    def of_year(year):
        final = fr.teams(year).select(team=Team.team_id, final=Team.wins, made=Team.made_playoffs)
        odds = fr.playoff_odds(games, as_of=date(year, month, 15))
        return odds.to_polars().join(final.to_polars(), "team")

    rows = pl.concat(map(of_year, years))
    return (
        ((rows["playoffs"] - rows["made"]) ** 2).mean(),
        rows["final"].is_between(rows["low"], rows["high"]).mean(),
    )


def back_test():
    if not (folder := reference("retrosheet/seasons")):
        return
    games = fr.read_game_log(folder / "*.zip")
    print("\nLog loss of the home team's chance, 2013-2016")
    for name, loss in log_losses(games, reference("forecasts/games_2013_2016.csv")).items():
        print(f"  {name:<34}{loss:>10.5f}")
    print("\nPlayoff odds, 2010-2016: Brier score, and the coverage of the 80% range")
    for month, name in (5, "15 May"), (7, "15 July"):
        print("  {:<34}{:>10.4f}{:>9.2f}".format(name, *odds_scores(games, month)))
    _half_seasons(games.where(Games.year.eq(2014)), date(2014, 7, 1))


def _half_seasons(games, day):
    left = games.where(Games.date >= day)
    home, visitor = (
        np.unique(side.team(left), return_inverse=True)[1] for side in (Games.home, Games.visitor)
    )

    def by_hand():
        random = np.random.default_rng(0)
        talent = random.normal(0, 0.25, (10_000, 30))
        chances = 1 / (1 + np.exp(talent[:, visitor] - talent[:, home] - 0.16))
        won = random.random(chances.shape) < chances
        wins = won @ np.eye(30)[home] + ~won @ np.eye(30)[visitor]
        return np.quantile(wins, [0.1, 0.9], axis=0), wins.reshape(-1, 6, 5).argmax(axis=2)

    contenders = {
        "playoff_odds, with its ratings": lambda: fr.playoff_odds(games, as_of=day),
        "NumPy, given the ratings": by_hand,
    }
    race("10,000 half-seasons", contenders, runs=2, rtol=None)


def simulation():
    random = np.random.default_rng(0)
    for n, draws in (2_430, 10_000), (200_000, 200):
        x, group = random.normal(size=(n, 3)), random.integers(30, size=n)
        columns = dict(zip("abc", x.T, strict=True))
        rows = fr.from_frame(columns | {"g": group, "y": random.integers(2, size=n)})
        _race_draws(fr.fit("y", list("abc"), rows, family="binomial"), x, group, draws)


def _race_draws(model, x, group, draws):
    def by_hand():
        random, members = np.random.default_rng(0), np.eye(30)[group]
        b = random.multivariate_normal(model.coefficients, model.covariance, draws)
        for some in np.array_split(b, draws * len(x) // 2**19):
            chances = 1 / (1 + np.exp(-some[:, :1] - some[:, 1:] @ x.T))
            (random.random(chances.shape) < chances) @ members

    total = model.simulated.total()
    contenders = {
        "simulate": lambda: fr.simulate(total, data=model.rows, by="g", draws=draws),
        "NumPy": by_hand,
    }
    race(f"A logistic model's totals, {len(x):,} rows by {draws:,} draws", contenders, 2, None)
