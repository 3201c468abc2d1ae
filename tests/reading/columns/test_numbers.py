"""How numbers are written: decimal marks, percent signs, money and innings."""

import math

import numpy as np
import openpyxl
import pytest

import frozenrope as fr
from frozenrope import (
    FileError,
    FrozenropeError,
    category,
    column,
    count,
    fit,
    from_frame,
    read_table,
    scan_table,
)
from tests.inputs import in_small_pieces
from tests.reading.samples import EUROPEAN

both = pytest.mark.parametrize("read", [read_table, scan_table])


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
    frame = {"AVG": ["0,329", "0,301"], "OPS": ["1,004", "1,012"]}
    with pytest.raises(FrozenropeError, match="decimal="):
        from_frame(frame)["OPS"]
    assert from_frame(frame, decimal=",")["OPS"].tolist() == [1.004, 1.012]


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


def lines(text):
    return text.replace(" / ", "\n") + "\n"


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ('Team,Att,OPS / COL,33.090,"0,772" / SDP,980,"0,634"', "a.csv"),
        ("\ufeffTeam\tAtt\tOPS / COL\t33.090\t0,772 / SDP\t980\t0,634", "a.tsv"),
    ],
)
def test_decimal_commas_elsewhere_put_the_format_in_doubt(saved, text, name):
    path = saved(lines(text), name)
    with pytest.raises(fr.FileError, match="decimal="):
        read_table(path)["Att"]
    assert read_table(path, decimal=",")["Att"].tolist() == [33090, 980]


@pytest.mark.parametrize(("ours", "theirs"), [("1.125", "1,302"), ('"1,125"', "1302,5")])
def test_files_of_two_locales_settle_nothing_for_each_other(saved, ours, theirs):
    paths = [
        saved(lines(f"Team,x,R / A,{ours},700 / B,{ours},600"), "a.csv"),
        saved(lines(f"Team;x;R / C;{theirs};650 / D;{theirs};720"), "b.csv"),
    ]
    with pytest.raises(fr.FileError, match="decimal="):
        read_table(paths)["x"]


def test_a_table_is_predicted_as_the_fitted_rows_were_read():
    outings = from_frame({"IP": [5.5, 6.1, 7.4, 3.3], "SO": [55, 61, 74, 33]}, innings=[])
    decimals = fit("SO", ["IP"], outings)
    assert decimals.predict({"IP": [6.1, 5.2]}) == pytest.approx([61, 52])
    commas = fit("y", ["x"], {"x": ["0,5", "1,5"], "y": [1, 3]})
    with pytest.raises(FrozenropeError, match="decimal mark"):
        commas.predict(from_frame({"x": ["1,234"]}))


def test_innings():
    assert from_frame({"IP": [180.1, 100.333333]})["IP"] == pytest.approx([541 / 3, 301 / 3])
    assert from_frame({"Avg IP": [5.2, 5.1]})["Avg IP"].tolist() == [5.2, 5.1]


def test_accounting_zeros_in_other_money():
    assert from_frame(
        {"x": [" £-   ", " £3.50 "], "y": [" -   € ", " 3,50 € "]}
    ).to_polars().rows() == [
        (0, 0),
        (3.5, 3.5),
    ]


def test_one_cell_with_a_comma_rescales_nothing(saved):
    text = 'Name,Pos,OPS,Pay / A,"3,7",1.090,"$750,000" / B,2,1.012,"$900,000" / C,5,1.1,"$820,000"'
    table = read_table(saved(lines(text)))
    assert table["OPS"].tolist() == [1.09, 1.012, 1.1]
    assert table["Pay"].tolist() == [750_000, 900_000, 820_000]


@both
@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize(("ops", "most"), [("0,7", 34_219), ("0.7", 34.219)])
def test_the_decimal_mark_may_show_only_far_down(saved, read, step, ops, most):
    rows = [f"T{i};33.{100 + i};" for i in range(120)]
    rows += [f"U{i};34.{100 + i};{ops}" for i in range(120)]
    path = saved(lines(" / ".join(["Team;Att;OPS", *rows[::step]])))
    assert column("Att").max()(read(path)) == most


def test_a_workbooks_numbers_are_not_rescaled_by_its_text(tmp_path):
    book = openpyxl.Workbook()
    for row in [("Name", "WHIP", "Pos"), ("Al", 1.125, "3,7"), ("Cy", 1.234, "4,6")]:
        book.active.append(row)
    book.save(tmp_path / "a.xlsx")
    assert read_table(tmp_path / "a.xlsx")["WHIP"].tolist() == [1.125, 1.234]


either = pytest.mark.parametrize(
    "read", [read_table, lambda *a, **k: scan_table(*a, **k).collect()], ids=["read", "scan"]
)


@either
def test_an_option_settles_what_is_ambiguous(saved, read):
    path = saved("Tm;R\na;1.234\nb;5.678\n")
    assert read(path, decimal=",")["R"].tolist() == [1234, 5678]
    assert read(path, decimal=".")["R"].tolist() == [1.234, 5.678]


