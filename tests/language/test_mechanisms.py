"""Errors in rates, reactions, doses, roots and summaries, and names that must keep their meaning."""

import pytest

from chalkfit import ModelError, capacity
from chalkfit.expressions import evaluate
from chalkfit.language import parse_model

HEAD = "data t, y, id, dose\nk ~ LogNormal(0, 1)\n"
DECAY = "dX/dt = -k * X\nX(0) = 1\n"


@pytest.mark.parametrize(
    ("lines", "says", "under_the_caret"),
    [
        ("dX/dt = -k * X", "Add the line: X(0) =", "dX/dt"),
        ("dX/dtime = -k * X\nX(0) = 1", "the time time is not data. Write /dt", "dtime"),
        (DECAY + "dY/ddose = 1\nY(0) = 0", "share one time", "ddose"),
        (DECAY + "dY/dt = 1\nY(5) = 0", "Y += ... at 5", "Y(5)"),
        (DECAY + "X(0) = 2", "start once", "X(0)"),
        (DECAY + "dX/dt = 1", "has a rate already, from line 3", "dX/dt"),
        (DECAY + "X -> 0 : k", "add a reaction: 0 -> X", "X"),
        (DECAY + "x(0) = 1", "Did you mean 'X'", "x(0)"),
        ("dX/dt = 1\nX(t0) = 1", "a time that is a number", "X(t0)"),
        ("dX/dt = 1\nX(0) = t", "cannot change with t", "t"),
        ("A -> B : k\nA(0) = B\nB(0) = A(0)", "depends on itself", None),
        ("dy/dt = -k * y\ny(0) = 1", 'data y_data = "y"', "dy/dt"),
        ("R + dose -> C : k", "multiply the constant by it", "dose"),
        ("dX/dt = -k * y\nX(0) = 1\ny ~ Normal(X, 1)", "y is what was measured", "-k * y"),
        ("dX/dt = -k * X(t - 1)\nX(0) = 1", "For a delay", "X(t - 1)"),
        ("dX/dt = mean(X)\nX(0) = 1", "cannot be taken of a state", None),
        ("dX/dt = lgamma(X)\nX(0) = 1", "lgamma cannot be taken of a state", "lgamma(X)"),
        ("dX/dt = t == 5\nX(0) = 1", "give a dose", "t == 5"),
        ("dX/dt = t * sin(t) > 1\nX(0) = 1", "a step could pass over them", "t * sin(t) > 1"),
        ("X / t = 1", "dX/dt = ...", "X / t"),
        ("X' = -k * X", "dX/dt = ...", None),
        ("d[X]/dt = 1", "dX/dt = ...", None),
        ("dX[id]/dt = 1", "takes no brackets", None),
        ("A <-> B : k", "2 rate constants, not 1", "k"),
        ("A -> B : k, 2", "write <->", "k, 2"),
        ("A <-> B -> C : k, k", "3 rate constants", "k, k"),
        ("A -> B", "A + B -> C : k", None),
        ("A -> : k", "or 0 for nothing", ":"),
        ("A <- B : k", "A + B -> C : k", None),
        ("A => B : k", "A + B -> C : k", None),
        ("2 -> B : k", "a species is missing", "2"),
        ("A + B -> B + A : k", "nothing happens", "A + B -> B + A"),
        ("A -> AB : k\nAb -> C : k\nA(0) = 1", "Did you mean 'AB'", "Ab"),
        ("dX/dt = 1\nX(0) ~ Normal(0, 1)", "X(0) = X0, and give X0 a prior", "X(0)"),
        ("dX/dt = 1\nX[0] = 1", "written X(0) =", "X[0]"),
        ("d2X/dt2 = -k * X", "two states", "d2X/dt2"),
        ("X'' = -k * X", "two states", None),
        ("∂X/∂t = 1", "dX/dt = ...", None),
        ("A = B : k", "A + B -> C : k", None),
        (DECAY + "speed = dX/dt", "dX/dt = speed", "dX"),
        ("dX/dt = mod(t, 24) < 3\nX(0) = 1", "compare a wave", "mod(t, 24)"),
        (DECAY + "X = 0 at 3", "below 0 takes away", "at"),
        (DECAY + "X += 1 at 3 and 5", "with commas", "3 and 5"),
        (DECAY + "X += 1", "at 0, 12, 24", None),
        (DECAY + "X -= 1 at 3", "X += 5 at", None),
        (DECAY + "Y += 1 at 3", "not a state", "Y"),
        (DECAY + "X += 1 at 0 to 24", "every 12", None),
        (DECAY + "X += 1 at 24 to 0 every 2", "earlier time first", "24 to 0 every 2"),
        (DECAY + "X += 1 at -2", "X(-2) = 0", "-2"),
        (DECAY + "X += 1 at X", "cannot depend on a state", "X"),
        (DECAY + "X += 1 at t within id", "a dose on every row", "1"),
        (DECAY + "X += dose at 0, 12 within id", "leave out within", "0, 12"),
        (DECAY + "X += dose at t within subject", "Add the line: data subject", "subject"),
        (DECAY + "late = X(inf)", "must be finite", "X(inf)"),
        (DECAY + "area = integral(X, 0, 24)", "add a state", "integral(X, 0, 24)"),
        ("solve x: x = k", "solve x in 0 to 100", ":"),
        ("solve x in 0 to 1: k = 2", "does not hold x", "k = 2"),
        ("solve x in 0 to inf: x = k", "two finite ends", "0 to inf"),
        ("solve x in 3 to 1: x = k", "from the lower value", "3 to 1"),
        ("solve x in 0 to x: x = k", "cannot depend on x", "0 to x"),
        ("solve t in 0 to 1: t = k", "defined already", "t"),
        ("z = mean(t, y)", "takes one column", "mean(t, y)"),
    ],
)
def test_an_error_names_the_place_and_a_remedy(lines, says, under_the_caret):
    with pytest.raises(ModelError) as caught:
        parse_model(HEAD + lines)
    assert says in str(caught.value)
    place = caught.value.place
    line = (HEAD + lines).splitlines()[place.line - 1]
    assert place.line > 2
    assert under_the_caret in (None, line[place.column - 1 :][: place.length])


