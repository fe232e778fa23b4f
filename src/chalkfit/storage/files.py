"""Saved fits on disk."""

import os
import zipfile
from pathlib import Path

from chalkfit.errors import DataError, OptionError
from chalkfit.files import did_you_mean_file, replace_file
from chalkfit.results import Result
from chalkfit.storage.archive import MOST_BYTES, is_oversized
from chalkfit.storage.reading import DAMAGE, read_fit, read_manifest
from chalkfit.storage.writing import fit_bytes

# In a folder of results.
FILE_NAME = "fit.chalkfit"


def is_saved_fit(path: object) -> bool:
    """Whether `load_fit` is the reader for this: a saved fit, a folder with one, or a file that is named like one."""
    if not isinstance(path, str | os.PathLike):
        return False
    file = _file(path)
    return (file.suffix == ".chalkfit" and os.path.isfile(file)) or _holds_fit(file)


def load_fit(path: str | os.PathLike[str]) -> Result:
    """Reads a saved fit, or the one in a folder of results."""
    file = _file(path)
    try:
        if file.stat().st_size > MOST_BYTES:
            raise DataError(f"{file} has more than {MOST_BYTES:,} bytes, so it is not a saved fit.")
        content = file.read_bytes()
    except FileNotFoundError:
        hint = did_you_mean_file(file)
        raise DataError(f"There is no saved fit {file}.{hint or ' --out and fit.save write one.'}") from None
    except (OSError, ValueError) as error:
        raise DataError(f"{file} cannot be read: {getattr(error, 'strerror', None) or error}.") from None
    return read_fit(content, str(file))


def save_fit(result: Result, path: str | os.PathLike[str]) -> Path:
    """The file is whole or untouched, whenever this is interrupted."""
    file = Path(os.path.expanduser(path))
    if os.path.isdir(file):
        raise OptionError(f"{file} is a folder. Give a file's name, such as {file / 'first.chalkfit'}.")
    if os.path.lexists(file) and not _holds_fit(file):
        raise OptionError(f"{file} exists and is not a saved fit. Nothing was overwritten. Choose another name.")
    replace_file(Path(os.path.realpath(file)) if os.path.islink(file) else file, fit_bytes(result))
    return file


def _file(path: str | os.PathLike[str]) -> Path:
    file = Path(os.path.expanduser(path))
    return file / FILE_NAME if os.path.isdir(file) else file


def _holds_fit(file: Path) -> bool:
    if not os.path.isfile(file):
        return False
    try:
        with zipfile.ZipFile(file) as archive:
            return not is_oversized(archive) and read_manifest(archive) is not None
    except DAMAGE:
        return False
