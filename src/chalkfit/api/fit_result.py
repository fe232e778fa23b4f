"""A result with the conveniences that reach into later stages."""

from dataclasses import dataclass

from chalkfit.results import Result


@dataclass(frozen=True, repr=False)
class Fit(Result):
    """Estimates, draws and checks. Printing it gives the terminal's table."""

    def __repr__(self) -> str:
        from chalkfit.display.fit import render_fit
        from chalkfit.display.text import as_text

        return as_text(render_fit(self))
