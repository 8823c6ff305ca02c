import numpy as np
import pytest
from scipy import ndimage

import musclect
from musclect.measure.noise import Noise, smoothed
from musclect.scan.ct import ct_from_array
from musclect.scan.synthetic import TRUNK, Ellipse, draw, synthetic_ct


def with_noise(hu, deviation_hu, grain_px=0.0):
    noise = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=hu.shape), (0, grain_px, grain_px))
    return np.rint(hu + deviation_hu * noise / noise.std()).astype(np.int16)


@pytest.mark.parametrize("pixel_mm", [(0.7, 0.7), (1.4, 1.4)])
@pytest.mark.parametrize("deviation_hu", [10, 25, 60])
def test_the_noise_is_measured_and_only_a_noisy_scan_is_smoothed(pixel_mm, deviation_hu):
    clean = draw(TRUNK, pixel_mm)[0][None]
    hu = with_noise(clean, deviation_hu)
    noise = Noise.of(hu, pixel_mm)
    assert noise.hu == pytest.approx(deviation_hu, rel=0.1)
    assert (smoothed(hu, noise.blur_px) is hu) == (deviation_hu < 30)
    left_hu = smoothed(hu, noise.blur_px) - smoothed(clean, noise.blur_px)
    assert left_hu.std() == pytest.approx(min(deviation_hu, 30), rel=0.12)


@pytest.mark.parametrize("pixel_mm", [0.8, 1.4])
@pytest.mark.parametrize("grain_px", [0.8, 1.2])
def test_coarse_noise_is_smoothed_nearly_as_far_as_fine_noise(grain_px, pixel_mm):
    noisy = with_noise(np.full((1, 400, 400), 40), 60, grain_px)
    blur_px = Noise.of(noisy, (pixel_mm, pixel_mm)).blur_px
    assert 28 < smoothed(noisy, blur_px).std() < 40


def test_the_edges_of_a_patient_without_fat_are_not_taken_for_noise():
    stripes = tuple(Ellipse(0, 0, radius, radius, hu) for radius, hu in ((190, 50), (150, -500), (146, 50)))
    assert Noise.of(with_noise(draw(stripes, (0.8, 0.8))[0][None], 10), (0.8, 0.8)).hu == pytest.approx(10, rel=0.1)


@pytest.mark.parametrize("grain_px", [0.0, 0.7], ids=["white", "correlated"])
def test_a_real_slice_with_60_hu_of_noise_measures_as_it_does_without(real_data, grain_px):
    ct = musclect.read_ct(real_data / "ct/volumes/kits0_plain.nii")
    clean, noisy = (
        musclect.analyze_l3(ct_from_array(hu, ct.grid.ijk_to_lps))
        for hu in (ct.hu[51:52], with_noise(ct.hu[51:52], 60, grain_px))
    )
    assert "noisy" in noisy.measurements["flags"] and "noisy" not in clean.measurements["flags"]
    assert noisy.measurements["muscle_area_cm2"] == pytest.approx(clean.measurements["muscle_area_cm2"], rel=0.03)
    assert noisy.measurements["muscle_mean_hu"] == pytest.approx(clean.measurements["muscle_mean_hu"], abs=3)
    assert np.array_equal(noisy.with_edits(noisy.labels).labels, noisy.labels)


def test_noisy_muscle_is_averaged_halfway_to_its_unsmoothed_values_and_fat_is_not():
    ct = synthetic_ct(1, (1.0, 1.0))
    result = musclect.analyze_l3(ct_from_array(with_noise(ct.hu, 60, 1.2), ct.grid.ijk_to_lps))
    judged = smoothed(result.hu, result.noise.blur_px)
    muscle = result.labels == 1
    halfway_hu = (judged[muscle].mean() + result.hu[muscle].mean()) / 2
    assert result.measurements["muscle_mean_hu"] == pytest.approx(halfway_hu, abs=0.06)
    assert result.measurements["sat_mean_hu"] == pytest.approx(judged[result.labels == 3].mean(), abs=0.06)
    assert result.measurements["nama_area_cm2"] == pytest.approx((judged[muscle] >= 30).sum() / 100, abs=0.06)


def test_the_whole_body_job_smooths_a_noisy_scan_and_takes_the_range_of_visceral_fat():
    ct = synthetic_ct(3, (1.0, 1.0))
    clean = musclect.segment_surface(ct, vat_range_hu=(-150, -95))
    assert clean.hu[clean.labels == 4].max() == -95
    noisy = musclect.segment_surface(ct_from_array(with_noise(ct.hu, 60), ct.grid.ijk_to_lps))
    assert noisy.measurements["muscle_volume_cm3"] == pytest.approx(clean.measurements["muscle_volume_cm3"], rel=0.05)


def test_the_whole_body_job_judges_a_noisy_scan_by_the_values_that_it_measures():
    ct = synthetic_ct(3, (1.0, 1.0))
    noisy = ct_from_array(with_noise(ct.hu, 60), ct.grid.ijk_to_lps)
    result = musclect.segment_surface(noisy, vat_range_hu=(-150, -95))
    judged = smoothed(result.hu, result.noise.blur_px)
    assert judged[result.labels == 1].min() >= -29
    assert judged[result.labels == 4].max() == -95
