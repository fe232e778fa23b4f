"""`chalkfit.fit_function`."""

import inspect
import sys
import textwrap
import time
import tokenize
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from chalkfit.api.fit_result import Fit
from chalkfit.api.fitting import delivered
from chalkfit.api.inputs import check_level, check_seed, checked_method
from chalkfit.api.outputs import PathLike, check_fit_folder
from chalkfit.arrays import Floats
from chalkfit.errors import OptionError, listing
from chalkfit.fitting import fit_log_posterior
from chalkfit.inference.sources.optimising import check_optimizer
from chalkfit.posterior.of_function.calls import LogPosterior
from chalkfit.progress import Listener, listening
from chalkfit.settings import LEVEL, SEED, Method, Settings

# Without gradients, a Hessian takes about the square of the number of parameters in calls of the function.
MOST_PARAMETERS = 50
# Work that is over sooner shows no progress, and the line changes no faster than it can be read.
_QUIET_SECONDS = 2
_SECONDS_BETWEEN_UPDATES = 0.5


def fit_function(
    log_post: Callable[..., Any],
    names: Sequence[str],
    start: ArrayLike | Mapping[str, float],
    args: Sequence[Any] = (),
    *,
    method: Method = "auto",
    optimizer: str = "Powell",
    axes: Mapping[str, ArrayLike] | None = None,
    level: float = LEVEL,
    seed: int = SEED,
    out: PathLike | None = None,
    pdf: bool = False,
    progress: bool | Listener = True,
) -> Fit:
    """Estimate parameters from a Python function that gives the log posterior.

    Args:
        log_post: Called as `log_post(params, *args)`, with `params` an array in the order of
            `names`. It returns the log posterior up to a constant, and -inf outside its support.
        names: A name for each parameter.
        start: Values at which the function is finite, in the order of `names` or by name.
        args: Further arguments for the function, such as the data.
        method: "auto" and "mcmc" sample, "map" finds only the mode and its Gaussian
            errors, and "grid" integrates on a grid.
        optimizer: The method of `scipy.optimize.minimize` that looks for the mode.
        axes: For the method "grid", which they imply, the values of each parameter by name. Without
            them, it chooses its own.
        level: The probability that the intervals hold, between 0 and 1.
        seed: A whole number, zero or more. The same seed gives the same numbers.
        out: A folder for the report, the figures and the saved fit.
        pdf: Whether to write the figures as PDF too, besides SVG and PNG.
        progress: Whether long work shows its progress on standard error; or a function `(activity,
            share_done)` that is told instead.

    Returns:
        A `Fit`, which prints as a table. A failed check raises nothing: look at its `status`.

    Raises:
        ChalkfitError: An option is wrong, the function does not behave as described, or nothing
            could be computed.
    """
    method = checked_method(method, axes)
    check_level(level)
    check_seed(seed)
    check_optimizer(optimizer)
    if not callable(log_post):
        raise OptionError(f"log_post is a function of (params, *args), not a {type(log_post).__name__}.")
    names = _checked_names(names)
    first = _checked_start(start, names)
    check_fit_folder(out, pdf)
    # An array or a frame is one argument, as in args=(data) without the comma.
    function = LogPosterior(log_post, args if isinstance(args, tuple | list) else (args,), names)
    with _showing(progress):
        result = fit_log_posterior(function, first, optimizer, Settings(method, level, int(seed), axes))
    result = replace(result, language="python", source_name=function.name, source_text=_source(log_post))
    return delivered(result, out, pdf)


def _checked_names(names: Sequence[str]) -> list[str]:
    found = list(names) if hasattr(names, "__iter__") and not isinstance(names, str) else []
    if not found or not all(isinstance(name, str) and name.strip() for name in found):
        raise OptionError(f'names is a list with a name for each parameter, such as ["mu", "sigma"], not {names!r}.')
    if len(found) > MOST_PARAMETERS:
        raise OptionError(
            f"A function may have {MOST_PARAMETERS} parameters, and this has {len(found)}. "
            "Write it as a model or a Stan program, which have gradients."
        )
    if twice := {name for name in found if found.count(name) > 1}:
        raise OptionError(f"names holds {listing(sorted(twice))} more than once. Give each parameter its own.")
    return list(map(str, found))


def _checked_start(start: ArrayLike | Mapping[str, float], names: list[str]) -> Floats:
    try:
        in_order = [start[name] for name in names] if isinstance(start, Mapping) else start
        values = np.array(in_order, float, ndmin=1)
    except (KeyError, TypeError, ValueError):
        values = np.empty(0)
    if values.shape != (len(names),) or not np.isfinite(values).all():
        raise OptionError(f"start needs one finite number for each of {listing(names)}, not {start!r:.200}.")
    return values


def _source(function: Callable[..., Any]) -> str:
    """Empty for a function without a file, such as one typed at a prompt, or whose file no longer parses."""
    try:
        return textwrap.dedent(inspect.getsource(function))
    except (OSError, TypeError, SyntaxError, tokenize.TokenError):
        return ""


@contextmanager
def _showing(progress: bool | Listener) -> Iterator[None]:
    """One line that is written over, which terminals and notebooks both understand."""
    due = time.monotonic() + _QUIET_SECONDS
    width = 0

    def show(activity: str, done: float | None) -> None:
        nonlocal due, width
        if time.monotonic() >= due:
            line = activity if done is None else f"{activity}, {done:.0%}"
            print(f"\r{line:{width}}", end="", file=sys.stderr, flush=True)
            due = time.monotonic() + _SECONDS_BETWEEN_UPDATES
            width = max(width, len(line))

    default = show if progress else None
    try:
        with listening(progress if callable(progress) else default):
            yield
    finally:
        if width:
            print(f"\r{'':{width}}\r", end="", file=sys.stderr, flush=True)
