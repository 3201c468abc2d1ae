"""The namespaces of stats, such as `Team` and `Batter`. Each formula is written once.

A formula is a class attribute of a mixin such as `Hitting`, where it belongs to no kind of record.
It is a descriptor, so reading it from a namespace binds it to that namespace's record: `Team.ops`
is a `Stat[TeamSeason]` and `Batter.ops` a `Stat[BatterSeason]`. `Games.home.ops` also puts `home.`
before each column that the formula reads.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Generic, Never, TypeVar

import toolz
from attrs import evolve, frozen

from frozenrope.baseball.schema.records import (
    BatterSeason,
    Game,
    PitcherSeason,
    TeamGame,
    TeamSeason,
)
from frozenrope.core import Block, FrozenMapping, Grid, Style, Value, nearest
from frozenrope.tables.expressions import AsWritten, column_node, renamed
from frozenrope.tables.rows import normalised_name
from frozenrope.tables.stats import (
    Condition,
    DateStat,
    ExpressionFields,
    Label,
    Stat,
    Term,
    column,
    when,
)

R = TypeVar("R")
K = TypeVar("K")

# The usual refinement of Bill James's exponent of 2, which fits teams' records a little better.
PYTHAGOREAN_EXPONENT = 1.83

# What else people call some stats, each with a heading or a name that we print.
SHORT_NAMES = {
    "ba": "avg",
    "average": "avg",
    "batting average": "avg",
    "slugging": "slg",
    "on base percentage": "obp",
    "k": "so",
    "homers": "hr",
    "rbis": "rbi",
    "steals": "sb",
    "innings pitched": "ip",
    "starts": "gs",
    "pct": "w%",
    "win pct": "w%",
    "pos": "position",
    "team": "team id",
    "tm": "team",
    "lg": "league",
}
# Stats that people often look for, and that Lahman's tables have no means to.
UNRECORDED_STATS = {
    **dict.fromkeys(["war", "bwar", "fwar", "rwar"], "WAR"),
    **dict.fromkeys(["xwoba", "xba", "xslg", "xera", "exit velocity", "barrels"], "Statcast data"),
    **dict.fromkeys(["holds", "hld", "blown saves"], "holds or blown saves"),
    **dict.fromkeys(["quality starts", "qs"], "quality starts"),
    **dict.fromkeys(["drs", "oaa", "uzr"], "fielding ratings"),
    **dict.fromkeys(["mvp", "cy young", "gold glove", "silver slugger", "awards"], "awards"),
    **dict.fromkeys(["fielders", "fielding", "fielder"], "players' fielding"),
    **dict.fromkeys(["managers", "manager"], "managers"),
    "postseason": "postseason games",
    **dict.fromkeys(["birth country", "country", "birthplace", "birth state"], "birthplaces"),
    **dict.fromkeys(["height", "weight", "college", "draft", "jersey"], "such details of players"),
    **dict.fromkeys(["rookie", "is rookie"], "rookie status"),
}
UNRECORDED_ADVICE = {
    name: f"The bundled data has no {what}. If you have an export with it, read that with "
    "read_table and join it with lookup."
    for name, what in UNRECORDED_STATS.items()
} | dict.fromkeys(
    ["teams", "traded", "stints", "team count"],
    "For those who were traded, write "
    "batters(2024, stints=True).where(count().over(Batter.player) > 1).total_by(Batter.player).",
)


@frozen(eq=False, repr=False)
class Namespace(Value, Generic[R]):
    """Stats of one kind of record, or of the part of it whose fields start with `_prefix`."""

    _subject: type[R]
    _prefix: str = ""

    def _bind(self, term: Term[Never]) -> ExpressionFields:
        """Return the parts of a term as one of this namespace's record, with any prefix added."""
        if not self._prefix:
            return ExpressionFields(
                term._node, self._subject, term.name, term._heading, term._style
            )
        side = self._prefix.replace(".", " ")
        name = side + term.name
        if name == "home runs":  # which would be taken for the other kind
            name = "home team's runs"
        heading = side + term._heading if term._heading else term._heading
        node = renamed(term._node, lambda field: self._prefix + field)
        return ExpressionFields(node, self._subject, name, heading, term._style)

    def _terms(self) -> dict[str, Term[R]]:
        """Return the namespace's stats, labels and conditions, by attribute name."""
        members = {name: getattr(self, name) for name in dir(self) if not name.startswith("_")}
        return {name: term for name, term in members.items() if isinstance(term, Term)}

    def _terms_by_heading(self) -> dict[str, Term[R]]:
        """Return the terms by all that they are called, in lower case: "home runs", and "hr"."""
        terms = self._terms()
        names = {
            normalised_name(name.replace("_", " ")): term
            for attribute, term in terms.items()
            for name in (term._heading, term.name, attribute)
            if name
        }
        return {short: names[name] for short, name in SHORT_NAMES.items() if name in names} | names

    def _advice_on(self, name: str) -> str:
        """Return a sentence on what to write for a stat that this namespace has no
        attribute for.
        """
        heading = normalised_name(name.replace("_", " "))
        if heading in UNRECORDED_ADVICE:
            return UNRECORDED_ADVICE[heading]
        if f"{name}_allowed" in self._terms():
            return f"Did you mean '{name}_allowed'?"
        others: dict[str, Namespace[Any]] = {"Batter": Batter, "Pitcher": Pitcher, "Team": Team}
        for title, namespace in [("", self), *others.items()]:
            if (term := namespace._terms_by_heading().get(heading)) is not None:
                attribute = next(a for a, each in namespace._terms().items() if each == term)
                return f"Did you mean {f'{title}.{attribute}' if title else repr(attribute)}?"
        return nearest(name, self._terms())

    if not TYPE_CHECKING:  # or mypy would accept any name

        def __getattr__(self, name: str) -> object:
            advice = "" if name.startswith("_") else f" {self._advice_on(name)}"
            raise AttributeError(f"A {self._subject.__name__} has no stat {name!r}.{advice}")

    def _blocks(self) -> Sequence[Block]:
        rows = [
            [name, f"{type(term).__name__} {self._subject.__name__}", term.name]
            for name, term in self._terms().items()
        ]
        members = {name: getattr(self, name) for name in dir(self) if not name.startswith("_")}
        rows += [
            [name, "", f"the {name} side's stats, such as {name}.runs"]
            for name, member in members.items()
            if isinstance(member, Namespace)
        ]
        return [Grid(["", "", ""], rows, words=(0, 1, 2))]


