"""The command: a thin layer over the public functions. Its modules import those only when a command runs."""

import io
import sys


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")  # Pipes on Windows would refuse φ and ±.
    try:
        from chalkfit.cli.app import app

        app(prog_name="chalkfit")
    except KeyboardInterrupt:
        sys.exit(130)
