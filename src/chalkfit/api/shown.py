"""What the results that print as a table share."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.console import RenderableType


class Shown:
    """Rich draws it in colour, and `print` as plain text."""

    def __rich__(self) -> "RenderableType":
        raise NotImplementedError

    def __repr__(self) -> str:
        from chalkfit.display.text import as_text

        return as_text(self.__rich__())
