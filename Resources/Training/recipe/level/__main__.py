"""`python -m recipe.level evaluate` trains a model for each fold and tries it; `ship` trains on every patient."""

import argparse
from collections import Counter
from pathlib import Path

import numpy as np

from musclect.level.finding import CONFIDENT
from musclect.networks.predictor import SHIPPED, load_predictor
from recipe.store import WORK, scans

from .evaluation import Trial, trials
from .folds import FOLDS, fold_of_patient
from .marks import marks
from .training import train

STEPS = 5000


def cross_validate(folder: Path, steps: int) -> list[Trial]:
    """A fold whose model is in `folder` already is not trained again."""
    folder.mkdir(parents=True, exist_ok=True)
    results: list[Trial] = []
    for fold in range(FOLDS):
        path = folder / f"fold{fold}.npz"
        if not path.exists():
            train([one for one in marks().values() if fold_of_patient()[one.scan.patient] != fold], steps, path)
        predictor = load_predictor("level", path, "cpu")
        for scan in scans().values():
            if fold_of_patient()[scan.patient] == fold:
                results += trials(scan, predictor)
    return results


def print_table(results: list[Trial]) -> None:
    print("| Trial | Right | Median error | Misses |\n|---|---|---|---|")
    for kind in sorted({trial.kind for trial in results}):
        own = [trial for trial in results if trial.kind == kind]
        errors_mm = [abs(trial.error_mm) for trial in own if trial.error_mm is not None]
        median = f"{np.median(errors_mm):.1f} mm" if errors_mm else ""
        misses = Counter(trial.scan for trial in own if not trial.right)
        names = ", ".join(f"{name} ({count})" for name, count in misses.items())
        right = len(own) - misses.total()
        print(f"| {kind} | {right} of {len(own)} ({right / len(own):.1%}) | {median} | {names} |")
    found = [(trial.right, trial.confidence < CONFIDENT) for trial in results if trial.confidence is not None]
    for right, name in ((True, "within 10 mm"), (False, "further off")):
        warned = [warning for is_right, warning in found if is_right == right]
        print(f"Levels {name} with a warning: {sum(warned)} of {len(warned)}")
    for trial in results:
        if trial.kind == "whole scan":
            print(f"{trial.scan}: {trial.error_mm:+.1f} mm, confidence {trial.confidence}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=("evaluate", "ship"))
    parser.add_argument("--steps", type=int, default=STEPS)
    parser.add_argument("--folder", type=Path, default=WORK / "level", help="for the folds' models")
    options = parser.parse_args()
    if options.action == "evaluate":
        print_table(cross_validate(options.folder, options.steps))
    else:
        train(marks().values(), options.steps, SHIPPED / "level.npz")


if __name__ == "__main__":
    main()
