"""A fit as one file: a zip of JSON and NumPy arrays. docs/reference/formats.md describes the format."""

from chalkfit.storage.files import FILE_NAME, is_saved_fit, load_fit, save_fit
from chalkfit.storage.reading import read_fit
from chalkfit.storage.writing import fit_bytes

__all__ = ["FILE_NAME", "fit_bytes", "is_saved_fit", "load_fit", "read_fit", "save_fit"]
