"""The draws of `simulate` follow the distributions that theory gives them."""

import numpy as np
import pytest
from scipy import stats

import frozenrope as fr

DRAWS = 20_000
# Right draws fail a Kolmogorov-Smirnov test at this level for one seed in 10,000.
MIN_P_VALUE = 1e-4

X = np.array([0.0, 1.0, 2.0, 3.0, 4.0, 5.0])
Y = np.array([1.0, 3.5, 2.0, 6.0, 4.5, 8.0])


@pytest.mark.parametrize(("new_x", "new_rows"), [(2.5, 1), (12.0, 1), (4.0, 5)])
def test_an_average_of_new_rows_from_a_line_has_students_distribution(new_x, new_rows):
    slope, intercept = np.polyfit(X, Y, 1)
    freedom = len(X) - 2
    variance = np.sum((Y - intercept - slope * X) ** 2) / freedom
    leverage = 1 / len(X) + (new_x - X.mean()) ** 2 / np.sum((X - X.mean()) ** 2)
    error = np.sqrt(variance * (leverage + 1 / new_rows))
    expected = stats.t(freedom, intercept + slope * new_x, error)

    model = fr.fit("y", "x", {"x": X, "y": Y})
    draws = fr.simulate(y=model.simulated.average(), data={"x": [new_x] * new_rows}, draws=DRAWS)

    assert stats.kstest(draws["y"], expected.cdf).pvalue > MIN_P_VALUE


@pytest.mark.parametrize("options", [{"family": "poisson", "exposure": "n"}, {"trials": "n"}])
def test_counts_that_scatter_less_than_chance_keep_their_mean_and_variance(options):
    counts = np.resize([17, 23], 2_000)
    model = fr.fit("y", [], {"y": counts, "n": np.full(len(counts), 100)}, **options)

    count = model.simulated * 100 if "trials" in options else model.simulated
    draws = fr.simulate(y=count.total(), data={"n": [100]}, draws=DRAWS)["y"]

    assert draws.mean() == pytest.approx(counts.mean(), abs=0.1)
    assert draws.var() == pytest.approx(counts.var(), rel=0.1)


@pytest.mark.slow
def test_a_new_seasons_average_is_covered_when_few_seasons_are_shrunk_beside_many_teams():
    random = np.random.default_rng(0)
    seasons, clubs = np.repeat(range(4), 30), np.tile(range(30), 4)
    next_year = {"season": [9] * 30, "club": range(30)}
    coverages = []
    for seed in range(200):
        talents = random.normal(0, 42, 30)
        runs = random.normal(0, 21, 4)[seasons] + talents[clubs] + random.normal(0, 63, 120)
        rows = {"runs": runs, "season": seasons, "club": clubs}
        model = fr.fit("runs", [], rows, shrink=["season", "club"])
        draws = fr.simulate(a=model.simulated.average(), data=next_year, seed=seed)["a"]
        truth = stats.norm(talents.mean(), np.hypot(21, 63 / np.sqrt(30)))
        coverages.append(np.ptp(truth.cdf(np.quantile(draws, [0.025, 0.975]))))
    assert np.mean(coverages) == pytest.approx(0.95, abs=0.02)
