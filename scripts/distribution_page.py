"""Write docs/distributions.md and its picture from the families' records: python scripts/distribution_page.py"""

import math
from pathlib import Path

import numpy as np

from chalkfit.distributions import FAMILIES, Argument, Family, RangeError
from chalkfit.expressions import Operand, constant, evaluate, symbol

DOCS = Path(__file__).parents[1] / "docs"
PICTURE = "images/distributions.png"

KINDS = {
    "real": "Any real value",
    "positive": "Positive values",
    "bounded": "Between bounds",
    "counts": "Counts",
    "improper": "Improper priors",
}

# Arguments of named forms whose names do not say what they are.
NEED_EXPLAINING = ("precision", "concentration", "log_odds", "p")

# The page shows the first of these that a family can hold.
EXAMPLE_RANGES = ((5, 90), (0, 20), (0.1, 0.6))

# The picture. Its stretches of x are chosen by eye, to suit the families' example arguments.
COLUMNS = 5
COLOURS = {"real": "#0072b2", "positive": "#009e73", "bounded": "#d55e00", "counts": "#7b4fa3"}
REAL_WINDOW = (-9, 11)
LARGEST_POSITIVE = 9
LARGEST_COUNT = 14
POINTS = 600

INTRODUCTION = """\
<!-- Written by scripts/distribution_page.py from the records in src/chalkfit/distributions. Edit those. -->

# Distributions

Any family can be a prior or a likelihood, except that counts are only likelihoods and the improper families are
only priors. Arguments by position follow Stan. Name them to use another form, or give a range:

```model
data t
shape ~ LogNormal(0.5 to 20)
scale ~ LogNormal(median=100, sigma=1)
t ~ Gamma(shape=shape, scale=scale)
```

`HalfNormal(0, 10)` means `HalfNormal(10)`; for another location, use [`shift=`](#shifts).
"""

RANGES = """\
## A prior from a range

`LogNormal(5 to 90)` is the LogNormal with 2.5% of its mass below 5 and 2.5% above 90. `LogNormal(5 to 90, mass=0.5)`
puts half inside. The families that start at zero and have one argument, such as `HalfNormal(0 to 20)`, put the mass
below the upper end. `Uniform` and `LogUniform` put all of it inside, and take no `mass=`.

A family that cannot hold a range says which can. `Gamma`, `InvGamma` and `Beta` also refuse a range narrower than
about four parts in ten million, where rounding would swamp their density; `Normal` has the same shape there.
"""

MIXTURE = """\
## Mixtures

`Mixture(w, A, B)` is the distribution `A` with probability `w` and `B` otherwise, as in
`Mixture(w, Normal(mu_1, sigma), Normal(mu_2, sigma))`. Put a `Mixture` in place of `B` for more components.

## Shifts

Every continuous family but the improper ones takes `shift=`, which is added to every value. It may be a number, a
column, a parameter or a formula, in a likelihood or a prior. Here no part fails before the time `threshold`:

```model
data t
shape ~ LogNormal(0.5 to 5)
scale ~ LogNormal(2 to 100)
threshold ~ Uniform(0, 100)
t ~ Weibull(shape, scale, shift=threshold)
```

| With | Meaning |
|---|---|
| Named forms and ranges | They describe the family before the shift: `Gamma(mean=3, sd=1, shift=10)` has the mean 13. |
| `where`, `censored` | Their bounds and limits are on the shifted values, as the data are. |
| `Mixture` | Each component may have its own shift. `Mixture(w, A, B, shift=g)` moves both. |

A Weibull or Gamma with a shape below 1 is infinite where it starts. If its shift is estimated there is then no mode,
and the output says so; the posterior is not affected. But if rounding has made the smallest values equal, it decides
the estimates, and the check `boundary` warns or fails. Give each value as an interval then: define `low = t - 0.5` and
`high = t + 0.5`, and write `low to high ~ Weibull(...)`.
"""


def page() -> str:
    parts = [INTRODUCTION, _contents(), f"![The shape of each family, at typical arguments]({PICTURE})\n", RANGES]
    for kind, title in KINDS.items():
        parts += [f"## {title}\n", *map(_section, _of_kind(kind))]
    return "\n".join([*parts, MIXTURE])


def _of_kind(kind: str) -> list[Family]:
    return [family for family in FAMILIES.values() if family.kind == kind]


def _contents() -> str:
    rows = [
        f"| {title} | {', '.join(f'[{family.name}](#{family.name.lower()})' for family in _of_kind(kind))} |"
        for kind, title in KINDS.items()
    ]
    return "\n".join(["| Kind | Families |", "|---|---|", *rows, "| Mixed | [Mixture](#mixtures) |", ""])


