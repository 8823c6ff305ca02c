"""A small classifier that says where in the body a slice lies, and which way up."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import nn

from .layers import normed_2d


class LevelNet(nn.Module):
    """Each of `widths` halves the picture. Pooling at the end makes the answer free of where the body lies."""

    size_multiple = 1

    def __init__(self, channels: int, classes: int, widths: Sequence[int]) -> None:
        super().__init__()
        self.features = nn.Sequential(normed_2d(channels, widths[0], 5, 2))
        for fine, coarse in pairwise(widths):
            self.features.extend([normed_2d(fine, coarse, stride=2), normed_2d(coarse, coarse)])
        self.head = nn.Sequential(nn.Linear(2 * widths[-1], 128), nn.ReLU(inplace=True), nn.Linear(128, classes))

    def forward(self, channels: torch.Tensor) -> torch.Tensor:
        features = self.features(channels)
        return self.head(torch.cat([features.mean((2, 3)), features.amax((2, 3))], 1))
