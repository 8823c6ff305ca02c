"""Tissue labels on a volume's grid, to and from a segmentation node. A segment's ID is its tissue's key."""

import functools
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import slicer
import vtk
from vtk.util.numpy_support import numpy_to_vtk, vtk_to_numpy

from musclect.errors import RefusedInput
from musclect.measure.tissues import MUSCLE, MUSCLE_HU, TISSUES, Tissue, in_range

TERMINOLOGY_FOLDER = Path(__file__).resolve().parents[1] / "Resources" / "Terminology"


def addSegments(
    segmentationNode: slicer.vtkMRMLSegmentationNode,
    volumeNode: slicer.vtkMRMLScalarVolumeNode,
    labels: np.ndarray,
    tissues: Sequence[Tissue],
) -> None:
    """Fill a new node. Its segments share one labelmap, and move with the volume."""
    loadTerminology()
    segmentationNode.SetAndObserveTransformNodeID(volumeNode.GetTransformNodeID())
    segmentationNode.SetReferenceImageGeometryParameterFromVolumeNode(volumeNode)
    segmentationNode.CreateDefaultDisplayNodes()
    labelmap = _labelmap(labels, volumeNode)
    for tissue in tissues:
        segment = slicer.vtkSegment()
        segment.SetName(tissue.name)
        segment.SetColor(*(channel / 255 for channel in tissue.colour))
        segment.SetTerminology(tissue.terminology)
        segment.SetLabelValue(tissue.label)
        segment.AddRepresentation(slicer.vtkSegmentationConverter.GetBinaryLabelmapRepresentationName(), labelmap)
        segmentationNode.GetSegmentation().AddSegment(segment, tissue.key)


def tissuesOf(segmentationNode: slicer.vtkMRMLSegmentationNode) -> tuple[Tissue, ...]:
    return tuple(tissue for tissue in TISSUES if segmentationNode.GetSegmentation().GetSegment(tissue.key))


def labelsOf(
    segmentationNode: slicer.vtkMRMLSegmentationNode, volumeNode: slicer.vtkMRMLScalarVolumeNode
) -> np.ndarray:
    """The tissues as they are now, hidden ones too, in the order of `slicer.util.arrayFromVolume`."""
    tissues = tissuesOf(segmentationNode)
    labels = _merged(segmentationNode, volumeNode, tissues)
    if MUSCLE in tissues and segmentationNode.GetSegmentation().GetNumberOfLayers() > 1:
        # The user allowed overlap, and the merge put fat on top. Where a voxel is both, its HU decides.
        muscle = _merged(segmentationNode, volumeNode, [MUSCLE]) > 0
        labels[muscle & in_range(slicer.util.arrayFromVolume(volumeNode), MUSCLE_HU)] = MUSCLE.label
    return labels


@functools.cache
def loadTerminology() -> None:
    """Slicer's own lists have no skeletal muscle, and none of the fats."""
    for file in sorted(TERMINOLOGY_FOLDER.glob("*.term.json")):
        slicer.modules.terminologies.logic().LoadContextFromFile(str(file))


def _labelmap(labels: np.ndarray, volumeNode: slicer.vtkMRMLScalarVolumeNode) -> slicer.vtkOrientedImageData:
    used = np.flatnonzero(labels.any(axis=(1, 2)))
    first, last = (int(used[0]), int(used[-1])) if used.size else (0, 0)
    ijkToRas, labelmap = vtk.vtkMatrix4x4(), slicer.vtkOrientedImageData()
    volumeNode.GetIJKToRASMatrix(ijkToRas)
    labelmap.SetImageToWorldMatrix(ijkToRas)
    labelmap.SetExtent(0, labels.shape[2] - 1, 0, labels.shape[1] - 1, first, last)
    labelmap.GetPointData().SetScalars(numpy_to_vtk(labels[first : last + 1].ravel(), deep=True))
    return labelmap


def _merged(
    segmentationNode: slicer.vtkMRMLSegmentationNode,
    volumeNode: slicer.vtkMRMLScalarVolumeNode,
    tissues: Sequence[Tissue],
) -> np.ndarray:
    shape = volumeNode.GetImageData().GetDimensions()[::-1]
    segmentIds, values, merged = vtk.vtkStringArray(), vtk.vtkIntArray(), slicer.vtkOrientedImageData()
    for tissue in tissues:
        segmentIds.InsertNextValue(tissue.key)
        values.InsertNextValue(tissue.label)
    if tissues:
        slicer.vtkSlicerSegmentationsModuleLogic.GenerateMergedLabelmapInReferenceGeometry(
            segmentationNode, volumeNode, segmentIds, slicer.vtkSegmentation.EXTENT_REFERENCE_GEOMETRY, merged, values
        )
    if merged.GetDimensions()[::-1] != shape:
        raise RefusedInput("The segmentation has no tissue segments on this volume; undo the change or segment again.")
    return vtk_to_numpy(merged.GetPointData().GetScalars()).reshape(shape).astype(np.uint8)
