"""Making one row from several, by each column's `Rule`."""

from functools import cached_property, reduce
from operator import or_

import numpy as np
import polars as pl
from attrs import frozen

from frozenrope.numeric import Indices
from frozenrope.tables.rows.cells import LABEL_SEPARATOR, as_strings, numbers_of
from frozenrope.tables.rows.grouping import Grouping, grouping_of
from frozenrope.tables.rows.roles import Roles, Rule
from frozenrope.tables.rows.rowset import OWNER

# The weight of a missing label. It is below any real weight, so any known label is preferred.
MISSING_LABEL_WEIGHT = -1.0


def summed(
    frame: pl.DataFrame, keys: pl.DataFrame, roles: Roles, parts: pl.DataFrame | None = None
) -> pl.DataFrame:
    """Return a row for each value of the keys, with each column combined by its rule.

    A column whose rule is "most" is chosen among `parts`, if those are given, each with its row's
    position under OWNER. A group whose rows have no one name or id is called by its keys.
    """
    groups = _Groups(grouping_of(keys).by_appearance())
    rules = dict(roles.sums)

    def combine(cells: pl.Series, rule: Rule) -> pl.Series:
        match rule:
            case "count":
                return groups.sum(cells).cast(cells.dtype)
            case "any":  # true if any is true; failing that, unknown if any is unknown
                return (groups.sum(cells.fill_null(False)) > 0) | (groups.sum(cells) > 0)
            case "first":
                return groups.reduce(np.minimum, cells)
            case "last":
                return groups.reduce(np.maximum, cells)
            case "joined":
                return _join_labels(cells, groups.numbers, groups.count)
            case "most" if parts is not None:
                numbers = groups.numbers[parts[OWNER].to_numpy()]
                weights = parts[str(roles.weight)]
                return _weighted_mode(parts[cells.name], weights, numbers, groups.count)
            case "usual":
                return _usual_labels(cells, frame, groups, roles)
            case "most":
                return _weighted_mode(cells, frame[str(roles.weight)], groups.numbers, groups.count)
            case "season" if roles.year:
                return groups.common_value(cells, frame[roles.year])
            case _:
                return groups.common_value(cells)

    totals = pl.DataFrame(
        {cells.name: combine(cells, rules.get(cells.name, "same")) for cells in frame}
    )
    totals = _name_by_latest(_requalify(totals, roles), frame, groups, roles)
    return _name_by_keys(totals, keys, groups.firsts, roles)


@frozen(eq=False)
class _Groups:
    """A grouping with its derived arrays cached, and the reductions that many columns share."""

    grouping: Grouping

    @property
    def count(self) -> int:
        return len(self.grouping.sizes)

    @cached_property
    def numbers(self) -> Indices:
        """The group number of each row."""
        return self.grouping.numbers

    @cached_property
    def firsts(self) -> Indices:
        """The position of each group's first row."""
        return self.grouping.firsts

    @cached_property
    def _first_of_own_group(self) -> pl.Series:
        return pl.Series(self.firsts[self.numbers], dtype=pl.get_index_type())

    def sum(self, cells: pl.Series) -> pl.Series:
        """Return each group's sum, which is null if any of its cells is."""
        sums = np.bincount(self.numbers, numbers_of(cells), self.count)
        return pl.Series(sums, dtype=pl.Float64, nan_to_null=True)

    def reduce(self, function: np.ufunc, cells: pl.Series) -> pl.Series:
        """Return each group's cells reduced by a function of two, such as `np.minimum`."""
        in_groups = cells.to_numpy()[self.grouping.positions]
        return pl.Series(function.reduceat(in_groups, self.grouping.starts))

    def common_value(self, cells: pl.Series, *others: pl.Series) -> pl.Series:
        """Return each group's one value, or null if its rows differ in this or any other column."""
        differences = (
            column.ne_missing(column[self._first_of_own_group]) for column in (cells, *others)
        )
        is_mixed = np.zeros(self.count, bool)
        is_mixed[self.numbers[reduce(or_, differences).to_numpy()]] = True
        firsts = pl.Series(self.firsts, dtype=pl.get_index_type())
        return cells[firsts.set(pl.Series(is_mixed), None)]


