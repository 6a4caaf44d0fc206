"""The routes. Work is done off the event loop, and no part of a request is ever used as a path."""

import asyncio
import gc
import json
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from anyio import CancelScope, CapacityLimiter, Semaphore, to_thread
from anyio.from_thread import check_cancelled
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Mount, Route

from whichk.data.columns.kinds import KINDS
from whichk.explorer import demos, downloads, guide, limits, tables, views
from whichk.explorer.desks import Desk, Desks, Run
from whichk.explorer.failures import MENDABLE, described
from whichk.explorer.guard import Guard
from whichk.explorer.settings import options_of
from whichk.explorer.tables import Given, Opened
from whichk.result.result import Result
from whichk.result.sql import DIALECTS

STATIC = Path(__file__).parent / "static"
# Spelt out, because the system's own table can be wrong, and a browser then refuses the scripts.
MEDIA_TYPES = {
    ".css": "text/css",
    ".html": "text/html",
    ".js": "text/javascript",
    ".json": "application/json",
    ".svg": "image/svg+xml",
}
POLL_SECONDS = 0.15


def create_app(key: str, given: Given | None = None) -> Starlette:
    """The explorer, for requests that carry `key`. Its page opens the `given` table at once."""
    tab = [
        Route("/", close_tab, methods=["DELETE"]),
        Route("/{turn:int}/upload", upload, methods=["POST"]),
        Route("/{turn:int}/example", example, methods=["POST"]),
        Route("/{turn:int}/given", given_table, methods=["POST"]),
        Route("/{turn:int}/run", start_run, methods=["POST"]),
        Route("/{turn:int}/run", watch_run),
        Route("/{turn:int}/run", cancel_run, methods=["DELETE"]),
        *(Route(f"/{{turn:int}}/{name}", partial(extra, view)) for name, view in views.EXTRAS.items()),
        Route("/{turn:int}/at", at_k),
        Route("/{turn:int}/{what}", download),
    ]
    app = Starlette(
        routes=[
            _file("/", STATIC / "index.html"),
            *(_file(f"/{path.name}", path) for path in STATIC.iterdir() if path.suffix in MEDIA_TYPES),
            *(_file(f"/figures/{path.name}", path) for path in guide.FOLDER.glob("figures/*.svg")),
            Route("/guide.json", lambda _: JSONResponse(guide.pages())),
            Route("/api/setup", setup),
            Route("/api/demos/{name}", demo),
            Mount("/api/tabs/{tab}", routes=tab),
        ],
        middleware=[Middleware(Guard, key=key)],
        exception_handlers=dict.fromkeys((*MENDABLE, HTTPException, ClientDisconnect, Exception), _refusal),
    )
    app.state.given, app.state.desks = given, Desks()
    app.state.uploads = Semaphore(limits.UPLOADS_AT_ONCE)
    app.state.tasks = CapacityLimiter(limits.TASKS_AT_ONCE)
    return app


async def setup(request: Request) -> Response:
    given = request.app.state.given
    return JSONResponse(
        {
            "given": given and given.path.name,
            "uploadBytes": limits.UPLOAD_BYTES,
            "ranges": limits.RANGES,
            "kinds": KINDS,
            "dialects": DIALECTS,
            "shapes": demos.shapes(),
        }
    )


async def demo(request: Request) -> Response:
    name = limits.choice(request.path_params, "name", demos.DEMOS)
    return JSONResponse(await _work(request, partial(demos.DEMOS[name], request.query_params)))


async def upload(request: Request) -> Response:
    name, options = request.query_params.get("name", "The file"), tables.reading_options(request.query_params)
    async with request.app.state.uploads:
        content = await _body(request, limits.UPLOAD_BYTES)
        return await _open(request, partial(tables.open_upload, content, name, **options))


async def example(request: Request) -> Response:
    name = limits.choice(request.query_params, "name", tables.EXAMPLES)
    return await _open(request, partial(tables.open_example, name))


async def given_table(request: Request) -> Response:
    given, options = request.app.state.given, tables.reading_options(request.query_params)
    if given is None:
        raise HTTPException(404, "The explorer was started without a file.")
    return await _open(request, partial(given.open, options, afresh="afresh" in request.query_params))


