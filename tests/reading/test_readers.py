"""Each case runs through both `read_table` and `scan_table`."""

import csv
import gzip
import io
import zipfile
from datetime import date

import openpyxl
import polars as pl
import pytest

import frozenrope as fr
from frozenrope import FileError, column, fit, read_table, scan_table
from tests.inputs import in_small_pieces

HEADER, *LINES = [
    "Tm,AB,R,OPS",
    "Peñas,5552,615,.678",
    "Owls,5468,573,.665",
    "Larks,5596,705,.734",
    "Crows,5551,634,.684",
]
BODY = "\n".join(LINES) + "\n"
CLEAN = f"{HEADER}\n{BODY}"
RECORDS = [
    ("Peñas", 5552, 615, 0.678),
    ("Owls", 5468, 573, 0.665),
    ("Larks", 5596, 705, 0.734),
    ("Crows", 5551, 634, 0.684),
]
EUROPEAN = CLEAN.replace(",", ";").replace(".", "0,")


def quoted(text):
    out = io.StringIO()
    csv.writer(out, quoting=csv.QUOTE_ALL).writerows(csv.reader(text.splitlines()))
    return out.getvalue()


def zipped(text):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as archive:
        archive.writestr("stats.csv", text)
    return out.getvalue()


def workbook(**worksheets):
    book, out = openpyxl.Workbook(write_only=True), io.BytesIO()
    for title, rows in worksheets.items():
        worksheet = book.create_sheet(title)
        for row in rows:
            worksheet.append(row)
    book.save(out)
    return out.getvalue()


def parquet():
    out = io.BytesIO()
    pl.DataFrame(RECORDS, HEADER.split(","), orient="row").write_parquet(out)
    return out.getvalue()


SAVED_AS = {
    "clean": CLEAN,
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "Windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "UTF-16 with tabs": CLEAN.replace(",", "\t").encode("utf-16"),
    "old Mac": CLEAN.replace("\n", "\r"),
    "decimal commas": EUROPEAN,
    "thousands points": EUROPEAN.replace(";5", ";5.", 1).replace(";54", ";5.4"),
    "thousands commas": CLEAN.replace("5552", '"5,552"'),
    "percent": CLEAN.replace(".678", "67.8%")
    .replace(".665", "66.5 %")
    .replace(".734", "73.4%")
    .replace(".684", "68.4%"),
    "quoted": quoted(CLEAN),
    "spaces": CLEAN.replace(",", " , ").replace("Tm", " TM"),
    "blank rows": f"\n{HEADER}\n\n{BODY},,,\n  \n",
    "title": f"Batting, 2014\n\n{CLEAN}",
    "padded title": f"Batting,,,\nSeason,2014,,\n{CLEAN}",
    "two-row header": f",Bat,Bat,Bat\n{CLEAN}",
    "header again": quoted("\n".join([HEADER, *LINES[:2]]))
    + "\ufeff"
    + quoted("\n".join([HEADER, *LINES[2:]])),
    "footer": f'{CLEAN}\nProvided by <a href="x>a site</a>\nMade on May 1, 2024\n',
    "padded footer": f"{CLEAN}Source: a site,,,\n",
    "totals": f"{CLEAN}League Average,5542,632,.690\nLgAvg,5542,632,.690\n,22167,2527,.690\n",
    "other totals": f"{CLEAN}Pitcher Totals,9,9,.7\nRank in 15 AL teams,,1,4\n4 Yrs,9,9,.7\n",
    "both headers again": f",Bat,Bat,Bat\n{HEADER}\n{LINES[0]}\n,Bat,Bat,Bat\nMay,AB,R,OPS\n"
    + "\n".join(LINES[1:]),
    "a caption as wide": f"Split: L,Year: 2014,Min: 1,Lg: AL\n{CLEAN}",
    "nameless total first": f"{HEADER}\n,22167,2527,.690\n{BODY}",
    "gzip": gzip.compress(CLEAN.encode()),
    "zip": zipped(CLEAN),
    "xlsx": workbook(Notes=[["Read me"]], Data=[["Batting"], [], HEADER.split(","), *RECORDS]),
    "parquet": parquet(),
}
either = pytest.mark.parametrize(
    "read", [read_table, lambda *a, **k: scan_table(*a, **k).collect()], ids=["read", "scan"]
)
both = pytest.mark.parametrize("read", [read_table, scan_table])


