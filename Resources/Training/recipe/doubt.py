"""Whether the L3 job's flag `unsure` marks the slices on which it fails: python -m recipe.doubt [MODEL]

The slices are those of the validation and test patients: as they are, and with disease painted into the lumbar ones.
"""

import sys
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from musclect.anatomy.compartments import UNKNOWN
from musclect.anatomy.tissues import MUSCLE
from musclect.l3.segmenting import segment_slice
from musclect.measure.noise import Noise, smoothed
from musclect.networks.doubt import doubt_flags
from musclect.networks.predictor import Predictor, load_predictor
from musclect.training.evaluate.scores import Overlap

from .experiments_data import lumbar_slices, muscle_mask, one_a_patient
from .experiments_fine_tuning import DISEASES
from .scoring import slices_for, table_head, table_row
from .store import scans

HELD_OUT = ("validation", "test")
FAILED_DICE = 0.93
LEVEL_OF_REGION = {"head_neck": "C7", "shoulder": "T3", "chest": "T8", "abdomen": "T11", "lumbar": "L3"}
"""The limit of doubt depends only on the part of the spine."""


@dataclass(frozen=True)
class Judged:
    """One slice's muscle Dice, and what the network thought of it."""

    dice: float
    doubt: float
    flagged: bool


def judged(
    predictor: Predictor, hu: np.ndarray, compartments: np.ndarray, pixel_mm: tuple[float, float], region: str
) -> Judged:
    """Segment the slice `hu` as the job does, and score it against its labelled `compartments`."""
    hu = smoothed(hu, Noise.of(hu[None], pixel_mm).blur_px)
    found = segment_slice(predictor, hu, pixel_mm, trunk=None)
    truth = muscle_mask(compartments, hu)
    overlap = Overlap.of(found.labels[0] == MUSCLE.label, truth == MUSCLE.label, truth != UNKNOWN)
    return Judged(overlap.dice, found.doubt, bool(doubt_flags(found.doubt, LEVEL_OF_REGION[region])))


def real_slices(predictor: Predictor, lumbar: bool) -> Iterator[Judged]:
    """The labelled slices of the lumbar spine, or those above it."""
    for scan in scans().values():
        for index in slices_for("l3", scan) if scan.split in HELD_OUT else []:
            label = scan.read_label(index)
            if (label.region == "lumbar") == lumbar:
                yield judged(predictor, scan.hu[index], label.compartments, scan.pixel_mm, label.region)


def diseased_slices(predictor: Predictor) -> Iterator[Judged]:
    """One lumbar slice of each patient, with each disease."""
    for healthy in one_a_patient(each for split in HELD_OUT for each in lumbar_slices(split)):
        for disease in DISEASES:
            yield judged(predictor, disease(healthy).hu, healthy.compartments, healthy.pixel_mm, "lumbar")


def _flagged_of(slices: list[Judged]) -> str:
    return f"{sum(one.flagged for one in slices)} of {len(slices)}"


def main() -> None:
    predictor = load_predictor("l3", sys.argv[1] if sys.argv[1:] else None)
    kinds = {
        "Lumbar": list(real_slices(predictor, lumbar=True)),
        "Above the lumbar spine": list(real_slices(predictor, lumbar=False)),
        "Lumbar, with painted disease": list(diseased_slices(predictor)),
    }
    print(table_head("Slices", "Failures flagged", "Others flagged", "Lowest Dice", "Highest doubt"))
    for name, slices in kinds.items():
        failed = [one for one in slices if one.dice < FAILED_DICE]
        sound = [one for one in slices if one.dice >= FAILED_DICE]
        lowest_dice = min(one.dice for one in slices)
        highest_doubt = max(one.doubt for one in slices)
        print(table_row(name, _flagged_of(failed), _flagged_of(sound), f"{lowest_dice:.3f}", f"{highest_doubt:.3f}"))


if __name__ == "__main__":
    main()
