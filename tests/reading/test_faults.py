"""Files and frames that are easy to misread, each with the value that it should give."""

import gzip
import subprocess
import sys
from datetime import date, datetime

import numpy as np
import pandas as pd
import polars as pl
import pytest

import frozenrope as fr
from frozenrope import (
    FrozenropeError,
    category,
    column,
    count,
    fit,
    from_frame,
    read_table,
    scan_table,
)
from frozenrope.reading import parts
from tests.inputs import in_small_pieces

both = pytest.mark.parametrize("read", [read_table, scan_table])
ON_A_LINE = "a,1,3\nb,2,5\nc,4,9\nd,7,15\n"  # y = 2x + 1


def line_of(data, y="y", x="x"):
    model = fit(y, [x], data)
    return model.n, pytest.approx(model.line)


KEPT = {
    "a nameless club": "club,x,y\n" + ON_A_LINE + "LgAvg,3.5,8\n,9,19\n",
    "a league called MLB": "from,x,y\n" + ON_A_LINE + "MLB,9,19\n",
    "a stat called AVG": "stat,x,y\n" + ON_A_LINE + "AVG,9,19\n",
    "a team called ALL": "team,x,y\n" + ON_A_LINE + "ALL,9,19\n",
    "a method called league_avg": "player,x,y,method\n"
    + ON_A_LINE.replace("\n", ",fit\n")
    + "e,9,19,league_avg\n",
}
SET_ASIDE = {
    "an average with no rank": "Rk,,x,y\n1,a,110,221\n2,b,205,411\n3,c,88,177\n4,d,162,325\n"
    ",Typical Member,141.3,284\n",
    "opponents": "Player,x,y\n" + ON_A_LINE + "Totals,14,32\nOpponents,11,40\n",
    "an average under a doubtful word": "who,x,y\n" + ON_A_LINE + "Average,3.5,8.0\n",
    "a nameless total for each year": "Tm,x,y,Year\na,100,201,2001\nb,250,501,2001\n"
    ",350,702,2001\na,420,841,2002\nb,75,151,2002\n,495,992,2002\n",
    "a career line": "Year,x,y\n2001,1,3\n2002,2,5\n2003,4,9\n2004,7,15\n4 Yrs,14,32\n",
}


@both
@pytest.mark.parametrize("case", KEPT)
def test_rows_that_only_look_like_totals(saved, read, case):
    assert line_of(read(saved(KEPT[case]))) == (5, (2, 1))


@both
@pytest.mark.parametrize("case", SET_ASIDE)
def test_totals_of_every_kind(saved, read, case):
    assert line_of(read(saved(SET_ASIDE[case]))) == (4, (2, 1))


def test_nameless_rows_at_the_end_of_a_frame():
    xs = np.random.default_rng(0).normal(size=100)
    frame = pd.DataFrame(
        {"Name": [f"p{i}" for i in range(60)] + [None] * 40, "x": xs, "y": 2 * xs + 1}
    )
    assert line_of(frame.sort_values("Name")) == (100, (2, 1))


@both
@pytest.mark.parametrize("first", [True, False])
def test_total_is_a_value_of_a_column_that_names_no_row(saved, read, first):
    markets = ["total", "team total", *"abcdefgh"] * 100
    columns = {"market": markets, "x": range(1000), "y": range(1, 2001, 2)}
    frame = pl.DataFrame(columns).select(list(columns) if first else ["x", "y", "market"])
    assert [line_of(read(saved(frame.write_csv()))), line_of(frame)] == [(1000, (2, 1))] * 2


TRADED = """Player,Age,Team,Lg,x,y,Player-additional
Al Ames*,25,3TM,2LG,7,15,amesal01
Al Ames*,25,2TM,AL,5,9,amesal01
Al Ames*,25,BOS,AL,4,2,amesal01
Al Ames*,25,SEA,AL,1,7,amesal01
Al Ames*,25,PIT,NL,2,6,amesal01
Cy Cole,30,BOS,AL,1,3,colecy01
Cy Cole*,30,PIT,NL,2,5,colecy02
"""


@both
def test_a_traded_player_counts_once(saved, read):
    rows = read(saved(TRADED))
    assert line_of(rows) == (3, (2, 1))
    assert column("x").total()(rows) == 10
    assert rows.summarise(column("x").total(), by="Team").to_polars().rows() == [
        ("BOS", 5),
        ("PIT", 4),
        ("SEA", 1),
    ]
    assert rows.summarise(column("x").total(), by="Lg").to_polars().rows() == [("AL", 6), ("NL", 4)]
    assert column("x").total()(rows.where(~column("Team").eq("3TM"))) == 10
    assert column("x").total()(rows.where(column("Team").eq("BOS"))) == 5


