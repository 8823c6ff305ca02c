"""Makes scans with known contents, and writes them as users' files."""

import numpy as np
import pydicom
import SimpleITK as sitk
from pydicom import uid
from pydicom.dataset import Dataset, FileMetaDataset

MUSCLE_HU = 50
MUSCLE_CM2 = np.pi * (11 * 7 - 8 * 5)
STUDY, SERIES = "1.2.3", "1.2.3.4"


def centred(shape, spacing, rotation=None):
    """The matrix of a grid (k, j, i) with spacing (i, j, k), centred on the phantom."""
    matrix = np.eye(4)
    matrix[:3, :3] = (np.eye(3) if rotation is None else rotation) * spacing
    matrix[:3, 3] = -matrix[:3, :3] @ (np.array(shape[::-1]) - 1) / 2 + [0.3, 0.2, 0]
    return matrix


def phantom(shape, matrix, length_mm=np.inf):
    """An elliptic ring of muscle in fat along the head-foot axis, with a bone behind and to the left of its centre."""
    k, j, i = np.ogrid[: shape[0], : shape[1], : shape[2]]
    x, y, z = (row[0] * i + row[1] * j + row[2] * k + row[3] for row in matrix[:3])
    hu = np.full(shape, -1000, np.int16)
    for width, depth, value in [(130, 90, -100), (110, 70, MUSCLE_HU), (80, 50, -100)]:
        hu[(x / width) ** 2 + (y / depth) ** 2 < 1] = value
    hu[np.hypot(x - 20, y - 25) < 15] = 500
    hu[np.abs(z) > length_mm / 2] = -1000
    return hu


def small_scan(slices=6):
    """A phantom whose slices all differ, and its matrix."""
    shape = (slices, 56, 64)
    matrix = centred(shape, (4.5, 4.0, 5.0))
    return phantom(shape, matrix) + np.arange(slices, dtype=np.int16)[:, None, None], matrix


def write_image(path, voxels, matrix, fields=None):
    image = sitk.GetImageFromArray(voxels, isVector=voxels.ndim == 4)
    spacing = np.linalg.norm(matrix[:3, :3], axis=0)
    image.SetSpacing(spacing.tolist())
    image.SetDirection((matrix[:3, :3] / spacing).ravel().tolist())
    image.SetOrigin(matrix[:3, 3].tolist())
    for key, value in (fields or {}).items():
        image.SetMetaData(key, str(value))
    sitk.WriteImage(image, str(path), useCompression=path.suffix in (".gz", ".nrrd"))
    return path


def dicom_slice(hu, matrix, k, **elements):
    """Slice `k` of a grid as a CT image. `elements` are DICOM keywords; None leaves one out."""
    spacing = np.linalg.norm(matrix[:3, :3], axis=0)
    values = {
        "SOPClassUID": uid.CTImageStorage,
        "SOPInstanceUID": uid.generate_uid(),
        "Modality": "CT",
        "ImageType": ["ORIGINAL", "PRIMARY", "AXIAL"],
        "PatientID": "phantom",
        "StudyInstanceUID": STUDY,
        "SeriesInstanceUID": SERIES,
        "SeriesNumber": 2,
        "InstanceNumber": k + 1,
        "ImagePositionPatient": (matrix @ [0, 0, k, 1])[:3].round(5).tolist(),
        "ImageOrientationPatient": (matrix[:3, :2] / spacing[:2]).T.ravel().round(7).tolist(),
        "PixelSpacing": spacing[1::-1].round(7).tolist(),
        "SliceThickness": round(spacing[2], 4),
        "RescaleSlope": 1,
        "RescaleIntercept": -1024,
        "Rows": hu.shape[-2],
        "Columns": hu.shape[-1],
        "SamplesPerPixel": 1,
        "PhotometricInterpretation": "MONOCHROME2",
        "BitsAllocated": 16,
        "BitsStored": 16,
        "HighBit": 15,
        "PixelRepresentation": 0,
    } | elements
    stored = (hu.astype(np.float32) - (values["RescaleIntercept"] or 0)) / values["RescaleSlope"]
    dataset = Dataset()
    dataset.PixelData = np.rint(stored).astype(np.int32).astype("<u2").tobytes()
    dataset.update({keyword: value for keyword, value in values.items() if value is not None})
    dataset.file_meta = FileMetaDataset()
    dataset.file_meta.TransferSyntaxUID = uid.ExplicitVRLittleEndian
    return dataset


def save(dataset, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    pydicom.dcmwrite(path, dataset, enforce_file_format=True)
    return path


def write_series(folder, hu, matrix, prefix="", only=None, **elements):
    """An element's value may be a function of the slice's index."""
    for k in range(len(hu)) if only is None else only:
        own = {keyword: value(k) if callable(value) else value for keyword, value in elements.items()}
        save(dicom_slice(hu[k], matrix, k, **own), folder / f"{prefix}{k:04}.dcm")
    return folder
