"""Each tissue's area along the body as SVG, since 3D Slicer has no matplotlib."""

import numpy as np

from musclect.result import Result

from .markup import Markup, css_colour, tag

WIDTH, HEIGHT = 720, 210
LEFT, RIGHT, TOP, BOTTOM = 48, 704, 8, 174


def area_chart(result: Result) -> Markup:
    from_feet_mm = result.ct.positions_mm - result.ct.positions_mm[0]
    x_ticks = _ticks(from_feet_mm[-1])
    y_ticks = _ticks(max((profile.area_cm2.max() for profile in result.profiles.values()), default=0))
    x_scale, y_scale = (RIGHT - LEFT) / x_ticks[-1], (TOP - BOTTOM) / y_ticks[-1]
    parts = [
        tag("text", "Distance from the lowest slice (mm)", x=(LEFT + RIGHT) / 2, y=HEIGHT - 4),
        tag("text", "Area (cm²)", transform=f"translate(11 {(TOP + BOTTOM) / 2}) rotate(-90)"),
        *(tag("text", f"{tick:g}", x=LEFT + tick * x_scale, y=BOTTOM + 15) for tick in x_ticks),
    ]
    for tick in y_ticks:
        y = BOTTOM + tick * y_scale
        parts.append(tag("line", x1=LEFT, x2=RIGHT, y1=y, y2=y, stroke="#dde1e6"))
        parts.append(tag("text", f"{tick:g}", x=LEFT - 6, y=y + 4, text_anchor="end"))
    for tissue, profile in result.profiles.items():
        points = zip(LEFT + from_feet_mm * x_scale, BOTTOM + profile.area_cm2 * y_scale, strict=True)
        line = " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
        parts.append(tag("polyline", points=line, fill="none", stroke=css_colour(tissue.colour), stroke_width=2))
    return tag("svg", *parts, viewBox=f"0 0 {WIDTH} {HEIGHT}", font_size=11, text_anchor="middle")


def _ticks(largest: float) -> np.ndarray:
    """Round numbers from 0 to `largest` or just beyond."""
    largest = max(largest, 1)
    steps = np.array([1, 2, 5, 10]) * 10 ** np.floor(np.log10(largest / 8))
    step = steps[steps >= largest / 8][0]
    return np.arange(np.ceil(largest / step) + 1) * step
