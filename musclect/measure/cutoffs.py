"""Published cut-offs at L3. A value below one is a finding, not a diagnosis."""

from collections.abc import Mapping
from dataclasses import dataclass

from .patient import Patient

AREA, SMI, SMD = "muscle_area_cm2", "smi_cm2_m2", "muscle_mean_hu"
OVERWEIGHT_BMI = 25

Limit = float | tuple[float, float]
"""One value, or the values under and from a BMI of 25."""


@dataclass(frozen=True)
class Study:
    key: str
    citation: str
    population: str


@dataclass(frozen=True)
class CutOff:
    study: Study
    measure: str
    male: Limit
    female: Limit
    unenhanced_only: bool = False

    @property
    def abbreviation(self) -> str:
        return {AREA: "SMA", SMI: "SMI", SMD: "SMD"}[self.measure]

    @property
    def key(self) -> str:
        return f"below_{self.study.key}_{self.abbreviation.lower()}"

    def why_withheld(self, patient: Patient, contrast: bool | None) -> str | None:
        """Why the cut-off does not apply, or what it needs that is unknown."""
        if patient.is_child:
            return "for adults only"
        if self.unenhanced_only and contrast is not False:
            return "for unenhanced CT; contrast " + ("was given" if contrast else "is unknown")
        if patient.sex is None:
            return "the sex is unknown"
        if self.measure == SMI and patient.height_m is None:
            return "the height is unknown"
        if isinstance(getattr(self, patient.sex), tuple) and patient.bmi_kg_m2 is None:
            return "the BMI is unknown"
        return None

    def limit_for(self, patient: Patient, contrast: bool | None) -> float | None:
        if self.why_withheld(patient, contrast):
            return None
        limit = self.male if patient.sex == "male" else self.female
        return limit[(patient.bmi_kg_m2 or 0) >= OVERWEIGHT_BMI] if isinstance(limit, tuple) else limit


_DERSTINE = Study("derstine_2018", "Derstine et al. 2018", "US kidney donors aged 18 to 40, unenhanced CT")
_WERF = Study("van_der_werf_2018", "van der Werf et al. 2018", "kidney donors aged 20 to 82, 5th percentile")
_MARTIN = Study("martin_2013", "Martin et al. 2013", "patients with cancer")
_PRADO = Study("prado_2008", "Prado et al. 2008", "obese patients with cancer")

CUT_OFFS = (
    CutOff(_DERSTINE, AREA, male=144.3, female=92.2),
    CutOff(_DERSTINE, SMI, male=45.4, female=34.4),
    CutOff(_DERSTINE, SMD, male=38.5, female=34.3, unenhanced_only=True),
    CutOff(_WERF, AREA, male=134.0, female=89.2),
    CutOff(_WERF, SMI, male=41.6, female=32.0),
    CutOff(_WERF, SMD, male=29.3, female=22.0),
    CutOff(_MARTIN, SMI, male=(43, 53), female=41),
    CutOff(_MARTIN, SMD, male=(41, 33), female=(41, 33)),
    CutOff(_PRADO, SMI, male=52.4, female=38.5),
)


def below_cut_offs(
    values: Mapping[str, float | None], patient: Patient, contrast: bool | None
) -> dict[str, bool | None]:
    def below(cut_off: CutOff) -> bool | None:
        value, limit = values.get(cut_off.measure), cut_off.limit_for(patient, contrast)
        return None if value is None or limit is None else value < limit

    return {cut_off.key: below(cut_off) for cut_off in CUT_OFFS}
