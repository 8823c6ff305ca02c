"""Random changes to how a crop looks: contrast, disease, dose, kernel and surroundings."""

from dataclasses import replace

import numpy as np
import torch

from musclect.anatomy.compartments import UNKNOWN, Compartment
from musclect.networks.plane import AIR_HU

from .crop import Crop
from .filters import blur, fat_to_fluid, grown, texture

SMOOTHED_CHANCE = 0.15


def vary_appearance(crop: Crop, rng: np.random.Generator) -> Crop:
    """Change the HU of a crop as patients and scanners do."""
    crop = _added(crop, _contrast(crop, rng) + _disease(crop, rng))
    crop = _without_fat_in_organs(crop)
    crop = _added(crop, _surroundings(crop, rng) + rng.normal(0, 4))
    if rng.random() < SMOOTHED_CHANCE:
        crop = _noisy_and_smoothed(crop, rng)
    else:
        crop = _with_another_kernel(crop, rng)
        if rng.random() < 0.6:
            crop = _added(crop, _noise(crop, rng))
    if rng.random() < 0.1:
        crop = _cut_by_field_of_view(crop, rng)
    return crop


def _added(crop: Crop, change: torch.Tensor) -> Crop:
    return replace(crop, hu=crop.hu + change, voxel_hu=crop.voxel_hu + change)


def _leanness(hu: torch.Tensor) -> torch.Tensor:
    """From 0 in fat to 1 in muscle and organs."""
    return ((hu + 60) / 80).clamp_(0, 1)


def _patches(crop: Crop, rng: np.random.Generator, cells: int, rarity: tuple[float, float]) -> torch.Tensor:
    """Blotches from 0 to 1, about `cells` across the crop. The higher their `rarity`, the less they cover."""
    return (texture(rng, crop.hu, cells) * 2 - rng.uniform(*rarity)).clamp_(0, 1)


def _contrast(crop: Crop, rng: np.random.Generator) -> torch.Tensor:
    """HU to add to the organs."""
    organs = (crop.labels == Compartment.ABDOMEN) | (crop.labels == Compartment.OTHER)
    draw = rng.random()
    if draw < 0.25:  # No contrast: organs become as dense as muscle.
        return organs * (crop.hu - 45).clamp_(0, 300) * -rng.uniform(0.6, 1)
    if draw < 0.45:  # More contrast, unevenly.
        return organs * _leanness(crop.hu) * _patches(crop, rng, 6, (-2, 1)) * rng.uniform(20, 160)
    return torch.zeros_like(crop.hu)


