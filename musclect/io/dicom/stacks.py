"""Sorts the images of a study into stacks: one series, one geometry, one phase, each position once."""

import itertools
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from musclect.io.dicom.header import Header

SAME_POSITION_MM = 0.02
_ACQUISITION = ("TemporalPositionIdentifier", "TemporalPositionIndex", "AcquisitionNumber", "FrameAcquisitionNumber")
_NOT_SLICES = ("LOCALIZER", "SCOUT", "TOPOGRAM", "SCREEN SAVE", "DOSE", "MIP", "MINIP", "VRT")
_NOT_HU = ("ED", "EDW", "HU_MOD", "MGML", "MG/ML", "OD", "PCT", "Z_EFF")  # DICOM PS3.3, C.11.1.1.2

Placed = tuple[float, Header]  # a position along the stack's normal, and the image there


@dataclass(frozen=True, eq=False)
class Stack:
    slices: tuple[Header, ...]  # along `normal`
    twins: tuple[tuple[Header, Header], ...]  # pairs that no header tells apart; the second of each was left out
    normal: np.ndarray  # towards the head, the back or the left, whichever is nearest
    phase: int = 1  # among the stacks of its series, from 1

    @property
    def first(self) -> Header:
        return self.slices[0]

    @cached_property
    def origins(self) -> np.ndarray:
        return np.array([image.numbers("ImagePositionPatient") for image in self.slices])

    @property
    def length_mm(self) -> float:
        return float(np.ptp(self.origins @ self.normal))


def why_unusable(image: Header) -> str | None:
    """The cause and the remedy, if an image cannot be a slice of a CT volume."""
    if not image.is_ct:
        return f"The images are {image.text('Modality') or 'of no stated modality'}, not CT; choose a CT series."
    kinds = f"{image.text('ImageType')}\\{image.text('FrameType')}".upper().split("\\")
    if any(kind in _NOT_SLICES for kind in kinds) or image.number("SamplesPerPixel", 1) != 1:
        return "The images are scouts, projections or reports, not CT slices; choose the axial series."
    if image.number("BitsStored", 16) <= 8 or image.text("RescaleType").upper() in _NOT_HU:
        return "The images are 8-bit or material maps, not Hounsfield units; export the original CT series."
    if len(image.numbers("PixelSpacing")) != 2 or min(image.numbers("PixelSpacing")) <= 0:
        return "The images have no pixel spacing; export the original CT series with its geometry."
    orientation = image.numbers("ImageOrientationPatient")
    if len(image.numbers("ImagePositionPatient")) != 3 or len(orientation) != 6 or not 1.9 < _dot(orientation) < 2.1:
        return "The images have no position or orientation; export the original CT series with its geometry."
    return None


def find_stacks(images: Iterable[Header]) -> list[Stack]:
    """Phases are numbered within each series, in the order of acquisition."""
    series: dict[str, list[list[Header]]] = defaultdict(list)
    for image in images:
        groups = series[image.text("SeriesInstanceUID") or image.text("SeriesNumber")]
        if group := next((group for group in groups if _same_geometry(group[0], image)), None):
            group.append(image)
        else:
            groups.append([image])
    stacks = []
    for groups in series.values():
        parts = [part for group in sorted(groups, key=len, reverse=True) for part in _split(group)]
        stacks += [Stack(*part, phase=number) for number, part in enumerate(parts, 1)]
    return stacks


def _dot(vector: tuple[float, ...]) -> float:
    return sum(part * part for part in vector)


def _same_geometry(first: Header, second: Header) -> bool:
    return first.shape == second.shape and all(
        first.text(keyword) == second.text(keyword)
        or np.allclose(first.numbers(keyword), second.numbers(keyword), rtol=0, atol=1e-3)
        for keyword in ("PixelSpacing", "ImageOrientationPatient")
    )


def _acquisition(image: Header) -> tuple[float, ...]:
    return tuple(image.number(keyword) for keyword in _ACQUISITION)


def _instance(image: Header) -> tuple[float, int]:
    return image.number("InstanceNumber"), image.frame


def _split(images: list[Header]) -> list[tuple[tuple[Header, ...], tuple[tuple[Header, Header], ...], np.ndarray]]:
    normal = np.cross(*np.reshape(images[0].numbers("ImageOrientationPatient"), (2, 3)))
    normal = normal / (np.linalg.norm(normal) or 1) * np.sign(normal[np.abs(normal).argmax()])
    unique: dict[tuple[object, ...], Placed] = {}
    twins = []
    for image in images:
        position = float(normal @ image.numbers("ImagePositionPatient"))
        key = (_acquisition(image), image.text("AcquisitionTime"), _instance(image), round(position, 2))
        if (kept := unique.setdefault(key, (position, image))[1]) is not image:
            twins.append((kept, image))
    ordered = sorted(unique.values(), key=lambda placed: (_acquisition(placed[1]), _instance(placed[1])))
    acquisitions = (list(group) for _, group in itertools.groupby(ordered, lambda placed: _acquisition(placed[1])))
    phases = _join([sweep for acquisition in acquisitions for sweep in _sweeps(acquisition)])
    members = [tuple(image for _, image in phase) for phase in phases]
    return [(slices, tuple(pair for pair in twins if pair[0] in slices), normal) for slices in members]


def _sweeps(acquisition: list[Placed]) -> list[list[Placed]]:
    """The passes over the patient within one acquisition number, whose images come in the order of their numbers."""
    runs = [[acquisition[0]]]
    for placed in acquisition[1:]:
        run = runs[-1]
        step = placed[0] - run[-1][0]
        if abs(step) < SAME_POSITION_MM or step * (run[-1][0] - run[0][0]) < 0:
            runs.append([placed])
        else:
            run.append(placed)
    if min(map(len, runs)) >= 3:
        return runs
    # The numbers do not follow the table, so the n-th image at each position belongs to the n-th pass.
    places: list[list[Placed]] = []
    for placed in sorted(acquisition, key=lambda placed: placed[0]):
        if not places or placed[0] - places[-1][0][0] >= SAME_POSITION_MM:
            places.append([])
        places[-1].append(placed)
    for place in places:
        place.sort(key=lambda placed: (placed[1].text("AcquisitionTime"), _instance(placed[1])))
    return [[place[n] for place in places if n < len(place)] for n in range(max(map(len, places)))]


def _join(sweeps: list[list[Placed]]) -> list[list[Placed]]:
    """A sweep continues the nearest phase that it does not overlap, as in step-and-shoot scans, or begins another."""
    phases: list[list[Placed]] = []
    for sweep in sweeps:
        sweep = sorted(sweep, key=lambda placed: placed[0])
        gaps = [(max(sweep[0][0] - phase[-1][0], phase[0][0] - sweep[-1][0]), phase) for phase in reversed(phases)]
        # Two blocks may share the slice at which they meet.
        free = [
            (gap, phase)
            for gap, phase in gaps
            if gap > (-SAME_POSITION_MM if min(len(sweep), len(phase)) > 1 else SAME_POSITION_MM)
        ]
        if not free:
            phases.append(sweep)
            continue
        gap, phase = min(free, key=lambda option: round(option[0], 1))
        lower, upper = (phase, sweep) if phase[0][0] < sweep[0][0] else (sweep, phase)
        phase[:] = lower + upper[gap < SAME_POSITION_MM :]
    return phases
