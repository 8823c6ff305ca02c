"""The labelled public scans as training cases."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from musclect.anatomy.compartments import UNKNOWN
from musclect.networks.predictor import Predictor
from musclect.training.dataset.case import Case
from musclect.training.dataset.group_targets import with_margin

from .dividing import nearest_label
from .drafts import draft
from .rules import training_labels
from .store import Scan, scans

# A checked prediction keeps the small errors of the network that drafted it, so drawn labels count for more.
ORIGIN_WEIGHTS = {"drawn": 2.5, "checked": 1.0, "draft": 0.6}


def slice_cases(
    region_weights: Mapping[str, float],
    splits: tuple[str, ...] = ("training",),
    *,
    grouped_share: float | None = None,
    teacher: Predictor | None = None,
) -> list[Case]:
    """Every labelled slice as a case of its own.

    Args:
        region_weights: How often each region's slices are drawn; 1 if not given.
        splits: Whose slices.
        grouped_share: The share of all draws that goes to slices with labelled groups.
        teacher: A 2D model that gives the other slices their groups.
    """
    grouped = []
    others = []
    for scan in scans().values():
        indices = scan.labelled_slices() if scan.split in splits else []
        for index in indices:
            label = scan.read_label(index)
            hu = scan.hu[index][None].copy()
            weight = _slice_weight(scan, len(indices)) * region_weights.get(label.region, 1)
            weight *= ORIGIN_WEIGHTS[label.origin]
            labels = training_labels(label.compartments, hu[0], scan.pixel_mm)[None]
            case = Case(scan.name, hu, labels, scan.pixel_mm, 1, np.array([weight]))
            if index in scan.grouped_slices():
                groups = with_margin(scan.read_groups(index), scan.pixel_mm)[None]
                # Few slices have groups, so each counts alike.
                weights = np.array([region_weights.get(label.region, 1)]) if grouped_share else case.slice_weights
                grouped.append(replace(case, groups=groups, slice_weights=weights))
            elif teacher and not _is_limb_crop(scan):
                _, groups = draft(teacher, hu, scan.pixel_mm, 1)
                others.append(replace(case, groups=groups * (labels != UNKNOWN)))
            else:
                others.append(case)
    if grouped_share:
        factor = grouped_share / (1 - grouped_share) * _total_weight(others) / _total_weight(grouped)
        grouped = [replace(case, slice_weights=case.slice_weights * factor) for case in grouped]
    return grouped + others


def volume_cases(teacher: Predictor, grouped_weight: float | None = None) -> list[Case]:
    """Whole scans: the labelled slices, with the drafts of the 2D `teacher` between them.

    With `grouped_weight`, that is the weight of a slice whose groups are labelled, in place of its origin's.
    """
    cases = []
    for scan in scans().values():
        if scan.split != "training":
            continue
        labels, groups = draft(teacher, scan.hu, scan.pixel_mm, scan.spacing_mm[0])
        if _is_limb_crop(scan):
            groups *= _on_labelled_side(groups, scan)
        weights = np.full(len(labels), ORIGIN_WEIGHTS["draft"])
        for index in scan.labelled_slices():
            label = scan.read_label(index)
            labels[index] = label.compartments
            weights[index] = ORIGIN_WEIGHTS[label.origin]
        for index in scan.grouped_slices():
            groups[index] = with_margin(scan.read_groups(index), scan.pixel_mm)
            weights[index] = grouped_weight or weights[index]
        for index, hu in enumerate(scan.hu):
            labels[index] = training_labels(labels[index], hu, scan.pixel_mm)
        labels[scan.tumour] = UNKNOWN
        groups[scan.tumour] = 0
        weights *= _slice_weight(scan, len(labels)) * (1 if len(labels) > 2 else 1.5)
        cases.append(Case(scan.name, scan.hu, labels, scan.pixel_mm, scan.spacing_mm[0], weights, groups))
    return cases


def _slice_weight(scan: Scan, count: int) -> float:
    """More patients help more than more slices of one, and a limb crop holds less than a trunk."""
    return count**-0.5 * (0.6 if _is_limb_crop(scan) else 1)


def _is_limb_crop(scan: Scan) -> bool:
    return scan.path.parent.name == "limbs"


def _on_labelled_side(groups: np.ndarray, scan: Scan) -> np.ndarray:
    """Where `groups` have the side of the nearest slice with labelled groups. One limb alone can mislead a teacher."""
    grouped = np.array(scan.grouped_slices())
    agrees = np.zeros(groups.shape, bool)
    if grouped.size:
        for index, predicted in enumerate(groups):
            labelled = nearest_label(scan.read_groups(grouped[np.abs(grouped - index).argmin()]))
            agrees[index] = predicted % 2 == labelled % 2  # Odd labels are the left ones.
    return agrees


def _total_weight(cases: list[Case]) -> float:
    return sum(case.slice_weights.sum() for case in cases)
