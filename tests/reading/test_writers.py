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
