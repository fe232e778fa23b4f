"""The check itself: every test, one threshold for them all, and the finding that matters most."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from chalkfit.arrays import Floats
from chalkfit.binding.hidden import hidden_parameters
from chalkfit.checks.check import Check
from chalkfit.checks.draws import trusted_draws
from chalkfit.checks.independence.arrangement import Factor
from chalkfit.checks.independence.artefacts import is_artefact
from chalkfit.checks.independence.diagnosis import CLEAR, causes
from chalkfit.checks.independence.patterns import Examined, Pattern, examine
from chalkfit.checks.independence.remedies import Remedies
from chalkfit.checks.independence.subjects import hierarchies, responses
from chalkfit.checks.independence.telling import Likeness, told
from chalkfit.checks.independence.widening import Sandwich
from chalkfit.errors import listing
from chalkfit.inference.record import Inference
from chalkfit.normal import normal_quantile
from chalkfit.posterior import ModelPosterior

# The chance of a warning on a correct model, which all the tests share.
_FALSE_ALARMS = 0.025
# Little of the residuals differs between draws once the curve's slopes are projected out. So a few are enough.
_DRAWS = 6
# Hidden values do differ between draws, and are averaged out over so many.
_DRAWS_WITH_HIDDEN_VALUES = 200
# One cause can show in the tests of every column. So many of each kind are looked into, and so many causes sized.
_MOST_SUSPECTS, _MOST_CAUSES = 5, 3
_MOST_OTHERS_NAMED = 3


def check_independence(inference: Inference[ModelPosterior]) -> Check | None:
    peak = inference.posterior.readout.parameters(inference.search.best.centre[None])[0]
    tested = [(examined, patterns) for examined in _examined(inference, peak) if (patterns := [*examined.patterns()])]
    if not tested:
        return None
    chance = _FALSE_ALARMS / sum(pattern.weight for _, patterns in tested for pattern in patterns)
    found = []
    for examined, patterns in tested:
        if likeness := _likeness(inference, examined, peak, _suspects(examined, patterns, chance)):
            found.append(likeness)
    # A wrong curve is for `predictive` to tell, if it can.
    found.sort(key=lambda likeness: likeness.kind == "curve")

    message = _message(found)
    if sampled := [len(examined.plan) for examined, _ in tested if len(examined.plan) < len(examined.subject)]:
        message += f" This rests on a sample of {max(sampled):,} rows."
    divisions = (pattern.division for _, patterns in tested for pattern in patterns if pattern.division)
    edit = found[0].edit if found else None
    figures = {
        "findings": [likeness.to_dict() for likeness in found],
        "lines": edit.lines if edit else [],
        "replaced_lines": edit.replaced_lines if edit else [],
        "groupings": list(dict.fromkeys(factor.title for division in divisions for factor in division.factors)),
    }
    return Check("warn" if found else "ok", message, figures)


def _examined(inference: Inference[ModelPosterior], peak: Floats) -> Iterator[Examined]:
    bound = inference.posterior.bound
    subjects = list(responses(bound))
    draws = trusted_draws(inference, _DRAWS_WITH_HIDDEN_VALUES if hidden_parameters(bound.model) else _DRAWS)
    if draws is not None:
        draws = draws[:, : bound.layout.dimension]
        subjects += hierarchies(bound)
    elif inference.computed or inference.endless or not inference.at_mode:
        return  # Only under the method "map" does the peak stand for the fit.
    rng = np.random.default_rng(0)
    yield from filter(None, (examine(subject, peak, draws, rng) for subject in subjects))


def _suspects(examined: Examined, patterns: list[Pattern], chance: float) -> list[Pattern]:
    """Those beyond chance. Once a column is in question, so is any clear pattern in it, which may be the truer one."""

    def column(pattern: Pattern) -> Factor | None:
        return pattern.division.factors[-1] if pattern.division else None

    beyond = (pattern for pattern in patterns if pattern.z > -normal_quantile(chance * pattern.weight))
    strongest = sorted(beyond, key=lambda pattern: -pattern.z)
    found: list[Pattern] = []
    for is_series in (False, True):
        of_kind = (pattern for pattern in strongest if (pattern.ordering is not None) == is_series)
        found += islice((pattern for pattern in of_kind if not is_artefact(examined, pattern)), _MOST_SUSPECTS)
    columns = set(map(column, found)) - {None}
    related = (each for each in patterns if each.z > CLEAR and column(each) in columns and each not in found)
    return found + [pattern for pattern in related if not is_artefact(examined, pattern)]


def _likeness(
    inference: Inference[ModelPosterior], examined: Examined, peak: Floats, patterns: list[Pattern]
) -> Likeness | None:
    sandwich, remedies = Sandwich(inference, examined, peak), Remedies(examined, peak)
    candidates = (told(cause, sandwich, remedies) for cause in islice(causes(examined, patterns), _MOST_CAUSES))
    return next((likeness for likeness in candidates if likeness.matters), None)


def _message(found: list[Likeness]) -> str:
    if not found:
        return "Neighbouring rows, and rows that share a label, are no more alike than the model says."
    first, *rest = found
    if others := [f"of {likeness.subject} {likeness.where}" for likeness in rest if likeness.kind != "curve"]:
        return f"{first.message} The residuals {listing(others, most=_MOST_OTHERS_NAMED)} are alike too."
    return first.message
