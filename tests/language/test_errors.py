import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from chalkfit import ModelError, capacity
from chalkfit.language import parse_model, require_fittable

HEAD = "data x, y, g\nmu ~ Normal(0, 1)\n"


def refusal(text):
    with pytest.raises(ModelError) as caught:
        require_fittable(parse_model(text, "m.model"))
    return caught.value


def test_an_error_shows_the_line_a_caret_and_the_near_name():
    error = refusal("data y\nφ₀ ~ Normal(0, 1)\ny ~ Normal(φ0, 5)")
    assert str(error).splitlines() == [
        "m.model, line 3: unknown name 'φ0'. Did you mean 'φ₀'?",
        "    y ~ Normal(φ0, 5)",
        "               ^^",
    ]
    assert (error.place.line, error.place.column) == (3, 12)


@pytest.mark.parametrize(
    ("line", "says"),
    [
        ("y ~ Normal(mu, 1", "never closed"),
        ("y ~ Normal(mu, 1))", "no matching"),
        ("y ~ Normal(mu, 1) 3", "'3' is not expected"),
        ("y ~ Normal(2 mu, 1)", "Is a * or a comma missing"),
        ("a ~ Normal(500,000 to 1,200,000)", "A number cannot hold a comma"),
        ("y ~ Normal(mu, 1);", "semicolon"),
        ("z = mu +", "ends too early"),
        ("y ~ Normel(mu, 1)", "Did you mean 'Normal'"),
        ("y ~ Normal(mu)", "Normal(mu, sigma)"),
        ("y ~ Normal(mu, 1, 2)", "wrong arguments"),
        ("y ~ Normal(mu, mu=2)", "wrong arguments"),
        ("y ~ Normal(mu, -1)", "must be positive, but it is -1"),
        ("y ~ Normal(mu, log(-1))", "log(-1) is not a number"),
        ("y ~ Normal(exq(mu), 1)", "Did you mean 'exp'"),
        ("y ~ Normal(exp(mu, 2), 1)", "takes 1 argument"),
        ("y ~ Normal(mu(x), 1)", "To multiply"),
        ("y ~ Normal(mu[g], 1)", "has no levels"),
        ("y ~ Normal(mu, 1) where x > 0", "--where"),
        ("y ~ Normal(mu, 1) start 3", "only follow a prior"),
        ("y ~ Normal(mu, 1) censored left if y > 3", "Change the side"),
        ("y ~ Normal(mu, 1) censored left if y < mu", "the data decide"),
        ("y ~ Normal(mu, 1) censored left if log(y) < 0", "compare y itself"),
        ("y = Normal(mu, 1)", "write ~ in place of ="),
        ("y ~ Flat()", "only a prior"),
        ("y ~ mu", "write = in place of ~"),
        ("y ~ Binomial(mu, 0.5)", "whole number"),
        ("y ~ Mixture(0.5, Poisson(1), Normal(mu, 1))", "cannot be mixed"),
        ("log(y) ~ Normal(mu, 1)", "Define z = log(y)"),
        ("mu ~ Normal(1, 2)", "already, in line 2"),
        ("x = 3", "already, in line 1"),
        ("yy ~ Normal(mu, 1)", "Did you mean 'y'"),
        ("yy ~ Normal(mu * x, 1)", "Did you mean 'y'"),
        ("s ~ HalfNormal(1, 10)", "starts at 0"),
        ("s ~ Uniform(3, 1)", "must be below"),
        ("s ~ LogNormal(-1 to 5)", "Normal"),
        ("s ~ Normal(5 to 1)", "lower value to the higher"),
        ("s ~ Normal(1 to 5, mass=95)", "between 0 and 1"),
        ("s ~ HalfNormal(1) where s < 0", "leaves no value"),
        ("s ~ Uniform(0, 1) start 5", "outside"),
        ("k ~ Poisson(3)", "cannot be a count"),
        ("a[plate] ~ Normal(0, 1)", "data plate"),
        ("f(t) = f(t) + 1", "depends on itself"),
        ("ordered mu < x", "whole parameters"),
        ("data time (s)", 'data t = "time (s)"'),
        ('z = "text" + 1', "compared with a column"),
        ("z = __import__('os')", "unknown function"),
    ],
)
def test_faults_are_named_on_their_line(line, says):
    error = refusal(HEAD + line)
    assert says in str(error)
    assert error.place.line == 3


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("", "no likelihood"),
        ("a ~ Normal(0, 1)", "no likelihood"),
        (HEAD + "spare ~ Normal(0, 1)\ny ~ Normal(mu, 1)", "'spare' is not data, and nothing uses it"),
        (HEAD + "a ~ Normal(b, 1)\nb = 2 * a", "depend on each other"),
        (HEAD + "r = y - mu\nr ~ Normal(0, 1)", "defined from the parameter 'mu'"),
        (HEAD + "a[g] ~ Normal(mu, 1)\ny ~ Normal(a, 1)", "Write a[g]"),
    ],
)
def test_faults_of_the_whole_model(text, says):
    assert says in str(refusal(text))


@pytest.mark.parametrize(
    "text",
    [
        "a = " + "(" * 5_000 + "1" + ")" * 5_000,
        "a = " + "-" * 5_000 + "1",
        "a = 1" + " + 1" * 5_000,
        "a = 1\n" * capacity.MODEL_CHARACTERS,
        "".join(f"a{n} = 1\n" for n in range(capacity.STATEMENTS + 1)),
        "f0(x) = sin(x)\n" + "".join(f"f{n + 1}(x) = f{n}(f{n}(x))\n" for n in range(60)),
    ],
    ids=["brackets", "signs", "sum", "length", "statements", "doubling"],
)
def test_models_past_a_limit_are_refused(text):
    assert "limit" in str(refusal(text))


def test_a_long_chain_of_definitions_needs_no_recursion():
    chain = "".join(f"a{n + 1} = sin(a{n})\n" for n in range(1_500))
    assert "a1500" in parse_model(f"a0 ~ Normal(0, 1)\n{chain}").definitions


VOCABULARY = """
data x y g mu a f ( ) ( ) [ ] , , ~ ~ = = + - * / ^ < <= == 0 1 2.5 1e999 inf to where unit start censored left right
if ordered and not Normal Gamma Uniform Poisson Binomial Mixture Flat Jeffreys log ifelse max mass "A" ` φ #
"""
WORDS = VOCABULARY.split()
STARTS = ["", "a ~ ", "a = ", "y ~ Normal(mu, 1) ", "a ~ Normal(", "a[g] ~ Gamma(2, ", "y ~ Mixture(0.5, ", "ordered "]
lines = st.builds(
    lambda start, words, end: start + " ".join(words) + end,
    st.sampled_from(STARTS),
    st.lists(st.sampled_from(WORDS), max_size=7),
    st.sampled_from(["", ")"]),
)


@settings(max_examples=1500)
@given(st.one_of(st.text(max_size=60), st.lists(lines, max_size=2).map(lambda some: HEAD + "\n".join(some))))
def test_any_text_ends_in_a_model_or_a_located_error(text):
    try:
        model = parse_model(text)
        require_fittable(model)
    except ModelError as error:
        assert 1 <= error.place.line <= len(text.splitlines()) + 1
        assert "^" in str(error).splitlines()[-1]
    else:
        assert model.likelihoods
