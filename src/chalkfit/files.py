"""Writing files that users go on to edit."""

from collections.abc import Mapping
from pathlib import Path

from chalkfit.errors import OptionError


def write_new_files(folder: Path, files: Mapping[str, bytes]) -> tuple[Path, ...]:
    """Writes nothing if any of them exists with other content."""
    paths = {folder / name: content for name, content in files.items()}
    try:
        for path, content in paths.items():
            if path.exists() and path.read_bytes() != content:
                raise OptionError(f"{path} exists already, and differs. Remove it, or choose another place with --out.")
        folder.mkdir(parents=True, exist_ok=True)
        for path, content in paths.items():
            path.write_bytes(content)
    except OSError as error:
        raise OptionError(
            f"{error.filename} cannot be written: {error.strerror}. Choose another place with --out."
        ) from None
    return tuple(paths)
