"""What a segmentation node keeps, in saved scenes too, so that its result can be measured again."""

import json
import zlib
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import slicer

from musclect.errors import RefusedInput

from .Scan import Scan, worldIjkToLps

FORMAT_VERSION = 1
MODULE_ATTRIBUTE, RECORD_ATTRIBUTE = "MuscleCT.Module", "MuscleCT.Record"
VOLUME_ROLE = "MuscleCT.Volume"


@dataclass(frozen=True)
class Record:
    """`checksum` is that of the network's labels. `details` are the result's fields that only its job has."""

    shape: list[int]
    ijkToLps: list[list[float]]
    checksum: int
    modelVersion: str
    warnings: list[str]
    details: dict[str, Any]

    @classmethod
    def read(cls, segmentationNode: slicer.vtkMRMLSegmentationNode) -> "Record":
        fields = json.loads(segmentationNode.GetAttribute(RECORD_ATTRIBUTE) or "{}")
        if fields.pop("formatVersion", None) != FORMAT_VERSION:
            raise RefusedInput("This version of MuscleCT did not make the segmentation; update it or segment again.")
        return cls(**fields)

    def write(self, segmentationNode: slicer.vtkMRMLSegmentationNode) -> None:
        segmentationNode.SetAttribute(RECORD_ATTRIBUTE, json.dumps({"formatVersion": FORMAT_VERSION, **asdict(self)}))

    def scanOf(self, volumeNode: slicer.vtkMRMLScalarVolumeNode | None) -> Scan:
        """The volume where it lay when it was segmented, so that the slices are the same ones."""
        if volumeNode is None:
            raise RefusedInput("The CT of this segmentation is no longer in the scene; load it and segment again.")
        scan = Scan.of(volumeNode, np.array(self.ijkToLps))
        then, now = scan.ct.grid.ijk_to_lps[:3, :3], worldIjkToLps(volumeNode)[:3, :3]
        if list(scan.ct.grid.shape) != self.shape or not np.allclose(then.T @ then, now.T @ now, atol=1e-3):
            raise RefusedInput("The CT was resized after it was segmented; segment it again.")
        return scan


def checksumOf(labels: np.ndarray) -> int:
    return zlib.crc32(labels.data)


def volumeOf(segmentationNode: slicer.vtkMRMLSegmentationNode) -> slicer.vtkMRMLScalarVolumeNode | None:
    return segmentationNode.GetNodeReference(VOLUME_ROLE)


def resultNodes() -> list[slicer.vtkMRMLSegmentationNode]:
    """The segmentations that either module made, oldest first."""
    return [
        node for node in slicer.util.getNodesByClass("vtkMRMLSegmentationNode") if node.GetAttribute(MODULE_ATTRIBUTE)
    ]
