"""Results go to standard output; progress and errors to standard error."""

import functools
import json
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import typer

from chalkfit import progress
from chalkfit.errors import ChalkfitError

if TYPE_CHECKING:
    from rich.console import RenderableType

_QUIET_SECONDS = 1.5
_SECONDS_BETWEEN_LINES = 3


def reporting(command: Callable[..., None]) -> Callable[..., None]:
    """Turns chalkfit's errors and Ctrl-C into a message and an exit status."""

    @functools.wraps(command)
    def run(**options: Any) -> None:
        try:
            command(**options)
        except ChalkfitError as error:
            printable = "".join(c if c.isprintable() or c == "\n" else " " for c in str(error))
            print(f"Error: {printable}", file=sys.stderr)
            raise typer.Exit(error.exit_status) from None
        except KeyboardInterrupt:
            print("Stopped.", file=sys.stderr)
            raise typer.Exit(130) from None

    return run


def print_json(document: Any) -> None:
    print(json.dumps(document, indent=2, ensure_ascii=False, allow_nan=False))


def show(renderable: "RenderableType") -> None:
    from rich.console import Console

    from chalkfit.display.text import as_text

    if sys.stdout.isatty():
        Console().print(renderable)
    else:
        print(as_text(renderable))


@contextmanager
def showing_progress() -> Iterator[None]:
    """Shows nothing for work that is over in a moment."""
    latest: list[tuple[str, float | None]] = [("Working", None)]
    finished = threading.Event()

    def listen(activity: str, done: float | None) -> None:
        latest[0] = activity, done

    def watch() -> None:
        began = time.monotonic()
        if finished.wait(_QUIET_SECONDS):
            return

        def status() -> str:
            activity, done = latest[0]
            return f"{activity}{'' if done is None else f', {done:.0%}'} ({time.monotonic() - began:.0f} s)"

        if sys.stderr.isatty():
            from rich.console import Console
            from rich.text import Text

            with Console(stderr=True).status("") as spinner:
                while not finished.wait(0.2):
                    spinner.update(Text(status()))
        else:
            while not finished.wait(_SECONDS_BETWEEN_LINES):
                print(status(), file=sys.stderr, flush=True)

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        with progress.listening(listen):
            yield
    finally:
        finished.set()
        watcher.join()