def _section(family: Family) -> str:
    names = ", ".join(argument.name for argument in family.arguments)
    spellings = " or ".join(f"`{name}({names})`" for name in (family.name, *family.aliases))
    rows = {f"`{argument.name}`": _describe(argument) for argument in family.arguments}
    if family.is_proper:
        rows["Values"] = _values(family)
    if family.alternatives:
        rows["Named forms"] = _named_forms(family)
    if example := _range_example(family):
        rows["From a range"] = example
    rows |= {"Arises": family.story.arises, "Suits": family.story.suits, "Tails": family.story.tails}
    table = [f"| {label} | {text} |" for label, text in rows.items()]
    return "\n".join([f"### {family.name}", "", f"| Written | {spellings} |", "|---|---|", *table, ""])


def _describe(argument: Argument) -> str:
    meaning = argument.meaning
    return f"{meaning[0].upper()}{meaning[1:]}. Must be {argument.domain.description}."


def _values(family: Family) -> str:
    """The support in words. An end that is an argument is given by its name."""

    def text(end: Operand) -> str:
        value = constant(end).value
        return f"`{value}`" if isinstance(value, str) else f"{value:g}".replace("inf", "∞").replace("-", "−")

    lower, upper = map(text, family.support(*(symbol(argument.name) for argument in family.arguments)))
    return f"{'Whole numbers from' if family.is_discrete else 'From'} {lower} to {upper}"


def _named_forms(family: Family) -> str:
    forms = (", ".join(f"{argument.name}=" for argument in form.arguments) for form in family.alternatives)
    new = {
        argument.name: argument.meaning
        for form in family.alternatives
        for argument in form.arguments
        if argument.name in NEED_EXPLAINING and argument not in family.arguments
    }
    notes = "".join(f". `{name}` is {meaning}" for name, meaning in new.items())
    return ", ".join(f"`{family.name}({form})`" for form in forms) + notes


def _range_example(family: Family) -> str | None:
    if family.from_range is None:
        return None
    for low, high in EXAMPLE_RANGES:
        try:
            args = family.from_range(low, high, 0.95)
        except RangeError:
            continue
        return f"`{family.name}({low} to {high})` is `{_call(family, args)}`"
    raise ValueError(f"{family.name} holds none of the example ranges.")


def _call(family: Family, args: tuple[float, ...]) -> str:
    return f"{family.name}({', '.join(f'{arg:.3g}' for arg in args)})"


def draw_overview(path: Path) -> None:
    from matplotlib.figure import Figure

    families = [family for family in FAMILIES.values() if family.is_proper]
    figure = Figure(figsize=(9, 6.5), layout="constrained")
    for place, family in enumerate(families, 1):
        axes = figure.add_subplot(math.ceil(len(families) / COLUMNS), COLUMNS, place)
        x, density = _curve(family)
        if family.is_discrete:
            axes.bar(x, density, width=0.6, color=COLOURS[family.kind])
            axes.locator_params(axis="x", integer=True)
        else:
            axes.fill_between(x, density, color=COLOURS[family.kind], alpha=0.2, linewidth=0)
            axes.plot(x, density, color=COLOURS[family.kind])
        axes.set_title(_call(family, family.example), fontsize=10)
        axes.set(yticks=[], ylim=(0, None))
        axes.locator_params(axis="x", nbins=4)
        axes.tick_params(labelsize=9)
        axes.spines[["left", "right", "top"]].set_visible(False)
    figure.savefig(path, dpi=100, metadata={"Software": None})


def _curve(family: Family) -> tuple[np.ndarray, np.ndarray]:
    """The density at the example arguments, or for counts the probabilities."""
    args = [constant(arg) for arg in family.example]
    lower, upper = (constant(end).value for end in family.support(*args))
    if family.is_discrete:
        x = np.arange(min(upper, LARGEST_COUNT) + 1)
    else:
        start, end = REAL_WINDOW if family.kind == "real" else (0, min(1.1 * upper, LARGEST_POSITIVE))
        x = np.linspace(start, end, POINTS)[1:]  # Some densities have no value at 0.
    density = np.exp(evaluate(family.log_density(symbol("x"), *args), {symbol("x"): x}))
    return x, np.where((lower <= x) & (x <= upper), density, 0)


if __name__ == "__main__":
    (DOCS / "distributions.md").write_text(page(), encoding="utf-8", newline="\n")
    draw_overview(DOCS / PICTURE)
