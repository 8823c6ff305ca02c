"""Heights, weights, ages and the like, as people type them into a cell or a field.

Each reader raises `RefusedInput` with a sentence that says what to type. Whether a patient can have the value is
for `Patient` to check.
"""

import re
import unicodedata
from collections.abc import Mapping

from musclect.errors import RefusedInput

METRES = {
    **dict.fromkeys(("m", "meter", "meters", "metre", "metres"), 1.0),
    **dict.fromkeys(("cm", "cms", "centimeters", "centimetres"), 0.01),
    **dict.fromkeys(("mm",), 0.001),
    **dict.fromkeys(("in", "inch", "inches"), 0.0254),
}
KILOGRAMS = {
    **dict.fromkeys(("kg", "kgs", "kilo", "kilos", "kilogram", "kilograms"), 1.0),
    **dict.fromkeys(("lb", "lbs", "pound", "pounds"), 0.45359237),
}
YEARS = {
    **dict.fromkeys(("y", "yr", "yrs", "yo", "year", "years", "j", "jahre", "ans", "anos", "anni"), 1.0),
    **dict.fromkeys(("m", "mo", "month", "months"), 1 / 12),
    **dict.fromkeys(("w", "week", "weeks"), 7 / 365.25),
    **dict.fromkeys(("d", "day", "days"), 1 / 365.25),
}
SEXES = {
    **dict.fromkeys(("m", "male", "man", "mannlich", "maennlich", "mann", "homme", "hombre", "masculino"), "male"),
    **dict.fromkeys(("f", "female", "woman", "w", "weiblich", "frau", "femme", "mujer", "femenino"), "female"),
}
CONTRASTS = {
    **dict.fromkeys(("yes", "y", "true", "1", "ja", "oui", "si", "wahr", "with", "iv", "contrast", "enhanced"), True),
    **dict.fromkeys(("arterial", "latearterial", "venous", "portal", "portalvenous", "pv", "pvp", "delayed"), True),
    **dict.fromkeys(("withcontrast", "contrastenhanced", "postcontrast", "cect"), True),
    **dict.fromkeys(("no", "n", "false", "0", "nein", "non", "falsch", "none", "without", "native", "nativ"), False),
    **dict.fromkeys(("unenhanced", "nonenhanced", "plain", "noncontrast", "nocontrast", "precontrast"), False),
    **dict.fromkeys(("withoutcontrast", "ncct"), False),
}

# A bare height is read only where one unit is possible: 68 could be inches or centimetres.
_BARE_METRES = (0.6, 2.5)  # less is a haematocrit, under Ht
_BARE_CENTIMETRES = (120, 250)
_OLDEST_YEARS = 120
_POUNDS_PER_STONE = 14
_INCHES_PER_FOOT = 12

_NUMBER = r"\d*[.,]?\d+"
_AMOUNT = re.compile(rf"\+?({_NUMBER}(?:e[+-]?\d+)?)\s*([a-z]*)\.?")
_FEET_AND_INCHES = re.compile(
    rf"(\d)\s*(?:['\u2019\u2032]|ft\.?|feet)\s*(?:({_NUMBER})\s*(?:\W{{1,2}}|in\.?|inches)?)?"
)
_METRES_AND_CENTIMETRES = re.compile(r"([012])\s*m\s*(\d\d)")
_STONES_AND_POUNDS = re.compile(rf"(\d\d?)\s*(?:st|stone)\s*(?:({_NUMBER})\s*(?:lbs?)?)?")
_DOUBT = re.compile(r"^-|-$|\?")  # -1 is a code for unknown, and IV- is not IV
_WHOLE_NUMBER = re.compile(r"(\d+)(?:[.,]0+)?")
_PLACEHOLDER_ID = re.compile(r"anon|anonymous|anonymi[sz]ed?|deidentified|removed|unknown|none|na|noid|0*")
_BLANK = re.compile(r"[-\u2013\u2014.?]*|#?n[/.]?a\.?|<na>|nan|nat|null|none|unknown|missing")


def folded(text: str) -> str:
    """`text` in lower case, without accents, odd spaces or full-width digits."""
    letters = unicodedata.normalize("NFKD", text.casefold())
    return "".join(letter for letter in letters if not unicodedata.combining(letter)).strip()


def letters_of(text: str) -> str:
    """The folded letters and digits of `text`: `Größe (m)` gives `grossem`."""
    return re.sub(r"[\W_]", "", folded(text))


def is_blank(text: str) -> bool:
    """Whether `text` is empty, or one of the usual ways to say that a value is not known."""
    return bool(_BLANK.fullmatch(folded(text)))


def is_placeholder_id(patient_id: str | None) -> bool:
    """Whether `patient_id` is missing, or is what an anonymiser writes for everyone."""
    return bool(_PLACEHOLDER_ID.fullmatch(letters_of(patient_id or "")))


