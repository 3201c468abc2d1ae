"""Exports as spreadsheets, R, pandas and the stats sites really write them."""

from datetime import date

import openpyxl
import pandas as pd
import polars as pl
import pytest

import frozenrope as fr
from frozenrope import FrozenropeError, column, count, fit, from_frame, read_table, scan_table

HR = column("HR")
both = pytest.mark.parametrize("read", [read_table, scan_table])


def lines(text):
    return text.replace(" / ", "\n") + "\n"


TRADED = lines(
    "Name,Tm,H,HR / Ames,TOT,130,20 / Ames,BOS,80,12 / Ames,NYY,50,8 / Bell,TOR,150,30"
    " / Cole,BOS,100,10"
)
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


@pytest.mark.parametrize("suffix", ["csv", "tsv", "parquet"])
def test_a_traded_player_counts_once_when_written_and_read_back(saved, tmp_path, suffix):
    fr.write_table(read_table(saved(TRADED)), tmp_path / f"out.{suffix}")
    assert HR.total()(read_table(tmp_path / f"out.{suffix}")) == 60


@pytest.mark.parametrize(
    ("files", "total"),
    [
        (["Name,Team,HR / Ames,- - -,22 / Bell,TOR,30", "Name,Team,HR / Ames,NYY,15"], 67),
        ([TRADED.replace("Name", "Batter")], 60),
        (["Name,Tm,HR / Ames,TOT,20 / Ames,BOS,12 / Bell,TOR,30"], 50),
        (["Name,Tm,Lg,HR / Ames,TOT,MLB,20 / Ames,TOT,AL,18 / Ames,BOS,AL,12"], 20),
        (["Name,Tm,Lg,HR / Ford,TOT,MLB,4 / Ford,TOT,AL,3 / Bell,TOR,AL,30"], 34),
        (["Name,Team,PA,HR / Puig,CIN,444,23", "Name,Team,PA,HR / Puig,2 Tms,611,24"], 47),
        (["Age,Tm,HR / 25,TOT,20 / 25,BOS,12 / 25,TOR,9 / 25,SEA,8"], 29),
        (["Bats,Hitter,Tm,HR / R,Al,TOT,20 / R,Al,BOS,12 / R,Cy,TOR,9"], 29),
        (["Season,Team,HR / 2021,WSN,29 / 2022,2 Teams,27 / 2022,WSN,21 / 2022,SDP,6"], 56),
        (
            [
                "Name,Age,Tm,HR,Name-additional / A,25,TOT,5,a / A,25,NYY,2,a / A,25,BOS,3,a",
                "Name,Age,Tm,HR / C,27,TOT,10 / C,27,NYY,4 / C,27,BOS,6 / D,27,BOS,3",
            ],
            18,
        ),
    ],
)
def test_a_total_takes_only_its_own_stints(saved, files, total):
    paths = [saved(lines(text), f"{i}.csv") for i, text in enumerate(files)]
    assert HR.total()(read_table(paths)) == total


def test_folds_of_a_team_take_its_stints(saved):
    table, is_boston = read_table(saved(TRADED)), column("Tm").eq("BOS")
    assert table.summarise(HR.total().where(is_boston), count()).to_polars().rows() == [(22, 3)]
    assert sum(map(HR.total(), table.group_by(fr.bins("H", 100)).values())) == 60
    assert len(table.group_by("Name")["Ames"]) == 3


@pytest.mark.parametrize("name", ["Eduardo Núñez", "Jeremy Peña", "Pablo López"])
def test_one_spanish_name_is_not_chinese(saved, name):
    text = lines(f"Name,HR / {name},41 / Aaron Judge,58 / Matt Olson,54")
    assert read_table(saved(text.encode("cp1252"))).labels[0] == name


def test_chinese_is(saved):
    text = lines("球隊,勝,敗 / 中信兄弟,70,50 / 統一獅,66,53 / 樂天桃猿,62,57")
    assert read_table(saved(text.encode("big5"))).labels[0] == "中信兄弟"


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ('Team,Att,OPS / COL,33.090,"0,772" / SDP,980,"0,634"', "a.csv"),
        ("\ufeffTeam\tAtt\tOPS / COL\t33.090\t0,772 / SDP\t980\t0,634", "a.tsv"),
    ],
)
def test_decimal_commas_outweigh_the_format(saved, text, name):
    assert read_table(saved(lines(text), name))["Att"].tolist() == [33090, 980]


@pytest.mark.parametrize(("ours", "theirs"), [("1.125", "1,302"), ('"1,125"', "1302,5")])
def test_files_of_two_locales_settle_nothing_for_each_other(saved, ours, theirs):
    paths = [
        saved(lines(f"Team,x,R / A,{ours},700 / B,{ours},600"), "a.csv"),
        saved(lines(f"Team;x;R / C;{theirs};650 / D;{theirs};720"), "b.csv"),
    ]
    with pytest.raises(fr.FileError, match="decimal="):
        read_table(paths)["x"]


