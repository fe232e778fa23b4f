"""The questions that are quick enough for the server to answer itself."""

from collections.abc import Callable
from typing import Any

from chalkfit.binding.roles import level_columns
from chalkfit.distributions import find_family
from chalkfit.errors import ChalkfitError, OptionError
from chalkfit.language import parse_model
from chalkfit.prior_review.family_curves import portray
from chalkfit.results import strict
from chalkfit.simulation.design import numeric_settings
from chalkfit.workbench.editing import with_prior
from chalkfit.workbench.jobs.reading import reading_key
from chalkfit.workbench.remedies import problem
from chalkfit.workbench.requests import Fields


def _check(fields: Fields) -> dict[str, Any]:
    model = parse_model(fields.one("text", str, ""), "model")
    names = {
        "parameters": list(model.parameters),
        "quantities": [item.name for item in model.reported],
        "responses": [likelihood.name for likelihood in model.likelihoods],
        "levels": sorted(level_columns(model)),
        "settings": numeric_settings(model),
    }
    return {"names": names, "reading": reading_key(model), "is_begun": bool(model.parameters or model.likelihoods)}


def _portray(fields: Fields) -> dict[str, Any]:
    if not (family := find_family(fields.one("family", str, ""))):
        raise OptionError("There is no such family. Reload the page.")
    between = fields.several("between", float, count=2) or None
    window = fields.several("window", float, count=2) or None
    return strict(vars(portray(family, fields.several("arguments", float), between, window)))


def _put_in(fields: Fields) -> dict[str, Any]:
    text, name, distribution = (fields.one(key, str, "") for key in ("text", "name", "distribution"))
    return {"text": with_prior(text, name, distribution, fields.one("is_for_counts", bool, False))}


QUESTIONS: dict[str, Callable[[Fields], dict[str, Any]]] = {"check": _check, "family": _portray, "prior": _put_in}


def answer(question: str, fields: Fields) -> dict[str, Any]:
    """A slip in what the user typed is an answer too."""
    try:
        return QUESTIONS[question](fields)
    except ChalkfitError as error:
        return {"problem": problem(error)}
