"""The lines that would let a model allow for a dependence, with priors on the scale of what was found."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from chalkfit.arrays import Floats
from chalkfit.checks.independence.arrangement import Ordering
from chalkfit.checks.independence.diagnosis import Bend, SharedShifts, Wandering
from chalkfit.checks.independence.edits import ModelEdit, spelt
from chalkfit.checks.independence.patterns import Examined, LevelMove
from chalkfit.distributions.distribution import Member
from chalkfit.language import ROW, Model
from chalkfit.language.syntax import Phrase, Statement

# A prior reaches so many times beyond the size that was found, which is rough, and too small if the fit absorbed some.
_REACH_OF_A_SIZE, _REACH_OF_A_MEMORY = 5, 10
# On the log or the logit scale, a larger spread between levels is no longer a variation of one curve.
_WIDEST_RELATIVE_SPREAD = 3
# A baseline of unknown shape bends over at least this share of the range of x.
_SHORTEST_BEND = 0.05
# Where drift cannot be modelled, stretches of so many times its memory are nearly independent of each other.
_MEMORIES_IN_A_STRETCH, _SHORTEST_STRETCH = 3, 4
STRETCH = "stretch"


@dataclass(frozen=True)
class Remedies:
    """Each gives None if the model is written in a way that it cannot change."""

    examined: Examined
    peak: Floats

    @property
    def _model(self) -> Model:
        return self.examined.subject.bound.model

    def per_level(self, cause: SharedShifts) -> ModelEdit | None:
        """Gives each level its own copy of the parameters in which they differ."""
        model, edit = self._model, ModelEdit(self._model)
        names = {move.parameter or "" for move in cause.variances}
        if not all(name in model.parameters and model.parameters[name].is_at_top for name in names):
            return None
        (factor,) = cause.division.factors
        column = edit.column(factor)
        # What is derived from them gets levels too, so that it is still reported.
        derived = {definition.name for definition in model.derived}
        while more := {s.name for s in model.statements if s.name in derived - names and any(_uses(s, names))}:
            names |= more
        for statement in model.statements:
            for phrase in [*([statement.target] if statement.name in names else []), *_uses(statement, names)]:
                if phrase.kind == "indexed":
                    edit.insert(statement, phrase.span.end - 1, f", {column}")
                else:
                    edit.insert(statement, phrase.span.end, f"[{column}]")
        return edit if edit.is_valid else None

    def hierarchy(self, cause: SharedShifts) -> ModelEdit | None:
        edit = ModelEdit(self._model)
        columns = [edit.column(factor) for factor in cause.division.factors]
        if not self._with_shifts(edit, columns, cause.variances):
            return None
        if not (parts := cause.of_parts):
            return edit
        # Their prior must reach past what the noise could hide, however little was found.
        ((move, variance),) = parts.variances.items()
        hidden = cause.noise / parts.division.levels.sums(move.weights**2).mean()
        conditions = [edit.column(factor) for factor in parts.division.factors[:-1]]
        stem = "_".join([*columns, *conditions])
        return self._with_shifts(edit, [*columns, *conditions], {move: max(variance, hidden)}, stem)

    def by_stretches(self, cause: Wandering) -> ModelEdit | None:
        """For a column that the user has still to add."""
        edit = ModelEdit(self._model)
        columns = [edit.column(factor) for factor in (cause.division.factors if cause.division else ())]
        offset = self.examined.moves[0]
        variance = cause.share * cause.variance / float(np.mean(offset.weights**2))
        return self._with_shifts(edit, [*columns, edit.declare(STRETCH)], {offset: variance})

    def _with_shifts(
        self, edit: ModelEdit, columns: list[str], variances: dict[LevelMove, float], title: str = ""
    ) -> ModelEdit | None:
        index, title = f"[{', '.join(columns)}]", title or columns[-1]
        for move, variance in variances.items():
            sd = math.sqrt(variance)
            stem = title if len(variances) == 1 else f"{title}_{move.parameter or 'offset'}"
            spread, shift = edit.new_name(f"{stem}_sd"), edit.new_name(f"{stem}_shift")
            is_additive = move.is_offset and (not move.parameter or not np.ptp(self.examined.slopes.width))
            if is_additive and self._add_to_location(edit, shift + index):
                reach = _REACH_OF_A_SIZE * sd * _typical(move.weights * self.examined.slopes.width)
            else:
                reach = self._shift_a_parameter(edit, move, sd, shift + index)
            if not 0 < reach < math.inf:
                return None
            edit.added += [f"{spread} ~ HalfNormal(0 to {_round(reach)})", f"{shift}{index} ~ Normal(0, {spread})"]
        return edit if edit.is_valid else None

    def _shift_a_parameter(self, edit: ModelEdit, move: LevelMove, sd: float, shift: str) -> float:
        """On a scale that keeps it within its range. Returns how far the prior of the shifts' spread should reach."""
        bound, slopes = self.examined.subject.bound, self.examined.slopes.by_name
        movers = [name for name, slope in slopes.items() if slope.any()]
        if not movers:
            return 0
        name = move.parameter or max(movers, key=lambda name: abs(slopes[name].mean()) / _typical(slopes[name]))
        reach = _REACH_OF_A_SIZE * sd * _typical(move.weights) / _typical(slopes[name])
        places = bound.layout.positions[name]
        lower, upper = bound.quantities[places[0]].range
        value = float(np.median(self.peak[places]))
        if lower < 0 or name in bound.windows or not value > 0:
            before, after = "(", f" + {shift})"
        elif upper <= 1 and value < 1:
            before, after = "inv_logit(logit(", f") + {shift})"
            reach = min(reach / (value * (1 - value)), _WIDEST_RELATIVE_SPREAD)
        else:
            before, after = "(", f" * exp({shift}))"
            reach = min(reach / value, _WIDEST_RELATIVE_SPREAD)

        # A derived quantity that is shifted is no longer reported, so those are changed only if nothing else uses it.
        derived = {definition.name for definition in self._model.derived}
        feeding = [statement for statement in self._feeding() if any(_uses(statement, {name}))]
        for statement in [statement for statement in feeding if statement.name not in derived] or feeding:
            for phrase in _uses(statement, {name}):
                edit.wrap(statement, phrase, before, after)
        return reach

    @property
    def allows_random_curves(self) -> bool:
        seen = self.examined.subject.seen
        if not seen or seen.sides.any() or seen.likelihood.censoring or seen.likelihood.stated_limits:
            return False
        return isinstance(seen.distribution, Member) and bool(seen.distribution.traits.normal_on)

    def random_curve(self, cause: Wandering | Bend) -> ModelEdit | None:
        if not self.allows_random_curves:
            return None
        edit = ModelEdit(self._model)
        division = cause.division if isinstance(cause, Wandering) else None
        levels = [edit.column(factor) for factor in (division.factors if division else ())]
        along, x = self._clock(edit, cause.ordering)
        if isinstance(cause, Bend):
            longest = float(np.ptp(x))
            shortest = _SHORTEST_BEND * longest
        else:
            pairs = cause.ordering.neighbours(division.levels if division else None)
            steps = x[pairs.later] - x[pairs.earlier]
            memory = cause.memory * float(np.median(steps) or np.mean(steps))
            shortest, longest = memory / _REACH_OF_A_SIZE, memory * _REACH_OF_A_MEMORY
        is_smooth = isinstance(cause, Bend) or cause.is_smooth
        family, stem, scale = ("Smooth", "baseline", "length") if is_smooth else ("Drift", "wander", "tau")
        curve = edit.new_name(stem)
        size, reach = edit.new_name(f"{curve}_size"), edit.new_name(f"{curve}_{scale}")
        found = math.sqrt(cause.share * cause.variance) * _typical(self.examined.slopes.width)
        edit.added += [
            f"{size} ~ LogNormal({_round(found / _REACH_OF_A_SIZE)} to {_round(found * _REACH_OF_A_SIZE)})",
            f"{reach} ~ LogNormal({_round(shortest)} to {_round(longest)})",
            f"{curve} ~ {family}({size}, {reach}) along {along}" + (f" within {', '.join(levels)}" if levels else ""),
        ]
        return edit if self._add_to_location(edit, curve) and edit.is_valid else None

    def _clock(self, edit: ModelEdit, ordering: Ordering) -> tuple[str, Floats]:
        """The name and values of what a curve runs along. A clock has the gaps that the file's order lacks."""
        if ordering.name:
            return spelt(ordering.name), ordering.x
        if clock := self.examined.plan.clock:
            return edit.column(clock[0]), clock[1]
        rows = self.examined.plan.rows.astype(float)
        if any(statement.name == ROW for statement in self._model.statements):
            edit.added.append("# Add a column that numbers the rows:")
            return edit.declare("order"), rows
        return ROW, rows

    def _add_to_location(self, edit: ModelEdit, term: str) -> bool:
        """False if the family has no such argument, or it is not written out."""
        written, statement = self.examined.subject.written, self._statement()
        if not written.family or not statement or not (written.traits.location or written.traits.normal_on):
            return False
        names = [argument.name for argument in written.family.arguments]
        location = written.traits.location or names[0]
        arguments = dict(zip(names, statement.value.parts, strict=False))
        arguments = {name: part for name, part in arguments.items() if part.kind not in ("named", "range")}
        arguments |= {part.text: part.parts[0] for part in statement.value.parts if part.kind == "named"}
        if location not in arguments:
            return False
        edit.insert(statement, arguments[location].span.end, f" + {term}")
        return True

    def _statement(self) -> Statement | None:
        name = self.examined.subject.name
        return next((each for each in self._model.statements if (each.kind, each.name) == ("~", name)), None)

    def _feeding(self) -> list[Statement]:
        """The subject's statement, and the definitions and functions that it uses, directly or not."""
        formulas = {statement.name: statement for statement in self._model.statements if statement.kind == "="}
        found = [own] if (own := self._statement()) else []
        for statement in found:  # The list grows as it is read.
            named = (part.text for part in statement.value.walk() if part.kind in ("name", "indexed", "call"))
            found += [formulas.pop(name) for name in named if name in formulas]
        return found


def stretch_length(cause: Wandering) -> int:
    return max(round(float(_round(_MEMORIES_IN_A_STRETCH * cause.memory))), _SHORTEST_STRETCH)


def _uses(statement: Statement, names: set[str]) -> Iterator[Phrase]:
    """A function's argument of one of these names is another thing."""
    if statement.kind == "data":
        return
    own = {part.text for part in statement.target.parts} if statement.target.kind == "call" else set()
    for phrase in statement.value.walk():
        if phrase.kind in ("name", "indexed") and phrase.text in names - own:
            yield phrase


def _typical(values: Floats) -> float:
    return float(np.sqrt(np.mean(values**2)))


def _round(value: float) -> str:
    """To one digit."""
    return f"{float(f'{value:.0e}'):g}".replace("e+0", "e").replace("e+", "e").replace("e-0", "e-")
