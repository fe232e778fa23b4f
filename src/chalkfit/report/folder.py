"""A folder of results, which chalkfit shares with its user.

A hidden record lists the files that chalkfit wrote, with their hashes. Only a file that still matches it is ever
replaced or removed.
"""

import hashlib
import json
import os
import shutil
import tempfile
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path, PureWindowsPath

from chalkfit.errors import OptionError, listing
from chalkfit.report.contents import FILES_OF_A_FIT

Folder = str | os.PathLike[str]
# By file, the hashes of what chalkfit may have put there. There are two only while files are being exchanged.
Record = dict[str, list[str]]

RECORD = ".chalkfit-files.json"
_STAGING = ".chalkfit-writing-"
_SECONDS_UNTIL_ABANDONED = 3600


def require_writable(folder: Folder, names: Iterable[str] = FILES_OF_A_FIT) -> None:
    """Raises now what `write_results` would raise after the work is done. It leaves nothing behind."""
    path = Path(os.path.expanduser(folder))
    with _explaining(path):
        record = _read_record(path)
        # Files in subfolders are numbered, so `names` cannot list them all.
        numbered = [name for name in record if "/" in name]
        _refuse_foreign(path, dict.fromkeys([*names, *numbered]), record)
        existing = next(place for place in (path.absolute(), *path.absolute().parents) if os.path.lexists(place))
        os.rmdir(tempfile.mkdtemp(prefix=_STAGING, dir=existing))


def write_results(folder: Folder, files: Mapping[str, bytes]) -> tuple[Path, ...]:
    """Replaces the earlier results in the folder with these files: all of them, or none. Names may hold a /."""
    path = Path(os.path.expanduser(folder))
    if strays := [name for name in files if not _stays_inside(name)]:
        raise OptionError(f"{strays[0]!r} is not the name of a file inside {path}. Choose a plain name.")
    hashes = {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
    with _explaining(path):
        record = _read_record(path)
        _refuse_foreign(path, files, record)
        left_over = [name for name in record if name not in files and _is_ours(path, name, record)]
        # A saved fit may have taken hours, or be this run's input, so only another fit replaces it.
        kept = {name: record[name] for name in left_over if name.endswith(".chalkfit")}
        stale = [name for name in left_over if name not in kept]
        path.mkdir(parents=True, exist_ok=True)
        _remove_abandoned(path)
        staging = Path(tempfile.mkdtemp(prefix=_STAGING, dir=path))
        try:
            staged = {name: _stage(staging / f"new-{n}", files[name]) for n, name in enumerate(files)}
            # Should the process be killed during the exchange, the next run still knows both sets as its own.
            both = record | {name: [*record.get(name, []), hashes[name]] for name in files}
            _write_record(path, staging, both)
            _exchange(path, staging, staged, stale)
            _write_record(path, staging, kept | {name: [hashes[name]] for name in files})
        finally:
            shutil.rmtree(staging, ignore_errors=True)
    for parent in sorted({parent for name in stale for parent in Path(name).parents[:-1]}, reverse=True):
        with suppress(OSError):  # It still holds files.
            (path / parent).rmdir()
    return tuple(path / name for name in files)


def _exchange(folder: Path, staging: Path, staged: Mapping[str, Path], stale: list[str]) -> None:
    """Only renames, each of which is undone if a later one fails or is interrupted."""
    moves = [
        (folder / name, staging / f"old-{n}") for n, name in enumerate([*staged, *stale]) if (folder / name).exists()
    ]
    moves += [(file, folder / name) for name, file in staged.items()]
    begun = []
    try:
        for source, target in moves:
            target.parent.mkdir(parents=True, exist_ok=True)
            begun.append((source, target))
            os.replace(source, target)
    except BaseException:
        for source, target in reversed(begun):
            if not source.exists():
                os.replace(target, source)
        raise


def _refuse_foreign(folder: Path, names: Iterable[str], record: Record) -> None:
    if foreign := [name for name in names if os.path.lexists(folder / name) and not _is_ours(folder, name, record)]:
        is_edited, them = all(name in record for name in foreign), "them" if len(foreign) > 1 else "it"
        why = f"changed since chalkfit wrote {them}" if is_edited else "which chalkfit did not write"
        raise OptionError(
            f"{folder} holds {listing(foreign, most=4)}, {why}. Nothing was overwritten. "
            f"Move or rename {them}, or choose another folder with --out."
        )


def _is_ours(folder: Path, name: str, record: Record) -> bool:
    file = folder / name
    if name not in record or file.is_symlink() or not file.is_file():
        return False
    with file.open("rb") as opened:
        return hashlib.file_digest(opened, "sha256").hexdigest() in record[name]


def _stays_inside(name: str) -> bool:
    path = PureWindowsPath(name)  # It takes both kinds of slash.
    return bool(path.parts) and not path.anchor and ".." not in path.parts and name != RECORD


def _read_record(folder: Path) -> Record:
    if not (folder / RECORD).exists():
        return {}
    try:
        listed = json.loads((folder / RECORD).read_bytes())["files"]
        return {name: list(hashes) for name, hashes in listed.items() if _stays_inside(name)}
    except (ValueError, TypeError, KeyError, AttributeError):
        raise OptionError(
            f"{folder / RECORD} is damaged, so chalkfit cannot tell which files there are its own. "
            "Choose another folder with --out."
        ) from None


def _write_record(folder: Path, staging: Path, record: Record) -> None:
    os.replace(_stage(staging / "record", json.dumps({"files": record}, indent=1).encode()), folder / RECORD)


def _stage(file: Path, content: bytes) -> Path:
    with file.open("wb") as opened:
        opened.write(content)
        opened.flush()
        os.fsync(opened.fileno())
    return file


def _remove_abandoned(folder: Path) -> None:
    """What a killed process left behind."""
    for staging in folder.glob(f"{_STAGING}*"):
        if time.time() - staging.stat().st_mtime > _SECONDS_UNTIL_ABANDONED:
            shutil.rmtree(staging, ignore_errors=True)


@contextmanager
def _explaining(folder: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError) as error:
        raise OptionError(
            f"The results cannot be written to {folder}: {getattr(error, 'strerror', None) or error}. "
            "Close any of its files that are open in another program, or choose another folder with --out."
        ) from None