def _disease(crop: Crop, rng: np.random.Generator) -> torch.Tensor:
    """HU to add, from changes within the body."""
    hu = crop.hu
    labels = crop.labels
    size = hu.shape[-1]
    tissue = hu > -200
    change = torch.zeros_like(hu)
    if rng.random() < 0.2:  # Ascites, or organs pressed against the wall.
        fill = fat_to_fluid(hu, rng.uniform(0, 60))
        change += blur((labels == Compartment.ABDOMEN).float()) * fill * _patches(crop, rng, 5, (-2, 1.5))
    if rng.random() < 0.2:  # Oedema.
        streaks = 1 + rng.uniform(0, 0.4) * texture(rng, hu, size // 3)
        fluid = fat_to_fluid(hu, rng.uniform(-70, 35)) * _patches(crop, rng, 4, (-3, 1))
        change += (labels == Compartment.SUBCUTANEOUS) * fluid * streaks
    elif rng.random() < 0.1:  # Nodes, injection sites and devices.
        lump_hu = rng.uniform(10, 90 if rng.random() < 0.8 else 1500)
        lumps = _patches(crop, rng, size // 8, (4, 6)) * tissue
        change += (labels == Compartment.SUBCUTANEOUS) * lumps * (lump_hu - hu)
    if rng.random() < 0.3:
        change -= (labels == Compartment.MUSCLE) * _leanness(hu) * _fat_in_muscle(crop, rng)
    if rng.random() < 0.2:  # Thin or dense bone.
        change += (labels == Compartment.BONE) * (hu - 40).clamp_(min=0) * rng.uniform(-0.5, 0.4)
    if rng.random() < 0.15:  # Wasting makes fat denser.
        change += (1 - _leanness(hu)) * tissue * rng.uniform(10, 45)
    return change


def _fat_in_muscle(crop: Crop, rng: np.random.Generator) -> torch.Tensor:
    """HU to take from muscle: mostly marbling, and sometimes a part that fat has all but replaced."""
    size = crop.hu.shape[-1]
    if rng.random() < 0.2:
        strands = _patches(crop, rng, size // 3, (0.5, 2))
        return (crop.hu.clamp(max=80) + rng.uniform(50, 100)) * _patches(crop, rng, 5, (0, 2)) * (1 - 0.8 * strands)
    marbling = _patches(crop, rng, size // 3, (0, 3)) * _patches(crop, rng, 5, (-1, 2)) * rng.uniform(0, 110)
    return marbling + rng.uniform(-15, 25)


def _without_fat_in_organs(crop: Crop) -> Crop:
    """Take the inside of solid organs out of the abdomen's compartment, so that their noise is not VAT."""
    abdomen = crop.labels == Compartment.ABDOMEN
    if not abdomen.any():
        return crop
    fatty = (blur(crop.hu) < 0) | (crop.hu < -45)
    solid = grown(fatty.float()) == 0
    return replace(crop, labels=crop.labels.masked_fill(abdomen & solid, Compartment.OTHER))


def _surroundings(crop: Crop, rng: np.random.Generator) -> torch.Tensor:
    """HU to add, from what lies around the patient."""
    change = torch.zeros_like(crop.hu)
    if rng.random() < 0.3:  # Blankets, cables and table.
        lines = (1 - texture(rng, crop.hu, 5).abs() * rng.uniform(6, 25)).clamp_(min=0)
        air = (crop.labels == Compartment.OUTSIDE) & (crop.hu < -800)
        change += air * lines * rng.uniform(200, 1400)
    if rng.random() < 0.1:
        change += _streaks(rng, crop.hu.shape[-1])
    return change


def _streaks(rng: np.random.Generator, size: int) -> torch.Tensor:
    """Rays from one point, as beside metal or the arms."""
    axis = torch.arange(size, dtype=torch.float32)
    down = axis[:, None] - rng.uniform(0, size)
    across = axis - rng.uniform(0, size)
    angle = torch.atan2(down, across)
    rays = sum(torch.sin(angle * 2 * int(rng.integers(2, 40)) + rng.uniform(0, 6.3)) for _ in range(3))
    return rays * rng.uniform(10, 50) / (1 + torch.hypot(down, across) / (size / 6))


def _with_another_kernel(crop: Crop, rng: np.random.Generator) -> Crop:
    draw = rng.random()
    if draw < 0.45:  # Sharper or softer.
        return replace(crop, hu=torch.lerp(crop.hu, blur(crop.hu), rng.uniform(-0.8, 1)))
    if draw < 0.5:  # Large pixels.
        return replace(crop, hu=blur(blur(crop.hu)))
    return crop


def _noise(crop: Crop, rng: np.random.Generator) -> torch.Tensor:
    """Mostly fine and weak. A low dose with a soft kernel gives coarse noise, which survives shrinking."""
    noise = torch.from_numpy(rng.standard_normal(crop.hu.shape, np.float32))
    if rng.random() < 0.8:
        return noise * min(rng.exponential(9), 40)
    noise = torch.lerp(noise, blur(noise), min(1, rng.uniform(0.5, 1.3)))
    if rng.random() < 0.25:
        noise = blur(noise)
    return noise * (rng.uniform(10, 60) / noise.std())


def _noisy_and_smoothed(crop: Crop, rng: np.random.Generator) -> Crop:
    """As the jobs leave a noisy scan: blurred, with blotches of noise. They make fat look like stool, everywhere."""
    hu = crop.hu
    noise = blur(torch.from_numpy(rng.standard_normal(hu.shape, np.float32)))
    for _ in range(int(rng.integers(1, 5))):
        hu = blur(hu)
        noise = blur(noise)
    return _added(replace(crop, hu=hu), noise * (rng.uniform(20, 42) / noise.std()))


def _cut_by_field_of_view(crop: Crop, rng: np.random.Generator) -> Crop:
    axis = torch.linspace(-1, 1, crop.hu.shape[-1])
    radius = torch.hypot(axis[:, None] - rng.uniform(-0.5, 0.5), axis - rng.uniform(-0.7, 0.7))
    cut = radius > rng.uniform(1.1, 1.5)
    return Crop(
        crop.hu.masked_fill(cut, AIR_HU),
        crop.voxel_hu.masked_fill(cut, AIR_HU),
        crop.labels.masked_fill(cut & (crop.labels != UNKNOWN), Compartment.OUTSIDE),
        None if crop.groups is None else crop.groups.masked_fill(cut, 0),
    )
