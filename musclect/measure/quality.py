"""The flags that follow from the picture and the labels."""

from collections.abc import Sequence

import numpy as np

from musclect.anatomy.tissues import MUSCLE, Tissue
from musclect.flags import Flag
from musclect.scan.info import ScanInfo

from .noise import USUAL_NOISE_HU, Noise
from .profiles import METAL, Profiles
from .withholding import CUT_MM

MUSCLE_CUT = "The field of view cuts muscle, so muscle is underestimated."
BODY_CUT = "The field of view cuts the body, so subcutaneous fat is underestimated."
HAS_METAL = "There is metal or very dense contrast; its streaks can change the measures."


def image_flags(profiles: Profiles, tissues: Sequence[Tissue], first_slice: int, measured: np.ndarray) -> list[Flag]:
    """A flag for each fault of the picture.

    Args:
        profiles: The counts of a result's slices.
        tissues: The tissues that it has.
        first_slice: The canonical slice at which the profiles begin.
        measured: For each slice, whether it lies in the region.
    """
    fat_cut_mm = sum(profiles[tissue.key].cut_mm for tissue in tissues if tissue.key != MUSCLE.key)
    faults = (
        ("muscle_cut", MUSCLE_CUT, profiles[MUSCLE.key].cut_mm > CUT_MM),
        ("body_cut", BODY_CUT, fat_cut_mm > CUT_MM),
        ("metal", HAS_METAL, profiles[METAL].area_cm2 > 0),
    )
    flags = []
    for code, text, affected in faults:
        slices = first_slice + np.flatnonzero(affected & measured)
        if slices.size:
            flags.append(Flag(code, text, tuple(slices.tolist())))
    return flags


def contrast_flags(info: ScanInfo) -> list[Flag]:
    """A flag if the user calls a series unenhanced whose own header, in `info`, names an enhanced phase."""
    if info.contrast is not False or not info.enhanced_phase:
        return []
    text = (
        f"The scan was said to be unenhanced, but its series is marked as {info.enhanced_phase}, so the cut-offs for "
        "unenhanced CT were left out. --series unenhanced chooses an unenhanced series."
    )
    return [Flag("contrast_disputed", text)]


def noise_flags(noise: Noise) -> list[Flag]:
    """A flag if the scan had to be smoothed."""
    if not noise.blur_px:
        return []
    text = f"The scan is noisy ({noise.hu:.0f} HU), so it was smoothed to about {USUAL_NOISE_HU} HU and then measured."
    return [Flag("noisy", text)]
