"""Frozen records of seasons and games. What is not known is None.

A field is a count that adds up unless it says otherwise, so a career is a sum of seasons.
"""

import datetime
from collections.abc import Iterator
from operator import attrgetter
from typing import TYPE_CHECKING, Annotated, ClassVar

from attrs import Factory, field, frozen

from frozenrope.baseball.schema.fields import Field
from frozenrope.core import FrozenropeError

# The leagues whose records are complete, which are the ones that a query gives by default.
COMPLETE_LEAGUES = ("NA", "NL", "AA", "UA", "PL", "AL", "FL")
# The two sides of a `Game`.
SIDES = ("home", "visitor")

SAME = Field(sums="same")
JOINED = Field(sums="joined")
NEEDS_BATTERS_PARK = Field(needs=("Teams.BPF",))
NEEDS_PITCHERS_PARK = Field(needs=("Teams.PPF",))

# The numerators of OBP, wOBA and FIP are worked out from these counts, and stored in the record.
BATTING_INPUTS = (
    *("at_bats", "hits", "doubles", "triples", "home_runs", "walks", "intentional_walks"),
    *("hit_by_pitch", "sacrifice_hits", "sacrifice_flies"),
)
PITCHING_INPUTS = ("outs_pitched", "home_runs_allowed")


@frozen(kw_only=True, repr=False)
class Counted:
    """A record that refuses to be copied with other counts, since its rates would not follow.

    `_counts` remembers the counts that the record was made with. `attrs.evolve` passes it on to a
    copy, whose constructor can then see whether any of them has been changed.
    """

    _counts: tuple[int | None, ...] | None = field(default=None, eq=False, repr=False)

    _rate_inputs: ClassVar[tuple[str, ...]] = BATTING_INPUTS
    _chief_fields: ClassVar[tuple[str, ...]] = ()  # those that print

    def __attrs_post_init__(self) -> None:
        counts = attrgetter(*self._rate_inputs)(self)
        if tuple(self._counts or counts) != counts:
            raise FrozenropeError(
                f"A {type(self).__name__}'s counts can't be changed, because its OBP, wOBA and FIP "
                "would not be updated to match. To predict at other values, give the model {stat: "
                "value}."
            )
        object.__setattr__(self, "_counts", counts)

    if not TYPE_CHECKING:  # or mypy would accept any name

        def __getattr__(self, name: str) -> object:
            """Return `_counts` for a table's record, which was made without the constructor."""
            if name == "_counts":
                return attrgetter(*self._rate_inputs)(self)
            stat = getattr(type(self), "_stats", {}).get(name.replace("_", " "))
            if stat is None:
                return self.__getattribute__(name)
            field = getattr(stat._node, "name", None)
            advice = (
                f"Did you mean {field!r}?"
                if field
                else "It is a stat, so call it on the record, as in Batter.avg(record)."
            )
            raise AttributeError(f"A {type(self).__name__} has no field {name!r}. {advice}")

    def __repr__(self) -> str:
        """Return whose season it is, and its chief counts. `attrs.asdict` gives every field."""
        cells = (f"{name}={getattr(self, name)!r}" for name in self._shown_fields())
        return f"{type(self).__name__}({', '.join([*cells, '...'])})"

    def _shown_fields(self) -> Iterator[str]:
        for name in self._chief_fields:
            yield name
            if name == "year" and getattr(self, name) != getattr(self, "last_year", None):
                yield "last_year"


@frozen(kw_only=True, repr=False)
class Batting(Counted):
    """What a batter or a team did at the plate."""

    runs: Annotated[int | None, Field("R")]
    at_bats: Annotated[int | None, Field("AB")] = None
    hits: Annotated[int | None, Field("H")] = None
    doubles: Annotated[int | None, Field("2B")] = None
    triples: Annotated[int | None, Field("3B")] = None
    home_runs: Annotated[int | None, Field("HR")] = None
    walks: Annotated[int | None, Field("BB")] = None
    intentional_walks: Annotated[int | None, Field("IBB")] = None
    strikeouts: Annotated[int | None, Field("SO")] = None
    hit_by_pitch: Annotated[int | None, Field("HBP")] = None
    sacrifice_hits: Annotated[int | None, Field("SH")] = None
    sacrifice_flies: Annotated[int | None, Field("SF")] = None
    stolen_bases: Annotated[int | None, Field("SB")] = None
    caught_stealing: Annotated[int | None, Field("CS")] = None
    # The rest follow from those by the rules and weights of their season: see lahman/counts.py.
    plate_appearances: int | None = None
    times_on_base: int | None = None
    on_base_chances: int | None = None
    woba_points: float | None = None
    woba_chances: int | None = None


