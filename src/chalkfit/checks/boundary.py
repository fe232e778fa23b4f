"""Modes on a bound, and posteriors that pile up against the edge of a prior."""

from collections.abc import Iterator

import numpy as np

from chalkfit.checks.check import Check
from chalkfit.distributions.distribution import Truncated
from chalkfit.inference.mode.mode import Mode
from chalkfit.inference.record import Inference
from chalkfit.rounding import within


def check_boundary(inference: Inference) -> Check | None:
    mode, posterior = inference.mode, inference.posterior
    if inference.endless or not (inference.computed or (isinstance(mode, Mode) and not mode.is_singular)):
        return None
    findings, one_sided = [], {}
    on_bound: list[int] = np.flatnonzero(mode.on_bound).tolist() if isinstance(mode, Mode) else []
    edges = {(n, is_upper): value for n, is_upper, value in _chosen_edges(inference)}
    for n in on_bound:
        assert isinstance(mode, Mode)
        name, value = posterior.readout.names[n], mode.values[n]
        if n in _tied(inference):
            findings.append(f"At the mode, {name} equals the parameter below it. The data may prefer the other order.")
            continue
        is_upper = value > posterior.readout.values(inference.search.best.centre[None])[0, n]
        limit = "so it has a one-sided limit, not an error bar"
        if truth := inference.reference:
            one_sided[name] = ">" if is_upper else "<"
            quantile = truth.quantiles[1 - inference.mass if is_upper else inference.mass][n]
            shown = within(quantile, truth.width[n])
            limit = f"so quote a limit: {name} {one_sided[name]} {shown} ({inference.mass * 100:g}%)"
        widen = " If it could lie beyond, widen the prior." if (n, is_upper) in edges else ""
        findings.append(f"The mode of {name} is on its bound, {_exactly(value)}, {limit}.{widen}")

    for (n, is_upper), edge in edges.items():
        if n not in on_bound and _is_piled(inference, n, is_upper, edge):
            findings.append(
                f"The posterior of {posterior.readout.names[n]} is cut off by the {'upper' if is_upper else 'lower'} "
                f"edge of its prior, {_exactly(edge)}. If it could lie beyond, widen the prior."
            )
    if not findings:
        return Check("ok", "No parameter presses against a bound.")
    more = f" So it is for {len(findings) - 3} more." * (len(findings) > 3)
    return Check("warn", " ".join(findings[:3]) + more, one_sided=one_sided)


def _exactly(bound: float) -> str:
    """A bound is a number that the user typed, so all of its digits count."""
    return f"{bound:.15g}"


def _tied(inference: Inference) -> list[int]:
    """The parameters that `ordered` keeps above another."""
    parameters = inference.bound.parameters.values() if inference.bound else ()
    ordered = {name for names in inference.bound.model.orderings for name in names[1:]} if inference.bound else ()
    return [n for parameter in parameters if parameter.name in ordered for n in parameter.positions]


def _chosen_edges(inference: Inference) -> Iterator[tuple[int, bool, float]]:
    """The fixed bounds that are the user's choice: not 0 for a positive quantity, nor 1 for a fraction."""
    for parameter in inference.bound.parameters.values() if inference.bound else ():
        if isinstance(parameter.prior, Truncated) or parameter.prior.name in ("Uniform", "LogUniform", "Pareto"):
            ends = [end.value if end.is_constant else np.inf for end in parameter.prior.support()]
            for is_upper, edge in enumerate(ends):
                if np.isfinite(edge) and edge != 0 and ends != [0, 1]:
                    yield from ((n, bool(is_upper), edge) for n in parameter.positions)


def _is_piled(inference: Inference, n: int, is_upper: bool, edge: float) -> bool:
    if not inference.computed:
        mode = inference.mode
        return isinstance(mode, Mode) and bool(abs(edge - mode.values[n]) < 1.5 * mode.sd[n])
    values = np.append(inference.computed.values[..., n].ravel(), edge)
    assert inference.bound
    if any(p.prior.name == "LogUniform" and n in p.positions for p in inference.bound.parameters.values()):
        values = np.log(values / edge)
    # A Gaussian that is cut 1.5 standard deviations out has its last 2% of draws within about this distance.
    nearest = np.quantile(np.abs(values[:-1] - values[-1]), 0.02)
    return bool(nearest < 0.15 * values[:-1].std())
