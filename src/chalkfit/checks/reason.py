"""One reason why the data do not measure some parameters."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from chalkfit.arrays import Bools
from chalkfit.inference.record import Inference
from chalkfit.posterior import ModelPosterior

_NUDGE = 1e-3  # relative, and far above rounding


@dataclass(frozen=True)
class Reason:
    """Parameters are given by their positions."""

    message: str
    parameters: list[int]  # those that it names
    # By the name of another check, the parameters about which that check could only say the same again.
    explains: Mapping[str, Collection[int]]
    one_sided: Mapping[str, str] = field(default_factory=dict)  # as in a `Check`
    not_measured: list[int] = field(default_factory=list)  # those whose estimates mean nothing
    is_structural: bool = False  # a fault of the model, which no data can mend
    figures: Mapping[str, Any] = field(default_factory=dict)


class Dependence:
    """Which quantities change with which parameters."""

    def __init__(self, inference: Inference[ModelPosterior]) -> None:
        bound, readout = inference.posterior.bound, inference.posterior.readout
        peak = readout.parameters(inference.search.best.centre[None])
        steps = np.diag(_NUDGE * np.where(peak[0] == 0, 1, peak[0]))
        values = np.nan_to_num(bound.with_derived(np.vstack([peak, peak + steps])))
        self._changes: Bools = values[1:] != values[0]  # parameters × quantities
        self._names = readout.names

    def on_any(self, parameters: Iterable[int]) -> tuple[str, ...]:
        """These parameters, and the quantities derived from any of them."""
        return self._named(self._changing_with(parameters))

    def on_just_one(self, parameters: Iterable[int]) -> tuple[str, ...]:
        """These parameters, and the quantities that only restate one of them, as a half-life does a rate."""
        return self._named(self._changing_with(parameters) & (self._changes.sum(axis=0) == 1))

    def _changing_with(self, parameters: Iterable[int]) -> Bools:
        return self._changes[list(parameters)].sum(axis=0) > 0

    def _named(self, is_chosen: Bools) -> tuple[str, ...]:
        return tuple(self._names[n] for n in np.flatnonzero(is_chosen))
