"""The tool that divides muscle into groups, and the labels that were made with it."""

import numpy as np
import pytest
from PIL import Image
from recipe import dividing
from recipe.label import Block
from recipe.store import LABELS, TRAINING, Scan
from scan_files import write_image

from musclect.anatomy.compartments import Compartment
from musclect.anatomy.groups import GROUPS, LEFT, RIGHT, SIDED_GROUPS


def two_muscles(plane_hu: int) -> tuple[np.ndarray, np.ndarray]:
    """A block of muscle with a plane at column 15, far from halfway between the seeds at its two ends."""
    hu = np.full((20, 60), 50, np.int16)
    hu[:, 15] = plane_hu
    seeds = np.zeros(hu.shape, np.uint8)
    seeds[:, 0] = 1
    seeds[:, -1] = 2
    return hu, seeds


def test_groups_meet_in_the_fat_plane():
    hu, seeds = two_muscles(plane_hu=-60)
    groups = dividing.spread(seeds, np.zeros(hu.shape, bool), np.ones(hu.shape, bool), hu, pixel_mm=1)
    assert (groups[:, :15] == 1).all()
    assert (groups[:, 17:] == 2).all()


def test_groups_meet_at_a_cut_where_no_fat_divides_them():
    hu, seeds = two_muscles(plane_hu=50)
    cuts = dividing.stroke(hu.shape, [(45, 0), (45, 20)], pixel_mm=1)
    groups = dividing.spread(seeds, cuts, np.ones(hu.shape, bool), hu, pixel_mm=1)
    assert (groups[:, :43] == 1).all()
    assert (groups[:, 47:] == 2).all()


def test_the_patients_left_follows_the_way_that_they_lie():
    supine = dividing.patients_left((10, 10), [(5, 0), (5, 10)])
    prone = dividing.patients_left((10, 10), [(5, 10), (5, 0)])
    assert supine[:, 5:].all()
    assert not supine[:, :5].any()
    assert (prone == ~supine).all()


@pytest.mark.parametrize(("verb", "kept"), [("fatty", Compartment.MUSCLE), ("muscle", Compartment.SUBCUTANEOUS)])
def test_only_muscle_painted_as_fatty_keeps_its_wide_fat_through_every_save(tmp_path, verb, kept):
    hu = np.full((1, 100, 100), -1000, np.int16)
    hu[0, 10:90, 10:90] = -100
    scan = Scan("fat", write_image(tmp_path / "fat.nii", hu, np.eye(4)), "", "training", tmp_path, tmp_path)
    for lines in (["new", "region lumbar", f"{verb} 0,0 2000,0 2000,250 0,250"], ["region lumbar"]):
        block = Block(scan, 0)
        for first, *words in map(str.split, lines):
            block.run(first, words)
        block.save()
        assert scan.read_label(0).compartments[18, 50] == kept


@pytest.mark.parametrize("folder", ["group_labels", "second_group_labels"])
def test_every_group_label_fits_its_slice_and_has_its_sides_the_right_way_round(folder):
    paths = sorted((TRAINING / folder).glob("*/*.png"))
    assert paths
    for path in paths:
        with Image.open(path) as picture, Image.open(LABELS / path.parent.name / path.name) as compartments:
            assert picture.size == compartments.size, path
            groups = np.array(picture)
        assert groups.max() <= len(SIDED_GROUPS), path
        rows, columns = np.nonzero(groups)
        labels = groups[rows, columns]
        for group in GROUPS:
            left_columns = columns[labels == group.on(LEFT).label]
            right_columns = columns[labels == group.on(RIGHT).label]
            if left_columns.size and right_columns.size:
                assert left_columns.mean() > right_columns.mean(), (path, group.key)
