"""The files of a cohort's folder, and how its records are stored."""

import json
from pathlib import Path
from typing import Any

from musclect.errors import RefusedInput
from musclect.io.output import output_file

INDEX, TABLE, WORKBOOK, GALLERY = "cohort.json", "cohort.csv", "cohort.xlsx", "gallery.html"
CASES, REPLACED = "cases", "replaced"
CASE_RECORD = "case.json"
FORMAT_VERSION = 1


def case_folder(out: Path, case: str) -> Path:
    return out / CASES / case


def failure_file(out: Path, case: str) -> Path:
    """Beside the case's folder, so that a failure never touches an earlier result."""
    return out / CASES / f"{case}.failed.json"


def record_text(record: dict[str, Any]) -> str:
    return json.dumps({"cohort_format": FORMAT_VERSION} | record)


def write_record(path: Path, record: dict[str, Any]) -> None:
    with output_file(path, overwrite=True) as temporary:
        temporary.write_text(record_text(record), encoding="utf-8")


def read_record(path: Path) -> dict[str, Any]:
    """Empty if there is none."""
    try:
        record = json.loads(path.read_bytes())
        newer = record.pop("cohort_format") > FORMAT_VERSION
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise RefusedInput(f"{path} is damaged or not MuscleCT's; move it or write the results elsewhere.") from error
    if newer:
        raise RefusedInput(f"{path} was written by a newer MuscleCT; update MuscleCT to use it.")
    return dict(record)
