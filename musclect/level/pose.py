"""How the patient truly lies in a canonical array, judged from the anatomy rather than the header."""

from dataclasses import dataclass

import numpy as np

from musclect.errors import RefusedInput

from .fitting import rough_fit
from .readings import LENGTHWISE, NO_TRUNK, Readings

HEAD_DOWN_MARGIN = 1.0  # in mean log chance of a slice
HEAD_DOWN_SPAN_MM = 60


@dataclass(frozen=True)
class Pose:
    """Slices are `turns` quarter turns from spine-at-the-back, and run from head to feet if `head_down`."""

    turns: int = 0
    head_down: bool = False

    def upright(self, slices: np.ndarray) -> np.ndarray:
        """A view of canonical slices as a true header would have given them. Left and right stay unknown."""
        return np.rot90(self.ordered(slices), -self.turns, (1, 2))

    def restore(self, slices: np.ndarray) -> np.ndarray:
        """The reverse of `upright`."""
        return np.ascontiguousarray(np.rot90(self.ordered(slices), self.turns, (1, 2)))

    def ordered(self, by_slice: np.ndarray) -> np.ndarray:
        return by_slice[::-1] if self.head_down else by_slice

    def pixel_mm(self, canonical_mm: tuple[float, float]) -> tuple[float, float]:
        return canonical_mm[::-1] if self.turns % 2 else canonical_mm

    def positions_mm(self, canonical_mm: np.ndarray) -> np.ndarray:
        return -canonical_mm[::-1] if self.head_down else canonical_mm

    @property
    def warnings(self) -> tuple[str, ...]:
        faults = [("", "the spine lies at the side", "the spine lies in front")[min(self.turns, 4 - self.turns)]]
        faults.append("head and feet are swapped" if self.head_down else "")
        if not any(faults):
            return ()
        return (
            f"The header's orientation contradicts the anatomy: {' and '.join(filter(None, faults))}. "
            "The scan was measured as the anatomy lies; check the segmentation.",
        )


def quarter_turns(readings: Readings) -> int:
    """The header is believed unless the slices clearly say otherwise, and the fewer they are the more clearly."""
    chances, count = readings.lie.mean(axis=0), len(readings.lie)
    judged = 1 - chances[NO_TRUNK]
    if judged < 0.35 + 0.5 / count or chances[0] > 0.25 * judged:
        return 0
    turns = int(chances[:NO_TRUNK].argmax())
    if chances[turns] > 0.6 * judged:
        return turns
    if count > 2 and chances[LENGTHWISE] > chances[turns]:
        raise RefusedInput(
            "The header's orientation contradicts the anatomy: the slices that it calls axial run along the body. "
            "Use the original DICOM files, or export the scan again."
        )
    return 0


def is_head_down(readings: Readings, positions_mm: np.ndarray) -> bool:
    """`readings` are of slices with the spine at the back. Only a trunk shows a direction."""
    trunk = readings.lie[:, 0] > 0.5
    if trunk.sum() < 4 or np.ptp(positions_mm[trunk]) < HEAD_DOWN_SPAN_MM:
        return False
    readings, positions_mm = readings.only(trunk), positions_mm[trunk]
    return rough_fit(readings, -positions_mm)[1] > rough_fit(readings, positions_mm)[1] + HEAD_DOWN_MARGIN
