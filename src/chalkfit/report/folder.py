"""A folder of results, which holds one run of one command, and which chalkfit shares with its user.

A hidden record lists the files that chalkfit wrote, with their hashes. Only a file that still matches it is ever
replaced or removed, and only by the command that wrote it.
"""

import hashlib
import json
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path, PureWindowsPath

from chalkfit.errors import OptionError, listing
from chalkfit.files import naming_failures, remove_abandoned, replace_file, replace_files, require_writable
from chalkfit.report.contents import OF_EVERY_COMMAND, Contents

Folder = str | os.PathLike[str]
# By file, the hashes of what chalkfit may have put there. There are two only while files are being exchanged.
Record = dict[str, list[str]]

RECORD = ".chalkfit-files.json"
LOCK = ".chalkfit-lock"
# A run holds the lock only while it writes, which takes seconds even on a slow shared drive.
_SECONDS_TO_WAIT = 120


def require_usable(folder: Folder, contents: Contents, pdf: bool = False) -> None:
    """Raises now what `write_results` would raise after the work is done. It leaves nothing behind."""
    path = Path(os.path.expanduser(folder))
    require_writable(path)
    with naming_failures(path), _locked(path) if (path / LOCK).exists() else nullcontext():
        _replaceable(path, contents, contents.names(pdf))


def write_results(folder: Folder, contents: Contents, files: Mapping[str, bytes]) -> tuple[Path, ...]:
    """Replaces the command's earlier results in the folder with these files: all of them, or none."""
    path = Path(os.path.expanduser(folder))
    if strays := [name for name in files if not _stays_inside(name)]:
        raise OptionError(f"{strays[0]!r} is not the name of a file inside {path}. Choose a plain name.")
    written = {name: [hashlib.sha256(content).hexdigest()] for name, content in files.items()}
    with naming_failures(path):
        path.mkdir(parents=True, exist_ok=True)
    with naming_failures(path), _locked(path):
        earlier = _replaceable(path, contents, files)
        remove_abandoned(path)
        # Should the process be killed during the exchange, the next run still knows both sets as its own.
        write_record(path / RECORD, {name: earlier.get(name, []) + written.get(name, []) for name in earlier | written})
        replace_files(path, files, earlier)
        with suppress(OptionError):  # The results are in place, and the longer record serves too.
            write_record(path / RECORD, written)
        _remove_empty_folders(path, earlier)
    return tuple(path / name for name in files)


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """Runs take turns. The system releases the lock of a process that dies."""
    import filelock

    try:
        # On a shared drive, colleagues must be able to open the lock too.
        with filelock.FileLock(folder / LOCK, timeout=_SECONDS_TO_WAIT, mode=0o666):
            yield
    except filelock.Timeout:
        raise OptionError(
            f"Another run is still writing to {folder}. Let it finish, or choose another folder with --out."
        ) from None


def _replaceable(folder: Path, contents: Contents, names: Iterable[str]) -> Record:
    """The files of the command's earlier run. Raises if anything else would be lost, or be left among the new ones."""
    record = read_record(folder / RECORD)
    earlier = {name: hashes for name, hashes in record.items() if os.path.lexists(folder / name)}
    _refuse_other_commands(folder, contents, record, earlier)
    if foreign := [name for name in names if name not in earlier and os.path.lexists(folder / name)]:
        raise _in_the_way(folder, foreign, "which chalkfit did not write")
    if edited := [name for name, hashes in earlier.items() if hash_of(folder / name) not in hashes]:
        raise _in_the_way(folder, edited, "changed since chalkfit's last run there")
    return earlier


def _refuse_other_commands(folder: Path, contents: Contents, record: Record, present: Record) -> None:
    owners = [each for each in OF_EVERY_COMMAND if each.hallmark in present]
    if present and not owners:  # The user has taken the hallmark away.
        owners = [each for each in OF_EVERY_COMMAND if each.hallmark in record]
    for other in OF_EVERY_COMMAND:
        is_unfinished = other.journal is not None and (folder / other.journal).exists()
        if other != contents and (other in owners or is_unfinished):
            what = "the results" if other in owners else "an unfinished run"
            suggested = folder / contents.command.replace(" --", "-")
            raise OptionError(
                f"{folder} holds {what} of 'chalkfit {other.command}', and a folder is for one command. "
                f"Nothing was changed. Choose another with --out, such as {suggested}"
            )


def _in_the_way(folder: Path, names: list[str], why: str) -> OptionError:
    them = "them" if len(names) > 1 else "it"
    return OptionError(
        f"{folder} holds {listing(names, most=4)}, {why}. Nothing was overwritten. "
        f"Move or rename {them}, or choose another folder with --out."
    )


def hash_of(file: Path) -> str | None:
    if file.is_symlink() or not file.is_file():
        return None
    with naming_failures(file), file.open("rb") as opened:
        return hashlib.file_digest(opened, "sha256").hexdigest()


def _stays_inside(name: str) -> bool:
    path = PureWindowsPath(name)  # It takes both kinds of slash.
    return bool(path.parts) and not path.anchor and ".." not in path.parts and name not in (RECORD, LOCK)


def read_record(file: Path) -> Record:
    if not file.exists():
        return {}
    try:
        listed = json.loads(file.read_bytes())["files"]
        return {name: list(hashes) for name, hashes in listed.items() if _stays_inside(name)}
    except (ValueError, TypeError, KeyError, AttributeError):
        raise OptionError(
            f"{file} is damaged, so chalkfit cannot tell which files there are its own. "
            "Choose another folder with --out."
        ) from None


def write_record(file: Path, record: Record) -> None:
    replace_file(file, json.dumps({"files": record}, indent=1).encode())


def _remove_empty_folders(folder: Path, names: Iterable[str]) -> None:
    for parent in sorted({parent for name in names for parent in Path(name).parents[:-1]}, reverse=True):
        with suppress(OSError):  # It still holds files.
            (folder / parent).rmdir()
