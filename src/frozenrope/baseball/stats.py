"""The namespaces `Team`, `Batter`, `Pitcher` and `Games`. Each formula is written once."""

from collections.abc import Sequence
from typing import Generic, TypeVar

from attrs import evolve, frozen

from frozenrope.baseball.records import BatterSeason, Game, PitcherSeason, TeamSeason
from frozenrope.core.display import Block, Grid, Style
from frozenrope.core.value import Value
from frozenrope.tables.expression import Column, Node, rewritten
from frozenrope.tables.stat import Label, Stat, Term, column

R = TypeVar("R")


@frozen(eq=False, repr=False)
class Namespace(Value, Generic[R]):
    """Stats of one kind of record, or of the part of it whose fields start with `_prefix`."""

    _subject: str
    _prefix: str = ""

    def _own(self, term: Term[object]) -> tuple[Node, str, str, str, Style]:
        def rule(node: Node) -> Node | None:
            return Column(self._prefix + node.name) if isinstance(node, Column) else None

        side = self._prefix.replace(".", " ")
        heading = term.heading and side + term.heading
        return rewritten(term.node, rule), self._subject, side + term.name, heading, term.style

    def _blocks(self) -> Sequence[Block]:
        terms = {name: getattr(self, name) for name in dir(self) if not name.startswith("_")}
        rows = [
            [name, f"{type(term).__name__} {self._subject}", term.name]
            for name, term in terms.items()
            if isinstance(term, Term)
        ]
        return [Grid(["", "", ""], rows, words=(0, 1, 2))]


class _Stat(Stat[object]):
    """A formula that becomes a stat of whichever namespace it is read from."""

    def __get__(self, namespace: Namespace[R], owner: object = None) -> Stat[R]:
        return self if namespace is None else Stat(*namespace._own(self))


class _Label(Label[object]):
    def __get__(self, namespace: Namespace[R], owner: object = None) -> Label[R]:
        return self if namespace is None else Label(*namespace._own(self))


def _count(field: str, heading: str = "") -> _Stat:
    return _Stat(Column(field), None, field.replace("_", " "), heading)


def _stat(formula: Stat[object], name: str, style: Style = "general", heading: str = "") -> _Stat:
    return _Stat(formula.node, None, name, heading, style)


def _label(field: str, name: str = "") -> _Label:
    return _Label(Column(field), None, name or field.replace("_", " "))


class Hitting(Namespace[R]):
    __slots__ = ()

    runs = _count("runs", "R")
    at_bats = _count("at_bats", "AB")
    plate_appearances = _count("plate_appearances", "PA")
    hits = _count("hits", "H")
    doubles = _count("doubles", "2B")
    triples = _count("triples", "3B")
    home_runs = _count("home_runs", "HR")
    walks = _count("walks", "BB")
    intentional_walks = _count("intentional_walks", "IBB")
    strikeouts = _count("strikeouts", "SO")
    hit_by_pitch = _count("hit_by_pitch", "HBP")
    sacrifice_hits = _count("sacrifice_hits", "SH")
    sacrifice_flies = _count("sacrifice_flies", "SF")
    stolen_bases = _count("stolen_bases", "SB")
    caught_stealing = _count("caught_stealing", "CS")
    singles = _stat(hits - doubles - triples - home_runs, "singles", heading="1B")
    total_bases = _stat(hits + doubles + 2 * triples + 3 * home_runs, "total bases", heading="TB")

    avg = _stat(hits / at_bats, "AVG", "rate")
    obp = _stat(column("times_on_base") / column("on_base_chances"), "OBP", "rate")
    slg = _stat(total_bases / at_bats, "SLG", "rate")
    ops = _stat(obp + slg, "OPS", "rate")
    iso = _stat((total_bases - hits) / at_bats, "ISO", "rate")
    woba = _stat(column("woba_points") / column("woba_chances"), "wOBA", "rate")
    babip = _stat(
        (hits - home_runs)
        / (column("on_base_chances") - column("times_on_base") + hits - strikeouts - home_runs),
        "BABIP",
        "rate",
    )
    strikeout_rate = _stat(strikeouts / plate_appearances, "strikeout rate", "percent", "K%")
    walk_rate = _stat(walks / plate_appearances, "walk rate", "percent", "BB%")
    home_run_rate = _stat(home_runs / plate_appearances, "home run rate", "percent", "HR%")


class Seasonal(Namespace[R]):
    __slots__ = ()

    name = _label("name")
    league = _label("league")
    season = _label("year", "season")
    year = _count("year")
    games = _count("games", "G")


