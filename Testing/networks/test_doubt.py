import numpy as np
import pytest

from musclect.networks.doubt import doubt_by_slice, doubt_flags


def test_only_lean_pixels_with_a_chance_between_20_and_80_percent_are_undecided():
    chance = np.array([[[0.1, 0.25, 0.6, 0.75, 0.9, 0.6]]])
    lean = np.array([[[True] * 5 + [False]]])
    undecided, muscle = doubt_by_slice(np.log(chance / (1 - chance)), lean)
    assert (undecided.tolist(), muscle.tolist()) == ([3], [3])


@pytest.mark.parametrize(
    ("level", "sound", "doubtful"), [("L3", 0.06, 0.08), ("T12", 0.13, 0.15), ("S1", 0.1, 0.13), (None, 0.1, 0.13)]
)
def test_the_limit_of_doubt_follows_the_level(level, sound, doubtful):
    assert not doubt_flags(sound, level)
    assert [flag.code for flag in doubt_flags(doubtful, level)] == ["unsure"]
