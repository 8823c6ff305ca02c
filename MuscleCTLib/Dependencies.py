"""PyTorch, the one package that segmenting needs beyond Slicer's own."""

import importlib.util

from musclect.errors import RefusedInput

TORCH_VERSIONS = ">=2.2"


def hasTorch() -> bool:
    """Answers without importing it, which would take seconds."""
    return importlib.util.find_spec("torch") is not None


def ensureTorch() -> None:
    """Offer to install it through the PyTorch extension, which asks first and picks the build for the GPU."""
    if hasTorch():
        return
    try:
        from PyTorchUtils import PyTorchUtilsLogic
    except ModuleNotFoundError:
        raise RefusedInput(
            "MuscleCT needs the PyTorch extension; install it in the Extensions Manager and restart Slicer."
        ) from None
    if PyTorchUtilsLogic().installTorch(askConfirmation=True, torchVersionRequirement=TORCH_VERSIONS) is None:
        raise RefusedInput("MuscleCT needs PyTorch; click again and accept its installation.")
    importlib.invalidate_caches()
