"""Draws the manual's pictures from the examples. Run: python scripts/doc_figures.py"""

import io
from pathlib import Path

from PIL import Image

import chalkfit
from chalkfit import figures

ROOT = Path(__file__).parent.parent
DOTS_PER_INCH = 120


def example(name):
    return ROOT / "examples" / name / f"{name}.model", ROOT / "examples" / name / f"{name}.csv"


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
    save("replicates_fit", figures.fit(chalkfit.fit(*example("replicates"))))


if __name__ == "__main__":
    main()
