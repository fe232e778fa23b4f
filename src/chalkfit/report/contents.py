"""The files that each command may write into its folder."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from chalkfit.figures.rendering import Format


@dataclass(frozen=True)
class Contents:
    command: str
    hallmark: str  # the file that this command always writes, and no other does
    others: tuple[str, ...]  # so that obstacles can be looked for before the work
    journal: str | None = None  # the hidden file from which an interrupted run goes on

    def names(self, pdf: bool = False) -> list[str]:
        as_pdf = [name.removesuffix("svg") + "pdf" for name in self.others if pdf and name.endswith(".svg")]
        return [self.hallmark, *self.others, *as_pdf]


def figure_formats(pdf: bool) -> tuple["Format", ...]:
    return ("svg", "png", "pdf") if pdf else ("svg", "png")


def _figures(*names: str) -> list[str]:
    return [f"figures/{name}.{kind}" for name in names for kind in figure_formats(pdf=False)]


_REPORT = ("report.html", "results.json")

FIT = Contents(
    "fit",
    "fit.chalkfit",
    (
        *_REPORT,
        *("estimates.csv", "draws.csv", "fitted.csv"),
        *_figures("fit", "states", "random-curves", "prior-posterior", "corner", "intervals", "trace", "ranks"),
    ),
)
GROUPS = Contents(
    "fit --by",
    "groups.csv",
    (*_REPORT, "estimates.csv", *_figures("sheet", "map", "by-group")),
    journal=".chalkfit-groups-journal",
)
EXPLORATION = Contents("explore", "columns.csv", (*_REPORT, *_figures("scatter", "ecdf")))
PRIORS = Contents("priors", "priors.csv", (*_REPORT, *_figures("priors", "derived", "prior-curves", "prior-ecdfs")))
COMPARISON = Contents("compare", "comparison.csv", (*_REPORT, *_figures("comparison", "fit", "fit-2")))
CALIBRATION = Contents(
    "calibrate",
    "calibration.csv",
    ("results.json", *_figures("ranks", "ranks-ecdf")),
    journal=".chalkfit-calibration-journal",
)
PLAN = Contents(
    "plan",
    "widths.csv",
    ("design.csv", "design-to-test-shape.csv", "results.json", *_figures("plan")),
    journal=".chalkfit-plan-journal",
)

OF_EVERY_COMMAND = (FIT, GROUPS, EXPLORATION, PRIORS, COMPARISON, CALIBRATION, PLAN)
