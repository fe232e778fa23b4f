"""A result's arrays with named dimensions, in the groups that ArviZ knows."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from chalkfit.arrays import BLOCK_VALUES, Floats
from chalkfit.binding import BoundModel
from chalkfit.binding.leaves import at_points
from chalkfit.binding.observations import Observations
from chalkfit.errors import OptionError
from chalkfit.expressions import Program
from chalkfit.language import Definition, Parameter
from chalkfit.results.frames import require_draws
from chalkfit.results.result import Result

if TYPE_CHECKING:
    from chalkfit.posterior.of_stan.posterior import StanPosterior

MOST_POINTWISE = 200_000_000  # draws times rows, which take 1.6 GB in each group
_SUFFIX_OF_A_PREDICTION = r"_?(rep|pred|ppc|sim|tilde|hat|new)$"
# Of the sampler's statistics that are not real numbers.
_TYPES = {"diverging": bool, "reached_max_treedepth": bool, "tree_depth": int, "n_steps": int}


@dataclass(frozen=True)
class Labelled:
    # By group and name: the dimensions, the values and the attributes, as xarray takes them.
    groups: dict[str, dict[str, tuple[tuple[str, ...], Any, dict[str, str]]]] = field(
        default_factory=lambda: defaultdict(dict)
    )
    coordinates: dict[str, Any] = field(default_factory=dict)

    def add(self, group: str, name: str, values: Any, dimensions: dict[str, Any], unit: str = "") -> None:
        """Values of a group other than the data begin with chains × draws."""
        own = {_safe(dimension): labels for dimension, labels in dimensions.items()}
        if not group.endswith("_data"):
            own = {"chain": range(values.shape[0]), "draw": range(values.shape[1])} | own
        self.coordinates.update(own)
        self.groups[group][_safe(name)] = tuple(own), values, {"units": unit} if unit else {}


def labelled(result: Result, pointwise: bool) -> Labelled:
    require_draws(result)
    found = Labelled()
    if result.bound:
        _add_parameters(found, result, result.bound)
        for seen in result.bound.observations:
            _add_data(found, result.bound, seen)
        if pointwise:
            _add_pointwise(found, result, result.bound)
    elif result.language == "stan":
        _add_program(found, result, pointwise)
    else:
        for name, values in result.draws.items():
            found.add("posterior", name, values, {})
    for name, values in result.sampler_statistics.items():
        found.add("sample_stats", name, values.astype(_TYPES.get(name, float)), {})
    return found


def _safe(name: str) -> str:
    """ArviZ keeps some names for itself, and a slash would make a path in its tree."""
    return f"{name}_" if name in ("chain", "draw", "sample") else name.replace("/", "∕")


def _shape(result: Result) -> tuple[int, ...]:
    """Chains × draws."""
    return next(iter(result.draws.values())).shape


def _levels(bound: BoundModel, item: Parameter | Definition) -> dict[str, list[str]]:
    """Several columns share one dimension, as only some of their combinations may occur."""
    return {", ".join(item.index): [", ".join(key) for key in bound.layout.levels[item.index]]} if item.index else {}


def _add_parameters(found: Labelled, result: Result, bound: BoundModel) -> None:
    for item in bound.model.reported:
        values = np.stack([result.draws[label] for label in bound.layout.labels(item)], axis=-1)
        found.add("posterior", item.name, values if item.index else values[..., 0], _levels(bound, item), item.unit)
    parameters = result.parameter_draws()
    priors = bound.log_priors(parameters)
    if not bound.jeffreys.is_constant:
        joint = Program([bound.jeffreys]).run(at_points(parameters))[0]
        priors["Jeffreys()"] = np.broadcast_to(joint, (len(parameters), 1))
    for name, values in priors.items():
        found.add("log_prior", name, values.reshape(_shape(result)), {})


def _row_dimension(bound: BoundModel, seen: Observations) -> dict[str, Any]:
    """The file's numbers, unless stacking has made them repeat."""
    numbers = bound.table.row_numbers
    is_distinct = len(np.unique(numbers)) == len(numbers)
    return {f"{seen.name}_row": numbers[seen.rows] if is_distinct else seen.rows + 1}


