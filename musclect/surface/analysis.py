"""The whole-body job, as the button, the command, the batch and the API all run it."""

import os
from collections.abc import Sequence
from dataclasses import replace

from musclect.anatomy.tissues import narrow_labels, with_vat_range
from musclect.level.finding import find_spine
from musclect.level.spine import Spine
from musclect.measure.noise import Noise, smoothed
from musclect.measure.patient import Patient
from musclect.measure.region import Span
from musclect.networks.doubt import doubt_flags
from musclect.networks.predictor import load_predictor
from musclect.networks.tissue_map import tissues_given_by
from musclect.result import Result
from musclect.scan.ct import CT
from musclect.scan.series import first_that_holds

from .levels import ordered_levels, span_between
from .segmenting import Progress, segment_volume


def segment_surface(
    ct: CT,
    *,
    between: Sequence[str] | None = None,
    shift_count: int | None = None,
    spine: Spine | None = None,
    height_m: float | None = None,
    weight_kg: float | None = None,
    sex: str | None = None,
    age_years: float | None = None,
    contrast: bool | None = None,
    vat_range_hu: Sequence[int] | None = None,
    model: str | os.PathLike[str] | None = None,
    device: str = "auto",
    progress: Progress = lambda fraction: None,
) -> Result:
    """Segment every skeletal muscle outside the body cavity, and the fat, and measure their volumes.

    Args:
        ct: The scan. If it lacks a level of `between`, the other series of its study are tried.
        between: Two levels. The volumes are then those from the middle of one body to the middle of the other.
        shift_count: Correct the count of the vertebrae. With 1, what was L2 becomes L3; 0 confirms the count.
        spine: The `spine` of an earlier result of this scan, which saves counting again.
        height_m: Overrides the DICOM header, as the next four do.
        weight_kg: The patient's weight.
        sex: "male" or "female".
        age_years: The patient's age.
        contrast: Whether intravenous contrast was given.
        vat_range_hu: The HU range of visceral fat, such as (-150, -50); by default -190 to -30.
        model: A model file of your own.
        device: "auto", "cpu" or "cuda".
        progress: Gets the fraction that is done.

    Example:
        >>> segment_surface(read_ct("abdomen.zip"), between=("L1", "L5")).measurements["muscle_volume_cm3"]
    """
    patient = Patient.of_scan(ct.info, height_m, weight_kg, sex, age_years)
    levels = None if between is None else ordered_levels(between)
    predictor = load_predictor("surface", os.fspath(model) if model else None, device)
    tissues = with_vat_range(tissues_given_by(predictor.settings.outputs), vat_range_hu)
    if shift_count is not None:  # It means nothing in another series.
        ct = replace(ct, other_series=())

    def locate(series: CT) -> tuple[Spine, Span]:
        counted = spine if spine is not None and series.grid is ct.grid else find_spine(series)
        if shift_count is not None:
            counted = counted.shifted(shift_count)
        return counted, span_between(series, counted, levels)

    chosen, (counted, span) = first_that_holds(ct, locate)
    pose = counted.pose
    noise = Noise.of(chosen.hu, chosen.pixel_mm)
    segmented = segment_volume(
        predictor,
        pose.upright(chosen.hu),
        pose.pixel_mm(chosen.pixel_mm),
        pose.positions_mm(chosen.positions_mm),
        progress,
        noise.blur_px,
    )
    labels = pose.restore(segmented.labels)
    narrow_labels(labels, (smoothed(one, noise.blur_px) for one in chosen.hu), tissues)
    return Result(
        ct=chosen.with_contrast(contrast),
        labels=labels,
        groups=None if segmented.groups is None else pose.restore(segmented.groups),
        unvalidated_groups=tuple(predictor.settings.unvalidated_groups),
        region=span,
        spine=counted,
        patient=patient,
        noise=noise,
        unsure_share=pose.ordered(segmented.unsure_share),
        model_version=predictor.model.version,
        tissues=tissues,
        flags=(*pose.flags, *doubt_flags(segmented.doubt)),
    )
