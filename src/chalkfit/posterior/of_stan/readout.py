"""A Stan program's parameters, transformed parameters and generated quantities at points."""

import numpy as np

from chalkfit.arrays import Floats, Ints
from chalkfit.backends.stan.runtime import Evaluator
from chalkfit.binding import Quantity
from chalkfit.posterior.of_stan.data import StanData
from chalkfit.posterior.of_stan.generated import GeneratedQuantities
from chalkfit.posterior.of_stan.text import StanProgram
from chalkfit.posterior.of_stan.variables import Variable, variables_in
from chalkfit.posterior.readout import Readout
from chalkfit.transforms.box import Box, off_the_bounds

# Elements of an array that is reported: whatever its shape, and if it is not as long as a column of the data.
_FEW, _MANY = 10, 100
# A coordinate whose exponential overflows, so that its parameter is the bound itself.
_AT_THE_BOUND = 800
# NumPy's map must match Stan's at so many points, within so far of 0, to rounding.
_POINTS_COMPARED, _REACH_COMPARED, _ROUNDING = 8, 3, 1e-12


class StanReadout(Readout):
    def __init__(self, program: StanProgram, data: StanData, whole: Evaluator, bare: Evaluator) -> None:
        """`whole` is the program without its generated quantities, and `bare` has only its parameters."""
        self._whole, self._bare = whole, bare
        self.generated = GeneratedQuantities(program, data)
        columns = whole.columns + self.generated.columns
        # For each variable, an array of its shape with the numbers of its columns.
        self.outputs = variables_in(columns)
        declared = program.declarations("parameters")
        self.variables = [Variable(d, self.outputs[d.name]) for d in declared if d.name in self.outputs]
        self.sides = np.array([side for variable in self.variables for side in variable.sides], np.intp)
        self._own = np.array([v.columns[element] for v in self.variables for element in v.elements], np.intp)
        self._followers = np.array([n for variable in self.variables for n in variable.followers], np.intp)
        self._box = self._fixed_bounds()

        reported, self.unreported = self._choose_reported(data)
        self._derived = np.array([n for name in reported for n in np.sort(self.outputs[name], axis=None)], np.intp)
        ranges = [(-np.inf, np.inf)] * len(self._own)
        if self._box:
            ranges = list(zip(self._box.lower, self._box.upper, strict=True))
        parameters = [Quantity(columns[n], range=ends) for n, ends in zip(self._own, ranges, strict=True)]
        derived = [Quantity(columns[n], is_derived=True) for n in (*self._followers, *self._derived)]
        super().__init__(parameters + derived)

    def values(self, points: Floats) -> Floats:
        if self._box:
            parameters = self._box.parameters(points)
        else:
            parameters = self._bare.output(points, np.concatenate([self._own, self._followers])).values
        return np.hstack([parameters, self.output(points, self._derived)])

    def output(self, points: Floats, wanted: Ints, seed: int = 0) -> Floats:
        """The columns `wanted` at each point. `seed` is for the random ones."""
        values = np.empty((len(points), len(wanted)))
        first_generated = len(self._whole.columns)
        is_generated = wanted >= first_generated
        if not is_generated.all():
            values[:, ~is_generated] = self._whole.output(points, wanted[~is_generated]).values
        values[:, is_generated] = self.generated.values(points, wanted[is_generated] - first_generated, seed)
        return values

    def free(self, parameters: Floats) -> Floats:
        if self._box:
            return self._box.free(parameters)
        ends = np.cumsum([len(variable.elements) for variable in self.variables])
        parts = np.split(parameters, ends[:-1], axis=1)
        elements = [variable.completed(part) for variable, part in zip(self.variables, parts, strict=True)]
        return off_the_bounds(self._bare.unconstrain(np.hstack(elements)))

    def points_of(self, output: Floats) -> Floats:
        """From rows of the sampler's output."""
        return self.free(output[:, self._own])

    def on_edge(self, point: Floats) -> str | None:
        """The name of a variable that presses against a constraint on several elements at once."""
        output = self._bare.output(point[None]).values[0]
        return next((variable.declared.name for variable in self.variables if variable.is_on_edge(output)), None)

    def _fixed_bounds(self) -> Box | None:
        """The bounds, if NumPy can stand in for Stan's map onto the parameters. It is much quicker on a grid."""
        if any(v.declared.kind not in ("real", "vector", "row_vector", "matrix") for v in self.variables):
            return None
        sides = self.sides
        probes = np.array([np.where(sides > 0, -_AT_THE_BOUND, 0), 0 * sides, np.where(sides == 2, _AT_THE_BOUND, 0)])
        near, middle, far = self._bare.output(probes, self._own).values
        is_lower = (sides > 0) & (middle > near)
        upper = np.where(sides == 2, far, np.where((sides == 1) & ~is_lower, near, np.inf))
        box = Box(np.where(is_lower, near, -np.inf), upper)

        points = np.random.default_rng(0).uniform(-_REACH_COMPARED, _REACH_COMPARED, (_POINTS_COMPARED, len(sides)))
        in_stan = self._bare.output(points, self._own).values
        agrees = np.allclose(box.parameters(points), in_stan, rtol=_ROUNDING, atol=0)
        return box if agrees and (box.sides == sides).all() else None

    def _choose_reported(self, data: StanData) -> tuple[list[str], list[str]]:
        """Of the transformed parameters and generated quantities: those to report, and the random or long ones."""
        own = {variable.declared.name for variable in self.variables}
        lengths = {len(value) for value in data.values.values() if isinstance(value, list)}
        sizes = {variable.columns.size for variable in self.variables}

        def is_short(columns: Ints) -> bool:
            is_per_row = bool(lengths & set(columns.shape))
            return columns.size in sizes or columns.size <= (_FEW if is_per_row else _MANY)

        others = [name for name in self.outputs if name not in own]
        left_out = {"log_lik", *self.generated.random_names}
        kept = [name for name in others if name not in left_out and is_short(self.outputs[name])]
        return kept, [name for name in others if name not in kept]
