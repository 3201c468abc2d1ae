"""The sheets of a workbook or the tables of a web page, as the text that a CSV file would hold."""

from datetime import datetime
from pathlib import Path
from typing import TypeAlias

from frozenrope.core.errors import FileError

Grid: TypeAlias = list[list[str]]


def worksheets(path: Path, decimal_mark: str) -> dict[str, Grid]:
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


def html_tables(page: str) -> dict[str, Grid]:
    from selectolax.lexbor import LexborHTMLParser, LexborNode

    def cells(row: LexborNode) -> list[str]:
        found = []
        for cell in (each for each in row.iter() if each.tag in ("td", "th")):
            span = cell.attributes.get("colspan") or ""
            found += [cell.text().strip(), *[""] * (int(span[:3]) - 1 if span.isdigit() else 0)]
        return found

    tables = LexborHTMLParser(page).css("table")
    return {f"table {i}": [*map(cells, table.css("tr"))] for i, table in enumerate(tables, 1)}
