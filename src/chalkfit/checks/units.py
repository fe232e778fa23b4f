"""Whether the units that are written agree, as µM in a header and nM on an IC50 do not.

Units are only labels, and nothing is converted. So such a slip leaves a perfect fit, with a label that is wrong a
thousandfold. Only two sizes of one kind of unit count. A factor without a unit could be the conversion, so nothing is
known of a product that has one, unless it is a number such as ln 2.
"""

import math
from collections.abc import Hashable
from typing import NamedTuple

from chalkfit.binding import BoundModel
from chalkfit.checks.check import Check
from chalkfit.distributions.distribution import Distribution, Member, untruncated
from chalkfit.errors import listing
from chalkfit.expressions import Expr, walk
from chalkfit.inference.record import Inference
from chalkfit.language.model import Mechanism
from chalkfit.posterior import ModelPosterior
from chalkfit.tables.spelling import quoted
from chalkfit.tables.unit_sizes import UnitSize, size_of
from chalkfit.tables.units import split_header

_KEEP_THE_UNIT = {"neg", "abs", "at", "summary"}
_NEED_ONE_UNIT = {"+", "-", "min", "max"}
_COMPARISONS = {"<", "<=", ">", ">="}
_NEED_A_PLAIN_NUMBER = {"exp", "expm1", "sin", "cos", "tan", "tanh", "inv_logit", "erf", "erfc"}
_LOGARITHMS = {"log", "log10", "log2"}
# Numbers of formulas, such as that of a half-life. No two units differ by one of them. Users may round them.
_NO_CONVERSIONS = (1, 2, 3, 4, math.log(2), math.log(10), math.pi, 2 * math.pi, math.sqrt(2 * math.pi))
_ROUNDED_WITHIN = 0.002
_MOST_DECADES = 300  # Beyond it a factor would overflow.
_MOST_NAMED = 5


class _Labelled(NamedTuple):
    """The unit of an expression, and where that comes from."""

    unit: UnitSize
    written: dict[str, str]  # by name, such as {"IC50": "nM"}


class _Clash(NamedTuple):
    written: dict[str, str]
    factor: float


_PLAIN = _Labelled(UnitSize(), {})


def check_units(inference: Inference[ModelPosterior]) -> Check | None:
    """None unless some disagree."""
    clashes = _UnitTracer(inference.posterior.bound).clashes()
    if not clashes:
        return None
    clash = clashes[0]
    said = listing((f"{name} is in {unit}" for name, unit in clash.written.items()), _MOST_NAMED)
    message = (
        f"The units disagree: {said}. Nothing is converted, so an estimate may be wrong by a factor of "
        f"{clash.factor:,.7g}. Correct the unit in the model, or convert with a number in the formula."
    )
    return Check("warn", message, {"units": clash.written, "factor": clash.factor})