@pytest.mark.parametrize(
    ("lines", "says"),
    [
        ("A -> B : k * A\nA(0) = 1", "multiplies k * A by A once more"),
        ("A -> B : k * A / (2 + A)\nA(0) = 1", "by A once more"),
        ("A + I -> B : k\nA(0) = 1", "Nothing makes I and B."),
        (DECAY + "X += k at 0, 12\nfall = X(0) - X(5)", "X(0) is the value before any dose"),
        (DECAY + "X += dose at t\nC = X / k\nfirst = C(0)", "as in C(1e-06)"),
    ],
)
def test_what_may_not_mean_what_it_seems_to_gets_a_note(lines, says):
    assert any(says in note for note in parse_model(HEAD + lines).notes)


@pytest.mark.parametrize(
    "lines", ["A -> B : k / (2 + A)\nA(0) = 1\nB(0) = 0", DECAY + "X += k at 2, 12\nfall = X(0) - X(5)"]
)
def test_and_what_does_gets_none(lines):
    assert not parse_model(HEAD + lines).notes


def test_reactions_need_a_time():
    with pytest.raises(ModelError, match='data t = "Time"'):
        parse_model("data Time\nA -> B : 1")


@pytest.mark.parametrize(
    "lines",
    [
        lambda count: "\n".join(f"X{n} -> 0 : k" for n in range(capacity.STATES + count)),
        lambda count: f"{DECAY}X += 1 at 1 to {capacity.DOSES + count} every 1",
        lambda count: f"{DECAY}X += 1 at {', '.join(map(str, range(capacity.LISTED_DOSES + count)))}",
    ],
    ids=["states", "repeated doses", "listed doses"],
)
def test_limits_are_exact(lines):
    assert parse_model(HEAD + lines(0)).states
    with pytest.raises(ModelError, match="limit of"):
        parse_model(HEAD + lines(1))


@pytest.mark.parametrize("scheme", ["2A+B<->C", "A + B + A ⇌ C", "2 * A + 1 B <=> C", "B + 2 A <--> C"])
def test_a_scheme_may_be_spelt_in_several_ways(scheme):
    (mechanism,) = parse_model(f"{HEAD}{scheme} : 3, 5").mechanisms
    system = mechanism.solver.system
    values = dict(zip(system.symbols, ({"A": 2, "B": 7, "C": 11}[name] for name in system.states), strict=True))
    rates = {name: evaluate(rate, values) for name, rate in zip(system.states, system.rates, strict=True)}
    flux = 3 * 2**2 * 7 - 5 * 11
    assert rates == {"A": -2 * flux, "B": -flux, "C": flux}


def test_systems_that_share_no_state_need_only_their_own_columns():
    model = parse_model(f"{HEAD}{DECAY}dY/dt = dose\nY(0) = 0")
    assert [model.columns_in(state.expr) for state in model.states.values()] == [["t"], ["t", "dose"]]


def test_the_new_words_are_still_names():
    model = parse_model(
        """
        data solve, every, y
        mean ~ Normal(0, 1)
        sd ~ HalfNormal(1)
        sum(a, b) = a + b
        dx = sum(mean, 1) / sd
        below = mean<-1
        y ~ Normal(dx * solve + every + below, sd)
        """
    )
    assert [item.name for item in model.reported] == ["mean", "sd", "dx", "below"]
    assert not model.solves
