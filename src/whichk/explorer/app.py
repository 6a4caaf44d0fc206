"""The routes. Work is done off the event loop, and no part of a request is ever used as a path."""

import asyncio
import gc
import json
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from anyio import CancelScope, CapacityLimiter, Semaphore, to_thread
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Mount, Route

from whichk.data.labelled import SUFFIXES
from whichk.explorer import demos, guide, limits, tables, views
from whichk.explorer.desks import MENDABLE, Desk, Desks, Run, sentence
from whichk.explorer.guard import Guard
from whichk.explorer.tables import Opened
from whichk.result.result import Result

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


def create_app(key: str, given: Opened | None = None) -> Starlette:
    """The explorer, for requests that carry `key`. Its page opens the `given` table at once."""
    tab = [
        Route("/", close_tab, methods=["DELETE"]),
        Route("/{turn:int}/upload", upload, methods=["POST"]),
        Route("/{turn:int}/example", example, methods=["POST"]),
        Route("/{turn:int}/given", given_table, methods=["POST"]),
        Route("/{turn:int}/run", start_run, methods=["POST"]),
        Route("/{turn:int}/run", watch_run),
        Route("/{turn:int}/run", cancel_run, methods=["DELETE"]),
        Route("/{turn:int}/evidence", evidence),
        Route("/{turn:int}/at", at_k),
        Route("/{turn:int}/labels", labels),
        Route("/{turn:int}/report", report),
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
    return JSONResponse(
        {
            "given": request.app.state.given is not None,
            "uploadBytes": limits.UPLOAD_BYTES,
            "ranges": limits.RANGES,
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
    return await _open(request, lambda: tables.open_file(given.source.path, **options) if options else given)


async def close_tab(request: Request) -> Response:
    request.app.state.desks.close(request.path_params["tab"])
    return JSONResponse({})


async def start_run(request: Request) -> Response:
    settings = json.loads(await _body(request, limits.SETTINGS_BYTES))
    options = _options(settings)
    _desk(request).start(request.path_params["turn"], settings.get("table"), options)
    return JSONResponse({})


async def watch_run(request: Request) -> Response:
    """The run's progress after a short wait, or its outcome as soon as it has one."""
    run = _run(request)
    if not await to_thread.run_sync(run.ended.wait, POLL_SECONDS):
        return JSONResponse({"stage": run.stage, "fraction": run.fraction})
    if run.result is None:
        return JSONResponse({"failure": run.error})
    return JSONResponse({"verdict": await to_thread.run_sync(views.verdict, run.result)})


async def cancel_run(request: Request) -> Response:
    _run(request).cancel()
    return JSONResponse({})


async def evidence(request: Request) -> Response:
    return JSONResponse(await _work(request, partial(views.evidence, _result(_run(request)))))


async def at_k(request: Request) -> Response:
    return JSONResponse(await _view(request, views.at_k))


async def labels(request: Request) -> Response:
    suffix = limits.choice(request.query_params, "format", SUFFIXES)
    return _download(await _view(request, partial(views.labels, suffix=suffix)))


async def report(request: Request) -> Response:
    return _download(await _view(request, views.report))


def _file(url: str, path: Path) -> Route:
    return Route(url, lambda _: Response(path.read_bytes(), media_type=MEDIA_TYPES[path.suffix]))


def _download(content: bytes) -> Response:
    return Response(content, media_type="application/octet-stream")


async def _refusal(_: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return JSONResponse({"error": error.detail}, error.status_code)
    return JSONResponse({"error": sentence(error)}, 422 if isinstance(error, MENDABLE) else 500)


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
    await to_thread.run_sync(gc.collect)  # earlier tables can linger in cycles, through their figures
    table = await to_thread.run_sync(opening)
    summary = await to_thread.run_sync(table.summary)
    request.app.state.desks.put(request.path_params["tab"], request.path_params["turn"], table)
    return JSONResponse(summary | {"turn": request.path_params["turn"]})


def _options(settings: Any) -> dict[str, Any]:
    """The arguments of `choose_k` that differ from its defaults."""
    if not isinstance(settings, dict) or not isinstance(settings.get("columns") or [], list):
        raise TypeError("The settings must be an object, with the columns as a list.")
    options: dict[str, Any] = {}
    if settings.get("from") or settings.get("to"):
        bounds = {"Lowest k": settings.get("from") or 1, "Highest k": settings.get("to")}
        low = limits.number(bounds, "Lowest k", limits.RANGES["k"])
        bounds["Highest k"] = bounds["Highest k"] or min(low + 10, limits.RANGES["k"][1])
        options["k"] = range(low, limits.number(bounds, "Highest k", (low, limits.RANGES["k"][1])) + 1)
    if settings.get("columns") is not None:
        if not settings["columns"]:
            raise ValueError("No column is ticked. Tick at least one.")
        options["columns"] = settings["columns"]
    if settings.get("scale", "auto") != "auto":
        options["scale"] = settings["scale"]
    return options


def _desk(request: Request) -> Desk:
    return request.app.state.desks[request.path_params["tab"]]


def _run(request: Request) -> Run:
    return _desk(request).run_at(request.path_params["turn"])


def _result(run: Run) -> Result:
    if run.result is None:
        raise HTTPException(409, run.error or "The run has not finished yet.")
    return run.result


async def _view(request: Request, view: Callable[[Run, Result], Any]) -> Any:
    result = _result(run := _run(request))
    k = limits.number(request.query_params, "k", (1, int(result.ks[-1])))
    return await _work(request, lambda: view(run, result.at(k)))


async def _work(request: Request, task: Callable[[], Any]) -> Any:
    """Tasks queue. One whose page has moved on is dropped, at the latest before its next picture."""

    async def cancel_on_leaving() -> None:
        while (await request.receive())["type"] != "http.disconnect":
            pass
        scope.cancel()

    with CancelScope() as scope:
        watcher = asyncio.create_task(cancel_on_leaving())
        try:
            return await to_thread.run_sync(task, limiter=request.app.state.tasks)
        finally:
            watcher.cancel()
    raise ClientDisconnect
