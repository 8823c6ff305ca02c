import errno
import os
import subprocess
import sys
from pathlib import Path

import pytest

from musclect.errors import RefusedInput
from musclect.io.output import check_output_folder, output_file, output_folder

NAMES = ("measurements.json", "segmentation.seg.nrrd")
KILLED = """
import os, pathlib, sys
from musclect.io.output import output_folder
replace, left = pathlib.Path.replace, int(sys.argv[2])
def dying(source, target):
    global left
    left -= 1
    return replace(source, target) if left >= 0 else os._exit(9)
pathlib.Path.replace = dying
with output_folder(sys.argv[1]) as staging:
    for name in sys.argv[3:]:
        (staging / name).write_text("killed")
"""


def save(folder, text, names=NAMES, inputs=(), error=None):
    with output_folder(folder, inputs) as staging:
        for name in names:
            (staging / name).parent.mkdir(exist_ok=True)
            (staging / name).write_text(text)
        if error:
            raise error


def contents(folder):
    files = [path for path in folder.rglob("*") if path.is_file() and not path.name.endswith(".musclect")]
    return {path.relative_to(folder).as_posix(): path.read_text() for path in files}


def test_new_results_replace_all_earlier_ones_and_leave_other_files(tmp_path):
    save(folder := tmp_path / "a" / "out", "old", (*NAMES, "dicom/seg.dcm"))
    (folder / "notes.txt").write_text("mine")
    save(folder, "new")
    assert contents(folder) == dict.fromkeys(NAMES, "new") | {"notes.txt": "mine"}


@pytest.mark.parametrize(
    ("error", "raised"), [(KeyboardInterrupt(), KeyboardInterrupt), (OSError(errno.ENOSPC, "full"), RefusedInput)]
)
def test_an_interrupt_or_a_full_disk_changes_nothing(tmp_path, error, raised):
    save(tmp_path / "used", "old")
    for name in ("used", "fresh"):
        with pytest.raises(raised):
            save(tmp_path / name, "new", error=error)
    assert contents(tmp_path) == {f"used/{name}": "old" for name in NAMES} and os.listdir(tmp_path) == ["used"]  # noqa: PTH208


@pytest.mark.parametrize("moves", range(5))
def test_an_interrupt_amid_the_exchange_brings_the_earlier_results_back(tmp_path, monkeypatch, moves):
    save(tmp_path, "old")
    replace, calls = Path.replace, iter(range(99))

    def interrupted(source, target):
        replace(source, target)
        if next(calls) == moves:
            raise KeyboardInterrupt

    monkeypatch.setattr(Path, "replace", interrupted)
    with pytest.raises(KeyboardInterrupt):
        save(tmp_path, "new")
    assert contents(tmp_path) == dict.fromkeys(NAMES, "old")


@pytest.mark.parametrize(("moves", "used"), [(0, False), *((moves, True) for moves in range(6))])
def test_a_kill_never_leaves_measurements_beside_other_results_and_the_next_run_tidies_up(tmp_path, moves, used):
    folder = tmp_path / "out"
    if used:
        save(folder, "old")
    assert subprocess.run([sys.executable, "-c", KILLED, folder, str(moves), *NAMES]).returncode == 9
    left = {name: text for name, text in contents(folder).items() if name in NAMES}
    assert len(set(left.values())) <= 1 and (NAMES[0] not in left or len(left) == 2)
    assert folder.exists() == used
    save(folder, "new")
    assert contents(tmp_path) == {f"out/{name}": "new" for name in NAMES}


def test_a_job_that_is_still_writing_is_left_alone(tmp_path):
    with output_folder(tmp_path / "slow") as staging:
        (staging / "result").write_text("slow")
        save(tmp_path / "fast", "fast", ["result"])
    assert contents(tmp_path) == {"slow/result": "slow", "fast/result": "fast"}


@pytest.mark.parametrize("kind", ["was changed after", "is not a result", "is an input"])
def test_an_edited_segmentation_a_foreign_file_and_an_input_are_never_overwritten(tmp_path, kind):
    path = tmp_path / NAMES[1]
    if kind != "is not a result":
        save(tmp_path, "old")
    if kind != "is an input":
        path.write_text("the user's")
    before, inputs = contents(tmp_path), [path] if kind == "is an input" else []
    with pytest.raises(RefusedInput, match=kind):
        check_output_folder(tmp_path, NAMES, inputs)
    with pytest.raises(RefusedInput, match=kind):
        save(tmp_path, "new", inputs=inputs)
    assert contents(tmp_path) == before


def test_an_earlier_result_that_is_edited_or_an_input_is_not_cleared_away(tmp_path):
    save(tmp_path, "old", ["edited", "input"])
    (tmp_path / "edited").write_text("the user's")
    save(tmp_path, "new", ["other"], inputs=[tmp_path / "input"])
    assert contents(tmp_path) == {"edited": "the user's", "input": "old", "other": "new"}


def test_a_place_that_cannot_be_a_folder_is_refused(tmp_path):
    (tmp_path / "file").write_text("mine")
    for folder in (tmp_path / "file", tmp_path / "file" / "out", tmp_path / ("long" * 99)):
        with pytest.raises(RefusedInput):
            save(folder, "new")
    assert contents(tmp_path) == {"file": "mine"}


def test_one_file_appears_whole_and_replaces_only_its_own_earlier_version(tmp_path):
    def write(text, error=None, **options):
        with output_file(tmp_path / "table.csv", **options) as temporary:
            temporary.write_text(text)
            if error:
                raise error

    write("first")
    write("second")
    with pytest.raises(KeyboardInterrupt):
        write("third", KeyboardInterrupt())
    assert contents(tmp_path) == {"table.csv": "second"}
    (tmp_path / "table.csv").write_text("edited")
    with pytest.raises(RefusedInput, match="was changed"):
        write("fourth")
    with pytest.raises(RefusedInput, match="is an input"):
        write("fifth", inputs=[tmp_path / "table.csv"], overwrite=True)
    write("agreed", overwrite=True)
    assert contents(tmp_path) == {"table.csv": "agreed"}