def without_point_zero(text: str) -> str:
    """`2` for `2.0`, which pandas writes in a column with empty cells. Any other `text` is returned as it is."""
    match = _WHOLE_NUMBER.fullmatch(text)
    return match[1] if match else text


def as_number(name: str) -> str:
    """The ID `name` as it is once a spreadsheet has dropped its leading zeros, and without the `.0` of pandas."""
    digits = without_point_zero(name)
    return (digits.lstrip("0") or "0") if digits.isdecimal() else name


def height_m(text: str, unit: str | None = None) -> float:
    """The height in metres.

    Args:
        text: Such as `172`, `1,72`, `172 cm`, `1m72` or `5'8"`.
        unit: A key of `METRES`, for a `text` that has no unit of its own.
    """
    imperial = _FEET_AND_INCHES.fullmatch(folded(text))
    if imperial:
        inches = int(imperial[1]) * _INCHES_PER_FOOT + _number(imperial[2] or "0")
        return round(inches * METRES["in"], 6)
    metric = _METRES_AND_CENTIMETRES.fullmatch(folded(text))
    if metric:
        return float(f"{metric[1]}.{metric[2]}")
    number, own_unit = _amount(text, METRES, "1.72 m or 172 cm")
    if not own_unit and unit and METRES[unit] < 0.1 and _BARE_METRES[0] <= number <= _BARE_METRES[1]:
        raise RefusedInput(f"It looks like metres, but the heading says {unit}; give it in {unit}, or add m after it.")
    unit = own_unit or unit or _only_unit_of_height(number)
    return round(number * METRES[unit], 6)


def weight_kg(text: str, unit: str | None = None) -> float:
    """The weight in kilograms.

    Args:
        text: Such as `70,5`, `70.5 kg`, `155 lb` or `11 st 1`.
        unit: A key of `KILOGRAMS`, for a `text` that has no unit of its own. Without either, `text` is refused.
    """
    imperial = _STONES_AND_POUNDS.fullmatch(folded(text))
    if imperial:
        pounds = int(imperial[1]) * _POUNDS_PER_STONE + _number(imperial[2] or "0")
        return round(pounds * KILOGRAMS["lb"], 6)
    number, own_unit = _amount(text, KILOGRAMS, "70 kg")
    unit = own_unit or unit
    if not unit:
        raise RefusedInput("It could be kilograms or pounds; give the unit, kg or lb.")
    return round(number * KILOGRAMS[unit], 6)


def age_years(text: str, unit: str | None = None) -> float:
    """The age in years.

    Args:
        text: Such as `63`, `63,5`, `63 years`, `063Y` or `18 months`.
        unit: A key of `YEARS`, for a `text` that has no unit of its own. The default is years.
    """
    number, own_unit = _amount(text, YEARS, "63")
    years = round(number * YEARS[own_unit or unit or "years"], 6)
    if not 0 < years <= _OLDEST_YEARS:  # 0 and 999 are codes for an unknown age
        raise RefusedInput(f"Give an age above 0 and up to {_OLDEST_YEARS} years.")
    return years


def sex(text: str, codes: Mapping[str, str] = SEXES) -> str:
    """`male` or `female`. `codes` gives the sex for each word or number that `text` may be."""
    word = letters_of(without_point_zero(text))
    if word not in codes or _DOUBT.search(text):
        raise RefusedInput("Give male or female, or put the codes in the heading, as in Sex (1=M, 2=F).")
    return codes[word]


def contrast(text: str, codes: Mapping[str, bool] = CONTRASTS) -> bool:
    """Whether contrast was given. `codes` gives the answer for each word or number that `text` may be."""
    word = letters_of(without_point_zero(text)).removesuffix("phase")
    if word not in codes or _DOUBT.search(text):
        raise RefusedInput("Give yes or no, or put the codes in the heading, as in Contrast (1=yes, 2=no).")
    return codes[word]


def slice_index(text: str) -> int:
    """The slice that `text` names, counted from 0."""
    number = without_point_zero(folded(text))
    if not re.fullmatch(r"\d{1,9}", number):
        raise RefusedInput("Give a whole number, counted from 0.")
    return int(number)


def _amount(text: str, units: Mapping[str, float], example: str) -> tuple[float, str]:
    match = _AMOUNT.fullmatch(folded(text))
    if not match or (match[2] and match[2] not in units):
        raise RefusedInput(f"Give one number, such as {example}.")
    return _number(match[1]), match[2]


def _number(digits: str) -> float:
    """No height, weight or age has thousands, so a comma is a decimal mark."""
    return float(digits.replace(",", "."))


def _only_unit_of_height(number: float) -> str:
    if _BARE_METRES[0] <= number <= _BARE_METRES[1] and number != 1:  # 1 is the yes of HT, hypertension
        return "m"
    if _BARE_CENTIMETRES[0] <= number <= _BARE_CENTIMETRES[1]:
        return "cm"
    raise RefusedInput("Its unit is not clear; give the unit, m, cm or in.")
