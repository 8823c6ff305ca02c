import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from musclect.networks.settings import PRESETS
from musclect.surface.patches import training_patch, voxel_patches
from musclect.surface.plan import plan_stretches


def check_patches(count, depth):
    patches = voxel_patches(count, depth)
    slices, first = np.stack([p.slices for p in patches]), np.stack([p.first for p in patches])
    assert slices.shape == (-(-count // depth), min(depth, count))
    assert (np.diff(slices) < 0).all(), "head to foot, with no slice twice"
    found, earliest = np.unique(slices, return_index=True)
    assert np.array_equal(found, np.arange(count))
    assert np.array_equal(np.flatnonzero(first), np.sort(earliest)), "the first prediction wins"


def test_every_slice_count_up_to_3000_is_covered_once():
    for count in range(1, 3001):
        check_patches(count, 56)


@given(st.integers(1, 400), st.integers(1, 128))
def test_the_depth_is_a_setting(count, depth):
    check_patches(count, depth)


def test_a_multiple_of_56_gives_offset_sets_at_equal_intervals():
    for offset, patch in enumerate(voxel_patches(1400)):
        assert patch.slices.tolist() == list(range(1399 - offset, -1, -25))


def test_a_short_set_is_refilled_at_equal_intervals_from_the_head():
    assert voxel_patches(9, depth=8)[0].slices.tolist() == [8, 7, 6, 5, 4, 3, 2, 0]


def test_the_training_patch_spans_the_scan_from_its_first_slice():
    assert training_patch(1400).tolist() == list(range(1399, 0, -25))


@pytest.mark.parametrize("preset", ["default", "paper"])
@given(st.integers(1, 3000), st.floats(0.3, 20))
def test_a_plan_labels_each_slice_once_from_slices_on_both_sides(preset, count, gap_mm):
    stretches = plan_stretches(np.arange(count) * gap_mm, PRESETS["surface", preset])
    assert [index for stretch in stretches for index in range(count)[stretch.labelled]] == list(range(count))
    for stretch in stretches:
        assert stretch.seen[0] <= stretch.labelled.start and stretch.labelled.stop - 1 <= stretch.seen[-1]
        assert max(len(patch.slices) for patch in stretch.patches) <= 56


def test_thin_slices_do_not_each_pass_through_the_network():
    stretches = plan_stretches(np.arange(1400) * 0.625, PRESETS["surface", "default"])
    assert len(np.unique(np.concatenate([stretch.seen for stretch in stretches]))) == 351
