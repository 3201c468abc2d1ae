"""The values that a label, or several crossed, took in the fitted rows."""

from collections.abc import Iterable, Sequence
from typing import Never

import numpy as np
import polars as pl
from attrs import frozen

from frozenrope.core.display import show
from frozenrope.core.errors import FrozenropeError, listed
from frozenrope.core.value import Value
from frozenrope.numeric.design import BASELINE
from frozenrope.numeric.inputs import Indices, Mask
from frozenrope.tables.grouping import key_frame
from frozenrope.tables.keys import as_labels, as_strings, comparable
from frozenrope.tables.nodes import JOINER
from frozenrope.tables.stat import Term
from frozenrope.tables.stints import SEVERAL_PLACES
from frozenrope.tables.store import Store


@frozen(eq=False, repr=False)
class Cells(Value):
    labels: tuple[Term[Never], ...]
    keys: pl.DataFrame  # a row for each level, and a column for each label

    def __len__(self) -> int:
        return self.keys.height

    def codes(self, rows: Store) -> Indices:
        """Each row's level, or the baseline's code if it has none of these."""
        given = key_frame([label.node for label in self.labels], rows)
        theirs, ours = zip(*map(comparable, given, self.keys), strict=True)
        numbered = pl.DataFrame(ours).with_row_index("code")
        found = pl.DataFrame(theirs).join(
            numbered, on=given.columns, how="left", maintain_order="left"
        )
        return np.asarray(found["code"].cast(pl.Int64).fill_null(BASELINE).to_numpy(), np.intp)

    def are_given(self, rows: Store) -> Mask:
        given = key_frame([label.node for label in self.labels], rows)
        return np.asarray(np.all([each.is_not_null().to_numpy() for each in given], axis=0))

    def are_strangers(self, rows: Store) -> Mask:
        """Which rows have a level that was never fitted. BOS/OAK is not one: it is no one level."""
        is_new: Mask = (self.codes(rows) == BASELINE) & self.are_given(rows)
        if not is_new.any():
            return is_new
        for each in key_frame([label.node for label in self.labels], rows):
            is_several = (
                as_strings(each).str.contains(f"{JOINER}|{SEVERAL_PLACES}").fill_null(False)
            )
            is_new &= ~is_several.to_numpy()
        return is_new

    def require_fitted(self, rows: Store) -> None:
        for at in np.flatnonzero(self.are_strangers(rows))[:1]:
            given = key_frame([label.node for label in self.labels], rows.take(np.array([at])))
            new = " with ".join(
                f"{t.name} {show(as_labels(c)[0])}" for t, c in zip(self.labels, given, strict=True)
            )
            known = listed(" with ".join(map(show, row)) for row in self.keys.rows())
            raise FrozenropeError(f"The model has no term for {new}; it was fitted on {known}.")

    def words(self, label: int) -> list[str]:
        """What each level's value of one label is called."""
        keys = self.keys.to_series(label)
        short = [show(key) for key in keys] if keys.dtype != pl.String else keys.to_list()
        return short if len(set(short)) == keys.n_unique() else as_strings(keys).to_list()


def cells_of(labels: Sequence[Term[Never]], batches: Iterable[Store]) -> Cells:
    """The levels that occur, in sorted order."""
    nodes = [label.node for label in labels]
    seen = pl.concat((key_frame(nodes, each).unique() for each in batches), how="vertical_relaxed")
    return Cells(tuple(labels), pl.DataFrame(map(as_labels, seen.unique().sort(seen.columns))))
