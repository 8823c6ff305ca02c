"""Heights, weights, sexes, slices and dates as people type them. What is in doubt is refused, not guessed."""

import contextlib
import re
from datetime import date, datetime, timedelta

from musclect.errors import RefusedInput
from musclect.measure.patient import HEIGHT_M, SHORTEST_ADULT_M

_METRES = {"m": 1, "meters": 1, "metres": 1, "cm": 0.01, "centimeters": 0.01, "centimetres": 0.01, "mm": 0.001}
_METRES |= dict.fromkeys(("in", "inch", "inches"), 0.0254)
_KILOGRAMS = {"kg": 1, "kilograms": 1} | dict.fromkeys(("lb", "lbs", "pounds"), 0.45359237)
_SEXES = dict.fromkeys(("m", "male", "man"), "male") | dict.fromkeys(("f", "female", "woman"), "female")
_DATE_FORMS = ["%Y %m %d", "%y %m %d"] + [
    f"{start} {year}" for start in ("%d %m", "%m %d", "%d %b", "%b %d", "%d %B", "%B %d") for year in ("%Y", "%y")
]
_SPREADSHEET_EPOCH = date(1899, 12, 30)
_WHOLE_NUMBER = r"(\d{1,9})([.,]0+)?"  # pandas writes 2.0 in a column with empty cells
_BLANK = re.compile(r"[-\u2013\u2014.?]*|#?n[/.]?a\.?|nan|null|none|unknown|missing", re.IGNORECASE)


def is_blank(text: str) -> bool:
    return bool(_BLANK.fullmatch(text))


def height_m(text: str, unit: str | None) -> float:
    """Without a unit, a height is read only where just one unit is possible: 68 could be inches or centimetres."""
    number, unit = _amount(text, unit, _METRES)
    if not unit and number <= HEIGHT_M[1]:
        unit = "m"
    elif not unit and SHORTEST_ADULT_M <= number / 100 <= HEIGHT_M[1]:
        unit = "cm"
    if not unit:
        raise RefusedInput("Its unit is not clear; head the column height_m, height_cm or height_in.")
    return round(number * _METRES[unit], 6)


def weight_kg(text: str, unit: str | None) -> float:
    number, unit = _amount(text, unit, _KILOGRAMS)
    if not unit:
        raise RefusedInput("It could be kilograms or pounds; head the column weight_kg or weight_lb.")
    return round(number * _KILOGRAMS[unit], 6)


def sex(text: str) -> str:
    if (word := text.casefold().rstrip(".")) not in _SEXES:
        raise RefusedInput("Give M, F, male or female.")
    return _SEXES[word]


def slice_index(text: str) -> int:
    if not (match := re.fullmatch(_WHOLE_NUMBER, text)):
        raise RefusedInput("Give a whole number, counted from 0.")
    return int(match[1])


def series(text: str) -> str:
    return match[1] if (match := re.fullmatch(_WHOLE_NUMBER, text)) else text


def possible_dates(text: str) -> set[str]:
    """As YYYY-MM-DD. 01/02/2024 gives two, and what is no date gives none."""
    if re.fullmatch(r"\d{5}", text):  # a date cell that lost its format
        return {(_SPREADSHEET_EPOCH + timedelta(int(text))).isoformat()}
    parts, found = " ".join(re.findall(r"\d+|[a-z]{3,}", re.sub(r"[ T]\d\d?:.*", "", text).casefold())), set()
    for form in ("%Y%m%d",) if len(parts) == 8 and parts.isdecimal() else _DATE_FORMS:
        with contextlib.suppress(ValueError):
            found.add(datetime.strptime(parts, form).date().isoformat())
    return found


def _amount(text: str, unit: str | None, units: dict[str, float]) -> tuple[float, str | None]:
    """A unit in the cell wins over the heading's. No height or weight has thousands, so a comma is a decimal mark."""
    match = re.fullmatch(r"\+?(\d*[.,]?\d+(?:e[+-]?\d+)?)\s*([a-z]*)", text.casefold())
    if not match or (match[2] and match[2] not in units):
        raise RefusedInput("Give one number, such as 1.72 or 70.")
    return float(match[1].replace(",", ".")), match[2] or unit