class _Stat(Stat[object]):
    """A formula that becomes a stat of whichever namespace it is read from."""

    def __get__(self, namespace: Namespace[R], owner: object = None) -> Stat[R]:
        return self if namespace is None else Stat(*namespace._bind(self))


class _Date(DateStat[object]):
    """A date that is bound to whichever namespace it is read from."""

    def __get__(self, namespace: Namespace[R], owner: object = None) -> DateStat[R]:
        return self if namespace is None else DateStat(*namespace._bind(self))


class _Label(Label[object, K]):
    """A label that is bound to whichever namespace it is read from."""

    def __get__(self, namespace: Namespace[R], owner: object = None) -> Label[R, K]:
        return self if namespace is None else Label(*namespace._bind(self))


class _Condition(Condition[object]):
    """A condition that is bound to whichever namespace it is read from."""

    def __get__(self, namespace: Namespace[R], owner: object = None) -> Condition[R]:
        return self if namespace is None else Condition(*namespace._bind(self))


def _count(field: str, heading: str = "") -> _Stat:
    return _Stat(column_node(field), None, field.replace("_", " "), heading)


def _stat(formula: Stat[object], name: str, style: Style = "general", heading: str = "") -> _Stat:
    return _Stat(formula._node, None, name, heading, style)


def _label(field: str, name: str = "") -> _Label[str]:
    return _Label(column_node(field), None, name or field.replace("_", " "))


def _optional_label(field: str, name: str = "") -> _Label[str | None]:
    return _Label(column_node(field), None, name or field.replace("_", " "))


def _condition(field: str, name: str = "") -> _Condition:
    return _Condition(column_node(field), None, name or field.replace("_", " "))


_TOTAL_BASES = column("hits") + column("doubles") + 2 * column("triples") + 3 * column("home_runs")
# These are AB − H + SF, written with the stored counts so that an unkept SF is taken as 0.
_OUTS_MADE = column("on_base_chances") - column("times_on_base")


