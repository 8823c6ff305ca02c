"""The graph of a set of voxels."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csgraph, csr_array


@dataclass(frozen=True)
class Links:
    """Pairs of neighbouring nodes, how far apart they are, and how much boundary (mm or mm2) severing a pair makes."""

    first: np.ndarray
    second: np.ndarray
    length_mm: np.ndarray
    boundary: np.ndarray
    direction: np.ndarray
    """In a volume, the axis that the link runs along."""

    def crossing(self, cost_per_mm: np.ndarray) -> np.ndarray:
        """The cost of travelling each link, given each node's cost per mm."""
        return self.length_mm * (cost_per_mm[self.first] + cost_per_mm[self.second]) / 2

    def distance_from(self, seeds: np.ndarray, cost: np.ndarray, limit: float) -> np.ndarray:
        """The summed link `cost` of each node's cheapest path to a seed; infinite beyond `limit`."""
        graph = csr_array((cost, (self.first, self.second)), shape=(len(seeds), len(seeds)))
        return csgraph.dijkstra(graph, directed=False, indices=np.flatnonzero(seeds), min_only=True, limit=limit)


def link_voxels(voxels: np.ndarray, spacing_mm: np.ndarray) -> Links:
    """Nodes count in the order of `array[voxels]`. A slice gets diagonal links too, or its cuts would look boxy."""
    padded = np.pad(np.ascontiguousarray(voxels), 1)  # Its strides must be those of the flat places.
    places = np.flatnonzero(padded)
    number = np.full(padded.size, -1, np.int32)
    number[places] = np.arange(len(places))
    offsets = np.array([(0, 1), (1, -1), (1, 0), (1, 1)]) if voxels.ndim == 2 else np.eye(voxels.ndim, dtype=int)
    neighbours = number[places[:, None] + offsets @ padded.strides]
    first, direction = np.nonzero(neighbours >= 0)
    length_mm = np.linalg.norm(offsets * spacing_mm, axis=1)
    # Cauchy-Crofton weights (Boykov and Kolmogorov, ICCV 2003)
    boundary = spacing_mm.prod() / length_mm * (np.pi / 8 if voxels.ndim == 2 else 2 / 3)
    second = neighbours[first, direction]
    return Links(first.astype(np.int32), second, length_mm[direction], boundary[direction], direction)
