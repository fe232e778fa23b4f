"""Simulation-based calibration: from many trials to a verdict.

If data are simulated from a model's own priors and likelihood, and the fits are right, the rank of each true value
among its posterior draws is uniform. That still holds among the fits that passed their checks, which see only the data.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from scipy.special import ndtri

from chalkfit.calibration.trial import LOG_LIKELIHOOD, RANKED_DRAWS, Placing, Trial
from chalkfit.calibration.uniformity import Uniformity
from chalkfit.checks import Check, Status, worst_status
from chalkfit.checks.standing import is_counted
from chalkfit.errors import listing
from chalkfit.results import strict
from chalkfit.settings import Method
from chalkfit.version import __version__

FEWEST_SIMULATIONS = 20  # Fewer could show only the grossest fault.
MOST_SIMULATIONS = 10_000  # to bound the time
# The chance that right fits are called miscalibrated, over all quantities together.
FALSE_ALARM = 0.01
RANKS = RANKED_DRAWS + 1
BINS_OF_RANKS = 10  # in a histogram. They must divide the ranks evenly.
_MOST_FAILED_SHARE = 0.2  # A judgement: past it, the ranks speak for too little of what the priors allow.
_LEAST_SHRINKAGE = 0.2  # The posterior is then about nine tenths as wide as the prior.


@dataclass(frozen=True)
class CalibrationScore:
    """How one quantity fared."""

    ranks: tuple[int, ...]  # each from 0 to 99
    coverage_50: float | None
    coverage_95: float | None
    shrinkage: float | None  # 1 - (posterior width / prior width)², for the median fit
    p_value: float  # corrected for the number of quantities
    fault: str | None  # what is wrong, if the ranks are not uniform


@dataclass(frozen=True, repr=False)
class CalibrationResult:
    simulations: int
    seed: int
    simulated_from: str | None  # the name of the model that made the data, if it is not the one that was fitted
    quantities: Mapping[str, CalibrationScore]
    failures: Mapping[int, str]  # by the simulation's number, which counts from 1
    engines: Mapping[str, int]  # how many fits were computed in each way
    warnings: Mapping[str, int]  # in how many fits each check warned
    notes: tuple[str, ...]
    follows_a_fit: bool = False  # whether the data came from a posterior, and were fitted together with its rows

    @property
    def checks(self) -> dict[str, Check]:
        found = {"ranks": _judge_ranks(self), "fits": _judge_fits(self), "shrinkage": _judge_shrinkage(self)}
        return {name: check for name, check in found.items() if check}

    @property
    def status(self) -> Status:
        return worst_status(self.checks)

    @property
    def verdict(self) -> str:
        if any(score.fault for score in self.quantities.values()):
            return "Not calibrated: the intervals do not hold the true values as they claim."
        if self.status == "fail":
            return "Too many fits failed to call this model calibrated."
        if self.status == "warn":
            return "No sign of miscalibration, but read the warning before relying on this design."
        return "No sign of miscalibration: the intervals hold the true values as often as they claim."

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        return strict(
            {
                "status": self.status,
                "verdict": self.verdict,
                "simulations": self.simulations,
                "seed": self.seed,
                "simulated_from": self.simulated_from,
                "follows_a_fit": self.follows_a_fit,
                "ranked_draws": RANKED_DRAWS,
                "quantities": {name: vars(score) for name, score in self.quantities.items()},
                "failed_share": len(self.failures) / self.simulations,
                "failures": {str(number): problem for number, problem in self.failures.items()},
                "engines": self.engines,
                "warnings": self.warnings,
                "checks": {name: {"status": c.status, "message": c.message} for name, c in self.checks.items()},
                "notes": self.notes,
                "version": __version__,
            }
        )


def summarise_trials(
    trials: Sequence[Trial],
    order: Sequence[str],
    prior_widths: Mapping[str, float],
    *,
    method: Method,
    seed: int,
    source: str | None,
    notes: Sequence[str],
    follows_a_fit: bool = False,
) -> CalibrationResult:
    """`prior_widths` are those of the central 50% of the fitted model's priors, where it has proper ones."""
    placings = {name: [t.placings[name] for t in trials if name in t.placings] for name in (*order, LOG_LIKELIHOOD)}
    placings = {name: found for name, found in placings.items() if len(found) >= FEWEST_SIMULATIONS // 2}
    untested = [name for name in order if name not in placings] if placings else []
    if untested:
        notes = [*notes, f"Not tested, for lack of a true or a defined value: {listing(untested, most=6)}."]
    test = cache(Uniformity)

    def score(name: str, found: Sequence[Placing]) -> CalibrationScore:
        ranks, in_50, in_95, widths = map(np.array, zip(*found, strict=True))
        # Distances from the middle rank show a wrong width much sooner than the ranks do.
        distances = np.abs(2 * ranks - RANKED_DRAWS) // 2
        by_rank = test(len(ranks), RANKS).p_value(ranks)
        by_distance = test(len(ranks), RANKS // 2).p_value(distances)
        # Bonferroni's correction, for two tests of each quantity.
        p_value = min(2 * len(placings) * min(by_rank, by_distance), 1.0)
        fault = _fault(name, ranks) if p_value < FALSE_ALARM else None
        if name == LOG_LIKELIHOOD:
            return CalibrationScore(tuple(ranks.tolist()), None, None, None, p_value, fault)
        prior = prior_widths.get(name, np.nan)
        shrinkage = float(1 - (np.median(widths) / prior) ** 2) if 0 < prior < np.inf else None
        return CalibrationScore(
            tuple(ranks.tolist()), float(in_50.mean()), float(in_95.mean()), shrinkage, p_value, fault
        )

    warnings = [name for trial in trials for name in trial.warnings if is_counted(name, method)]
    return CalibrationResult(
        simulations=len(trials),
        seed=seed,
        simulated_from=source,
        quantities={name: score(name, found) for name, found in placings.items()},
        failures={n: trial.problem for n, trial in enumerate(trials, start=1) if trial.problem},
        engines=dict(Counter(trial.engine for trial in trials if not trial.problem).most_common()),
        warnings=dict(Counter(warnings).most_common()),
        notes=tuple(notes),
        follows_a_fit=follows_a_fit,
    )


def _fault(name: str, ranks: np.ndarray) -> str:
    """In what way ranks that are not uniform depart from that."""
    if name == LOG_LIKELIHOOD:
        how = "better" if ranks.mean() > RANKED_DRAWS / 2 else "worse"
        return f"the true values fit the data {how} than the draws"
    # For uniform ranks the scores are standard Normal, and these two have the same standard error.
    scores = ndtri((ranks + 0.5) / RANKS)
    shift = scores.mean()
    spread = np.log(np.mean(scores**2)) / np.sqrt(2)
    if abs(shift) > abs(spread):
        return "estimates too low" if shift > 0 else "estimates too high"
    return "intervals too narrow" if spread > 0 else "intervals too wide"


def _judge_ranks(result: CalibrationResult) -> Check:
    if not result.quantities:
        return Check("fail", "Too few fits succeeded to test their ranks.")
    faults = [f"{name} ({score.fault})" for name, score in result.quantities.items() if score.fault]
    if not faults:
        return Check("ok", "The ranks of the true values are uniform, as far as these simulations can tell.")
    if result.simulated_from:
        step = f"If the data are like those of {result.simulated_from}, fit that model instead."
    elif "the mode's Gaussian" in result.engines:
        step = "The mode's error bars do not suit this model and design: leave out --method map."
    else:
        step = (
            f"A right fit does this in at most {FALSE_ALARM:.0%} of runs. If it stays with another --seed, "
            "do not trust these fits, and report the model."
        )
    return Check("fail", f"The ranks are not uniform for {listing(faults, most=6)}. {step}")


def _judge_fits(result: CalibrationResult) -> Check:
    if not result.failures:
        return Check("ok", "No fit failed.")
    share = len(result.failures) / result.simulations
    number, problem = next(iter(result.failures.items()))
    return Check(
        "fail" if share > _MOST_FAILED_SHARE else "warn",
        f"{len(result.failures):,} of {result.simulations:,} fits ({share:.1%}) failed; the ranks and coverage "
        "are those of the others. Priors that allow absurd data are the usual cause, and --out saves such data. "
        f"Simulation {number}: {problem}",
    )


def _judge_shrinkage(result: CalibrationResult) -> Check | None:
    known = {name: score.shrinkage for name, score in result.quantities.items() if score.shrinkage is not None}
    if idle := [name for name, shrinkage in known.items() if shrinkage < _LEAST_SHRINKAGE]:
        return Check(
            "warn",
            f"Data of this design say little about {listing(idle, most=6)}: the posterior is about as wide as the "
            "prior. Measure more, or over another range, if that matters.",
        )
    return Check("ok", "The data narrow every quantity.") if known else None
