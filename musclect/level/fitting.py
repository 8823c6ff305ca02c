"""From readings of single slices to the place of mid-L3.

A typical spine is slid along the scan and stretched. The levels that the network reads decide which vertebra is L3;
the rhythm of bodies and discs decides where its middle is.
"""

from dataclasses import dataclass

import numpy as np

from .readings import Readings
from .scale import HEAD, LEVELS, LIMB, height_of, level_at

STRETCHES = np.linspace(0.75, 1.2, 10)
STRETCH_SPREAD = 0.08
SEARCH_MM = 75
VERTEBRA_MM = 34
PATIENT_BIAS_MM = 8  # The network reads all slices of one patient a little too high, or too low.
MISREAD = 0.003  # No one slice can rule a place out.
# Neighbouring slices make the same mistakes, so only this much of a scan counts as one opinion.
LEVEL_OPINION_MM, PHASE_OPINION_MM = 45, 12


@dataclass(frozen=True)
class Fit:
    """`confidence` is the chance that the vertebra is the right one, if the network's readings are fair."""

    l3_mm: float
    confidence: float


def rough_fit(readings: Readings, positions_mm: np.ndarray) -> tuple[float, float]:
    """Where L3 lies, within the scan or beyond it, and how well that fits: the mean log chance of a slice."""
    top_mm, bottom_mm = height_of(np.array([HEAD, LIMB]))
    places_mm = np.arange(positions_mm.min() - top_mm, positions_mm.max() - bottom_mm, 8)
    scores = _log_chances(readings, _levels(positions_mm, places_mm, STRETCHES[2::3])).mean(axis=2).max(axis=0)
    return float(places_mm[scores.argmax()]), float(scores.max())


def fine_fit(readings: Readings, positions_mm: np.ndarray, rough_mm: float) -> Fit:
    places_mm = rough_mm + np.arange(-SEARCH_MM, SEARCH_MM + 1)
    slabs_mm = np.minimum(np.gradient(positions_mm), 10) if len(positions_mm) > 1 else np.array([5.0])
    scores = _log_chances(readings, _levels(positions_mm, places_mm, STRETCHES)) @ slabs_mm / LEVEL_OPINION_MM
    scores -= ((STRETCHES[:, None] - 1) / STRETCH_SPREAD) ** 2 / 2
    by_level = np.exp(scores - scores.max()).sum(axis=0)
    by_level = np.exp(-(((places_mm[:, None] - places_mm) / PATIENT_BIAS_MM) ** 2) / 2) @ by_level
    chances = by_level * _mid_body_odds(readings.phase * slabs_mm / PHASE_OPINION_MM, positions_mm, places_mm)
    best_mm = places_mm[chances.argmax()]
    return Fit(float(best_mm), float(chances[abs(places_mm - best_mm) < VERTEBRA_MM / 2].sum() / chances.sum()))


def _levels(positions_mm: np.ndarray, places_mm: np.ndarray, stretches: np.ndarray) -> np.ndarray:
    """(stretch, place of L3, slice)"""
    return level_at((positions_mm - places_mm[:, None]) / stretches[:, None, None])


def _log_chances(readings: Readings, levels: np.ndarray) -> np.ndarray:
    table = np.log(readings.levels + MISREAD).ravel()
    place = (levels - HEAD) / (LEVELS[1] - LEVELS[0])
    below = np.minimum(place.astype(np.intp), len(LEVELS) - 2)
    share = place - below
    below += np.arange(levels.shape[-1]) * len(LEVELS)
    return table[below] * (1 - share) + table[below + 1] * share


def _mid_body_odds(phase: np.ndarray, positions_mm: np.ndarray, places_mm: np.ndarray) -> np.ndarray:
    """A von Mises density, 1 where no rhythm is seen. Vertebrae differ in height, so only near slices vote."""
    heights = (positions_mm - places_mm[:, None]) / VERTEBRA_MM
    votes = np.exp(2j * np.pi * heights - (heights / 0.7) ** 2 / 2) @ phase
    return np.exp(votes.real) / np.i0(abs(votes))
