"""Where a network runs, and in which precision."""

import torch
from torch import nn

from musclect.errors import RefusedInput


def choose_device(name: str) -> torch.device:
    if name not in ("auto", "cpu", "cuda"):
        raise RefusedInput(f"There is no device {name!r}. Choose auto, cpu or cuda.")
    if name != "cpu" and torch.cuda.is_available():
        return torch.device("cuda")
    if name == "cuda":
        raise RefusedInput("PyTorch finds no CUDA GPU on this computer. Choose the device auto or cpu.")
    return torch.device("cpu")


def fastest_dtype(device: torch.device) -> torch.dtype:
    if device.type == "cuda":
        return torch.float16
    # oneDNN also "supports" bf16 by emulating it, which is slower than fp32, so ask for the instructions themselves.
    has_bf16 = getattr(torch.cpu, "_is_avx512_bf16_supported", lambda: False)()
    return torch.bfloat16 if has_bf16 and torch.backends.mkldnn.is_available() else torch.float32


def channels_last(network: nn.Module) -> nn.Module:
    is_3d = any(isinstance(layer, nn.Conv3d) for layer in network.modules())
    return network.to(memory_format=torch.channels_last_3d if is_3d else torch.channels_last)  # type: ignore[call-overload]
