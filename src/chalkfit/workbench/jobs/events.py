"""The forms in which files and figures go to the page."""

import base64
import mimetypes
from collections.abc import Iterable, Iterator
from typing import Any

from chalkfit import figures
from chalkfit.errors import ChalkfitError
from chalkfit.workbench.jobs.pictures import PlannedFigure
from chalkfit.workbench.remedies import on_page, problem

Events = Iterator[dict[str, Any]]

_PIXELS_PER_INCH = 96  # as CSS defines them
_MEDIA_TYPES = mimetypes.MimeTypes()  # Python's own table, which a computer's settings cannot change


def attachment(name: str, content: bytes) -> dict[str, Any]:
    media_type = _MEDIA_TYPES.guess_type(name)[0] or "application/octet-stream"
    return {"name": name, "media_type": media_type, "content": base64.b64encode(content).decode()}


def figure_events(wanted: Iterable[PlannedFigure]) -> Events:
    for name, title, draw in wanted:
        try:
            yield figure_event(name, title, draw())
        except ChalkfitError as error:
            yield {"problem": problem(error)}


def figure_event(name: str, title: str, plot: Any, tool: str | None = None, svg: bytes = b"") -> dict[str, Any]:
    """`svg` is for a plot that has been rendered already."""
    picture = attachment(f"{name}.svg", svg or figures.render(plot)["svg"])
    width = round(plot.get_figwidth() * _PIXELS_PER_INCH)
    return {"figure": picture | {"title": title, "caption": on_page(plot.caption, tool), "width": width}}
