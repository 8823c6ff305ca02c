import errno
import itertools
import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import filelock
import pytest
from stopping import copies_at_each_step, hidden_folders_under, interrupted_after

from musclect.errors import RefusedInput
from musclect.io.exchange import finish_interrupted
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


def visible(folder):
    return {name: text for name, text in contents(folder).items() if not name.startswith(".")}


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


@pytest.mark.parametrize("renames", range(7))
def test_an_interrupt_amid_the_exchange_brings_the_earlier_results_back(tmp_path, renames):
    save(tmp_path, "old")
    with pytest.raises(KeyboardInterrupt), interrupted_after(renames):
        save(tmp_path, "new")
    assert contents(tmp_path) == dict.fromkeys(NAMES, "old")
    check_output_folder(tmp_path, NAMES)


@pytest.mark.parametrize("renames", range(1, 7))
def test_a_second_interrupt_amid_the_undoing_loses_nothing(tmp_path, renames):
    save(tmp_path, "old")
    with pytest.raises(KeyboardInterrupt), interrupted_after(renames, renames + 1):
        save(tmp_path, "new")
    finish_interrupted(tmp_path)
    assert contents(tmp_path) == dict.fromkeys(NAMES, "new")


@pytest.mark.parametrize("used", [False, True])
def test_a_kill_at_any_step_leaves_one_whole_result_and_the_next_run_tidies_up(tmp_path, used):
    old = dict.fromkeys([*NAMES, "report.html"], "old") if used else {}
    (tmp_path / "live").mkdir()
    if used:
        save(tmp_path / "live/out", "old", old)
    with copies_at_each_step(tmp_path / "live", tmp_path / "killed") as copies:
        save(tmp_path / "live/out", "new")
    outcomes = []
    for copy in copies:
        left = visible(copy / "out")
        assert len(set(left.values())) <= 1 and (NAMES[0] not in left or NAMES[1] in left)
        finish_interrupted(copy / "out")
        outcomes.append(visible(copy / "out"))
        save(copy / "out", "next")
        assert contents(copy) == {f"out/{name}": "next" for name in NAMES} and not hidden_folders_under(copy)
    new = dict.fromkeys(NAMES, "new")
    assert outcomes[0] == old and outcomes[-1] == new and all(outcome in (old, new) for outcome in outcomes)


def test_a_killed_process_holds_no_lock_and_its_save_is_finished(tmp_path):
    save(tmp_path, "old")
    assert subprocess.run([sys.executable, "-c", KILLED, tmp_path, "3", *NAMES]).returncode == 9
    check_output_folder(tmp_path, NAMES)
    assert contents(tmp_path) == dict.fromkeys(NAMES, "killed") and not hidden_folders_under(tmp_path)


def test_a_hidden_folder_is_removed_even_without_its_lock_but_the_users_own_stays(tmp_path):
    for name in (".musclect-partial-0123456789ab/files", ".musclect-00ff/new", ".musclect-notes"):
        (tmp_path / name).mkdir(parents=True)
        (tmp_path / name / "segmentation.dcm").write_text("named")
    save(tmp_path / "out", "new")
    assert hidden_folders_under(tmp_path) == [tmp_path / ".musclect-notes"]


@pytest.mark.parametrize("used", [False, True])
def test_saves_into_one_folder_at_once_take_turns(tmp_path, used):
    folder = tmp_path / "out"
    if used:
        save(folder, "old")
    written = threading.Barrier(4, timeout=60)

    def save_together(text):
        with output_folder(folder) as staging:
            for name in (*NAMES, text):
                (staging / name).write_text(text)
            written.wait()

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(save_together, "abcd"))
    last = (folder / NAMES[0]).read_text()
    assert contents(folder) == dict.fromkeys([*NAMES, last], last)
    save(folder, "new")
    assert contents(tmp_path) == {f"out/{name}": "new" for name in NAMES}


@pytest.mark.parametrize("code", [errno.ENOENT, errno.EEXIST])
def test_a_save_goes_on_if_another_writer_removes_its_hidden_folder_before_it_is_locked(tmp_path, monkeypatch, code):
    file_lock = filelock.FileLock
    removed = []

    def too_late(path, timeout):
        if removed:
            return file_lock(path, timeout=timeout)
        path.parent.rmdir()
        removed.append(path.parent)
        raise OSError(code, os.strerror(code), str(path.parent))

    monkeypatch.setattr(filelock, "FileLock", too_late)
    save(tmp_path / "out", "new")
    assert removed
    assert contents(tmp_path) == {f"out/{name}": "new" for name in NAMES}


def test_a_rename_waits_for_a_virus_scanner(tmp_path, monkeypatch):
    replace = os.replace
    denials = itertools.cycle([True, True, False])

    def held(source, target):
        if next(denials):
            raise PermissionError(errno.EACCES, "The file is being used by another process")
        replace(source, target)

    monkeypatch.setattr(os, "replace", held)
    for text in ("first", "second"):
        save(tmp_path / "out", text)
        assert contents(tmp_path / "out") == dict.fromkeys(NAMES, text)


def test_staging_adds_at_most_19_characters_to_a_path(tmp_path):
    with output_folder(tmp_path) as staging, output_file(tmp_path / "a.csv") as file:
        file.write_text("")
        assert len(str(staging)) - len(str(tmp_path)) <= 19
        assert len(str(file)) - len(str(tmp_path / "a.csv")) <= 19


@pytest.mark.parametrize("denied", [".musclect-", "new"])
def test_a_path_that_is_too_long_for_windows_is_named_as_such(tmp_path, monkeypatch, denied):
    mkdir = os.mkdir

    def as_on_windows(path, *arguments):
        if Path(path).name.startswith(denied):
            raise FileNotFoundError(errno.ENOENT, "The system cannot find the path specified", "x" * 250)
        mkdir(path, *arguments)

    monkeypatch.setattr(os, "mkdir", as_on_windows)
    monkeypatch.setattr("musclect.io.staging.sys", SimpleNamespace(platform="win32"))
    with pytest.raises(RefusedInput, match="too long for Windows"):
        save(tmp_path / "out", "new")


def test_a_drive_without_locks_is_written_to(tmp_path, monkeypatch):
    def no_locks(*arguments, **keywords):
        raise OSError(errno.ENOLCK, "No locks available")

    monkeypatch.setattr(filelock.FileLock, "acquire", no_locks)
    with output_folder(tmp_path) as staging:
        (staging / "slow").write_text("slow")
        save(tmp_path, "fast")
    assert contents(tmp_path) == {"slow": "slow"}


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
