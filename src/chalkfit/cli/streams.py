"""Standard output and standard error, which may be closed, on a full disk, or a pipe that nobody reads."""

import errno
import io
import os
import sys
from typing import Any, TextIO


class OutputLost(BaseException):
    """Standard output took no more. Like Ctrl-C, this ends the command, so `except Exception` must not catch it."""

    def __init__(self, cause: OSError) -> None:
        self.cause = cause

    @property
    def has_reader_left(self) -> bool:
        """As `head` does when it has seen enough. Windows reports a closed pipe as an invalid argument."""
        return self.cause.errno == errno.EPIPE or (sys.platform == "win32" and self.cause.errno == errno.EINVAL)


def guard_standard_streams() -> None:
    """From here on, a failure of standard output raises `OutputLost`, and one of standard error is ignored."""
    sys.stdout = _guarded(sys.stdout or _stand_in(1), is_essential=True)
    sys.stderr = _guarded(sys.stderr or _stand_in(2), is_essential=False)


class _Outlet(io.RawIOBase):
    """After its first failure it swallows everything, so that Python's own last flush does not fail again."""

    def __init__(self, stream: Any, is_essential: bool) -> None:
        self._stream = stream  # Kept only because it would close the file when it is collected.
        self._raw = getattr(stream.buffer, "raw", stream.buffer)  # Under python -u there is no buffer between.
        self._is_essential = is_essential
        self._has_failed = False

    def write(self, content: Any) -> int:
        if not self._has_failed:
            try:
                return self._pass_on(content)
            except OSError as error:
                self._has_failed = True
                if self._is_essential:
                    raise OutputLost(error) from None
        return len(content)

    def _pass_on(self, content: Any) -> int:
        count = self._raw.write(content)
        if count is None:  # A pipe that is full, and is set not to wait.
            raise OSError(errno.EAGAIN, os.strerror(errno.EAGAIN))
        return count

    def writable(self) -> bool:
        return True

    def isatty(self) -> bool:
        return self._raw.isatty()

    def fileno(self) -> int:
        return self._raw.fileno()


def _guarded(stream: TextIO, is_essential: bool) -> TextIO:
    if not isinstance(stream, io.TextIOWrapper):
        return stream
    return io.TextIOWrapper(
        io.BufferedWriter(_Outlet(stream, is_essential)),
        encoding="utf-8",  # Pipes on Windows would refuse φ and ±.
        errors="replace",
        line_buffering=stream.line_buffering or stream.write_through,
    )


def _stand_in(descriptor: int) -> TextIO:
    """For a closed stream: one that refuses all writing. Otherwise the next file to be opened would get its number."""
    read_only = os.open(os.devnull, os.O_RDONLY)
    if read_only != descriptor:
        os.dup2(read_only, descriptor)
        os.close(read_only)
    os.set_inheritable(descriptor, True)
    return open(descriptor, "w", encoding="utf-8", closefd=False)
