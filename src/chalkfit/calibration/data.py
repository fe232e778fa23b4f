"""The numbered data sets of a calibration. Each depends only on the seed and its number."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from chalkfit.binding import BoundModel
from chalkfit.binding.hidden import without_hidden
from chalkfit.binding.prior import draw_prior
from chalkfit.binding.roles import level_columns
from chalkfit.errors import OptionError
from chalkfit.language import Model
from chalkfit.simulation.cells import by_header
from chalkfit.simulation.design import SimulationDesign
from chalkfit.simulation.experiment import Experiment
from chalkfit.simulation.summaries import not_known_in_advance
from chalkfit.tables import Table, csv_text, table_of
from chalkfit.tables.spelling import header_key

_PRIOR_DRAWS = 4000  # The width of a Normal's central 50% is then good to 2%.
_MOST_TRUE_VALUES_NOTED = 100  # in a file's comment line, which a large hierarchy would swamp


class DataSet(NamedTuple):
    truth: dict[str, float]
    columns: dict[str, NDArray[Any]]  # by header
    seed: int  # for its fit

    @property
    def table(self) -> Table:
        return table_of(self.columns)

    def to_csv(self, problem: str) -> str:
        noted = list(self.truth.items())[:_MOST_TRUE_VALUES_NOTED]
        values = ", ".join(f"{name} = {value:.10g}" for name, value in noted)
        comments = [f"Simulated, not measured. Fit it with --seed {self.seed}.", f"True values: {values}"]
        return csv_text(self.columns, [*comments, " ".join(problem.split())])


@dataclass(frozen=True)
class Simulator:
    experiment: Experiment
    fitted: Model  # which may be another than the design's
    seed: int

    @property
    def design(self) -> SimulationDesign:
        return self.experiment.design

    def __post_init__(self) -> None:
        source = self.design.bound.model
        # A prior that follows the measurements is not the one that the true values would come from.
        for span in self.design.of_simulated:
            raise not_known_in_advance(source, span)
        simulated = {header_key(source.columns[response.column].header) for response in self.design.responses}
        for likelihood in self.fitted.likelihoods:
            headers = [self.fitted.columns[name].header for name in self.fitted.columns_in(likelihood.response)]
            if simulated.isdisjoint(map(header_key, headers)):
                raise OptionError(
                    f'--simulate-from: {source.source.name} does not simulate the column "{headers[0]}", which '
                    "the fitted model explains. Give both models a likelihood for it."
                )

    def data_set(self, number: int) -> DataSet:
        """True values from the priors or the fit, and data from them. Raises ModelError where these have no meaning."""
        bound = self.design.bound
        rng = np.random.default_rng([self.seed, number])
        parameters = self.experiment.true_values(rng, 1)
        values = bound.with_derived(parameters)[0].tolist()
        truth = {quantity.name: value for quantity, value in zip(bound.quantities, values, strict=True)}
        # The shared values come first, since only the first are noted in a file.
        truth = {name: truth[name] for name in (*without_hidden(bound.model, truth), *truth)}
        columns = by_header(bound.model, self.experiment.outcome(parameters[0], rng))
        return DataSet(truth, columns | self._columns_only_the_fit_reads, int(rng.integers(2**31)))

    @cached_property
    def _columns_only_the_fit_reads(self) -> dict[str, NDArray[Any]]:
        table = self.design.bound.table
        labelled = level_columns(self.fitted)
        found = {}
        known = {header_key(column.header) for column in self.design.bound.model.columns.values()}
        for name, declared in self.fitted.file_columns.items():
            if header_key(declared.header) not in known:
                column = table.column(declared.header)
                found[declared.header] = column.labels() if name in labelled else column.numbers()
        return found


def prior_widths(bound: BoundModel, seed: int) -> dict[str, float]:
    """Of each quantity's central 50%, which exists even where a variance does not."""
    if not all(parameter.prior.is_proper for parameter in bound.model.parameters.values()):
        return {}
    values = bound.with_derived(draw_prior(bound, np.random.default_rng(seed), _PRIOR_DRAWS))
    with np.errstate(invalid="ignore"):
        low, high = np.quantile(values, [0.25, 0.75], axis=0)
        return dict(zip((quantity.name for quantity in bound.quantities), (high - low).tolist(), strict=True))
