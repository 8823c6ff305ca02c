"""Run a trained model on slices that are already on its grid."""

import copy
from functools import lru_cache
from pathlib import Path

import torch
from torch.nn import functional

from musclect.errors import RefusedInput

from .device import channels_last, choose_device, fastest_dtype
from .layers import fold_norms
from .model import Model
from .plane import AIR_HU
from .prediction import Prediction
from .settings import Job
from .unet import UNet3D
from .windows import to_channels

SHIPPED = Path(__file__).resolve().parents[1] / "models"


class Predictor:
    def __init__(self, model: Model, device: torch.device, dtype: torch.dtype | None = None) -> None:
        self.model = model
        self.settings = model.settings
        self.device = device
        self.dtype = dtype or fastest_dtype(device)
        self._network = channels_last(fold_norms(copy.deepcopy(model.network))).to(device, self.dtype)

    @torch.inference_mode()
    def __call__(self, hu: torch.Tensor) -> Prediction:
        """`hu` is (slices, rows, columns): separate slices for an FCN, one voxel patch for a 3D U-Net."""
        try:
            return Prediction.decoded(self._logits(hu.to(self.device)), self.settings.outputs)
        except torch.cuda.OutOfMemoryError:
            if self.device.type == "cpu":
                raise
        torch.cuda.empty_cache()
        return Predictor(self.model, torch.device("cpu"))(hu)

    @torch.inference_mode()
    def slice_logits(self, hu: torch.Tensor) -> torch.Tensor:
        """A row of logits for each slice, from a model that judges slices whole."""
        return self._network(to_channels(hu.to(self.device), self.settings.windows, self.dtype)).float().cpu()

    def _logits(self, hu: torch.Tensor) -> torch.Tensor:
        network, (depth, height, width) = self.model.network, hu.shape
        hu = functional.pad(hu, (0, -width % network.size_multiple, 0, -height % network.size_multiple), value=AIR_HU)
        if isinstance(network, UNet3D):
            hu = functional.pad(hu, (0, 0, 0, 0, 0, -depth % network.depth_multiple), value=AIR_HU)
            logits = self._network(to_channels(hu[None], self.settings.windows, self.dtype))[0].movedim(0, -1)
        else:
            logits = self._network(to_channels(hu, self.settings.windows, self.dtype)).movedim(1, -1)
        return logits[:depth, :height, :width]


def load_predictor(job: Job, model: Path | str | None = None, device: str = "auto") -> Predictor:
    """The shipped model, or the one in the file `model`. A file is read once a process, and again if it changes."""
    path = Path(model).resolve() if model else SHIPPED / f"{job}.npz"
    predictor = _load(path, path.stat().st_mtime_ns if path.is_file() else 0, choose_device(device))
    if predictor.settings.job != job:
        raise RefusedInput(
            f"{path.name} is a model for the {predictor.settings.job} job. Choose one trained for {job}."
        )
    return predictor


@lru_cache(maxsize=4)
def _load(path: Path, _modified_ns: int, device: torch.device) -> Predictor:
    return Predictor(Model.load(path), device)
