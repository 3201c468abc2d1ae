"""`Table`, an immutable table of frozen records, and the functions that make one.

Each verb checks its arguments, passes its `RowSet` to a function in a neighbouring file, and wraps
the result with its new provenance and the columns to print. The work itself is not done here.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, Any, ClassVar, Never, SupportsIndex, TypeVar, overload

import numpy as np
import polars as pl
import toolz
from attrs import evolve, field, frozen

from frozenrope.core import (
    Block,
    FrozenMapping,
    FrozenropeError,
    Grid,
    Style,
    counted,
    listed,
    nearest,
    show,
)
from frozenrope.numeric import Vector, whole_number
from frozenrope.tables.expressions import (
    Scope,
    column_names,
    column_node,
    key_frame,
    literal_column,
)
from frozenrope.tables.folds import Count, DistinctCount, lines_for_keys, shares_a_stint
from frozenrope.tables.rows import (
    ROWS,
    Cell,
    Pair,
    Provenance,
    R_co,
    Roles,
    Row,
    RowSet,
    Selection,
    SetAside,
    Subject,
    among,
    as_labels,
    concat_rows,
    grouping_of,
    hash_of_rows,
    normalised_name,
    numbered,
    require_alike_percentages,
    same_rows,
)
from frozenrope.tables.stats import (
    Condition,
    ConditionLike,
    Dates,
    DateStat,
    Fold,
    Held,
    Keys,
    Label,
    NumberLike,
    Quantity,
    Record,
    Source,
    Stat,
    Term,
    TermLike,
    column,
    terms_of,
    to_condition,
)
from frozenrope.tables.verbs.arguments import checked_terms, join_terms, uncross
from frozenrope.tables.verbs.columns import (
    add_terms,
    distinct_column_terms,
    select_terms,
    stored_column,
)
from frozenrope.tables.verbs.describing import describe_columns
from frozenrope.tables.verbs.exporting import to_pandas_frame
from frozenrope.tables.verbs.finding import find_positions, traded_season_notes
from frozenrope.tables.verbs.joins import (
    append_columns,
    encode_keys,
    inner_matches,
    lookup_matches,
    missed_lookup_notes,
    unmatched_rows,
)
from frozenrope.tables.verbs.pairing import pair_consecutive_years
from frozenrope.tables.verbs.printing import MAX_ROWS_SHOWN, format_rows, hidden_rows_notes
from frozenrope.tables.verbs.reshape import pivot_longer, pivot_wider
from frozenrope.tables.verbs.selection import (
    PARTIAL_LINES_NOTE,
    broken_order_notes,
    compared_stats,
    filter_rows,
    partial_line_notes,
    sort_rows,
    top_rows,
)
from frozenrope.tables.verbs.summaries import key_columns, name_keyword_folds, run_folds
from frozenrope.tables.verbs.totals import total_rows
from frozenrope.tables.verbs.typed import convert_to_record

if TYPE_CHECKING:
    import pandas as pd

R = TypeVar("R")
S = TypeVar("S")
K = TypeVar("K")
D = TypeVar("D", bound=Record)

# So many leading columns say whose a row is, such as its year and name. They still print when the
# screen is narrow, and when the rows are paired.
IDENTIFYING_COLUMNS = 2

# A table of pairs prints each rate twice, so it has room for only its last few.
MAX_PAIRED_RATES = 3


@frozen(eq=False, repr=False)
class Table(Held[R_co]):
    """An immutable table of frozen records. Every method gives a new table.

    `teams`, `batters` and `pitchers` give the bundled tables, and `read_table`, `from_frame` and
    `from_records` make one from your own data. Most methods are also functions, for a `pipe`.
    Wherever a method takes a stat or a key, it also takes a column's name, or a pure function of a
    record (see `stat`). In a bundled table, a stat's printed heading, such as `"HR"` or `"OPS"`,
    works as a name too. In Jupyter, a table shows as HTML.

    **Operators**

    - `table[0]` is a record, and `table[:5]` is a table of the first five rows. `len(table)` counts
      the rows, and a `for` loop gives the records.
    - `table[Team.ops]` and `table["wins"]` are read-only arrays of floats, with a number for each
      row. So `summary["count"][0]` is one number from a summary.
    - `a + b` puts two tables of one kind end to end, as `stack` does.
    - `a == b` is true if two tables would give the same answers, and such tables hash alike. Their
      cells are compared, and so are a traded season's stints and the formula of a stored window
      function. Titles and notes are not.

    **Unknown values**

    A value that is not known is `None` in a record, NaN in an array, and a dash in print. It is
    never counted as 0.

    **Traded players**

    A traded player's season is one row, with a `team` such as `BOS/OAK`. His time with each team is
    a *stint*. The table remembers the stints, and uses them whenever you ask about a team, a
    franchise or a league:

    - Choosing rows by team gives each player's *line* for that team, which counts only his games
      there. That goes for `where`, `group_by`, and `top` or `bottom` with `per`.
    - A sum of counts by team credits each stint to its own team. That goes for `total`, `pooled`
      and `total_by`. `count()` counts a season once in each group in which it has a stint.
    - Anything that needs one team for a whole row is refused if the row has several. That includes
      a model's term, a window function's key, a join's key and an average by team. Load the table
      with `stints=True`, which gives a row for each stint, or use `main_team` or `main_league`,
      which say where he played most.
    - If both tables of a `join` or a `lookup` have stints, only the first table's are kept.

    Raises:
        IndexError: If there is no row at the position in brackets.

    Examples:
        >>> table = teams(2024)
        >>> len(table), table[0].name, table[0].wins
        (30, 'Arizona Diamondbacks', 89)
        >>> table[:3][Team.wins]
        array([89., 89., 91.])
    """

    # The terms that this kind of record prints. If there are none, every column prints.
    _default_columns: tuple[Term[Never], ...] = ()
    # Further terms to print, such as the stat that the rows were sorted by, each with its style.
    _featured: tuple[Term[Never], ...] = ()
    # The terms that print in place of the default ones, once rows are totals of several years.
    _career_columns: tuple[Term[Never], ...] = field(default=(), kw_only=True)

    _advice: ClassVar[Mapping[str, str]] = {
        "head": "For the first rows, write table[:5]; for the best, table.top(5, stat).",
        "tail": "For the last rows, write table[-5:]; for the worst, table.bottom(5, stat).",
        **dict.fromkeys(
            ["count_by", "value_counts"],
            "To count by a key, write table.summarise(count(), by=key).",
        ),
        **dict.fromkeys(["count", "shape", "size"], "For the number of rows, write len(table)."),
        **dict.fromkeys(
            ["save", "export", "write", "to_csv", "write_csv", "to_excel", "to_parquet"],
            "To save a table, write write_table(table, 'name.csv').",
        ),
        **dict.fromkeys(
            ["to_markdown", "to_html", "to_string", "show"],
            "For every row as it prints, write write_table(table, 'name.md'), or 'name.html'.",
        ),
        **dict.fromkeys(
            ["sum", "total", "mean", "average", "max", "min"],
            "Ask a stat for that, as in Batter.hits.total()(table) or Batter.avg.pooled()(table).",
        ),
        "plot": "To draw a table, write scatter(x, y, table) or lines(x, y, table).",
    }

    @property
    def _subject(self) -> Subject:
        """The type of the rows' records."""
        return self._rows.kind.subject

    @property
    def columns(self) -> tuple[str, ...]:
        """The names of the columns that the table holds, in order.

        A bundled table holds counts, and works out its rates when they are asked for. So it has
        more columns than it prints, and rates such as OPS are not among them.

        Examples:
            >>> teams(2024).select(Team.name, Team.ops).columns
            ('name', 'OPS')
        """
        return self._rows.names

    @property
    def labels(self) -> tuple[str, ...]:
        """What each row is called in notes, errors and charts, such as "2014 Colorado Rockies".

        A row that has no name is called by its number.

        Examples:
            >>> teams(2024).top(2, Team.wins).labels
            ('2024 Los Angeles Dodgers', '2024 Philadelphia Phillies')
        """
        return tuple(self._rows.kind.label(self._rows).to_list())

    @property
    def notes(self) -> tuple[str, ...]:
        """All the notes on how the table was made, oldest first. Only the latest few print.

        A note tells you something that could change how you read the table, such as how many rows a
        step left out because a value was unknown.

        Examples:
            >>> from_frame({"R": [755, None, 535]}).where(column("R") > 700).notes
            ("Left out 1 row that can't be tested for R > 700, since a value is unknown.",)
        """
        return self._provenance.notes

    @property
    def set_aside(self) -> tuple[SetAside, ...]:
        """Everything that was left out in loading, reading or joining the table, with the reason.

        Rows that you filtered out yourself, as with `where`, are not listed.

        Examples:
            >>> rows = {"Tm": ["COL", "DET", "League Average"], "R": [755, 757, 659]}
            >>> from_frame(rows).set_aside
            (SetAside(label='League Average', reason='a total or an average'),)
        """
        return self._provenance.set_aside

    @property
    def frame(self) -> pl.DataFrame:
        """A copy of the cells as a Polars frame, which is the same as `to_polars` gives.

        Examples:
            >>> teams(2024).select(Team.name, Team.ops).frame.shape
            (30, 2)
        """
        return self._rows.frame.clone()

    def __len__(self) -> int:
        return self._rows.height

    def __iter__(self) -> Iterator[R_co]:
        return self._rows.records()

    def __eq__(self, other: object) -> bool:
        """Return whether two tables give the same answers, whatever their titles and notes."""
        return isinstance(other, Table) and same_rows(self._rows, other._rows)

    def __hash__(self) -> int:
        return hash_of_rows(self._rows)

    @overload
    def __getitem__(self, at: int) -> R_co: ...
    @overload
    def __getitem__(self, at: slice) -> Table[R_co]: ...
    @overload
    def __getitem__(self, at: Stat[R_co] | str) -> Vector: ...
    def __getitem__(self, at: int | slice | Quantity[R_co] | str) -> R_co | Table[R_co] | Vector:
        """Return a record by position, a slice of the rows, or a stat's or a column's numbers."""
        if isinstance(at, Quantity | str) and not isinstance(at, Condition):
            return self._term(at)._evaluate_table(self)
        if not isinstance(at, slice | SupportsIndex):
            raise FrozenropeError(
                "A table takes a position, a slice, a stat or a name in brackets; "
                "for a condition use .where, and for labels or several columns .select."
            )
        if isinstance(at, slice):
            return self._after_step(self._rows.take(at), "a slice")
        if not -len(self) <= at < len(self):
            raise IndexError(f"There is no row {at} in a table of {counted(len(self), 'row')}.")
        return next(iter(self._take(np.array([at % len(self)]))))

    def where(self, condition: ConditionLike[R_co]) -> Table[R_co]:
        """Return the rows that meet a condition.

        A row on which the condition is unknown is left out, and a note counts such rows. If the
        condition looks for a word that no row has, a note suggests what you may have meant. A
        window function in the condition, such as a rank, is stored as a column, so that it keeps
        the values that it had among all the rows.

        **Traded players**

        If you choose rows by team, franchise or league, a traded player's row counts only his games
        for the teams that you chose, as on a team's page in a record book. We call that row his
        line. Any other test that you add with `&` is applied to that line, and so is `qualified`. A
        window function keeps the value of his whole season, and so does any test that you stored
        with `with_columns`.

        For a league's batting title, test `qualified` together with the league, or after it. If you
        test it first, a player may qualify on his whole season but have played little in that
        league. `top` and `sort_by` then refuse to rank him by a rate.

        His line keeps the place in the table that his whole season had, so sort the rows after
        choosing the team. If the condition is a Python function, it is given his whole season,
        whose `team` is text such as "MIA/NYA".

        To keep his whole season instead, use `Batter.team.includes("NYA")`, or test `main_team` or
        `main_league`, which say where he played most.

        A column of numbers that came from `lookup` or from a function of a record is for his whole
        season, so it is unknown on a line for part of it. To avoid that, choose the rows first.

        Args:
            condition: A condition, or a function of a record that returns `True`, `False` or `None`
                for unknown.

        Raises:
            FrozenropeError: If the condition names a column that the table lacks. If it tests the
                team of a career that had several: a career is never taken apart, so choose the team
                before `total_by`.

        Examples:
            >>> teams(2024).where(Team.wins >= 95).labels
            ('2024 Los Angeles Dodgers', '2024 Philadelphia Phillies')
            >>> batters(2024).where(Batter.team.eq("NYA")).find("Chisholm")
            1 batter-season: 2024, AL and NL; where team = NYA; Chisholm
            name           year  team  age   AB  HR   AVG   OBP   SLG   OPS
            Jazz Chisholm  2024  NYA    26  176  11  .273  .325  .500  .825
            If a player was traded, only his games for the chosen teams are counted.
        """
        condition = to_condition(condition)
        rows, notes = filter_rows(self._rows, self._term(condition))
        if PARTIAL_LINES_NOTE in notes:
            notes += broken_order_notes(self._rows, rows, self._featured)
        stored_windows = (column(name) for name in rows.names[len(self.columns) :])
        table = self._after_step(rows, f"where {condition.name}", notes)
        compared = compared_stats(condition, self._subject)
        return evolve(table, featured=(*self._featured, *stored_windows))._with_featured(compared)

    def sort_by(
        self, key: Keys[R_co], *more: TermLike[R_co] | str, descending: bool = False
    ) -> Table[R_co]:
        """Return the rows in order of one key or several, lowest first.

        Rows that tie keep their order, and unknown values come last in either direction. In a
        column of text, "Week 2" comes before "Week 10". A key that is a window function, such as a
        rank, is stored as a column.

        Args:
            key: A stat, a label, a condition, a column's name or a function of a record; or a list
                of those.
            *more: Further keys, which break ties in the earlier ones.
            descending: Whether to put the highest first. It applies to every key. To reverse one
                stat alone, negate it, as in `-Team.wins`.

        Raises:
            FrozenropeError: If a column holds text that would sort wrongly, such as `Jul 1`,
                `April` or `$1.5M`. If a rate would rank a traded player's line that is too short to
                qualify among lines that do; see `where`.

        Examples:
            >>> teams(2024).sort_by(Team.league, -Team.wins)[:2].labels
            ('2024 New York Yankees', '2024 Cleveland Guardians')
        """
        terms = self._terms([*terms_of(key), *more])
        return evolve(self, rows=sort_rows(self._rows, terms, descending))._with_featured(terms)

    def top(
        self, count: int, by: NumberLike[R_co] | Dates[R_co] | str, *, per: Keys[R_co] = ()
    ) -> Table[R_co]:
        """Return the rows with the highest values of a stat, highest first.

        A row whose value or key is unknown is left out, and a note counts such rows. Of rows that
        tie, the earlier in the table comes first, and a note says if any that tied for the last
        place were cut. A window function in `by` or `per` is stored as a column.

        No minimum playing time is applied, so for the leaders in a rate, put
        `.where(Batter.qualified)` first.

        Args:
            count: How many rows to keep, in all or for each group.
            by: The stat or date to rank by. It may be a column's name or a function of a record.
            per: A key or keys, to keep `count` rows of each group. The groups come in order of
                their keys. By team or league, a traded player is ranked on his line for each.

        Raises:
            FrozenropeError: If `count` is negative, or `by` is text. If a leader in a rate would be
                a traded player's line that is too short to qualify, although his whole season did;
                see `where`.

        Examples:
            >>> batters(2024).top(2, Batter.home_runs).select(Batter.name, Batter.home_runs)
            2 rows: 2024, AL and NL; highest 2 by home runs
            name           home runs
            Aaron Judge           58
            Shohei Ohtani         54
            >>> teams(2024).top(1, Team.wins, per=Team.league).labels
            ('2024 New York Yankees', '2024 Los Angeles Dodgers')
        """
        return self._top_or_bottom(count, by, per, "highest")

    def bottom(
        self, count: int, by: NumberLike[R_co] | Dates[R_co] | str, *, per: Keys[R_co] = ()
    ) -> Table[R_co]:
        """Return the rows with the lowest values of a stat, lowest first.

        Unknown values, ties and traded players are treated as in `top`, and the same calls are
        refused.

        Args:
            count: How many rows to keep, in all or for each group.
            by: The stat or date to rank by. It may be a column's name or a function of a record.
            per: A key or keys, to keep `count` rows of each group.

        Examples:
            >>> pitchers(2024).where(Pitcher.qualified).bottom(2, Pitcher.era).labels
            ('2024 Chris Sale', '2024 Tarik Skubal')
        """
        return self._top_or_bottom(count, by, per, "lowest")

    def find(self, name: str | Sequence[str], *more: str) -> Table[R_co]:
        """Return the rows of a person or a club, or of several, by id, name or part of a name.

        A person's name matches whatever its letter case, accents, full stops or `Last, First`
        order, and Baseball-Reference's marks `*`, `#` and `+` are ignored. A whole name is
        preferred to one that only contains what you typed.

        The bundled names have no `Jr.` or `Sr.`, but you may add them: "Ken Griffey Jr." finds the
        son, and "Ken Griffey Sr." the father.

        In a table of teams, a name may be a nickname, a full name, or a code from Lahman,
        Baseball-Reference, FanGraphs or MLB. A club's current name finds its franchise's whole
        history, and a former one, such as "Expos", only the years under that name.

        Args:
            name: A name, a part of a name or an id; or a list of those.
            *more: Further names. The rows come in the order of the names.

        Raises:
            FrozenropeError: If a name matches nobody. If it could be more than one person, when the
                error lists them with their ids. If the table has no column of names.

        Examples:
            >>> Batter.home_runs(batters(1961).find("Maris", "Mantle, Mickey"))
            array([61., 54.])
            >>> batters(1990).find("Griffey Jr.")[0].age
            20
        """
        names = [*map(str, name if isinstance(name, list | tuple) else [name]), *map(str, more)]
        if not names:
            raise FrozenropeError("Give one name or more.")
        found = [find_positions(self._rows, each, self._provenance) for each in names]
        positions = pl.concat(found).unique(maintain_order=True)
        # The note on where else to look is not needed once the person has been found.
        notes = tuple(note for note in self.notes if note != self._provenance.elsewhere)
        table = evolve(self, provenance=evolve(self._provenance, notes=notes))
        rows = self._rows.take(positions)
        return table._after_step(rows, listed(names), traded_season_notes(rows))

    @overload
    def group_by(self, key: Label[R_co, K]) -> Mapping[K, Table[R_co]]: ...  # type: ignore[overload-overlap]  # a label's own type of key must win
    @overload
    def group_by(self, key: TermLike[R_co] | str) -> Mapping[Cell, Table[R_co]]: ...  # type: ignore[overload-overlap]  # and one key must win over several
    @overload
    def group_by(
        self, key: Keys[R_co], *more: TermLike[R_co] | str
    ) -> Mapping[tuple[Cell, ...], Table[R_co]]: ...
    def group_by(self, key: Keys[R_co], *more: TermLike[R_co] | str) -> Mapping[Any, Table[R_co]]:
        """Return a read-only mapping from each value of a key to a table of the rows that have it.

        The groups are in order of first appearance, and rows whose key is unknown are under `None`.
        For a row of figures for each group, use `summarise` or `total_by` instead.

        By team, franchise or league, each group has a traded player's line for that group. In a
        bundled table, two players of one name are two groups, each with his id after the name.

        Args:
            key: A label, a stat, a condition, a column's name or a function of a record; or a list
                of those. With a list, or with `more`, the mapping's keys are tuples.
            *more: Further keys.

        Examples:
            >>> leagues = teams(2012).group_by(Team.league)
            >>> {league: len(table) for league, table in leagues.items()}
            {'NL': 16, 'AL': 14}
        """
        terms = self._terms([*terms_of(key), *more])
        lines = lines_for_keys(Scope(self._rows), [term._node for term in uncross(terms)])
        key_values = key_frame([term._node for term in terms], lines.scope)
        labels = pl.DataFrame([as_labels(cells) for cells in key_values])
        groups = grouping_of(labels).by_appearance()
        distinct = labels[groups.firsts]
        has_tuple_keys = bool(more) or isinstance(key, list | tuple)
        keys = distinct.rows() if has_tuple_keys else distinct.to_series().to_list()
        bounds = pairwise([*groups.starts.tolist(), lines.scope.height])
        table = evolve(
            self,
            rows=lines.scope.rows.take(groups.positions),
            provenance=self._provenance.noting(partial_line_notes(lines, lines.is_partial)),
        )
        names = tuple(term.name for term in terms)
        return Grouped(dict(zip(keys, bounds, strict=True)), table, names)

    def total_by(self, key: Keys[R_co], *more: TermLike[R_co] | str) -> Table[R_co]:
        """Return one record for each value of the keys, such as a player's career.

        Counts are summed, and rates are worked out from those sums. The records are of the same
        type as before, so the same stats apply to them, and they come in order of first appearance.
        A count that is unknown in any of the rows is unknown in their total. By team or league,
        each of a traded player's stints is credited to its own group.

        Fields that are not counts are combined as follows:

        - `first_year` and `last_year` give the span of years, and `team` lists each team once.
        - `all_star` is true if it ever was, and a franchise has its latest name.
        - `position` is where he played most games. Any other label or condition is kept if all the
          rows agree on it, and is otherwise unknown.
        - A column of numbers that you added is left out unless it is a key, since its sum may mean
          nothing.

        Some questions are refused when you ask them of the totals. You can't choose or rank them by
        a condition on which their rows disagreed; to count titles, `summarise` with
        `Team.won_world_series.count()`. A total of several years has no `qualified`, so set a
        minimum of your own. A career is never split by team, so choose the team first.

        Args:
            key: A label, a stat, a condition, a column's name or a function of a record; or a list
                of those. `Batter.player` gives careers, and `Team.league` gives leagues.
            *more: Further keys.

        Raises:
            FrozenropeError: If the table is your own, or of games, since it isn't known which of
                its columns are counts. Use `summarise`.

        Examples:
            >>> career = batters(1939, 1960).find("Ted Williams").total_by(Batter.player)[0]
            >>> career.home_runs, round(Batter.obp(career), 3)
            (521, 0.482)
        """
        if not (self._rows.roles.identity and isinstance(self._subject, type)):
            raise FrozenropeError(
                "total_by doesn't know which of these columns can be added up; use summarise."
            )
        terms = uncross(self._terms([*terms_of(key), *more]))
        nodes = [term._node for term in terms]
        totals = total_rows(self._rows, nodes)
        roles = totals.roles

        # A number that the user added has no rule, and may be a rate.
        safe = {*dict(roles.sums), *column_names(*nodes)}
        numeric = [cells.name for cells in totals.frame if cells.dtype.is_numeric()]
        dropped = [name for name in numeric if name not in safe]
        totals = evolve(totals, frame=totals.frame.drop(dropped))
        note = (
            f"Left out {listed(dropped)}, which total_by doesn't know how to add up; use summarise."
        )
        step = f"totals by {listed(term.name for term in terms)}"
        table = self._after_step(totals, step, [note] if dropped else [])

        shown = self._career_columns if totals.kind.noun in ("career", "total") else ()
        table = evolve(table, default_columns=shown or self._default_columns, featured=())
        # The name and the years print anyway. Any other key must too, to tell the totals apart.
        printed = {roles.identity, roles.name, roles.year, *roles.ids}
        other_keys = [term for term in terms if not set(column_names(term._node)) <= printed]
        scope = Scope(totals)
        return table._with_featured([key for key in other_keys if scope.cells(key._node).count()])

    def summarise(
        self, /, *folds: Fold[R_co, Cell], by: Keys[R_co] = (), **named: Fold[R_co, Cell]
    ) -> Table[Row]:
        """Return a table with a row for each group and a column for each fold.

        The groups are in order of their keys, and the rows whose key is unknown make a last group.
        A note says how many rows each fold found unknown. The result has plain rows, whose columns
        go by name, as in `summary["count"]`; `into` gives them a type.

        In a bundled table, a summary by player or by franchise also shows the name, and a summary
        by name keeps two players of one name apart.

        By team or league, `total` and `pooled` credit each of a traded player's stints to its own
        group, and `count()` counts his season once in each of those groups.

        Args:
            *folds: The folds, each of which makes a column under its own name.
            by: A key, or a list of keys, whose values make the groups. A key is a label, a stat, a
                condition, a column's name or a function of a record. `bins` makes one from a
                number, and `.month` from a date. By default, all rows are one group.
            **named: More folds, each of which makes a column named by its keyword.

        Raises:
            FrozenropeError: If there is no fold, two columns would have one name, or a fold gives
                something that no cell can hold, such as a pair. If a fold such as an average needs
                a traded player's whole row to be in one group, and his stints are in several.

        Examples:
            >>> teams(2024).summarise(Team.ops.pooled(), best=Team.wins.max(), by=Team.league)
            2 rows: 2024, AL and NL; by league
            league  pooled OPS  best
            AL            .703    94
            NL            .719    98
        """
        return summary_table(self, name_keyword_folds(folds, named), self._terms(by, least=0))

    def pivot(self, fold: Fold[R_co, Cell], *, rows: Keys[R_co], columns: Keys[R_co]) -> Table[Row]:
        """Return a fold's results in a grid, by one key down and another across.

        This is `summarise` by both keys, laid out wide. Where no row has both values, `count` and
        `distinct` are 0 and any other fold is unknown. The result has plain rows, and `heat_map`
        can draw it. `unpivot` goes the other way.

        Args:
            fold: The fold to work out for each cell.
            rows: The key or keys whose values make the rows, in order.
            columns: The key or keys whose values make the columns, in order. Each column is named
                for its value, and the one for an unknown value is called "unknown".

        Raises:
            FrozenropeError: If one key is in both `rows` and `columns`, and wherever `summarise`
                does.

        Examples:
            >>> teams(2022, 2024).pivot(Team.ops.pooled(), rows=Team.season, columns=Team.league)
            3 rows: 2022-2024, AL and NL; pooled OPS by season and league
            season    AL    NL
              2022  .701  .712
              2023  .729  .740
              2024  .703  .719
        """
        return pivot_table(self, fold, self._terms(rows), self._terms(columns))

    def unpivot(
        self,
        *stats: TermLike[R_co] | str,
        keep: Keys[R_co] | None = None,
        name: str = "variable",
        value: str = "value",
    ) -> Table[Row]:
        """Return a long table, with a row for each of these stats of each row.

        Each new row has the columns to `keep`, a stat's name, and that stat's value. It is there
        whether or not the value is known. pandas calls this `melt`.

        Args:
            *stats: The stats or columns to turn into rows. If there are none, every column that is
                not in `keep` is used.
            keep: The stats or columns to repeat on each new row. By default, they are all the
                columns that are not among `stats`.
            name: What to call the column of the stats' names.
            value: What to call the column of their values.

        Raises:
            FrozenropeError: If neither `stats` nor `keep` is given. If the stats hold unlike
                values, such as text and numbers. If `name` or `value` is the name of another column
                of the result.

        Examples:
            >>> teams(2024).find("Mets").unpivot(Team.wins, Team.losses, keep=Team.name)
            2 rows: 2024, AL and NL; Mets; unpivoted
            name           variable  value
            New York Mets  wins         89
            New York Mets  losses       73
        """
        value_terms = self._terms(stats, least=1 if keep is None else 0)
        kept_terms = self._terms(() if keep is None else keep, least=0)
        named = {term._node for term in (*value_terms, *kept_terms)}
        others = [column(heading) for heading in self.columns if column_node(heading) not in named]
        rows = pivot_longer(
            self._rows,
            stats=distinct_column_terms(value_terms or others),
            kept=others if keep is None else kept_terms,
            name=name,
            value=value,
        )
        return Table(rows, provenance=self._provenance.narrowed("unpivoted"))

    def describe(self) -> Table[Row]:
        """Return a first look at the table, with a row that describes each of its columns.

        Each row has the column's type, and how many of its values are unknown. For numbers, it has
        the minimum, quartiles and maximum. For dates it has their range, and for anything else the
        three commonest values. A bundled table's columns are its counts, so to describe its rates,
        `select` them first.

        Examples:
            >>> teams(2024).select(Team.league, Team.wins, Team.payroll).describe()
            3 rows: 2024, AL and NL; the columns of 30 rows
            column   type  unknown  min    25%  median  75%  max  values
            league   str         0    -      -       -    -    -  AL (15), NL (15)
            wins     int         0   41  76.25      83   89   98  -
            payroll  int        30    -      -       -    -    -  -
        """
        step = f"the columns of {counted(len(self), self._rows.kind.noun)}"
        provenance = Provenance(self._provenance.covers).narrowed(step)
        # A column with a style is featured, so on a narrow screen the quartiles give way first.
        styles: dict[str, Style] = dict.fromkeys(["unknown", "min", "max", "values"], "general")
        return rows_table(describe_columns(self._rows.frame), styles, provenance)

    def sample(self, count: int, *, seed: int = 0) -> Table[R_co]:
        """Return some rows drawn at random without replacement, in the table's order.

        Args:
            count: How many different rows to draw.
            seed: A whole number that fixes the draw. The same seed gives the same rows.

        Raises:
            FrozenropeError: If `count` is more than the number of rows, or if `count` or `seed` is
                negative.

        Examples:
            >>> len(batters(2024).sample(100, seed=1))
            100
        """
        if whole_number(count, "count", 0) > len(self):
            raise FrozenropeError(f"{count:,} different rows can't be drawn from {len(self):,}.")
        random = np.random.default_rng(whole_number(seed, "seed", 0))
        positions = np.sort(random.choice(len(self), count, replace=False))
        return self._after_step(self._rows.take(positions), f"a sample of {count:,}")

    def consecutive(self, by: Keys[R_co] | None = None, year: str = "year") -> Table[Pair[R_co]]:
        """Return a table that pairs each season with the same player's or team's next season.

        Each record is a `Pair`. Read its two seasons by adding `.now` and `.next` to a stat, as in
        `Team.wins.next`. A season is paired only with the very next year, so one that has no such
        row in the table starts no pair. If a player has several rows in one year, as with stints,
        those rows are left out and a note counts them.

        Args:
            by: The key or keys that say whose season a row is. A bundled table uses the player or
                the franchise by default, and a table of your own needs this argument.
            year: The name of the column of years.

        Raises:
            FrozenropeError: If `by` is needed and not given, or if the column `year` is missing or
                doesn't hold numbers.

        Examples:
            >>> pairs = teams(2021, 2024).consecutive()
            >>> len(pairs), round(pearson_r(Team.wins.now(pairs), Team.wins.next(pairs)), 2)
            (90, 0.54)
        """
        roles = self._rows.roles
        if by is None and roles.series is None:
            raise FrozenropeError("Say whose seasons to pair, as in consecutive(by='id').")
        if not among([normalised_name(year)], self.columns):
            raise FrozenropeError(
                f"There is no column {year!r}; say which holds the years, with year=. "
                f"{nearest(year, self.columns)}"
            )
        default_series = list(roles.series or ())
        series = self._terms(default_series, least=0) if by is None else self._terms(by)
        pairs, left_out = pair_consecutive_years(self._rows, [term._node for term in series], year)
        note = (
            f"Left out {counted(left_out, 'row')} that can't be paired, because the same player or "
            "other by= key has several rows in that year."
        )
        provenance = self._provenance.noting([note] if left_out else [])
        return Table(pairs, _columns_for_pairs(self._default_columns), provenance=provenance)

    def with_columns(
        self, /, *stats: TermLike[R_co], **named: TermLike[R_co] | Iterable[Cell]
    ) -> Table[R_co]:
        """Return the table with a new column for each of these stats, under the stat's name.

        The record type stays the same. A typed record gains no field, so read a new column by its
        name, as in `column("name")`. A column of your own that already has the name is replaced.
        All the new columns are worked out from the table as it was, so one can't use another from
        the same call.

        This is how to keep the values of a window function, such as a lag or a rank, when you
        filter the rows. Once it is stored, a stat with the same name and formula is read from the
        column, and is no longer worked out from the rows that are left.

        A column that you read by name is data. If you store `age**2` and give its name to a model,
        the model refuses to say what a change of age would do. So give the model the stat itself.

        Args:
            *stats: Stats, labels, conditions or functions of a record.
            **named: More columns, each named by its keyword. Each is a stat, or else a value for
                each row in order. So anything that Python computes from the records, such as an Elo
                rating, can come back as a column.

        Raises:
            FrozenropeError: If a name is that of one of the record's own fields or stats, or two
                different stats have one name. If there are more or fewer values than rows.

        Examples:
            >>> place = Team.wins.rank().named("place")
            >>> place(teams(2024).with_columns(place).find("Mets"))
            array([8.])
            >>> place(teams(2024).find("Mets"))  # not stored, so the Mets are ranked alone
            array([1.])
        """

        def keyword_term(name: str, value: TermLike[R_co] | Iterable[Cell]) -> Term[R_co]:
            if isinstance(value, Term) or callable(value):
                return self._term(value).named(name)
            return Stat(literal_column(name, value, len(self)), None, name)

        terms = self._terms([*stats, *(keyword_term(name, value) for name, value in named.items())])
        rows = add_terms(self._rows, terms)
        return evolve(self, rows=rows, featured=(*self._featured, *map(stored_column, terms)))

    def select(self, /, *terms: TermLike[R_co] | str, **named: TermLike[R_co] | str) -> Table[Row]:
        """Return a table of just these stats, each as a column under its name.

        The result has plain rows, whose columns go by name, so stats such as `Team.wins` no longer
        apply to it. Select last, or use `into` to give the rows a type again.

        Args:
            *terms: Stats, labels, conditions, names of columns or functions of a record.
            **named: More of those, each of which makes a column named by its keyword.

        Raises:
            FrozenropeError: If nothing is selected, a column is not in the table, or two different
                stats have one name.

        Examples:
            >>> teams(2024).top(2, Team.ops).select(Team.name, Team.ops, W=Team.wins)
            2 rows: 2024, AL and NL; highest 2 by OPS
            name                   OPS   W
            Los Angeles Dodgers   .781  98
            Arizona Diamondbacks  .777  89
        """
        keyword_terms = (self._term(term).named(name) for name, term in named.items())
        selected = distinct_column_terms([*self._terms(terms, least=0), *keyword_terms])
        styles = {term._node: term._style for term in self._featured}

        def with_table_style(term: Term[Never]) -> Term[Never]:
            has_style = term._style != "general"
            return term if has_style else evolve(term, style=styles.get(term._node, "general"))

        featured = tuple(stored_column(with_table_style(term)) for term in selected)
        return Table(select_terms(self._rows, selected), (), featured, provenance=self._provenance)

    def into(self, record: type[D]) -> Table[D]:
        """Return the rows as records of a `Record` class of yours, whose stats are typed.

        `summarise`, `select`, `join`, `pivot` and a model's tables give plain rows, whose columns'
        names are checked only when the program runs. This method checks them all at once, and lets
        a type checker follow the rest of your code.

        Each field takes the column that has its heading, or else its name. Other columns are
        dropped. No value is changed to make it fit, so 3.0 can become an `int`, but 3.5 can't.

        Args:
            record: A subclass of `Record`.

        Raises:
            FrozenropeError: If a field has no column, a cell is not of its field's type, or a cell
                is unknown and its field doesn't allow `None`.

        Examples:
            >>> class Year(Record):
            ...     season: Column[int]
            ...     runs: Column[int]
            >>> teams(2013, 2014).summarise(runs=Team.runs.total(), by=Team.season).into(Year)[0]
            Year(season=2013, runs=20255)
        """
        return table_of_records(convert_to_record(self._rows, record), self._provenance)

    def lookup(
        self, other: Table[S], on: Keys[R_co], right_on: Keys[S] | None = None
    ) -> Table[R_co]:
        """Return every row, with the columns of its one match in another table: a left join.

        The record type stays the same, and the new columns go by name. A row with no match gets
        unknown values, and a note counts such rows. An unknown key matches nothing. The other
        table's key columns are not brought. If both tables have a column of one name, the other
        table's gets `_right` after it, and a note says so.

        **Matching names**

        People's names match whatever their accents, full stops or `Last, First` order, and
        Baseball-Reference's marks `*`, `#` and `+` are ignored. A key is taken to hold people if it
        is a table's column of players' names, or has a heading such as `name`, `player` or
        `pitcher`. Other text must match as it is written.

        The bundled names have no `Jr.` or `Sr.`. If a father and a son both played, `Jr.` matches
        only the son and `Sr.` only the father. If only one player has the name, either matches him.

        Two people with one name are never merged. If both are in the table that you call `lookup`
        on, their rows get no match, and a note says so. If both are in the table that is looked up,
        that is an error. Match them on an id instead, such as `mlbam_id`, `bbref_id` or `retro_id`.

        Args:
            other: The table to bring columns from.
            on: The key, or a list of keys, to match on. Each is a stat, a label, a column's name or
                a function of a record.
            right_on: The other table's keys, in the same order, if they are not the same as `on`.

        Raises:
            FrozenropeError: If a row has more than one match. If `on` and `right_on` have different
                numbers of keys. If a key is the team or league of a traded player who has several.

        Examples:
            >>> players = ["Judge, Aaron", "Arráez, Luis"]
            >>> swings = from_frame({"player": players, "speed": [77.2, 63.2]})
            >>> both = batters(2024).lookup(swings, on=Batter.name, right_on="player")
            >>> both.top(2, "speed").select(Batter.name, Batter.woba, "speed")
            2 rows: 2024, AL and NL; highest 2 by speed
            name         wOBA  speed
            Aaron Judge  .476   77.2
            Luis Arraez  .323   63.2
            No match in the other table for 1,452 rows of 1,454.
            Left out 1,452 rows where speed is unknown.
        """
        _require_table(other)
        keys, right_keys = join_terms(self, other, on, right_on)
        left, right = encode_keys(self._rows, [key._node for key in keys], other._rows, right_keys)
        matches = lookup_matches(left, right, [key.name for key in keys])
        rows, notes = append_columns(self._rows, other._rows.take(matches), right_keys)
        added = other._styled_columns(rows.names[len(self.columns) :])
        provenance = self._provenance.noting([*notes, *missed_lookup_notes(left, right, matches)])
        return evolve(self, rows=rows, featured=(*self._featured, *added), provenance=provenance)

    def join(self, other: Table[S], on: Keys[R_co], right_on: Keys[S] | None = None) -> Table[Row]:
        """Return the rows of two tables that share a key, side by side: an inner join.

        The rows are in this table's order. Those of either table that have no match are left out,
        and listed in `set_aside`. A key may be on several rows of one table, and its match in the
        other is then repeated. The result has plain rows, whose columns go by name; to keep every
        row and the record type, use `lookup`.

        People's names match as they do in `lookup`, and the rows of two people who share a name are
        set aside. If both tables have a column of one name, the other table's gets `_right` after
        it, and a note says so.

        Args:
            other: The table to put on the right.
            on: The key, or a list of keys, to match on. Each is a stat, a label, a column's name or
                a function of a record.
            right_on: The other table's keys, in the same order, if they are not the same as `on`.

        Raises:
            FrozenropeError: If a key is on several rows of both tables, since it isn't known which
                go together. If `on` and `right_on` have different numbers of keys. If a key is the
                team or league of a traded player who has several.

        Examples:
            >>> runs = from_frame({"Tm": ["COL", "DET", "SDP"], "R": [755, 757, 535]})
            >>> parks = from_frame({"team": ["COL", "SDP"], "altitude": [5200, 13]})
            >>> runs.join(parks, on="Tm", right_on="team")
            2 rows: joined on Tm
            Tm     R  altitude
            COL  755      5200
            SDP  535        13
            Set aside: DET (only in the left table).
        """
        _require_table(other)
        keys, right_keys = join_terms(self, other, on, right_on)
        key_names = [key.name for key in keys]
        left, right = encode_keys(self._rows, [key._node for key in keys], other._rows, right_keys)
        left_positions, right_positions = inner_matches(left, right, key_names)
        plain_rows = self._rows.select_as({name: name for name in self.columns})
        rows, notes = append_columns(
            plain_rows.take(left_positions), other._rows.take(right_positions), right_keys
        )
        left_unmatched = unmatched_rows(self._rows, left_positions, left, right, "left")
        right_unmatched = unmatched_rows(other._rows, right_positions, right, left, "right")
        provenance = (
            self._provenance
            + Provenance((f"joined on {', '.join(key_names)}",), tuple(notes), left_unmatched)
            + other._provenance
            + Provenance(set_aside=right_unmatched)
        )
        return Table(rows, provenance=provenance)

    def stack(self, other: Table[R_co]) -> Table[R_co]:
        """Return these rows followed by those of another table of the same kind, as `+` does.

        Columns are matched by name. One that only one table has is unknown in the other's rows.

        Args:
            other: A table of the same kind of record.

        Raises:
            FrozenropeError: If the tables are of different kinds. If both have the same bundled
                season, or the same stint of one, since it would be counted twice. If a column such
                as `K%` is out of 1 in one table and out of 100 in the other.

        Examples:
            >>> eras = teams(1930).stack(teams(1968))
            >>> eras.summarise(Team.avg.pooled(), by=Team.season)
            2 rows: 1930, AL and NL; 1968, AL and NL; by season
            season  pooled AVG
              1930        .296
              1968        .237
            Other leagues played then: IND and NNL. To see them, pass leagues=['IND', 'NNL'] or
              leagues='all'.
        """
        kind = self._rows.kind
        if not isinstance(other, Table) or other._rows.kind != kind:
            what = f"{other._rows.kind.noun}s" if isinstance(other, Table) else type(other).__name__
            raise FrozenropeError(f"A table of {kind.noun}s can't be stacked on {what}.")
        repeated = other._take(shares_a_stint(other._rows, self._rows))[:1].labels
        if repeated:
            raise FrozenropeError(f"Both tables have {repeated[0]}, which would be counted twice.")
        require_alike_percentages(self._rows, other._rows)
        return stacked([self, other])

    __add__ = stack

    def to_polars(self) -> pl.DataFrame:
        """Return a copy of the table's columns as a Polars frame.

        A bundled table's columns are its counts, so to export its rates, `select` them first. Notes
        and traded players' stints are not exported.

        Examples:
            >>> teams(2024).top(1, Team.wins).select(Team.name, Team.wins).to_polars().rows()
            [('Los Angeles Dodgers', 98)]
        """
        return self.frame

    def to_pandas(self) -> pd.DataFrame:
        """Return a copy of the table's columns as a pandas frame.

        A bundled table's columns are its counts, so to export its rates, `select` them first. Times
        keep their zone, and ordered categories their order.

        Raises:
            FrozenropeError: If pandas is not installed.

        Examples:
            >>> teams(2024).select(Team.name, Team.ops).to_pandas().shape
            (30, 2)
        """
        return to_pandas_frame(self._rows.frame)

    def _term(self, term: TermLike[R_co] | str) -> Term[R_co]:
        """Return one argument as a term that applies to these rows."""
        (checked,) = self._terms(term)
        return checked

    def _terms(self, keys: Keys[R_co], least: int = 1) -> list[Term[R_co]]:
        """Return one argument or several as terms that apply to these rows."""
        return checked_terms(keys, self, least)

    def _take(self, rows: Selection) -> Table[R_co]:
        return evolve(self, rows=self._rows.take(rows))

    def _after_step(self, rows: RowSet, step: str, notes: Iterable[str] = ()) -> Table[R_co]:
        """Return this table with other rows, and with the step that made them in its provenance."""
        return evolve(self, rows=rows, provenance=self._provenance.narrowed(step).noting(notes))

    def _top_or_bottom(
        self, count: int, by: NumberLike[R_co] | Dates[R_co] | str, per: Keys[R_co], end: str
    ) -> Table[R_co]:
        """Return each group's rows at one end of a stat, which is "highest" or "lowest"."""
        stat = self._term(by)
        keys = self._terms(per, least=0)
        count = whole_number(count, "count", 0)
        rows, notes = top_rows(self._rows, stat, count, keys, descending=end == "highest")
        step = f"{end} {count} by {stat.name}"
        if keys:
            step += f" per {listed(key.name for key in keys)}"
        return self._after_step(rows, step, notes)._with_featured([*keys, stat])

    def _with_featured(self, terms: Sequence[Term[R_co]]) -> Table[R_co]:
        """Return the table with these terms among those that print.

        A term that a column holds prints as that column. A term with no style doesn't displace the
        same term with one.
        """
        scope = Scope(self._rows)

        def as_printed(term: Term[R_co]) -> Term[Never]:
            name = scope.column_of(term._node)
            return stored_column(term, name) if name else term

        styled = {term._node for term in self._featured if term._style != "general"}
        printed = map(as_printed, terms)
        added = (term for term in printed if term._node not in styled or term._style != "general")
        return evolve(self, featured=(*self._featured, *added))

    def _styled_columns(self, names: Iterable[str]) -> list[Term[Never]]:
        """Return a term for each named column, in the style that this table features it in."""
        featured = {term._node: term for term in self._featured}
        return [featured.get(column_node(name), column(name)) for name in names]

    def _grids(self, max_rows: float = MAX_ROWS_SHOWN, digits: int | None = None) -> list[Grid]:
        """Return the grid that prints. If it is too wide, the featured columns are kept longest."""
        defaults = self._default_columns or self._styled_columns(self.columns)
        terms = list(toolz.unique([*defaults, *self._featured], key=lambda term: term._node))
        featured = {term._node for term in self._featured}
        droppable = [
            i for i in range(IDENTIFYING_COLUMNS, len(terms)) if terms[i]._node not in featured
        ]
        return format_rows(self._rows, terms, droppable, max_rows, digits)

    def _blocks(self) -> Sequence[Block]:
        return [
            *self._provenance.leading_notes,
            self._provenance.headline(counted(len(self), self._rows.kind.noun)),
            *self._grids(),
            *hidden_rows_notes(len(self)),
            *self._provenance.lines(),
        ]


