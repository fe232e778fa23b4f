"""What follows a `~`: the family, its arguments in any accepted form, and their checks."""

import functools
import math
import re
from dataclasses import replace

import numpy as np

from chalkfit.distributions import FAMILIES, Alternative, Argument, Domain, Family, RangeError, find_family
from chalkfit.distributions.distribution import WEIGHT, Member, Mixture, within_domain
from chalkfit.distributions.shifted import SHIFT, shifted_by
from chalkfit.errors import did_you_mean, listing, nearest
from chalkfit.expressions import ONE, ZERO, Expr, constant
from chalkfit.language.scope import Scope, curve_on_its_own_line
from chalkfit.language.syntax import Phrase
from chalkfit.series import KERNELS

# The share of a prior that lies within "low to high", as the manual states.
DEFAULT_MASS = 0.95

_NO_COMMAS = "A number cannot hold a comma: write 0.5 and 500000."


def resolve_distribution(scope: Scope, phrase: Phrase) -> Member | Mixture:
    shifts = [part for part in phrase.parts if (part.kind, part.text) == ("named", SHIFT.name)]
    distribution = _unshifted(scope, replace(phrase, parts=tuple(part for part in phrase.parts if part not in shifts)))
    if not shifts:
        return distribution
    name, given = distribution.name, shifts[-1]
    if len(shifts) > 1:
        raise scope.error(given, "shift= is given twice. Keep one.")
    if distribution.is_discrete:
        raise scope.error(
            given, f"only continuous families take shift=. For counts, define z = y - ..., and write z ~ {name}(...)."
        )
    if not distribution.is_proper:
        raise scope.error(given, f"{name}() has no place on the axis to shift. For a bound, write: where x > ...")
    shift = scope.expression(given.parts[0])
    require_valid_constant(scope, given, name, SHIFT, shift)
    return shifted_by(distribution, shift)


def _unshifted(scope: Scope, phrase: Phrase) -> Member | Mixture:
    if phrase.kind != "call":
        if phrase.kind == "name" and (find_family(phrase.text) or phrase.text in KERNELS):
            raise scope.error(phrase, f"a distribution needs brackets: {phrase.text}(...).")
        raise scope.error(
            phrase, "a distribution must stand here, such as Normal(mu, sigma). For a formula, write = in place of ~."
        )
    if phrase.text == "Mixture":
        return _mixture(scope, phrase)
    family = _family(scope, phrase)
    is_range = any(part.kind == "range" for part in phrase.parts)
    member = Member(family, _from_range(scope, family, phrase) if is_range else _arguments(scope, family, phrase))
    for _, argument, value in member.arguments():
        require_valid_constant(scope, phrase, family.name, argument, value)
    _require_ends_in_order(scope, phrase, member)
    return member


def _family(scope: Scope, phrase: Phrase) -> Family:
    if family := find_family(phrase.text):
        return family
    if phrase.text in KERNELS:
        raise scope.error(phrase, curve_on_its_own_line(phrase.text))
    known = [*FAMILIES, "Mixture", *KERNELS]
    remedy = did_you_mean(phrase.text, known) or f" Choose from {listing(known, most=len(known), last='or')}."
    raise scope.error(phrase, f"unknown distribution '{phrase.text}'.{remedy}")


def _require_ends_in_order(scope: Scope, phrase: Phrase, member: Member) -> None:
    family = member.family
    lower, upper = member.support()
    if not family.is_discrete and (lower >= upper) is ONE:
        raise scope.error(phrase, f"the lower end, {lower.value:g}, must be below the upper end, {upper.value:g}.")
    if _is_flat_between_ends(family):
        # A fixed end restricts the other one.
        if lower.is_constant:
            scope.restricted.append((family.name, Argument("b", Domain("above a", lower=lower.value), ""), upper))
        if upper.is_constant:
            scope.restricted.append((family.name, Argument("a", Domain("below b", upper=upper.value), ""), lower))


def _is_flat_between_ends(family: Family) -> bool:
    return family.traits.flat_on is not None and family.traits.has_chosen_edges


def _mixture(scope: Scope, phrase: Phrase) -> Mixture:
    if len(phrase.parts) != 3:
        raise scope.error(
            phrase, "Mixture takes a weight and two distributions: Mixture(w, A, B). For more, nest another in B."
        )
    weight = scope.expression(phrase.parts[0])
    require_valid_constant(scope, phrase.parts[0], "Mixture", WEIGHT, weight)
    scope.restricted.append(("Mixture", WEIGHT, weight))
    first, second = (resolve_distribution(scope, part) for part in phrase.parts[1:])
    if not (first.is_proper and second.is_proper):
        raise scope.error(phrase, "the parts of a Mixture must be proper. Replace Flat or Jeffreys by a broad family.")
    if first.is_discrete != second.is_discrete:
        raise scope.error(
            phrase, f"{first.name} and {second.name} cannot be mixed: choose two for counts, or two continuous ones."
        )
    return Mixture(weight, first, second)


