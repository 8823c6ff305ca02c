"""Real anatomy at the sizes that the benchmarks name."""

import os
from pathlib import Path

import numpy as np

import musclect
from musclect.scan.ct import ct_from_array

DATA = Path(os.environ.get("MUSCLECT_DATA", Path(__file__).resolve().parents[2] / "build" / "data"))
HEAD_TO_THIGH = (("pelvic002", slice(0, 28)), ("flt001_trunk", slice(None)), ("flt001_upper", slice(None)))


def long_scan(slices, gap_mm, most_noise_hu=12):
    """Thigh to head in 512 x 512 slices, put together from public scans, with the noise that their files lack."""
    parts = [(musclect.read_ct(DATA / "ct/volumes" / f"{name}.nii"), kept) for name, kept in HEAD_TO_THIGH]
    hu = np.concatenate([ct.hu[kept] for ct, kept in parts])
    edges_mm = np.cumsum(np.concatenate([ct.thickness_mm[kept] for ct, kept in parts]))
    from_mm = (edges_mm[-1] - slices * gap_mm) / 2
    hu = hu[np.searchsorted(edges_mm, from_mm + (np.arange(slices) + 0.5) * gap_mm).clip(max=len(hu) - 1)]
    rng = np.random.default_rng(0)
    for one in hu:
        one += rng.integers(-most_noise_hu, most_noise_hu + 1, one.shape, np.int16)
    return ct_from_array(hu, np.diag([*parts[1][0].pixel_mm, gap_mm, 1]))


def abdomen():
    """An obese patient who fills the field of view, which is the slowest kind of slice."""
    return musclect.read_ct(DATA / "ct/volumes/coad.nii")
