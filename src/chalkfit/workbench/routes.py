"""The server's addresses. What is quick is answered here, and the rest is a job for a worker."""

import asyncio
import functools
import json
from collections.abc import AsyncGenerator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import aclosing
from http import HTTPStatus
from pathlib import PurePath
from typing import Any

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Mount, Route
from starlette.types import Receive, Scope, Send

from chalkfit.errors import ChalkfitError
from chalkfit.workbench import library
from chalkfit.workbench.answers import QUESTIONS, answer
from chalkfit.workbench.pool import Pool
from chalkfit.workbench.remedies import problem
from chalkfit.workbench.requests import REQUEST_BYTES, UPLOAD_BYTES, Fields, Job, JobKind, Originals
from chalkfit.workbench.saving import WORK_BYTES, pack_work, unpack_work
from chalkfit.workbench.shelf import Shelf
from chalkfit.workbench.work import DataFile, PieceOfWork

# A file's name appears in messages, and may come at any length.
_LONGEST_NAME = 200
_MEDIA_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_BYTES = "application/octet-stream"


class Routes:
    def __init__(self, start: PieceOfWork, originals: Originals, pool: Pool) -> None:
        self._start = start
        self._originals = originals
        self._pool = pool
        self._examples = library.read_examples()
        of_examples = [file for example in self._examples.values() for file in (example.data, *example.join)]
        self.shelf = Shelf([*start.files, *of_examples])
        self._page = library.page_files()
        self._thread = ThreadPoolExecutor(1)

    def app(self, token: str) -> Starlette:
        routes = [
            Route("/api/alive", lambda _: _json({})),
            Route("/api/start", self._describe),
            *(Route(f"/api/{name}", functools.partial(self._answer, name), methods=["POST"]) for name in QUESTIONS),
            Route("/api/files", self._upload, methods=["POST"]),
            Route("/api/files/{key}", self._data_file),
            Route("/api/save", self._save, methods=["POST"]),
            Route("/api/reopen", self._reopen, methods=["POST"]),
            Route("/api/jobs/{kind}", self._job, methods=["POST"]),
            Route("/{name:path}", self._page_file),
        ]
        handlers: dict[Any, Any] = {
            ChalkfitError: lambda _, error: _json({"problem": problem(error)}, HTTPStatus.BAD_REQUEST),
            HTTPException: lambda _, error: _json({"problem": {"message": error.detail}}, error.status_code),
            ClientDisconnect: lambda *_: Response(status_code=HTTPStatus.BAD_REQUEST),
        }
        return Starlette(routes=[Mount(f"/{token}", routes=routes)], exception_handlers=handlers)

    async def _page_file(self, request: Request) -> Response:
        if not (file := self._page.get(request.path_params["name"] or "index.html")):
            raise HTTPException(HTTPStatus.NOT_FOUND)
        return Response(file.read_bytes(), media_type=_MEDIA_TYPES.get(PurePath(file.name).suffix))

    async def _describe(self, _: Request) -> Response:
        return _json({"work": self._start.to_dict(), **library.describe(self._examples.values())})

    async def _answer(self, question: str, request: Request) -> Response:
        return _json(await self._aside(answer, question, await _fields(request)))

    async def _upload(self, request: Request) -> Response:
        file = DataFile(_name_in(request), await _body(request, UPLOAD_BYTES))
        self.shelf.add(file)
        return _json(file.to_dict())

    async def _data_file(self, request: Request) -> Response:
        return Response(self.shelf.find(request.path_params["key"]).content, media_type=_BYTES)

    async def _save(self, request: Request) -> Response:
        work = (await _fields(request)).work(self.shelf.find)
        return Response(await self._aside(pack_work, work), media_type=_BYTES)

    async def _reopen(self, request: Request) -> Response:
        work = await self._aside(unpack_work, await _body(request, WORK_BYTES), _name_in(request))
        for file in work.files:
            self.shelf.add(file)
        return _json({"work": work.to_dict()})

    async def _job(self, request: Request) -> Response:
        try:
            kind = JobKind(request.path_params["kind"])
        except ValueError:
            raise HTTPException(HTTPStatus.NOT_FOUND) from None
        fields, find = await _fields(request), self.shelf.find
        job = Job(kind, fields.work(find), fields.inner("choices").choices(find), self._originals)
        return _Events(self._pool.run(job))

    async def _aside(self, compute: Callable[..., Any], *arguments: Any) -> Any:
        """In another thread, so that the server goes on answering."""
        return await asyncio.get_running_loop().run_in_executor(self._thread, compute, *arguments)


def _name_in(request: Request) -> str:
    return request.query_params.get("name", "data")[-_LONGEST_NAME:]


async def _fields(request: Request) -> Fields:
    return Fields.parse(await _body(request, REQUEST_BYTES))


async def _body(request: Request, most_bytes: int) -> bytes:
    message = f"That is more than {most_bytes // 1_000_000} MB, which is the workbench's limit."
    refusal = HTTPException(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, message)
    if int(request.headers.get("content-length", 0)) > most_bytes:
        raise refusal
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > most_bytes:
            raise refusal
    return bytes(body)


def _json(document: Any, status: int = HTTPStatus.OK) -> Response:
    return Response(json.dumps(document, allow_nan=False), status, media_type="application/json")


class _Events(Response):
    """Stops the job as soon as the page hangs up. StreamingResponse may notice that only at the next event."""

    def __init__(self, lines: AsyncGenerator[bytes, None]) -> None:
        self._lines = lines

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def stream() -> None:
            headers = [(b"content-type", b"application/x-ndjson")]
            await send({"type": "http.response.start", "status": 200, "headers": headers})
            async with aclosing(self._lines):
                async for line in self._lines:
                    await send({"type": "http.response.body", "body": line, "more_body": True})
            await send({"type": "http.response.body"})

        async with asyncio.TaskGroup() as tasks:
            streaming = tasks.create_task(stream())
            while (await receive())["type"] != "http.disconnect":  # It also comes when the response is complete.
                pass
            streaming.cancel()
