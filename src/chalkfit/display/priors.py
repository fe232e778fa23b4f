"""Priors, and suggestions for them, for the terminal."""

from collections.abc import Iterator, Sequence

from rich.console import Group, RenderableType

from chalkfit.display.text import STYLES, columns, plain
from chalkfit.distributions import FAMILIES
from chalkfit.distributions.suggestions import Suggestion
from chalkfit.prior_review.result import PriorsResult, PriorSummary, Range
from chalkfit.prior_review.wording import median_text, range_text, share_text

_MOST_LEVELS_SHOWN = 12


def render_priors(result: PriorsResult) -> RenderableType:
    parts: list[RenderableType] = [plain(result.verdict, f"bold {STYLES[result.status]}")]
    if result.findings:
        rows = [(plain(finding.kind, STYLES["warn"]), finding.message) for finding in result.findings]
        parts.append(columns(None, rows, wraps_last=True))
    headers = ["median", f"{result.level * 100:g}% range"]
    parts += ["", columns(["parameter", "prior", *headers], _prior_rows(result))]
    if result.derived:
        units = {definition.name: definition.unit for definition in result.model.derived}
        names = _shown(list(result.derived))
        derived = [[name, *_cells(result.derived[name], units[name.partition("[")[0]])] for name in names]
        parts += ["", columns(["implied", *headers], derived)]
    if result.predictive:
        parts += ["", columns(["before fitting", *headers, ""], _predictive_rows(result))]

    lines = []
    if any(prior.is_simulated for prior in result.priors.values()):
        lines.append("* By simulation, since the prior depends on other parameters or on an order.")
    if hidden := sum(len(group) - len(_shown(list(group))) for group in (result.priors, result.derived)):
        lines.append(f"{hidden:,} more levels are in --json.")
    lines += [f"Note: {note}" for note in result.notes]
    return Group(*parts, *[""] * bool(lines), *map(plain, lines))


def prior_text(prior: PriorSummary) -> str:
    """With every argument named, so that a rate typed for a scale shows."""
    arguments = (
        f"{name}={v if isinstance(v, str) else f'{v:.{_digits(prior)}g}'}" for name, v in prior.arguments.items()
    )
    text = f"{prior.family}({', '.join(arguments)})"
    if prior.truncation:
        lower, upper = prior.truncation
        sides = [f"above {lower:g}"] * (lower > -float("inf")) + [f"below {upper:g}"] * (upper < float("inf"))
        text += f", {' and '.join(sides)}"
    return text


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
        yield [label, prior_text(prior), median, interval + " *" * prior.is_simulated]


def _predictive_rows(result: PriorsResult) -> Iterator[list[str]]:
    for name, found in result.predictive.items():
        negative = f"{share_text(found.share_negative)} negative" * (found.share_negative >= 0.001)
        outside = f"{share_text(found.share_outside)} outside their row's range"
        yield [f"{name}, expected", *_cells(found.expected, found.unit), negative]
        yield [f"{name}, measured", *_cells(found.measured, found.unit), outside]


def _cells(found: Range, unit: str) -> list[str]:
    return [f"{text} {unit}".strip() if text else "-" for text in (median_text(found), range_text(found))]


def _shown(names: list[str]) -> list[str]:
    by_base: dict[str, list[str]] = {}
    for name in names:
        by_base.setdefault(name.partition("[")[0], []).append(name)
    return [name for levels in by_base.values() for name in levels[:_MOST_LEVELS_SHOWN]]


def _digits(prior: PriorSummary) -> int:
    """Four, or as many as a range that is narrow beside its size needs."""
    lower, upper = prior.range.lower, prior.range.upper
    is_narrow = lower is not None and upper is not None and upper - lower < 0.01 * abs(upper)
    return 13 if is_narrow else 4
