"""HU ranges misjudge noisy voxels, so a noisy scan is smoothed until it is as quiet as one at a usual dose."""

from bisect import bisect_left
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from musclect.anatomy.tissues import MUSCLE

USUAL_NOISE_HU = 30
MOST_SLICES = 8

UNSMOOTHED_SHARE = 0.5
"""Smoothing mixes fat into muscle's edge, so smoothed muscle is too dark. Unsmoothed it is too bright, since the HU
range has kept the voxels that noise raised. Its attenuation is therefore taken halfway between the two."""

_BLOCK_MM = 6
_BLOCK_PIXELS = (3, 10)  # the least and the most along a side
_FEWEST_BLOCKS = 20
_UNIFORM_TISSUES_HU = ((-140, -60), (10, 110))  # fat; muscle and organs
_QUIET_PERCENTILE = 35  # The blocks above it hold a vessel or an edge.
_CORRELATIONS = np.linspace(0, 0.95, 96)  # between neighbouring pixels
_BLURS_PX = [hundredths / 100 for hundredths in range(35, 301, 5)]


@dataclass(frozen=True)
class Noise:
    """A scan's noise, and what was done about it.

    Attributes:
        hu: The standard deviation in uniform fat or soft tissue; None if it is unknown.
        blur_px: The Gaussian that is applied before the HU ranges; 0 for a usual scan.
        unsmoothed_share: How much the unsmoothed values count in muscle's attenuation; 0 in older stored results.
    """

    hu: float | None = None
    blur_px: float = 0.0
    unsmoothed_share: float = 0.0

    @classmethod
    def of(cls, hu: np.ndarray, pixel_mm: tuple[float, float]) -> "Noise":
        """Measure the noise on a few of the slices `hu`, and find the least blur that makes it usual."""
        sample = hu[:: len(hu) // MOST_SLICES + 1].astype(np.float32)
        side = int(np.clip(round(_BLOCK_MM / max(pixel_mm)), *_BLOCK_PIXELS))
        uniform = _uniform_blocks(_blocks(sample, side))
        if uniform is None:
            return cls()
        noise_hu = _deviation(_blocks(sample, side)[uniform])
        if noise_hu <= USUAL_NOISE_HU:
            return cls(round(noise_hu, 1))

        def is_enough(blur_px: float) -> bool:
            return _whole_deviation(_blocks(smoothed(sample, blur_px), side)[uniform]) <= USUAL_NOISE_HU

        least = bisect_left(_BLURS_PX, True, hi=len(_BLURS_PX) - 1, key=is_enough)
        return cls(round(noise_hu, 1), _BLURS_PX[least], UNSMOOTHED_SHARE)

    def averaged_hu(self, hu: np.ndarray, judged_hu: np.ndarray, tissues: np.ndarray) -> np.ndarray:
        """The values whose mean is a structure's attenuation, from a slice before and after smoothing."""
        if not self.unsmoothed_share:
            return judged_hu
        share = (tissues == MUSCLE.label) * np.float32(self.unsmoothed_share)
        return judged_hu + share * (hu - judged_hu)


def smoothed(hu: np.ndarray, blur_px: float) -> np.ndarray:
    """One slice or several, blurred within each slice; the very array if `blur_px` is 0."""
    if not blur_px:
        return hu
    result = np.empty(hu.shape, hu.dtype)
    for source, target in zip(hu.reshape(-1, *hu.shape[-2:]), result.reshape(-1, *hu.shape[-2:]), strict=True):
        target[:] = np.rint(ndimage.gaussian_filter(source, blur_px, output=np.float32, truncate=3))
    return result


def _blocks(hu: np.ndarray, side: int) -> np.ndarray:
    """(blocks, side, side) of squares that tile the slices."""
    rows, columns = (size // side for size in hu.shape[1:])
    squares = hu[:, : rows * side, : columns * side].reshape(len(hu), rows, side, columns, side)
    return squares.swapaxes(2, 3).reshape(-1, side, side)


def _uniform_blocks(blocks: np.ndarray) -> np.ndarray | None:
    """Those of the quieter tissue. In a patient without fat, the blocks that seem to hold it are edges."""
    mean_hu = blocks.mean(axis=(1, 2))
    tissues = [(mean_hu > low) & (mean_hu < high) for low, high in _UNIFORM_TISSUES_HU]
    enough = [within for within in tissues if np.count_nonzero(within) >= _FEWEST_BLOCKS]
    return min(enough, key=lambda within: _deviation(blocks[within]), default=None)


def _deviation(blocks: np.ndarray) -> float:
    return float(np.percentile(blocks.std(axis=(1, 2), ddof=1), _QUIET_PERCENTILE))


def _whole_deviation(blocks: np.ndarray) -> float:
    """As `_deviation`, with the part of coarse noise that raises or lowers a whole block, and so does not show in it.

    The noise's grain is taken to be Gaussian. Its size follows from how little neighbouring pixels differ.
    """
    side = blocks.shape[1]
    apart = np.subtract.outer(np.arange(side), np.arange(side))
    hidden = (_CORRELATIONS[:, None, None] ** apart**2).mean(axis=(1, 2)) ** 2
    shown = (1 - hidden) / (1 - hidden[0])
    expected_roughness = np.sqrt(2 * (1 - _CORRELATIONS) / shown)

    steps = np.concatenate([np.diff(blocks, axis=1), np.diff(blocks, axis=2).swapaxes(1, 2)], axis=1)
    deviation = _deviation(blocks)
    roughness = _deviation(steps) / max(deviation, 1)
    return deviation / float(np.interp(roughness, expected_roughness[::-1], shown[::-1])) ** 0.5
