"""HU to grey levels."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch


@dataclass(frozen=True)
class Window:
    """Lee et al. 2017, figure 5: grey = clip((HU - level) / width + 1/2, 0, 1), in 2^bits steps.

    >>> Window(level=40, width=400, bits=8).grey(torch.tensor([-160.0, 240.0]))
    tensor([0., 1.])
    """

    level: float
    width: float
    bits: int | None = None

    def __post_init__(self) -> None:
        if not self.width > 0 or (self.bits is not None and not 1 <= self.bits <= 16):
            raise ValueError("A window needs a positive width and 1 to 16 bits.")

    def grey(self, hu: torch.Tensor) -> torch.Tensor:
        grey = (hu - (self.level - self.width / 2)).div_(self.width).clamp_(0, 1)
        if self.bits is None:
            return grey
        top = 2**self.bits - 1
        return grey.mul_(top).round_().div_(top)


def to_channels(hu: torch.Tensor, windows: Sequence[Window], dtype: torch.dtype = torch.float32) -> torch.Tensor:
    """(batch, ...) HU to (batch, window, ...), channels last in memory and spread like ImageNet's inputs."""
    channels = hu.new_empty((*hu.shape, len(windows)), dtype=dtype)
    for index, window in enumerate(windows):
        channels[..., index] = window.grey(hu).sub_(0.5).mul_(4)
    return channels.movedim(-1, 1)