def test_the_table_keeps_a_traded_players_rows(saved):
    table = read_table(saved(TRADED))
    assert (len(table), len(table.find("Ames")), len(table.find("colecy02"))) == (7, 5, 1)
    with pytest.raises(FrozenropeError, match=r"colecy01.*colecy02"):
        table.find("Cy Cole")


def test_a_namesake_is_no_stint():
    rows = {
        "Name": ["Al", "Al", "Al", "Al", "Bo", "Bo", "Bo"],
        "Tm": ["TOT", "A", "B", "C", "TOT", "A", "B"],
    }
    rows |= {"G": [30, 10, 20, 7, 9, 4, 5], "H": [12, 5, 7, 3, 3, 1, 2]}
    rows = {name: [*cells, *cells[4:]] for name, cells in rows.items()}
    rows["Name"][-3:] = ["Cy"] * 3
    assert column("G").total()(from_frame(rows)) == 30 + 7 + 9 + 9


def test_a_first_row_with_no_figure_is_not_the_header(saved):
    for blank in ("", "NA", "DNP"):
        table = read_table(
            saved(f"Name,Team,Pos,2024\nA,BOS,C,{blank}\nB,NYY,SS,25\nC,TOR,2B,31\n")
        )
        assert (table.columns, len(table)) == (("Name", "Team", "Pos", "2024"), 3)


@both
def test_a_short_row_with_a_figure_is_refused(saved, read):
    with pytest.raises(fr.FileError, match="row 3 has 3 cells"):
        count()(read(saved("Name,Team,Pos,HR\nA,BOS,C,9\nB,NYY,25\nC,TOR,2B,31\n")))


@both
def test_one_word_among_booleans(saved, read, monkeypatch):
    in_small_pieces(monkeypatch, 2_000)
    rows = read(saved("home,y\n" + "True,6\nFalse,1\n" * 900 + "Unknown,3\n"))
    with pytest.raises(FrozenropeError, match=r"row 1802.*'Unknown'"):
        fit("y", ["home"], rows)
    assert fit("y", [category("home")], rows).coefficients == (1, 5, 2)


@both
def test_booleans_in_two_files(saved, read):
    one = saved("won,y\nTRUE,1\nFALSE,2\n", "a.csv")
    saved("won,y\ntrue,3\n?,4\n", "b.csv")
    rows = read(one.with_name("*.csv"))
    assert len(rows.summarise(count(), by="won")) == 3
    assert [column("won").eq(key).count()(rows) for key in ("TRUE", True)] == [2, 2]
    assert column("won").eq("TRUE").count()(read(one)) == 1


def test_only_numbers_show_the_decimal_mark(saved):
    table = read_table(saved("Name\tWHIP\tnote\na\t1.125\t1,2\nb\t1.234\tok\n"))
    with pytest.raises(fr.FileError, match=r"'1\.125'.*decimal="):
        table["WHIP"]
    assert from_frame({"AVG": ["0,329", "0,301"], "OPS": ["1,004", "1,012"]})["OPS"].tolist() == [
        1.004,
        1.012,
    ]
    assert fit(
        "y", ["OPS"], {"AVG": ["0,3", "0,2"], "OPS": ["1,004", "1,012"], "y": [1, 9]}
    ).line.gradient == pytest.approx(1000)


def test_an_explicit_mark_wins(saved):
    table = read_table(saved("Tm;x\na;41.234\nb;38.900\nc;9.50\n"), decimal=",")
    assert table[:2]["x"].tolist() == [41234, 38900]
    with pytest.raises(fr.FileError, match=r"row 4, column 'x': '9\.50'"):
        table["x"]


@both
def test_mixed_scales_are_refused(saved, read):
    saved("k,y\n0.8%,1\n", "a.csv")
    for path in (
        saved("k,y\n0.7,2\n", "b.csv").with_name("?.csv"),
        saved("k,y\n20.8%,1\nDNP,2\n20.7,3\n", "one.csv"),
    ):
        with pytest.raises(fr.FileError, match="percent sign"):
            column("k").average()(read(path).where(column("y") < 9))


def test_new_rows_are_read_as_the_fitted_ones_were():
    decimals = fit("K", ["IP"], {"IP": [1.5, 2.7, 4.4], "K": [15, 27, 44]})
    assert decimals.predict({"IP": [6.1, 5.2]}) == pytest.approx([61, 52])
    thirds = fit("outs", ["IP"], {"IP": [1.1, 2.2, 4.0], "outs": [4, 8, 12]})
    assert thirds.predict({"IP": [6.1, 5.2, 5.5]}) == pytest.approx([19, 17, 16.5])
    assert thirds.score({"IP": [6.1, 5.5], "outs": [19, 16.5]}).rmse < 1e-12
    commas = fit("y", ["x"], {"x": ["0,5", "1,5"], "y": [1, 3]})
    assert commas.predict({"x": ["1,250"]}) == pytest.approx([2.5])


