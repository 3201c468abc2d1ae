"""What a table's columns mean to the verbs: which name a row, which order it, and which add up."""

from collections.abc import Hashable, Mapping
from typing import Literal, NamedTuple, TypeAlias

import polars as pl
from attrs import evolve, field, frozen

from frozenrope.numeric import Indices
from frozenrope.tables.rows.cells import LABEL_SEPARATOR
from frozenrope.tables.rows.names import Names, Teams

# How `total_by` combines a column's values in several rows into one:
#
#   count    their sum
#   first    the least
#   last     the greatest
#   any      whether any is true
#   same     the value that they all share, or else unknown
#   season   as for "same", but unknown unless the rows also share a year
#   usual    as for "same", but where one person's rows differ, what `Roles.usual` says
#   most     the value that has the most weight among the rows' parts
#   joined   all the different labels, joined as in OAK/BOS
Rule: TypeAlias = Literal[
    "count", "first", "last", "any", "same", "season", "usual", "most", "joined"
]

# Stands in `Roles.spans` for the column of last years, once only the first year has been selected.
DROPPED_COLUMN = "\x00gone"


class Qualifying(NamedTuple):
    """The columns that say whether a row has enough playing time to qualify for a title."""

    flag: str  # whether the count reaches the minimum
    playing_time: str
    minimum: str
    for_seasons: str  # the flag as a condition that can be pasted
    for_careers: str  # the condition to use instead on totals of several years
    # Whether the rows are lines of qualified seasons, of which some are too short to qualify.
    has_short_lines: bool = False


@frozen
class UsualLabel:
    """The rule for a label of one person's total, where his rows differ in it.

    This one knows nothing, and `baseball` has one for positions.
    """

    def of_groups(self, rows: pl.DataFrame, groups: Indices) -> pl.DataFrame:
        """Return the groups whose label is known, in a column of numbers and a column of labels."""
        return pl.DataFrame(schema={"group": pl.Int64, "label": pl.String})


@frozen
class Roles:
    """The columns that have a special meaning. Whoever makes a table says which they are."""

    # Whose row it is.
    name: str | None = None  # the column of names
    names: Names = field(factory=Names)  # the rule by which names are searched and matched
    ids: tuple[str, ...] = ()  # the columns of ids. The first tells apart two rows of one name
    person: str | None = None  # the id that tells apart two people of one name
    identity: str | None = None  # the id that stays the same from one year to the next
    event: str | None = None  # the id that the two sides of one game share
    namesakes: tuple[str, ...] = ()  # the names that two people share, once their ids are dropped

    # Which row follows which.
    year: str | None = None
    series: tuple[str, ...] | None = None  # the default `by` of a lag
    order: str | None = None  # the default `order` of a lag
    # If that order only counts a series' rows, as a team's game number does, the column with each
    # of whose values it starts again.
    order_restarts: str | None = None
    weight: str | None = None  # how much of a year a row is, such as its games
    short_years: tuple[int, ...] = ()  # those whose totals are far smaller than other years'

    # The keys of which one row may span several values.
    places: tuple[str, ...] = ()  # labels such as the team, which is OAK/BOS in a traded season
    several: str = (
        LABEL_SEPARATOR  # a regular expression that finds a cell which stands for several places
    )
    places_hint: str = ""  # the advice to give when such a cell makes a key ambiguous
    teams: Teams = field(factory=Teams)  # the rule for the names and codes of teams
    spans: tuple[tuple[str, str], ...] = ()  # the columns of a row's first year and of its last

    sums: tuple[tuple[str, Rule], ...] = ()  # each column, with the rule by which it is totalled
    usual: UsualLabel = field(factory=UsualLabel)
    qualifying: Qualifying | None = None
    absent: tuple[tuple[str, str], ...] = ()  # columns that the source lacked, each with a hint
    # Conditions that mean nothing for these rows, such as a career's `qualified`, each with a hint.
    meaningless: tuple[tuple[str, str], ...] = ()
    # Columns whose blanks surprise people, each with a sentence that says why it has them.
    remarks: tuple[tuple[str, str], ...] = ()
    # Columns that were calculated from others, each with its formula (see `folds/recipes.py`).
    recipes: tuple[tuple[str, Hashable], ...] = ()
    single: "Roles | None" = None  # in a table of pairs, the roles of the rows that were paired

    @property
    def spannable_keys(self) -> tuple[str, ...]:
        """The columns of which one row may span several values: places, and first years."""
        return (*self.places, *dict(self.spans))

    def last_year_column(self, key: str) -> str | None:
        """Return the column at which a span that starts at `key` ends, or None if none starts."""
        return dict(self.spans).get(key)


def rename_roles(roles: Roles, new_names: Mapping[str, str]) -> Roles:
    """Return the roles of plain rows that have only these columns, under their new names.

    Plain rows have no default series and no rules for totals, so those roles are dropped.
    """
    return Roles(
        name=new_names.get(roles.name or ""),
        names=roles.names,
        teams=roles.teams,
        ids=tuple(new_names[name] for name in roles.ids if name in new_names),
        person=new_names.get(roles.person or ""),
        namesakes=roles.namesakes if roles.name in new_names else (),
        year=new_names.get(roles.year or ""),
        places=tuple(new_names[name] for name in roles.places if name in new_names),
        several=roles.several,
        places_hint=roles.places_hint,
        spans=tuple(
            (new_names[first_year], new_names.get(last_year, DROPPED_COLUMN))
            for first_year, last_year in roles.spans
            if first_year in new_names
        ),
    )


def merge_spannable_keys(roles: Roles, other: Roles) -> Roles:
    """Return `roles` with the places and spans of `other` too, for rows that come from both."""
    patterns = dict.fromkeys(side.several for side in (roles, other) if side.places)
    return evolve(
        roles,
        places=tuple(dict.fromkeys(roles.places + other.places)),
        several="|".join(patterns) or roles.several,
        places_hint=roles.places_hint or other.places_hint,
        spans=tuple(dict.fromkeys(roles.spans + other.spans)),
    )