@frozen(kw_only=True, repr=False)
class TeamSeason(Batting):
    """A team's season, or a total of its seasons from `year` to `last_year`.

    These are the rows of `teams`. The fields are counts and labels, and one that is not known is
    `None`. A rate is not a field but a stat in `Team`, which you call on the record.

    To make one for your own league, give `name`, `year`, `games`, `wins`, `losses` and `runs`. The
    other fields may be left out.

    A record stores some figures that were worked out from its counts, such as wOBA's numerator. So
    `attrs.evolve` refuses to change a count that those depend on. To ask "what if", write a stat,
    such as `(Team.hits + 100) / Team.at_bats`.

    Examples:
        >>> mariners = teams(2001).find("Mariners")[0]
        >>> mariners.wins, round(Team.ops(mariners), 3)
        (116, 0.805)
        >>> owls = TeamSeason(name="Owls", year=2026, games=10, wins=7, losses=3, runs=61)
        >>> Team.runs_per_game(owls)
        6.1
    """

    name: Annotated[str, Field("name", "same")]
    year: Annotated[int, Field("yearID", "first")]
    last_year: Annotated[int, Field(sums="last")] = field(
        default=Factory(attrgetter("year"), takes_self=True)
    )
    league: Annotated[str, Field("lgID", "joined")] = ""
    team_id: Annotated[str, Field("teamID", "joined")] = field(
        default=Factory(attrgetter("name"), takes_self=True)
    )
    franchise: Annotated[str, Field("franchID", "joined")] = field(
        default=Factory(attrgetter("name"), takes_self=True)
    )
    games: Annotated[int, Field("G")]
    wins: Annotated[int, Field("W")]
    losses: Annotated[int, Field("L")]
    runs: int
    runs_allowed: Annotated[int | None, Field("RA")] = None
    earned_runs: Annotated[int | None, Field("ER")] = None
    outs_pitched: Annotated[int | None, Field("IPouts")] = None
    hits_allowed: Annotated[int | None, Field("HA")] = None
    home_runs_allowed: Annotated[int | None, Field("HRA")] = None
    walks_allowed: Annotated[int | None, Field("BBA")] = None
    strikeouts_pitched: Annotated[int | None, Field("SOA")] = None
    fip_points: float | None = None
    games_scored: int = field(default=Factory(attrgetter("games"), takes_self=True))
    division: Annotated[str | None, Field(sums="joined", needs=("Teams.divID",))] = None
    made_playoffs: Annotated[
        bool | None,
        Field(sums="same", needs=("Teams.DivWin", "Teams.WCWin", "Teams.LgWin", "Teams.WSWin")),
    ] = None
    won_division: Annotated[bool | None, Field(sums="same", needs=("Teams.DivWin",))] = None
    won_pennant: Annotated[bool | None, Field(sums="same", needs=("Teams.LgWin",))] = None
    won_world_series: Annotated[bool | None, Field(sums="same", needs=("Teams.WSWin",))] = None
    attendance: Annotated[int | None, Field(needs=("Teams.attendance",))] = None
    park_factor: Annotated[int | None, Field(sums="same", needs=("Teams.BPF",))] = None
    complete_games: Annotated[int | None, Field(needs=("Teams.CG",))] = None
    shutouts: Annotated[int | None, Field(needs=("Teams.SHO",))] = None
    errors: Annotated[int | None, Field(needs=("Teams.E",))] = None
    payroll: Annotated[int | None, Field(needs=("Salaries",))] = None

    _rate_inputs = (*BATTING_INPUTS, *PITCHING_INPUTS, "walks_allowed", "strikeouts_pitched")
    _chief_fields: ClassVar[tuple[str, ...]] = (
        "name",
        "year",
        "league",
        "wins",
        "losses",
        "runs",
        "runs_allowed",
    )

    def __attrs_post_init__(self) -> None:
        super().__attrs_post_init__()
        if self.league in COMPLETE_LEAGUES:  # elsewhere the runs may be of other games
            object.__setattr__(self, "games_scored", self.games)


