"""A user who drags a thin, slightly shaky stroke along the middle of the largest error."""

import numpy as np
from scipy import ndimage
from scipy.sparse import csgraph, csr_array

from musclect.correction.links import link_voxels

BRUSH_RADIUS_MM = 1.0
SHAKE_MM = 0.7
SMALLEST_NOTICED_MM2 = 15


def next_strokes(mask, truth, pixel_mm, rng):
    """The (add, remove) masks of one drag, or None when no error is large enough to notice."""
    missed, extra = _largest_piece(truth & ~mask), _largest_piece(mask & ~truth)
    error = max(missed, extra, key=np.count_nonzero)
    if error.sum() * np.prod(pixel_mm) < SMALLEST_NOTICED_MM2:
        return None
    (box,) = ndimage.find_objects(error.view(np.uint8))
    path = _middle_line(error[box], pixel_mm) + np.array([side.start for side in box], float)
    # A hand rounds corners, stops short of both ends and wanders.
    path = ndimage.gaussian_filter1d(path, 3, axis=0, mode="nearest")
    path = path[int(len(path) * rng.uniform(0.1, 0.2)) : 1 + int(len(path) * rng.uniform(0.8, 0.9))]
    shake = ndimage.gaussian_filter1d(rng.normal(size=path.shape), 6, axis=0)
    path += shake / np.sqrt(np.mean(shake**2)) * SHAKE_MM / pixel_mm

    stroke = np.zeros_like(mask)
    stroke[tuple(np.clip(np.rint(path).astype(int), 0, np.array(mask.shape) - 1).T)] = True
    rows, columns = np.ogrid[-3:4, -3:4]
    stroke = ndimage.binary_dilation(stroke, np.hypot(rows * pixel_mm[0], columns * pixel_mm[1]) <= BRUSH_RADIUS_MM)
    return (stroke, np.zeros_like(mask)) if error is missed else (np.zeros_like(mask), stroke)


def _largest_piece(region):
    pieces, _ = ndimage.label(region)
    return pieces == 1 + np.bincount(pieces[region], minlength=2)[1:].argmax()


def _middle_line(region, pixel_mm):
    """The path between the region's two farthest ends that keeps farthest from its edges."""
    depth_mm = ndimage.distance_transform_edt(np.pad(region, 1), pixel_mm)[1:-1, 1:-1][region]
    links = link_voxels(region, np.array(pixel_mm))
    pairs, shape = (links.first, links.second), (len(depth_mm),) * 2
    plain = csr_array((links.length_mm, pairs), shape=shape)
    start = csgraph.dijkstra(plain, False, depth_mm.argmax()).argmax()
    path = [csgraph.dijkstra(plain, False, start).argmax()]
    central = csr_array((links.length_mm / (depth_mm[links.first] + depth_mm[links.second]) ** 2, pairs), shape=shape)
    _, previous = csgraph.dijkstra(central, False, start, return_predecessors=True)
    while path[-1] != start:
        path.append(previous[path[-1]])
    return np.argwhere(region)[path]
