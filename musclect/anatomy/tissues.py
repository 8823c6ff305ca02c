"""The four tissues that are measured, and the HU ranges that define them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from musclect.errors import RefusedInput

from .codes import Code, terminology_entry

MUSCLE_HU = (-29, 150)  # Lee et al. 2017; Aubrey et al. 2014
FAT_HU = (-190, -30)  # Lee et al. 2017; Aubrey et al. 2014
MUSCLE_KG_L = 1.06  # Mendez and Keys 1960
FAT_KG_L = 0.92  # Farvid et al. 2005


@dataclass(frozen=True)
class Tissue:
    """What a label of the tissue map stands for. `region` says where a tissue without a code of its own lies."""

    label: int
    key: str
    name: str
    colour: tuple[int, int, int]
    hu_range: tuple[int, int]
    density_kg_l: float
    code: Code
    region: Code | None = None

    @property
    def terminology(self) -> str:
        """The entry as 3D Slicer stores it on a segment."""
        return terminology_entry(self.code, region=self.region)


_SKELETAL_MUSCLE = Code("127954009", "Skeletal muscle")
_ADIPOSE = Code("55603005", "Adipose tissue")
_SUBCUTANEOUS_FAT = Code("67769002", "Subcutaneous fatty tissue")

MUSCLE = Tissue(1, "muscle", "Skeletal muscle", (220, 60, 60), MUSCLE_HU, MUSCLE_KG_L, _SKELETAL_MUSCLE)
IMAT = Tissue(2, "imat", "Intermuscular fat", (70, 200, 90), FAT_HU, FAT_KG_L, _ADIPOSE, Code("71616004", "Muscle"))
SAT = Tissue(3, "sat", "Subcutaneous fat", (70, 170, 230), FAT_HU, FAT_KG_L, _SUBCUTANEOUS_FAT)
VAT = Tissue(4, "vat", "Visceral fat", (240, 210, 70), FAT_HU, FAT_KG_L, _ADIPOSE, Code("22943007", "Trunk"))
TISSUES = (MUSCLE, IMAT, SAT, VAT)
TISSUE_BY_KEY = {tissue.key: tissue for tissue in TISSUES}


def in_range(hu: np.ndarray, limits: tuple[int, int]) -> np.ndarray:
    """Both ends are included. Fractional HU count as the nearest whole one, so none falls between two ranges."""
    low, high = limits
    if hu.dtype.kind == "f":
        return (hu >= low - 0.5) & (hu < high + 0.5)
    return (hu >= low) & (hu <= high)


def apply_ranges(labels: np.ndarray, hu: np.ndarray, tissues: Sequence[Tissue] = TISSUES) -> np.ndarray:
    """`labels` without the voxels outside their tissue's HU range. `tissues` may have other ranges than the usual."""
    hu_ranges = {tissue.label: tissue.hu_range for tissue in (*TISSUES, *tissues)}
    within = {hu_range: in_range(hu, hu_range) for hu_range in set(hu_ranges.values())}
    kept = np.zeros(labels.shape, bool)
    for label, hu_range in hu_ranges.items():
        kept |= (labels == label) & within[hu_range]
    return labels * kept


def with_vat_range(tissues: tuple[Tissue, ...], hu_range: Sequence[int] | None) -> tuple[Tissue, ...]:
    """`tissues` with another range for visceral fat, such as the Alberta protocol's -150 to -50; None keeps them."""
    if hu_range is None:
        return tissues
    low, high = sorted(map(int, hu_range))
    if low < FAT_HU[0] or high > FAT_HU[1]:
        raise RefusedInput(
            "The range of visceral fat must lie within {} to {} HU; give one such as -150 -50.".format(*FAT_HU)
        )
    return tuple(replace(tissue, hu_range=(low, high)) if tissue.key == VAT.key else tissue for tissue in tissues)


def narrow_labels(labels: np.ndarray, hu: Iterable[np.ndarray], tissues: Sequence[Tissue]) -> None:
    """Clear, in place, the voxels of (slices, rows, columns) that a narrower range than the usual one leaves out."""
    narrowed = [tissue for tissue in tissues if tissue not in TISSUES]
    if not narrowed:
        return
    for slice_labels, slice_hu in zip(labels, hu, strict=True):
        for tissue in narrowed:
            slice_labels[(slice_labels == tissue.label) & ~in_range(slice_hu, tissue.hu_range)] = 0
