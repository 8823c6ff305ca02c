"""Agreement of the models with the model-labelled slices: python -m recipe.accuracy [test|validation]"""

import argparse
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from musclect.anatomy.compartments import UNKNOWN
from musclect.anatomy.tissues import IMAT, MUSCLE, SAT, TISSUES, Tissue
from musclect.level.scale import VERTEBRAE
from musclect.networks.model import Model
from musclect.networks.predictor import load_predictor
from musclect.training.evaluate.scores import Overlap, Spread

from .group_accuracy import group_table, unvalidated_groups
from .level.marks import marks
from .scoring import Scored, score, sorted_by, table_head, table_row, tissue_overlaps, tissues_of
from .store import REGIONS, TRAINING, scans


def second_opinion() -> list[Scored]:
    """A second, independent labelling against the first: what a perfect model could expect."""
    scored = []
    for scan in scans().values():
        again = replace(scan, labels=TRAINING / "second_labels")
        for index in again.labelled_slices():
            first = scan.read_label(index)
            second = again.read_label(index).compartments
            truth = np.where(second == UNKNOWN, UNKNOWN, first.compartments)
            labels = tissues_of(second, scan.hu[index], scan.pixel_mm)
            scored.append(
                Scored(scan.patient, first.region, tissue_overlaps(labels, truth, scan.hu[index], scan.pixel_mm))
            )
    return scored


def slices_at_l3() -> set[str]:
    """The names of the slices that lie nearer to the mark of L3 than to that of L2 or L4."""
    return {
        f"{name}:{index}"
        for name, own in marks().items()
        if own.quality == "counted"
        for index in np.flatnonzero(np.abs(own.slice_levels - VERTEBRAE["L3"]) < 0.5)
    }


def slice_means(scored: list[Scored], tissues: tuple[Tissue, ...] = TISSUES) -> list[str]:
    """Dice, area error and bias of muscle, then the Dice of each other tissue: means over slices."""
    muscle = [one.tissues[MUSCLE] for one in scored]
    return [
        _mean_dice(muscle),
        f"{Spread.of(one.area_error_percent for one in muscle).mean:.1f}%",
        _mean_bias(muscle),
        *(_mean_dice([one.tissues[tissue] for one in scored]) for tissue in tissues[1:]),
    ]


def patient_table(scored: list[Scored]) -> Iterator[str]:
    """A row for each patient, and one for all slices."""
    yield table_head("Patient", "Slices", "Muscle Dice", "Area error", "Bias", "IMAT Dice", "SAT Dice", "VAT Dice")
    for name, own in (sorted_by(scored, lambda one: one.patient) | {"All slices": scored}).items():
        yield table_row(name, len(own), *slice_means(own))


def region_table(scored: list[Scored]) -> Iterator[str]:
    """Each patient's slices of a region are pooled, and Dice is then averaged over patients."""
    yield table_head("Region", "Patients", "Slices", "Muscle Dice", "Worst patient", "Bias", "IMAT Dice", "SAT Dice")
    regions = sorted_by(sorted(scored, key=lambda one: REGIONS.index(one.region)), lambda one: one.region)
    for name, own in (regions | {"all": scored}).items():
        muscle = _by_patient(own, MUSCLE)
        worst = f"{min(one.dice for one in muscle):.3f}"
        fats = [_mean_dice(_by_patient(own, fat)) for fat in (IMAT, SAT)]
        yield table_row(name, len(muscle), len(own), _mean_dice(muscle), worst, _mean_bias(muscle), *fats)


def _by_patient(scored: list[Scored], tissue: Tissue) -> list[Overlap]:
    patients = sorted_by(scored, lambda one: one.patient).values()
    return [sum((one.tissues[tissue] for one in own), Overlap()) for own in patients]


def _mean_dice(overlaps: list[Overlap]) -> str:
    return f"{np.mean([one.dice for one in overlaps]):.3f}"


def _mean_bias(overlaps: list[Overlap]) -> str:
    return f"{Spread.of(one.area_bias_percent for one in overlaps).mean:+.1f}%"


def _mark(path: Path, scored: list[Scored]) -> None:
    model = Model.load(path)
    settings = replace(model.settings, unvalidated_groups=unvalidated_groups(scored))
    Model(settings, model.network).save(path, half_precision=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("split", nargs="?", default="test", choices=("test", "validation"))
    parser.add_argument("--l3", type=Path, help="instead of the shipped model")
    parser.add_argument("--surface", type=Path, help="instead of the shipped model")
    parser.add_argument("--mark", action="store_true", help="write into those files which groups are not validated")
    options = parser.parse_args()
    if options.mark and not (options.split == "test" and options.l3 and options.surface):
        parser.error("--mark needs the test split and both model files")

    l3 = score(load_predictor("l3", options.l3), options.split)
    surface = score(load_predictor("surface", options.surface), options.split)
    lumbar = [one for one in l3 if one.region == "lumbar"]
    at_l3 = slices_at_l3()
    tables = {
        "L3 model, lumbar slices": patient_table(lumbar),
        "L3 model, by region": region_table(l3),
        "Whole-body model, by region": region_table(surface),
        "L3 model, groups at L3": group_table([one for one in lumbar if one.name in at_l3]),
        "L3 model, groups on lumbar slices": group_table(lumbar),
        "L3 model, groups at all levels": group_table(l3),
        "Whole-body model, groups": group_table(surface),
    }
    for title, rows in tables.items():
        print(title, *rows, "", sep="\n")
    for where, own in sorted_by(second_opinion(), lambda one: "lumbar" if one.region == "lumbar" else "other").items():
        dice, error, bias = slice_means(own, (MUSCLE,))
        print(f"Second labelling of {len(own)} {where} slices: Dice {dice}, area apart by {error}, bias {bias}")
    if options.mark:
        _mark(options.l3, l3)
        _mark(options.surface, surface)


if __name__ == "__main__":
    main()
