import json
from dataclasses import replace

import numpy as np
import pytest
from made_results import groups_by_place, l3_result, surface_result
from made_spines import made_spine

from musclect import RefusedInput
from musclect.anatomy.tissues import TISSUES, with_vat_range
from musclect.flags import Flag
from musclect.measure.cutoffs import SMI, CutOff, Study
from musclect.measure.noise import Noise, smoothed
from musclect.measure.patient import Patient
from musclect.measure.region import Site, Span
from musclect.result_record import from_record, to_record
from musclect.scan.synthetic import synthetic_ct

CT = synthetic_ct(3, (3.0, 3.0))
FIELDS = {
    "patient": Patient(1.7, 70, "female", 61),
    "spine": made_spine("L2", "L4", top_mm=10, height_mm=5, in_doubt=True),
    "flags": (Flag("unsure", "Look.", (1,)),),
    "tissues": with_vat_range(TISSUES, (-150, -50)),
    "noise": Noise(45.0, 0.6, 0.5),
    "unvalidated_groups": ("psoas",),
    "own_cut_offs": (CutOff(Study("ours", "Ours", "our patients"), "L3", SMI, (1, 2), 300),),
    "edited": True,
}


@pytest.mark.parametrize(
    ("make", "region"),
    [
        (l3_result, Site(1, "L3", 0.6, in_doubt=True, other_candidate={"muscle_area_cm2": 20.0})),
        (surface_result, Span(("L2", "L3"), (5.0, 10.0))),
    ],
)
def test_a_result_comes_back_whole_from_json(make, region):
    result = make(CT.with_contrast(False), region=region, **FIELDS)
    result = replace(result, groups=groups_by_place(result.labels))
    restored = from_record(json.loads(json.dumps(to_record(result))), CT, result.labels, result.groups)
    assert restored.measurements == result.measurements and restored.region == region
    assert {name: getattr(restored, name) for name in FIELDS} == FIELDS
    assert np.array_equal(restored.unsure_share, result.unsure_share)


def test_a_noisy_result_of_format_2_keeps_the_attenuation_of_its_smoothed_muscle():
    result = l3_result(CT)
    record = to_record(result) | {"format": 2, "noise": {"hu": 45.0, "blur_px": 0.6}}
    expected_hu = smoothed(result.hu, 0.6)[result.labels == 1].mean()
    restored = from_record(record, CT, result.labels)
    assert restored.measurements["muscle_mean_hu"] == pytest.approx(expected_hu, abs=0.06)


def test_a_newer_record_is_refused():
    result = l3_result(CT)
    with pytest.raises(RefusedInput, match="newer MuscleCT"):
        from_record(to_record(result) | {"format": 99}, CT, result.labels)


@pytest.mark.parametrize(("lumbar", "level"), [(True, "L3"), (False, None)])
def test_a_record_of_format_1_keeps_its_findings_and_its_warnings(lumbar, level):
    patient = {"height_m": 1.7, "weight_kg": None, "sex": "male", "age_years": None}
    common = {"model_version": "l3-1", "tissues": ["muscle"], "warnings": ["The network is unsure."], "edited": True}
    record = common | {"canonical_slice": 1, "patient": patient, "level_confidence": None, "lumbar": lumbar}
    values = from_record(record, CT, l3_result(CT).labels).measurements
    assert (values["level"], values["below_prado_2008_smi"] is not None) == (level, lumbar)
    assert (values["warnings"], values["flags"], values["sat_area_cm2"]) == (record["warnings"], ["unsure"], None)
