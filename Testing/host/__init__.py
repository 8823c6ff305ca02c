"""A thin, strict stand-in for the 3D Slicer application, over the real scene (slicer-core) and real Qt widgets."""