def test_a_table_is_predicted_as_the_fitted_rows_were_read():
    decimals = fit("SO", ["IP"], {"IP": [5.5, 6.1, 7.4, 3.3], "SO": [55, 61, 74, 33]})
    assert decimals.predict(from_frame({"IP": [6.1, 5.2]})) == pytest.approx([61, 52])
    commas = fit("y", ["x"], {"x": ["0,5", "1,5"], "y": [1, 3]})
    with pytest.raises(FrozenropeError, match="decimal mark"):
        commas.predict(from_frame({"x": ["1,234"]}))


def test_innings():
    assert from_frame({"IP": [180.1, 100.333333]})["IP"] == pytest.approx([541 / 3, 301 / 3])
    assert from_frame({"Avg IP": [5.2, 5.1]})["Avg IP"].tolist() == [5.2, 5.1]


def test_a_night_game_stays_on_its_day(saved):
    times = ["04-01 19:05:00-04:00", "04-01 22:10:00-04:00", "04-02 13:10:00-04:00"]
    table = read_table(saved("t,R\n" + "".join(f"2024-{each},1\n" for each in times)))
    assert column("t").eq(date(2024, 4, 1)).count()(table) == 2


def test_spans_and_footnotes_in_a_web_page(saved):
    rows = [
        "<th>Lg</th><th>Name</th><th>HR</th>",
        "<th rowspan=2>NL</th><td>Bonds</td><td>762<sup>1</sup></td>",
        "<td>Aaron</td><td>755</td>",
    ]
    page = "<table>" + "".join(f"<tr>{row}</tr>" for row in rows) + "</table>"
    assert read_table(saved(page)).to_polars().rows() == [
        ("NL", "Bonds", 762),
        ("NL", "Aaron", 755),
    ]


def test_accounting_zeros_in_other_money():
    assert from_frame(
        {"x": [" £-   ", " £3.50 "], "y": [" -   € ", " 3,50 € "]}
    ).to_polars().rows() == [
        (0, 0),
        (3.5, 3.5),
    ]


def test_headings_like_figures_read_back(tmp_path):
    table = from_frame({"Team": ["A", "B"], "25%": [1, 2], "50%": [3, 4], "75%": [3, 4]})
    fr.write_table(table, tmp_path / "a.csv")
    assert read_table(tmp_path / "a.csv").columns == table.columns


def test_stints_add_up_in_innings(saved):
    text = "Name,Tm,IP,ERA / Al,TOT,100.1,3.5 / Al,BOS,60.1,3.1 / Al,NYY,40.0,4.1 / Bo,TOR,50.0,2.2"
    assert column("IP").total()(read_table(saved(lines(text)))) == pytest.approx(451 / 3)


def test_one_cell_with_a_comma_rescales_nothing(saved):
    text = 'Name,Pos,OPS,Pay / A,"3,7",1.090,"$750,000" / B,2,1.012,"$900,000" / C,5,1.1,"$820,000"'
    table = read_table(saved(lines(text)))
    assert table["OPS"].tolist() == [1.09, 1.012, 1.1]
    with pytest.raises(fr.FileError, match="decimal="):
        table["Pay"]


@pytest.mark.parametrize("offsets", [("-05:00", "-04:00"), ("+05:30", "+05:30")])
def test_midnight_stays_on_its_day(offsets):
    days = ["2024-03-01 00:00:00", "2024-07-01 00:00:00"]
    table = from_frame({"t": list(map(str.__add__, days, offsets))})
    assert column("t").month(table).tolist() == [3, 7]


NAMELESS = "Tm,H,HR / TOT,130,20 / 2TM,90,9 / " + " / ".join(f"T{i},{i},1" for i in range(1, 12))
STINTS = " / BOS,80,12 / NYY,50,8 / SEA,60,4 / TEX,30,5"


@both
def test_totals_that_cant_be_tied_to_their_stints_are_refused(saved, read):
    table = read(saved(lines(NAMELESS + STINTS)))
    with pytest.raises(FrozenropeError, match="count twice"):
        fit("HR", ["H"], table)
    assert HR.total()(table.where(~column("Tm").is_in(["TOT", "2TM"]))) == 40


def test_nameless_totals_whose_stints_are_gone_are_data(saved):
    assert HR.total()(read_table(saved(lines(NAMELESS)))) == 40


@both
@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize(("ops", "most"), [('"0,7"', 34_219), ("0.7", 34.219)])
def test_the_decimal_mark_may_show_only_far_down(saved, read, step, ops, most):
    rows = [f"T{i},33.{100 + i}," for i in range(120)]
    rows += [f"U{i},34.{100 + i},{ops}" for i in range(120)]
    path = saved(lines(" / ".join(["Team,Att,OPS", *rows[::step]])))
    assert column("Att").max()(read(path)) == most


def test_a_workbooks_numbers_are_not_rescaled_by_its_text(tmp_path):
    book = openpyxl.Workbook()
    for row in [("Name", "WHIP", "Pos"), ("Al", 1.125, "3,7"), ("Cy", 1.234, "4,6")]:
        book.active.append(row)
    book.save(tmp_path / "a.xlsx")
    assert read_table(tmp_path / "a.xlsx")["WHIP"].tolist() == [1.125, 1.234]
