"""Priors, and suggestions for them, for the terminal."""

import math
from collections.abc import Iterator, Sequence

from rich.console import Group, RenderableType

from chalkfit.binding.quantity import base_name
from chalkfit.display.text import STYLES, columns, plain
from chalkfit.distributions import FAMILIES
from chalkfit.distributions.correlation import CORRELATION
from chalkfit.distributions.suggestions import Suggestion
from chalkfit.prior_review.result import PriorsResult, PriorSummary, Range
from chalkfit.prior_review.wording import median_text, range_cells, range_text, share_text
from chalkfit.rounding import percent

# So that one parameter's levels do not push the others off the screen.
_MOST_LEVELS_SHOWN = 12
# A smaller share of negative predictions is not worth a remark.
_LEAST_NEGATIVE_SHARE = 0.001
# A range narrower than this share of its size would be lost in the usual digits of a prior's arguments.
_NARROW = 0.01
_USUAL_DIGITS = 4
_DIGITS_IF_NARROW = 13


def render_priors(result: PriorsResult) -> RenderableType:
    parts: list[RenderableType] = [plain(result.verdict, f"bold {STYLES[result.status]}")]
    if result.findings:
        rows = [(plain(finding.kind, STYLES["warn"]), finding.message) for finding in result.findings]
        parts.append(columns(None, rows, wraps_last=True))
    headers = ["median", f"{percent(result.level)} range"]
    parts += ["", columns(["parameter", "prior", *headers], _prior_rows(result))]
    if result.derived:
        names = _shown(list(result.derived))
        derived = [[name, *_cells(result.derived[name], derived_unit(result, name))] for name in names]
        parts += ["", columns(["implied", *headers], derived)]
    if result.predictive:
        parts += ["", columns(["before fitting", *headers, ""], _predictive_rows(result))]
    if lines := _footnotes(result):
        parts += ["", *map(plain, lines)]
    return Group(*parts)


def _footnotes(result: PriorsResult) -> list[str]:
    lines = []
    if any(prior.is_simulated for prior in result.priors.values()):
        lines.append("* By simulation, since the prior depends on other parameters or on an order.")
    if hidden := sum(len(group) - len(_shown(list(group))) for group in (result.priors, result.derived)):
        lines.append(f"{hidden:,} more levels are in --json.")
    return lines + [f"Note: {note}" for note in result.notes]


def derived_unit(result: PriorsResult, name: str) -> str:
    return result.model.definitions[base_name(name)].unit


def prior_text(prior: PriorSummary) -> str:
    """With every argument named, so that a rate typed for a scale shows."""
    digits = _digits(prior)
    arguments = [
        f"{name}={value}" if isinstance(value, str) else f"{name}={value:.{digits}g}"
        for name, value in prior.arguments.items()
    ]
    text = prior.written if prior.family == CORRELATION.name else f"{prior.family}({', '.join(arguments)})"
    if not prior.truncation:
        return text
    lower, upper = prior.truncation
    sides = []
    if lower > -math.inf:
        sides.append(f"above {lower:g}")
    if upper < math.inf:
        sides.append(f"below {upper:g}")
    return f"{text}, {' and '.join(sides)}"


def render_suggestions(suggestions: Sequence[Suggestion]) -> RenderableType:
    parts: list[RenderableType] = []
    for suggestion in suggestions:
        found = Range(suggestion.median, suggestion.lower, suggestion.upper)
        rows = [
            ("range", f"Median {median_text(found)}, 95% from {range_text(found)}."),
            ("why", suggestion.reason),
            ("tails", FAMILIES[suggestion.family].story.tails),
        ]
        parts += [plain(suggestion.line, "bold"), columns(None, rows, wraps_last=True), ""]
    return Group(*parts, plain("Paste one line into your model. If in doubt, take the first."))


def _prior_rows(result: PriorsResult) -> Iterator[list[str]]:
    for name in _shown(list(result.priors)):
        prior = result.priors[name]
        index = result.model.parameters[prior.parameter].index
        label = f"{name}[{', '.join(index)}]" if index and name == prior.parameter else name
        median, interval = _cells(prior.range, prior.unit)
        yield [label, prior_text(prior), median, f"{interval} *" if prior.is_simulated else interval]


def _predictive_rows(result: PriorsResult) -> Iterator[list[str]]:
    for name, found in result.predictive.items():
        negative = ""
        if found.share_negative >= _LEAST_NEGATIVE_SHARE:
            negative = f"{share_text(found.share_negative)} negative"
        outside = f"{share_text(found.share_outside)} outside their row's range"
        yield [f"{name}, expected", *_cells(found.expected, found.unit), negative]
        yield [f"{name}, measured", *_cells(found.measured, found.unit), outside]


def _cells(found: Range, unit: str) -> list[str]:
    return range_cells(found, unit, absent="-")


def _shown(names: list[str]) -> list[str]:
    by_base: dict[str, list[str]] = {}
    for name in names:
        by_base.setdefault(base_name(name), []).append(name)
    return [name for levels in by_base.values() for name in levels[:_MOST_LEVELS_SHOWN]]


def _digits(prior: PriorSummary) -> int:
    lower, upper = prior.range.lower, prior.range.upper
    is_narrow = lower is not None and upper is not None and upper - lower < _NARROW * abs(upper)
    return _DIGITS_IF_NARROW if is_narrow else _USUAL_DIGITS