def _add_data(found: Labelled, bound: BoundModel, seen: Observations) -> None:
    """One response, and the columns that its likelihood uses."""
    rows = _row_dimension(bound, seen)
    unit = seen.likelihood.unit
    if seen.likelihood.ends:
        # ArviZ would take an end for a measurement.
        found.add("observed_data", seen.name, np.where(seen.sides == 0, seen.values, np.nan), rows, unit)
        lowest = seen.lows + (seen.distribution.is_discrete & (seen.sides != 0))
        found.add("constant_data", f"{seen.name}_lower", lowest, rows, unit)
        found.add("constant_data", f"{seen.name}_upper", seen.highs, rows, unit)
    else:
        found.add("observed_data", seen.name, seen.values, rows, unit)
        if seen.sides.any():
            found.add("constant_data", f"{seen.name}_censored", seen.sides, rows)
    response = bound.model.columns_in(seen.likelihood.response)
    indices = {name for index in bound.layout.levels for name in index}
    for name in bound.model.columns_in(*seen.likelihood.expressions):
        if name in response:
            continue
        column = seen.columns[name]
        cells = column.measurements()[0] if column.is_numeric and name not in indices else column.labels()
        label = name if len(bound.observations) == 1 else f"{seen.name}_{name}"
        if label in indices or label in rows:
            label += "_of_row"  # It names a dimension too, and xarray wants one meaning for a name.
        found.add("constant_data", label, cells[seen.rows], rows)


def _add_pointwise(found: Labelled, result: Result, bound: BoundModel) -> None:
    """The log likelihood and a replicate, for each draw and row."""
    size = _require_room(result, sum(map(len, bound.observations)))
    parameters = result.parameter_draws()
    parts = np.array_split(parameters, min(len(parameters), size // BLOCK_VALUES + 1))
    log_likelihoods = [bound.pointwise_log_likelihood(part, given_others=True) for part in parts]
    rng = np.random.default_rng(result.seed)
    for seen in bound.observations:
        pieces = {
            "log_likelihood": [part.pop(seen.name) for part in log_likelihoods],
            "posterior_predictive": [bound.replicate(seen, part, rng) for part in parts],
        }
        for group, values in pieces.items():
            found.add(
                group, seen.name, np.concatenate(values).reshape(*_shape(result), -1), _row_dimension(bound, seen)
            )


def _add_program(found: Labelled, result: Result, pointwise: bool) -> None:
    """Runs the program on the draws again, for the long and the random quantities that a fit does not keep."""
    from chalkfit.posterior.of_stan.data import StanData
    from chalkfit.posterior.of_stan.posterior import StanPosterior
    from chalkfit.posterior.of_stan.text import read_program

    program = read_program(result.source_text)
    posterior = StanPosterior(program, StanData("the saved data", dict(result.stan_data)))
    data = {name: np.asarray(value, float) for name, value in result.stan_data.items()}
    observed = [name for name in data if name in program.modelled]
    for name, values in data.items():
        group = "observed_data" if name in observed else "constant_data"
        found.add(group, name, values, _numbered_dimensions(name, values.shape))

    for name, values in _outputs(posterior, result, pointwise).items():
        shape = values.shape[2:]
        group, label = "posterior", name
        # ArviZ pairs a likelihood and a prediction with their data by name.
        alike = [other for other in observed if data[other].shape == shape]
        if name == "log_lik":
            group = "log_likelihood"
            label = alike[0] if len(alike) == 1 else name
        elif name in posterior.readout.generated.random_names:
            group = "posterior_predictive"
            stem = re.sub(_SUFFIX_OF_A_PREDICTION, "", name)
            label = stem if stem in alike and stem not in found.groups[group] else name
        found.add(group, label, values, _numbered_dimensions(label, shape))


def _numbered_dimensions(name: str, shape: tuple[int, ...]) -> dict[str, range]:
    """Stan counts from 1."""
    return {f"{name}_dim_{n}": range(1, size + 1) for n, size in enumerate(shape)}


def _outputs(posterior: "StanPosterior", result: Result, pointwise: bool) -> dict[str, Floats]:
    """Each variable that the program puts out, as chains × draws × its own shape."""
    readout = posterior.readout
    columns = {name: own for name, own in readout.outputs.items() if pointwise or name not in readout.unreported}
    wanted = np.concatenate([own.ravel() for own in columns.values()])
    _require_room(result, len(wanted))
    parameters = np.stack([result.draws[name].ravel() for name in readout.names[: posterior.dimension]], axis=1)
    output = readout.output(readout.free(parameters), wanted, result.seed)
    ends = np.cumsum([own.size for own in columns.values()])
    parts = np.split(output, ends[:-1], axis=1)
    return {
        name: part.reshape(*_shape(result), *own.shape)
        for (name, own), part in zip(columns.items(), parts, strict=True)
    }


def _require_room(result: Result, per_draw: int) -> int:
    """Returns the number of values in all."""
    if (size := per_draw * int(np.prod(_shape(result)))) > MOST_POINTWISE:
        raise OptionError(
            f"A value for each draw and row makes {size:,}, and the limit is {MOST_POINTWISE:,}. "
            "Leave them out with to_arviz(pointwise=False)."
        )
    return size
