"""Collects what Slicer would only print: errors in slots and observers, failed connections and VTK's errors."""

import sys
import traceback

import vtk

_faults = []


def watch():
    vtk.vtkLogger.SetStderrVerbosity(vtk.vtkLogger.VERBOSITY_OFF)
    vtk.vtkOutputWindow.SetInstance(vtk.vtkStringOutputWindow())
    sys.excepthook = _record_exception


def record(text):
    _faults.append(text)


def take():
    """The faults since the last call."""
    found = [*_faults, *filter(None, [vtk.vtkOutputWindow.GetInstance().GetOutput()])]
    _faults.clear()
    vtk.vtkOutputWindow.SetInstance(vtk.vtkStringOutputWindow())
    return found


def _record_exception(kind, error, trace):
    record("".join(traceback.format_exception(error)))
    sys.__excepthook__(kind, error, trace)
