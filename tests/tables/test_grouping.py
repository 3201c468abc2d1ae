import numpy as np
import polars as pl
import pytest
from hypothesis import given, strategies as st

from frozenrope.tables import grouping_of

KEYS = st.lists(
    st.tuples(st.sampled_from(["a", "b", "a long key of many bytes", None]), st.integers(-1, 1))
)


def groups_of(rows):
    frame = pl.DataFrame(rows, {"word": pl.String, "number": pl.Int64}, orient="row")
    found = grouping_of(frame).by_appearance()
    return [each.tolist() for each in np.split(found.at, found.starts)[1:]]


def by_a_dictionary(rows):
    found = {}
    for at, key in enumerate(rows):
        found.setdefault(key, []).append(at)
    return list(found.values())


@given(KEYS)
def test_groups_are_those_of_a_dictionary(rows):
    assert groups_of(rows) == by_a_dictionary(rows)


@given(KEYS)
def test_keys_with_the_same_hash_stay_apart(rows):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(pl.DataFrame, "hash_rows", lambda f: pl.zeros(len(f), pl.UInt64, eager=True))
        assert groups_of(rows) == by_a_dictionary(rows)
