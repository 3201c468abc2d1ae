"""How a stored column was calculated from others in its row, as a column of age² is from age.

A stored column is data, and behaves as it would if it had come from a file. So its recipe never
changes an answer. It is kept only so that a model can refuse a question that it would answer
wrongly, such as the effect of age while the stored age² stays as it was.
"""

from collections.abc import Collection, Mapping

from attrs import evolve

from frozenrope.tables.expressions import (
    ColumnNode,
    Node,
    column_node,
    constant,
    rewrite_formula,
    walk,
)
from frozenrope.tables.rows import RowSet, resolve_or_keep


def as_calculated(formula: Node, rows: RowSet) -> Node:
    """Return a formula with each stored column's recipe in that column's place."""
    recipes = _recipes_of(rows)

    def recipe_of(part: Node) -> Node | None:
        if isinstance(part, ColumnNode):
            return recipes.get(resolve_or_keep(part.name, rows.names))
        return None

    return rewrite_formula(formula, recipe_of) if recipes else formula


def with_recipes_added(before: RowSet, formulas: Mapping[str, Node], after: RowSet) -> RowSet:
    """Return the rows that `with_columns` made, with the recipes that still hold."""
    new = {name: as_calculated(formula, before) for name, formula in formulas.items()}

    def reads_any(recipe: Node, names: Collection[str]) -> bool:
        return any(resolve_or_keep(name, before.names) in names for name in recipe.columns)

    recipes = _recipes_of(before) | new
    return _with_recipes(
        after, {name: recipe for name, recipe in recipes.items() if not reads_any(recipe, new)}
    )


def with_recipes_selected(before: RowSet, formulas: Mapping[str, Node], after: RowSet) -> RowSet:
    """Return the rows that `select` made, with each column's recipe in terms of the others."""
    recipes = {name: as_calculated(formula, before) for name, formula in formulas.items()}
    names = {recipe: name for name, recipe in recipes.items()}

    def restate(recipe: Node) -> Node:
        def selected_column(part: Node) -> Node | None:
            if part in names and part != recipe:
                return column_node(names[part])
            return constant(0) if isinstance(part, ColumnNode) else None  # that column is gone

        return rewrite_formula(recipe, selected_column)

    return _with_recipes(
        after, {name: restate(recipe) for name, recipe in recipes.items() if recipe.operands}
    )


def _recipes_of(rows: RowSet) -> dict[str, Node]:
    return {name: recipe for name, recipe in rows.roles.recipes if isinstance(recipe, Node)}


def _with_recipes(rows: RowSet, recipes: Mapping[str, Node]) -> RowSet:
    kept = tuple((name, recipe) for name, recipe in recipes.items() if _is_arithmetic(recipe))
    return evolve(rows, roles=evolve(rows.roles, recipes=kept))


def _is_arithmetic(recipe: Node) -> bool:
    """Return whether a formula reads columns of its own row, and holds no function or model."""
    holds_more = (part.is_of_whole_row or part.belongs_to_model for part in walk(recipe))
    return bool(recipe.columns) and not recipe.has_windows and not any(holds_more)
