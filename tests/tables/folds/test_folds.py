"""Folds and windows, against plain Python and the record books."""

import math
import pickle
import statistics
from collections import defaultdict

import numpy as np
import polars as pl
import pytest
from hypothesis import given, strategies as st

import frozenrope as fr
from frozenrope import (
    Batter,
    FrozenropeError,
    Team,
    batters,
    column,
    count,
    fold,
    from_frame,
    teams,
)

x, w, key, year = map(column, ("x", "w", "key", "year"))
NAN = math.nan
cells = st.tuples(
    st.sampled_from(["a", "b", "c", None]), st.none() | st.integers(-9, 9), st.integers(1, 5)
)
tables = st.lists(cells, min_size=1, max_size=12)


def table_of(rows, names=("key", "x", "w")):
    schema = {name: pl.String if name == "key" else pl.Int64 for name in names}
    return from_frame(pl.DataFrame(rows, schema, orient="row"), tidy=False)


def known(rows):
    return [x for _, x, _ in rows if x is not None]


def or_nan(function, values, least=1):
    return function(values) if len(values) >= least else NAN


def weighted(rows):
    weights = [w for _, x, w in rows if x is not None]
    return or_nan(lambda xs: statistics.fmean(xs, weights), known(rows))


PLAIN = {
    x.total(): lambda rows: sum(known(rows)) if len(known(rows)) == len(rows) else NAN,
    x.average(): lambda rows: or_nan(statistics.mean, known(rows)),
    x.average(weights=w): weighted,
    x.median(): lambda rows: or_nan(statistics.median, known(rows)),
    x.quantile(0.9): lambda rows: or_nan(lambda xs: np.quantile(xs, 0.9), known(rows)),
    x.standard_deviation(): lambda rows: or_nan(statistics.stdev, known(rows), 2),
    x.min(): lambda rows: or_nan(min, known(rows)),
    x.max() - 1: lambda rows: or_nan(max, known(rows)) - 1,
    (x / w).pooled(): lambda rows: (
        sum(known(rows)) / (sum(w for _, x, w in rows if x is not None) or NAN)
    ),
    (x > 0).count(): lambda rows: or_nan(sum, [x > 0 for x in known(rows)]),
    (x > 0).share(): lambda rows: or_nan(statistics.mean, [x > 0 for x in known(rows)]),
    count(): len,
    count().where(w > 2): lambda rows: sum(w > 2 for _, _, w in rows),
    (w.total() / count()).where(x > 0): lambda rows: or_nan(
        statistics.mean, [w for _, x, w in rows if x and x > 0]
    ),
    fold(fr.variance, x): lambda rows: or_nan(statistics.variance, known(rows), 2),
}


def close(ours, theirs):
    np.testing.assert_allclose(np.array(ours, float), np.array(theirs, float), atol=1e-12)


def groups_of(rows):
    groups = defaultdict(list)
    for row in rows:
        groups[row[0]].append(row)
    return dict(sorted(groups.items(), key=lambda each: each[0] or "z"))


@given(tables)
def test_each_fold_whole_by_group_and_on_each_row(rows):
    table, groups = table_of(rows), groups_of(rows)
    summary = table.summarise(*PLAIN, by="key")
    assert fr.category("key")(summary) == tuple(groups)
    for each, plain in PLAIN.items():
        close(each(table), plain(rows))
        close(summary[each.name], [plain(group) for group in groups.values()])
        close(each.over(key)(table), [plain(groups[k]) if k else NAN for k, _, _ in rows])


@given(tables, st.integers(1, 4))
@pytest.mark.slow
def test_a_scan_folds_as_a_table_does(tmp_path_factory, rows, lines):
    path, table = tmp_path_factory.getbasetemp() / "folds.parquet", table_of(rows)
    fr.write_table(table, path)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("frozenrope.reading.files.SCAN_BATCH_CELLS", 8 * lines)
        merging = [
            each
            for each in PLAIN
            if not any(n in each.name for n in ("median", "quantile", "variance"))
        ]
        for folds in (merging, PLAIN):
            lazy, whole = (
                each.summarise(*folds, by="key") for each in (fr.scan_table(path), table)
            )
            close(lazy.to_polars().drop("key").rows(), whole.to_polars().drop("key").rows())
            assert lazy.notes == whole.notes


careers = st.dictionaries(
    st.tuples(st.sampled_from("ab"), st.integers(2000, 2006)),
    st.none() | st.integers(0, 9),
    min_size=1,
)


@given(careers, st.integers(-2, 3))
def test_lags_and_running_totals(seasons, n):
    table = table_of([(*who, value) for who, value in seasons.items()], ("key", "year", "x"))
    close(x.lag(n, by=key, order=year)(table), [seasons.get((k, y - n)) for k, y in seasons])
    so_far = [[v for (j, z), v in seasons.items() if j == k and z <= y] for k, y in seasons]
    close(
        x.cumulative(by="key", order="year")(table),
        [NAN if None in each else sum(each) for each in so_far],
    )


def test_dates_lag_by_rows():
    table = from_frame({"day": ["2024-04-09", "2024-04-01", "2024-04-03"], "x": [3, 1, 2]})
    close(x.lag(order="day")(table), [2, NAN, 1])