@frozen(eq=False, repr=False)
class Grouped(FrozenMapping[Any, Any]):
    """The mapping that `group_by` returns, in which a group's table is made only when asked for.

    Its entries are the start and the stop of each group's rows in `_sorted_table`.
    """

    _sorted_table: Table[object]
    _key_names: tuple[str, ...]

    if not TYPE_CHECKING:  # or mypy would accept any name

        def __getattr__(self, name: str) -> object:
            raise AttributeError(
                f"group_by gives a mapping of tables, which has no {name!r}. For a row of figures "
                "for each group, write table.summarise(fold, by=key), or total_by(key)."
            )

    def __getitem__(self, key: object) -> Table[object]:
        rows = self._sorted_table._rows.take(slice(*self._entries[key]))
        cells = key if isinstance(key, tuple) else (key,)
        named_cells = zip(self._key_names, cells, strict=False)
        step = ", ".join(f"{name} {show(cell)}" for name, cell in named_cells)
        return self._sorted_table._after_step(rows, step)


def rows_table(
    cells: Mapping[str, pl.Series | Iterable[Cell]],
    styles: Mapping[str, Style] | None = None,
    provenance: Provenance | None = None,
    roles: Roles | None = None,
) -> Table[Row]:
    """Return a table of plain rows from some columns, with the style in which each prints."""
    safe_names = dict(zip(cells, numbered(list(cells)), strict=True))
    frame = pl.DataFrame(
        [pl.Series(safe_names[name], values, strict=False) for name, values in cells.items()]
    )
    featured = tuple(
        evolve(column(safe_names[name]), style=style) for name, style in (styles or {}).items()
    )
    rows = RowSet(frame.fill_nan(None), frame.height, ROWS, roles or Roles())
    return Table(rows, (), featured, provenance=provenance or Provenance())


