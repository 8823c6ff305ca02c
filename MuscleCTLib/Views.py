"""What the slice views show."""

import numpy as np
import slicer

from musclect.errors import RefusedInput

from .Record import resultNodes
from .Scan import RAS_TO_LPS, Scan

AXIAL_COSINE = np.cos(np.radians(45))


def showVolume(volumeNode: slicer.vtkMRMLScalarVolumeNode) -> None:
    if volumeNode.GetImageData() and not _sliceNodesShowing(volumeNode):
        slicer.util.setSliceViewerLayers(background=volumeNode, fit=True)


def showOnly(segmentationNode: slicer.vtkMRMLSegmentationNode | None) -> None:
    """Hide the extension's other results, which would cover this one."""
    for node in resultNodes():
        node.SetDisplayVisibility(node is segmentationNode)


def viewedSliceIndex(scan: Scan) -> int:
    """The engine's `slice_index` for the slice in the axial view."""
    grid = scan.ct.grid
    if len(scan.ct.hu) == 1:
        return 0
    views = _axialViews(scan)
    if not views:
        raise RefusedInput("No axial view shows the chosen volume; show it in one and scroll to the slice.")
    _, _, normal, origin = _sliceToLps(views[0])[:3].T
    # A tilted scan meets the view in a line; the slice that counts is the one at the scan's centre.
    start, step = grid.slice_centre(0), grid.canonical.ijk_to_lps[:3, 2]
    return grid.stored_index(grid.slice_at(start + step * ((origin - start) @ normal) / (step @ normal)))


def showSlice(scan: Scan, canonicalSlice: int) -> None:
    centreRas = RAS_TO_LPS[:3, :3] @ scan.ct.grid.slice_centre(canonicalSlice)
    for sliceNode in _axialViews(scan):
        sliceNode.JumpSliceByOffsetting(*centreRas)


def _axialViews(scan: Scan) -> list[slicer.vtkMRMLSliceNode]:
    """Those that are on the screen come first."""
    nodes = [node for node in _sliceNodesShowing(scan.volumeNode) if abs(_sliceToLps(node)[2, 2]) > AXIAL_COSINE]
    return sorted(nodes, key=lambda node: not node.IsViewVisibleInLayout())


def _sliceNodesShowing(volumeNode: slicer.vtkMRMLScalarVolumeNode) -> list[slicer.vtkMRMLSliceNode]:
    nodes = []
    for logic in slicer.app.applicationLogic().GetSliceLogics() or ():
        layers = logic.GetSliceCompositeNode()
        if layers and volumeNode.GetID() in (layers.GetBackgroundVolumeID(), layers.GetForegroundVolumeID()):
            nodes.append(logic.GetSliceNode())
    return nodes


def _sliceToLps(sliceNode: slicer.vtkMRMLSliceNode) -> np.ndarray:
    return RAS_TO_LPS @ slicer.util.arrayFromVTKMatrix(sliceNode.GetSliceToRAS())
