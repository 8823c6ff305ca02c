"""The rounds of training that lead to the shipped segmentation models, `l3` and `surface`.

A 2D network learns the tissues, and fills the slices between the labelled ones for the 3D network. Both then get a
group branch. Each time that the 2D network has improved, it teaches again.
"""

from collections.abc import Mapping
from dataclasses import dataclass

from musclect.training.fit.schedule import Schedule

from .soap import SoapSchedule
from .store import REGIONS

# Most patients show only the chest.
EVEN = {"lumbar": 1.3, "pelvis": 1.5, "head_neck": 1.5, "chest": 0.5, "thigh": 0.6}
TOWARD_CHEST = {"lumbar": 0.9, "pelvis": 1.3, "chest": 0.7, "shoulder": 1.3}
TOWARD_LUMBAR = dict.fromkeys(REGIONS, 0.08) | {"lumbar": 1.0, "abdomen": 0.25, "pelvis": 0.2}
FOR_GROUPS = {"lumbar": 1.6, "pelvis": 1.2, "head_neck": 1.2, "chest": 0.7, "thigh": 0.9, "arm": 0.6, "calf": 0.4}
FOR_LEVELS = {"lumbar": 2.4, "pelvis": 0.5, "head_neck": 1.2, "shoulder": 1.2, "thigh": 0.15, "arm": 0.4, "calf": 0.1}


@dataclass(frozen=True)
class Slices:
    """The labelled slices, for the 2D network. The fields are as for `slice_cases`; `teacher` names a round."""

    region_weights: Mapping[str, float]
    grouped_share: float | None = None
    teacher: str | None = None


@dataclass(frozen=True)
class Volumes:
    """Whole scans, for the 3D network. The fields are as for `volume_cases`; `teacher` names a round."""

    teacher: str
    grouped_weight: float | None = None


@dataclass(frozen=True)
class Round:
    """One run of training.

    Attributes:
        start: The round that it goes on from, if any.
        with_groups: Whether the network has its group branch.
        frozen_stages: This many of the 2D encoder's first stages are left as they are, which makes a step cheaper.
    """

    start: str | None
    data: Slices | Volumes
    schedule: Schedule
    with_groups: bool = True
    frozen_stages: int = 0


_L3_ROUNDS = {
    "all_regions": Round(None, Slices(EVEN), Schedule(55, 100, 2e-3), with_groups=False),
    "lumbar": Round("all_regions", Slices(TOWARD_LUMBAR), Schedule(60, 100, 1e-3, seed=1), with_groups=False),
    "teacher": Round("lumbar", Slices(EVEN | TOWARD_CHEST), Schedule(110, 100, 1.5e-3, seed=2), with_groups=False),
    "l3_tissues": Round("teacher", Slices(TOWARD_LUMBAR), Schedule(60, 100, 7e-4, seed=3), with_groups=False),
    "groups": Round(
        "l3_tissues",
        Slices(FOR_GROUPS, 0.75),
        Schedule(20, 100, 5e-4, seed=4, group_rate_factor=6),
        frozen_stages=2,
    ),
    "groups_teacher": Round(
        "groups",
        Slices(FOR_GROUPS, 0.55, teacher="groups"),
        Schedule(20, 100, 3e-4, seed=5, group_rate_factor=6),
        frozen_stages=2,
    ),
    "groups_2": Round(
        "groups_teacher",
        Slices(FOR_GROUPS | {"lumbar": 2.2}, 0.5, teacher="groups_teacher"),
        Schedule(24, 100, 2e-4, weight_decay=0.01, seed=6, group_rate_factor=7),
        frozen_stages=2,
    ),
    "groups_3": Round("groups_2", Slices(FOR_GROUPS | {"thigh": 1.2}, 0.7), SoapSchedule(42, 100, 8e-4, seed=7)),
    "groups_4": Round(
        "groups_3",
        Slices(FOR_GROUPS | {"lumbar": 1.3, "thigh": 0.8, "calf": 0.3}, 0.85, teacher="groups_3"),
        SoapSchedule(65, 100, 9e-4, seed=8),
    ),
    "groups_5": Round("groups_4", Slices(FOR_LEVELS, 0.85, teacher="groups_4"), SoapSchedule(45, 100, 6e-4, seed=9)),
    "last_teacher": Round(
        "groups_5",
        Slices(FOR_GROUPS | {"lumbar": 1.0, "thigh": 1.2}, 0.85, teacher="groups_5"),
        SoapSchedule(40, 100, 6e-4, seed=10),
    ),
    "groups_6": Round(
        "last_teacher", Slices(FOR_LEVELS, 0.85, teacher="last_teacher"), SoapSchedule(100, 100, 7e-4, seed=11)
    ),
    "groups_7": Round(
        "groups_6", Slices(FOR_LEVELS, 0.85, teacher="last_teacher"), SoapSchedule(50, 100, 4e-4, seed=12)
    ),
    "l3": Round("groups_7", Slices(FOR_LEVELS, 0.85, teacher="last_teacher"), SoapSchedule(14, 100, 2.5e-4, seed=13)),
}

_SURFACE_ROUNDS = {
    "surface_start": Round(None, Volumes("all_regions"), Schedule(150, 100, 5e-3), with_groups=False),
    "surface_tissues": Round("surface_start", Volumes("teacher"), Schedule(200, 100, 3e-3, seed=1), with_groups=False),
    "surface_groups": Round(
        "surface_tissues",
        Volumes("groups", grouped_weight=5),
        Schedule(20, 100, 1e-3, seed=2, group_rate_factor=4),
    ),
    "surface_groups_2": Round(
        "surface_groups",
        Volumes("groups_teacher", grouped_weight=5),
        Schedule(19, 100, 4e-4, weight_decay=0.01, seed=3, group_rate_factor=7),
    ),
    "surface_groups_3": Round(
        "surface_groups_2", Volumes("groups_5", grouped_weight=5), SoapSchedule(24, 100, 2.5e-3, seed=4)
    ),
    "surface_groups_4": Round(
        "surface_groups_3", Volumes("last_teacher", grouped_weight=4), SoapSchedule(180, 100, 2.5e-3, seed=5)
    ),
    "surface": Round(
        "surface_groups_4", Volumes("last_teacher", grouped_weight=4), SoapSchedule(11, 100, 3e-4, seed=6)
    ),
}

ROUNDS = _L3_ROUNDS | _SURFACE_ROUNDS
