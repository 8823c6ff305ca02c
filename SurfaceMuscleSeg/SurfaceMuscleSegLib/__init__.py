"""The logic and the panel of the SurfaceMuscleSeg module."""
