"""Evaluating a formula as a key, by which rows are grouped, sorted or ranked."""

from collections.abc import Sequence

import polars as pl

from frozenrope.core import FrozenropeError
from frozenrope.tables.expressions.nodes import (
    ColumnNode,
    Node,
    Scope,
    column_node,
    mixed_keys_read,
)
from frozenrope.tables.rows import Roles, to_orderable

MONTH_NAME = (
    r"(?i:jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(t|tember)?"
    r"|oct(ober)?|(nov|dec)(ember)?)\b"
)
WEEKDAY_NAME = r"(?i:(mon|tues?|wed(nes)?|thu(rs?)?|fri|sat(ur)?|sun)(day)?)\b"
# The start of a date whose text doesn't sort in order of time.
UNSORTABLE_DATE = "|".join(
    [
        r"^\d\d?[-/. ]\w+[-/. ]\d+",  # 7/1/2024 or 1 Jul 2024
        r"^\d\d?(/\d\d?|[-/]\d{4})$",  # 7/1 or 7/2024
        rf"^\d+(st|nd|rd|th)?[-/ ]{MONTH_NAME}",  # 1-Jul or 2024 Jul
        rf"^([A-Za-z]+,? )?{MONTH_NAME}\W+\d",  # Jul 1, Jul-24 or Monday, July 1
        rf"^{MONTH_NAME}\.?(/{MONTH_NAME}\.?)?$",  # July or March/April
        rf"^{WEEKDAY_NAME}(\W+\d|\.?$)",  # Mon 7/1 or Monday
        r"^\d\d?(:\d\d)* ?(?i:[ap]\.?m\.?)($| )",  # 7:05 PM
    ]
)
ABBREVIATED_NUMBER = r"^[$€£¥]?[\d.,]+ ?[kKmM]$"  # such as $750K and $1.5M
STARTS_WITH_NUMBER = r"^\W{0,2}\d"
SIGNED_OR_GROUPED_NUMBER = r"^\W?[-−]\W?\d|^\W?\d+,\d{3}"  # such as -5° and 1,200 ft
STARTS_WITH_DAY = r"^\d{4}\W?\d\d\W?\d\d"  # such as 20240701_BOS, which sorts by its date
ALL_BUT_WORDS = r"\d(?i:st|nd|rd|th)\b|\PL"
YEAR_AFTER_NUMBER = r"\d\D+((?:19|20)\d\d)\b"  # such as Q4 2023
NUMBER_WIDTH = 12  # to which the numbers in text are padded for sorting; longer ones are ids
DIGITS_AND_PUNCTUATION = r"^[\W\d]+$"


def sort_key(key: Node, scope: Scope, is_label: bool = False) -> pl.Series:
    """Return the values by which a key sorts.

    Alphabetical order would be silently wrong for some text. So a text column that holds numbers
    sorts as numbers, "Week 2" comes before "Week 10", and a column that mostly holds dates is
    refused. A label is exempt from these rules.
    """
    values = scope.keys(key)
    if values.dtype != pl.String or not isinstance(key, ColumnNode):
        return values
    if long_integers := to_orderable(values, values):
        return long_integers[0]
    if is_label:
        return values
    half = values.count() / 2
    if values.str.contains(UNSORTABLE_DATE).sum() > half:
        raise _unsortable_date_error(values)
    are_all_numbers = values.cast(pl.Float64, strict=False).count() == values.count()
    are_mostly_numerals = values.str.contains(DIGITS_AND_PUNCTUATION).sum() >= half
    if are_all_numbers or (are_mostly_numerals and values.name in scope.rows.faults):
        return scope.rows.numeric_column(values.name)  # which names any cell that is no number
    _require_sortable_figures(values)
    return _with_padded_numbers(values)


def _require_sortable_figures(text: pl.Series) -> None:
    """Raise an error if text is mostly figures with units, whose digits don't give their order."""
    half = text.count() / 2
    if text.str.contains(STARTS_WITH_NUMBER).sum() <= half:
        return
    abbreviated = text.filter(text.str.contains(ABBREVIATED_NUMBER))
    signed_or_grouped = text.filter(text.str.contains(SIGNED_OR_GROUPED_NUMBER))
    examples = abbreviated if len(abbreviated) > half else signed_or_grouped
    if len(examples):
        raise FrozenropeError(
            f"{examples[0]!r} is text, and would sort wrongly; write such numbers out in full, "
            "with no unit. For alphabetical order in sort_by, write category(...)."
        )


def _with_padded_numbers(text: pl.Series) -> pl.Series:
    """Return text in which each whole number has leading zeros, so that it sorts naturally."""
    if not text.str.contains("[0-9]").any():
        return text
    distinct = text.unique().drop_nulls()
    # Digits after a point are decimals, which already sort as they should.
    padded = distinct.str.replace_all("(^|[^.0-9])([0-9])", f"${{1}}{'0' * NUMBER_WIDTH}${{2}}")
    trimmed = padded.str.replace_all(f"(^|[^.0-9])0*([0-9]{{{NUMBER_WIDTH}}})", "${1}${2}")
    # The original text breaks a tie, as between "7" and "07".
    return text.replace_strict(distinct, trimmed + "\x00" + distinct)


