"""DICOM in: files, then headers, then stacks of slices, then the chosen stack as a CT."""
