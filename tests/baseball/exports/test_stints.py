"""Traded players in an export."""

import pytest

import frozenrope as fr
from frozenrope import FrozenropeError, column, count, fit, read_table, scan_table

both = pytest.mark.parametrize("read", [read_table, scan_table])


def line_of(data, y="y", x="x"):
    model = fit(y, [x], data)
    return model.n, pytest.approx(model.line)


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
    assert column("x").total().where(column("Team").eq("BOS"))(rows) == 5
    assert column("x").total()(read(saved(TRADED), stints=True)) == 10
    assert [
        fr.count()(read(saved(TRADED), **o)) for o in ({}, {"stints": True}, {"tidy": False})
    ] == [3, 5, 7]


HR = column("HR")


def lines(text):
    return text.replace(" / ", "\n") + "\n"


TRADED_EXPORT = lines(
    "Name,Tm,H,HR / Ames,TOT,130,20 / Ames,BOS,80,12 / Ames,NYY,50,8 / Bell,TOR,150,30"
    " / Cole,BOS,100,10"
)


@pytest.mark.parametrize("suffix", ["csv", "tsv", "parquet"])
def test_a_traded_player_counts_once_when_written_and_read_back(saved, tmp_path, suffix):
    fr.write_table(read_table(saved(TRADED_EXPORT)), tmp_path / f"out.{suffix}")
    assert HR.total()(read_table(tmp_path / f"out.{suffix}")) == 60


@pytest.mark.parametrize(
    ("files", "total"),
    [
        (["Name,Team,HR / Ames,- - -,22 / Bell,TOR,30", "Name,Team,HR / Ames,NYY,15"], 67),
        ([TRADED_EXPORT.replace("Name", "Batter")], 60),
        (["Name,Tm,HR / Ames,TOT,20 / Ames,BOS,12 / Bell,TOR,30"], 50),
        (["Name,Tm,Lg,HR / Ames,TOT,MLB,20 / Ames,TOT,AL,18 / Ames,BOS,AL,12"], 20),
        (["Name,Tm,Lg,HR / Ford,TOT,MLB,4 / Ford,TOT,AL,3 / Bell,TOR,AL,30"], 34),
        (["Name,Team,PA,HR / Puig,CIN,444,23", "Name,Team,PA,HR / Puig,2 Tms,611,24"], 47),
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
    table, is_boston = read_table(saved(TRADED_EXPORT)), column("Tm").eq("BOS")
    assert table.summarise(HR.total().where(is_boston), count()).to_polars().rows() == [(22, 3)]
    assert sum(map(HR.total(), table.group_by(fr.bins("H", 100)).values())) == 60
    assert len(table.group_by("Name")["Ames"]) == 1


def test_stints_add_up_in_innings(saved):
    text = "Name,Tm,IP,ERA / Al,TOT,100.1,3.5 / Al,BOS,60.1,3.1 / Al,NYY,40.0,4.1 / Bo,TOR,50.0,2.2"
    assert column("IP").total()(read_table(saved(lines(text)))) == pytest.approx(451 / 3)


NAMELESS = "Tm,H,HR / TOT,130,20 / 2TM,90,9 / " + " / ".join(f"T{i},{i},1" for i in range(1, 12))


STINTS = " / BOS,80,12 / NYY,50,8 / SEA,60,4 / TEX,30,5"


@both
@pytest.mark.parametrize(
    "text",
    [NAMELESS + STINTS, NAMELESS, "Name,Tm,HR / Al,TOT,20 / Al,BOS,12 / Al,TOR,9 / Al,SEA,8"],
)
def test_totals_that_cant_be_tied_to_their_stints_are_refused(saved, read, text):
    with pytest.raises(FrozenropeError, match="counted twice"):
        HR.total()(read(saved(lines(text))))
    assert count()(read(saved(lines(text)), tidy=False)) == text.count("/")


def test_a_total_whose_stints_are_not_listed_cant_be_credited(saved):
    table = read_table(saved(lines("Name,Team,Lg,HR / Ames,- - -,AL,22 / Bell,TOR,AL,30")))
    assert table.summarise(HR.total(), by="Lg").to_polars().rows() == [("AL", 52)]
    with pytest.raises(FrozenropeError, match="Ames has Team - - -"):
        table.summarise(HR.total(), by="Team")


def test_baseball_references_traded_players_count_once(reference, tmp_path):
    path = reference / "bbref/batting_2022.csv"
    table, is_few = read_table(path), column("PA") < 300
    fr.write_table(table, tmp_path / "again.csv")
    halves = HR.total()(table.where(is_few)) + HR.total()(table.where(~is_few))
    assert halves == table["HR"].sum() == read_table(tmp_path / "again.csv")["HR"].sum() == 5215
    assert (len(table), len(read_table(path, stints=True))) == (790, 885)
    assert HR.total().where(column("Tm").eq("NYY"))(table) == 254


def test_a_column_of_teams_that_holds_only_totals():
    table = fr.from_frame({"Tm": ["Total", None, None], "R": [30, 9, 21]})
    assert table["R"].tolist() == [9, 21]


def test_a_numbered_team_beside_a_named_one():
    assert len(fr.from_frame({"Name": ["Al", "Cy"], "Team": [1, 2], "Tm": ["2TM", "BOS"]})) == 2


@pytest.mark.parametrize("mark", ["2 Teams", "2TM"])
def test_a_column_of_levels_on_one_players_page_is_not_taken_for_names(tmp_path, mark):
    rows = ["2014,22,Charleston,A,65,9", "2014,22,Tampa,A+,66,8", "2016,24,Scranton,AAA,93,19"]
    lines = ["Year,Age,Tm,Lev,G,HR", f"2014,22,{mark},A-A+,131,17", *rows]
    (path := tmp_path / "page.csv").write_text("\n".join(lines))
    assert fr.read_table(path)["HR"].tolist() == [17, 19]
    assert fr.read_table(path, stints=True)["HR"].tolist() == [9, 8, 19]


@pytest.mark.parametrize("verb", ["join", "lookup"])
def test_only_the_first_table_of_a_join_can_be_totalled_by_team(saved, verb):
    first = read_table(saved(TRADED))
    second = read_table(saved(TRADED.replace("Team,Lg,x", "Tm,League,z")))
    joined = getattr(first, verb)(second, on="Player-additional")
    assert joined.summarise(column("x").total(), by="Team").to_polars().rows() == [
        ("BOS", 5),
        ("PIT", 4),
        ("SEA", 1),
    ]
    for count_column in ("x", "z"):
        with pytest.raises(FrozenropeError, match="put this column's table first"):
            joined.summarise(column(count_column).total(), by="Tm")
