"""Volumes over a whole volume node, and the area along it."""

from typing import Any

import numpy as np
import slicer

from musclect.measure.tissues import TISSUES
from musclect.surface.result import SurfaceResult
from MuscleCTLib.Scan import Scan
from MuscleCTLib.SegmentationLogic import Run, SegmentationLogic
from MuscleCTLib.Tables import Row, companionNode
from MuscleCTLib.WorkerMain import reportProgress


class SurfaceMuscleSegLogic(SegmentationLogic[SurfaceResult]):
    """
    >>> logic = SurfaceMuscleSegLogic()
    >>> logic.resultOf(logic.segment(volumeNode)).measurements["muscle_volume_cm3"]
    """

    analysisName = "segment_surface"
    resultClass = SurfaceResult

    def start(self, scan: Scan, **options: Any) -> Run:
        return super().start(scan, progress=reportProgress, **options)

    def updateTables(self, segmentationNode: slicer.vtkMRMLSegmentationNode, result: SurfaceResult) -> None:
        super().updateTables(segmentationNode, result)
        columns = {name: column.astype(float) for name, column in result.area_table().items()}
        tableNode = companionNode(segmentationNode, "vtkMRMLTableNode", "areas")
        with slicer.util.NodeModify(tableNode):
            slicer.util.updateTableFromArray(tableNode, list(columns.values()), list(columns))
        chartNode = self.chartOf(segmentationNode)
        with slicer.util.NodeModify(chartNode):
            chartNode.SetXAxisTitle("Position from feet to head (mm)")
            chartNode.SetYAxisTitle("Area (cm²)")
            chartNode.RemoveAllPlotSeriesNodeIDs()
            for tissue in result.tissues:
                seriesNode = companionNode(segmentationNode, "vtkMRMLPlotSeriesNode", tissue.key)
                seriesNode.SetName(tissue.name)  # The legend shows it.
                seriesNode.SetAndObserveTableNodeID(tableNode.GetID())
                seriesNode.SetXColumnName("position_mm")
                seriesNode.SetYColumnName(f"{tissue.key}_area_cm2")
                seriesNode.SetPlotType(slicer.vtkMRMLPlotSeriesNode.PlotTypeScatter)
                seriesNode.SetMarkerStyle(slicer.vtkMRMLPlotSeriesNode.MarkerStyleNone)
                seriesNode.SetColor(*(channel / 255 for channel in tissue.colour))
                chartNode.AddAndObservePlotSeriesNodeID(seriesNode.GetID())

    def chartOf(self, segmentationNode: slicer.vtkMRMLSegmentationNode) -> slicer.vtkMRMLPlotChartNode:
        return companionNode(segmentationNode, "vtkMRMLPlotChartNode", "profile")

    def title(self, result: SurfaceResult) -> str:
        return "muscle"

    def measureRows(self, result: SurfaceResult) -> list[Row]:
        values = result.measurements
        muscle, *fats = (Row(f"{each.name} volume", values[f"{each.key}_volume_cm3"], "cm³", 0) for each in TISSUES)
        return [
            muscle,
            Row("Skeletal muscle mass", values["muscle_mass_kg"], "kg", 2),
            Row("Mean muscle attenuation", values["muscle_mean_hu"], "HU"),
            *fats,
            Row("Scanned length", values["scan_length_mm"], "mm", 0),
        ]

    def detailsOf(self, result: SurfaceResult) -> dict[str, Any]:
        return {"unsure_share": result.unsure_share.round(4).tolist()}

    def fieldsFrom(self, details: dict[str, Any], labels: np.ndarray) -> dict[str, Any]:
        return {"unsure_share": np.array(details["unsure_share"]), "labels": labels}
