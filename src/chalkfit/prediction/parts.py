"""Named parts of a curve, such as each peak and the background."""

import math
from collections.abc import Iterable, Mapping, Sequence

from chalkfit.distributions.distribution import Member, expressions_in, untruncated
from chalkfit.distributions.traits import Axis
from chalkfit.errors import OptionError, did_you_mean, listing
from chalkfit.expressions import Expr, Leaf, constant, exp, leaves, substitute, walk
from chalkfit.language import Likelihood, Model, parameters_in
from chalkfit.language.leaves import ColumnLeaf, CurveLeaf, ScheduleLeaf, is_of_other_rows
from chalkfit.posterior.of_model.structure import components
from chalkfit.prediction.scattered import on_a_typical_row

# Whether to take the parts that the curve is made of, or else which to take.
WantedParts = bool | str | Sequence[str]

# Arbitrary values that suit a probability, and a shape or a width. They show whether two formulas are the same.
_TRIAL_CENTRE = 0.37
_TRIAL_OTHER = 0.21


def chosen_parts(model: Model, likelihood: Likelihood, wanted: WantedParts) -> dict[str, Expr]:
    """By name, not yet bound to rows. A part that is subtracted keeps the value of its name: see `sign_in_sum`."""
    if wanted is False:
        return {}
    choices = possible_parts(model, likelihood)
    if wanted is True:
        names = _summands(likelihood, choices) or _used_directly(likelihood, choices)
        if not names:
            raise _no_parts(likelihood, choices)
    else:
        names = _as_names(wanted)
    for name in names:
        if name not in choices:
            raise _no_such_part(model, likelihood, name, choices)
    return {name: choices[name] for name in names}


def parts_by_response(model: Model, likelihoods: Sequence[Likelihood], wanted: WantedParts) -> list[dict[str, Expr]]:
    """As `chosen_parts`, for each likelihood. It is enough that one of them has what is wanted."""
    requests: Sequence[bool | str] = [wanted] if isinstance(wanted, bool) else _as_names(wanted)
    found: list[dict[str, Expr]] = [{} for _ in likelihoods]
    for request in requests:
        refusals = []
        for likelihood, parts in zip(likelihoods, found, strict=True):
            try:
                parts |= chosen_parts(model, likelihood, request)
            except OptionError as refusal:
                refusals.append(refusal)
        if len(refusals) == len(likelihoods):
            raise refusals[0]
    return found


def unit_of_part(model: Model, likelihood: Likelihood, name: str) -> str:
    """Its own or, if it is a summand, that of the response."""
    declared = model.definitions.get(name) or model.states.get(name) or model.parameters.get(name)
    if declared and declared.unit:
        return declared.unit
    is_in_units = sign_in_sum(model, likelihood, name) and not likelihood.distribution.traits.has_trials
    return model.unit_of(likelihood) if is_in_units else ""


def sign_in_sum(model: Model, likelihood: Likelihood, name: str) -> int:
    """1 if the part is added to make the curve, -1 if it is subtracted, and 0 if it is no summand."""
    choices = possible_parts(model, likelihood)
    curve = _curve_of(likelihood)
    if curve is None or name not in choices:
        return 0
    return sum(sign for own, sign in _terms(curve, {choices[name]: name}) if own == name)


def adds_up(model: Model, likelihood: Likelihood, names: Sequence[str]) -> bool:
    """Whether these parts, each with its sign, are the whole of the curve."""
    choices = possible_parts(model, likelihood)
    curve = _curve_of(likelihood)
    by_expr = {choices[name]: name for name in names}
    return curve is not None and {name for name, _ in _terms(curve, by_expr)} == set(names)


def possible_parts(model: Model, likelihood: Likelihood) -> dict[str, Expr]:
    """Everything with a name that has a value on the rows for which the response can be predicted."""
    return {name: expr for name, expr in _named(model).items() if not _lacking(model, likelihood, expr)}


def _as_names(wanted: str | Sequence[str]) -> list[str]:
    names = [wanted] if isinstance(wanted, str) or not isinstance(wanted, Iterable) else wanted
    return [name.strip() for text in names for name in str(text).split(",")]


def _named(model: Model) -> dict[str, Expr]:
    found: dict[str, Expr] = {name: parameter.expr for name, parameter in model.parameters.items()}
    found |= {curve.name: curve for curve in model.curves}
    found |= {name: state.expr for name, state in model.states.items()}
    return found | {name: definition.expr for name, definition in model.definitions.items()}


def _lacking(model: Model, likelihood: Likelihood, expr: Expr) -> list[str]:
    """What the expression needs of a row, and the response does not."""
    if hidden := [name for name in parameters_in(expr) if name not in model.parameters]:
        return hidden
    of_response = expressions_in(likelihood.distribution)
    columns, nodes = model.columns_in(*of_response), set(walk(*of_response))
    found = [name for name in model.columns_in(expr) if name not in columns]
    found += [curve.name for curve in leaves(CurveLeaf, expr) if curve not in nodes]
    return found + [f"the doses of {leaf.value.state}" for leaf in leaves(ScheduleLeaf, expr) if leaf not in nodes]


