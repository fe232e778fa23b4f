"""A result with the conveniences that reach into later stages."""

from __future__ import annotations

import os
from dataclasses import dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from chalkfit.api.shown import Shown
from chalkfit.results import Result

if TYPE_CHECKING:
    from rich.console import RenderableType


@dataclass(frozen=True, repr=False)
class Fit(Shown, Result):
    """Estimates, draws and checks. Printing it gives the terminal's table."""

    @classmethod
    def of(cls, result: Result) -> Fit:
        return cls(**{field.name: getattr(result, field.name) for field in fields(result)})

    def save(self, path: str | os.PathLike[str]) -> Path:
        """Writes one file, which `chalkfit.load` reads. It replaces an earlier saved fit, but no other file."""
        from chalkfit.storage import save_fit

        return save_fit(self, path)

    def to_arviz(self, *, pointwise: bool = True) -> Any:
        """An `xarray.DataTree` in ArviZ's layout or, with ArviZ before 1.0, an `InferenceData`.

        Without `pointwise`, it lacks the log likelihood and the predictions, which have a value for each draw and row.
        """
        from chalkfit.api.arviz import to_arviz

        return to_arviz(self, pointwise)

    def draws_frame(self, library: Literal["pandas", "polars"] = "pandas") -> Any:
        """A row for each draw, with the columns .chain, .draw and one for each quantity."""
        from chalkfit.results.frames import draws_frame

        return draws_frame(self, library)

    def summary_frame(self, library: Literal["pandas", "polars"] = "pandas") -> Any:
        """A row for each quantity, with the column `name` and those of an `Estimate`."""
        from chalkfit.results.frames import summary_frame

        return summary_frame(self, library)

    def __rich__(self) -> RenderableType:
        from chalkfit.display.fit import render_fit

        return render_fit(self)

    def _repr_html_(self) -> str:
        from chalkfit.report import result_html

        return result_html(self)
