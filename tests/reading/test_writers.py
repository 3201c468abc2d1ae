import csv

import pytest

import frozenrope as fr

CELLS = {
    "=name": ["=1+1", "@x", "-Acuña", "+a", 'b, "c"', "d"],
    "x": [-1.5, 0.1 + 0.2, None, 3.0, 1e-30, 4.0],
}


@pytest.mark.parametrize("suffix", ["csv", "tsv", "parquet"])
def test_round_trip(tmp_path, suffix):
    fr.write_table(fr.from_frame(CELLS), tmp_path / f"out.{suffix}")
    assert fr.read_table(tmp_path / f"out.{suffix}").to_polars().to_dict(as_series=False) == CELLS


def test_text_is_never_a_formula(tmp_path):
    fr.write_table(fr.from_frame(CELLS), tmp_path / "out.csv")
    rows = list(csv.reader((tmp_path / "out.csv").read_text("utf-8-sig").splitlines()))
    assert [row[0] for row in rows[:5]] == ["'=name", "'=1+1", "'@x", "'-Acuña", "'+a"]
    assert rows[1][1] == "-1.5"


def test_a_failure_names_the_file_and_leaves_nothing(tmp_path):
    for name, message in [("out.doc", "must end in"), ("no/out.csv", "can't be written")]:
        with pytest.raises(fr.FileError, match=message):
            fr.write_table(fr.teams(2014), tmp_path / name)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("suffix", ["csv", "tsv", "parquet"])
@pytest.mark.parametrize(
    "columns",
    [
        {"a": ["true", "false"], "b": ["2024-07-01", "2024-07-02"]},
        {"last, first": ["Reed, Al", None, "Sand, Bo"]},
        {" runs  scored ": [1, 2], "b": [3, 4]},
        {"note": ["one\r\ntwo", "three\rfour"], "n": [1, 2]},
        {"away": ["@", "", "@"], "flag": ["*", None, "*"], "n": [1, 2, 3]},
        {"Name": ["Al"] * 3, "Tm": ["TOT", "BOS", "SEA"], "HR": [3, 1, 2]},
        {"Tm": ["TOT", "BOS"], "HR": [3, 1]},
    ],
    ids=lambda columns: next(iter(columns)),
)
def test_awkward_tables_read_back_equal(tmp_path, columns, suffix):
    table = fr.from_frame(columns, tidy=False)
    fr.write_table(table, tmp_path / f"t.{suffix}")
    assert fr.read_table(tmp_path / f"t.{suffix}") == table


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_a_table_of_over_a_thousand_columns_reads_back_equal(tmp_path, suffix):
    table = fr.from_frame({f"c{i}": [i, i + 1.5] if i % 2 else ["a", "b"] for i in range(1_100)})
    fr.write_table(table, tmp_path / f"wide.{suffix}")
    assert fr.read_table(tmp_path / f"wide.{suffix}") == table
    assert "more columns: " in repr(table)
