"""The command: a thin layer over the public functions. Its modules import those only when a command runs."""

import atexit
import gc
import sys

from chalkfit.cli.streams import OutputLost, guard_standard_streams
from chalkfit.errors import OptionError

# As shells report a process that these signals end.
STOPPED_BY_CTRL_C = 130
_STOPPED_BY_A_CLOSED_PIPE = 141
# The first collection of garbage waits until a small fit would be over, since imports leave next to none.
_NEW_OBJECTS_BEFORE_COLLECTING, _NEW_OBJECTS_PER_COLLECTION = 150_000, 20_000


def main() -> None:
    _collect_garbage_less()
    guard_standard_streams()
    try:
        _run()
    except KeyboardInterrupt:
        sys.exit(STOPPED_BY_CTRL_C)
    except OutputLost as lost:
        if lost.has_reader_left:
            sys.exit(_STOPPED_BY_A_CLOSED_PIPE)
        print(
            f"Error: standard output cannot be written: {lost.cause.strerror}. "
            "What it received is incomplete, so do not use it. Send it to another place.",
            file=sys.stderr,
        )
        sys.exit(OptionError.exit_status)


def _collect_garbage_less() -> None:
    """Searching the objects that imports make, while running and at exit, costs a fifth of a small fit's time."""
    gc.set_threshold(_NEW_OBJECTS_BEFORE_COLLECTING)
    gc.callbacks.append(lambda phase, counts: gc.set_threshold(_NEW_OBJECTS_PER_COLLECTION))
    atexit.register(gc.freeze)


def _run() -> None:
    from chalkfit.cli.app import app

    try:
        app(prog_name="chalkfit", windows_expand_args=False)  # `app.py` expands only the names of files.
    finally:
        sys.stdout.flush()  # While a failure can still be reported.
