"""Counts each structure's pixels, slice by slice. Every measurement is worked out from these counts."""

import math
import os
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np

from musclect.anatomy.groups import SIDED_GROUPS
from musclect.anatomy.tissues import IMAT, MUSCLE, TISSUES, VAT

from .image_faults import cut_pixels, metal_pixels
from .limbs import Trunk, beside_trunk
from .noise import Noise, smoothed
from .open_edges import around_opening, under_no_skin

NAMA_FROM_HU = 30  # Aubrey et al. 2014
NAMA = "nama"
LAMA = "lama"
METAL = "metal"
FAT_WITHIN = "{}_imat"

_ALL_ROWS = slice(None)
_MOST_THREADS = 4
_SLICES_WORTH_A_THREAD = 32
_PIXELS, _HU_SUM, _CUT, _NEAR_METAL = range(4)
_GROUP_LABELS = 1 + max(group.label for group in SIDED_GROUPS)
_PLACE_IN_HISTOGRAM = {
    key.format(group.key): (group.label, tissue.label)
    for group in SIDED_GROUPS
    for key, tissue in (("{}", MUSCLE), (FAT_WITHIN, IMAT))
}


@dataclass(frozen=True, eq=False)
class Profile:
    """One structure along the body. Adding two gives the profile of both together.

    Attributes:
        counts: A row a slice: its pixels, the sum of their HU, and how many lie at a cut and near metal.
    """

    counts: np.ndarray
    pixel_mm: tuple[float, float]

    def __add__(self, other: "Profile") -> "Profile":
        return Profile(self.counts + other.counts, self.pixel_mm)

    @property
    def area_cm2(self) -> np.ndarray:
        return self.counts[:, _PIXELS] * (self.pixel_mm[0] * self.pixel_mm[1] / 100)

    @property
    def mean_hu(self) -> np.ndarray:
        """NaN where the structure is absent."""
        pixels = self.counts[:, _PIXELS]
        return self.counts[:, _HU_SUM] / np.where(pixels > 0, pixels, np.nan)

    @property
    def cut_mm(self) -> np.ndarray:
        """The length along which the field of view cuts it."""
        return self.counts[:, _CUT] * min(self.pixel_mm)

    @property
    def near_metal_mm2(self) -> np.ndarray:
        return self.counts[:, _NEAR_METAL] * self.pixel_mm[0] * self.pixel_mm[1]

    def overall_hu(self, weights: np.ndarray) -> float | None:
        """The mean over slices that count by their `weights`; None if the structure is in none of them."""
        pixels = self.counts[:, _PIXELS] @ weights
        return float(self.counts[:, _HU_SUM] @ weights / pixels) if pixels else None


@dataclass(frozen=True, eq=False)
class LabelMaps:
    """What is counted. Each array is (slices, rows, columns).

    Attributes:
        added: The mask of each segment that the user added, by its key.
        at_site: Whether they are a site's, whose muscle is also divided into normal and low attenuation.
        trunks: The slices in which limbs are left out. Each has the nearby slice to find them on, and what counts.
        noise: How a noisy scan is smoothed first.
    """

    tissues: np.ndarray
    groups: np.ndarray | None = None
    added: Mapping[str, np.ndarray] = field(default_factory=dict)
    at_site: bool = False
    noise: Noise = field(default_factory=Noise)
    trunks: Mapping[int, tuple[int, Trunk]] = field(default_factory=dict)

    def same_arrays(self, other: "LabelMaps") -> bool:
        """Whether `other` holds these very arrays."""
        same_added = self.added.keys() == other.added.keys() and all(
            mask is other.added[key] for key, mask in self.added.items()
        )
        return self.tissues is other.tissues and self.groups is other.groups and same_added


