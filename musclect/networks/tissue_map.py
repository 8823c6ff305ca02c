"""From a coarse prediction to tissues on the scan's own voxels."""

from dataclasses import dataclass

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


@dataclass(frozen=True)
class Enlarged:
    """A prediction on the scan's own pixels. `fat` is the tissue that fat would be in each, if the model knows."""

    muscle_logit: np.ndarray
    fat: np.ndarray | None

    @classmethod
    def of(cls, prediction: Prediction, plane: Plane) -> "Enlarged":
        coarse = prediction.compartments
        fat = None if coarse is None else plane.enlarge_labels(FAT_OF_COMPARTMENT.take(coarse))
        return cls(plane.enlarge(prediction.muscle_logit), fat)

    def at(self, place: float) -> "Enlarged":
        """One slice at a fractional place among these. Its logit has the right sign, but not the right size."""
        below, share = int(place), float(place % 1)
        logit = self.muscle_logit[below]
        if share:
            logit = self.muscle_logit[below + 1] * (share / (1 - share))
            logit += self.muscle_logit[below]
        return Enlarged(logit, None if self.fat is None else self.fat[round(place)])

    def labels(self, hu: np.ndarray, outputs: Outputs) -> np.ndarray:
        """Lee's models only remove fat, and Kamiya's use no HU range."""
        muscle, hu = self.muscle_logit > 0, np.ascontiguousarray(hu)
        if outputs == "lee":
            muscle &= ~in_range(hu, FAT_HU)
        if self.fat is None:
            return muscle * np.uint8(MUSCLE.label)
        muscle &= in_range(hu, MUSCLE_HU)
        labels = self.fat * in_range(hu, FAT_HU).view(np.uint8)
        labels |= muscle.view(np.uint8) * np.uint8(MUSCLE.label)
        return labels


def tissue_labels(prediction: Prediction, plane: Plane, hu: np.ndarray, outputs: Outputs) -> np.ndarray:
    """Labels for the plane's box of the slices `hu`."""
    return Enlarged.of(prediction, plane).labels(plane.crop(hu), outputs)
