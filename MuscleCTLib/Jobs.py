"""Functions that run in the worker. Slicer's own process imports this file, so it must not import torch."""

import dataclasses
from typing import Any

import musclect
from musclect.ct import CT


def analyze(analysisName: str, ct: CT, options: dict[str, Any]) -> dict[str, Any]:
    """The fields of the result, less the scan: the caller has that already."""
    result = getattr(musclect, analysisName)(ct, **options)
    return {field.name: getattr(result, field.name) for field in dataclasses.fields(result) if field.name != "ct"}
