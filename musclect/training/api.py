"""Training, as the buttons, train.py and the command all run it. Importing this file loads no torch."""

import os
from pathlib import Path

from musclect.errors import RefusedInput

from .options import TrainingOptions
from .progress import Reporter, silent

JOBS, PRESET_NAMES = ("l3", "surface"), ("default", "paper")
_DEFAULTS = TrainingOptions()


def train(
    job: str,
    data: str | os.PathLike[str],
    out: str | os.PathLike[str],
    preset: str = "default",
    epochs: int | None = None,
    *,
    options: TrainingOptions = _DEFAULTS,
    progress: Reporter = silent,
) -> Path:
    """Train on the cases in `data`, and return the model file in `out`. The same call resumes a stopped run.

    >>> model = train("l3", "training-set", "my-model", progress=print)
    >>> musclect.analyze_l3(ct, model=model)
    """
    if job not in JOBS or preset not in PRESET_NAMES:
        raise RefusedInput(f"There is no preset {preset!r} for {job!r}; choose l3 or surface, and default or paper.")
    if epochs is not None and epochs < 1:
        raise RefusedInput("Training needs at least one epoch; choose 1 or more, or leave it to the preset.")

    from .run import run_training

    return run_training(job, Path(data), Path(out), preset, epochs, options, progress)
