"""Functions that are imported at their first call. SciPy takes longer to import than most fits take to run."""

import importlib

from chalkfit.expressions.operation import Numeric


def deferred(module: str, name: str) -> Numeric:
    return lambda *args: getattr(importlib.import_module(module), name)(*args)


def special(name: str) -> Numeric:
    return deferred("scipy.special", name)
