"""The levels of a label: the values that it took in the fitted rows, each with a code."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Never

import numpy as np
import polars as pl
from attrs import evolve, frozen

from frozenrope.core import FitError, FrozenropeError, Value, listed, nearest, show
from frozenrope.numeric import NO_COLUMN, Indices, Mask
from frozenrope.tables.expressions import Scope, key_frame
from frozenrope.tables.rows import RowSet, as_labels, as_strings, is_among, positions_in
from frozenrope.tables.stats import Label, Term
from frozenrope.tables.verbs import Table, latest_names_by_id, rows_in


@frozen(eq=False, repr=False)
class LevelSet(Value):
    """The levels of one label, or the combinations of several. A level's code is its row number."""

    labels: tuple[Term[Never], ...]
    keys: pl.DataFrame  # a row for each level, and a column for each label

    def __len__(self) -> int:
        return self.keys.height

    def codes(self, rows: Scope) -> Indices:
        """Return each row's code, or NO_COLUMN if it has none of these levels."""
        keys = self._keys_of(rows)
        for label, fitted, new in zip(self.labels, self.keys, keys, strict=True):
            _require_written_alike(label.name, fitted, new)
        positions = positions_in(self.keys, keys).cast(pl.Int64)
        return np.asarray(positions.fill_null(NO_COLUMN).to_numpy(), np.intp)

    def are_known(self, rows: Scope) -> Mask:
        """Return which rows have a value for every label."""
        by_label = [keys.is_not_null().to_numpy() for keys in self._keys_of(rows)]
        return np.asarray(np.all(by_label, axis=0))

    def are_unseen(self, rows: Scope) -> Mask:
        """Return which rows have a level that was never fitted."""
        return np.asarray((self.codes(rows) == NO_COLUMN) & self.are_known(rows))

    def require_fitted(self, rows: Scope) -> None:
        """Raise an error that names the first level of these rows which was never fitted."""
        is_unseen = self.are_unseen(rows)
        if not is_unseen.any():
            return
        row = self._keys_of(rows)[int(is_unseen.argmax())]
        unseen = " with ".join(
            f"{label.name} {show(as_labels(key)[0])}"
            for label, key in zip(self.labels, row, strict=True)
        )
        fitted = listed(" with ".join(map(show, level)) for level in self.keys.rows())
        raise FrozenropeError(f"The model has no term for {unseen}; it was fitted on {fitted}.")

    def level_names(self, label_index: int) -> list[str]:
        """Return one label's value at each level, as text. Numbers are short, if still distinct."""
        keys = self.keys.to_series(label_index)
        short = [show(key) for key in keys] if keys.dtype != pl.String else keys.to_list()
        return short if len(set(short)) == keys.n_unique() else as_strings(keys).to_list()

    def reference_first(self, label: Label[Never]) -> "LevelSet":
        """Return a single label's levels, starting from the reference level if it names one."""
        if label._reference is None:
            return self
        is_reference = is_among(self.keys.to_series(), [label._reference])
        if not is_reference.any():
            raise FitError(
                f"The reference {show(label._reference)} is not a value of {label.name} in the "
                f"fitted rows. {nearest(show(label._reference), self.level_names(0))}"
            )
        keys = self.keys.filter(is_reference).vstack(self.keys.filter(~is_reference))
        return evolve(self, keys=keys)

    def _keys_of(self, rows: Scope) -> pl.DataFrame:
        return key_frame([label._node for label in self.labels], rows)


def _require_written_alike(name: str, fitted: pl.Series, new: pl.Series) -> None:
    """Raise an error if an id is the text "007" on one side and the number 7 on the other.

    The two don't match, so a known level would pass for a new one.
    """
    for text, numbers in [(fitted, new), (new, fitted)]:
        if text.dtype == pl.String and numbers.dtype.is_numeric():
            is_that_number = text.cast(pl.Float64, strict=False).is_in(
                numbers.cast(pl.Float64).implode()
            )
            padded = text.filter(is_that_number & text.str.contains(r"^0\d"))
            if len(padded):
                raise FrozenropeError(
                    f"{name} {padded[0]!r} has lost its leading zeros, either in the fitted rows "
                    "or in the new ones. Read that column as text in both."
                )


