"""What a figure's axes show."""

import numpy as np


def marked(ax, marker):
    return np.concatenate([line.get_xydata() for line in ax.lines if line.get_marker() == marker])
