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
from chalkfit.api.fitting import checked_method, delivered
from chalkfit.api.inputs import check_level, check_seed
from chalkfit.api.outputs import PathLike, check_fit_folder
from chalkfit.arrays import Floats
from chalkfit.errors import OptionError, listing
from chalkfit.fitting import fit_log_posterior
from chalkfit.inference.sources.optimising import check_optimizer
from chalkfit.posterior.of_function.calls import LogPosterior
from chalkfit.progress import Listener, listening
from chalkfit.settings import LEVEL, SEED, Method, Settings

# A Hessian takes their number squared in calls.
MOST_PARAMETERS = 50
_QUIET_SECONDS = 2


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
    """Estimate parameters from `log_post(params, *args)`, which returns the log posterior up to a constant.

    `params` is an array in the order of `names`. The function returns -inf outside its support, and is finite at
    `start`. `optimizer` is a method of `scipy.optimize.minimize`. The method "auto" samples with emcee.

    Long work shows its `progress` on standard error, unless that is False or a function `(activity, share_done)`.
    The other options are those of `fit`.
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
        values = np.array([start[name] for name in names] if isinstance(start, Mapping) else start, float, ndmin=1)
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
    due, width = time.monotonic() + _QUIET_SECONDS, 0

    def show(activity: str, done: float | None) -> None:
        nonlocal due, width
        if time.monotonic() >= due:
            line = activity if done is None else f"{activity}, {done:.0%}"
            print(f"\r{line:{width}}", end="", file=sys.stderr, flush=True)
            due, width = time.monotonic() + 0.5, max(width, len(line))

    try:
        with listening(progress if callable(progress) else show if progress else None):
            yield
    finally:
        if width:
            print(f"\r{'':{width}}\r", end="", file=sys.stderr, flush=True)