def table_of_records(rows: RowSet, provenance: Provenance) -> Table[Any]:
    """Return a table of a declared record's rows, which prints the stat of each field."""
    stats = tuple(getattr(rows.kind.subject, name) for name in rows.kind.fields)
    return Table(rows, stats, provenance=provenance)


def summary_table(
    source: Source[R], folds: Sequence[Fold[R, Cell]], keys: Sequence[Term[R]]
) -> Table[Row]:
    """Return what `summarise` does, for a table or a scan."""
    summary = run_folds(source, folds, keys)
    styles = {fold.name: fold._style for fold in folds}
    return table_by_group(source, keys, summary.keys, summary.results, styles, summary.provenance)


def table_by_group(
    source: Source[R],
    keys: Sequence[Term[R]],
    groups: pl.DataFrame,
    figures: Mapping[str, pl.Series],
    styles: Mapping[str, Style],
    provenance: Provenance,
) -> Table[Row]:
    """Return a table with a row for each group of a source: its keys, and then these figures."""
    columns = key_columns(source, keys, groups, figures) | dict(figures)
    step = f"by {listed(key.name for key in keys)}" if keys else "summarised"
    all_styles = {key.name: key._style for key in keys} | dict(styles)
    special_styles = {name: style for name, style in all_styles.items() if style != "general"}
    name_column = "name" if "name" in columns else None
    roles = Roles(name_column, source._rows.roles.names) if isinstance(source, Table) else None
    return rows_table(columns, special_styles, provenance.narrowed(step), roles)


