"""Declared records: the classes, reading files as them, and tables made from records."""

import dataclasses
import datetime as dt
import enum
import pickle
from decimal import Decimal
from typing import NamedTuple

import attrs
import pytest

import frozenrope as fr
from frozenrope import Batter, Column, FrozenropeError, Record, from_records, heading, read_table


class Club(Record):
    name: Column[str] = heading("Tm")
    code: Column[str]
    runs: Column[int] = heading("R")
    innings: Column[float | None] = heading("IP", innings=True)
    champion: Column[bool | None]
    founded: Column[dt.date]


HEADER = "Tm,unread,code,R,IP,champion,founded\n"
TEXT = HEADER + 'Owls,x,007,"1,061",6.2,Y,2024-07-01\nNA,y,1.10,48,,false,2024-07-02\n'
CLUBS = [
    Club("Owls", "007", 1061, 20 / 3, True, dt.date(2024, 7, 1)),
    Club("NA", "1.10", 48, None, False, dt.date(2024, 7, 2)),
]
either = pytest.mark.parametrize(
    "read", [read_table, lambda *a, **k: fr.scan_table(*a, **k).collect()], ids=["read", "scan"]
)


def test_a_record_is_a_frozen_attrs_class():
    owls = CLUBS[0]
    assert pickle.loads(pickle.dumps(owls)) == owls
    assert len({owls, attrs.evolve(owls), attrs.evolve(owls, runs=1)}) == 2
    match owls:
        case Club(name, runs=runs):
            assert (name, runs) == ("Owls", 1061)
    with pytest.raises(attrs.exceptions.FrozenInstanceError):
        owls.runs = 0


def test_a_subclass_has_its_bases_fields():
    class Rich(Club):
        payroll: Column[float]

    table = from_records([Rich(*attrs.astuple(CLUBS[0]), 9.5)])
    assert (Club.runs + Rich.payroll)(table).tolist() == [1070.5]


def test_a_field_must_be_a_column_of_cells():
    with pytest.raises(FrozenropeError, match=r"Bad.runs must be a Column"):
        type("Bad", (Record,), {"__annotations__": {"runs": int}})


@either
def test_columns_are_read_as_declared(saved, read):
    table = read(saved("Clubs\n\n" + TEXT + "Totals,,,1109,6.2,,\n"), record=Club)
    assert list(table) == CLUBS
    assert table == from_records(CLUBS) == pickle.loads(pickle.dumps(table))
    assert table.find("owls").labels == ("Owls",)


@either
@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (",R,", ",RS,", r"stats.csv has no column 'R', for field Club.runs"),
        (",48,", ",4.5,", r"stats.csv, row 3, column 'R': .*whole number.*field runs"),
        (",48,", ",DNP,", r"stats.csv, row 3, column 'R': 'DNP'.*field runs"),
        (",48,", ",,", r"stats.csv, row 3, column 'R' is blank.*field runs"),
        ("6.2", "6.5", r"stats.csv, row 2, column 'IP'.*innings"),
        (",Y,", ",maybe,", r"row 2, column 'champion'.*true or false"),
        ("2024-07-02", "7/2/2024", r"row 3, column 'founded'.*a date"),
    ],
)
def test_a_wrong_cell_is_named(saved, read, old, new, message):
    with pytest.raises(fr.FileError, match=message):
        read(saved(TEXT.replace(old, new)), record=Club)


def test_nothing_is_guessed():
    class Dose(Record):
        ip: Column[float]
        label: Column[str]

    frame = {"IP": [6.1, 5.2], "label": [1, 2]}
    assert list(fr.from_frame(frame, record=Dose, innings=[])) == [Dose(6.1, "1"), Dose(5.2, "2")]


class Awkward(Record):
    a: Column[str | None] = heading("b")
    b: Column[str] = heading("a")
    innings: Column[float] = heading("x", innings=True)
    ip: Column[float]
    start: Column[dt.time]
    moment: Column[dt.datetime | None]


@pytest.mark.parametrize("suffix", ["csv", "tsv", "parquet"])
def test_what_is_written_reads_back_equal(tmp_path, suffix):
    records = [
        Awkward("NA", "true", 19 / 3, 6.1, dt.time(19, 5), dt.datetime(2024, 7, 1)),
        Awkward(None, "", 20 / 3, 5.2, dt.time(1, 2, 3), None),
        Awkward("=1", "Totals", 6.5, 7.0, dt.time(0), dt.datetime(2024, 7, 1, 2, 3)),
    ]
    for table in (from_records(records), from_records(CLUBS), from_records([], Club)):
        fr.write_table(table, tmp_path / f"t.{suffix}")
        assert read_table(tmp_path / f"t.{suffix}", record=table._subject) == table


