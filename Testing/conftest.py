import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

ROOT = Path(__file__).resolve().parents[1]

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def real_data():
    """The unpacked public scans: a folder with `ct/` and `dicom/`."""
    unpack = ROOT.parent / "shared" / "unpack"
    if not unpack.exists():
        if os.environ.get("CI"):
            pytest.fail("CI must run the tests on real CT, but ../shared is missing.")
        pytest.skip("needs the public scans in ../shared")
    folder = Path(os.environ.get("MUSCLECT_DATA", ROOT / "build" / "data"))
    subprocess.run([sys.executable, unpack, folder], check=True, capture_output=True)
    return folder
