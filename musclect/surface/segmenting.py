"""Tissues on every slice of a scan."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch

from musclect.measure.flags import doubt_by_slice
from musclect.measure.tissues import MUSCLE_HU, in_range
from musclect.networks.plane import Plane
from musclect.networks.predictor import Prediction, Predictor
from musclect.networks.tissue_map import tissue_labels

from .plan import Stretch, plan_stretches

Progress = Callable[[float], None]
CHUNK_SLICES = 4  # Full-resolution work is done a few slices at a time, so that it stays in the processor's cache.


@dataclass(frozen=True)
class VolumeSegmentation:
    """`unsure_share` is, for each slice, the undecided part of the area that is or may be muscle."""

    labels: np.ndarray
    unsure_share: np.ndarray
    doubt: float


def segment_volume(
    predictor: Predictor,
    hu: np.ndarray,
    pixel_mm: tuple[float, float],
    positions_mm: np.ndarray,
    progress: Progress = lambda fraction: None,
) -> VolumeSegmentation:
    labels = np.zeros(hu.shape, np.uint8)
    unsure, muscle = np.zeros((2, len(hu)))
    stretches = plan_stretches(positions_mm, predictor.settings)
    patches_done, patch_count = 0, sum(len(stretch.patches) for stretch in stretches)

    def patch_done() -> None:
        nonlocal patches_done
        patches_done += 1
        progress(patches_done / patch_count)

    for stretch in stretches:
        plane = Plane.for_model(hu[stretch.seen[0] : stretch.seen[-1] + 1], pixel_mm, predictor.settings)
        coarse_hu = torch.cat([plane.shrink(hu[index : index + 1]) for index in stretch.seen])
        prediction = _predict(predictor, coarse_hu, stretch, patch_done)
        place = np.interp(positions_mm, positions_mm[stretch.seen], np.arange(len(stretch.seen)))
        for start in stretch.labelled[::CHUNK_SLICES]:
            chunk = slice(start, min(start + CHUNK_SLICES, stretch.labelled.stop))
            between = _interpolate(prediction, place[chunk])
            plane.crop(labels[chunk])[:] = tissue_labels(between, plane, hu[chunk], predictor.settings.outputs)
        counts = doubt_by_slice(prediction.muscle_logit.numpy(), in_range(coarse_hu.numpy(), MUSCLE_HU))
        nearest = np.rint(place[stretch.labelled]).astype(int)
        unsure[stretch.labelled], muscle[stretch.labelled] = counts[0][nearest], counts[1][nearest]
    return VolumeSegmentation(labels, unsure / np.maximum(1, unsure + muscle), unsure.sum() / max(1, muscle.sum()))


def _predict(predictor: Predictor, hu: torch.Tensor, stretch: Stretch, patch_done: Callable[[], None]) -> Prediction:
    muscle_logit = torch.empty_like(hu)
    compartments = np.empty(hu.shape, np.uint8) if predictor.settings.outputs == "compartments" else None
    for patch in stretch.patches:
        predicted, fresh = predictor(hu[patch.slices]), patch.slices[patch.first]
        muscle_logit[fresh] = predicted.muscle_logit[patch.first]
        if compartments is not None and predicted.compartments is not None:
            compartments[fresh] = predicted.compartments[patch.first]
        patch_done()
    return Prediction(muscle_logit, compartments)


def _interpolate(prediction: Prediction, place: np.ndarray) -> Prediction:
    """The prediction at fractional places among the slices that the network saw."""
    below, above = np.floor(place).astype(int), np.ceil(place).astype(int)
    share = torch.tensor(place - below, dtype=torch.float32)[:, None, None]
    muscle_logit = torch.lerp(prediction.muscle_logit[below], prediction.muscle_logit[above], share)
    nearest = np.rint(place).astype(int)
    return Prediction(muscle_logit, None if prediction.compartments is None else prediction.compartments[nearest])
