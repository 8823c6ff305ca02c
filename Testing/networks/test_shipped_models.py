"""The shipped weights on the validation patients. Each floor lies just under what they reach, so worse ones fail."""

import importlib
from pathlib import Path

import numpy as np
import pytest
from scipy import ndimage

import musclect
from musclect.anatomy.groups import GROUP_BY_KEY, LEFT, RIGHT, SIDED_GROUPS
from musclect.anatomy.tissues import IMAT, MUSCLE, SAT, VAT
from musclect.l3.segmenting import segment_slice
from musclect.networks.predictor import load_predictor
from musclect.surface.segmenting import segment_volume
from musclect.training.augment.warping import MIRRORED_LABEL
from musclect.training.evaluate.scores import Overlap

TISSUE_FLOORS = {
    "l3": {MUSCLE: 0.971, IMAT: 0.86, SAT: 0.979, VAT: 0.975},
    "surface": {MUSCLE: 0.969, IMAT: 0.85, SAT: 0.978, VAT: 0.971},
}
GROUP_FLOORS = {
    "l3": {
        "psoas": 0.95,
        "quadratus_lumborum": 0.915,
        "rectus_abdominis": 0.915,
        "paraspinal": 0.965,
        "lateral_wall": 0.935,
        "pectoralis": 0.95,
    },
    "surface": {
        "psoas": 0.945,
        "quadratus_lumborum": 0.915,
        "rectus_abdominis": 0.905,
        "paraspinal": 0.96,
        "lateral_wall": 0.92,
        "pectoralis": 0.945,
        "gluteal": 0.955,
        "quadriceps": 0.955,
        "hamstrings": 0.92,
        "adductors": 0.95,
    },
}


@pytest.fixture(scope="module", params=["l3", "surface"])
def job(request):
    return request.param


@pytest.fixture(scope="module")
def scored(job, real_data):
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(Path(__file__).parents[2] / "Resources/Training")
        return importlib.import_module("recipe.scoring").score(load_predictor(job, device="cpu"), "validation")


@pytest.fixture(scope="module")
def ct(real_data):
    return musclect.read_ct(real_data / "ct/volumes/hcc002.nii")


def segmented(job, ct, hu):
    """The tissues and groups of the lowest slices of `hu`, which are lumbar."""
    if job == "l3":
        return segment_slice(load_predictor(job), hu[3], ct.pixel_mm)
    return segment_volume(load_predictor(job), hu[:8], ct.pixel_mm, ct.positions_mm[:8])


def test_the_tissues_agree_with_the_labels(job, scored):
    for tissue, floor in TISSUE_FLOORS[job].items():
        assert sum((one.tissues[tissue] for one in scored), Overlap()).dice > floor, tissue.name
    assert abs(sum((one.tissues[MUSCLE] for one in scored), Overlap()).area_bias_percent) < 1


def test_the_groups_agree_with_the_labels_side_by_side(job, scored):
    for key, floor in GROUP_FLOORS[job].items():
        sides = [GROUP_BY_KEY[key].on(side) for side in (LEFT, RIGHT)]
        overlaps = [one.groups[sided] for one in scored if one.groups for sided in sides]
        assert sum(overlaps, Overlap()).dice > floor, key


def test_groups_cover_exactly_the_muscle_and_keep_to_their_side(job, ct):
    found = segmented(job, ct, ct.hu)
    assert np.array_equal(found.groups > 0, np.isin(found.labels, [MUSCLE.label, IMAT.label]))
    for groups in found.groups:
        columns = np.nonzero(groups == GROUP_BY_KEY["paraspinal"].on(RIGHT).label)[1]
        from_midline_mm = (np.arange(groups.shape[1]) - np.percentile(columns, 99)) * ct.pixel_mm[1]
        left = np.isin(groups, [sided.label for sided in SIDED_GROUPS if sided.side == LEFT])
        assert not left[:, from_midline_mm < -40].any()
        assert not (groups * ~left)[:, from_midline_mm > 40].any()  # This patient's navel lies 30 mm left of the spine.


def test_a_mirrored_patient_has_the_same_groups_on_swapped_sides(job, ct):
    groups = segmented(job, ct, ct.hu).groups
    mirrored = MIRRORED_LABEL[segmented(job, ct, ct.hu[..., ::-1]).groups[..., ::-1]]
    assert (groups == mirrored)[(groups > 0) & (mirrored > 0)].mean() > 0.97


def test_coarse_noise_does_not_make_the_network_lose_muscle(job, ct):
    hu = ct.hu[:8]
    noise = ndimage.gaussian_filter(np.random.default_rng(0).standard_normal(hu.shape), (0, 1.2, 1.2))
    noisy = np.rint(hu + noise * 60 / noise.std()).astype(np.int16)
    clean_size, noisy_size = (np.count_nonzero(segmented(job, ct, each).groups) for each in (hu, noisy))
    assert noisy_size > 0.88 * clean_size  # Noise takes some 5% of the voxels out of both HU ranges.
