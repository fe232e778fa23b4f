"""A result with the conveniences that reach into later stages."""

from __future__ import annotations

import os
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from chalkfit.api.shown import Shown, field_values
from chalkfit.results import Result

if TYPE_CHECKING:
    from rich.console import RenderableType


@dataclass(frozen=True, repr=False)
class Fit(Shown, Result):
    """Estimates, draws and checks. Printing it gives the terminal's table."""

    @classmethod
    def of(cls, result: Result) -> Fit:
        """Give a plain result the methods of a fit.

        Args:
            result: What fitting or loading assembled.

        Returns:
            A fit that shares its values.
        """
        return cls(**field_values(result))

    def save(self, path: str | os.PathLike[str]) -> Path:
        """Write the fit, with its model and data, as one file that `chalkfit.load` reads.

        Args:
            path: The file, such as "first.chalkfit". An earlier saved fit there is replaced.

        Returns:
            The path of the file.

        Raises:
            OptionError: Something other than a saved fit has that name, or the file cannot be
                written.
        """
        from chalkfit.storage import save_fit

        return save_fit(self, path)

    def to_arviz(self, *, pointwise: bool = True) -> Any:
        """The draws, the sampler's statistics and the data, for ArviZ.

        Args:
            pointwise: Whether to include the log likelihood and the predictions, which have a value
                for each draw and row.

        Returns:
            An `xarray.DataTree` in ArviZ's layout or, with ArviZ before 1.0, an `InferenceData`.

        Raises:
            OptionError: ArviZ is not installed, the fit has no draws, or the pointwise values are
                too many.
        """
        from chalkfit.api.arviz import to_arviz

        return to_arviz(self, pointwise)

    def draws_frame(self, library: Literal["pandas", "polars"] = "pandas") -> Any:
        """The draws as a data frame.

        Args:
            library: "pandas" or "polars".

        Returns:
            A row for each draw, with the columns .chain, .draw and one for each quantity.

        Raises:
            OptionError: The library is unknown or not installed, or the fit has no draws.
        """
        from chalkfit.results.frames import draws_frame

        return draws_frame(self, library)

    def summary_frame(self, library: Literal["pandas", "polars"] = "pandas") -> Any:
        """The estimates as a data frame.

        Args:
            library: "pandas" or "polars".

        Returns:
            A row for each quantity, with the column `name` and the fields of an estimate.

        Raises:
            OptionError: The library is unknown or not installed.
        """
        from chalkfit.results.frames import summary_frame

        return summary_frame(self, library)

    def fitted_frame(self, library: Literal["pandas", "polars"] = "pandas") -> Any:
        """The fitted value, the bands and the residual of each row, as `fitted.csv` holds them.

        Args:
            library: "pandas" or "polars".

        Returns:
            A row for each response and each row of the data, with its place in the file and the
            model's columns.

        Raises:
            OptionError: The library is unknown or not installed, or the model is a Stan program or
                a Python function.
        """
        from chalkfit.prediction.fitted_table import fitted_columns
        from chalkfit.results.frames import frame_of

        columns = fitted_columns(self)
        # Polars takes an array of objects for opaque ones, but finds the type of a list.
        typed = {name: cells.tolist() if cells.dtype == object else cells for name, cells in columns.items()}
        return frame_of(typed, library)

    def __rich__(self) -> RenderableType:
        from chalkfit.display.fit import render_fit

        return render_fit(self)

    def _repr_html_(self) -> str:
        from chalkfit.report import result_html

        return result_html(self)
