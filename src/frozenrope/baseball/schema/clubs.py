"""What people call a club, and which of its seasons each name or code means.

A name or a code that a club has today means its franchise's whole history. A former one, such as
"Expos", means only the years under it.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import product

import polars as pl
from attrs import frozen

from frozenrope.baseball.schema.names import words_of
from frozenrope.core import FrozenropeError, listed
from frozenrope.tables.rows import LABEL_SEPARATOR, Teams

# The codes and short names that other sites use today, each with Lahman's code for the franchise.
OTHER_SITES_NAMES = {
    "AZ": "ARI",
    "CWS": "CHW",
    "KC": "KCR",
    "SD": "SDP",
    "SF": "SFG",
    "LA": "LAD",
    "TB": "TBD",
    "TBR": "TBD",
    "WSH": "WSN",
    "ATH": "OAK",
    "CUB": "CHC",
    "KAN": "KCR",
    "LOS": "LAD",
    "SDG": "SDP",
    "SFO": "SFG",
    "TAM": "TBD",
    "Sacramento Athletics": "OAK",
    "Las Vegas Athletics": "OAK",
    "D-backs": "ARI",
    "A's": "OAK",
    "O's": "BAL",
    "Yanks": "NYY",
    "Cards": "STL",
    "Nats": "WSN",
}
# Names that schedules use in more years than Lahman does.
LINGERING_NAMES = {
    "Los Angeles Angels": "ANA",
    "Los Angeles Angels of Anaheim": "ANA",
    "Oakland Athletics": "OAK",
    "Oakland A's": "OAK",
    "Oakland": "OAK",
}
# Baseball-Reference's codes for former teams, where they are not Lahman's, each with Lahman's.
FORMER_CODES = {
    "NYG": "NY1",
    "SLB": "SLA",
    "WSH": "WS1",
    "WSA": "WS2",
    "MLN": "ML1",
    "KCA": "KC1",
    "SEP": "SE1",
}
# What fantasy leagues call some groups of positions.
POSITION_GROUPS = {"OF": ["LF", "CF", "RF"], "IF": ["1B", "2B", "3B", "SS"], "MI": ["2B", "SS"]}
# A club's nickname is the last word of its name, except for the two-word ones listed here.
PLACE_AND_NICKNAME = re.compile(
    r"(.*?) ?((?:Red|White) Sox|Blue Jays|Devil Rays|\S+)( of Anaheim)?"
)
# The columns by which a team's season is found.
CLUB_COLUMNS = ("name", "team_id", "franchise")
MAX_CHOICES_LISTED = 12  # so that the error for an ambiguous name stays readable


@frozen
class Club:
    """A club, as it was known in one year."""

    name: str
    team_id: str
    franchise: str

    @property
    def codes(self) -> set[str]:
        """Every code and short name that it has, as `_plain` writes them."""
        in_lahman = (self.name, self.team_id, self.franchise)
        return set(map(_plain, (*in_lahman, *self.other_names, *self.informal_names)))

    @property
    def other_names(self) -> list[str]:
        """The codes and short names that other sites give it."""
        return [name for name, code in OTHER_SITES_NAMES.items() if code == self.franchise]

    @property
    def place_and_nickname(self) -> tuple[str, str]:
        """The two parts of its name, such as "Boston" and "Red Sox"."""
        match = PLACE_AND_NICKNAME.fullmatch(self.name)
        return (match[1], match[2]) if match else ("", self.name)

    @property
    def informal_names(self) -> list[str]:
        """Each way to write its place before its nickname, as in "NY Yanks" or "Chi Cubs"."""
        place, nickname = self.place_and_nickname
        initials = "".join(word[0] for word in place.split()) if " " in place else place
        places = (place, initials, place[:3], self.franchise)
        return [*map(" ".join, product(places, (nickname, *self.other_names)))]


@frozen(repr=False)
class Franchises(Teams):
    """The rule for finding a club among some seasons, given the clubs that play today."""

    current: tuple[Club, ...] = ()

    def find(self, query: str, seasons: pl.DataFrame) -> pl.Series | None:
        """Return a mask of the seasons that a query means, or None if it means none of them."""
        if not {*CLUB_COLUMNS, "year"} <= {*seasons.columns}:
            return None
        for meaning in self._meanings(query, seasons):
            is_meant = seasons.select(meaning.fill_null(False)).to_series()
            if is_meant.any():
                is_meant = self._allowing_for_rivals(query, seasons, is_meant)
                _require_one_franchise(query, seasons.filter(is_meant))
                return is_meant
        return None

    def other_names(self, query: str, labels: Iterable[str]) -> list[str]:
        """Return the labels that are names or codes of the current club that a query means."""

        def franchises(name: str) -> list[str]:
            return self._by_code(name) or self._by_words(name)

        meant = franchises(query)
        return [label for label in labels if franchises(label) == meant] if len(meant) == 1 else []

    def note_on(self, column: str, code: str, rows: pl.DataFrame) -> str:
        """Return a note if a test of a column for a club's or a position's code misses rows."""
        if column == "position" and code.upper() in POSITION_GROUPS:
            return f"Test .is_in({POSITION_GROUPS[code.upper()]})."
        team_column = "team" if "team" in rows.columns else "team_id"
        if column not in (team_column, "franchise") or "franchise" not in rows.columns:
            return ""
        pairs = rows.select(team=team_column, franchise="franchise").unique(maintain_order=True)
        pairs = pairs.filter(~pl.col("team").str.contains(LABEL_SEPARATOR, literal=True))
        own_codes = pairs["franchise" if column == "franchise" else "team"]
        is_present = code in own_codes
        if is_present:
            franchises = pairs.filter(own_codes == code)["franchise"].to_list()
        else:
            franchises = self._by_code(code) or self._by_words(code)
        of_club = own_codes.filter(pairs["franchise"].is_in(franchises)).unique(maintain_order=True)
        others = [repr(other) for other in of_club if other != code]
        if not others or len(set(franchises)) > 1:
            return ""
        if is_present:
            return (
                f"That club also appears in this table as {listed(others)}; its franchise is "
                f"{franchises[0]!r}."
            )
        return (
            f"In this table that club is {listed(others)}. To find it under any name, pass "
            f"team={code!r} to teams, batters or pitchers."
        )

    def _allowing_for_rivals(
        self, query: str, seasons: pl.DataFrame, is_meant: pl.Series
    ) -> pl.Series:
        """Return the seasons that a query means, when other clubs' names also have its words.

        A nickname belongs to one club, but a city means whichever clubs played there at the time.
        So "Washington" in 1969 is the Senators, and not the Expos, who moved there later. And "New
        York" in 1950 matches each club that was named for it.
        """
        names = seasons["name"].drop_nulls().unique()
        has_words = seasons["name"].is_in([name for name in names if _has_words(name, query)])
        if not (has_words & ~is_meant).any():
            return is_meant
        own_names = seasons["name"].filter(has_words & is_meant).unique()
        has_nickname = any(_words(name)[-1] in _words(query) for name in own_names)
        return is_meant if has_nickname else has_words.fill_null(False)

    def _meanings(self, query: str, seasons: pl.DataFrame) -> Iterator[pl.Expr]:
        """Yield the tests of a season that a query may mean, from the likeliest to the least."""
        name, team_id, franchise = map(pl.col, CLUB_COLUMNS)
        names = seasons["name"].drop_nulls().unique().to_list()
        code = query.strip().upper()
        yield franchise.is_in(self._by_code(query))
        yield name.is_in([club for club in names if _plain(club) == _plain(query)])
        yield team_id.is_in([code, FORMER_CODES.get(code, code)])
        yield franchise == code
        yield franchise.is_in(self._by_words(query))
        yield name.is_in([club for club in names if _has_words(club, query)])

    def _by_code(self, query: str) -> list[str]:
        return [club.franchise for club in self.current if _plain(query) in club.codes]

    def _by_words(self, query: str) -> list[str]:
        return [club.franchise for club in self.current if _has_words(club.name, query)]


def _words(name: str) -> list[str]:
    return [word for word in words_of(name) if word != "the"]


def _plain(name: str) -> str:
    """Return a name without case, spaces or stops."""
    return "".join(_words(name))


def _has_words(name: str, query: str) -> bool:
    return bool(_words(query)) and {*_words(query)} <= {*_words(name)}


def _require_one_franchise(query: str, seasons: pl.DataFrame) -> None:
    """Raise an error that lists the choices, if these seasons are of several franchises."""
    by_franchise = seasons.partition_by("franchise")
    if len(by_franchise) == 1:
        return

    def describe(history: pl.DataFrame) -> str:
        name, code = history.sort("year").select("name", "team_id").row(-1)
        years = "-".join(map(str, dict.fromkeys(history["year"].sort()[[0, -1]])))
        return f"{name} ({code}, {years})"

    choices = listed(map(describe, by_franchise), most=MAX_CHOICES_LISTED)
    raise FrozenropeError(
        f"{query!r} could be {choices}; give a fuller name, a code, or fewer years."
    )
