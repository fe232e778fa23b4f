"""Write docs/reference/distributions.md and its picture from the families' records.

Run: python scripts/distribution_page.py
"""

import math
from pathlib import Path

import numpy as np

from chalkfit.distributions import FAMILIES, Family
from chalkfit.expressions import constant, evaluate, symbol

DOCS = Path(__file__).parents[1] / "docs"
PAGE = DOCS / "reference" / "distributions.md"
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
only priors. Give its arguments in order, as in Stan; or by name, for another form; or as a range:

```model
data t
shape ~ LogNormal(0.5 to 20)
scale ~ LogNormal(median=100, sigma=1)
t ~ Gamma(shape=shape, scale=scale)
```

A range holds 95%, with 2.5% beyond each end. `LogNormal(5 to 90, mass=0.5)` puts half inside. `HalfNormal(0 to 20)`
and its like put 95% below the upper end, and `Uniform` and `LogUniform` put everything inside. A StudentT's range
follows its `nu`: `StudentT(4, -1 to 1)`. `HalfNormal(0, 10)` means `HalfNormal(10)`.
"""

ENDING = """\
On a Normal's mean and sigma together, it is 1/sigma². Where it has no formula, it is refused with the reason.

## Mixtures and shifts

`Mixture(w, A, B)` is `A` with the probability `w`, and otherwise `B`. See [the recipe](../recipes/mixture.md).

Every proper, continuous family takes `shift=`, which is added to every value. It may be a number, a column, a parameter
or a formula. Other arguments describe the family before the shift, so `Gamma(mean=3, sd=1, shift=10)` has the mean 13.
Bounds and detection limits are on the shifted values, as the data are.
"""


def page() -> str:
    parts = [INTRODUCTION, f"![The shape of each family, at typical arguments](../{PICTURE})\n"]
    for kind, title in KINDS.items():
        parts += [f"## {title}\n", *(_section(family) for family in FAMILIES.values() if family.kind == kind)]
    return "\n".join([*parts, ENDING])


def _section(family: Family) -> str:
    story = family.story
    names = ", ".join(argument.name for argument in family.arguments)
    spellings = " or ".join(f"`{name}({names})`" for name in (family.name, *family.aliases))
    items = {"Written": spellings} | {f"`{argument.name}`": f"{argument.meaning}." for argument in family.arguments}
    if family.alternatives:
        items["By name"] = _named_forms(family)
    items |= {"Arises": story.arises, "Suits": story.suits, "Tails": story.tails}
    return "\n".join([f"### {family.name}", "", *(f"- **{label}:** {text}" for label, text in items.items()), ""])


def _named_forms(family: Family) -> str:
    forms = (", ".join(f"{argument.name}=" for argument in form.arguments) for form in family.alternatives)
    new = {
        argument.name: argument.meaning
        for form in family.alternatives
        for argument in form.arguments
        if argument.name in NEED_EXPLAINING and argument not in family.arguments
    }
    notes = "".join(f". `{name}` is {meaning}" for name, meaning in new.items())
    return ", ".join(f"`({form})`" for form in forms) + notes + "."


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
    PAGE.write_text(page(), encoding="utf-8", newline="\n")
    draw_overview(DOCS / PICTURE)
