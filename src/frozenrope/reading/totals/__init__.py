"""Finding the rows that sum up a league, a team or a career, and must not be fitted as data.

A *naming column* is one whose heading says that it tells whose row it is, such as Player or Team.

A row is a total by its label alone (`marks.py`) in these cases.

1. A naming column, or the column of years, has a label such as League Average, Totals or 4 Yrs.
2. There is no naming column, and a stricter label such as Total is in a column whose other cells
   are mostly distinct, as names are.
3. The table has a column of ranks, the row has no rank, and it has a label such as AVG or MLB. Or
   it has a strict label that no named row has, and is blank in the columns that could name it.
4. The best naming column has a label such as R2 or slope, and no R1 or R3 to make R2 a round.

But if that would make every row a total, the table is a table of totals, and all of it is data.

Other rows are only *suspects*: those with no name, with no rank, or with a word such as AVG, MLB or
Median. A mark that more than 2,000 rows share makes no suspects. A suspect is set aside if

5. most of its figures are the sums or averages of other rows, and more closely than chance would
   allow (`arithmetic.py`); or
6. its label is such as Median, or Min together with Max, and its file has a row of averages.

7. Three kinds of row are kept, with a note. One has a label that ends in Total and fails rule 5, as
   each player's does in a table of splits. One sums up only the rows just above it. And one is
   called Team, Season or Combined, and passes rule 5. A file from `write_table` may have such rows
   with no mark on them, and must be read whole.

The same pass finds some rows that have the table's shape but are neither data nor totals
(`clutter.py`): the header again, a banner, a row of dashes, or a stray cell.

`search.py` runs these steps in order. A traded player's TOT row is another matter, which is left to
the `Conventions` that a reader is given.
"""

from frozenrope.reading.totals.marks import columns_that_mark_rows
from frozenrope.reading.totals.row_ids import group_by_file
from frozenrope.reading.totals.search import find_rows_to_set_aside

__all__ = ["columns_that_mark_rows", "find_rows_to_set_aside", "group_by_file"]
