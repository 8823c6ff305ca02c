import os
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scan_files import write_image

import musclect
from musclect.batch.api import list_rows, open_case, run_batch, store_correction
from musclect.errors import RefusedInput
from musclect.networks.model import Model

pytestmark = pytest.mark.usefixtures("measured")


@pytest.fixture
def run(a_folder, tmp_path):
    (a_folder / "broken.nrrd").unlink()

    def run(height=1.6, **options):
        (tmp_path / "sheet.csv").write_text(f"id,height_m\nanna,{height}\n007,1.7")
        return run_batch(a_folder, tmp_path / "out", patients=tmp_path / "sheet.csv", **options).rows

    return run


@pytest.fixture
def another_model(tmp_path):
    model = Model.load(Path(musclect.__file__).parent / "models/l3.npz")
    next(model.network.parameters()).data *= 1.01
    model.save(tmp_path / "other.npz")
    return tmp_path / "other.npz"


def correct(out, case):
    _, result = open_case(out, case)
    labels = result.labels.copy()
    labels[:, :, :80] = 0
    return store_correction(out, case, result.with_edits(labels))[0], labels


def test_an_interrupted_run_goes_on_where_it_stopped(run, tmp_path, measured):
    def interrupt(fraction):
        if fraction:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run(progress=interrupt)
    assert [row["status"] for row in list_rows(tmp_path / "out")] == ["measured", "pending"]
    resumed = run()
    assert measured == ["anna.nii", "pacs/study"]
    shutil.rmtree(tmp_path / "out")
    assert run() == resumed


def test_only_what_changed_is_measured_again(run, a_folder, another_model, measured):
    run()
    measured.clear()
    assert run(1.8)[0]["height_m"] == 1.8 and measured == ["anna.nii"]
    os.utime(a_folder / "pacs/study/0000.dcm", (0, 0))
    run(1.8)
    assert measured[1:] == ["pacs/study"]
    assert all(row["model_version"].startswith("other") for row in run(1.8, model=another_model))


@pytest.mark.parametrize("job", ["l3", "surface"])
def test_a_case_reopens_as_it_was_measured(run, tmp_path, job):
    row = run(job=job)[1]
    assert row.items() >= open_case(tmp_path / "out", row["case"])[1].measurements.items()


def test_a_correction_outlives_a_new_height_a_new_model_and_a_copy_of_the_scan(run, a_folder, tmp_path, another_model):
    first = run()[0]
    corrected, labels = correct(tmp_path / "out", first["case"])
    assert corrected["muscle_area_cm2"] < 0.7 * first["muscle_area_cm2"]
    os.utime(a_folder / "anna.nii", (0, 0))
    row = run(1.8, model=another_model)[0]
    assert (row["status"], row["muscle_area_cm2"], row["height_m"]) == ("corrected", corrected["muscle_area_cm2"], 1.8)
    assert np.array_equal(open_case(tmp_path / "out", row["case"])[1].labels, labels)


def test_an_age_and_contrast_typed_while_correcting_outlive_a_new_height(run, tmp_path):
    case = run()[0]["case"]
    ct, result = open_case(tmp_path / "out", case)
    typed = replace(ct, info=replace(ct.info, contrast=True))
    store_correction(tmp_path / "out", case, replace(result, ct=typed, patient=replace(result.patient, age_years=16)))
    row = run(1.8)[0]
    assert (row["age_years"], row["contrast"], row["height_m"]) == (16, True, 1.8)


def test_a_correction_outlives_a_time_when_its_scan_is_broken(run, a_folder, tmp_path):
    corrected, _ = correct(tmp_path / "out", run()[0]["case"])
    content = (a_folder / "anna.nii").read_bytes()
    (a_folder / "anna.nii").write_bytes(content[:500])
    assert run()[0]["status"] == "failed"
    (a_folder / "anna.nii").write_bytes(content)
    assert run()[0] == corrected


def test_a_correction_follows_an_image_file_that_is_renamed_or_listed(run, a_folder, tmp_path, measured):
    out = tmp_path / "out"
    area = correct(out, run()[0]["case"])[0]["muscle_area_cm2"]
    (a_folder / "anna.nii").rename(a_folder / "a.nii")
    (tmp_path / "list.csv").write_text("path,height_m\nscans/a.nii,1.8")
    moved, listed = run()[0], run_batch(tmp_path / "list.csv", out).rows[0]
    assert [(row["status"], row["muscle_area_cm2"]) for row in (moved, listed)] == [("corrected", area)] * 2
    assert (moved["scan"], listed["height_m"]) == ("a.nii", 1.8)
    measured.clear()
    assert run_batch(tmp_path / "list.csv", out).rows == list_rows(out) == [listed] and not measured


def test_a_slice_chosen_for_a_refused_scan_follows_its_file(a_slice, tmp_path):
    scans, out = tmp_path / "scans", tmp_path / "out"
    scans.mkdir()
    blank = np.where(a_slice.hu > -500, 40, a_slice.hu).astype(np.int16).repeat(3, axis=0)
    write_image(scans / "anna.nii", blank[:, 60:100, 20:60], a_slice.grid.ijk_to_lps)
    (row,) = run_batch(scans, out).rows
    assert row["status"] == "failed"
    store_correction(out, row["case"], musclect.analyze_l3(open_case(out, row["case"])[0], 1))
    (scans / "anna.nii").rename(scans / "a.nii")
    assert [(row["status"], row["slice_index"]) for row in run_batch(scans, out).rows] == [("corrected", 1)]


def test_a_correction_does_not_pass_to_another_scan_or_to_a_study(run, a_folder, a_slice, tmp_path):
    correct(tmp_path / "out", run()[0]["case"])
    (a_folder / "anna.nii").unlink()
    write_image(a_folder / "bob.nii", a_slice.hu + 3, a_slice.grid.ijk_to_lps)
    assert [row["status"] for row in run()] == ["measured", "measured"]


def test_a_correction_of_a_replaced_scan_is_set_aside(run, a_folder, a_slice, tmp_path):
    out, case = tmp_path / "out", run()[0]["case"]
    correct(out, case)
    mask = (out / "cases" / case / "segmentation.seg.nrrd").read_bytes()
    write_image(a_folder / "anna.nii", a_slice.hu + 3, a_slice.grid.ijk_to_lps)
    row = run()[0]
    assert row["status"] == "measured" and f"replaced/{case}" in row["warnings"][-1]
    assert (out / "replaced" / case / "1/segmentation.seg.nrrd").read_bytes() == mask


def test_another_scans_result_is_not_stored(run, a_folder, a_slice, tmp_path):
    write_image(a_folder / "anna.nii", a_slice.hu + 3, a_slice.grid.ijk_to_lps)
    image, study = (row["case"] for row in run())
    with pytest.raises(RefusedInput, match=r"anna\.nii"):
        store_correction(tmp_path / "out", image, open_case(tmp_path / "out", study)[1])
