import pytest

from musclect.errors import RefusedInput
from musclect.sheets import values


@pytest.mark.parametrize(
    "text", ["172", "1,72", "1.72", "172 cm", "172,0CM", "1.72\u00a0m", "1m72", "1720 mm", " 172 "]
)
def test_a_height_is_read_however_it_is_typed(text):
    assert values.height_m(text) == 1.72


def test_metres_under_a_heading_of_centimetres_are_refused_for_that_reason():
    with pytest.raises(RefusedInput, match="looks like metres, but the heading says cm"):
        values.height_m("1,72", "cm")
    assert values.height_m("1,72 m", "cm") == values.height_m("172", "cm") == 1.72


@pytest.mark.parametrize("text", ["5'8", "5' 8\"", "5\u20198\u201d", "5\u20328\u2033", "5 ft 8 in", "68 in"])
def test_feet_and_inches_are_converted(text):
    assert values.height_m(text) == 1.7272


@pytest.mark.parametrize(
    ("text", "unit", "kilograms"),
    [("70,5", "kg", 70.5), ("70.5 kg", "lb", 70.5), ("200", "lbs", 90.718474), ("14 st 4", None, 90.718474)],
)
def test_a_weights_own_unit_wins(text, unit, kilograms):
    assert values.weight_kg(text, unit) == kilograms


@pytest.mark.parametrize(("text", "years"), [("63", 63), ("63,5", 63.5), ("063Y", 63), ("18 months", 1.5)])
def test_an_age_is_in_years_unless_it_says_otherwise(text, years):
    assert values.age_years(text) == years


@pytest.mark.parametrize(
    ("text", "given"), [("Yes", True), ("1.0", True), ("portal venous phase", True), ("non-contrast", False)]
)
def test_contrast_is_a_yes_a_no_or_a_phase(text, given):
    assert values.contrast(text) is given


@pytest.mark.parametrize(
    ("read", "text"),
    [
        (values.height_m, "68"),
        (values.height_m, "170-175"),
        (values.height_m, "172 kg"),
        (values.weight_kg, "154"),
        (values.age_years, "0"),
        (values.age_years, "999"),
        (values.age_years, ">89"),
        (values.sex, "1"),
        (values.contrast, "oral"),
        (values.contrast, "-1"),
        (values.slice_index, "2.5"),
    ],
)
def test_what_is_in_doubt_is_refused(read, text):
    with pytest.raises(RefusedInput):
        read(text)
