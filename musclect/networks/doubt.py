"""How unsure a network is of the muscle's border."""

import numpy as np

from musclect.flags import Flag

DOUBT_LIMIT = 0.12
"""Above this ratio of undecided area to muscle area, a result is flagged."""

DOUBT_LIMIT_BY_SPINE_PART = {"L": 0.07, "T": 0.14, "C": 0.14}
"""For one slice at a known vertebra. Lumbar muscle is thick, so little of it is border; the chest wall is thin, and a
sound result there has twice the doubt. docs/accuracy.md says what they catch."""

UNDECIDED_LOGIT = np.log(4)  # A chance between 20 and 80%.


def doubt_flags(doubt: float, level: str | None = None) -> tuple[Flag, ...]:
    """A flag if the network has more doubt than it has in a sound result.

    Args:
        doubt: The ratio of undecided area to muscle area.
        level: For one slice, the vertebra at which it lies, if that is known.
    """
    limit = DOUBT_LIMIT_BY_SPINE_PART.get(level[0], DOUBT_LIMIT) if level else DOUBT_LIMIT
    text = "The network is unsure of much of the muscle's border; check the segmentation."
    return (Flag("unsure", text),) if doubt > limit else ()


def doubt_by_slice(muscle_logit: np.ndarray, lean: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each slice, the number of undecided pixels and the number called muscle.

    Args:
        muscle_logit: (slices, rows, columns) of the log odds of muscle.
        lean: Where the HU are in the muscle range. Only those pixels count.
    """
    undecided = lean & (np.abs(muscle_logit) < UNDECIDED_LOGIT)
    muscle = lean & (muscle_logit > 0)
    return np.array([np.count_nonzero(one) for one in undecided]), np.array([np.count_nonzero(one) for one in muscle])
