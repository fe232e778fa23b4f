"""`chalkfit.serve`."""

import os
import secrets
import socket
import threading
import time
import webbrowser
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress

import uvicorn

from chalkfit.api.data import DataOptions
from chalkfit.api.inputs import Markers
from chalkfit.api.outputs import PathLike
from chalkfit.errors import OptionError
from chalkfit.workbench.guards import Guard
from chalkfit.workbench.pool import Pool
from chalkfit.workbench.requests import Originals
from chalkfit.workbench.routes import Routes
from chalkfit.workbench.starting import work_from
from chalkfit.workbench.work import PieceOfWork

# A browser stores the user's texts by port. So that they are found again, a second workbench gets a usual port too.
_USUAL_PORTS = range(8642, 8652)
_LOOPBACK = "127.0.0.1"
_HIGHEST_PORT = 65535
_TOKEN_BYTES = 24  # 192 bits, which nobody can guess
# Short enough that Ctrl-C seems to act at once.
_SECONDS_BETWEEN_LOOKS = 0.2
_SECONDS_TO_SHUT_DOWN = 2


def serve(
    model: str | os.PathLike[str] | None = None,
    data: PathLike | Sequence[PathLike] | None = None,
    *,
    port: int | None = None,
    browser: bool = True,
    where: str | None = None,
    missing: Markers = (),
    sheet: str | None = None,
    range: str | None = None,
    transpose: bool = False,
    join: PathLike | Sequence[PathLike] | None = None,
    announce: Callable[[str], object] = print,
) -> None:
    """Run the workbench until Ctrl-C: edit a model in the browser, and watch the fit follow.

    Args:
        model: The path of a model file to start from, or of a piece of work that the workbench
            saved. It is never written.
        data: The path of a text file, a workbook or a Prism file to start from. It is never written.
            A list of them is stacked, and the column `file` tells them apart.
        port: The port on this computer. By default it is 8642 or the next free one, and 0 takes
            any.
        browser: Whether to open the page in the browser.
        where: A condition that the rows must meet to be used, such as "dose > 0".
        missing: Further text that marks a missing cell: one marker, or a list of them.
        sheet: The name of the sheet to read from a workbook, or of the table in a Prism file.
        range: Where the table is, such as "B25:CU386". By default it is found by its headers.
        transpose: Whether the table's headers run down its first column.
        join: A table whose columns are added to the rows that match, such as a plate's map; or a
            list of them.
        announce: A function that is given the page's address.

    Raises:
        ChalkfitError: A file cannot be read, or the port cannot be used.
    """
    start, originals = work_from(model, data, DataOptions(where, missing, sheet, range, transpose, join))
    with running(start, port, originals) as server, suppress(KeyboardInterrupt):
        announce(server.address)
        if browser:  # In a thread, for a browser in the terminal would hold this one until it closes.
            threading.Thread(target=webbrowser.open, args=[server.address], daemon=True).start()
        while server.thread.is_alive():
            time.sleep(_SECONDS_BETWEEN_LOOKS)  # On Windows, Ctrl-C does not interrupt a join.


class Server(uvicorn.Server):
    """Runs in a thread of its own, so that it also starts where a loop is running, as in Jupyter."""

    def __init__(self, start: PieceOfWork, originals: Originals, listener: socket.socket) -> None:
        token = secrets.token_urlsafe(_TOKEN_BYTES)
        port = listener.getsockname()[1]
        self.address = f"http://{_LOOPBACK}:{port}/{token}/"
        self.pool = Pool()
        self.thread = threading.Thread(target=self.run, args=[[listener]], daemon=True)
        self.routes = Routes(start, originals, self.pool)
        app = Guard(self.routes.app(token), token, port)
        super().__init__(
            uvicorn.Config(
                app,
                loop="asyncio",
                ws="none",
                lifespan="off",
                log_config=None,
                access_log=False,
                proxy_headers=False,
                server_header=False,
                timeout_graceful_shutdown=_SECONDS_TO_SHUT_DOWN,
            )
        )

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        self.pool.open()
        await super().startup(sockets)

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        await self.pool.close()  # First, because the server would wait for the running fits.
        await super().shutdown(sockets)


@contextmanager
def running(start: PieceOfWork, port: int | None, originals: Originals | None = None) -> Iterator[Server]:
    with _listen(port) as listener:
        # asyncio does this only for its own sockets. Without it, each answer waits some 40 ms for an acknowledgement.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        server = Server(start, originals or Originals(), listener)
        server.thread.start()
        try:
            yield server
        finally:
            server.should_exit = True
            server.thread.join()


def _listen(port: int | None) -> socket.socket:
    if port is None:
        for usual in _USUAL_PORTS:
            with suppress(OSError):
                return socket.create_server((_LOOPBACK, usual))
    elif not isinstance(port, int) or not 0 <= port <= _HIGHEST_PORT:
        raise OptionError(f"--port is a whole number from 0 to {_HIGHEST_PORT}, not {port!r}.")
    try:
        return socket.create_server((_LOOPBACK, port or 0))
    except OSError as error:
        reason = str(error.strerror).partition(" (while attempting")[0]
        raise OptionError(f"Port {port} cannot be used: {reason}. Choose another, or leave out --port.") from None
