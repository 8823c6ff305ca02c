"""`python -m host.launch SCRIPT ARGUMENTS` stands for `Slicer --no-main-window --python-script SCRIPT ARGUMENTS`."""

import runpy
import sys
import tempfile

from host import application

STILL_RUNNING = 99
"""Slicer does not quit when a script ends or raises; the host gives this code instead of hanging."""

TAKEN_BY_SLICER_OR_QT = {
    *("-h", "--help", "-c", "--version", "--home", "--testing", "--python-code", "--settings-path"),
    *("--name", "--title", "--style", "--session", "--reverse", "--geometry", "--icon", "--visual"),
}

if __name__ == "__main__":
    sys.argv = [argument for argument in sys.argv[1:] if argument not in TAKEN_BY_SLICER_OR_QT]
    with tempfile.TemporaryDirectory() as folder:
        application.start([], folder)
        try:
            runpy.run_path(sys.argv[0], run_name="__main__")
        except Exception as error:
            sys.excepthook(type(error), error, error.__traceback__)
    sys.exit(STILL_RUNNING)
