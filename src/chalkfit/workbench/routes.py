"""The server's addresses. What is quick is answered here, and the rest is a job for a worker."""

import asyncio
import functools
import json
from collections.abc import AsyncGenerator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import aclosing
from http import HTTPStatus
from importlib import resources
from pathlib import PurePath
from typing import Any, get_args

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Mount, Route
from starlette.types import Receive, Scope, Send

from chalkfit.distributions import find_family
from chalkfit.errors import ChalkfitError, ModelError, OptionError
from chalkfit.language import parse_model
from chalkfit.prior_review.family_curves import portray
from chalkfit.results import strict
from chalkfit.settings import Method
from chalkfit.version import __version__
from chalkfit.workbench import library
from chalkfit.workbench.pool import Pool
from chalkfit.workbench.problems import problem
from chalkfit.workbench.reading import reading_key
from chalkfit.workbench.requests import REQUEST_BYTES, UPLOAD_BYTES, DataFile, Fields, Inputs, Job, JobKind, Originals

# Enough for a few tabs of the page, each with its own data.
_UPLOADS_KEPT = 8
# A file's name appears in messages, and may come at any length.
_LONGEST_NAME = 200
_MEDIA_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}


class Routes:
    def __init__(self, start: Inputs, originals: Originals, pool: Pool) -> None:
        self._start = start
        self._originals = originals
        self._pool = pool
        self._examples = library.read_examples()
        of_examples = [file for example in self._examples.values() for file in (example.data, *example.join)]
        lasting = [*start.tables, *start.join, *of_examples]
        self._lasting = {data.key: data for data in lasting}
        self._uploads: dict[str, DataFile] = {}
        self._page = {file.name: file for file in resources.files("chalkfit.workbench").joinpath("page").iterdir()}
        self._thread = ThreadPoolExecutor(1)

    def app(self, token: str) -> Starlette:
        routes = [
            Route("/", self._page_file),
            Route("/{name}", self._page_file),
            Route("/api/alive", lambda _: _json({})),
            Route("/api/start", self._describe),
            Route("/api/check", functools.partial(self._answer, _check), methods=["POST"]),
            Route("/api/family", functools.partial(self._answer, _portray), methods=["POST"]),
            Route("/api/files", self._upload, methods=["POST"]),
            Route("/api/files/{key}", self._data_file),
            Route("/api/jobs/{kind}", self._job, methods=["POST"]),
        ]
        handlers: dict[Any, Any] = {
            ChalkfitError: lambda _, error: _json({"problem": problem(error)}, HTTPStatus.BAD_REQUEST),
            HTTPException: lambda _, error: _json({"problem": {"message": error.detail}}, error.status_code),
            ClientDisconnect: lambda *_: Response(status_code=HTTPStatus.BAD_REQUEST),
        }
        return Starlette(routes=[Mount(f"/{token}", routes=routes)], exception_handlers=handlers)

    async def _page_file(self, request: Request) -> Response:
        if not (file := self._page.get(request.path_params.get("name", "index.html"))):
            raise HTTPException(HTTPStatus.NOT_FOUND)
        return Response(file.read_bytes(), media_type=_MEDIA_TYPES.get(PurePath(file.name).suffix))

    async def _describe(self, _: Request) -> Response:
        examples = [
            {
                "title": example.title,
                "name": example.model_name,
                "text": example.text,
                "data": example.data.to_dict(),
                "join": [file.to_dict() for file in example.join],
            }
            for example in self._examples.values()
        ]
        return _json(
            {
                "version": __version__,
                "work": self._start.to_dict(),
                "examples": examples,
                "templates": library.describe_templates(),
                "families": library.describe_families(),
                "methods": get_args(Method),
                "upload_bytes": UPLOAD_BYTES,
            }
        )

    async def _answer(self, compute: Callable[[Fields], dict[str, Any]], request: Request) -> Response:
        fields = Fields.parse(await _body(request, REQUEST_BYTES))
        return _json(await asyncio.get_running_loop().run_in_executor(self._thread, compute, fields))

    async def _upload(self, request: Request) -> Response:
        name = request.query_params.get("name", "data")[-_LONGEST_NAME:]
        data = DataFile(name, await _body(request, UPLOAD_BYTES))
        self._uploads.pop(data.key, None)  # A file that comes again counts as the newest.
        self._uploads[data.key] = data
        if len(self._uploads) > _UPLOADS_KEPT:
            oldest = next(iter(self._uploads))
            del self._uploads[oldest]
        return _json(data.to_dict())

    async def _data_file(self, request: Request) -> Response:
        return Response(self._find(request.path_params["key"]).content, media_type="application/octet-stream")

    async def _job(self, request: Request) -> Response:
        try:
            kind = JobKind(request.path_params["kind"])
        except ValueError:
            raise HTTPException(HTTPStatus.NOT_FOUND) from None
        fields = Fields.parse(await _body(request, REQUEST_BYTES))
        inputs = fields.inputs(self._find)
        return _Events(self._pool.run(Job(kind, inputs, fields.choices(), self._originals)))

    def _find(self, key: str) -> DataFile:
        if key in self._uploads:  # Data that are in use must outlast the maps that are tried with them.
            self._uploads[key] = self._uploads.pop(key)
        if not (data := self._lasting.get(key) or self._uploads.get(key)):
            raise HTTPException(HTTPStatus.GONE, "The workbench no longer has this data file. Open it again.")
        return data


def _check(fields: Fields) -> dict[str, Any]:
    try:
        model = parse_model(fields.one("text", str, ""), "model")
    except ModelError as error:
        return {"problem": problem(error)}
    return {"parameters": list(model.parameters), "reading": reading_key(model)}


def _portray(fields: Fields) -> dict[str, Any]:
    if not (family := find_family(fields.one("family", str, ""))):
        raise HTTPException(HTTPStatus.NOT_FOUND)
    try:
        between = fields.several("between", float, count=2) or None
        window = fields.several("window", float, count=2) or None
        arguments = fields.several("arguments", float)
        return strict(vars(portray(family, arguments, between, window)))
    except OptionError as error:
        return {"problem": problem(error)}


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
