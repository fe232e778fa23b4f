"""Draws the manual's pictures from the examples. Run: python scripts/doc_figures.py"""

import io
from pathlib import Path

from PIL import Image

import chalkfit
from chalkfit import figures

ROOT = Path(__file__).parent.parent
EXAMPLES = ROOT / "examples"
DOTS_PER_INCH = 120
# Examples whose recipe shows only the figure of the fit.
PLAIN_RECIPES = (
    "drift",
    "enzyme",
    "lifespans",
    "mortality",
    "replicates",
    "rhythm",
    "spectrum",
    "standard_curve",
    "two_methods",
    "two_sizes",
)


def example(name):
    return EXAMPLES / name / f"{name}.model", EXAMPLES / name / f"{name}.csv"


def save(name, figure):
    file = io.BytesIO()
    figure.savefig(file, format="png", dpi=DOTS_PER_INCH)
    # A palette makes the file a third of the size.
    picture = Image.open(file).convert("RGB").quantize(128, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE)
    picture.save(ROOT / "docs" / "images" / f"{name}.png", optimize=True)


def main():
    model, data = example("tubulin")
    fits = {"spindle": chalkfit.fit(example("spindle")[0], data), "tubulin": chalkfit.fit(model, data)}
    save("tubulin_scatter", figures.scatter(chalkfit.explore(data)))
    save("spindle_fit", figures.fit(fits["spindle"]))
    save("tubulin_prior_curves", figures.prior_curves(chalkfit.priors(model, data)))
    save("tubulin_fit", figures.fit(fits["tubulin"]))
    save("tubulin_corner", figures.corner(fits["tubulin"]))
    save("spindle_comparison", figures.comparison(chalkfit.compare(fits)))
    doses = chalkfit.fit(*example("dose_response"))
    save("dose_response_fit", figures.fit(doses))
    bare = {"bands": "credible", "thin_curves": False, "residuals": False}
    save("dose_response_paper", chalkfit.plot(doses, size="85x65", points="sd", **bare))
    save("dose_response_plan", chalkfit.plan(doses, goal="potency_ratio within 10%").plot())
    for name in PLAIN_RECIPES:
        save(f"{name}_fit", figures.fit(chalkfit.fit(*example(name))))
    save("uptake_fit", figures.fit(chalkfit.fit(EXAMPLES / "ode/uptake.model", EXAMPLES / "ode/uptake.csv")))
    plate = {"data": EXAMPLES / "growth/growth.txt", "join": EXAMPLES / "growth/growth_map.csv"}
    save("growth_fit", figures.fit(chalkfit.fit(EXAMPLES / "growth/growth.model", **plate)))
    save("growth_sheet", figures.sheet(chalkfit.fit(EXAMPLES / "growth/each_well.model", **plate, by="well")))


if __name__ == "__main__":
    main()
