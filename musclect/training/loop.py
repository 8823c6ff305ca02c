"""The training loop that both networks and both presets share."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch

from musclect.networks.device import channels_last, fastest_dtype
from musclect.networks.model import Model
from musclect.networks.windows import to_channels

from .checkpoint import restore_checkpoint, save_checkpoint
from .losses import compartment_loss
from .warping import Crop


@dataclass(frozen=True)
class Schedule:
    epochs: int
    steps_per_epoch: int
    rate: float
    weight_decay: float = 0.05
    seed: int = 0

    def rate_at(self, step: int) -> float:
        """A short warm-up, then a straight line down to zero."""
        total = self.epochs * self.steps_per_epoch
        return self.rate * min((step + 1) / math.ceil(0.03 * total), 1 - step / total)


def fit(
    model: Model,
    draw_batch: Callable[[np.random.Generator], Crop],
    schedule: Schedule,
    checkpoint: Path,
    device: torch.device,
    loss_of: Callable[[torch.Tensor, Crop], torch.Tensor] = compartment_loss,
) -> Iterator[list[float]]:
    """Train `model` in place, from `checkpoint` if it exists. After each epoch, yield every epoch's mean loss."""
    network = channels_last(model.network).to(device)
    groups = [
        {"params": [p for p in network.parameters() if p.ndim > 1], "weight_decay": schedule.weight_decay},
        {"params": [p for p in network.parameters() if p.ndim <= 1], "weight_decay": 0.0},
    ]
    optimiser = torch.optim.AdamW(groups, betas=(0.9, 0.99), foreach=True)
    losses = restore_checkpoint(checkpoint, network, optimiser) if checkpoint.exists() else []
    # bf16 has fp32's range, so unlike fp16 it needs no loss scaling.
    use_bf16 = torch.cuda.is_bf16_supported() if device.type == "cuda" else fastest_dtype(device) == torch.bfloat16

    for epoch in range(len(losses), schedule.epochs):
        network.train()
        total = 0.0
        for step in range(epoch * schedule.steps_per_epoch, (epoch + 1) * schedule.steps_per_epoch):
            # Seeded by step, so a resumed run draws what an unbroken one would.
            rng = np.random.default_rng([schedule.seed, step])
            torch.manual_seed(int(rng.integers(2**31)))
            drawn = draw_batch(rng)
            batch = Crop(drawn.hu.to(device), drawn.voxel_hu.to(device), drawn.labels.to(device))
            with torch.autocast(device.type, torch.bfloat16, enabled=use_bf16):
                logits = network(to_channels(batch.hu, model.settings.windows))
            loss = loss_of(logits, batch)
            optimiser.zero_grad()
            loss.backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), 2.0)
            for group in optimiser.param_groups:
                group["lr"] = schedule.rate_at(step)
            optimiser.step()
            total += loss.item()
        losses.append(total / schedule.steps_per_epoch)
        save_checkpoint(checkpoint, network, optimiser, losses)
        yield losses
