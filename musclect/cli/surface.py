"""Measure muscle and fat volumes over a whole scan."""

import argparse

import musclect

from .common import add_scan_options, print_summary, progress_bar, read_scan


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_scan_options(parser)


def run(options: argparse.Namespace) -> None:
    from musclect.surface.result import AREA_PLOT, AREA_TABLE

    ct = read_scan(options, (AREA_TABLE, AREA_PLOT))
    with progress_bar("Segmenting") as progress:
        result = musclect.segment_surface(ct, model=options.model, device=options.device, progress=progress)
    result.save(options.out, options.export)
    print_summary(result.measurements, "surface", options.out)
