"""From a coarse prediction to tissues on the scan's own voxels."""

import numpy as np

from musclect.compartments import Compartment
from musclect.measure.tissues import FAT_HU, IMAT, MUSCLE, MUSCLE_HU, SAT, TISSUES, VAT, Tissue, in_range

from .plane import Plane
from .predictor import Prediction
from .settings import Outputs

FAT_OF_COMPARTMENT = np.zeros(len(Compartment), np.uint8)
FAT_OF_COMPARTMENT[[Compartment.MUSCLE, Compartment.SUBCUTANEOUS, Compartment.ABDOMEN]] = (
    IMAT.label,
    SAT.label,
    VAT.label,
)


def tissues_given_by(outputs: Outputs) -> tuple[Tissue, ...]:
    return TISSUES if outputs == "compartments" else (MUSCLE,)


def tissue_labels(prediction: Prediction, plane: Plane, hu: np.ndarray, outputs: Outputs) -> np.ndarray:
    """Labels for the plane's box of the slices `hu`. Lee's models only remove fat, and Kamiya's use no HU range."""
    hu = plane.crop(hu)
    muscle = plane.enlarge(prediction.muscle_logit) > 0
    if outputs == "lee":
        muscle &= ~in_range(hu, FAT_HU)
    if prediction.compartments is None:
        return muscle * np.uint8(MUSCLE.label)
    muscle &= in_range(hu, MUSCLE_HU)
    labels = plane.enlarge_labels(FAT_OF_COMPARTMENT.take(prediction.compartments))
    labels *= in_range(hu, FAT_HU).view(np.uint8)
    labels |= muscle.view(np.uint8) * np.uint8(MUSCLE.label)
    return labels
