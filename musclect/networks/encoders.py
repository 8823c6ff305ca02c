"""The FCN's encoders. Each has five stages, which end at strides 2, 4, 8, 16 and 32."""

import torch
from torch import nn

from .layers import normed_2d


class Residual(nn.Module):
    def __init__(self, inputs: int, outputs: int, stride: int = 1) -> None:
        super().__init__()
        self.first = normed_2d(inputs, outputs, stride=stride)
        self.second = normed_2d(outputs, outputs, relu=False)
        self.shortcut = nn.Identity() if stride == 1 else normed_2d(inputs, outputs, 1, stride, relu=False)

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        return (self.second(self.first(features)) + self.shortcut(features)).relu_()


def compact(channels: int) -> tuple[list[nn.Module], list[int]]:
    """ResNet-18 (He et al. 2016) up to its third stage, then a light stage for the whole slice's context."""
    stages = [
        normed_2d(channels, 64, 7, 2),
        nn.Sequential(nn.MaxPool2d(3, 2, 1), Residual(64, 64), Residual(64, 64)),
        nn.Sequential(Residual(64, 128, 2), Residual(128, 128)),
        nn.Sequential(Residual(128, 256, 2), Residual(256, 256)),
        nn.Sequential(normed_2d(256, 128, stride=2), Residual(128, 128)),
    ]
    return list(stages), [64, 64, 128, 256, 128]


def vgg16(channels: int) -> tuple[list[nn.Module], list[int]]:
    """VGG-16 with its two hidden layers as convolutions (Long et al. 2015)."""
    stages = []
    for width, repeats in ((64, 2), (128, 2), (256, 3), (512, 3), (512, 3)):
        stage = nn.Sequential()
        for _ in range(repeats):
            stage.extend([nn.Conv2d(channels, width, 3, padding=1), nn.ReLU(inplace=True)])
            channels = width
        stages.append(stage.append(nn.MaxPool2d(2)))
    for hidden in (nn.Conv2d(512, 4096, 7, padding=3), nn.Conv2d(4096, 4096, 1)):
        stages[-1].extend([hidden, nn.ReLU(inplace=True), nn.Dropout()])
    return list(stages), [64, 128, 256, 512, 4096]


ENCODERS = {"compact": compact, "vgg16": vgg16}
