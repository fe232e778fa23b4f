"""What a model in chalkfit's language adds to a result: its order, its rows, its text and notes of its own."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from chalkfit.arrays import Ints
from chalkfit.binding import BoundModel
from chalkfit.binding.hidden import hidden_parameters, is_centred_on
from chalkfit.checks import Check
from chalkfit.inference.record import Inference
from chalkfit.language import Model
from chalkfit.posterior import ModelPosterior
from chalkfit.results.angles import notes_on_angles
from chalkfit.results.assembly import assemble
from chalkfit.results.result import Result, RowCount
from chalkfit.tables.lookalikes import alike_pairs


@np.errstate(all="ignore")
def assemble_model(
    inference: Inference[ModelPosterior], checks: Mapping[str, Check], seed: int, notes: Sequence[str] = ()
) -> Result:
    bound = inference.posterior.bound
    notes = [*notes, *_notes(inference)]
    result = _in_order(inference, checks, seed, notes)
    if inference.integrated:
        # The mode and the notes are those of the shared parameters.
        shared = _in_order(inference.integrated, checks, seed, notes)
        estimates = {**result.estimates, **shared.estimates}
        result = replace(shared, estimates=estimates, draws=result.draws, sampler_statistics=result.sampler_statistics)
    by_response = _rows_by_response(bound)
    result = replace(
        result,
        bound=bound,
        rows=_all_rows(bound, by_response),
        rows_by_response=by_response,
        source_name=bound.model.source.name,
        source_text=bound.model.source.text,
    )
    return replace(result, notes=(*result.notes, *notes_on_angles(result)))


def _in_order(
    inference: Inference[ModelPosterior], checks: Mapping[str, Check], seed: int, notes: Sequence[str]
) -> Result:
    order = inference.posterior.bound.reported_names
    return assemble(inference, checks, seed, notes, order=order, is_zero_error_exact=True)


def _notes(inference: Inference[ModelPosterior]) -> Iterator[str]:
    bound = inference.posterior.bound
    yield from bound.model.notes
    if solving := bound.layout.solving:
        from chalkfit.binding.mechanisms import notes_on_solving

        yield from notes_on_solving(bound.layout.columns, solving, bound.layout.rows)
    yield from bound.gaps()
    yield from _similar_levels(bound)
    yield from _settings_that_scatter(bound.model)
    if inference.computed and (fault := inference.of_shared.posterior.excluded_region):
        yield (
            f"The priors allow values at which the model has no meaning: {fault.problem}. "
            "Such values are left out, so the evidence is not known."
        )


def _settings_that_scatter(model: Model) -> Iterator[str]:
    """`true_x[row] ~ Normal(x, dx)` reads like a model for a measured x, and is not."""
    for own in hidden_parameters(model):
        for name, column in model.file_columns.items():
            if is_centred_on(own.prior, column.expr):
                yield (
                    f"{own.name} scatters around {name}, which is right if {name} was set, as on a dial. If {name} was "
                    f"measured, this flattens the curve: write {name} ~ Normal({own.name}[row], ...) and "
                    f"{own.name}[row] ~ Normal(centre, spread), with a prior for each."
                )


def _similar_levels(bound: BoundModel) -> Iterator[str]:
    for index, levels in bound.layout.levels.items():
        for earlier, key in alike_pairs(levels):
            yield (
                f"{', '.join(index)} '{', '.join(earlier)}' and '{', '.join(key)}' count as different levels. "
                "If they are one, spell them alike."
            )


def offered_rows(bound: BoundModel) -> Ints:
    """Those that are used or dropped. A row that only gives a dose is neither."""
    if not bound.model.dose_tables:
        return np.arange(len(bound.table))
    from chalkfit.binding.doses.rows import only_gives_a_dose

    return np.flatnonzero(~only_gives_a_dose(bound.layout.columns))


def _rows_by_response(bound: BoundModel) -> dict[str, RowCount]:
    offered = len(offered_rows(bound))
    return {
        seen.name: RowCount(
            used=len(seen),
            dropped=offered - len(seen),
            censored_left=int(((seen.sides < 0) & ~seen.is_between).sum()),
            censored_right=int((seen.sides > 0).sum()),
            censored_between=int(seen.is_between.sum()),
        )
        for seen in bound.observations
    }


def _all_rows(bound: BoundModel, by_response: Mapping[str, RowCount]) -> RowCount:
    """A row is used if any likelihood uses it."""
    used = len(bound.layout.rows)
    return RowCount(
        used=used,
        dropped=len(offered_rows(bound)) - used,
        censored_left=sum(count.censored_left for count in by_response.values()),
        censored_right=sum(count.censored_right for count in by_response.values()),
        censored_between=sum(count.censored_between for count in by_response.values()),
    )
