"""The posterior of a user's Stan program.

stanli's density always includes the Jacobian. But the program without its model block has no other term, so the
difference of the two is the density as written, exactly and for every kind of constraint.
"""

from __future__ import annotations

from functools import cached_property

import numpy as np

from chalkfit import limits, progress
from chalkfit.arrays import Bools, Floats, Ints
from chalkfit.backends.stan.runtime import Evaluator, Nuts
from chalkfit.binding import Quantity
from chalkfit.errors import ChalkfitError, ModelError, listing
from chalkfit.posterior.base import Posterior, Slope
from chalkfit.posterior.differences import Differences, turned_downward
from chalkfit.posterior.of_stan.data import StanData, explained
from chalkfit.posterior.of_stan.generated import GeneratedQuantities
from chalkfit.posterior.of_stan.messages import Complaint, complaint_about, in_plain_words, is_fault
from chalkfit.posterior.of_stan.text import StanProgram
from chalkfit.posterior.of_stan.variables import Variable, variables_in
from chalkfit.transforms.box import Box

# A curvature takes two gradients for each parameter.
MOST_FOR_A_SEARCH = 30
_SOLVERS = r"(?:integrate_)?ode\w*|dae\w*|solve_(?:newton|powell)\w*|algebra_solver\w*|integrate_1d"
_KINKS = r"f?abs|fmin|fmax|(?:skew_)?double_exponential\w*"
# Elements of an array that is reported: whatever its shape, and if it is not as long as a column of the data.
_FEW, _MANY = 10, 100
_POINTS_PER_REPORT = 5_000


