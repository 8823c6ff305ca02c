"""What a segmentation node keeps, in saved scenes too, so that its result can be measured again."""

import json
import zlib
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import slicer

from musclect.ct import CT
from musclect.errors import RefusedInput

from .Scan import Scan, worldIjkToLps

FORMAT_VERSION = 1
MODULE_ATTRIBUTE, RECORD_ATTRIBUTE = "MuscleCT.Module", "MuscleCT.Record"
VOLUME_ROLE = "MuscleCT.Volume"
INFO_FIELDS = ("sex", "contrast", "kvp", "slice_thickness_mm", "series_number", "series_description")


@dataclass(frozen=True)
class Record:
    """`checksums` are of the network's labels, a canonical slice each. `details` are the result's fields that only its
    job has. `info` holds the header's `INFO_FIELDS`, since a saved scene may be opened without the DICOM database.
    """

    shape: list[int]
    ijkToLps: list[list[float]]
    checksums: list[int]
    modelVersion: str
    warnings: list[str]
    details: dict[str, Any]
    info: dict[str, Any]
    editedBefore: bool = False  # A batch's case may come with corrections.
    checkedSlices: list[int] = field(default_factory=list)

    @classmethod
    def read(cls, segmentationNode: slicer.vtkMRMLSegmentationNode) -> "Record":
        fields = json.loads(segmentationNode.GetAttribute(RECORD_ATTRIBUTE) or "{}")
        if fields.pop("formatVersion", None) != FORMAT_VERSION:
            raise RefusedInput("This version of MuscleCT did not make the segmentation; update it or segment again.")
        return cls(**fields)

    def write(self, segmentationNode: slicer.vtkMRMLSegmentationNode) -> None:
        segmentationNode.SetAttribute(RECORD_ATTRIBUTE, json.dumps({"formatVersion": FORMAT_VERSION, **vars(self)}))

    def isEdited(self, checksums: list[int]) -> bool:
        return self.editedBefore or checksums != self.checksums

    def described(self, ct: CT) -> CT:
        return replace(ct, info=replace(ct.info, **self.info))

    def scanOf(self, volumeNode: slicer.vtkMRMLScalarVolumeNode | None, ct: CT | None = None) -> Scan:
        """The volume where it lay when it was segmented, so that the slices are the same ones. `ct` saves a read."""
        if volumeNode is None or volumeNode.GetImageData() is None:
            raise RefusedInput("The CT of this segmentation is no longer in the scene; load it and segment again.")
        image = volumeNode.GetImageData()
        scan = Scan(volumeNode, self.described(ct or Scan.of(volumeNode, np.array(self.ijkToLps)).ct), image.GetMTime())
        then, now = scan.ct.grid.ijk_to_lps[:3, :3], worldIjkToLps(volumeNode)[:3, :3]
        if list(image.GetDimensions()[::-1]) != self.shape or not np.allclose(then.T @ then, now.T @ now, atol=1e-3):
            raise RefusedInput("The CT was resized after it was segmented; segment it again.")
        return scan


def checksumOf(labels: np.ndarray) -> int:
    return zlib.crc32(np.ascontiguousarray(labels).data)


def volumeOf(segmentationNode: slicer.vtkMRMLSegmentationNode) -> slicer.vtkMRMLScalarVolumeNode | None:
    return segmentationNode.GetNodeReference(VOLUME_ROLE)


def resultNodes() -> list[slicer.vtkMRMLSegmentationNode]:
    """The segmentations that either module made, oldest first."""
    return [
        node for node in slicer.util.getNodesByClass("vtkMRMLSegmentationNode") if node.GetAttribute(MODULE_ATTRIBUTE)
    ]
