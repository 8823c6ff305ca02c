"""Tissue ranges, areas, volumes, indices, cut-offs and quality flags."""
