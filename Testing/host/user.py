"""What a user does in the application, for tests."""

import numpy as np
import slicer
from PySide6 import QtCore, QtTest
from vtk.util.numpy_support import vtk_to_numpy

from host.application import wait_until
from host.qt_proxy import unwrap
from host.views import slice_logic


def click(button):
    QtTest.QTest.mouseClick(unwrap(button), QtCore.Qt.MouseButton.LeftButton)


def choose(selector, node):
    unwrap(selector).choose(node)


def segment(panel):
    click(panel.segmentButton)
    wait_until(lambda: panel.monitor.job is None)
    return panel.results.node


def add_volume(ct, name="ct"):
    node = slicer.util.addVolumeFromArray(ct.hu, np.diag([-1, -1, 1, 1]) @ ct.grid.ijk_to_lps, name)
    slicer.util.setSliceViewerLayers(background=node, fit=True)
    return node


def scroll_to(height_mm):
    slice_logic().GetSliceNode().JumpSliceByOffsetting(0, 0, height_mm)


def paint(segmentation, volume, segment_id, where, mode="Add", overlap=False):
    """One stroke over the voxels `where`, through the Segment Editor's own logic."""
    settings = slicer.mrmlScene.AddNewNodeByClass("vtkMRMLSegmentEditorNode")
    settings.SetOverwriteMode(settings.OverwriteNone if overlap else settings.OverwriteAllSegments)
    editor = slicer.vtkSlicerSegmentEditorLogic()
    editor.SetMRMLScene(slicer.mrmlScene)
    editor.SetSegmentEditorNode(settings)
    editor.SetSegmentationNode(segmentation)
    editor.SetSourceVolumeNode(volume)
    editor.SetCurrentSegmentID(segment_id)
    editor.UpdateReferenceGeometryImage()
    editor.ResetModifierLabelmapToDefault()
    stroke = editor.GetModifierLabelmap()
    vtk_to_numpy(stroke.GetPointData().GetScalars()).reshape(stroke.GetDimensions()[::-1])[where] = 1
    stroke.Modified()
    editor.ModifySegmentByLabelmap(
        segmentation, segment_id, stroke, getattr(editor, f"ModificationMode{mode}"), True, False
    )
    editor.SetSegmentEditorNode(None)
    slicer.mrmlScene.RemoveNode(settings)


def shown_values(panel):
    """The panel's table, by the name of each row."""
    table = panel.results.table
    return {table.item(row, 0).text(): table.item(row, 1).text() for row in range(table.rowCount)}


def data_nodes():
    return [node for node in slicer.mrmlScene.GetNodes() if node.GetSaveWithScene() and not node.GetSingletonTag()]
