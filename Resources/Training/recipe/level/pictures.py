"""`python -m recipe.level.pictures SCAN` draws the spine with slice numbers and the marks of levels.csv."""

import argparse

import numpy as np
from PIL import Image, ImageDraw
from scipy import ndimage

from recipe.store import WORK, Scan, scans

from .marks import LANDMARKS, marks

PIXELS_PER_MM = 1.6


def spine_planes(scan: Scan) -> tuple[np.ndarray, np.ndarray]:
    """Grey levels of a sagittal plane that follows the spine, and of the bones of the back seen from the front."""
    hu, (gap_mm, pixel_mm, _) = scan.hu, scan.spacing_mm
    body = ndimage.binary_opening((hu[::3] > -300).mean(axis=0) > 0.5, iterations=6)
    row, column = (int(np.median(found)) for found in body.nonzero())
    back, reach, half = hu[:, row:], round(35 / pixel_mm), round(4 / pixel_mm)
    bone = (back[:, :, column - reach : column + reach] > 170).sum(axis=1, dtype=float)
    peaks = ndimage.gaussian_filter(bone, (18 / gap_mm, 9 / pixel_mm), mode="constant").argmax(axis=1)
    spine = ndimage.gaussian_filter1d(peaks, 25 / gap_mm) + column - reach
    sagittal = np.stack([plane[:, x - half : x + half + 1].mean(axis=1) for plane, x in zip(hu, spine, strict=True)])
    dense = back.clip(min=100)
    return (sagittal + 60) / 540, (0.35 * dense.max(axis=1) + 3.5 * (dense.mean(axis=1) - 100) - 30) / 620


def spine_picture(scan: Scan) -> Image.Image:
    grey = np.hstack(spine_planes(scan))[::-1].clip(0, 1)
    width, height = (np.multiply(grey.shape, scan.spacing_mm[:2]) * PIXELS_PER_MM)[::-1].round().astype(int)
    picture = Image.fromarray((grey * 255).astype(np.uint8)).resize((width, height)).convert("RGB")
    pen, names = ImageDraw.Draw(picture), {level: name for name, level in LANDMARKS.items()}

    def note(x: float, index: float, text: str, colour: str) -> None:
        pen.text((x, height * (1 - (index + 0.5) / len(grey))), f"{text} --", colour, anchor="lm")

    for index in range(0, len(grey), 2):
        note(0, index, str(index), "yellow")
    if marked := marks().get(scan.name):
        for place, level in zip(marked.slices, marked.levels, strict=True):
            note(width / 4, place, names[level], "cyan")
    return picture


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scan")
    name = parser.parse_args().scan
    WORK.mkdir(parents=True, exist_ok=True)
    spine_picture(scans()[name]).save(WORK / f"{name}_spine.png")
    print(WORK / f"{name}_spine.png")
