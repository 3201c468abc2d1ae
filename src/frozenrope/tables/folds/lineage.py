"""Which rows of which columns a formula may have seen. Cross-validation needs to know."""

from collections.abc import Callable, Hashable, Iterable
from functools import cache

from frozenrope.tables.expressions import Apply, ColumnNode, Node, Scope, column_node, unnamed, walk
from frozenrope.tables.folds.pairs import OfSide, Side, unpaired
from frozenrope.tables.folds.reducers import Reducer
from frozenrope.tables.folds.windows import Lag, Ordered
from frozenrope.tables.rows import Roles, RowSet, Use, spelling

NEVER = frozenset[Hashable]()


def uses_of(formula: Node, scope: Scope) -> frozenset[Use]:
    rows = scope.rows

    @cache
    def uses(node: Node) -> frozenset[Use]:
        if (name := scope.column_of(node)) is not None:
            return rows.origins[name].uses
        if isinstance(node, ColumnNode):
            name = spelling(node.name, rows.names)
            inherited = rows.origins[name].uses if name in rows.origins else ()
            return on_both_sides([Use(name), *inherited], rows.roles)
        if node.reads_the_record:
            return frozenset([Use(None)])
        if isinstance(node, OfSide):
            singles = unpaired(rows.take(slice(0)))[0]
            return of_side(uses_of(node.window, Scope(singles)), node.side, rows.roles)
        if node.looks_across_rows:
            return frozenset(_through_window(scope.spelled(node), rows, uses))
        fitted = (_seen(use, NEVER) for response in node.fitted_to for use in uses(response))
        return frozenset(fitted).union(*map(uses, node.operands))

    return uses(formula)


def may_leak(term: Node, response: Node, scope: Scope) -> bool:
    """Whether a term uses the response, without provably looking only backward from it."""
    response = scope.spelled(response)
    formula, of_response = _held_by(response, scope), uses_of(response, scope)
    measured = numerators(response) | numerators(formula)
    if any(use.column is None for use in of_response):  # a function may read any column
        measured |= numerators(_held_by(scope.spelled(term), scope))
    behind = {use.column for use in of_response if use.earlier and not scope.rows.roles.single}
    ahead = _clock_ahead(unnamed(formula), scope.rows)

    def leaks(use: Use) -> bool:
        if not use.is_across_rows:
            return use.level is None and column_node(use.column or "") == response
        is_backward = bool(use.earlier or ahead & (use.level or NEVER)) and use.column not in behind
        return use.column in {None, *measured} and not is_backward

    own_row = set(map(unnamed, walk(scope.spelled(term), stop=lambda n: n.looks_across_rows)))
    return unnamed(formula) in own_row or any(map(leaks, uses_of(term, scope)))


def _held_by(formula: Node, scope: Scope) -> Node:
    """The stat that a column holds; or the formula itself, if it is no such column."""
    origin = scope.rows.origins.get(formula.name) if isinstance(formula, ColumnNode) else None
    return origin.formula if origin and isinstance(origin.formula, Node) else formula


def _clock_ahead(formula: Node, rows: RowSet) -> frozenset[Hashable]:
    """The order in which a formula is of a later row, if it is."""
    if isinstance(formula, Lag) and formula.steps < 0:
        return frozenset([tuple(formula.keys_and_order(rows)[1])])
    return NEVER


def _through_window(
    window: Node, rows: RowSet, uses: Callable[[Node], frozenset[Use]]
) -> Iterable[Use]:
    """A window sees rows that share its keys, and that come no later in any order that it has."""
    if isinstance(window, Ordered):
        keys, order = window.keys_and_order(rows)
    else:
        keys, order = window.operands[1:], ()
    shared, clock = frozenset[Hashable]((key,) for key in keys), frozenset([tuple(order)])
    steps = window.steps if isinstance(window, Lag) else 0
    level = shared | clock if order and steps >= 0 else shared
    for value in window.operands[:1]:
        yield from (_seen(use, level, clock if steps > 0 else NEVER) for use in uses(value))
    # Which rows it sees depends on their keys and order, its own and later ones' too.
    yield from (_seen(use, shared) for key in (*keys, *order) for use in uses(key))


def _seen(use: Use, level: frozenset[Hashable], earlier: frozenset[Hashable] = NEVER) -> Use:
    level = level if use.level is None else level & use.level
    return Use(use.column, True, level, (use.earlier | earlier) & level)


def of_side(uses: Iterable[Use], side: Side, pairs: Roles) -> frozenset[Use]:
    """Uses among single rows, as those of a pair's first or second. Only years carry over."""
    year = (column_node(str((pairs.single or pairs).year)),)
    clock = frozenset([(column_node(str(pairs.year)),)])

    def sided(use: Use) -> Use:
        return Use(
            use.column and f"{side}.{use.column}",
            use.is_across_rows,
            None if use.level is None else clock if year in use.level else NEVER,
            clock if year in use.earlier else NEVER,
        )

    return on_both_sides(map(sided, uses), pairs)


def on_both_sides(uses: Iterable[Use], roles: Roles) -> frozenset[Use]:
    """A pair's first row is the second of the pair before, so to see one is to see the other."""
    own, clock = frozenset(uses), frozenset([(column_node(str(roles.year)),)])

    def other_side(use: Use) -> Iterable[Use]:
        side, _, name = (use.column or "").partition(".")
        level = clock if use.level is None else clock & use.level
        if side == "now":
            yield Use(f"next.{name}", use.is_across_rows, level, level)
        elif side == "next":
            yield Use(f"now.{name}", use.is_across_rows, clock & use.earlier)

    return own.union(*map(other_side, own)) if roles.single else own


def numerators(formula: Node) -> frozenset[str]:
    """The columns that a stat measures: of hits / at bats, or of their lag, the hits."""

    @cache
    def measured(node: Node) -> frozenset[str]:
        if isinstance(node, ColumnNode):
            return frozenset([node.name])
        if isinstance(node, OfSide):
            return frozenset(f"{node.side}.{name}" for name in numerators(node.window))
        if isinstance(node, Reducer):  # its first operand only picks its rows
            return frozenset[str]().union(*map(measured, node.operands[1:2]))
        is_a_ratio = isinstance(node, Apply) and node.operator == "/" and node.operands[0].columns
        parts = node.operands[:1] if is_a_ratio or node.looks_across_rows else node.operands
        return frozenset[str]().union(*map(measured, () if node.is_of_a_model else parts))

    return measured(formula)
