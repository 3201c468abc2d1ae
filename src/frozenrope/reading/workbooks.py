"""The sheets of a workbook or the tables of a web page, as the text that a CSV file would hold."""

from collections import defaultdict
from datetime import datetime
from itertools import count, product
from pathlib import Path
from typing import TypeAlias

from frozenrope.core import FileError

Sheet: TypeAlias = list[list[str]]


def worksheets(path: Path, decimal_mark: str) -> dict[str, Sheet]:
    from python_calamine import CalamineError, CalamineWorkbook

    def text(value: object) -> str:
        if isinstance(value, datetime):
            return str(value).removesuffix(" 00:00:00")
        if isinstance(value, float):
            return repr(value).removesuffix(".0").replace(".", decimal_mark)
        return str(value).strip()

    try:
        with path.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
        sheets = {
            name: book.get_sheet_by_name(name, load_merged_cells=False) for name in book.sheet_names
        }
    except CalamineError as error:
        raise FileError(
            f"{path} is a damaged or locked workbook ({error}); save it again, or as CSV."
        ) from None
    return {
        name: [list(map(text, row)) for row in sheet.to_python(skip_empty_area=False)]
        for name, sheet in sheets.items()
    }


def html_tables(page: str) -> dict[str, Sheet]:
    from selectolax.lexbor import LexborHTMLParser, LexborNode

    def span(cell: LexborNode, name: str) -> int:
        given = cell.attributes.get(name) or ""
        return max(int(given[:3]), 1) if given.isdigit() else 1

    def grid(table: LexborNode) -> Sheet:
        """A cell that spans rows is repeated in each; one that spans columns is in the first."""
        rows, placed = table.css("tr"), defaultdict[int, dict[int, str]](dict)
        for i, row in enumerate(rows):
            for cell in (each for each in row.iter() if each.tag in ("td", "th")):
                start = next(j for j in count() if j not in placed[i])
                for down, across in product(
                    range(span(cell, "rowspan")), range(span(cell, "colspan"))
                ):
                    placed[i + down][start + across] = "" if across else cell.text().strip()
        return [[text for _, text in sorted(placed[i].items())] for i in range(len(rows))]

    document = LexborHTMLParser(page)
    document.strip_tags(["sup"])  # a footnote's number is no digit of the cell's
    return {f"table {i}": grid(table) for i, table in enumerate(document.css("table"), 1)}
