"""What the slice views show."""

import numpy as np
import slicer

from musclect.errors import RefusedInput
from musclect.grid import Grid

from .Record import resultNodes
from .Scan import RAS_TO_LPS, worldIjkToLps

SAGITTAL, AXIAL = 0, 2
NEAREST_COSINE = np.cos(np.radians(45))


def showVolume(volumeNode: slicer.vtkMRMLScalarVolumeNode) -> None:
    if volumeNode.GetImageData() and not _sliceNodesShowing(volumeNode):
        slicer.util.setSliceViewerLayers(background=volumeNode, fit=True)


def showOnly(segmentationNode: slicer.vtkMRMLSegmentationNode | None) -> None:
    """Hide the extension's other results, which would cover this one."""
    for node in resultNodes():
        node.SetDisplayVisibility(node is segmentationNode)


def viewedSlice(volumeNode: slicer.vtkMRMLScalarVolumeNode, grid: Grid) -> int:
    """The canonical slice in the axial view."""
    if grid.canonical.shape[0] == 1:
        return 0
    views = viewsAcross(volumeNode, AXIAL)
    if not views:
        raise RefusedInput("No axial view shows the chosen volume; show it in one and scroll to the slice.")
    across, up, _, origin = (np.linalg.inv(gridToWorld(volumeNode, grid)) @ _sliceToRas(views[0]))[:3].T
    # A tilted scan meets the view in a line; the slice that counts is the one at the scan's centre.
    normal, start, step = np.cross(across, up), grid.slice_centre(0), grid.canonical.ijk_to_lps[:3, 2]
    return grid.slice_at(start + step * ((origin - start) @ normal) / (step @ normal))


def showSlice(volumeNode: slicer.vtkMRMLScalarVolumeNode, grid: Grid, canonicalSlice: int) -> None:
    showVolume(volumeNode)
    showPoint(volumeNode, gridToWorld(volumeNode, grid)[:3] @ [*grid.slice_centre(canonicalSlice), 1], AXIAL)


def showPoint(volumeNode: slicer.vtkMRMLScalarVolumeNode, pointRas: np.ndarray, axis: int) -> None:
    for sliceNode in viewsAcross(volumeNode, axis):
        sliceNode.JumpSliceByOffsetting(*pointRas)


def gridToWorld(volumeNode: slicer.vtkMRMLScalarVolumeNode, grid: Grid) -> np.ndarray:
    """From the grid's LPS to the views' RAS. The volume may have been moved since the grid was taken."""
    return RAS_TO_LPS @ worldIjkToLps(volumeNode) @ np.linalg.inv(grid.ijk_to_lps)


def viewsAcross(volumeNode: slicer.vtkMRMLScalarVolumeNode, axis: int) -> list[slicer.vtkMRMLSliceNode]:
    """The SAGITTAL or AXIAL views of the volume. Those that are on the screen come first."""
    nodes = [node for node in _sliceNodesShowing(volumeNode) if abs(_sliceToRas(node)[axis, 2]) > NEAREST_COSINE]
    return sorted(nodes, key=lambda node: not node.IsViewVisibleInLayout())


def _sliceNodesShowing(volumeNode: slicer.vtkMRMLScalarVolumeNode) -> list[slicer.vtkMRMLSliceNode]:
    nodes = []
    for logic in slicer.app.applicationLogic().GetSliceLogics() or ():
        layers = logic.GetSliceCompositeNode()
        if layers and volumeNode.GetID() in (layers.GetBackgroundVolumeID(), layers.GetForegroundVolumeID()):
            nodes.append(logic.GetSliceNode())
    return nodes


def _sliceToRas(sliceNode: slicer.vtkMRMLSliceNode) -> np.ndarray:
    return slicer.util.arrayFromVTKMatrix(sliceNode.GetSliceToRAS())
