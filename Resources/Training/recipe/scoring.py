"""Run a model on the labelled slices of a split, and count where it agrees with them."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np

from musclect.anatomy.compartments import UNKNOWN, Compartment
from musclect.anatomy.groups import SIDED_GROUPS, SidedGroup
from musclect.anatomy.tissues import FAT_HU, MUSCLE, MUSCLE_HU, TISSUES, Tissue, in_range
from musclect.l3.segmenting import segment_slice
from musclect.networks.predictor import Predictor
from musclect.networks.tissue_map import FAT_OF_COMPARTMENT
from musclect.surface.segmenting import segment_volume
from musclect.training.evaluate.scores import Overlap

from .rules import refine
from .store import Scan, scans

LEVEL_REGIONS = ("head_neck", "shoulder", "chest", "abdomen", "lumbar")
"""Where the L3 model can be asked for a vertebral level."""


@dataclass(frozen=True)
class Scored:
    """One slice. `groups` is empty unless both the label and the model have groups."""

    patient: str
    region: str
    tissues: dict[Tissue, Overlap]
    groups: dict[SidedGroup, Overlap] = field(default_factory=dict)
    name: str = ""


def tissues_of(compartments: np.ndarray, hu: np.ndarray, pixel_mm: tuple[float, float]) -> np.ndarray:
    """The tissue labels that one slice's labelled `compartments` stand for."""
    compartments = refine(compartments, hu, pixel_mm)
    fat = FAT_OF_COMPARTMENT[np.where(compartments == UNKNOWN, 0, compartments)] * in_range(hu, FAT_HU)
    return np.where((compartments == Compartment.MUSCLE) & in_range(hu, MUSCLE_HU), MUSCLE.label, fat)


def tissue_overlaps(
    labels: np.ndarray, compartments: np.ndarray, hu: np.ndarray, pixel_mm: tuple[float, float]
) -> dict[Tissue, Overlap]:
    """How one slice's tissue `labels` agree with its labelled `compartments`."""
    truth = tissues_of(compartments, hu, pixel_mm)
    known = compartments != UNKNOWN
    return {tissue: Overlap.of(labels == tissue.label, truth == tissue.label, known) for tissue in TISSUES}


def score(predictor: Predictor, split: str) -> list[Scored]:
    """Every labelled slice of the `split` that the model's job can be given."""
    return [
        _scored(scan, index, labels, groups)
        for scan in scans().values()
        if scan.split == split and scan.labelled_slices()
        for index, labels, groups in segmented(predictor, scan, slices_for(predictor.settings.job, scan))
    ]


def segmented(
    predictor: Predictor, scan: Scan, indices: list[int]
) -> Iterator[tuple[int, np.ndarray, np.ndarray | None]]:
    """The index, tissues and groups of each of the slices `indices` of `scan`."""
    if predictor.settings.job == "surface":
        volume = segment_volume(predictor, scan.hu, scan.pixel_mm, np.arange(len(scan.hu)) * scan.spacing_mm[0])
        for index in indices:
            yield index, volume.labels[index], None if volume.groups is None else volume.groups[index]
    else:
        for index in indices:
            one = segment_slice(predictor, scan.hu[index], scan.pixel_mm, trunk=None)  # The labels hold the arms.
            yield index, one.labels[0], None if one.groups is None else one.groups[0]


def slices_for(job: str, scan: Scan) -> list[int]:
    """The labelled slices of `scan` that the `job` can be given."""
    if job == "surface":
        return scan.labelled_slices()
    if scan.path.parent.name == "limbs":
        return []
    return [index for index in scan.labelled_slices() if scan.read_label(index).region in LEVEL_REGIONS]


def _scored(scan: Scan, index: int, labels: np.ndarray, groups: np.ndarray | None) -> Scored:
    label = scan.read_label(index)
    hu = scan.hu[index]
    by_group = {}
    if groups is not None and index in scan.grouped_slices():
        # As in a measurement, a group's area is its muscle tissue.
        predicted = groups * ((labels == MUSCLE.label) & (label.compartments != UNKNOWN))
        true = scan.read_groups(index) * in_range(hu, MUSCLE_HU)
        by_group = {sided: Overlap.of(predicted == sided.label, true == sided.label) for sided in SIDED_GROUPS}
    tissues = tissue_overlaps(labels, label.compartments, hu, scan.pixel_mm)
    return Scored(scan.patient, label.region, tissues, by_group, f"{scan.name}:{index}")


def sorted_by(scored: Iterable[Scored], key: Callable[[Scored], str]) -> dict[str, list[Scored]]:
    """The slices under each value of `key`."""
    slices = defaultdict(list)
    for one in scored:
        slices[key(one)].append(one)
    return slices


def table_row(*cells: object) -> str:
    """A line of a Markdown table."""
    return "| " + " | ".join(map(str, cells)) + " |"


def table_head(*headings: str) -> str:
    """The first two lines of a Markdown table."""
    return table_row(*headings) + "\n" + "|---" * len(headings) + "|"
