"""Areas on one slice of a volume node."""

from dataclasses import asdict, replace
from typing import Any

import numpy as np
import slicer

from musclect.l3.result import L3Result
from musclect.measure.cutoffs import CUT_OFFS
from musclect.measure.patient import Patient
from musclect.measure.tissues import TISSUES
from MuscleCTLib.Record import Record
from MuscleCTLib.SegmentationLogic import SegmentationLogic
from MuscleCTLib.Tables import Row


class L3MuscleCSALogic(SegmentationLogic[L3Result]):
    """
    >>> logic = L3MuscleCSALogic()
    >>> segmentationNode = logic.segment(volumeNode, slice_index=17, height_m=1.72)
    >>> logic.resultOf(segmentationNode).measurements["smi_cm2_m2"]
    """

    analysisName = "analyze_l3"
    resultClass = L3Result

    def setPatient(self, segmentationNode: slicer.vtkMRMLSegmentationNode, patient: Patient) -> None:
        record = Record.read(segmentationNode)
        replace(record, details=record.details | {"patient": asdict(patient)}).write(segmentationNode)

    def title(self, result: L3Result) -> str:
        return f"L3 slice {result.measurements['slice_index']}"

    def measureRows(self, result: L3Result) -> list[Row]:
        values = result.measurements
        muscle, *fats = (Row(f"{tissue.name} area", values[f"{tissue.key}_area_cm2"], "cm²") for tissue in TISSUES)
        verdicts = {True: "below", False: "not below", None: None}
        return [
            muscle,
            Row("Mean muscle attenuation", values["muscle_mean_hu"], "HU"),
            Row("Skeletal muscle index", values["smi_cm2_m2"], "cm²/m²"),
            *fats,
            *(Row(f"{cut.abbreviation} cut-off, {cut.study.citation}", verdicts[values[cut.key]]) for cut in CUT_OFFS),
            Row("Slice", values["slice_index"], decimals=0),
            Row("Confidence in the level", values["level_confidence"], decimals=2),
        ]

    def detailsOf(self, result: L3Result) -> dict[str, Any]:
        return {
            "canonical_slice": int(result.canonical_slice),
            "patient": asdict(result.patient),
            "level_confidence": result.level_confidence,
            "lumbar": result.lumbar,
        }

    def fieldsFrom(self, details: dict[str, Any], labels: np.ndarray) -> dict[str, Any]:
        return details | {"patient": Patient(**details["patient"]), "labels": labels[[details["canonical_slice"]]]}