def pivot_table(
    source: Source[R], fold: Fold[R, Cell], rows: Sequence[Term[R]], columns: Sequence[Term[R]]
) -> Table[Row]:
    """Return what `pivot` does, for a table or a scan."""
    keys = [*rows, *columns]
    summary = run_folds(source, [fold], keys)
    key_values = key_columns(source, keys, summary.keys, [fold.name], naming_key_count=len(rows))
    column_key_names = [key.name for key in columns]
    cells = pivot_wider(
        row_keys=toolz.dissoc(key_values, *column_key_names),
        column_keys=[key_values[name] for name in column_key_names],
        values=summary.results[fold.name],
        fill=0 if isinstance(fold._node, Count | DistinctCount) else None,
    )
    row_styles = {key.name: key._style for key in rows}
    styles = {name: row_styles.get(name, fold._style) for name in cells}
    step = f"{fold.name} by {listed(key.name for key in keys)}"
    return rows_table(cells, styles, summary.provenance.narrowed(step))


def stacked(tables: Sequence[Table[R]]) -> Table[R]:
    """Return tables of one kind end to end, with the provenance of them all."""
    rows = concat_rows([table._rows for table in tables])
    provenance = sum((table._provenance for table in tables), Provenance())
    return evolve(tables[0], rows=rows, provenance=provenance)


def _columns_for_pairs(single_columns: Sequence[Term[Never]]) -> tuple[Term[Never], ...]:
    """Return the terms that pairs print: whose they are, and a few rates for each of the years."""
    terms = [term for term in single_columns if isinstance(term, Stat | Label | DateStat)]
    rates = [term for term in terms if term._style not in ("general", "whole")][-MAX_PAIRED_RATES:]
    identifying = [term.now for term in terms[:IDENTIFYING_COLUMNS]]
    return (*identifying, *(side for rate in rates for side in (rate.now, rate.next)))


def _require_table(other: object) -> None:
    if not isinstance(other, Table):
        raise FrozenropeError(
            "The other table must be a Table; make one with from_frame or scan.collect()."
        )
