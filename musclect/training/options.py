"""What a user chooses about a training run. This needs no torch."""

from dataclasses import dataclass
from pathlib import Path

from musclect.errors import RefusedInput


@dataclass(frozen=True)
class TrainingOptions:
    """The default preset fine-tunes `model`, or the shipped one, unless it starts `afresh`.

    `download_imagenet` is the user's consent to fetch ImageNet weights for an L3 network that starts afresh.
    `validation_share` of the patients is held out, evenly within each group of the columns `stratify`.
    """

    model: Path | None = None
    afresh: bool = False
    download_imagenet: bool = False
    validation_share: float = 0.2
    stratify: tuple[str, ...] = ()
    seed: int = 0
    device: str = "auto"

    def __post_init__(self) -> None:
        if self.model and self.afresh:
            raise RefusedInput("Training cannot both start afresh and from a model; leave out --afresh or --model.")
        if not 0 <= self.validation_share < 1:
            raise RefusedInput("The validation share must be at least 0 and under 1; 0.2 holds out a fifth.")
        if not 0 <= self.seed < 2**32:
            raise RefusedInput("The seed is out of range; choose one from 0 to 4294967295.")
