"""Chooses one stack of a study, by the rule in docs/inputs.md or as the user asks."""

import re
from collections.abc import Callable

from musclect.errors import RefusedInput
from musclect.io.dicom.stacks import Stack

_TRUNK = re.compile(r"abd|pelv|liver|kidney|renal|pancrea|lumbar|body|\bcap\b|\btap\b", re.IGNORECASE)
_ELSEWHERE = re.compile(r"head|brain|skull|neck|chest|thora|lung|heart|cardi|\bleg|knee|extremit", re.IGNORECASE)
_SHARP_KERNEL = re.compile(r"bone|lung|edge|sharp|^[a-z]{1,2}[6-9]\d|^b[rl]5\d|^fc[358]\d|^y[a-d]$", re.IGNORECASE)
_MOST_LISTED = 8


def _names_another_region(stack: Stack) -> bool:
    # The body part is often the whole study's, so the series' own description comes first.
    for text in (stack.first.text("SeriesDescription"), stack.first.text("BodyPartExamined")):
        if _TRUNK.search(text) or _ELSEWHERE.search(text):
            return not _TRUNK.search(text)
    return False


def _step_mm(stack: Stack) -> float:
    return stack.length_mm / max(1, len(stack.slices) - 1)


# Each rule gives a cost, from a stack and the longest one left; the stacks of least cost go on to the next.
_RULES: tuple[tuple[str, Callable[[Stack, float], float]], ...] = (
    ("is a volume", lambda stack, longest: stack.length_mm < 0.1 * longest),
    ("is axial", lambda stack, _: abs(stack.normal[2]) < 0.7),
    ("is not named for a region outside the abdomen", lambda stack, _: _names_another_region(stack)),
    ("covers the most", lambda stack, longest: stack.length_mm < 0.9 * longest),
    ("has a soft kernel", lambda stack, _: bool(_SHARP_KERNEL.search(stack.first.text("ConvolutionKernel")))),
    ("is an original reconstruction", lambda stack, _: not stack.first.text("ImageType").startswith("ORIGINAL")),
    ("has slices nearest to 5 mm apart", lambda stack, _: round(abs(_step_mm(stack) - 5))),
    ("comes first", lambda stack, _: stack.first.number("SeriesNumber")),
    ("comes first", lambda stack, _: stack.phase),
)


def choose(stacks: list[Stack], series: str | int | None) -> tuple[Stack, str | None]:
    """The stack, and a sentence on the choice if the rule had to make one."""
    wanted = "" if series is None else str(series).strip().lower()
    left = [stack for stack in stacks if not wanted or wanted in _names(stack)]
    if not left:
        raise RefusedInput(f"There is no CT series {str(series)!r}; choose one of: {_listed(stacks, stacks)}.")
    reasons = []
    for reason, cost in _RULES:
        longest = max(stack.length_mm for stack in left)
        costs = [cost(stack, longest) for stack in left]
        if min(costs) < max(costs):
            left = [stack for stack, own in zip(left, costs, strict=True) if own == min(costs)]
            reasons.append(reason)
    chosen = min(left, key=lambda stack: stack.first.text("SeriesInstanceUID"))
    if not reasons and len(left) == 1:
        return chosen, None
    others = [stack for stack in stacks if stack is not chosen]
    return chosen, (
        f"Series {_listed([chosen], stacks)} was chosen because it "
        f"{' and '.join(dict.fromkeys(reasons)) or 'comes first'}. --series chooses another: {_listed(others, stacks)}."
    )


def selector(stack: Stack, stacks: list[Stack]) -> str:
    """The shortest value of `series` that selects this stack alone."""
    number, uid = stack.first.text("SeriesNumber"), stack.first.text("SeriesInstanceUID")
    for name in filter(None, (number, f"{number}:{stack.phase}", uid)):
        if sum(name in _names(other) for other in stacks) == 1:
            return name
    return f"{uid}:{stack.phase}"


def _names(stack: Stack) -> set[str]:
    names = {stack.first.text(key).lower() for key in ("SeriesNumber", "SeriesInstanceUID", "SeriesDescription")}
    return names | {f"{name}:{stack.phase}" for name in names}


def _listed(some: list[Stack], stacks: list[Stack]) -> str:
    entries = []
    for stack in some[:_MOST_LISTED]:
        details = filter(None, [" ".join(stack.first.text("SeriesDescription").split()), f"{len(stack.slices)} slices"])
        entries.append(f"{selector(stack, stacks)} ({', '.join(details)})")
    return "; ".join(entries) + (f"; and {len(some) - _MOST_LISTED} more" if len(some) > _MOST_LISTED else "")
