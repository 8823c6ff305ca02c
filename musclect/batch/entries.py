"""What each row of the user's spreadsheet says."""

import unicodedata
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from musclect.errors import RefusedInput
from musclect.measure.patient import Patient

from . import values
from .headings import meaning_of
from .sheet import Sheet

_READERS: dict[str, tuple[str, Callable[[str, str | None], Any]]] = {
    "height": ("height_m", values.height_m),
    "weight": ("weight_kg", values.weight_kg),
    "sex": ("sex", lambda text, _: values.sex(text)),
    "slice": ("slice_index", lambda text, _: values.slice_index(text)),
    "series": ("series", lambda text, _: values.series(text)),
}
PATIENT_KEYS = ("height_m", "weight_kg", "sex")


@dataclass(frozen=True)
class Entry:
    """Two entries are equal if they say the same, wherever they stand."""

    row: int = field(default=0, compare=False)
    path: str = ""
    patient_id: str = ""
    date: str = ""
    given: dict[str, Any] = field(default_factory=dict)  # by the keywords in `_READERS`
    carried: dict[str, str] = field(default_factory=dict)  # the columns that go into the table as they are
    warnings: list[str] = field(default_factory=list)
    problem: str | None = None  # why the scan cannot be measured as the row asks


def read_entries(sheet: Sheet, job: str, *, lists_scans: bool = False) -> list[Entry]:
    found = defaultdict(list)
    for heading in sheet.headings:
        if meaning := meaning_of(heading):
            found[meaning.role].append((heading, meaning.unit))
    found["id"] = found["id"] or found["weak_id"]
    if lists_scans or not found["id"]:
        found["path"] = found["path"] or found["weak_path"]
    used = [role for role in _READERS if found[role] and (job == "l3" or role == "series")]
    columns = {}
    for role in ("path", "id", "date", *used):
        if len(found[role]) > 1:
            twins = " and ".join(repr(heading) for heading, _ in found[role])
            raise RefusedInput(f"The columns {twins} of {sheet.path} mean the same; rename those not to be used.")
        if found[role]:
            columns[role] = found[role][0]
    return [_entry(number, cells, columns, used) for number, cells in sheet.rows.items()]


def _entry(number: int, cells: dict[str, str], columns: dict[str, tuple[str, str | None]], used: list[str]) -> Entry:
    carried = dict(cells)
    path, patient_id = (carried.pop(columns[role][0]) if role in columns else "" for role in ("path", "id"))
    given: dict[str, Any] = {}
    warnings, problem = [], None
    for role in used:
        (heading, unit), (keyword, read) = columns[role], _READERS[role]
        if values.is_blank(text := unicodedata.normalize("NFKC", carried.pop(heading))):
            continue
        try:
            checked = given | {keyword: read(text, unit)}
            Patient(**{key: checked[key] for key in PATIENT_KEYS if key in checked})
            given = checked
        except RefusedInput as refusal:
            by_heading = f" Its heading gives the unit {unit}." if unit else ""
            warnings.append(f"The spreadsheet's {role} {text!r} was not used.{by_heading} {refusal}")
            if role == "slice":
                problem = warnings.pop()
    date = cells[columns["date"][0]] if "date" in columns else ""
    return Entry(number, path, patient_id, date, given, carried, warnings, problem)
