"""A page in the browser over the public functions. It has no statistics of its own."""

from chalkfit.workbench.serving import serve

__all__ = ["serve"]
