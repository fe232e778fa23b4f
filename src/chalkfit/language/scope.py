"""Phrases to expressions: what each name means."""

import math
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field

from chalkfit import capacity
from chalkfit.distributions import Argument, find_family
from chalkfit.distributions.family import NON_NEGATIVE
from chalkfit.errors import ChalkfitError, counted, did_you_mean
from chalkfit.expressions import Expr, call, constant, leaves, substitute, walk
from chalkfit.expressions.operation import callable_operations, public_names
from chalkfit.language.leaves import ColumnLeaf, CurveLeaf, at_levels, matches_leaf, summary_leaf
from chalkfit.language.model import ROW, columns_in
from chalkfit.language.source import Source, Span
from chalkfit.language.syntax import Phrase
from chalkfit.series import KERNELS

CONSTANTS = {"pi": math.pi, "π": math.pi, "inf": math.inf, "True": 1.0, "False": 0.0}
_BUILT_IN = callable_operations()
_SUMMARIES = ("mean", "sd", "sum")
_AS_A_STATE = "For an integral over time, add a state: darea/dt = ... and area(0) = 0. Then use area(24)."
_AS_A_WAVE = "For a cycle, compare a wave: cos(2 * pi * t / 24) > 0. For doses, write: at 0 to 72 every 12."
# Functions that are often looked for, and what to write in their place. A similar name would mean something else.
_ELSEWHERE = {
    **dict.fromkeys(("integral", "integrate"), _AS_A_STATE),
    **dict.fromkeys(("mod", "floor"), _AS_A_WAVE),
    "sign": "Write ifelse(x > 0, 1, -1).",
    "std": "Write sd(x).",
    "median": "The summaries are mean, sd and sum. For another, write its value as a number.",
}


@dataclass(frozen=True)
class Value:
    expr: Expr
    index: tuple[str, ...] = ()


@dataclass(frozen=True)
class Function:
    placeholders: tuple[Expr, ...]
    body: Expr


def is_built_in(name: str) -> bool:
    """Whether it means something before brackets, whatever the model calls so."""
    return name in _BUILT_IN or name in _SUMMARIES or name in KERNELS or name == "Mixture" or bool(find_family(name))


def curve_on_its_own_line(kind: str) -> str:
    """The remedy for a random curve that stands anywhere else."""
    return (
        f"{kind} is a random curve, which needs a name of its own: wander ~ {kind}(size, {KERNELS[kind].length_name}) "
        "along t. Then add that to the likelihood: y ~ Normal(mu + wander, sigma)."
    )


