"""`chalkfit.example`."""

from importlib import resources
from importlib.resources.abc import Traversable
from pathlib import Path

from chalkfit.api.outputs import PathLike, as_path
from chalkfit.errors import OptionError, did_you_mean, listing
from chalkfit.files import write_new_files


def example_folders() -> dict[str, Traversable]:
    """Each holds model files, simulated data, and a README.md whose first line is its title."""
    folders = resources.files("chalkfit_examples").iterdir()
    return {folder.name: folder for folder in sorted(folders, key=lambda folder: folder.name) if folder.is_dir()}


def example(name: str, *, out: PathLike | None = None) -> tuple[Path, ...]:
    """Copy out an example: its models, its simulated data and a README.

    Args:
        name: Which example, such as "tubulin". The command `chalkfit example` lists them.
        out: The folder to write to. By default it is one of the example's name.

    Returns:
        The paths of the files.

    Raises:
        OptionError: There is no such example, or a file cannot be written or exists with other
            content.
    """
    folders = example_folders()
    if name not in folders:
        raise OptionError(
            f"There is no example '{name}'.{did_you_mean(name, folders)} Choose {listing(folders, last='or')}."
        )
    files = {file.name: file.read_bytes() for file in folders[name].iterdir() if file.is_file()}
    return write_new_files(as_path(name if out is None else out), dict(sorted(files.items())))
