"""The commands from start to exit, and training's pace: cd Testing && python -m benchmarks.commands (Linux)"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from .scans import DATA, long_scan
from .timing import median_seconds

SIZES = {
    "175 slices at 5 mm": (175, 5),
    "1,400 slices with 60 HU of noise": (1400, 0.625, 104),
    "1,400 slices at 0.625 mm": (1400, 0.625),
}


def write_scan(path, size):
    from scan_files import write_image

    ct = long_scan(*size)
    return write_image(path, ct.hu, ct.grid.ijk_to_lps)


def elsewhere(function, *arguments):
    """A child's peak memory starts from its parent's, so the parent stays small."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def command(*arguments):
    """Seconds, and peak memory in GB."""
    start = time.perf_counter()
    process = subprocess.Popen([sys.executable, *map(str, arguments)], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e9


def shares(path, out):
    """Warm median seconds of the whole-body job: reading and writing a mask, the network, and everything."""
    import musclect
    from musclect.export.segmentation import write_segmentation
    from musclect.networks.predictor import Predictor

    labels = musclect.segment_surface(musclect.read_ct(path)).labels
    plain = median_seconds(lambda: write_segmentation(out.with_suffix(".nrrd"), labels, musclect.read_ct(path).grid), 5)
    logits, network = Predictor._run, []

    def timed(*arguments):
        start = time.perf_counter()
        output = logits(*arguments)
        network[-1] += time.perf_counter() - start
        return output

    def job():
        network.append(0)
        musclect.segment_surface(musclect.read_ct(path)).save(out)

    Predictor._run = timed
    whole = median_seconds(job, 5)
    return plain, statistics.median(network[1:]), whole


def training_slices_a_second(job):
    import numpy as np
    import torch

    from musclect.networks.model import Model
    from musclect.networks.settings import PRESETS
    from musclect.training.augment.sampling import SLICES_A_BATCH, RandomCrops
    from musclect.training.dataset.case import Case
    from musclect.training.fit.loop import fit
    from musclect.training.fit.schedule import Schedule

    ct, model = long_scan(40, 5), Model.untrained(PRESETS[job, "default"])
    case = Case("", ct.hu, (ct.hu > -30).astype(np.uint8), ct.pixel_mm, 5, np.ones(40))
    epochs = fit(model, RandomCrops([case], model.settings), Schedule(2, 20, 1e-3), None, torch.device("cpu"))
    return 20 * SLICES_A_BATCH[job] / median_seconds(lambda: next(epochs), 1)


def main():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        inputs = {"DICOM, 34 slices": DATA / "dicom/abdomen"}
        for title, size in SIZES.items():
            inputs[f"NIfTI, {title}"] = elsewhere(write_scan, folder / f"{len(inputs)}.nii", size)
        print(f"Importing torch alone: {min(command('-c', 'import torch')[0] for _ in range(3)):.1f} s\n")
        print("| Input | `musclect l3` | Memory | `musclect surface` | Memory |\n|---|---|---|---|---|")
        for title, path in inputs.items():
            runs = [
                sorted(command("-m", "musclect", job, path, "--out", folder / job) for _ in range(3))[1]
                for job in ("l3", "surface")
            ]
            print(f"| {title} |", *(f"{seconds:.1f} s | {gb:.1f} GB |" for seconds, gb in runs))
        plain, network, whole = elsewhere(shares, path, folder / "shares")
    print(f"\n1,400 slices, warm: {whole:.1f} s, of which the network takes {network:.1f} s.")
    print(f"The rest is {(whole - network) / plain:.1f} times the {plain:.1f} s of reading it and writing a mask.")
    for job in ("l3", "surface"):
        print(f"Training {job}: {elsewhere(training_slices_a_second, job):.0f} slices a second")


if __name__ == "__main__":
    main()
