"""The option `out`: a folder of results, or one new file."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING

from chalkfit.errors import OptionError
from chalkfit.files import write_new_files

if TYPE_CHECKING:
    from chalkfit.figures.over_time import WantedStates
    from chalkfit.language import Model
    from chalkfit.report.contents import Contents

PathLike = str | os.PathLike[str]


def check_folder(out: PathLike | None, contents: Contents, pdf: bool = False) -> None:
    """Raises if the results could not be written. Call it before the work, so that none is lost."""
    if out is not None:
        from chalkfit.report.folder import require_usable

        require_usable(out, contents, pdf)
    elif pdf:
        raise OptionError("--pdf says how to write the figures. Add --out FOLDER, to say where.")


def check_fit_folder(out: PathLike | None, pdf: bool) -> None:
    if out is not None or pdf:
        from chalkfit.report.contents import FIT

        check_folder(out, FIT, pdf)


def check_states(states: WantedStates, out: PathLike | None, model: Model | None) -> None:
    """Raises before the work if these could not be drawn. A Stan program has no `model`."""
    if states is False:
        return
    if out is None:
        raise OptionError("--states and --state add a figure to the report. Add --out FOLDER, to say where.")
    from chalkfit.figures.over_time import chosen_states

    chosen_states(model, None if states is True else states)


def journal_path(out: PathLike | None, contents: Contents) -> Path | None:
    return None if out is None or contents.journal is None else as_path(out) / contents.journal


def as_path(out: PathLike) -> Path:
    return Path(os.path.expanduser(out))


def write_new_file(out: PathLike, text: str) -> None:
    path = as_path(out)
    write_new_files(path.parent, {path.name: text.encode()})
