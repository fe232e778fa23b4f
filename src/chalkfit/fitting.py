"""From each source of a posterior to a result: infer, check, assemble.

A fit of a model is the common case, so what only Stan programs and functions need is imported when they need it.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from chalkfit.arrays import Floats
from chalkfit.binding import BoundModel
from chalkfit.checks import Check, run_general_checks, run_model_checks
from chalkfit.errors import listing
from chalkfit.inference.record import Inference
from chalkfit.inference.settling import settled
from chalkfit.inference.sources.model import infer_model
from chalkfit.posterior import ModelPosterior
from chalkfit.results import Asked, Result, RowCount, assemble, assemble_model
from chalkfit.settings import Selection, Settings

if TYPE_CHECKING:
    from chalkfit.posterior.of_function.calls import LogPosterior
    from chalkfit.posterior.of_stan.data import StanData
    from chalkfit.posterior.of_stan.text import StanProgram


def infer_and_check(bound: BoundModel, settings: Settings) -> tuple[Inference[ModelPosterior], dict[str, Check]]:
    """A fit of a model, short of its result. Calibration judges this too."""
    inference = settled(infer_model(ModelPosterior.of(bound), settings))
    return inference, run_model_checks(inference)


def fit_model(
    bound: BoundModel, settings: Settings, notes: Sequence[str] = (), selection: Selection | None = None
) -> Result:
    inference, checks = infer_and_check(bound, settings)
    result = assemble_model(inference, checks, settings.seed, notes)
    read = " ".join(bound.table.account)
    return replace(result, selection=selection or Selection(), asked=Asked.of(settings), read=read)


def fit_stan_program(program: StanProgram, data: StanData, settings: Settings, selection: Selection) -> Result:
    from chalkfit.inference.sources.program import infer_program
    from chalkfit.posterior.of_stan.posterior import StanPosterior

    posterior = StanPosterior(program, data)
    inference, complaints = infer_program(posterior, settings)
    inference = settled(inference)
    checks = run_general_checks(inference)

    notes = [*data.notes, *complaints]
    if unreported := posterior.readout.unreported:
        notes.append(f"Not listed, being random or long: {listing(unreported)}. See fit.to_arviz().")
    return replace(
        assemble(inference, checks, settings.seed, notes),
        selection=selection,
        asked=Asked.of(settings),
        read=data.account,
        rows=RowCount(data.rows, 0) if data.rows else None,
        language="stan",
        source_name=program.name,
        source_text=program.text,
        stan_data=data.values,
    )


def fit_log_posterior(function: LogPosterior, start: Floats, optimizer: str, settings: Settings) -> Result:
    from chalkfit.inference.sources.function import infer_function

    inference = settled(infer_function(function, start, optimizer, settings))
    # Before the checks, which also call the function, far from the posterior.
    notes = []
    if function.failures:
        notes.append(
            f"{function.name} gave NaN or an arithmetic error at implausible values, such as "
            f"{function.describe(function.failures[0])}. They count as impossible."
        )
    checks = run_general_checks(inference)
    return replace(assemble(inference, checks, settings.seed, notes), asked=Asked.of(settings))
