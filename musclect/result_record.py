"""The one way of storing a result beside its labels. A cohort's cases and Slicer's scenes both use it."""

from dataclasses import asdict, replace
from typing import Any

import numpy as np

from musclect.anatomy.tissues import TISSUE_BY_KEY, TISSUES
from musclect.errors import RefusedInput
from musclect.flags import Flag
from musclect.level.spine import Spine
from musclect.measure.cutoffs import CutOff, Study
from musclect.measure.noise import Noise
from musclect.measure.patient import Patient
from musclect.measure.region import REGION_OF_JOB, Region, Site, Span
from musclect.result import Result
from musclect.scan.ct import CT

RECORD_FORMAT = 3  # Format 1 has no "format" entry. The noise of format 2 has no `unsmoothed_share`.

Record = dict[str, Any]

# Format 1 kept only the sentences.
_CODE_BY_OPENING = {
    "The level is uncertain": "level_uncertain",
    "The slice is not lumbar": "no_level",
    "The header's orientation": "wrong_orientation",
    "The network is unsure": "unsure",
}


def to_record(result: Result) -> Record:
    """All of `result` but its scan and its arrays, as plain values that JSON can hold."""
    return {
        "format": RECORD_FORMAT,
        "job": result.region.job,
        "region": asdict(result.region),
        "model_version": result.model_version,
        "tissues": {tissue.key: tissue.hu_range for tissue in result.tissues},
        "flags": [asdict(flag) for flag in result.flags],
        "edited": result.edited,
        "patient": asdict(result.patient),
        "contrast": result.ct.info.contrast,
        "noise": asdict(result.noise),
        "has_groups": result.groups is not None,
        "unvalidated_groups": result.unvalidated_groups,
        "spine": result.spine.to_record(),
        "unsure_share": None if result.unsure_share is None else result.unsure_share.round(4).tolist(),
        "own_cut_offs": [asdict(cut_off) for cut_off in result.own_cut_offs],
    }


def from_record(record: Record, ct: CT, labels: np.ndarray, groups: np.ndarray | None = None) -> Result:
    """The reverse of `to_record`.

    Args:
        record: In any format that was ever written.
        ct: The scan.
        labels: The tissues of the slices `region_of(record).slab(ct)`.
        groups: The muscle groups of those slices, if the record `has_groups`.
    """
    record = upgraded(record)
    return Result(
        ct=ct.with_contrast(record.get("contrast")),
        labels=labels,
        groups=groups,
        region=region_of(record),
        model_version=record["model_version"],
        tissues=tuple(replace(TISSUE_BY_KEY[key], hu_range=tuple(hu)) for key, hu in record["tissues"].items()),
        flags=tuple(Flag(**_with_tuples(flag)) for flag in record["flags"]),
        edited=record["edited"],
        patient=Patient(**record["patient"]),
        noise=Noise(**record["noise"]),
        unvalidated_groups=tuple(record["unvalidated_groups"]),
        spine=Spine.from_record(record["spine"]),
        unsure_share=None if record["unsure_share"] is None else np.array(record["unsure_share"]),
        own_cut_offs=own_cut_offs_of(record),
    )


def region_of(record: Record) -> Region:
    """The site or span of a record in any format."""
    record = upgraded(record)
    return REGION_OF_JOB[record["job"]](**_with_tuples(record["region"]))


def own_cut_offs_of(record: Record) -> tuple[CutOff, ...]:
    """The user's own cut-offs in a record of any format."""
    return tuple(map(_cut_off, upgraded(record)["own_cut_offs"]))


def upgraded(record: Record) -> Record:
    """`record` in today's format. Format 1 did not hold the contrast, so the scan's own is used."""
    if record.get("format", 1) > RECORD_FORMAT:
        raise RefusedInput("A newer MuscleCT stored this result. Update MuscleCT to open it.")
    if "format" in record:
        return record
    region: Region = Span()
    if "canonical_slice" in record:  # Every lumbar slice was then measured as L3.
        confidence = record["level_confidence"]
        region = Site(record["canonical_slice"], "L3" if record["lumbar"] else None, confidence, confidence is None)
    return {
        "format": RECORD_FORMAT,
        "job": region.job,
        "region": asdict(region),
        "model_version": record["model_version"],
        "tissues": {tissue.key: tissue.hu_range for tissue in TISSUES if tissue.key in record["tissues"]},
        "flags": [asdict(_coded(text)) for text in record["warnings"]],
        "edited": record["edited"],
        "patient": record.get("patient", {}),
        "noise": {},
        "has_groups": False,
        "unvalidated_groups": [],
        "spine": Spine().to_record(),
        "unsure_share": record.get("unsure_share"),
        "own_cut_offs": [],
    }


def _coded(text: str) -> Flag:
    code = next((code for opening, code in _CODE_BY_OPENING.items() if text.startswith(opening)), "other")
    return Flag(code, text)


def _cut_off(fields: Record) -> CutOff:
    fields = _with_tuples(fields)
    return CutOff(Study(**fields.pop("study")), **fields)


def _with_tuples(fields: Record) -> Record:
    """JSON gives tuples back as lists."""
    return {name: tuple(value) if isinstance(value, list) else value for name, value in fields.items()}
