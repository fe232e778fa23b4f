"""Which texts of a figure run into each other, or off the page."""

from itertools import combinations

from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.text import Text

# In dots. A text's box is a little larger than its ink.
SLACK = 1.5


def drawn_texts(figure):
    """Each text that is drawn, with its box."""
    drawn = []
    for text in figure.findobj(Text):

        def draw(renderer, text=text):
            Text.draw(text, renderer)
            if text.get_visible() and text.get_text().strip():
                drawn.append((text.get_text(), text.get_window_extent(renderer).padded(-SLACK)))

        text.draw = draw
    canvas = FigureCanvasAgg(figure)
    canvas.draw()  # Ticks are made as they are first drawn.
    if any("draw" not in vars(text) for text in figure.findobj(Text)):
        return drawn_texts(figure)
    return drawn


def overlapping_texts(figure):
    return [(a, b) for (a, one), (b, other) in combinations(drawn_texts(figure), 2) if one.overlaps(other)]


def clipped_texts(figure):
    page = figure.bbox
    return [text for text, box in drawn_texts(figure) if not (page.contains(*box.p0) and page.contains(*box.p1))]
