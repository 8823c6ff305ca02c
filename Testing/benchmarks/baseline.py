"""The speed baseline: a 3D nnU-Net as TotalSegmentator's tissue task runs it, counting the network alone.

1.5 mm isotropic, 128^3 tiles at step 0.5, one fold, no mirroring. Its time does not depend on its weights.
"""

import math

import torch
from dynamic_network_architectures.architectures.unet import PlainConvUNet
from torch import nn

from .timing import median_seconds

TILE = 128


def tile_seconds(bf16=False):
    network = PlainConvUNet(
        input_channels=1,
        n_stages=6,
        features_per_stage=[32, 64, 128, 256, 320, 320],
        conv_op=nn.Conv3d,
        kernel_sizes=3,
        strides=[1, 2, 2, 2, 2, 2],
        n_conv_per_stage=2,
        num_classes=5,
        n_conv_per_stage_decoder=2,
        conv_bias=True,
        norm_op=nn.InstanceNorm3d,
        norm_op_kwargs={"affine": True},
        nonlin=nn.LeakyReLU,
        nonlin_kwargs={"inplace": True},
    ).eval()
    tile = torch.randn(1, 1, TILE, TILE, TILE)
    if bf16:
        network = network.to(torch.bfloat16, memory_format=torch.channels_last_3d)
        tile = tile.to(torch.bfloat16, memory_format=torch.channels_last_3d)
    with torch.inference_mode():
        return median_seconds(lambda: network(tile), repeats=3)


def _tiles(ct, voxel_mm, step):
    size_mm = [ct.thickness_mm.sum(), ct.hu.shape[1] * ct.pixel_mm[0], ct.hu.shape[2] * ct.pixel_mm[1]]
    return [math.ceil(max(0, round(length / voxel_mm) - TILE) / (TILE * step)) + 1 for length in size_mm]


def surface_tiles(ct):
    return math.prod(_tiles(ct, 1.5, 0.5))


def l3_tiles(ct):
    """Once over the scan at 3 mm to find the vertebra, then one layer of 1.5 mm tiles."""
    return math.prod(_tiles(ct, 3, 0.8)) + math.prod(_tiles(ct, 1.5, 0.5)[1:])
