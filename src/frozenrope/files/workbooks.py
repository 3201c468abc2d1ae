"""An xlsx workbook's cells, as the text that a CSV file would hold."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

from frozenrope.core.errors import FileError

if TYPE_CHECKING:
    from openpyxl import Workbook


def worksheet_titles(path: Path) -> list[str]:
    with _opened(path) as book:
        return [each.title for each in book.worksheets]


@contextmanager
def _opened(path: Path) -> Iterator["Workbook"]:
    from openpyxl import load_workbook

    with path.open("rb") as file:
        try:
            yield load_workbook(file, read_only=True, data_only=True)
        except (KeyError, SyntaxError, TypeError) as error:
            raise FileError(f"{path} is a damaged workbook ({error}); save it again.") from None


def worksheet_rows(path: Path, title: str) -> Iterator[list[str]]:
    def text(value: object) -> str:
        if isinstance(value, datetime):
            return str(value).removesuffix(" 00:00:00")
        return "" if value is None else str(value).strip()

    with _opened(path) as book:
        worksheet = book[title]
        worksheet.reset_dimensions()  # some writers misstate them
        for row in worksheet.iter_rows(values_only=True):
            yield list(map(text, row))