class StanPosterior(Posterior):
    def __init__(self, program: StanProgram, data: StanData) -> None:
        self.program, self.data = program, data
        self._density = self._compile("generated quantities")
        self._require_fittable()
        self._jacobian = self._compile("transformed parameters", "model", "generated quantities")
        self.generated = GeneratedQuantities(program, data)
        self.columns = self._density.columns + self.generated.columns
        self.outputs = variables_in(self.columns)
        # The first error in the program that was met, however implausible its point.
        self.first_fault: Complaint | None = None
        declared = program.declarations("parameters")
        self.variables = [Variable(d, self.outputs[d.name]) for d in declared if d.name in self.outputs]
        self.sides = np.array([side for variable in self.variables for side in variable.sides], np.intp)
        self._own = np.array([v.columns[element] for v in self.variables for element in v.elements], np.intp)
        self._followers = np.array([n for variable in self.variables for n in variable.followers], np.intp)
        self._box = self._fixed_bounds()

        self.has_solver = program.calls(_SOLVERS)
        self.is_smooth = not program.calls(_KINKS)
        self._differences = Differences(self.sides, is_coarse=not self.is_smooth)
        size = max((np.size(value) for value in data.values.values()), default=0)
        self.cost = (100 + 3 * size + 3 * self.dimension) * (10 if self.has_solver else 1)
        # A solver's adaptive steps make the gradient a little rough.
        self.difference_step = 0.02 if self.has_solver else 1e-4

        reported, self.unreported = self._choose_reported()
        self._derived = np.array([n for name in reported for n in np.sort(self.outputs[name], axis=None)], np.intp)
        ranges = (
            zip(self._box.lower, self._box.upper, strict=True) if self._box else [(-np.inf, np.inf)] * len(self._own)
        )
        self.quantities = (
            *(Quantity(self.columns[n], range=ends) for n, ends in zip(self._own, ranges, strict=True)),
            *(Quantity(self.columns[n], is_derived=True) for n in (*self._followers, *self._derived)),
        )

    @property
    def is_hierarchical(self) -> bool:
        """Whether several parameters share a prior that itself has parameters."""
        priors = self.program.modelled
        return any(v.columns.size > 1 and priors.get(v.declared.name, set()) & {*self.outputs} for v in self.variables)

    @cached_property
    def has_improper_prior(self) -> Bools:
        """In a large program, following each would take too long. Its chains then drift, and fail their check."""
        priors = self.program.modelled
        is_flat = [not (v.is_compact or v.declared.name in priors) for v in self.variables for _ in v.elements]
        return np.array(is_flat) & (self.dimension <= MOST_FOR_A_SEARCH)

    @cached_property
    def is_noise(self) -> Bools:
        scales = self.program.normal_scales(self.data.values)
        is_scale = [v.declared.name in scales and v.declared.limits == {"lower": "0"} for v in self.variables]
        return np.repeat(is_scale, [len(variable.elements) for variable in self.variables])

    def log_density(self, points: Floats, jacobian: bool = True) -> Floats:
        values = []
        for first in range(0, len(points), _POINTS_PER_REPORT):
            if first:
                progress.report(f"Evaluating {len(points):,} points", first / len(points))
            values.append(self._evaluate(points[first : first + _POINTS_PER_REPORT], jacobian)[0])
        return np.concatenate([np.empty(0), *values])

    def gradient(self, points: Floats, jacobian: bool = True) -> Floats:
        return self._evaluate(points, jacobian)[1]

    def slope(self, points: Floats, jacobian: bool = True) -> Slope:
        found = [self._differences.of_gradient(lambda near: self.gradient(near, jacobian), point) for point in points]
        return Slope(np.array([g for g, _ in found]), np.array([turned_downward(c) for _, c in found]))

    def values(self, points: Floats) -> Floats:
        if self._box:
            parts = [self._box.parameters(points)]
        else:
            parts = [self._jacobian.output(points, np.concatenate([self._own, self._followers])).values]
        return np.hstack([*parts, self.output(points, self._derived)])

    def output(self, points: Floats, wanted: Ints, seed: int = 0) -> Floats:
        """The `wanted` of the `columns` at each point. `seed` is for the random ones."""
        values, first_generated = np.empty((len(points), len(wanted))), len(self._density.columns)
        is_generated = wanted >= first_generated
        if not is_generated.all():
            values[:, ~is_generated] = self._density.output(points, wanted[~is_generated]).values
        values[:, is_generated] = self.generated.values(points, wanted[is_generated] - first_generated, seed)
        return values

    def free(self, parameters: Floats) -> Floats:
        if self._box:
            return self._box.free(parameters)
        parts = np.split(parameters, np.cumsum([len(variable.elements) for variable in self.variables])[:-1], axis=1)
        elements = [variable.completed(part) for variable, part in zip(self.variables, parts, strict=True)]
        points = self._jacobian.unconstrain(np.hstack(elements))
        return np.nan_to_num(points, nan=np.nan, posinf=36.0, neginf=-700.0)

    def starts(self, rng: np.random.Generator, count: int) -> Floats:
        """Stan's own range, and wider ones, except where a stiff equation would make them slow."""
        points = rng.uniform(-2, 2, (count, self.dimension))
        reach = rng.uniform(0, 0.5 if self.has_solver else 1, points.shape) * (rng.random((count, 1)) < 0.6)
        points *= np.where(self.sides == 1, 1 + 4 * reach, np.where(self.sides == 0, 1000**reach, 1))
        points[0] = 0.01  # A unit vector has no direction at zero.
        return points

    def nuts(self) -> Nuts:
        return Nuts(self._density.model, lambda output: self.free(output[:, self._own]))

    def on_edge(self, point: Floats) -> str | None:
        """The name of a variable that presses against a constraint on several elements at once."""
        output = self._jacobian.output(point[None]).values[0]
        return next((variable.declared.name for variable in self.variables if variable.is_on_edge(output)), None)

    def complaints(self, points: Floats) -> dict[int, Complaint]:
        """By the number of each point at which Stan cannot compute the density."""
        messages = self._density.density(points).messages
        return {n: complaint_about(points[n], message, self.program) for n, message in messages.items()}

    def fault_error(self, fault: Complaint) -> ModelError:
        return ModelError(
            f"{self.program.name} has an error at {self.describe(fault.point)}. Stan says: {fault.text}. "
            "Correct the program. If such values are impossible, declare bounds that rule them out."
        )

    def why_zero(self, point: Floats) -> ChalkfitError:
        if self.first_fault:
            return self.fault_error(self.first_fault)
        complaint = self.complaints(point[None]).get(0)
        reason = f" Stan says: {complaint.text}." if complaint else ""
        return ModelError(
            f"{self.program.name}: Stan rejects every point that was tried, such as {self.describe(point)}.{reason} "
            "Check that each distribution allows the data, and declare the bounds of each parameter, "
            "as in real<lower=0> sigma."
        )

    def _evaluate(self, points: Floats, jacobian: bool) -> tuple[Floats, Floats]:
        values, gradients, messages = self._density.density(points)
        if not self.first_fault:
            faults = (complaint_about(points[n], said, self.program) for n, said in messages.items() if is_fault(said))
            self.first_fault = next(faults, None)
        if jacobian:
            return values, gradients
        volumes, slopes, _ = self._jacobian.density(points)
        with np.errstate(invalid="ignore"):
            return np.where(np.isfinite(volumes), values - volumes, -np.inf), gradients - slopes

    def _compile(self, *left_out: str) -> Evaluator:
        try:
            return Evaluator(self.program.without(*left_out), self.data.values)
        except RuntimeError as error:
            said = in_plain_words(str(error), self.program)
            if "unsupported" in str(error):
                said += ". The Stan runtime in chalkfit lacks this. Write it another way."
            raise explained(str(error), self.program, self.data) or ModelError(f"{self.program.name}: {said}") from None

    def _require_fittable(self) -> None:
        name, size = self.program.name, self._density.dimension
        if not size:
            raise ModelError(f"{name} has no parameters, so there is nothing to estimate. Add a parameters block.")
        if size > limits.PARAMETERS:
            raise ModelError(f"{name} has {size:,} parameters, and the limit is {limits.PARAMETERS:,}.")
        if "_rng" in self.program.blocks.get("transformed data", "") and self._density.draws_its_data:
            raise ModelError(
                f"{name} draws random numbers in its transformed data, so each run would have another posterior. "
                "Draw them beforehand, and pass them as data."
            )
        if units := [d.name for d in self.program.declarations("parameters") if d.kind == "unit_vector"]:
            raise ModelError(
                f"{name}: chalkfit cannot fit the unit_vector {listing(units)}, as its values do not fix Stan's "
                "coordinates. Declare a vector with a std_normal() prior, and divide it by its norm2."
            )

    def _fixed_bounds(self) -> Box | None:
        """The bounds, if NumPy can stand in for Stan's map onto the parameters. It is much quicker on a grid."""
        if any(v.declared.kind not in ("real", "vector", "row_vector", "matrix") for v in self.variables):
            return None
        probes = np.array([np.where(self.sides > 0, -800, 0), 0 * self.sides, np.where(self.sides == 2, 800, 0)])
        near, middle, far = self._jacobian.output(probes, self._own).values
        is_lower = (self.sides > 0) & (middle > near)
        upper = np.where(self.sides == 2, far, np.where((self.sides == 1) & ~is_lower, near, np.inf))
        box = Box(np.where(is_lower, near, -np.inf), upper)
        points = np.random.default_rng(0).uniform(-3, 3, (8, self.dimension))
        in_stan = self._jacobian.output(points, self._own).values
        agrees = np.allclose(box.parameters(points), in_stan, rtol=1e-12, atol=0)
        return box if agrees and (box.sides == self.sides).all() else None

    def _choose_reported(self) -> tuple[list[str], list[str]]:
        """Of the transformed parameters and generated quantities: those to report, and the random or long ones."""
        own = {variable.declared.name for variable in self.variables}
        lengths = {len(value) for value in self.data.values.values() if isinstance(value, list)}
        sizes = {variable.columns.size for variable in self.variables}

        def is_short(columns: Ints) -> bool:
            is_per_row = bool(lengths & set(columns.shape))
            return columns.size in sizes or columns.size <= (_FEW if is_per_row else _MANY)

        others = [name for name in self.outputs if name not in own]
        left_out = {"log_lik", *self.generated.random_names}
        kept = [name for name in others if name not in left_out and is_short(self.outputs[name])]
        return kept, [name for name in others if name not in kept]
