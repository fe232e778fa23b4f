"""Which texts of a figure run into each other, or off the page."""

from itertools import combinations

from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.text import Text

# In dots. Two words need a gap between them, and the box of a line is a little taller than its ink.
ALONG, ACROSS = 1, -1


def drawn_texts(figure):
    """Each text that is drawn, with its box."""
    drawn = []
    for text in figure.findobj(Text):

        def draw(renderer, text=text):
            Text.draw(text, renderer)
            if text.get_visible() and text.get_text().strip():
                pads = (ACROSS, ALONG) if text.get_rotation() == 90 else (ALONG, ACROSS)
                drawn.append((text.get_text(), text.get_window_extent(renderer).padded(*pads)))

        text.draw = draw
    canvas = FigureCanvasAgg(figure)
    canvas.draw()  # Ticks are made as they are first drawn.
    if any("draw" not in vars(text) for text in figure.findobj(Text)):
        return drawn_texts(figure)
    return drawn


def overlapping_texts(figure):
    return [(a, b) for (a, one), (b, other) in combinations(drawn_texts(figure), 2) if one.overlaps(other)]


def clipped_texts(figure):
    page = figure.bbox.padded(ALONG)
    return [text for text, box in drawn_texts(figure) if not (page.contains(*box.p0) and page.contains(*box.p1))]