@frozen(kw_only=True, repr=False)
class TeamGame(TeamSeason):
    """One team's part in one game, which is a `TeamSeason` of that single game.

    These are the rows of `team_games`, and their stats are in `TeamGames`.

    Examples:
        >>> rows = {"on": ["2026-04-01"], "at": ["Owls"], "v": ["Elks"], "r": [5], "ra": [3]}
        >>> sides = {"home": "at", "visitor": "v", "home_runs": "r", "visitor_runs": "ra"}
        >>> games = games_of(rows, date="on", **sides)
        >>> owls = team_games(games).where(TeamGames.at_home)[0]
        >>> owls.opponent, owls.runs, owls.wins
        ('Elks', 5, 1)
    """

    date: Annotated[datetime.date, Field(sums="first")]
    game_number: Annotated[int, Field(sums="first")]  # among its season's games in the table
    season_name: Annotated[str | None, SAME] = field(
        default=Factory(lambda game: str(game.year), takes_self=True)
    )
    opponent: Annotated[str, JOINED]
    at_home: Annotated[bool | None, SAME]
    starter: Annotated[str | None, SAME] = None
    starter_id: Annotated[str | None, SAME] = None
    umpire: Annotated[str | None, SAME] = None
    park: Annotated[str | None, SAME] = None
    game_id: Annotated[str | None, SAME] = None

    _chief_fields: ClassVar[tuple[str, ...]] = ("name", "date", "opponent", "runs", "runs_allowed")


@frozen(kw_only=True, slots=False, repr=False)  # a class can have only one base with slots
class PlayerSeason:
    """Who a batter or a pitcher is, and when and where he played."""

    name: Annotated[str, SAME]
    year: Annotated[int, Field("yearID", "first")]
    last_year: Annotated[int, Field(sums="last")]
    league: Annotated[str, Field("lgID", "joined")]
    team: Annotated[str, Field("teamID", "joined")]
    franchise: Annotated[str, JOINED] = field(default=Factory(attrgetter("team"), takes_self=True))
    player_id: Annotated[str, Field("playerID", "same")]
    age: Annotated[int | None, SAME]
    games: Annotated[int, Field("G")]
    birth_year: Annotated[int | None, SAME] = None
    bats: Annotated[str | None, Field(sums="same", needs=("People.bats",))] = None
    throws: Annotated[str | None, Field(sums="same", needs=("People.throws",))] = None
    bbref_id: Annotated[str | None, Field(sums="same", needs=("People.bbrefID",))] = None
    retro_id: Annotated[str | None, Field(sums="same", needs=("People.retroID",))] = None
    mlbam_id: Annotated[int | None, Field(sums="same", needs=("People.bbrefID",))] = None
    fangraphs_id: Annotated[int | None, Field(sums="same", needs=("People.bbrefID",))] = None
    salary: Annotated[int | None, Field(needs=("Salaries",))] = None
    all_star: Annotated[bool | None, Field(sums="any", needs=("AllstarFull",))] = None
    in_hall_of_fame: Annotated[bool | None, Field(sums="same", needs=("HallOfFame",))] = None
    qualified: Annotated[bool | None, Field(sums="season")] = None
    # In plate appearances for a batter, and in outs for a pitcher.
    needed_to_qualify: Annotated[int | None, Field(sums="season")] = None
    main_team: Annotated[str, Field(sums="most")] = field(
        default=Factory(attrgetter("team"), takes_self=True)
    )
    main_league: Annotated[str, Field(sums="most")] = field(
        default=Factory(attrgetter("league"), takes_self=True)
    )


@frozen(kw_only=True, repr=False)
class BatterSeason(Batting, PlayerSeason):
    """A batter's season with all of his teams, or one stint of it, or a total of seasons.

    These are the rows of `batters`. The fields are counts and labels, and one that is not known is
    `None`. A rate is not a field but a stat in `Batter`, which you call on the record. To ask what
    would follow from other counts, write a stat such as `(Batter.hits + 10) / Batter.at_bats`; see
    `TeamSeason` for why.

    Examples:
        >>> ruth = batters(1927).find("Babe Ruth")[0]
        >>> ruth.home_runs, round(Batter.slg(ruth), 3)
        (60, 0.772)
    """

    runs_batted_in: Annotated[int | None, Field("RBI")]
    grounded_into_double_plays: Annotated[int | None, Field("GIDP")]
    position: Annotated[str | None, Field(sums="usual", needs=("Appearances",))] = None
    # His runs created, and what an average batter would have had in his place: see par.py.
    runs_created: Annotated[float | None, NEEDS_BATTERS_PARK] = None
    par_runs_created: Annotated[float | None, NEEDS_BATTERS_PARK] = None
    par_times_on_base: Annotated[float | None, NEEDS_BATTERS_PARK] = None
    par_total_bases: Annotated[float | None, NEEDS_BATTERS_PARK] = None
    # Lahman has these for every batter.
    runs: int
    at_bats: int
    hits: int
    doubles: int
    triples: int
    home_runs: int
    walks: int
    plate_appearances: int
    times_on_base: int
    on_base_chances: int

    _chief_fields: ClassVar[tuple[str, ...]] = (
        "name",
        "year",
        "team",
        "at_bats",
        "hits",
        "home_runs",
    )


