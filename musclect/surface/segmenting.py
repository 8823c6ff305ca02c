"""Tissues and muscle groups on every slice of a scan."""

import math
from collections.abc import Callable
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch

from musclect.anatomy.tissues import MUSCLE_HU, in_range
from musclect.measure.noise import smoothed
from musclect.networks.doubt import doubt_by_slice
from musclect.networks.group_map import group_labels, within_muscle
from musclect.networks.plane import Plane
from musclect.networks.prediction import Prediction
from musclect.networks.predictor import Predictor
from musclect.networks.settings import Settings
from musclect.networks.tissue_map import Enlarged

from .label_maps import empty_label_map, write_labelled_rows
from .plan import Stretch, plan_stretches

Progress = Callable[[float], None]
CHUNK_SLICES = 6  # Full-resolution work is done a few slices at a time, so that it stays in the processor's cache.
MOST_THREADS = 4  # Each starts its own pool of torch's threads.


@dataclass(frozen=True)
class VolumeSegmentation:
    """What the network finds in a scan.

    Attributes:
        labels: The tissue of each voxel.
        groups: The sided muscle group of each muscle and IMAT voxel, else 0. None for a model without groups.
        unsure_share: For each slice, the undecided part of the area that is or may be muscle.
        doubt: The undecided volume as a share of the muscle's.
    """

    labels: np.ndarray
    groups: np.ndarray | None
    unsure_share: np.ndarray
    doubt: float


def segment_volume(
    predictor: Predictor,
    hu: np.ndarray,
    pixel_mm: tuple[float, float],
    positions_mm: np.ndarray,
    progress: Progress = lambda fraction: None,
    blur_px: float = 0.0,
) -> VolumeSegmentation:
    """Segment a whole scan.

    Args:
        predictor: A whole-body model.
        hu: (slices, rows, columns): feet to head, front to back, right to left.
        pixel_mm: The distances between rows and between columns.
        positions_mm: Where each slice lies.
        progress: Gets the fraction that is done.
        blur_px: How much a noisy scan is smoothed. That is done slice by slice, since a copy may not fit in memory.
    """
    settings = predictor.settings
    labels = empty_label_map(hu.shape)
    groups = empty_label_map(hu.shape) if settings.groups else None
    undecided = np.zeros(len(hu))
    muscle = np.zeros(len(hu))
    stretches = plan_stretches(positions_mm, settings)
    patch_count = sum(len(stretch.patches) for stretch in stretches)
    patches_done = 0

    def patch_done() -> None:
        nonlocal patches_done
        patches_done += 1
        progress(patches_done / patch_count)

    def shrunk(plane: Plane, index: int) -> torch.Tensor:
        return plane.shrink(smoothed(hu[index : index + 1], blur_px))

    with ThreadPoolExecutor(min(MOST_THREADS, torch.get_num_threads())) as pool:
        for stretch in stretches:
            plane = Plane.for_model(hu[stretch.seen[0] : stretch.seen[-1] + 1], pixel_mm, settings)
            coarse_hu = torch.cat(list(pool.map(partial(shrunk, plane), stretch.seen)))
            prediction = _predict(predictor, coarse_hu, stretch, patch_done)

            own = stretch.labelled
            seen_mm = positions_mm[stretch.seen]
            places = np.interp(positions_mm[own], seen_mm, np.arange(len(seen_mm)))
            nearest = np.rint(places).astype(int)
            _fill_tissues(labels[own], hu[own], blur_px, places, prediction, plane, settings, pool)
            if groups is not None:
                coarse_groups = group_labels(prediction, settings, seen_mm, pool.map)
                _fill_groups(groups[own], labels[own], nearest, coarse_groups, plane, pool)

            seen_undecided, seen_muscle = doubt_by_slice(
                prediction.muscle_logit, in_range(coarse_hu.numpy(), MUSCLE_HU)
            )
            undecided[own] = seen_undecided[nearest]
            muscle[own] = seen_muscle[nearest]
    unsure_share = undecided / np.maximum(1, undecided + muscle)
    return VolumeSegmentation(labels, groups, unsure_share, undecided.sum() / max(1, muscle.sum()))


def _predict(predictor: Predictor, hu: torch.Tensor, stretch: Stretch, patch_done: Callable[[], None]) -> Prediction:
    """One prediction for each of the slices `hu`, in their order."""
    parts = []
    for patch in stretch.patches:
        parts.append(predictor(hu[patch.slices]))
        patch_done()
    slices = np.concatenate([patch.slices for patch in stretch.patches])
    first = np.flatnonzero(np.concatenate([patch.first for patch in stretch.patches]))
    return Prediction.joined(parts)[first[slices[first].argsort()]]


def _fill_tissues(
    labels: np.ndarray,
    hu: np.ndarray,
    blur_px: float,
    places: np.ndarray,
    prediction: Prediction,
    plane: Plane,
    settings: Settings,
    pool: Executor,
) -> None:
    """Fill `labels` for the slices `hu`, which lie at fractional `places` among those that the network saw."""
    tissues_only = Prediction(prediction.muscle_logit, prediction.layout)

    def fill(chunk: np.ndarray) -> None:
        first = int(places[chunk[0]])
        last = math.ceil(places[chunk[-1]])
        enlarged = Enlarged.of(tissues_only[first : last + 1], plane)
        for index in chunk:
            one_slice = enlarged.at(float(places[index]) - first)
            box_hu = plane.crop(smoothed(hu[index], blur_px))
            write_labelled_rows(plane.crop(labels[index]), one_slice.labels(box_hu, settings.outputs))

    cuts = np.flatnonzero(np.diff(places // CHUNK_SLICES)) + 1
    list(pool.map(fill, np.split(np.arange(len(places)), cuts)))


def _fill_groups(
    groups: np.ndarray, labels: np.ndarray, nearest: np.ndarray, coarse_groups: np.ndarray, plane: Plane, pool: Executor
) -> None:
    """Fill `groups` for slices with the tissues `labels`, each from the `nearest` slice that the network saw."""

    def fill(seen: int) -> None:
        everywhere = plane.enlarge_labels(coarse_groups[seen])
        for index in np.flatnonzero(nearest == seen):
            write_labelled_rows(plane.crop(groups[index]), within_muscle(everywhere, plane.crop(labels[index])))

    list(pool.map(fill, np.unique(nearest)))
