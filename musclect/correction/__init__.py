"""Correct a segment with a few strokes. Needs only numpy and scipy."""

from musclect.correction.strokes import REACH_2D_MM, REACH_3D_MM, snap_to_strokes

__all__ = ["REACH_2D_MM", "REACH_3D_MM", "snap_to_strokes"]