@either
@pytest.mark.parametrize("form", SAVED_AS)
def test_as_people_save_them(saved, read, form):
    assert read(saved(SAVED_AS[form])).to_polars().rows() == RECORDS


@both
def test_what_is_set_aside_is_listed(saved, read):
    model = fit("r", ["ops"], read(saved(SAVED_AS["totals"])))
    assert (model.n, model.rows_dropped, len(model.set_aside)) == (4, 0, 3)
    assert "League Average" in repr(model)


REFUSED = {
    r"stats.csv is empty": " \n\n",
    r"stats.csv is an HTML page": "\n<!DOCTYPE html><html><body>403, Forbidden</body></html>",
    r"stats.csv, row 4, column 'R': 'DNP' is not a number": CLEAN.replace("705", "DNP"),
    r"row 6, column 'R': '#DIV/0!'": "Title\n\n" + CLEAN.replace("705", "#DIV/0!"),
    r"row 2, column 'OPS': '67.8%'.*percent sign": CLEAN.replace(".678", "67.8%"),
    r"row 2, column 'OPS': '1.234'.*decimal=": "Tm;R;OPS\na;1;1.234\nb;2;5.678\n",
    r"row 2, column 'R': '33.090'": "Tm;R;OPS;IP\na;33.090;0,8;9.1\nb;36.015;0,7;8.2\n",
    r"is JSON": '{"error": "denied"}',
    r"row 3 has 5 cells and the header 4": CLEAN.replace("Owls", "Owls, The"),
    r"row 5 has 3 cells": CLEAN[:-6],
    r"row 3: a quotation mark": CLEAN.replace("Owls", '"Owls'),
    r"no row of column names": BODY,
    r"over 2,000 columns": "a," * 2500 + "\n" + "1," * 2500,
    r"line 1 is over 100,000 characters": "x" * 5_000_000,
    r"stats.csv can't be read": gzip.compress(CLEAN.encode())[:-12],
    r"damaged or locked workbook": b"\xd0\xcf\x11\xe0" + bytes(99),
}


@both
@pytest.mark.parametrize("message", REFUSED)
def test_refusals_name_the_place(saved, read, message):
    with pytest.raises(FileError, match=message):
        fit("R", ["OPS"], read(saved(REFUSED[message])))


@both
def test_missing_files(tmp_path, read):
    for path, message in [
        (tmp_path / "no*.csv", "no file"),
        (tmp_path, "folder"),
        ("https://example.invalid/a.csv", "network"),
    ]:
        with pytest.raises(FileError, match=message):
            read(path)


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


@either
def test_tables_of_words_and_headers_of_numbers(saved, read):
    assert read(saved(",Name,Team\n0,Al,LAA\n1,Bo,\n")).columns == ("column 1", "Name", "Team")
    assert len(read(saved("id,Team\nal,LAA\nbo,\n"))) == 2
    assert read(saved("Team,1,2,3\na,0,1,0\n"), header=1)["2"].tolist() == [1]
    assert read(saved("Tm,won\na,TRUE\nb,FALSE\n"))["won"].tolist() == [1, 0]


@both
def test_files_may_not_disagree_on_percent_signs(saved, read):
    saved("K%,y\n20.5%,1\n", "a.csv")
    with pytest.raises(FileError, match=r"b\.csv, row 2, column 'K%': 22\.5 has no percent sign"):
        fit("y", ["K%"], read(saved("K%,y\n22.5,2\n", "b.csv").with_name("*.csv")))


