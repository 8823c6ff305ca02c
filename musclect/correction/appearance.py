"""What the tissue under a stroke looks like. No HU value is assumed, so any segment can be corrected."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

SMOOTHING_MM = 0.8
SPREAD_FLOOR_HU = 10.0
FAMILIAR_SHARE = 0.25


@dataclass(frozen=True)
class Appearance:
    """The stroked tissue's typical HU and robust spread, and each voxel's denoised `deviation` from it, in spreads."""

    typical_hu: float
    spread_hu: float
    deviation: np.ndarray

    def likeness(self) -> np.ndarray:
        """1 where a voxel looks like the stroked tissue, 1/2 at two spreads, and 0 far beyond."""
        return 1 / (1 + np.square(np.square(self.deviation / 2)))


def learn_appearance(hu: np.ndarray, examples: np.ndarray, spacing_mm: np.ndarray) -> Appearance:
    """Medians, so that a stroke may stray over an edge or a streak of fat without claiming that tissue too."""
    smooth_hu = ndimage.gaussian_filter(hu, SMOOTHING_MM / spacing_mm, truncate=2.5)
    typical_hu = float(np.median(smooth_hu[examples]))
    sigma_hu = 1.4826 * np.median(np.abs(smooth_hu[examples] - typical_hu))
    spread_hu = float(np.hypot(sigma_hu, SPREAD_FLOOR_HU))
    return Appearance(typical_hu, spread_hu, (smooth_hu - typical_hu) / spread_hu)


def learn_addition(
    hu: np.ndarray, stroke: np.ndarray, segment: np.ndarray, spacing_mm: np.ndarray
) -> tuple[Appearance, np.ndarray]:
    """The appearance of what a stroke adds, and the voxels whose HU could belong to it.

    If a fair share of the stroke lies in the HU range of the segment nearby, the rest of it is taken for overshoot.
    Otherwise the user is adding a tissue that the segment does not hold yet.
    """
    if segment.any():
        low, high = np.percentile(hu[segment], [0.1, 99.9])
        familiar = (hu >= low) & (hu <= high)
        if familiar[stroke].mean() >= FAMILIAR_SHARE:
            look = learn_appearance(hu, stroke & familiar, spacing_mm)
            return look, familiar | (np.abs(hu - look.typical_hu) <= 2 * look.spread_hu)
    look = learn_appearance(hu, stroke, spacing_mm)
    return look, np.abs(hu - look.typical_hu) <= 5 * look.spread_hu


def evidence(deviation: np.ndarray, stroke: np.ndarray, others: np.ndarray) -> np.ndarray:
    """From 1 where a voxel's HU is found only under the stroke, to -1 where it is found only among the others."""
    bins = np.clip(deviation * 4 + 32, 0, 63).astype(int)
    own, other = (
        ndimage.gaussian_filter1d(np.bincount(sample, minlength=64) / max(len(sample), 1), 1.5) + 1e-3
        for sample in (bins[stroke], bins[others])
    )
    return ((own - other) / (own + other))[bins]
