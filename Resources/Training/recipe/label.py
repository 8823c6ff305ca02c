"""Label slices by sight. The drawing language is in ../labelling.md; it is read from standard input."""

import sys
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from musclect.anatomy.compartments import UNKNOWN, Compartment

from . import painting
from .pictures import View, render
from .store import REGIONS, WORK, Label, Scan, scans


@dataclass
class Block:
    """The lines that follow one `@ scan:slice`."""

    scan: Scan
    index: int
    labels: np.ndarray | None = None
    origin: str = "drawn"
    region: str = ""
    changed: bool = False
    window: tuple[float, float] = (30, 400)
    view: View = field(init=False)

    def __post_init__(self) -> None:
        self.hu = self.scan.hu[self.index]
        self.pixel_mm = self.scan.spacing_mm[2]
        self.body = painting.body(self.hu, self.pixel_mm)
        self.view = self.whole = View.around(self.body)
        self.settled = np.zeros(self.hu.shape, bool)  # Muscle that saving does not shrink.
        if self.index in self.scan.labelled_slices():
            label = self.scan.read_label(self.index)
            self.labels, self.region, self.origin = label.compartments, label.region, label.origin
            self.settled = label.compartments == Compartment.MUSCLE
        elif self.scan.split != "test" and self.scan.draft_path.exists():
            self.labels, self.origin = painting.hug_muscle(self.draft(), self.hu, self.pixel_mm), "checked"

    def draft(self) -> np.ndarray:
        if self.scan.split == "test":
            raise ValueError("No prediction is shown for a test patient.")
        return np.array(np.load(self.scan.draft_path, mmap_mode="r")[self.index])

    def run(self, verb: str, words: list[str]) -> None:
        if verb == "new":
            self.labels, self.origin = self.body * np.uint8(Compartment.SUBCUTANEOUS), "drawn"
            self.settled[:] = False
        elif verb == "region":
            if words[0] not in REGIONS:
                raise ValueError(f"The regions are {', '.join(REGIONS)}.")
            self.region, self.changed = words[0], True
        elif verb == "zoom":
            self.view = self.whole.zoomed(*map(float, words)) if words else self.whole
        elif verb == "window":
            self.window = float(words[0]), float(words[1])
        elif verb in ("plain", "overlay", "disputed"):
            self.show(verb)
        elif self.labels is None:
            raise ValueError("There are no labels yet: start with `new`.")
        else:
            points = [self.view.to_slice(*map(float, word.split(","))) for word in words]
            inside, self.changed = painting.polygon(self.hu.shape, points), True
            if verb == "take":
                painting.take_muscle(self.labels, self.draft(), inside)
            elif verb == "fatty":
                painting.paint(self.labels, self.hu, self.pixel_mm, "muscle", inside)
                self.settled |= inside
            else:
                painting.paint(self.labels, self.hu, self.pixel_mm, verb, inside)

    def finished_labels(self) -> np.ndarray | None:
        if self.labels is None:
            return None
        labels = painting.hug_muscle(self.labels, self.hu, self.pixel_mm) if self.changed else self.labels
        labels = np.where(self.settled, self.labels, labels)
        return np.where(self.scan.tumour[self.index], np.uint8(UNKNOWN), labels)

    def show(self, kind: str) -> None:
        name = f"{self.scan.name}_{self.index}_{kind}"
        if self.view != self.whole:
            name += f"_{self.view.left:.0f}_{self.view.top:.0f}"
        path = WORK / "pictures" / f"{name}.png"
        path.parent.mkdir(parents=True, exist_ok=True)
        labels = None if kind == "plain" else self.finished_labels()
        draft = self.draft() if kind == "disputed" else None
        render(self.hu, labels, self.view, self.window, name, draft).save(path, compress_level=1)
        print(path)

    def save(self) -> None:
        if self.changed and (labels := self.finished_labels()) is not None:
            if not self.region:
                raise ValueError(f"{self.scan.name}:{self.index} needs a `region` line.")
            self.scan.write_label(self.index, Label(labels, self.region, self.origin))


def read_blocks(drawing: str) -> Iterator[tuple[Scan, int, list[list[str]]]]:
    """Each `@ scan:slice` of `drawing`, with the words of each line that follows it."""
    for text in drawing.split("@")[1:]:
        heading, *lines = [line.split() for line in text.replace(";", "\n").splitlines() if line.strip()]
        name, index = heading[0].split(":")
        yield scans()[name], int(index), lines


def main() -> None:
    for scan, index, lines in read_blocks(sys.stdin.read()):
        block = Block(scan, index)
        for verb, *words in lines:
            block.run(verb, words)
        block.save()


if __name__ == "__main__":
    main()