@either
def test_twin_columns_are_not_guessed_between(saved, read):
    with pytest.raises(fr.FrozenropeError, match=r"'G \(\d\)' or 'G \(\d\)'"):
        read(saved("Tm,G,G\na,1,2\n"))["G"]


@either
def test_names_that_polars_takes_for_patterns(saved, read):
    expected = {"* (1)": [1, 2], "^y$ (1)": [3, 4], "y": [5, 6]}
    table = read(saved("*,^y$,y\n1,3,5\n2,4,6\n"))
    frame = fr.from_frame({"*": ["1", "2"], "^y$": ["3", "4"], "y": [5, 6]})
    assert [each.to_polars().to_dict(as_series=False) for each in (table, frame)] == [expected] * 2
    out = io.BytesIO()
    pl.DataFrame({"*": [1, 2], "^y$": [3, 4], "y": [5, 6]}).write_parquet(out)
    assert read(saved(out.getvalue())).to_polars().to_dict(as_series=False) == expected


@both
def test_several_files_match_by_name(saved, read):
    saved("x,y\n1,3\n2,5\n", "a.csv")
    saved("y\n4\n", "b.csv")
    model = fit("y", ["x"], read(saved(" Y ;X\n8,0;3,5\n", "c.csv").with_name("*.csv")))
    assert (model.n, model.rows_dropped, model.line) == (3, 1, (2, 1))
    assert "b.csv lacks x" in repr(model)


@pytest.fixture
def long_file(saved, monkeypatch):
    """A file of many batches."""
    in_small_pieces(monkeypatch, 10_000)
    rows = [
        f"p{i % 7},{'LR'[i > 8000]},{'' if i < 5000 else i % 89 / 8},{i % 13 + i % 89}\n"
        for i in range(9003)
    ]
    return lambda middle="": saved(
        "name,side,speed,exit\n" + "".join([*rows[:6000], middle, *rows[6000:]])
    )


def test_a_scan_in_batches_is_the_whole_files_fit(long_file):
    path, terms = long_file("name,side,speed,exit\nTotal,,9,9\n"), ["speed", fr.category("side")]
    whole, lazy = (
        fit("exit", terms, read(path).where(column("exit") > 3), errors="HC1")
        for read in (read_table, scan_table)
    )
    assert lazy.coefficients + lazy.standard_errors == whole.coefficients + whole.standard_errors
    assert (lazy.n, lazy.rows_dropped, len(lazy.set_aside)) == (whole.n, whole.rows_dropped, 2)
    assert lazy.residuals == whole.residuals


@both
@pytest.mark.parametrize(
    ("middle", "message"),
    [
        ("p,L,fast,1\n", "row 6002, column 'speed'"),
        ("p,Jr,L,1,1\n", "row 6002 has 5 cells"),
        ("p,L,1,1,,1\n", "row 6002 has 6 cells"),
        ("p,1,1\n", "row 6002 has 3 cells"),
        ('"p,L,1,1\n', "row 6002: a quotation mark"),
        ("p" * 200_000 + ",L,1,1\n", "line 6002 is over"),
    ],
    ids=lambda text: text[:20],
)
def test_a_fault_deep_in_a_long_file(long_file, read, middle, message):
    with pytest.raises(FileError, match=message):
        fit("exit", ["speed"], read(long_file(middle)))


def test_a_scan_notices_a_changed_file(saved):
    model = fit("R", ["OPS"], scan_table(saved(CLEAN)))
    saved(CLEAN + LINES[0])
    with pytest.raises(FileError, match="changed"):
        len(model.residuals)


REAL = [
    ("savant/pitches.csv", "launch_speed", "bat_speed", 34, (21.2896353358, 0.8305539469)),
    (
        "savant/bat_tracking.csv",
        "avg_bat_speed",
        "swing_length",
        214,
        (44.3525116678, 3.7374499515),
    ),
    ("fangraphs/team_batting_2014.csv", "R", "wOBA", 30, (-642.5204687549, 4198.3882622765)),
    *(
        (f"typed/{name}.csv", "R", "OPS", 30, (-524.0182084193, 1690.2413420627))
        for name in ("clean", "european_excel", "title_totals_footer")
    ),
]


