"""The option `out`: a folder of results, or one new file."""

import os
from collections.abc import Sequence
from pathlib import Path

from chalkfit.errors import OptionError
from chalkfit.files import write_new_files

PathLike = str | os.PathLike[str]


def check_folder(out: PathLike | None, files: Sequence[str], pdf: bool = False) -> None:
    """Before the work, so that none is lost."""
    if out is not None:
        from chalkfit.report import require_writable

        as_pdf = [name.removesuffix("svg") + "pdf" for name in files if pdf and name.endswith(".svg")]
        require_writable(out, [*files, *as_pdf])
    elif pdf:
        raise OptionError("--pdf says how to write the figures. Add --out FOLDER, to say where.")


def check_fit_folder(out: PathLike | None, pdf: bool) -> None:
    if out is not None or pdf:
        from chalkfit.report.contents import FILES_OF_A_FIT

        check_folder(out, FILES_OF_A_FIT, pdf)


def as_path(out: PathLike) -> Path:
    return Path(os.path.expanduser(out))


def write_new_file(out: PathLike, text: str) -> None:
    path = as_path(out)
    write_new_files(path.parent, {path.name: text.encode()})