class _UnitTracer:
    def __init__(self, bound: BoundModel) -> None:
        self._model, self._table = bound.model, bound.table
        self._known: dict[Expr, _Labelled | None] = {}
        self._found: list[_Clash] = []

    def clashes(self) -> list[_Clash]:
        model = self._model
        for column in model.file_columns.values():
            in_file = _labelled(quoted(column.header), self._unit_in_file(column.header))
            stated = _labelled(column.name, column.unit)
            self._known[column.expr] = self._shared(in_file, stated) or stated
        self._known |= {one.expr: _labelled(one.name, one.unit) for one in model.parameters.values()}
        for state in model.states.values():
            self._known.setdefault(state.expr, _labelled(state.name, state.unit))
        for parameter in model.parameters.values():
            self._follow_distribution(parameter.expr, parameter.marginal or parameter.prior)
        for likelihood in model.likelihoods:
            self._follow_distribution(likelihood.response, likelihood.distribution)
        for definition in model.definitions.values():
            self._shared(self._of(definition.expr), _labelled(definition.name, definition.unit))
        for mechanism in model.mechanisms:
            self._follow_rates(mechanism)
        return self._found

    def _unit_in_file(self, header: str) -> str:
        own = self._table.column(header).unit if self._table.has(header) else ""
        return own or split_header(header)[1]

    def _follow_distribution(self, x: Expr, distribution: Distribution) -> None:
        """Its density says how x meets the arguments: as x - mu, or as x / scale."""
        base = untruncated(distribution)
        self._of(base.log_density(x))
        if isinstance(base, Member) and base.traits.scale:
            self._shared(self._of(x), self._of(base.argument(base.traits.scale)))

    def _follow_rates(self, mechanism: Mechanism) -> None:
        from chalkfit.dynamics.inputs import with_inputs

        system = mechanism.solver.system
        for state, symbol in zip(mechanism.states, system.symbols, strict=True):
            # A state without a unit counts as one of its own, which cancels in dX/dt = -k * X.
            self._known[symbol] = _labelled(state.name, state.unit) or _Labelled(UnitSize.of_base(symbol), {})
        time = self._of(self._model.columns[mechanism.time].expr)
        for symbol, rate in zip(system.symbols, with_inputs(system.rates, mechanism.inputs), strict=True):
            self._shared(self._known[symbol], _product(self._of(rate), time))

    def _of(self, root: Expr) -> _Labelled | None:
        for expr in walk(root, stop=self._known.__contains__):
            if expr not in self._known:
                self._known[expr] = self._from_arguments(expr, [self._known[arg] for arg in expr.args])
        return self._known[root]

    def _from_arguments(self, expr: Expr, args: list[_Labelled | None]) -> _Labelled | None:
        if expr.is_constant:
            return _PLAIN if _is_no_conversion(expr.value) else None
        if expr.op in _KEEP_THE_UNIT:
            return args[0]
        if expr.op in _NEED_ONE_UNIT:
            return self._shared(*args)
        if expr.op == "*":
            return _product(*args)
        if expr.op == "/":
            return _product(args[0], _power(args[1], -1))
        if expr.op == "^":
            return self._raised(args[0], expr.args[1])
        if expr.op in _LOGARITHMS:
            return _within(expr.op, args[0]) if args[0] and args[0].unit.powers else None
        if expr.op in _COMPARISONS:
            self._shared(*args)
        if expr.op in _NEED_A_PLAIN_NUMBER:
            self._shared(args[0], _PLAIN)
            return _PLAIN
        return None

    def _raised(self, base: _Labelled | None, exponent: Expr) -> _Labelled | None:
        if exponent.is_constant:
            return _power(base, exponent.value)
        self._shared(base, _PLAIN)
        return _within(exponent, base)

    def _shared(self, one: _Labelled | None, other: _Labelled | None) -> _Labelled | None:
        """The unit of two things that must have the same. It notes a clash."""
        if one is None or other is None:
            known = one or other
            return None if known is _PLAIN else known  # A bare number may stand for so many of any unit.
        written = one.written | other.written
        is_beside_a_number = one is _PLAIN or other is _PLAIN
        # A ratio of two sizes may be meant, as mg/kg is: within a single unit, or between two columns.
        is_among_columns = written.keys().isdisjoint(self._model.parameters)
        may_be_meant = len(set(written.values())) < 2 or (is_beside_a_number and is_among_columns)
        if one.unit.is_other_size_of(other.unit) and not may_be_meant:
            decades = min(abs(one.unit.decades - other.unit.decades), _MOST_DECADES)
            self._found.append(_Clash(written, 10**decades))
        if is_beside_a_number:
            return other if one is _PLAIN else one
        return _Labelled(one.unit, one.written or other.written) if one.unit.powers == other.unit.powers else None


def _is_no_conversion(number: float) -> bool:
    known = (*_NO_CONVERSIONS, *(1 / one for one in _NO_CONVERSIONS))
    return any(math.isclose(abs(number), one, rel_tol=_ROUNDED_WITHIN) for one in known)


def _labelled(name: str, unit: str) -> _Labelled | None:
    size = size_of(unit)
    return _Labelled(size, {name: unit}) if size else None


def _product(one: _Labelled | None, other: _Labelled | None) -> _Labelled | None:
    if one is None or other is None:
        return None
    unit = one.unit * other.unit
    have_cancelled = not unit.powers and not unit.is_other_size_of(_PLAIN.unit)
    return _PLAIN if have_cancelled else _Labelled(unit, one.written | other.written)


def _power(base: _Labelled | None, exponent: float) -> _Labelled | None:
    return _Labelled(base.unit**exponent, base.written) if base else None


def _within(function: Hashable, inner: _Labelled | None) -> _Labelled | None:
    """A logarithm or an unknown power has no unit, but can be held against its like: dose^n against K^n."""
    if inner is None or not inner.unit.powers:
        return inner
    return _Labelled(UnitSize.of_base((function, inner.unit.powers), inner.unit.decades), inner.written)
