"""The names that Python code can reach in Slicer 5.12, so that neither the product nor the host invents any."""

import functools
import json
from pathlib import Path

FILE = Path(__file__).resolve().parents[3] / "shared" / "reference" / "slicer_api_names.json"
NAMES = json.loads(FILE.read_text()) if FILE.exists() else None

# The list misses these: see qSlicerAbstractCoreModule.h, qSlicerBaseQTGUIPythonQtDecorators.h and slicer.util.
_UNLISTED = {"qSlicerAbstractCoreModule": {"logic", "widgetRepresentation"}, "ctkMessageBox": {"exec_"}}


def has_class(name):
    return NAMES is None or name in NAMES["qt"] or name in NAMES["qobject_classes"]


def has_member(class_name, name):
    return NAMES is None or name in _members(class_name)


def has_signal(class_name, signature):
    """For the signals that Slicer and CTK declare; Qt knows its own."""
    if NAMES is None:
        return True
    entry = NAMES["qobject_classes"].get(class_name)
    return bool(entry) and (signature in entry["signals"] or any(has_signal(b, signature) for b in entry["bases"]))


@functools.cache
def _members(class_name):
    entry = NAMES["qobject_classes"].get(class_name)
    if entry is None:
        return set(NAMES["qt"].get(class_name, ()))
    signals = (signature.partition("(")[0] for signature in entry["signals"])
    own = {*entry["methods"], *entry["properties"], *entry["enum_values"], *signals, *_UNLISTED.get(class_name, ())}
    return own.union(*map(_members, entry["bases"]))
