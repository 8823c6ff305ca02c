"""Small pieces that the panels are built from."""

import contextlib
import logging
from collections.abc import Iterator

import ctk
import qt
import slicer

from musclect.errors import RefusedInput

from .Worker import JobFailed


def addSection(layout: qt.QLayout, title: str, collapsed: bool = False) -> qt.QFormLayout:
    section = ctk.ctkCollapsibleButton()
    section.text = title
    layout.addWidget(section)
    form = qt.QFormLayout(section)
    section.collapsed = collapsed
    return form


def nodeSelector(className: str) -> slicer.qMRMLNodeComboBox:
    selector = slicer.qMRMLNodeComboBox()
    selector.nodeTypes = [className]
    selector.showChildNodeTypes = False
    selector.addEnabled = False
    selector.removeEnabled = False
    return selector


def plainLabel() -> qt.QLabel:
    """Names from the user's data must not be read as HTML."""
    label = qt.QLabel()
    label.setTextFormat(qt.Qt.PlainText)
    label.wordWrap = True
    return label


@contextlib.contextmanager
def reportingErrors(label: qt.QLabel, dialog: bool = True) -> Iterator[None]:
    """Show an error as one sentence, and go on."""
    try:
        yield
    except Exception as error:
        message = str(error)
        if not isinstance(error, RefusedInput | JobFailed):
            logging.exception("MuscleCT failed")
            message = f"MuscleCT failed ({type(error).__name__}); the error log has the details."
        label.text = message
        if dialog:
            slicer.util.errorDisplay(message, "MuscleCT", textFormat=qt.Qt.PlainText)
