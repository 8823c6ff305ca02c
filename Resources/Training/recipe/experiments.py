"""Rerun the experiments of docs/papers.md and docs/training.md, and print their tables."""

import argparse
import time

from .experiments_fine_tuning import fine_tuning
from .experiments_papers import Scale, fcn_strides, paper_losses, voxel_patches, windows_and_bits

EXPERIMENTS = {
    "losses": paper_losses,
    "strides": fcn_strides,
    "windows": windows_and_bits,
    "patches": voxel_patches,
    "fine-tuning": fine_tuning,
}
FROM_IMAGENET = {"losses", "strides", "windows"}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m recipe.experiments", description=__doc__)
    parser.add_argument("names", nargs="+", choices=EXPERIMENTS)
    parser.add_argument("--scale", type=float, default=1, help="multiplies the number of epochs")
    parser.add_argument("--fineness", type=int, default=1, help="divides the size of a pixel; 4 is about the papers'")
    parser.add_argument("--full", action="store_true", help="the papers' own networks, grids and schedules, for a GPU")
    parser.add_argument("--download-imagenet", action="store_true", help="fetch ImageNet weights from huggingface.co")
    options = parser.parse_args()
    if FROM_IMAGENET.intersection(options.names) and not options.download_imagenet:
        parser.error("Lee's networks start from ImageNet weights; pass --download-imagenet to let them be fetched.")
    for name in options.names:
        began = time.process_time()
        for number, row in enumerate(EXPERIMENTS[name](Scale(options.scale, options.fineness, options.full))):
            print("|", " | ".join(map(str, row)), "|", flush=True)
            if not number:
                print("|---" * len(row) + "|")
        print(f"\n{name} took {time.process_time() - began:.0f} s of CPU time.\n", flush=True)


if __name__ == "__main__":
    main()
