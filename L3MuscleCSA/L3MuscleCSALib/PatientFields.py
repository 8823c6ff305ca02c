"""Height, weight and sex, for the index and the cut-offs."""

from collections.abc import Callable

import qt

from musclect.measure.patient import HEIGHT_M, WEIGHT_KG, Patient

UNKNOWN = "unknown"
SEXES = (None, "female", "male")


class PatientFields:
    def __init__(self, form: qt.QFormLayout, onEdited: Callable[[], None]) -> None:
        self.heightBox = _spinBox(HEIGHT_M[1], " m", 2)
        self.weightBox = _spinBox(WEIGHT_KG[1], " kg", 1)
        self.sexBox = qt.QComboBox()
        self.sexBox.addItems([sex or UNKNOWN for sex in SEXES])
        form.addRow("Height:", self.heightBox)
        form.addRow("Weight:", self.weightBox)
        form.addRow("Sex:", self.sexBox)
        self.heightBox.connect("valueChanged(double)", onEdited)
        self.weightBox.connect("valueChanged(double)", onEdited)
        self.sexBox.connect("currentIndexChanged(int)", onEdited)

    def read(self) -> Patient:
        return Patient(self.heightBox.value or None, self.weightBox.value or None, SEXES[self.sexBox.currentIndex])

    def show(self, patient: Patient) -> None:
        """This does not count as an edit."""
        boxes = self.heightBox, self.weightBox, self.sexBox
        for box in boxes:
            box.blockSignals(True)
        self.heightBox.value = patient.height_m or 0
        self.weightBox.value = patient.weight_kg or 0
        self.sexBox.currentIndex = SEXES.index(patient.sex)
        for box in boxes:
            box.blockSignals(False)


def _spinBox(maximum: float, suffix: str, decimals: int) -> qt.QDoubleSpinBox:
    box = qt.QDoubleSpinBox()
    box.decimals = decimals
    box.maximum = maximum
    box.singleStep = 10**-decimals
    box.suffix = suffix
    box.specialValueText = UNKNOWN
    box.keyboardTracking = False
    return box