@both
def test_a_bad_cell_matters_only_where_it_is_used(saved, read):
    table = read(saved(EUROPEAN.replace("0,734", "rain")))
    assert fit("R", ["AB"], table).n == 4
    assert fit("R", ["OPS"], table.where(column("R") < 700)).rows["OPS"].tolist() == [
        0.678,
        0.665,
        0.684,
    ]


@either
def test_baseballs_own_cells(saved, read):
    table = read(
        saved("Name,Lg,Ht,IP,ER,id,note\nAl,NA,6'2\",0.2,5,007,NA\nBo,NL,5'9\",9.0,null,012,ok\n")
    )
    assert table.to_polars().rows() == [
        ("Al", "NA", "6'2\"", 2 / 3, 5, "007", None),
        ("Bo", "NL", "5'9\"", 9.0, None, "012", "ok"),
    ]
    assert (9 * column("ER") / column("IP"))(table[0]) == 67.5


@both
def test_files_may_not_disagree_on_percent_signs(saved, read):
    saved("K%,y\n20.5%,1\n", "a.csv")
    with pytest.raises(FileError, match=r"b\.csv, row 2, column 'K%': 22\.5 has no percent sign"):
        fit("y", ["K%"], read(saved("K%,y\n22.5,2\n", "b.csv").with_name("*.csv")))


def test_figures_in_a_column_of_words_keep_their_spelling(saved, monkeypatch):
    in_small_pieces(monkeypatch, 1_000)
    path = saved("x,note\n" + "1,1.50\n" * 400 + "2,rain\n" * 900)
    assert set(read_table(path).to_polars()["note"]) == {"1.50", "rain"}


@pytest.mark.parametrize("separator", [",", ";", "\t"])
def test_another_column_never_changes_a_value(saved, separator):
    rows = [["Pos", "Salary"], ['"1,2"', '"507,500"'], ["6", '"750,000"']]
    table = read_table(saved("\n".join(map(separator.join, rows))))
    if separator == ",":
        assert table["Salary"].tolist() == [507_500, 750_000]
    else:
        with pytest.raises(FrozenropeError, match="decimal="):
            table["Salary"]


def test_numbers_that_come_as_numbers_are_not_innings():
    doses = [whole + tenth for whole in range(1, 6) for tenth in (0.1, 0.2)]
    assert from_frame({"dose": doses})["dose"].tolist() == doses
    assert from_frame({"dose": doses}, innings=["dose"])["dose"][0] == 4 / 3


def test_a_files_unnamed_thirds_wait_for_the_user_to_say(saved):
    path = saved("n,work\n" + "".join(f"{i},{i}.{i % 3}\n" for i in range(30)))
    with pytest.raises(FrozenropeError, match=r"innings=\['work'\]"):
        read_table(path)["work"]
    assert [read_table(path, innings=each)["work"][1] for each in (["work"], [])] == [4 / 3, 1.1]


@pytest.mark.parametrize("name", ["Entradas", "이닝", "投球回", "局数", "投球局數"])
def test_innings_in_other_languages(saved, name):
    assert read_table(saved(f"n,{name}\n1,6.1\n2,5\n"))[name][0] == 19 / 3


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("n,IP,,SO\n1,96,.2,8\n2,40,,3\n3,,1/3,1", [290 / 3, 40, 1 / 3]),
        ("n,x\n1,ー9.4\n2,－1\n3,2.5", [-9.4, -1, 2.5]),
        ("n,x\n1,11.2%\n2,nan%\n3,#DIV/0!", [0.112, math.nan, math.nan]),
    ],
)
def test_more_ways_to_write_a_number(saved, text, values):
    table = read_table(saved(text))
    assert table[table.columns[1]].tolist() == pytest.approx(values, nan_ok=True)


def test_a_blank_beside_one_symbol_means_no(saved):
    games = read_table(saved("Game,,R\n1,@,3\n2,,7\n"))
    assert column("column 2").eq("@")(games).tolist() == [1, 0]


def test_a_length_of_time_and_a_date_among_truths(saved):
    with pytest.raises(FrozenropeError, match="length of time"):
        read_table(saved("Year,Length\n2031,2:58\n2030,3:04\n"))["Length"]
    assert read_table(saved("id,note\n1,2024-07-01\n2,TRUE\n"))[1]["note"] == "TRUE"


def test_one_typo_in_a_short_column_of_innings_is_refused(saved):
    table = fr.read_table(saved("Name,IP\nA,5.1\nB,6.2\nC,7.5\nD,8.1\nE,3.2\nF,4.1\n"))
    with pytest.raises(FileError, match=r"7\.5 is not a valid number of innings"):
        table["IP"]


@pytest.mark.parametrize(
    "heading",
    [
        "Inn.",
        "I.P.",
        "Inn. Pitched",
        "IP Total",
        "IPs",
        "Inn P",
        "IP (2025)",
        "IP (season)",
        "Innings thrown",
    ],
)
def test_innings_are_known_by_any_usual_abbreviation(heading):
    table = fr.from_frame({"Player": ["Al", "Bo", "Cy"], heading: ["5.1", "6.2", "7"]})
    assert table[heading].sum() == pytest.approx(19)
