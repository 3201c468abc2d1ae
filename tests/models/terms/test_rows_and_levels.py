"""Which rows a model takes, and how it names a label's levels."""

import numpy as np
import pytest

import frozenrope as fr


@pytest.mark.parametrize(
    ("options", "impossible"),
    [({"family": "binomial"}, 2), ({"trials": "n"}, 9), ({"family": "poisson"}, -1)],
)
def test_an_impossible_response_is_refused_only_in_a_row_that_is_fitted(options, impossible):
    rows = {"y": [0, 1, 1, 0, 1, impossible], "n": [3] * 6}
    x = [1, 2, 3, 4, 5]

    assert fr.fit("y", "x", rows | {"x": [*x, None]}, **options).n == 5
    with pytest.raises(fr.FrozenropeError, match=f"has y {impossible}"):
        fr.fit("y", "x", rows | {"x": [*x, 6]}, **options)


@pytest.mark.parametrize(
    ("levels", "names"),
    [([0, 1 / 3, 2.0], ["0.333333", "2"]), ([0, 1.0000001, 1.0000002], ["1.0000001", "1.0000002"])],
)
def test_levels_that_are_numbers_have_short_names_unless_two_would_be_the_same(levels, names):
    model = fr.fit("y", fr.category("g"), {"g": levels * 2, "y": np.arange(6.0) ** 2})
    assert model.terms[1:] == tuple(f"g = {name}" for name in names)


@pytest.mark.parametrize(
    ("certain", "named"), [(1, "g = 6:"), (3, "g = 5 and g = 6:"), (4, "by g:")]
)
def test_separating_levels_are_named_unless_they_are_most_of_the_label(certain, named):
    rows = {"g": np.repeat(range(7), 2), "y": [0, 1] * (7 - certain) + [1, 1] * certain}
    with pytest.raises(fr.FitError, match=named):
        fr.fit("y", fr.category("g"), rows, family="binomial")


@pytest.mark.parametrize(("fitted", "new"), [(["001", "002"], 2), ([1, 2], "002")])
def test_an_id_that_lost_its_zeros_is_not_taken_for_a_newcomer(fitted, new):
    rows = {"id": fitted * 3, "y": [1, 5, 1.2, 5.1, 0.8, 4.7]}
    model = fr.fit("y", [], rows, shrink="id")
    with pytest.raises(fr.FrozenropeError, match="'002' has lost its leading zeros"):
        model.predicted(fr.from_frame({"id": [new]}))
