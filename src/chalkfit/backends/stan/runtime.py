"""Everything that touches stanli."""

import ctypes
import json
import math
import os
import threading
import weakref
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from ctypes import c_bool, c_char_p, c_int, c_size_t, c_uint, c_void_p
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import stanli

from chalkfit.arrays import Floats, Ints
from chalkfit.errors import FitError
from chalkfit.parallel import cores

# ArviZ's names for Stan's columns.
_STATISTICS = {
    "lp__": "lp",
    "accept_stat__": "acceptance_rate",
    "stepsize__": "step_size",
    "treedepth__": "tree_depth",
    "n_leapfrog__": "n_steps",
    "divergent__": "diverging",
    "energy__": "energy",
}
# Stan writes every column of its output, wanted or not, so points go through in parts of this many numbers (8 MB).
_BUFFER = 1_000_000


def _declared(name: str, result: Any, *arguments: Any) -> Callable[..., Any]:
    """A function of stanli's C library, with the types of its result and its arguments."""
    return ctypes.CFUNCTYPE(result, *arguments)((name, stanli._lib))


# BridgeStan's C interface, which stanli's library implements. A last pointer, if any, receives the error message.
_construct = _declared("bs_model_construct", c_void_p, c_char_p, c_uint, c_void_p)
_destruct = _declared("bs_model_destruct", None, c_void_p)
_dimension = _declared("bs_param_unc_num", c_int, c_void_p)
_names = _declared("bs_param_names", c_char_p, c_void_p, c_bool, c_bool)
_gradient = _declared("bs_log_density_gradient", c_int, c_void_p, c_bool, c_bool, *[c_void_p] * 4)
_constrain = _declared("bs_param_constrain", c_int, c_void_p, c_bool, c_bool, *[c_void_p] * 4)
_unconstrain = _declared("bs_param_unconstrain", c_int, *[c_void_p] * 4)
_construct_rng = _declared("bs_rng_construct", c_void_p, c_uint, c_void_p)
_destruct_rng = _declared("bs_rng_destruct", None, c_void_p)
_free_message = _declared("bs_free_error_msg", None, c_void_p)
_print_to = _declared("bs_set_print_callback", c_int, c_void_p, c_void_p)
_Printer = ctypes.CFUNCTYPE(None, c_void_p, c_size_t)
_PRINTER_IN_USE = threading.Lock()
# Some of stanli's kernels, such as fmin of a vector, need a tape, and crash the process in a thread that has none. The
# thread that loads the library has one. So have the sampler's own threads, and any call through BridgeStan's interface.
_THREAD_WITH_A_TAPE = threading.current_thread()


@dataclass(frozen=True)
class Chains:
    points: Floats  # chains × draws × dimension, in free coordinates
    statistics: Mapping[str, Floats]  # each chains × draws


def compile_program(code: str, data: Any) -> stanli.Model:
    """Raises RuntimeError with Stan's own message."""
    _forbid_partition()
    with _in_stans_words():
        return stanli.Model(stan_code=code, data=data)


@contextmanager
def _in_stans_words() -> Iterator[None]:
    """On Windows the compiler is a separate program, and stanli puts a line of its own before what that says."""
    try:
        yield
    except RuntimeError as error:
        raise RuntimeError(str(error).removeprefix("stanc failed:\n")) from None


def _forbid_partition() -> None:
    """stanli's partition pass gives wrong values where a loop stores a CDF or a binomial term for equal data.

    The library reads the variable anew for each program, so it does not matter who imported stanli first, or how a
    worker process was started. On Windows, it shares Python's C runtime, and so its environment.
    """
    os.environ["STANLI_NO_PARTITION"] = "1"


def check_syntax(code: str) -> None:
    """Raises RuntimeError with Stan's own message."""
    _intermediate_form(code)


def _intermediate_form(code: str) -> str:
    with _in_stans_words():
        return stanli.stan_to_mir(code)


