"""Rebuild the shipped segmentation models from the labels: python -m recipe.build [l3] [surface]

The earlier rounds that a model needs are run first. A stopped run resumes.
"""

import sys
from dataclasses import replace
from pathlib import Path

import torch
from tqdm import tqdm

from musclect.networks.device import choose_device
from musclect.networks.fcn import FCN
from musclect.networks.imagenet import start_from_imagenet
from musclect.networks.model import Model
from musclect.networks.predictor import Predictor, load_predictor
from musclect.networks.settings import PRESETS
from musclect.training.augment.sampling import RandomCrops
from musclect.training.dataset.case import Case
from musclect.training.fit.loop import fit

from .arms_down import arms_down_cases
from .cases import slice_cases, volume_cases
from .rounds import ROUNDS, Round, Slices, Volumes
from .store import REGIONS, WORK


def trained(name: str) -> Path:
    """The model file of the round `name`, which is run unless it has been."""
    path = WORK / "models" / f"{name}.npz"
    if path.exists():
        return path
    path.parent.mkdir(parents=True, exist_ok=True)
    this = ROUNDS[name]
    model = _starting_model(this)
    batches = RandomCrops(_cases(this.data), model.settings)
    with tqdm(desc=name, total=this.schedule.epochs, unit="epoch") as bar:
        for losses in fit(model, batches, this.schedule, path.with_suffix(".checkpoint"), choose_device("auto")):
            bar.set_postfix(loss=losses[-1], refresh=False)
            bar.update(len(losses) - bar.n)
    model.save(path, half_precision=True)
    return path


def _cases(data: Slices | Volumes) -> list[Case]:
    if isinstance(data, Volumes):
        cases = volume_cases(_teacher(data.teacher), data.grouped_weight)
        return cases + arms_down_cases(slice_cases(dict.fromkeys(REGIONS, 0.6)))
    teacher = _teacher(data.teacher) if data.teacher else None
    cases = slice_cases(data.region_weights, grouped_share=data.grouped_share, teacher=teacher)
    return cases + arms_down_cases(cases)


def _teacher(name: str) -> Predictor:
    return load_predictor("l3", trained(name))


def _starting_model(this: Round) -> Model:
    earlier = Model.load(trained(this.start)) if this.start else None
    settings = PRESETS["surface" if isinstance(this.data, Volumes) else "l3", "default"]
    if not this.with_groups:
        settings = replace(settings, mirror_pairs=(), unvalidated_groups=())
    torch.manual_seed(this.schedule.seed)
    model = Model.untrained(settings)
    if earlier:
        model.network.load_state_dict(earlier.network.state_dict(), strict=False)  # It may lack the group branch.
    if isinstance(model.network, FCN):
        if not earlier:
            start_from_imagenet(model.network, "compact")
        model.network.stages[: this.frozen_stages].requires_grad_(False)
    return model


if __name__ == "__main__":
    for round_name in sys.argv[1:] or ["l3", "surface"]:
        print(trained(round_name))