class Hitting(Namespace[R]):
    """The batting stats, which batters, teams and the sides of a game share."""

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
    total_bases = _stat(_TOTAL_BASES, "total bases", heading="TB")

    avg = _stat(hits / at_bats, "AVG", "rate")
    obp = _stat(column("times_on_base") / column("on_base_chances"), "OBP", "rate")
    slg = _stat(total_bases / at_bats, "SLG", "rate")
    ops = _stat(obp + slg, "OPS", "rate")
    iso = _stat(slg - avg, "ISO", "rate")
    woba = _stat(column("woba_points") / column("woba_chances"), "wOBA", "rate")
    babip = _stat(
        (hits - home_runs) / (_OUTS_MADE + hits - strikeouts - home_runs), "BABIP", "rate"
    )
    strikeout_rate = _stat(strikeouts / plate_appearances, "strikeout rate", "percent", "K%")
    walk_rate = _stat(walks / plate_appearances, "walk rate", "percent", "BB%")
    home_run_rate = _stat(home_runs / plate_appearances, "home run rate", "percent", "HR%")


class Seasonal(Namespace[R]):
    """The name, league, years and games that every kind of season has."""

    __slots__ = ()

    name = _label("name")
    league = _label("league")
    season = _Label[int](column_node("year"), None, "season")
    year = _count("year")
    first_year = _Stat(AsWritten((column_node("year"),)), None, "first year")
    last_year = _count("last_year")
    games = _count("games", "G")


class Player(Seasonal[R]):
    """The labels and honours that batters and pitchers share."""

    __slots__ = ()

    player = _label("player_id", "player")
    team = _label("team")
    franchise = _label("franchise")
    main_team = _label("main_team")
    main_league = _label("main_league")
    age = _count("age")
    birth_year = _count("birth_year")
    bats = _optional_label("bats")
    throws = _optional_label("throws")
    bbref_id = _optional_label("bbref_id")
    retro_id = _optional_label("retro_id")
    mlbam_id = _Label[int | None](column_node("mlbam_id"), None, "mlbam id")
    fangraphs_id = _Label[int | None](column_node("fangraphs_id"), None, "fangraphs id")
    salary = _count("salary")
    all_star = _condition("all_star", "all-star")
    in_hall_of_fame = _condition("in_hall_of_fame", "in the Hall of Fame")
    qualified = _condition("qualified")


_INNINGS = column("outs_pitched") / 3


def _per_nine(count: Stat[object], name: str) -> _Stat:
    """Return a count for each nine innings, which are 27 outs."""
    return _stat(27 * count / column("outs_pitched"), name, "decimal")


def _whip(walks: Stat[object]) -> _Stat:
    return _stat((walks + column("hits_allowed")) / _INNINGS, "WHIP", "decimal")


class Pitching(Namespace[R]):
    """The pitching stats, which pitchers and teams share."""

    __slots__ = ()

    wins = _count("wins", "W")
    losses = _count("losses", "L")
    runs_allowed = _count("runs_allowed", "RA")
    earned_runs = _count("earned_runs", "ER")
    outs_pitched = _count("outs_pitched", "outs")
    hits_allowed = _count("hits_allowed", "HA")
    home_runs_allowed = _count("home_runs_allowed", "HRA")
    complete_games = _count("complete_games", "CG")
    shutouts = _count("shutouts", "SHO")

    win_percentage = _stat(wins / (wins + losses), "win percentage", "rate", "W%")
    innings = _stat(_INNINGS, "innings", "innings", "IP")
    era = _per_nine(earned_runs, "ERA")
    fip = _stat(column("fip_points") / _INNINGS, "FIP", "decimal")
    home_runs_per_nine = _per_nine(home_runs_allowed, "HR/9")


_GAMES_SCORED = column("games_scored")
_RUNS_POWER = column("runs") ** PYTHAGOREAN_EXPONENT
_RUNS_ALLOWED_POWER = column("runs_allowed") ** PYTHAGOREAN_EXPONENT


