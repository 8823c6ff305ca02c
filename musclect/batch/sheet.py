"""Reads the user's CSV or xlsx file as text, from its row of headings on."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, time
from pathlib import Path
from typing import Any

from musclect.errors import RefusedInput

from .headings import KEYS, meaning_of

_MOST_TITLE_ROWS = 30
Cells = list[list[str]]


@dataclass(frozen=True)
class Sheet:
    path: Path
    headings: list[str]
    rows: dict[int, dict[str, str]]  # by the number that a spreadsheet program shows


def read_sheet(path: Path) -> Sheet:
    """Of the ways to split a CSV file, or the tabs of a workbook, the one with the most known headings is read."""
    best: tuple[int, int, Cells] = (0, 0, [])
    is_workbook = path.suffix.lower() in (".xlsx", ".xlsm")
    for cells in _tabs(path) if is_workbook else _splits(path):
        for index, row in enumerate(cells[:_MOST_TITLE_ROWS]):
            roles = {meaning.role for meaning in map(meaning_of, row) if meaning}
            if roles & set(KEYS) and len(roles) > best[0]:
                best = len(roles), index, cells
    _, index, cells = best
    if not cells:
        raise RefusedInput(f"{path} has no column that names the scans; head one with patient_id or path.")
    if not is_workbook and cells[-1]:
        raise RefusedInput(f"Row {len(cells)} of {path} opens a quote that is never closed; close or remove it.")
    width = max(column + 1 for row in cells[index:] for column, cell in enumerate(row) if cell)
    headings: list[str] = []
    for column, heading in enumerate((cells[index] + [""] * width)[:width], 1):
        name = heading or f"column {column}"
        while name in headings:
            name += "_"  # it keeps its meaning, so a second height is noticed
        headings.append(name)
    rows = {}
    for number, row in enumerate(cells[index + 1 :], index + 2):
        if any(row[len(cells[index]) :]):
            raise RefusedInput(
                f"Row {number} of {path} has more cells than headings; put quotes around values with a comma in them."
            )
        if any(row) and row != cells[index]:
            rows[number] = dict(zip(headings, row + [""] * width, strict=False))
    return Sheet(path, headings, rows)


def _splits(path: Path) -> Iterator[Cells]:
    try:
        text = path.read_text(encoding="utf-8-sig") + "\n\n"  # an empty last row, unless an open quote swallows it
        for delimiter in ",;\t|":
            rows = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
            yield [[cell.strip() for cell in row] for row in rows]
    except (UnicodeDecodeError, csv.Error) as error:
        raise RefusedInput(f"{path} is not a CSV file in UTF-8; save it as CSV UTF-8 or as xlsx.") from error
    except OSError as error:
        raise RefusedInput(f"{path} cannot be opened ({error.strerror}); check the path.") from error


def _tabs(path: Path) -> list[Cells]:
    try:
        import openpyxl
    except ImportError as error:
        raise RefusedInput(f"Reading {path} needs openpyxl; install it, or save the file as CSV UTF-8.") from error
    try:
        book = openpyxl.load_workbook(path, data_only=True)
    except FileNotFoundError as error:
        raise RefusedInput(f"{path} does not exist; check the path.") from error
    except Exception as error:  # openpyxl has no one error for a broken file
        raise RefusedInput(f"{path} is damaged or locked by a password; save it as xlsx again.") from error
    return [[[_text(cell) for cell in row] for row in tab.rows] for tab in book if tab.sheet_state == "visible"]


def _text(cell: Any) -> str:
    value = cell.value
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    if type(value) is int and re.fullmatch("0+", cell.number_format):  # an ID that is shown with leading zeros
        return f"{value:0{len(cell.number_format)}}"
    return "" if value is None else f"{value:.15g}" if isinstance(value, float) else str(value).strip()
