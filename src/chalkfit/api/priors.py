"""`chalkfit.priors` and `chalkfit.suggest`."""

from __future__ import annotations

import math
from dataclasses import asdict, dataclass, replace
from typing import TYPE_CHECKING, Any

from chalkfit.api.data import check_data_options, read_for_fitting
from chalkfit.api.inputs import DataLike, Markers, ModelLike, check_level, check_seed, read_model
from chalkfit.api.outputs import PathLike, check_folder
from chalkfit.api.shown import Shown
from chalkfit.binding import bind
from chalkfit.distributions.suggestions import Suggestion, suggest_priors
from chalkfit.errors import ModelError
from chalkfit.language import require_fittable
from chalkfit.prior_review.result import PriorsResult
from chalkfit.prior_review.summary import examine_priors
from chalkfit.report.contents import PRIORS
from chalkfit.results import strict
from chalkfit.settings import LEVEL, SEED

if TYPE_CHECKING:
    from rich.console import RenderableType


@dataclass(frozen=True, repr=False)
class Priors(Shown, PriorsResult):
    """What the priors say. Printing it gives the terminal's table."""

    def __rich__(self) -> RenderableType:
        from chalkfit.display.priors import render_priors

        return render_priors(self)


class Suggestions(Shown, tuple[Suggestion, ...]):
    """Priors that say what is known, best first."""

    def to_dict(self) -> dict[str, Any]:
        return strict({"suggestions": [asdict(suggestion) for suggestion in self]})

    def __rich__(self) -> RenderableType:
        from chalkfit.display.priors import render_suggestions

        return render_suggestions(self)


def priors(
    model: ModelLike,
    data: DataLike = None,
    *,
    where: str | None = None,
    missing: Markers = (),
    sheet: str | None = None,
    level: float = LEVEL,
    seed: int = SEED,
    out: PathLike | None = None,
    pdf: bool = False,
) -> Priors:
    """Show what each prior says and, with data, what the model expects before fitting.

    `out` is a folder for a report with figures (with `pdf`, as PDF too). The other options are those of `fit`.
    """
    check_level(level)
    check_seed(seed)
    parsed = read_model(model)
    check_data_options(data, where, missing, sheet)
    if data is not None:
        require_fittable(parsed)
    elif not parsed.parameters:
        raise ModelError(f"{parsed.source.name} has no priors. Add one, such as: size ~ LogNormal(5 to 90)")
    check_folder(out, PRIORS, pdf)
    bound = None
    notes: list[str] = []
    if data is not None:
        table, notes = read_for_fitting(parsed, data, where, missing, sheet)
        bound = bind(parsed, table)
        bound.jeffreys  # noqa: B018  A Jeffreys prior that a fit would refuse is refused here too.
    found = examine_priors(parsed, bound, level, int(seed))
    result = Priors(**vars(replace(found, notes=(*notes, *found.notes))))
    if out is not None:
        from chalkfit.report import write_priors

        write_priors(result, out, pdf=pdf)
    return result


def suggest(
    low: float,
    high: float,
    *,
    typical: float | None = None,
    min: float | None = None,
    max: float | None = None,
    name: str = "x",
) -> Suggestions:
    """Priors for a quantity that is plausibly from `low` to `high`, and cannot be below `min` or above `max`."""
    lower, upper = -math.inf if min is None else min, math.inf if max is None else max
    return Suggestions(suggest_priors(low, high, typical=typical, lower_bound=lower, upper_bound=upper, name=name))