def test_right_answers():
    assert round(Batter.woba.pooled()(batters(2024)), 6) == 0.310180
    r = fold(fr.pearson_r, Team.runs_per_game, Team.win_percentage).named("r")
    by_year = fr.pipe(teams(2013, 2015), fr.summarise(r, count(), by=Team.season))
    assert (by_year[1]["season"], round(by_year[1]["r"], 6), by_year[1]["count"]) == (
        2014,
        0.410464,
        30,
    )
    ruth = batters(1914, 1935).find("Babe Ruth")
    assert Batter.home_runs.cumulative()(ruth)[[13, 21]].tolist() == [416, 714]
    before = Batter.games.lag(2)
    latest = batters(2022, 2025).with_columns(before).where(Batter.year.eq(2025))
    assert ((~before.is_missing()).count()(latest), len(latest)) == (946, 1470)


def test_right_answers_on_pitches(reference):
    strike = column("description").eq("called_strike")
    for read in (fr.read_table, fr.scan_table):
        pitches = read(reference / "savant/taken_pitches_2022.parquet")
        rates = pitches.summarise(strike.share().named("rate"), count(), by=["stand", "Count"])
        (row,) = rates.where(column("stand").eq("R") & column("Count").eq("3-0"))
        assert (len(rates), round(row["rate"], 6), row["count"]) == (25, 0.638615, 3553)


def test_a_window_has_one_value_for_a_row():
    table, before = teams(2010, 2014), Team.wins.lag(1).named("before")
    expected = dict(zip(table.labels, before(table).tolist(), strict=True))
    model = fr.fit(Team.wins, [before], table)
    for rows in (
        table.where(before > 90),
        table.top(5, before),
        table.sort_by(before)[:9],
        model.rows,
    ):
        assert before(rows).tolist() == [expected[label] for label in rows.labels]
    assert model.n == 120
    close(model.predict(table), model.line.gradient * before(table) + model.intercept)
    last = table.labels[-1]
    assert repr(table.with_columns(before)).splitlines()[-2].endswith(f"{expected[last]:.0f}")
    pairs = table.consecutive()
    close(before.next(pairs), Team.wins.now(pairs))
    close(before.now(pairs), [expected[label] for label in pairs.labels])


def test_a_window_needs_the_other_rows(saved):
    lagged, scan = x.lag(order=year), fr.scan_table(saved("year,x\n2001,1\n2002,2\n"))
    slips = {
        "one record": lambda: Team.wins.lag(1)(teams(2014)[0]),
        r"scan\.collect": lambda: scan.where(lagged > 0),
        "batches": lambda: fr.fit("x", [lagged], scan),
        "order=": lambda: x.lag(1)(scan.collect()),
        "Several rows": lambda: Batter.games.lag(1)(
            batters(2023, 2024, stints=True).where(Batter.games > 0)
        ),
        r"\.over\(": lambda: Team.wins - Team.wins.average(),
        "stat of BatterSeason": lambda: Batter.woba.pooled()(teams(2014)),
        "age is not a count": lambda: Batter.age.pooled()(batters(2014)),
        "x is not a count": lambda: x.pooled()(scan),
        "takes folds": lambda: teams(2014).summarise(Team.wins),
    }
    for message, slip in slips.items():
        with pytest.raises(FrozenropeError, match=message):
            slip()


def test_unknown_values_are_counted_in_print():
    summary = table_of([("a", None, 1), ("a", 2, 1)]).summarise(x.average(), x.total(), w.total())
    assert summary.notes == (
        "Left out 1 row from average x, where a value is unknown. "
        "A total is blank if any of its values is unknown, and total x has 1 unknown value. "
        "To add up only the known values, add .where(~stat.is_missing()) to the end of the fold.",
    )


def test_folds_are_values():
    each = (Batter.woba.pooled() - fold(fr.average, Batter.obp)).where(Batter.age > 30)
    assert pickle.loads(pickle.dumps(each.over(Batter.season))) == each.over(Batter.season)
    assert {each: 1}[each.named("other")] == 1


@pytest.mark.parametrize(
    "function",
    [fr.average, fr.variance, fr.standard_deviation, fr.covariance, fr.pearson_r, fr.r_squared],
)
def test_the_chapters_functions_of_many_groups_are_those_of_each(function):
    random = np.random.default_rng(0)
    key = np.append(random.integers(600, size=2000), [600] * 3 + [601] * 3)
    x = np.append(random.integers(4, size=2000) / 10, [0.1] * 3 + [1e15, 1e15 + 1, 1e15 + 3])
    table = from_frame({"key": key, "x": x, "y": random.normal(size=len(x))})
    names = ["x", "y"] if function in (fr.covariance, fr.pearson_r, fr.r_squared) else ["x"]
    together, each = (
        table.summarise(fr.fold(f, *names).named("f"), by="key")["f"]
        for f in (function, lambda *samples: function(*samples))
    )
    np.testing.assert_allclose(together, each, 1e-12, 1e-15)


def test_a_misspelt_level_in_a_fold_is_noted():
    share, year = fr.Team.league.eq("al").share(), fr.teams(2014)
    for result in (year.summarise(share), fr.estimate(share, year)):
        assert "No row has league 'al'" in " ".join(result.notes)
    assert not year.summarise(fr.Team.league.eq("AL").share()).notes


def test_a_note_says_if_the_parts_of_a_fold_cover_different_rows():
    rows = fr.from_frame({"x": [1, 2, 3, 4], "y": [2, 3, None, None]})
    gap = fr.column("y").average() - fr.column("x").average()
    assert "the parts may cover different rows" in " ".join(rows.summarise(gap).notes)