@dataclass
class Scope:
    source: Source
    values: dict[str, Value] = field(default_factory=dict)
    functions: dict[str, Function] = field(default_factory=dict)
    spans: dict[Expr, Span] = field(default_factory=dict)
    declared: tuple[str, ...] = ()  # every name in the model, for suggestions
    restricted: list[tuple[str, Argument, Expr]] = field(default_factory=list)  # what was given for which argument
    # The value of each mean, sd and sum of data that is known. None where the rows to take them over are not settled.
    summaries: Mapping[Expr, Expr] | None = None
    summarised: dict[Expr, Span] = field(default_factory=dict)  # where each of those is first written
    fixed: frozenset[str] = frozenset()  # as in `Model`
    notes: list[str] = field(default_factory=list)  # on what may not mean what it seems to
    # For X(24): from the phrase, the value of X and the time. It gives None if X does not change with the time.
    at_time: Callable[[Phrase, Expr, Expr], Expr | None] | None = None

    def error(self, phrase: Phrase, message: str) -> ChalkfitError:
        return self.source.error(phrase.span, message)

    def quote(self, phrase: Phrase) -> str:
        return self.source.quote(phrase.span)

    def require_whole_parameter(self, phrase: Phrase, parameters: Collection[str], keyword: str) -> None:
        """For statements that list parameters, such as `ordered`."""
        if not phrase.is_whole_name or phrase.text not in parameters:
            near = did_you_mean(phrase.text, parameters) if phrase.is_whole_name else ""
            raise self.error(phrase, f"{keyword} takes whole parameters, and {self.quote(phrase)} is not one.{near}")

    def expression(self, phrase: Phrase) -> Expr:
        expr = self._build(phrase)
        if expr.is_constant and math.isnan(expr.value):
            raise self.error(phrase, f"{self.quote(phrase)} is not a number. Check the signs and the brackets.")
        self.spans.setdefault(expr, phrase.span)
        return expr

    def number(self, phrase: Phrase, role: str) -> float:
        expr = self.expression(phrase)
        if not expr.is_constant or math.isinf(expr.value):
            raise self.error(phrase, f"{role} must be a fixed, finite number, not {self.quote(phrase)}.")
        return float(expr.value)

    def check_size(self, phrase: Phrase, expr: Expr) -> None:
        if len(walk(expr)) > capacity.OPERATIONS:
            raise self.error(
                phrase, f"written out, this has more than the limit of {capacity.OPERATIONS:,} operations. Simplify it."
            )

    def _build(self, phrase: Phrase) -> Expr:
        match phrase.kind:
            case "number":
                return constant(float(phrase.text))
            case "name":
                return self._name(phrase)
            case "indexed":
                return self._indexed(phrase)
            case "call":
                return self._call(phrase)
            case "brackets":
                return self.expression(phrase.parts[0])
            case "operation":
                return call(phrase.text, *[self.expression(part) for part in phrase.parts])
            case "comparison":
                first, *others = map(self._compare, phrase.text.split(), phrase.parts, phrase.parts[1:])
                for other in others:
                    first = call("and", first, other)
                return first
            case "text":
                raise self.error(phrase, 'text can only be compared with a column, as in state == "treated".')
        raise self.error(phrase, f"{self.quote(phrase)} belongs in a distribution. Give a function plain values.")

    def _value(self, phrase: Phrase) -> Value:
        name = phrase.text
        if name in self.values:
            return self.values[name]
        if name in self.functions or name in public_names():
            raise self.error(phrase, f"'{name}' is a function. Give it arguments, as in {name}(x).")
        if name == "e":
            raise self.error(phrase, "unknown name 'e'. Write exp(x) for the exponential.")
        if self.at_time and name[0] == "d" and name[1:] in self.values:
            raise self.error(
                phrase, f"unknown name '{name}'. To use a rate elsewhere, name it: speed = ..., and {name}/dt = speed."
            )
        remedy = did_you_mean(name, [*self.declared, *self.values, *CONSTANTS]) or (
            f" Give it a prior ({name} ~ ...), define it ({name} = ...), or declare it as a column (data {name})."
        )
        raise self.error(phrase, f"unknown name '{name}'.{remedy}")

    def _name(self, phrase: Phrase) -> Expr:
        if phrase.text in CONSTANTS and phrase.text not in self.values:
            return constant(CONSTANTS[phrase.text])
        value = self._value(phrase)
        if value.index:
            columns = ", ".join(value.index)
            if value.index == (ROW,):
                raise self.error(phrase, f"'{phrase.text}' has one value for each row. Write {phrase.text}[{ROW}].")
            raise self.error(
                phrase,
                f"'{phrase.text}' has one value for each level of {columns}. "
                f'Write {phrase.text}[{columns}] for the row\'s own, or {phrase.text}["level"] for one of them.',
            )
        return value.expr

    def _indexed(self, phrase: Phrase) -> Expr:
        value = self._value(phrase)
        if not value.index:
            raise self.error(phrase, f"'{phrase.text}' has no levels. Remove the brackets, or declare it with them.")
        declared = f"{phrase.text}[{', '.join(value.index)}]"
        if len(phrase.parts) != len(value.index):
            raise self.error(phrase, f"'{phrase.text}' is declared as {declared}. Give one level for each column.")
        levels: list[str | None] = []
        for column, part in zip(value.index, phrase.parts, strict=True):
            if part.kind in ("text", "number") or part.text in ("True", "False"):
                levels.append(part.text)
            elif part.kind == "name" and part.text == column:
                levels.append(None)
            else:
                raise self.error(
                    part, f"'{phrase.text}' is declared as {declared}. Write {column} here, or a level in quotes."
                )
        if all(level is None for level in levels) or value.expr.is_constant:
            return value.expr
        return at_levels(value.expr, dict(zip(value.index, levels, strict=True)))

    def _call(self, phrase: Phrase) -> Expr:
        name = phrase.text
        if name not in self.functions and name not in _BUILT_IN:
            found = self._at_time(phrase) or (self._summary(phrase) if name in _SUMMARIES else None)
            if not found:
                raise self._not_a_function(phrase)
            return found
        args = [self.expression(part) for part in phrase.parts]

        if function := self.functions.get(name):
            self._check_count(phrase, len(function.placeholders), len(args))
            expr = substitute(function.body, dict(zip(function.placeholders, args, strict=True)))
            self.check_size(phrase, expr)
            return self._with_summaries(expr)

        operation = _BUILT_IN[name]
        while operation.takes_more and len(args) > 2:
            args[:2] = [call(operation.name, *args[:2])]
        self._check_count(phrase, operation.arity, len(args))
        for position, width in operation.widths:
            if args[position].is_constant and args[position].value < 0:
                raise self.error(phrase.parts[position], f"{name}'s {width} is a width, so it cannot be negative.")
            self.restricted.append((name, Argument(width, NON_NEGATIVE, "a width"), args[position]))
        return call(operation.name, *args)

    def _at_time(self, phrase: Phrase) -> Expr | None:
        value = self.values.get(phrase.text)
        if not (self.at_time and value and not value.index and len(phrase.parts) == 1):
            return None
        return self.at_time(phrase, value.expr, self.expression(phrase.parts[0]))

    def _summary(self, phrase: Phrase) -> Expr:
        if self.summaries is None:
            raise self.error(phrase, f"{phrase.text} is taken over the rows that are fitted. Write a number here.")
        if len(phrase.parts) != 1:
            raise self.error(phrase, f"{phrase.text} takes one column, or one parameter with its levels: b[subject].")
        (part,) = phrase.parts
        value = self.values.get(part.text) if part.kind == "name" else None
        inner = value.expr if value else self.expression(part)
        if leaves(CurveLeaf, inner):
            raise self.error(part, f"a random curve has no {phrase.text} here. Leave it out.")
        brackets = [each for each in part.walk() if each.kind == "indexed"]
        named = [level.text for each in brackets for level in each.parts if level.text in self.values[each.text].index]
        index = value.index if value else tuple(dict.fromkeys(named))
        if not value and not set(self._columns_outside_brackets(part)) <= set(index):
            index = ()
        leaf = summary_leaf(phrase.text, inner, index)
        if leaf in self.summaries:
            self.summarised.setdefault(leaf, phrase.span)
        return self.summaries.get(leaf, leaf)

    def _columns_outside_brackets(self, phrase: Phrase) -> list[str]:
        """Those that its plain names range over. A summary within it is one number."""
        if phrase.kind == "indexed" or (phrase.kind == "call" and phrase.text in _SUMMARIES):
            return []
        if phrase.kind == "name":
            indices = {name: value.index for name, value in self.values.items()}
            return columns_in((self.expression(phrase),), indices)
        return [name for part in phrase.parts for name in self._columns_outside_brackets(part)]

    def _with_summaries(self, expr: Expr) -> Expr:
        # One may stand within another, and is known only once that is replaced.
        while self.summaries and (settled := substitute(expr, self.summaries)) is not expr:
            expr = settled
        return expr

    def _not_a_function(self, phrase: Phrase) -> ChalkfitError:
        name = phrase.text
        if find_family(name) or name == "Mixture":
            return self.error(phrase, f"{name} is a distribution, which stands alone after ~: x ~ {name}(...).")
        if name in KERNELS:
            return self.error(phrase, curve_on_its_own_line(name))
        if name in self.values:
            return self.error(phrase, f"'{name}' is not a function. To multiply, write {name} * (...).")
        if name in _ELSEWHERE:
            return self.error(phrase, f"unknown function '{name}'. {_ELSEWHERE[name]}")
        remedy = did_you_mean(name, [*_BUILT_IN, *self.functions]) or f" Define it: {name}(x) = ..."
        return self.error(phrase, f"unknown function '{name}'.{remedy}")

    def _check_count(self, phrase: Phrase, wanted: int, given: int) -> None:
        if given != wanted:
            raise self.error(phrase, f"{phrase.text} takes {counted(wanted, 'argument')}, not {given}.")

    def _compare(self, sign: str, left: Phrase, right: Phrase) -> Expr:
        if left.kind == "text":
            left, right = right, left
        if right.kind != "text":
            return call(sign, self.expression(left), self.expression(right))
        column = self.expression(left)
        if not isinstance(column, ColumnLeaf) or sign not in ("==", "!="):
            raise self.error(right, 'text can only be compared with a column by == or !=, as in state == "treated".')
        matches = matches_leaf(column.name, right.text.strip())
        self.spans.setdefault(matches, right.span)
        return matches if sign == "==" else call("not", matches)
