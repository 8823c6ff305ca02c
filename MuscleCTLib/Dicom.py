"""What Slicer's DICOM database knows about a volume."""

from dataclasses import replace
from pathlib import Path

import slicer

from musclect.scan_info import ScanInfo, SourceFile


def scanInfoOf(volumeNode: slicer.vtkMRMLScalarVolumeNode | None) -> ScanInfo:
    """Empty unless the volume came from the database, and its files are still there."""
    uids = (volumeNode.GetAttribute("DICOM.instanceUIDs") or "").split() if volumeNode else []
    database = getattr(slicer, "dicomDatabase", None)
    if not (uids and database and database.isOpen):
        return ScanInfo()
    paths = [database.fileForInstance(uid) for uid in uids]
    if not all(paths):
        return ScanInfo()

    from musclect.io.dicom.header import read_headers
    from musclect.io.dicom.info import describe

    files = tuple(SourceFile(Path(path)) for path in paths)
    headers = [header for header in read_headers(files[:1]) if not header.damaged]
    return replace(describe(headers[0]), dicom_files=files) if headers else ScanInfo()