def levels_of(labels: Sequence[Term[Never]], batches: Iterable[Scope]) -> LevelSet:
    """Return the levels that occur in some rows, in sorted order."""
    nodes = [label._node for label in labels]
    by_batch = (key_frame(nodes, batch).unique() for batch in batches)
    seen = pl.concat(by_batch, how="vertical_relaxed")
    return LevelSet(tuple(labels), pl.DataFrame(map(as_labels, seen.unique().sort(seen.columns))))


def union_of_levels(sets: Sequence[LevelSet]) -> LevelSet:
    """Return the levels that any of the sets has, under the first one's labels."""
    if len(sets) == 1:
        return sets[0]
    frames = [levels.keys for levels in sets]
    types_differ = len({tuple(frame.dtypes) for frame in frames}) > 1
    if types_differ and not all(dtype.is_numeric() for frame in frames for dtype in frame.dtypes):
        frames = [pl.DataFrame(map(as_strings, frame)) for frame in frames]
    keys = pl.concat(frames, how="vertical_relaxed")
    return evolve(sets[0], keys=keys.unique().sort(keys.columns))


def require_no_name_for_an_id(levels: LevelSet, new_rows: Scope, fitted: Table[object]) -> None:
    """Raise an error if a value that is no level is another name or code for one.

    It would pass for a new level, and be predicted as an average player or team.
    """
    label, rows = levels.labels[0], rows_in(fitted)
    unseen = as_strings(new_rows.cells(label._node)).filter(levels.are_unseen(new_rows))
    for value in unseen.unique():
        matches = _ids_of_name(value, levels, rows) or _respellings(value, levels, rows)
        if matches:
            raise FrozenropeError(
                f"{value!r} is not one of the model's ids for {label.name}, and would be "
                f"predicted as a newcomer; give {matches[0]!r}."
            )


def _respellings(value: str, levels: LevelSet, rows: RowSet) -> list[str]:
    """Return the levels that differ from a value only in capitals, or that mean the same club."""
    ids = as_strings(levels.keys.to_series())
    if value in ids:  # it is the other label of a product that is new
        return []
    in_other_case = ids.filter(ids.str.to_lowercase() == value.lower()).to_list()
    return in_other_case or rows.roles.teams.other_names(value, ids)


def _ids_of_name(value: str, levels: LevelSet, rows: RowSet) -> list[object]:
    """Return the levels that a name or another id means, if the levels are the rows' own ids."""
    names = latest_names_by_id(rows, levels.labels, levels.keys).get("name")
    if names is None:
        return []
    # A lone word must be a surname or a nickname, or "new" would mean New York.
    is_name = names.str.to_lowercase().str.ends_with(f" {value.lower()}") | (" " in value)
    named = levels.keys.to_series().filter(rows.roles.names.search(value, names, None) & is_name)
    return named.to_list() or _ids_of_alias(value, levels.labels[0], rows).to_list()


def _ids_of_alias(value: str, label: Term[Never], rows: RowSet) -> pl.Series:
    """Return a label's values on the rows that a club's code, or any id of a player, means."""
    is_meant = None
    with suppress(FrozenropeError):  # a word that could mean several clubs is no one's code
        is_meant = rows.roles.teams.find(value, rows.frame)
    if is_meant is None:
        id_columns = (as_strings(cells) for cells in rows.frame if cells.name.endswith("_id"))
        matches = [cells.str.to_lowercase() == value.lower() for cells in id_columns]
        is_meant = pl.select(pl.any_horizontal(False, *matches)).to_series()
    return Scope(rows).labels(label._node).filter(is_meant)
