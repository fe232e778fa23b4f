"""The posterior of a user's Stan program.

stanli's density always includes the Jacobian. But the program without its model block has no other term, so the
difference of the two is the density as written, exactly and for every kind of constraint.
"""

from dataclasses import replace

import numpy as np

from chalkfit import capacity, progress
from chalkfit.arrays import Floats
from chalkfit.backends.stan.runtime import Evaluator, Nuts
from chalkfit.errors import ModelError, listing
from chalkfit.posterior.base import Posterior
from chalkfit.posterior.density import Slope
from chalkfit.posterior.differences import Differences, turned_downward
from chalkfit.posterior.of_stan.data import StanData, explained
from chalkfit.posterior.of_stan.guide import StanGuide
from chalkfit.posterior.of_stan.messages import in_plain_words
from chalkfit.posterior.of_stan.readout import StanReadout
from chalkfit.posterior.of_stan.text import StanProgram
from chalkfit.posterior.structure import Structure

# Parameters. A curvature takes two gradients for each.
MOST_FOR_A_CURVATURE = 30
_SOLVERS = r"(?:integrate_)?ode\w*|dae\w*|solve_(?:newton|powell)\w*|algebra_solver\w*|integrate_1d"
_KINKS = r"f?abs|fmin|fmax|(?:skew_)?double_exponential\w*"
_POINTS_PER_REPORT = 5_000
# Roughly, in rows of a model: a call into Stan, each of its rows and parameters, and the factor for a solver.
_COST_OF_A_CALL, _COST_OF_AN_ELEMENT, _COST_OF_A_SOLVER = 100, 3, 10
# In standard deviations. A solver's adaptive steps make the gradient a little rough.
_DIFFERENCE_STEP, _DIFFERENCE_STEP_WITH_A_SOLVER = 1e-4, 0.02


class StanPosterior(Posterior):
    readout: StanReadout
    guide: StanGuide

    def __init__(self, program: StanProgram, data: StanData) -> None:
        self.program, self.data = program, data
        self._whole = self._compile("generated quantities")
        self._require_fittable()
        self._bare = self._compile("transformed parameters", "model", "generated quantities")
        self.has_solver = program.calls(_SOLVERS)
        self.readout = StanReadout(program, data, self._whole, self._bare)
        self.guide = StanGuide(program, self._whole, self.readout, self.has_solver)
        self.structure = self._structure()
        self._differences = Differences(self.structure.sides, is_coarse=not self.structure.is_smooth)

    @property
    def is_hierarchical(self) -> bool:
        """Whether several parameters share a prior that itself has parameters."""
        priors, outputs = self.program.modelled, set(self.readout.outputs)
        return any(v.columns.size > 1 and priors.get(v.declared.name, set()) & outputs for v in self.readout.variables)

    def log_density(self, points: Floats, jacobian: bool = True) -> Floats:
        values = []
        for first in range(0, len(points), _POINTS_PER_REPORT):
            if first:
                progress.report(f"Evaluating {len(points):,} points", first / len(points))
            values.append(self._evaluate(points[first : first + _POINTS_PER_REPORT], jacobian)[0])
        return np.concatenate([np.empty(0), *values])

    def log_prior(self, points: Floats) -> Floats:
        return self._bare.density(points).values

    def gradient(self, points: Floats, jacobian: bool = True) -> Floats:
        return self._evaluate(points, jacobian)[1]

    def slope(self, points: Floats, jacobian: bool = True) -> Slope:
        found = [self._differences.of_gradient(lambda near: self.gradient(near, jacobian), point) for point in points]
        gradients = np.array([gradient for gradient, _ in found])
        return Slope(gradients, np.array([turned_downward(curvature) for _, curvature in found]))

    def nuts(self) -> Nuts:
        return Nuts(self._whole.model, self.readout.points_of, evaluator=lambda: self._whole)

    def _evaluate(self, points: Floats, jacobian: bool) -> tuple[Floats, Floats]:
        values, gradients, messages = self._whole.density(points)
        self.guide.errors.record(points, messages)
        if jacobian:
            return values, gradients
        volumes, slopes, _ = self._bare.density(points)
        with np.errstate(invalid="ignore"):
            return np.where(np.isfinite(volumes), values - volumes, -np.inf), gradients - slopes

    def _structure(self) -> Structure:
        """What the program's text shows."""
        variables, sides = self.readout.variables, self.readout.sides
        lengths = [len(variable.elements) for variable in variables]
        priors, scales = self.program.modelled, self.program.normal_scales(self.data.values)
        is_flat = np.repeat([not (v.is_compact or v.declared.name in priors) for v in variables], lengths)
        # In a large program, following each flat prior would take too long. Its chains drift, and fail their check.
        is_flat &= len(sides) <= MOST_FOR_A_CURVATURE
        is_scale = [v.declared.name in scales and v.declared.bounds == {"lower": "0"} for v in variables]
        is_noise = np.repeat(is_scale, lengths)

        rows = max((np.size(value) for value in self.data.values.values()), default=0)
        cost = _COST_OF_A_CALL + _COST_OF_AN_ELEMENT * (rows + len(sides))
        return replace(
            Structure.opaque(sides, is_flat, cost * _COST_OF_A_SOLVER if self.has_solver else cost),
            is_noise=is_noise,
            is_scatter=is_noise,
            is_smooth=not self.program.calls(_KINKS),
            difference_step=_DIFFERENCE_STEP_WITH_A_SOLVER if self.has_solver else _DIFFERENCE_STEP,
        )

    def _compile(self, *left_out: str) -> Evaluator:
        try:
            return Evaluator(self.program.without(*left_out), self.data.values)
        except RuntimeError as error:
            said = in_plain_words(str(error), self.program)
            if "unsupported" in str(error):
                said += ". The Stan runtime in chalkfit lacks this. Write it another way."
            raise explained(str(error), self.program, self.data) or ModelError(f"{self.program.name}: {said}") from None

    def _require_fittable(self) -> None:
        name, size = self.program.name, self._whole.dimension
        if not size:
            raise ModelError(f"{name} has no parameters, so there is nothing to estimate. Add a parameters block.")
        if size > capacity.PARAMETERS:
            raise ModelError(f"{name} has {size:,} parameters, and the limit is {capacity.PARAMETERS:,}.")
        if "_rng" in self.program.blocks.get("transformed data", "") and self._whole.draws_its_data:
            raise ModelError(
                f"{name} draws random numbers in its transformed data, so each run would have another posterior. "
                "Draw them beforehand, and pass them as data."
            )
        if units := [d.name for d in self.program.declarations("parameters") if d.kind == "unit_vector"]:
            raise ModelError(
                f"{name}: chalkfit cannot fit the unit_vector {listing(units)}, as its values do not fix Stan's "
                "coordinates. Declare a vector with a std_normal() prior, and divide it by its norm2."
            )
