"""A column that was calculated with `with_columns` is data, and a model refuses to misuse it."""

import pickle

import numpy as np
import pytest

import frozenrope as fr
from frozenrope import Team, column

x, y, z = column("x"), column("y"), column("z")


@pytest.fixture
def rows():
    rng = np.random.default_rng(0)
    xs, zs = rng.normal(size=(2, 200))
    return fr.from_frame({"x": xs, "z": zs, "y": xs - xs**2 + zs + rng.normal(size=200)})


STORINGS = {
    "with_columns": lambda rows: rows.with_columns(curve=x**2),
    "in two steps": lambda rows: rows.with_columns(twice=2 * x).with_columns(
        curve=column("twice") ** 2
    ),
    "then filtered": lambda rows: rows.with_columns(curve=x**2).where(z > -2),
    "then selected": lambda rows: rows.with_columns(curve=x**2).select("y", "x", "z", "curve"),
    "select": lambda rows: rows.select(y, x, z, curve=x**2),
    "pickled": lambda rows: pickle.loads(pickle.dumps(rows.with_columns(curve=x**2))),
}


@pytest.mark.parametrize("store", STORINGS.values(), ids=STORINGS)
def test_a_change_is_refused_if_a_stored_square_cannot_follow_it(rows, store):
    model = fr.fit(y, on=[x, z, "curve"], data=store(rows))
    questions = [
        lambda: model.marginal_effect(x),
        lambda: model.contrast(x, 1, 0),
        lambda: model.predicted_at({"x": 0}),
    ]
    for ask in questions:
        with pytest.raises(fr.FrozenropeError, match="curve was calculated from x"):
            ask()
    assert model.marginal_effect(z).estimate == pytest.approx(model[z].estimate)
    assert model.marginal_effect(x, holding=["curve"]).estimate == pytest.approx(model[x].estimate)
    held = model.predicted_at({"x": x + 1, "curve": column("curve")}) - model.predicted
    assert held(model.rows) == pytest.approx(model[x].estimate)


def test_a_recipe_is_forgotten_when_its_ingredient_is_replaced(rows):
    replaced = rows.with_columns(curve=x**2).with_columns(x=z)
    model = fr.fit(y, on=[x, "curve"], data=replaced)
    assert model.marginal_effect(x).estimate == pytest.approx(model[x].estimate)


def test_a_recipe_changes_no_answer(rows):
    calculated = rows.with_columns(curve=x**2)
    assert calculated == rows.with_columns(curve=(x**2)(rows))


def test_cross_validation_refuses_a_stored_column_that_was_made_from_the_response():
    stored = fr.teams(2018, 2019).with_columns(leak=Team.runs / Team.games, fair=Team.ops**2)
    with pytest.raises(fr.FrozenropeError, match="would leak"):
        fr.cross_validate(Team.runs, on=["leak"], data=stored)
    assert fr.cross_validate(Team.runs, on=["fair"], data=stored).n == 60
