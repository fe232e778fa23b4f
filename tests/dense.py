"""Random curves by their full covariance matrices, written straight from the manual's formulas."""

import numpy as np


def drift(distances):
    return np.exp(-distances)


def smooth(distances):
    return (1 + np.sqrt(5) * distances + 5 * distances**2 / 3) * np.exp(-np.sqrt(5) * distances)


CORRELATIONS = {"Drift": drift, "Smooth": smooth}


def covariance(kind, size, length, x, labels=0, other=None):
    """Between the places x, or between `other` places and those."""
    other = x if other is None else other
    is_same = np.equal.outer(labels, labels)
    sizes = np.outer(np.broadcast_to(size, len(other)), np.broadcast_to(size, len(x)))
    return sizes * is_same * CORRELATIONS[kind](np.abs(np.subtract.outer(other, x)) / length)
