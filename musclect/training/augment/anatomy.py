"""Random changes to a crop's anatomy, toward what public scans seldom show: wasting, crowding, stool, dense breasts."""

from dataclasses import replace

import numpy as np
import torch
from torch.nn import functional

from musclect.anatomy.compartments import Compartment
from musclect.anatomy.groups import GROUP_BY_KEY, SIDES
from musclect.networks.plane import AIR_HU

from .crop import Crop
from .filters import blur, fat_to_fluid, grown, texture

STOOL_CHANCE = 0.3
GLAND_CHANCE = 0.35
LUNG_BEHIND_BREAST_MM2 = 8000

_PECTORALS = torch.tensor([GROUP_BY_KEY["pectoralis"].on(side).label for side in SIDES])


def vary_anatomy(crop: Crop, rng: np.random.Generator, pixel_mm: float) -> Crop:
    """Change the fat and the organs of some crops. Muscle is never changed."""
    draw = rng.random()
    if draw < 0.15:
        crop = _crowded(crop, rng)
    if 0.1 < draw < 0.2:  # A third of the crowded crops are wasted too.
        crop = _wasted(crop, rng, pixel_mm)
    if rng.random() < STOOL_CHANCE:
        crop = _with_stool(crop, rng, pixel_mm)
    if rng.random() < GLAND_CHANCE:
        crop = _with_gland(crop, rng, pixel_mm)
    return crop


def _blended(crop: Crop, hu: torch.Tensor, share: torch.Tensor, labels: torch.Tensor) -> Crop:
    return replace(
        crop, hu=torch.lerp(crop.hu, hu, share), voxel_hu=torch.lerp(crop.voxel_hu, hu, share), labels=labels
    )


def _crowded(crop: Crop, rng: np.random.Generator) -> Crop:
    """Copies of the organs take the place of visceral fat, so that they lie against the wall and the psoas."""
    abdomen = crop.labels == Compartment.ABDOMEN
    organs = crop.hu.masked_fill(~abdomen & (crop.labels != Compartment.OTHER), AIR_HU)
    filled = organs
    copies = int(rng.integers(2, 7))
    for shift in rng.integers(-14, 15, (copies, 2)).tolist():
        is_fat = ((-filled - 10) / 40).clamp_(0, 1)
        filled = torch.lerp(filled, torch.maximum(filled, organs.roll(shift, (1, 2))), is_fat)
    share = blur(abdomen.float()) * abdomen * (crop.hu > -200)
    return _blended(crop, filled.clamp_(min=-200), share, crop.labels)


def _wasted(crop: Crop, rng: np.random.Generator, pixel_mm: float) -> Crop:
    """The skin lies a few mm from the muscle."""
    around = (crop.labels == Compartment.OUTSIDE) | (crop.labels == Compartment.SUBCUTANEOUS)
    nearness = (~around).float()
    for _ in range(round(rng.uniform(3, 10) / pixel_mm)):
        nearness = blur(grown(nearness)) if rng.random() < 0.6 else blur(nearness).mul_(2).clamp_(max=1)
    # Fat that lies deep between muscles stays, or there would be air inside the body.
    deep = functional.avg_pool2d(nearness, 15, 1, 7, count_include_pad=False) > 0.7
    kept = (nearness > 0.6 + 0.15 * texture(rng, nearness, 8).clamp(-2, 2)) | deep
    body = blur((kept & (crop.labels != Compartment.OUTSIDE)).float())
    skin = blur(grown(1 - body)).mul_(rng.uniform(1, 2)).clamp_(max=1) * blur(around.float()) * around
    hu = AIR_HU + (rng.uniform(-10, 50) - AIR_HU) * body
    return _blended(crop, hu, skin, crop.labels.masked_fill(around & (body < 0.85), Compartment.OUTSIDE))


