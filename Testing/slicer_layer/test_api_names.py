"""The product uses only what Slicer has, and the host is as strict as PythonQt."""

import ast
import gc
import json
import os
import pathlib
import re

import numpy as np
import pytest
import slicer
from host import api_names, faults

ROOT = pathlib.Path(__file__).resolve().parents[2]
SOURCES = [file for name in ("MuscleCTLib", "L3MuscleCSA", "SurfaceMuscleSeg") for file in (ROOT / name).rglob("*.py")]

pytestmark = pytest.mark.skipif(
    api_names.NAMES is None and not os.environ.get("CI"), reason="needs the list of Slicer's names in ../shared"
)


def exists_in_slicer(name):
    match name.split("."):
        case ["slicer", "util" | "packaging" as module, member, *_]:
            return member in api_names.NAMES["python"][f"slicer.{module}"]
        case ["slicer", "app", member, *_]:
            return api_names.has_member("qSlicerApplication", member)
        case ["slicer", "mrmlScene", member, *_]:
            return hasattr(slicer.mrmlScene, member)
        case ["slicer", "app" | "mrmlScene" | "modules" | "util" | "packaging", *_]:
            return True
        case ["slicer", class_name, *members] if class_name.startswith("vtk"):
            return hasattr(slicer, class_name) and all(hasattr(getattr(slicer, class_name), m) for m in members[:1])
        case [_, class_name, *members]:
            return api_names.has_class(class_name) and all(api_names.has_member(class_name, m) for m in members[:1])


def test_every_slicer_qt_and_ctk_name_in_the_source_exists_in_slicer():
    nodes = [node for file in SOURCES for node in ast.walk(ast.parse(file.read_text(encoding="utf-8")))]
    names = {ast.unparse(node) for node in nodes if isinstance(node, ast.Attribute)}
    names = {name for name in names if re.fullmatch(r"(slicer|qt|ctk)(\.\w+)+", name)}
    assert len(names) > 40
    assert [name for name in sorted(names) if not exists_in_slicer(name)] == []
    assert not any(map(exists_in_slicer, ["slicer.getNode", "qt.QThread", "slicer.util.nope", "qt.QLabel.nope"]))


def test_the_host_refuses_whatever_real_pythonqt_refused():
    import qt

    probes = json.loads(api_names.FILE.with_name("pythonqt_behaviour.json").read_text())
    refused = [probe["snippet"] for probe in probes if str(probe["pythonqt"]).startswith("!")]
    assert len(refused) > 20
    for snippet in refused:
        with pytest.raises((AttributeError, TypeError, ValueError)):
            exec(snippet, {"qt": qt, "gc": gc, "np": np})
            pytest.fail(f"accepted: {snippet}")


def test_the_host_notices_what_slicer_would_only_print(a_volume_node):
    import qt

    button = qt.QPushButton()
    assert not button.connect("clickd()", print)
    button.connect("clicked()", lambda: 1 / 0)
    button.click()
    tag = a_volume_node.AddObserver("ModifiedEvent", lambda *event: [][0])
    a_volume_node.Modified()
    a_volume_node.RemoveObserver(tag)
    slicer.mrmlScene.AddNewNodeByClass("vtkMRMLNoSuchNode")
    expected = ("clickd", "ZeroDivisionError", "IndexError", "vtkMRMLNoSuchNode")
    assert [word in fault for word, fault in zip(expected, faults.take(), strict=True)] == [True] * 4
