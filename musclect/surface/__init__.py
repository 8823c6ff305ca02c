"""Voxel patches and whole-body inference."""
