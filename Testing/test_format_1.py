"""`format_1/` holds what MuscleCT 0.1.0 wrote for a synthetic scan. Never write it again: users have such files.

Only the cohorts' pictures were left out, and `/format_1` stands for the folder in which it was made.
"""

import csv
import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import musclect
from musclect.batch.api import list_rows, open_case, run_batch
from musclect.cli.main import main
from musclect.io.mask import read_mask

AREAS = {1: "muscle_area_cm2", 2: "imat_area_cm2", 3: "sat_area_cm2", 4: "vat_area_cm2"}


@pytest.fixture
def a_copy(tmp_path):
    folder = shutil.copytree(Path(__file__).with_name("format_1"), tmp_path / "format_1")
    for index in folder.glob("*/cohort.json"):
        index.write_text(index.read_text().replace("/format_1", json.dumps(folder.as_posix())[1:-1]))
    return folder


def test_the_segmentation_reads_back_with_the_stored_areas(a_copy):
    stored = json.loads((a_copy / "results/measurements.json").read_text())
    labels, names = read_mask(a_copy / "results/segmentation.seg.nrrd", musclect.read_ct(a_copy / "scans/image.nii.gz"))
    assert list(names) == list(AREAS) and names[1] == "Skeletal muscle"
    assert np.bincount(labels.ravel())[1:] * 0.4**2 == pytest.approx([stored[key] for key in AREAS.values()])


def test_the_results_are_known_as_ours_and_keep_their_keys_when_replaced(a_copy):
    path = a_copy / "results/measurements.json"
    stored = json.loads(path.read_text())
    assert main(["l3", str(a_copy / "scans/study"), "--out", str(path.parent), "--height-m", "1.9"]) == 0
    fresh = json.loads(path.read_text())
    assert fresh["height_m"] == 1.9 and fresh.keys() >= stored.keys()


def test_a_cohort_lists_the_rows_of_its_table(a_copy):
    with (a_copy / "l3_cohort/cohort.csv").open(encoding="utf-8-sig", newline="") as file:
        table = list(csv.DictReader(file))
    rows = list_rows(a_copy / "l3_cohort")
    assert [row["status"] for row in rows] == ["corrected", "failed", "measured"]
    for row, stored in zip(rows, table, strict=True):
        for key in ("scan", "patient_id", "study_date", "reason", "case", "smi_cm2_m2", "stage"):
            assert str(row[key] or "") == stored[key]


@pytest.mark.parametrize(("cohort", "number"), [("l3_cohort", 0), ("l3_cohort", 2), ("surface_cohort", 0)])
def test_a_case_opens_with_its_stored_measures(a_copy, cohort, number):
    row = list_rows(a_copy / cohort)[number]
    measured = open_case(a_copy / cohort, row["case"])[1].measurements
    keys = [key for key in row if key.endswith(("_cm2", "_cm3", "_hu", "_m", "sex", "edited"))]
    assert len(keys) > 5 and {key: measured[key] for key in keys} == pytest.approx({key: row[key] for key in keys})


def test_a_cohort_resumes_and_keeps_its_correction(a_copy):
    stored = list_rows(a_copy / "l3_cohort")
    rows = run_batch(a_copy / "scans", a_copy / "l3_cohort", patients=a_copy / "patients.csv").rows
    assert [(row["case"], row["status"]) for row in rows] == [(row["case"], row["status"]) for row in stored]
    assert rows[0]["muscle_area_cm2"] == pytest.approx(83.36)