@dataclass(frozen=True, eq=False)
class Profiles:
    """The profile of every structure in `maps`, by its key."""

    maps: LabelMaps
    by_key: dict[str, Profile]

    def __getitem__(self, key: str) -> Profile:
        return self.by_key[key]

    @classmethod
    def count(cls, maps: LabelMaps, hu: np.ndarray, pixel_mm: tuple[float, float]) -> "Profiles":
        """Count `maps` on the slices `hu`, whose pixels measure `pixel_mm`."""
        parts = np.array_split(np.arange(len(hu)), min(_MOST_THREADS, len(hu) // _SLICES_WORTH_A_THREAD + 1))
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            counted = pool.map(lambda part: list(_count_slices(maps, part.tolist(), hu, pixel_mm)), parts)
            slices = [counts for part in counted for counts in part]
        by_key = {key: Profile(np.array([counts[key] for counts in slices], float), pixel_mm) for key in slices[0]}
        return cls(maps, by_key)

    def recounted(self, maps: LabelMaps, changed: Iterable[int], hu: np.ndarray) -> "Profiles":
        """The profiles of `maps`, which hold the same arrays as before.

        Args:
            maps: They may leave the limbs out in other slices than before.
            changed: The slices that were edited in place.
            hu: The values of all slices.
        """
        either = {*maps.trunks, *self.maps.trunks}
        indices = sorted(
            {*changed, *(index for index in either if maps.trunks.get(index) != self.maps.trunks.get(index))}
        )
        by_key = {key: Profile(old.counts.copy(), old.pixel_mm) for key, old in self.by_key.items()}
        for index, counted in zip(indices, _count_slices(maps, indices, hu, self[MUSCLE.key].pixel_mm), strict=True):
            for key, counts in counted.items():
                by_key[key].counts[index] = counts
        return Profiles(maps, by_key)


def _count_slices(
    maps: LabelMaps, indices: Iterable[int], hu: np.ndarray, pixel_mm: tuple[float, float]
) -> Iterator[dict]:
    """A slice at a time, so that the masks stay in the processor's cache."""

    @lru_cache(maxsize=1)
    def limbs(index: int, trunk: Trunk) -> np.ndarray:
        return beside_trunk(maps.tissues[index], hu[index], pixel_mm, trunk)

    for index in indices:
        tissues = maps.tissues[index]
        if index in maps.trunks:
            tissues = tissues * ~limbs(*maps.trunks[index])
        yield _count_slice(maps, index, tissues, hu[index], pixel_mm)


def _count_slice(
    maps: LabelMaps, index: int, tissues: np.ndarray, hu: np.ndarray, pixel_mm: tuple[float, float]
) -> dict:
    metal_count, near_metal = metal_pixels(hu, pixel_mm)
    at_cut = cut_pixels(hu, pixel_mm)
    if maps.at_site:  # Findings rest on it, so it is worth a closer look.
        at_cut = _with_open_edges(at_cut, tissues, hu, pixel_mm)
    faults = (at_cut, near_metal)
    judged_hu = smoothed(hu, maps.noise.blur_px)
    hu = maps.noise.averaged_hu(hu, judged_hu, tissues)
    counts = {key: _count(mask[index], True, hu, faults) for key, mask in maps.added.items()}
    labelled = np.flatnonzero(tissues.max(axis=1))
    rows = slice(labelled[0], labelled[-1] + 1) if labelled.size else slice(0)
    counts |= {tissue.key: _count(tissues, tissue.label, hu, faults, rows) for tissue in TISSUES}
    # A cut through visceral fat has passed through the abdominal wall, however thin that is.
    muscle_counts = list(counts[MUSCLE.key])
    muscle_counts[_CUT] += counts[VAT.key][_CUT]
    counts[MUSCLE.key] = tuple(muscle_counts)
    counts[METAL] = (metal_count, 0, 0, 0)
    if maps.at_site:
        muscle = tissues == MUSCLE.label
        normal = judged_hu >= NAMA_FROM_HU - 0.5
        counts[NAMA] = _count(muscle & normal, True, hu, faults)
        counts[LAMA] = _count(muscle & ~normal, True, hu, faults)
    if maps.groups is not None:
        counts |= _count_groups(maps.groups[index], tissues, hu, faults)
    return counts


def _with_open_edges(
    at_cut: np.ndarray, tissues: np.ndarray, hu: np.ndarray, pixel_mm: tuple[float, float]
) -> np.ndarray:
    """A cut that was seen twice must not count as twice as long."""
    bare = under_no_skin(tissues, hu, pixel_mm)
    longer = max(at_cut, bare, key=lambda places: np.count_nonzero(tissues.take(places)))
    return np.concatenate([longer, around_opening(tissues, hu, pixel_mm)])


def _count(
    labels: np.ndarray, label: int, hu: np.ndarray, faults: tuple[np.ndarray, ...], rows: slice = _ALL_ROWS
) -> tuple[float, ...]:
    """A row of `Profile.counts`, for a label that lies within `rows`.

    `faults` are the flat indices of the pixels at a cut, and of those near metal.
    """
    mask = labels[rows] == label
    pixels = int(np.count_nonzero(mask))
    if not pixels:
        return 0, 0, 0, 0
    hu_sum = (hu[rows] * mask).sum(axis=0, dtype=np.result_type(hu, np.int32)).sum()
    return pixels, hu_sum, *(int(np.count_nonzero(labels.take(places) == label)) for places in faults)


def _count_groups(groups: np.ndarray, tissues: np.ndarray, hu: np.ndarray, faults: tuple[np.ndarray, ...]) -> dict:
    """One histogram of group and tissue serves all groups, where a mask for each would take sixty passes."""
    shape = (_GROUP_LABELS, len(TISSUES) + 1)

    def histogram(pairs: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
        return np.bincount(pairs, weights, math.prod(shape)).reshape(shape)

    def pairs_at(places: np.ndarray) -> np.ndarray:
        return groups.take(places).astype(np.intp) * shape[1] + tissues.take(places)

    inside = np.flatnonzero(groups != 0)
    pairs = pairs_at(inside)
    columns = [histogram(pairs), histogram(pairs, hu.take(inside)), *(histogram(pairs_at(each)) for each in faults)]
    table = np.stack(columns, axis=-1)
    return {key: table[place] for key, place in _PLACE_IN_HISTOGRAM.items()}
