"""How results come to print as tables.

The stages return plain records, and know nothing of `display`. `shown` joins a record to its renderer. Only a result
that has methods of its own, such as `Fit`, needs a class here in `api`, and that derives from `Shown`.
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from dataclasses import fields
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from rich.console import RenderableType

Record = TypeVar("Record")


class Shown:
    """Rich draws it in colour, and `print` as plain text."""

    def __rich__(self) -> RenderableType:
        raise NotImplementedError

    def __repr__(self) -> str:
        from chalkfit.display.text import as_text

        return as_text(self.__rich__())


def shown(record: Record, render: Callable[[Record], RenderableType]) -> Record:
    """A copy of a dataclass that prints as `render` draws it, and is otherwise the same."""
    return _build(type(record), render, field_values(record))


def field_values(record: Any) -> dict[str, Any]:
    """Unlike `dataclasses.asdict`, this leaves the values as they are."""
    return {field.name: getattr(record, field.name) for field in fields(record)}


def _build(plain: type, render: Callable[[Any], RenderableType], values: dict[str, Any]) -> Any:
    return _shown_class(plain, render)(**values)


@functools.cache
def _shown_class(plain: type, render: Callable[[Any], RenderableType]) -> type:
    def reduce(record: Any) -> tuple[Any, ...]:
        # Pickle finds a class by its name in a module, and this one is in none.
        return _build, (plain, render, field_values(record))

    members = {"__doc__": plain.__doc__, "__module__": __name__, "__rich__": render, "__reduce__": reduce}
    return type(plain.__name__.removesuffix("Result"), (Shown, plain), members)
