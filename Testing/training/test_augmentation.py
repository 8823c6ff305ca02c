"""Whatever is done to a picture, its labels must still fit it."""

import numpy as np
import pytest
import torch

from musclect.anatomy.compartments import Compartment
from musclect.anatomy.groups import GROUP_BY_KEY, LEFT, RIGHT
from musclect.networks.settings import PRESETS
from musclect.training.augment import appearance, sampling
from musclect.training.augment.appearance import vary_appearance
from musclect.training.augment.crop import Crop
from musclect.training.augment.sampling import RandomCrops
from musclect.training.augment.warping import Source, Warp, warp_crop
from musclect.training.dataset.case import Case

PSOAS = GROUP_BY_KEY["psoas"]


def a_lopsided_case():
    """Fat with a psoas on each side, and a bone that is in another corner on each slice."""
    labels = np.zeros((3, 100, 100), np.uint8)
    labels[:, 5:95, 5:95] = Compartment.SUBCUTANEOUS
    groups = np.zeros_like(labels)
    groups[:, 42:58, 22:42] = PSOAS.on(RIGHT).label
    groups[:, 42:58, 58:78] = PSOAS.on(LEFT).label
    labels[groups > 0] = Compartment.MUSCLE
    for index, (row, column) in enumerate([(15, 15), (15, 60), (65, 15)]):
        labels[index, row : row + 20, column : column + 25] = Compartment.BONE
    hu = np.array([-1000, -100, 50, 0, 0, 1500], np.int16)[labels]
    return Case("a", hu, labels, (2.0, 2.0), 5, np.ones(3), groups)


@pytest.mark.parametrize("job", ["l3", "surface"])
def test_in_a_batch_the_labels_lie_on_what_they_label(job, monkeypatch):
    monkeypatch.setattr(sampling, "CROP_SIZES", {"l3": 128, "surface": 96})
    batches = RandomCrops([a_lopsided_case()], PRESETS[job, "default"])
    for seed in range(4):
        batch = batches(np.random.default_rng(seed))
        bone = batch.labels == Compartment.BONE
        body = batch.labels != Compartment.OUTSIDE
        for hu in (batch.hu, batch.voxel_hu):
            dense = (hu > 500) & body
            assert (dense & bone).sum() > 0.85 * (dense | bone).sum()
        assert torch.equal(batch.groups > 0, batch.labels == Compartment.MUSCLE)


def test_the_left_group_is_on_the_pictures_left_side_mirrored_or_not():
    source = Source(a_lopsided_case(), 2.0)
    warps = [Warp.random(np.random.default_rng(seed)) for seed in range(12)]
    assert {warp.mirrors for warp in warps} == {False, True}
    for warp in warps:
        (groups,) = warp_crop(source, np.array([0]), warp, 128, 2.0).groups
        right, left = ((groups == PSOAS.on(side).label).nonzero()[:, 1].float().mean() for side in (RIGHT, LEFT))
        assert right < left  # Columns run from the patient's right to left.


def test_the_inside_of_an_organ_is_not_where_visceral_fat_can_be_but_its_edge_is():
    hu = torch.full((1, 64, 64), -100.0)
    hu[:, 16:48, 16:48] = 60
    crop = Crop(hu, hu, torch.full_like(hu, Compartment.ABDOMEN, dtype=torch.uint8))
    labels = torch.cat([vary_appearance(crop, np.random.default_rng(seed)).labels for seed in range(15)]).mode(0).values
    assert (labels[19:45, 19:45] == Compartment.OTHER).all()
    assert (labels[:17] == Compartment.ABDOMEN).all()


def test_a_crop_that_imitates_a_smoothed_scan_has_noise_in_coarse_blotches(monkeypatch):
    monkeypatch.setattr(appearance, "SMOOTHED_CHANCE", 1)
    hu = torch.full((1, 96, 96), -100.0)
    crop = Crop(hu, hu, torch.full_like(hu, Compartment.OTHER, dtype=torch.uint8))
    middles = [vary_appearance(crop, np.random.default_rng(seed)).hu[0, 24:72, 24:72] for seed in range(9)]
    noise = np.median([middle.std() for middle in middles])
    between_neighbours = np.median([middle.diff().std() for middle in middles])
    assert 20 < noise < 45
    assert between_neighbours < 0.8 * noise  # White noise gives 1.4.
