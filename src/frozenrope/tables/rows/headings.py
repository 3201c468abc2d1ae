"""The usual names of the columns that say whose a row is, or that hold innings."""

import re
from collections.abc import Sequence

from frozenrope.tables.rows.cells import among, normalised_name
from frozenrope.tables.rows.names import Names
from frozenrope.tables.rows.rowset import YEARS, Roles

PLAYER_HEADINGS = (
    *("name", "player", "player_name", "player name", "playername", "full_name", "fullname"),
    "last_name, first_name",
)


TEAM_HEADINGS = ("team", "tm", "team_name", "team name", "teamid", "club")


PERSONS = (
    *("player_id", "playerid", "player-additional", "name-additional", "-9999", "bbref_id"),
    *("mlbamid", "mlb_id", "idfg"),
)


IDS = (*PERSONS, "team_id", "id")


def roles_of(names: Sequence[str], rule: Names) -> Roles:
    return Roles(
        names=rule,
        name=next(iter(naming_columns(names)), None),
        ids=tuple(among(IDS, names)),
        person=next(iter(among(PERSONS, names)), None),
        year=next(iter(among(YEARS, names)), None),
    )


def naming_columns(names: Sequence[str]) -> list[str]:
    """The columns whose names say that they tell whose row it is, best first."""
    return among(PLAYER_HEADINGS + TEAM_HEADINGS, names)


INNINGS = re.compile(
    r"(^|[^a-z/])(ip|inn|inns|innings|entradas|episodios|이닝|(投球)?(回数?|イニング|局[数數]))"
    r"([ _.]?(pitched|lanzad[ao]s|\(\d\)|[xy]|\d{4})|\.\d)?$"
)


def is_innings(name: str) -> bool:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name)
    return bool(INNINGS.search(normalised_name(spaced))) and not re.search(
        r"(?i)per|/|avg|average|mean", name
    )
