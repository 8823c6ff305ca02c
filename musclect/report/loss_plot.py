"""A run's loss by epoch. It is drawn with Pillow, since training inside Slicer has no matplotlib."""

from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw, ImageFont

SIZE = (800, 450)
LEFT, RIGHT, TOP, BOTTOM = 90, 775, 40, 395
LINE = (200, 40, 40)


def loss_plot(losses: Sequence[float]) -> Image.Image:
    picture = Image.new("RGB", SIZE, "white")
    pen, font = ImageDraw.Draw(picture), ImageFont.load_default(14)
    low, high = min(losses), max(losses)
    span = (low, high) if high > low else (low - 0.5, low + 0.5)
    epochs = np.arange(1, len(losses) + 1)
    xs, ys = np.interp(epochs, (0, len(losses)), (LEFT, RIGHT)), np.interp(losses, span, (BOTTOM, TOP))

    for loss, y in zip(np.linspace(*span, 5), np.linspace(BOTTOM, TOP, 5), strict=True):
        pen.line([(LEFT, y), (RIGHT, y)], "lightgrey")
        pen.text((LEFT - 8, y), f"{loss:.4g}", "black", font, "rm")
    for index in range(len(losses))[:: -max(1, len(losses) // 10)]:
        pen.text((xs[index], BOTTOM + 10), str(epochs[index]), "black", font, "mt")
    pen.text((LEFT, TOP - 14), "Mean training loss", "black", font, "ls")
    pen.text(((LEFT + RIGHT) / 2, BOTTOM + 32), "Epoch", "black", font, "mt")
    pen.line(list(zip(xs, ys, strict=True)), LINE, 2)
    pen.ellipse((xs[-1] - 3, ys[-1] - 3, xs[-1] + 3, ys[-1] + 3), LINE)
    return picture
