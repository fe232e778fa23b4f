"""One figure as files of the user's naming.

A figure is redrawn many times under one name. A hidden record beside it holds the hash of what chalkfit last wrote
there, so that a file from elsewhere, or one that was touched up in a drawing program, is never replaced.
"""

import hashlib
import os
from collections.abc import Sequence
from pathlib import Path

from matplotlib.figure import Figure

from chalkfit.errors import OptionError, listing
from chalkfit.figures.rendering import Format, render
from chalkfit.files import naming_failures, replace_file, require_writable
from chalkfit.report.folder import hash_of, read_record, write_record

RECORD = ".chalkfit-figures.json"
_FORMATS: dict[str, Format] = {".svg": "svg", ".pdf": "pdf", ".png": "png", ".tif": "tiff", ".tiff": "tiff"}
_WITHOUT_AN_ENDING = (".svg", ".pdf", ".png")
_DOTS_AN_INCH = (50, 2400)
_MOST_DOTS = 150_000_000  # 600 MB while it is drawn


def figure_paths(names: Sequence[str | os.PathLike[str]]) -> list[Path]:
    """Raises now if one could not be written."""
    paths: list[Path] = []
    for name in names:
        path = Path(os.path.expanduser(name))
        if os.path.isdir(path) or os.fspath(name).endswith(("/", os.sep)):
            raise OptionError(f"--out names the figure's file, and {path} is a folder. Write {path / 'figure.pdf'}")
        if path.suffix.lower() in _FORMATS:
            paths.append(path)
        elif path.suffix[1:].isalpha():
            endings = listing(_FORMATS, last="or")
            raise OptionError(f"--out: chalkfit writes no {path.suffix} figures. End the name with {endings}.")
        else:
            paths += [path.with_name(path.name + ending) for ending in _WITHOUT_AN_ENDING]
    for path in paths:
        require_writable(path.parent)
        _require_replaceable(path)
    return list(dict.fromkeys(paths))


def check_dots(figure: Figure, dpi: float) -> None:
    least, most = _DOTS_AN_INCH
    if not (isinstance(dpi, int | float) and least <= dpi <= most):
        raise OptionError(f"--dpi is a number from {least} to {most:,}, not {dpi!r}.")
    if (dots := figure.get_size_inches().prod() * dpi**2) > _MOST_DOTS:
        raise OptionError(f"That picture would have {dots:,.0f} dots, and the limit is {_MOST_DOTS:,}. Lower --dpi.")


def write_figure(figure: Figure, paths: Sequence[Path], dpi: float) -> None:
    check_dots(figure, dpi)
    files = render(figure, list(dict.fromkeys(_FORMATS[path.suffix.lower()] for path in paths)), dpi)
    for path in paths:
        content = files[_FORMATS[path.suffix.lower()]]
        _require_replaceable(path)
        # The earlier file stays known, in case it is open in another program and cannot be replaced.
        hashes = [*filter(None, [hash_of(path)]), hashlib.sha256(content).hexdigest()]
        write_record(path.parent / RECORD, read_record(path.parent / RECORD) | {path.name: hashes})
        replace_file(path, content)


def _require_replaceable(path: Path) -> None:
    with naming_failures(path):
        if not os.path.lexists(path):
            return
        hashes = read_record(path.parent / RECORD).get(path.name)
    if hash_of(path) not in (hashes or ()):
        why = "was changed after chalkfit plot wrote it" if hashes else "exists, and chalkfit plot did not write it"
        raise OptionError(f"{path} {why}. Nothing was overwritten. Choose another name with --out.")
