"""What is known before an experiment: a model's priors, or the posterior of a fit."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from chalkfit.arrays import Floats
from chalkfit.binding import BoundModel
from chalkfit.binding.prior import draw_prior
from chalkfit.binding.quantity import base_name
from chalkfit.language import Model
from chalkfit.prediction.curves import sampled_model
from chalkfit.results import Result
from chalkfit.simulation.blueprint import Blueprint
from chalkfit.simulation.cells import Cells, cells_in
from chalkfit.simulation.values import draw_the_rest


@dataclass(frozen=True)
class Knowledge:
    model: Model
    fit: Result | None = None

    @classmethod
    def of(cls, source: Result | Model) -> "Knowledge":
        """Raises for a fit without draws, or without a model in chalkfit's language."""
        return cls(source) if isinstance(source, Model) else cls(sampled_model(source, "The fit").model, source)

    @property
    def pilot(self) -> BoundModel | None:
        """The model with the rows that were fitted."""
        return self.fit.bound if self.fit else None

    @cached_property
    def fitted(self) -> Blueprint | None:
        """The pilot's rows that were fitted, and its doses."""
        return Blueprint.of_fitted(self.pilot) if self.pilot else None

    @cached_property
    def pilot_cells(self) -> Cells:
        """Of its whole table, with the rows that were dropped."""
        return cells_in(self.pilot.layout.columns) if self.pilot else {}

    @property
    def cautions(self) -> list[str]:
        """A sentence, if the fit is not to be trusted."""
        is_failed = self.fit and self.fit.status == "fail"
        return ["The fit failed its checks, so the true values may not follow its posterior."] if is_failed else []

    def draw(self, bound: BoundModel, rng: np.random.Generator, count: int, anew: Collection[str] = ()) -> Floats:
        """Values of the parameters of `bound`. Levels that the fit lacks come from their priors, as do those `anew`."""
        if not self.fit:
            return draw_prior(bound, rng, count)
        remedy = "The fit has no value for a level of these rows. Leave them out, or fit again with a proper prior."
        return draw_the_rest(bound, self.from_fit(bound, rng, count, anew), rng, remedy)

    def from_fit(self, bound: BoundModel, rng: np.random.Generator, count: int, anew: Collection[str]) -> Floats:
        """As `draw`, but with NaN for whatever does not come from a posterior."""
        found = np.full((count, bound.layout.dimension), np.nan)
        if not self.fit:
            return found
        draws = self.fit.draws
        chosen = np.resize(rng.permutation(next(iter(draws.values())).size), count)
        for n, name in enumerate(bound.parameter_names):
            if name in draws and base_name(name) not in anew:
                found[:, n] = draws[name].ravel()[chosen]
        return found