async def close_tab(request: Request) -> Response:
    request.app.state.desks.close(request.path_params["tab"])
    return JSONResponse({})


async def start_run(request: Request) -> Response:
    settings = json.loads(await _body(request, limits.SETTINGS_BYTES))
    options = await to_thread.run_sync(options_of, settings, _desk(request).table.source.names)
    _desk(request).start(request.path_params["turn"], settings.get("table"), options)
    return JSONResponse({})


async def watch_run(request: Request) -> Response:
    """The run's progress after a short wait, or its outcome as soon as it has one."""
    run = _run(request)
    if not await to_thread.run_sync(run.ended.wait, POLL_SECONDS):
        return JSONResponse({"stage": run.stage, "fraction": run.fraction})
    if run.result is None:
        return JSONResponse({"failure": run.failure})
    return JSONResponse({"verdict": await to_thread.run_sync(views.verdict, run.result)})


async def cancel_run(request: Request) -> Response:
    _run(request).cancel()
    return JSONResponse({})


async def extra(view: Callable[[Result], views.Json], request: Request) -> Response:
    return JSONResponse(await _work(request, partial(view, _result(_run(request)))))


async def at_k(request: Request) -> Response:
    return JSONResponse(await _view(request, views.at_k))


async def download(request: Request) -> Response:
    what = limits.choice(request.path_params, "what", downloads.DOWNLOADS)
    content = await _view(request, partial(downloads.DOWNLOADS[what], query=request.query_params))
    return Response(content, media_type="application/octet-stream")


def _file(url: str, path: Path) -> Route:
    return Route(url, lambda _: Response(path.read_bytes(), media_type=MEDIA_TYPES[path.suffix]))


async def _refusal(_: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return JSONResponse({"error": error.detail}, error.status_code)
    return JSONResponse(described(error), 422 if isinstance(error, MENDABLE) else 500)


async def _body(request: Request, most: int) -> bytes:
    too_much = HTTPException(413, f"That is more than the limit of {most / 10**6:,.0f} MB for one request.")
    if int(request.headers.get("content-length", 0)) > most:
        raise too_much
    body = bytearray()
    async for chunk in request.stream():  # a chunked request declares no length
        body += chunk
        if len(body) > most:
            raise too_much
    return bytes(body)


async def _open(request: Request, opening: Callable[[], Opened]) -> Response:
    def read() -> tuple[Opened, views.Json]:
        gc.collect()  # earlier tables can linger in cycles, through their figures
        table = opening()
        check_cancelled()
        return table, table.summary()

    table, summary = await _work(request, read)
    request.app.state.desks.put(request.path_params["tab"], request.path_params["turn"], table)
    return JSONResponse(summary | {"turn": request.path_params["turn"]})


def _desk(request: Request) -> Desk:
    return request.app.state.desks[request.path_params["tab"]]


def _run(request: Request) -> Run:
    return _desk(request).run_at(request.path_params["turn"])


def _result(run: Run) -> Result:
    if run.result is None:
        raise HTTPException(409, run.failure["error"] if run.failure else "The run has not finished yet.")
    return run.result


async def _view(request: Request, view: Callable[[Run, Result], Any]) -> Any:
    result = _result(run := _run(request))
    k = limits.number(request.query_params, "k", (1, int(result.ks[-1])))
    names = json.loads(request.query_params.get("names", "{}"))

    def at_k() -> Result:
        found = result.cut if k == result.cut.k else result.at(k)
        return found.rename(names) if names else found

    return await _work(request, lambda: view(run, at_k()))


async def _work(request: Request, task: Callable[[], Any]) -> Any:
    """Tasks queue. One whose page has moved on is dropped, at the latest before its next picture."""

    async def cancel_on_leaving() -> None:
        while (await request.receive())["type"] != "http.disconnect":
            pass
        scope.cancel()

    with CancelScope() as scope:
        watcher = asyncio.create_task(cancel_on_leaving())
        try:
            outcome = await to_thread.run_sync(task, limiter=request.app.state.tasks)
            if not scope.cancel_called:
                return outcome
        finally:
            watcher.cancel()
    raise ClientDisconnect