class Player(Seasonal[R]):
    __slots__ = ()

    player = _label("player_id", "player")
    team = _label("team")
    age = _count("age")


_INNINGS = column("outs_pitched") / 3


def _per_nine(count: Stat[object], name: str) -> _Stat:
    return _stat(27 * count / column("outs_pitched"), name, "decimal")


def _whip(walks: Stat[object]) -> _Stat:
    return _stat((walks + column("hits_allowed")) / _INNINGS, "WHIP", "decimal")


class Pitching(Namespace[R]):
    __slots__ = ()

    wins = _count("wins", "W")
    losses = _count("losses", "L")
    runs_allowed = _count("runs_allowed", "RA")
    earned_runs = _count("earned_runs", "ER")
    outs_pitched = _count("outs_pitched", "outs")
    hits_allowed = _count("hits_allowed", "HA")
    home_runs_allowed = _count("home_runs_allowed", "HRA")

    win_percentage = _stat(wins / (wins + losses), "win percentage", "rate", "W%")
    innings = _stat(_INNINGS, "innings", "innings", "IP")
    era = _per_nine(earned_runs, "ERA")
    fip = _stat(column("fip_points") / _INNINGS, "FIP", "decimal")
    home_runs_per_nine = _per_nine(home_runs_allowed, "HR/9")


class TeamStats(Seasonal[TeamSeason], Hitting[TeamSeason], Pitching[TeamSeason]):
    """The stats of a `TeamSeason`."""

    __slots__ = ()

    franchise = _label("franchise")
    walks_allowed = _count("walks_allowed", "BBA")
    strikeouts_pitched = _count("strikeouts_pitched", "SOA")

    runs_per_game = _stat(column("runs") / column("games"), "runs per game", "decimal", "R/G")
    runs_allowed_per_game = _stat(
        column("runs_allowed") / column("games"), "runs allowed per game", "decimal", "RA/G"
    )
    run_differential = _stat(
        column("runs") - column("runs_allowed"), "run differential", heading="RD"
    )
    whip = _whip(walks_allowed)
    walks_per_nine = _per_nine(walks_allowed, "BB/9")
    strikeouts_per_nine = _per_nine(strikeouts_pitched, "K/9")

    def per_game(self, stat: Stat[TeamSeason]) -> Stat[TeamSeason]:
        """Any count, per game."""
        return evolve((stat / self.games).named(f"{stat.name} per game"), style="decimal")


class BatterStats(Player[BatterSeason], Hitting[BatterSeason]):
    """The stats of a `BatterSeason`."""

    __slots__ = ()

    runs_batted_in = _count("runs_batted_in", "RBI")
    grounded_into_double_plays = _count("grounded_into_double_plays", "GIDP")


class PitcherStats(Player[PitcherSeason], Pitching[PitcherSeason]):
    """The stats of a `PitcherSeason`."""

    __slots__ = ()

    games_started = _count("games_started", "GS")
    saves = _count("saves", "SV")
    batters_faced = _count("batters_faced", "BF")
    walks = _count("walks", "BB")
    strikeouts = _count("strikeouts", "SO")
    hit_batters = _count("hit_batters", "HBP")

    whip = _whip(walks)
    walks_per_nine = _per_nine(walks, "BB/9")
    strikeouts_per_nine = _per_nine(strikeouts, "K/9")
    strikeout_rate = _stat(strikeouts / batters_faced, "strikeout rate", "percent", "K%")
    walk_rate = _stat(walks / batters_faced, "walk rate", "percent", "BB%")


class SideStats(Hitting[Game]):
    """The stats of one team in a `Game`."""

    __slots__ = ()

    team = _label("team")
    league = _label("league")
    earned_runs = _count("earned_runs", "ER")


class GameStats(Namespace[Game]):
    """The stats of a `Game`. Each team's are under `home` and `visitor`."""

    __slots__ = ()

    home = SideStats(Game.__name__, "home.")
    visitor = SideStats(Game.__name__, "visitor.")
    date = _count("date")
    year = _count("year")
    month = _count("month")
    attendance = _count("attendance")
    minutes = _count("minutes")
    outs = _count("outs")
    winner = _label("winner")
    day_night = _label("day_night", "day or night")
    park = _label("park")


Team = TeamStats(TeamSeason.__name__)
Batter = BatterStats(BatterSeason.__name__)
Pitcher = PitcherStats(PitcherSeason.__name__)
Games = GameStats(Game.__name__)
