"""The files that each command may write into its folder, so that it can look for obstacles before the work."""


def _figures(*names: str) -> list[str]:
    return [f"figures/{name}.{kind}" for name in names for kind in ("svg", "png")]


_REPORT = ("report.html", "results.json")

FILES_OF_A_FIT = (
    *_REPORT,
    *("estimates.csv", "draws.csv", "fit.chalkfit"),
    *_figures("fit", "prior-posterior", "corner", "intervals", "trace", "ranks"),
)
FILES_OF_PRIORS = (*_REPORT, "priors.csv", *_figures("priors", "derived", "prior-curves", "prior-ecdfs"))
FILES_OF_A_COMPARISON = (*_REPORT, "comparison.csv", *_figures("comparison", "fit", "fit-2"))
FILES_OF_A_CALIBRATION = ("results.json", "calibration.csv", *_figures("ranks", "ranks-ecdf"))