def test_a_traded_season_is_one_record(saved):
    class Hitter(Record):
        name: Column[str]
        team: Column[str] = heading("Tm")
        home_runs: Column[int] = heading("HR")

    path = saved("Name,Tm,G,HR\nAl,TOT,9,5\nAl,BOS,4,2\nAl,SEA,5,3\nBo,SEA,7,10\n")
    table = read_table(path, record=Hitter)
    assert list(table) == [Hitter("Al", "TOT", 5), Hitter("Bo", "SEA", 10)]
    assert Hitter.home_runs.total().where(Hitter.team.eq("SEA"))(table) == 13
    assert len(read_table(path, record=Hitter, stints=True)) == 3
    fr.write_table(table + table, path)
    for again in (from_records(list(table)), read_table(path, record=Hitter)):
        with pytest.raises(FrozenropeError, match="stints=True"):
            again.summarise(Hitter.home_runs.total(), by=Hitter.team)


def test_a_scan_is_fitted_as_its_table_is(saved):
    path = saved(TEXT + "Elks,z,3,7,1.1,N,2024-07-03\n")
    scan = fr.scan_table(path, record=Club).where(lambda club: club.runs > 0)
    model = fr.fit(Club.runs, [Club.champion], scan)
    assert model.coefficients == pytest.approx((27.5, 1033.5))
    assert model.predict(CLUBS[0]) == pytest.approx(1061)


@attrs.frozen
class Plain:
    name: str
    runs: int = attrs.field(converter=lambda runs: runs + 1)


@dataclasses.dataclass
class Data:
    name: str
    runs: int


class Named(NamedTuple):
    name: str
    runs: int


@pytest.mark.parametrize("kind", [Plain, Data, Named])
def test_any_class_of_records(kind):
    records = [kind("a", 2), kind("b", 1)]
    assert list(from_records(iter(records)).sort_by("runs")) == records[::-1]


@pytest.mark.parametrize(
    "make",
    [
        lambda: fr.teams(1943, leagues="all"),
        lambda: fr.batters(2024),
        lambda: fr.pitchers(1901),
        lambda: fr.teams(2013, 2014).consecutive(),
        lambda: fr.teams(2014).select(fr.Team.name, fr.Team.ops),
    ],
)
def test_our_own_records_give_their_table_again(make):
    assert from_records(list(make())) == make()


def test_only_a_record_that_is_a_bundled_season_has_stints_to_credit():
    records, yankees = list(fr.batters(2024)), Batter.home_runs.total().where(Batter.team.eq("NYA"))
    assert yankees(from_records(records)) == 237
    with pytest.raises(FrozenropeError, match="stints=True"):
        yankees(from_records(attrs.evolve(each, runs=each.runs + 1) for each in records))


@pytest.mark.parametrize(
    ("records", "message"),
    [
        ([], "record="),
        ([CLUBS[0], Named("a", 1)], "Club and Named"),
        ([{"a": 1}], "from_frame"),
        ([CLUBS[0], attrs.evolve(CLUBS[1], runs=1.5)], "runs of record 1 is 1.5"),
        ([Data("a", [1])], "runs of record 0"),
    ],
)
def test_what_makes_no_table(records, message):
    with pytest.raises(FrozenropeError, match=message):
        from_records(records)


def test_the_chapter_for_any_league():
    fields = ("name", "year", "games", "wins", "losses", "runs")
    league = [fr.TeamSeason(**{f: getattr(team, f) for f in fields}) for team in fr.teams(2014)]
    assert fr.season_of(league).line == fr.season(2014).line
    assert "Washington Nationals" in str(fr.season_of(league))


class Hand(enum.Enum):
    L, R = "left", "right"


def test_records_come_back_as_they_were_or_are_refused():
    @attrs.frozen
    class Hitter:
        hand: Hand | None
        hits: int

    hitters = [Hitter(Hand.L, 1), Hitter(None, 2), Hitter(Hand.R, 3)]
    assert list(fr.from_records(hitters).where(lambda r: r.hand is not Hand.R)) == hitters[:2]

    @dataclasses.dataclass
    class Derived:
        hits: int

        def __post_init__(self):
            self.twice = 2 * self.hits

    @attrs.frozen(cache_hash=True)
    class Hashed:
        hits: int

    for record in Derived(1), Hashed(1), Hitter(None, Decimal("0.1")):
        with pytest.raises(fr.FrozenropeError, match="a table"):
            fr.from_records([record])


def test_a_row_is_asked_for_its_cells_by_name():
    row = fr.from_frame({"Tm": ["COL"], "R": [755]})[0]
    for misuse in (list, lambda row: row[0]):
        with pytest.raises(FrozenropeError, match=r"dict\(row\)"):
            misuse(row)
