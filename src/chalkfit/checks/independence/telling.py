"""A dependence in words: what is alike, what that does to the estimates, and what to do."""

import re
from dataclasses import dataclass
from typing import Any

from chalkfit.checks.independence.arrangement import Division, Factor, Ordering
from chalkfit.checks.independence.diagnosis import Bend, Dependence, SharedShifts, Wandering
from chalkfit.checks.independence.edits import ModelEdit
from chalkfit.checks.independence.remedies import STRETCH, Remedies, stretch_length
from chalkfit.checks.independence.widening import Sandwich, Widening
from chalkfit.errors import listing
from chalkfit.tables.spelling import quoted

# With thousands of rows no real data are exactly independent. These are the least departures that matter: a factor on
# an error bar or, whatever happens to the error bars, a share of the residuals' variance.
_LEAST_FACTOR, _LEAST_SHARE = 1.2, 0.1
_LEAST_SHARE_OF_CONDITIONS = 0.03
# From here on, a factor's first decimal would claim too much.
_ROUGH_FACTOR = 5

# Whether levels are conditions, each of interest, or repeats from a population, the data cannot say. More than so many
# are taken for repeats, and so are fewer if they are numbered or lettered, or their header has one of these words.
_MOST_CONDITIONS = 5
_REPEATS = re.compile(
    r"(?<![a-z])(animal|batch|block|cage|date|day|dish|donor|exp|experiment|gel|litter|mouse|patient|plate|prep|rat"
    r"|rep|repeat|replicate|run|session|subject|trial|well)s?(?![a-z])",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Likeness:
    """One finding."""

    subject: str
    kind: str  # as the check's figures name it
    where: str  # such as "along t within well"
    columns: list[str]
    share: float  # of the residuals' variance
    widening: Widening | None
    message: str
    edit: ModelEdit | None
    # Whether it would give the residuals a trend, and so accounts for one that `predictive` finds.
    explains_trend: bool = False

    @property
    def matters(self) -> bool:
        least = _LEAST_SHARE_OF_CONDITIONS if self.kind == "conditions" else _LEAST_SHARE
        return self.share >= least or bool(self.widening and self.widening.factor >= _LEAST_FACTOR)

    def to_dict(self) -> dict[str, Any]:
        return {
            "of": self.subject,
            "kind": self.kind,
            "columns": self.columns,
            "share": self.share,
            "error_factor": self.widening and self.widening.factor,
            "quantity": self.widening and self.widening.quantity,
            "explains_trend": self.explains_trend,
        }


def told(cause: Dependence, sandwich: Sandwich, remedies: Remedies) -> Likeness:
    if isinstance(cause, Bend):
        return _bend(cause, remedies) if cause.ordering.name else _trend_in_the_file(cause, remedies)
    if isinstance(cause, Wandering):
        return _drift(cause, sandwich.widening(cause), remedies)
    if _are_conditions(cause.division, remedies):
        return _conditions(cause, remedies)
    if cause.division.is_design:
        return _replicates(cause, sandwich.widening(cause), remedies)
    return _levels(cause, sandwich.widening(cause), remedies)


def _bend(cause: Bend, remedies: Remedies) -> Likeness:
    name, where = remedies.examined.subject.name, _where(cause.ordering, None)
    edit = remedies.random_curve(cause)
    message = (
        f"The residuals of {name} follow a shape {where}, which holds {_percent(cause.share)} of their variance. That "
        "looks more like a wrong curve than like drift, so the estimates may be off by more than their error bars. "
        "Try a curve of another shape"
    )
    message += " or, for a baseline of unknown shape, add a Smooth." if edit else "."
    return Likeness(name, "curve", where, _columns(cause.ordering, None), cause.share, None, message, edit)


def _trend_in_the_file(cause: Bend, remedies: Remedies) -> Likeness:
    name, where = remedies.examined.subject.name, _where(cause.ordering, None)
    clock, edit = remedies.examined.plan.clock, remedies.random_curve(cause)
    message = (
        f"The residuals of {name} follow a trend {where}{_beside(cause.ordering, remedies)}. It holds "
        f"{_percent(cause.share)} of their variance, so the estimates average over something that changes. "
        f"Let the curve depend on {'that column' if clock else 'it'}"
    )
    message += " or, for a trend of unknown shape, add a Smooth." if edit else "."
    return Likeness(name, "trend", where, _columns(cause.ordering, None), cause.share, None, message, edit)


def _drift(cause: Wandering, widening: Widening, remedies: Remedies) -> Likeness:
    name, where = remedies.examined.subject.name, _where(cause.ordering, cause.division)
    if edit := remedies.random_curve(cause):
        remedy = f"Add a {'Smooth' if cause.is_smooth else 'Drift'}."
    else:
        edit = remedies.by_stretches(cause)
        obstacle = "Drift needs a plain Normal or LogNormal, without limits."
        if remedies.allows_random_curves:
            obstacle = "A Drift cannot be added to this likelihood."
        remedy = (
            f"{obstacle} Instead, add a column "
            f'"{STRETCH}" that numbers runs of about {stretch_length(cause):,} neighbours, and give each run a shift.'
        )
    doubt = " A curve of the wrong shape can also do this." if remedies.examined.plan.axes else ""
    message = (
        f"The residuals of {name} drift {where}{_beside(cause.ordering, remedies)}: neighbours have a correlation of "
        f"{min(cause.correlation, 0.99):.2f}. {_consequence(widening)} {remedy}{doubt}"
    )
    columns = _columns(cause.ordering, cause.division)
    return Likeness(name, "drift", where, columns, cause.correlation**2, widening, message, edit, explains_trend=True)


def _conditions(cause: SharedShifts, remedies: Remedies) -> Likeness:
    name, division = remedies.examined.subject.name, cause.division
    if edit := remedies.per_level(cause):
        remedy = f"Give each level its own {listing(move.parameter or '' for move in cause.variances)}."
    else:
        edit = remedies.hierarchy(cause)
        remedy = "Give each level a shift of its own."
    if division.levels.count > 2:
        remedy += " If they are only repeats of one experiment, use a hierarchy instead."
    message = (
        f"The model pools the {division.levels.count:,} levels of {_named(division.factors[0])}, but {name} differs "
        f"between them{_ways(cause)}, which accounts for {_percent(cause.share)} of the residuals' variance. The error "
        f"bars are not too small, but the estimates are a blend that may hold for no level. {remedy}"
    )
    return Likeness(
        name, "conditions", _where(None, division), _columns(None, division), cause.share, None, message, edit
    )


def _replicates(cause: SharedShifts, widening: Widening, remedies: Remedies) -> Likeness:
    name, division = remedies.examined.subject.name, cause.division
    titles = listing(map(_named, division.factors))
    message = (
        f"Rows of {name} with the same {titles} agree better with each other than with the curve. Either the curve has "
        f"the wrong shape, or they share an error, as technical replicates do. {_consequence(widening)} "
        "If the shape is right, give each set of replicates a shift of its own."
    )
    where, columns, edit = _where(None, division), _columns(None, division), remedies.hierarchy(cause)
    return Likeness(name, "replicates", where, columns, cause.share, widening, message, edit, explains_trend=True)


def _levels(cause: SharedShifts, widening: Widening, remedies: Remedies) -> Likeness:
    subject, division = remedies.examined.subject, cause.division
    titles = listing(map(_named, division.factors))
    message = (
        f"{'Rows' if subject.seen else 'Levels'} of {subject.name} with the same {titles} are alike: the "
        f"{division.levels.count:,} groups differ{_ways(cause)}, which accounts for {_percent(cause.share)} of the "
        f"residuals' variance. {_consequence(widening)} Add a hierarchy, with a shift for each group."
    )
    if cause.of_parts:
        conditions = listing(map(_named, cause.of_parts.division.factors[:-1]))
        message += f" Add one for each {conditions} within a group too, since those may differ more in some groups."
    if len(division.factors) == 1 and not _REPEATS.search(division.factors[0].header):
        message += " If they are conditions to compare, give each its own parameters instead."
    where, columns, edit = _where(None, division), _columns(None, division), remedies.hierarchy(cause)
    is_at_one_x = remedies.examined.plan.is_at_one_x(division)
    return Likeness(subject.name, "levels", where, columns, cause.share, widening, message, edit, is_at_one_x)


def _are_conditions(division: Division, remedies: Remedies) -> bool:
    if division.is_design or len(division.factors) > 1 or division.levels.count > _MOST_CONDITIONS:
        return False
    (factor,) = division.factors
    if _REPEATS.search(factor.header):
        return False
    labels = remedies.examined.plan.repeats(factor).labels
    return len(labels) <= 2 or not _are_counted_off(labels)


def _are_counted_off(labels: list[str]) -> bool:
    """As 1, 2, 3 are, or P1, P2, P3. Letters may as well name drugs."""
    parts = [re.fullmatch(r"(\D*)([0-9]{1,9})", label) for label in labels]
    stems = {part[1] if part else None for part in parts}
    numbers = [int(part[2]) for part in parts if part]
    return len(stems) == 1 and None not in stems and max(numbers) - min(numbers) < len(numbers)


def _consequence(widening: Widening) -> str:
    if widening.factor < _LEAST_FACTOR:
        return "The error bars are not too small for that, but a model that allows for it may give smaller ones."
    factor = f"{widening.factor:.1f}" if widening.factor < _ROUGH_FACTOR else f"{float(f'{widening.factor:.2g}'):,.0f}"
    what = f"the error bar of {widening.quantity}" if widening.quantity else "the error bar of an average"
    return f"The model takes them for independent, so {what} is about {factor} times too small."


def _ways(cause: SharedShifts) -> str:
    """Nothing for an offset alone."""
    if all(move.is_offset for move in cause.variances):
        return ""
    return f" in {listing(move.parameter or 'their offset' for move in cause.variances)}"


def _named(factor: Factor) -> str:
    return factor.name or quoted(factor.header)


def _where(ordering: Ordering | None, division: Division | None) -> str:
    parts = []
    if ordering:
        parts.append(f"along {ordering.name}" if ordering.name else "along the file's order")
    if division:
        parts.append(f"within {listing(map(_named, division.factors))}")
    return " ".join(parts)


def _beside(ordering: Ordering, remedies: Remedies) -> str:
    clock = None if ordering.name else remedies.examined.plan.clock
    return f", as {_named(clock[0])} rises" if clock else ""


def _columns(ordering: Ordering | None, division: Division | None) -> list[str]:
    along = [ordering.name or "row"] if ordering else []
    return along + [factor.title for factor in (division.factors if division else ())]


def _percent(share: float) -> str:
    return "under 1%" if share < 0.01 else f"{min(share, 0.99):.0%}"
