"""Measure muscle and fat volumes over a whole scan."""

import argparse

import musclect

from .common import add_scan_options, print_summary, read_scan

SUMMARY = (
    "muscle_volume_cm3",
    "muscle_mass_kg",
    "muscle_mean_hu",
    "imat_volume_cm3",
    "sat_volume_cm3",
    "vat_volume_cm3",
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_scan_options(parser)


def run(options: argparse.Namespace) -> None:
    from tqdm import tqdm

    from musclect.surface.result import AREA_PLOT, AREA_TABLE

    ct = read_scan(options, (AREA_TABLE, AREA_PLOT))
    with tqdm(
        total=1, desc="Segmenting", bar_format="{l_bar}{bar}| {remaining} left", leave=False, disable=None
    ) as bar:
        result = musclect.segment_surface(
            ct, model=options.model, device=options.device, progress=lambda done: bar.update(done - bar.n)
        )
    result.save(options.out, options.export)
    print_summary(result.measurements, SUMMARY, options.out)
