"""Divide labelled muscle into groups by sight. The drawing, explained in ../labelling.md, is read from stdin."""

import sys
from dataclasses import dataclass, field

import numpy as np

from musclect.anatomy.compartments import Compartment
from musclect.anatomy.groups import GROUPS, LEFT, RIGHT, SIDED_GROUPS, Group

from . import dividing, painting
from .label import read_blocks
from .pictures import View, render_groups
from .store import WORK, Scan

OVERLAY_OPACITY = 0.25


def group_named(start: str) -> Group:
    """The one group whose key begins with `start`."""
    matches = [group for group in GROUPS if group.key.startswith(start)]
    if len(matches) != 1:
        raise ValueError(f"`{start}` must begin exactly one of {', '.join(group.key for group in GROUPS)}.")
    return matches[0]


@dataclass
class GroupDrawing:
    """The lines that follow one `@ scan:slice`. Until the sides are applied, groups are held by their numbers."""

    scan: Scan
    index: int
    window: tuple[float, float] = (30, 300)
    left: np.ndarray | None = None
    patches: list[tuple[Group | None, Group, np.ndarray]] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.hu = self.scan.hu[self.index]
        self.pixel_mm = self.scan.spacing_mm[2]
        self.muscle = self.scan.read_label(self.index).compartments == Compartment.MUSCLE
        self.seeds = np.zeros(self.hu.shape, np.uint8)
        self.cuts = np.zeros(self.hu.shape, bool)
        self.whole = View.around(painting.body(self.hu, self.pixel_mm))
        self.view = self.whole

    def run(self, verb: str, words: list[str]) -> None:
        """Carry out one line: its first word, and the others."""
        if verb == "zoom":
            self.view = self.whole.zoomed(*map(float, words)) if words else self.whole
        elif verb == "window":
            self.window = float(words[0]), float(words[1])
        elif verb == "plain":
            self._show(verb, self.muscle.astype(np.uint8), opacity=0)
        elif verb == "overlay":
            self._show(verb, self.scan.read_groups(self.index), OVERLAY_OPACITY)
        elif verb == "save":
            self.scan.write_groups(self.index, self.groups())
        elif verb == "saved":
            self._start_from_saved()
        elif verb == "midline":
            self.left = dividing.patients_left(self.hu.shape, self._points(words))
        elif verb == "side":
            self.left = np.full(self.hu.shape, {"left": True, "right": False}[words[0]])
        elif verb == "cut":
            self.cuts |= self._strokes(words)
        elif ">" in verb:
            old, new = verb.split(">")
            inside = painting.polygon(self.hu.shape, self._points(words))
            self.patches.append((group_named(old) if old else None, group_named(new), inside))
        else:
            self.seeds[self._strokes(words)] = group_named(verb).number

    def groups(self) -> np.ndarray:
        """The sided labels that the lines so far describe."""
        if self.left is None:
            raise ValueError(f"{self.scan.name}:{self.index} needs a `midline` or a `side` line.")
        labels = np.zeros(self.hu.shape, np.uint8)
        for side, half in [(LEFT, self.left), (RIGHT, ~self.left)]:
            muscle = self.muscle & half
            if not muscle.any():
                continue
            numbers = dividing.spread(self.seeds, self.cuts, muscle, self.hu, self.pixel_mm)
            for old, new, inside in self.patches:
                changed = muscle if old is None else numbers == old.number
                numbers[inside & changed] = new.number
            if self.patches:
                numbers = dividing.spread(
                    dividing.cores(numbers, self.pixel_mm), self.cuts, muscle, self.hu, self.pixel_mm
                )
            for group in GROUPS:
                labels[numbers == group.number] = group.on(side).label
        return labels

    def _start_from_saved(self) -> None:
        saved = self.scan.read_groups(self.index)
        self.left = np.isin(saved, [group.on(LEFT).label for group in GROUPS])
        for sided in SIDED_GROUPS:
            self.seeds[saved == sided.label] = sided.group.number

    def _strokes(self, words: list[str]) -> np.ndarray:
        """The pixels under lines that `/` separates. No points means the whole slice."""
        if not words:
            return np.ones(self.hu.shape, bool)
        lines = [self._points(line.split()) for line in " ".join(words).split("/")]
        return np.any([dividing.stroke(self.hu.shape, line, self.pixel_mm) for line in lines], axis=0)

    def _points(self, words: list[str]) -> list[dividing.Point]:
        return [self.view.to_slice(*map(float, word.split(","))) for word in words]

    def _show(self, kind: str, groups: np.ndarray, opacity: float) -> None:
        name = f"{self.scan.name}_{self.index}_{kind}"
        path = WORK / "group_pictures" / f"{name}.png"
        path.parent.mkdir(parents=True, exist_ok=True)
        render_groups(self.hu, groups, self.view, self.window, name, opacity).save(path, compress_level=1)
        print(path)


def main() -> None:
    for scan, index, lines in read_blocks(sys.stdin.read()):
        drawing = GroupDrawing(scan, index)
        for verb, *words in lines:
            drawing.run(verb, words)


if __name__ == "__main__":
    main()
