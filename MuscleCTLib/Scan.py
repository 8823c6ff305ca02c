"""A volume node as the engine's CT."""

from dataclasses import dataclass

import numpy as np
import slicer
import vtk

from musclect.ct import CT, ct_from_array
from musclect.errors import RefusedInput

from .Origin import scanInfoOf

RAS_TO_LPS = np.diag([-1.0, -1.0, 1.0, 1.0])  # Its own inverse.


@dataclass(frozen=True, eq=False)
class Scan:
    """`ct` lies where the views show the volume, as if its transform were hardened. It may share the node's voxels."""

    volumeNode: slicer.vtkMRMLScalarVolumeNode
    ct: CT
    voxelsModifiedTime: int

    @classmethod
    def of(cls, volumeNode: slicer.vtkMRMLScalarVolumeNode, ijkToLps: np.ndarray | None = None) -> "Scan":
        image = volumeNode.GetImageData() if volumeNode else None
        if image is None or not image.GetNumberOfPoints():
            raise RefusedInput("There is no image to segment; load a CT and choose it as the volume.")
        if volumeNode.GetClassName() != "vtkMRMLScalarVolumeNode" or image.GetNumberOfScalarComponents() != 1:
            raise RefusedInput("The volume is a label map or has several channels; choose a CT in Hounsfield units.")
        matrix = worldIjkToLps(volumeNode) if ijkToLps is None else ijkToLps
        ct = ct_from_array(slicer.util.arrayFromVolume(volumeNode), matrix, scanInfoOf(volumeNode))
        return cls(volumeNode, ct, image.GetMTime())

    @property
    def isInScene(self) -> bool:
        return bool(slicer.mrmlScene.IsNodePresent(self.volumeNode))

    @property
    def hasSameVoxels(self) -> bool:
        image = self.volumeNode.GetImageData()
        return bool(self.isInScene and image and image.GetMTime() == self.voxelsModifiedTime)

    def checkUnchanged(self) -> None:
        if not (self.hasSameVoxels and np.allclose(worldIjkToLps(self.volumeNode), self.ct.grid.ijk_to_lps)):
            raise RefusedInput("The volume was changed or removed while it was being segmented; segment it again.")


def worldIjkToLps(volumeNode: slicer.vtkMRMLScalarVolumeNode) -> np.ndarray:
    ijkToRas, toWorld = vtk.vtkMatrix4x4(), vtk.vtkMatrix4x4()
    volumeNode.GetIJKToRASMatrix(ijkToRas)
    if transformNode := volumeNode.GetParentTransformNode():
        if not transformNode.IsTransformToWorldLinear():
            raise RefusedInput("The volume is under a warping transform, which changes areas; remove or harden it.")
        transformNode.GetMatrixTransformToWorld(toWorld)
    return RAS_TO_LPS @ slicer.util.arrayFromVTKMatrix(toWorld) @ slicer.util.arrayFromVTKMatrix(ijkToRas)
