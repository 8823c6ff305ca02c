"""Brings a batch's cases into the scene, and takes them out again."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import slicer

from musclect.ct import CT
from musclect.result import Result

from .Origin import caseOf, markAsCase
from .Record import Record
from .Scan import RAS_TO_LPS, Scan
from .SegmentationLogic import SegmentationLogic
from .Tables import companionsOf


class OpenCases:
    """Going through a cohort must not fill the memory, so a case that holds no unsaved work gives way to the next."""

    def __init__(self, logic: SegmentationLogic[Any]) -> None:
        self._logic = logic
        self._saved: dict[str, list[tuple[Any, ...]]] = {}

    def volumeOf(self, out: Path, case: str) -> slicer.vtkMRMLScalarVolumeNode | None:
        volumeNodes = slicer.util.getNodesByClass("vtkMRMLScalarVolumeNode")
        return next((node for node in volumeNodes if caseOf(node) == (out, case)), None)

    def add(self, out: Path, case: str, name: str, ct: CT, result: Result | None) -> slicer.vtkMRMLScalarVolumeNode:
        for volumeId, state in self._saved.items():
            volumeNode = slicer.mrmlScene.GetNodeByID(volumeId)
            if volumeNode and self.stateOf(volumeNode) == state:
                self._remove(volumeNode)
        voxels, lattice = ct.hu, ct.grid.canonical
        if not ct.grid.resampled:  # As stored, so that slices have the numbers that the table gives.
            voxels, lattice = np.empty(ct.grid.shape, ct.hu.dtype), ct.grid.stored
            ct.grid.reorder(voxels)[:] = ct.hu
        volumeNode = slicer.util.addVolumeFromArray(voxels, RAS_TO_LPS @ lattice.ijk_to_lps, name)
        volumeNode.GetDisplayNode().AutoWindowLevelOff()
        volumeNode.GetDisplayNode().SetWindowLevel(400, 40)
        markAsCase(volumeNode, out, case, ct.info)
        if result:
            self._logic.addResult(volumeNode, replace(result, ct=Scan.of(volumeNode).ct))
        self._saved = {volumeNode.GetID(): self.stateOf(volumeNode)}
        return volumeNode

    def markSaved(self, volumeId: str, state: list[tuple[Any, ...]], segmentationNode: Any) -> None:
        """The table keeps one result of a case, and neither its checked slices nor segments that the user added."""
        tissueCount = len(self._logic.resultOf(segmentationNode).tissues)
        isPlain = segmentationNode.GetSegmentation().GetNumberOfSegments() == tissueCount
        if len(state) == 2 and isPlain and not Record.read(segmentationNode).checkedSlices:
            self._saved[volumeId] = state

    def stateOf(self, volumeNode: slicer.vtkMRMLScalarVolumeNode) -> list[tuple[Any, ...]]:
        """It changes with the voxels, and with any segmentation of the volume."""
        state: list[tuple[Any, ...]] = [(volumeNode.GetImageData().GetMTime(),)]
        for node in _segmentationsOf(volumeNode):
            segmentation = node.GetSegmentation()
            layers = map(segmentation.GetLayerDataObject, range(segmentation.GetNumberOfLayers()))
            attributes = map(node.GetAttribute, node.GetAttributeNames())
            state.append((*attributes, *segmentation.GetSegmentIDs(), *(layer.GetMTime() for layer in layers)))
        return state

    def _remove(self, volumeNode: slicer.vtkMRMLScalarVolumeNode) -> None:
        for node in _segmentationsOf(volumeNode):
            for each in (node, *companionsOf(node)):
                slicer.mrmlScene.RemoveNode(each)
        slicer.mrmlScene.RemoveNode(volumeNode)


def _segmentationsOf(volumeNode: slicer.vtkMRMLScalarVolumeNode) -> list[slicer.vtkMRMLSegmentationNode]:
    role = slicer.vtkMRMLSegmentationNode.GetReferenceImageGeometryReferenceRole()
    nodes = slicer.util.getNodesByClass("vtkMRMLSegmentationNode")
    return [node for node in nodes if node.GetNodeReference(role) is volumeNode]
