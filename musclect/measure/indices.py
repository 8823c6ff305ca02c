"""What follows from the areas at L3."""

from collections.abc import Mapping

from .patient import Patient


def l3_indices(areas: Mapping[str, float | None], patient: Patient) -> dict[str, float | None]:
    """SMI = area / height^2, gauge = SMI x mean HU, and the adult whole-body estimates of Mourtzakis et al. 2008."""
    muscle_cm2, mean_hu = areas.get("muscle_area_cm2"), areas.get("muscle_mean_hu")
    fats_cm2 = [area for key in ("imat", "sat", "vat") if (area := areas.get(f"{key}_area_cm2")) is not None]
    smi = muscle_cm2 / patient.height_m**2 if muscle_cm2 and patient.height_m else None
    adult = not patient.is_child
    return {
        "smi_cm2_m2": smi,
        "gauge_cm2_hu_m2": smi * mean_hu if smi and mean_hu is not None else None,
        "fat_free_mass_kg": 0.30 * muscle_cm2 + 6.06 if muscle_cm2 and adult else None,
        "fat_mass_kg": 0.042 * sum(fats_cm2) + 11.2 if len(fats_cm2) == 3 and adult else None,
    }
