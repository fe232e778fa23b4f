"""`correlated a, b`, written out as ordinary priors: one for each correlation, and that of b given a.

So later stages see a hierarchy like any other, and give each level the coordinates that suit its data.
"""

from dataclasses import replace

from chalkfit import capacity
from chalkfit.distributions import Axis
from chalkfit.distributions.correlation import CORRELATION
from chalkfit.distributions.distribution import Member
from chalkfit.expressions import ONE, Expr, add_up, call, constant, log
from chalkfit.language.model import Correlation, Parameter
from chalkfit.language.scope import Scope
from chalkfit.language.source import Source
from chalkfit.language.syntax import Phrase, Statement


def apply_correlation(scope: Scope, statement: Statement, parameters: dict[str, Parameter]) -> Correlation:
    """Changes the priors in `parameters`, and adds the correlations to them."""
    members = _members(scope, statement.target, parameters)
    concentration = _concentration(scope, statement.value)
    # The rows of the Cholesky factor of the correlations, and the independent standard Normals that it mixes.
    factor: list[list[Expr]] = []
    sources: list[Expr] = []
    for member in members:
        row: list[Expr] = []
        unexplained = ONE  # of this member's standard deviation, by the sources so far
        for n, (earlier, its_row) in enumerate(zip(members, factor, strict=False)):
            implied = add_up(a * b for a, b in zip(row, its_row, strict=False))
            reach = its_row[n] * unexplained
            shape = constant(concentration + (len(members) - 2 - n) / 2)
            prior = Member(CORRELATION, (shape, implied, reach))
            name = f"corr({earlier.name}, {member.name})"
            parameters[name] = Parameter(name, (), prior, *prior.support(), "", None, statement.span)

            partial = (parameters[name].expr - implied) / reach
            row.append(partial * unexplained)
            unexplained = unexplained * call("sqrt", (1 - partial) * (1 + partial))
        parameters[member.name], source = _given(member, add_up(map(Expr.__mul__, row, sources)), unexplained)
        factor.append([*row, unexplained])
        sources.append(source)
    return Correlation(tuple(member.name for member in members), tuple(map(tuple, factor)))


def _given(member: Parameter, shift: Expr, share: Expr) -> tuple[Parameter, Expr]:
    """With its prior moved by `shift` standard deviations and narrowed to a `share`; and its standard score there."""
    assert isinstance(member.prior, Member)
    centre, width = member.prior.args
    centre, width = centre + width * shift, width * share
    on_axis = log(member.expr) if member.prior.traits.normal_on is Axis.LOG else member.expr
    changed = replace(member, prior=Member(member.prior.family, (centre, width)), marginal=member.prior)
    return changed, (on_axis - centre) / width


def _members(scope: Scope, listed: Phrase, parameters: dict[str, Parameter]) -> list[Parameter]:
    if not 2 <= len(listed.parts) <= capacity.CORRELATED:
        raise scope.error(
            listed, f"correlated takes from 2 to {capacity.CORRELATED} parameters, as in correlated a, b."
        )
    members: list[Parameter] = []
    for part in listed.parts:
        scope.require_whole_parameter(part, parameters, "correlated")
        member = parameters[part.text]
        if problem := _problem(member, members):
            raise scope.error(part, problem)
        members.append(member)
    return members


def _problem(member: Parameter, earlier: list[Parameter]) -> str | None:
    name = member.name
    if not member.index:
        return (
            f"{name} has no levels. Correlated are parameters that vary between groups, such as "
            f"{name}[subject] ~ Normal({name}_mean, {name}_sd). Others need no such line."
        )
    if member.marginal or member in earlier:
        return f"{name} is already correlated. Name all the parameters that go together in one line, each once."
    if not isinstance(member.prior, Member) or not member.prior.traits.normal_on:
        return (
            f"to be correlated, {name} needs a Normal or LogNormal prior without bounds. "
            "For a positive quantity, use LogNormal."
        )
    for other in earlier:
        if other.index != member.index:
            return (
                f"{name} has a level for each {', '.join(member.index)}, but {other.name} for each "
                f"{', '.join(other.index)}. Correlate only parameters with the same levels."
            )
        if other.name in member.parents or name in other.parents:
            return f"{other.name} and {name} are already linked through a prior. Remove that link, or this line."
    return None


def _concentration(scope: Scope, prior: Phrase) -> float:
    if (prior.kind, prior.text) != ("call", "LKJ") or len(prior.parts) != 1:
        raise scope.error(prior, "the prior of correlations is LKJ(1), which is flat, or LKJ(2), or a higher one.")
    concentration = scope.number(prior.parts[0], "the argument of LKJ")
    if concentration <= 0:
        raise scope.error(prior, f"the argument of LKJ must be positive, but it is {concentration:g}. The usual is 2.")
    return concentration


def written_prior(source: Source, statement: Statement) -> str:
    """What follows the ~ of any prior. A `correlated` line may leave that out."""
    is_left_out = statement.value.span == statement.target.span
    return f"LKJ({statement.value.parts[0].text})" if is_left_out else source.quote(statement.value.span)
