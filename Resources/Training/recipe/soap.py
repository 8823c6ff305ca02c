"""SOAP (Vyas et al. 2024, arXiv:2409.11321): Adam, run in the eigenbasis of each layer's gradients.

On a CPU, steps are dear, and this optimiser gets further than AdamW in the same number of them.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import torch

from musclect.networks.device import has_bf16
from musclect.training.fit.schedule import Schedule

MOMENTUM_RATE = 0.07
VARIANCE_RATE = 0.01
COVARIANCE_RATE = 0.04
STEPS_A_COVARIANCE = 3
STEPS_A_BASIS = 30

State = dict[str, torch.Tensor]


class Soap(torch.optim.Optimizer):
    """A convolution's outputs, inputs and kernel each have a basis. Vectors get plain Adam, without weight decay."""

    def __init__(self, parameters: Iterable[torch.Tensor], rate: float, weight_decay: float) -> None:
        super().__init__(parameters, {"lr": rate, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self, closure: Any = None) -> None:  # type: ignore[override]
        (group,) = self.param_groups
        for weights in group["params"]:
            gradient = weights.grad
            if weights.ndim > 1:
                gradient = gradient.flatten(2)
                weights.mul_(1 - group["lr"] * group["weight_decay"])
            weights.sub_(_direction(gradient, self.state[weights]).reshape(weights.shape), alpha=group["lr"])


@dataclass(frozen=True)
class SoapSchedule(Schedule):
    """The usual rates and clipping, with SOAP in place of AdamW."""

    def optimiser_for(self, network: torch.nn.Module) -> torch.optim.Optimizer:
        return Soap(network.parameters(), self.rate, self.weight_decay)


def _direction(gradient: torch.Tensor, state: State) -> torch.Tensor:
    """Take `gradient` into `state`, and return what a step subtracts at a rate of 1."""
    axes = range(gradient.ndim if gradient.ndim > 1 else 0)
    if not state:
        _start(state, gradient, axes)
    steps = int(state["step"])
    state["step"] += 1
    if steps % STEPS_A_COVARIANCE == 0:
        for axis in axes:
            rows = gradient.movedim(axis, 0).flatten(1)
            state[f"covariance_{axis}"].lerp_(rows @ rows.T, COVARIANCE_RATE)
    if steps % STEPS_A_BASIS == 0:
        _renew_bases(state, axes)

    bases = [state[f"basis_{axis}"] for axis in axes]
    turned = _turned(gradient, bases)
    momentum = state["momentum"].lerp_(turned, MOMENTUM_RATE)
    variance = state["variance"].lerp_(turned.square(), VARIANCE_RATE)
    # Both averages start at zero, so they are too small at first.
    correction = (1 - (1 - VARIANCE_RATE) ** (steps + 1)) ** 0.5 / (1 - (1 - MOMENTUM_RATE) ** (steps + 1))
    return _turned(momentum / variance.sqrt().add_(1e-9), [basis.T for basis in bases]).mul_(correction)


def _start(state: State, gradient: torch.Tensor, axes: range) -> None:
    state["step"] = torch.tensor(0.0)
    state["momentum"] = gradient.new_zeros(gradient.shape)
    state["variance"] = gradient.new_zeros(gradient.shape)
    for axis in axes:
        size = gradient.shape[axis]
        state[f"covariance_{axis}"] = gradient.new_zeros(size, size)
        state[f"basis_{axis}"] = torch.eye(size, device=gradient.device)


def _renew_bases(state: State, axes: range) -> None:
    """The momentum moves to the new bases. The variances stay, since eigenvectors keep their order of size."""
    changes = []
    for axis in axes:
        covariance = state[f"covariance_{axis}"].double()
        basis = torch.linalg.eigh(covariance).eigenvectors.float()
        changes.append(state[f"basis_{axis}"].T @ basis)
        state[f"basis_{axis}"] = basis
    state["momentum"] = _turned(state["momentum"], changes)


def _turned(values: torch.Tensor, bases: list[torch.Tensor]) -> torch.Tensor:
    """Each product moves the first axis to the end, so after the last the axes are in order again."""
    with torch.autocast(values.device.type, torch.bfloat16, enabled=has_bf16(values.device)):
        for basis in bases:
            values = (values.flatten(1).T @ basis).view(*values.shape[1:], -1)
    return values.float()
