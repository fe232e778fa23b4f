"""`chalkfit.export`."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from chalkfit.api.data import DataOptions, read_for_fitting
from chalkfit.api.inputs import DataLike, Markers, ModelLike, read_model
from chalkfit.api.outputs import PathLike, as_path
from chalkfit.arrays import Floats
from chalkfit.backends.stan.program import write_program
from chalkfit.binding import bind
from chalkfit.files import write_new_files
from chalkfit.inference.mode.climbing import climb
from chalkfit.inference.mode.hierarchy import tune
from chalkfit.inference.mode.search import find_peaks
from chalkfit.language import require_fittable
from chalkfit.posterior import ModelPosterior

# The solver and the sizes of states need only a rough fit: a few short climbs from the best of so many starts.
_SCREENED, _CLIMBED, _ITERATIONS = 200, 6, 40


@dataclass(frozen=True)
class Export:
    """A Stan program and its data."""

    code: str
    data: dict[str, Any]  # in Stan's JSON format
    paths: tuple[Path, ...] = ()  # of the files, if they were written
    notes: tuple[str, ...] = ()  # on how the data were read

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        return {"code": self.code, "data": self.data, "paths": list(map(str, self.paths)), "notes": list(self.notes)}


def export(
    model: ModelLike,
    data: DataLike,
    *,
    where: str | None = None,
    missing: Markers = (),
    sheet: str | None = None,
    range: str | None = None,
    transpose: bool = False,
    join: DataLike = None,
    out: PathLike | None = None,
) -> Export:
    """Write a model as a Stan program, with its data.

    Args:
        model: A model in chalkfit's language: its text, the path of its file, or what `read_model`
            returned.
        data: The table, as for `fit`.
        where: A condition that the rows must meet to be used, such as "dose > 0".
        missing: Further text that marks a missing cell: one marker, or a list of them.
        sheet: The name of the sheet to read from a workbook, or of the table in a Prism file.
        range: Where the table is, such as "B25:CU386". By default it is found by its headers.
        transpose: Whether the table's headers run down its first column.
        join: A table whose columns are added to the rows that match, such as a plate's map; or a
            list of them.
        out: A folder for NAME.stan and NAME.data.json. No existing file is overwritten.

    Returns:
        The program as `code`, its `data` in Stan's JSON format, and the `paths` of any files.

    Raises:
        ModelError: The model is wrong.
        DataError: The data cannot be read, or do not suit the model.
        OptionError: An option is wrong, or `out` cannot be written.
    """
    parsed = read_model(model)
    require_fittable(parsed)
    table, notes = read_for_fitting(parsed, data, DataOptions(where, missing, sheet, range, transpose, join))
    posterior = ModelPosterior.of(bind(parsed, table))
    posterior, typical = _prepared(posterior)
    program = write_program(posterior.coordinates, for_reading=True, typical=typical)
    values = {name: value.tolist() if hasattr(value, "tolist") else value for name, value in program.data.items()}
    if out is None:
        return Export(program.code, values, notes=(*table.told, *notes))
    # A model that was given as text is called "the model".
    stem = Path(parsed.source.name).stem.replace("the model", "model")
    files = {f"{stem}.stan": program.code.encode(), f"{stem}.data.json": (json.dumps(values) + "\n").encode()}
    return Export(program.code, values, write_new_files(as_path(out), files), (*table.told, *notes))


def _prepared(posterior: ModelPosterior) -> tuple[ModelPosterior, Floats | None]:
    """In the coordinates to write; and parameters that fit the data, unless nothing depends on such."""
    if posterior.is_hierarchical:
        posterior, search = tune(posterior)
        point = search.best.centre
    elif posterior.bound.model.mechanisms:
        point = _rough_fit(posterior)
    else:
        return posterior, None
    return posterior, posterior.coordinates.parameters(point[None])[0]


def _rough_fit(posterior: ModelPosterior) -> Floats:
    starts = posterior.guide.starts(np.random.default_rng(0), _SCREENED)
    values = posterior.log_density(starts)
    if not np.isfinite(values).any():
        return find_peaks(posterior).best.centre  # It looks further, or says why the density is zero.
    highest = starts[np.argsort(-values)[:_CLIMBED]]
    ends = climb(posterior, highest, iterations=_ITERATIONS).best_first()
    return ends.points[0] if ends else highest[0]
