"""`Fit.to_arviz`."""

from typing import Any

from chalkfit.results import Result
from chalkfit.results.frames import optional
from chalkfit.results.labelled import labelled
from chalkfit.version import __version__


def to_arviz(result: Result, pointwise: bool) -> Any:
    arviz = optional("arviz", extra="arviz")
    xarray = optional("xarray", extra="arviz")
    arrays = labelled(result, pointwise)
    datasets = {}
    about = {"inference_library": "chalkfit", "inference_library_version": __version__}
    for group, variables in arrays.groups.items():
        coordinates = {name: list(arrays.coordinates[name]) for names, _, _ in variables.values() for name in names}
        datasets[group] = xarray.Dataset(variables, coordinates, about)
    if arviz.__version__.startswith("0."):
        return arviz.InferenceData(**datasets)
    return xarray.DataTree.from_dict(datasets)
