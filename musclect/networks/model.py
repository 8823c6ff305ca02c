"""A network with its settings, and the file that holds both."""

import hashlib
import io
import json
import zipfile
import zlib
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import torch

from musclect.errors import RefusedInput

from .fcn import FCN
from .level_net import LevelNet
from .settings import CLASS_COUNTS, Settings
from .unet import UNet3D
from .windows import Window

FORMAT = "musclect-model"
FORMAT_VERSION = 1
MAX_UNPACKED_BYTES = 2 * 1024**3  # The paper's VGG-16, our largest network, takes 0.54 GB.


@dataclass(frozen=True, eq=False)
class Model:
    settings: Settings
    network: FCN | UNet3D | LevelNet
    version: str = "untrained"
    """The file's name and the start of its SHA-256, so that a result names exactly the weights that gave it."""

    @classmethod
    def untrained(cls, settings: Settings) -> "Model":
        family = {"l3": FCN, "surface": UNet3D, "level": LevelNet}[settings.job]
        return cls(settings, family(len(settings.windows), CLASS_COUNTS[settings.outputs], **settings.network))

    def save(self, path: Path, half_precision: bool = False) -> None:
        metadata = {"format": FORMAT, "format_version": FORMAT_VERSION, "settings": asdict(self.settings)}
        arrays = {
            name: (value.half() if half_precision and value.ndim > 1 else value).cpu().contiguous().numpy()
            for name, value in self.network.state_dict().items()
        }
        with path.open("wb") as file:
            np.savez(file, metadata=json.dumps(metadata), **arrays)

    @classmethod
    def load(cls, path: Path) -> "Model":
        try:
            content = path.read_bytes()
        except OSError as error:
            raise RefusedInput(f"Cannot open the model {path}: {error.strerror}. Check the path.") from error
        try:
            settings, weights = _unpack(content, path)
            # No memory is spent on the network until the weights are known to fit it.
            with torch.device("meta"):
                network = cls.untrained(settings).network
            network.load_state_dict(weights, assign=True)
        except RefusedInput:
            raise
        except (zipfile.BadZipFile, zlib.error, EOFError, LookupError, TypeError, ValueError, RuntimeError) as error:
            raise RefusedInput(
                f"{path.name} is damaged or is not a MuscleCT model. Choose an .npz file that training wrote."
            ) from error
        return cls(settings, network, f"{path.stem}-{hashlib.sha256(content).hexdigest()[:8]}")


def _unpack(content: bytes, path: Path) -> tuple[Settings, dict[str, torch.Tensor]]:
    if sum(entry.file_size for entry in zipfile.ZipFile(io.BytesIO(content)).infolist()) > MAX_UNPACKED_BYTES:
        raise ValueError("too large")
    arrays = dict(np.load(io.BytesIO(content), allow_pickle=False))
    metadata = json.loads(str(arrays.pop("metadata")))
    if metadata["format"] != FORMAT:
        raise ValueError("another format")
    if metadata["format_version"] > FORMAT_VERSION:
        raise RefusedInput(f"{path.name} was written by a newer MuscleCT. Update MuscleCT to use it.")
    fields = metadata["settings"]
    settings = Settings(**fields | {"windows": tuple(Window(**window) for window in fields["windows"])})
    weights = {name: torch.from_numpy(array) for name, array in arrays.items()}
    weights = {name: value.float() if value.is_floating_point() else value for name, value in weights.items()}
    if not all(np.isfinite(value.numpy()).all() for value in weights.values()):
        raise ValueError("weights that are not finite")
    return settings, weights