def _from_range(scope: Scope, family: Family, phrase: Phrase) -> tuple[Expr, ...]:
    """The arguments that a range settles, as in Normal(1 to 5, mass=0.9)."""
    parts = list(phrase.parts)
    solve = family.from_range
    if family.arguments and family.arguments[0].name == "nu":
        nu, written = _given_nu(scope, family, phrase)
        parts = [part for part in parts if part is not written]
        solve = functools.partial(_student_from_range, family, nu)
    ends, *others = parts
    if not solve:
        able = listing((name for name, other in FAMILIES.items() if other.from_range), most=len(FAMILIES), last="or")
        raise scope.error(phrase, f"a range does not settle a {family.name}. Give its arguments, or use {able}.")
    if ends.kind != "range" or [(other.kind, other.text) for other in others] not in ([], [("named", "mass")]):
        usage = f"write {family.name}(low to high), or {family.name}(low to high, mass=0.5)."
        has_comma_in_a_number = re.search(r"\d,\d", scope.quote(phrase))
        raise scope.error(phrase, f"{usage} {_NO_COMMAS}" if has_comma_in_a_number else usage)
    low, high = (scope.number(end, "the end of a range") for end in ends.parts)
    if low >= high:
        raise scope.error(ends, f"a range runs from the lower value to the higher, not from {low:g} to {high:g}.")
    mass = _given_mass(scope, family, others[0]) if others else DEFAULT_MASS
    try:
        return tuple(map(constant, solve(low, high, mass)))
    except RangeError as error:
        raise scope.error(ends, str(error)) from None


def _given_nu(scope: Scope, family: Family, phrase: Phrase) -> tuple[float, Phrase]:
    """Its value, and the argument that gives it: the one named nu, or else the first."""
    named = next((part for part in phrase.parts if part.kind == "named" and part.text == "nu"), None)
    first = phrase.parts[0]
    if first.kind == "range" and not named:
        raise scope.error(phrase, f"a range does not settle nu. Give it first: {family.name}(4, low to high).")
    nu = scope.number(named.parts[0] if named else first, "nu")
    require_valid_constant(scope, phrase, family.name, family.arguments[0], constant(nu))
    return nu, named or first


def _given_mass(scope: Scope, family: Family, argument: Phrase) -> float:
    if _is_flat_between_ends(family):
        raise scope.error(argument, f"a {family.name} puts all its mass inside the range. Remove mass=.")
    mass = scope.number(argument.parts[0], "mass")
    if not 0 < mass < 1:
        raise scope.error(argument, f"mass is a share between 0 and 1, such as 0.9, not {mass:g}.")
    return mass


def _student_from_range(family: Family, nu: float, low: float, high: float, mass: float) -> tuple[float, ...]:
    standard = Member(FAMILIES["StudentT"], (constant(nu), ZERO, ONE))
    reach = float(standard.quantile(np.array((1 + mass) / 2), lambda expr: expr.value))
    if family.kind == "real":
        return nu, (low + high) / 2, (high - low) / 2 / reach
    if low != 0:
        raise RangeError(f"a {family.name} starts at 0, not at {low:g}. Write 0 to {high:g}, or use a LogNormal.")
    return nu, high / reach


def _argument(scope: Scope, argument: Argument, phrase: Phrase) -> Expr:
    value = scope.expression(phrase)
    if scope.at_time and argument.domain.lower == 0:
        from chalkfit.language.mechanisms.differences import not_negative_by_error

        value = not_negative_by_error(value)
        scope.spans.setdefault(value, phrase.span)
    return value


def _arguments(scope: Scope, family: Family, phrase: Phrase) -> tuple[Expr, ...]:
    """The family's standard arguments, from whichever of its forms the call matches."""
    positional = [part for part in phrase.parts if part.kind != "named"]
    named = phrase.parts[len(positional) :]
    if any(part.kind != "named" for part in named):
        raise scope.error(phrase, "put the arguments without a name before those with one.")
    if family.name.startswith("Half") and len(positional) == len(family.arguments) + 1:
        location = positional.pop(-2)
        if scope.expression(location) is not ZERO:
            raise scope.error(
                location,
                f"a {family.name} starts at 0, not at {scope.quote(location)}. "
                "To start it elsewhere, add shift=, "
                f"or truncate: x ~ {family.name.removeprefix('Half')}(...) where x > ...",
            )

    forms = [Alternative(family.arguments, lambda *args: args), *family.alternatives]
    for form in forms:
        names = [argument.name for argument in form.arguments]
        # Values without a name always mean the standard arguments.
        leading = [argument.name for argument in family.arguments[: len(positional)]]
        given = dict(zip(leading, positional, strict=False)) | {part.text: part.parts[0] for part in named}
        if sorted(given) == sorted(names) and len(given) == len(positional) + len(named):
            values = [_argument(scope, argument, given[argument.name]) for argument in form.arguments]
            for argument, value in zip(form.arguments, values, strict=True):
                require_valid_constant(scope, given[argument.name], family.name, argument, value)
                scope.restricted.append((family.name, argument, value))
            return tuple(map(constant, form.standard(*values)))

    usages = [f"{family.name}({', '.join(argument.name for argument in family.arguments)})"]
    usages += [f"{family.name}({', '.join(f'{a.name}=' for a in form.arguments)})" for form in forms[1:]]
    if family.from_range:
        usages.append(f"{family.name}(low to high)")
    message = f"{scope.quote(phrase)} has the wrong arguments. Write {listing(usages, last='or')}."
    may_mean_shift = len(phrase.parts) > len(family.arguments) and not family.traits.location
    may_mean_shift = may_mean_shift or any(nearest(part.text, [SHIFT.name]) for part in named)
    if family.is_proper and not family.is_discrete and may_mean_shift:
        message += " Any of these may end with shift=."
    raise scope.error(phrase, message)


def require_valid_constant(scope: Scope, phrase: Phrase, family: str, argument: Argument, value: Expr) -> None:
    if not value.is_constant:
        return
    fits = math.isfinite(value.value) and within_domain(argument, value) is ONE
    if not fits or (argument.domain.whole and value.value % 1):
        raise scope.error(
            phrase, f"{family}'s {argument.name} must be {argument.domain.description}, but it is {value.value:g} here."
        )
