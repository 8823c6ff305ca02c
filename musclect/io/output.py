"""Outputs that appear whole or not at all, and replace nothing but our own unchanged results.

A hidden record beside the outputs holds the checksum of each. A file that matches none belongs to the user.
"""

import contextlib
import hashlib
import json
import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from musclect.errors import RefusedInput
from musclect.io.staging import flush_to_disk, remove_abandoned, staging_folder

RECORD = ".musclect"
RECORD_FORMAT = 1
_SIGN_OF_COMPLETION = "measurements.json"

PathLike = str | os.PathLike[str]
Checksums = dict[str, list[str]]


@contextlib.contextmanager
def output_folder(directory: PathLike, inputs: Iterable[PathLike | None] = ()) -> Iterator[Path]:
    """Yield an empty folder whose files replace our earlier results in `directory` if the block ends well.

    A new folder appears in one step. In an existing one, old and new files never stand side by side, and
    `measurements.json` is the first to go and the last to come.
    """
    folder = Path(directory).resolve()
    if os.path.isfile(folder):  # noqa: PTH113 (Path.is_file raises for a forbidden or overlong path)
        raise RefusedInput(f"{folder} is a file; give a folder for the results.")
    with staging_folder(folder if os.path.lexists(folder) else folder.parent, folder) as staging:
        yield staging
        for record in list(staging.rglob(f"*{RECORD}")):
            record.unlink()
        names = [path.relative_to(staging).as_posix() for path in staging.rglob("*") if path.is_file()]
        if folder.exists():
            _publish(staging, folder, names, inputs)
        else:
            _write_record(staging, staging / RECORD, _seal(staging, names))
            staging.rename(folder)
    remove_abandoned(folder.parent)


@contextlib.contextmanager
def output_file(path: PathLike, inputs: Iterable[PathLike | None] = (), *, overwrite: bool = False) -> Iterator[Path]:
    """Yield a path of the same name that becomes `path` in one step if the block ends well.

    `overwrite` is for a file that the user has agreed to replace, or that is ours by its place; no record is kept.
    """
    target = Path(path).absolute()
    record, protected = f".{target.name}{RECORD}", _identities(inputs)

    def check() -> Checksums:
        known = _read_record(target.parent / record)
        _check_replaceable(target, None if overwrite else known.get(target.name, []), protected)
        return known

    check()
    with staging_folder(target.parent, target) as staging:
        yield staging / target.name
        old, new = check(), _seal(staging, [target.name])
        if not overwrite:
            _write_record(staging, target.parent / record, {target.name: new[target.name] + old.get(target.name, [])})
        (staging / target.name).replace(target)
        if old and not overwrite:
            _write_record(staging, target.parent / record, new)


def check_output_folder(directory: PathLike, names: Iterable[str], inputs: Iterable[PathLike | None] = ()) -> None:
    """Refuse now, before a long job, what `output_folder` would refuse after it."""
    known, protected = _read_record(Path(directory, RECORD)), _identities(inputs)
    for name in names:
        _check_replaceable(Path(directory, name), known.get(name, []), protected)


def _publish(staging: Path, folder: Path, names: list[str], inputs: Iterable[PathLike | None]) -> None:
    inputs = list(inputs)
    check_output_folder(folder, names, inputs)
    old, new, protected = _read_record(folder / RECORD), _seal(staging, names), _identities(inputs)
    ours = [name for name in old if _checksum(folder / name) in old[name]]
    kept = {name: old[name] for name in ours if _identity(folder / name) in protected}
    # The record knows both generations while they are exchanged, so the run after a kill can tidy up.
    _write_record(staging, folder / RECORD, {name: old.get(name, []) + new.get(name, []) for name in old | new})
    aside = staging.with_name("earlier")
    moves = [(folder / name, aside / name) for name in _completion_last(ours)[::-1] if name not in kept]
    moves += [(staging / name, folder / name) for name in _completion_last(names)]
    begun = []
    try:
        for source, target in moves:
            target.parent.mkdir(parents=True, exist_ok=True)
            begun.append((source, target))
            source.replace(target)
    except BaseException:
        for source, target in reversed(begun):
            if not source.exists():
                target.replace(source)
        raise
    with contextlib.suppress(OSError):  # the results are in place, and the longer record serves too
        _write_record(staging, folder / RECORD, kept | new)


def _completion_last(names: list[str]) -> list[str]:
    return sorted(names, key=lambda name: name == _SIGN_OF_COMPLETION)


def _check_replaceable(path: Path, checksums: list[str] | None, protected: set[tuple[int, int]]) -> None:
    if not os.path.lexists(path):
        return
    if path.exists() and _identity(path) in protected:
        raise RefusedInput(f"{path} is an input and would be overwritten; write the results elsewhere.")
    if checksums is not None and _checksum(path) not in checksums:
        cause = "was changed after MuscleCT wrote it" if checksums else "is not a result that MuscleCT wrote there"
        raise RefusedInput(f"{path} {cause}, and would be overwritten; move it or write the results elsewhere.")


def _identity(path: PathLike) -> tuple[int, int]:
    status = Path(path).stat()
    return status.st_dev, status.st_ino


def _identities(paths: Iterable[PathLike | None]) -> set[tuple[int, int]]:
    return {_identity(path) for path in paths if path is not None and Path(path).exists()}


def _checksum(path: Path) -> str | None:
    if not path.is_file():
        return None
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _seal(staging: Path, names: list[str]) -> Checksums:
    for name in names:
        flush_to_disk(staging / name)
    return {name: [str(_checksum(staging / name))] for name in names}


def _read_record(path: Path) -> Checksums:
    """A record that is absent, damaged or newer vouches for nothing, so nothing is replaced."""
    try:
        record = json.loads(path.read_bytes())
        files = dict(record["sha256"]) if record["format"] == RECORD_FORMAT else {}
    except (OSError, ValueError, KeyError, TypeError):
        return {}
    return {name: list(sums) for name, sums in files.items() if not Path(name).anchor and ".." not in Path(name).parts}


def _write_record(staging: Path, path: Path, checksums: Checksums) -> None:
    temporary = staging.with_name("record")
    temporary.write_text(json.dumps({"format": RECORD_FORMAT, "sha256": checksums}), encoding="utf-8")
    flush_to_disk(temporary)
    temporary.replace(path)
