"""Results as a report to send, and as a folder of files."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from chalkfit.report.of_comparison import write_comparison as write_comparison
    from chalkfit.report.of_data import write_exploration as write_exploration
    from chalkfit.report.of_fit import fit_files as fit_files
    from chalkfit.report.of_fit import fit_html as fit_html
    from chalkfit.report.of_fit import write_fit as write_fit
    from chalkfit.report.of_priors import write_priors as write_priors
    from chalkfit.report.summary import result_html as result_html
    from chalkfit.report.typesetting import model_latex as model_latex

# Each name loads its module on first use, so that what draws nothing does not wait for Matplotlib.
_HOMES = {
    "fit_files": "of_fit",
    "fit_html": "of_fit",
    "model_latex": "typesetting",
    "result_html": "summary",
    "write_comparison": "of_comparison",
    "write_exploration": "of_data",
    "write_fit": "of_fit",
    "write_priors": "of_priors",
}

__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'chalkfit.report' has no attribute '{name}'")
    return getattr(importlib.import_module(f"chalkfit.report.{_HOMES[name]}"), name)
