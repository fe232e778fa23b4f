"""Results go to standard output; progress and errors to standard error."""

import json
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NoReturn

import typer

from chalkfit import progress
from chalkfit.cli import STOPPED_BY_CTRL_C
from chalkfit.errors import ChalkfitError, FitError, describe_bug
from chalkfit.printable import printable

# Work that is over sooner shows no progress.
_QUIET_SECONDS = 1.5
# A terminal's spinner is redrawn often. A log gets a new line each time, so it gets fewer.
_SECONDS_BETWEEN_REDRAWS = 0.2
_SECONDS_BETWEEN_LINES = 3


@contextmanager
def reporting(as_json: bool) -> Iterator[None]:
    """Turns every way to fail into a message and an exit status and, for a program that reads the output, JSON."""

    def tell_program(message: str) -> None:
        if as_json:
            print_json({"status": "fail", "error": message})

    def fail(message: str, status: int) -> NoReturn:
        print(f"Error: {message}", file=sys.stderr)
        tell_program(message)
        raise typer.Exit(status) from None

    try:
        yield
    except typer.Exit:
        raise
    except ChalkfitError as error:
        fail(printable(str(error), keeps_lines=True), error.exit_status)
    except MemoryError:
        fail("This computer ran out of memory. Close other programs, or try fewer rows or draws.", FitError.exit_status)
    except KeyboardInterrupt:
        print("Stopped.", file=sys.stderr)
        tell_program("Stopped.")
        raise typer.Exit(STOPPED_BY_CTRL_C) from None
    except Exception as error:
        # This is a bug, which keeps its traceback, or an error of usage, which Typer shows itself.
        # Typer does not export the class of those, so they are known by their method.
        tell_program(error.format_message() if hasattr(error, "format_message") else describe_bug(error))
        raise


def print_json(document: Any) -> None:
    print(json.dumps(document, indent=2, ensure_ascii=False, allow_nan=False))


def print_result(result: Any, as_json: bool, folder: Path | None = None) -> None:
    """`folder` is where its files were written."""
    if as_json:
        print_json(result.to_dict())
    elif sys.stdout.isatty():
        from rich.console import Console

        Console().print(result)
    else:
        print(result)
    if folder is not None:
        print(f"The results are in {folder}.", file=sys.stderr)


@contextmanager
def showing_progress() -> Iterator[None]:
    """Shows nothing for work that is over in a moment."""
    latest: tuple[str, float | None] = ("Working", None)
    finished = threading.Event()

    def listen(activity: str, done: float | None) -> None:
        nonlocal latest
        latest = activity, done

    def watch() -> None:
        began = time.monotonic()
        if finished.wait(_QUIET_SECONDS):
            return

        def status() -> str:
            activity, done = latest
            share = "" if done is None else f", {done:.0%}"
            return f"{activity}{share} ({time.monotonic() - began:.0f} s)"

        if sys.stderr.isatty():
            from rich.console import Console
            from rich.text import Text

            with Console(stderr=True).status("") as spinner:
                while not finished.wait(_SECONDS_BETWEEN_REDRAWS):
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