OUTS = np.arange(3, 90)
WRITTEN = OUTS // 3 + OUTS % 3 / 10


@pytest.mark.parametrize(
    "innings",
    [
        {"P_IP": WRITTEN},
        {"이닝": WRITTEN},
        {"Entradas": [f"{each:.1f}".replace(".", ",") for each in WRITTEN]},
        {"IP": [f"{n // 3} {n % 3}/3" if n % 3 else str(n // 3) for n in OUTS]},
        {"IP": WRITTEN.astype(np.float32)},
    ],
)
def test_innings_however_they_are_written(innings):
    (name,) = innings
    assert from_frame(innings)[name] == pytest.approx(OUTS / 3, rel=1e-14)


@pytest.mark.parametrize("name", ["IP", "Entradas"])
def test_one_impossible_number_of_innings(name):
    with pytest.raises(FrozenropeError, match=r"row 87.*41\.9"):
        from_frame({name: [*WRITTEN, 41.9]})[name]


def test_a_few_tenths_are_not_innings():
    assert from_frame({"WAR": [0.1, 1.2, 3.0, 2.1]})["WAR"].tolist() == [0.1, 1.2, 3.0, 2.1]
    assert from_frame({"K/IP": [1.1, 1.2]})["K/IP"].tolist() == [1.1, 1.2]


CELLS = "".join(
    f"<tr><th>{a}</th><td>{b}</td><td>{c}</td></tr>"
    for a, b, c in (row.split(",") for row in f"n,x,y\n{ON_A_LINE}".split())
)
SAVED_AS = {
    "a web page": f"<html><body><table>{CELLS}</table></body></html>",
    "R's write.table": '"n" "x" "y"\n'
    + "".join(f'"{i}" {row}\n' for i, row in enumerate(ON_A_LINE.replace(",", " ").splitlines())),
    "spaces": "x y\n100 201.00\n200 401.00\n400   801.00\n700 1401\n",
    "each line quoted": "".join(f'"{row}"\n' for row in f"n,x,y\n{ON_A_LINE}".split()),
    "numbers above the header": f"0,1,2\nn,x,y\n{ON_A_LINE}",
    "an infinity": f"n,x,y\n{ON_A_LINE}e,5,∞\nf,inf,3\n",
    "accounting": "n, x , y \na, -   , $1.00 \nb, 1.0 , $3.00 \nc, (0.5), $-   \nd, 2.0 , $5.00 \n",
}


@both
@pytest.mark.parametrize("form", SAVED_AS)
def test_ordinary_files(saved, read, form):
    assert line_of(read(saved(SAVED_AS[form]))) == (4, (2, 1))


def test_an_error_page_with_a_table_in_it(saved):
    with pytest.raises(fr.FileError, match="HTML page"):
        read_table(saved("<html><table><tr><td>Error</td><td>403</td></tr></table></html>"))


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("cp949", ["한화 이글스", "삼성 라이온즈"]),
        ("cp932", ["読売ジャイアンツ", "阪神タイガース"]),
        ("cp1252", ["Peña", "Muñoz"]),
    ],
)
def test_encodings(saved, encoding, names):
    text = "name,W\n" + "".join(f"{name},80\n" for name in names)
    assert list(read_table(saved(text.encode(encoding))).labels) == names


@both
def test_an_accent_long_after_the_start(saved, read, monkeypatch):
    in_small_pieces(monkeypatch, 1_000)
    for encoding in ("utf-8", "cp1252"):
        rows = read(saved(("name,x\n" + "Al,1\n" * 900 + "José Peña,2\n").encode(encoding)))
        assert column("name").eq("José Peña").count()(rows) == 1


@pytest.mark.parametrize("read", [read_table, lambda p, **k: scan_table(p, **k).collect()])
def test_taking_a_file_as_it_is(saved, read):
    table = read(saved("Tm,IP,K,Lg\na,6.1,8%,NA\nTotal,6.1,8%,NA\n"), tidy=False)
    assert table.to_polars().rows() == [("a", 6.1, "8%", "NA"), ("Total", 6.1, "8%", "NA")]


def test_taking_a_frame_as_it_is():
    given = {"Tm": ["a", "Total"], "IP": [6.1, 6.2], "K": ["1", " 2"]}
    assert from_frame(given, tidy=False).to_polars().to_dict(as_series=False) == given


def test_savants_limit_is_noted(saved):
    def notes(rows):
        return read_table(saved("pitch_type,game_date,x\n" + "FF,2024-04-01,1\n" * rows)).notes

    assert ("Savant cuts" in notes(25_000)[0], notes(24_999)) == (True, ())


def test_dates_and_times_are_read_as_such(saved):
    table = read_table(saved("day,at\n2024-07-01,2024-07-01 13:05\n,2024-07-02T19:10:30\n"))
    assert table.to_polars().rows() == [
        (date(2024, 7, 1), datetime(2024, 7, 1, 13, 5)),
        (None, datetime(2024, 7, 2, 19, 10, 30)),
    ]


def test_a_scan_that_outgrows_memory_gives_the_same_models(saved, monkeypatch):
    random = np.random.default_rng(0)
    x, side = random.normal(size=6_000).round(3), random.choice(["L", "R"], 6_000)
    frame = pl.DataFrame({"x": x, "side": side, "y": random.poisson(np.exp(x / 2))})
    path = saved(gzip.compress(frame.write_csv().encode()))
    in_small_pieces(monkeypatch, 10_000)
    monkeypatch.setattr(parts, "MOST_HELD", 20_000)
    monkeypatch.setattr("frozenrope.models.complete.MOST_GATHERED", 100)
    for family in ("normal", "poisson"):
        lazy, whole = (
            fit("y", [fr.spline("x", 3), category("side")], rows, family=family)
            for rows in (scan_table(path), frame)
        )
        assert (*lazy.coefficients, *lazy.standard_errors) == pytest.approx(
            (*whole.coefficients, *whole.standard_errors), rel=1e-9
        )


REAL = {
    "failing/nameless_after_average.csv": ("R", "OPS", 5, -560.2885, 1762.8403),
    "failing/method_named_league_avg.csv": ("forecast", "prior", 12, 1.7441632, 0.55495034),
    "failing/league_named_mlb.csv": ("era_ratio", "fip_ratio", 5, -0.16443157, 1.2000437),
    "failing/average_row_kept.csv": ("WAR", "W", 5, -27.8117, 0.35440539),
    "failing/opponents_row_kept.csv": ("HR", "AB", 4, -7.3551402, 0.10093458),
    "failing/traded_player.csv": ("R", "H", 4, -11.925170, 0.62585034),
    "bbref/batting_2022.csv": ("R", "H", 790, 0.079736584, 0.52310039),
    "failing/innings_prefixed_name.csv": ("BF", "P_IP", 5, 2.9100366, 4.068985),
    "failing/innings_fractions.csv": ("BF", "IP", 5, 2.9100366, 4.068985),
    "failing/space_separated.txt": ("Carry", "Loft", 6, 85.873164, 4.8988615),
    "failing/accounting_zero.csv": ("HR9", "HR", 6, 0.20209581, 0.1245509),
    "failing/infinity_sign.csv": ("RC27", "OPS", 5, -7.5947597, 16.873616),
    **{
        f"failing/{name}": ("R", "OPS", 5, -560.2885, 1762.8403)
        for name in (
            "html_workbook.xls",
            "r_write_table.txt",
            "strict_open_xml.xlsx",
            "each_line_quoted.csv",
            "numbered_row_above_header.csv",
        )
    },
}


@both
@pytest.mark.parametrize("name", REAL)
def test_real_files(reference, read, name):
    y, x, n, intercept, gradient = REAL[name]
    assert line_of(read(reference / name), y, x) == (n, (gradient, intercept))


def test_other_real_files(reference):
    assert read_table(reference / "failing/korean_cp949.csv").columns == ("팀", "승", "ERA")
    assert line_of(read_table(reference / "failing/accounting_zero.csv"), "Value", "HR") == (
        6,
        (0.91616766, -0.1504491),
    )
    assert column("HR").total()(read_table(reference / "bbref/batting_2022.csv")) == 5215


def test_what_the_first_release_stored(reference):
    rows = {
        "teams.csv": 30,
        "teams.tsv": 30,
        "teams.parquet": 30,
        "six_rows.csv": 6,
        "six_rows.parquet": 6,
        "three_rows.tsv": 3,
    }
    tables = {name: read_table(reference / "stored" / name) for name in rows}
    assert {name: len(table) for name, table in tables.items()} == rows
    assert (
        tables["three_rows.tsv"].to_polars().row(0)
        == tables["six_rows.csv"].to_polars().row(0)
        == ("=Ames", 1.125)
    )
    assert tables["teams.csv"].to_polars().equals(tables["teams.parquet"].to_polars())
    script = subprocess.run(
        [sys.executable, reference / "stored/saved.py"], capture_output=True, text=True
    )
    assert script.stdout.split() == ["0.070056", "821"]
