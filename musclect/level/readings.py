"""What the network says about single slices."""

from dataclasses import dataclass

import numpy as np

from musclect.networks.predictor import Predictor
from musclect.networks.settings import LEVEL_HEADS

from .scale import LEVELS
from .views import body_views

NO_TRUNK, LENGTHWISE = 4, 5
"""A slice's lie. Classes 0 to 3 are a trunk after that many quarter turns of `np.rot90`. The head and the limbs have
no way up, and a lengthwise slice is coronal or sagittal."""


@dataclass(frozen=True)
class Readings:
    """A row for each slice: the chances of `LEVELS`, the phase and the chances of each lie.

    The phase is complex: 1 at mid-body, -1 at a disc, and shorter where the network is unsure.
    """

    levels: np.ndarray
    phase: np.ndarray
    lie: np.ndarray

    @classmethod
    def of(cls, predictor: Predictor, planes: list[np.ndarray], pixel_mm: tuple[float, float]) -> "Readings":
        settings = predictor.settings
        assert settings.pixel_mm and settings.matrix
        views = body_views(planes, range(len(planes)), pixel_mm, settings.pixel_mm, settings.matrix)
        levels, phase, lie = predictor.slice_logits(views).split(list(LEVEL_HEADS), 1)
        return cls(levels.softmax(1).numpy(), phase.numpy() @ np.array([1, 1j]), lie.softmax(1).numpy())

    def only(self, rows: np.ndarray) -> "Readings":
        return Readings(self.levels[rows], self.phase[rows], self.lie[rows])

    def chance_between(self, low: float, high: float) -> np.ndarray:
        return self.levels[:, (low <= LEVELS) & (high >= LEVELS)].sum(axis=1)

    @property
    def median_level(self) -> np.ndarray:
        return LEVELS[(self.levels.cumsum(axis=1) < 0.5).sum(axis=1)]
