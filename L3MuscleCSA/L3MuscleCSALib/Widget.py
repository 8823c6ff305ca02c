"""The L3 panel: the shared one, with the slice and the patient's details."""

from typing import Any

import qt

from musclect.l3.result import L3Result
from musclect.measure.patient import Patient
from MuscleCTLib import Views
from MuscleCTLib.Controls import reportingErrors
from MuscleCTLib.Scan import Scan
from MuscleCTLib.SegmentationWidget import SegmentationWidget

from .Logic import L3MuscleCSALogic
from .PatientFields import PatientFields

IN_VIEW, AUTOMATIC = "The one in the axial view", "Find L3 automatically"


class L3MuscleCSAWidget(SegmentationWidget):
    logicClass = L3MuscleCSALogic
    logic: L3MuscleCSALogic

    def setupInputs(self, form: qt.QFormLayout) -> None:
        super().setupInputs(form)
        self.patientFields = PatientFields(form, self._onPatientEdited)
        self.sliceBox = qt.QComboBox()
        self.sliceBox.addItems([IN_VIEW, AUTOMATIC])
        self.sliceBox.toolTip = "Scroll the axial view to the middle of L3, or let MuscleCT find it."
        form.addRow("Slice:", self.sliceBox)

    def setupSections(self, correctForm: qt.QFormLayout) -> None:
        self._patientVolume = self._patientResult = None
        self.results.listeners.append(self._showPatientOfResult)

    def options(self, scan: Scan) -> dict[str, Any]:
        patient = self.patientFields.read()
        return super().options(scan) | {
            "slice_index": scan.ct.grid.stored_index(Views.viewedSlice(scan.volumeNode, scan.ct.grid))
            if self.sliceBox.currentText == IN_VIEW
            else None,
            "height_m": patient.height_m,
            "weight_kg": patient.weight_kg,
            "sex": patient.sex,
        }

    def onSegmented(self, scan: Scan, result: L3Result) -> None:
        super().onSegmented(scan, result)
        Views.showSlice(scan.volumeNode, scan.ct.grid, result.canonical_slice)

    def onVolumeChanged(self) -> None:
        if self.volumeSelector.currentNode() is not self._patientVolume:
            self._patientVolume = self.volumeSelector.currentNode()
            self.patientFields.show(Patient())  # One patient's height must not reach the next one's index.
        super().onVolumeChanged()

    def _showPatientOfResult(self) -> None:
        if self.results.result and self.results.node is not self._patientResult:
            self.patientFields.show(self.results.result.patient)
        self._patientResult = self.results.node if self.results.result else None

    def _onPatientEdited(self) -> None:
        patient = Patient()
        self.monitor.statusLabel.text = ""
        with reportingErrors(self.monitor.statusLabel, dialog=False):
            patient = self.patientFields.read()
        if self.results.result:
            self.logic.setPatient(self.results.node, patient)
            self.results.measure()
