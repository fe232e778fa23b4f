"""Writing files whole or not at all.

Each is written in full under a hidden name in its folder, and then renamed. Those names are made here, because
`tempfile` gives its files to their owner alone, and on Windows goes on trying names in a forbidden folder.
"""

import os
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from chalkfit.errors import OptionError, did_you_mean

_HIDDEN_PREFIX = ".chalkfit-writing-"
# Far longer than any writing takes.
_SECONDS_UNTIL_ABANDONED = 3600
# Windows moves no file that is open, and virus scanners and synchronised folders open each new one for a moment.
_IN_USE = (5, 32)  # ERROR_ACCESS_DENIED and ERROR_SHARING_VIOLATION
_SECONDS_BETWEEN_TRIES = (0.01, 0.03, 0.1, 0.3, 1.0)


def write_new_files(folder: Path, files: Mapping[str, bytes]) -> tuple[Path, ...]:
    """Writes all of them or none, and none if one exists with other content."""
    missing = {name: content for name, content in files.items() if not _is_written(folder / name, content)}
    with _staged(folder, missing) as staged, ExitStack() as undo:
        for path in staged:
            with naming_failures(path):
                # Of two runs that both found the name free, only one can create it.
                path.touch(exist_ok=False)
            undo.callback(_discard, path)
        for path, hidden in staged.items():
            with naming_failures(path):
                _move(hidden, path)
        undo.pop_all()
    return tuple(folder / name for name in files)


def replace_file(path: Path, content: bytes) -> None:
    """At every moment the path holds either the earlier file or the new one."""
    with _staged(path.parent, {path.name: content}) as staged, naming_failures(path):
        _move(staged[path], path)


def replace_files(folder: Path, files: Mapping[str, bytes], earlier: Iterable[str]) -> None:
    """Puts `files` in the place of those named in `earlier`, or changes nothing. Names may hold a /.

    Every earlier file goes before the first new one comes, so even a process that is killed leaves no mixture.
    The caller keeps other writers out.
    """
    set_aside = {folder / name: _hidden_path(folder) for name in earlier}
    with _staged(folder, files) as staged, ExitStack() as undo:
        for path, hidden in set_aside.items():
            undo.callback(_move_back, hidden, path)
            with naming_failures(path):
                _move(path, hidden)
        for path, hidden in staged.items():
            undo.callback(_move_back, path, hidden)
            with naming_failures(path):
                path.parent.mkdir(parents=True, exist_ok=True)
                _move(hidden, path)
        undo.pop_all()
    for hidden in set_aside.values():
        _discard(hidden)


def require_writable(folder: Path) -> None:
    """Tries the folder or, if it is yet to be made, the nearest one above it. It leaves nothing behind."""
    with naming_failures(folder):
        places = (folder.absolute(), *folder.absolute().parents)
        trial = _hidden_path(next(filter(os.path.lexists, places), folder))
        trial.touch(exist_ok=False)
        trial.unlink()


def remove_abandoned(folder: Path) -> None:
    """The hidden files that a killed process left behind."""
    for hidden in folder.glob(f"{_HIDDEN_PREFIX}*"):
        with suppress(OSError):
            if time.time() - hidden.stat().st_mtime > _SECONDS_UNTIL_ABANDONED:
                hidden.unlink()


def did_you_mean_file(absent: Path) -> str:
    """A sentence that names a file of a similar name in the same folder, or nothing."""
    _, _, neighbours = next(os.walk(absent.parent), ("", [], []))
    return did_you_mean(absent.name, neighbours)


@contextmanager
def naming_failures(path: Path) -> Iterator[None]:
    """The system's own error names a hidden file or, on a full disk, none."""
    try:
        yield
    except (OSError, ValueError) as error:  # The second is for a name that no file can have.
        reason = getattr(error, "strerror", None) or error
        remedy = "Choose another place."
        if isinstance(error, PermissionError):
            remedy = "If it is open in another program, close it. Otherwise choose another place."
        raise OptionError(f"{path} cannot be written: {reason}. {remedy}") from None


def _is_written(path: Path, content: bytes) -> bool:
    """Raises if something else has the name."""
    with naming_failures(path):
        if not os.path.lexists(path):
            return False
        if path.is_dir():
            raise OptionError(f"{path} is a folder, so no file can have its name. Choose another with --out.")
        if path.is_file() and path.read_bytes() == content:
            return True
    raise OptionError(f"{path} exists already, and differs. Rename it, or choose another place with --out.")


@contextmanager
def _staged(folder: Path, files: Mapping[str, bytes]) -> Iterator[dict[Path, Path]]:
    """For each file's path, a hidden file that has its content safely on the disk."""
    staged = {folder / name: _hidden_path(folder) for name in files}
    try:
        with naming_failures(folder):
            folder.mkdir(parents=True, exist_ok=True)
        for name, content in files.items():
            with naming_failures(folder / name), staged[folder / name].open("xb") as opened:
                opened.write(content)
                opened.flush()
                os.fsync(opened.fileno())
        yield staged
    finally:
        for hidden in staged.values():
            _discard(hidden)


def _hidden_path(folder: Path) -> Path:
    return folder / f"{_HIDDEN_PREFIX}{os.urandom(8).hex()}"


def _move(source: Path, target: Path) -> None:
    """Waits a little for a file that another program holds."""
    for seconds in _SECONDS_BETWEEN_TRIES:
        try:
            return os.replace(source, target)
        except PermissionError as error:
            if getattr(error, "winerror", None) not in _IN_USE:
                raise
        time.sleep(seconds)
    return os.replace(source, target)


def _move_back(moved: Path, origin: Path) -> None:
    """Ctrl-C can come just before a move or just after it, so this looks whether it took place."""
    if not os.path.lexists(origin):
        with naming_failures(origin):
            _move(moved, origin)


def _discard(path: Path) -> None:
    with suppress(OSError, ValueError):
        path.unlink()
