"""What is drawn where, read back from matplotlib and checked against NumPy and SciPy."""

import numpy as np
import pytest
import scipy.stats

import frozenrope as fr
from frozenrope import Team

CLUBS = fr.teams(2014)
XS, YS = Team.runs_per_game(CLUBS), Team.win_percentage(CLUBS)
FITTED = np.polyval(np.polyfit(XS, YS, 1), XS)
LEVERAGE = 1 / 30 + (XS - XS.mean()) ** 2 / ((XS - XS.mean()) ** 2).sum()
STANDARDISED = (YS - FITTED) / np.sqrt(((YS - FITTED) ** 2).sum() / 28 * (1 - LEVERAGE))
MODEL = fr.fit(Team.win_percentage, [Team.runs_per_game], CLUBS)


def axes_of(plot):
    return plot.figure().axes[0]


def dots(axes, layer=0):
    return np.asarray(axes.collections[layer].get_offsets()).T


def test_a_seasons_teams_are_on_the_side_that_the_legend_says():
    axes = axes_of(fr.plot(fr.season(2014)))
    legend = axes.get_legend()
    for i, (word, side) in enumerate([("above", YS > FITTED), ("below", YS < FITTED)]):
        assert legend.get_texts()[i].get_text() == f"{word} the line"
        assert legend.legend_handles[i].get_edgecolor() == pytest.approx(
            axes.collections[i].get_edgecolor()
        )
        assert dots(axes, i) == pytest.approx(np.array([XS[side], YS[side]]))
    xs, ys = axes.lines[0].get_data()
    assert ys == pytest.approx(np.polyval(np.polyfit(XS, YS, 1), xs))


@pytest.mark.parametrize(
    ("plot", "xs", "ys"),
    [
        (fr.plot_residuals(MODEL), FITTED, YS - FITTED),
        (
            fr.plot_qq(MODEL),
            scipy.stats.norm.ppf((np.arange(30) + 0.5) / 30),
            np.sort(STANDARDISED),
        ),
        (fr.plot_leverage(MODEL), LEVERAGE, STANDARDISED),
        (fr.plot(MODEL), XS, YS),
        (fr.plot(zip(XS, YS, strict=True)), XS, YS),
        (fr.points(zip(XS, YS, strict=True)), XS, YS),
        (fr.scatter(Team.runs_per_game, Team.win_percentage, CLUBS), XS, YS),
    ],
    ids=["residuals", "qq", "leverage", "model", "pairs", "points", "scatter"],
)
def test_points(plot, xs, ys):
    assert dots(axes_of(plot)) == pytest.approx(np.array([xs, ys]))


def test_a_name_is_at_its_own_point():
    axes = axes_of(fr.plot_residuals(MODEL))
    (rockies,) = [each for each in axes.texts if "Rockies" in each.get_text()]
    at = Team.name(CLUBS).index("Colorado Rockies")
    assert rockies.xy == pytest.approx((FITTED[at], YS[at] - FITTED[at]))


def test_bars_and_bins():
    best = CLUBS.top(3, Team.home_runs)
    assert [
        bar.get_width() for bar in axes_of(fr.bars(Team.name, Team.home_runs, best)).patches
    ] == [211, 186, 177]
    bins = axes_of(fr.histogram([1, 1, 3])).patches
    assert [(b.get_x() + b.get_width() / 2, b.get_height()) for b in bins] == [
        (1, 2),
        (2, 0),
        (3, 1),
    ]


def test_a_heat_map_is_blank_where_there_are_no_rows():
    random = np.random.default_rng(0)
    x = random.normal(size=3000)
    rows = {"x": x, "z": x + random.normal(0, 0.2, 3000), "y": random.normal(size=3000)}
    plot = fr.heat_map(fr.fit("y", ["x", "z"], rows))
    painted = axes_of(plot).collections[0].get_array()
    assert (painted.mask[0, -1], painted.mask[60, 60]) == (True, False)
    assert "nan" not in str(plot)


def test_a_histogram_of_huge_neighbours():
    assert "count" in str(fr.histogram([1e15, 1e15 + 1, 1e15 + 2]))


def test_two_clouds_are_outlines_about_their_own_middles():
    random, n = np.random.default_rng(0), 30_000
    sides = np.repeat([-3, 3], n)
    rows = {"x": sides + random.normal(size=2 * n), "y": random.normal(size=2 * n), "side": sides}
    (axes,) = fr.scatter("x", "y", rows, colour="side").figure().axes
    middles = [each.get_paths()[0].vertices[:, 0].mean() for each in axes.collections]
    assert middles == pytest.approx([-3, 3], abs=0.2)


def test_a_scatter_takes_dates_across():
    rows = {"day": ["1970-01-03", None, "1970-02-01"], "hits": [1, 5, 2]}
    (axes,) = fr.scatter("day", "hits", rows).figure().axes
    assert axes.collections[0].get_offsets().tolist() == [[2, 1], [31, 2]]