class Evaluation(NamedTuple):
    values: Floats  # with the Jacobian; -inf where Stan rejects the point
    gradients: Floats  # NaN there
    messages: dict[int, str]  # why, by the number of the point; none where the program itself gives -inf


class ProgramOutput(NamedTuple):
    values: Floats  # points × columns; NaN where Stan rejects the point
    messages: dict[int, str]  # why, by the number of the point


class Evaluator:
    """A compiled program at many points.

    stanli's Python interface drops Stan's messages and has no output at a point, and a call through it costs several
    times the gradient of a small model. So this calls the C library directly.
    """

    def __init__(self, code: str, data: Mapping[str, Any]) -> None:
        """`data` are in Stan's JSON format. Raises RuntimeError with Stan's own message."""
        self._code, self._data = code, data
        manifest = {"build_id": stanli.build_id(), "mir": _intermediate_form(code)}
        document = json.dumps({**data, "__stanli": manifest}).encode()
        error = np.zeros(1, np.uintp)
        _forbid_partition()
        with _printed_lines() as printed:
            self._handle = _construct(document, 1, error.ctypes.data)
        if not self._handle:
            raise RuntimeError(_messages(error)[0])
        weakref.finalize(self, _destruct, self._handle).atexit = False
        # What stanli says of the parts that it could not compile.
        self.remarks = "".join(printed)
        self.dimension: int = _dimension(self._handle)
        dotted_names = _names(self._handle, True, True).decode().split(",")
        # Such as "b[2,1]", the first index fastest.
        self.columns = [_with_brackets(name) for name in dotted_names if name]

    @cached_property
    def model(self) -> stanli.Model:
        """The same program, as the sampler takes it."""
        return compile_program(self._code, self._data)

    @property
    def draws_its_data(self) -> bool:
        """Whether its transformed data use random numbers."""
        return bool(stanli._lib.stanli_transformed_data_rng(self.model._m))

    def density(self, points: Floats) -> Evaluation:
        """The log density and its gradient at each point."""
        points = np.ascontiguousarray(points, dtype=float).reshape(-1, self.dimension)
        values, gradients = np.empty(len(points)), np.empty(points.shape)
        errors = np.zeros(len(points), np.uintp)
        for row in zip(*map(_addresses, (points, values, gradients, errors)), strict=True):
            _gradient(self._handle, True, True, *row)
        has_raised = errors != 0
        undefined = np.flatnonzero(~has_raised & ~(values < np.inf)).tolist()
        messages = _messages(errors) | {n: f"the log density is {values[n]}" for n in undefined}
        failed = has_raised | ~np.isfinite(values)
        values[failed], gradients[failed] = -np.inf, np.nan
        return Evaluation(values, gradients, messages)

    def output(self, points: Floats, wanted: Ints | None = None, seed: int = 0) -> ProgramOutput:
        """The columns `wanted` at each point. `seed`, below 2³², starts the program's random numbers."""
        points = np.ascontiguousarray(points, dtype=float).reshape(-1, self.dimension)
        wanted = np.arange(len(self.columns)) if wanted is None else wanted
        found = np.empty((len(points), len(wanted)))
        errors = np.zeros(len(points), np.uintp)
        size = max(1, _BUFFER // len(self.columns))
        rng = _construct_rng(seed, None)
        try:
            for first in range(0, len(points), size):
                part = slice(first, first + size)
                whole = np.full((len(points[part]), len(self.columns)), np.nan)
                for point, row, error in zip(*map(_addresses, (points[part], whole, errors[part])), strict=True):
                    _constrain(self._handle, True, True, point, row, rng, error)
                found[part] = whole[:, wanted]
        finally:
            _destruct_rng(rng)
        return ProgramOutput(found, _messages(errors))

    def unconstrain(self, parameters: Floats) -> Floats:
        """From rows of every element of the parameters, in the order of `columns`; NaN if they break a constraint."""
        parameters = np.ascontiguousarray(parameters, dtype=float)
        points = np.empty((len(parameters), self.dimension))
        rows = zip(_addresses(parameters), _addresses(points), strict=True)
        failed = np.array([_unconstrain(self._handle, *row, None) for row in rows], bool)
        points[failed] = np.nan
        return points


@contextmanager
def _printed_lines() -> Iterator[list[str]]:
    """Catches what the library would write to standard output."""
    lines: list[str] = []
    printer = _Printer(lambda text, length: lines.append(ctypes.string_at(text, length).decode(errors="replace")))
    with _PRINTER_IN_USE:
        _print_to(printer, None)
        try:
            yield lines
        finally:
            _print_to(None, None)


def _messages(errors: np.ndarray) -> dict[int, str]:
    """Reads and frees the messages whose addresses the library has left in `errors`."""
    found = {}
    for n in np.flatnonzero(errors).tolist():
        found[n] = ctypes.string_at(int(errors[n])).decode(errors="replace")
        _free_message(int(errors[n]))
    return found


def _with_brackets(column: str) -> str:
    """From "b.2.1" to "b[2,1]"."""
    name, *indices = column.split(".")
    return f"{name}[{','.join(indices)}]" if indices else name


def _addresses(array: np.ndarray) -> range:
    """Of the rows of a contiguous array."""
    first = array.ctypes.data
    step = array.itemsize * math.prod(array.shape[1:])
    return range(first, first + step * len(array), step)


def _has_a_tape() -> bool:
    return threading.current_thread() is _THREAD_WITH_A_TAPE


@dataclass(frozen=True)
class Nuts:
    """Stan's No-U-Turn sampler on one compiled program."""

    model: stanli.Model
    # From rows of Stan's output, whose first columns are the parameters, to points.
    to_points: Callable[[Floats], Floats]
    # The rows of data that a gradient goes through, as a measure of its cost. Infinite if the cost is unknown.
    rows: float = np.inf
    # Gives the same program, for a thread without a tape. It is called only there, since it compiles again.
    evaluator: Callable[[], Evaluator] | None = None
    # From points to the coordinates in which the program moves. Its gradients and its metric are in those.
    from_points: Callable[[Floats], Floats] = np.asarray

    def log_density_and_gradient(self, point: Floats) -> tuple[float, Floats]:
        """With the Jacobian, and up to a constant."""
        point = self.from_points(point)
        if self.evaluator and not _has_a_tape():
            values, gradients, _ = self.evaluator().density(point)
            return values[0], gradients[0]
        try:
            return self.model.log_prob_grad(point)
        except RuntimeError:
            return -np.inf, np.full(len(point), np.nan)

    def run(
        self,
        starts: Floats,
        metric: Floats,
        *,
        seed: int,
        warmup: int,
        draws: int,
        step_size: float,
        acceptance: float,
        depth: int,
    ) -> Chains:
        """`metric` is a covariance or its diagonal. With a warm-up under 150, Stan adapts only the step size."""
        try:
            fit = self.model.sample(
                chains=len(starts),
                parallel_chains=min(len(starts), cores() if _has_a_tape() else max(cores(), 2)),
                seed=seed,
                inits=self.from_points(starts),
                metric="dense_e" if metric.ndim == 2 else "diag_e",
                inv_metric=metric,
                warmup=warmup,
                adapt_engaged=warmup > 0,
                samples=draws,
                step_size=step_size,
                delta=acceptance,
                max_depth=depth,
                refresh=0,
            )
        except RuntimeError as error:
            raise FitError(
                f"Stan could not sample this posterior: {error} Try --method grid, or narrower priors."
            ) from None
        output = fit.draws()
        points = self.to_points(output.reshape(-1, output.shape[-1])).reshape(len(starts), draws, -1)
        statistics = {_STATISTICS[name]: fit.sampler_stats[..., n] for n, name in enumerate(stanli.SAMPLER_COLUMNS)}
        return Chains(points, statistics)
