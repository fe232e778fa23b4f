"""What a dilution does to the curve's x: it divides a concentration, and shifts the logarithm of one."""

import math
import re
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from chalkfit.arrays import Floats
from chalkfit.distributions.distribution import expressions_in
from chalkfit.errors import OptionError
from chalkfit.expressions import Expr, constant, walk
from chalkfit.language.leaves import column_leaf
from chalkfit.prediction.design import Design
from chalkfit.tables.spelling import header_key, quoted

Values = TypeVar("Values", float, Floats)

_BASES = {"log10": 10.0, "log2": 2.0, "ln": math.e}
# LN and LG are also laminin and lactoglobulin, so they are in doubt, and no sign at all before a unit.
_WITH_A_BASE = re.compile(r"(?<![a-z])log[ _]?(10|2)(?!\d)|^ln_")
_WITHOUT_A_BASE = re.compile(r"(?<![a-z])log(?!ger|ged|ic|istic|[ -]phase)|^ph$|(^|\()l[ng](?![a-z]| \(|$)")
_NEGATED = re.compile(r"(^|[ (])([-−–]|neg(ative)?|minus)[ _]?(log|ln)")
_CYCLES = re.compile(r"(?<![a-z])c[tqp](?![a-z])")  # of a PCR, which are linear in the logarithm
_DILUTION = re.compile(r"(log\w*\W*)?dil(ution)?(?![a-z])")


@dataclass(frozen=True)
class ConcentrationScale:
    base: float | None = None  # if x is a logarithm

    def times(self, x: Values, factor: Values | float) -> Values:
        """The x of a concentration that is so many times as high."""
        return x * factor if self.base is None else x + np.log(factor) / math.log(self.base)

    def notes(self, column: str) -> list[str]:
        if self.base is None:
            return []
        tenfold = self.times(0.0, 10.0)
        return [f"By its name {column} is a logarithm, so a tenfold dilution is taken to lower it by {tenfold:.3g}."]


def concentration_scale(design: Design, column: str) -> ConcentrationScale:
    """A logarithm is known by its name. What only looks like one is refused, since a guess could be far out."""
    model = design.bound.model
    declared = model.columns[column]
    names = [header_key(text) for text in (column, declared.header, declared.unit)]
    if any(_DILUTION.match(name) for name in names):
        raise OptionError(
            f"--dilution: the curve's x is itself a dilution, {quoted(declared.header)}. "
            "Give the standards as concentrations, in any unit, or leave out --dilution."
        )
    nodes = walk(*expressions_in(design.seen.likelihood.distribution))
    if any(_needs_it_positive(node, column_leaf(column)) for node in nodes):
        return ConcentrationScale()
    if any(_NEGATED.search(name) for name in names):
        raise OptionError(
            f"--dilution: {column} seems to be minus a logarithm. "
            "Give the standards as plain concentrations, or leave out --dilution."
        )
    for name in names:
        if found := _WITH_A_BASE.search(name):
            return ConcentrationScale(_BASES[re.sub("[ _]", "", found[0])])
    if sign := _sign_of_a_logarithm(design, column, names, nodes):
        raise OptionError(
            f"--dilution: {column} seems to be a logarithm, since {sign}, and a logarithm cannot be divided by a "
            f"dilution. If it is one, put its base in its name: data log10_x = {quoted(declared.header)}, or log2_x "
            "or ln_x. Otherwise give the standards as plain concentrations, or leave out --dilution."
        )
    return ConcentrationScale()


def _needs_it_positive(node: Expr, x: Expr) -> bool:
    """As log(x) and (EC50 / x)^hill do. Such an x is a concentration, whatever its name."""
    is_power = node.op == "^" and not node.args[1].is_constant
    if not (is_power or node.op in ("log", "log10", "log2")):
        return False
    inner = node.args[0]
    return inner is x or (inner.op in ("*", "/") and x in inner.args)


def _sign_of_a_logarithm(design: Design, column: str, names: list[str], nodes: list[Expr]) -> str:
    model, seen = design.bound.model, design.seen
    if any(_WITHOUT_A_BASE.search(name) for name in names):
        return "its name says so"
    if min(map(float, design.fitted(column))) < 0:
        return "some standards are negative"
    if any(node.op == "^" and node.args[0] is constant(10) and column in model.columns_in(node) for node in nodes):
        return "the model raises 10 to it"
    responses = [
        text for name in model.columns_in(seen.likelihood.response) for text in (name, model.columns[name].header)
    ]
    takes_a_logarithm = any(node.op.startswith("log") and column in model.columns_in(node) for node in nodes)
    if any(_CYCLES.search(header_key(text)) for text in responses) and not takes_a_logarithm:
        return f"{seen.name} counts cycles and the model takes no logarithm"
    return ""
