"""What the random changes to a crop are made of."""

import numpy as np
import torch
from torch.nn import functional


def texture(rng: np.random.Generator, like: torch.Tensor, cells: int) -> torch.Tensor:
    """Smooth noise of about unit spread, the same on every slice."""
    noise = torch.from_numpy(rng.standard_normal((1, 1, cells, cells), np.float32))
    return functional.interpolate(noise, like.shape[-2:], mode="bilinear")[0] * 1.4


def blur(slices: torch.Tensor) -> torch.Tensor:
    """Smooth each of (slices, rows, columns) with the kernel 1, 2, 1."""
    padded = functional.pad(slices[None], (1, 1, 1, 1), mode="replicate")[0]
    rows = padded[:, :-2] + 2 * padded[:, 1:-1] + padded[:, 2:]
    return (rows[..., :-2] + 2 * rows[..., 1:-1] + rows[..., 2:]) / 16


def grown(slices: torch.Tensor) -> torch.Tensor:
    """The maximum of each pixel's 3 x 3 neighbourhood. Shifted maxima are several times faster than max pooling."""
    padded = functional.pad(slices[None], (1, 1, 1, 1), mode="replicate")[0]
    rows = torch.maximum(torch.maximum(padded[:, :-2], padded[:, 1:-1]), padded[:, 2:])
    return torch.maximum(torch.maximum(rows[..., :-2], rows[..., 1:-1]), rows[..., 2:])


def fat_to_fluid(hu: torch.Tensor, fluid_hu: float) -> torch.Tensor:
    """HU to add. Fluid keeps the scan's noise, or a network would know it by its smoothness."""
    noise = (hu - blur(blur(hu))).clamp_(-25, 25) * (grown(hu) < -30)  # Beside muscle, the difference is an edge.
    return (fluid_hu + noise - hu).clamp_(min=0) * (hu > -200)
