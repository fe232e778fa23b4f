"""From what was computed and judged to a `Result`."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from statistics import NormalDist

import numpy as np

from chalkfit.binding import BoundModel
from chalkfit.checks import Check, run_checks
from chalkfit.errors import listing
from chalkfit.inference.mode.gaussian import Curvature
from chalkfit.inference.mode.mode import Mode, UnknownMode
from chalkfit.inference.record import Inference
from chalkfit.posterior import ModelPosterior
from chalkfit.results.constants import settle_constant_contrasts
from chalkfit.results.result import Estimate, Result, RowCount, Selection
from chalkfit.tables.lookalikes import alike_pairs

_MOST_FOR_A_COVARIANCE = 300


@np.errstate(all="ignore")
def assemble(inference: Inference, seed: int, notes: Sequence[str] = (), selection: Selection | None = None) -> Result:
    posterior, computed, bound = inference.posterior, inference.computed, inference.bound
    settle_constant_contrasts(inference)
    checks = run_checks(inference)
    order = _reported_order(inference)
    names = posterior.readout.names
    result = Result(
        method=computed.method if computed else "map",
        description=computed.description if computed else "the mode and its Gaussian approximation",
        level=inference.mass,
        seed=seed,
        estimates={names[n]: _estimate(inference, checks, n) for n in order},
        checks=checks,
        covariance=_covariance(inference, order),
        notes=(*notes, *_notes(inference)),
        bound=bound,
        selection=selection or Selection(),
    )
    if bound:
        result = replace(result, rows=_all_rows(bound), rows_by_response=_rows_by_response(bound))
        result = replace(result, source_name=bound.model.source.name, source_text=bound.model.source.text)
    if not computed:
        return result
    # An integral that leaves out a mode is not the evidence.
    evidence = computed.evidence if result.status != "fail" else None
    return replace(
        result,
        draws={names[n]: computed.values[..., n] for n in order},
        sampler_statistics=computed.statistics,
        log_evidence=evidence.log_value if evidence else None,
        log_evidence_error=evidence.error if evidence else None,
        closed_forms=computed.closed_forms,
        make_grid=computed.grid,
    )


def _reported_order(inference: Inference) -> list[int]:
    names = inference.posterior.readout.names
    if not (bound := inference.bound):
        # The elements of one variable stay together.
        bases = [name.partition("[")[0] for name in names]
        first = {base: n for n, base in enumerate(dict.fromkeys(bases))}
        return sorted(range(len(names)), key=lambda n: first[bases[n]])
    position = {name: n for n, name in enumerate(names)}
    return [position[label] for item in bound.model.reported for label in bound.layout.labels(item)]


def _estimate(inference: Inference, checks: Mapping[str, Check], n: int) -> Estimate:
    quantity, mode, computed, level = (
        inference.posterior.readout.quantities[n],
        inference.mode,
        inference.computed,
        inference.mass,
    )
    found: dict[str, float] = {}
    if isinstance(mode, Mode):
        sd = float(mode.sd[n])
        if not sd and not inference.bound:
            sd = math.nan  # An indicator in a Stan program has no slope, yet it is not known exactly.
        half = NormalDist().inv_cdf((1 + level) / 2) * sd
        found |= {"map": mode.values[n], "map_sd": sd}
        if not computed and not inference.endless:
            found |= {"lower": mode.values[n] - half, "upper": mode.values[n] + half}
            if quantity.is_contrast and sd > 0 and not quantity.is_positive:
                found["p_positive"] = NormalDist().cdf(mode.values[n] / sd)
    if computed:
        summaries, draws = computed.summaries, computed.values[..., n]
        quantile = {p: values[n] for p, values in summaries.quantiles.items()}
        found |= {"median": quantile[0.5], "lower": quantile[(1 - level) / 2], "upper": quantile[(1 + level) / 2]}
        if not any(quantity.name in check.split for check in checks.values()):
            found |= {"mean": summaries.mean[n], "sd": summaries.sd[n]}
        if computed.mixing:
            found |= {"ess": computed.mixing.effective[n], "r_hat": computed.mixing.r_hat[n]}
        if quantity.is_contrast and summaries.sd[n] != 0 and not np.isnan(draws).any():
            found["p_positive"] = (draws > 0).mean()
            if quantity.is_positive:
                found["p_above_one"] = (draws > 1).mean()
    for check in checks.values():
        if (side := check.one_sided.get(quantity.name)) and inference.reference:
            key, p = ("upper_limit", level) if side == "<" else ("lower_limit", 1 - level)
            found[key] = inference.reference.quantiles[p][n]
    finite = {key: float(value) for key, value in found.items() if math.isfinite(value)}
    return Estimate(quantity.unit, quantity.is_derived, **finite)


def _covariance(inference: Inference, order: list[int]) -> dict[str, dict[str, float]] | None:
    mode, posterior = inference.mode, inference.posterior
    if not isinstance(mode, Mode) or posterior.dimension > _MOST_FOR_A_COVARIANCE:
        return None
    kept = [n for n in order if n < posterior.dimension and mode.sd[n] > 0]
    root = mode.root_of(posterior.dimension)[kept]
    names, matrix = [posterior.readout.quantities[n].name for n in kept], root @ root.T
    return {name: dict(zip(names, row, strict=True)) for name, row in zip(names, matrix.tolist(), strict=True)} or None


def _notes(inference: Inference) -> Iterator[str]:
    posterior, mode, computed = inference.posterior, inference.mode, inference.computed
    if isinstance(posterior, ModelPosterior):
        yield from posterior.bound.model.notes
        yield from posterior.bound.gaps()
        yield from _similar_levels(posterior.bound)
        if computed and (fault := posterior.excluded_region):
            yield (
                f"The priors allow values at which the model has no meaning: {fault.problem}. "
                "Such values are left out, so the evidence is not known."
            )
    if isinstance(mode, UnknownMode):
        yield f"No mode is given: {mode.reason}. The posterior is not affected."
    elif not isinstance(mode, Mode) and computed:
        yield f"No mode is given, as the joint density has no finite one: {mode.reason}. The posterior is not affected."
    if isinstance(mode, Mode) and mode.gaussian.curvature is Curvature.SECANT:
        yield "The density has a kink at its mode, so the error bars there come from its average curvature."
    if computed:
        names, summaries = np.array(posterior.readout.names), computed.summaries
        is_undefined = np.isnan(summaries.quantiles[0.5])
        if is_undefined.any():
            yield f"No estimate is given for {listing(names[is_undefined], most=4)}: some draws make it undefined."
        if (is_heavy := np.isnan(summaries.sd) & ~is_undefined).any():
            yield (
                f"The tails of {listing(names[is_heavy], most=4)} are too heavy for a standard deviation. "
                "Quote the median and the interval."
            )


def _similar_levels(bound: BoundModel) -> Iterator[str]:
    for index, levels in bound.layout.levels.items():
        for earlier, key in alike_pairs(levels):
            yield (
                f"{', '.join(index)} '{', '.join(earlier)}' and '{', '.join(key)}' count as different levels. "
                "If they are one, spell them alike."
            )


def _rows_by_response(bound: BoundModel) -> dict[str, RowCount]:
    return {
        seen.name: RowCount(
            len(seen), len(bound.table) - len(seen), int((seen.sides < 0).sum()), int((seen.sides > 0).sum())
        )
        for seen in bound.observations
    }


def _all_rows(bound: BoundModel) -> RowCount:
    """A row is used if any likelihood uses it."""
    counts, used = _rows_by_response(bound).values(), len(bound.layout.rows)
    return RowCount(
        used, len(bound.table) - used, sum(c.censored_left for c in counts), sum(c.censored_right for c in counts)
    )
