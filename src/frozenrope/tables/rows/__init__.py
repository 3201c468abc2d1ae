"""The inside of a table: its cells, its records, and what is known of each column and row.

A `RowSet` is a Polars frame together with the facts that must follow its rows through every verb.
Its `Kind` says how to build a record from a row, and has a *subject*: the type of that record, by
which a stat is checked against the rows. Its `Roles` say which columns name a row, which put rows
in order and which add up. That is how this layer serves baseball without knowing any. A *fault* is
a reader's reason why a cell of text can't be used as a number, kept until someone tries to.

One row may stand for several. A traded player's season is the sum of his stints, which are kept as
its *parts*, and the row is their *owner*. Such a row *spans* several values of a key, or is *mixed*
in that key: several teams or leagues (the keys called *places*), or, for a career, several years.
A question about that key is refused as ambiguous unless each value gives the same answer.

A column that was computed from other rows, such as a lag, has an *origin*: the formula that it
holds, and which rows of which columns that formula read. A table's *provenance* is different. It
is the title and notes that print with the table, and it never changes an answer.
"""

from frozenrope.tables.rows.building import Chunk, Shape, strip_prefix
from frozenrope.tables.rows.cells import (
    DTYPES,
    LABEL_SEPARATOR,
    MAX_EXACT_INTEGER,
    Cell,
    Key,
    as_labels,
    as_strings,
    cross_labels,
    finite,
    fits_in_float,
    is_crossed,
    numbers_of,
)
from frozenrope.tables.rows.column_names import (
    POLARS_PATTERN,
    among,
    normalised_name,
    numbered,
    resolve,
    resolve_or_keep,
)
from frozenrope.tables.rows.comparing import is_among, same_cells, to_comparable, to_orderable
from frozenrope.tables.rows.equality import hash_of_rows, same_rows
from frozenrope.tables.rows.grouping import (
    Grouping,
    concat_ranges,
    grouping_of,
    positions_in,
    single_group,
)
from frozenrope.tables.rows.headings import (
    ID_HEADINGS,
    PERSON_ID_HEADINGS,
    PLAYER_HEADINGS,
    TEAM_HEADINGS,
    YEARS,
    infer_roles,
    is_innings,
    naming_columns,
)
from frozenrope.tables.rows.innings import OUTS_PER_INNING, as_innings, holds_thirds
from frozenrope.tables.rows.names import NameColumn, Names, Teams
from frozenrope.tables.rows.origins import ColumnUse, Origin
from frozenrope.tables.rows.provenance import Provenance, SetAside, set_aside_lines
from frozenrope.tables.rows.python_values import (
    BadCell,
    as_key,
    python_value,
    series_of_cells,
    series_of_keys,
)
from frozenrope.tables.rows.records import (
    Pair,
    PairOf,
    R_co,
    Row,
    Subject,
    applies_to,
    fault_of,
    field_of,
    has_only_counts,
    sources_of,
    stats_of,
    subject_name,
    subject_of,
)
from frozenrope.tables.rows.roles import (
    DROPPED_COLUMN,
    Qualifying,
    Roles,
    Rule,
    UsualLabel,
    merge_spannable_keys,
)
from frozenrope.tables.rows.rowset import (
    EMPTY,
    OWNER,
    ROWS,
    Fault,
    Kind,
    Parts,
    RowSet,
    Selection,
    parts_with_owners,
)
from frozenrope.tables.rows.spans import (
    BEFORE_TOTALS_HINT,
    JOINED_HINT,
    ambiguous_key_error,
    key_combinations,
    require_not_inside_span,
    spanned_values,
)
from frozenrope.tables.rows.stacking import concat_rows, require_alike_percentages
from frozenrope.tables.rows.summing import summed
from frozenrope.tables.rows.times import days_between, parsed_if_date
from frozenrope.tables.rows.zones import choose_time_zone, utc_offsets_of

__all__ = [
    "BEFORE_TOTALS_HINT",
    "DROPPED_COLUMN",
    "DTYPES",
    "EMPTY",
    "ID_HEADINGS",
    "JOINED_HINT",
    "LABEL_SEPARATOR",
    "MAX_EXACT_INTEGER",
    "OUTS_PER_INNING",
    "OWNER",
    "PERSON_ID_HEADINGS",
    "PLAYER_HEADINGS",
    "POLARS_PATTERN",
    "ROWS",
    "TEAM_HEADINGS",
    "YEARS",
    "BadCell",
    "Cell",
    "Chunk",
    "ColumnUse",
    "Fault",
    "Grouping",
    "Key",
    "Kind",
    "NameColumn",
    "Names",
    "Origin",
    "Pair",
    "PairOf",
    "Parts",
    "Provenance",
    "Qualifying",
    "R_co",
    "Roles",
    "Row",
    "RowSet",
    "Rule",
    "Selection",
    "SetAside",
    "Shape",
    "Subject",
    "Teams",
    "UsualLabel",
    "ambiguous_key_error",
    "among",
    "applies_to",
    "as_innings",
    "as_key",
    "as_labels",
    "as_strings",
    "choose_time_zone",
    "concat_ranges",
    "concat_rows",
    "cross_labels",
    "days_between",
    "fault_of",
    "field_of",
    "finite",
    "fits_in_float",
    "grouping_of",
    "has_only_counts",
    "hash_of_rows",
    "holds_thirds",
    "infer_roles",
    "is_among",
    "is_crossed",
    "is_innings",
    "key_combinations",
    "merge_spannable_keys",
    "naming_columns",
    "normalised_name",
    "numbered",
    "numbers_of",
    "parsed_if_date",
    "parts_with_owners",
    "positions_in",
    "python_value",
    "require_alike_percentages",
    "require_not_inside_span",
    "resolve",
    "resolve_or_keep",
    "same_cells",
    "same_rows",
    "series_of_cells",
    "series_of_keys",
    "set_aside_lines",
    "single_group",
    "sources_of",
    "spanned_values",
    "stats_of",
    "strip_prefix",
    "subject_name",
    "subject_of",
    "summed",
    "to_comparable",
    "to_orderable",
    "utc_offsets_of",
]
