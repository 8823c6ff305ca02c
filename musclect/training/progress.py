"""How far a training run has come. This needs no torch."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta


@dataclass(frozen=True)
class Progress:
    """`fraction` is of the training steps, so it is 0 while cases are checked. `str` gives a line to show."""

    message: str
    fraction: float = 0.0
    seconds_left: float | None = None

    def __str__(self) -> str:
        if self.seconds_left is None:
            return self.message
        return f"{self.message}, {timedelta(seconds=round(self.seconds_left))} left"


Reporter = Callable[[Progress], None]


def silent(progress: Progress) -> None:
    """The reporter that shows nothing."""
