"""Finished work on disk, so that an interrupted run goes on where it stopped."""

import json
from contextlib import suppress
from pathlib import Path

from chalkfit.files import naming_failures


class Journal:
    """One line for each finished task: the fingerprint of all that went into it, then its outcome as JSON."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with naming_failures(self.path):
            path.parent.mkdir(parents=True, exist_ok=True)
            with self.path.open("a+", encoding="ascii", errors="replace") as file:
                file.write("\n")  # The last line may have been cut short.
                file.seek(0)
                entries = (line.rstrip().partition(" ") for line in file)
                self._earlier = {key: outcome for key, _, outcome in entries if _is_whole(outcome)}

    def recall(self, key: str) -> str | None:
        return self._earlier.pop(key, None)

    def record(self, key: str, outcome: str) -> None:
        with naming_failures(self.path), self.path.open("a", encoding="ascii") as file:
            file.write(f"{key} {outcome}\n")


def discard_journal(path: Path) -> None:
    with suppress(OSError):
        path.unlink()


def _is_whole(text: str) -> bool:
    try:
        return isinstance(json.loads(text), dict)
    except ValueError:
        return False