def _member_of(likelihood: Likelihood) -> Member:
    """Of a mixture, the first component that follows a curve."""
    members = components(untruncated(on_a_typical_row(likelihood.distribution)))
    return next((member for member in members if any(map(_varies, member.args))), members[0])


def _curve_of(likelihood: Likelihood) -> Expr | None:
    """The curve as it is written, on the scale of the response: mu in LogNormal(log(mu), s) or Gamma(k, k / mu)."""
    member = _member_of(likelihood)
    if member.traits.location:
        return member.argument(member.traits.location)
    centres = [exp(member.args[0])] if member.traits.normal_on is Axis.LOG else []
    if mean := member.mean():
        centres.append(mean / member.args[0] if member.traits.has_trials else mean)
    outermost_first = reversed(walk(*member.args, stop=_is_leaf))
    formulas = (expr for expr in outermost_first if expr.args)
    return next((expr for expr in formulas if any(_comes_to(centre, expr) for centre in centres)), None)


def _comes_to(formula: Expr, inner: Expr) -> bool:
    """Whether all else in the formula cancels."""
    rest = substitute(formula, {inner: constant(_TRIAL_CENTRE)})
    others: dict[Expr, Expr] = {leaf: constant(_TRIAL_OTHER) for leaf in leaves(Leaf, rest)}
    return rest is not formula and math.isclose(substitute(rest, others).value, _TRIAL_CENTRE)


def _is_leaf(expr: Expr) -> bool:
    return isinstance(expr, Leaf)


def _varies(expr: Expr) -> bool:
    """Whether it changes along a column of numbers."""
    return any(isinstance(part, ColumnLeaf) for part in walk(expr, stop=is_of_other_rows))


def _terms(total: Expr, names: Mapping[Expr, str]) -> list[tuple[str | None, int]]:
    """The name and the sign of each summand, from left to right. A sum that has a name stays whole."""
    found: list[tuple[str | None, int]] = []
    waiting = [(total, 1)]
    while waiting:
        expr, sign = waiting.pop()
        if expr in names:
            found.append((names[expr], sign))
        elif -expr in names:  # The algebra writes a + (-b) as a - b.
            found.append((names[-expr], -sign))
        elif expr.op in ("+", "-"):
            waiting += [(expr.args[1], sign if expr.op == "+" else -sign), (expr.args[0], sign)]
        elif expr.op == "neg":
            waiting.append((expr.args[0], -sign))
        else:
            found.append((None, sign))
    return found


def _summands(likelihood: Likelihood, choices: Mapping[str, Expr]) -> list[str]:
    """Those with names. There are none if that would leave only a constant, such as the bottom of a sigmoid."""
    if (curve := _curve_of(likelihood)) is None:
        return []
    names = {expr: name for name, expr in choices.items()}

    def terms_within(total: Expr) -> list[str | None]:
        others = {expr: name for expr, name in names.items() if expr is not total}
        return [name for name, _ in _terms(total, others)]

    def opened(name: str) -> list[str]:
        """A sum of named peaks gives way to them, but a background of a + b * x stays whole."""
        terms = terms_within(choices[name])
        named = [term for term in terms if term]
        if named != terms or sum(_varies(choices[term]) for term in named) < 2:
            return [name]
        return [inner for term in named for inner in opened(term)]

    terms = terms_within(curve)
    named = [term for term in terms if term]
    if named != terms and not any(_varies(choices[term]) for term in named):
        return []
    return [inner for term in named for inner in opened(term)]


def _used_directly(likelihood: Likelihood, choices: Mapping[str, Expr]) -> list[str]:
    """The fitted curves with names that the formula is written in."""
    curve = _curve_of(likelihood)
    roots = _member_of(likelihood).args if curve is None else curve.args
    names = {expr: name for name, expr in choices.items() if _varies(expr) and parameters_in(expr)}
    reached = walk(*roots, stop=lambda expr: expr in names or is_of_other_rows(expr))
    return [names[expr] for expr in reached if expr in names]


def _formulas(choices: Mapping[str, Expr]) -> list[str]:
    """The names to offer. A parameter is in the table of estimates already."""
    return sorted(name for name, expr in choices.items() if _varies(expr))


def _no_parts(likelihood: Likelihood, choices: Mapping[str, Expr]) -> OptionError:
    others = f" Or ask with --part for {listing(names, last='or')}." if (names := _formulas(choices)) else ""
    return OptionError(
        f"The curve of {likelihood.name} has no named parts. Give each a line of its own, such as "
        f"fast = a * exp(-k * t), write the curve with those names, as in fast + slow, and fit again.{others}"
    )


def _no_such_part(model: Model, likelihood: Likelihood, name: str, choices: Mapping[str, Expr]) -> OptionError:
    if expr := _named(model).get(name):
        lacking = listing(_lacking(model, likelihood, expr))
        fault = f"{name} depends on {lacking}, for which a prediction of {likelihood.name} has no value."
    else:
        fault = f"the model defines no '{name}'.{did_you_mean(name, choices)}"
    if names := _formulas(choices):
        return OptionError(f"--part: {fault} Choose from {listing(names)}.")
    return OptionError(f"--part: {fault} A part needs a line of its own, such as fast = a * exp(-k * t).")
