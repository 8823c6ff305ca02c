"""Small squares around the body's centre, as the level network sees slices."""

from collections.abc import Iterable

import numpy as np
import torch

from musclect.networks.plane import AIR_HU

CENTRING_MM = 8


def body_views(
    hu: np.ndarray | list[np.ndarray], indices: Iterable[int], pixel_mm: tuple[float, float], view_mm: float, size: int
) -> torch.Tensor:
    """(slices, size, size) HU. Each pixel is the mean of four voxels, so the cost is free of the scan's matrix."""
    offsets_mm = (np.arange(2 * size) + 0.5 - size) * view_mm / 2
    views = []
    for index in indices:
        plane = hu[index]
        rows, columns = (
            np.rint(centre + offsets_mm / step_mm).astype(np.intp)
            for centre, step_mm in zip(_centre(plane, pixel_mm), pixel_mm, strict=True)
        )
        top, bottom = rows.searchsorted([0, plane.shape[0]])
        left, right = columns.searchsorted([0, plane.shape[1]])
        view = np.full((2 * size, 2 * size), AIR_HU, np.float32)
        view[top:bottom, left:right] = plane[rows[top:bottom]].take(columns[left:right], axis=1)
        pairs = view[::2] + view[1::2]
        views.append(pairs[:, ::2] + pairs[:, 1::2])
    return torch.from_numpy(np.stack(views)).div_(4)


def _centre(plane: np.ndarray, pixel_mm: tuple[float, float]) -> tuple[float, float]:
    row_step, column_step = (max(1, round(CENTRING_MM / size)) for size in pixel_mm)
    solid = plane[::row_step, ::column_step] > -300
    # The table is thin, so this drops most of it.
    solid = solid[1:, 1:] & solid[:-1, :-1] & solid[1:, :-1] & solid[:-1, 1:]
    rows, columns = solid.nonzero()
    if not rows.size:
        return plane.shape[0] / 2, plane.shape[1] / 2
    return (rows.sum() / rows.size + 0.5) * row_step, (columns.sum() / rows.size + 0.5) * column_step
