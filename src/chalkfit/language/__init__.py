"""Model text to a `Model`."""

from chalkfit.language.model import (
    ROW,
    Censoring,
    DataColumn,
    Definition,
    End,
    Likelihood,
    Model,
    Parameter,
    StatedLimit,
    parameters_in,
)
from chalkfit.language.resolver import parse_model, require_fittable

__all__ = [
    "ROW",
    "Censoring",
    "DataColumn",
    "Definition",
    "End",
    "Likelihood",
    "Model",
    "Parameter",
    "StatedLimit",
    "parameters_in",
    "parse_model",
    "require_fittable",
]
