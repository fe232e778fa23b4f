"""Finished work on disk, so that an interrupted run goes on where it stopped."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from chalkfit.errors import OptionError

_NAME = ".chalkfit-journal"


class Journal:
    """One line for each finished task: the fingerprint of all that went into it, then its outcome as JSON."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / _NAME
        with self._writing():
            folder.mkdir(parents=True, exist_ok=True)
            with self.path.open("a+", encoding="ascii", errors="replace") as file:
                file.write("\n")  # The last line may have been cut short.
                file.seek(0)
                entries = (line.rstrip().partition(" ") for line in file)
                self._earlier = {key: outcome for key, _, outcome in entries if _is_whole(outcome)}

    def recall(self, key: str) -> str | None:
        return self._earlier.pop(key, None)

    def record(self, key: str, outcome: str) -> None:
        with self._writing(), self.path.open("a", encoding="ascii") as file:
            file.write(f"{key} {outcome}\n")

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise OptionError(
                f"{error.filename or self.path} cannot be written: {error.strerror}. Choose another place with --out."
            ) from None


def discard_journal(folder: Path) -> None:
    with suppress(OSError):
        (folder / _NAME).unlink()


def _is_whole(text: str) -> bool:
    try:
        return isinstance(json.loads(text), dict)
    except ValueError:
        return False
