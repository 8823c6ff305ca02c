import numpy as np
import pytest
import torch

from musclect.anatomy.compartments import UNKNOWN, Compartment
from musclect.anatomy.groups import GROUP_BY_KEY, LEFT
from musclect.training.augment.anatomy import vary_anatomy
from musclect.training.augment.crop import Crop

RADIUS = torch.hypot(*torch.meshgrid([torch.arange(96.0) - 48] * 2, indexing="ij"))[None]
RING = torch.bucketize(RADIUS, torch.tensor([14, 22, 28, 44]))
HU = torch.tensor([120.0, -100, 50, -100, -1000])[RING]
LABELS = torch.tensor([3, 3, 2, 1, 0], dtype=torch.uint8)[RING]


def varied(labels):
    return [vary_anatomy(Crop(HU, HU, labels), np.random.default_rng(seed), 2.0) for seed in range(60)]


def test_both_fats_are_sometimes_lost_and_muscle_never_changes():
    crops, muscle = varied(LABELS), LABELS == Compartment.MUSCLE
    for crop in crops:
        assert torch.equal(crop.labels == Compartment.MUSCLE, muscle)
        assert torch.equal(crop.hu[muscle], HU[muscle])
        stool = crop.labels == Compartment.OTHER
        assert (crop.hu[(crop.labels != Compartment.OUTSIDE) & ~stool] > -500).all()
    assert any((crop.hu[RING == 1] > 0).float().mean() > 0.3 for crop in crops)
    assert any((crop.labels[RING == 3] == Compartment.OUTSIDE).float().mean() > 0.5 for crop in crops)


def test_an_unlabelled_slice_is_left_as_it_is():
    for crop in varied(torch.full_like(LABELS, UNKNOWN)):
        assert torch.equal(crop.hu, HU)
        assert (crop.labels == UNKNOWN).all()


def test_simulated_stool_lies_in_the_abdomen_has_the_hu_of_fat_in_part_and_is_not_labelled_so():
    stools = [(crop, crop.labels == Compartment.OTHER) for crop in varied(LABELS)]
    assert not any(stool[LABELS != Compartment.ABDOMEN].any() for _, stool in stools)
    hu = torch.cat([crop.voxel_hu[stool] for crop, stool in stools])
    assert 0.2 < ((hu >= -190) & (hu <= -30)).float().mean() < 0.8


@pytest.mark.parametrize(
    ("key", "inside_hu", "has_breast"), [("pectoralis", -800, True), ("pectoralis", 40, False), ("psoas", -800, False)]
)
def test_a_simulated_gland_lies_only_before_a_pectoralis_over_the_lung_and_is_not_muscle(key, inside_hu, has_breast):
    hu = torch.where(RING < 2, inside_hu, HU)
    labels = LABELS.masked_fill(RING < 2, Compartment.OTHER)
    muscle = labels == Compartment.MUSCLE
    chest = Crop(hu, hu, labels, muscle * GROUP_BY_KEY[key].on(LEFT).label)
    crops = [vary_anatomy(chest, np.random.default_rng(seed), 2.5) for seed in range(60)]
    assert all(torch.equal(crop.hu[muscle], hu[muscle]) for crop in crops)
    not_wasted = [crop for crop in crops if torch.equal(crop.labels, labels)]
    glands = sum(int((crop.voxel_hu[RING == 3] > -29).sum()) > 50 for crop in not_wasted)
    assert glands > 10 if has_breast else glands == 0
