"""CT in; segmentations, tables and DICOM objects out."""