class Club(Seasonal[R], Hitting[R], Pitching[R]):
    """The stats of a team, over a season or in one game."""

    __slots__ = ()

    franchise = _label("franchise")
    team_id = _label("team_id", "team")
    division = _optional_label("division")
    walks_allowed = _count("walks_allowed", "BBA")
    strikeouts_pitched = _count("strikeouts_pitched", "SOA")
    errors = _count("errors", "E")
    attendance = _count("attendance")
    park_factor = _count("park_factor")
    payroll = _count("payroll")
    made_playoffs = _condition("made_playoffs")
    won_division = _condition("won_division")
    won_pennant = _condition("won_pennant")
    won_world_series = _condition("won_world_series", "won World Series")

    runs_per_game = _stat(column("runs") / _GAMES_SCORED, "runs per game", "decimal", "R/G")
    runs_allowed_per_game = _stat(
        column("runs_allowed") / _GAMES_SCORED, "runs allowed per game", "decimal", "RA/G"
    )
    run_differential = _stat(
        column("runs") - column("runs_allowed"), "run differential", heading="RD"
    )
    pythagorean = _stat(_RUNS_POWER / (_RUNS_POWER + _RUNS_ALLOWED_POWER), "Pythagorean", "rate")
    whip = _whip(walks_allowed)
    walks_per_nine = _per_nine(walks_allowed, "BB/9")
    strikeouts_per_nine = _per_nine(strikeouts_pitched, "K/9")

    def per_game(self, stat: Stat[R]) -> Stat[R]:
        """Return a stat for a team's count per game, by which long and short seasons compare.

        The count is divided by the games that it was counted over. In the default leagues, those
        are all of the team's games. A Negro-league team's counts come from its games that have box
        scores, so they are divided by those. Wins, losses and games are always divided by `games`.

        Args:
            stat: A count, such as `Team.home_runs`. A rate would be divided too, which means
                nothing.

        Examples:
            >>> homers = Team.per_game(Team.home_runs)
            >>> round(homers(teams(2020).find("Dodgers")[0]), 2)
            1.97
        """
        is_from_standings = stat in (self.wins, self.losses, self.games)
        rate = stat / (self.games if is_from_standings else _GAMES_SCORED)
        return evolve(rate.named(f"{stat.name} per game"), style="decimal")


class TeamStats(Club[R]):
    """The stats of a team's season, such as `Team.wins` and `Team.ops`.

    They apply to the tables of `teams`, and to those of `team_games`. Each is a `Stat` (a number),
    a `Label` (a category, such as `Team.league`) or a `Condition` (true or false, such as
    `Team.made_playoffs`). Give one to a table's method or to `fit`, or call it on a record or a
    table for its values. Arithmetic on stats makes new stats.

    `Team.year` is the year as a number, and `Team.season` is the year as a label, for grouping or
    for a model's term with a level for each year. At the prompt, `:browse Team` lists the stats,
    and `:doc Team.slg` gives one's meaning and formula.

    Examples:
        >>> teams(2014).top(1, Team.run_differential).labels
        ('2014 Oakland Athletics',)
        >>> round(Team.ops(teams(1927).find("Yankees")[0]), 3)
        0.872
    """

    __slots__ = ()


class TeamGameStats(Club[R]):
    """The stats of one team in one game, such as `TeamGames.won` and `TeamGames.at_home`.

    They apply to the tables of `team_games`. `TeamGames` has all the stats of `Team`, and also
    `date`, `game_number`, `season_name`, `opponent`, `at_home`, `won`, `starter`, `starter_id`,
    `umpire`, `park` and `game_id`. `won` is unknown for a tie, and `at_home` at a neutral site.

    Examples:
        >>> rows = {"on": ["2026-04-01"], "at": ["Owls"], "v": ["Elks"], "r": [5], "ra": [3]}
        >>> sides = {"home": "at", "visitor": "v", "home_runs": "r", "visitor_runs": "ra"}
        >>> games = games_of(rows, date="on", **sides)
        >>> TeamGames.opponent(team_games(games).where(TeamGames.won))
        ('Elks',)
    """

    __slots__ = ()

    date = _Date(column_node("date"), None, "date")
    game_number = _count("game_number")
    season_name = _optional_label("season_name")
    opponent = _label("opponent")
    at_home = _condition("at_home")
    starter = _optional_label("starter")
    starter_id = _optional_label("starter_id")
    umpire = _optional_label("umpire")
    park = _optional_label("park")
    game_id = _optional_label("game_id")
    # A tie is neither won nor lost, and nor is a total of several games.
    won = _Condition(
        (when((column("wins") + column("losses")).eq(1), column("wins"), None) > 0)._node,
        None,
        "won",
    )


_RELATIVE_OBP = column("times_on_base") / column("par_times_on_base")
_RELATIVE_SLG = _TOTAL_BASES / column("par_total_bases")


class BatterStats(Player[R], Hitting[R]):
    """The stats of a batter's season, such as `Batter.home_runs` and `Batter.woba`.

    They apply to the tables of `batters` and `projected_batters`, and are used as those of `Team`
    are. A rate is a formula of counts, so it is right for a traded season or a career too. Group by
    `Batter.player`, which is an id, since two players may share a name.

    At the prompt, `:browse Batter` lists the stats, and `:doc Batter.woba` gives one's meaning and
    formula.

    Examples:
        >>> best = batters(2024).where(Batter.qualified).top(1, Batter.woba)[0]
        >>> best.name, round(Batter.woba(best), 3)
        ('Aaron Judge', 0.476)
    """

    __slots__ = ()

    runs_batted_in = _count("runs_batted_in", "RBI")
    grounded_into_double_plays = _count("grounded_into_double_plays", "GIDP")
    position = _optional_label("position")

    ops_plus = _stat(100 * (_RELATIVE_OBP + _RELATIVE_SLG - 1), "OPS+", "whole")
    wrc_plus = _stat(100 * column("runs_created") / column("par_runs_created"), "wRC+", "whole")


