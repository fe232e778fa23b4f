"""Separate modes: their weights, whether the draws cover them, and whether they are only swapped labels."""

import numpy as np

from chalkfit.arrays import Floats
from chalkfit.checks.check import Check
from chalkfit.errors import listing
from chalkfit.inference.mode.search import Peak, missed_weight, shares_of
from chalkfit.inference.record import Inference
from chalkfit.rounding import within

_WORTH_MENTION = 0.005
_WORTH_FAILING = 0.015


def check_modes(inference: Inference) -> Check | None:
    search, posterior, computed = inference.search, inference.posterior, inference.computed
    if computed and computed.method == "exact":
        return Check("ok", "A closed form has one mode.")
    if inference.endless or search.starts < 2:
        return None
    if plateau := inference.plateau:
        other_way = ", or try --method grid" * (posterior.dimension <= 4)
        message = (
            f"The draws miss a broad plateau of at least {plateau.share:.2%} of the posterior, as at "
            f"{posterior.readout.describe(plateau.example)}, so the errors are too small. "
            f"If such values are absurd, narrow the priors{other_way}."
        )
        return Check("fail" if plateau.share > _WORTH_FAILING else "warn", message, {"missed": plateau.share})
    peaks = [peak for peak in search.peaks if peak.weight > _WORTH_MENTION]
    if len(peaks) < 2:
        if search.arrivals < 2:
            message = (
                f"Only one of {search.starts} searches reached the best mode, so a better one may exist. "
                "Narrow the priors, or give a start."
            )
            return Check("warn", message)
        return Check("ok", f"One mode holds the posterior; {search.arrivals} of {search.starts} searches reached it.")

    names, weights = posterior.readout.names, np.array([peak.weight for peak in peaks])
    values = posterior.readout.values(np.array([peak.gaussian.centre for peak in peaks]))
    sd = _errors(inference, peaks[0])
    with np.errstate(all="ignore"):
        apart = np.nan_to_num(np.ptp(values, axis=0) / sd)
    differing = [int(n) for n in np.argsort(-apart) if apart[n] > 3] or [int(apart.argmax())]
    shown = sorted([n for n in differing if n < posterior.dimension][:3]) or differing[:1]
    listed = [
        f"{weight:.0%} at {', '.join(f'{names[n]} = {within(row[n], sd[n], 4)}' for n in shown)}"
        for weight, row in zip(weights, values, strict=True)
    ]
    found = f"The posterior has {len(peaks)} separate modes: {'; '.join(listed[:4])}{'; and more' * (len(peaks) > 4)}."
    figures = {
        "modes": [
            {"weight": float(w), "at": dict(zip(names, map(float, row), strict=True))}
            for w, row in zip(weights, values, strict=True)
        ]
    }
    remedy = _symmetry(inference, values[:, : posterior.dimension], sd[: posterior.dimension]) or (
        f"If you know which is right, narrow the prior of {names[shown[0]]}."
    )
    if not computed:
        return Check("warn", f"{found} The numbers describe the first alone. {remedy}", figures)

    points = computed.points.reshape(-1, posterior.dimension)
    split = tuple(names[n] for n in differing) if (shares_of(peaks, points)[1:] > _WORTH_MENTION).any() else ()
    if missed := missed_weight(peaks, points):
        message = f"{found} The draws miss {missed:.0%} of the posterior. {remedy}"
        return Check("fail", message, figures, split=split)
    if split:
        message = f"{found} No mean is given for {listing(split, most=4)}: it would fall between them. {remedy}"
        return Check("warn", message, figures, split=split)
    return Check("warn", f"{found} The numbers describe the first alone. {remedy}", figures)


def _errors(inference: Inference, peak: Peak) -> Floats:
    centre, steps = peak.gaussian.centre, 0.1 * peak.gaussian.root.T
    with np.errstate(all="ignore"):
        moved = inference.posterior.readout.offsets(centre + steps) - inference.posterior.readout.offsets(
            centre - steps
        )
        return np.linalg.norm(moved, axis=0) / 0.2


def _symmetry(inference: Inference, values: Floats, sd: Floats) -> str | None:
    """The line that removes the other modes, if they are the first with labels swapped or a sign turned."""
    names, first = inference.posterior.readout.names, values[0]
    # takes[i, j]: in some other mode, parameter i has the value that j has in the first.
    takes = (np.abs(values[1:, :, None] - first) < 1.5 * sd).any(axis=0)
    separation = np.abs(first[:, None] - first) / np.hypot(sd[:, None], sd)
    swaps = takes & takes.T & (separation > 2)
    if swaps.any():
        sets = [np.flatnonzero(row | (np.arange(len(row)) == n)) for n, row in enumerate(swaps) if row.any()]

        def clarity(members: np.ndarray) -> tuple[int, float]:
            return len(members), (separation[np.ix_(members, members)] + np.diag(np.full(len(members), np.inf))).min()

        line = " < ".join(names[n] for n in sorted(max(sets, key=clarity), key=first.__getitem__))
        remedy = "Add this line to the model: ordered" if inference.bound else "Allow only"
        return f"They are the same fit with labels swapped. {remedy} {line}"
    if not inference.bound:
        return None  # A Stan program or a function does not show which of its terms are the data's.
    for n in np.flatnonzero((np.sign(values[1:]) != np.sign(first)).any(axis=0)):
        both = np.array([first, np.where(np.arange(len(first)) == n, -first, first)])
        if all(np.allclose(*rows) for rows in inference.bound.pointwise_log_likelihood(both).values()):
            return f"The sign of {names[n]} makes no difference to the data. Add to its prior: where {names[n]} > 0"
    return None
