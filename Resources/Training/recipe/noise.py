"""What 60 HU of added noise does to the L3 job's numbers, on the lumbar test slices: python -m recipe.noise"""

import numpy as np
from scipy import ndimage

import musclect
from musclect.scan.ct import ct_from_array

from .experiments_data import LumbarSlice, lumbar_slices
from .scoring import table_head, table_row

NOISE_HU = 60
BLURS_PIXELS = {"White": 0, "Correlated (blurred by 0.8 pixels)": 0.8, "Correlated (blurred by 1.2 pixels)": 1.2}


def _measured(one: LumbarSlice, noise: np.ndarray | float) -> tuple[float, float, float]:
    ct = ct_from_array(np.rint(one.hu + noise).astype(np.int16)[None], np.diag([*one.pixel_mm[::-1], 5, 1]))
    measured = musclect.analyze_l3(ct).measurements
    return measured["muscle_area_cm2"], measured["muscle_mean_hu"], measured["vat_area_cm2"]


def main() -> None:
    slices = list(lumbar_slices("test"))
    clean = np.array([_measured(one, 0) for one in slices])
    rng = np.random.default_rng(0)
    print(table_head("Noise", "Muscle area, mean", "Worst slice", "Attenuation, mean", "Worst slice", "VAT area, mean"))
    for name, blur in BLURS_PIXELS.items():
        noises = (ndimage.gaussian_filter(rng.standard_normal(one.hu.shape), blur) for one in slices)
        noisy = np.array(
            [_measured(one, noise * NOISE_HU / noise.std()) for one, noise in zip(slices, noises, strict=True)]
        )
        area_percent = 100 * (noisy[:, 0] / clean[:, 0] - 1)
        hu = noisy[:, 1] - clean[:, 1]
        area_cells = (f"{change:+.1f}%" for change in (area_percent.mean(), max(area_percent, key=abs)))
        hu_cells = (f"{change:+.1f} HU" for change in (hu.mean(), max(hu, key=abs)))
        vat_percent = 100 * (noisy[:, 2] / clean[:, 2] - 1)
        print(table_row(name, *area_cells, *hu_cells, f"{vat_percent.mean():+.1f}%"))


if __name__ == "__main__":
    main()