@both
@pytest.mark.parametrize(("name", "y", "x", "n", "coefficients"), REAL)
def test_real_exports(reference, read, name, y, x, n, coefficients):
    model = fit(y, [x], read(reference / name))
    assert (model.n, model.coefficients) == (n, pytest.approx(coefficients, abs=1e-9))


@pytest.mark.parametrize(
    "form", ["clean", "decimal commas", "totals", "header again", "footer", "gzip", "parquet"]
)
def test_a_scan_of_only_some_columns(saved, form):
    table = scan_table(saved(SAVED_AS[form])).collect("ops")
    assert "R" not in table.columns
    assert table["ops"].tolist() == [record[3] for record in RECORDS]


def test_a_scan_refuses_a_late_change_of_encoding(saved, monkeypatch):
    in_small_pieces(monkeypatch, 10_000)
    text = "Tm,x,y\nPeñas,0,1\n".encode() + b"a,1,3\n" * 9000 + "Peñas,2,5\n".encode("cp1252")
    with pytest.raises(FileError, match="encoding="):
        fit("y", ["x"], scan_table(saved(text)))


def test_a_byte_order_mark_in_mid_file_hides_no_quotation_mark(saved):
    table = read_table(saved('Name,R\nAmes,1\n\ufeff"Cole",2\nDunn,3\n'))
    assert table.to_polars()["Name"].to_list() == ["Ames", "Cole", "Dunn"]


def test_figures_in_a_column_of_words_keep_their_spelling(saved, monkeypatch):
    in_small_pieces(monkeypatch, 1_000)
    path = saved("x,note\n" + "1,1.50\n" * 400 + "2,rain\n" * 900)
    assert set(read_table(path).to_polars()["note"]) == {"1.50", "rain"}


def test_a_scan_refuses_a_file_that_has_changed(saved):
    scan = fr.scan_table(saved("x,y\n1,2\n3,4\n"))
    saved("y,x\n1,2\n3,4\n5,6\n")
    with pytest.raises(fr.FileError, match="has changed since"):
        scan.collect()


def test_a_table_of_nothing_but_totals_is_data(saved):
    assert len(read_table(saved("Tm,R\nAL Average,700\nNL Average,650\n"))) == 2


@pytest.mark.parametrize(
    "spelling",
    ["{m}/{d}/%Y", "%d/%m/%Y", "%d-%m-%Y", "%d.%m.%Y", "%Y/%m/%d", "{d} %b %Y", '"%B {d}, %Y"'],
)
def test_dates_as_spreadsheets_save_them(saved, tmp_path, spelling):
    days = [date(2024, 10, 1), date(2024, 4, 7), date(2024, 4, 13)]
    cells = [day.strftime(spelling).format(m=day.month, d=day.day) for day in days]
    table = read_table(saved("day,R\n" + "".join(f"{cell},1\n" for cell in cells)))
    assert table.to_polars()["day"].to_list() == days
    fr.write_table(fr.from_frame({"day": cells}, tidy=False), tmp_path / "text.csv")
    assert read_table(tmp_path / "text.csv").to_polars()["day"].to_list() == cells


@pytest.mark.parametrize(
    "cells", [["7/1/2024", "8/2/2024"], ["13/1/2024", "1/13/2024"], ["7/13/24"]]
)
def test_dates_that_could_be_others_stay_text(saved, cells):
    table = read_table(saved("day,R\n" + "".join(f"{cell},1\n" for cell in cells)))
    assert table.to_polars()["day"].to_list() == cells
    with pytest.raises(fr.FrozenropeError, match=cells[0]):
        column("R").cumulative(order="day")(table)


def test_a_separator_at_each_lines_end_makes_no_column(saved):
    path = saved("x,y,\n1,2,\n3,4,\n")
    assert read_table(path).columns == scan_table(path).collect().columns == ("x", "y")
