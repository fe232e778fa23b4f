"""`chalkfit.export`."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from chalkfit.api.data import read_for_fitting
from chalkfit.api.inputs import DataLike, Markers, ModelLike, read_model
from chalkfit.api.outputs import PathLike, as_path
from chalkfit.backends.stan.program import write_program
from chalkfit.binding import bind
from chalkfit.files import write_new_files
from chalkfit.inference.mode.hierarchy import tune
from chalkfit.language import require_fittable
from chalkfit.posterior import ModelPosterior


@dataclass(frozen=True)
class Export:
    code: str
    data: dict[str, Any]  # in Stan's JSON format
    paths: tuple[Path, ...] = ()

    def to_dict(self) -> dict[str, Any]:
        return {"code": self.code, "data": self.data, "paths": list(map(str, self.paths))}


def export(
    model: ModelLike,
    data: DataLike,
    *,
    where: str | None = None,
    missing: Markers = (),
    sheet: str | None = None,
    out: PathLike | None = None,
) -> Export:
    """The model as a Stan program, and its data. With `out`, writes them there as NAME.stan and NAME.data.json."""
    parsed = read_model(model)
    require_fittable(parsed)
    table, _ = read_for_fitting(parsed, data, where, missing, sheet)
    posterior = ModelPosterior.of(bind(parsed, table))
    if posterior.is_hierarchical:
        posterior = tune(posterior)[0]
    program = write_program(posterior.coordinates, for_reading=True)
    values = {name: value.tolist() if hasattr(value, "tolist") else value for name, value in program.data.items()}
    if out is None:
        return Export(program.code, values)
    stem = Path(parsed.source.name).stem.replace("the model", "model")
    files = {f"{stem}.stan": program.code.encode(), f"{stem}.data.json": (json.dumps(values) + "\n").encode()}
    return Export(program.code, values, write_new_files(as_path(out), files))
