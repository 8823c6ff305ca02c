"""The logic that both modules share: volume node in, segmentation node and table out. It needs no window."""

from dataclasses import dataclass
from typing import Any, ClassVar, Generic, TypeVar

import numpy as np
import slicer
from slicer.ScriptedLoadableModule import ScriptedLoadableModuleLogic

from musclect.result import Result

from . import Jobs
from .Record import MODULE_ATTRIBUTE, VOLUME_ROLE, Record, checksumOf, resultNodes, volumeOf
from .Scan import Scan
from .Segments import addSegments, labelsOf, tissuesOf
from .Tables import Row, companionNode, fillTable
from .Worker import Job, Worker, sharedWorker

R = TypeVar("R", bound=Result)


@dataclass(frozen=True)
class Run:
    scan: Scan
    job: Job


class SegmentationLogic(ScriptedLoadableModuleLogic, Generic[R]):
    """A module names its analysis and result class, and writes the four methods at the end."""

    analysisName: ClassVar[str]
    resultClass: type[R]

    def __init__(self, worker: Worker | None = None) -> None:
        super().__init__()
        self.worker = worker or sharedWorker()

    def segment(self, volumeNode: slicer.vtkMRMLScalarVolumeNode, **options: Any) -> slicer.vtkMRMLSegmentationNode:
        """Segment and wait. `options` are those of `musclect.analyze_l3` or `musclect.segment_surface`."""
        run = self.start(Scan.of(volumeNode), **options)
        try:
            return self.addResult(volumeNode, self.finish(run))
        finally:
            run.job.cancel()

    def start(self, scan: Scan, **options: Any) -> Run:
        return Run(scan, self.worker.submit(Jobs.analyze, self.analysisName, scan.ct, options))

    def finish(self, run: Run) -> R:
        fields = run.job.result()
        run.scan.checkUnchanged()
        return self.resultClass(ct=run.scan.ct, **fields)

    def addResult(self, volumeNode: slicer.vtkMRMLScalarVolumeNode, result: R) -> slicer.vtkMRMLSegmentationNode:
        """Always a new node: an earlier one may hold the user's corrections."""
        name = slicer.mrmlScene.GenerateUniqueName(f"{volumeNode.GetName()} {self.title(result)}")
        labels, grid = result.stored_labels(), result.ct.grid
        self.rows(result)  # Measuring comes first, so that a failure leaves the scene as it was.
        record = Record(
            shape=list(grid.shape),
            ijkToLps=grid.ijk_to_lps.tolist(),
            checksum=checksumOf(labels),
            modelVersion=result.model_version,
            warnings=list(result.warnings),
            details=self.detailsOf(result),
        )
        node = slicer.mrmlScene.CreateNodeByClass("vtkMRMLSegmentationNode")
        node.UnRegister(None)
        node.SetName(name)
        node.SetAttribute(MODULE_ATTRIBUTE, self.moduleName)
        record.write(node)
        slicer.mrmlScene.AddNode(node)
        node.SetNodeReferenceID(VOLUME_ROLE, volumeNode.GetID())
        addSegments(node, volumeNode, labels, result.tissues)
        hierarchy = slicer.mrmlScene.GetSubjectHierarchyNode()
        volumeItem, item = hierarchy.GetItemByDataNode(volumeNode), hierarchy.GetItemByDataNode(node)
        if volumeItem and item:
            hierarchy.SetItemParent(item, hierarchy.GetItemParent(volumeItem))
        self.updateTables(node, result)
        return node

    def resultOf(self, segmentationNode: slicer.vtkMRMLSegmentationNode) -> R:
        """The result for the segments as they are now. Edits are held to the HU ranges; the node is not changed."""
        record = Record.read(segmentationNode)
        scan = record.scanOf(volumeOf(segmentationNode))
        storedLabels = labelsOf(segmentationNode, scan.volumeNode)
        labels = scan.ct.grid.from_input(storedLabels)
        result = self.resultClass(
            ct=scan.ct,
            model_version=record.modelVersion,
            tissues=tissuesOf(segmentationNode),
            warnings=tuple(record.warnings),
            **self.fieldsFrom(record.details, labels),
        )
        return result if checksumOf(storedLabels) == record.checksum else result.with_edits(result.labels)

    def segmentationsOf(self, volumeNode: slicer.vtkMRMLScalarVolumeNode) -> list[slicer.vtkMRMLSegmentationNode]:
        """This module's results for a volume, oldest first."""
        ours = (node for node in resultNodes() if node.GetAttribute(MODULE_ATTRIBUTE) == self.moduleName)
        return [node for node in ours if volumeOf(node) is volumeNode]

    def rows(self, result: R) -> list[Row]:
        """What is unknown is left out."""
        rows = [*self.measureRows(result), Row("Corrected by hand", "yes" if result.edited else "no")]
        return [row for row in (*rows, Row("Model", result.model_version)) if row.value is not None]

    def updateTables(self, segmentationNode: slicer.vtkMRMLSegmentationNode, result: R) -> None:
        warnings = [Row("Warning", text) for text in result.measurements["warnings"]]
        fillTable(companionNode(segmentationNode, "vtkMRMLTableNode", "measurements"), self.rows(result) + warnings)

    def title(self, result: R) -> str:
        """The end of the segmentation's name."""
        raise NotImplementedError

    def measureRows(self, result: R) -> list[Row]:
        raise NotImplementedError

    def detailsOf(self, result: R) -> dict[str, Any]:
        """The result's own fields, as JSON can hold them."""
        raise NotImplementedError

    def fieldsFrom(self, details: dict[str, Any], labels: np.ndarray) -> dict[str, Any]:
        """The inverse of `detailsOf`, with `labels` cut from those of the whole scan."""
        raise NotImplementedError