@frozen(kw_only=True, repr=False)
class PitcherSeason(Counted, PlayerSeason):
    """A pitcher's season with all of his teams, or one stint of it, or a total of seasons.

    These are the rows of `pitchers`. The fields are counts and labels, and one that is not known is
    `None`. Innings are stored as `outs_pitched`. A rate is not a field but a stat in `Pitcher`,
    which you call on the record. To ask what would follow from other counts, write a stat such as
    `9 * (Pitcher.earned_runs - 5) / Pitcher.innings`; see `TeamSeason` for why.

    Examples:
        >>> ryan = pitchers(1973).find("Nolan Ryan")[0]
        >>> ryan.strikeouts, Pitcher.innings(ryan)
        (383, 326.0)
    """

    games_started: Annotated[int, Field("GS")]
    wins: Annotated[int, Field("W")]
    losses: Annotated[int, Field("L")]
    saves: Annotated[int, Field("SV")]
    outs_pitched: Annotated[int, Field("IPouts")]
    batters_faced: Annotated[int | None, Field("BFP")]
    runs_allowed: Annotated[int, Field("R")]
    earned_runs: Annotated[int, Field("ER")]
    hits_allowed: Annotated[int, Field("H")]
    home_runs_allowed: Annotated[int | None, Field("HR")]
    walks: Annotated[int, Field("BB")]
    strikeouts: Annotated[int, Field("SO")]
    hit_batters: Annotated[int | None, Field("HBP")]
    fip_points: float | None
    complete_games: Annotated[int | None, Field(needs=("Pitching.CG",))] = None
    shutouts: Annotated[int | None, Field(needs=("Pitching.SHO",))] = None
    balls_in_play: int | None = None
    par_earned_runs: Annotated[float | None, NEEDS_PITCHERS_PARK] = None

    _rate_inputs = (*PITCHING_INPUTS, "batters_faced", "walks", "strikeouts", "hit_batters")
    _chief_fields: ClassVar[tuple[str, ...]] = (
        "name",
        "year",
        "team",
        "wins",
        "losses",
        "saves",
        "strikeouts",
    )


@frozen(kw_only=True, repr=False)
class Side(Batting):
    """One team's part in a `Game`, which has one as `home` and one as `visitor`.

    Its runs are `None` until the game is played. Its box score, starter and line-up are `None`
    unless they came from a game log. The matching stats are in `Games.home` and `Games.visitor`.

    Examples:
        >>> rows = {"on": ["2026-04-01"], "at": ["Owls"], "v": ["Elks"], "r": [5], "ra": [3]}
        >>> sides = {"home": "at", "visitor": "v", "home_runs": "r", "visitor_runs": "ra"}
        >>> games = games_of(rows, date="on", **sides)
        >>> games[0].visitor
        Side(team='Elks', runs=3, hits=None, errors=None, ...)
    """

    team: str
    league: str
    earned_runs: int | None
    putouts: int | None
    errors: int | None = None
    pitchers_used: int | None = None
    starter: str | None = None
    starter_id: str | None = None  # Retrosheet's
    lineup: str | None = None  # the starting batters' ids in order, with spaces between

    _chief_fields: ClassVar[tuple[str, ...]] = ("team", "runs", "hits", "errors")


@frozen(kw_only=True)
class Game:
    """One game, played or still to come, with a `Side` for the home team and for the visitor.

    These are the rows of `games_of` and `read_game_log`, and their stats are in `Games`. `winner`
    is `"home"` or `"visitor"`, after any forfeit. It is `None` for a tie or a game still to be
    played.

    Examples:
        >>> rows = {"on": ["2026-04-01"], "at": ["Owls"], "v": ["Elks"], "r": [5], "ra": [3]}
        >>> sides = {"home": "at", "visitor": "v", "home_runs": "r", "visitor_runs": "ra"}
        >>> games = games_of(rows, date="on", **sides)
        >>> games[0].winner, games[0].home.team
        ('home', 'Owls')
    """

    date: datetime.date
    year: int
    month: int
    visitor: Side
    home: Side
    winner: str | None
    forfeit: bool
    day_night: str | None
    park: str | None
    attendance: int | None
    minutes: int | None
    outs: int | None
    umpire: str | None = None  # behind the plate
    number: int | None = None  # 1, or 2 for the second game of a doubleheader
    season: str | None = None  # if the games were given names for their seasons
    completed: datetime.date | None = None  # the day on which a suspended game was finished
    neutral_site: bool = False  # if so, `home` is only the side that was listed first
