"""The usual headings of the columns that hold a row's name, id, year or innings.

Each tuple holds normalised names, in order of preference.
"""

import re
from collections.abc import Sequence

from frozenrope.tables.rows.column_names import among, normalised_name
from frozenrope.tables.rows.names import Names
from frozenrope.tables.rows.roles import Roles

PLAYER_HEADINGS = (
    "name",
    "player",
    "player_name",
    "player name",
    "playername",
    "full_name",
    "fullname",
    "last_name, first_name",
)

TEAM_HEADINGS = ("team", "tm", "team_name", "team name", "teamid", "club")

# The headings of a column that holds a person's id.
PERSON_ID_HEADINGS = (
    "player_id",
    "playerid",
    "player-additional",
    "name-additional",
    "-9999",
    "bbref_id",
    "mlbamid",
    "mlb_id",
    "idfg",
)

# The headings of a column that holds any id.
ID_HEADINGS = (*PERSON_ID_HEADINGS, "team_id", "id")

# The headings of a column that holds the year.
YEARS = ("year", "season", "yearid", "year_id", "yr", "game_year")

# A word for innings in English, Spanish, Korean, Japanese or Chinese, at the end of a heading. It
# may be followed by a word such as "pitched" or "total", by a year, or by a suffix that tells
# repeated columns apart.
INNINGS_HEADING = re.compile(
    r"(^|[^a-z/])(ips?|inns?|innings|entradas|episodios|이닝|(投球)?(回数?|イニング|局[数數]))"
    r"([ _.]?\(?(pitched|thrown|caught|played|p|total|season|career|lanzad[ao]s|[xy]|\d{4})\)?"
    r"|[ _.]?\(\d\)|\.\d)?$"
)
ABBREVIATING_STOP = re.compile(r"(?<=\b[A-Za-z])\.(?=[A-Za-z]\b)|\.(?= |$)")  # as in I.P. and Inn.
RATE_HEADING = re.compile(r"(?i)per|/|avg|average|mean")
CAMEL_CASE_BOUNDARY = re.compile(r"(?<=[a-z])(?=[A-Z])")


def infer_roles(names: Sequence[str], rule: Names) -> Roles:
    """Return the roles that these column names suggest, with `rule` for matching people's names."""
    return Roles(
        name=next(iter(naming_columns(names)), None),
        names=rule,
        ids=tuple(among(ID_HEADINGS, names)),
        person=next(iter(among(PERSON_ID_HEADINGS, names)), None),
        year=next(iter(among(YEARS, names)), None),
    )


def naming_columns(names: Sequence[str]) -> list[str]:
    """Return the columns that are headed as a player's or a team's name, best first."""
    return among(PLAYER_HEADINGS + TEAM_HEADINGS, names)


def is_innings(name: str) -> bool:
    """Return whether a heading names a count of innings, and not a rate such as "Runs per Inn"."""
    words = normalised_name(CAMEL_CASE_BOUNDARY.sub("_", ABBREVIATING_STOP.sub("", name)))
    return bool(INNINGS_HEADING.search(words)) and not RATE_HEADING.search(name)
