"""What the heading of a spreadsheet's column means."""

import re
from typing import NamedTuple

_PATTERNS = {
    "path": r"(scan|image|ct|dicom)?(path|file|filename|filepath|folder|foldername|directory)",
    "weak_path": r"scan|image|input",
    "id": r"(patient|pat|subject|participant)(id|no|number)?|pid|mrn",
    "weak_id": r"id|case|caseid",
    "date": r"(study|scan|ct|exam)date",
    "height": r"(patient|body)?height(?:in)??(?P<unit>m|cm|mm|in|inch|inches|met(?:er|re)s|centimet(?:er|re)s)?",
    "weight": r"(patient|body)?weight(?:in)?(?P<unit>kg|kilograms|lb|lbs|pounds)?",
    "sex": r"(patient)?(sex|gender)(mf|fm)?",
    "slice": r"(l3)?slice(index)?",
    "series": r"series",
}
KEYS = ("path", "weak_path", "id", "weak_id")  # a weak heading counts only where no plainer one names the scans


class Meaning(NamedTuple):
    role: str
    unit: str | None


def meaning_of(heading: str) -> Meaning | None:
    """Letter case, spaces and punctuation do not count: `Height (cm)` is `height_cm`."""
    letters = re.sub(r"[\W_]", "", heading.casefold())
    for role, pattern in _PATTERNS.items():
        if match := re.fullmatch(pattern, letters):
            return Meaning(role, match.groupdict().get("unit"))
    return None