def _with_stool(crop: Crop, rng: np.random.Generator, pixel_mm: float) -> Crop:
    """Loops of colon with a thin wall and mottled content. Much of stool has the HU of fat, and none of it is VAT."""
    abdomen = crop.labels == Compartment.ABDOMEN
    places = abdomen.all(0).nonzero()
    if len(places) * pixel_mm**2 < 2000:
        return crop
    size = crop.hu.shape[-1]
    depth_mm = torch.full((size, size), -torch.inf)
    for _ in range(int(rng.integers(1, 4))):
        distance_mm = _distance_from_any(places, size, rng, (-0.4, 0.4)) * pixel_mm
        depth_mm = torch.maximum(depth_mm, rng.uniform(10, 28) - distance_mm)
    depth_mm = depth_mm + 2 * texture(rng, crop.hu, size // 10)

    grain = texture(rng, crop.hu, round(size * pixel_mm / rng.uniform(2.5, 6)))
    bubbles = (texture(rng, crop.hu, round(size * pixel_mm / 4)) - rng.uniform(0.8, 2.5)).clamp_(min=0)
    content = rng.uniform(-130, 20) + grain * rng.uniform(25, 80) - bubbles * rng.uniform(100, 500)
    within_wall = ((depth_mm - rng.uniform(1.5, 3.5)) / pixel_mm).clamp_(0, 1)
    hu = torch.lerp(torch.full_like(content, rng.uniform(-25, 50)), content.clamp_(AIR_HU, 90), within_wall)
    share = (depth_mm / pixel_mm + 0.5).clamp_(0, 1) * blur(abdomen.float()) * abdomen
    return _blended(crop, hu.expand_as(share), share, crop.labels.masked_fill(share > 0.7, Compartment.OTHER))


def _with_gland(crop: Crop, rng: np.random.Generator, pixel_mm: float) -> Crop:
    """A dense breast has the HU of muscle, and lies just in front of the pectoralis."""
    if crop.groups is None:
        return crop
    pectorals = torch.isin(crop.groups, _PECTORALS) & (crop.labels == Compartment.MUSCLE)
    lungs = (crop.labels == Compartment.OTHER) & (crop.hu < -500)
    # Higher up, or where fat is thin, what looks like a gland is muscle.
    if not pectorals.any() or lungs.sum((1, 2)).min() * pixel_mm**2 < LUNG_BEHIND_BREAST_MM2:
        return crop
    size = crop.hu.shape[-1]
    near = _distance_from_any(pectorals.any(0).nonzero(), size, rng, (0, 0)) * pixel_mm < 35
    places = (near & (_deep_in_fat(crop, 6 / pixel_mm) == 1).all(0)).nonzero()
    if not len(places):
        return crop

    depth_mm = rng.uniform(12, 45) - _distance_from_any(places, size, rng, (-0.1, 0.5)) * pixel_mm
    depth_mm = depth_mm + 4 * texture(rng, crop.hu, size // 12) + rng.uniform(0, 3) * texture(rng, crop.hu, size // 3)
    fat_within = (texture(rng, crop.hu, size // int(rng.integers(3, 7))) - rng.uniform(0.3, 2.5)).clamp_(0, 1)
    room = _deep_in_fat(crop, rng.uniform(2, 6) / pixel_mm)
    share = (depth_mm / rng.uniform(1.5, 5)).clamp_(0, 1) * (1 - fat_within) * room
    change = fat_to_fluid(crop.hu, rng.uniform(10, 60)) * share
    return replace(crop, hu=crop.hu + change, voxel_hu=crop.voxel_hu + change)


def _deep_in_fat(crop: Crop, pixels: float) -> torch.Tensor:
    """From 0 to 1, where subcutaneous fat lies over that many `pixels` from the air and from muscle."""
    subcutaneous = crop.labels == Compartment.SUBCUTANEOUS
    taken = (~subcutaneous).float()
    for _ in range(max(1, round(pixels))):
        taken = grown(taken)
    return (1 - blur(taken)) * subcutaneous


def _distance_from_any(
    places: torch.Tensor, size: int, rng: np.random.Generator, log_stretch: tuple[float, float]
) -> torch.Tensor:
    """(size, size) of pixels from a random one of `places`. Stretching makes the lines of equal distance ellipses."""
    row, column = places[int(rng.integers(len(places)))]
    stretch = np.exp(rng.uniform(*log_stretch))
    axis = torch.arange(size, dtype=torch.float32)
    return torch.hypot((axis[:, None] - row) * stretch, (axis - column) / stretch)
