"""Options and output that several commands share. Commands import the engine only once they run."""

import argparse
from pathlib import Path
from typing import Any


def add_out(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", required=True, type=Path, metavar="DIR", help="the folder for the results")


def add_model_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--model", type=Path, metavar="FILE", help="a model of your own, instead of the shipped one")
    parser.add_argument("--device", choices=("auto", "cpu", "cuda"), default="auto", help="auto takes a GPU if present")


def add_scan_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("input", type=Path, help="a DICOM folder, file or zip, or a NIfTI, NRRD or MetaImage file")
    add_out(parser)
    add_model_options(parser)
    parser.add_argument("--series", help="a DICOM series' number, UID or description; add :2 for its second phase")


def print_summary(measurements: dict[str, Any], keys: tuple[str, ...], folder: Path) -> None:
    for key in keys:
        if (value := measurements[key]) is not None:
            print(f"{key:20} {round(value, 1):>8}")
    for warning in measurements["warnings"]:
        print(f"Warning: {warning}")
    print(f"Results are in {folder}")