def order_key(key: Node, scope: Scope) -> pl.Series:
    """Return the values of a key that orders a series, as for a lag.

    This is stricter than `sort_key`: even one date that would sort wrongly is refused, and so are
    words, unless they are the rows' names, ids, teams or leagues.
    """
    cells, written = sort_key(key, scope), scope.keys(key)
    if cells.dtype == pl.String:
        distinct = written.cast(pl.String).drop_nulls().unique(maintain_order=True)
        if distinct.str.contains(UNSORTABLE_DATE).any():
            raise _unsortable_date_error(distinct)
        if not _is_name_or_id(key, scope):
            _require_order_of_time(distinct)
    if not cells.dtype.is_numeric():  # rows that span years are in the order of their first year
        require_unambiguous(scope, key)
    return cells


def _is_name_or_id(key: Node, scope: Scope) -> bool:
    """Return whether a key says whose row it is. Only the alphabet can be meant to order those."""
    if not (isinstance(key, ColumnNode) and scope.has_rows):
        return False
    roles = scope.rows.roles
    return scope.rows.column(key.name).name in (roles.name, roles.person, *roles.ids, *roles.places)


def _require_order_of_time(distinct: pl.Series) -> None:
    """Raise an error if the order of some text would rest on its words, or overlook its years."""
    if distinct.str.contains(STARTS_WITH_DAY).all():
        return
    words = distinct.str.replace_all(ALL_BUT_WORDS, "")
    years = distinct.str.extract(YEAR_AFTER_NUMBER)
    for part in (words, years):
        examples = distinct.filter(part.is_first_distinct())
        if len(examples) > 1:
            first, second = examples[:2]
            raise FrozenropeError(
                f"order= can't tell whether {first!r} or {second!r} comes first, since they are "
                "text. Order by a date or a number, or number the values, as in "
                f"category(...).map({{{first!r}: 1, {second!r}: 2, ...}})."
            )


def rank_key(stat: Node, scope: Scope) -> pl.Series:
    """Return the values by which a stat is ranked. Dates and integers stay exact."""
    cells = scope.keys(stat)
    if cells.dtype == pl.Enum:
        return cells.to_physical()
    if cells.dtype.is_temporal() or cells.dtype.is_numeric():
        return cells
    return pl.Series(scope.numbers(stat), nan_to_null=True)


def group_key(key: Node, scope: Scope) -> pl.Series:
    """Return the values by which a key groups the rows.

    If the key is the name, two people of one name are two groups, and each is written "name (id)".
    """
    require_unambiguous(scope, key)
    roles = scope.rows.roles if scope.has_rows else Roles()
    name, person = roles.name, roles.person
    if roles.namesakes and isinstance(key, ColumnNode) and scope.rows.column(key.name).name == name:
        _require_no_namesakes(scope.keys(key), roles.namesakes)
    if not (name and person and key == column_node(name)):
        return scope.keys(key)
    is_shared = pl.col(person).n_unique().over(name) > 1
    unique_name = pl.when(is_shared).then(pl.format("{} ({})", name, person)).otherwise(name)
    return scope.rows.frame.select(unique_name).to_series()


def _require_no_namesakes(names: pl.Series, namesakes: Sequence[str]) -> None:
    shared = names.filter(names.is_in(namesakes) & names.is_duplicated())
    if len(shared):
        raise FrozenropeError(
            f"Two players are called {shared[0]}, and these rows no longer have the ids that tell "
            "them apart. Select the stat player too, or group the rows before select."
        )


def key_frame(keys: Sequence[Node], scope: Scope) -> pl.DataFrame:
    """Return each key's `group_key`, as the columns "key 0", "key 1" and so on."""
    return pl.DataFrame([group_key(key, scope).alias(f"key {i}") for i, key in enumerate(keys)])


def require_unambiguous(scope: Scope, *nodes: Node) -> None:
    """Raise an error if any of these formulas is a column of which a row spans several values.

    Only a bare column needs this check, because the scope returns it as written (OAK/BOS) so that
    it can be printed. Any larger formula of it is checked when it is evaluated.
    """
    for node in nodes:
        if isinstance(node, ColumnNode) and scope.has_rows and node not in scope.given:
            keys = mixed_keys_read(node, scope.rows)
            if keys:
                scope.evaluate_across_spans(node, keys)


def _unsortable_date_error(text: pl.Series) -> FrozenropeError:
    example = text.filter(text.str.contains(UNSORTABLE_DATE))[0]
    return FrozenropeError(
        f"{example!r} is text, and would sort wrongly; write dates as 2024-07-01, or number the "
        "values with map. "
        "For alphabetical order in sort_by, write category(...)."
    )
