"""A figure as the bytes of a file, in which its text can still be edited."""

import io
import re
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Literal

from matplotlib import rcParams
from matplotlib.figure import Figure

Format = Literal["svg", "png", "pdf", "tiff"]

DOTS_PER_INCH = 200
_LONGEST_SIDE = 2400  # dots
# By default Matplotlib turns letters into outlines in SVG, and into Type 3 fonts, which journals refuse, elsewhere.
_EDITABLE: dict[Any, Any] = {"svg.fonttype": "none", "pdf.fonttype": 42, "ps.fonttype": 42}
# No file holds the date, so that the same figure gives the same bytes.
_OPTIONS: dict[str, dict[str, Any]] = {
    "svg": {"metadata": {"Date": None}},
    "pdf": {"metadata": {"CreationDate": None}},
    "png": {},
    "tiff": {"pil_kwargs": {"compression": "tiff_lzw"}},
}
_SAVING = threading.RLock()


@contextmanager
def editable_text() -> Iterator[None]:
    """Matplotlib has only global settings for this, so threads take turns, and each puts them back."""
    with _SAVING:
        earlier = {key: rcParams[key] for key in _EDITABLE}
        rcParams.update(_EDITABLE)
        try:
            yield
        finally:
            rcParams.update(earlier)


def render(figure: Figure, formats: Sequence[Format] = ("svg",), dpi: float | None = None) -> dict[str, bytes]:
    """The figure as a file of each format. It is laid out once, and the same figure gives the same bytes.

    Args:
        figure: Any Matplotlib figure.
        formats: Any of "svg", "png", "pdf" and "tiff".
        dpi: The dots an inch of a picture, and of crowded points in SVG and PDF. By default 200, or fewer if the
            figure is very large.

    Returns:
        The bytes of each file, under its format.
    """
    engine = figure.get_layout_engine()
    files: dict[str, bytes] = {}
    dots = dpi or min(DOTS_PER_INCH, _LONGEST_SIDE / max(figure.get_size_inches()))
    try:
        if engine:
            engine.execute(figure)
        figure.set_layout_engine(None)
        for kind in formats:
            file = io.BytesIO()
            with editable_text():
                figure.savefig(file, format=kind, dpi=dots, **_OPTIONS[kind])
            files[kind] = _shortened(_with_plain_ids(file.getvalue())) if kind == "svg" else file.getvalue()
    finally:
        figure.set_layout_engine(engine)
    return files


def _with_plain_ids(svg: bytes) -> bytes:
    """Matplotlib salts its ids at random, unless a global setting says otherwise."""
    ids: dict[bytes, bytes] = {}
    return re.sub(
        rb'(id="|"#|url\(#)((?:[mph]|image|C[0-9a-f]+_[0-9a-f]+_|Im_image)[0-9a-f]{10})\b',
        lambda found: found[1] + ids.setdefault(found[2], b"i%d" % len(ids)),
        svg,
    )


def _shortened(svg: bytes) -> bytes:
    """Paths to a hundredth of a point, which takes a third off the file."""
    return re.sub(rb'<path[^>]*? d="[^"]*"', lambda path: re.sub(rb"(?<=\.\d\d)\d+|\n", b"", path[0]), svg)
