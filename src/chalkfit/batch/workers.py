"""Where tasks run: on this computer's cores, on the caller's executor, or on a Dask cluster."""

import signal
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from contextlib import contextmanager
from dataclasses import dataclass

from chalkfit.errors import OptionError
from chalkfit.parallel import cores

# There is a worker for each core, so threads of their own would only compete.
_ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)
# Workers outlive a run by this long, so that the next cell of a notebook need not start them again.
_IDLE_SECONDS = 20
# A scheduler that is running answers far sooner.
_CONNECT_SECONDS = 10
# An executor does not say how many workers it has.
_ROOM_ON_AN_EXECUTOR = 256
# One to work on, and one that waits, so that no worker is idle.
_TASKS_FOR_A_WORKER = 2


@dataclass(frozen=True)
class Workers:
    executor: Executor
    room: int  # how many tasks to keep in flight
    is_local: bool = False  # whether this is chalkfit's own pool
    # A Dask client that loses its scheduler leaves its futures waiting for ever.
    is_connected: Callable[[], bool] = lambda: True


def local_workers() -> Workers:
    """Starts the pool, or a new one if it is broken. Unlike multiprocessing, loky does not rerun the user's script."""
    from loky import get_reusable_executor

    # Ctrl-C reaches every process of a terminal; only the main one should answer it.
    executor = get_reusable_executor(
        cores(),
        timeout=_IDLE_SECONDS,
        env=_ONE_THREAD,
        initializer=signal.signal,
        initargs=(signal.SIGINT, signal.SIG_IGN),
    )
    return Workers(executor, _TASKS_FOR_A_WORKER * cores(), is_local=True)


@contextmanager
def deferring_ctrl_c() -> Iterator[None]:
    """Holds Ctrl-C back while the pool starts its workers, and lets it take effect at the end.

    A worker that is interrupted or abandoned half started would print a traceback. It inherits the blocked signal,
    which shields it until its initializer runs.
    """
    if sys.platform == "win32":
        yield
        return
    from multiprocessing import resource_tracker

    resource_tracker.ensure_running()  # loky needs it, and its start would lift the block.
    pressed: list[int] = []
    handler = signal.getsignal(signal.SIGINT) if threading.current_thread() is threading.main_thread() else None
    if handler is not None:
        signal.signal(signal.SIGINT, lambda number, _: pressed.append(number))
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        if handler is not None:
            signal.signal(signal.SIGINT, handler)
        if pressed:
            signal.raise_signal(signal.SIGINT)


@contextmanager
def using(executor: Executor | None, scheduler: str | None) -> Iterator[Workers]:
    """The workers that the options ask for."""
    if scheduler is not None:
        with _on_dask(scheduler) as workers:
            yield workers
    elif executor is not None:
        yield Workers(executor, max(_ROOM_ON_AN_EXECUTOR, _TASKS_FOR_A_WORKER * cores()))
    else:
        yield local_workers()


@contextmanager
def _on_dask(address: str) -> Iterator[Workers]:
    try:
        from distributed import Client
    except ImportError:
        raise OptionError(
            '--scheduler needs Dask. Install it with: pip install "chalkfit[dask]". '
            "Without --scheduler, the fits run on this computer's cores."
        ) from None
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise OptionError(
            f"--scheduler: no Dask scheduler answers at {address} ({error}). "
            "Give the address that 'dask scheduler' prints, such as tcp://127.0.0.1:8786."
        ) from None
    with client:
        threads = sum(client.nthreads().values())
        room = max(_ROOM_ON_AN_EXECUTOR, _TASKS_FOR_A_WORKER * threads)
        yield Workers(client.get_executor(pure=False), room, is_connected=lambda: client.status != "closed")
