"""Each tissue's area along the body."""

import numpy as np
from matplotlib.figure import Figure

from musclect.surface.result import SurfaceResult


def area_plot(result: SurfaceResult) -> Figure:
    figure = Figure(figsize=(8, 4), dpi=100)
    axes = figure.add_axes((0.09, 0.13, 0.89, 0.84))
    from_feet_mm = result.ct.positions_mm - result.ct.positions_mm[0]
    for tissue, profile in result.profiles.items():
        colour = tuple(np.divide(tissue.colour, 255))
        axes.plot(from_feet_mm, profile.area_cm2, ".-", markersize=2, color=colour, label=tissue.name)
    axes.set(xlabel="Distance from the lowest slice (mm)", ylabel="Area (cm²)", ylim=(0, None))
    axes.legend(loc="upper right")
    axes.grid(alpha=0.3)
    return figure
