"""Rows that sum up the others, and rows that only look as if they do."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

import frozenrope as fr
from frozenrope import (
    count,
    fit,
    from_frame,
    read_table,
    scan_table,
)
from tests.reading.samples import SAVED_AS_BY_PEOPLE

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


@both
@pytest.mark.parametrize("case", KEPT)
def test_rows_that_only_look_like_totals(saved, read, case):
    assert line_of(read(saved(KEPT[case]))) == (5, (2, 1))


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


def lines(text):
    return text.replace(" / ", "\n") + "\n"


CLUBS = "Team,R,OPS / COL,755,.772 / DET,757,.757 / SDP,535,.634 / MIN,773,.728 / OAK,729,.700"


ROWS_OF_DATA = {
    "a total far under a column of numbers": (
        "Game,PA,HR / " + "".join(f"{i},4,1 / " for i in range(1, 163)) + "Total,648,162",
        162,
    ),
    "a total beside a team's name": (
        "Team,Month,HR,R / NYY,April,40,150 / NYY,May,50,140 / NYY,June,35,160 / NYY,Total,125,450",
        3,
    ),
    "a total in the column of leagues": (
        "Lg,Team,R,HR / NL,COL,755,186 / AL,DET,757,155 / NL,SDP,535,109 / Total,-,2047,450",
        3,
    ),
    "innings added as decimals": (
        "Name,IP,SO / A,180.1,170 / B,60.2,80 / C,100.1,105 / D,45.2,33 / ,385.6,388",
        4,
    ),
    "an average and its companions": (
        f"{CLUBS} / Average,709.8,.7182 / Min,535,.634 / Max,773,.772 / Std Dev,99,.054",
        5,
    ),
    "a player called Max": ("Name,HR / Al,1 / Max,5 / Cy,2 / Totals,8", 3),
    "players called Max and Min": ("Name,H / Max,12 / Min,9 / Leo,10 / Sam,5 / Total,36", 4),
    "a .500 team": ("Team,W,L / All Stars,10,10 / A,14,6 / B,6,14 / C,12,8 / D,8,12", 5),
    "a level called MLB": ("Name,Level,G,HR / Al,AA,40,5 / Al,AAA,60,10 / Al,MLB,50,7", 3),
    "ages": ("Age,n,Velo / 9-10 yrs,30,48 / 11-12 yrs,25,55 / 13 yrs,40,62 / 15-16 yrs,12,72", 4),
    "stats": ("Stat,r / Team OBP,.90 / Team SLG,.91 / Team AVG,.72 / Team OPS,.95", 4),
    "a league's average": (f"{CLUBS} / American League Average,690,.706", 5),
    "a total in German": (f"{CLUBS} / Gesamtergebnis,3549,3.591", 5),
    "a last player of four words": ("Name,Team,HR,R / Al,NYY,58,122 / Elly De La Cruz,CIN,,", 2),
    "a footer from pandas": (f"\ufeff{CLUBS} / ,, / Source: FanGraphs,,", 5),
    "R's row names, with commas": ('"R","OPS" / "COL",755,0.772 / "DET",757,0.757', 2),
    "names that count up": ("V1,V2,V3 / BOS,L,2014 / NYY,R,2015 / TOR,R,2016", 3),
}


@both
@pytest.mark.parametrize("case", ROWS_OF_DATA)
def test_which_rows_are_data(saved, read, case):
    text, rows = ROWS_OF_DATA[case]
    assert count()(read(saved(lines(text)))) == rows


def test_an_ordinary_row_with_a_doubtful_name_is_no_average():
    batters = fr.batters(2014).select("player_id", "team", "games", "runs", "hits", "walks")
    frame = batters.to_polars().with_columns(pl.col("team").replace("MIN", "AVG")).drop("player_id")
    assert len(from_frame(frame)) == len(batters)


def test_pandas_own_total():
    frame = pd.DataFrame({"Team": ["COL", "DET", "SDP"], "R": [755, 757, 535], "HR": [1, 5, 3]})
    frame.loc["Total"] = frame.sum()
    assert len(from_frame(frame)) == 3


@both
def test_what_is_set_aside_is_listed(saved, read):
    model = fit("r", ["ops"], read(saved(SAVED_AS_BY_PEOPLE["totals"])))
    assert (model.n, model.rows_dropped, len(model.set_aside)) == (4, 0, 3)
    assert "League Average" in repr(model)


either = pytest.mark.parametrize(
    "read", [read_table, lambda *a, **k: scan_table(*a, **k).collect()], ids=["read", "scan"]
)


@either
def test_real_rows_that_look_odd_are_kept(saved, read):
    table = read(saved("grade,x,y\nAverage,1,2\nGood,2,3\n,3,4\nAverage,4,9\nTotally,NA,NA\n"))
    assert (len(table), table.set_aside) == (5, ())


@both
@pytest.mark.parametrize(
    "text",
    [
        "Rk,Year,Side,x,y\n1,2014,a,1,3\n2,2014,b,2,5\n3,2014,c,4,9\n,2014,League Average,2,6\n",
        "Franchise,Lg,G,x,y\na,AL,9,1,3\nb,AL,9,2,5\nc,NL,9,4,9\n,,27,2,6\n",
        "Year,x,y\n2011,1,3\n2012,2,5\n2013,4,9\n,7,17\n",
        "club id,x,y\na,1,3\nb,2,5\nc,4,9\nAll,7,17\n",
        "id,Team,x,y\n7,a,1,3\n8,b,2,5\n9,,4,9\n",
        "Team,Batter,x,y\na,Al,1,3\nb,Bo,2,5\n,Cy,4,9\n",
        "Split,x,y\nTotal,1,3\nTotal,2,5\nTotal,4,9\n",
        '"","name","x","y"\n"a","Al",NA,NA\n"b","Bo",1,3\n"c","Cy",2,5\n"d","Di",4,9\n',
        '"x"\t"y"\n"a"\t1\t3\n"b"\t2\t5\n"c"\t4\t9\n',
    ],
)
def test_three_points_on_a_line_whatever_surrounds_them(saved, read, text):
    model = fit("y", ["x"], read(saved(text)))
    assert (model.n, model.line) == (3, (2, 1))


def test_a_table_of_nothing_but_totals_is_data(saved):
    assert len(read_table(saved("Tm,R\nAL Average,700\nNL Average,650\n"))) == 2


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("Club,R,RA\nOwls,842,671\nRams,771,768\nR2,0.87,0.93", 2),
        ("Name,R,RA\nR1,842,671\nR2,771,768\nR3,700,700", 3),
        ("Rk,,From,WAR\n1,Al,1931,71\n2,Bo,1948,55\n,Average Elected,1931,60", 2),
        ("Rk,Pos,R,Pos.1\n1,C,44,2\nRk,Pos,R,Pos\n2,1B,83,3", 2),
        (
            "Inn,Who,x,y\nTop one,Top one,Top one,Top one\nt1,Al,3,5\n,,No runs,No runs\nb1,Bo,1,2",
            2,
        ),
    ],
)
def test_more_rows_that_are_no_data(saved, text, rows):
    table = read_table(saved(text))
    assert len(table) == len(table[table.columns[2]]) == rows


def test_minnesota_and_max_are_no_summaries():
    clubs = {"Tm": ["Bos", "Det", "Min", "Sea"], "W": [90, 70, 82, 85], "L": [72, 92, 80, 77]}
    assert len(from_frame(clubs)) == 4
    footer = {"Tm": ["Average", "Min", "Max"], "W": [81.75, 70, 90], "L": [80.25, 72, 92]}
    assert len(from_frame({name: clubs[name] + footer[name] for name in clubs})) == 4
    players = {"Name": ["Al", "Max", "Cy", "League Average"], "H": [9, 14, 7, 10]}
    assert [row["Name"] for row in from_frame(players)] == ["Al", "Max", "Cy"]


@pytest.mark.parametrize("numbers", [["", "", ""], ["7", "", ""], ["7", "8", "9"]])
def test_totals_in_a_column_of_jersey_numbers_are_set_aside(saved, numbers):
    players = ["Ames,Al,3,5,1", "Bell,Bo,4,6,2", "Cruz,Cy,4,7,3"]
    rows = [f"{number},{player}\n" for number, player in zip(numbers, players, strict=True)]
    table = fr.read_table(
        saved("".join(["Number,Last,First,GP,AB,H\n", *rows, "Totals,,,4,18,6\n"]))
    )
    assert table["AB"].tolist() == [5, 6, 7]


@both
@pytest.mark.parametrize(
    ("text", "note"),
    [
        (
            "Name,Split,H / Al,vs L,12 / Al,vs R,40 / Al,Total,52 / Bo,vs L,9 / Bo,vs R,31 / "
            "Bo,Total,40",
            "Kept 2 rows called 'Total'",
        ),
        ("Name,AB,H / Al,50,12 / Bo,160,41 / Cy,75,20 / Team,285,73", "Kept 1 row called 'Team'"),
        (
            "Date,AB,H / Apr 1,4,1 / Apr 2,5,3 / April Total,9,4 / May 1,3,0 / May 2,4,2 / "
            "May Totals,7,2",
            "Kept 2 rows called 'April Total'",
        ),
        (
            "Name,AB,H,BB / Al,50,12,3 / Bo,160,41,19 / ,210,53,22 / Cy,75,20,8 / Di,310,88,31 / "
            ",385,108,39",
            "Kept 2 rows with no name",
        ),
    ],
)
def test_a_row_that_may_be_a_total_is_kept_with_a_note(saved, read, text, note):
    summary = read(saved(lines(text))).summarise(fr.count())
    assert summary["count"].item() == text.count("/")
    assert note in summary.notes[0]
