"""Both jobs beside the nnU-Net baseline and the papers' networks, in one run: cd Testing && python -m benchmarks.speed

Times are warm medians on the CPU, from a scan in memory to its measurements.
"""

import torch

import musclect
from musclect.l3.segmenting import segment_slice
from musclect.networks import predictor as predictors
from musclect.networks.device import fastest_dtype
from musclect.networks.model import Model
from musclect.networks.predictor import Predictor
from musclect.networks.settings import PRESETS
from musclect.surface.patches import voxel_patches

from .baseline import l3_tiles, surface_tiles, tile_seconds
from .scans import abdomen, long_scan
from .timing import median_seconds

CPU = torch.device("cpu")


def our_seconds(long, obese):
    return {
        "slice": median_seconds(lambda: musclect.analyze_l3(obese, 48, device="cpu").measurements, 25),
        "l3": median_seconds(lambda: musclect.analyze_l3(long, device="cpu").measurements, 25),
        "surface": median_seconds(lambda: musclect.segment_surface(long, device="cpu").measurements, 7),
    }


def our_seconds_in_fp32(long, obese):
    predictors.fastest_dtype = lambda device: torch.float32
    predictors._load.cache_clear()
    return our_seconds(long, obese)


def paper_seconds(long, obese):
    """Untrained networks take as long as trained ones. One voxel patch is timed, and multiplied."""
    lee, kamiya = (Predictor(Model.untrained(PRESETS[job, "paper"]), CPU, torch.float32) for job in ("l3", "surface"))
    one_slice = median_seconds(lambda: segment_slice(lee, obese.hu[48], obese.pixel_mm), 5)
    one_patch = median_seconds(lambda: kamiya(torch.zeros(56, 256, 256)), 1)
    return {"slice": one_slice, "surface": one_patch * len(voxel_patches(len(long.hu)))}


def main():
    long, obese = long_scan(175, 5), abdomen()
    print(f"{torch.get_num_threads()} threads, {fastest_dtype(CPU)}, torch {torch.__version__}")
    ours, paper = our_seconds(long, obese), paper_seconds(long, obese)
    tile_s, bf16_tile_s = tile_seconds(), tile_seconds(bf16=True)
    fp32 = our_seconds_in_fp32(long, obese)
    tiles = {"l3": l3_tiles(long), "surface": surface_tiles(long)}
    print(f"Baseline: {tile_s:.2f} s a tile, {bf16_tile_s:.2f} s in bf16; tiles: {tiles}\n")
    print("| Job | Time | Without bf16 | Baseline | Ratio | To the baseline in bf16 | To the paper preset |")
    print("|---" * 7 + "|")
    names = {"slice": "L3, slice given", "l3": "L3, found and measured", "surface": "Whole body"}
    for job, name in names.items():
        against = [f"{tiles[job] * tile_s:.0f} s"] if job in tiles else ["-"]
        against += [f"{tiles[job] * s / ours[job]:.0f}x" if job in tiles else "-" for s in (tile_s, bf16_tile_s)]
        against += [f"{paper[job] / ours[job]:.0f}x" if job in paper else "-"]
        print(f"| {name} | {ours[job] * 1000:.0f} ms | {fp32[job] * 1000:.0f} ms | {' | '.join(against)} |")


if __name__ == "__main__":
    main()
