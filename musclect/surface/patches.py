"""Voxel patches (VPs), as Kamiya et al. 2020 define them. Slices are numbered from the feet."""

import math
from dataclasses import dataclass

import numpy as np

PAPER_DEPTH = 56


@dataclass(frozen=True, eq=False)
class VoxelPatch:
    """`slices` run from head to foot. `first` marks those that no earlier patch holds: the first prediction wins."""

    slices: np.ndarray
    first: np.ndarray


def voxel_patches(count: int, depth: int = PAPER_DEPTH) -> list[VoxelPatch]:
    """Offset sets of `depth` slices at equal intervals that together cover `count` slices.

    A set that runs out of slices is refilled with slices of other sets, taken at equal intervals from the head.
    A scan of under `depth` slices is one short patch, which the network pads.

    >>> [patch.slices.tolist() for patch in voxel_patches(5, depth=3)]
    [[4, 2, 0], [4, 3, 1]]
    """
    interval = math.ceil(count / depth)
    from_head = np.arange(count)
    predicted = np.zeros(count, bool)
    patches = []
    for offset in range(interval):
        own = from_head[offset::interval]
        others = np.setdiff1d(from_head, own, assume_unique=True)
        missing = min(depth, count) - len(own)
        chosen = np.sort(np.concatenate([own, others[np.arange(missing) * len(others) // max(1, missing)]]))
        patches.append(VoxelPatch(count - 1 - chosen, ~predicted[chosen]))
        predicted[chosen] = True
    return patches


def training_patch(count: int, depth: int = PAPER_DEPTH) -> np.ndarray:
    """The one patch of a case that is labelled and trained on."""
    return voxel_patches(count, depth)[0].slices