def _usual_labels(
    cells: pl.Series, frame: pl.DataFrame, groups: _Groups, roles: Roles
) -> pl.Series:
    """Return each group's label, such as its position. Several people together may have none."""
    shared = groups.common_value(cells)
    is_one_person = groups.common_value(frame[str(roles.identity)]).is_not_null()
    is_in_doubt = (shared.is_null() & is_one_person)[groups.numbers]
    numbers, labels = roles.usual.of_groups(
        frame.filter(is_in_doubt), groups.numbers[is_in_doubt.to_numpy()]
    )
    return shared.cast(pl.String).scatter(numbers, labels)


def _requalify(totals: pl.DataFrame, roles: Roles) -> pl.DataFrame:
    """Return the totals, with each one that is of one person's season judged by its own count."""
    if roles.qualifying is None or roles.qualifying.flag not in totals.columns:
        return totals
    flag, count, minimum, *_ = roles.qualifying
    has_enough = (pl.col(count) >= pl.col(minimum)).fill_null(pl.when(flag).then(True))
    is_one_person = pl.col(str(roles.identity)).is_not_null()
    return totals.with_columns(pl.when(is_one_person).then(has_enough).alias(flag))


def _name_by_latest(
    totals: pl.DataFrame, frame: pl.DataFrame, groups: _Groups, roles: Roles
) -> pl.DataFrame:
    """Return the totals, in which a franchise that changed its name has its latest."""
    if not (roles.name and roles.identity and roles.year and totals[roles.name].has_nulls()):
        return totals
    in_order = np.lexsort([frame[roles.year].to_numpy(), groups.numbers])
    latest = frame[roles.name][in_order[np.cumsum(groups.grouping.sizes) - 1]]
    identities = groups.common_value(frame[roles.identity])
    is_one = ~as_strings(identities).str.contains(LABEL_SEPARATOR, literal=True)
    of_one_identity = pl.when(is_one).then(latest)
    return totals.with_columns(pl.col(roles.name).fill_null(of_one_identity))


def _name_by_keys(
    totals: pl.DataFrame, keys: pl.DataFrame, firsts: Indices, roles: Roles
) -> pl.DataFrame:
    """Return the totals, with each missing name or id replaced by the text of its group's keys."""
    naming_columns = [name for name in totals.columns if name in (roles.name, roles.identity)]
    incomplete = [name for name in naming_columns if totals[name].has_nulls()]
    if not incomplete:
        return totals
    words = (pl.lit(as_strings(key).fill_null("unknown")) for key in keys[firsts])
    key_text = pl.concat_str(words, separator=" ")
    return totals.with_columns(pl.col(name).fill_null(key_text) for name in incomplete)


def _join_labels(labels: pl.Series, group_numbers: Indices, group_count: int) -> pl.Series:
    """Return each group's different labels in order, as in OAK/BOS, or null if any is null."""

    def drop_repeats(rows: pl.DataFrame) -> pl.DataFrame:
        return rows[np.sort(grouping_of(rows).firsts)]

    distinct = drop_repeats(pl.DataFrame({"group": group_numbers, "label": labels}).drop_nulls())
    if (
        distinct["label"].str.contains(LABEL_SEPARATOR, literal=True).any()
    ):  # some are joined already
        split = distinct.with_columns(pl.col("label").str.split(LABEL_SEPARATOR))
        distinct = drop_repeats(split.explode("label"))
    by_group = distinct.group_by("group").agg("label")
    joined = labels.clear(group_count).scatter(
        by_group["group"], by_group["label"].list.join(LABEL_SEPARATOR)
    )
    groups_with_nulls = np.unique(group_numbers[labels.is_null().to_numpy()])
    return joined.scatter(groups_with_nulls, None)


def _weighted_mode(
    labels: pl.Series, weights: pl.Series, group_numbers: Indices, group_count: int
) -> pl.Series:
    """Return each group's label that has the most weight, or the earliest of those that tie."""
    # A candidate is one label within one group.
    candidates = grouping_of([pl.Series(group_numbers), labels])
    first_rows = candidates.firsts
    candidate_groups = group_numbers[first_rows]
    row_weights = weights.fill_null(0).to_numpy()[candidates.positions]
    candidate_weights = np.bincount(candidates.group_ids, row_weights)
    candidate_weights[labels.is_null().to_numpy()[first_rows]] = MISSING_LABEL_WEIGHT

    max_weights = np.full(group_count, MISSING_LABEL_WEIGHT)
    np.maximum.at(max_weights, candidate_groups, candidate_weights)
    is_heaviest = candidate_weights == max_weights[candidate_groups]
    winning_rows = np.full(group_count, len(labels))
    np.minimum.at(winning_rows, candidate_groups, np.where(is_heaviest, first_rows, len(labels)))
    return labels[winning_rows]
