"""The optimiser that trains the shipped models."""

import torch
from recipe.soap import Soap

from musclect.training.fit.checkpoint import restore_checkpoint, save_checkpoint


def badly_conditioned():
    """A convolution to learn from channels that are nearly copies of each other, and its loss."""
    torch.manual_seed(0)
    inputs = torch.randn(16, 1, 8, 8) + 0.1 * torch.randn(16, 6, 8, 8)
    target = torch.nn.Conv2d(6, 4, 3)(inputs).detach()
    layer = torch.nn.Conv2d(6, 4, 3)
    return layer, lambda: (layer(inputs) - target).square().mean()


def descend(optimiser, loss, steps):
    for _ in range(steps):
        optimiser.zero_grad()
        loss().backward()
        optimiser.step()
    return loss().item()


def test_it_gets_further_than_adam_when_channels_are_correlated():
    layer, loss = badly_conditioned()
    adam = descend(torch.optim.Adam(layer.parameters(), 0.005), loss, 120)
    layer, loss = badly_conditioned()
    soap = descend(Soap(layer.parameters(), 0.005, 0), loss, 120)
    assert soap < adam / 2


def test_a_resumed_run_goes_on_as_an_unbroken_one(tmp_path):
    layer, loss = badly_conditioned()
    optimiser = Soap(layer.parameters(), 0.005, 0.05)
    descend(optimiser, loss, 20)
    save_checkpoint(tmp_path / "run", layer, optimiser, [1.0])
    unbroken = descend(optimiser, loss, 20)

    layer, loss = badly_conditioned()
    optimiser = Soap(layer.parameters(), 0.005, 0.05)
    restore_checkpoint(tmp_path / "run", layer, optimiser)
    assert descend(optimiser, loss, 20) == unbroken
