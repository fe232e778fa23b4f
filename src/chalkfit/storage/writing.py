"""From a result to the bytes of a saved fit."""

from dataclasses import asdict
from typing import Any

import numpy as np

from chalkfit.results import Result, strict
from chalkfit.storage.archive import FORMAT, MANIFEST, VERSION, pack
from chalkfit.storage.data import data_members
from chalkfit.version import __version__


def fit_bytes(result: Result) -> bytes:
    grid = result.grid
    manifest = {
        "format": FORMAT,
        "format_version": VERSION,
        "chalkfit_version": __version__,
        "model": {"language": result.language, "name": result.source_name},
        "settings": {"method": result.method, "level": result.level, "seed": result.seed, **asdict(result.selection)},
        "asked": result.asked and vars(result.asked),
        "description": result.description,
        "estimates": {name: vars(estimate) for name, estimate in result.estimates.items()},
        "covariance": result.covariance,
        "closed_forms": result.closed_forms,
        "log_evidence": result.log_evidence,
        "log_evidence_error": result.log_evidence_error,
        "checks": {name: vars(check) for name, check in result.checks.items()},
        "read": result.read,
        "notes": result.notes,
        "rows": result.rows and vars(result.rows),
        "rows_by_response": {name: vars(count) for name, count in result.rows_by_response.items()},
        "draws": list(result.draws),
        "sampler_statistics": list(result.sampler_statistics),
        "grid": grid and list(grid.axes),
    }
    if result.bound and result.bound.windows:
        manifest["windows"] = {name: vars(window) for name, window in result.bound.windows.items()}
    if result.bound and result.bound.model.mechanisms:
        manifest["precision"] = vars(result.bound.precision)
    members: dict[str, Any] = {MANIFEST: strict(manifest), "model.txt": result.source_text}
    if result.draws:
        members["draws.npy"] = np.stack(list(result.draws.values()))
    if result.sampler_statistics:
        members["sampler_statistics.npy"] = np.stack(list(result.sampler_statistics.values()))
    if grid:
        members |= {f"grid/{n}.npy": axis for n, axis in enumerate(grid.axes.values())}
        members["grid/density.npy"] = grid.density
    if result.bound:
        members |= data_members(result.bound)
    if result.language == "stan":
        members["data/stan.json"] = result.stan_data
    return pack(members)
