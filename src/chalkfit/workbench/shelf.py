"""The data files that the server holds, all in memory."""

from collections.abc import Iterable
from http import HTTPStatus

from starlette.exceptions import HTTPException

from chalkfit.tables.capacity import MAX_BYTES
from chalkfit.workbench.requests import MOST_FILES
from chalkfit.workbench.work import DataFile

# Enough for the largest piece of work, and for the one that is to replace it.
_BYTES_KEPT = 2 * MAX_BYTES
_FILES_KEPT = 2 * MOST_FILES


class Shelf:
    def __init__(self, lasting: Iterable[DataFile]) -> None:
        self._lasting = {file.key: _whole(file) for file in lasting}
        self._uploads: dict[str, DataFile] = {}  # The one that was used last comes last.

    def add(self, file: DataFile) -> None:
        self._uploads.pop(file.key, None)
        self._uploads[file.key] = _whole(file)
        while len(self._uploads) > _FILES_KEPT or self._size() > _BYTES_KEPT:
            del self._uploads[next(iter(self._uploads))]

    def find(self, key: str) -> DataFile:
        if key in self._uploads:  # Data that are in use must outlast the maps that are tried with them.
            self._uploads[key] = self._uploads.pop(key)
        if not (file := self._lasting.get(key) or self._uploads.get(key)):
            raise HTTPException(HTTPStatus.GONE, "The workbench no longer has this data file. Open it again.")
        return file

    def _size(self) -> int:
        return sum(len(file.content) for file in self._uploads.values())


def _whole(file: DataFile) -> DataFile:
    """Without its part. Only then is it made anew, since a new one computes its key again."""
    return DataFile(file.name, file.content) if file.part else file