class PitcherStats(Player[R], Pitching[R]):
    """The stats of a pitcher's season, such as `Pitcher.strikeouts` and `Pitcher.era`.

    They apply to the tables of `pitchers` and `projected_pitchers`, and are used as those of `Team`
    are. `Pitcher.walks` and `Pitcher.strikeouts` are of the batters whom he faced.
    `Pitcher.innings` is a true number, so 6⅔ is computed and compared as 6.667, though a table
    prints it as 6.2.

    At the prompt, `:browse Pitcher` lists the stats, and `:doc Pitcher.fip` gives one's meaning and
    formula.

    Examples:
        >>> best = pitchers(2000).where(Pitcher.qualified).bottom(1, Pitcher.era)[0]
        >>> best.name, round(Pitcher.era(best), 2)
        ('Pedro Martinez', 1.74)
    """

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
    babip = _stat(
        (column("hits_allowed") - column("home_runs_allowed")) / column("balls_in_play"),
        "BABIP",
        "rate",
    )
    era_plus = _stat(100 * column("par_earned_runs") / column("earned_runs"), "ERA+", "whole")
    era_minus = _stat(100 * column("earned_runs") / column("par_earned_runs"), "ERA-", "whole")


class SideStats(Hitting[R]):
    """The stats of one team in a `Game`."""

    __slots__ = ()

    team = _label("team")
    league = _label("league")
    earned_runs = _count("earned_runs", "ER")
    errors = _count("errors", "E")
    starter = _optional_label("starter")
    starter_id = _optional_label("starter_id")
    lineup = _optional_label("lineup")


class GameStats(Namespace[R]):
    """The stats of a game, such as `Games.date` and `Games.winner`.

    They apply to the tables of `games_of` and `read_game_log`. Each team's stats are under
    `Games.home` and `Games.visitor`, as in `Games.home.runs` or `Games.visitor.ops`. For a question
    about teams, whether at home or away, `team_games` and `TeamGames` are usually easier.

    Examples:
        >>> rows = {"on": ["2026-04-01"], "at": ["Owls"], "v": ["Elks"], "r": [5], "ra": [3]}
        >>> sides = {"home": "at", "visitor": "v", "home_runs": "r", "visitor_runs": "ra"}
        >>> games = games_of(rows, date="on", **sides)
        >>> margin = Games.home.runs - Games.visitor.runs
        >>> margin(games[0])
        2.0
    """

    __slots__ = ()

    home = SideStats(Game, "home.")
    visitor = SideStats(Game, "visitor.")
    date = _Date(column_node("date"), None, "date")
    year = _count("year")
    month = _count("month")
    season = _optional_label("season")
    number = _count("number")
    attendance = _count("attendance")
    minutes = _count("minutes")
    outs = _count("outs")
    winner = _optional_label("winner")
    day_night = _optional_label("day_night", "day or night")
    umpire = _optional_label("umpire")
    park = _optional_label("park")
    neutral_site = _condition("neutral_site")


Team = TeamStats(TeamSeason)
Batter = BatterStats(BatterSeason)
Pitcher = PitcherStats(PitcherSeason)
Games = GameStats(Game)
TeamGames = TeamGameStats(TeamGame)


def _register_formulas(*namespaces: Namespace[Any]) -> None:
    """Tell a record its stats, so that their headings work as names, and no column takes one's."""
    terms = (term for namespace in namespaces for term in namespace._terms().values())
    record = namespaces[0]._subject
    record._formulas = FrozenMapping({term.name: term._node for term in terms})
    record._unrecorded = FrozenMapping(UNRECORDED_ADVICE)
    record._stats = FrozenMapping(
        toolz.merge(each._terms_by_heading() for each in namespaces[::-1])
    )


_register_formulas(Team)
_register_formulas(TeamGames)
_register_formulas(Batter)
_register_formulas(Pitcher)
_register_formulas(Games, Games.home, Games.visitor)
